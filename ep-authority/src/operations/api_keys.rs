//! API keys. The store holds only their hashes.

use std::time::Duration;

use ep_core::api::{
    ApiKey, Confidential, CreateKey, IssuedKey, KEY_PREFIX, ListKeys, RevokeKey, RotateKey,
};
use ep_core::gate::Code;
use ep_core::visible::Quoted;
use ep_core::{Digest, InputError, Json, Timestamp, object};

use crate::caller::{Permitted, require_agent_name};
use crate::work::Work;
use crate::{Error, Perform, random};

impl Perform for CreateKey {
    fn perform(self, caller: &Permitted<'_>) -> Result<IssuedKey, Error> {
        require_agent_name(&self.name).map_err(|error| error.within("name"))?;
        if self.permissions.is_empty() {
            return Err(InputError::new("permissions: a key needs at least one").into());
        }
        caller.write(|work| work.issue_key(self))
    }
}

impl Perform for ListKeys {
    fn perform(self, caller: &Permitted<'_>) -> Result<Vec<ApiKey>, Error> {
        caller.read(|work| Ok(work.store.api_keys()?))
    }
}

impl Perform for RotateKey {
    fn perform(self, caller: &Permitted<'_>) -> Result<IssuedKey, Error> {
        caller.write(|work| {
            let mut keys = work.live_keys(&self.key)?;
            // One that is already on its way out does not make a name ambiguous.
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
            work.end_key(old, work.now + Duration::from_secs(self.grace_seconds.into()))?;
            work.issue_key(CreateKey {
                name: old.name.clone(),
                permissions: old.permissions.clone(),
            })
        })
    }
}

impl Perform for RevokeKey {
    fn perform(self, caller: &Permitted<'_>) -> Result<Vec<ApiKey>, Error> {
        caller.write(|work| {
            let mut keys = work.live_keys(&self.key)?;
            keys.iter_mut().try_for_each(|key| work.end_key(key, work.now)).map(|()| keys)
        })
    }
}

impl Work<'_> {
    fn issue_key(
        &mut self,
        CreateKey { name, permissions }: CreateKey,
    ) -> Result<IssuedKey, Error> {
        let secret = format!("{KEY_PREFIX}{}", Digest(random::bytes()?).bare());
        let key = ApiKey {
            id: random::id("key_")?,
            name,
            permissions,
            created_at: self.now,
            revoked_at: None,
        };
        self.store.add_api_key(Digest::of(&secret), &key)?;
        let permissions = Json::from_iter(key.permissions.iter().map(ToString::to_string));
        self.record(
            "api_key_made",
            object! { "key": &key.id, "name": &key.name, "permissions": permissions },
        )?;
        Ok(IssuedKey { secret: Confidential(secret), key })
    }

    fn end_key(&mut self, key: &mut ApiKey, at: Timestamp) -> Result<(), Error> {
        let at = key.revoked_at.map_or(at, |planned| planned.min(at));
        key.revoked_at = Some(at);
        self.store.put_api_key(key)?;
        Ok(self.record("api_key_revoked", object! { "from": &at, "key": &key.id }).map(drop)?)
    }

    /// At least one.
    fn live_keys(&mut self, id_or_name: &str) -> Result<Vec<ApiKey>, Error> {
        let mut keys = self.store.api_keys()?;
        keys.retain(|key| {
            key.works_at(self.now) && [key.id.as_str(), key.name.as_str()].contains(&id_or_name)
        });
        if keys.is_empty() {
            // It is not quoted: it may be the key itself.
            return Err(Code::NotFound.because("no live API key has that id or name").into());
        }
        Ok(keys)
    }
}
