//! The options that an agent sets on its own request. They can only add to what the policy
//! requires.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Correction, Request, Status};
use crate::base::Requirement;
use crate::ledger::EventKind;
use crate::{ApproverId, Code, DelegationId, HandshakeId, Refusal, Remark, Timestamp, object};

const MAX_REQUIREMENTS: usize = 16;

/// The options that an agent sets on its request.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RequestOptions {
    /// Approvers who must sign in addition to the policy's.
    pub requirements: Vec<Requirement>,
    /// The order in which these approvers must sign.
    pub order: Vec<ApproverId>,
    /// The longest time allowed between the first signature and the last.
    pub window: Option<Duration>,
    /// The longest time that the request may stay open.
    pub life: Option<Duration>,
    /// A note for the approvers. Their signatures do not cover it.
    pub note: Option<Remark>,
    /// The delegation that the request acts under, and whose limits apply to it.
    pub delegation: Option<DelegationId>,
    /// The handshake that consumption will spend.
    pub handshake: Option<HandshakeId>,
    /// Whether the policy applies even while the gate only observes.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_enforced: bool,
    /// Set if an approver made the request, to correct another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub correction: Option<Correction>,
}

impl RequestOptions {
    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Adds `more` to these options. Nothing is relaxed, but a delegation or a handshake can be
    /// replaced by another.
    fn merged(mut self, more: Self) -> Self {
        let new = Vec::from_iter(
            more.requirements.into_iter().filter(|each| !self.requirements.contains(each)),
        );
        self.requirements.extend(new);
        Self {
            requirements: self.requirements,
            order: if self.order.is_empty() { more.order } else { self.order },
            window: self.window.into_iter().chain(more.window).min(),
            life: self.life.into_iter().chain(more.life).min(),
            note: self.note.or(more.note),
            delegation: more.delegation.or(self.delegation),
            handshake: more.handshake.or(self.handshake),
            is_enforced: self.is_enforced || more.is_enforced,
            correction: self.correction,
        }
    }
}

impl Request {
    /// Adds options to an open request. They take effect at its next decision.
    pub fn add_options(&mut self, more: RequestOptions, now: Timestamp) -> Result<(), Refusal> {
        let options = self.options.clone().merged(more);
        if options == self.options || self.require_open(now).is_err() {
            return Ok(());
        }
        if options.requirements.len() > MAX_REQUIREMENTS {
            return Err(
                Code::WrongStatus.because("its agent has added too many requirements to it")
            );
        }
        let people = options.requirements.iter().map(ToString::to_string).collect::<crate::Json>();
        self.record(
            EventKind::AddedTo,
            object! { "must_sign": people }
                .with_some("note", options.note.as_ref().map(Remark::as_str))
                .with_some("delegation", options.delegation.as_ref())
                .with_some("handshake", options.handshake.as_ref()),
        );
        self.options = options;
        Ok(())
    }

    /// The options that the agent has set.
    pub fn options(&self) -> &RequestOptions {
        &self.options
    }

    /// The first approver who must sign before `person`, and has not yet.
    pub(super) fn prior_signer(&self, person: &ApproverId) -> Option<&ApproverId> {
        let place = self.options.order.iter().position(|listed| listed == person)?;
        let has_signed = |listed: &ApproverId| {
            self.approvals.iter().any(|approval| approval.approver == *listed)
        };
        self.options.order.iter().take(place).find(|listed| !has_signed(listed))
    }

    /// Whether the request is still pending after the window that its first signature opened.
    pub(super) fn missed_signing_window(&self, now: Timestamp) -> bool {
        let Some(first) = self.approvals.first() else { return false };
        let Some(window) = self.options.window else { return false };
        self.status() == Status::Pending && first.signed_at + window < now
    }
}
