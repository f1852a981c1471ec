//! Queries on API keys.

use ep_core::api::ApiKey;
use ep_core::{AgentName, Digest};

use super::cache::Query;
use super::{Key, Result, Store, Value};

static BY_HASH: Query = Query::for_list("SELECT hash, record FROM api_keys WHERE hash IN (?1)");

impl Key {
    pub(crate) fn api_key(hash: Digest) -> Self {
        BY_HASH.key([hash.into()])
    }
}

impl Store {
    /// The key whose secret has this hash.
    pub(crate) fn api_key(&mut self, hash: Digest) -> Result<Option<ApiKey>> {
        Ok(self.cached_records(Key::api_key(hash))?.pop())
    }

    pub(crate) fn api_keys(&mut self) -> Result<Vec<ApiKey>> {
        self.records("SELECT record FROM api_keys ORDER BY created_at, id", &[])
    }

    pub(crate) fn api_keys_by_id_or_name(&mut self, id_or_name: &AgentName) -> Result<Vec<ApiKey>> {
        let sql = "SELECT record FROM api_keys WHERE id = ?1 OR name = ?1 ORDER BY created_at, id";
        self.records(sql, &[id_or_name.as_str().into()])
    }

    pub(crate) fn add_api_key(&mut self, hash: Digest, key: &ApiKey) -> Result<()> {
        self.cache.forget(&Key::api_key(hash));
        self.execute(
            "INSERT INTO api_keys VALUES (?1, ?2, ?3, ?4, ?5)",
            &[
                key.id.as_str().into(),
                hash.into(),
                key.name.as_str().into(),
                key.created_at.into(),
                Value::record(key)?,
            ],
        )
    }

    pub(crate) fn put_api_key(&mut self, key: &ApiKey) -> Result<()> {
        self.cache.forget_all(&BY_HASH);
        self.execute(
            "UPDATE api_keys SET record = ?2 WHERE id = ?1",
            &[key.id.as_str().into(), Value::record(key)?],
        )
    }
}
