use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use ep_core::Timestamp;
use ep_core::base::keys::Secret;
use ep_core::gate::GateKey;

use crate::assessing::Parsed;
use crate::covering::Conditions;
use crate::home::Home;
use crate::policy_source::PolicySource;
use crate::store::{Access, Database, Line, Store};
use crate::work::Work;
use crate::{Error, Site, Unavailable, opening};

/// Tells the time.
pub type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;

/// One gate. Clones share their connections; any number of processes may open the same gate.
#[derive(Clone)]
pub struct Authority {
    pub(crate) shared: Arc<Shared>,
    clock: Clock,
    /// Whether a caller with no key may read the registry, and register.
    pub(crate) has_public_registry: bool,
}

pub(crate) struct Shared {
    pub(crate) home: Home,
    pub(crate) key: GateKey,
    pub(crate) policy: PolicySource,
    pub(crate) conditions: Conditions,
    pub(crate) parsed: Parsed,
    pub(crate) database: Box<dyn Database>,
    writers: Line,
    /// The name of this home in a store that several share.
    pub(crate) member: Option<String>,
}

impl Authority {
    /// Opens the gate of the folder `home`, making it, its store and its keys on first use.
    pub fn open(home: impl AsRef<Path>) -> Result<Self, Error> {
        let home = Home::open(home.as_ref())?;
        let _setup = home.lock_setup()?;
        match home.read_database()? {
            #[cfg(feature = "postgres")]
            Some(known) => Self::rejoin(home, &known),
            #[cfg(not(feature = "postgres"))]
            Some(_) => Err(Unavailable::Moved.into()),
            None => {
                let (database, root) = opening::own_store(&home)?;
                Ok(Self::new(home, Box::new(database), root, None))
            }
        }
    }

    pub(crate) fn new(
        home: Home,
        database: Box<dyn Database>,
        root: Secret,
        member: Option<String>,
    ) -> Self {
        let (key, policy) = (GateKey::new(root), PolicySource::new(home.policy()));
        Self {
            shared: Arc::new(Shared {
                home,
                key,
                policy,
                conditions: Conditions::default(),
                parsed: Parsed::default(),
                database,
                writers: Line::default(),
                member,
            }),
            clock: Arc::new(system_time),
            has_public_registry: false,
        }
    }

    /// Whether the gate of `home` is known to be in PostgreSQL. Nothing is opened or made.
    pub fn is_shared(home: &Path) -> bool {
        Home::knows_database(home)
    }

    /// Whether `home` has a gate, in either store. Nothing is opened or made.
    pub fn exists(home: &Path) -> bool {
        Home::has_gate(home)
    }

    /// The same gate under another clock, so that a test need not wait for a deadline.
    #[must_use]
    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// The folder that it was opened from.
    pub fn home(&self) -> &Path {
        self.shared.home.path()
    }

    /// Closes the store before the process forks. Operations wait until [`Authority::resume`].
    pub fn suspend(&self) {
        self.shared.database.suspend();
    }

    /// Ends one [`Authority::suspend`], in the parent. A child opens the gate anew.
    pub fn resume(&self) {
        self.shared.database.resume();
    }

    /// The time by its clock.
    pub fn now(&self) -> Timestamp {
        (self.clock)()
    }

    /// Where its pages are, and so where passkeys must sign.
    pub fn site(&self) -> Result<Site, Error> {
        self.read(|work| Ok(work.settings.site.clone()))
    }

    /// Runs `operation` on a snapshot.
    pub(crate) fn read<T>(
        &self,
        operation: impl FnOnce(&mut Work<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        operation(&mut self.work(&mut self.shared.database.begin(Access::Read)?)?)
    }

    /// Runs `operation` alone, and returns once its changes are on disk. A refusal is committed
    /// too, since it is an answer; any other error leaves nothing behind.
    pub(crate) fn write<T: Send>(
        &self,
        operation: impl FnOnce(&mut Work<'_>) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        let mut has_erased = false;
        let in_its_turn = |store: &mut Store| {
            let mut work = self.work(store)?;
            let result = operation(&mut work);
            has_erased = work.has_erased;
            result
        };
        let is_kept = |result: &Result<T, Error>| matches!(result, Ok(_) | Err(Error::Refused(_)));
        let result = self.shared.writers.write(&*self.shared.database, in_its_turn, is_kept)?;
        if has_erased {
            self.shared.database.scrub();
        }
        result
    }

    /// The time is read once the turn has come, so that waiting for it cannot stretch a deadline.
    fn work<'a>(&'a self, store: &'a mut Store) -> Result<Work<'a>, Unavailable> {
        let settings = store.usable_settings()?;
        Ok(Work {
            store,
            settings,
            now: self.now(),
            shared: &self.shared,
            by_key: None,
            has_erased: false,
            probed: None,
        })
    }
}

impl fmt::Debug for Authority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Authority").field("home", &self.home()).finish_non_exhaustive()
    }
}

pub(crate) fn system_time() -> Timestamp {
    SystemTime::now().into()
}
