//! Explains an event in a replayed run, and compares two runs.

use std::collections::BTreeSet;

use ep_core::Code;
use ep_core::consequence::Concern;
use ep_core::gate::replay::{Replay, RunEvent, RunEventKind};
use ep_core::trust::RuntimeDecision;
use serde::Serialize;

/// An event, and the events that led to it.
#[derive(Debug, Clone, Serialize)]
pub struct Explanation {
    /// Whether the run has such an event.
    pub found: bool,
    /// The question, as a sentence.
    pub question: String,
    /// A description of the event.
    pub answer: String,
    /// The event's causes, earliest first.
    pub because: Vec<RunEvent>,
    /// The hash of the policy that decided.
    pub policy: Option<String>,
    /// For a refusal or a wait, everything that is needed to clear it.
    pub would_clear: Vec<String>,
}

/// The differences between two runs.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    /// The first events that differ in kind or subject. One is absent if its run ended sooner.
    pub first_difference: Option<[Option<RunEvent>; 2]>,
    /// How each run ended.
    pub outcomes: [String; 2],
    /// Whether both runs ended the same way.
    pub same_outcome: bool,
}

/// Explains one event of a run. `wanted` is an event's id or kind. The default is the gate's last
/// event, which is the refusal if the run ended in one.
pub fn explain(replay: &Replay, wanted: Option<&str>) -> Explanation {
    let question = format!("Why {}?", wanted.unwrap_or("did it come to this"));
    let Some(event) = wanted.map_or_else(|| last_event(replay), |wanted| replay.find(wanted))
    else {
        return Explanation {
            found: false,
            question,
            answer: "The run has no such event.".to_owned(),
            because: Vec::new(),
            policy: None,
            would_clear: Vec::new(),
        };
    };
    // Causes come before their effects, so one backward pass finds the indirect ones too.
    let mut ids = BTreeSet::from_iter(&event.because);
    let mut because = Vec::new();
    for earlier in replay.events.iter().rev() {
        if ids.contains(&earlier.id) {
            ids.extend(&earlier.because);
            because.push(earlier.clone());
        }
    }
    let newest = |member| {
        [event]
            .into_iter()
            .chain(&because)
            .filter(|each| !each.observed)
            .find_map(|each| each.detail.member(member))
    };
    let concerns: Vec<Concern> =
        newest("concerns").and_then(|all| all.to_typed().ok()).unwrap_or_default();
    let policy = newest("policy_hash").and_then(|hash| hash.as_str()).map(str::to_owned);
    let is_signed = because
        .iter()
        .take_while(|each| each.event != RunEventKind::SignoffRequested)
        .any(|each| each.event == RunEventKind::SignoffDecided);
    because.reverse();
    Explanation {
        found: true,
        question,
        answer: format!(
            "{}{} {}: {}",
            if event.observed { "OBSERVED " } else { "" },
            event.event,
            crate::facts::quote_if_needed(&event.subject),
            event.summary
        ),
        because,
        policy,
        would_clear: would_clear(event, &concerns, is_signed),
    }
}

/// Finds the first difference between two runs, and compares their outcomes.
pub fn compare(replay: &Replay, other: &Replay) -> Comparison {
    let pairs = (0..replay.events.len().max(other.events.len()))
        .map(|index| [replay, other].map(|run| run.events.get(index)));
    let kind_and_subject =
        |event: &Option<&RunEvent>| event.map(|each| (each.event, each.subject.clone()));
    let outcomes = [replay, other].map(|run| match last_event(run) {
        Some(last) => last
            .detail
            .get("outcome")
            .as_str()
            .or(last.detail.get("code").as_str())
            .map_or(last.event.to_string(), str::to_owned),
        None => "nothing".to_owned(),
    });
    let [ours, theirs] = &outcomes;
    Comparison {
        first_difference: pairs
            .into_iter()
            .find(|[one, other]| kind_and_subject(one) != kind_and_subject(other))
            .map(|pair| pair.map(Option::<&RunEvent>::cloned)),
        same_outcome: ours == theirs,
        outcomes,
    }
}

/// The gate's last event. An event that an agent reported is used only if the gate recorded none.
fn last_event(replay: &Replay) -> Option<&RunEvent> {
    replay.events.iter().rev().find(|each| !each.observed).or(replay.events.last())
}

/// What would clear a refusal or a wait: the general remedy, then one for each open concern.
fn would_clear(event: &RunEvent, concerns: &[Concern], is_signed: bool) -> Vec<String> {
    let code = event.detail.get("code").to_typed::<Code>().ok();
    let general = match (event.event, code) {
        _ if event.observed => return Vec::new(),
        (RunEventKind::SignoffRequested, _) => Some("The signatures that it waits for"),
        (RunEventKind::ExecutionDenied, Some(Code::StepUp | Code::Throttled)) => None,
        (RunEventKind::ExecutionDenied, Some(Code::PolicyDenied)) => concerns
            .iter()
            .all(|each| each.decision != RuntimeDecision::Deny)
            .then_some("A change to the rule that denies it, by the operator"),
        (RunEventKind::ExecutionDenied, Some(code)) => return vec![code.next_step().to_owned()],
        _ => return Vec::new(),
    };
    let is_outstanding = |concern: &&Concern| match concern.decision {
        RuntimeDecision::Throttle => code == Some(Code::Throttled),
        RuntimeDecision::Escalate => !is_signed,
        _ => true,
    };
    let each = concerns
        .iter()
        .filter(is_outstanding)
        .map(|each| format!("For {}: {}", each.code, each.remedy()));
    general.map(str::to_owned).into_iter().chain(each).collect()
}
