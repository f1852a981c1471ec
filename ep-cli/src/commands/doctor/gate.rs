//! Checks a gate's policy, approvers, freeze and receivers, however they were read.

use std::collections::BTreeSet;
use std::fmt::Display;

use ep_core::RequestId;
use ep_core::api::{Overview, Receiver};
use ep_core::base::Requirement;
use ep_core::base::visible::Quoted;
use ep_core::gate::Roster;
use ep_core::policy::Policy;

use super::report::{Check, Report};
use crate::describe;

const INVITE: &str =
    "Run `ep approver invite EMAIL`, or `ep approver add EMAIL` on a machine with no browser.";

/// Whether `origin` works only in a browser on the gate's own machine.
pub(super) fn is_local(origin: &str) -> bool {
    origin.starts_with("http://localhost:")
}

pub(super) fn unreadable_policy(error: &impl Display, report: &mut Report) {
    report.fault(
        Check::Policy,
        "policy_unreadable",
        error,
        "Every request is refused until you correct the file. `ep policy check FILE` tests a version.",
    );
}

/// `unsigned_edit` says why the policy's file is not in force, if it is not.
pub(super) fn check_policy(
    policy: &Policy,
    pending: Option<&RequestId>,
    unsigned_edit: Option<&str>,
    report: &mut Report,
) {
    if let Some(id) = pending {
        report.fault(
            Check::Policy,
            "policy_pending",
            format_args!("a new version is not in force. It waits for signatures as {id}"),
            format_args!(
                "`ep policy show` gives the link to sign it, and `ep cancel {id}` withdraws it."
            ),
        );
    } else if let Some(edit) = unsigned_edit {
        report.fault(
            Check::Policy,
            "policy_unsigned",
            edit,
            "`ep policy apply FILE` asks for signatures. To undo the edit, run \
             `ep policy show | ep policy apply -`.",
        );
    }
    if let Some(warning) = policy.mode().warning() {
        report.warn(
            Check::Policy,
            "observing",
            warning,
            "To enforce, remove the line `mode = \"observe\"`.",
        );
    }
    if policy.text().is_empty() {
        report.ok(Check::Policy, "there is none, so every action needs one approver");
    } else if !report.has(Check::Policy) {
        report.ok(
            Check::Policy,
            format_args!("{} in force", describe::count(policy.rule_count(), "rule")),
        );
    }
}

/// Checks that the enrolled people can meet each rule of `policy`, if that could be read.
pub(super) fn check_approvers(roster: &Roster, policy: Option<&Policy>, report: &mut Report) {
    let active = Roster(roster.active().cloned().collect());
    let requirements = policy.map(Policy::staff_requirements);
    if roster.0.is_empty() && requirements.as_ref().is_some_and(Vec::is_empty) {
        let message =
            "nobody is enrolled. No rule needs anyone, but the retry of a failed run does";
        return report.warn(Check::Approvers, "nobody_enrolled", message, INVITE);
    }
    if roster.0.is_empty() {
        return nobody_enrolled(report);
    }
    if active.0.is_empty() {
        let advice = "Run `ep approver invite EMAIL --recover`, at a terminal in the gate's home.";
        return report.fault(
            Check::Approvers,
            "nobody_enrolled",
            "every approver's key is revoked",
            advice,
        );
    }
    for requirement in requirements.iter().flatten() {
        check_requirement(&active, requirement, report);
    }
    if !report.has(Check::Approvers) {
        let people = BTreeSet::from_iter(active.0.iter().map(|key| &key.approver)).len();
        let enough = if policy.is_some() { ", enough for every rule" } else { "" };
        report.ok(Check::Approvers, format_args!("{people} enrolled{enough}"));
    }
}

pub(super) fn nobody_enrolled(report: &mut Report) {
    let message = "nobody is enrolled, so no request can be signed";
    report.fault(Check::Approvers, "nobody_enrolled", message, INVITE);
}

fn check_requirement(active: &Roster, requirement: &Requirement, report: &mut Report) {
    if active.has_had_enough_for(requirement) {
        return;
    }
    let lacks_key = |id: &&_| {
        !active.0.iter().any(|key| key.approver == **id && requirement.admits(id, key.class()))
    };
    let missing = requirement.approvers.iter().flatten().filter(lacks_key);
    let missing = Vec::from_iter(missing.map(ToString::to_string)).join(", ");
    let advice = match missing.as_str() {
        "" => "Enrol more people with `ep approver invite EMAIL`, or change the rule.".to_owned(),
        _ => format!("Run `ep approver invite EMAIL` for {missing}, or change the rule."),
    };
    let needs = format!("{} needs {requirement}", Quoted(&requirement.rule));

    let mut escalated = requirement.clone();
    escalated.escalation.iter_mut().for_each(|escalation| escalation.is_due = true);
    if active.has_had_enough_for(&escalated) {
        let message = format!("{needs}, and can be met only once it has escalated");
        report.warn(Check::Approvers, "too_few_approvers", message, advice);
    } else {
        let message = format!("{needs}, and too few of them are enrolled");
        report.fault(Check::Approvers, "too_few_approvers", message, advice);
    }
}

pub(super) fn check_freeze(overview: &Overview, report: &mut Report) {
    let Some(since) = overview.frozen_at else {
        return report.ok(Check::Freeze, "the gate is not frozen");
    };
    let advice = match overview.restored {
        Some(_) => "It was restored from a backup. Read `ep status`, and then run `ep unfreeze`.",
        None => "`ep unfreeze` ends the freeze.",
    };
    let message = format!("the gate has been frozen since {since}, and denies every request");
    report.fault(Check::Freeze, "frozen", message, advice);
}

pub(super) fn check_receivers(receivers: &[Receiver], report: &mut Report) {
    let failing = receivers.iter().filter(|it| it.last_error.is_some() || it.stopped_at.is_some());
    for Receiver { id, origin, .. } in failing {
        report.warn(
            Check::Receivers,
            "receiver_failing",
            format_args!("notifications do not reach {id}, at {origin}"),
            format_args!("`ep notify list` says why, and `ep notify remove {id}` removes it."),
        );
    }
    if !receivers.is_empty() && !report.has(Check::Receivers) {
        report.ok(Check::Receivers, format_args!("none of {} has failed", receivers.len()));
    }
}
