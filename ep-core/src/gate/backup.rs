//! The backup that a gate was restored from.

use crate::Timestamp;
use crate::base::macros::reply_types;

reply_types! {
    /// The point in time that a backup captured.
    #[derive(Copy, PartialEq, Eq)]
    Backup {
        /// When the backup was taken.
        pub taken_at: Timestamp,
        /// The number of ledger entries at that time.
        pub entries: u64,
    }
}

impl Backup {
    /// A warning for the operator about what a gate restored from this backup has forgotten.
    pub fn warning(self) -> String {
        let Self { taken_at, entries } = self;
        format!(
            "This gate was restored from a backup of {taken_at}, with {entries} ledger entries, and \
             has forgotten whatever happened since. Runs since then are not remembered, so their \
             `once` values and call ids could run again, and their doubts hold nothing back. Keys and \
             approvers revoked since then work again, what was erased is back, and later changes to \
             the policy and the registry are gone. Every request, delegation, commit, handshake and \
             invitation that was open has been ended, since it may have been spent. Check later runs \
             against the systems that they acted on, and repeat those revocations, erasures and \
             changes, before agents go on."
        )
    }
}
