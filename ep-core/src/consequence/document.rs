//! The structure of a map file, `pctr.json`, before validation.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Annotations, Consequence, Figure, Severity};
use crate::base::Score;
use crate::trust::TrustPattern;
use crate::trust::primitives::route::RoutePolicy;
use crate::{ActionName, AgentName};

/// The top level of `pctr.json`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct MapDocument {
    pub(super) version: Option<u32>,
    pub(super) principal: Option<AgentName>,
    pub(super) frameworks: Vec<String>,
    pub(super) agents: Vec<Agent>,
    pub(super) tools: Vec<Tool>,
    pub(super) actions: Vec<MappedAction>,
    pub(super) policy: MapPolicy,
    pub(super) probes: BTreeMap<ActionName, Probe>,
    pub(super) trusted_signers: Vec<String>,
    pub(super) ttp: Option<String>,
    pub(super) example: bool,
}

/// An agent in the map.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Agent {
    /// The agent's name at the gate.
    pub id: AgentName,
    /// The framework that the agent is built on.
    pub framework: Option<String>,
    /// The declared trust score. An agent with no score, claim or attestation is unproven.
    pub trust: Option<Score>,
    /// The age of the evidence for `trust` when the map was applied.
    #[serde(default)]
    pub evidence_age_seconds: Figure,
    /// The actions that the agent may take, directly or through other agents.
    #[serde(default)]
    pub authority: Vec<TrustPattern>,
    /// The tools that it can call.
    #[serde(default)]
    pub tools: Vec<AgentName>,
    /// The agents that it hands work to.
    #[serde(default)]
    pub delegates_to: Vec<AgentName>,
    /// Whether paths start at this agent. The default is true, unless another agent delegates to
    /// it.
    pub entry: Option<bool>,
    /// The jurisdiction in which the agent runs.
    pub jurisdiction: Option<String>,
    /// If `false`, no path may pass through this agent.
    pub available: Option<bool>,
    /// The agent's latency. Between equally trusted paths, the faster one wins.
    #[serde(default)]
    pub latency_ms: Figure,
    /// The agent's cost. Between paths that are also equally fast, the cheaper one wins.
    #[serde(default)]
    pub cost_units: Figure,
    /// Where the scan found the agent.
    pub source: Option<String>,
}

/// A provider of actions: a source file, an MCP server or an API.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Tool {
    /// The tool's name.
    pub id: AgentName,
    #[serde(default)]
    protocol: Protocol,
    /// The actions that the tool offers.
    #[serde(default)]
    pub actions: Vec<ActionName>,
    /// Where the scan found the tool.
    pub source: Option<String>,
    /// `false` for a server whose tools could not be listed.
    pub listed: Option<bool>,
    /// The hash of the server's tool listing.
    pub digest: Option<String>,
    /// Whether to trust its `readOnlyHint` for an action that nothing else classifies.
    #[serde(default)]
    pub trust_annotations: bool,
    /// Whether calls to it go through `ep proxy`.
    #[serde(default)]
    pub gated: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Protocol {
    #[default]
    Local,
    Mcp,
    Openapi,
}

/// An action in the map.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MappedAction {
    /// The action's name at the gate.
    pub id: ActionName,
    pub(super) consequence: Option<Consequence>,
    pub(super) severity: Option<Severity>,
    pub(super) reversible: Option<bool>,
    pub(super) amount: Option<Figure>,
    pub(super) records_affected: Option<Figure>,
    pub(super) connected_workflows: Option<Figure>,
    /// What the tool's definition reveals about the action.
    #[serde(default)]
    pub annotations: Annotations,
    #[serde(default)]
    pub(super) measure: Measures,
    /// The operator's classification, which takes precedence over all others.
    pub r#override: Option<Override>,
    /// Where the scan found the action.
    pub source: Option<String>,
    /// Whether the action's source code calls `guard`.
    #[serde(default)]
    pub gated: bool,
}

/// Where to find an action's amount and record count in its arguments.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Measures {
    pub(super) amount: Option<Measure>,
    pub(super) records_affected: Option<Measure>,
}

/// A JSON pointer to a figure in the arguments, and an optional divisor such as 100 for cents.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Measure {
    pub(super) pointer: String,
    pub(super) divide_by: Option<NonZeroU64>,
}

/// An operator's own classification of an action. It is the only way to lower one.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Override {
    pub(super) consequence: Option<Consequence>,
    pub(super) severity: Option<Severity>,
    pub(super) reversible: Option<bool>,
    /// The operator's reason, which every scan report shows.
    pub reason: String,
}

/// A command that measures what an action would touch.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Probe {
    /// The program to run. It is started directly, without a shell.
    pub command: String,
    /// The program's arguments.
    #[serde(default)]
    pub args: Vec<String>,
    /// The environment variables that it inherits, besides `PATH`.
    #[serde(default)]
    pub env: Vec<String>,
}

/// The map's `policy` section.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub(crate) struct MapPolicy {
    pub(crate) require_approval_at_or_above: Severity,
    pub(crate) approval_thresholds: Thresholds,
    pub(super) max_hops: usize,
    pub(super) decay_per_hop: Score,
    pub(crate) decay_constant: Figure,
    pub(super) min_intermediate_trust: Score,
    pub(super) jurisdictions: BTreeMap<Consequence, Vec<String>>,
    pub(super) route_policy: RoutePolicy,
    pub(super) batch_limit: Figure,
    /// The most runs in one window, keyed by a severity or by `default`.
    pub(super) max_per_window: BTreeMap<String, NonZeroU32>,
    pub(super) window_seconds: u32,
    pub(crate) version: String,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Thresholds {
    pub(crate) amount: Option<Figure>,
}

impl Default for MapPolicy {
    fn default() -> Self {
        Self {
            require_approval_at_or_above: Severity::Critical,
            approval_thresholds: Thresholds::default(),
            max_hops: 6,
            decay_per_hop: Score::clamped(0.05),
            decay_constant: Figure(0.000_05),
            min_intermediate_trust: Score::default(),
            jurisdictions: BTreeMap::new(),
            route_policy: RoutePolicy::default(),
            batch_limit: Figure(25.0),
            max_per_window: BTreeMap::new(),
            window_seconds: 60,
            version: "local-v1".to_owned(),
        }
    }
}

impl Tool {
    /// Whether the tool is an external system, as opposed to the project's own code.
    pub fn is_external(&self) -> bool {
        self.protocol != Protocol::Local
    }
}

impl MappedAction {
    /// An action of which only the name is known.
    pub(super) fn named(id: ActionName) -> Self {
        Self {
            id,
            consequence: None,
            severity: None,
            reversible: None,
            amount: None,
            records_affected: None,
            connected_workflows: None,
            annotations: Annotations::default(),
            measure: Measures::default(),
            r#override: None,
            source: None,
            gated: false,
        }
    }
}
