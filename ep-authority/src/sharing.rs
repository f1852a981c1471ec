//! A gate in PostgreSQL: founding it, joining it, and moving a home's history there.

use std::path::Path;

use ep_core::keys::Secret;
use ep_core::ledger::Event;
use ep_core::{InputError, object};

use crate::authority::system_time;
use crate::home::{Home, KnownDatabase};
use crate::store::{Access, Database, Postgres, Settings, Sqlite, Store};
use crate::{Authority, Error, Unavailable, opening, random};

/// Whether a move was asked for by name. If not, only a gate that is yet to be used may move.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Intent {
    Open,
    Migrate,
}

impl Authority {
    /// Opens the gate in the PostgreSQL database at `url`, founding it there if the database is
    /// empty. `home` remembers the database, so that [`Authority::open`] finds the same gate. Its
    /// operations block, and must not be called from an async task.
    pub fn open_on(home: impl AsRef<Path>, url: &str) -> Result<Self, Error> {
        Self::attach(home.as_ref(), url, Intent::Open)
    }

    /// Moves the whole gate of `home` to the empty database at `url`. The home's own store is
    /// closed first, for good, so that there are never two gates.
    pub fn migrate(home: impl AsRef<Path>, url: &str) -> Result<Self, Error> {
        Self::attach(home.as_ref(), url, Intent::Migrate)
    }

    pub(crate) fn rejoin(home: Home, known: &KnownDatabase) -> Result<Self, Error> {
        let database = connect(&known.url.0)?;
        let root = root_of(same_gate(&database, known)?)?;
        Ok(Self::new(home, Box::new(database), root))
    }

    fn attach(home: &Path, url: &str, intent: Intent) -> Result<Self, Error> {
        let home = Home::open(home)?;
        let _setup = home.lock_setup()?;
        let (database, known) = (connect(url)?, home.read_database()?);
        let settings = match &known {
            Some(known) => same_gate(&database, known)?,
            None if home.has_store() || home.read_root()?.is_some() => {
                move_in(&home, &database, intent)?
            }
            None if intent == Intent::Migrate => {
                return Err(InputError::new("this home has no gate to move").into());
            }
            None => join_or_found(&database)?,
        };
        if known.is_none_or(|known| known.url.0 != url) {
            home.write_database(url, settings.gate)?;
        }
        Ok(Self::new(home, Box::new(database), root_of(settings)?))
    }
}

fn connect(url: &str) -> Result<Postgres, Error> {
    let database = Postgres::open(url)?;
    opening::upgrade(&database)?;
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
    let settings = Settings { root: Some(root.clone()), ..opening::found(&mut store, &root)? };
    store.put_settings(&settings)?;
    store.commit().map(|()| settings)
}

fn move_in(home: &Home, database: &Postgres, intent: Intent) -> Result<Settings, Error> {
    let (source, root) = opening::own_store(home)?;
    let mut target = database.begin(Access::Write)?;
    let mut own = source.begin(Access::Write)?;
    let settings =
        own.settings()?.ok_or_else(|| Unavailable::corrupt("its settings are missing"))?;
    match target.settings()? {
        // An earlier try was cut short after its commit.
        Some(theirs) if theirs.gate == settings.gate && settings.moved => return Ok(theirs),
        Some(_) => {
            let problem = "the database already holds a gate, and this home has one too; to join the database's, use an empty EP_HOME";
            return Err(InputError::new(problem).into());
        }
        None if intent == Intent::Open
            && (settings.moved || !own.list_requests(0, false, 1)?.is_empty()) =>
        {
            let problem = "this home has a history that the database lacks; `ep migrate --database URL` moves it there";
            return Err(InputError::new(problem).into());
        }
        None => {}
    }
    own.put_settings(&Settings { moved: true, ..settings.clone() })?;
    own.commit()?;

    let shared = Settings { root: Some(root), moved: false, ..settings.clone() };
    if let Err(error) = copy(&source, &mut target, &shared) {
        let mut own = source.begin(Access::Write)?;
        own.put_settings(&settings)?;
        return own.commit().and(Err(error)).map_err(Error::from);
    }
    Ok(target.commit().map(|()| shared)?)
}

fn copy(source: &Sqlite, target: &mut Store<'_>, settings: &Settings) -> Result<(), Unavailable> {
    source.begin(Access::Read)?.copy_to(target)?;
    target.put_settings(settings)?;
    let event = Event::new("store_moved", object! { "to": "postgres" });
    target.ledger(settings.segment_entries).append(event, system_time()).map(drop)
}
