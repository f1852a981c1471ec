//! Translates each kind of ledger entry into replay events.

use std::collections::HashMap;
use std::fmt::Display;

use super::{Replay, RunEvent, RunEventKind as Kind};
use crate::base::visible::{Escaped, Quoted};
use crate::ledger::EventKind;
use crate::{Json, object};

/// The state so far of one request's events, or of the observed events.
#[derive(Default)]
struct Timeline {
    action: String,
    /// The ids of the events that cause the next one.
    causes: Vec<String>,
}

/// Appends the events for one ledger entry.
struct Reader<'a> {
    events: &'a mut Vec<RunEvent>,
    timeline: &'a mut Timeline,
    entry: &'a Json,
}

impl Replay {
    /// Builds the replay of the run `id`. `entries` must be verified, and in ledger order.
    pub fn of(id: &str, entries: &[Json]) -> Self {
        let (mut events, mut timelines) = (Vec::new(), HashMap::<&str, Timeline>::new());
        for entry in entries {
            let timeline = timelines.entry(text(entry, "request")).or_default();
            Reader { events: &mut events, timeline, entry }.read();
        }
        let proposed = events.iter().find(|each| each.event == Kind::ActionProposed);
        Self { run_id: id.to_owned(), objective: proposed.map(|each| each.subject.clone()), events }
    }
}

impl Reader<'_> {
    fn read(&mut self) {
        let entry = self.entry;
        let refusal = || pick(entry, &["code", "reason"]);
        let Some(kind) = EventKind::of(entry) else { return };
        match kind {
            EventKind::Requested => {
                let action = entry.get("action");
                text(action, "action_type").clone_into(&mut self.timeline.action);
                self.emit(
                    Kind::ActionProposed,
                    format_args!("{} asked for it", text(action, "initiator")),
                    action.clone(),
                );
                self.read_decision(entry, "it was put to the gate");
            }
            EventKind::Revised => self.read_decision(
                entry,
                "the gate decided again, and earlier signatures no longer count",
            ),
            EventKind::Signed => {
                let context = entry.get("context");
                self.emit(
                    Kind::SignoffDecided,
                    format_args!("{} signed", text(context, "approver")),
                    pick(context, &["approver", "comment", "decision"]),
                );
            }
            EventKind::Rejected => {
                self.emit(
                    Kind::SignoffDecided,
                    "it was rejected",
                    object! { "decision": "rejected" }.into(),
                );
                self.emit(Kind::ExecutionDenied, text(entry, "reason"), refusal());
            }
            EventKind::Held => {
                self.read_assessment(entry);
                self.emit(
                    Kind::ExecutionDenied,
                    text(entry, "reason"),
                    pick(entry, &["code", "concerns", "reason"]),
                );
            }
            EventKind::Denied
            | EventKind::Expired
            | EventKind::Cancelled
            | EventKind::AttemptRefused => {
                self.emit(Kind::ExecutionDenied, text(entry, "reason"), refusal())
            }
            EventKind::Consumed => self.read_consumption(),
            EventKind::Outcome => {
                let summary =
                    format!("{} (source: {})", text(entry, "outcome"), text(entry, "source"));
                self.emit(
                    Kind::ExecutionCompleted,
                    summary,
                    pick(entry, &["note", "outcome", "source"]),
                );
            }
            EventKind::Observed => {
                let Some(kind) = entry.get("event").as_parsed() else { return };
                text(entry, "subject").clone_into(&mut self.timeline.action);
                let summary = format!(
                    "as {} reports from {}",
                    text(entry, "agent"),
                    text(entry, "framework")
                );
                self.emit(kind, summary, entry.get("detail").clone());
            }
            _ => {}
        }
    }

    fn read_decision(&mut self, terms: &Json, summary: &str) {
        self.read_assessment(terms);
        let rules = Vec::from_iter(
            terms
                .get("rules")
                .items()
                .iter()
                .filter_map(Json::as_str)
                .map(|rule| Quoted(rule).to_string()),
        );
        let detail = pick(terms, &["concerns", "earlier_runs", "policy_hash", "rules"]);
        self.emit(
            Kind::AuthorityRequested,
            format_args!("{summary}, under the rules [{}]", rules.join(", ")),
            detail,
        );
        if let Some(people @ 1..) = terms.get("required_approvals").as_u64() {
            self.emit(
                Kind::SignoffRequested,
                format_args!("signatures needed: {people}"),
                pick(terms, &["required_approvals"]),
            );
        }
    }

    /// Emits the events for the assessment in `terms`, if there is one.
    fn read_assessment(&mut self, terms: &Json) {
        if let Some(impact) = terms.member("consequence") {
            let reversibility =
                if impact.get("reversible").is_true() { "reversible" } else { "irreversible" };
            self.emit(
                Kind::ConsequenceDetected,
                format_args!(
                    "{}, {}, {reversibility}",
                    text(impact, "class"),
                    text(impact, "severity")
                ),
                impact.clone(),
            );
        }
        let Some(trust) = terms.member("trust") else { return };
        let agents = Vec::from_iter(
            terms.get("route").get("agents").items().iter().filter_map(Json::as_str),
        )
        .join(" -> ");
        if !trust.get("delegation_refs").items().is_empty() {
            self.emit(
                Kind::AgentDelegated,
                &agents,
                pick(trust, &["continuity", "delegation_refs"]),
            );
        }
        self.note_trust(trust);
        let concerns = terms.get("concerns").items().iter();
        let is_blocked =
            concerns.clone().any(|each| ["deny", "step-up"].contains(&text(each, "decision")));
        let summary = concerns.fold(agents, |summary, each| {
            format!("{summary}; {} ({})", text(each, "message"), text(each, "decision"))
        });
        self.emit(
            if is_blocked { Kind::RouteInvalidated } else { Kind::RouteSelected },
            summary,
            pick(terms, &["concerns", "route"]),
        );
    }

    fn note_trust(&mut self, trust: &Json) {
        let score = |name| trust.get(name).as_f64().unwrap_or_default() / 1e4;
        let summary = format!(
            "trust is {} ({}, {}), and {} is needed",
            score("score_bp"),
            text(trust, "band"),
            text(trust, "provenance"),
            score("required_bp")
        );
        self.emit(Kind::TrustChanged, summary, trust.clone());
    }

    fn read_consumption(&mut self) {
        let terms = self.entry.member("claim").unwrap_or(self.entry);
        let last_trust = self
            .events
            .iter()
            .rev()
            .find(|each| each.event == Kind::TrustChanged)
            .map(|each| &each.detail);
        if let Some(trust) = terms.member("trust").filter(|trust| Some(*trust) != last_trust) {
            self.note_trust(trust);
        }
        let basis = match (self.entry.member("signoffs"), terms.member("ep_delegation")) {
            (Some(_), _) => "on its signatures",
            (None, Some(_)) => "under a delegation",
            (None, None) => "on the policy alone",
        };
        self.emit(Kind::AuthorityIssued, basis, pick(terms, &["action_hash", "ep_delegation"]));
        self.emit(Kind::ExecutionAllowed, "it was consumed, to run once", object! {}.into());
        self.emit(
            Kind::ReceiptIssued,
            text(self.entry, "receipt_id"),
            pick(self.entry, &["receipt_id"]),
        );
    }

    /// Appends an event, caused by the previous one on its timeline.
    fn emit(&mut self, event: Kind, summary: impl Display, detail: Json) {
        let seq = self.events.len() + 1;
        self.events.push(RunEvent {
            seq,
            id: format!("e{seq}"),
            at: text(self.entry, "at").to_owned(),
            event,
            subject: self.timeline.action.clone(),
            summary: Escaped(&summary.to_string()).to_string(),
            detail,
            because: std::mem::replace(&mut self.timeline.causes, vec![format!("e{seq}")]),
            observed: EventKind::of(self.entry) == Some(EventKind::Observed),
            entry: self.entry.get("seq").as_u64().unwrap_or_default(),
        });
    }
}

fn text<'a>(of: &'a Json, member: &str) -> &'a str {
    of.get(member).as_str().unwrap_or_default()
}

/// An object with only the given `members` of `of`.
fn pick(of: &Json, members: &[&str]) -> Json {
    members
        .iter()
        .fold(object! {}, |pick, name| pick.with_some(name, of.member(name).cloned()))
        .into()
}
