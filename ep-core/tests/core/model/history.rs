//! What really happened: who signed what, what the gate was told, and which payments were made.
//!
//! It is built from the operations and their replies, and never from the gate's records.

use super::operation::{Ending, Operation, Reply, RequestSet};
use super::scenario::{APPROVERS, Index, MAX_CALLS, Rule, Scenario};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct History {
    pub(super) requests: [Stage; MAX_CALLS],
    pub(super) policy: usize,
    pub(super) is_frozen: bool,
    pub(super) is_grant_revoked: bool,
    pub(super) has_key_conflict: bool,
}

/// For each approver who signed a request, the doubts that were on their page.
type Signatures = [Option<RequestSet>; APPROVERS.len()];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) enum Stage {
    #[default]
    Unasked,
    Open(Signatures),
    /// It expired, or was open during a freeze.
    Void,
    Permitted(Run),
}

/// A permit, how things stood at the commit that gave it, and what came of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Run {
    pub(super) holder: Index,
    pub(super) basis: Basis,
    pub(super) was_frozen: bool,
    /// The earlier runs with its `once` value that no person had agreed to repeat or had cleared.
    pub(super) must_not_repeat: RequestSet,
    /// The earlier runs under the grant or the limit that no person had cleared.
    pub(super) shares_budget_with: RequestSet,
    pub(super) has_paid: bool,
    has_reported: bool,
    pub(super) word: Word,
}

/// What authorized a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Basis {
    Policy,
    /// This many signatures.
    Signed(usize),
    Grant,
    /// The policy, as long as the total is within its limit.
    Limit,
    Nothing,
}

/// What the gate has been told about a run's effect.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Word {
    Uncertain,
    Succeeded,
    /// Its holder said that nothing ran.
    GivenBack,
    /// A person said that nothing ran, and its holder has not reported since.
    Cleared,
}

impl History {
    pub(super) fn run(&self, request: Index) -> Option<&Run> {
        match &self.requests[request] {
            Stage::Permitted(run) => Some(run),
            _ => None,
        }
    }

    pub(super) fn runs(&self) -> impl Iterator<Item = (Index, &Run)> {
        (0..MAX_CALLS).filter_map(|request| Some((request, self.run(request)?)))
    }

    pub(super) fn payments(&self) -> impl Iterator<Item = (Index, &Run)> {
        self.runs().filter(|(_, run)| run.has_paid)
    }

    pub(super) fn has_paid(&self, request: Index) -> bool {
        self.run(request).is_some_and(|run| run.has_paid)
    }

    pub(super) fn pay(&mut self, request: Index) {
        self.run_mut(request).has_paid = true;
    }

    /// Notes one transaction, whether or not its reply arrives.
    pub(super) fn note(&mut self, scenario: &Scenario, operation: &Operation, reply: Reply) {
        match (operation, reply) {
            (_, Reply::KeyConflict) => self.has_key_conflict = true,
            (_, Reply::Wait(request)) if self.requests[request] == Stage::Unasked => {
                self.requests[request] = Stage::Open(Signatures::default());
            }
            (
                Operation::Begin { call, .. } | Operation::Consume { call, .. },
                Reply::Permit(request),
            ) => self.permit(scenario, *call, request),
            (Operation::Sign(page), Reply::Done) => {
                if let Stage::Open(signatures) = &mut self.requests[page.request] {
                    signatures[page.approver] = Some(page.doubts);
                }
            }
            // A report counts even if the gate refuses it. Sending it again says nothing new.
            (Operation::Report { request, ending, .. }, _) => {
                let run = self.run_mut(*request);
                if !run.has_reported && run.word != Word::Succeeded {
                    run.word = match ending {
                        Ending::Succeeded => Word::Succeeded,
                        Ending::Failed | Ending::Unknown => Word::Uncertain,
                        Ending::NotExecuted => Word::GivenBack,
                    };
                }
                run.has_reported = true;
            }
            (Operation::Resolve { request, took_effect }, Reply::Done) => {
                self.run_mut(*request).word =
                    if *took_effect { Word::Succeeded } else { Word::Cleared };
            }
            (Operation::Advance { request }, _) => self.void_if_open(*request),
            (Operation::Freeze, _) => {
                self.is_frozen = true;
                (0..MAX_CALLS).for_each(|request| self.void_if_open(request));
            }
            (Operation::Unfreeze, _) => self.is_frozen = false,
            (Operation::ApplyNextPolicy, _) => self.policy += 1,
            (Operation::RevokeGrant, _) => self.is_grant_revoked = true,
            _ => {}
        }
    }

    fn permit(&mut self, scenario: &Scenario, holder: Index, request: Index) {
        let signatures = match self.requests[request] {
            Stage::Permitted(run) if run.holder == holder => return,
            Stage::Unasked => Some(Signatures::default()),
            Stage::Open(signatures) => Some(signatures),
            Stage::Void | Stage::Permitted(_) => None,
        };
        let pages = Vec::from_iter(signatures.into_iter().flatten().flatten());
        let rule = scenario.policies[self.policy];
        let quorum = if let Rule::Signoff(quorum) = rule { quorum } else { 1 };
        let basis = match rule {
            _ if signatures.is_none() => Basis::Nothing,
            Rule::Deny | Rule::Unreadable => Basis::Nothing,
            Rule::Limit { or_signoff } if !or_signoff || pages.is_empty() => Basis::Limit,
            _ if pages.len() >= quorum => Basis::Signed(pages.len()),
            Rule::Allow if !scenario.names_delegation(holder) => Basis::Policy,
            // One approver signed the grant.
            _ if scenario.has_grant && !self.is_grant_revoked && quorum == 1 => Basis::Grant,
            _ => Basis::Nothing,
        };

        let uncleared = || self.runs().filter(|(_, run)| run.word != Word::Cleared);
        let must_not_repeat = uncleared().filter(|(earlier, run)| {
            let told = pages.iter().filter(|doubts| doubts.contains(*earlier)).count();
            let is_agreed = told >= quorum && run.word == Word::Uncertain;
            scenario.calls[*earlier].invoice == scenario.calls[request].invoice && !is_agreed
        });
        let shares_budget_with = uncleared()
            .filter(|(_, run)| basis == Basis::Limit || [basis, run.basis] == [Basis::Grant; 2]);
        self.requests[request] = Stage::Permitted(Run {
            holder,
            basis,
            was_frozen: self.is_frozen,
            must_not_repeat: must_not_repeat.map(|(earlier, _)| earlier).collect(),
            shares_budget_with: shares_budget_with.map(|(earlier, _)| earlier).collect(),
            has_paid: false,
            has_reported: false,
            word: Word::Uncertain,
        });
    }

    fn void_if_open(&mut self, request: Index) {
        if let Stage::Open(_) = self.requests[request] {
            self.requests[request] = Stage::Void;
        }
    }

    fn run_mut(&mut self, request: Index) -> &mut Run {
        match &mut self.requests[request] {
            Stage::Permitted(run) => run,
            stage => panic!("request {request} has no permit: it is {stage:?}"),
        }
    }
}
