//! Taking a backup, and opening a store that may be a restored one.
//!
//! A backup is a home with a SQLite store, whichever store the gate uses. When it is taken, it is
//! frozen and everything open in it is ended, so it is safe however it is restored.

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use ep_core::api::Backup;
use ep_core::base::keys::Secret;
use ep_core::ledger::EventKind;
use ep_core::{InputError, Remark, Timestamp, object};

use crate::base::files;
use crate::base::home::Home;
use crate::commit::revoke_all_commits;
use crate::delegation::lifecycle::revoke_delegation;
use crate::handshake::save_handshake;
use crate::policy::current::current_policy;
use crate::setup::bootstrap;
use crate::store::{Database, RESULTS_TABLE, Settings, Sqlite, TxnMode};
use crate::txn::Txn;
use crate::{Authority, Error, Unavailable};

/// The folders of a home in which the command keeps approvers' and entities' keys.
const KEY_FOLDERS: [&str; 2] = ["terminal-keys", "entity-keys"];

impl Authority {
    /// Copies a snapshot of the gate into the new or empty folder `destination`, while the gate
    /// keeps running. After a failure, the folder is as it was before.
    pub fn back_up(&self, destination: impl AsRef<Path>) -> Result<Backup, Error> {
        let shown = destination.as_ref().display();
        let failed = |error| Unavailable::io(format_args!("write a backup to {shown}"))(error);
        let destination = std::path::absolute(destination.as_ref()).map_err(failed)?;
        let parent = match destination.parent() {
            Some(parent) if is_vacant(&destination) => parent,
            _ => {
                let problem =
                    format!("{shown} exists, and a backup overwrites nothing; name a new folder");
                return Err(InputError::new(problem).into());
            }
        };
        if !parent.is_dir() {
            return Err(InputError::new(format!("there is no folder {}", parent.display())).into());
        }
        let mut staging =
            tempfile::Builder::new().prefix(".ep-backup-").tempdir_in(parent).map_err(failed)?;
        let backup = self.copy_into(staging.path())?;
        // Both calls fail on a folder that is not empty, so nothing is overwritten.
        let _ = fs::remove_dir(&destination);
        fs::rename(staging.path(), &destination).map_err(failed)?;
        staging.disable_cleanup(true);
        #[cfg(unix)]
        fs::File::open(parent).and_then(|parent| parent.sync_all()).map_err(failed)?;
        Ok(backup)
    }

    /// Writes the backup into `folder`. The keys are written last, so that an incomplete copy
    /// cannot be opened.
    fn copy_into(&self, folder: &Path) -> Result<Backup, Error> {
        // Log any edit of policy.toml that no decision has read yet, so that the backup has it.
        if let Err(error) = self.write(|txn| Ok(current_policy(txn).map(drop)?)) {
            tracing::warn!(%error, "the backup has the policy that was last recorded");
        }
        let home = Home::open(folder)?;
        let now = self.now();
        let database = Sqlite::open(&home.store())?;
        let root = self.copy_store(&database)?;

        let copy = Self::new(Home::open(folder)?, Box::new(database), root.clone(), None);
        let (backup, policy) = copy.with_clock(Arc::new(move || now)).write(move |txn| {
            let has_policy = txn.settings.policy.is_some();
            let backup = close_as_backup(txn)?;
            let policy = current_policy(txn)?;
            Ok((backup, if has_policy { policy.ok() } else { None }))
        })?;
        Sqlite::mark_as_backup(&home.store())?;

        if let Some(policy) = policy {
            files::write_private(&home.policy(), policy.text().as_bytes())
                .map_err(Unavailable::io("write policy.toml"))?;
        }
        for name in KEY_FOLDERS.into_iter().filter(|name| self.home().join(name).is_dir()) {
            copy_files(&self.home().join(name), Home::open(&folder.join(name))?.path())
                .map_err(Unavailable::io(format_args!("copy {name}")))?;
        }
        home.write_backup(backup)?;
        home.write_root(root)?;
        Ok(backup)
    }

    /// Copies one snapshot into the new store `database`, and returns the gate's root secret.
    fn copy_store(&self, database: &Sqlite) -> Result<Secret, Unavailable> {
        bootstrap::upgrade(database, None)?;
        let mut tables = database.tables()?;
        tables.retain(|table| table != RESULTS_TABLE);
        let mut source = self.shared.database.begin(TxnMode::Read)?;
        let mut target = database.begin(TxnMode::Write)?;
        let mut settings = Settings::clone(&*source.usable_settings()?);
        let root = match settings.root.take() {
            Some(root) => Some(root),
            None => self.shared.home.read_root()?,
        };
        source.copy_to(&mut target, &tables)?;
        target.put_settings(&settings)?;
        target.commit()?;
        root.ok_or_else(|| Unavailable::corrupt("keys.json is missing"))
    }
}

/// Freezes the copy, and ends everything in it that the original gate could later spend or revoke.
fn close_as_backup(txn: &mut Txn<'_>) -> Result<Backup, Error> {
    let now = txn.now;
    let entries = txn.ledger().len()?;
    // A restored gate that is still frozen lacks the same history as its backup, so keep that date.
    let backup = txn.settings.restored.unwrap_or(Backup { taken_at: now, entries });
    txn.change_settings(|settings| {
        settings.frozen_at = Some(now);
        settings.restored = Some(backup);
    })?;
    txn.record(
        EventKind::Restored,
        object! { "entries": backup.entries, "taken_at": &backup.taken_at },
    )?;
    let reason: Remark = "the gate was restored from a backup".parse()?;
    txn.record(EventKind::Frozen, object! { "reason": reason.as_str() })?;

    let [earliest, latest] = [i64::MIN, i64::MAX].map(Timestamp::from_millis);
    let requests = txn.store.request_ids_due(earliest, latest)?;
    txn.update_requests(&requests, |request| _ = request.freeze(now))?;
    for (_, delegation) in txn.store.list_delegations(0, now, None, u64::MAX)? {
        revoke_delegation(txn, delegation, Some(reason.clone()))?;
    }
    revoke_all_commits(txn, &reason)?;
    for mut handshake in txn.store.open_handshakes(now)? {
        handshake.revoke(now)?;
        save_handshake(txn, &handshake, object! { "reason": reason.as_str() })?;
    }
    txn.store.remove_transient_rows()?;
    Ok(backup)
}

/// Opens the SQLite store of `home`. If a backup was copied there, it checks that the store is that
/// backup, and is intact.
pub(crate) fn open_store(home: &Home) -> Result<Sqlite, Unavailable> {
    let was_marked = Sqlite::unmark_backup(&home.store())?;
    let expected = home.read_backup()?;
    let database = Sqlite::open(&home.store())?;
    if !was_marked && expected.is_none() {
        return Ok(database);
    }
    let is_the_backup = || {
        let restored =
            database.begin(TxnMode::Read)?.settings()?.and_then(|settings| settings.restored);
        Ok(restored.is_some() && (was_marked || restored == expected) && database.is_intact()?)
    };
    match is_the_backup() {
        Ok(true) => Ok(database),
        Ok(false) | Err(Unavailable::Corrupt(_)) => Err(Unavailable::corrupt(
            "store.db is not the whole of the backup that was put in this home; stop whatever uses the home, and copy the backup into an empty one",
        )),
        Err(error) => Err(error),
    }
}

/// Whether there is nothing at `path`, or only an empty folder.
fn is_vacant(path: &Path) -> bool {
    match path.symlink_metadata() {
        Ok(metadata) => {
            metadata.is_dir() && fs::read_dir(path).is_ok_and(|mut all| all.next().is_none())
        }
        Err(_) => true,
    }
}

fn copy_files(from: &Path, to: &Path) -> io::Result<()> {
    for file in fs::read_dir(from)? {
        let file = file?;
        if file.path().is_file() {
            let content = zeroize::Zeroizing::new(fs::read(file.path())?);
            files::write_private(&to.join(file.file_name()), &content)?;
        }
    }
    Ok(())
}
