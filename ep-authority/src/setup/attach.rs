//! Attaching a home to PostgreSQL: creating a gate there, joining one, or moving the home's own.

use std::path::Path;

use ep_core::api::Confidential;
use ep_core::base::keys::Secret;
use ep_core::ledger::{Event, EventKind};
use ep_core::{InputError, object};

use crate::base::clock::system_time;
use crate::base::home::{AttachedDatabase, Home};
use crate::base::random;
use crate::policy::current::{current_policy, ignore_policy_file};
use crate::setup::bootstrap;
use crate::store::{Database, Postgres, Settings, Sqlite, Store, TxnMode};
use crate::{Authority, Error, Unavailable};

/// What attaching to a database may change.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum AttachMode {
    /// A home that has no gate may join one.
    Join,
    /// A home may switch to a new URL for its gate, and a local gate with no requests may move.
    Serve,
    /// Any local gate may move, and a home may switch to a new URL. The home must have a gate.
    Migrate,
}

impl Authority {
    /// Opens the gate in the PostgreSQL database at `url`, creating it if the database is empty.
    /// `home` remembers the database, so that [`Authority::open`] finds the same gate. The gate's
    /// operations block, and must not be called from an async task.
    pub fn open_on(home: impl AsRef<Path>, url: &str) -> Result<Self, Error> {
        Self::attach(home.as_ref(), url, AttachMode::Join)
    }

    /// [`Authority::open_on`], for a server. It also accepts a home that knew the same gate by
    /// another URL, and one whose local gate has had no request. Such a gate is moved to the
    /// database.
    pub fn open_for_server(home: impl AsRef<Path>, url: &str) -> Result<Self, Error> {
        Self::attach(home.as_ref(), url, AttachMode::Serve)
    }

    /// Moves the whole gate of `home` to the empty database at `url`. The home's own store is
    /// closed permanently first, so that there are never two copies of the gate.
    pub fn migrate(home: impl AsRef<Path>, url: &str) -> Result<Self, Error> {
        Self::attach(home.as_ref(), url, AttachMode::Migrate)
    }

    /// Opens the gate in the database that `home` is already attached to.
    pub(crate) fn rejoin(home: Home, attached: &AttachedDatabase) -> Result<Self, Error> {
        let database = connect(&attached.url.0)?;
        let root = root_secret(require_same_gate(&database, attached)?)?;
        Ok(Self::new(home, Box::new(database), root, Some(attached.home_id.clone())))
    }

    fn attach(home: &Path, url: &str, mode: AttachMode) -> Result<Self, Error> {
        let home = Home::open(home)?;
        let _setup = home.lock_setup()?;
        let attached = home.read_database()?;
        let has_local_gate = home.has_store() || home.read_root()?.is_some();
        match &attached {
            Some(attached) if attached.url.0 == url => return Self::rejoin(home, attached),
            _ if mode == AttachMode::Join && (attached.is_some() || has_local_gate) => {
                return Err(InputError::new("this home's gate is not at that database's URL. Use another EP_HOME, or `ep migrate` to change this one").into());
            }
            None if mode == AttachMode::Migrate && !has_local_gate => {
                return Err(InputError::new("this home has no gate to move").into());
            }
            _ => {}
        }

        let database = connect(url)?;
        let (settings, file_may_be_stale) = match &attached {
            Some(attached) => (require_same_gate(&database, attached)?, false),
            None if has_local_gate => move_to_database(&home, &database, mode)?,
            None => (join_or_create(&database)?, true),
        };
        let home_id = match attached {
            Some(attached) => attached.home_id,
            None => random::id("home_")?,
        };
        let attached =
            AttachedDatabase { url: Confidential(url.to_owned()), gate: settings.gate, home_id };
        let authority = Self::new(
            home,
            Box::new(database),
            root_secret(settings)?,
            Some(attached.home_id.clone()),
        );
        // The policy file of a joining home may be stale, as in an old container image. It must not
        // replace the shared policy.
        authority.write(move |txn| match txn.settings.policy {
            Some(_) if file_may_be_stale => Ok(ignore_policy_file(txn)?),
            _ => Ok(current_policy(txn).map(drop)?),
        })?;
        authority.shared.home.write_database(&attached)?;
        Ok(authority)
    }
}

fn connect(url: &str) -> Result<Postgres, Error> {
    let database = Postgres::open(url)?;
    bootstrap::upgrade(&database, None)?;
    Ok(database)
}

fn root_secret(settings: Settings) -> Result<Secret, Unavailable> {
    settings
        .root
        .ok_or_else(|| Unavailable::corrupt("the gate's secret is missing from the database"))
}

/// Returns the database's settings, if it holds the gate that the home is attached to. Accepting an
/// empty database would forget which actions have already run.
fn require_same_gate(
    database: &Postgres,
    attached: &AttachedDatabase,
) -> Result<Settings, Unavailable> {
    let settings = database.begin(TxnMode::Read)?.settings()?;
    settings
        .filter(|settings| settings.gate == attached.gate)
        .ok_or_else(|| Unavailable::corrupt(bootstrap::OTHER_GATE))
}

/// Returns the settings of the gate in `database`, after creating one if it is empty.
fn join_or_create(database: &Postgres) -> Result<Settings, Unavailable> {
    let mut store = database.begin(TxnMode::Write)?;
    if let Some(settings) = store.settings()? {
        return Ok(settings);
    }
    let root = random::secret()?;
    let settings =
        Settings { root: Some(root.clone()), ..bootstrap::create_gate(&mut store, &root)? };
    store.put_settings(&settings)?;
    store.commit()?;
    Ok(settings)
}

/// Moves the home's local gate to `database`. Returns its settings, and whether an earlier attempt
/// had already moved it, in which case it may have changed since.
fn move_to_database(
    home: &Home,
    database: &Postgres,
    mode: AttachMode,
) -> Result<(Settings, bool), Error> {
    let (source, root) = bootstrap::open_local_store(home)?;
    let identity = database.identity()?;
    let mut target = database.begin(TxnMode::Write)?;
    let mut local = source.begin(TxnMode::Write)?;
    let settings =
        local.settings()?.ok_or_else(|| Unavailable::corrupt("its settings are missing"))?;
    let obstacle = match (target.settings()?, &settings.moved_to) {
        (Some(theirs), Some(_)) if theirs.gate == settings.gate => return Ok((theirs, true)),
        (Some(_), _) => Some(
            "the database already holds a gate, and this home has one too; to join the database's, use an empty EP_HOME",
        ),
        (None, Some(chosen)) if *chosen != identity => Some(
            "this home's gate has moved to another database, and a second copy could run an action twice; give that database's URL",
        ),
        (None, _) if mode == AttachMode::Migrate => None,
        _ if home.has_server()? => {
            Some("another `ep serve` is using this home's own store; stop it first")
        }
        _ if local.has_requests()? => Some(
            "this home has a history that the database lacks; `ep migrate --database URL` moves it there",
        ),
        _ => None,
    };
    if let Some(problem) = obstacle {
        return Err(InputError::new(problem).into());
    }
    local.put_settings(&Settings { moved_to: Some(identity), ..settings.clone() })?;
    local.commit()?;

    let shared = Settings { root: Some(root), moved_to: None, ..settings.clone() };
    if let Err(error) = copy(&source, &mut target, &shared) {
        let mut local = source.begin(TxnMode::Write)?;
        local.put_settings(&settings)?;
        local.commit()?;
        return Err(error.into());
    }
    target.commit()?;
    Ok((shared, false))
}

/// Copies every table to `target`, and logs the move there.
fn copy(source: &Sqlite, target: &mut Store, settings: &Settings) -> Result<(), Unavailable> {
    let tables = source.tables()?;
    source.begin(TxnMode::Read)?.copy_to(target, &tables)?;
    target.put_settings(settings)?;
    let event = Event::new(EventKind::StoreMoved, object! { "to": "postgres" });
    target.ledger(settings.segment_entries).append(event, system_time()).map(drop)
}
