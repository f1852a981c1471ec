//! Search and the leaderboard.
//!
//! Both rank entities by their last stored score. A rank only falls with time, so it is enough to
//! rescore the entities that would be shown: no stale one further down can outrank them.

use std::cmp::Reverse;

use ep_core::api::{FoundEntities, GetLeaderboard, Leaderboard, SearchEntities, Text};
use ep_core::reputation::registry::{Entity, invalid, search};
use ep_core::reputation::{Confidence, Profile};

use super::score::rescore;
use crate::caller::Permitted;
use crate::entities::load_entity;
use crate::store::Candidate;
use crate::txn::Txn;
use crate::{Error, Perform};

/// How many candidates a search reads for each confidence level. It uses the second size only if
/// its other terms rule out too many of the first scan's candidates.
const SCAN_SIZES: [usize; 2] = [100, 5000];
const RESCORE_BATCH: usize = 50;
const MAX_RESCORED: usize = 2000;

impl Perform for SearchEntities {
    fn perform(self, caller: &Permitted) -> Result<FoundEntities, Error> {
        use Confidence::{Confident, Emerging, Insufficient, Pending, Provisional};
        let terms = search::terms_of(&self)?;
        let limit = bounded("limit", self.limit, 20, 50)? as usize;
        if self.min_score.is_some_and(|floor| !(0.0..=100.0).contains(&floor)) {
            return Err(invalid("min_score", "it is from 0 to 100").into());
        }
        let meets_min_score = |entity: &Entity| {
            Some(entity.snapshot.map_or(Profile::NEUTRAL, |snapshot| snapshot.score))
                >= self.min_score
        };
        let (entities, truncated) = list_with_fresh_scores(caller, |txn| {
            let mut found = Vec::new();
            let mut truncated = false;
            let all = [Confident, Emerging, Provisional, Insufficient, Pending];
            for confidence in
                all.into_iter().filter(|confidence| Some(*confidence) >= self.min_confidence)
            {
                let (candidates, hit_limit) =
                    matching_entities(txn, confidence, &terms, limit - found.len())?;
                truncated |= hit_limit;
                for candidate in candidates {
                    if found.len() == limit {
                        return Ok((found, true));
                    }
                    found.extend(txn.store.entity(&candidate.name)?.filter(meets_min_score));
                }
            }
            Ok((found, truncated))
        })?;
        let entities = Vec::from_iter(entities.into_iter().map(|entity| entity.listed(None)));
        Ok(FoundEntities { total: entities.len(), entities, truncated })
    }
}

impl Perform for GetLeaderboard {
    fn perform(self, caller: &Permitted) -> Result<Leaderboard, Error> {
        let limit = bounded("limit", self.limit, 50, 100)?;
        let offset = bounded("offset", self.offset, 0, 1000)?;
        let min_confidence =
            if self.include_new == Some(true) { Confidence::Pending } else { Confidence::Emerging };
        let min_confidence = self.min_confidence.unwrap_or(min_confidence);
        let labels = search::filters(self.entity_type, self.category.as_ref().map(Text::as_str));
        let (entities, total) = list_with_fresh_scores(caller, |txn| {
            Ok(txn.store.top_entities(min_confidence, &labels, offset + limit)?)
        })?;
        let ranked = entities.into_iter().zip(1..).skip(offset as usize);
        let leaderboard = ranked.map(|(entity, rank)| entity.listed(Some(rank))).collect();
        Ok(Leaderboard { leaderboard, total, offset, limit })
    }
}

/// The entities at one confidence level that match all `terms`, best first, and whether the scan
/// reached its limit. It scans the index for the rarest term, and filters by the others.
fn matching_entities(
    txn: &mut Txn<'_>,
    confidence: Confidence,
    terms: &[String],
    wanted: usize,
) -> Result<(Vec<Candidate>, bool), Error> {
    let mut rarest = (u64::MAX, search::EVERYTHING);
    for term in terms {
        rarest = rarest.min((txn.store.count_words_with_prefix(confidence, term)?, term));
    }
    let (occurrences, rarest_term) = rarest;
    if occurrences == 0 {
        return Ok((Vec::new(), false));
    }
    let mut matches = Vec::new();
    let mut hit_limit = false;
    for scan in SCAN_SIZES {
        matches = txn.store.candidates(confidence, rarest_term, scan)?;
        hit_limit = matches.len() == scan;
        matches.retain(|candidate| candidate.has_all(terms));
        matches.sort_by(|a, b| (Reverse(a.rank), &a.name).cmp(&(Reverse(b.rank), &b.name)));
        matches.dedup_by(|a, b| a.name == b.name);
        if !hit_limit || matches.len() >= wanted {
            break;
        }
    }
    Ok((matches, hit_limit))
}

/// Runs `list`, rescores the stale entities in its result, and repeats until there are none or
/// [`MAX_RESCORED`] is reached. It writes in small batches, so as not to block other writers.
fn list_with_fresh_scores<T>(
    caller: &Permitted,
    list: impl Fn(&mut Txn<'_>) -> Result<(Vec<Entity>, T), Error>,
) -> Result<(Vec<Entity>, T), Error> {
    let mut rescored = 0;
    loop {
        let (listed, now) = caller.read(|txn| Ok((list(txn)?, txn.now)))?;
        let stale = Vec::from_iter(listed.0.iter().filter(|entity| entity.is_stale(now)));
        if stale.is_empty() || rescored >= MAX_RESCORED {
            return Ok(listed);
        }
        rescored += stale.len();
        for batch in stale.chunks(RESCORE_BATCH) {
            let names = Vec::from_iter(batch.iter().map(|entity| entity.name.clone()));
            caller.write(move |txn, _| {
                for name in &names {
                    let mut entity = load_entity(txn, name)?;
                    rescore(txn, &mut entity)?;
                }
                Ok(())
            })?;
        }
    }
}

/// The numeric parameter `name`, or `default` if it is absent. Fails if it is above `max`.
fn bounded(name: &str, given: Option<u32>, default: u32, max: u32) -> Result<u32, Error> {
    let value = given.unwrap_or(default);
    if value > max {
        return Err(invalid(name, format!("it is at most {max}")).into());
    }
    Ok(value)
}
