//! The HTTP routes of upstream, translated to and from this gate's operations.
//!
//! "Upstream" is the EMILIA Protocol's reference implementation. These routes keep its request and
//! reply shapes and its error codes, so that its clients work against this server. What it calls a
//! receipt is a request here, and "minting" one is asking the gate.

mod delegations;
mod discovery;
mod enrolment;
mod execution;
mod mint;
mod receipts;
mod signoffs;
mod trust_gate;

use std::collections::BTreeMap;

use ep_core::api::Problem;
use ep_core::base::json::Object;
use ep_core::gate::{RequestView, Status};
use ep_core::{Code, Json};

use crate::Error;

/// The mode in which `request` was decided. Only the policy sets it, whatever mode was asked for.
fn enforcement_mode(request: &RequestView) -> &'static str {
    if request.observed.is_some() { "observe" } else { "enforce" }
}

/// For the routes of a receipt: each of our refusal codes, with upstream's HTTP status and code.
const RECEIPT_CODES: &[(Code, u16, &str)] = &[
    (Code::NotFound, 404, "receipt_not_found"),
    (Code::Pending, 403, "signoff_required"),
    (Code::Rejected, 403, "signoff_rejected"),
    (Code::Expired, 410, "receipt_expired"),
    (Code::AlreadyDone, 409, "receipt_already_consumed"),
    (Code::ActionMismatch, 409, "action_hash_mismatch"),
    (Code::Frozen, 423, "organization_suspended"),
];

/// Returns a function for `map_err` that turns a refusal listed in `codes` into upstream's error.
///
/// Apply it outside the transaction, once the refusal has been committed.
fn to_upstream_error(codes: &[(Code, u16, &str)]) -> impl FnOnce(Error) -> Error {
    move |error| {
        let Error::Refused(refusal) = &error else { return error };
        match codes.iter().find(|(ours, ..)| *ours == refusal.code) {
            Some((_, status, theirs)) => Problem::new(*status, theirs, refusal).into(),
            None => error,
        }
    }
}

/// Upstream's name for the policy's decision on `request`.
fn decision(request: &RequestView) -> &'static str {
    match request.status {
        Status::Denied => "deny",
        _ if request.requirements.is_empty() => "allow",
        _ => "allow_with_signoff",
    }
}

/// Upstream's name for the status of `request`.
fn receipt_status(request: &RequestView) -> &'static str {
    match request.status {
        Status::Pending => "pending_signoff",
        Status::Approved if request.requirements.is_empty() => "issued",
        Status::Approved => "approved_pending_consume",
        Status::Denied => "denied",
        Status::Rejected => "rejected",
        Status::Expired => "expired",
        Status::Cancelled => "revoked",
        Status::Running
        | Status::Succeeded
        | Status::Failed
        | Status::Unknown
        | Status::NotExecuted => "consumed",
    }
}

/// The members that a mint's reply and a receipt's state share.
fn common_members(request: &RequestView) -> Object {
    let action = request.bound().to_json();
    ep_core::object! {
        "organization_id": action.get("parameters").get("organization_id").clone(),
        "after_state_hash": Json::Null,
        "before_state_hash": Json::Null,
        "policy_hash": request.policy_hash.as_ref(),
        "policy_id": action.get("policy_id").clone(),
    }
}

/// `object` as the map in which a reply holds its extra members.
fn members(object: &Object) -> BTreeMap<String, Json> {
    object.iter().map(|(name, value)| (name.to_owned(), value.clone())).collect()
}
