//! Evaluates a subject's trust against the rules of a trust file.

use schemars::JsonSchema;
use serde::Serialize;

use super::credit::{Basis, Credit, Fading};
use super::language::Rule;
use super::{
    Attestations, Band, RuntimeDecision, TrustError, TrustErrorCode as Code, TrustFile, rounded,
};
use crate::Timestamp;
use crate::base::macros::string_enum;
use crate::base::pattern;
use crate::base::visible::Quoted;

/// The input of [`TrustFile::evaluate`].
#[derive(Debug, Clone, Copy)]
pub struct Question<'a> {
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
#[schemars(rename = "TrustEvaluation")]
pub struct Evaluation {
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
        question: &Question<'_>,
        vouches: &Attestations,
    ) -> Result<Evaluation, TrustError> {
        let Question { subject, at, issued_at, action, resource } = *question;
        let missing = |code: Code, what| code.because(format_args!("{} {what}", Quoted(subject)));
        if !self.subjects.contains(subject) {
            return Err(missing(Code::MissingSubject, "is not declared"));
        }
        let (credit, rules) = match action {
            Some(action) => (
                self.credit_for((subject, action), (at, issued_at), vouches),
                self.rules_for(Some(subject), action, resource),
            ),
            None => {
                let claim = self.claims.iter().find(|claim| claim.subject == subject);
                let claim = claim.ok_or_else(|| missing(Code::MissingTrust, "has no claim"))?;
                let credit = Credit::new(
                    Basis::Claimed(claim, claim.issued_at.or(issued_at)),
                    subject,
                    vouches,
                );
                (Some(credit), Vec::from_iter(self.only_rule_for(subject)))
            }
        };
        let all = rules
            .iter()
            .map(|rule| rule.judge(subject, credit.as_ref(), at))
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
    ) -> Vec<&Rule> {
        let is_about = |wanted: &str| resource.is_none_or(|given| pattern::matches(wanted, given));
        let contexts = self.contexts.iter().filter(|context| {
            context.action.as_ref().is_none_or(|pattern| pattern.covers_in_any_case(action))
                && context.resource.as_deref().is_none_or(is_about)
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

    fn only_rule_for(&self, subject: &str) -> Option<&Rule> {
        let applies = |rule: &&Rule| rule.applies_to(Some(subject));
        let mut policies = self.policies.iter().map(|policy| &policy.rule).filter(applies);
        self.proofs
            .iter()
            .find(applies)
            .or_else(|| policies.next().filter(|_| policies.next().is_none()))
    }
}

impl Rule {
    fn applies_to(&self, subject: Option<&str>) -> bool {
        self.subject.is_none() || self.subject.as_deref() == subject
    }

    /// Evaluates this rule. `trust_source` is `None` if no claim covers the action.
    pub(crate) fn judge(
        &self,
        subject: &str,
        credit: Option<&Credit<'_>>,
        now: Timestamp,
    ) -> Result<Evaluation, TrustError> {
        if self.mode != Self::MODE {
            return Err(Code::UnsupportedProofMode
                .because(format_args!("the mode {} is not supported", Quoted(&self.mode))));
        }
        let (result, reason, score, decision) = match self.score_of(credit, now)? {
            Err((result, reason, decision)) => (result, reason, 0.0, decision),
            Ok(score) if score >= self.required => {
                let decision =
                    self.rate.map_or(RuntimeDecision::Allow, |_| RuntimeDecision::Throttle);
                (
                    ProofResult::TrustProofValid,
                    "effective trust score meets threshold",
                    score,
                    decision,
                )
            }
            Ok(score) => {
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
        Ok(Evaluation {
            subject: subject.to_owned(),
            effective_score: score,
            required_score: rounded(self.required),
            result,
            reason,
            proof_mode: self.mode.clone(),
            evaluated_at: now,
            expires_at: credit.and_then(|credit| credit.claim()?.expires_at),
            receipt_hash_optional: None,
            band: Band::of(score),
            decision,
            rule: self.name.clone(),
        })
    }

    fn score_of(
        &self,
        credit: Option<&Credit<'_>>,
        now: Timestamp,
    ) -> Result<Result<f64, Lapse>, TrustError> {
        use ProofResult::{TrustProofExpired as Expired, TrustProofInvalid as Invalid};
        let refused = |reason| Ok(Err((Invalid, reason, RuntimeDecision::Deny)));
        // Only a valid claim may be throttled, so the decision is at least a step-up.
        let lapsed = |result, reason| {
            Ok(Err((
                result,
                reason,
                self.on_below.unwrap_or(RuntimeDecision::StepUp).max(RuntimeDecision::StepUp),
            )))
        };

        let Some((credit, claim)) = credit.and_then(|credit| Some((credit, credit.claim()?)))
        else {
            return refused("action is outside the claim's scope");
        };
        let level = credit.level(now, self.allowed_issuers.as_deref(), Fading::default());
        let mut issuers =
            credit.through.iter().map(|handover| &handover.issuer).chain([&claim.issuer]);
        match level.since {
            None => lapsed(Invalid, "trust claim has no issue time"),
            Some(since) if now < since => refused("trust claim is not yet valid"),
            _ if self
                .allowed_issuers
                .as_ref()
                .is_some_and(|allowed| !issuers.all(|each| allowed.contains(each))) =>
            {
                refused("issuer is not allowed")
            }
            _ if claim.expires_at.is_some_and(|end| end < now) => {
                lapsed(Expired, "trust claim expired before evaluation")
            }
            Some(since) if self.freshness.is_some_and(|limit| now.since(since) > limit) => {
                lapsed(Expired, "trust proof is older than required freshness")
            }
            _ => match claim.curve.as_ref().filter(|curve| !curve.is_supported()) {
                Some(curve) => Err(Code::UnsupportedDecayModel
                    .because(format_args!("the model {} is not supported", Quoted(&curve.model)))),
                None => Ok(Ok(level.score)),
            },
        }
    }
}

/// Why a claim cannot be scored, and the resulting decision.
type Lapse = (ProofResult, &'static str, RuntimeDecision);
