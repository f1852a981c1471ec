//! A record of the keys that decrypted blocks had, so that encrypting them again drops no key.
//!
//! A block names its recovery keys only by fingerprint, in fields that are not authenticated. If
//! keys were looked up by those fingerprints, anyone who could edit the file could add their own.
//! Instead, the block's wrapped content key is saved and reused, so only those who could decrypt
//! the old block can decrypt the new one.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use super::Encryption;
use crate::crypto::{Envelope, Escrow, Keyring, listed_keys};
use crate::error::invalid;
use crate::markup::Fields;
use crate::{Error, Result};

const HEADER: &str = "# ep text: the keys of decrypted blocks, kept until they are encrypted again";

/// For each word, the recovery keys and recipients that its blocks had. It holds no secret.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FormerKeys(BTreeMap<String, FieldsByKeys>);

/// Maps each distinct set of keys to the header fields of the first block that had that set.
type FieldsByKeys = BTreeMap<BTreeSet<String>, String>;

impl FormerKeys {
    pub(super) fn add(&mut self, word: &str, fields: Fields<'_>) {
        let keys = BTreeSet::from_iter(
            listed_keys(fields, "recovery").into_iter().chain(listed_keys(fields, "recipients")),
        );
        let by_keys = self.0.entry(word.to_owned()).or_default();
        by_keys.entry(keys).or_insert_with(|| Fields::canonical(fields.iter()));
    }

    /// Merges in the keys that a decryption found. They replace a word's older entries, unless the
    /// word is in `still_clear`, meaning that it already had decrypted blocks.
    pub(crate) fn update(&mut self, found: &Self, still_clear: &BTreeSet<&str>) {
        for (word, by_keys) in &found.0 {
            let entry = self.0.entry(word.clone()).or_default();
            if !still_clear.contains(word.as_str()) {
                entry.clear();
            }
            entry.extend(by_keys.clone());
        }
        self.0.retain(|_, by_keys| by_keys.keys().any(|keys| !keys.is_empty()));
    }

    pub(crate) fn remove(&mut self, word: &str) {
        self.0.remove(word);
    }

    pub(crate) fn has_keys(&self) -> bool {
        self.words().any(|word| self.keys_of(word).next().is_some())
    }

    pub(crate) fn words(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Whether new blocks of `word` would have all of `required_keys`, either because `options`
    /// names them or because this record has them for `word`.
    pub(crate) fn would_keep<'k>(
        &self,
        word: &str,
        options: &Encryption,
        mut required_keys: impl Iterator<Item = &'k String>,
    ) -> bool {
        let named = Vec::from_iter(options.recovery_keys.iter().chain(&options.recipient));
        required_keys.all(|former| {
            named.iter().any(|key| key.has_name(former))
                || self.keys_of(word).any(|own| own == former)
        })
    }

    pub(crate) fn keys_of(&self, word: &str) -> impl Iterator<Item = &String> {
        self.0.get(word).into_iter().flat_map(BTreeMap::keys).flatten()
    }

    /// Returns the escrow that new blocks of `word` must reuse to keep their recovery keys.
    ///
    /// Returns `None` if `options` already names every former key. Fails if a key would be lost.
    pub(super) fn escrow_for<'a>(
        &self,
        word: &str,
        options: &'a Encryption,
        keyring: &mut Keyring<'a>,
    ) -> Result<Option<Escrow>> {
        let Some(by_keys) = self.0.get(word) else { return Ok(None) };
        let named = Vec::from_iter(options.recovery_keys.iter().chain(&options.recipient));
        if self.keys_of(word).all(|former| named.iter().any(|key| key.has_name(former))) {
            return Ok(None);
        }
        let lost = |why: &str| {
            invalid(format_args!(
                "a key that opened {word:?} before it was decrypted would no longer do so: {why}. \
                 Name each of its keys again. To do without one, a person runs `ep text encrypt --drop-keys`"
            ))
        };
        if !named.is_empty() {
            return Err(lost("it is not among those named"));
        }
        let all = Vec::from_iter(by_keys.values());
        let [fields] = all.as_slice() else { return Err(lost("its blocks had different keys")) };
        let envelope = Envelope::parse(Fields::new(fields))?;
        let password = match options.passwords.get(word) {
            Some(password) if envelope.accepts_password() => password,
            _ => return Err(lost("it was for a recipient")),
        };
        let escrow =
            envelope.escrow(password, keyring)?.ok_or_else(|| lost("the password is another"))?;
        if escrow.cipher.is_deterministic()
            || options.cipher.is_some_and(|new| new != escrow.cipher)
        {
            return Err(lost("the cipher is another"));
        }
        Ok(Some(escrow))
    }
}

/// Formats the record as a header line, then one line for each word and set of keys.
impl fmt::Display for FormerKeys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{HEADER}")?;
        for (word, by_keys) in &self.0 {
            by_keys.values().try_for_each(|fields| writeln!(f, "{word}{fields}"))?;
        }
        Ok(())
    }
}

impl FromStr for FormerKeys {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let damaged = || invalid("it is damaged, or is not a list of decrypted blocks' keys");
        let mut lines = text.lines().filter(|line| !line.trim().is_empty());
        if lines.next() != Some(HEADER) {
            return Err(damaged());
        }
        let mut keys = Self::default();
        for line in lines {
            let (word, fields) = line.split_once(' ').unwrap_or((line, ""));
            if Fields::new(fields).has_stray_tokens() {
                return Err(damaged());
            }
            keys.add(word, Fields::new(fields));
        }
        Ok(keys)
    }
}
