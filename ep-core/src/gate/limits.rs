//! Books a run under the policy's limits.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{DecisionContext, GateKey, Request};
use crate::Timestamp;
use crate::base::grant::Amount;
use crate::policy::{LimitClaim, LimitId, LoadedTally, Verdict, fold};

/// Names one total: the limit's id, and then a keyed hash of the value of its `per`, in hexadecimal.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TallyId(String);

impl TallyId {
    /// Whether it is one of `limit`'s totals.
    pub fn is_of(&self, limit: LimitId) -> bool {
        self.0.starts_with(&limit.to_string())
    }

    /// The id as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for TallyId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// What one run added to one total.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Booking {
    /// The total.
    pub tally: TallyId,
    /// The time under which it is booked.
    pub at: Timestamp,
    /// The amount.
    pub amount: Amount,
}

impl GateKey {
    /// The total that `claim` adds to, unless its `per` cannot be read.
    pub fn tally_of(&self, claim: &LimitClaim) -> Option<TallyId> {
        Some(self.folded_tally(claim.limit.id, claim.per.as_ref().ok()?))
    }

    /// The total of `limit` for a value of its `per`, in any spelling. It is empty if there is no `per`.
    pub fn tally_for(&self, limit: LimitId, value: &str) -> TallyId {
        self.folded_tally(limit, &fold(value))
    }

    /// The hash leaves out the limit, so that an edited limit can take over its totals.
    fn folded_tally(&self, limit: LimitId, value: &str) -> TallyId {
        TallyId(format!("{limit}{}", const_hex::encode(self.nonce(&["per", value]))))
    }
}

impl Request {
    /// What the run added to the totals of limits, even if that has since been returned.
    pub fn bookings(&self) -> &[Booking] {
        self.run().map_or(&[], |run| &run.bookings)
    }

    /// Whether the run has booked all that `verdict` claims. A claim that cannot be read counts as
    /// booked if approvers signed the request.
    pub fn has_booked(&self, verdict: &Verdict, key: &GateKey) -> bool {
        verdict.limits.iter().all(|claim| match (key.tally_of(claim), &claim.amount) {
            (Some(tally), Ok(amount)) => {
                self.bookings().iter().any(|it| it.tally == tally && it.amount >= *amount)
            }
            _ => !self.approvals.is_empty(),
        })
    }
}

/// What a run under `verdict` books. Limits that share a total book it once.
pub(super) fn bookings_for(verdict: &Verdict, context: &DecisionContext<'_>) -> Vec<Booking> {
    let mut bookings = Vec::<Booking>::new();
    for (claim, loaded) in verdict.limits.iter().zip(context.tallies) {
        let at = match loaded {
            LoadedTally::Found(tally) => tally.booking_time(context.now),
            LoadedTally::NoRoom | LoadedTally::Unidentified => context.now,
        };
        if let (Some(tally), Ok(amount)) = (context.key.tally_of(claim), &claim.amount)
            && bookings.iter().all(|booking| booking.tally != tally)
        {
            bookings.push(Booking { tally, at, amount: *amount });
        }
    }
    bookings
}
