//! The ledger: salted entries under Merkle trees, signed checkpoints, and the offline audit.
//!
//! A tree holds at most [`MAX_LEAVES`](crate::ledger::merkle::MAX_LEAVES) entries, so the ledger is a chain
//! of segments. The first entry of each later segment holds the root of the one before.

mod audit;
mod checkpoint;
mod kind;
pub mod merkle;
pub(crate) mod tally;

pub use audit::{Audit, AuditError, Audited};
pub use checkpoint::Checkpoint;
pub use kind::EventKind;

use crate::base::base64url;
use crate::base::json::Object;
use crate::ledger::merkle::{Head, Path};
use crate::{Digest, Timestamp, object};

/// Something that happened, not yet given its place in the ledger.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Event {
    kind: EventKind,
    details: Object,
}

impl Event {
    /// `details` must be in the number profile. `kind`, `seq`, `at` and `salt` are the ledger's.
    pub fn new(kind: EventKind, details: Object) -> Self {
        Self { kind, details: details.with("kind", kind.to_string()) }
    }

    /// The entry that begins a segment, after the one whose head is `previous`.
    pub fn segment(previous: &Head) -> Self {
        Self::new(EventKind::Segment, object! { "previous_root": &previous.root })
    }

    /// The entry that accounts for the content of `entries` being gone.
    pub fn erasure(entries: &[u64], reason: Option<&str>) -> Self {
        let entries = crate::Json::from_iter(entries.iter().copied());
        Self::new(EventKind::Erased, object! { "entries": entries }.with_some("reason", reason))
    }

    /// What it says, with its `kind`.
    pub fn details(&self) -> &Object {
        &self.details
    }

    /// Its kind.
    pub fn kind(&self) -> EventKind {
        self.kind
    }

    /// Ties the event to a request, and to that request's entry before this one.
    #[must_use]
    pub fn about(self, request: &crate::RequestId, previous: Option<u64>) -> Self {
        let details = self.details.with("request", request).with_some("previous", previous);
        Self { details, ..self }
    }

    /// Fixes the entry. The salt keeps its hash from confirming a guess at its content.
    pub fn seal(self, seq: u64, at: Timestamp, salt: [u8; 16]) -> Entry {
        let entry =
            self.details.with("seq", seq).with("at", &at).with("salt", base64url::encode(salt));
        let text = crate::Json::from(entry).canonical();
        Entry { seq, leaf: merkle::leaf(&text), text: Some(text) }
    }
}

/// An entry as it is stored.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// Its place in the whole ledger, from 0.
    pub seq: u64,
    /// The hash that the tree holds.
    pub leaf: Digest,
    /// Canonical JSON, unless it was erased.
    pub text: Option<String>,
}

impl Entry {
    /// Its line in an export, with `null` for an entry that was erased. The export's last line is a [`Checkpoint`].
    pub fn to_line(&self) -> String {
        format!(
            r#"{{"seq":{},"leaf":"{}","entry":{}}}"#,
            self.seq,
            self.leaf.bare(),
            self.text.as_deref().unwrap_or("null")
        )
    }
}

/// Proof that an entry is in the ledger.
#[derive(Debug, Clone)]
pub struct Inclusion {
    /// The entry's place in its segment.
    pub leaf_index: u64,
    /// From its leaf to the checkpoint's root.
    pub path: Path,
    /// The signed head.
    pub checkpoint: Checkpoint,
}
