//! The step of the migration to store format 2 that changes a request.

use super::request::State;
use super::{GateKey, OnceChange, Request};
use crate::policy::PastOnceRules;

impl Request {
    /// Adds the hashes of normalised `once` values to a run that was stored without them. Returns
    /// whether the run has any.
    pub fn fold_once_values(&mut self, rules: &PastOnceRules, key: &GateKey) -> bool {
        let State::Consumed(run) = &mut self.state else { return false };
        for value in rules.values(&self.action) {
            let keys = key.once_keys(&self.action.name, &[value]);
            if keys.exact.iter().all(|exact| run.once.contains(exact)) {
                run.once_folded.extend(keys.folded);
            }
        }
        self.once_change = Some(OnceChange::Use);
        !run.once_folded.is_empty()
    }
}
