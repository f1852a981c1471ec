//! Creating, listing, rotating and revoking API keys. The store holds only their hashes.

use std::collections::BTreeSet;
use std::time::Duration;

use ep_core::api::{
    ApiKey, Confidential, CreateKey, IssuedKey, KEY_PREFIX, ListKeys, Permission, RevokeKey,
    RotateKey, RotateOwnKey, RotatedKey,
};
use ep_core::base::visible::Quoted;
use ep_core::ledger::EventKind;
use ep_core::reputation::registry::forbidden;
use ep_core::{Code, Digest, InputError, Json, Timestamp, object};

use crate::base::random;
use crate::caller::{Permitted, require_agent_name};
use crate::entities::{ensure_entity, has_registry_key, load_entity};
use crate::txn::Txn;
use crate::{Error, Perform};

impl Perform for CreateKey {
    fn perform(self, caller: &Permitted) -> Result<IssuedKey, Error> {
        require_agent_name(&self.name).map_err(|error| error.within("name"))?;
        if self.permissions.is_empty() {
            return Err(InputError::new("permissions: a key needs at least one").into());
        }
        let sole_purpose = self.permissions.iter().copied().find(|each| each.stands_alone());
        if let Some(purpose) = sole_purpose
            && self.permissions.len() > 1
        {
            return Err(
                InputError::new(format!("permissions: `{purpose}` goes with no other")).into()
            );
        }
        caller.write(move |txn, _| {
            if sole_purpose.is_some() {
                // Its name is only a label. It is neither an agent nor an entity.
                return issue_api_key(txn, self);
            }
            if self.permissions == BTreeSet::from([Permission::Rate]) {
                // A registry-only key replaces one that was issued at registration, so the entity
                // must already exist.
                load_entity(txn, &self.name)?;
            } else if has_registry_key(txn, &self.name)? {
                // Anyone may have registered this name. Their key would then act as this agent in
                // the registry.
                let reason = format!(
                    "{} has a registry key; choose another name, or revoke that key first",
                    self.name
                );
                return Err(Code::WrongStatus.because(reason).into());
            }
            ensure_entity(txn, &self.name)?;
            issue_api_key(txn, self)
        })
    }
}

/// Only a registry key can rotate itself. If a gate key could, whoever stole one could lock the
/// agent out.
impl Perform for RotateOwnKey {
    fn perform(self, caller: &Permitted) -> Result<RotatedKey, Error> {
        let refusal = || {
            forbidden(
                "only a live registry key rotates itself. Ask the operator to run `ep key rotate`",
            )
        };
        let own = caller.key().filter(|key| !key.reaches_the_gate()).ok_or_else(refusal)?;
        let own_id = own.id.clone();
        caller.write(move |txn, _| {
            let mut old = live_api_keys(txn, &own_id)?
                .into_iter()
                .find(|key| key.id == own_id && key.revoked_at.is_none())
                .ok_or_else(refusal)?;
            revoke_api_key(txn, &mut old, txn.now)?;
            let new_key = issue_api_key(txn, CreateKey::new(old.name, old.permissions))?.secret;
            Ok(RotatedKey { new_key, rotated_at: txn.now, old_key_invalidated: true })
        })
    }
}

impl Perform for ListKeys {
    fn perform(self, caller: &Permitted) -> Result<Vec<ApiKey>, Error> {
        caller.read(|txn| Ok(txn.store.api_keys()?))
    }
}

impl Perform for RotateKey {
    fn perform(self, caller: &Permitted) -> Result<IssuedKey, Error> {
        caller.write(move |txn, _| {
            let mut keys = live_api_keys(txn, &self.key)?;
            // A key that is in its grace period does not make the name ambiguous.
            if keys.len() > 1 {
                keys.retain(|key| key.revoked_at.is_none());
            }
            let [old] = &mut keys[..] else {
                return Err(InputError::new(format!(
                    "key: several keys are called {}; give one's id",
                    Quoted(&self.key)
                ))
                .into());
            };
            revoke_api_key(txn, old, txn.now + Duration::from_secs(self.grace_seconds.into()))?;
            issue_api_key(txn, CreateKey::new(old.name.clone(), old.permissions.clone()))
        })
    }
}

impl Perform for RevokeKey {
    const IS_URGENT: bool = true;

    fn perform(self, caller: &Permitted) -> Result<Vec<ApiKey>, Error> {
        caller.write(move |txn, _| {
            let mut keys = live_api_keys(txn, &self.key)?;
            for key in &mut keys {
                revoke_api_key(txn, key, txn.now)?;
            }
            Ok(keys)
        })
    }
}

/// Generates a key, stores its hash and logs it. The reply is the only copy of the secret.
pub(crate) fn issue_api_key(txn: &mut Txn<'_>, request: CreateKey) -> Result<IssuedKey, Error> {
    let CreateKey { name, permissions, .. } = request;
    let secret = format!("{KEY_PREFIX}{}", Digest(random::bytes()?).bare());
    let key = ApiKey {
        id: random::id("key_")?,
        name,
        permissions,
        created_at: txn.now,
        revoked_at: None,
    };
    txn.store.add_api_key(Digest::of(&secret), &key)?;
    let permissions = Json::from_iter(key.permissions.iter().map(ToString::to_string));
    txn.record(
        EventKind::ApiKeyMade,
        object! { "key": &key.id, "name": &key.name, "permissions": permissions },
    )?;
    Ok(IssuedKey { secret: Confidential(secret), key })
}

/// Revokes `key` as of `at`, unless it is already due to be revoked earlier.
fn revoke_api_key(txn: &mut Txn<'_>, key: &mut ApiKey, at: Timestamp) -> Result<(), Error> {
    let at = key.revoked_at.map_or(at, |planned| planned.min(at));
    key.revoked_at = Some(at);
    txn.store.put_api_key(key)?;
    txn.record(EventKind::ApiKeyRevoked, object! { "from": &at, "key": &key.id })?;
    Ok(())
}

/// The keys with this id or name that still work. Fails if there are none.
fn live_api_keys(txn: &mut Txn<'_>, id_or_name: &str) -> Result<Vec<ApiKey>, Error> {
    let mut keys = match id_or_name.parse() {
        Ok(name) => txn.store.api_keys_by_id_or_name(&name)?,
        Err(_) => Vec::new(),
    };
    keys.retain(|key| key.works_at(txn.now));
    if keys.is_empty() {
        // The message leaves out `id_or_name`, in case the caller passed the secret by mistake.
        return Err(Code::NotFound.because("no live API key has that id or name").into());
    }
    Ok(keys)
}
