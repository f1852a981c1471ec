//! Reconciling: a key that lists runs in doubt and settles them, where the policy lets it.

use ep_core::Code;
use ep_core::api::{Done, DoubtPage, DoubtfulRun, ListDoubts, Reconcile};

use crate::caller::Permitted;
use crate::gate::read::PAGE_BYTES;
use crate::gate::run::settle;
use crate::policy::current::readable_policy;
use crate::store::Lookup;
use crate::txn::no_such_request;
use crate::{Error, Perform, Unavailable};

const PAGE_REQUESTS: usize = 100;

impl Perform for ListDoubts {
    fn perform(self, caller: &Permitted) -> Result<DoubtPage, Error> {
        if self.from == 0 {
            // A run whose process died is in doubt only once its lost lease is recorded.
            caller.record_expiries()?;
        }
        // This is a write because it logs any edit of the policy's file.
        let policy = caller.write(|txn, _| readable_policy(txn))?;
        caller.long_read(|txn| {
            let mut page = DoubtPage { runs: Vec::new(), next: None };
            let mut bytes = 0;
            let listed = txn.store.runs_in_doubt(self.from, PAGE_REQUESTS)?;
            let is_last = listed.len() < PAGE_REQUESTS;
            for (seq, id) in listed {
                if bytes > PAGE_BYTES {
                    return Ok(page);
                }
                page.next = Some(seq + 1);
                let mut request = match txn.store.request_state(Lookup::Id(&id)) {
                    Ok(Some(request)) if policy.lets_reconcile(&request.action().name) => request,
                    // A damaged record can never be settled, and must not hide the others.
                    Ok(_) | Err(Unavailable::Corrupt(_)) => continue,
                    Err(error) => return Err(error.into()),
                };
                txn.attach_action(&mut request)?;
                let run = DoubtfulRun::of(txn.view(&request)?);
                bytes += serde_json::to_vec(&run).map_or(0, |text| text.len());
                page.runs.extend(run);
            }
            Ok(if is_last { DoubtPage { next: None, ..page } } else { page })
        })
    }
}

impl Perform for Reconcile {
    fn perform(self, caller: &Permitted) -> Result<Done, Error> {
        let Self { id, took_effect, note, .. } = self;
        caller.write(move |txn, caller| {
            let key = caller.key().ok_or_else(no_such_request)?;
            let mut request = txn.load_state(Lookup::Id(&id))?;
            if !readable_policy(txn)?.lets_reconcile(&request.action().name) {
                let reason = format!("no rule for the action of {id} has `reconcile = true`");
                return Err(Code::PolicyDenied.because(reason).into());
            }
            settle(txn, &mut request, |request, now| {
                request.reconcile(took_effect, note, &key.id, now)
            })?;
            Ok(Done {})
        })
    }
}
