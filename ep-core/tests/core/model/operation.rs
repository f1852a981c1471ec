//! What callers send to the gate, and what they learn from it.

use ep_core::Digest;
use ep_core::gate::Outcome;

use super::scenario::{Index, MAX_CALLS};
use super::store::{Shared, Store};

/// One transaction under the write lock.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Operation {
    Begin {
        call: Index,
        prepared: Prepared,
    },
    Consume {
        call: Index,
        request: Index,
        prepared: Prepared,
    },
    Renew {
        call: Index,
        request: Index,
    },
    Report {
        call: Index,
        request: Index,
        ending: Ending,
    },
    /// Shows the approval page, and issues a challenge.
    Show {
        approver: usize,
        request: Index,
    },
    Sign(Page),
    Resolve {
        request: Index,
        took_effect: bool,
    },
    /// The request reaches its deadline: its lease lapses, or it expires.
    Advance {
        request: Index,
    },
    Freeze,
    Unfreeze,
    ApplyNextPolicy,
    RevokeGrant,
}

/// The work that a caller did before it had the lock.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Prepared {
    /// The version of the policy that it evaluated.
    pub(super) policy: usize,
    /// The store at that time. Only a planted fault reads it.
    pub(super) snapshot: Option<Shared<Store>>,
}

/// An approval page, as one approver read it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Page {
    pub(super) approver: usize,
    pub(super) request: Index,
    pub(super) doubts: RequestSet,
    pub(super) shown: Digest,
    pub(super) challenge: Digest,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reply {
    /// The caller may run this request.
    Permit(Index),
    /// This request is open, and cannot run yet.
    Wait(Index),
    Page(Page),
    Done,
    Refused,
    /// The primary key of the `once` values rolled the transaction back.
    KeyConflict,
}

/// An [`Outcome`] that can be hashed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Ending {
    Succeeded,
    Failed,
    Unknown,
    NotExecuted,
}

impl From<Ending> for Outcome {
    fn from(ending: Ending) -> Self {
        match ending {
            Ending::Succeeded => Self::Succeeded,
            Ending::Failed => Self::Failed,
            Ending::Unknown => Self::Unknown,
            Ending::NotExecuted => Self::NotExecuted,
        }
    }
}

/// A set of requests, with one bit for each.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct RequestSet(u8);

impl RequestSet {
    pub(super) fn contains(self, request: Index) -> bool {
        self.0 & 1 << request != 0
    }

    pub(super) fn iter(self) -> impl Iterator<Item = Index> {
        (0..MAX_CALLS).filter(move |request| self.contains(*request))
    }
}

impl FromIterator<Index> for RequestSet {
    fn from_iter<I: IntoIterator<Item = Index>>(requests: I) -> Self {
        Self(requests.into_iter().fold(0, |bits, request| bits | 1 << request))
    }
}
