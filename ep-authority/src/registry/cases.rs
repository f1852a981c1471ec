//! Loading and saving a case: a dispute, a report, a principal, a binding or a claim.

use ep_core::base::json::Object;
use ep_core::ledger::EventKind;
use ep_core::reputation::registry;

use crate::Error;
use crate::store::Case;
use crate::txn::Txn;

/// Loads the case of type `C` with this id. Fails if there is none.
pub(crate) fn load_case<C: Case>(txn: &mut Txn<'_>, id: &str) -> Result<C, Error> {
    Ok(txn.store.case(id)?.ok_or_else(|| registry::missing(C::KIND))?)
}

/// Stores `case`, with a ledger entry of `kind` for the change that was made to it.
pub(crate) fn save_case<C: Case>(
    txn: &mut Txn<'_>,
    case: &C,
    kind: EventKind,
    details: Object,
) -> Result<(), Error> {
    let entry = txn.record(kind, details.with("id", case.id()))?;
    Ok(txn.store.put_case(case, entry)?)
}
