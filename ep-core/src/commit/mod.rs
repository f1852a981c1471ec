//! Commits: short-lived signed decisions, as the gate that issued them stores them.
//!
//! Asking for a commit opens an ordinary request for the action `action_type`. The commit is that
//! request's decision, signed in the reference implementation's format.
//! [`evidence::commit`](crate::evidence::commit) verifies one offline.

mod action;
pub(crate) mod messages;
mod record;

pub use record::{Commit, CommitDecision, CommitStatus};
