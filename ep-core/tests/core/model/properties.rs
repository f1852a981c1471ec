//! The guarantees, and the states that a scenario must reach for its check to mean something.

use ep_core::gate::Status;
use stateright::{Expectation, Property};

use super::history::{Basis, Stage, Word};
use super::scenario::{BUDGET, Index};
use super::world::{Phase, State, World};

type Condition = fn(&World, &State) -> bool;

pub(super) const GUARANTEES: [Property<World>; 6] =
    [AUTHORIZED, ONCE, WITHIN_BUDGET, NOT_WHILE_FROZEN, DOUBT_IS_SHOWN, NO_KEY_CONFLICT];

pub(super) const AUTHORIZED: Property<World> =
    always("every payment was authorized at its commit", |_, state| {
        state.history.payments().all(|(_, run)| run.basis != Basis::Nothing)
    });

pub(super) const ONCE: Property<World> =
    always("an invoice is paid twice only by a person's decision", |_, State { history, .. }| {
        let mut repeated = history.payments().flat_map(|(_, run)| run.must_not_repeat.iter());
        !repeated.any(|earlier| history.has_paid(earlier))
    });

pub(super) const WITHIN_BUDGET: Property<World> =
    always("no budget or limit is overspent", |world, State { history, .. }| {
        history.payments().filter(|(_, run)| matches!(run.basis, Basis::Grant | Basis::Limit)).all(
            |(request, run)| {
                let earlier =
                    run.shares_budget_with.iter().filter(|other| history.has_paid(*other));
                total(world, earlier.chain([request])) <= BUDGET
            },
        )
    });

pub(super) const NOT_WHILE_FROZEN: Property<World> =
    always("no permit is given while the gate is frozen", |_, state| {
        state.history.runs().all(|(_, run)| !run.was_frozen)
    });

pub(super) const DOUBT_IS_SHOWN: Property<World> =
    always("a run that may have paid is never shown as not executed", |_, state| {
        state.history.runs().all(|(request, run)| match state.store.status(request) {
            Some(Status::Running | Status::Failed | Status::Unknown) => true,
            Some(Status::Succeeded) => run.word == Word::Succeeded,
            Some(Status::NotExecuted) => matches!(run.word, Word::GivenBack | Word::Cleared),
            _ => false,
        })
    });

pub(super) const NO_KEY_CONFLICT: Property<World> =
    always("the key of the `once` values refuses no decision", |_, state| {
        !state.history.has_key_conflict
    });

pub(super) const SIGNED_REPEAT: Property<World> =
    sometimes("a signed retry pays a second time", |world, state| {
        repeats(world, state).any(|(retry, _)| matches!(basis(state, retry), Basis::Signed(_)))
    });

pub(super) const CLEARED_REPEAT: Property<World> =
    sometimes("a wrong resolution lets an invoice be paid again", |world, state| {
        repeats(world, state).any(|(one, other)| {
            basis(state, one) == Basis::Policy && basis(state, other) == Basis::Policy
        })
    });

pub(super) const PAID_BUT_UNKNOWN: Property<World> =
    sometimes("a payment's outcome is unknown", |_, State { history, store, .. }| {
        history.payments().any(|(request, _)| store.status(request) == Some(Status::Unknown))
    });

pub(super) const PERMIT_LOST: Property<World> =
    sometimes("a permit was committed, and did not reach its holder", |_, state| {
        let mut idle =
            state.processes.iter().flatten().filter(|process| process.phase == Phase::Idle);
        idle.any(|idle| state.history.runs().any(|(_, run)| run.holder == idle.call))
    });

pub(super) const VERDICT_OUTDATED: Property<World> =
    sometimes("a call waits for the lock with an old policy's verdict", |_, state| {
        state.processes.iter().flatten().any(|process| {
            matches!(&process.phase, Phase::Prepared(early) if early.policy != state.history.policy)
        })
    });

pub(super) const PAGE_OUTDATED: Property<World> =
    sometimes("an approver is about to sign a page that lacks a doubt", |_, state| {
        state.page.is_some_and(|page| {
            let request = state.store.requests[page.request].as_ref().unwrap();
            request.doubts().count() > page.doubts.iter().count()
        })
    });

pub(super) const QUORUM_PAYS: Property<World> =
    sometimes("a payment has both approvers' signatures", |_, state| {
        state.history.payments().any(|(_, run)| run.basis == Basis::Signed(2))
    });

pub(super) const FREEZE_ENDS_REQUEST: Property<World> =
    sometimes("a request that a freeze ended outlasts the freeze", |_, state| {
        let is_ended = |request| {
            state.history.requests[request] == Stage::Void
                && state.store.status(request) == Some(Status::Denied)
        };
        !state.history.is_frozen && state.store.all().any(|(request, _)| is_ended(request))
    });

pub(super) const BUDGET_SHARED: Property<World> =
    sometimes("both agents pay under the grant, and spend exactly all of it", |world, state| {
        let has_paid =
            |agent| under_grant(state).any(|request| world.scenario.calls[request].agent == agent);
        has_paid(0) && has_paid(1) && total(world, under_grant(state)) == BUDGET
    });

pub(super) const OVERDRAWN: Property<World> =
    sometimes("a late report shows that the grant is overdrawn", |world, state| {
        let succeeded = |request: &Index| state.store.status(*request) == Some(Status::Succeeded);
        total(world, under_grant(state).filter(succeeded)) > BUDGET
    });

pub(super) const LIMIT_REACHED: Property<World> =
    sometimes("unsigned payments use exactly all of the limit", |world, state| {
        let unsigned = state.history.payments().filter(|(_, run)| run.basis == Basis::Limit);
        total(world, unsigned.map(|(request, _)| request)) == BUDGET
    });

pub(super) const SIGNED_PAST_LIMIT: Property<World> =
    sometimes("a signed payment passes the limit", |world, state| {
        total(world, state.history.payments().map(|(request, _)| request)) > BUDGET
    });

const fn always(name: &'static str, condition: Condition) -> Property<World> {
    Property { expectation: Expectation::Always, name, condition }
}

const fn sometimes(name: &'static str, condition: Condition) -> Property<World> {
    Property { expectation: Expectation::Sometimes, name, condition }
}

fn basis(state: &State, request: Index) -> Basis {
    state.history.run(request).unwrap().basis
}

/// Each ordered pair of payments for the same invoice.
fn repeats(world: &World, state: &State) -> impl Iterator<Item = (Index, Index)> {
    let paid = || state.history.payments().map(|(request, _)| request);
    let calls = world.scenario.calls;
    let pairs = paid().flat_map(move |one| paid().map(move |other| (one, other)));
    pairs.filter(move |(one, other)| one != other && calls[*one].invoice == calls[*other].invoice)
}

fn under_grant(state: &State) -> impl Iterator<Item = Index> {
    let payments = state.history.payments().filter(|(_, run)| run.basis == Basis::Grant);
    payments.map(|(request, _)| request)
}

fn total(world: &World, requests: impl Iterator<Item = Index>) -> u32 {
    requests.map(|request| world.scenario.calls[request].amount).sum()
}
