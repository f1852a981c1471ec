//! The assessment of a request: its agents' trust, its chain of delegations and its consequence.
//!
//! An assessment can add a requirement to the policy's, but never remove one.

mod assess;

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::assess::{TrustConfig, actors_in};
use crate::base::json::Object;
use crate::base::visible::Quoted;
use crate::consequence::{Concern, Consequence, Figure, Preview, ProbeResult, Severity};
use crate::trust::{Band, ChainContinuity, ChainGrade, Rate, RuntimeDecision, TrustProvenance};
use crate::{Code, Digest, Json, Refusal, Timestamp, object};

/// The assessment of a request's trust, chain of delegations and consequence.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Assessment {
    /// The most restrictive of the concerns' decisions.
    pub decision: RuntimeDecision,
    /// The problems that were found. Each must be cleared separately.
    pub concerns: Vec<Concern>,
    /// The trust of the agents on the path.
    pub trust: TrustSummary,
    /// What the action can cause, if there is a map.
    pub consequence: Option<Impact>,
    /// The path: each agent that delegated the work, and then the one that made the request.
    pub agents: Vec<String>,
    /// The rate limits that apply.
    pub rates: Vec<Rate>,
    /// The agents whose runs count against those limits: each on the path, and each whose trust
    /// claim is used.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub rated: BTreeSet<String>,
    /// If a rate limit is exceeded, the seconds until the action may run.
    pub retry_after: Option<u64>,
}

/// The trust of the agents on a path. Scores are basis points, from 0 to 10,000.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TrustSummary {
    /// The lowest score on the path.
    pub score_bp: u16,
    /// The highest threshold that applies.
    pub required_bp: u16,
    /// The band of the score.
    pub band: Band,
    /// The weakest source of any agent's trust.
    pub provenance: TrustProvenance,
    /// The chain's grade.
    pub grade: ChainGrade,
    /// Whether each delegation follows from the one before it.
    pub continuity: ChainContinuity,
    /// The attestations that back it.
    pub attestation_refs: Vec<String>,
    /// The delegations on the path.
    pub delegation_refs: Vec<String>,
    /// The hash of the `.ttp` file.
    pub policy_digest: Option<Digest>,
}

/// What an action can cause: the part of a preview that approvers sign.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Impact {
    /// The kind of consequence.
    pub class: Consequence,
    /// How bad it can be.
    pub severity: Severity,
    /// Whether it can be undone.
    pub reversible: bool,
    /// Why the action has this class.
    pub rule: String,
    /// The blast radius, from 0 to 100.
    pub blast_score: u8,
    /// How many records it touches.
    pub records_affected: Figure,
    /// How much money it moves.
    pub amount: Figure,
    /// The result of the action's probe.
    pub probe: Option<ProbeResult>,
    /// The hash of the map.
    pub map_digest: Digest,
}

const CONTRADICTED: &str = "TRUST_CONTRADICTED";
const PROBE_FAILED: &str = "PROBE_FAILED";

impl Assessment {
    /// Sets `retry_after` if a rate limit is exceeded. `nth_last` gives the time of an agent's
    /// `n`th latest run of the action.
    pub fn apply_rate_limits<E>(
        &mut self,
        now: Timestamp,
        mut nth_last: impl FnMut(&str, u32) -> Result<Option<Timestamp>, E>,
    ) -> Result<(), E> {
        for agent in &self.rated {
            for rate in &self.rates {
                let Some(oldest) = nth_last(agent, rate.count)? else { continue };
                let free_at = oldest + std::time::Duration::from_millis(rate.millis);
                if now < free_at {
                    let wait = free_at.since(now).as_secs_f64().ceil() as u64;
                    self.retry_after = self.retry_after.max(Some(wait));
                }
            }
        }
        Ok(())
    }

    /// The step-up or rate limit that holds the request back, whoever has signed.
    pub(crate) fn hold(&self) -> Option<Refusal> {
        let throttled = |seconds| {
            Code::Throttled.because(format!(
                "this agent is over its rate for the action, for {seconds} s more"
            ))
        };
        self.reasons_for(RuntimeDecision::StepUp)
            .map(|why| Code::StepUp.because(why))
            .or(self.retry_after.map(throttled))
    }

    /// The messages of the concerns that call for `decision`, joined. `None` if there are none.
    pub(crate) fn reasons_for(&self, decision: RuntimeDecision) -> Option<String> {
        let concerns = self.concerns.iter().filter(|concern| concern.decision == decision);
        concerns
            .map(|each| format!("{} ({})", each.message, each.code))
            .reduce(|all, one| format!("{all}; {one}"))
    }

    /// The result of the action's probe.
    pub fn probed(&self) -> Option<&ProbeResult> {
        self.consequence.as_ref()?.probe.as_ref()
    }

    /// Whether this assessment has no risk beyond the one that approvers were `shown`.
    ///
    /// Trust that has decayed since does not count. It calls for a new attestation, not new
    /// signatures.
    pub(crate) fn is_no_worse_than(&self, shown: Option<&Self>) -> bool {
        let has = |assessment: &Self, code| {
            assessment.concerns.iter().any(|concern| concern.code == code)
        };
        let is_new = |code| has(self, code) && !shown.is_some_and(|shown| has(shown, code));
        let is_larger =
            match (&self.consequence, shown.and_then(|shown| shown.consequence.as_ref())) {
                (Some(now), Some(then)) => {
                    now.severity > then.severity
                        || then.reversible && !now.reversible
                        || now.amount > then.amount
                        || now.records_affected > then.records_affected
                }
                (Some(_), None) => self.decision == RuntimeDecision::Escalate,
                (None, _) => false,
            };
        !is_larger && ![CONTRADICTED, PROBE_FAILED].into_iter().any(is_new)
    }

    /// The members that go into the ledger, the signed contexts and the receipt.
    pub(crate) fn to_json(&self) -> Object {
        let impact = self.consequence.as_ref().map(|impact| {
            let Impact {
                class,
                severity,
                reversible,
                blast_score,
                records_affected,
                amount,
                probe,
                map_digest,
                ..
            } = impact;
            object! {
                "amount": amount.to_string(),
                "blast_score": u64::from(*blast_score),
                "class": class.to_string(),
                "map_digest": map_digest,
                "measured": matches!(probe, Some(ProbeResult::Measured(_))),
                "records_affected": records_affected.to_string(),
                "reversible": *reversible,
                "severity": severity.to_string(),
            }
        });
        object! { "route": object! { "agents": Json::from_iter(&self.agents) } }
            .with_some("concerns", Json::from_serialize(&self.concerns).ok())
            .with_some("consequence", impact)
            .with_some("trust", Json::from_serialize(&self.trust).ok())
    }

    /// The assessment as labelled lines, for a person.
    pub fn describe(&self) -> Vec<(&'static str, String)> {
        let mut lines = Vec::new();
        let trust = &self.trust;
        if let Some(impact) = &self.consequence {
            let undoing =
                if impact.reversible { "It can be undone" } else { "It CANNOT be undone" };
            lines.push((
                "Effect",
                format!(
                    "{}: it {} ({}). {undoing}",
                    impact.severity,
                    impact.class.label(),
                    impact.class
                ),
            ));
            lines.push(("Because", impact.rule.clone()));
            let source = if matches!(impact.probe, Some(ProbeResult::Measured(_))) {
                "as a probe measured"
            } else {
                "as declared"
            };
            let records = impact.records_affected;
            let amount = impact.amount;
            let scale = match (records.0 > 0.0, amount.0 > 0.0) {
                (true, true) => format!("{records} records, and an amount of {amount}, {source}"),
                (true, false) => format!("{records} records, {source}"),
                (false, true) => format!("An amount of {amount}, {source}"),
                (false, false) => "No figure is known".to_owned(),
            };
            lines.push(("Scale", format!("{scale}. Blast radius {} of 100", impact.blast_score)));
        }
        let score = |points: u16| f64::from(points) / 1e4;
        lines.push(("Path", self.agents.join(" → ")));
        lines.push((
            "Trust",
            format!(
                "{} ({}, {}), where {} is needed",
                score(trust.score_bp),
                trust.band,
                trust.provenance,
                score(trust.required_bp)
            ),
        ));
        lines.push(("Chain", format!("{}, {}", trust.grade, trust.continuity)));
        lines.extend(
            trust.attestation_refs.iter().map(|name| ("Attested", Quoted(name).to_string())),
        );
        lines
            .extend(trust.delegation_refs.iter().map(|name| ("Through", Quoted(name).to_string())));
        lines.extend(self.concerns.iter().map(|concern| ("Concern", concern.to_string())));
        lines
    }

    /// The labelled hashes of the `.ttp` file and the map, which signatures also cover.
    pub fn digests(&self) -> impl Iterator<Item = (&'static str, Digest)> {
        let of_map = self.consequence.as_ref().map(|impact| ("Map hash", impact.map_digest));
        self.trust.policy_digest.map(|digest| ("Trust hash", digest)).into_iter().chain(of_map)
    }
}

impl Impact {
    fn of(preview: Preview, map_digest: Digest) -> Self {
        Self {
            class: preview.consequence,
            severity: preview.severity,
            reversible: preview.reversible,
            rule: preview.rule,
            blast_score: preview.blast_radius.score,
            records_affected: preview.records_affected,
            amount: preview.financial_exposure,
            probe: preview.probe,
            map_digest,
        }
    }
}
