//! Evaluates a subject's trust against the rules of a trust file.

use schemars::JsonSchema;
use serde::Serialize;

use super::language::TrustRule;
use super::source::{BaseScore, DecayRate, TrustSource};
use super::{
    Attestations, Band, RuntimeDecision, TrustError, TrustErrorCode as Code, TrustFile, rounded,
};
use crate::Timestamp;
use crate::base::macros::string_enum;
use crate::base::pattern;
use crate::base::visible::Quoted;

/// The input of [`TrustFile::evaluate`].
#[derive(Debug, Clone, Copy)]
pub struct TrustQuery<'a> {
    /// The subject, as the file names it.
    pub subject: &'a str,
    /// The time at which to evaluate.
    pub at: Timestamp,
    /// The time of issue to use for a claim that has none.
    pub issued_at: Option<Timestamp>,
    /// The action to evaluate for. If it is given, scopes, contexts and delegations apply, as they
    /// always do at the gate.
    pub action: Option<&'a str>,
    /// The resource acted on. If absent, every context for the action applies.
    pub resource: Option<&'a str>,
}

/// The result of evaluating a subject's trust against a rule.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct TrustEvaluation {
    /// The subject that was evaluated.
    pub subject: String,
    /// The score after decay, or 0 if the claim is invalid or has expired.
    pub effective_score: f64,
    /// The rule's threshold.
    pub required_score: f64,
    /// Whether the claim satisfies the rule.
    pub result: ProofResult,
    /// The reason for the result.
    pub reason: &'static str,
    /// The rule's proof mode.
    pub proof_mode: String,
    /// The time of the evaluation.
    pub evaluated_at: Timestamp,
    /// When the claim expires.
    pub expires_at: Option<Timestamp>,
    /// Always null.
    pub receipt_hash_optional: Option<String>,
    /// The band of the effective score.
    pub band: Band,
    /// The decision that a gate would make.
    pub decision: RuntimeDecision,
    /// The name of the proof or policy that decided.
    pub rule: String,
}

string_enum! {
    "SCREAMING_SNAKE_CASE";

    /// Whether a claim satisfies a rule.
    ProofResult {
        /// The score meets the threshold.
        TrustProofValid,
        /// The score is below the threshold.
        TrustProofInsufficient,
        /// The claim has expired, or is older than the rule allows.
        TrustProofExpired,
        /// The claim cannot be used: it is undated, not yet valid, out of scope, or from an issuer
        /// that is not allowed.
        TrustProofInvalid,
    }
}

impl TrustFile {
    /// Evaluates every rule that applies, and returns the most restrictive result.
    pub fn evaluate(
        &self,
        query: &TrustQuery<'_>,
        attestations: &Attestations,
    ) -> Result<TrustEvaluation, TrustError> {
        let TrustQuery { subject, at, issued_at, action, resource } = *query;
        let missing = |code: Code, what| code.because(format_args!("{} {what}", Quoted(subject)));
        if !self.subjects.contains(subject) {
            return Err(missing(Code::MissingSubject, "is not declared"));
        }
        let (trust_source, rules) = match action {
            Some(action) => (
                self.source_for(subject, action, at, issued_at, attestations),
                self.rules_for(Some(subject), action, resource),
            ),
            None => {
                let claim = self.claims.iter().find(|claim| claim.subject == subject);
                let claim = claim.ok_or_else(|| missing(Code::MissingTrust, "has no claim"))?;
                let trust_source = TrustSource::new(
                    BaseScore::Claimed(claim, claim.issued_at.or(issued_at)),
                    subject,
                    attestations,
                );
                (Some(trust_source), Vec::from_iter(self.only_rule_for(subject)))
            }
        };
        let all = rules
            .iter()
            .map(|rule| rule.evaluate(subject, trust_source.as_ref(), at))
            .collect::<Result<Vec<_>, _>>()?;
        let strictest = all.into_iter().rev().max_by_key(|each| (each.decision, each.result));
        strictest
            .ok_or_else(|| missing(Code::MissingProof, "has no one proof or policy that applies"))
    }

    /// The rules that apply to an action. `subject` is `None` for an agent that the file does not
    /// declare.
    pub(crate) fn rules_for(
        &self,
        subject: Option<&str>,
        action: &str,
        resource: Option<&str>,
    ) -> Vec<&TrustRule> {
        let matches_resource =
            |wanted: &str| resource.is_none_or(|given| pattern::matches(wanted, given));
        let contexts = self.contexts.iter().filter(|context| {
            context.action.as_ref().is_none_or(|pattern| pattern.covers_in_any_case(action))
                && context.resource.as_deref().is_none_or(matches_resource)
        });
        let proofs = contexts.filter_map(|context| self.proofs.get(context.proof?));
        let policies =
            self.policies.iter().filter(|policy| policy.action.covers_in_any_case(action));
        policies
            .map(|policy| &policy.rule)
            .chain(proofs)
            .filter(|rule| rule.applies_to(subject))
            .collect()
    }

    /// The rule to use when no action is given: the first proof for `subject`, or else its policy
    /// if it has exactly one.
    fn only_rule_for(&self, subject: &str) -> Option<&TrustRule> {
        let applies = |rule: &&TrustRule| rule.applies_to(Some(subject));
        let mut policies = self.policies.iter().map(|policy| &policy.rule).filter(applies);
        if let Some(proof) = self.proofs.iter().find(applies) {
            return Some(proof);
        }
        let first = policies.next()?;
        if policies.next().is_none() { Some(first) } else { None }
    }
}

impl TrustRule {
    fn applies_to(&self, subject: Option<&str>) -> bool {
        self.subject.is_none() || self.subject.as_deref() == subject
    }

    /// Evaluates this rule. `trust_source` is `None` if no claim covers the action.
    pub(crate) fn evaluate(
        &self,
        subject: &str,
        trust_source: Option<&TrustSource<'_>>,
        now: Timestamp,
    ) -> Result<TrustEvaluation, TrustError> {
        if self.mode != Self::MODE {
            return Err(Code::UnsupportedProofMode
                .because(format_args!("the mode {} is not supported", Quoted(&self.mode))));
        }
        let (result, reason, score, decision) = match self.score_of(trust_source, now)? {
            ClaimScore::Unusable { result, reason, decision } => (result, reason, 0.0, decision),
            ClaimScore::Usable(score) if score >= self.required => {
                let decision =
                    self.rate.map_or(RuntimeDecision::Allow, |_| RuntimeDecision::Throttle);
                (
                    ProofResult::TrustProofValid,
                    "effective trust score meets threshold",
                    score,
                    decision,
                )
            }
            ClaimScore::Usable(score) => {
                let decision = self
                    .on_below
                    .unwrap_or(Band::of(score).decision().max(RuntimeDecision::StepUp));
                (
                    ProofResult::TrustProofInsufficient,
                    "effective trust score is below threshold",
                    score,
                    decision,
                )
            }
        };
        Ok(TrustEvaluation {
            subject: subject.to_owned(),
            effective_score: score,
            required_score: rounded(self.required),
            result,
            reason,
            proof_mode: self.mode.clone(),
            evaluated_at: now,
            expires_at: trust_source.and_then(|trust_source| trust_source.claim()?.expires_at),
            receipt_hash_optional: None,
            band: Band::of(score),
            decision,
            rule: self.name.clone(),
        })
    }

    fn score_of(
        &self,
        trust_source: Option<&TrustSource<'_>>,
        now: Timestamp,
    ) -> Result<ClaimScore, TrustError> {
        use ProofResult::{TrustProofExpired as Expired, TrustProofInvalid as Invalid};
        let refused = |reason| {
            Ok(ClaimScore::Unusable { result: Invalid, reason, decision: RuntimeDecision::Deny })
        };
        // Only a valid claim may be throttled, so the decision is at least a step-up.
        let needs_refresh = |result, reason| {
            let decision =
                self.on_below.unwrap_or(RuntimeDecision::StepUp).max(RuntimeDecision::StepUp);
            Ok(ClaimScore::Unusable { result, reason, decision })
        };

        let Some((trust_source, claim)) =
            trust_source.and_then(|trust_source| Some((trust_source, trust_source.claim()?)))
        else {
            return refused("action is outside the claim's scope");
        };
        let level = trust_source.level(now, self.allowed_issuers.as_deref(), DecayRate::default());
        let mut issuers = trust_source
            .delegations
            .iter()
            .map(|delegation| &delegation.issuer)
            .chain([&claim.issuer]);
        let has_forbidden_issuer = self
            .allowed_issuers
            .as_ref()
            .is_some_and(|allowed| !issuers.all(|each| allowed.contains(each)));
        match level.since {
            None => needs_refresh(Invalid, "trust claim has no issue time"),
            Some(since) if now < since => refused("trust claim is not yet valid"),
            _ if has_forbidden_issuer => refused("issuer is not allowed"),
            _ if claim.expires_at.is_some_and(|end| end < now) => {
                needs_refresh(Expired, "trust claim expired before evaluation")
            }
            Some(since) if self.freshness.is_some_and(|limit| now.since(since) > limit) => {
                needs_refresh(Expired, "trust proof is older than required freshness")
            }
            _ => match claim.curve.as_ref().filter(|curve| !curve.is_supported()) {
                Some(curve) => Err(Code::UnsupportedDecayModel
                    .because(format_args!("the model {} is not supported", Quoted(&curve.model)))),
                None => Ok(ClaimScore::Usable(level.score)),
            },
        }
    }
}

/// A claim's score under one rule, or the reason that the rule cannot use the claim.
enum ClaimScore {
    Usable(f64),
    Unusable { result: ProofResult, reason: &'static str, decision: RuntimeDecision },
}
