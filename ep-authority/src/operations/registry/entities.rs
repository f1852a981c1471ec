//! Registering an entity, and what the operator says of it.

use std::collections::BTreeSet;

use ep_core::api::{
    AttestSoftware, CreateKey, EntitySummary, Permission, Problem, RegisterEntity, Registered,
    SetAnchor, SetEntityStatus,
};
use ep_core::ledger::EventKind;
use ep_core::reputation::registry::{Entity, forbidden, invalid, to_entry};
use ep_core::{AgentName, object};

use crate::caller::Permitted;
use crate::store::Tie;
use crate::work::Work;
use crate::{Error, Perform, random};

impl Perform for RegisterEntity {
    fn perform(self, caller: &Permitted<'_>) -> Result<Registered, Error> {
        let (name, is_operator) = (&self.entity_id, caller.holds(Permission::Admin));
        if caller.key().is_some() && !is_operator && caller.entity().is_err() {
            return Err(forbidden("this key only reads").into());
        }
        let taken = |what| {
            Problem::new(409, "registration_failed", format!("another entity has this {what}"))
        };
        caller.write(|work| {
            let registrant = caller.entity().ok().filter(|_| !is_operator);
            if let Some(own) = registrant {
                work.require_no_lookalike(own)?;
                work.meet(own)?;
                if work.entity(own)?.is_suspended() {
                    return Err(forbidden("a suspended entity cannot register another").into());
                }
            }
            let known = work.store.entity(name)?;
            let is_new = known.is_none();
            let mut entity = match known {
                Some(bare) if bare.description.is_none() && caller.speaks_for(name) => bare,
                Some(_) => return Err(taken("entity_id").into()),
                None => {
                    Entity::require_registrable(name)?;
                    let mut entity = Entity::agent(name.clone(), random::bytes()?, work.now);
                    entity.registrant = registrant.cloned();
                    entity.is_from_outside = !is_operator && !caller.holds(Permission::Act);
                    entity
                }
            };
            entity.describe(&self)?;
            for look in Tie::of_looks(&entity) {
                if work.all_tied_by(look)?.iter().any(|other| other != name) {
                    return Err(
                        taken("entity_id or display_name, or one that looks the same").into()
                    );
                }
            }
            work.store.put_entity(&entity)?;
            let details = object! { "registration": to_entry(&self)? };
            work.record(
                EventKind::EntityRegistered,
                details.with_some("by", entity.registrant.as_ref()),
            )?;
            let key = CreateKey::new(name.clone(), BTreeSet::from([Permission::Rate]));
            let api_key =
                is_new.then(|| work.issue_key(key)).transpose()?.map(|issued| issued.secret);
            Ok(Registered { entity: entity.summary(), api_key })
        })
    }
}

impl Perform for SetAnchor {
    fn perform(self, caller: &Permitted<'_>) -> Result<EntitySummary, Error> {
        caller.write(|work| {
            let mut entity = work.entity(&self.entity_id)?;
            entity.is_anchor = self.is_anchor;
            work.record(EventKind::AnchorSet, to_entry(&self)?)?;
            work.change_witness(&entity)
        })
    }
}

impl Perform for SetEntityStatus {
    fn perform(self, caller: &Permitted<'_>) -> Result<EntitySummary, Error> {
        caller.write(|work| {
            let mut entity = work.entity(&self.entity_id)?;
            entity.status = self.status;
            work.record(EventKind::EntityStatusSet, to_entry(&self)?)?;
            work.change_witness(&entity)
        })
    }
}

impl Perform for AttestSoftware {
    fn perform(self, caller: &Permitted<'_>) -> Result<EntitySummary, Error> {
        if self.facts.provenance_score.max(self.facts.runtime_score) > Some(100) {
            return Err(invalid("facts", "a score is from 0 to 100").into());
        }
        caller.write(|work| {
            let mut entity = work.entity(&self.entity_id)?;
            entity.attested = self.facts;
            work.record(EventKind::SoftwareAttested, to_entry(&self)?)?;
            Ok(work.store.put_entity(&entity).map(|()| entity.summary())?)
        })
    }
}

impl Work<'_> {
    pub(crate) fn all_tied_by(&mut self, tie: Tie) -> Result<Vec<AgentName>, Error> {
        Ok([self.store.tied_by(tie, true)?, self.store.tied_by(tie, false)?].concat())
    }

    /// Stores `submitter`, whose word is now worth more or less, and scores again all that it has rated.
    fn change_witness(&mut self, submitter: &Entity) -> Result<EntitySummary, Error> {
        self.store.put_entity(submitter)?;
        for subject in self.store.subjects_of(&submitter.name)? {
            let dealings = self.store.dealings(&subject, &submitter.name)?;
            for entry in &dealings.recent {
                let receipt = self.store.behaviour_at(*entry)?;
                self.store.put_behaviour(&receipt, submitter, &dealings)?;
            }
            let mut subject = self.entity(&subject)?;
            self.rescore(&mut subject)?;
        }
        Ok(submitter.summary())
    }
}
