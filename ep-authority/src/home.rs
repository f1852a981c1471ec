//! The folder that holds a gate, and the keys in it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use ep_core::gate::GateKey;
use ep_core::keys::{Secret, SigningKey};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::{Unavailable, files, random};

const SETUP_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub(crate) struct Home(PathBuf);

impl Home {
    /// Makes the folder if need be.
    pub(crate) fn open(path: &Path) -> Result<Self, Unavailable> {
        let open = || {
            let path = std::path::absolute(path)?;
            make_private_folder(&path).map(|()| Self(path))
        };
        open().map_err(Unavailable::io(format_args!("use {} as the home", path.display())))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn store(&self) -> PathBuf {
        self.0.join("store.db")
    }

    pub(crate) fn policy(&self) -> PathBuf {
        self.0.join("policy.toml")
    }

    fn keys(&self) -> PathBuf {
        self.0.join("keys.json")
    }

    /// Held while a process opens the home, so that only one makes the store and the keys.
    pub(crate) fn lock_setup(&self) -> Result<File, Unavailable> {
        let started = Instant::now();
        while started.elapsed() < SETUP_PATIENCE {
            if let Some(lock) = self.try_lock("setup.lock")? {
                return Ok(lock);
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        Err(Unavailable::Locked)
    }

    /// The lock lasts until the file is dropped or its process ends, however it ends.
    pub(crate) fn try_lock(&self, name: &str) -> Result<Option<File>, Unavailable> {
        let attempt =
            files::touch_private(&self.0.join(name)).and_then(|file| match file.try_lock() {
                Ok(()) => Ok(Some(file)),
                Err(fs::TryLockError::WouldBlock) => Ok(None),
                Err(fs::TryLockError::Error(error)) => Err(error),
            });
        attempt.map_err(Unavailable::io(format_args!("lock {name} in {}", self.0.display())))
    }

    pub(crate) fn read_keys(&self) -> Result<Option<Keys>, Unavailable> {
        let text = match fs::read(self.keys()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            read => Zeroizing::new(read.map_err(Unavailable::io("read keys.json"))?),
        };
        // The parser's message could quote a key.
        let seeds = serde_json::from_slice(&text)
            .map_err(|_| Unavailable::corrupt("keys.json is unreadable"))?;
        Ok(Some(Keys::from_seeds(seeds)))
    }

    pub(crate) fn make_keys(&self) -> Result<Keys, Unavailable> {
        let seeds = Seeds {
            issuer: random::secret()?,
            log: random::secret()?,
            executor: random::secret()?,
            gate: random::secret()?,
        };
        let text = Zeroizing::new(serde_json::to_vec(&seeds).map_err(Unavailable::corrupt)?);
        files::write_private(&self.keys(), &text).map_err(Unavailable::io("write keys.json"))?;
        Ok(Keys::from_seeds(seeds))
    }
}

#[derive(Debug)]
pub(crate) struct Keys {
    pub(crate) issuer: SigningKey,
    pub(crate) log: SigningKey,
    /// Apart from the issuer's, or an attestation could be relabelled as a receipt.
    pub(crate) executor: SigningKey,
    pub(crate) gate: GateKey,
}

impl Keys {
    fn from_seeds(Seeds { issuer, log, executor, gate }: Seeds) -> Self {
        Self {
            issuer: SigningKey::new(&issuer),
            log: SigningKey::new(&log),
            executor: SigningKey::new(&executor),
            gate: GateKey::new(gate),
        }
    }

    /// Kept in the store. Under another gate key, every `once` value and hold would be forgotten.
    pub(crate) fn fingerprint(&self) -> ep_core::Digest {
        let [issuer, log, executor] =
            [&self.issuer, &self.log, &self.executor].map(|key| key.public_key().id());
        self.gate.token(&["keys", &issuer, &log, &executor])
    }
}

#[derive(Serialize, Deserialize)]
struct Seeds {
    issuer: Secret,
    log: Secret,
    executor: Secret,
    gate: Secret,
}

/// A folder that was made for the gate is closed to others. One that also holds other things is
/// left as it is, since every file of ours is private, unless others could plant a policy in it.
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
