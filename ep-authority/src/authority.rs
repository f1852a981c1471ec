//! The handle to one gate, and the state that its clones share.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use ep_core::base::keys::Secret;
use ep_core::gate::{GateKey, Measurement};
use ep_core::{RequestId, Timestamp};
use event_listener::Listener as _;
use tokio::sync::Notify;

use crate::base::clock::{Clock, system_time};
use crate::base::home::Home;
use crate::base::policy_file::PolicySource;
use crate::cache::{ConditionCache, FileCache, KeyCache};
use crate::offload::Quotas;
use crate::store::{Database, Lookup, WriteQueue};

/// One gate. Clones share their connections; any number of processes may open the same gate.
#[derive(Clone)]
pub struct Authority {
    pub(crate) shared: Arc<Shared>,
    pub(crate) clock: Clock,
    /// Whether a caller with no key may read the registry, and register.
    pub(crate) has_public_registry: bool,
    /// A server's metrics. It is called once the change that was measured has been committed.
    pub(crate) on_measurement: Option<Arc<dyn Fn(Measurement) + Send + Sync>>,
}

/// The state that all clones of an [`Authority`] share.
pub(crate) struct Shared {
    pub(crate) home: Home,
    pub(crate) key: GateKey,
    pub(crate) policy: PolicySource,
    pub(crate) conditions: Arc<ConditionCache>,
    pub(crate) api_keys: KeyCache,
    pub(crate) quotas: Quotas,
    pub(crate) files: FileCache,
    /// Notified whenever someone reads the inbox.
    pub(crate) inbox_read: Notify,
    pub(crate) database: Box<dyn Database>,
    pub(crate) writers: WriteQueue,
    /// This home's id in a PostgreSQL store. It is `None` for a local store.
    pub(crate) home_id: Option<String>,
}

impl Shared {
    /// The name under which the store keeps what it knows of this home's policy file.
    pub(crate) fn home_name(&self) -> &str {
        self.home_id.as_deref().unwrap_or("local")
    }
}

impl Authority {
    pub(crate) fn new(
        home: Home,
        database: Box<dyn Database>,
        root: Secret,
        home_id: Option<String>,
    ) -> Self {
        let key = GateKey::new(root);
        let policy = PolicySource::new(home.policy());
        Self {
            shared: Arc::new(Shared {
                home,
                key,
                policy,
                conditions: Arc::default(),
                api_keys: KeyCache::default(),
                quotas: Quotas::default(),
                files: FileCache::default(),
                inbox_read: Notify::new(),
                database,
                writers: WriteQueue::default(),
                home_id,
            }),
            clock: Arc::new(system_time),
            has_public_registry: false,
            on_measurement: None,
        }
    }

    /// Whether `home` is attached to a gate in PostgreSQL. Nothing is opened or created.
    pub fn is_shared(home: &Path) -> bool {
        Home::is_attached(home)
    }

    /// Whether `home` has a gate, in either store. Nothing is opened or created.
    pub fn exists(home: &Path) -> bool {
        Home::has_gate(home)
    }

    /// The same gate under another clock, so that a test need not wait for a deadline.
    #[must_use]
    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// The folder that the gate was opened from.
    pub fn home(&self) -> &Path {
        self.shared.home.path()
    }

    /// Closes the store before the process forks. Operations wait until [`Authority::resume`].
    pub fn suspend(&self) {
        self.shared.database.suspend();
    }

    /// Ends one [`Authority::suspend`], in the parent. A child must open the gate again.
    pub fn resume(&self) {
        self.shared.database.resume();
    }

    /// Calls `look`. If that finds nothing, it waits up to `timeout` for this process to change the pending
    /// request `id`, and if it does, looks again.
    pub fn look_or_wait<T, E>(
        &self,
        id: &RequestId,
        timeout: Duration,
        look: impl Fn() -> Result<Option<T>, E>,
    ) -> Result<Option<T>, E> {
        let change = self.shared.writers.changes.listen(Lookup::Id(id).into());
        match look()? {
            None if change.wait_timeout(timeout).is_some() => look(),
            found => Ok(found),
        }
    }

    /// The current time, by the gate's clock.
    pub fn now(&self) -> Timestamp {
        (self.clock)()
    }
}

impl fmt::Debug for Authority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Authority").field("home", &self.home()).finish_non_exhaustive()
    }
}
