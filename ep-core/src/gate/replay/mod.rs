//! Presents ledger entries as a sequence of events, each with its causes.

mod entries;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::macros::string_enum;
use crate::ledger::EventKind;
use crate::{InputError, Json};

/// The events of one request, or of one run of an agent framework.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Replay {
    /// The request's id, or the run's name.
    pub run_id: String,
    /// The first action that was proposed.
    pub objective: Option<String>,
    /// The events, in ledger order.
    pub events: Vec<RunEvent>,
}

/// One event in a replay.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct RunEvent {
    /// The event's position, counting from 1.
    pub seq: usize,
    /// `e` followed by `seq`, such as `e3`.
    pub id: String,
    /// When it was recorded.
    pub at: String,
    /// Its kind.
    pub event: RunEventKind,
    /// The action or the agent that the event is about.
    pub subject: String,
    /// A one-line description.
    pub summary: String,
    /// The relevant members of the ledger entry.
    #[serde(with = "crate::base::action::entry_with_plain_numbers")]
    #[schemars(with = "Json")]
    pub detail: Json,
    /// The ids of the earlier events that caused this one.
    pub because: Vec<String>,
    /// Whether an agent reported the event. If so, it authorizes nothing and is not evidence.
    pub observed: bool,
    /// The number of the ledger entry that it comes from.
    pub entry: u64,
}

string_enum! {
    "SCREAMING_SNAKE_CASE";

    /// The kinds of event.
    #[expect(missing_docs, reason = "each name says it")]
    #[schemars(rename = "EventKind")]
    RunEventKind {
        AgentDiscovered,
        AgentStarted,
        AgentDelegated,
        CapabilityDiscovered,
        ActionProposed,
        ConsequenceDetected,
        TrustChanged,
        RouteSelected,
        RouteInvalidated,
        AuthorityRequested,
        SignoffRequested,
        SignoffDecided,
        AuthorityIssued,
        ExecutionRequested,
        ExecutionAllowed,
        ExecutionDenied,
        ExecutionCompleted,
        ReceiptIssued,
    }
}

impl Replay {
    /// The most ledger entries in one replay.
    pub const MAX_ENTRIES: usize = 2000;

    /// Whether `entry` belongs to the request or the run called `id`.
    pub fn includes(id: &str, entry: &Json) -> bool {
        entry.get("request").is(id)
            || EventKind::of(entry) == Some(EventKind::Observed) && entry.get("run").is(id)
    }

    /// Cuts the replay off after the event `last`, which is looked up as in [`Replay::find`].
    pub fn fork(mut self, last: &str) -> Result<Self, InputError> {
        let seq = self.find(last).ok_or_else(|| InputError::new("the run has no such event"))?.seq;
        self.events.truncate(seq);
        Ok(Self { run_id: format!("{}~e{seq}", self.run_id), ..self })
    }

    /// Finds the event with the id `wanted`, or the last event of that kind. The gate's own events
    /// take priority over observed ones.
    pub fn find(&self, wanted: &str) -> Option<&RunEvent> {
        let named = |observed| {
            self.events.iter().rev().find(|each| {
                each.observed == observed
                    && (each.id == wanted || wanted.to_uppercase().parse() == Ok(each.event))
            })
        };
        named(false).or_else(|| named(true))
    }
}

string_enum! {
    "kebab-case";

    /// The agent framework that produced a list of events.
    #[expect(missing_docs, reason = "each name says it")]
    Framework {
        Mcp,
        OpenaiAgents,
        Autogen,
        ClaudeAgents,
        Langgraph,
        Crewai,
        SemanticKernel,
        /// `{"action", "params"}`, or `{"event", "subject"}` with one of our kinds.
        Generic,
    }
}
