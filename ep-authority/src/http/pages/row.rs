//! A request in a few words: its title, its status and its signatures, as lists and its own page show them.

use ep_core::base::grant::Grant;
use ep_core::gate::{RequestView, Status};
use ep_core::{ActionName, ApproverId};
use ep_display::standing::GateChange;
use maud::{Markup, html};

use super::values;

/// The action's name or, for a change to the gate, what it is.
pub(super) fn title(request: &RequestView) -> Markup {
    html! {
        @match GateChange::of(request) {
            Some(change) => bdi { (change.title) },
            None => span.name { (values::text(request.action.as_str())) },
        }
    }
}

/// The arguments in a line or two. Leaving some out is safe, because nothing is signed from a list.
pub(super) fn summary(request: &RequestView) -> Markup {
    html! {
        @if !request.action.is_administration() { (values::summary(request)) }
    }
}

/// The CSS class and the label for a status.
pub(super) fn status_words(status: Status) -> (&'static str, &'static str) {
    match status {
        Status::Pending => ("waiting", "Waiting for a signature"),
        Status::Approved => ("good", "Approved"),
        Status::Running => ("good", "Running"),
        Status::Succeeded => ("good", "Done"),
        Status::Failed => ("bad", "Failed"),
        Status::Unknown => ("bad", "Outcome unknown"),
        Status::NotExecuted => ("plain", "Did not run"),
        Status::Denied => ("bad", "Denied"),
        Status::Rejected => ("bad", "Rejected"),
        Status::Expired => ("plain", "Expired"),
        Status::Cancelled => ("plain", "Cancelled"),
    }
}

/// [`status_words`], unless `action` changes the gate and so has words of its own.
pub(super) fn action_status_words(
    action: &ActionName,
    status: Status,
) -> (&'static str, &'static str) {
    match status {
        Status::Succeeded if action.as_str() == "ep.admin.resolve" => ("good", "Recorded"),
        Status::Succeeded if action.as_str() == Grant::ACTION => ("good", "Granted"),
        Status::NotExecuted if action.is_administration() => ("plain", "Not applied"),
        _ => status_words(status),
    }
}

/// [`action_status_words`], unless another request has taken this one's place.
pub(super) fn badge(request: &RequestView) -> (&'static str, &'static str) {
    match request.status {
        Status::Rejected if request.corrected_as.is_some() => ("plain", "Corrected"),
        Status::Failed | Status::Unknown if request.retried_as.is_some() => ("plain", "Retried"),
        status => action_status_words(&request.action, status),
    }
}

/// Who must still sign, as in "lee@example.com" or "1 more approver".
pub(super) fn awaited(request: &RequestView) -> String {
    let mut parts = Vec::<String>::new();
    for requirement in &request.requirements {
        let signed =
            request.approvals.iter().filter(|it| requirement.admits(&it.approver, it.key_class));
        let missing = requirement.quorum.saturating_sub(signed.count());
        let has_signed =
            |person: &ApproverId| request.approvals.iter().any(|it| it.approver == *person);
        let later = requirement.escalation.iter().flat_map(|escalation| &escalation.to);
        let listed = requirement.approvers.iter().flatten().chain(later);
        let people =
            listed.filter(|person: &&ApproverId| requirement.names(person) && !has_signed(person));
        let people = Vec::from_iter(people.map(ApproverId::as_str));
        let part = match (missing, requirement.approvers.is_some()) {
            (0, _) => continue,
            (1, false) => "one more approver".to_owned(),
            (_, false) => format!("{missing} more approvers"),
            _ if missing == people.len() => people.join(" and "),
            (1, _) => people.join(" or "),
            _ => format!("{missing} of {}", people.join(", ")),
        };
        if !parts.contains(&part) {
            parts.push(part);
        }
    }
    parts.join(", and ")
}
