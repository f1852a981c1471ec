//! Upgrading a store, and creating a gate in a new one.
//!
//! After a crash between any two steps, the next attempt completes the work.

use std::num::NonZeroU64;

use ep_core::base::keys::Secret;
use ep_core::gate::GateKey;
use ep_core::ledger::{Event, EventKind, merkle};

use crate::base::clock::system_time;
use crate::base::home::Home;
use crate::base::random;
use crate::base::signing_keys::SigningKeys;
use crate::http::pages;
use crate::setup::backup;
use crate::store::{Database, Settings, Sqlite, Store, TxnMode, fingerprint};
use crate::{Site, Unavailable, erasure};

// The ways in which a home and its store can fail to belong together.
pub(super) const LOST_STORE: &str = "store.db is missing or empty, though the home has keys";
pub(super) const LOST_TABLES: &str = "store.db has lost its tables";
pub(super) const LOST_KEYS: &str = "keys.json is missing, or belongs to another store";
pub(super) const OTHER_GATE: &str =
    "the database is empty, or holds another gate than the one that this home knows";

/// Opens the SQLite store in `home`, creating or upgrading it if necessary. Returns it with the
/// gate's root secret.
pub(crate) fn open_local_store(home: &Home) -> Result<(Sqlite, Secret), Unavailable> {
    let root = home.read_root()?;
    if root.is_some() && !home.has_store() {
        // Starting afresh would forget what has already run.
        return Err(Unavailable::corrupt(LOST_STORE));
    }
    let database = backup::open_store(home)?;
    if root.is_some() && database.begin(TxnMode::Read)?.format()? == 0 {
        return Err(Unavailable::corrupt(LOST_TABLES));
    }
    upgrade(&database, root.as_ref())?;

    let settings = database.begin(TxnMode::Read)?.settings()?;
    let root = match (settings, root) {
        (Some(settings), Some(root)) if settings.gate == fingerprint(&root) => root,
        (Some(_), _) => {
            return Err(Unavailable::corrupt(LOST_KEYS));
        }
        (None, root) => {
            let root = match root {
                Some(root) => root,
                None => home.write_root(random::secret()?)?,
            };
            let mut store = database.begin(TxnMode::Write)?;
            create_gate(&mut store, &root)?;
            store.commit()?;
            root
        }
    };
    Ok((database, root))
}

/// Brings `database` to the newest format. `root` is the gate's secret, if the store does not hold
/// it.
pub(crate) fn upgrade(database: &dyn Database, root: Option<&Secret>) -> Result<(), Unavailable> {
    if database.begin(TxnMode::Read)?.is_current()? {
        return Ok(());
    }
    let mut store = database.begin(TxnMode::Write)?;
    let is_of_format_1 = store.format()? == 1;
    store.upgrade(root)?;
    if !is_of_format_1 {
        return store.commit();
    }
    erasure::upgrade_from_format_1(&mut store, system_time())?;
    store.commit()?;
    database.scrub();
    Ok(())
}

/// Creates a gate in an empty store: its first settings, and its first ledger entry.
pub(crate) fn create_gate(store: &mut Store, root: &Secret) -> Result<Settings, Unavailable> {
    let settings = Settings {
        gate: fingerprint(root),
        root: None,
        signing: SigningKeys::new()?,
        segment_entries: const { NonZeroU64::new(merkle::MAX_LEAVES).unwrap() },
        site: Site::local(pages::choose_port()?),
        earlier_sites: Vec::new(),
        policy: None,
        trust: None,
        map: None,
        frozen_at: None,
        restored: None,
        receivers: Vec::new(),
        moved_to: None,
    };
    let mut ledger = store.ledger(settings.segment_entries);
    if ledger.len()? > 0 {
        return Err(Unavailable::corrupt("its settings are missing"));
    }
    let public_keys = settings.signing.public_keys(&GateKey::new(root.clone())).to_json();
    ledger.append(Event::new(EventKind::Founded, public_keys), system_time())?;
    store.put_settings(&settings)?;
    Ok(settings)
}
