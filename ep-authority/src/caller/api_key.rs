//! Callers with an API key. A key is checked in each transaction, so a revocation takes effect at once.

use std::sync::atomic::{AtomicBool, Ordering};

use ep_core::Digest;
use ep_core::api::{ApiKey, Problem};

use super::{Caller, Identity};
use crate::store::Key;
use crate::txn::Txn;
use crate::{Authority, Error};

/// What is needed to check an API key against the store.
#[derive(Debug)]
pub(super) struct KeyCheck {
    hash: Digest,
    /// Whether the store has confirmed the key to this caller. Until then, only a cache vouches for it.
    is_confirmed: AtomicBool,
}

impl Authority {
    /// A caller for the API key `secret`. Its calls fail once the key is revoked.
    pub fn authenticate(&self, secret: &str) -> Result<Caller, Error> {
        let hash = Digest::of(secret);
        let key = self.read_with([Key::api_key(hash)], |txn| working_key(txn, hash))?;
        self.shared.api_keys.lock().insert(hash, key.clone());
        Ok(self.caller(Identity::Key(key, KeyCheck { hash, is_confirmed: true.into() })))
    }

    /// [`Authority::authenticate`] without the store, for a key that has authenticated before. Each of the
    /// caller's transactions checks the key. If it makes none, call [`Caller::confirm_key`].
    #[cfg(feature = "server")]
    pub(crate) fn recognize(&self, secret: &str) -> Option<Caller> {
        let hash = Digest::of(secret);
        let key = self.shared.api_keys.lock().get(&hash)?.clone();
        Some(self.caller(Identity::Key(key, KeyCheck { hash, is_confirmed: false.into() })))
    }
}

impl Caller {
    /// Whether the caller has a key that the store has not confirmed yet.
    #[cfg(feature = "server")]
    pub(crate) fn has_unconfirmed_key(&self) -> bool {
        matches!(&*self.identity, Identity::Key(_, check) if !check.is_confirmed.load(Ordering::Relaxed))
    }

    /// Fails if the caller's key has been revoked.
    #[cfg(feature = "server")]
    pub(crate) fn confirm_key(&self) -> Result<(), Error> {
        self.read(|_| Ok(()))
    }

    /// The row that [`Caller::check_key`] reads.
    pub(super) fn key_row(&self) -> Option<Key> {
        match &*self.identity {
            Identity::Key(_, check) => Some(Key::api_key(check.hash)),
            _ => None,
        }
    }

    /// Fails if the caller has a key that no longer works. A key's name and permissions never change.
    pub(super) fn check_key(&self, txn: &mut Txn<'_>) -> Result<(), Error> {
        if let Identity::Key(_, check) = &*self.identity {
            working_key(txn, check.hash)?;
            check.is_confirmed.store(true, Ordering::Relaxed);
        }
        Ok(())
    }
}

/// The API key whose secret has `hash`, if it works now.
fn working_key(txn: &mut Txn<'_>, hash: Digest) -> Result<ApiKey, Error> {
    txn.store.api_key(hash)?.filter(|key| key.works_at(txn.now)).ok_or_else(|| {
        txn.shared.api_keys.lock().remove(&hash);
        let detail = "the API key is unknown, or was revoked. Ask a person for a new one";
        Problem::new(401, "unauthorized", detail).into()
    })
}
