//! A gate in PostgreSQL: founding it, joining it, and moving a home's history there.

use std::path::Path;

use ep_core::api::Confidential;
use ep_core::base::keys::Secret;
use ep_core::ledger::{Event, EventKind};
use ep_core::{InputError, object};

use crate::authority::system_time;
use crate::base::home::{Home, KnownDatabase};
use crate::base::random;
use crate::policy::current::{current_policy, ignore_policy_file};
use crate::setup::bootstrap;
use crate::store::{Access, Database, Postgres, Settings, Sqlite, Store};
use crate::{Authority, Error, Unavailable};

/// How much may change for the sake of using a database.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Leeway {
    /// A home that has no gate may join one.
    Join,
    /// Also, a home may follow its gate to a new URL, and a gate that has had no request may move.
    Settle,
    /// Any gate may move.
    Migrate,
}

impl Authority {
    /// Opens the gate in the PostgreSQL database at `url`, founding it there if the database is
    /// empty. `home` remembers the database, so that [`Authority::open`] finds the same gate. Its
    /// operations block, and must not be called from an async task.
    pub fn open_on(home: impl AsRef<Path>, url: &str) -> Result<Self, Error> {
        Self::attach(home.as_ref(), url, Leeway::Join)
    }

    /// [`Authority::open_on`], for a server. The home may have known the gate by another URL, or
    /// have a gate of its own that has had no request, which is then moved.
    pub fn settle_on(home: impl AsRef<Path>, url: &str) -> Result<Self, Error> {
        Self::attach(home.as_ref(), url, Leeway::Settle)
    }

    /// Moves the whole gate of `home` to the empty database at `url`. The home's own store is
    /// closed first, for good, so that there are never two gates.
    pub fn migrate(home: impl AsRef<Path>, url: &str) -> Result<Self, Error> {
        Self::attach(home.as_ref(), url, Leeway::Migrate)
    }

    pub(crate) fn rejoin(home: Home, known: &KnownDatabase) -> Result<Self, Error> {
        let database = connect(&known.url.0)?;
        let root = root_of(same_gate(&database, known)?)?;
        Ok(Self::new(home, Box::new(database), root, Some(known.member.clone())))
    }

    fn attach(home: &Path, url: &str, leeway: Leeway) -> Result<Self, Error> {
        let home = Home::open(home)?;
        let _setup = home.lock_setup()?;
        let (known, has_own_gate) =
            (home.read_database()?, home.has_store() || home.read_root()?.is_some());
        match &known {
            Some(known) if known.url.0 == url => return Self::rejoin(home, known),
            _ if leeway == Leeway::Join && (known.is_some() || has_own_gate) => {
                return Err(InputError::new("this home's gate is not at that database's URL. Use another EP_HOME, or `ep migrate` to change this one").into());
            }
            None if leeway == Leeway::Migrate && !has_own_gate => {
                return Err(InputError::new("this home has no gate to move").into());
            }
            _ => {}
        }

        let database = connect(url)?;
        let (settings, is_newcomer) = match &known {
            Some(known) => (same_gate(&database, known)?, false),
            None if has_own_gate => move_in(&home, &database, leeway)?,
            None => (join_or_found(&database)?, true),
        };
        let member = known.map_or_else(|| random::id("home_"), |known| Ok(known.member))?;
        let known =
            KnownDatabase { url: Confidential(url.to_owned()), gate: settings.gate, member };
        let authority =
            Self::new(home, Box::new(database), root_of(settings)?, Some(known.member.clone()));
        // A file that a newcomer brings is as old as its image, and must not undo the team's policy.
        authority.write(move |txn| match txn.settings.policy {
            Some(_) if is_newcomer => Ok(ignore_policy_file(txn)?),
            _ => Ok(current_policy(txn).map(drop)?),
        })?;
        authority.shared.home.write_database(&known)?;
        Ok(authority)
    }
}

fn connect(url: &str) -> Result<Postgres, Error> {
    let database = Postgres::open(url)?;
    bootstrap::upgrade(&database, None)?;
    Ok(database)
}

fn root_of(settings: Settings) -> Result<Secret, Unavailable> {
    settings
        .root
        .ok_or_else(|| Unavailable::corrupt("the gate's secret is missing from the database"))
}

/// Taking an empty database for the gate would forget what has already run.
fn same_gate(database: &Postgres, known: &KnownDatabase) -> Result<Settings, Unavailable> {
    let settings = database.begin(Access::Read)?.settings()?;
    settings.filter(|settings| settings.gate == known.gate).ok_or_else(|| {
        Unavailable::corrupt(
            "the database is empty, or holds another gate than the one that this home knows",
        )
    })
}

fn join_or_found(database: &Postgres) -> Result<Settings, Unavailable> {
    let mut store = database.begin(Access::Write)?;
    if let Some(settings) = store.settings()? {
        return Ok(settings);
    }
    let root = random::secret()?;
    let settings = Settings { root: Some(root.clone()), ..bootstrap::found(&mut store, &root)? };
    store.put_settings(&settings)?;
    store.commit().map(|()| settings)
}

/// Also says whether the gate was there already, and so may have gone on without this home.
fn move_in(home: &Home, database: &Postgres, leeway: Leeway) -> Result<(Settings, bool), Error> {
    let ((source, root), identity) = (bootstrap::own_store(home)?, database.identity()?);
    let mut target = database.begin(Access::Write)?;
    let mut own = source.begin(Access::Write)?;
    let settings =
        own.settings()?.ok_or_else(|| Unavailable::corrupt("its settings are missing"))?;
    let obstacle = match (target.settings()?, &settings.moved_to) {
        (Some(theirs), Some(_)) if theirs.gate == settings.gate => return Ok((theirs, true)),
        (Some(_), _) => Some(
            "the database already holds a gate, and this home has one too; to join the database's, use an empty EP_HOME",
        ),
        (None, Some(chosen)) if *chosen != identity => Some(
            "this home's gate has moved to another database, and a second copy could run an action twice; give that database's URL",
        ),
        (None, _) if leeway == Leeway::Migrate => None,
        _ if home.has_server()? => {
            Some("another `ep serve` is using this home's own store; stop it first")
        }
        _ if !own.list_requests(0, false, 1)?.is_empty() => Some(
            "this home has a history that the database lacks; `ep migrate --database URL` moves it there",
        ),
        _ => None,
    };
    obstacle.map_or(Ok(()), |problem| Err(InputError::new(problem)))?;
    own.put_settings(&Settings { moved_to: Some(identity), ..settings.clone() })?;
    own.commit()?;

    let shared = Settings { root: Some(root), moved_to: None, ..settings.clone() };
    if let Err(error) = copy(&source, &mut target, &shared) {
        let mut own = source.begin(Access::Write)?;
        own.put_settings(&settings)?;
        return own.commit().and(Err(error)).map_err(Error::from);
    }
    Ok(target.commit().map(|()| (shared, false))?)
}

fn copy(source: &Sqlite, target: &mut Store, settings: &Settings) -> Result<(), Unavailable> {
    let tables = source.tables()?;
    source.begin(Access::Read)?.copy_to(target, &tables)?;
    target.put_settings(settings)?;
    let event = Event::new(EventKind::StoreMoved, object! { "to": "postgres" });
    target.ledger(settings.segment_entries).append(event, system_time()).map(drop)
}
