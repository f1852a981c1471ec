//! Evaluates and ranks the paths to an action.
//!
//! The gate applies the same rules to the path of a real call.

use std::collections::{BTreeMap, HashMap};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::actor::Actor;
use super::classes::TrustRequirement;
use super::{Agent, Concern, Consequence, Figure, Map, Preview, Severity, TrustInputs};
use crate::base::Score;
use crate::trust::primitives::route::RouteInput;
use crate::trust::source::{DecayRate, TrustLevel};
use crate::trust::{Band, RuntimeDecision, TrustProvenance, rounded};
use crate::{ActionName, Digest, InputError, Timestamp};

/// The most agents to evaluate, summed over all the paths to one action.
const MAX_STEPS: usize = 200_000;

/// Past runs, keyed by a path's agents: the number that ended, and the number that did not succeed.
pub type History = BTreeMap<Vec<String>, (u32, u32)>;

/// Every path to an action, and the best of them.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Routing {
    /// The action's name.
    pub action: ActionName,
    /// Whether the map is an example, and does not describe a real project.
    pub example: bool,
    /// How much harm the action can do.
    pub severity: Severity,
    /// The class of consequence.
    pub consequence: Consequence,
    /// The time at which the paths were evaluated.
    pub at: Timestamp,
    /// The trust that a path needs.
    pub trust_required: f64,
    /// Whether a person must sign, whichever path is used.
    pub requires_approval: bool,
    /// The best admissible path.
    pub selected: Option<Candidate>,
    /// The paths with no rejection, best first.
    pub admissible: Vec<Candidate>,
    /// All the paths.
    pub candidates: Vec<Candidate>,
}

/// One path to an action, with its evaluation.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Candidate {
    /// The steps of `path`, joined by arrows.
    pub route_id: String,
    /// The principal, the agents, the tool and the action.
    pub path: Vec<String>,
    /// The agents on the path.
    pub agents: Vec<String>,
    /// The length of `path`.
    pub hops: usize,
    /// The lowest trust of any agent on the path, minus a penalty for each hand-off.
    pub effective_trust: f64,
    /// The trust of each agent.
    pub trust_states: Vec<TrustState>,
    /// The sum of the agents' latencies.
    pub latency_ms: Figure,
    /// The sum of the agents' costs.
    pub cost_units: Figure,
    /// The hash of the path's hops.
    pub route_hash: Digest,
    /// Whether the path has no rejections.
    pub admissible: bool,
    /// The reasons to reject the path.
    pub rejections: Vec<Concern>,
}

/// One agent's trust.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TrustState {
    /// The agent's name.
    pub agent: String,
    /// The score after decay.
    pub trust: f64,
    /// The band of that score.
    pub band: Band,
    /// What the score is based on.
    pub provenance: TrustProvenance,
    /// The time since the score was last set.
    pub evidence_age_seconds: Option<u64>,
}

impl Map {
    /// Evaluates every path to the action of `preview`. The result is advice, and enforces nothing.
    pub fn route(
        &self,
        preview: &Preview,
        target: Option<&str>,
        inputs: &TrustInputs<'_>,
        history: &History,
    ) -> Result<Routing, InputError> {
        let mut known = HashMap::new();
        let mut candidates = Vec::new();
        let mut steps = 0;
        for (agents, tool) in self.paths(&preview.action) {
            steps += agents.len();
            if steps > MAX_STEPS {
                return Err(InputError::new(format!(
                    "the paths to {} have more than {MAX_STEPS} steps in all",
                    preview.action
                )));
            }
            let actors = agents.iter().map(|agent| {
                known
                    .entry(&agent.id)
                    .or_insert_with(|| {
                        inputs.actor(agent.id.as_str(), Some(agent), &preview.action)
                    })
                    .clone()
            });
            candidates.push(self.evaluate_path(
                &Vec::from_iter(actors),
                Some(tool.id.as_str()),
                preview,
                target,
                inputs.now,
            )?);
        }

        let failure_rate = |path: &Candidate| match history.get(&path.agents) {
            Some(&(runs @ 2.., failures)) => f64::from(failures) / f64::from(runs),
            _ => 0.0,
        };
        let rank = |path: &Candidate| {
            [
                -path.effective_trust,
                failure_rate(path),
                path.latency_ms.0,
                path.cost_units.0,
                path.hops as f64,
            ]
        };
        let mut admissible =
            Vec::from_iter(candidates.iter().filter(|path| path.admissible).cloned());
        admissible.sort_by(|one, other| {
            (rank(one), &one.route_id)
                .partial_cmp(&(rank(other), &other.route_id))
                .unwrap_or(std::cmp::Ordering::Equal)
        });
        Ok(Routing {
            action: preview.action.clone(),
            example: self.is_example(),
            severity: preview.severity,
            consequence: preview.consequence,
            at: inputs.now,
            trust_required: preview.severity.trust_requirement().min_score,
            requires_approval: self.needs_approval(preview).is_some(),
            selected: admissible.first().cloned(),
            admissible,
            candidates,
        })
    }

    /// Why a person must sign the action, whichever agent asks for it.
    pub(crate) fn needs_approval(&self, preview: &Preview) -> Option<Concern> {
        let Preview { action, severity, label, .. } = preview;
        let policy = self.policy();
        let (code, why) = match policy.approval_thresholds.amount {
            _ if *severity >= policy.require_approval_at_or_above => {
                ("APPROVAL_REQUIRED", format!("it {label}, and is {severity}"))
            }
            Some(limit) if preview.financial_exposure >= limit => {
                ("APPROVAL_REQUIRED", format!("its amount is {limit} or more"))
            }
            _ if !preview.mapped => ("ACTION_NOT_MAPPED", format!("{action} is not in the map")),
            _ => return None,
        };
        Some(Concern::new(code, RuntimeDecision::Escalate, why))
    }

    /// How fast trust decays for an action of `severity`.
    pub(crate) fn decay_rate(&self, severity: Severity) -> DecayRate {
        DecayRate {
            constant: self.policy().decay_constant.0,
            tier: severity.trust_requirement().tier,
        }
    }

    /// Evaluates one path: its trust, and every reason to reject it.
    pub(crate) fn evaluate_path(
        &self,
        actors: &[Actor<'_>],
        tool: Option<&str>,
        preview: &Preview,
        target: Option<&str>,
        now: Timestamp,
    ) -> Result<Candidate, InputError> {
        let policy = self.policy();
        let action = preview.action.as_str();
        let levels = Vec::from_iter(
            actors.iter().map(|actor| actor.level(now, self.decay_rate(preview.severity))),
        );
        let hop_penalty = policy.decay_per_hop.get() * actors.len().saturating_sub(1) as f64;
        let after_hops = |lowest: f64| rounded((lowest - hop_penalty).max(0.0));
        let trust = after_hops(levels.iter().map(|level| level.score).fold(1.0, f64::min));
        let best = after_hops(actors.iter().map(Actor::ceiling).fold(1.0, f64::min));
        let agents = Vec::from_iter(actors.iter().map(|actor| actor.name.to_owned()));
        let path = [self.principal()]
            .into_iter()
            .chain(agents.iter().map(String::as_str))
            .chain(tool)
            .chain([action]);
        let path = Vec::from_iter(path.map(str::to_owned));

        let hop = |(name, level): (&String, &TrustLevel<'_>)| json!({ "subject": name, "issuer": self.principal(), "trustScore": Score::clamped(level.undecayed) });
        let route = RouteInput {
            route_id: path.join(">"),
            hops: agents.iter().zip(&levels).map(hop).collect(),
            max_hops: policy.max_hops,
            decay_per_hop: policy.decay_per_hop,
            min_intermediate_trust: policy.min_intermediate_trust,
            source_domain: "local".to_owned(),
            target_domain: "local".to_owned(),
            action: action.to_owned(),
            resource: target.unwrap_or(action).to_owned(),
            route_policy: policy.route_policy.clone(),
        };
        let mut rejections =
            Vec::from_iter(actors.iter().flat_map(|actor| self.restrictions(actor.name, preview)));
        rejections.extend(shortfalls(actors, &levels, trust, best, preview.severity, now));
        let (_, failures) = route.check();
        rejections.extend(
            failures
                .0
                .into_iter()
                .map(|each| Concern::new(each.code, RuntimeDecision::Deny, each.message)),
        );

        let sum = |of: fn(&Agent) -> Figure| {
            Figure(
                agents
                    .iter()
                    .filter_map(|name| self.agent(name))
                    .map(|agent| of(agent).0)
                    .sum::<f64>()
                    .abs()
                    .min(f64::MAX),
            )
        };
        let state = |(name, level): (&String, &TrustLevel<'_>)| TrustState {
            agent: name.clone(),
            trust: level.score,
            band: Band::of(level.score),
            provenance: level.provenance,
            evidence_age_seconds: level.since.map(|since| now.since(since).as_secs()),
        };
        Ok(Candidate {
            route_id: path.join(" -> "),
            hops: path.len(),
            effective_trust: trust,
            trust_states: agents.iter().zip(&levels).map(state).collect(),
            latency_ms: sum(|agent| agent.latency_ms),
            cost_units: sum(|agent| agent.cost_units),
            route_hash: route.hash()?,
            admissible: rejections.is_empty(),
            path,
            agents,
            rejections,
        })
    }

    /// The map's restrictions that an agent fails, whatever its trust: authority, jurisdiction and
    /// availability. A map with no agents does not restrict authority.
    fn restrictions(&self, name: &str, preview: &Preview) -> Vec<Concern> {
        let agent = self.agent(name);
        let action = preview.action.as_str();
        let has_authority = agent.map_or(self.agents().is_empty(), |agent| {
            agent.authority.iter().any(|each| each.covers(action))
        });
        let is_within = |allowed: &Vec<String>| {
            agent
                .and_then(|agent| agent.jurisdiction.as_ref())
                .is_some_and(|jurisdiction| allowed.contains(jurisdiction))
        };
        let checks = [
            (
                has_authority,
                "INSUFFICIENT_AUTHORITY",
                format!("the map gives {name} no authority for {action}"),
            ),
            (
                self.policy().jurisdictions.get(&preview.consequence).is_none_or(is_within),
                "JURISDICTION_INCOMPATIBLE",
                format!("{name} is not in a jurisdiction for {}", preview.consequence),
            ),
            (
                agent.is_none_or(|agent| agent.available != Some(false)),
                "AGENT_UNAVAILABLE",
                format!("{name} is marked unavailable"),
            ),
        ];
        checks
            .into_iter()
            .filter(|(holds, ..)| !holds)
            .map(|(_, code, message)| Concern::new(code, RuntimeDecision::Deny, message))
            .collect()
    }
}

/// The ways in which a path's trust falls short for `severity`. `best` is the highest trust that
/// attestations could give the path.
fn shortfalls(
    actors: &[Actor<'_>],
    levels: &[TrustLevel<'_>],
    trust: f64,
    best: f64,
    severity: Severity,
    now: Timestamp,
) -> Vec<Concern> {
    let TrustRequirement { min_score: required, max_age, .. } = severity.trust_requirement();
    let mut found = Vec::new();
    let mut has_a_score = true;
    for (actor, level) in actors.iter().zip(levels) {
        let name = actor.name;
        let problem = actor.claim_problem(level, now);
        has_a_score &= problem.is_none() && level.since.is_some();
        if let Some(problem) = problem {
            found.push(problem);
            continue;
        }
        match (level.since.map(|since| now.since(since)), max_age) {
            (None, _) if severity.is_protected() => found.push(Concern::unproven(name)),
            (Some(age), Some(limit)) if age > limit => {
                let message = format!(
                    "the evidence for {name} is {} s old, and {severity} allows {}",
                    age.as_secs(),
                    limit.as_secs()
                );
                found.push(Concern::new("STALE_EVIDENCE", RuntimeDecision::StepUp, message));
            }
            _ => {}
        }
    }
    if has_a_score && trust < required {
        let decision = Band::of(trust).decision().max(RuntimeDecision::StepUp);
        let message = format!("trust is {trust}, and {severity} needs {required}");
        found.push(Concern {
            is_out_of_reach: best < required,
            ..Concern::new("TRUST_BELOW_THRESHOLD", decision, message)
        });
    }
    found
}
