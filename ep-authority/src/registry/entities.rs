//! Registering an entity, and the operator's settings for it: anchor, status and software facts.

use std::collections::BTreeSet;

use ep_core::api::{
    AttestSoftware, CreateKey, EntitySummary, Permission, Problem, RegisterEntity, Registered,
    SetAnchor, SetEntityStatus,
};
use ep_core::ledger::EventKind;
use ep_core::object;
use ep_core::reputation::registry::{Entity, StatusRecord, forbidden, invalid, to_entry};

use super::score::rescore;
use crate::api_keys::issue_api_key;
use crate::base::random;
use crate::caller::Permitted;
use crate::entities::{ensure_entity, entities_sharing, load_entity, require_no_lookalike};
use crate::store::AttributeKey;
use crate::txn::Txn;
use crate::{Error, Perform};

impl Perform for RegisterEntity {
    fn perform(self, caller: &Permitted) -> Result<Registered, Error> {
        let is_operator = caller.holds(Permission::Admin);
        if caller.key().is_some() && !is_operator && caller.entity().is_err() {
            return Err(forbidden("this key only reads").into());
        }
        let taken = |what| {
            Problem::new(409, "registration_failed", format!("another entity has this {what}"))
        };
        caller.write(move |txn, caller| {
            let name = &self.entity_id;
            let registrant = if is_operator { None } else { caller.entity().ok() };
            if let Some(own) = registrant {
                require_no_lookalike(txn, own)?;
                ensure_entity(txn, own)?;
                if load_entity(txn, own)?.is_suspended() {
                    return Err(forbidden("a suspended entity cannot register another").into());
                }
            }
            let known = txn.store.entity(name)?;
            let is_new = known.is_none();
            let mut entity = match known {
                // An agent of the gate has an entity with no description until it registers.
                Some(undescribed)
                    if undescribed.description.is_none() && caller.may_act_as(name) =>
                {
                    undescribed
                }
                Some(_) => return Err(taken("entity_id").into()),
                None => {
                    Entity::require_registrable(name)?;
                    let mut entity = Entity::agent(name.clone(), random::bytes()?, txn.now);
                    entity.registrant = registrant.cloned();
                    entity.is_from_outside = !is_operator && !caller.holds(Permission::Act);
                    entity
                }
            };
            entity.describe(&self)?;
            for tie in AttributeKey::of_names(&entity) {
                if entities_sharing(txn, tie)?.iter().any(|other| other != name) {
                    return Err(
                        taken("entity_id or display_name, or one that looks the same").into()
                    );
                }
            }
            txn.store.put_entity(&entity)?;
            let details = object! { "registration": to_entry(&self)? };
            txn.record(
                EventKind::EntityRegistered,
                details.with_some("by", entity.registrant.as_ref()),
            )?;
            let key = CreateKey::new(name.clone(), BTreeSet::from([Permission::Rate]));
            let api_key = if is_new { Some(issue_api_key(txn, key)?.secret) } else { None };
            Ok(Registered { entity: entity.summary(), api_key })
        })
    }
}

impl Perform for SetAnchor {
    fn perform(self, caller: &Permitted) -> Result<EntitySummary, Error> {
        caller.write(move |txn, _| {
            let mut entity = load_entity(txn, &self.entity_id)?;
            entity.is_anchor = self.is_anchor;
            txn.record(EventKind::AnchorSet, to_entry(&self)?)?;
            reweigh_submitter(txn, &entity)
        })
    }
}

impl Perform for SetEntityStatus {
    fn perform(self, caller: &Permitted) -> Result<EntitySummary, Error> {
        caller.write(move |txn, _| {
            let mut entity = load_entity(txn, &self.entity_id)?;
            let entry = txn.record(EventKind::EntityStatusSet, to_entry(&self)?)?;
            entity.set_status(StatusRecord { status: self.status, at: txn.now, entry });
            reweigh_submitter(txn, &entity)
        })
    }
}

impl Perform for AttestSoftware {
    fn perform(self, caller: &Permitted) -> Result<EntitySummary, Error> {
        if self.facts.provenance_score.max(self.facts.runtime_score) > Some(100) {
            return Err(invalid("facts", "a score is from 0 to 100").into());
        }
        caller.write(move |txn, _| {
            let mut entity = load_entity(txn, &self.entity_id)?;
            entity.attested = self.facts;
            txn.record(EventKind::SoftwareAttested, to_entry(&self)?)?;
            txn.store.put_entity(&entity)?;
            Ok(entity.summary())
        })
    }
}

/// Stores `submitter` after a change to how much its receipts weigh, and rescores every entity that
/// it has rated.
fn reweigh_submitter(txn: &mut Txn<'_>, submitter: &Entity) -> Result<EntitySummary, Error> {
    txn.store.put_entity(submitter)?;
    for subject in txn.store.subjects_of(&submitter.name)? {
        let dealings = txn.store.pair_history(&subject, &submitter.name)?;
        for entry in &dealings.recent {
            let receipt = txn.store.receipt_at(*entry)?;
            txn.store.put_receipt(&receipt, submitter, &dealings)?;
        }
        let mut subject = load_entity(txn, &subject)?;
        rescore(txn, &mut subject)?;
    }
    Ok(submitter.summary())
}
