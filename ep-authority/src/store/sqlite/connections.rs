//! A process's two connections: one for its writers and one for its readers, who need not wait for a sync.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use rusqlite::OpenFlags;
use scopeguard::ScopeGuard;

use super::failure;
use crate::store::{Access, Known, Result};

/// A writer looks for its turn this often. SQLite's own back-off grows to 100 ms, which lets busy
/// processes starve a quiet one.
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
    is_lent: bool,
}

pub(super) struct Connection {
    pub(super) sqlite: rusqlite::Connection,
    /// What its last commit knew. That holds until SQLite's `data_version` is another.
    pub(super) known: Option<(u64, Known)>,
}

/// It goes back when it is dropped. Unlike a lock's guard, it can pass from thread to thread.
pub(super) type Lent = ScopeGuard<Connection, Box<dyn FnOnce(Connection) + Send>>;

impl Connections {
    pub(super) fn new(path: &Path) -> Arc<Self> {
        Arc::new(Self { path: path.to_owned(), slots: Mutex::default(), changed: Condvar::new() })
    }

    pub(super) fn lend(self: &Arc<Self>, access: Access) -> Result<Lent> {
        let mut slots = self.slots.lock();
        self.changed
            .wait_while(&mut slots, |slots| slots.suspensions > 0 || slots.of(access).is_lent);
        let slot = slots.of(access);
        let connection = slot.idle.take().map_or_else(|| self.connect(), Ok).map_err(failure)?;
        slot.is_lent = true;

        let all = Arc::clone(self);
        let give_back = move |connection| {
            *all.slots.lock().of(access) = Slot { idle: Some(connection), is_lent: false };
            all.changed.notify_all();
        };
        Ok(scopeguard::guard(connection, Box::new(give_back)))
    }

    /// SQLite counts its locks for each process, and a forked child has the count without the locks.
    pub(super) fn suspend(&self) {
        let mut slots = self.slots.lock();
        slots.suspensions += 1;
        self.changed.wait_while(&mut slots, |slots| slots.reader.is_lent || slots.writer.is_lent);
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
        sqlite.execute_batch(SESSION).map(|()| Connection { sqlite, known: None })
    }
}

impl Slots {
    fn of(&mut self, access: Access) -> &mut Slot {
        match access {
            Access::Read => &mut self.reader,
            Access::Write => &mut self.writer,
        }
    }
}
