//! The line difference between two versions of the policy.

use std::time::{Duration, Instant};

use ep_core::api::{DiffLine, Hunk, PolicyProposal};
use ep_core::policy::Policy;
use similar::{Algorithm, ChangeTag};

/// The unchanged lines on each side of a change. They are enough to show most rules whole.
const CONTEXT_LINES: usize = 6;
/// After this long, the search settles for a difference that is correct but not the shortest.
const SEARCH_TIME: Duration = Duration::from_secs(2);
const MAX_LOOSENINGS: usize = 50;

/// What approvers must sign to replace `present` with `new`. This is too slow for the write lock.
pub(crate) fn proposal(present: &Policy, new: &Policy, source: String) -> PolicyProposal {
    let mut loosens = present.loosenings(new);
    if loosens.len() > MAX_LOOSENINGS {
        let others = loosens.drain(MAX_LOOSENINGS..).count();
        loosens.push(format!("and {others} more"));
    }
    PolicyProposal {
        replaces: present.hash(),
        policy_hash: new.hash(),
        source,
        loosens,
        difference: hunks(present.text(), new.text()),
    }
}

fn hunks(old: &str, new: &str) -> Vec<Hunk> {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let deadline = Some(Instant::now() + SEARCH_TIME);
    let steps = similar::capture_diff_slices_deadline(Algorithm::Patience, &old, &new, deadline);
    let groups = similar::group_diff_ops(steps, CONTEXT_LINES).into_iter();
    let hunks = groups.filter_map(|group| {
        let changes = Vec::from_iter(group.iter().flat_map(|step| step.iter_changes(&old, &new)));
        let line = changes.iter().find_map(similar::Change::old_index).unwrap_or_default() + 1;
        let lines = changes.iter().map(|change| {
            let text = change.value().to_owned();
            match change.tag() {
                ChangeTag::Equal => DiffLine::Kept(text),
                ChangeTag::Delete => DiffLine::Removed(text),
                ChangeTag::Insert => DiffLine::Added(text),
            }
        });
        (!changes.is_empty()).then(|| Hunk { line, lines: lines.collect() })
    });
    hunks.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_turns_the_old_text_into_the_new() {
        let mut random = fastrand::Rng::with_seed(1);
        let pieces = ["a\n", "b\n", "c\r\n", "\n", "d", "\r", "+e\n", "é\u{202e}\n"];
        let mut proposal = proposal(&Policy::default(), &Policy::default(), String::new());
        for _ in 0..3000 {
            let length = random.usize(..80);
            let old = Vec::from_iter((0..length).filter_map(|_| random.choice(pieces)));
            let mut new = old.clone();
            for _ in 0..random.usize(..6) {
                let start = random.usize(..=new.len());
                let end = new.len().min(start + random.usize(..3));
                let added = random.choice(pieces).into_iter().take(random.usize(..2));
                new.splice(start..end, added);
            }
            let [old, new] = [old.concat(), new.concat()];
            proposal.difference = hunks(&old, &new);
            assert_eq!(proposal.apply_to(&old), Some(new), "{old:?}");
        }
    }
}
