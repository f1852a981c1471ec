//! One SQLite connection, and its settings.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rusqlite::OpenFlags;

use super::backup_mark::{is_marked, open_immutable};
use crate::store::cache::RowCache;
use crate::store::pool::Reusable;

/// How often a writer retries the write lock. SQLite's own back-off grows to 100 ms, which lets
/// busy processes starve a quiet one.
pub(super) const BUSY_PAUSE: Duration = Duration::from_millis(1);
const BUSY_ATTEMPTS: i32 = 5000;

/// Without `fullfsync`, macOS acknowledges writes that are still in the drive's cache. Without
/// `secure_delete`, what was erased would linger in free pages, and without `temp_store`, a savepoint
/// could leave a copy of it outside the home.
///
/// Writers wait during an automatic checkpoint. A longer log needs fewer of them, and a page that was
/// changed many times is copied only once.
const SESSION: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;
    PRAGMA wal_autocheckpoint = 4000;
    PRAGMA secure_delete = ON;
    PRAGMA temp_store = MEMORY";

pub(super) struct Connection {
    pub(super) sqlite: rusqlite::Connection,
    pub(super) last_commit: Option<LastCommit>,
}

/// A connection's last transaction, if that committed.
pub(super) struct LastCommit {
    pub(super) id: Arc<()>,
    /// SQLite's `data_version` at that time. `cache` is valid until that changes.
    pub(super) version: u64,
    pub(super) cache: RowCache,
}

impl Connection {
    pub(super) fn open(path: &Path) -> rusqlite::Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut sqlite = rusqlite::Connection::open_with_flags(path, flags)?;
        sqlite.busy_handler(Some(|attempts| {
            std::thread::sleep(BUSY_PAUSE);
            attempts < BUSY_ATTEMPTS
        }))?;
        sqlite.set_prepared_statement_cache_capacity(128);
        sqlite.execute_batch(SESSION)?;
        Ok(Self { sqlite, last_commit: None })
    }

    /// An ordinary reader would create a log, and leave it behind. So a file that has none, or that is
    /// a backup beside a stale one, is read as immutable.
    pub(super) fn open_read_only(path: &Path) -> rusqlite::Result<Self> {
        let sqlite = if path.with_extension("db-wal").exists() && !is_marked(path) {
            rusqlite::Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?
        } else {
            open_immutable(path)?
        };
        Ok(Self { sqlite, last_commit: None })
    }
}

impl Reusable for Connection {
    /// A connection whose rollback failed is still in its transaction.
    fn is_usable(&mut self) -> bool {
        self.sqlite.is_autocommit()
    }
}
