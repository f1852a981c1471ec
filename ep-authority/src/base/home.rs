//! The home: the folder that holds a gate's store, root secret, policy and lock files.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io};

use ep_core::Digest;
use ep_core::api::{Backup, Confidential};
use ep_core::base::keys::Secret;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::Unavailable;
use crate::base::files;
use crate::base::lock_holder::lock_holder;

const SETUP_TIMEOUT: Duration = Duration::from_secs(10);

/// The absolute path of a home.
#[derive(Debug)]
pub(crate) struct Home(PathBuf);

impl Home {
    const KEYS: &str = "keys.json";
    const DATABASE: &str = "database.json";
    const BACKUP: &str = "backup.json";
    const SERVER_LOCK: &str = "server.lock";
    pub(crate) const PAGES_LOCK: &str = "pages.lock";

    /// Opens the home at `path`, creating the folder if necessary.
    pub(crate) fn open(path: &Path) -> Result<Self, Unavailable> {
        let open = || {
            let path = std::path::absolute(path)?;
            make_private_folder(&path).map(|()| Self(path))
        };
        open().map_err(Unavailable::io(format_args!("use {} as the home", path.display())))
    }

    /// The home at `path`, which need not exist. Nothing is created or changed.
    pub(crate) fn at(path: &Path) -> Self {
        Self(std::path::absolute(path).unwrap_or_else(|_| path.to_owned()))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    /// The path of the SQLite store.
    pub(crate) fn store(&self) -> PathBuf {
        self.0.join("store.db")
    }

    /// The path of the policy file.
    pub(crate) fn policy(&self) -> PathBuf {
        self.0.join("policy.toml")
    }

    /// Whether the SQLite store exists and is not empty.
    pub(crate) fn has_store(&self) -> bool {
        self.store().metadata().is_ok_and(|file| file.len() > 0)
    }

    /// Takes the lock that a process holds while it opens the home, so that only one process
    /// creates the store and the keys.
    pub(crate) fn lock_setup(&self) -> Result<File, Unavailable> {
        let started = Instant::now();
        while started.elapsed() < SETUP_TIMEOUT {
            if let Some(lock) = self.try_lock("setup.lock")? {
                return Ok(lock);
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        Err(Unavailable::Locked { holder: lock_holder(&self.0.join("setup.lock")) })
    }

    /// Locks the file `name`, or returns `None` if it is already locked. The lock lasts until the
    /// file is dropped or the process ends, even by a crash.
    pub(crate) fn try_lock(&self, name: &str) -> Result<Option<File>, Unavailable> {
        let attempt =
            files::touch_private(&self.0.join(name)).and_then(|file| match file.try_lock() {
                Ok(()) => Ok(Some(file)),
                Err(fs::TryLockError::WouldBlock) => Ok(None),
                Err(fs::TryLockError::Error(error)) => Err(error),
            });
        attempt.map_err(Unavailable::io(format_args!("lock {name} in {}", self.0.display())))
    }

    /// Takes the shared lock that each `ep serve` of this home holds while it runs.
    #[cfg(feature = "server")]
    pub(crate) fn lock_as_server(&self) -> Result<File, Unavailable> {
        let locked = files::touch_private(&self.0.join(Self::SERVER_LOCK))
            .and_then(|file| file.lock_shared().map(|()| file));
        locked.map_err(Unavailable::io(format_args!("lock {}", self.0.display())))
    }

    /// Whether an `ep serve` of this home is running.
    pub(crate) fn has_server(&self) -> Result<bool, Unavailable> {
        self.is_locked(Self::SERVER_LOCK)
    }

    /// Whether a process holds a lock on the file `name`.
    pub(crate) fn is_locked(&self, name: &str) -> Result<bool, Unavailable> {
        Ok(self.0.join(name).exists() && self.try_lock(name)?.is_none())
    }

    /// Reads the gate's root secret from `keys.json`.
    pub(crate) fn read_root(&self) -> Result<Option<Secret>, Unavailable> {
        Ok(self.read(Self::KEYS)?.map(|Keys { root }| root))
    }

    /// Writes the root secret to `keys.json`, and hands it back.
    pub(crate) fn write_root(&self, root: Secret) -> Result<Secret, Unavailable> {
        let keys = Keys { root };
        self.write(Self::KEYS, &keys)?;
        Ok(keys.root)
    }

    /// The PostgreSQL database that the home is attached to, if any.
    pub(crate) fn read_database(&self) -> Result<Option<AttachedDatabase>, Unavailable> {
        if Self::is_attached(&self.0) { self.read(Self::DATABASE) } else { Ok(None) }
    }

    /// Attaches the home to a database. Any restored backup stops being its gate.
    #[cfg(feature = "postgres")]
    pub(crate) fn write_database(&self, attached: &AttachedDatabase) -> Result<(), Unavailable> {
        self.write(Self::DATABASE, attached)?;
        self.remove(Self::BACKUP)
    }

    /// Whether the home at `path` has keys of its own, or names a database.
    pub(crate) fn has_gate(path: &Path) -> bool {
        [Self::KEYS, Self::DATABASE].into_iter().any(|name| path.join(name).exists())
    }

    /// Whether the home at `path` is attached to a database. A backup that was copied into the home
    /// takes precedence over the database.
    pub(crate) fn is_attached(path: &Path) -> bool {
        path.join(Self::DATABASE).exists() && !path.join(Self::BACKUP).exists()
    }

    /// The backup that was copied into the home, until the gate is unfrozen or moved to a database.
    pub(crate) fn read_backup(&self) -> Result<Option<Backup>, Unavailable> {
        self.read(Self::BACKUP)
    }

    /// Marks the home as a backup.
    pub(crate) fn write_backup(&self, backup: Backup) -> Result<(), Unavailable> {
        self.write(Self::BACKUP, &backup)
    }

    /// Makes the restored backup the home's gate permanently, and forgets any database.
    pub(crate) fn adopt_backup(&self) -> Result<(), Unavailable> {
        self.remove(Self::DATABASE)?;
        self.remove(Self::BACKUP)
    }

    fn remove(&self, name: &str) -> Result<(), Unavailable> {
        let removed = fs::remove_file(self.0.join(name));
        #[cfg(unix)]
        let removed = removed.and_then(|()| File::open(&self.0)?.sync_all());
        match removed {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed.map_err(Unavailable::io(format_args!("remove {name}"))),
        }
    }

    fn read<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Unavailable> {
        let text = match fs::read(self.0.join(name)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            read => Zeroizing::new(read.map_err(Unavailable::io(format_args!("read {name}")))?),
        };
        // The parser's message could quote a secret.
        serde_json::from_slice(&text)
            .map(Some)
            .map_err(|_| Unavailable::corrupt(format!("{name} is unreadable")))
    }

    fn write(&self, name: &str, content: &impl Serialize) -> Result<(), Unavailable> {
        let text = Zeroizing::new(serde_json::to_vec(content).map_err(Unavailable::corrupt)?);
        files::write_private(&self.0.join(name), &text)
            .map_err(Unavailable::io(format_args!("write {name}")))
    }
}

/// The content of `keys.json`: the root secret, from which every key of the gate is derived.
#[derive(Serialize, Deserialize)]
struct Keys {
    root: Secret,
}

/// The content of `database.json`: the PostgreSQL database that holds the home's gate.
#[derive(Serialize, Deserialize)]
pub(crate) struct AttachedDatabase {
    pub(crate) url: Confidential,
    /// The gate's fingerprint.
    pub(crate) gate: Digest,
    /// This home's id in the database.
    #[serde(rename = "member")]
    pub(crate) home_id: String,
}

/// Creates the folder, and closes it to other users if it is empty or holds only a policy.
///
/// A folder that holds other files keeps its mode, since each of the gate's files is private
/// anyway. It is refused if other users can write to it, because they could plant a policy there.
#[cfg(unix)]
fn make_private_folder(path: &Path) -> io::Result<()> {
    use std::os::unix::fs::{DirBuilderExt as _, PermissionsExt as _};

    fs::DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    let mode = || fs::metadata(path).map(|metadata| metadata.permissions().mode());
    if mode()? & 0o077 == 0 {
        return Ok(());
    }
    if fs::read_dir(path)?.all(|entry| entry.is_ok_and(|entry| entry.file_name() == "policy.toml"))
    {
        fs::set_permissions(path, fs::Permissions::from_mode(0o700))?;
    }
    match mode()? & 0o022 {
        0 => Ok(()),
        _ => Err(io::Error::other(
            "other users can write to it; choose another folder, or `chmod 700` it",
        )),
    }
}

/// The folder inherits its access list, which is private under a user's profile.
#[cfg(not(unix))]
fn make_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}
