//! Formats requests, delegations, durations and counts for the terminal.

use std::time::Duration;

use ep_core::api::Related;
use ep_core::base::grant::Grant;
use ep_core::delegation::DelegationView;
use ep_core::gate::{RequestView, Status};
pub(crate) use ep_display::facts::{FactList, quote_if_needed};
pub(crate) use ep_display::request::{action, request};
use ep_display::standing::standing;

/// Describes a delegation and its remaining allowance.
pub(crate) fn delegation(delegation: &DelegationView) -> String {
    let mut facts = FactList::default();
    facts.add_each("Warning", delegation.obstacle_text());
    facts.add("Left", delegation.left());
    facts.add("Until", delegation.limits.expires_at);
    facts.0.extend(delegation.describe());
    facts.add_each("Made by", &delegation.made_by);
    facts.add_each("Part of", &delegation.parent);
    facts.add_each("Signed by", &delegation.signed_by);
    facts.add_each("Revoked", delegation.revoked_at);
    let state = match delegation.blocked_by() {
        Some(obstacle) => obstacle.kind.to_string().replace('_', " "),
        None => delegation.status.to_string(),
    };
    format!("{}  {state}, held by {}\n{facts}", delegation.id, delegation.agent)
}

/// Says how a draft's origin stands, or a request's draft, if that is still waiting.
pub(crate) fn related(related: &Related) -> Option<String> {
    let (what, other) = match (&related.origin, &related.draft) {
        (Some(origin), _) => {
            ("This grant also approves, with one of its uses, the request", origin)
        }
        (None, Some(draft)) => {
            ("A grant for this request and others like it is proposed as", draft)
        }
        (None, None) => return None,
    };
    let signers = Vec::from_iter(other.signed_by.iter().map(ToString::to_string)).join(" and ");
    let signers = if signers.is_empty() { "nobody" } else { &signers };
    let is_waiting =
        other.is_delegable || related.origin.is_none() && other.status == Status::Pending;
    is_waiting.then(|| format!("{what} {}, which {signers} signed.", other.id))
}

/// Says how a request stands, and which command to use next.
pub(crate) fn next_step(request: &RequestView) -> String {
    let (id, standing) = (&request.id, standing(request));
    match request.status {
        Status::Pending => waiting(request),
        Status::Approved => format!("{standing} Until then you can still reject it."),
        Status::Succeeded if request.parameters.is_some() => {
            format!("{standing} `ep receipt {id}` prints the proof.")
        }
        _ if request.is_in_doubt => format!(
            "{standing} Find out, then run `ep resolve {id}` with `succeeded` or `not-executed`."
        ),
        _ => standing,
    }
}

/// Says whose signature a pending request needs, and gives the link to its approval page.
pub(crate) fn waiting(request: &RequestView) -> String {
    let reason = request.refusal.as_ref().map_or("", |refusal| &refusal.reason);
    let id = &request.id;
    let url = request.url.as_deref().unwrap_or_default();
    let hint = if request.is_local() {
        format!(" If it does not load, `ep approve {id}` serves it.")
    } else {
        String::new()
    };
    let mut text = format!(
        "ep: waiting for a person: {reason}.\n\n    {url}\n\nAsk a person to open that link.{hint}\n"
    );
    if request.needs_enrolment
        && request.action.is_administration()
        && request.action.as_str() != Grant::ACTION
    {
        text += "Too few approvers are left to sign this. A person can repeat it with --recover.\n";
    } else if request.awaits_guest()
        && let Some(advice) = request.enrolment_advice()
    {
        text += &format!("{advice}\n");
    } else if request.needs_enrolment {
        text += "Too few approvers are enrolled. First, a person runs `ep approver invite EMAIL`,\n\
                 or `ep approver add EMAIL` on a machine with no browser.\n";
    }
    text
}

pub(crate) fn duration(time: Duration) -> String {
    match (time.as_secs() / 3600, time.as_secs() / 60 % 60) {
        (0, 0) => format!("{} s", time.as_secs()),
        (0, minutes) => format!("{minutes} min"),
        (hours @ 48.., _) => format!("{} days", (hours + 12) / 24),
        (hours, 0) => format!("{hours} h"),
        (hours, minutes) => format!("{hours} h {minutes} min"),
    }
}

/// Formats a number with its noun, as in "1 rule" or "2 rules".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
