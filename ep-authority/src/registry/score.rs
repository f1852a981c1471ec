//! Scoring and evaluating entities: loads the scorer's inputs, and stores its results.

use ep_core::api::{IssueCommit, TrustDecision};
use ep_core::reputation::registry::{BehaviorReceipt, Entity};
use ep_core::reputation::{
    Advice, NamedPolicy, Profile, Purpose, RatedEntity, Standing, TrackRecord, TrustPolicy,
};
use ep_core::{AgentName, Digest};
use ep_display::registry::Describe as _;

use super::lineage::lineage_flags;
use crate::entities::{find_entity, load_entity};
use crate::txn::Txn;
use crate::{Error, Unavailable};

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
    let (assessment, entity, profile) = with_subject(txn, name, |subject, entity| {
        (subject.assess(policy, purpose), entity.cloned(), subject.profile().clone())
    })?;
    let appeal_path = appeal_path(txn, entity.as_ref().map_or(name, |entity| &entity.name));
    let mut decision = TrustDecision::new(
        name,
        entity.as_ref().zip(Some(&profile)),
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
    with_subject(txn, name, |subject, entity| subject.standing(entity.is_some()))
}

/// Checks the parties of a commit in the registry, and returns the decision on the first that
/// fails.
///
/// A party fails if it is suspended or poorly rated. The policy that the request names applies to
/// the counterparty or, if there is none, to the entity.
pub(crate) fn first_failing_party(
    txn: &mut Txn<'_>,
    asked: &IssueCommit,
) -> Result<Option<TrustDecision>, Unavailable> {
    let mut named = asked.policy;
    for party in asked.counterparty_entity_id.iter().chain([&asked.entity_id]) {
        let policy = named.take().unwrap_or(NamedPolicy::Discovery);
        let mut decision = evaluate_entity(
            txn,
            party,
            policy.to_string(),
            &policy.policy(),
            Purpose::Evaluation(None),
        )?;
        if decision.decision == Advice::Allow
            && let Some((code, detail)) =
                with_subject(txn, party, |subject, _| poor_record(subject))?
        {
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

/// Calls `read` with the record of `name`, and with its entity if it is registered.
fn with_subject<T>(
    txn: &mut Txn<'_>,
    name: &AgentName,
    read: impl FnOnce(&RatedEntity<'_>, Option<&Entity>) -> T,
) -> Result<T, Unavailable> {
    let Some(entity) = find_entity(txn, name)? else {
        return Ok(read(&RatedEntity::new(TrackRecord::new([], txn.now)), None));
    };
    let observations = txn.store.scoring_observations(&entity.name)?;
    Ok(read(&entity.rated(&observations, txn.now), Some(&entity)))
}
