//! Compares this machine's clock with the ledger, a server and a database.

use std::time::{Duration, SystemTime};

use ep_core::Timestamp;
use ep_core::gate::LEASE;

use super::report::{Check, Report};
use crate::describe;

/// How far a verifier's clock may be behind the issuer's.
const VERIFIER_TOLERANCE: Duration = Duration::from_mins(1);
/// Servers whose clocks differ by about a lease end each other's healthy runs.
const SERVER_TOLERANCE: Duration = LEASE.checked_div(2).unwrap();
const SYNCHRONIZE: &str =
    "Turn on time synchronization on both machines, as with `timedatectl set-ntp true`.";

pub(super) fn check_ledger(last_entry_at: Option<Timestamp>, report: &mut Report) {
    let ahead = last_entry_at.map(|time| time.since(SystemTime::now().into())).unwrap_or_default();
    if ahead > VERIFIER_TOLERANCE {
        report.fault(
            Check::Clock,
            "clock_skew",
            format_args!(
                "this machine's is {} behind the newest ledger entry",
                describe::duration(ahead)
            ),
            "Correct the clock. If it is right, the entry was written under a wrong one, and \
             deadlines from that time last too long: check `ep pending`.",
        );
    }
}

pub(super) fn check_server(skew_ms: Option<i64>, report: &mut Report) {
    match skew_ms {
        Some(skew_ms) => compare("the server's", skew_ms, VERIFIER_TOLERANCE, report),
        None => report.skip(Check::Clock, "the server did not give its time"),
    }
}

pub(super) fn check_database(skew_ms: i64, report: &mut Report) {
    compare("the database's", skew_ms, SERVER_TOLERANCE, report);
}

fn compare(other: &str, skew_ms: i64, tolerance: Duration, report: &mut Report) {
    let skew = Duration::from_millis(skew_ms.unsigned_abs());
    let side = if skew_ms > 0 { "behind" } else { "ahead of" };
    let message = format!("this machine's is {} {side} {other}", describe::duration(skew));
    if skew > tolerance {
        report.fault(Check::Clock, "clock_skew", message, SYNCHRONIZE);
    } else if skew > SERVER_TOLERANCE {
        report.warn(Check::Clock, "clock_skew", message, SYNCHRONIZE);
    } else {
        report.ok(Check::Clock, format_args!("it agrees with {other}"));
    }
}
