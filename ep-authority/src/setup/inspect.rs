//! Reading a gate's state for a diagnosis. Unlike opening the gate, it creates, upgrades and logs nothing.

use std::path::Path;
use std::sync::Arc;

use ep_core::api::{GetOverview, GetPins, Health, ListApprovers, ListReceivers};
use ep_core::api::{Overview, Pins, Receiver};
use ep_core::base::keys::Secret;
use ep_core::gate::ApproverKey;
use ep_core::policy::Policy;
use ep_core::{InputError, RequestId, Timestamp};

use crate::base::home::Home;
use crate::http::pages::Host;
use crate::policy::current::{LoadedPolicy, is_unseen, recorded_policy, refuse_if_empty};
use crate::policy::waiting::Among;
use crate::setup::bootstrap::{LOST_KEYS, LOST_STORE, LOST_TABLES, OTHER_GATE};
use crate::store::{Database, Sqlite, TxnMode, fingerprint};
use crate::txn::Txn;
use crate::{Authority, Error, Unavailable};

/// What [`Authority::inspect`] found.
#[derive(Debug)]
pub enum Inspection {
    /// No gate has been created there.
    NoGate,
    /// The store is in an earlier format, which the next use upgrades.
    EarlierFormat,
    /// A gate that this version can read.
    Gate(Box<GateState>),
}

/// The state of a gate.
#[derive(Debug)]
pub struct GateState {
    /// Its origin, its mode and any freeze.
    pub overview: Overview,
    /// The policy that the next decision would use, or why that would be refused.
    pub policy: Result<Arc<Policy>, InputError>,
    /// Why `policy.toml` is not that policy, if changes must be signed.
    pub unsigned_edit: Option<String>,
    /// The request for a new version of the policy, while that waits for signatures.
    pub pending_policy: Option<RequestId>,
    /// The staff's keys, revoked ones included.
    pub approvers: Vec<ApproverKey>,
    /// Its public keys.
    pub pins: Pins,
    /// The receivers of its notifications.
    pub receivers: Vec<Receiver>,
    /// The time of the newest ledger entry.
    pub last_entry_at: Option<Timestamp>,
    /// For PostgreSQL, the database's clock minus this machine's, in milliseconds.
    pub database_skew_ms: Option<i64>,
    /// Whether an `ep serve` of this home is running.
    pub has_server: bool,
    /// Whether a process holds an embedded gate's pages, and does not answer for them.
    pub are_pages_stuck: bool,
}

impl Authority {
    /// Reads the gate of the folder `home`, or the one in the PostgreSQL database at `url` if that is
    /// given. It fails where opening the gate would, and changes nothing.
    pub fn inspect(home: &Path, url: Option<&str>) -> Result<Inspection, Error> {
        let home = Home::at(home);
        let attached = home.read_database()?;
        let url = url.or(attached.as_ref().map(|attached| attached.url.0.as_str()));
        let found = match url {
            #[cfg(feature = "postgres")]
            Some(url) => {
                let database = crate::store::Postgres::open_existing(url)?;
                database.map(|database| Box::new(database) as Box<dyn Database>)
            }
            #[cfg(not(feature = "postgres"))]
            Some(_) => return Err(Unavailable::Moved.into()),
            None if home.has_store() => {
                Some(Box::new(Sqlite::open_read_only(&home.store())) as Box<dyn Database>)
            }
            None => None,
        };
        let own_root = if attached.is_some() { None } else { home.read_root()? };
        let is_shared = url.is_some();
        let empty = |lost_locally| match (&attached, &own_root) {
            (Some(_), _) => Err(Unavailable::corrupt(OTHER_GATE).into()),
            (None, Some(_)) if !is_shared => Err(Unavailable::corrupt(lost_locally).into()),
            _ => Ok(Inspection::NoGate),
        };
        let Some(database) = found else { return empty(LOST_STORE) };

        let mut store = database.begin(TxnMode::Read)?;
        if store.format()? == 0 {
            return empty(LOST_TABLES);
        }
        if !store.is_current()? {
            return Ok(Inspection::EarlierFormat);
        }
        let Some(settings) = store.settings()? else {
            return if is_shared { empty(LOST_TABLES) } else { Ok(Inspection::NoGate) };
        };
        drop(store);

        let known = attached.as_ref().map(|attached| attached.gate);
        let known = known.or(own_root.as_ref().map(fingerprint));
        let root: Secret = match settings.root.or(own_root) {
            Some(root) if known.is_none_or(|gate| gate == settings.gate) => root,
            _ => {
                return Err(
                    Unavailable::corrupt(if is_shared { OTHER_GATE } else { LOST_KEYS }).into()
                );
            }
        };
        // A home that is about to join a database has no id there, and its policy file will not count.
        let is_joining = is_shared && attached.is_none();
        let home_id = is_shared.then(|| attached.map(|it| it.home_id).unwrap_or_default());
        let state = Self::new(home, database, root, home_id).state(!is_joining)?;
        Ok(Inspection::Gate(Box::new(state)))
    }

    fn state(&self, reads_policy_file: bool) -> Result<GateState, Error> {
        let operator = self.operator();
        operator.call(Health::new())?;
        let home = &self.shared.home;
        let are_pages_stuck = home.is_locked(Home::PAGES_LOCK)? && Host::is_stuck(self)?;
        let overview = operator.call(GetOverview::new())?;
        let approvers = operator.call(ListApprovers::new())?;
        let pins = operator.call(GetPins::new())?;
        let receivers = operator.call(ListReceivers::new())?;
        self.read(|txn| {
            let database_time = txn.store.database_time()?;
            let database_skew_ms = database_time.map(|time| time.millis() - self.now().millis());
            let (policy, unsigned_edit) =
                if reads_policy_file { next_policy(txn)? } else { (recorded_policy(txn)?, None) };
            let last_entry = txn.ledger().content(overview.entries.saturating_sub(1))?;
            Ok(GateState {
                policy,
                unsigned_edit,
                pending_policy: Among::All.peek_waiting(txn)?,
                last_entry_at: last_entry.and_then(|entry| entry.get("at").as_parsed()),
                database_skew_ms,
                has_server: home.has_server()?,
                overview,
                approvers,
                pins,
                receivers,
                are_pages_stuck,
            })
        })
    }
}

/// The policy that the next decision would use, and why the home's file is not that, if it must be signed.
fn next_policy(txn: &mut Txn<'_>) -> Result<(LoadedPolicy, Option<String>), Unavailable> {
    let recorded = recorded_policy(txn)?;
    let source = &txn.shared.policy;
    let edited = match source.read() {
        Ok(None) => return Ok((recorded, None)),
        Ok(Some(text)) => {
            let is_same = recorded.as_ref().is_ok_and(|policy| policy.text() == text);
            if is_same || txn.shared.home_id.is_some() && !is_unseen(txn, &text)? {
                return Ok((recorded, None));
            }
            let emptied =
                if txn.settings.policy.is_some() { refuse_if_empty(&text) } else { Ok(()) };
            emptied.and_then(|()| Policy::parse(&text))
        }
        Err(error) => Err(InputError::new(error)),
    };
    let path = source.path.display();
    Ok(match edited {
        edited if !txn.settings.requires_signed_policy() => {
            (edited.map(Arc::new).map_err(|error| error.within(path)), None)
        }
        Ok(_) => (recorded, Some(format!("{path} has an edit that is not signed"))),
        Err(error) => (recorded, Some(format!("{path} is not in force: {error}"))),
    })
}
