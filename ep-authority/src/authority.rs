//! The handle to one gate, and the state that its clones share.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use ep_core::Timestamp;
use ep_core::base::keys::Secret;
use ep_core::gate::GateKey;

use crate::base::home::Home;
use crate::base::policy_file::PolicySource;
use crate::cache::{Conditions, Parsed};
use crate::store::{Database, WriteQueue};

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
    pub(crate) writers: WriteQueue,
    /// The name of this home in a store that several share.
    pub(crate) member: Option<String>,
}

impl Authority {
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
                writers: WriteQueue::default(),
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
}

impl fmt::Debug for Authority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Authority").field("home", &self.home()).finish_non_exhaustive()
    }
}

pub(crate) fn system_time() -> Timestamp {
    SystemTime::now().into()
}
