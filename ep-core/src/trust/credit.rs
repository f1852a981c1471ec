//! What an agent's trust rests on, and what that comes to at a given time.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use super::language::{Claim, Handover};
use super::{
    Attestations, Pattern, RiskTier, TrustFile, TrustProvenance, VerifiedAttestation, agent_of,
    rounded,
};
use crate::Timestamp;

/// The longest chain of hand-offs.
pub(crate) const MAX_HOPS: usize = 6;

/// A claim or a declared score, with the attestations that bear on it.
#[derive(Debug, Clone)]
pub(crate) struct Credit<'a> {
    pub(crate) basis: Basis<'a>,
    pub(crate) vouches: &'a [VerifiedAttestation],
    /// The least that a delegation on the way lets through.
    pub(crate) cap: f64,
    /// The file's delegations that lead to the claim.
    pub(crate) through: Vec<&'a Handover>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Basis<'a> {
    /// With its time of issue, which may come from elsewhere.
    Claimed(&'a Claim, Option<Timestamp>),
    /// A map's score, as of then.
    Declared(f64, Timestamp),
    /// Only attestations, if any.
    Nothing,
}

/// How a score with no curve of its own decays.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Fading {
    pub(crate) constant: f64,
    pub(crate) tier: RiskTier,
}

/// A [`Credit`] at one time.
#[derive(Debug, Clone)]
pub(crate) struct Level<'a> {
    pub(crate) score: f64,
    /// As it was last set.
    pub(crate) undecayed: f64,
    /// When that was. Without this, the score means nothing.
    pub(crate) since: Option<Timestamp>,
    pub(crate) provenance: TrustProvenance,
    /// Each issuer's newest attestation, if it is still in force, with the score that it came to.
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

    /// Each attestation restarts the decay. Only those by `issuers` count, if that is given.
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
    /// The subject that the agent called `agent` is.
    pub fn subject_of(&self, agent: &str) -> Option<&str> {
        let names = [agent, &format!("agent:{agent}"), agent_of(agent)];
        names.into_iter().find_map(|name| self.subjects.get(name)).map(String::as_str)
    }

    /// All that it claims or delegates trust for, to the agent called `agent`.
    pub fn scope_of(&self, agent: &str) -> impl Iterator<Item = &Pattern> {
        let subject = self.subject_of(agent);
        let claimed = self.claims.iter().filter(move |claim| Some(&*claim.subject) == subject);
        let received = self.handovers.iter().filter(move |each| Some(&*each.to) == subject);
        claimed.flat_map(|claim| &claim.scope).chain(received.flat_map(|each| &each.scope))
    }

    /// Whether it gives `subject` trust for anything at all.
    pub(crate) fn speaks_of(&self, subject: &str) -> bool {
        self.claims.iter().any(|claim| claim.subject == subject)
            || self.handovers.iter().any(|each| each.to == subject)
    }

    /// The newest claim of `subject` that covers `action`, or else the nearest that is delegated to it.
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

    /// That claim as a credit. `issued_at` dates one that is not dated.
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

    /// The agent whose claim `agent` would act on, and so whose attestations count too.
    pub fn lender_to<'a>(&'a self, agent: &str, action: &str, now: Timestamp) -> Option<&'a str> {
        self.claim_for(self.subject_of(agent)?, action, now)
            .map(|(claim, _)| agent_of(&claim.subject))
    }
}
