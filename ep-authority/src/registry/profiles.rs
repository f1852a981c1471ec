//! Reading an entity's profile and scores, and evaluating it against a trust policy.

use ep_core::api::{
    DisputeCounts, DomainScores, Evaluate, GetDomainScores, GetProfile, GetScoreHistory,
    GetStanding, ListTrustPolicies, ListedPolicy, Permission, PolicyScoring, Preflight, ScorePoint,
    Standing, StatusChange, TrustDecision, TrustPolicies, TrustProfile,
};
use ep_core::base::json::Exact;
use ep_core::reputation::registry::{Dispute, Entity, StatusRecord, history, invalid};
use ep_core::reputation::{Domain, NamedPolicy, Purpose, TrackRecord, TrustPolicy, Weights};

use super::score::{appeal_path, evaluate_entity, profile_token, standing_of};
use crate::caller::Permitted;
use crate::entities::load_entity;
use crate::store::Role;
use crate::txn::Txn;
use crate::{Error, Perform};

impl Perform for GetProfile {
    fn perform(self, caller: &Permitted) -> Result<TrustProfile, Error> {
        let weights = self
            .weights
            .as_deref()
            .map(Weights::parse)
            .transpose()
            .map_err(|error| invalid("weights", error))?;
        caller.read(|txn| {
            let entity = load_entity(txn, &self.entity_id)?;
            let observations = txn.store.scoring_observations(&entity.name)?;
            let record = TrackRecord::new(&observations, txn.now);
            let profile = record.profile();
            let tally = &entity.tally;
            let recent: Vec<Dispute> = txn.store.cases_of(Role::DISPUTED, &entity.name, 5)?;
            let token = profile_token(txn, &entity.name).bare();
            Ok(TrustProfile {
                url: Some(
                    txn.settings.site.page_url(
                        "profile",
                        &[("entity", entity.name.as_str()), ("token", &token)],
                    ),
                ),
                appeal_path: Some(appeal_path(txn, &entity.name)),
                disputes: DisputeCounts {
                    total: tally.disputes,
                    active: tally.active_disputes,
                    reversed: tally.reversals,
                    recent: recent.iter().map(|dispute| dispute.brief(txn.now)).collect(),
                },
                policy_scoring: weights.map(|weights| PolicyScoring {
                    policy_score: record.profile_under(&weights).score,
                    canonical_score: profile.score,
                }),
                status_changes: status_changes(txn, &entity)?,
                total_receipts: Some(tally.receipts),
                entity_id: entity.name,
                display_name: entity.display_name,
                entity_type: entity.entity_type,
                description: entity.description,
                category: entity.category,
                capabilities: entity.capabilities,
                details: entity.details,
                status: Some(entity.status),
                is_anchor: entity.is_anchor,
                software_meta: Some(entity.attested),
                member_since: entity.created_at,
                score: Some(profile.score),
                trust_profile: profile.components,
                anomaly: profile.anomaly,
                current_confidence: profile.confidence,
                effective_evidence_current: profile.evidence,
                vouched_evidence: Some(profile.vouched_evidence),
                // The protocol's name. It says whether the entity is established at present.
                historical_establishment: profile.confidence.is_established(),
                unique_submitters: Some(profile.submitters),
                established_submitters: Some(profile.trusted_submitters),
                receipt_count: Some(profile.receipts),
            })
        })
    }
}

/// The changes of `entity`'s status, each with its reason from the ledger.
fn status_changes(txn: &mut Txn<'_>, entity: &Entity) -> Result<Vec<StatusChange>, Error> {
    let mut changes = Vec::new();
    for &StatusRecord { status, at, entry } in &entity.status_records {
        let reason = txn.ledger().content(entry)?.and_then(|entry| entry.get("reason").as_parsed());
        changes.push(StatusChange { status, at, reason });
    }
    Ok(changes)
}

impl Perform for GetScoreHistory {
    fn perform(self, caller: &Permitted) -> Result<Vec<ScorePoint>, Error> {
        let (mut stored, observations, now) = caller.read(|txn| {
            let name = load_entity(txn, &self.entity_id)?.name;
            Ok((txn.store.scores(&name)?, txn.store.scoring_observations(&name)?, txn.now))
        })?;
        stored.reverse();
        Ok(history::complete(&stored, &observations, now))
    }
}

impl Perform for GetStanding {
    fn perform(self, caller: &Permitted) -> Result<Standing, Error> {
        caller.read(|txn| Ok(standing_of(txn, &self.entity_id)?))
    }
}

impl Perform for GetDomainScores {
    fn perform(self, caller: &Permitted) -> Result<DomainScores, Error> {
        let named = self.domains.map(|names| {
            // A name is cut to 100 characters, because the error quotes it.
            names.split(',').map(|name| format!("{:.100}", name.trim()).parse()).collect()
        });
        let wanted: Vec<Domain> =
            named.unwrap_or(Ok(Domain::ALL.into())).map_err(|error| invalid("domains", error))?;
        caller.read(|txn| {
            let entity_id = load_entity(txn, &self.entity_id)?.name;
            let observations = txn.store.scoring_observations(&entity_id)?;
            let record = TrackRecord::new(&observations, txn.now);
            let domains = Domain::ALL.into_iter().filter(|each| wanted.contains(each));
            let domains = domains
                .filter_map(|domain| Some((domain.to_string(), record.domain_score(domain)?)));
            Ok(DomainScores { entity_id, domains: domains.collect() })
        })
    }
}

impl Perform for ListTrustPolicies {
    fn perform(self, _: &Permitted) -> Result<TrustPolicies, Error> {
        let listed = |name: NamedPolicy| ListedPolicy {
            name: name.to_string(),
            description: name.description().to_owned(),
            family: name
                .policy()
                .software_requirements
                .map_or("commerce", |_| "software")
                .to_owned(),
            requires: Some(name.policy()),
        };
        Ok(TrustPolicies { policies: NamedPolicy::ALL.map(listed).into() })
    }
}

impl Perform for Evaluate {
    fn perform(self, caller: &Permitted) -> Result<TrustDecision, Error> {
        let (label, policy) = requested_policy(self.policy.as_ref(), NamedPolicy::Standard)?;
        let context = self.context_wanted()?;
        caller.read(|txn| {
            let name = load_entity(txn, &self.entity_id)?.name;
            if !caller.may_act_as(&name) && !caller.holds(Permission::Audit) {
                self.require_public_context()?;
            }
            let decision =
                evaluate_entity(txn, &name, label, &policy, Purpose::Evaluation(context))?;
            Ok(TrustDecision { context_used: context.cloned().map(Exact), ..decision })
        })
    }
}

impl Perform for Preflight {
    fn perform(self, caller: &Permitted) -> Result<TrustDecision, Error> {
        let granted = self.granted()?;
        caller.read(|txn| {
            let entity = load_entity(txn, &self.entity_id)?;
            let (label, policy) = requested_policy(
                self.policy.as_ref(),
                entity.entity_type.software_policy().unwrap_or_default(),
            )?;
            Ok(evaluate_entity(txn, &entity.name, label, &policy, Purpose::Install(granted))?)
        })
    }
}

/// The trust policy that a request names or spells out, or else `default`, with its label.
fn requested_policy(
    choice: Option<&Exact>,
    default: NamedPolicy,
) -> Result<(String, TrustPolicy), Error> {
    let default = default.to_string().into();
    Ok(TrustPolicy::from_choice(choice.map_or(&default, |choice| &choice.0))
        .map_err(|error| invalid("policy", error))?)
}
