//! Scoring and evaluating entities: loads the scorer's inputs, and stores its results.

use ep_core::api::{IssueCommit, TrustDecision};
use ep_core::policy::Standings;
use ep_core::reputation::registry::{BehaviorReceipt, Entity};
use ep_core::reputation::{
    Advice, NamedPolicy, Observation, PolicyResult, Profile, Purpose, RatedEntity, Standing,
    TrackRecord, TrustPolicy,
};
use ep_core::{AgentName, Digest, Timestamp};
use ep_display::registry::Describe as _;

use super::lineage::lineage_flags;
use crate::entities::{find_entity, load_entity};
use crate::offload::{NotYet, Rating};
use crate::txn::Txn;
use crate::{Error, Unavailable};

/// The highest [`TrackRecord::cost_of_decision`] at which a record is rated under the write lock.
const MAX_QUICK_COST: usize = 1000;

/// What the registry holds on one name, at one time.
struct StoredRecord {
    /// `None` if the name is not registered.
    entity: Option<Entity>,
    observations: Vec<Observation>,
    now: Timestamp,
}

/// Scores `name` from its receipts, and stores nothing.
pub(crate) fn compute_profile(txn: &mut Txn<'_>, name: &AgentName) -> Result<Profile, Unavailable> {
    Ok(TrackRecord::new(&txn.store.scoring_observations(name)?, txn.now).profile())
}

/// Scores `entity` again, and stores it with the new score.
pub(crate) fn rescore(txn: &mut Txn<'_>, entity: &mut Entity) -> Result<Profile, Unavailable> {
    let profile = compute_profile(txn, &entity.name)?;
    let snapshot = entity.take_snapshot(&profile, txn.now);
    txn.store.put_score(&entity.name, snapshot)?;
    txn.store.put_entity(entity)?;
    Ok(profile)
}

/// Stores `receipt` after a change to its weight, and rescores its `subject`.
pub(crate) fn update_weight(
    txn: &mut Txn<'_>,
    receipt: &BehaviorReceipt,
    subject: &mut Entity,
) -> Result<(), Error> {
    let submitter = load_entity(txn, &receipt.observation.submitter)?;
    let dealings = txn.store.pair_history(&subject.name, &submitter.name)?;
    txn.store.put_receipt(receipt, &submitter, &dealings)?;
    rescore(txn, subject)?;
    Ok(())
}

/// Evaluates `name` against `policy`, which the decision calls `label`. An unregistered name is
/// evaluated with an empty record.
pub(crate) fn evaluate_entity(
    txn: &mut Txn<'_>,
    name: &AgentName,
    label: String,
    policy: &TrustPolicy,
    purpose: Purpose<'_>,
) -> Result<TrustDecision, Unavailable> {
    let record = StoredRecord::load(txn, name)?;
    let subject = record.rated();
    let assessment = subject.assess(policy, purpose);
    to_decision(txn, name, label, assessment, subject.profile())
}

fn to_decision(
    txn: &mut Txn<'_>,
    name: &AgentName,
    label: String,
    assessment: PolicyResult,
    profile: &Profile,
) -> Result<TrustDecision, Unavailable> {
    let entity = find_entity(txn, name)?;
    let appeal_path = appeal_path(txn, entity.as_ref().map_or(name, |entity| &entity.name));
    let mut decision = TrustDecision::new(
        name,
        entity.as_ref().zip(Some(profile)),
        label,
        assessment,
        appeal_path,
    );
    if let Some(entity) = entity {
        let count = entity.tally.active_disputes;
        if count > 0 {
            decision.warnings.push(format!(
                "active_disputes: {count} await a ruling, and change no score until then"
            ));
        }
        let flags = lineage_flags(txn, &entity)?;
        decision.warnings.extend(flags.iter().map(|flag| flag.text().to_string()));
    }
    Ok(decision)
}

/// The summary of `name`'s record that a policy's conditions can read.
pub(crate) fn standing_of(txn: &mut Txn<'_>, name: &AgentName) -> Result<Standing, Unavailable> {
    Ok(StoredRecord::load(txn, name)?.standing())
}

/// [`standing_of`] each of `names`, in a write for `agent`.
pub(crate) fn standings_in_write(
    txn: &mut Txn<'_>,
    agent: &AgentName,
    names: Vec<AgentName>,
) -> Result<Standings, Unavailable> {
    // All are asked for before the job ends, so that they are postponed in the same try.
    let mut standings = Vec::new();
    for name in names {
        let standing = rate_in_write(txn, agent, &name, None, StoredRecord::standing)?;
        standings.push(standing.map(|standing| (name, standing)));
    }
    Ok(standings.into_iter().collect::<Result<_, NotYet>>()?)
}

/// Checks the parties of a commit in the registry, and returns the decision on the first that
/// fails.
///
/// A party fails if it is suspended or poorly rated. The policy that the request names applies to
/// the counterparty or, if there is none, to the entity.
pub(crate) fn first_failing_party(
    txn: &mut Txn<'_>,
    agent: &AgentName,
    asked: &IssueCommit,
) -> Result<Option<TrustDecision>, Unavailable> {
    let mut named = asked.policy;
    for party in asked.counterparty_entity_id.iter().chain([&asked.entity_id]) {
        let policy = named.take().unwrap_or(NamedPolicy::Discovery);
        let check = move |record: &StoredRecord| {
            let subject = record.rated();
            let assessment = subject.assess(&policy.policy(), Purpose::Evaluation(None));
            let poor =
                if assessment.advice == Advice::Allow { poor_record(&subject) } else { None };
            (assessment, subject.profile().clone(), poor)
        };
        let (assessment, profile, poor) = rate_in_write(txn, agent, party, Some(policy), check)??;
        let mut decision = to_decision(txn, party, policy.to_string(), assessment, &profile)?;
        if let Some((code, detail)) = poor {
            decision.add_failure(Advice::Review, code, detail);
        }
        if decision.decision != Advice::Allow {
            return Ok(Some(decision));
        }
    }
    Ok(None)
}

/// The code and the detail of the failed check, if the record is poor or a ruling could make it so.
fn poor_record(subject: &RatedEntity<'_>) -> Option<(&'static str, &'static str)> {
    if subject.is_poor() {
        Some(("poor_record", "established submitters rate it below neutral"))
    } else if subject.is_poor_without_disputed() {
        Some(("disputed_receipt", "without its disputed receipts, it is rated below neutral"))
    } else {
        None
    }
}

/// The URL of the form for reporting a problem with `name`.
pub(crate) fn appeal_path(txn: &Txn<'_>, name: &AgentName) -> String {
    txn.settings.site.page_url("report", &[("entity", name.as_str())])
}

/// The secret in the URL of an entity's page. It is needed unless the registry is public.
pub(crate) fn profile_token(txn: &Txn<'_>, name: &AgentName) -> Digest {
    txn.shared.key.token(&["profile", name.as_str()])
}

/// Calls `rate` on the record of `name` if that is quick, and otherwise postpones it. `policy` is
/// what `rate` applies, which tells its result from others.
fn rate_in_write<T: Clone + Send + 'static>(
    txn: &mut Txn<'_>,
    agent: &AgentName,
    name: &AgentName,
    policy: Option<NamedPolicy>,
    rate: impl FnOnce(&StoredRecord) -> T + Send + 'static,
) -> Result<Result<T, NotYet>, Unavailable> {
    let entity = find_entity(txn, name)?;
    let is_suspended = entity.as_ref().is_some_and(Entity::is_suspended);
    let rating = Rating { entity: name.clone(), is_suspended, policy };
    if let Some(result) = txn.offload.rating(rating.clone()) {
        return Ok(Ok(result));
    }
    let record = StoredRecord::of(txn, entity)?;
    if TrackRecord::new(&record.observations, record.now).cost_of_decision() <= MAX_QUICK_COST {
        return Ok(Ok(rate(&record)));
    }
    Ok(Err(txn.offload.postpone_rating(rating, agent, move || rate(&record))))
}

impl StoredRecord {
    fn load(txn: &mut Txn<'_>, name: &AgentName) -> Result<Self, Unavailable> {
        let entity = find_entity(txn, name)?;
        Self::of(txn, entity)
    }

    fn of(txn: &mut Txn<'_>, entity: Option<Entity>) -> Result<Self, Unavailable> {
        let observations = match &entity {
            Some(entity) => txn.store.scoring_observations(&entity.name)?,
            None => Vec::new(),
        };
        Ok(Self { entity, observations, now: txn.now })
    }

    fn rated(&self) -> RatedEntity<'_> {
        match &self.entity {
            Some(entity) => entity.rated(&self.observations, self.now),
            None => RatedEntity::new(TrackRecord::new([], self.now)),
        }
    }

    fn standing(&self) -> Standing {
        self.rated().standing(self.entity.is_some())
    }
}
