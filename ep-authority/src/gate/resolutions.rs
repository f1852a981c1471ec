//! The open requests to settle a run in doubt, which end when the doubt does.

use ep_core::base::action::Arg;
use ep_core::gate::{Request, Status};
use ep_core::{Refusal, RequestId, Timestamp};

use super::stop::withdraw;
use crate::Error;
use crate::store::Lookup;
use crate::txn::Txn;

/// [`Txn::apply`], for a transition of a run. If the run is then no longer failed or unknown, the requests
/// to settle it are withdrawn, so that nobody is asked to sign the opposite of the record.
pub(super) fn apply_to_run(
    txn: &mut Txn<'_>,
    run: &mut Request,
    transition: impl FnOnce(&mut Request, Timestamp) -> Result<(), Refusal>,
) -> Result<(), Error> {
    let was_unsettled = run.require_in_doubt().is_ok();
    txn.apply(run, transition)?;
    if was_unsettled && run.require_in_doubt().is_err() {
        let finding = match run.status() {
            Status::Succeeded => "it took effect",
            Status::NotExecuted => "it did not run",
            _ => "it is running again",
        };
        for resolution in resolutions_of(txn, run.id())? {
            let reason = format!("{} is no longer in doubt: {finding}", run.id());
            withdraw(txn, resolution.id(), &reason)?;
        }
    }
    Ok(())
}

/// The open requests to settle `run`, with their actions. It only reads.
pub(crate) fn resolutions_of(txn: &mut Txn<'_>, run: &RequestId) -> Result<Vec<Request>, Error> {
    let mut found = Vec::new();
    for id in txn.store.open_changes(&"ep.admin.resolve".parse()?)? {
        let names_run = |request: &Request| {
            let mut args = request.action().parameters.iter().flat_map(|it| it.root().members());
            args.any(|arg| matches!(arg, ("request", Arg::Text(id)) if id == run.as_str()))
        };
        found.extend(txn.store.request(Lookup::Id(&id))?.filter(names_run));
    }
    Ok(found)
}
