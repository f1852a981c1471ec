//! `ep-refusal-v1`: an issuer's signed word that it refused an action.
//!
//! The signature covers a prefix that no JSON text begins with. So a refusal that is relabelled as
//! an `EP-RECEIPT-v1` verifies nowhere, even with a verifier that reads nothing but the signature.

use super::{Check, Format, Pins, Report, Statement, receipt};
use crate::Json;
use crate::json::Object;
use crate::keys::SigningKey;

pub(super) const VERSION: &str = "ep-refusal-v1";

/// Signs `payload`: a `request_id`, its bound `action`, the `reason` and `refused_at`.
pub fn issue(payload: Object, issuer: &SigningKey) -> Json {
    let payload = Json::from(payload);
    let message = message(&payload);
    receipt::envelope(VERSION, payload, message.as_bytes(), issuer).into()
}

pub(super) fn verify(document: &Json, pins: &Pins) -> Report {
    let payload = document.get("payload");
    let signature = receipt::check_signature(document, message(payload).as_bytes(), pins);
    let statement = Statement {
        at: payload.get("refused_at").as_parsed(),
        reason: payload.get("reason").as_parsed(),
        ..Statement::about(payload.get("action"), payload.get("request_id"), false)
    };
    Report::new(Format::Refusal, vec![Check::new("signature", signature)], Some(statement))
}

fn message(payload: &Json) -> String {
    format!("{VERSION}\0{payload}")
}
