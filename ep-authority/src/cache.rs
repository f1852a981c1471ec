//! What a process keeps between transactions because parsing it again would be slow.

use std::collections::HashMap;
use std::sync::Arc;

use ep_core::consequence::Map;
use ep_core::expression::Condition;
use ep_core::trust::TrustFile;
use ep_core::{Digest, InputError};
use parking_lot::Mutex;

const MAX_KEPT_CONDITIONS: usize = 1024;

/// Reading a condition costs more than the whole of a call.
#[derive(Default)]
pub(crate) struct Conditions(Mutex<HashMap<String, Arc<Condition>>>);

impl Conditions {
    pub(crate) fn compile(&self, source: &str) -> Result<Arc<Condition>, InputError> {
        let mut kept = self.0.lock();
        if let Some(condition) = kept.get(source) {
            return Ok(Arc::clone(condition));
        }
        if kept.len() >= MAX_KEPT_CONDITIONS {
            kept.clear();
        }
        let condition = Arc::new(source.parse()?);
        kept.insert(source.to_owned(), Arc::clone(&condition));
        Ok(condition)
    }
}

/// Each file as it was last read, under its ledger entry's hash of it.
#[derive(Default)]
pub(crate) struct Parsed {
    pub(crate) trust: Kept<TrustFile>,
    pub(crate) map: Kept<Map>,
}

pub(crate) type Kept<T> = Mutex<Option<(Digest, Arc<T>)>>;
