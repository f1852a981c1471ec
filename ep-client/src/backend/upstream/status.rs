//! Translates upstream's statuses and error codes into ours. Anything but a clear approval is a refusal.

use ep_core::Code;
use ep_core::api::Error;
use ep_core::base::visible::Escaped;
use ep_core::gate::{RequestView, Status};

/// The members that together give a receipt's status, in the replies to `Mint` and `ReadState`.
pub(super) struct StatusFields<'a> {
    pub(super) decision: &'a str,
    pub(super) receipt_status: &'a str,
    pub(super) enforcement_mode: &'a str,
}

impl StatusFields<'_> {
    /// One member is not enough: upstream does not mark a receipt as expired, lets a denial be consumed,
    /// and reports `issued` when it only observes and enforces nothing.
    pub(super) fn status(&self, has_expired: bool) -> Status {
        match (self.enforcement_mode, self.decision, self.receipt_status) {
            ("enforce", "allow" | "allow_with_signoff", status) => match (self.decision, status) {
                (_, "consumed") => Status::Unknown,
                (_, "rejected") => Status::Rejected,
                (_, "revoked") => Status::Cancelled,
                _ if has_expired || status == "expired" => Status::Expired,
                (_, "pending_signoff") => Status::Pending,
                ("allow", "issued") | (_, "approved_pending_consume") => Status::Approved,
                _ => Status::Denied,
            },
            _ => Status::Denied,
        }
    }
}

/// Gives `request` its status, and the refusal that goes with it.
pub(super) fn set(request: &mut RequestView, status: Status, reasons: &[String]) {
    let name = &request.action;
    let refusal = match status {
        Status::Approved => None,
        Status::Pending => {
            Some(Code::Pending.because(format!("{name} must be signed by a person")))
        }
        Status::Rejected => Some(Code::Rejected.because(format!("a person rejected {name}"))),
        Status::Expired => {
            Some(Code::Expired.because(format!("the request for {name} has expired")))
        }
        Status::Cancelled => {
            Some(Code::Cancelled.because(format!("the request for {name} was cancelled")))
        }
        Status::Denied if reasons.is_empty() => {
            Some(Code::PolicyDenied.because(format!("the server does not grant {name}")))
        }
        Status::Denied => Some(Code::PolicyDenied.because(format!(
            "the server does not grant {name}: {:.500}",
            Escaped(&reasons.join(" ")).to_string()
        ))),
        _ => Some(Code::AlreadyDone.because(format!("{} was already used", request.id))),
    };
    request.status = status;
    request.refusal = refusal;
}

/// Turns an error of upstream's API into our refusal, if it is one.
pub(super) fn translate_error(error: Error) -> Error {
    let Error::Api(problem) = &error else { return error };
    let code = match problem.code.as_str() {
        "signoff_required" | "quorum_not_satisfied" | "dual_authorization_required" => {
            Code::Pending
        }
        "signoff_rejected" => Code::Rejected,
        "receipt_expired" => Code::Expired,
        "receipt_already_consumed" => Code::AlreadyDone,
        "action_hash_mismatch" => Code::ActionMismatch,
        "receipt_not_found" => Code::NotFound,
        "organization_suspended" | "receipt_invalidated_by_panic" => Code::Frozen,
        _ => return error,
    };
    code.because(problem.to_string().trim_end_matches('.')).into()
}
