//! Principals, their identity bindings, and the record of the agents that they delegate to.

use std::collections::BTreeMap;

use ep_core::api::{
    BindIdentity, BindingStatus, BoundIdentity, Continuity, CreatePrincipal, DelegationJudgment,
    GetJudgment, GetPrincipal, IdentityBinding, JudgmentCounts, JudgmentSignal, Permission,
    Principal, PrincipalView, Problem, VerifyBinding,
};
use ep_core::delegation::DelegationStatus;
use ep_core::ledger::EventKind;
use ep_core::reputation::registry::{Entity, forbidden, invalid, to_entry};
use ep_core::reputation::{Profile, TrackRecord};
use ep_core::{AgentName, BindingId};

use super::cases::{load_case, save_case};
use crate::base::random;
use crate::caller::Permitted;
use crate::entities::{ensure_entity, entities_sharing, load_entity, require_no_lookalike};
use crate::store::{AttributeKey, Role};
use crate::txn::Txn;
use crate::{Error, Perform};

const MAX_ENTITIES: usize = 100;
const MAX_BINDINGS: usize = 50;

impl Perform for CreatePrincipal {
    fn perform(self, caller: &Permitted) -> Result<PrincipalView, Error> {
        let listed = self.entities.clone().unwrap_or_default();
        caller.require_may_act_as(&self.principal_id)?;
        if listed.len() > MAX_ENTITIES {
            return Err(
                invalid("entities", format!("there are at most {MAX_ENTITIES} at a time")).into()
            );
        }
        caller.write(move |txn, caller| {
            let name = &self.principal_id;
            let earlier = txn.store.case::<Principal>(name.as_str())?;
            let principal = Principal {
                principal_id: name.clone(),
                principal_type: self.principal_type,
                display_name: self.display_name.as_str().to_owned(),
                bootstrap_verified: earlier
                    .as_ref()
                    .is_some_and(|earlier| earlier.bootstrap_verified),
                created_at: earlier.map_or(txn.now, |earlier| earlier.created_at),
            };
            require_no_lookalike(txn, name)?;
            // Reserve the name. Otherwise whoever registered it later could act as this principal.
            ensure_entity(txn, name)?;
            let own = load_entity(txn, name)?.principal.is_none().then_some(name);
            for member in listed.iter().chain(own) {
                let entity = load_entity(txn, member)?;
                if !caller.holds(Permission::Admin) && !entity.is_controlled_by(name) {
                    return Err(forbidden(
                        "a principal can take only the entities that it registered",
                    )
                    .into());
                }
                attach_entity(txn, entity, name)?;
            }
            save_case(txn, &principal, EventKind::PrincipalDescribed, to_entry(&self)?)?;
            principal_view(txn, principal, true)
        })
    }
}

impl Perform for GetPrincipal {
    fn perform(self, caller: &Permitted) -> Result<PrincipalView, Error> {
        caller.read(|txn| {
            let principal = load_case(txn, self.principal_id.as_str())?;
            principal_view(txn, principal, caller.may_act_as(&self.principal_id))
        })
    }
}

impl Perform for BindIdentity {
    fn perform(self, caller: &Permitted) -> Result<BoundIdentity, Error> {
        caller.require_may_act_as(&self.principal_id)?;
        caller.write(move |txn, _| {
            load_case::<Principal>(txn, self.principal_id.as_str())?;
            let bindings: Vec<IdentityBinding> =
                txn.store.cases_of(Role::BOUND, &self.principal_id, MAX_BINDINGS)?;
            if bindings.len() == MAX_BINDINGS {
                return Err(Problem::new(
                    409,
                    "invalid_state",
                    format!("a principal has at most {MAX_BINDINGS} bindings"),
                )
                .into());
            }
            let details = to_entry(&self)?;
            let binding = IdentityBinding::claim(BindingId::new(random::bytes()?), self);
            save_case(txn, &binding, EventKind::BindingClaimed, details)?;
            Ok(BoundIdentity { binding })
        })
    }
}

impl Perform for VerifyBinding {
    fn perform(self, caller: &Permitted) -> Result<BoundIdentity, Error> {
        caller.write(move |txn, _| {
            let mut binding: IdentityBinding = load_case(txn, self.binding_id.as_str())?;
            binding.resolve(self.reject != Some(true), txn.now)?;
            let kind = match binding.status {
                BindingStatus::Verified => EventKind::BindingVerified,
                _ => EventKind::BindingRejected,
            };
            save_case(txn, &binding, kind, to_entry(&self)?)?;
            if binding.status == BindingStatus::Verified
                && let Some(name) = &binding.principal_id
            {
                let principal =
                    Principal { bootstrap_verified: true, ..load_case(txn, name.as_str())? };
                save_case(txn, &principal, EventKind::PrincipalVerified, to_entry(&self)?)?;
            }
            Ok(BoundIdentity { binding })
        })
    }
}

impl Perform for GetJudgment {
    fn perform(self, caller: &Permitted) -> Result<DelegationJudgment, Error> {
        caller.read(|txn| {
            let receipts = txn.store.delegated_receipts(&self.principal_id)?;
            let judgment =
                TrackRecord::new(receipts.iter().map(|receipt| &receipt.observation), txn.now)
                    .judgment();
            // Each agent that was given a delegation, and whether it holds an active one.
            let mut agents = BTreeMap::from_iter(
                receipts.iter().map(|receipt| (receipt.subject.clone(), false)),
            );
            for delegation in txn.store.delegations_given_by(&self.principal_id, txn.now)? {
                let chain = txn.store.chain_of(delegation)?;
                *agents.entry(chain.leaf().agent().clone()).or_default() |=
                    chain.status(txn.now) == DelegationStatus::Active;
            }
            let mut score_sum = 0.0;
            for agent in agents.keys() {
                let snapshot = txn.store.entity(agent)?.and_then(|entity| entity.snapshot);
                score_sum += snapshot.map_or(Profile::NEUTRAL, |snapshot| snapshot.score);
            }
            let signals = receipts.into_iter().take(10).map(|receipt| JudgmentSignal {
                outcome_positive: receipt.observation.is_favourable(),
                created_at: receipt.observation.at,
                agent_entity_id: receipt.subject,
                receipt_id: receipt.id,
            });
            Ok(DelegationJudgment {
                principal_id: self.principal_id,
                judgment_score: judgment.score,
                grade: judgment.grade,
                agents_authorized: agents.len(),
                active_agents: agents.values().filter(|is_active| **is_active).count(),
                good_outcome_rate: judgment.good_outcome_rate,
                avg_agent_confidence: (!agents.is_empty())
                    .then(|| (score_sum * 10.0 / agents.len() as f64).round() / 1000.0),
                recent_signals: signals.collect(),
                counts: JudgmentCounts {
                    total_signals: judgment.positive + judgment.negative,
                    positive_signals: judgment.positive,
                    negative_signals: judgment.negative,
                },
            })
        })
    }
}

/// Assigns `entity` to `principal`. An entity can never change its principal, because that would
/// let either of them shed a bad record.
pub(crate) fn attach_entity(
    txn: &mut Txn<'_>,
    mut entity: Entity,
    principal: &AgentName,
) -> Result<(), Error> {
    if entity.principal.get_or_insert_with(|| principal.clone()) != principal {
        return Err(Problem::new(
            409,
            "invalid_state",
            format!("{} belongs to another principal", entity.name),
        )
        .into());
    }
    Ok(txn.store.put_entity(&entity)?)
}

/// A principal with its bindings, entities and claims. `shows_private` includes the bindings'
/// proofs and the private parts of claims.
fn principal_view(
    txn: &mut Txn<'_>,
    principal: Principal,
    shows_private: bool,
) -> Result<PrincipalView, Error> {
    let name = &principal.principal_id;
    let now = txn.now;
    let mut bindings: Vec<IdentityBinding> = txn.store.cases_of(Role::BOUND, name, MAX_BINDINGS)?;
    if !shows_private {
        for binding in &mut bindings {
            binding.proof_payload = None;
        }
    }
    let claims = txn.store.cases_of::<Continuity>(Role::CLAIMANT, name, 20)?.into_iter();
    let claims =
        claims.map(|claim| if shows_private { claim } else { claim.public() }.as_of(now)).collect();
    let members = entities_sharing(txn, AttributeKey::new("same_principal", name.as_str()))?;
    let entities = members
        .iter()
        .map(|member| Ok(load_entity(txn, member)?.summary()))
        .collect::<Result<_, Error>>()?;
    Ok(PrincipalView { principal, bindings, entities, continuity_claims: claims })
}
