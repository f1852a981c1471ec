//! `pctr.json`, as it is written.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Annotations, Consequence, Figure, Severity};
use crate::base::Score;
use crate::trust::Pattern;
use crate::trust::primitives::route::RoutePolicy;
use crate::{ActionName, AgentName};

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Document {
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

/// Someone who acts.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Agent {
    /// Its name at the gate.
    pub id: AgentName,
    /// What it is built on.
    pub framework: Option<String>,
    /// Without this, a claim or an attestation, it is unproven.
    pub trust: Option<Score>,
    /// How old the grounds for that were when the map was applied.
    #[serde(default)]
    pub evidence_age_seconds: Figure,
    /// What it may do, itself or through others.
    #[serde(default)]
    pub authority: Vec<Pattern>,
    /// The tools that it can call.
    #[serde(default)]
    pub tools: Vec<AgentName>,
    /// The agents that it hands work to.
    #[serde(default)]
    pub delegates_to: Vec<AgentName>,
    /// Whether paths start at it. By default they do, unless another delegates to it.
    pub entry: Option<bool>,
    /// Where it runs.
    pub jurisdiction: Option<String>,
    /// With `false`, no path may pass through it.
    pub available: Option<bool>,
    /// Among paths that are equally trusted, the quicker wins.
    #[serde(default)]
    pub latency_ms: Figure,
    /// And then the cheaper.
    #[serde(default)]
    pub cost_units: Figure,
    /// Where it was found.
    pub source: Option<String>,
}

/// A source file, an MCP server or an API.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Tool {
    /// Its name.
    pub id: AgentName,
    #[serde(default)]
    protocol: Protocol,
    /// What can be done with it.
    #[serde(default)]
    pub actions: Vec<ActionName>,
    /// Where it was found.
    pub source: Option<String>,
    /// `false` for a server whose tools are not known.
    pub listed: Option<bool>,
    /// The hash of its listing.
    pub digest: Option<String>,
    /// Whether its `readOnlyHint` is believed, for an action that nothing else classifies.
    #[serde(default)]
    pub trust_annotations: bool,
    /// Whether it is reached by way of `ep proxy`.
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

/// Something that can be done.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MappedAction {
    /// Its name at the gate.
    pub id: ActionName,
    pub(super) consequence: Option<Consequence>,
    pub(super) severity: Option<Severity>,
    pub(super) reversible: Option<bool>,
    pub(super) amount: Option<Figure>,
    pub(super) records_affected: Option<Figure>,
    pub(super) connected_workflows: Option<Figure>,
    /// What its definition gives away.
    #[serde(default)]
    pub annotations: Annotations,
    #[serde(default)]
    pub(super) measure: Measures,
    /// The operator's ruling, which replaces all else.
    pub r#override: Option<Override>,
    /// Where it was found.
    pub source: Option<String>,
    /// Whether its source calls `guard`.
    #[serde(default)]
    pub gated: bool,
}

/// Where an action's figures are, among its arguments.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Measures {
    pub(super) amount: Option<Measure>,
    pub(super) records_affected: Option<Measure>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Measure {
    pub(super) pointer: String,
    pub(super) divide_by: Option<NonZeroU64>,
}

/// The one way to lower a classification.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Override {
    pub(super) consequence: Option<Consequence>,
    pub(super) severity: Option<Severity>,
    pub(super) reversible: Option<bool>,
    /// Every scan shows it.
    pub reason: String,
}

/// A command that measures what an action would touch.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Probe {
    /// The program. No shell reads it.
    pub command: String,
    /// Its arguments.
    #[serde(default)]
    pub args: Vec<String>,
    /// The variables that it inherits, besides `PATH`.
    #[serde(default)]
    pub env: Vec<String>,
}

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
    /// By severity, or `default`.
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
    /// Whether it is a system apart from the project.
    pub fn is_external(&self) -> bool {
        self.protocol != Protocol::Local
    }
}

impl MappedAction {
    pub(super) fn named(id: ActionName) -> Self {
        let (consequence, severity, reversible, amount, records_affected, connected_workflows) =
            Default::default();
        let (annotations, measure, r#override, source, gated) = Default::default();
        Self {
            id,
            consequence,
            severity,
            reversible,
            amount,
            records_affected,
            connected_workflows,
            annotations,
            measure,
            r#override,
            source,
            gated,
        }
    }
}
