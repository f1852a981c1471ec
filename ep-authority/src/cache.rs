//! Caches of parsed conditions, trust files and maps, which a process keeps between transactions.

use std::collections::HashMap;
use std::sync::Arc;

use ep_core::consequence::Map;
use ep_core::expression::Condition;
use ep_core::trust::TrustFile;
use ep_core::{Digest, InputError};
use parking_lot::Mutex;

const MAX_CACHED_CONDITIONS: usize = 1024;

/// Compiled conditions, by their source text. Compiling one costs more than the rest of a call.
#[derive(Default)]
pub(crate) struct ConditionCache(Mutex<HashMap<String, Arc<Condition>>>);

impl ConditionCache {
    /// The compiled form of `source`. The cache is emptied when it is full.
    pub(crate) fn compile(&self, source: &str) -> Result<Arc<Condition>, InputError> {
        let mut cache = self.0.lock();
        if let Some(condition) = cache.get(source) {
            return Ok(Arc::clone(condition));
        }
        if cache.len() >= MAX_CACHED_CONDITIONS {
            cache.clear();
        }
        let condition = Arc::new(source.parse()?);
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

/// One parsed file, with the hash of its text.
pub(crate) type CacheSlot<T> = Mutex<Option<(Digest, Arc<T>)>>;
