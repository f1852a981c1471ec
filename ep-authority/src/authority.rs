use std::fmt;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use ep_core::ledger::Event;
use ep_core::{Timestamp, merkle, object};

use crate::home::{Home, Keys};
use crate::policy_source::PolicySource;
use crate::store::{Access, Database, Settings, Sqlite};
use crate::work::Work;
use crate::{Error, Unavailable, pages};

/// Tells the time.
pub type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;

/// One gate. Clones share a connection; any number of processes may open the same home.
#[derive(Clone)]
pub struct Authority {
    pub(crate) shared: Arc<Shared>,
    clock: Clock,
}

pub(crate) struct Shared {
    pub(crate) home: Home,
    pub(crate) keys: Keys,
    pub(crate) policy: PolicySource,
    database: Box<dyn Database>,
}

impl Authority {
    /// Opens the gate in the folder `home`, making it, its store and its keys on first use.
    pub fn open(home: impl AsRef<Path>) -> Result<Self, Unavailable> {
        let home = Home::open(home.as_ref())?;
        let _setup = home.lock_setup()?;
        let keys = home.read_keys()?;
        let has_store = home.store().metadata().is_ok_and(|file| file.len() > 0);
        if keys.is_some() && !has_store {
            // Starting afresh would forget what has already run.
            return Err(Unavailable::corrupt(
                "store.db is missing or empty, though the home has keys",
            ));
        }
        let database: Box<dyn Database> = Box::new(Sqlite::open(&home.store())?);
        let keys = prepare(&*database, &home, keys)?;
        let policy = PolicySource::new(home.policy());
        Ok(Self {
            shared: Arc::new(Shared { home, keys, policy, database }),
            clock: Arc::new(system_time),
        })
    }

    /// The same gate under another clock, so that a test need not wait for a deadline.
    #[must_use]
    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// The folder that holds it.
    pub fn home(&self) -> &Path {
        self.shared.home.path()
    }

    /// Where its policy is, or would be.
    pub fn policy_path(&self) -> PathBuf {
        self.shared.home.policy()
    }

    /// The time by its clock.
    pub fn now(&self) -> Timestamp {
        (self.clock)()
    }

    /// Runs `operation` on a snapshot.
    pub(crate) fn read<T>(
        &self,
        operation: impl FnOnce(&mut Work<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        operation(&mut self.begin(Access::Read)?)
    }

    /// Runs `operation` alone, and returns once its changes are on disk. A refusal is committed
    /// too, since it is an answer; any other error leaves nothing behind.
    pub(crate) fn write<T>(
        &self,
        operation: impl FnOnce(&mut Work<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut work = self.begin(Access::Write)?;
        let result = operation(&mut work);
        if matches!(result, Ok(_) | Err(Error::Refused(_))) {
            work.store.commit()?;
        }
        result
    }

    /// The time is read once the turn has come, so that waiting for it cannot stretch a deadline.
    fn begin(&self, access: Access) -> Result<Work<'_>, Unavailable> {
        let mut store = self.shared.database.begin(access)?;
        store.format()?;
        let settings =
            store.settings()?.ok_or_else(|| Unavailable::corrupt("its settings are missing"))?;
        Ok(Work { store, settings, now: self.now(), shared: &self.shared })
    }
}

impl fmt::Debug for Authority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Authority").field("home", &self.home()).finish_non_exhaustive()
    }
}

/// Migrates the store, then founds the gate if it is new. A crash between any two steps is made
/// good by the next call.
fn prepare(database: &dyn Database, home: &Home, keys: Option<Keys>) -> Result<Keys, Unavailable> {
    if !database.begin(Access::Read)?.is_current()? {
        let mut store = database.begin(Access::Write)?;
        if store.format()? == 0 && keys.is_some() {
            return Err(Unavailable::corrupt("store.db has lost its tables"));
        }
        store.upgrade()?;
        store.commit()?;
    }
    let settings = database.begin(Access::Read)?.settings()?;
    match (settings, keys) {
        (Some(settings), Some(keys)) if settings.keys == keys.fingerprint() => Ok(keys),
        (Some(_), _) => {
            Err(Unavailable::corrupt("keys.json is missing, or belongs to another store"))
        }
        (None, keys) => found(database, keys.map_or_else(|| home.make_keys(), Ok)?),
    }
}

fn found(database: &dyn Database, keys: Keys) -> Result<Keys, Unavailable> {
    let settings = Settings {
        keys: keys.fingerprint(),
        segment_entries: const { NonZeroU64::new(merkle::MAX_LEAVES).unwrap() },
        port: pages::choose_port()?,
        earlier_ports: Vec::new(),
        policy: None,
        frozen_at: None,
    };
    let public_keys = object! {
        "issuer_public_key": &keys.issuer.public_key(),
        "log_public_key": &keys.log.public_key(),
    };
    let mut store = database.begin(Access::Write)?;
    let mut ledger = store.ledger(settings.segment_entries);
    if ledger.len()? > 0 {
        return Err(Unavailable::corrupt("its settings are missing"));
    }
    ledger.append(Event::new("founded", public_keys), system_time())?;
    store.put_settings(&settings)?;
    store.commit()?;
    Ok(keys)
}

fn system_time() -> Timestamp {
    Timestamp::from_millis(0) + SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}
