//! The gate's tables, in memory. They hold `ep-core`'s own records.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use ep_core::base::grant::Amount;
use ep_core::delegation::{Delegation, DelegationChain};
use ep_core::gate::{Request, Status, TallyId};
use ep_core::policy::Tally;
use ep_core::{DelegationId, Digest, RequestId, Timestamp};

use super::fixture::NOW;
use super::scenario::{Index, MAX_CALLS};

#[derive(Clone, Default, Hash)]
pub(super) struct Store {
    pub(super) requests: [Option<Shared<Request>>; MAX_CALLS],
    /// For each call, the request that its `Begin` consumed.
    pub(super) calls: [Option<Index>; MAX_CALLS],
    /// The run for each `once` value and serial. A run that was not executed has no row.
    pub(super) once_values: BTreeMap<(Digest, usize), Index>,
    pub(super) delegations: BTreeMap<DelegationId, Shared<Delegation>>,
    pub(super) tallies: BTreeMap<String, Vec<u8>>,
    /// The index of the policy in force.
    pub(super) policy: usize,
    pub(super) is_frozen: bool,
}

impl Store {
    pub(super) fn load(&self, index: Index) -> Request {
        Request::clone(self.requests[index].as_ref().unwrap())
    }

    /// Stores the request if it has new ledger entries, as `Txn::save` does.
    pub(super) fn save(&mut self, index: Index, request: &mut Request) {
        if log(request) {
            self.put(index, request);
        }
    }

    /// The fingerprint covers the serde form. The arguments need not be in it, since the index
    /// fixes them.
    pub(super) fn put(&mut self, index: Index, request: &Request) {
        let stored = serde_json::to_vec(request).unwrap();
        self.requests[index] = Some(Shared::new(fingerprint(&stored), request.clone()));
    }

    pub(super) fn all(&self) -> impl Iterator<Item = (Index, &Request)> {
        let slots = self.requests.iter().enumerate();
        slots.filter_map(|(index, slot)| Some((index, &**slot.as_ref()?)))
    }

    pub(super) fn status(&self, index: Index) -> Option<Status> {
        self.requests[index].as_ref().map(|request| request.status())
    }

    pub(super) fn index_of(&self, id: &RequestId) -> Index {
        self.all().find(|(_, request)| request.id() == id).unwrap().0
    }

    pub(super) fn requests_for_action(
        &self,
        hold_key: Digest,
        now: Timestamp,
    ) -> impl Iterator<Item = (Index, &Request)> {
        self.all().filter(move |(_, request)| {
            request.hold_key() == hold_key && request.held_until().is_some_and(|end| end > now)
        })
    }

    pub(super) fn runs_with_once_value(&self, key: Digest) -> impl Iterator<Item = Index> {
        self.once_values.range((key, 0)..=(key, usize::MAX)).map(|(_, run)| *run)
    }

    /// The first serial that `key` has free.
    pub(super) fn next_serial(&self, key: Digest) -> usize {
        (0..=MAX_CALLS).find(|serial| !self.once_values.contains_key(&(key, *serial))).unwrap()
    }

    pub(super) fn chain(&self, id: &DelegationId) -> DelegationChain {
        let load = |id: &DelegationId| Delegation::clone(&self.delegations[id]);
        DelegationChain::of(load(id), |id| Ok::<_, Infallible>(Some(load(id)))).unwrap().unwrap()
    }

    pub(super) fn put_delegation(&mut self, delegation: &Delegation) {
        let stored = serde_json::to_vec(delegation).unwrap();
        let shared = Shared::new(fingerprint(&stored), delegation.clone());
        self.delegations.insert(delegation.id().clone(), shared);
    }

    pub(super) fn tally(&self, id: &TallyId) -> Tally {
        let new = || Tally::new(Duration::from_hours(24), NOW);
        self.tallies.get(id.as_str()).map_or_else(new, |bytes| Tally::from_bytes(bytes).unwrap())
    }

    /// Applies `change`, which adds or removes, to each booking of `request`.
    pub(super) fn book(&mut self, request: &Request, change: fn(&mut Tally, Timestamp, Amount)) {
        for booking in request.bookings() {
            let mut tally = self.tally(&booking.tally);
            change(&mut tally, booking.at, booking.amount);
            self.tallies.insert(booking.tally.to_string(), tally.to_bytes());
        }
    }

    pub(super) fn commit(self) -> Shared<Self> {
        Shared::new(fingerprint(&self), self)
    }
}

/// Takes the request's new events, and returns whether it had any. Every entry gets the same
/// number: no decision reads it, and counting would tell equal states apart.
fn log(request: &mut Request) -> bool {
    request.log(|_, _| Ok::<_, Infallible>(0)).unwrap()
}

fn fingerprint(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A value that many states share. It is compared and hashed by its fingerprint, as `stateright`
/// does with whole states.
#[derive(Clone)]
pub(super) struct Shared<T> {
    fingerprint: u64,
    value: Arc<T>,
}

impl<T> Shared<T> {
    fn new(fingerprint: u64, value: T) -> Self {
        Self { fingerprint, value: Arc::new(value) }
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint
    }
}

impl<T> Eq for Shared<T> {}

impl<T> Hash for Shared<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.fingerprint.hash(hasher);
    }
}

impl<T> fmt::Debug for Shared<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.fingerprint)
    }
}
