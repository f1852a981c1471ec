//! One agent on a path, and where its trust for an action comes from.

use super::{Agent, Concern};
use crate::trust::source::{BaseScore, DecayRate, TrustLevel, TrustSource};
use crate::trust::{Attestations, RuntimeDecision, TrustFile, TrustProvenance};
use crate::{ActionName, Timestamp};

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
    pub attestations: &'a Attestations,
}

/// An agent on a path.
#[derive(Clone)]
pub(crate) struct Actor<'a> {
    pub(crate) name: &'a str,
    /// `None` if the trust file gives the agent trust, but not for this action.
    pub(crate) trust_source: Option<TrustSource<'a>>,
    /// The issuers whose attestations every rule for the action accepts. `None` if no rule
    /// restricts them.
    allowed_issuers: Option<Vec<String>>,
}

impl<'a> TrustInputs<'a> {
    /// Finds the source of an agent's trust for `action`. If the trust file gives the agent any
    /// trust, the score in `mapped` is ignored.
    pub(crate) fn actor(
        &self,
        name: &'a str,
        mapped: Option<&Agent>,
        action: &ActionName,
    ) -> Actor<'a> {
        let claimed = self.file.and_then(|file| {
            Some((file, file.subject_of(name).filter(|subject| file.has_trust_for(subject))?))
        });
        let declared = mapped.and_then(|agent| {
            let age_millis = (agent.evidence_age_seconds.0 * 1e3) as i64;
            let as_of = self.mapped_at.millis().saturating_sub(age_millis);
            Some(BaseScore::Declared(agent.trust?.get(), Timestamp::from_millis(as_of)))
        });
        let trust_source = match claimed {
            Some((file, subject)) => {
                file.source_for(subject, action.as_str(), self.now, None, self.attestations)
            }
            None => Some(TrustSource::new(
                declared.unwrap_or(BaseScore::Nothing),
                name,
                self.attestations,
            )),
        };
        let rules =
            self.file.map(|file| file.rules_for(file.subject_of(name), action.as_str(), None));
        let allowed_issuers = (rules.into_iter().flatten())
            .filter_map(|rule| rule.allowed_issuers.clone())
            .reduce(|all, more| all.into_iter().filter(|issuer| more.contains(issuer)).collect());
        Actor { name, trust_source, allowed_issuers }
    }
}

impl<'a> Actor<'a> {
    /// The agent's trust at `now`.
    pub(crate) fn level(&self, now: Timestamp, decay_rate: DecayRate) -> TrustLevel<'a> {
        let nothing = || TrustLevel {
            score: 0.0,
            undecayed: 0.0,
            since: None,
            provenance: TrustProvenance::Unproven,
            in_force: Vec::new(),
        };
        self.trust_source.as_ref().map_or_else(nothing, |trust_source| {
            trust_source.level(now, self.allowed_issuers.as_deref(), decay_rate)
        })
    }

    /// The highest score that an attestation can give this agent.
    pub(crate) fn ceiling(&self) -> f64 {
        let of = |trust_source: &TrustSource<'_>| {
            trust_source.claim().map_or(1.0, |claim| claim.score).min(trust_source.cap)
        };
        self.trust_source.as_ref().map_or(0.0, of)
    }

    /// Why the agent's claim cannot be used at `now`. `None` if it can be, or if the agent's trust
    /// does not come from a claim.
    pub(crate) fn claim_problem(&self, level: &TrustLevel<'_>, now: Timestamp) -> Option<Concern> {
        use RuntimeDecision::{Deny, StepUp};
        let name = self.name;
        let Some(trust_source) = &self.trust_source else {
            return Some(Concern::new(
                "INSUFFICIENT_AUTHORITY",
                Deny,
                format_args!("the action is outside the scope of the claim of {name}"),
            ));
        };
        let claim = trust_source.claim()?;
        let (code, decision, message) = match level.since {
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
        Some(Concern::new(code, decision, format_args!("the claim of {name} {message}")))
    }
}
