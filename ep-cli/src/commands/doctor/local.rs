//! Checks a gate from its own host: an embedded one, or the home of an `ep serve`.

use std::path::Path;

use ep_authority::{Authority, Error, GateState, Inspection, Unavailable};
use ep_core::api::Address;
use ep_core::gate::Roster;
use ep_core::policy::Policy;

use super::probe::Probe;
use super::report::{Check, Report, cause};
use super::{TIMEOUT, clock, gate, home, within};
use crate::input;

pub(super) fn check(home: &Path, database: Option<String>, report: &mut Report) {
    let home = std::path::absolute(home).unwrap_or_else(|_| home.to_owned());
    if !home::check(&home, report) {
        return;
    }
    let is_shared = database.is_some() || Authority::is_shared(&home);
    let folder = home.clone();
    // The pages may use two seconds of this.
    match within(TIMEOUT, move || Authority::inspect(&folder, database.as_deref())) {
        Some(Ok(Inspection::Gate(state))) => check_state(*state, is_shared, report),
        Some(Ok(Inspection::NoGate)) => check_unused(&home, is_shared, report),
        Some(Ok(Inspection::EarlierFormat)) => report.warn(
            Check::Store,
            "store_older",
            "the store is in an earlier format, so nothing in it was checked",
            "Stop the programs that use an earlier ep, and copy the store. Any other command, such as \
             `ep status`, then upgrades it.",
        ),
        Some(Err(error)) => {
            let advice = advice(&error, is_shared);
            let error = ep_client::Error::from(error);
            report.fault(Check::Store, &error.code(), cause(&error), advice);
        }
        None => report.fault(
            Check::Store,
            "store_unreachable",
            format_args!("the store did not answer within {} seconds", TIMEOUT.as_secs()),
            if is_shared { CHECK_DATABASE } else { CHECK_DISK },
        ),
    }
}

const CHECK_DATABASE: &str = "Check that PostgreSQL runs and takes writes, and the URL's host, user, \
    password and sslmode. The URL is in EP_DATABASE, or else in the home's database.json.";
const CHECK_DISK: &str = "Check that the home is on a local disk, and that the disk works.";

fn advice(error: &Error, is_shared: bool) -> &'static str {
    match error {
        Error::Unavailable(Unavailable::Newer { .. }) => "Upgrade ep.",
        Error::Unavailable(Unavailable::Corrupt(_)) if is_shared => {
            "Give the URL of this home's own database. To start or join another gate, use an empty \
             EP_HOME."
        }
        Error::Unavailable(Unavailable::Corrupt(_)) => {
            "Stop whatever uses the home, and restore it from a backup."
        }
        Error::Unavailable(Unavailable::Moved) => "Run `ep migrate` again, with the same database.",
        Error::Unavailable(Unavailable::Locked { .. }) => {
            "Resume or end the process that holds it."
        }
        _ if is_shared => CHECK_DATABASE,
        _ => CHECK_DISK,
    }
}

fn check_unused(home: &Path, is_shared: bool, report: &mut Report) {
    if is_shared {
        let advice = "`ep serve` creates one, and `ep migrate` moves this home's there. If you meant \
                      another database, check EP_DATABASE.";
        report.fault(Check::Store, "no_gate", "the database holds no gate", advice);
    } else {
        report.fault(
            Check::Store,
            "no_gate",
            format_args!("there is no gate in {}, so nobody can sign", home.display()),
            "`ep approver invite EMAIL` creates it, and enrols a person. If you meant another gate, \
             set EP_HOME, or EP_BASE_URL and EP_API_KEY.",
        );
    }
    let file = home.join("policy.toml");
    if file.exists()
        && let Err(error) = input::parse(&file, Policy::parse)
    {
        gate::unreadable_policy(&error, report);
    }
}

fn check_state(state: GateState, is_shared: bool, report: &mut Report) {
    let kind = if is_shared { "PostgreSQL" } else { "SQLite" };
    report.ok(Check::Store, format_args!("{kind}. Ledger entries: {}", state.overview.entries));
    check_server(&state, is_shared, report);
    match &state.policy {
        Ok(policy) => {
            let edit = state.unsigned_edit.as_deref();
            gate::check_policy(policy, state.pending_policy.as_ref(), edit, report);
        }
        Err(error) => gate::unreadable_policy(error, report),
    }
    gate::check_approvers(&Roster(state.approvers), state.policy.as_deref().ok(), report);
    gate::check_freeze(&state.overview, report);
    gate::check_receivers(&state.receivers, report);
    clock::check_ledger(state.last_entry_at, report);
    if let Some(skew_ms) = state.database_skew_ms {
        clock::check_database(skew_ms, report);
    }
    if !report.has(Check::Clock) {
        report.ok(Check::Clock, "it is not behind the ledger");
    }
}

/// Checks that the origin in the gate's links leads to this gate.
fn check_server(state: &GateState, is_shared: bool, report: &mut Report) {
    let origin = &state.overview.origin;
    let is_local = gate::is_local(origin);
    if state.are_pages_stuck {
        return report.fault(
            Check::Pages,
            "pages_stuck",
            format_args!("a process holds the pages at {origin}, and does not answer"),
            "If you suspended it with Ctrl-Z, resume it with `bg`, or end it.",
        );
    }
    if is_local && !is_shared && !state.has_server {
        if !state.receivers.is_empty() {
            let message = "no `ep serve` is running, so the receivers are told nothing";
            report.warn(Check::Server, "no_server", message, "Start `ep serve`.");
        }
        let message = "served by the program that waits, or by `ep approve`";
        return report.ok(Check::Pages, format_args!("{origin}, {message}"));
    }
    let Ok(address) = origin.parse::<Address>() else { return };
    let Some(probe) = Probe::healthy(&address, report) else { return };
    if probe.log_key() != state.pins.log_public_key {
        return report.fault(
            Check::Server,
            "another_gate",
            format_args!("{origin} does not serve this gate, so links and passkeys fail there"),
            "Point the proxy at this gate's `ep serve`, or start that with the right --public-url.",
        );
    }
    report.ok(Check::Server, format_args!("{origin} serves this gate"));
    clock::check_server(probe.skew_ms, report);
    if is_local {
        let message = "only a browser on this machine can sign. --public-url changes that";
        report.ok(Check::Pages, format_args!("{origin}, where {message}"));
    } else {
        report.ok(Check::Pages, origin);
    }
}
