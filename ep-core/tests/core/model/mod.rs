//! An exhaustive check of the gate's transitions, with `stateright`.
//!
//! Requests, policies, signatures and delegations are `ep-core`'s own. `gate.rs` and `store.rs`
//! stand in for `ep-authority`, `world.rs` has the agents and people, and `history.rs` keeps the
//! facts by which `properties.rs` judges each state.

mod fixture;
mod gate;
mod history;
mod operation;
mod properties;
mod scenario;
mod store;
mod world;

use stateright::{Checker, Expectation, HasDiscoveries, Model, Path, Property};

pub(crate) use self::fixture::{NOW, bind};
use self::gate::Gate;
use self::properties::*;
use self::scenario::Event::*;
use self::scenario::Rule::*;
use self::scenario::{Call, Event, Fault, Scenario};
use self::world::{State, Step, World};

const fn call(agent: usize, invoice: &'static str, amount: u32) -> Call {
    Call { agent, invoice, amount }
}

/// Two agents race for one invoice, and everything that can happen to a run does.
const RACE: Scenario = Scenario {
    calls: &[call(0, "a", 60), call(1, "a", 60)],
    policies: &[Allow],
    approvers: 1,
    has_grant: false,
    events: &[GateCrash, Lapse, Return, Failure, Resolution],
    fault: None,
};

/// An agent restarts, so that one invoice can have three runs. The other agent's amount differs,
/// so only the `once` value links its request to theirs.
const RETRIES: Scenario = Scenario {
    calls: &[call(0, "a", 60), call(0, "a", 60), call(1, "a", 40)],
    events: &[Lapse, Return],
    ..RACE
};

/// The terms change while approvers read and sign.
const SIGNOFF: Scenario = Scenario {
    policies: &[Signoff(1), Signoff(2)],
    approvers: 2,
    events: &[Lapse, SlowApprover],
    ..RACE
};

/// The policy changes and the gate is frozen, between deciding and committing.
const CONTROLS: Scenario = Scenario {
    policies: &[Allow, Signoff(1), Unreadable, Deny],
    events: &[Freeze, Expiry],
    ..RACE
};

/// Two payments that do not both fit the budget, with refunds and late reports.
const REFUNDS: Scenario = Scenario {
    calls: &[call(0, "a", 60), call(1, "b", 60)],
    policies: &[Signoff(1)],
    approvers: 1,
    has_grant: true,
    events: &[GateCrash, Lapse, Return, Failure, Resolution],
    fault: None,
};

/// Three payments draw on a grant, until it is revoked or the policy outgrows it.
const GRANT: Scenario = Scenario {
    calls: &[call(0, "a", 60), call(1, "b", 60), call(1, "c", 40)],
    policies: &[Signoff(1), Signoff(2)],
    approvers: 0,
    events: &[Lapse, Return, Revocation],
    ..REFUNDS
};

/// A `once` value and a budget together, with both approvers.
const MIXED: Scenario = Scenario {
    calls: &[call(0, "a", 60), call(1, "a", 60)],
    approvers: 2,
    events: &[Lapse, Freeze],
    ..GRANT
};

/// Three payments do not all fit a limit, whose decision changes while they are under way.
const LIMIT: Scenario = Scenario {
    calls: &[call(0, "a", 60), call(1, "b", 60), call(1, "c", 40)],
    policies: &[Limit { or_signoff: true }, Limit { or_signoff: false }],
    events: &[Return],
    ..RACE
};

/// Two payments that do not both fit a limit, with refunds and late reports.
const LIMIT_REFUNDS: Scenario =
    Scenario { policies: &[Limit { or_signoff: false }], has_grant: false, ..REFUNDS };

#[test]
fn agents_that_race_for_an_invoice_keep_the_guarantees() {
    verify(RACE, &[SIGNED_REPEAT, CLEARED_REPEAT, PAID_BUT_UNKNOWN, PERMIT_LOST]);
}

#[test]
fn retries_after_a_restart_keep_the_guarantees() {
    let scenario = if_long(RETRIES, &[Lapse, Return, Failure, Resolution]);
    verify(scenario, &[SIGNED_REPEAT, PAID_BUT_UNKNOWN]);
}

#[test]
fn signatures_under_changing_terms_keep_the_guarantees() {
    verify(SIGNOFF, &[QUORUM_PAYS, PAGE_OUTDATED, SIGNED_REPEAT]);
}

#[test]
fn policy_changes_and_freezes_keep_the_guarantees() {
    verify(CONTROLS, &[VERDICT_OUTDATED, FREEZE_ENDS_REQUEST]);
}

#[test]
fn refunds_and_late_reports_keep_the_guarantees() {
    verify(REFUNDS, &[OVERDRAWN, PERMIT_LOST]);
}

#[test]
fn a_shared_grant_keeps_the_guarantees() {
    verify(GRANT, &[BUDGET_SHARED, VERDICT_OUTDATED]);
}

#[test]
fn a_once_value_under_a_grant_keeps_the_guarantees() {
    let scenario = if_long(MIXED, &[GateCrash, Lapse, Return, Failure, Resolution, Freeze]);
    verify(scenario, &[SIGNED_REPEAT, QUORUM_PAYS, FREEZE_ENDS_REQUEST, VERDICT_OUTDATED]);
}

#[test]
fn a_limit_keeps_the_guarantees() {
    verify(LIMIT, &[LIMIT_REACHED, SIGNED_PAST_LIMIT, VERDICT_OUTDATED]);
    verify(LIMIT_REFUNDS, &[PERMIT_LOST, PAID_BUT_UNKNOWN]);
}

#[test]
fn a_total_that_is_read_before_the_lock_is_found() {
    refute(LIMIT_REFUNDS, Fault::StaleUsage, WITHIN_BUDGET);
}

#[test]
fn a_stale_verdict_is_found() {
    refute(CONTROLS, Fault::StaleVerdict, AUTHORIZED);
}

#[test]
fn a_freeze_that_is_read_before_the_lock_is_found() {
    refute(CONTROLS, Fault::StaleFreeze, NOT_WHILE_FROZEN);
}

#[test]
fn usage_that_is_read_before_the_lock_is_found() {
    refute(REFUNDS, Fault::StaleUsage, WITHIN_BUDGET);
}

#[test]
fn earlier_runs_that_are_read_before_the_lock_are_found() {
    refute(RACE, Fault::StaleRunsWithoutKey, ONCE);
}

#[test]
fn the_key_turns_a_missed_lock_into_an_error_instead_of_a_second_payment() {
    refute(RACE, Fault::StaleRuns, NO_KEY_CONFLICT);
    let unsigned = Scenario { approvers: 0, events: &[GateCrash, Lapse, Return], ..RACE };
    let scenario = Scenario { fault: Some(Fault::StaleRuns), ..unsigned };
    assert_holds(scenario, vec![ONCE, PAID_BUT_UNKNOWN]);
}

/// The key counts runs, and knows nothing of their status. A signed retry that misses the late
/// success of the run in doubt gets past it.
#[test]
fn the_key_does_not_replace_the_lock_for_a_signed_retry() {
    refute(Scenario { events: &[Lapse], ..RACE }, Fault::StaleRuns, ONCE);
}

/// After the first of two rows is deleted, the next run's serial is that of the second.
#[test]
fn a_serial_that_only_counts_the_rows_is_found() {
    refute(RETRIES, Fault::SerialIsCount, NO_KEY_CONFLICT);
}

#[test]
fn a_reply_before_the_commit_is_found() {
    refute(RACE, Fault::ReplyBeforeCommit, DOUBT_IS_SHOWN);
}

#[test]
fn a_lapse_that_counts_as_not_executed_is_found() {
    refute(RACE, Fault::LapseGivesBack, DOUBT_IS_SHOWN);
    refute(RACE, Fault::LapseGivesBack, ONCE);
}

/// With `EP_LONG=1`, gives the scenario these `events` instead of its own.
fn if_long(scenario: Scenario, events: &'static [Event]) -> Scenario {
    let is_long = std::env::var("EP_LONG").is_ok_and(|value| value == "1");
    if is_long { Scenario { events, ..scenario } } else { scenario }
}

/// Requires every guarantee in every state, and that each of `reached` holds in some state.
fn verify(scenario: Scenario, reached: &[Property<World>]) {
    assert_holds(scenario, [&GUARANTEES, reached].concat());
}

fn assert_holds(scenario: Scenario, properties: Vec<Property<World>>) {
    let checker = explore(scenario, properties);
    let world = checker.model();
    let mut discoveries = checker.discoveries();
    let (guarantees, reached): (Vec<_>, Vec<_>) =
        world.properties.iter().partition(|property| property.expectation == Expectation::Always);
    for guarantee in guarantees {
        if let Some(path) = discoveries.remove(guarantee.name) {
            panic!("{}", describe(world, guarantee, path));
        }
    }
    for Property { name, .. } in reached {
        assert!(discoveries.contains_key(name), "there is no state in which {name}");
    }
    let transactions = world.gate.transaction_count();
    println!("{} states, {transactions} transactions", checker.unique_state_count());
}

/// Requires a counterexample to `guarantee` once `fault` is planted.
fn refute(scenario: Scenario, fault: Fault, guarantee: Property<World>) {
    let name = guarantee.name;
    let checker = explore(Scenario { fault: Some(fault), ..scenario }, vec![guarantee.clone()]);
    let path = checker.discovery(name).unwrap_or_else(|| panic!("despite {fault:?}, {name}"));
    println!("with {fault:?}, {}", describe(checker.model(), &guarantee, path));
}

/// Visits every state, breadth first, unless a guarantee fails.
fn explore(scenario: Scenario, properties: Vec<Property<World>>) -> impl Checker<World> {
    let world = World { gate: Gate::new(scenario.clone()), scenario, properties };
    world.checker().finish_when(HasDiscoveries::AnyFailures).spawn_bfs().join()
}

/// Lists the steps of a counterexample, up to the first that breaks `guarantee`.
fn describe(world: &World, guarantee: &Property<World>, path: Path<State, Step>) -> String {
    let holds = |(state, _): &(State, _)| (guarantee.condition)(world, state);
    let steps = path.into_vec().into_iter().take_while(holds).filter_map(|(_, step)| step);
    let lines = String::from_iter(steps.map(|step| format!("\n  {step:?}")));
    format!("it is not true that {}:{lines}", guarantee.name)
}
