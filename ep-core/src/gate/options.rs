//! What an agent asks of its own request. It can only add to what the policy requires.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Request, Status};
use crate::base::Requirement;
use crate::ledger::EventKind;
use crate::{ApproverId, Code, DelegationId, HandshakeId, Refusal, Remark, Timestamp, object};

const MAX_REQUIREMENTS: usize = 16;

/// An agent's additions to a request.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RequestOptions {
    /// More people who must sign.
    pub requirements: Vec<Requirement>,
    /// These people must sign in this order.
    pub order: Vec<ApproverId>,
    /// The most time between the first signature and the last.
    pub window: Option<Duration>,
    /// The longest that the request may last.
    pub life: Option<Duration>,
    /// Words for the approvers, which they do not sign.
    pub note: Option<Remark>,
    /// The delegation that it acts under, and is held to.
    pub delegation: Option<DelegationId>,
    /// The handshake that consumption will spend.
    pub handshake: Option<HandshakeId>,
}

impl RequestOptions {
    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Nothing that was wished for earlier is taken back, though a delegation or a handshake may be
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
        }
    }
}

impl Request {
    /// Adds to an open request. It takes effect when the request is next decided on.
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

    /// What its agent has added.
    pub fn options(&self) -> &RequestOptions {
        &self.options
    }

    /// Who must sign before `person` may.
    pub(super) fn prior_signer(&self, person: &ApproverId) -> Option<&ApproverId> {
        let place = self.options.order.iter().position(|listed| listed == person)?;
        let has_signed = |listed: &ApproverId| {
            self.approvals.iter().any(|approval| approval.approver == *listed)
        };
        self.options.order.iter().take(place).find(|listed| !has_signed(listed))
    }

    /// Whether it is still short of signatures, and the time for adding to the first has run out.
    pub(super) fn missed_signing_window(&self, now: Timestamp) -> bool {
        let Some(first) = self.approvals.first() else { return false };
        let Some(window) = self.options.window else { return false };
        self.status() == Status::Pending && first.signed_at + window < now
    }
}
