//! An approver whose passkey is in memory, for the test kit and the demo.

use ep_authority::{Authority, random_secret};
use ep_core::api::{ApprovalPage, Approve, Enrol, Error, GetChallenge, Invite, SignedChallenge};
use ep_core::base::keys::KeyClass;
use ep_core::evidence::signature::Signature;
use ep_core::evidence::webauthn::SoftwareAuthenticator;
use ep_core::gate::Draft;
use ep_core::{ApproverId, Remark};

/// A person with a new software passkey. They enrol and sign by the operations that the pages use.
#[derive(Debug)]
pub struct SoftwareApprover {
    id: ApproverId,
    passkey: SoftwareAuthenticator,
    authority: Authority,
}

impl SoftwareApprover {
    /// Makes `invite` as the operator, and enrols a passkey through it.
    pub fn enrol(authority: &Authority, invite: Invite) -> Result<Self, Error> {
        let site = authority.site()?;
        let passkey = SoftwareAuthenticator::new(&random_secret()?, site.rp_id(), site.origin())?;
        let invitation = authority.operator().call(invite)?;
        let registration = passkey.register(&invitation.challenge)?;
        authority.anyone().call(Enrol::new(invitation.token, registration))?;
        Ok(Self { id: invitation.approver, passkey, authority: authority.clone() })
    }

    /// The person's id.
    pub fn id(&self) -> &ApproverId {
        &self.id
    }

    /// Signs the request of `page`, and returns the page as it is afterwards.
    pub fn sign(&self, page: ApprovalPage, comment: Option<Remark>) -> Result<ApprovalPage, Error> {
        let gate = self.authority.anyone();
        let draft = Draft { approver: self.id.clone(), comment, shown: page.shown };
        let challenge =
            gate.call(GetChallenge::new(page.link.clone(), draft.clone(), KeyClass::Passkey))?;
        let signature = Signature::Passkey(self.passkey.sign(&challenge.digest));
        let key_id = self.passkey.public_key().id();
        let signed = SignedChallenge::new(draft, challenge.issued_at, key_id, signature);
        gate.call(Approve::new(page.link, signed))
    }
}
