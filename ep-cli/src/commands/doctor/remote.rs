//! Checks a server from the outside, as far as the API key may look.

use ep_client::{Callable, Connection};
use ep_core::api::{Address, Confidential, Error, GetOverview, GetPins, GetPolicy, GetResult};
use ep_core::api::{ListApprovers, ListReceivers, Pins, Unavailable};
use ep_core::gate::Roster;
use ep_core::policy::Policy;
use ep_core::{Code, RequestId, Timestamp};

use super::probe::Probe;
use super::report::{Check, Report, cause};
use super::{TIMEOUT, clock, gate, within};

const NEEDS_AUDIT: &str = "this key cannot read that. Use an audit key, or the server's own home";

pub(super) fn check(base: &Address, key: &Confidential, report: &mut Report) {
    let Some(gate) = connect(base, key, report) else { return };
    if let Err(error) = check_gate(base, &gate, report) {
        report_failure(error, report);
    }
}

/// Checks a key that `ep serve` did not issue. It is sent nowhere unless EP_BASE_URL is set.
pub(super) fn check_other(base: &Address, key: &Confidential, report: &mut Report) {
    if std::env::var_os("EP_BASE_URL").is_some_and(|url| !url.is_empty()) {
        let Some(gate) = connect(base, key, report) else { return };
        if let Err(error) = call(&gate, GetPins::new())
            && status(&error) == Some(401)
        {
            return report_failure(error, report);
        }
    }
    report.warn(
        Check::Key,
        "upstream_key",
        format_args!(
            "EP_API_KEY is not a key of `ep serve`, so calls go to upstream's API at {}, whose gate \
             was not checked",
            base.origin()
        ),
        "If you did not mean that, unset EP_API_KEY, or copy the whole of the key again.",
    );
}

fn connect(base: &Address, key: &Confidential, report: &mut Report) -> Option<Connection> {
    let probe = Probe::healthy(base, report)?;
    report.ok(Check::Server, format_args!("{} answers", base.origin()));
    clock::check_server(probe.skew_ms, report);
    let advice = "Copy the key into EP_API_KEY again.";
    Connection::remote(base, &key.0)
        .inspect_err(|error| report.fault(Check::Key, "invalid_input", error, advice))
        .ok()
}

fn check_gate(base: &Address, gate: &Connection, report: &mut Report) -> Result<(), Error> {
    let pins = permitted(call(gate, GetPins::new()))?;
    let overview = permitted(call(gate, GetOverview::new()))?;
    // Reading the result of a run needs `act`, and changes nothing. No request has this id.
    let nothing = RequestId::new(Timestamp::from_millis(0), [0; 10]);
    let may_act = match call(gate, GetResult::new(nothing, "doctor".to_owned())) {
        Err(Error::Refused(refusal)) if refusal.code == Code::NotFound => true,
        other => permitted(other)?.is_some(),
    };
    if may_act {
        report.ok(Check::Key, "it works, and may request actions");
    } else {
        report.warn(
            Check::Key,
            "key_cannot_act",
            "it works, but may not request actions",
            "If it is meant for an agent, make another with `ep key create NAME`.",
        );
    }
    if let Some(origin) = pins.as_ref().and_then(|pins| pins.allowed_origins.first()) {
        check_origin(base, origin, report);
    }
    let Some(overview) = overview else {
        report.skip(Check::Policy, NEEDS_AUDIT);
        report.skip(Check::Freeze, NEEDS_AUDIT);
        match &pins {
            Some(pins) => check_pinned_approvers(pins, report),
            None => report.skip(Check::Approvers, NEEDS_AUDIT),
        }
        return Ok(());
    };
    gate::check_freeze(&overview, report);
    let policy = read_policy(gate, report)?;
    gate::check_approvers(&Roster(call(gate, ListApprovers::new())?), policy.as_ref(), report);
    if let Some(receivers) = permitted(call(gate, ListReceivers::new()))? {
        gate::check_receivers(&receivers, report);
    }
    Ok(())
}

/// Checks the policy in force, and returns it if it can be read.
fn read_policy(gate: &Connection, report: &mut Report) -> Result<Option<Policy>, Error> {
    let read = call(gate, GetPolicy::new())
        .and_then(|reply| Ok((Policy::parse(&reply.text)?, reply.pending, reply.notice)));
    match read {
        Ok((policy, pending, notice)) => {
            let pending = pending.map(|request| request.id);
            gate::check_policy(&policy, pending.as_ref(), notice.as_deref(), report);
            return Ok(Some(policy));
        }
        Err(error) if matches!(error, Error::Invalid(_)) || status(&error) == Some(400) => {
            gate::unreadable_policy(&error, report);
        }
        Err(error) => return Err(error),
    }
    Ok(None)
}

fn check_origin(base: &Address, origin: &str, report: &mut Report) {
    let is_direct = base.is_loopback() && base.url().scheme() == "http";
    if is_direct || !gate::is_local(origin) {
        return report.ok(Check::Pages, origin);
    }
    report.fault(
        Check::Pages,
        "local_origin",
        format_args!(
            "links lead to {origin}, and passkeys work only there, on the server's machine"
        ),
        format_args!("Start `ep serve` with `--public-url {}`.", base.origin()),
    );
}

/// An agent's key cannot list the approvers, but its pins have their keys.
fn check_pinned_approvers(pins: &Pins, report: &mut Report) {
    let active = pins.approver_keys.values().filter(|pin| pin.valid_to.is_none());
    let people = std::collections::BTreeSet::from_iter(active.map(|pin| &pin.approver_id));
    if people.is_empty() {
        gate::nobody_enrolled(report);
    } else {
        let count = people.len();
        report.ok(
            Check::Approvers,
            format_args!("{count} enrolled. They were not compared with the policy"),
        );
    }
}

fn report_failure(error: Error, report: &mut Report) {
    let message = cause(&error);
    if status(&error) == Some(401) {
        let advice = "Check that EP_API_KEY is whole, and is for this server. On the server, \
                      `ep key list` shows the keys, and `ep key create NAME` makes another.";
        return report.fault(Check::Key, "unauthorized", message, advice);
    }
    let code = ep_client::Error::from(error).code();
    report.fault(Check::Server, &code, message, "Run `ep doctor` in the server's own home.");
}

/// A call whose retries are cut short.
fn call<O>(gate: &Connection, operation: O) -> Result<O::Reply, Error>
where
    O: Callable<Reply: Send + 'static> + Send + 'static,
{
    let gate = gate.clone();
    within(TIMEOUT, move || gate.call(operation)).unwrap_or_else(|| {
        let problem = format!("did not answer {} in time", O::ROUTE.name);
        Err(Unavailable::Unreachable { problem, source: None }.into())
    })
}

/// The reply, or `None` if the key lacks the permission.
fn permitted<T>(reply: Result<T, Error>) -> Result<Option<T>, Error> {
    match reply {
        Err(error) if status(&error) == Some(403) => Ok(None),
        reply => reply.map(Some),
    }
}

fn status(error: &Error) -> Option<u16> {
    match error {
        Error::Api(problem) => Some(problem.status),
        _ => None,
    }
}
