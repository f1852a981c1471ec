use std::collections::BTreeSet;
use std::sync::Arc;

use ep_facade::Fault;

use crate::error::Result;
use crate::pool::unblock;
use crate::types::Status;

/// A request in an approver's app. Its hash has been recomputed from the content that is shown.
#[derive(uniffi::Object)]
pub(crate) struct Approval(ep_facade::Approval);

/// One thing that the person must see. Show `value` whole, and as plain text.
#[derive(uniffi::Record)]
pub(crate) struct Line {
    label: String,
    value: String,
}

/// What to hand to the platform's passkey API. It has been checked against what was shown.
#[derive(uniffi::Object)]
pub(crate) struct Prompt(ep_facade::Prompt);

/// What the platform's passkey API gives back.
#[derive(uniffi::Record)]
pub(crate) struct PasskeyAssertion {
    credential_id: Vec<u8>,
    authenticator_data: Vec<u8>,
    client_data_json: Vec<u8>,
    signature: Vec<u8>,
}

fn lines(lines: Vec<(&str, String)>) -> Vec<Line> {
    lines.into_iter().map(|(label, value)| Line { label: label.to_owned(), value }).collect()
}

#[uniffi::export]
impl Approval {
    /// Fetches the request behind `link`. `gate` is the origin that the app is made for.
    #[uniffi::constructor]
    async fn open(gate: String, link: String) -> Result<Self> {
        unblock(move || ep_facade::Approval::open(&gate, &link).map(Self)).await
    }

    /// The request's status.
    fn status(&self) -> Result<Status> {
        let name = ep_core::Json::from(self.0.page().request.status.to_string());
        Ok(name.to_typed().map_err(Fault::from)?)
    }

    /// Everything that the person signs.
    fn lines(&self) -> Vec<Line> {
        lines(self.0.lines())
    }

    /// The same lines for each earlier run that this request may repeat, or would resolve.
    fn earlier_runs(&self) -> Vec<Vec<Line>> {
        self.0.earlier_runs().into_iter().map(lines).collect()
    }

    /// The approvers who can sign it now with a passkey.
    fn signers(&self) -> Vec<String> {
        let passkeys = self.0.page().signers.iter().filter(|key| key.credential_id.is_some());
        BTreeSet::from_iter(passkeys.map(|key| key.approver.to_string())).into_iter().collect()
    }

    /// The domain of the passkeys.
    fn rp_id(&self) -> String {
        self.0.page().rp_id.clone()
    }

    /// Everything that was fetched, as JSON.
    fn json(&self) -> Result<String> {
        Ok(self.0.to_json()?)
    }

    /// What `approver` must sign. It is valid for five minutes.
    #[uniffi::method(default(comment = None))]
    async fn prompt(self: Arc<Self>, approver: String, comment: Option<String>) -> Result<Prompt> {
        unblock(move || self.0.prompt(&approver, comment).map(Prompt)).await
    }

    /// Submits the passkey's answer, and returns the updated request.
    async fn approve(
        self: Arc<Self>,
        prompt: Arc<Prompt>,
        answer: PasskeyAssertion,
    ) -> Result<Self> {
        unblock(move || {
            let parts = [&answer.authenticator_data, &answer.client_data_json, &answer.signature];
            self.0.approve(&prompt.0, &answer.credential_id, parts.map(Vec::as_slice)).map(Self)
        })
        .await
    }

    /// Rejects the request.
    #[uniffi::method(default(comment = None))]
    async fn reject(self: Arc<Self>, comment: Option<String>) -> Result<Self> {
        unblock(move || self.0.reject(comment).map(Self)).await
    }
}

#[uniffi::export]
impl Prompt {
    /// The WebAuthn challenge. User verification must be required.
    fn challenge(&self) -> Vec<u8> {
        self.0.challenge()
    }

    /// The passkeys that may answer.
    fn credential_ids(&self) -> Vec<Vec<u8>> {
        self.0.credential_ids()
    }
}
