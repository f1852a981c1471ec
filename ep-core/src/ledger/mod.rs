//! The ledger: salted entries under Merkle trees, signed checkpoints, and the offline audit.
//!
//! A tree holds at most [`MAX_LEAVES`](crate::ledger::merkle::MAX_LEAVES) entries, so the ledger is a chain
//! of segments. The first entry of each later segment holds the root of the one before.

mod audit;
mod checkpoint;
pub(crate) mod delegation_audit;
mod kind;
pub mod merkle;

pub use audit::{Audit, AuditError, Audited};
pub use checkpoint::Checkpoint;
pub use kind::EventKind;

use std::ops::Range;
use std::sync::Arc;

use crate::base::base64url;
use crate::base::json::Object;
use crate::ledger::merkle::{Head, Path};
use crate::{Digest, Timestamp, object};

/// An event that has not been appended to the ledger yet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Event {
    kind: EventKind,
    details: Object,
    /// The canonical text of a request's action, if `details` has a gap for it.
    action: Option<Arc<str>>,
}

/// How the gap for an action ends, in an event's canonical text: the member `action` or
/// `canonical_action`, with the value `null`. Text inside a string cannot match, as its quotes are escaped.
const ACTION_GAP: &str = r#"action":null"#;

impl Event {
    /// A new event. `details` must be in the number profile, and must not use the names `kind`,
    /// `seq`, `at` and `salt`, which the ledger sets.
    pub fn new(kind: EventKind, details: Object) -> Self {
        Self { kind, details: details.with("kind", kind.to_string()), action: None }
    }

    /// Makes `text` the value of the first member `action` or `canonical_action`, which must be `null`.
    /// An action may be large, and this spares writing it out again for each entry.
    #[must_use]
    #[cfg(feature = "api")]
    pub(crate) fn with_action(self, text: &Arc<str>) -> Self {
        Self { action: Some(Arc::clone(text)), ..self }
    }

    /// The event that begins a segment. `previous` is the head of the segment before it.
    pub fn segment(previous: &Head) -> Self {
        Self::new(EventKind::Segment, object! { "previous_root": &previous.root })
    }

    /// The event that records that the content of `entries` was erased.
    pub fn erasure(entries: &[u64], reason: Option<&str>) -> Self {
        let entries = crate::Json::from_iter(entries.iter().copied());
        Self::new(EventKind::Erased, object! { "entries": entries }.with_some("reason", reason))
    }

    /// The event's members, including `kind`. A request's action is `null` here.
    pub fn details(&self) -> &Object {
        &self.details
    }

    /// The event's kind.
    pub fn kind(&self) -> EventKind {
        self.kind
    }

    /// Links the event to a request, and to that request's previous entry.
    #[must_use]
    pub fn about(self, request: &crate::RequestId, previous: Option<u64>) -> Self {
        let details = self.details.with("request", request).with_some("previous", previous);
        Self { details, ..self }
    }

    /// Turns the event into the entry at position `seq`. The salt stops anyone from using the
    /// entry's hash to test guesses at its content.
    pub fn seal(self, seq: u64, at: Timestamp, salt: [u8; 16]) -> Entry {
        let entry =
            self.details.with("seq", seq).with("at", &at).with("salt", base64url::encode(salt));
        let mut text = crate::Json::from(entry).canonical();
        let mut action_range = None;
        if let Some(action) = self.action
            && let Some(gap) = text.find(ACTION_GAP)
        {
            let end = gap + ACTION_GAP.len();
            let start = end - "null".len();
            text.replace_range(start..end, &action);
            action_range = Some(start..start + action.len());
        }
        Entry { seq, leaf: merkle::leaf(&text), text: Some(text), action_range }
    }
}

/// An entry as it is stored.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// The entry's position in the whole ledger, from 0.
    pub seq: u64,
    /// The hash that the tree holds.
    pub leaf: Digest,
    /// Canonical JSON, unless it was erased.
    pub text: Option<String>,
    /// Where `text` holds a request's action. Only [`Event::seal`] sets it.
    pub action_range: Option<Range<usize>>,
}

impl Entry {
    /// The entry's line in an export, with `null` as the content if it was erased. The export's
    /// last line is a [`Checkpoint`].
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
    /// The entry's position in its segment.
    pub leaf_index: u64,
    /// The path from the entry's leaf to the checkpoint's root.
    pub path: Path,
    /// The signed head.
    pub checkpoint: Checkpoint,
}
