//! The `tracing` span of one call. It holds no argument, result or message, since any could be a secret.

use ep_core::Action;
use ep_core::gate::{Outcome, Status};
use tracing::Span;
use tracing::field::{Empty, display};

use super::Permit;
use crate::Error;

pub(super) fn open(action: &Action) -> Span {
    tracing::info_span!(
        "ep.guard",
        ep.action = action.name().as_str(),
        ep.request_id = Empty,
        ep.decision = Empty,
        ep.code = Empty,
        ep.outcome = Empty,
    )
}

/// Records the gate's answer. A permit keeps the span open until its outcome is reported.
pub(super) fn record_answer(
    span: Span,
    mut answer: Result<Permit, Error>,
) -> Result<Permit, Error> {
    match &mut answer {
        _ if span.is_disabled() => {}
        Ok(permit) => {
            span.record("ep.request_id", permit.run().request_id().as_str());
            span.record("ep.decision", permit.run().decision());
            permit.span = span;
        }
        Err(error) => {
            let decision = match error {
                Error::Pending(_) => Some("pending"),
                Error::Denied { .. } => Some("denied"),
                Error::AlreadyDone { .. } => Some("already_done"),
                _ => None,
            };
            span.record("ep.request_id", error.request_id().map(display));
            span.record("ep.decision", decision);
            span.record("ep.code", error.code());
        }
    }
    answer
}

pub(super) fn record_outcome(span: &Span, outcome: Outcome) {
    span.record("ep.outcome", display(Status::from(outcome)));
}
