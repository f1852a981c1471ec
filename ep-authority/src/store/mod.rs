//! The store: every query, in SQL that both SQLite and PostgreSQL accept.
//!
//! A backend only supplies transactions and runs statements. The queries and the rules are shared.
//!
//! A transaction talks to its database as seldom as it can. Writes are queued, and go with the next
//! query or the commit. The rows that a guarded call reads go through a cache (`cache.rs`), which can
//! be filled for many calls at once.

mod api_keys;
mod approvers;
mod backup;
mod cache;
mod ceremonies;
mod changes;
mod commits;
mod compact;
mod delegations;
mod erasure;
mod group_commit;
mod handshakes;
mod inbox;
mod inbox_words;
mod ledger;
mod observations;
mod once_values;
mod outbox;
mod pool;
#[cfg(feature = "postgres")]
mod postgres;
mod record;
mod registry;
mod request_index;
mod request_search;
mod requests;
mod results;
mod schedule;
mod schema;
mod sessions;
mod settings;
mod sqlite;
mod stalls;
mod tallies;
mod tools;
mod transaction;
mod trust;
mod values;

#[cfg(feature = "server")]
use std::pin::Pin;
#[cfg(feature = "server")]
use std::sync::Arc;

pub(crate) use approvers::Invitation;
pub(crate) use cache::Key;
pub(crate) use changes::Topic;
pub(crate) use delegations::EndOrder;
pub(crate) use group_commit::{Submitted, WriteQueue};
pub(crate) use inbox::{InboxScope, Place};
pub(crate) use inbox_words::any_text_of;
pub(crate) use ledger::Ledger;
#[cfg(feature = "server")]
pub(crate) use outbox::{DeliveryState, Pause};
pub(crate) use outbox::{Notification, Subscription};
#[cfg(feature = "postgres")]
pub(crate) use postgres::Postgres;
pub(crate) use record::{CaseKind, Record};
pub(crate) use registry::{AttributeKey, Candidate, Case, PairHistory, Role};
pub(crate) use request_search::{RequestFilter, Unread};
pub(crate) use requests::{LARGE_ACTION_BYTES, Lookup, StoredAction, attach};
pub(crate) use results::RESULTS_TABLE;
pub(crate) use schedule::Ticket;
pub(crate) use schema::fingerprint;
pub(crate) use settings::{AppliedFile, PolicyVersion, Settings};
pub(crate) use sqlite::Sqlite;
pub(crate) use tallies::StoredTally;
pub(crate) use transaction::Store;
use values::{Row, Value};

use crate::Unavailable;

type Result<T> = std::result::Result<T, Unavailable>;

/// A backend: SQLite or PostgreSQL.
pub(crate) trait Database: Send + Sync {
    /// Starts a transaction. A reader sees one snapshot. A writer holds the one write lock, which
    /// excludes the writers of all processes, from its first query until it ends.
    fn begin(&self, mode: TxnMode) -> Result<Store>;

    /// Whether a query costs a round trip, so that rows are worth fetching ahead.
    fn is_remote(&self) -> bool;

    /// Fails if the database takes no writes, as a standby does not.
    fn require_writable(&self) -> Result<()> {
        Ok(())
    }

    /// Passes other processes' changes on to `changes`, for as long as the future is polled. It ends at
    /// once if the database cannot announce them.
    #[cfg(feature = "server")]
    fn listen(&self, _changes: Arc<changes::Changes>) -> Pin<Box<dyn Future<Output = ()> + Send>> {
        Box::pin(async {})
    }

    /// Does the housekeeping that a large commit has made due, without the write lock. A later writer
    /// would otherwise do it while it holds the lock.
    fn checkpoint(&self) {}

    /// Overwrites the copies of erased rows in the database's files. If some may remain, it returns
    /// a notice for the operator.
    fn scrub(&self) -> Option<&'static str>;

    /// Closes what a forked child must not inherit, and holds back transactions until [`Database::resume`].
    fn suspend(&self) {}

    /// Ends one [`Database::suspend`].
    fn resume(&self) {}
}

/// Whether a transaction only reads, or takes the write lock.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TxnMode {
    Read,
    Write,
}

/// The error for work in a transaction that has already failed.
fn abandoned() -> Unavailable {
    Unavailable::failed("write to the store", "the transaction had already failed")
}
