//! The bounds of one exhaustive check: who calls, under which policies, and what may happen.

pub(super) const AGENTS: [&str; 2] = ["buyer", "helper"];
pub(super) const APPROVERS: [&str; 2] = ["dana@acme.example", "lee@acme.example"];
pub(super) const MAX_CALLS: usize = 3;
/// The budget of the grant, which the first approver signed for the first agent. That agent passes
/// it on to the second.
pub(super) const BUDGET: u32 = 100;

/// An index into [`Scenario::calls`]. A call opens at most one request, which has the same index.
pub(super) type Index = usize;

#[derive(Debug, Clone)]
pub(super) struct Scenario {
    /// Each agent makes its calls in this order.
    pub(super) calls: &'static [Call],
    /// The versions of the policy, in the order in which they are applied.
    pub(super) policies: &'static [Rule],
    /// How many of [`APPROVERS`] take part.
    pub(super) approvers: usize,
    pub(super) has_grant: bool,
    pub(super) events: &'static [Event],
    pub(super) fault: Option<Fault>,
}

impl Scenario {
    pub(super) fn has(&self, event: Event) -> bool {
        self.events.contains(&event)
    }

    /// The first call of `agent` whose index is at least `from`.
    pub(super) fn next_call(&self, agent: usize, from: Index) -> Option<Index> {
        (from..self.calls.len()).find(|call| self.calls[*call].agent == agent)
    }

    /// The second agent names its delegation. The gate finds the first one's grant by itself.
    pub(super) fn names_delegation(&self, call: Index) -> bool {
        self.has_grant && self.calls[call].agent == 1
    }
}

/// One process of an agent, which tries to make one payment until it succeeds or crashes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Call {
    pub(super) agent: usize,
    /// The `once` value.
    pub(super) invoice: &'static str,
    pub(super) amount: u32,
}

/// The one rule of a version of the policy.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Rule {
    Allow,
    /// This many approvers must sign.
    Signoff(usize),
    /// It is allowed up to a total of [`BUDGET`]. Past that, it is signed or else denied.
    Limit {
        or_signoff: bool,
    },
    Deny,
    Unreadable,
}

impl Rule {
    pub(super) fn text(self) -> String {
        let decision = match self {
            Self::Limit { or_signoff } => format!(
                "'allow'\n[[limit]]\naction = 'pay'\nsum = 'args.amount'\nmax = {BUDGET}\n\
                 window = '1d'\ndecision = '{}'",
                if or_signoff { "signoff" } else { "deny" }
            ),
            Self::Allow => "'allow'".to_owned(),
            Self::Signoff(quorum) => format!("'signoff'\nquorum = {quorum}"),
            Self::Deny => "'deny'".to_owned(),
            Self::Unreadable => "'perhaps'".to_owned(),
        };
        format!(
            "[[rule]]\naction = 'pay'\nwhen = 'args.amount > 0'\nonce = 'args.invoice'\n\
             decision = {decision}"
        )
    }
}

/// What may happen, at any point and any number of times. Agents may always crash.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Event {
    /// The gate crashes before a commit, or between the commit and the reply.
    GateCrash,
    /// A lease lapses. Its holder may still renew it, pay and report.
    Lapse,
    /// An open request reaches its deadline.
    Expiry,
    /// A holder gives its run back, and does not pay.
    Return,
    /// A holder pays, but reports `failed` or `unknown`.
    Failure,
    /// A person resolves a run in doubt, rightly or wrongly.
    Resolution,
    /// The gate is frozen or unfrozen.
    Freeze,
    /// The grant is revoked.
    Revocation,
    /// The first approver signs a page some time after reading it.
    SlowApprover,
}

/// A mistake that is planted in the code around the transitions, for the check to find.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fault {
    /// The verdict from before the lock is used, whichever policy is in force.
    StaleVerdict,
    /// The freeze is read before the lock.
    StaleFreeze,
    /// The delegation's usage and the limit's total are read before the lock.
    StaleUsage,
    /// Earlier runs are read before the lock.
    StaleRuns,
    /// The same, and the table of `once` values has no primary key.
    StaleRunsWithoutKey,
    /// A run's serial in the table of `once` values is the number of rows, and not the next free one.
    SerialIsCount,
    /// The gate replies, and may crash before it commits.
    ReplyBeforeCommit,
    /// A lapsed lease is taken to mean that nothing ran.
    LapseGivesBack,
}

impl Fault {
    pub(super) fn reads_before_lock(self) -> bool {
        matches!(
            self,
            Self::StaleFreeze | Self::StaleUsage | Self::StaleRuns | Self::StaleRunsWithoutKey
        )
    }
}
