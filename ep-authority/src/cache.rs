//! Caches of API keys, parsed conditions, trust files and maps, which a process keeps between transactions.

use std::collections::HashMap;
use std::sync::Arc;

use ep_core::api::ApiKey;
use ep_core::consequence::Map;
use ep_core::expression::Condition;
use ep_core::trust::TrustFile;
use ep_core::{Digest, InputError};
use parking_lot::Mutex;

const MAX_CACHED_CONDITIONS: usize = 1024;

/// The API keys that have authenticated, by the hash of their secret. This only spares a round trip: each
/// transaction checks its caller's key again.
pub(crate) type KeyCache = Mutex<HashMap<Digest, ApiKey>>;

/// Compiled conditions, by their source text. Compiling one costs more than the rest of a call.
#[derive(Default)]
pub(crate) struct ConditionCache(Mutex<HashMap<String, Arc<Condition>>>);

impl ConditionCache {
    pub(crate) fn has(&self, source: &str) -> bool {
        self.0.lock().contains_key(source)
    }

    /// The compiled form of `source`. The cache is emptied when it is full.
    pub(crate) fn compile(&self, source: &str) -> Result<Arc<Condition>, InputError> {
        if let Some(condition) = self.0.lock().get(source) {
            return Ok(Arc::clone(condition));
        }
        let condition = Arc::new(source.parse()?);
        let mut cache = self.0.lock();
        if cache.len() >= MAX_CACHED_CONDITIONS {
            cache.clear();
        }
        cache.insert(source.to_owned(), Arc::clone(&condition));
        Ok(condition)
    }
}

/// The trust file and the map of consequences, as they were last parsed.
#[derive(Default)]
pub(crate) struct FileCache {
    pub(crate) trust: CacheSlot<TrustFile>,
    pub(crate) map: CacheSlot<Map>,
}

impl FileCache {
    /// Whether this process has decided under either file.
    pub(crate) fn is_in_use(&self) -> bool {
        self.trust.lock().is_some() || self.map.lock().is_some()
    }
}

/// One parsed file, with the hash of its text.
pub(crate) type CacheSlot<T> = Mutex<Option<(Digest, Arc<T>)>>;
