//! Finding the registry entity that a name refers to, and checking that a name may be used.

use ep_core::api::Problem;
use ep_core::reputation::registry;
use ep_core::reputation::registry::Entity;
use ep_core::{AgentName, InputError};

use crate::base::random;
use crate::store::AttributeKey;
use crate::txn::Txn;
use crate::{Error, Unavailable};

/// Finds an entity by its name, or else by its UUID. No entity's name is another's UUID.
pub(crate) fn find_entity(
    txn: &mut Txn<'_>,
    name: &AgentName,
) -> Result<Option<Entity>, Unavailable> {
    match txn.store.entity(name)? {
        Some(entity) => Ok(Some(entity)),
        None => txn.store.entity_by_id(name.as_str()),
    }
}

/// [`find_entity`], with an error if there is none.
pub(crate) fn load_entity(txn: &mut Txn<'_>, name: &AgentName) -> Result<Entity, Error> {
    let detail = || format!("{name} is not registered. A search may find its exact name");
    Ok(find_entity(txn, name)?.ok_or_else(|| Problem::new(404, "entity_not_found", detail()))?)
}

/// Registers the agent `name` as an entity, unless it is one already.
pub(crate) fn ensure_entity(txn: &mut Txn<'_>, name: &AgentName) -> Result<(), Error> {
    if !txn.store.has_entity(name)? {
        if txn.store.entity_by_id(name.as_str())?.is_some() {
            return Err(InputError::new(format!("{name} is an entity's UUID; use its name")).into());
        }
        txn.store.put_entity(&Entity::agent(name.clone(), random::bytes()?, txn.now))?;
    }
    Ok(())
}

/// Whether `name` has a valid API key that gives access to the registry but not to the gate.
pub(crate) fn has_registry_key(txn: &mut Txn<'_>, name: &AgentName) -> Result<bool, Unavailable> {
    let keys = txn.store.api_keys_by_id_or_name(name)?;
    Ok(keys.iter().any(|key| key.works_at(txn.now) && !key.reaches_the_gate()))
}

/// Refuses an unregistered `name` that differs from an entity's only in case, as registration does.
pub(crate) fn require_no_lookalike(txn: &mut Txn<'_>, name: &AgentName) -> Result<(), Error> {
    if txn.store.has_entity(name)? {
        return Ok(());
    }
    let Some(other) = entities_sharing(txn, AttributeKey::of_name(name))?.pop() else {
        return Ok(());
    };
    let detail = format!("{name} is not registered, and differs from {other} only in case");
    Err(Problem::new(404, "entity_not_found", detail).into())
}

/// Refuses the name of an embedded agent if an outside party has registered it and still holds a
/// key. The two would otherwise share one reputation without knowing it.
pub(crate) fn require_own_name(txn: &mut Txn<'_>, name: &AgentName) -> Result<(), Error> {
    let Some(entity) = txn.store.entity(name)? else { return require_no_lookalike(txn, name) };
    if entity.is_from_outside && has_registry_key(txn, name)? {
        let rule =
            format!("someone else registered {name}; take another name, or revoke their key");
        return Err(registry::forbidden(&rule).into());
    }
    Ok(())
}

/// The entities that have the attribute `key`: up to 100 tainted ones, then up to 100 others.
pub(crate) fn entities_sharing(
    txn: &mut Txn<'_>,
    key: AttributeKey,
) -> Result<Vec<AgentName>, Error> {
    let mut names = txn.store.tainted_entities_with(key)?;
    names.extend(txn.store.untainted_entities_with(key)?);
    Ok(names)
}
