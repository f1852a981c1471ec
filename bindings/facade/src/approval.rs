//! Showing and signing a request in an approver's app. The hashes that the server sends are recomputed,
//! so a server cannot show one action and get a signature for another.

use ep_client::api::{
    Address, ApprovalPage, Approve, GetChallenge, GetSheet, RejectByLink, SignedChallenge,
};
use ep_client::{Connection, InputError, Remark};
use ep_core::base::base64url;
use ep_core::base::keys::KeyClass;
use ep_core::evidence::signature::Signature;
use ep_core::evidence::webauthn::Assertion;
use ep_core::gate::{Challenge, Draft};
use ep_core::{Code, SignoffId};
use ep_display::request as display;

use crate::fault::catch_panic;
use crate::{Fault, write};

/// A fetched request. Its hash has been recomputed from the content that is shown.
#[derive(Debug)]
pub struct Approval {
    server: Connection,
    page: ApprovalPage,
}

/// The challenge for the platform's passkey to sign. It has been checked against the request that was shown.
#[derive(Debug)]
pub struct Prompt {
    draft: Draft,
    challenge: Challenge,
    /// Each of the person's passkeys: its credential id, and its key id.
    keys: Vec<(Vec<u8>, String)>,
}

impl Approval {
    /// Fetches the request behind `url`, which must be on the gate at `origin`.
    pub fn open(origin: &str, url: &str) -> Result<Self, Fault> {
        catch_panic(|| {
            let origin: Address = origin.parse()?;
            let url: Address = url.parse()?;
            let link: SignoffId = match url.url().path().strip_prefix("/signoff/") {
                Some(link) if url.origin() == origin.origin() => link.parse()?,
                _ => {
                    return Err(InputError::new("this is not a request's link at this gate").into());
                }
            };
            let server = Connection::remote(&origin.origin().parse()?, "")?;
            let page = server.call(GetSheet::new(link))?;
            if page.rp_id != origin.host() {
                return Err(Code::ActionMismatch
                    .because("the gate asks for the passkeys of another site")
                    .into());
            }
            Self::checked(server, page)
        })
    }

    fn checked(server: Connection, page: ApprovalPage) -> Result<Self, Fault> {
        page.require_consistent()?;
        Ok(Self { server, page })
    }

    /// The approval page's content, as the server sent it.
    pub fn page(&self) -> &ApprovalPage {
        &self.page
    }

    /// The approval page's content, as JSON.
    pub fn to_json(&self) -> Result<String, Fault> {
        write(&self.page)
    }

    /// Everything that the person signs, as labelled lines. Invisible characters are made visible.
    pub fn lines(&self) -> Vec<(&'static str, String)> {
        display::request(&self.page.request).0
    }

    /// The same lines for each earlier run that this request may repeat, or would resolve.
    pub fn earlier_runs(&self) -> Vec<Vec<(&'static str, String)>> {
        self.page.earlier.iter().map(|run| display::request(run).0).collect()
    }

    /// What `approver` must sign to approve it.
    pub fn prompt(&self, approver: &str, comment: Option<String>) -> Result<Prompt, Fault> {
        catch_panic(|| {
            let comment = comment.map(Remark::try_from).transpose()?;
            let draft = Draft { approver: approver.parse()?, comment, shown: self.page.shown };
            let asked = GetChallenge::new(self.page.link.clone(), draft.clone(), KeyClass::Passkey);
            let challenge = self.server.call(asked)?;
            self.page.require_signs_what_it_shows(&draft, &challenge)?;
            let theirs = self.page.signers.iter().filter(|key| key.approver == draft.approver);
            let keys = theirs.filter_map(|key| {
                Some((base64url::decode(key.credential_id.as_ref()?)?, key.id.clone()))
            });
            Ok(Prompt { keys: keys.collect(), draft, challenge })
        })
    }

    /// Submits the answer of the passkey `credential_id`: its authenticator data, client data and signature.
    pub fn approve(
        &self,
        prompt: &Prompt,
        credential_id: &[u8],
        answer: [&[u8]; 3],
    ) -> Result<Self, Fault> {
        catch_panic(|| {
            let key = prompt.keys.iter().find(|(credential, _)| credential == credential_id);
            let (_, key_id) = key.ok_or_else(|| {
                Code::NotEligible.because("that passkey is not one of this person's")
            })?;
            let [authenticator_data, client_data_json, signature] = answer.map(base64url::encode);
            let signed = SignedChallenge::new(
                prompt.draft.clone(),
                prompt.challenge.issued_at,
                key_id.clone(),
                Signature::Passkey(Assertion { authenticator_data, client_data_json, signature }),
            );
            Self::checked(
                self.server.clone(),
                self.server.call(Approve::new(self.page.link.clone(), signed))?,
            )
        })
    }

    /// Rejects the request.
    pub fn reject(&self, comment: Option<String>) -> Result<Self, Fault> {
        catch_panic(|| {
            let rejection = RejectByLink::new(self.page.link.clone())
                .comment(comment.map(Remark::try_from).transpose()?);
            Self::checked(self.server.clone(), self.server.call(rejection)?)
        })
    }
}

impl Prompt {
    /// The WebAuthn challenge.
    pub fn challenge(&self) -> Vec<u8> {
        self.challenge.digest.0.to_vec()
    }

    /// The passkeys that may answer.
    pub fn credential_ids(&self) -> Vec<Vec<u8>> {
        self.keys.iter().map(|(credential, _)| credential.clone()).collect()
    }
}
