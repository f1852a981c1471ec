//! The share of a grant that is kept for the request from which it was proposed.
//!
//! Without it, the agent's other requests could use the grant up between its last signature and that
//! request's run. A reservation is not usage: it is in no total and no ledger entry, and the request
//! is counted like any other when it is consumed.

use serde::{Deserialize, Serialize};

use super::{Amount, CheckedUse, Delegation, DelegationChain};
use crate::RequestId;

/// One use of a grant, and an amount of its budget, that only one request can take.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Reservation {
    /// The request that it is kept for.
    pub request: RequestId,
    /// That request's amount, if the grant limits money.
    pub amount: Option<Amount>,
}

impl CheckedUse {
    /// The chain's root, with this use kept for `request`.
    pub fn reserved_for(&self, request: RequestId) -> Delegation {
        let reserved = Some(Reservation { request, amount: self.amount });
        Delegation { reserved, ..self.chain.root().clone() }
    }
}

impl DelegationChain {
    /// What the root keeps for one request. The caller must release it once that request is no longer
    /// open, and before checking that request's own use.
    pub fn reservation(&self) -> Option<&Reservation> {
        self.root().reserved.as_ref()
    }

    /// Ends the reservation.
    pub fn release(&mut self) {
        self.ancestors.last_mut().unwrap_or(&mut self.leaf).reserved = None;
    }

    /// Fails, with the reason, if a use of `amount` would take what is reserved.
    #[cfg(feature = "gate")]
    pub(super) fn require_unreserved(&self, amount: Option<Amount>) -> Result<(), String> {
        let Some(Reservation { request, amount: kept }) = self.reservation() else { return Ok(()) };
        let root = self.root();
        if root.uses_left() == Some(1) {
            return Err(format!("its last use is kept for {request}"));
        }
        let wanted = amount.unwrap_or_default().plus(kept.unwrap_or_default());
        // A spent budget ends the grant, even for a request whose amount is 0.
        let is_short = |left| wanted > left || amount == Some(left) && left > Amount::default();
        if root.budget_left().is_some_and(is_short) {
            return Err(format!("too little of its budget would be left for {request}"));
        }
        Ok(())
    }
}
