//! The mark in the header of a backup's SQLite file.
//!
//! SQLite applies any write-ahead log that it finds beside a database, without checking that they
//! belong together. A backup that is copied into a home could therefore be overwritten by pages of
//! the store that it replaces. A marked file has never had a log, so any log beside it is stale.

use std::path::Path;
use std::{fs, io};

use rusqlite::{Connection, OpenFlags};

use super::{Sqlite, failure};
use crate::Unavailable;
use crate::store::Result;

/// The `application_id` of a backup. It spells "epbk".
const MARK: i32 = 0x6570_626b;

impl Sqlite {
    /// Merges the log of the store at `path` into its file, and marks it. Nothing may have it open.
    pub(crate) fn mark_as_backup(path: &Path) -> Result<()> {
        set_mark(path, MARK)
    }

    /// If the file at `path` is marked, removes any log beside it and then the mark. Returns
    /// whether it was marked.
    pub(crate) fn unmark_backup(path: &Path) -> Result<bool> {
        if !is_marked(path) {
            return Ok(false);
        }
        for suffix in ["-wal", "-shm"] {
            let mut stale = path.as_os_str().to_owned();
            stale.push(suffix);
            match fs::remove_file(stale) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                removed => removed.map_err(Unavailable::io("remove the replaced store's log"))?,
            }
        }
        match set_mark(path, 0) {
            Err(Unavailable::Locked { .. }) => Err(Unavailable::corrupt(
                "a backup was copied over it while it was open; stop whatever uses this home, and copy the backup again",
            )),
            unmarked => unmarked.map(|()| true),
        }
    }
}

/// Reads the mark. A file that cannot be read is reported when it is opened.
pub(super) fn is_marked(path: &Path) -> bool {
    let read = |file: Connection| file.query_row("PRAGMA application_id", [], |row| row.get(0));
    open_immutable(path).and_then(read).is_ok_and(|mark: i32| mark == MARK)
}

/// Opens the file for reading. `immutable` makes SQLite ignore any log. Opening the file without SQLite
/// would drop the locks that this process has on it.
pub(super) fn open_immutable(path: &Path) -> rusqlite::Result<Connection> {
    let escaped = path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02X}"));
    let uri = format!("file:{}?immutable=1", String::from_iter(escaped));
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    Connection::open_with_flags(uri, flags)
}

/// Writes the mark to the file itself, and not to a log.
fn set_mark(path: &Path, mark: i32) -> Result<()> {
    let script = format!(
        "PRAGMA journal_mode = DELETE; PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; PRAGMA application_id = {mark}"
    );
    let file = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE);
    file.and_then(|file| file.execute_batch(&script)).map_err(failure)
}
