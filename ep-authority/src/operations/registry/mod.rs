//! The trust registry. Each change is one transaction, with its ledger entry.

mod claims;
mod disputes;
mod entities;
mod lineage;
mod listings;
mod principals;
mod profiles;
mod receipts;
mod submitting;
mod trust_gate;

use ep_core::base::json::Object;
use ep_core::ledger::EventKind;
use ep_core::reputation::registry;

use crate::Error;
use crate::store::Case;
use crate::work::Work;

impl Work<'_> {
    fn case<C: Case>(&mut self, id: &str) -> Result<C, Error> {
        Ok(self.store.case(id)?.ok_or_else(|| registry::missing(C::KIND))?)
    }

    /// Logs one step of a case, and stores the case as that step leaves it.
    fn save_case<C: Case>(
        &mut self,
        case: &C,
        kind: EventKind,
        details: Object,
    ) -> Result<(), Error> {
        let entry = self.record(kind, details.with("id", case.id()))?;
        Ok(self.store.put_case(case, entry)?)
    }
}
