//! Which entity a name stands for.

use ep_core::api::Problem;
use ep_core::reputation::registry::{self, Entity};
use ep_core::{AgentName, InputError};

use crate::store::Tie;
use crate::work::Work;
use crate::{Error, Unavailable, random};

impl Work<'_> {
    /// By its name, or else by its UUID. No entity's name is another's UUID.
    pub(crate) fn find_entity(&mut self, name: &AgentName) -> Result<Option<Entity>, Unavailable> {
        self.store
            .entity(name)?
            .map_or_else(|| self.store.entity_by_id(name.as_str()), |found| Ok(Some(found)))
    }

    pub(crate) fn entity(&mut self, name: &AgentName) -> Result<Entity, Error> {
        let detail = || format!("{name} is not registered. A search may find its exact name");
        Ok(self
            .find_entity(name)?
            .ok_or_else(|| Problem::new(404, "entity_not_found", detail()))?)
    }

    /// Makes sure that the agent `name` is an entity.
    pub(crate) fn meet(&mut self, name: &AgentName) -> Result<(), Error> {
        if !self.store.has_entity(name)? {
            if self.store.entity_by_id(name.as_str())?.is_some() {
                return Err(
                    InputError::new(format!("{name} is an entity's UUID; use its name")).into()
                );
            }
            self.store.put_entity(&Entity::agent(name.clone(), random::bytes()?, self.now))?;
        }
        Ok(())
    }

    /// Whether a key that is for the registry alone speaks for `name`.
    pub(crate) fn has_registry_key(&mut self, name: &AgentName) -> Result<bool, Unavailable> {
        let keys = self.store.api_keys_called(name)?;
        Ok(keys.iter().any(|key| key.works_at(self.now) && !key.reaches_the_gate()))
    }

    /// Refuses a new `name` that differs from an entity's only in case, as registering does.
    pub(crate) fn require_no_lookalike(&mut self, name: &AgentName) -> Result<(), Error> {
        if self.store.has_entity(name)? {
            return Ok(());
        }
        let Some(other) = self.all_tied_by(Tie::of_name(name))?.pop() else { return Ok(()) };
        let detail = format!("{name} is not registered, and differs from {other} only in case");
        Err(Problem::new(404, "entity_not_found", detail).into())
    }

    /// An embedded agent must not come to share a name, unawares, with a stranger who registered it.
    pub(crate) fn require_own_name(&mut self, name: &AgentName) -> Result<(), Error> {
        let Some(entity) = self.store.entity(name)? else { return self.require_no_lookalike(name) };
        if entity.is_from_outside && self.has_registry_key(name)? {
            let rule =
                format!("someone else registered {name}; take another name, or revoke their key");
            return Err(registry::forbidden(&rule).into());
        }
        Ok(())
    }
}
