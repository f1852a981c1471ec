//! A cache of the keys that one operation derives from passwords, with a limit on the total work.

use std::collections::HashMap;

use super::kdf::Costs;
use super::{CryptoProfile, Kdf};
use crate::error::invalid;
use crate::{Result, SecretBytes};

/// The work budget, in the units of [`Kdf::work`]. It allows 150 derivations at the default costs.
const MAX_WORK: u128 = 30_000_000;
/// The minimum work charged for one derivation, however cheap it is.
const MIN_WORK: u128 = 1000;

pub(crate) struct Keyring<'a> {
    pub(super) profile: CryptoProfile,
    /// Derived keys by password, KDF and key length. `None` means reserved but not yet derived.
    keys: HashMap<(&'a str, Kdf, usize), Option<SecretBytes>>,
    /// The first KDF used with each combination of password, costs and key length.
    first_kdfs: HashMap<(&'a str, Costs, usize), Kdf>,
    /// The work charged so far.
    work: u128,
}

impl<'a> Keyring<'a> {
    pub(crate) fn new(profile: CryptoProfile) -> Self {
        Self { profile, keys: HashMap::new(), first_kdfs: HashMap::new(), work: 0 }
    }

    /// Returns the number of keys derived so far.
    pub(crate) fn derivations(&self) -> usize {
        self.keys.values().flatten().count()
    }

    /// Charges a derivation to the budget without running it, and returns its cache slot.
    pub(super) fn reserve(
        &mut self,
        password: &'a str,
        kdf: &Kdf,
        length: usize,
    ) -> Result<&mut Option<SecretBytes>> {
        let name = (password, kdf.clone(), length);
        let work = kdf.work()?.max(MIN_WORK);
        kdf.require_allowed(self.profile)?;
        if !self.keys.contains_key(&name) {
            self.work += work;
        }
        if self.work > MAX_WORK {
            return Err(invalid("deriving its keys would take more work than the limit"));
        }
        Ok(self.keys.entry(name).or_default())
    }

    /// Returns the key for `password`, and derives it if it is not cached.
    pub(super) fn key(
        &mut self,
        password: &'a str,
        kdf: &Kdf,
        length: usize,
    ) -> Result<SecretBytes> {
        self.first_kdfs.entry((password, kdf.costs, length)).or_insert_with(|| kdf.clone());
        match self.reserve(password, kdf, length)? {
            Some(key) => Ok(key.clone()),
            absent => Ok(absent.insert(kdf.derive(password, length)?).clone()),
        }
    }

    /// Returns the first KDF used with the same password and costs, if its salt differs from
    /// `kdf`'s.
    ///
    /// enprot can write a fresh salt on a block but encrypt it with the first block's key, so
    /// decryption also tries that key.
    pub(super) fn first_with_same_costs(
        &self,
        password: &'a str,
        kdf: &Kdf,
        length: usize,
    ) -> Option<Kdf> {
        self.first_kdfs.get(&(password, kdf.costs, length)).filter(|first| *first != kdf).cloned()
    }
}
