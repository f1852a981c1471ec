//! Notices: signed statements by an issuer that authorize nothing, such as a refusal.
//!
//! A notice has the envelope of an `EP-RECEIPT-v1`, but its signed message has a prefix that no
//! JSON text begins with. A notice that is relabelled as a receipt therefore fails every verifier,
//! even one that checks only the signature.

use super::receipt::{self, IssuerCheck};
use super::{FormatVerdict, Statement};
use crate::Json;
use crate::base::json::Object;
use crate::base::keys::SigningKey;

/// The kinds of notice.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Notice {
    /// `ep-refusal-v1`: the action was denied, rejected or cancelled, or expired.
    Refusal,
    /// `ep-outcome-v1`: the run failed, was not executed or has an unknown outcome, or only a model
    /// reported its outcome.
    Outcome,
    /// `ep-behaviour-v1`: see [`registry`](super::registry).
    Behaviour,
    /// `ep-trust-claim-v1`: see [`registry`](super::registry).
    TrustClaim,
}

impl Notice {
    /// Signs `payload`. A notice about a request holds its `request_id`, its bound `action`, the
    /// `code`, a `reason` and the time `at`.
    pub fn issue(self, payload: Object, issuer: &SigningKey) -> Json {
        let payload = Json::from(payload);
        let message = self.message(&payload);
        receipt::envelope(self.version(), payload, &message, issuer).into()
    }

    pub(super) const fn version(self) -> &'static str {
        match self {
            Self::Refusal => "ep-refusal-v1",
            Self::Outcome => "ep-outcome-v1",
            Self::Behaviour => "ep-behaviour-v1",
            Self::TrustClaim => "ep-trust-claim-v1",
        }
    }

    pub(super) fn examine(
        self,
        document: &Json,
        issuers: &mut impl IssuerCheck,
    ) -> FormatVerdict<Statement> {
        FormatVerdict::of(&["number_profile", "signature"], |checks| {
            let document = checks.record("number_profile", document.in_profile())?;
            let signature = checks.record("signature", receipt::signature_of(&document))?;
            let payload = document.get("payload");
            checks.record("signature", issuers.check(self.message(payload), signature))?;
            let statement = Statement {
                id: payload.get("request_id").as_parsed(),
                at: payload.get("at").as_parsed(),
                policy_hash: payload.get("policy_hash").as_parsed(),
                reason: payload.get("reason").as_parsed(),
                facts: crate::object! { "code": payload.get("code").clone() },
                ..Statement::default()
            };
            Some(statement.about(payload.get("action")))
        })
    }

    /// The signed message: the version, a NUL byte, and the canonical payload.
    pub(super) fn message(self, payload: &Json) -> String {
        format!("{}\0{payload}", self.version())
    }
}
