//! Bringing a store up to date, and founding a gate in a new one. A crash between any two steps is
//! made good by the next try.

use std::num::NonZeroU64;

use ep_core::base::keys::Secret;
use ep_core::gate::GateKey;
use ep_core::ledger::{Event, EventKind, merkle};

use crate::authority::system_time;
use crate::base::home::Home;
use crate::base::random;
use crate::base::signing_keys::Signing;
use crate::http::pages;
use crate::setup::backup;
use crate::store::{Access, Database, Settings, Sqlite, Store, fingerprint};
use crate::{Site, Unavailable, erasure};

/// The store in `home`, and the secret that it was made with.
pub(crate) fn own_store(home: &Home) -> Result<(Sqlite, Secret), Unavailable> {
    let root = home.read_root()?;
    if root.is_some() && !home.has_store() {
        // Starting afresh would forget what has already run.
        return Err(Unavailable::corrupt("store.db is missing or empty, though the home has keys"));
    }
    let database = backup::open_store(home)?;
    if root.is_some() && database.begin(Access::Read)?.format()? == 0 {
        return Err(Unavailable::corrupt("store.db has lost its tables"));
    }
    upgrade(&database, root.as_ref())?;

    let settings = database.begin(Access::Read)?.settings()?;
    let root = match (settings, root) {
        (Some(settings), Some(root)) if settings.gate == fingerprint(&root) => root,
        (Some(_), _) => {
            return Err(Unavailable::corrupt("keys.json is missing, or belongs to another store"));
        }
        (None, root) => {
            let root = root.map_or_else(|| home.write_root(random::secret()?), Ok)?;
            let mut store = database.begin(Access::Write)?;
            found(&mut store, &root)?;
            store.commit().map(|()| root)?
        }
    };
    Ok((database, root))
}

/// `root` is the gate's secret, for a store that does not hold it.
pub(crate) fn upgrade(database: &dyn Database, root: Option<&Secret>) -> Result<(), Unavailable> {
    if database.begin(Access::Read)?.is_current()? {
        return Ok(());
    }
    let mut store = database.begin(Access::Write)?;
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

/// Gives a store that has no settings its first ones, and its first entry.
pub(crate) fn found(store: &mut Store, root: &Secret) -> Result<Settings, Unavailable> {
    let settings = Settings {
        gate: fingerprint(root),
        root: None,
        signing: Signing::new()?,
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
    store.put_settings(&settings).map(|()| settings)
}
