//! Search and the leaderboard.
//!
//! Both go by each entity's last snapshot. Time only lowers a rank, so once all that would be shown
//! is fresh, nothing further down can belong among it.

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

/// Within one confidence, the best of this many are listed. A search goes on to the second number only
/// if its other terms rule most of them out.
const SCANS: [usize; 2] = [100, 5000];
const RESCORED_AT_ONCE: usize = 50;
const MAX_RESCORED: usize = 2000;

impl Perform for SearchEntities {
    fn perform(self, caller: &Permitted) -> Result<FoundEntities, Error> {
        use Confidence::{Confident, Emerging, Insufficient, Pending, Provisional};
        let (terms, limit) =
            (search::terms_of(&self)?, within("limit", self.limit, 20, 50)? as usize);
        if self.min_score.is_some_and(|floor| !(0.0..=100.0).contains(&floor)) {
            return Err(invalid("min_score", "it is from 0 to 100").into());
        }
        let is_good = |entity: &Entity| {
            Some(entity.snapshot.map_or(Profile::NEUTRAL, |snapshot| snapshot.score))
                >= self.min_score
        };
        let (entities, truncated) = freshly(caller, |txn| {
            let (mut found, mut truncated) = (Vec::new(), false);
            let all = [Confident, Emerging, Provisional, Insufficient, Pending];
            for confidence in
                all.into_iter().filter(|confidence| Some(*confidence) >= self.min_confidence)
            {
                let (candidates, is_cut) =
                    matching_entities(txn, confidence, &terms, limit - found.len())?;
                truncated |= is_cut;
                for candidate in candidates {
                    if found.len() == limit {
                        return Ok((found, true));
                    }
                    found.extend(txn.store.entity(&candidate.name)?.filter(is_good));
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
        let (limit, offset) =
            (within("limit", self.limit, 50, 100)?, within("offset", self.offset, 0, 1000)?);
        let least =
            if self.include_new == Some(true) { Confidence::Pending } else { Confidence::Emerging };
        let least = self.min_confidence.unwrap_or(least);
        let labels = search::filters(self.entity_type, self.category.as_ref().map(Text::as_str));
        let (entities, total) =
            freshly(caller, |txn| Ok(txn.store.ranked(least, &labels, offset + limit)?))?;
        let ranked = entities.into_iter().zip(1..).skip(offset as usize);
        let leaderboard = ranked.map(|(entity, rank)| entity.listed(Some(rank))).collect();
        Ok(Leaderboard { leaderboard, total, offset, limit })
    }
}

/// Those of one confidence that have all `terms`, best first, and whether the scan was cut short.
fn matching_entities(
    txn: &mut Txn<'_>,
    confidence: Confidence,
    terms: &[String],
    wanted: usize,
) -> Result<(Vec<Candidate>, bool), Error> {
    let mut rarest = (u64::MAX, search::EVERYTHING);
    for term in terms {
        rarest = rarest.min((txn.store.commonness(confidence, term)?, term));
    }
    let (mut matches, mut is_cut) = (Vec::new(), false);
    for scan in SCANS.into_iter().filter(|_| rarest.0 > 0) {
        matches = txn.store.candidates(confidence, rarest.1, scan)?;
        is_cut = matches.len() == scan;
        matches.retain(|candidate| candidate.has_all(terms));
        matches.sort_by(|a, b| (Reverse(a.rank), &a.name).cmp(&(Reverse(b.rank), &b.name)));
        matches.dedup_by(|a, b| a.name == b.name);
        if !is_cut || matches.len() >= wanted {
            break;
        }
    }
    Ok((matches, is_cut))
}

/// What `list` gives, once none of its entities is stale. Other writers get their turns meanwhile.
fn freshly<T>(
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
        for batch in stale.chunks(RESCORED_AT_ONCE) {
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

fn within(name: &str, given: Option<u32>, default: u32, most: u32) -> Result<u32, Error> {
    let value = Some(given.unwrap_or(default)).filter(|value| *value <= most);
    Ok(value.ok_or_else(|| invalid(name, format!("it is at most {most}")))?)
}
