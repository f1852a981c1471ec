//! One-time links at which a person makes a passkey.
//!
//! Unless an admin key or a recovery made it, a link grants nothing by itself. What an existing
//! approver signs is the new key, so it does not matter who else saw the link, or when it was made.

use std::time::Duration;

use ep_core::api::{Enrol, Enrolment, GetEnrolment, GetRedemption, Invite, Redeemed};
use ep_core::base::base64url;
use ep_core::evidence::webauthn::Credential;
use ep_core::ledger::EventKind;
use ep_core::{ApproverId, Code, Digest, RequestId, Timestamp, object};
use serde::{Deserialize, Serialize};

use crate::administration::{Change, Sanction};
use crate::caller::Permitted;
use crate::store::Lookup;
use crate::work::Work;
use crate::{Error, Perform, random};

const INVITE_LIFE: Duration = Duration::from_hours(1);

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Invitation {
    approver: ApproverId,
    expires_at: Timestamp,
    sanction: Sanction,
    /// The passkey that it brought, once it has been used.
    key_id: Option<String>,
    /// What must be signed before that passkey counts.
    request: Option<RequestId>,
}

impl Perform for Invite {
    fn perform(self, caller: &Permitted<'_>) -> Result<Enrolment, Error> {
        let (token, sanction) =
            (base64url::encode(random::bytes::<24>()?), caller.sanction(self.recover));
        caller.write(|work| {
            work.record(EventKind::Invited, object! { "approver": &self.approver })?;
            let invitation = Invitation {
                approver: self.approver,
                expires_at: work.now + INVITE_LIFE,
                sanction,
                key_id: None,
                request: None,
            };
            work.store.put_invitation(Digest::of(&token), &invitation)?;
            work.enrolment(&token, &invitation)
        })
    }
}

impl Perform for GetRedemption {
    fn perform(self, caller: &Permitted<'_>) -> Result<Option<Redeemed>, Error> {
        caller.read(|work| match work.redemption(&self.token)? {
            None => work.usable_invitation(&self.token).map(|_| None),
            redeemed => Ok(redeemed),
        })
    }
}

impl Perform for GetEnrolment {
    fn perform(self, caller: &Permitted<'_>) -> Result<Enrolment, Error> {
        caller.read(|work| {
            let invitation = work.usable_invitation(&self.token)?;
            work.enrolment(&self.token, &invitation)
        })
    }
}

impl Perform for Enrol {
    fn perform(self, caller: &Permitted<'_>) -> Result<Redeemed, Error> {
        caller.write(|work| {
            let mut invitation = work.usable_invitation(&self.token)?;
            let credential = work.credential(&self)?;

            let key_id = credential.public_key.id();
            let change = Change::enrol(
                invitation.approver.clone(),
                credential.public_key,
                Some(credential.id),
            );
            let request = work.administer(change, &invitation.sanction)?.pending;
            invitation.key_id = Some(key_id.clone());
            invitation.request = request.as_ref().map(|request| request.id.clone());
            work.store.put_invitation(Digest::of(&self.token), &invitation)?;
            Ok(Redeemed { key_id, request })
        })
    }
}

impl Work<'_> {
    /// The reply that `enrol` got, if its link was used for this very passkey. The reply may have been lost.
    pub(crate) fn earlier_reply_to(&mut self, enrol: &Enrol) -> Result<Option<Redeemed>, Error> {
        let key_id = self.credential(enrol).ok().map(|credential| credential.public_key.id());
        let redeemed = self.redemption(&enrol.token)?;
        Ok(redeemed.filter(|redeemed| Some(&redeemed.key_id) == key_id.as_ref()))
    }

    fn redemption(&mut self, token: &str) -> Result<Option<Redeemed>, Error> {
        let Invitation { key_id: Some(key_id), request, .. } = self.invitation(token)? else {
            return Ok(None);
        };
        let request = request.map(|id| self.store.request(Lookup::Id(&id))).transpose()?.flatten();
        let request = request.map(|request| self.view(&request)).transpose()?;
        Ok(Some(Redeemed { key_id, request }))
    }

    fn credential(&self, enrol: &Enrol) -> Result<Credential, Error> {
        let sites = self.settings.site.relying_party().into();
        let credential = enrol.registration.verify(&self.enrolment_challenge(&enrol.token), &sites);
        Ok(credential.map_err(|error| Code::SignatureInvalid.because(error))?)
    }

    fn enrolment_challenge(&self, token: &str) -> Digest {
        self.shared.key.token(&["enrolment", token])
    }

    fn invitation(&mut self, token: &str) -> Result<Invitation, Error> {
        let invitation = self.store.invitation(Digest::of(token))?;
        Ok(invitation
            .ok_or_else(|| Code::InviteInvalid.because("there is no such enrolment link"))?)
    }

    fn usable_invitation(&mut self, token: &str) -> Result<Invitation, Error> {
        let invitation = self.invitation(token)?;
        let fault = if invitation.key_id.is_some() {
            "has been used"
        } else if invitation.expires_at <= self.now {
            "has expired"
        } else if let Sanction::AdminKey(id) = &invitation.sanction
            && !self.store.api_keys()?.iter().any(|key| key.id == *id && key.works_at(self.now))
        {
            "was made with a key that has since been revoked"
        } else {
            return Ok(invitation);
        };
        Err(Code::InviteInvalid.because(format!("this enrolment link {fault}")).into())
    }

    fn enrolment(&mut self, token: &str, invitation: &Invitation) -> Result<Enrolment, Error> {
        let (challenge, site) = (self.enrolment_challenge(token), &self.settings.site);
        Ok(Enrolment {
            token: token.to_owned(),
            url: site.enrolment_url(token),
            approver: invitation.approver.clone(),
            expires_at: invitation.expires_at,
            needs_signoff: invitation.sanction == Sanction::Signoff
                && !self.store.roster()?.0.is_empty(),
            rp_id: site.rp_id().to_owned(),
            challenge,
            // An authenticator replaces the passkey that has the same handle, so none is given twice.
            user_handle: Digest(random::bytes()?),
        })
    }
}
