//! What an approver's app does with a request's link. It believes the server no further than it must.

use ep_client::api::{
    Address, ApprovalPage, Approve, GetChallenge, GetSheet, RejectByLink, Signed,
};
use ep_client::{Connection, InputError, Remark};
use ep_core::base::base64url;
use ep_core::base::keys::KeyClass;
use ep_core::evidence::signature::Signature;
use ep_core::evidence::webauthn::Assertion;
use ep_core::gate::{Challenge, Draft};
use ep_core::{Code, SignoffId};
use ep_display::request as display;

use crate::fault::contained;
use crate::{Fault, write};

/// A request as it was fetched. Its hash has been computed again from what it shows.
#[derive(Debug)]
pub struct Approval {
    server: Connection,
    sheet: ApprovalPage,
}

/// What the platform's passkey is to sign. It has been checked against what was shown.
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
        contained(|| {
            let (origin, url): (Address, Address) = (origin.parse()?, url.parse()?);
            let link = url
                .url()
                .path()
                .strip_prefix("/signoff/")
                .filter(|_| url.origin() == origin.origin());
            let link: SignoffId = link
                .ok_or_else(|| InputError::new("this is not a request's link at this gate"))?
                .parse()?;
            let server = Connection::remote(&origin.origin().parse()?, "")?;
            let sheet = server.call(GetSheet::new(link))?;
            if sheet.rp_id != origin.host() {
                return Err(Code::ActionMismatch
                    .because("the gate asks for the passkeys of another site")
                    .into());
            }
            Self::of(server, sheet)
        })
    }

    fn of(server: Connection, sheet: ApprovalPage) -> Result<Self, Fault> {
        sheet.require_consistent()?;
        Ok(Self { server, sheet })
    }

    /// The sheet as it came.
    pub fn sheet(&self) -> &ApprovalPage {
        &self.sheet
    }

    /// The same, as JSON.
    pub fn to_json(&self) -> Result<String, Fault> {
        write(&self.sheet)
    }

    /// All that the person signs, as labelled lines in which nothing can hide.
    pub fn lines(&self) -> Vec<(&'static str, String)> {
        display::request(&self.sheet.request).0
    }

    /// The same for each earlier run that it follows or would settle.
    pub fn earlier_runs(&self) -> Vec<Vec<(&'static str, String)>> {
        self.sheet.earlier.iter().map(|run| display::request(run).0).collect()
    }

    /// What `approver` must sign to approve it.
    pub fn prompt(&self, approver: &str, comment: Option<String>) -> Result<Prompt, Fault> {
        contained(|| {
            let comment = comment.map(Remark::try_from).transpose()?;
            let draft = Draft { approver: approver.parse()?, comment, shown: self.sheet.shown };
            let asked =
                GetChallenge::new(self.sheet.link.clone(), draft.clone(), KeyClass::Passkey);
            let challenge = self.server.call(asked)?;
            self.sheet.require_signs_what_it_shows(&draft, &challenge)?;
            let theirs = self.sheet.signers.iter().filter(|key| key.approver == draft.approver);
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
        contained(|| {
            let key = prompt.keys.iter().find(|(credential, _)| credential == credential_id);
            let (_, key_id) = key.ok_or_else(|| {
                Code::NotEligible.because("that passkey is not one of this person's")
            })?;
            let [authenticator_data, client_data_json, signature] = answer.map(base64url::encode);
            let signed = Signed::new(
                prompt.draft.clone(),
                prompt.challenge.issued_at,
                key_id.clone(),
                Signature::Passkey(Assertion { authenticator_data, client_data_json, signature }),
            );
            Self::of(
                self.server.clone(),
                self.server.call(Approve::new(self.sheet.link.clone(), signed))?,
            )
        })
    }

    /// Says no.
    pub fn reject(&self, comment: Option<String>) -> Result<Self, Fault> {
        contained(|| {
            let rejection = RejectByLink::new(self.sheet.link.clone())
                .comment(comment.map(Remark::try_from).transpose()?);
            Self::of(self.server.clone(), self.server.call(rejection)?)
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
