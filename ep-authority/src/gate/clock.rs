//! Moving a test's clock forward, without ending the runs that are under way.

use ep_core::Timestamp;
use ep_core::api::Freeze;
use ep_core::gate::LEASE;

use crate::caller::Write;
use crate::{Authority, Error};

impl Authority {
    /// Calls `set_clock`, which must make [the gate's clock](Authority::with_clock) show `time`, and
    /// may be called more than once.
    ///
    /// Each live lease is extended under the same lock, since its holder could not renew it in the
    /// time that is skipped.
    pub fn skip_to(
        &self,
        time: Timestamp,
        set_clock: impl FnOnce() + Clone + Send + 'static,
    ) -> Result<(), Error> {
        let caller = self.operator().permit::<Freeze>()?;
        Write::new(&caller).alone().run(move |txn, _| {
            txn.store.extend_leases(txn.now, time + LEASE)?;
            set_clock();
            Ok(())
        })
    }
}
