//! The loading and storing around `ep-core`'s transitions. It mirrors `ep-authority/src/gate`, and
//! decides nothing itself.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use ep_core::Refusal;
use ep_core::delegation::{DelegationChain, DelegationMatch};
use ep_core::gate::{DecisionContext, LEASE, Request, RequestOptions, Status};
use ep_core::policy::{Decision, LoadedTally, Tally};

use super::fixture::{self, Evaluation, Fixture, NOW, lease};
use super::operation::{Operation, Page, Prepared, Reply};
use super::scenario::{Fault, Index, Scenario};
use super::store::{Shared, Store};

type Commit = (Shared<Store>, Reply);

pub(super) struct Gate {
    scenario: Scenario,
    fixture: Fixture,
    /// The result of each transaction so far. It depends only on the store and the operation, and
    /// many states share a store.
    results: Mutex<HashMap<(Shared<Store>, Operation), Commit>>,
}

impl Gate {
    pub(super) fn new(scenario: Scenario) -> Self {
        Self { fixture: Fixture::new(&scenario), scenario, results: Mutex::default() }
    }

    pub(super) fn first_store(&self) -> Shared<Store> {
        self.fixture.store.clone().commit()
    }

    /// How many distinct transactions have been run.
    pub(super) fn transaction_count(&self) -> usize {
        self.results.lock().unwrap().len()
    }

    /// Runs one transaction. A refusal is committed, and a conflict on the key is rolled back.
    pub(super) fn perform(&self, before: &Shared<Store>, operation: &Operation) -> Commit {
        let mut results = self.results.lock().unwrap();
        let result = results.entry((before.clone(), operation.clone())).or_insert_with(|| {
            let Self { scenario, fixture, .. } = self;
            let mut txn = Txn { scenario, fixture, store: Store::clone(before), prepared: None };
            match txn.perform(operation) {
                Reply::KeyConflict => (before.clone(), Reply::KeyConflict),
                reply => (txn.store.commit(), reply),
            }
        });
        result.clone()
    }
}

struct Txn<'a> {
    scenario: &'a Scenario,
    fixture: &'a Fixture,
    store: Store,
    prepared: Option<&'a Prepared>,
}

/// What was loaded for one decision.
struct Inputs<'a> {
    fixture: &'a Fixture,
    evaluation: &'a Evaluation,
    is_frozen: bool,
    earlier: Vec<Request>,
    tallies: Vec<LoadedTally>,
    delegation_match: DelegationMatch,
}

impl Inputs<'_> {
    fn context(&self) -> DecisionContext<'_> {
        DecisionContext {
            frozen: self.is_frozen,
            earlier: &self.earlier,
            tallies: &self.tallies,
            ..self.fixture.context(self.evaluation, &self.delegation_match)
        }
    }
}

// The operations.
impl<'a> Txn<'a> {
    fn perform(&mut self, operation: &'a Operation) -> Reply {
        match *operation {
            Operation::Begin { call, ref prepared } => {
                self.prepared = Some(prepared);
                self.begin(call)
            }
            Operation::Consume { call, request, ref prepared } => {
                self.prepared = Some(prepared);
                self.consume_by_id(call, request)
            }
            Operation::Renew { call, request } => self.renew(call, request),
            Operation::Report { call, request, ending } => {
                self.settle(request, |run| run.report(&lease(call), ending.into(), None, NOW))
            }
            Operation::Show { approver, request } => self.show(approver, request),
            Operation::Sign(page) => self.sign(page),
            Operation::Resolve { request, took_effect } => {
                self.settle(request, |run| run.resolve(took_effect, None, &[], NOW))
            }
            Operation::Advance { request } => self.advance(request),
            Operation::Freeze => self.freeze(),
            Operation::Unfreeze => {
                self.store.is_frozen = false;
                Reply::Done
            }
            Operation::ApplyNextPolicy => {
                self.store.policy += 1;
                Reply::Done
            }
            Operation::RevokeGrant => {
                let mut grant = self.store.chain(&self.fixture.delegations[0]).leaf().clone();
                grant.revoke(None, NOW);
                self.store.put_delegation(&grant);
                Reply::Done
            }
        }
    }

    fn begin(&mut self, call: Index) -> Reply {
        if let Some(index) = self.store.calls[call] {
            return self.renew_if_running(call, index).unwrap_or(Reply::Refused);
        }
        let keys = self.fixture.action_keys[call];
        let evaluation = self.evaluation(call);
        let repeated = (self.store.requests_for_action(keys.hold, NOW))
            .find(|(_, request)| request.is_reusable_for(&evaluation.action.agent, keys, NOW))
            .map(|(index, _)| index);
        let index = repeated.unwrap_or(call);

        let (mut request, inputs) = if repeated.is_some() {
            let mut request = self.store.load(index);
            let inputs = self.load_inputs(call, Some(&request));
            if request.ask_again(&inputs.context()).is_err() {
                self.store.save(index, &mut request);
                return Reply::Refused;
            }
            (request, inputs)
        } else if self.store.requests[call].is_some() {
            // The bound of one request for each call.
            return Reply::Refused;
        } else {
            let inputs = self.load_inputs(call, None);
            let request = fixture::open(evaluation, keys, self.options(call), &inputs.context());
            if request.status() == Status::Denied && request.held_until().is_none() {
                // No query finds such a request. Leaving it out lets the call try again.
                return Reply::Refused;
            }
            (request, inputs)
        };

        if request.status() != Status::Approved {
            self.store.save(index, &mut request);
            return Reply::Wait(index);
        }
        let reply = self.consume(call, index, &mut request, &inputs);
        if reply == Reply::Permit(index) {
            self.store.calls[call] = Some(index);
        }
        reply
    }

    fn consume_by_id(&mut self, call: Index, index: Index) -> Reply {
        self.renew_if_running(call, index).unwrap_or_else(|| {
            let mut request = self.store.load(index);
            let inputs = self.load_inputs(call, Some(&request));
            self.consume(call, index, &mut request, &inputs)
        })
    }

    fn consume(
        &mut self,
        call: Index,
        index: Index,
        request: &mut Request,
        inputs: &Inputs<'_>,
    ) -> Reply {
        let presented = self.fixture.action_keys[call].exact;
        let result = request.consume(presented, &lease(call), &inputs.context());
        self.store.save(index, request);
        if result.is_err() {
            return Reply::Refused;
        }
        for key in request.once_keys() {
            let seen = self.source(&[Fault::StaleRuns]);
            let serial = match self.scenario.fault {
                Some(Fault::SerialIsCount) => seen.runs_with_once_value(*key).count(),
                _ => seen.next_serial(*key),
            };
            if self.store.once_values.insert((*key, serial), index).is_some() {
                return Reply::KeyConflict;
            }
        }
        self.update_doubts(request, Request::note_retry_begun);
        self.store.book(request, Tally::add);
        if let Some(usage) = request.usage()
            && let Some(checked_use) = &inputs.delegation_match.checked_use
        {
            self.update_usage(checked_use.chain().clone(), |chain| chain.add_usage(usage));
        }
        Reply::Permit(index)
    }

    /// Gives the permit again to a holder that lost the reply.
    fn renew_if_running(&mut self, call: Index, index: Index) -> Option<Reply> {
        let is_running = self.store.load(index).is_running_under(&lease(call));
        is_running.then(|| match self.renew(call, index) {
            Reply::Done => Reply::Permit(index),
            refused => refused,
        })
    }

    fn renew(&mut self, call: Index, index: Index) -> Reply {
        let mut request = self.store.load(index);
        let result = request.renew(&lease(call), NOW + LEASE);
        self.store.save(index, &mut request);
        if result.is_ok() {
            self.store.put(index, &request);
        }
        reply(result)
    }

    fn settle(
        &mut self,
        index: Index,
        transition: impl FnOnce(&mut Request) -> Result<(), Refusal>,
    ) -> Reply {
        let mut request = self.store.load(index);
        let was_refunded = request.status() == Status::NotExecuted;
        let result = transition(&mut request);
        self.store.save(index, &mut request);
        if result.is_err() {
            return Reply::Refused;
        }
        let is_refunded = request.status() == Status::NotExecuted;
        if is_refunded != was_refunded
            && let Some(usage) = request.usage()
        {
            let change = if is_refunded {
                DelegationChain::remove_usage
            } else {
                DelegationChain::add_usage
            };
            self.update_usage(self.store.chain(&usage.delegation), |chain| change(chain, usage));
        }
        if is_refunded != was_refunded {
            self.store.book(&request, if is_refunded { Tally::remove } else { Tally::add });
        }
        if is_refunded {
            self.store.once_values.retain(|_, run| *run != index);
        } else if was_refunded {
            for key in request.once_keys() {
                let serial = self.store.next_serial(*key);
                self.store.once_values.insert((*key, serial), index);
            }
        }
        self.update_doubts(&request, Request::note_retry);
        Reply::Done
    }

    fn show(&mut self, approver: usize, index: Index) -> Reply {
        let mut request = self.store.load(index);
        let inputs = self.load_inputs(index, Some(&request));
        let _ = request.review(&inputs.context());
        let view = request.view(None, &self.fixture.roster);
        let doubts = view.doubts.iter().map(|doubt| self.store.index_of(&doubt.request)).collect();
        let shown = request.shown();
        let result = fixture::challenge(&mut request, approver, &inputs.context());
        self.store.save(index, &mut request);
        result.map_or(Reply::Refused, |challenge| {
            Reply::Page(Page { approver, request: index, doubts, shown, challenge })
        })
    }

    fn sign(&mut self, Page { approver, request: index, shown, challenge, .. }: Page) -> Reply {
        let mut request = self.store.load(index);
        let inputs = self.load_inputs(index, Some(&request));
        let result = self.fixture.sign(&mut request, approver, shown, challenge, &inputs.context());
        self.store.save(index, &mut request);
        reply(result)
    }

    fn advance(&mut self, index: Index) -> Reply {
        let mut request = self.store.load(index);
        request.advance(request.due_at().unwrap());
        self.store.save(index, &mut request);
        if self.scenario.fault == Some(Fault::LapseGivesBack) {
            self.settle(index, |run| run.resolve(false, None, &[], NOW));
        }
        Reply::Done
    }

    fn freeze(&mut self) -> Reply {
        self.store.is_frozen = true;
        let live = self.store.all().filter(|(_, request)| request.due_at().is_some());
        for index in Vec::from_iter(live.map(|(index, _)| index)) {
            let mut request = self.store.load(index);
            request.freeze(NOW);
            self.store.save(index, &mut request);
        }
        Reply::Done
    }

    fn update_doubts(&mut self, retry: &Request, note: fn(&mut Request, &Request)) {
        for doubt in retry.doubts() {
            let index = self.store.index_of(doubt);
            let mut earlier = self.store.load(index);
            note(&mut earlier, retry);
            self.store.save(index, &mut earlier);
        }
    }

    fn update_usage(
        &mut self,
        mut chain: DelegationChain,
        change: impl FnOnce(&mut DelegationChain),
    ) {
        change(&mut chain);
        chain.links().for_each(|link| self.store.put_delegation(link));
    }
}

// Loading the inputs of a decision.
impl<'a> Txn<'a> {
    fn load_inputs(&self, call: Index, request: Option<&Request>) -> Inputs<'a> {
        let evaluation = self.evaluation(call);
        let claims = evaluation.verdict.iter().flat_map(|verdict| &verdict.limits);
        let ids = claims.map(|claim| self.fixture.key.tally_of(claim).unwrap());
        Inputs {
            tallies: ids
                .map(|id| LoadedTally::Found(self.source(&[Fault::StaleUsage]).tally(&id)))
                .collect(),
            fixture: self.fixture,
            evaluation,
            is_frozen: self.source(&[Fault::StaleFreeze]).is_frozen,
            earlier: self.earlier_requests(call, evaluation, request),
            delegation_match: self.find_delegation(call, evaluation),
        }
    }

    /// The evaluation from before the lock if its policy is still in force, or else a new one.
    fn evaluation(&self, call: Index) -> &'a Evaluation {
        let evaluations = &self.fixture.evaluations[call];
        let in_force = self.fixture.policy_hashes[self.store.policy];
        let early = self.prepared.map(|prepared| &evaluations[prepared.policy]);
        let trusted = early.filter(|early| {
            early.verdict.as_ref().is_ok_and(|verdict| verdict.policy_hash == in_force)
                || self.scenario.fault == Some(Fault::StaleVerdict)
        });
        trusted.unwrap_or(&evaluations[self.store.policy])
    }

    fn earlier_requests(
        &self,
        call: Index,
        evaluation: &Evaluation,
        request: Option<&Request>,
    ) -> Vec<Request> {
        let store = self.source(&[Fault::StaleRuns, Fault::StaleRunsWithoutKey]);
        let same_action = store.requests_for_action(self.fixture.action_keys[call].hold, NOW);
        let mut found = BTreeSet::from_iter(same_action.map(|(index, _)| index));
        if let Ok(verdict) = &evaluation.verdict {
            for key in self.fixture.key.once_lookups(&evaluation.action.name, verdict) {
                found.extend(store.runs_with_once_value(key));
            }
        }
        if let Some(request) = request {
            found.extend(request.doubts().map(|doubt| self.store.index_of(doubt)));
            found.remove(&self.store.index_of(request.id()));
        }
        let stored = found.into_iter().filter(|index| store.requests[*index].is_some());
        stored.map(|index| store.load(index)).collect()
    }

    fn find_delegation(&self, call: Index, evaluation: &Evaluation) -> DelegationMatch {
        let held = self.fixture.delegations.get(self.scenario.calls[call].agent);
        let (Some(id), Ok(verdict)) = (held, &evaluation.verdict) else {
            return DelegationMatch::default();
        };
        let is_named = self.scenario.names_delegation(call);
        if !is_named && (verdict.decision != Decision::Signoff || verdict.is_personal) {
            return DelegationMatch::default();
        }
        let chain = self.source(&[Fault::StaleUsage]).chain(id);
        let compile = |source: &str| source.parse().map(Arc::new);
        let checked = chain.check_use(&evaluation.action, NOW, |conditions| {
            conditions.check(&evaluation.action, NOW, compile, &|| false)
        });
        let usable = checked.and_then(|checked_use| {
            if !is_named {
                checked_use.require_signers_meet(&verdict.requirements)?;
            }
            Ok(checked_use)
        });
        match usable {
            Ok(checked_use) => {
                DelegationMatch { checked_use: Some(checked_use), misses: Vec::new() }
            }
            Err(miss) => DelegationMatch { checked_use: None, misses: vec![miss] },
        }
    }

    fn options(&self, call: Index) -> RequestOptions {
        let named = self.scenario.names_delegation(call).then(|| &self.fixture.delegations[1]);
        RequestOptions { delegation: named.cloned(), ..RequestOptions::default() }
    }

    /// The store to read from: the one under the lock, unless one of `faults` is planted.
    fn source(&self, faults: &[Fault]) -> &Store {
        let is_planted = self.scenario.fault.is_some_and(|fault| faults.contains(&fault));
        let snapshot = self.prepared.and_then(|prepared| prepared.snapshot.as_deref());
        snapshot.filter(|_| is_planted).unwrap_or(&self.store)
    }
}

fn reply<T>(result: Result<T, Refusal>) -> Reply {
    result.map_or(Reply::Refused, |_| Reply::Done)
}
