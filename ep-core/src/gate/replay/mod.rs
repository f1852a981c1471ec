//! Ledger entries as a run of events, each with its causes.

mod entries;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::macros::string_enum;
use crate::ledger::EventKind;
use crate::{InputError, Json};

/// What happened to one request, or in one run of a framework.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Replay {
    /// The request's id, or the run's name.
    pub run_id: String,
    /// The first action that was proposed.
    pub objective: Option<String>,
    /// In the ledger's order.
    pub events: Vec<RunEvent>,
}

/// One thing that happened.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct RunEvent {
    /// From 1.
    pub seq: usize,
    /// `e` and that.
    pub id: String,
    /// When it was recorded.
    pub at: String,
    /// Its kind.
    pub event: RunEventKind,
    /// The action or the agent that it is about.
    pub subject: String,
    /// It, in words.
    pub summary: String,
    /// What the ledger holds of it.
    #[serde(with = "crate::base::action::entry_with_plain_numbers")]
    #[schemars(with = "Json")]
    pub detail: Json,
    /// The earlier events that led to it.
    pub because: Vec<String>,
    /// It is only an agent's word, and so neither authority nor evidence.
    pub observed: bool,
    /// Its place in the ledger.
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
    /// The most entries that one is made from.
    pub const MAX_ENTRIES: usize = 2000;

    /// Whether `entry` belongs to the request or the run called `id`.
    pub fn includes(id: &str, entry: &Json) -> bool {
        entry.get("request").is(id)
            || EventKind::of(entry) == Some(EventKind::Observed) && entry.get("run").is(id)
    }

    /// A copy that ends with the event `last`, by its id or the last of its name.
    pub fn fork(mut self, last: &str) -> Result<Self, InputError> {
        let seq = self.find(last).ok_or_else(|| InputError::new("the run has no such event"))?.seq;
        self.events.truncate(seq);
        Ok(Self { run_id: format!("{}~e{seq}", self.run_id), ..self })
    }

    /// The event with the id `wanted`, or else the last of that kind. The gate's own events come first.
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

    /// Whose events they are.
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
