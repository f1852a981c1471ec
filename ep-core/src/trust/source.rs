//! Where an agent's trust comes from, and its score at a given time.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use super::language::{TrustClaim, TrustDelegation};
use super::{
    Attestations, RiskTier, TrustFile, TrustPattern, TrustProvenance, VerifiedAttestation,
    agent_of, rounded,
};
use crate::Timestamp;

/// The maximum length of a chain of delegations.
pub(crate) const MAX_HOPS: usize = 6;

/// The source of an agent's trust: a claim or a declared score, and the attestations that update
/// it.
#[derive(Debug, Clone)]
pub(crate) struct TrustSource<'a> {
    pub(crate) base: BaseScore<'a>,
    pub(crate) attestations: &'a [VerifiedAttestation],
    /// The highest score allowed: the lowest `max_score` of any delegation that leads to the claim.
    pub(crate) cap: f64,
    /// The trust file's delegations that lead from the agent to the claim.
    pub(crate) delegations: Vec<&'a TrustDelegation>,
}

/// The score that an agent starts from, before any attestation.
#[derive(Debug, Clone, Copy)]
pub(crate) enum BaseScore<'a> {
    /// A claim in a trust file, and its time of issue. The caller may supply that time for an
    /// undated claim.
    Claimed(&'a TrustClaim, Option<Timestamp>),
    /// A score from the map, and the time at which it held.
    Declared(f64, Timestamp),
    /// No starting score. Only attestations can give the agent trust.
    Nothing,
}

/// The rate of decay for a score that has no decay curve of its own.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct DecayRate {
    /// The base rate per second.
    pub(crate) constant: f64,
    pub(crate) tier: RiskTier,
}

/// The value of a [`TrustSource`] at one time.
#[derive(Debug, Clone)]
pub(crate) struct TrustLevel<'a> {
    /// The score after decay and any cap, rounded to four decimals.
    pub(crate) score: f64,
    /// The score as it was last set, before decay.
    pub(crate) undecayed: f64,
    /// When the score was last set. If absent, the score is undated and is reported as 0.
    pub(crate) since: Option<Timestamp>,
    pub(crate) provenance: TrustProvenance,
    /// Each issuer's newest attestation, unless it has expired, with the score that it set.
    #[cfg_attr(not(feature = "api"), expect(dead_code, reason = "only the gate asks"))]
    pub(crate) in_force: Vec<(&'a VerifiedAttestation, f64)>,
}

impl<'a> TrustSource<'a> {
    pub(crate) fn new(base: BaseScore<'a>, subject: &str, attestations: &'a Attestations) -> Self {
        let attestations = attestations.get(agent_of(subject)).map_or(&[][..], Vec::as_slice);
        Self { base, attestations, cap: 1.0, delegations: Vec::new() }
    }

    pub(crate) fn claim(&self) -> Option<&'a TrustClaim> {
        if let BaseScore::Claimed(claim, _) = self.base { Some(claim) } else { None }
    }

    /// Computes the trust at `now`. Each attestation sets a new score and restarts the decay. If
    /// `issuers` is given, attestations by anyone else are ignored.
    pub(crate) fn level(
        &self,
        now: Timestamp,
        issuers: Option<&[String]>,
        decay_rate: DecayRate,
    ) -> TrustLevel<'a> {
        let (stated, ceiling, stated_at) = match self.base {
            BaseScore::Claimed(claim, issued_at) => (Some(claim.score), claim.score, issued_at),
            BaseScore::Declared(score, as_of) => (Some(score), 1.0, Some(as_of)),
            BaseScore::Nothing => (None, 1.0, None),
        };
        let curve = self.claim().and_then(|claim| claim.curve.as_ref());
        let decayed = |score: f64, minimum: f64, since: Option<Timestamp>, until: Timestamp| {
            let age = since.map_or(0.0, |since| until.since(since).as_secs_f64());
            match curve {
                Some(curve) => {
                    minimum + (score - minimum) * 0.5_f64.powf(age / curve.half_life.as_secs_f64())
                }
                None => decay_rate.tier.decay(score, decay_rate.constant, age),
            }
        };
        let applies = |attestation: &&VerifiedAttestation| {
            let is_superseded = self.claim().is_some() && Some(attestation.issued_at) < stated_at;
            !is_superseded
                && attestation.issued_at <= now
                && issuers.is_none_or(|listed| listed.contains(&attestation.issuer))
        };

        let mut score = stated.unwrap_or(0.0);
        let mut since = stated_at;
        let mut minimum = curve.map_or(0.0, |curve| curve.minimum);
        let mut newest = BTreeMap::new();
        for attestation in self.attestations.iter().filter(applies) {
            let has_score = stated.is_some() || since.is_some();
            let fresh = match (attestation.score, stated) {
                (Some(attested), _) => attested,
                _ if attestation.delta != 0.0 && has_score => {
                    decayed(score, minimum.min(score), since, attestation.issued_at)
                        + attestation.delta
                }
                (None, Some(stated)) => stated,
                (None, None) => continue,
            };
            score = fresh.clamp(0.0, ceiling);
            since = Some(attestation.issued_at);
            minimum = minimum.min(score);
            newest.insert(&attestation.issuer, (attestation, score));
        }

        let in_force = Vec::from_iter(
            newest.into_values().filter(|(attestation, _)| now <= attestation.expires_at),
        );
        let provenance = match stated {
            _ if !in_force.is_empty() => TrustProvenance::Attested,
            Some(_) => TrustProvenance::Declared,
            None => TrustProvenance::Unproven,
        };
        if provenance == TrustProvenance::Unproven {
            since = None;
        }
        let current = since.map_or(0.0, |_| decayed(score, minimum.min(score), since, now));
        TrustLevel {
            score: rounded(current.min(self.cap)),
            undecayed: score.min(self.cap),
            since,
            provenance,
            in_force,
        }
    }
}

impl TrustFile {
    /// The file's subject for an agent name, matched with or without the `agent:` prefix.
    pub fn subject_of(&self, agent: &str) -> Option<&str> {
        let names = [agent, &format!("agent:{agent}"), agent_of(agent)];
        names.into_iter().find_map(|name| self.subjects.get(name)).map(String::as_str)
    }

    /// The action patterns of every claim for `agent`, and of every delegation to it.
    pub fn scope_of(&self, agent: &str) -> impl Iterator<Item = &TrustPattern> {
        let subject = self.subject_of(agent);
        let claimed = self.claims.iter().filter(move |claim| Some(&*claim.subject) == subject);
        let received = self.delegations.iter().filter(move |each| Some(&*each.to) == subject);
        claimed.flat_map(|claim| &claim.scope).chain(received.flat_map(|each| &each.scope))
    }

    /// Whether the file has any claim for `subject`, or any delegation to it.
    pub(crate) fn has_trust_for(&self, subject: &str) -> bool {
        self.claims.iter().any(|claim| claim.subject == subject)
            || self.delegations.iter().any(|each| each.to == subject)
    }

    /// Finds the newest claim of `subject` that covers `action`. Failing that, finds the claim that
    /// reaches it through the fewest delegations, and returns those too.
    pub(crate) fn claim_for<'a>(
        &'a self,
        subject: &'a str,
        action: &str,
        now: Timestamp,
    ) -> Option<(&'a TrustClaim, Vec<&'a TrustDelegation>)> {
        let covers = |scope: &[TrustPattern]| scope.iter().any(|pattern| pattern.covers(action));
        let mut newest = HashMap::<&str, &TrustClaim>::new();
        for claim in self.claims.iter().filter(|claim| covers(&claim.scope)) {
            let kept = newest.entry(&claim.subject).or_insert(claim);
            if claim.issued_at > kept.issued_at {
                *kept = claim;
            }
        }
        let mut received = HashMap::<&str, Vec<&TrustDelegation>>::new();
        for delegation in self
            .delegations
            .iter()
            .filter(|each| Some(now) <= each.expires_at && covers(&each.scope))
        {
            received.entry(&delegation.to).or_default().push(delegation);
        }

        // Search breadth first, from the subject back through those who delegated to it.
        let mut frontier = VecDeque::from([(subject, Vec::new())]);
        let mut seen = HashSet::from([subject]);
        while let Some((holder, delegations)) = frontier.pop_front() {
            if let Some(claim) = newest.get(holder) {
                return Some((claim, delegations));
            }
            for delegation in received.get(holder).into_iter().flatten() {
                let may_pass = delegations.is_empty() || delegation.is_transferable;
                if may_pass && delegations.len() < MAX_HOPS && seen.insert(&delegation.from) {
                    frontier
                        .push_back((&delegation.from, [&delegations[..], &[*delegation]].concat()));
                }
            }
        }
        None
    }

    /// The result of [`Self::claim_for`] as a trust source. `issued_at` is used for a claim that
    /// has no time of issue.
    pub(crate) fn source_for<'a>(
        &'a self,
        subject: &'a str,
        action: &str,
        now: Timestamp,
        issued_at: Option<Timestamp>,
        attestations: &'a Attestations,
    ) -> Option<TrustSource<'a>> {
        let (claim, delegations) = self.claim_for(subject, action, now)?;
        let cap = delegations.iter().map(|delegation| delegation.max_score).fold(1.0, f64::min);
        let base = BaseScore::Claimed(claim, claim.issued_at.or(issued_at));
        Some(TrustSource {
            cap,
            delegations,
            ..TrustSource::new(base, &claim.subject, attestations)
        })
    }

    /// The agent whose claim covers `action` for `agent`: either `agent` itself, or one that
    /// delegated to it. A decision needs that agent's attestations too.
    pub fn claim_holder<'a>(
        &'a self,
        agent: &str,
        action: &str,
        now: Timestamp,
    ) -> Option<&'a str> {
        self.claim_for(self.subject_of(agent)?, action, now)
            .map(|(claim, _)| agent_of(&claim.subject))
    }
}
