//! Computes an [`Assessment`] from the authenticated caller and the delegations that it holds.

use std::collections::BTreeSet;

use super::{Assessment, CONTRADICTED, Impact, PROBE_FAILED, TrustSummary};
use crate::base::Score;
use crate::base::visible::Quoted;
use crate::consequence::actor::Actor;
use crate::consequence::{
    Annotations, Concern, Map, Preview, PreviewRequest, ProbeResult, Severity, TrustInputs,
    classify,
};
use crate::delegation::{Delegation, DelegationChain};
use crate::trust::RuntimeDecision::{Allow, Deny, Escalate, StepUp, Throttle};
use crate::trust::language::TrustRule;
use crate::trust::primitives::isnad::{Attenuation, Isnad, Link, grade_of};
use crate::trust::source::{BaseScore, DecayRate, TrustLevel, TrustSource};
use crate::trust::{Band, ChainContinuity, ChainGrade, Rate, TrustProvenance, agent_of, rounded};
use crate::{ActionName, AgentName, Digest, Timestamp};

/// The inputs of an assessment: the operator's configuration, and the attestations.
#[derive(Debug, Clone, Copy)]
pub struct TrustConfig<'a> {
    /// The `.ttp` file's claims, and the attestations.
    pub inputs: TrustInputs<'a>,
    /// The hash of the `.ttp` file.
    pub file_digest: Option<Digest>,
    /// The map of consequences.
    pub map: Option<&'a Map>,
}

/// Collects the results of an assessment's checks.
struct Assessor<'a> {
    action: &'a ActionName,
    now: Timestamp,
    concerns: Vec<Concern>,
    rates: Vec<Rate>,
    /// The lowest score that any check saw.
    score: f64,
    thresholds: Vec<f64>,
}

/// The path of agents: each that delegated the work, from the root down, and then `caller`.
pub fn actors_in<'a>(
    caller: &'a AgentName,
    chain: Option<&'a DelegationChain>,
) -> Vec<&'a AgentName> {
    let makers =
        chain.into_iter().flat_map(|chain| chain.links().rev()).filter_map(Delegation::made_by);
    makers.chain([caller]).collect()
}

impl TrustConfig<'_> {
    /// Assesses an action by `caller`. `chain` is the delegation that the request names or uses.
    pub fn assess(
        &self,
        caller: &AgentName,
        chain: Option<&DelegationChain>,
        inquiry: &PreviewRequest<'_>,
    ) -> Assessment {
        let action = inquiry.action;
        let now = self.inputs.now;
        let mut assessor = Assessor {
            action,
            now,
            concerns: Vec::new(),
            rates: Vec::new(),
            score: 1.0,
            thresholds: Vec::new(),
        };
        let actors = self.actors(caller, chain, action);
        let claimants = actors.iter().filter_map(|actor| actor.trust_source.as_ref()?.claim());
        let names =
            actors.iter().map(|actor| actor.name).chain(claimants.map(|claim| &*claim.subject));
        let rated = names.map(|name| agent_of(name).to_owned()).collect();
        let mapped = self.map.map(|map| (map, map.preview(inquiry)));
        let decay_rate = mapped
            .as_ref()
            .map_or(DecayRate::default(), |(map, preview)| map.decay_rate(preview.severity));
        let levels = Vec::from_iter(actors.iter().map(|actor| actor.level(now, decay_rate)));

        let continuity = chain.map(|chain| assessor.check_chain(caller, chain));
        for (actor, level) in actors.iter().zip(&levels) {
            let rules = self
                .inputs
                .file
                .map(|file| file.rules_for(file.subject_of(actor.name), action.as_str(), None));
            match rules.filter(|rules| !rules.is_empty()) {
                Some(rules) => {
                    for rule in rules {
                        assessor.check_rule(rule, actor);
                    }
                }
                None if mapped.is_none() => assessor.check_band(actor, level),
                None => {}
            }
        }
        if let Some((map, preview)) = &mapped {
            assessor.check_consequence(map, preview, &actors, &levels);
        }
        assessor.check_contradictions(&actors, decay_rate);

        let lent = Vec::from_iter(
            actors
                .iter()
                .flat_map(|actor| &actor.trust_source)
                .flat_map(|trust_source| &trust_source.delegations)
                .map(|each| each.name.clone()),
        );
        let is_inferred = !lent.is_empty()
            && continuity.is_none_or(|found| found == ChainContinuity::ChainContinuous);
        let held = chain
            .into_iter()
            .flat_map(|chain| chain.links().rev())
            .map(|link| link.id().to_string());
        let trust = TrustSummary {
            score_bp: Score::clamped(assessor.score).basis_points(),
            required_bp: Score::clamped(assessor.thresholds.iter().copied().fold(0.0, f64::max))
                .basis_points(),
            band: Band::of(assessor.score),
            provenance: levels
                .iter()
                .map(|level| level.provenance)
                .min()
                .unwrap_or(TrustProvenance::Unproven),
            grade: assessor.concerns.iter().map(grade).max().unwrap_or(ChainGrade::TrustAccepted),
            continuity: if is_inferred {
                ChainContinuity::ChainInferred
            } else {
                continuity.unwrap_or(ChainContinuity::ChainContinuous)
            },
            attestation_refs: levels
                .iter()
                .flat_map(|level| &level.in_force)
                .map(|(attestation, _)| attestation.reference.clone())
                .collect(),
            delegation_refs: lent.into_iter().chain(held).collect(),
            policy_digest: self.file_digest,
        };
        Assessment {
            decision: assessor
                .concerns
                .iter()
                .map(|concern| concern.decision)
                .max()
                .unwrap_or(Allow),
            concerns: assessor.concerns,
            trust,
            consequence: mapped.map(|(map, preview)| Impact::of(preview, map.digest())),
            agents: actors.iter().map(|actor| actor.name.to_owned()).collect(),
            rated: if assessor.rates.is_empty() { BTreeSet::new() } else { rated },
            rates: assessor.rates,
            retry_after: None,
        }
    }

    /// Looks up the trust of each agent on the path.
    ///
    /// A delegation's `max_score` caps its holder's score. Under a signed grant, a holder with no
    /// trust of its own also borrows its delegator's, up to that cap.
    fn actors<'a>(
        &'a self,
        caller: &'a AgentName,
        chain: Option<&'a DelegationChain>,
        action: &ActionName,
    ) -> Vec<Actor<'a>> {
        let mut actors = Vec::<Actor<'a>>::new();
        let is_signed = chain.is_some_and(|chain| chain.root().grant().is_some());
        for name in actors_in(caller, chain) {
            let mut actor = self.inputs.actor(
                name.as_str(),
                self.map.and_then(|map| map.agent(name.as_str())),
                action,
            );
            let held = chain.and_then(|chain| chain.links().find(|link| link.agent() == name));
            if let Some((cap, trust_source)) =
                held.and_then(cap_of).zip(actor.trust_source.as_mut())
            {
                let has_none = matches!(trust_source.base, BaseScore::Nothing)
                    && trust_source.attestations.is_empty();
                let giver = actors.last().and_then(|giver| giver.trust_source.as_ref());
                let source = match giver {
                    Some(lent) if has_none && is_signed => lent,
                    _ => &*trust_source,
                };
                *trust_source = TrustSource { cap: source.cap.min(cap), ..source.clone() };
            }
            actors.push(actor);
        }
        actors
    }
}

impl Assessor<'_> {
    /// Checks that each delegation follows from the one before it, and covers the action.
    fn check_chain(&mut self, caller: &AgentName, chain: &DelegationChain) -> ChainContinuity {
        let action = self.action;
        let people = "the people who signed";
        let link = |link: &Delegation| Link {
            issuer: link.made_by().map_or(people, AgentName::as_str).to_owned(),
            subject: link.agent().to_string(),
            amount: cap_of(link).unwrap_or(1.0),
            scope: "*".parse().into_iter().filter(|_| link.limits().covers(action)).collect(),
            // A delegation is invalid at its expiry time, but a link is still valid then.
            expires_at: Timestamp::from_millis(link.limits().expires_at.millis() - 1).into(),
            proof_refs: None,
            transferable: link.limits().transferable,
            revoked: link.is_revoked(),
        };
        let isnad = Isnad {
            chain_id: None,
            root_authority: link(chain.root()).issuer,
            requested_action: action.to_string(),
            current_time: self.now.into(),
            links: chain.links().rev().map(link).collect(),
            caller: Some(caller.to_string()),
            max_length: None,
            min_link_trust: Score::default(),
            trusted_authorities: None,
            enforce_monotonic: false,
            attenuation: Attenuation::Min,
        };
        let (continuity, failures) = isnad.check();
        self.concerns.extend(failures.0.into_iter().map(|each| {
            Concern::new(
                each.code,
                Deny,
                format_args!("in its chain of delegations, {}", each.message),
            )
        }));
        continuity
    }

    /// Checks one agent against one rule of the `.ttp` file.
    fn check_rule(&mut self, rule: &TrustRule, actor: &Actor<'_>) {
        let name = actor.name;
        let label = Quoted(&rule.name);
        self.thresholds.push(rule.required);
        let found = match rule.evaluate(name, actor.trust_source.as_ref(), self.now) {
            Ok(found) => found,
            Err(error) => {
                return self.concerns.push(Concern::new(
                    error.code,
                    Deny,
                    format_args!("under {label}, {}", error.message),
                ));
            }
        };
        self.score = self.score.min(found.effective_score);
        self.rates.extend(rule.rate.or((found.decision == Throttle).then_some(Rate::DEFAULT)));
        let code = if found.expires_at.is_some_and(|end| end < self.now) {
            Concern::EXPIRED.to_owned()
        } else {
            found.result.to_string()
        };
        let message = format!(
            "{label} needs a trust of {}, and {name} has {}: {}",
            found.required_score, found.effective_score, found.reason
        );
        let concern = Concern {
            is_out_of_reach: actor.trust_source.is_some() && actor.ceiling() < rule.required,
            ..Concern::new(code, found.decision, message)
        };
        if found.decision != Allow {
            self.concerns.push(concern);
        }
    }

    /// Checks an agent by the band of its score, when neither a rule nor a map sets a threshold.
    fn check_band(&mut self, actor: &Actor<'_>, level: &TrustLevel<'_>) {
        let name = actor.name;
        let score = level.score;
        let band = Band::of(level.score);
        self.score = self.score.min(score);
        let concern = actor.claim_problem(level, self.now).or_else(|| match level.since {
            None => classify(self.action.as_str(), &Annotations::default())
                .severity
                .is_protected()
                .then(|| Concern::unproven(name)),
            Some(_) => (band != Band::Active).then(|| {
                Concern::new(
                    "TRUST_BELOW_THRESHOLD",
                    band.decision(),
                    format_args!("the trust of {name} is {score}, which is {band}"),
                )
            }),
        });
        if let Some(concern) = concern {
            if concern.decision == Throttle {
                self.rates.push(Rate::DEFAULT);
            }
            self.concerns.push(concern);
        }
    }

    /// Checks the path against what the map requires for the action's severity.
    fn check_consequence(
        &mut self,
        map: &Map,
        preview: &Preview,
        actors: &[Actor<'_>],
        levels: &[TrustLevel<'_>],
    ) {
        let severity = preview.severity;
        self.thresholds.push(severity.trust_requirement().min_score);
        match map.evaluate_path(actors, None, preview, None, self.now) {
            Ok(path) => {
                self.score = self.score.min(path.effective_trust);
                self.concerns.extend(path.rejections);
            }
            Err(error) => self.concerns.push(Concern::new("ROUTE_INVALID", Deny, error)),
        }
        self.concerns.extend(map.needs_approval(preview));
        let declared = actors
            .iter()
            .zip(levels)
            .find(|(_, level)| level.provenance == TrustProvenance::Declared);
        if severity >= Severity::High
            && let Some((Actor { name, .. }, _)) = declared
        {
            let message = format!("it is {severity}, and the trust of {name} is only declared");
            self.concerns.push(Concern::new("TRUST_NOT_ATTESTED", Escalate, message));
        }
        let probed =
            preview.probe.clone().or(map.probe(self.action).map(|_| ProbeResult::not_run()));
        if let Some(ProbeResult::Failed(why)) = probed {
            let message = format!("its probe measured nothing: {why}");
            self.concerns.push(Concern::new(PROBE_FAILED, Escalate, message));
        }
        if let Some(rate) = map.rate(severity) {
            self.concerns.push(Concern::new(
                "RATE_LIMITED",
                Throttle,
                format_args!("it may run {rate}"),
            ));
            self.rates.push(rate);
        }
    }

    /// Raises a concern if issuers put an agent on both sides of a threshold. If no threshold is
    /// set, the edges of the bands are used.
    fn check_contradictions(&mut self, actors: &[Actor<'_>], decay_rate: DecayRate) {
        for Actor { name, trust_source, .. } in actors {
            let level = trust_source
                .as_ref()
                .map(|trust_source| trust_source.level(self.now, None, decay_rate));
            let scores =
                level.iter().flat_map(|level| &level.in_force).map(|(_, score)| rounded(*score));
            let low = scores.clone().fold(1.0, f64::min);
            let high = scores.fold(0.0, f64::max);
            let disagree = match self.thresholds.as_slice() {
                [] => Band::of(low) < Band::of(high),
                thresholds => thresholds.iter().any(|bar| low < *bar && *bar <= high),
            };
            if disagree {
                let message = format!("issuers put {name} at both {low} and {high}");
                self.concerns.push(Concern::new(CONTRADICTED, Escalate, message));
            }
        }
    }
}

fn cap_of(link: &Delegation) -> Option<f64> {
    link.limits().max_score_bp.map(|points| f64::from(points) / 1e4)
}

/// The chain grade that `concern` implies. A concern about the action, and not its agents, does not
/// lower the grade.
fn grade(concern: &Concern) -> ChainGrade {
    match (concern.code.as_str(), concern.decision) {
        ("APPROVAL_REQUIRED" | "ACTION_NOT_MAPPED" | "TRUST_NOT_ATTESTED" | PROBE_FAILED, _)
        | (_, Allow) => ChainGrade::TrustAccepted,
        (CONTRADICTED, _) => ChainGrade::TrustContradicted,
        (Concern::UNPROVEN, _) => ChainGrade::TrustUnknown,
        (_, Throttle) => ChainGrade::TrustAcceptedWithControls,
        ("TRUST_BELOW_THRESHOLD" | "TRUST_PROOF_INSUFFICIENT", _) | (_, StepUp | Escalate) => {
            ChainGrade::TrustReviewRecommended
        }
        (code, Deny) => grade_of(code),
    }
}
