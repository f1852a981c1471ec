//! The events that each kind of entry stands for.

use std::collections::HashMap;
use std::fmt::Display;

use super::{Replay, RunEvent, RunEventKind as Kind};
use crate::base::visible::{Escaped, Quoted};
use crate::ledger::EventKind;
use crate::{Json, object};

/// Where one request's events, or the observed ones, have got to.
#[derive(Default)]
struct Thread {
    action: String,
    /// What the next event follows from.
    causes: Vec<String>,
}

struct Reader<'a> {
    events: &'a mut Vec<RunEvent>,
    thread: &'a mut Thread,
    entry: &'a Json,
}

impl Replay {
    /// `entries` are in the ledger's order, and have been verified.
    pub fn of(id: &str, entries: &[Json]) -> Self {
        let (mut events, mut threads) = (Vec::new(), HashMap::<&str, Thread>::new());
        for entry in entries {
            let thread = threads.entry(text(entry, "request")).or_default();
            Reader { events: &mut events, thread, entry }.read();
        }
        let proposed = events.iter().find(|each| each.event == Kind::ActionProposed);
        Self { run_id: id.to_owned(), objective: proposed.map(|each| each.subject.clone()), events }
    }
}

impl Reader<'_> {
    fn read(&mut self) {
        let entry = self.entry;
        let refusal = || part(entry, &["code", "reason"]);
        let Some(kind) = EventKind::of(entry) else { return };
        match kind {
            EventKind::Requested => {
                let action = entry.get("action");
                text(action, "action_type").clone_into(&mut self.thread.action);
                self.then(
                    Kind::ActionProposed,
                    format_args!("{} asked for it", text(action, "initiator")),
                    action.clone(),
                );
                self.decide(entry, "it was put to the gate");
            }
            EventKind::Revised => {
                self.decide(entry, "the gate decided again, and earlier signatures no longer count")
            }
            EventKind::Signed => {
                let context = entry.get("context");
                self.then(
                    Kind::SignoffDecided,
                    format_args!("{} signed", text(context, "approver")),
                    part(context, &["approver", "comment", "decision"]),
                );
            }
            EventKind::Rejected => {
                self.then(
                    Kind::SignoffDecided,
                    "it was rejected",
                    object! { "decision": "rejected" }.into(),
                );
                self.then(Kind::ExecutionDenied, text(entry, "reason"), refusal());
            }
            EventKind::Held => {
                self.weigh(entry);
                self.then(
                    Kind::ExecutionDenied,
                    text(entry, "reason"),
                    part(entry, &["code", "concerns", "reason"]),
                );
            }
            EventKind::Denied
            | EventKind::Expired
            | EventKind::Cancelled
            | EventKind::AttemptRefused => {
                self.then(Kind::ExecutionDenied, text(entry, "reason"), refusal())
            }
            EventKind::Consumed => self.consume(),
            EventKind::Outcome => {
                let words =
                    format!("{} (source: {})", text(entry, "outcome"), text(entry, "source"));
                self.then(
                    Kind::ExecutionCompleted,
                    words,
                    part(entry, &["note", "outcome", "source"]),
                );
            }
            EventKind::Observed => {
                let Some(kind) = entry.get("event").as_parsed() else { return };
                text(entry, "subject").clone_into(&mut self.thread.action);
                let words = format!(
                    "as {} reports from {}",
                    text(entry, "agent"),
                    text(entry, "framework")
                );
                self.then(kind, words, entry.get("detail").clone());
            }
            _ => {}
        }
    }

    fn decide(&mut self, terms: &Json, words: &str) {
        self.weigh(terms);
        let rules = Vec::from_iter(
            terms
                .get("rules")
                .items()
                .iter()
                .filter_map(Json::as_str)
                .map(|rule| Quoted(rule).to_string()),
        );
        let detail = part(terms, &["concerns", "earlier_runs", "policy_hash", "rules"]);
        self.then(
            Kind::AuthorityRequested,
            format_args!("{words}, under the rules [{}]", rules.join(", ")),
            detail,
        );
        if let Some(people @ 1..) = terms.get("required_approvals").as_u64() {
            self.then(
                Kind::SignoffRequested,
                format_args!("signatures needed: {people}"),
                part(terms, &["required_approvals"]),
            );
        }
    }

    /// The assessment in `terms`, if there is one.
    fn weigh(&mut self, terms: &Json) {
        if let Some(impact) = terms.member("consequence") {
            let undoing =
                if impact.get("reversible").is_true() { "reversible" } else { "irreversible" };
            self.then(
                Kind::ConsequenceDetected,
                format_args!("{}, {}, {undoing}", text(impact, "class"), text(impact, "severity")),
                impact.clone(),
            );
        }
        let Some(trust) = terms.member("trust") else { return };
        let agents = Vec::from_iter(
            terms.get("route").get("agents").items().iter().filter_map(Json::as_str),
        )
        .join(" -> ");
        if !trust.get("delegation_refs").items().is_empty() {
            self.then(
                Kind::AgentDelegated,
                &agents,
                part(trust, &["continuity", "delegation_refs"]),
            );
        }
        self.note_trust(trust);
        let concerns = terms.get("concerns").items().iter();
        let is_barred =
            concerns.clone().any(|each| ["deny", "step-up"].contains(&text(each, "decision")));
        let words = concerns.fold(agents, |words, each| {
            format!("{words}; {} ({})", text(each, "message"), text(each, "decision"))
        });
        self.then(
            if is_barred { Kind::RouteInvalidated } else { Kind::RouteSelected },
            words,
            part(terms, &["concerns", "route"]),
        );
    }

    fn note_trust(&mut self, trust: &Json) {
        let score = |name| trust.get(name).as_f64().unwrap_or_default() / 1e4;
        let words = format!(
            "trust is {} ({}, {}), and {} is needed",
            score("score_bp"),
            text(trust, "band"),
            text(trust, "provenance"),
            score("required_bp")
        );
        self.then(Kind::TrustChanged, words, trust.clone());
    }

    fn consume(&mut self) {
        let terms = self.entry.member("claim").unwrap_or(self.entry);
        let last_said = self
            .events
            .iter()
            .rev()
            .find(|each| each.event == Kind::TrustChanged)
            .map(|each| &each.detail);
        if let Some(trust) = terms.member("trust").filter(|trust| Some(*trust) != last_said) {
            self.note_trust(trust);
        }
        let basis = match (self.entry.member("signoffs"), terms.member("ep_delegation")) {
            (Some(_), _) => "on its signatures",
            (None, Some(_)) => "under a delegation",
            (None, None) => "on the policy alone",
        };
        self.then(Kind::AuthorityIssued, basis, part(terms, &["action_hash", "ep_delegation"]));
        self.then(Kind::ExecutionAllowed, "it was consumed, to run once", object! {}.into());
        self.then(
            Kind::ReceiptIssued,
            text(self.entry, "receipt_id"),
            part(self.entry, &["receipt_id"]),
        );
    }

    fn then(&mut self, event: Kind, summary: impl Display, detail: Json) {
        let seq = self.events.len() + 1;
        self.events.push(RunEvent {
            seq,
            id: format!("e{seq}"),
            at: text(self.entry, "at").to_owned(),
            event,
            subject: self.thread.action.clone(),
            summary: Escaped(&summary.to_string()).to_string(),
            detail,
            because: std::mem::replace(&mut self.thread.causes, vec![format!("e{seq}")]),
            observed: EventKind::of(self.entry) == Some(EventKind::Observed),
            entry: self.entry.get("seq").as_u64().unwrap_or_default(),
        });
    }
}

fn text<'a>(of: &'a Json, member: &str) -> &'a str {
    of.get(member).as_str().unwrap_or_default()
}

fn part(of: &Json, members: &[&str]) -> Json {
    members
        .iter()
        .fold(object! {}, |part, name| part.with_some(name, of.member(name).cloned()))
        .into()
}
