//! The order in which queued writers are served, which gives each agent an equal share.

use std::sync::Arc;

use ep_core::AgentName;
use foldhash::HashMap;

use super::Key;
use crate::base::clock::Clock;

/// The most weight in one transaction, in all and from one owner. Urgent jobs have as much again.
const MAX_WEIGHT: usize = 1024;
const MAX_WEIGHT_EACH: usize = 256;

/// What the queue knows about a job before it runs.
#[derive(Clone)]
pub(crate) struct Ticket {
    /// The agent or key that the job is for. It is `None` for people, and for the gate itself.
    pub(crate) owner: Option<AgentName>,
    /// Whether it renews leases or stops something. Such a job waits behind no backlog, not even its owner's.
    pub(crate) is_urgent: bool,
    /// Its cost, where an ordinary call is 1.
    pub(crate) weight: usize,
    /// The rows that it will probably read.
    pub(crate) keys: Arc<[Key]>,
    /// The most jobs that its transaction may hold.
    pub(crate) max_jobs: usize,
    /// Whether it may run while the transaction before it commits, and so may have to run again. That is
    /// not for a job that runs alone, or for one that has already been repeated.
    pub(crate) may_start_early: bool,
    pub(crate) clock: Clock,
}

/// The indexes of the `waiting` tickets that the next transaction should hold, in the order to run them.
///
/// Owners take turns, and an owner's urgent jobs have a turn of their own. In each round, urgent jobs go
/// first, and then those that have waited longest. A transaction always holds at least one job.
pub(super) fn next_batch<'a>(waiting: impl IntoIterator<Item = &'a Ticket>) -> Vec<usize> {
    let mut weight_ahead = HashMap::<_, usize>::default();
    let mut ranked = Vec::new();
    for (index, ticket) in waiting.into_iter().enumerate() {
        let ahead = weight_ahead.entry((&ticket.owner, ticket.is_urgent)).or_default();
        if *ahead < MAX_WEIGHT_EACH {
            ranked.push((*ahead, index, ticket));
        }
        *ahead += ticket.weight;
    }
    ranked.sort_by_key(|(ahead, index, ticket)| (*ahead, !ticket.is_urgent, *index));

    let mut batch = Vec::new();
    let mut urgent_weight = 0;
    let mut other_weight = 0;
    let mut max_jobs = usize::MAX;
    for (_, index, ticket) in ranked {
        let weight = if ticket.is_urgent { &mut urgent_weight } else { &mut other_weight };
        if *weight >= MAX_WEIGHT {
            continue;
        }
        max_jobs = max_jobs.min(ticket.max_jobs.max(1));
        if batch.len() >= max_jobs {
            break;
        }
        batch.push(index);
        *weight += ticket.weight;
    }
    batch
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::clock::system_time;

    fn ticket(owner: &str, is_urgent: bool, weight: usize) -> Ticket {
        Ticket {
            owner: owner.parse().ok(),
            is_urgent,
            weight,
            keys: Arc::default(),
            max_jobs: usize::MAX,
            may_start_early: true,
            clock: Arc::new(system_time),
        }
    }

    #[test]
    fn a_backlog_holds_up_neither_another_owner_nor_an_urgent_job() {
        let mut waiting = vec![ticket("noisy", false, 1); 2000];
        waiting.extend([ticket("quiet", false, 1), ticket("noisy", true, 1), ticket("", true, 1)]);
        let batch = next_batch(&waiting);
        assert_eq!(batch.get(..5), Some(&[2001, 2002, 0, 2000, 1][..]));
        assert_eq!(batch.len(), MAX_WEIGHT_EACH + 3);
    }

    #[test]
    fn a_heavy_job_runs_and_uses_up_its_owners_share() {
        let waiting =
            [ticket("noisy", true, 5000), ticket("noisy", true, 1), ticket("quiet", false, 1)];
        assert_eq!(next_batch(&waiting), [0, 2]);
    }

    #[test]
    fn no_batch_is_larger_than_one_of_its_jobs_allows() {
        let mut waiting = vec![ticket("bot", false, 1); 3];
        waiting.push(Ticket { max_jobs: 2, ..ticket("bot", false, 1) });
        assert_eq!(next_batch(&waiting), [0, 1, 2]);
        waiting.reverse();
        assert_eq!(next_batch(&waiting), [0, 1]);
    }
}
