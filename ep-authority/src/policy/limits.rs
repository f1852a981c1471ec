//! The operation that shows what is left of the policy's limits.

use ep_core::api::{LimitReport, LimitTotal, ListLimits};
use ep_core::base::grant::Amount;
use ep_core::policy::{LimitTerms, Policy};

use super::current::readable_policy;
use crate::caller::Permitted;
use crate::offload::time_limit;
use crate::store::{Lookup, StoredTally};
use crate::txn::Txn;
use crate::{Error, Perform, Unavailable};

impl Perform for ListLimits {
    fn perform(self, caller: &Permitted) -> Result<Vec<LimitReport>, Error> {
        // An edit of the file takes effect in a write, and its totals carry over there.
        let policy = caller.write(|txn, _| readable_policy(txn))?;
        caller.long_read(|txn| {
            let limits = policy.limits().filter(|limit| self.per.is_none() || limit.is_per_value);
            limits.map(|limit| Ok(report(txn, &policy, limit, self.per.as_deref())?)).collect()
        })
    }
}

fn report(
    txn: &mut Txn<'_>,
    policy: &Policy,
    limit: &LimitTerms,
    per: Option<&str>,
) -> Result<LimitReport, Unavailable> {
    let now = txn.now;
    let mut in_use = 0;
    let mut highest = Vec::<(Amount, StoredTally)>::new();
    let visit = |StoredTally { request, tally }| {
        let tally = tally.with_window(limit.window);
        let total = tally.total(now);
        if total > Amount::default() {
            in_use += 1;
            let place = highest.partition_point(|(other, _)| *other >= total);
            highest.insert(place, (total, StoredTally { request, tally }));
            highest.truncate(ListLimits::MAX_TOTALS);
        }
    };
    match per.map(|value| txn.shared.key.tally_for(limit.id, value)) {
        Some(id) => txn.store.tally(&id)?.into_iter().for_each(visit),
        None => txn.store.visit_tallies(limit.id, visit)?,
    }

    let mut totals = Vec::new();
    let time_is_up = time_limit();
    for (total, StoredTally { request, tally }) in highest {
        // Only a keyed hash of the value is stored, so that erasing a request erases its value.
        let newest =
            if limit.is_per_value { txn.store.request(Lookup::Id(&request))? } else { None };
        totals.push(LimitTotal {
            per: newest.and_then(|run| policy.per_value(limit.id, run.action(), &time_is_up)),
            total,
            left: limit.max.minus(total),
            next_release: tally.next_release(now),
        });
    }
    let (max, window_seconds) = (limit.max, limit.window.as_secs());
    Ok(LimitReport { limit: limit.label.clone(), max, window_seconds, in_use, totals })
}
