//! Holds the permits of runs that continue from one MCP call to a later one.

use std::sync::{Arc, Once, Weak};
use std::time::{Duration, Instant};

use ep_client::Permit;
use parking_lot::Mutex;

/// How long a permit is kept. It is then dropped, and the outcome of its run is unknown.
const MAX_AGE: Duration = Duration::from_hours(1);

/// Permits that wait for a later call, each under a key by which that call finds it.
///
/// Dropping a permit reports its run's outcome as unknown.
pub(crate) struct PermitStore<K> {
    /// Oldest first.
    entries: Arc<Mutex<Vec<Entry<K>>>>,
    /// Starts the thread that drops expired permits, at the first insert.
    start_expiry: Once,
}

struct Entry<K> {
    key: K,
    permit: Permit,
    stored_at: Instant,
}

impl<K: Send + 'static> PermitStore<K> {
    pub(crate) fn new() -> Self {
        Self { entries: Arc::default(), start_expiry: Once::new() }
    }

    pub(crate) fn insert(&self, key: K, permit: Permit) {
        self.entries.lock().push(Entry { key, permit, stored_at: Instant::now() });
        let entries = Arc::downgrade(&self.entries);
        self.start_expiry.call_once(|| {
            std::thread::spawn(move || drop_expired(&entries));
        });
    }

    /// Removes and returns the oldest permit that `matches`.
    pub(crate) fn take(&self, matches: impl Fn(&K, &Permit) -> bool) -> Option<Permit> {
        let mut entries = self.entries.lock();
        let index = entries.iter().position(|entry| matches(&entry.key, &entry.permit))?;
        Some(entries.remove(index).permit)
    }

    /// Applies `read` to each permit, without removing it, and collects the results.
    pub(crate) fn filter_map<T>(&self, read: impl Fn(&K, &Permit) -> Option<T>) -> Vec<T> {
        self.entries.lock().iter().filter_map(|entry| read(&entry.key, &entry.permit)).collect()
    }

    /// Drops every permit, which ends its run as unknown.
    pub(crate) fn abandon_all(&self) {
        // Dropping a permit calls the gate, so it is done after the lock is released.
        let entries = std::mem::take(&mut *self.entries.lock());
        drop(entries);
    }
}

/// Drops the permits that are older than [`MAX_AGE`], once a minute, until the store is dropped.
fn drop_expired<K>(entries: &Weak<Mutex<Vec<Entry<K>>>>) {
    while let Some(entries) = entries.upgrade() {
        let is_expired = |entry: &mut Entry<K>| entry.stored_at.elapsed() > MAX_AGE;
        let expired = Vec::from_iter(entries.lock().extract_if(.., is_expired));
        drop(expired);
        drop(entries);
        std::thread::sleep(Duration::from_mins(1));
    }
}
