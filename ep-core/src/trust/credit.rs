//! Where an agent's trust comes from, and its score at a given time.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use super::language::{Claim, Handover};
use super::{
    Attestations, Pattern, RiskTier, TrustFile, TrustProvenance, VerifiedAttestation, agent_of,
    rounded,
};
use crate::Timestamp;

/// The maximum length of a chain of delegations.
pub(crate) const MAX_HOPS: usize = 6;

/// The source of an agent's trust: a claim or a declared score, and the attestations that update
/// it.
#[derive(Debug, Clone)]
pub(crate) struct Credit<'a> {
    pub(crate) basis: Basis<'a>,
    pub(crate) vouches: &'a [VerifiedAttestation],
    /// The highest score allowed: the lowest `max_score` of any delegation that leads to the claim.
    pub(crate) cap: f64,
    /// The trust file's delegations that lead from the agent to the claim.
    pub(crate) through: Vec<&'a Handover>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Basis<'a> {
    /// A claim in a trust file, and its time of issue. The caller may supply that time for an
    /// undated claim.
    Claimed(&'a Claim, Option<Timestamp>),
    /// A score from the map, and the time at which it held.
    Declared(f64, Timestamp),
    /// No starting score. Only attestations can give the agent trust.
    Nothing,
}

/// The rate of decay for a score that has no decay curve of its own.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Fading {
    pub(crate) constant: f64,
    pub(crate) tier: RiskTier,
}

/// The value of a [`TrustSource`] at one time.
#[derive(Debug, Clone)]
pub(crate) struct Level<'a> {
    pub(crate) score: f64,
    /// The score as it was last set, before decay.
    pub(crate) undecayed: f64,
    /// When the score was last set. If absent, the score is undated and is reported as 0.
    pub(crate) since: Option<Timestamp>,
    pub(crate) provenance: TrustProvenance,
    /// Each issuer's newest attestation, unless it has expired, with the score that it set.
    #[cfg_attr(not(feature = "api"), expect(dead_code, reason = "only the gate asks"))]
    pub(crate) backing: Vec<(&'a VerifiedAttestation, f64)>,
}

impl<'a> Credit<'a> {
    pub(crate) fn new(basis: Basis<'a>, subject: &str, vouches: &'a Attestations) -> Self {
        let vouches = vouches.get(agent_of(subject)).map_or(&[][..], Vec::as_slice);
        Self { basis, vouches, cap: 1.0, through: Vec::new() }
    }

    pub(crate) fn claim(&self) -> Option<&'a Claim> {
        if let Basis::Claimed(claim, _) = self.basis { Some(claim) } else { None }
    }

    /// Computes the trust at `now`. Each attestation sets a new score and restarts the decay. If
    /// `issuers` is given, attestations by anyone else are ignored.
    pub(crate) fn level(
        &self,
        now: Timestamp,
        issuers: Option<&[String]>,
        fading: Fading,
    ) -> Level<'a> {
        let (stated, ceiling, first_dated) = match self.basis {
            Basis::Claimed(claim, issued_at) => (Some(claim.score), claim.score, issued_at),
            Basis::Declared(score, as_of) => (Some(score), 1.0, Some(as_of)),
            Basis::Nothing => (None, 1.0, None),
        };
        let curve = self.claim().and_then(|claim| claim.curve.as_ref());
        let decayed = |score: f64, minimum: f64, since: Option<Timestamp>, until: Timestamp| {
            let age = since.map_or(0.0, |since| until.since(since).as_secs_f64());
            match curve {
                Some(curve) => {
                    minimum + (score - minimum) * 0.5_f64.powf(age / curve.half_life.as_secs_f64())
                }
                None => fading.tier.decay(score, fading.constant, age),
            }
        };
        let counts = |vouch: &&VerifiedAttestation| {
            let is_superseded = self.claim().is_some() && Some(vouch.issued_at) < first_dated;
            !is_superseded
                && vouch.issued_at <= now
                && issuers.is_none_or(|listed| listed.contains(&vouch.issuer))
        };

        let (mut score, mut since) = (stated.unwrap_or(0.0), first_dated);
        let (mut minimum, mut newest) = (curve.map_or(0.0, |curve| curve.minimum), BTreeMap::new());
        for vouch in self.vouches.iter().filter(counts) {
            let moved = || decayed(score, minimum.min(score), since, vouch.issued_at) + vouch.delta;
            let fresh = vouch
                .score
                .or_else(|| (vouch.delta != 0.0 && stated.is_some() | since.is_some()).then(moved));
            let Some(fresh) = fresh.or(stated) else { continue };
            (score, since) = (fresh.clamp(0.0, ceiling), Some(vouch.issued_at));
            minimum = minimum.min(score);
            newest.insert(&vouch.issuer, (vouch, score));
        }

        let backing =
            Vec::from_iter(newest.into_values().filter(|(vouch, _)| now <= vouch.expires_at));
        let provenance = match stated {
            _ if !backing.is_empty() => TrustProvenance::Attested,
            Some(_) => TrustProvenance::Declared,
            None => TrustProvenance::Unproven,
        };
        let since = since.filter(|_| provenance != TrustProvenance::Unproven);
        let current = since.map_or(0.0, |_| decayed(score, minimum.min(score), since, now));
        Level {
            score: rounded(current.min(self.cap)),
            undecayed: score.min(self.cap),
            since,
            provenance,
            backing,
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
    pub fn scope_of(&self, agent: &str) -> impl Iterator<Item = &Pattern> {
        let subject = self.subject_of(agent);
        let claimed = self.claims.iter().filter(move |claim| Some(&*claim.subject) == subject);
        let received = self.handovers.iter().filter(move |each| Some(&*each.to) == subject);
        claimed.flat_map(|claim| &claim.scope).chain(received.flat_map(|each| &each.scope))
    }

    /// Whether the file has any claim for `subject`, or any delegation to it.
    pub(crate) fn speaks_of(&self, subject: &str) -> bool {
        self.claims.iter().any(|claim| claim.subject == subject)
            || self.handovers.iter().any(|each| each.to == subject)
    }

    /// Finds the newest claim of `subject` that covers `action`. Failing that, finds the claim that
    /// reaches it through the fewest delegations, and returns those too.
    pub(crate) fn claim_for<'a>(
        &'a self,
        subject: &'a str,
        action: &str,
        now: Timestamp,
    ) -> Option<(&'a Claim, Vec<&'a Handover>)> {
        let covers = |scope: &[Pattern]| scope.iter().any(|pattern| pattern.covers(action));
        let mut newest = HashMap::<&str, &Claim>::new();
        for claim in self.claims.iter().filter(|claim| covers(&claim.scope)) {
            let kept = newest.entry(&claim.subject).or_insert(claim);
            *kept = if claim.issued_at > kept.issued_at { claim } else { kept };
        }
        let mut received = HashMap::<&str, Vec<&Handover>>::new();
        for handover in
            self.handovers.iter().filter(|each| Some(now) <= each.expires_at && covers(&each.scope))
        {
            received.entry(&handover.to).or_default().push(handover);
        }

        let (mut frontier, mut seen) =
            (VecDeque::from([(subject, Vec::new())]), HashSet::from([subject]));
        while let Some((holder, through)) = frontier.pop_front() {
            if let Some(claim) = newest.get(holder) {
                return Some((claim, through));
            }
            for handover in received.get(holder).into_iter().flatten() {
                let may_pass = through.is_empty() || handover.is_transferable;
                if may_pass && through.len() < MAX_HOPS && seen.insert(&handover.from) {
                    frontier.push_back((&handover.from, [&through[..], &[*handover]].concat()));
                }
            }
        }
        None
    }

    /// The result of [`Self::claim_for`] as a trust source. `issued_at` is used for a claim that
    /// has no time of issue.
    pub(crate) fn credit_for<'a>(
        &'a self,
        (subject, action): (&'a str, &str),
        (now, issued_at): (Timestamp, Option<Timestamp>),
        vouches: &'a Attestations,
    ) -> Option<Credit<'a>> {
        let (claim, through) = self.claim_for(subject, action, now)?;
        let cap = through.iter().map(|handover| handover.max_score).fold(1.0, f64::min);
        let basis = Basis::Claimed(claim, claim.issued_at.or(issued_at));
        Some(Credit { cap, through, ..Credit::new(basis, &claim.subject, vouches) })
    }

    /// The agent whose claim covers `action` for `agent`: either `agent` itself, or one that
    /// delegated to it. A decision needs that agent's attestations too.
    pub fn lender_to<'a>(&'a self, agent: &str, action: &str, now: Timestamp) -> Option<&'a str> {
        self.claim_for(self.subject_of(agent)?, action, now)
            .map(|(claim, _)| agent_of(&claim.subject))
    }
}
