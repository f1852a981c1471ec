//! A process's two SQLite connections. Readers have their own, so they do not wait for a commit.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use rusqlite::OpenFlags;
use scopeguard::ScopeGuard;

use super::failure;
use crate::store::{Result, RowCache, TxnMode};

/// How often a writer retries the write lock. SQLite's own back-off grows to 100 ms, which lets
/// busy processes starve a quiet one.
const BUSY_PAUSE: Duration = Duration::from_millis(1);
const BUSY_ATTEMPTS: i32 = 5000;

/// Without `fullfsync`, macOS acknowledges writes that are still in the drive's cache. Without
/// `secure_delete`, what was erased would linger in free pages, and without `temp_store`, a savepoint
/// could leave a copy of it outside the home.
const SESSION: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;
    PRAGMA secure_delete = ON;
    PRAGMA temp_store = MEMORY";

/// The reader's and the writer's connection. Each is opened on first use.
pub(super) struct Connections {
    path: PathBuf,
    slots: Mutex<Slots>,
    changed: Condvar,
}

#[derive(Default)]
struct Slots {
    reader: Slot,
    writer: Slot,
    suspensions: usize,
}

#[derive(Default)]
struct Slot {
    idle: Option<Connection>,
    in_use: bool,
}

pub(super) struct Connection {
    pub(super) sqlite: rusqlite::Connection,
    /// The cache from the last commit, with SQLite's `data_version` at that time. It is valid until
    /// that version changes.
    pub(super) cache: Option<(u64, RowCache)>,
}

/// A connection that returns to its slot when dropped. Unlike a mutex guard, it can move between
/// threads.
pub(super) type ConnectionGuard = ScopeGuard<Connection, Box<dyn FnOnce(Connection) + Send>>;

impl Connections {
    pub(super) fn new(path: &Path) -> Arc<Self> {
        Arc::new(Self { path: path.to_owned(), slots: Mutex::default(), changed: Condvar::new() })
    }

    /// Takes the connection for `mode`, waiting while it is in use or the store is suspended.
    pub(super) fn acquire(self: &Arc<Self>, mode: TxnMode) -> Result<ConnectionGuard> {
        let mut slots = self.slots.lock();
        self.changed.wait_while(&mut slots, |slots| slots.suspensions > 0 || slots.of(mode).in_use);
        let slot = slots.of(mode);
        let connection = match slot.idle.take() {
            Some(idle) => idle,
            None => self.connect().map_err(failure)?,
        };
        slot.in_use = true;

        let all = Arc::clone(self);
        let release = move |connection| {
            *all.slots.lock().of(mode) = Slot { idle: Some(connection), in_use: false };
            all.changed.notify_all();
        };
        Ok(scopeguard::guard(connection, Box::new(release)))
    }

    /// Closes both connections before a fork. SQLite counts its locks for each process, and a
    /// forked child would inherit the count without the locks.
    pub(super) fn suspend(&self) {
        let mut slots = self.slots.lock();
        slots.suspensions += 1;
        self.changed.wait_while(&mut slots, |slots| slots.reader.in_use || slots.writer.in_use);
        (slots.reader, slots.writer) = Default::default();
    }

    pub(super) fn resume(&self) {
        let mut slots = self.slots.lock();
        slots.suspensions = slots.suspensions.saturating_sub(1);
        self.changed.notify_all();
    }

    fn connect(&self) -> rusqlite::Result<Connection> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut sqlite = rusqlite::Connection::open_with_flags(&self.path, flags)?;
        sqlite.busy_handler(Some(|attempts| {
            std::thread::sleep(BUSY_PAUSE);
            attempts < BUSY_ATTEMPTS
        }))?;
        sqlite.set_prepared_statement_cache_capacity(128);
        sqlite.execute_batch(SESSION)?;
        Ok(Connection { sqlite, cache: None })
    }
}

impl Slots {
    fn of(&mut self, mode: TxnMode) -> &mut Slot {
        match mode {
            TxnMode::Read => &mut self.reader,
            TxnMode::Write => &mut self.writer,
        }
    }
}
