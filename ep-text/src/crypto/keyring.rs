//! The keys of one operation. Each is derived once, and all within one budget.

use std::collections::HashMap;

use super::kdf::Costs;
use super::{Kdf, Profile};
use crate::error::invalid;
use crate::{Result, SecretBytes};

/// In the units of [`Kdf::work`]: 150 derivations at the default costs.
const MAX_WORK: u128 = 30_000_000;
/// What the cheapest derivation counts for.
const LEAST_WORK: u128 = 1000;

pub(crate) struct Keyring<'a> {
    pub(super) profile: Profile,
    /// Under its password, derivation and length. It is absent while it is only reserved.
    keys: HashMap<(&'a str, Kdf, usize), Option<SecretBytes>>,
    /// The first derivation that was used with each password, costs and length.
    firsts: HashMap<(&'a str, Costs, usize), Kdf>,
    work: u128,
}

impl<'a> Keyring<'a> {
    pub(crate) fn new(profile: Profile) -> Self {
        Self { profile, keys: HashMap::new(), firsts: HashMap::new(), work: 0 }
    }

    /// How many keys it has derived.
    pub(crate) fn derivations(&self) -> usize {
        self.keys.values().flatten().count()
    }

    /// Counts a key against the budget, without the work.
    pub(super) fn reserve(
        &mut self,
        password: &'a str,
        kdf: &Kdf,
        length: usize,
    ) -> Result<&mut Option<SecretBytes>> {
        let (name, work) = ((password, kdf.clone(), length), kdf.work()?.max(LEAST_WORK));
        kdf.require_allowed(self.profile)?;
        self.work += if self.keys.contains_key(&name) { 0 } else { work };
        match self.work > MAX_WORK {
            true => Err(invalid("deriving its keys would take more work than the limit")),
            false => Ok(self.keys.entry(name).or_default()),
        }
    }

    pub(super) fn key(
        &mut self,
        password: &'a str,
        kdf: &Kdf,
        length: usize,
    ) -> Result<SecretBytes> {
        self.firsts.entry((password, kdf.costs, length)).or_insert_with(|| kdf.clone());
        match self.reserve(password, kdf, length)? {
            Some(key) => Ok(key.clone()),
            absent => Ok(absent.insert(kdf.derive(password, length)?).clone()),
        }
    }

    /// enprot can write a fresh salt on a block, and still use the key of its first.
    pub(super) fn first_like(&self, password: &'a str, kdf: &Kdf, length: usize) -> Option<Kdf> {
        self.firsts.get(&(password, kdf.costs, length)).filter(|first| *first != kdf).cloned()
    }
}
