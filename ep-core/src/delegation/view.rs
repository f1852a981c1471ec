//! The view of a delegation that callers and pages get.

use serde::{Deserialize, Serialize};

use super::{Delegation, DelegationChain, Reservation};
use crate::base::grant::{Amount, Limits};
use crate::base::keys::SigningKey;
use crate::evidence::revocation::{self, Target};
use crate::{AgentName, ApproverId, DelegationId, Json, Remark, RequestId, Timestamp};

/// A snapshot of a delegation, with its ancestors taken into account.
#[derive(Debug, Clone, Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct DelegationView {
    /// The delegation's id.
    pub id: DelegationId,
    /// The delegation's status.
    pub status: DelegationStatus,
    /// What keeps it from being used, although it is active.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<DelegationObstacle>,
    /// The agent that holds it.
    pub agent: AgentName,
    /// What it allows.
    pub limits: Limits,
    /// The agent that made it, unless people signed it.
    pub made_by: Option<AgentName>,
    /// The parent delegation.
    pub parent: Option<DelegationId>,
    /// The request that approvers signed, for this delegation or its root.
    pub grant: Option<RequestId>,
    /// The approvers who signed that request.
    pub signed_by: Vec<ApproverId>,
    /// When it was made.
    pub created_at: Timestamp,
    /// How many actions have run under it and its descendants.
    pub used: u64,
    /// The total amount of those actions.
    pub spent: Amount,
    /// The fewest uses that it or any ancestor has left.
    pub uses_left: Option<u64>,
    /// The smallest budget that it or any ancestor has left.
    pub budget_left: Option<Amount>,
    /// The part of what is left that is kept for the request from which the grant was proposed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reserved: Option<Reservation>,
    /// When it, or an ancestor, was revoked.
    pub revoked_at: Option<Timestamp>,
    /// The signed statement of the revocation, an `EP-REVOCATION-v1`.
    pub revocation: Option<Json>,
    /// Whether its signers, conditions, arguments and command were erased.
    pub erased: bool,
}

/// What keeps an active delegation from being used. It lasts until the freeze ends or the policy changes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct DelegationObstacle {
    /// Which obstacle it is.
    pub kind: ObstacleKind,
    /// The cause in words, with the rule's name if there is one.
    pub reason: String,
    /// Whether the delegation can still be used for some of its actions or amounts.
    pub is_partial: bool,
}

impl DelegationObstacle {
    /// An obstacle to every use.
    pub fn new(kind: ObstacleKind, reason: &str) -> Self {
        Self { kind, reason: reason.to_owned(), is_partial: false }
    }
}

crate::base::macros::string_enum! {
    /// The kinds of obstacle to a delegation.
    #[non_exhaustive]
    ObstacleKind {
        /// The gate is frozen.
        Frozen,
        /// The policy cannot be read.
        PolicyUnreadable,
        /// The policy denies its actions.
        Denied,
        /// Its signers do not meet what the policy requires.
        TooWeak,
    }

    /// The status of a delegation.
    DelegationStatus {
        /// It can be used, unless it has an `obstacle`.
        Active,
        /// Its uses or its budget are gone, unless a run turns out not to have been executed.
        Exhausted,
        /// It is past its expiry time.
        Expired,
        /// It was withdrawn.
        Revoked,
    }
}

impl DelegationChain {
    /// The leaf's status, with its ancestors taken into account.
    pub fn status(&self, now: Timestamp) -> DelegationStatus {
        if self.links().any(|link| link.revoked.is_some()) {
            DelegationStatus::Revoked
        } else if self.leaf().is_over(now) {
            DelegationStatus::Expired
        } else if self.links().any(Delegation::is_used_up) {
            DelegationStatus::Exhausted
        } else {
            DelegationStatus::Active
        }
    }

    /// The view of the leaf. `revoker` is called only if there is a revocation to sign.
    pub fn view(
        &self,
        now: Timestamp,
        obstacle: Option<DelegationObstacle>,
        revoker: impl FnOnce() -> SigningKey,
    ) -> DelegationView {
        let leaf = self.leaf();
        let root = self.root();
        let revoked = self.links().find_map(|link| Some((link, link.revoked.as_ref()?)));
        let revocation = revoked.map(|(link, revoked)| {
            let reason = revoked.reason.as_ref().map(Remark::as_str);
            revocation::issue(
                &Target::delegation(&link.id, link.digest()),
                revoked.at,
                reason,
                &revoker(),
            )
        });
        DelegationView {
            id: leaf.id.clone(),
            status: self.status(now),
            obstacle,
            agent: leaf.agent.clone(),
            limits: leaf.limits.clone(),
            made_by: leaf.made_by().cloned(),
            parent: leaf.parent().cloned(),
            grant: root.grant().cloned(),
            signed_by: root.signers().iter().map(|signer| signer.approver.clone()).collect(),
            created_at: leaf.created_at,
            used: leaf.used,
            spent: leaf.spent,
            uses_left: self.links().filter_map(Delegation::uses_left).min(),
            budget_left: self.links().filter_map(Delegation::budget_left).min(),
            reserved: root.reserved.clone().filter(|_| leaf.id == root.id),
            revoked_at: revoked.map(|(_, revoked)| revoked.at),
            revocation,
            erased: leaf.erased,
        }
    }
}

impl DelegationView {
    /// Its obstacle, if that stops every use.
    pub fn blocked_by(&self) -> Option<&DelegationObstacle> {
        self.obstacle.as_ref().filter(|obstacle| !obstacle.is_partial)
    }

    /// A sentence on its obstacle, if it has one.
    pub fn obstacle_text(&self) -> Option<String> {
        let DelegationObstacle { reason, is_partial, .. } = self.obstacle.as_ref()?;
        let extent = if *is_partial {
            "only some of the actions within its limits"
        } else {
            "nothing for now"
        };
        Some(format!("It covers {extent}: {reason}."))
    }

    /// [`Limits::describe`], without the lines that would mislead after an erasure.
    pub fn describe(&self) -> Vec<(&'static str, String)> {
        let mut words = self.limits.describe();
        if let Some(Reservation { request, amount }) = &self.reserved {
            let money = amount.zip(self.limits.money.as_ref());
            let money = money.map(|(amount, money)| format!(" and {amount} {}", money.currency));
            let kept =
                format!("one use{}, for {request}, until that runs", money.unwrap_or_default());
            words.insert(0, ("Reserved", kept));
        }
        if self.erased {
            words.retain(|(label, _)| !["Arguments", "Commands"].contains(label));
            words.push(("Erased", "its other limits, and who signed it".to_owned()));
        }
        words
    }

    /// A short description of the remaining uses and budget.
    pub fn left(&self) -> String {
        let uses =
            self.uses_left.zip(self.limits.uses).map(|(left, all)| format!("{left} of {all} uses"));
        let money = self.limits.money.as_ref().and_then(|money| {
            Some(format!("{} of {} {}", self.budget_left?, money.budget?, money.currency))
        });
        let left = Vec::from_iter(uses.into_iter().chain(money)).join(" and ");
        if matches!(self.status, DelegationStatus::Expired | DelegationStatus::Revoked) {
            format!("nothing; {} used", self.used)
        } else if left.is_empty() {
            format!("any number of uses; {} so far", self.used)
        } else {
            left
        }
    }
}
