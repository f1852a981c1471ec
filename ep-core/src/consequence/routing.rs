//! Evaluates and ranks the paths to an action. The gate applies the same rules to the path of a
//! real call.

use std::collections::{BTreeMap, HashMap};
use std::fmt::{self, Display};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Agent, Consequence, Figure, Map, Preview, Severity};
use crate::base::Score;
use crate::trust::credit::{Basis, Credit, Fading, Level};
use crate::trust::primitives::route::Route;
use crate::trust::{Attestations, Band, RuntimeDecision, TrustFile, TrustProvenance, rounded};
use crate::{ActionName, Digest, InputError, Timestamp};

const MAX_STEPS: usize = 200_000;

/// Past runs, keyed by a path's agents: the number that ended, and the number that did not succeed.
pub type History = BTreeMap<Vec<String>, (u32, u32)>;

/// Everything from which agents' trust is computed.
#[derive(Debug, Clone, Copy)]
pub struct TrustInputs<'a> {
    /// The time at which trust is computed.
    pub now: Timestamp,
    /// When the map's declared scores were last confirmed.
    pub mapped_at: Timestamp,
    /// The trust file. Its claims replace the map's declared scores.
    pub file: Option<&'a TrustFile>,
    /// Verified attestations, which update both claimed and declared scores.
    pub vouches: &'a Attestations,
}

/// A reason to refuse, hold or throttle an action.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Concern {
    /// A stable code for programs to match on, such as `STALE_EVIDENCE`.
    pub code: String,
    /// The decision that this concern calls for.
    pub decision: RuntimeDecision,
    /// A description for people.
    pub message: String,
    /// Whether the claim, or a cap on it, is below the threshold, so that no attestation can clear
    /// the concern.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_out_of_reach: bool,
}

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

/// An agent on a path.
#[derive(Clone)]
pub(crate) struct Actor<'a> {
    pub(crate) name: &'a str,
    /// `None` if the trust file gives the agent trust, but not for this action.
    pub(crate) credit: Option<Credit<'a>>,
    /// The issuers whose attestations every rule for the action accepts. `None` if no rule
    /// restricts them.
    heard: Option<Vec<String>>,
}

impl<'a> TrustInputs<'a> {
    pub(crate) fn actor(
        &self,
        name: &'a str,
        mapped: Option<&Agent>,
        action: &ActionName,
    ) -> Actor<'a> {
        let claimed = self.file.and_then(|file| {
            Some((file, file.subject_of(name).filter(|subject| file.speaks_of(subject))?))
        });
        let declared = mapped.and_then(|agent| {
            let as_of =
                self.mapped_at.millis().saturating_sub((agent.evidence_age_seconds.0 * 1e3) as i64);
            Some(Basis::Declared(agent.trust?.get(), Timestamp::from_millis(as_of)))
        });
        let credit = match claimed {
            Some((file, subject)) => {
                file.credit_for((subject, action.as_str()), (self.now, None), self.vouches)
            }
            None => Some(Credit::new(declared.unwrap_or(Basis::Nothing), name, self.vouches)),
        };
        let rules =
            self.file.map(|file| file.rules_for(file.subject_of(name), action.as_str(), None));
        let heard = (rules.into_iter().flatten())
            .filter_map(|rule| rule.allowed_issuers.clone())
            .reduce(|all, more| all.into_iter().filter(|issuer| more.contains(issuer)).collect());
        Actor { name, credit, heard }
    }
}

impl<'a> Actor<'a> {
    pub(crate) fn level(&self, now: Timestamp, fading: Fading) -> Level<'a> {
        let nothing = || Level {
            score: 0.0,
            undecayed: 0.0,
            since: None,
            provenance: TrustProvenance::Unproven,
            backing: Vec::new(),
        };
        self.credit
            .as_ref()
            .map_or_else(nothing, |credit| credit.level(now, self.heard.as_deref(), fading))
    }

    /// The highest score that an attestation can give this agent.
    pub(crate) fn ceiling(&self) -> f64 {
        let of =
            |credit: &Credit<'_>| credit.claim().map_or(1.0, |claim| claim.score).min(credit.cap);
        self.credit.as_ref().map_or(0.0, of)
    }

    /// Why the agent's claim cannot be used at `now`. `None` if it can be, or if the agent's trust
    /// does not come from a claim.
    pub(crate) fn lapse(&self, level: &Level<'_>, now: Timestamp) -> Option<Concern> {
        use RuntimeDecision::{Deny, StepUp};
        let name = self.name;
        let Some(credit) = &self.credit else {
            return Some(Concern::new(
                "INSUFFICIENT_AUTHORITY",
                Deny,
                format_args!("the action is outside the scope of the claim of {name}"),
            ));
        };
        let claim = credit.claim()?;
        let (code, decision, words) = match level.since {
            None => ("STALE_EVIDENCE", StepUp, "has no issue time"),
            Some(since) if now < since => ("TRUST_PROOF_INVALID", Deny, "is not yet valid"),
            _ if claim.expires_at.is_some_and(|end| end < now) => {
                (Concern::EXPIRED, StepUp, "has expired")
            }
            _ if claim.curve.as_ref().is_some_and(|curve| !curve.is_supported()) => {
                ("UNSUPPORTED_DECAY_MODEL", Deny, "has an unsupported decay model")
            }
            _ => return None,
        };
        Some(Concern::new(code, decision, format_args!("the claim of {name} {words}")))
    }
}

impl Map {
    /// Evaluates every path to the action of `preview`. The result is advice, and enforces nothing.
    pub fn route(
        &self,
        preview: &Preview,
        target: Option<&str>,
        footings: &TrustInputs<'_>,
        history: &History,
    ) -> Result<Routing, InputError> {
        let (mut known, mut candidates, mut steps) = (HashMap::new(), Vec::new(), 0);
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
                        footings.actor(agent.id.as_str(), Some(agent), &preview.action)
                    })
                    .clone()
            });
            candidates.push(self.judge(
                &Vec::from_iter(actors),
                Some(tool.id.as_str()),
                preview,
                target,
                footings.now,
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
            at: footings.now,
            trust_required: preview.severity.bar().0,
            requires_approval: self.needs_approval(preview).is_some(),
            selected: admissible.first().cloned(),
            admissible,
            candidates,
        })
    }

    /// Why a person must sign the action, whichever agent asks for it.
    pub(crate) fn needs_approval(&self, preview: &Preview) -> Option<Concern> {
        let (Preview { action, severity, label, .. }, policy) = (preview, self.policy());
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

    pub(crate) fn fading(&self, severity: Severity) -> Fading {
        Fading { constant: self.policy().decay_constant.0, tier: severity.bar().2 }
    }

    pub(crate) fn judge(
        &self,
        actors: &[Actor<'_>],
        tool: Option<&str>,
        preview: &Preview,
        target: Option<&str>,
        now: Timestamp,
    ) -> Result<Candidate, InputError> {
        let (policy, action) = (self.policy(), preview.action.as_str());
        let levels = Vec::from_iter(
            actors.iter().map(|actor| actor.level(now, self.fading(preview.severity))),
        );
        let toll = policy.decay_per_hop.get() * actors.len().saturating_sub(1) as f64;
        let [trust, best] = [
            levels.iter().map(|level| level.score).fold(1.0, f64::min),
            actors.iter().map(Actor::ceiling).fold(1.0, f64::min),
        ]
        .map(|lowest| rounded((lowest - toll).max(0.0)));
        let agents = Vec::from_iter(actors.iter().map(|actor| actor.name.to_owned()));
        let path = [self.principal()]
            .into_iter()
            .chain(agents.iter().map(String::as_str))
            .chain(tool)
            .chain([action]);
        let path = Vec::from_iter(path.map(str::to_owned));

        let hop = |(name, level): (&String, &Level<'_>)| json!({ "subject": name, "issuer": self.principal(), "trustScore": Score::clamped(level.undecayed) });
        let route = Route {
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
            Vec::from_iter(actors.iter().flat_map(|actor| self.unfitness(actor.name, preview)));
        rejections.extend(shortfalls(actors, &levels, (trust, best), preview.severity, now));
        rejections.extend(
            route
                .check()
                .1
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
        let state = |(name, level): (&String, &Level<'_>)| TrustState {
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
    fn unfitness(&self, name: &str, preview: &Preview) -> Vec<Concern> {
        let (agent, action) = (self.agent(name), preview.action.as_str());
        let has_authority = agent.map_or(self.agents().is_empty(), |agent| {
            agent.authority.iter().any(|each| each.covers(action))
        });
        let is_within = |places: &Vec<String>| {
            agent
                .and_then(|agent| agent.jurisdiction.as_ref())
                .is_some_and(|place| places.contains(place))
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
            .map(|(_, code, words)| Concern::new(code, RuntimeDecision::Deny, words))
            .collect()
    }
}

/// The ways in which a path's trust falls short for `severity`. `best` is the highest trust that
/// attestations could give the path.
fn shortfalls(
    actors: &[Actor<'_>],
    levels: &[Level<'_>],
    (trust, best): (f64, f64),
    severity: Severity,
    now: Timestamp,
) -> Vec<Concern> {
    let ((required, oldest, _), mut found, mut has_a_score) = (severity.bar(), Vec::new(), true);
    for (actor, level) in actors.iter().zip(levels) {
        let (name, lapse) = (actor.name, actor.lapse(level, now));
        has_a_score &= lapse.is_none() && level.since.is_some();
        found.extend(lapse.or_else(|| match level.since.map(|since| now.since(since)) {
            None => severity.is_protected().then(|| Concern::unproven(name)),
            Some(age) => oldest.filter(|limit| age > *limit).map(|limit| {
                let words = format!(
                    "the evidence for {name} is {} s old, and {severity} allows {}",
                    age.as_secs(),
                    limit.as_secs()
                );
                Concern::new("STALE_EVIDENCE", RuntimeDecision::StepUp, words)
            }),
        }));
    }
    if has_a_score && trust < required {
        let decision = Band::of(trust).decision().max(RuntimeDecision::StepUp);
        let words = format!("trust is {trust}, and {severity} needs {required}");
        found.push(Concern {
            is_out_of_reach: best < required,
            ..Concern::new("TRUST_BELOW_THRESHOLD", decision, words)
        });
    }
    found
}

impl Concern {
    /// The code for an expired claim, which no attestation can renew.
    pub(crate) const EXPIRED: &str = "CLAIM_EXPIRED";
    pub(crate) const UNPROVEN: &str = "TRUST_UNPROVEN";

    pub(crate) fn new(
        code: impl Display,
        decision: RuntimeDecision,
        message: impl Display,
    ) -> Self {
        Self {
            code: code.to_string(),
            decision,
            message: message.to_string(),
            is_out_of_reach: false,
        }
    }

    pub(crate) fn unproven(name: &str) -> Self {
        Self::new(
            Self::UNPROVEN,
            RuntimeDecision::Escalate,
            format_args!("nothing vouches for {name}"),
        )
    }

    /// What would clear this concern, as a phrase.
    pub fn remedy(&self) -> &'static str {
        match (self.code.as_str(), self.decision) {
            (Self::EXPIRED, _) => "a new claim, applied by the operator",
            (_, RuntimeDecision::Allow | RuntimeDecision::Throttle) => "time",
            (_, RuntimeDecision::Escalate) => "a person's signature on this very action",
            _ if self.is_out_of_reach => {
                "a higher claim or cap, or a lower threshold, from the operator"
            }
            (_, RuntimeDecision::StepUp)
            | ("TRUST_BELOW_THRESHOLD" | "TRUST_PROOF_INSUFFICIENT", _) => "a fresh attestation",
            (code, _) if code.starts_with("ISNAD") => {
                "a delegation that is in force and covers it, from transferable ones"
            }
            _ => "a change to the map or the trust file, by the operator",
        }
    }
}

impl Display for Concern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}: {})", self.message, self.code, self.decision)
    }
}
