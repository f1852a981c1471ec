//! Encryption options, and the choice of cipher, salt and keys for new blocks.
//!
//! The choices must let new blocks be decrypted together with the file's existing ones.

use std::collections::{BTreeMap, BTreeSet};

use super::{BlobReader, FormerKeys, WordSet};
use crate::crypto::{Envelope, Escrow, KeySource, Keyring, listed_keys, seal};
use crate::error::invalid;
use crate::markup::{Document, Encrypted, Node, walk};
use crate::{Cipher, CryptoProfile, ErrorCause, Kdf, PublicKey, Random, Result, SecretString};

const MAX_RECOVERY_KEYS: usize = 16;

/// Options for encrypting.
#[derive(Clone, Default)]
pub struct Encryption {
    /// Passwords by word. Every word needs one, unless there is a recipient.
    pub passwords: BTreeMap<String, SecretString>,
    /// The cipher. The default is `aes-256-gcm-siv`, or `aes-256-gcm` under the `nist` profile.
    pub cipher: Option<Cipher>,
    /// The key derivation. The default is Argon2id, or PBKDF2 under the `nist` profile.
    pub kdf: Option<Kdf>,
    /// Keys that can decrypt the blocks in addition to the password.
    pub recovery_keys: Vec<PublicKey>,
    /// The only key that can decrypt the blocks. It excludes passwords and recovery keys.
    pub recipient: Option<PublicKey>,
    /// The keys that the blocks had before they were decrypted. Encryption fails if one would be
    /// lost.
    pub former_keys: FormerKeys,
    /// Ignore `former_keys`, even if a key is lost as a result.
    pub drop_keys: bool,
    /// Put the ciphertext in the store. This also moves blocks that are already encrypted.
    pub store: bool,
    /// The profile that supplies the default cipher and key derivation.
    pub defaults: CryptoProfile,
    /// The profile that restricts which algorithms are allowed.
    pub policy: CryptoProfile,
}

/// Encrypts the blocks of one operation, with one KDF and one key cache.
pub(super) struct Encryptor<'s> {
    options: &'s Encryption,
    cipher: Cipher,
    kdf: Kdf,
    pub(super) keyring: Keyring<'s>,
    /// The escrow to reuse for each word whose former recovery keys are kept.
    pub(super) reused_escrows: BTreeMap<String, Escrow>,
    random: Random,
}

impl<'s> Encryptor<'s> {
    /// Validates `options`, and chooses the cipher and the salt. `encrypted` lists the file's
    /// existing encrypted blocks with their line numbers.
    pub(super) fn new(
        document: &Document<'_>,
        encrypted: &[(usize, &Encrypted<'_>)],
        words: &WordSet,
        options: &'s Encryption,
        random: Random,
    ) -> Result<Self> {
        let recovery =
            BTreeSet::from_iter(options.recovery_keys.iter().map(PublicKey::fingerprint));
        if recovery.len() != options.recovery_keys.len() || recovery.len() > MAX_RECOVERY_KEYS {
            return Err(invalid(format_args!(
                "name at most {MAX_RECOVERY_KEYS} recovery keys, each once"
            )));
        }
        if options.recipient.is_some() && !(options.passwords.is_empty() && recovery.is_empty()) {
            return Err(invalid("a block for a recipient has no password and no recovery key"));
        }
        let mut clear = walk(&document.nodes, Node::is_clear)
            .filter(|(node, _)| node.is_clear())
            .filter_map(|(node, _)| node.word());
        let is_unprotected = |word: &&str| {
            words.contains(word)
                && options.passwords.get(*word).is_none_or(|password| password.is_empty())
        };
        if let Some(word) = clear.find(is_unprotected)
            && options.recipient.is_none()
        {
            return Err(invalid(format_args!("{word:?} needs a password that is not empty")));
        }

        let defaults = if options.policy == CryptoProfile::Nist {
            CryptoProfile::Nist
        } else {
            options.defaults
        };
        let default_cipher =
            if defaults == CryptoProfile::Nist { Cipher::Gcm } else { Cipher::GcmSiv };
        let mut keyring = Keyring::new(options.policy);
        let mut reused_escrows = BTreeMap::new();
        if !options.drop_keys {
            for word in document.clear_words().into_iter().filter(|word| words.contains(word)) {
                if let Some(escrow) = options.former_keys.escrow_for(word, options, &mut keyring)? {
                    reused_escrows.insert(word.to_owned(), escrow);
                }
            }
        }
        let used = Vec::from_iter(
            encrypted
                .iter()
                .filter_map(|(_, block)| Kdf::from_field(block.fields.get("pbkdf")).ok()),
        );
        let kdf = match &options.kdf {
            Some(kdf) => kdf.clone(),
            None => Kdf::default_for(defaults)?,
        };
        let kdf = kdf.with_salt(&used, defaults, random)?;
        Ok(Self {
            options,
            cipher: options.cipher.unwrap_or(default_cipher),
            kdf,
            keyring,
            reused_escrows,
            random,
        })
    }

    /// Fails if a word's first existing encrypted block has a different password or different keys.
    ///
    /// All blocks of a word are decrypted in one operation, which fails if any block does. Mixing
    /// secrets within a word would therefore make it impossible to decrypt.
    pub(super) fn require_matching_secrets(
        &mut self,
        document: &Document<'_>,
        encrypted: &[(usize, &Encrypted<'_>)],
        words: &WordSet,
        store: &BlobReader<'_>,
    ) -> Result<()> {
        let named = |keys: &[PublicKey]| {
            BTreeSet::from_iter(keys.iter().map(|key| format!("mlkem:{}", key.fingerprint())))
        };
        let recovery = named(&self.options.recovery_keys);
        let recipients = named(self.options.recipient.as_slice());
        let names_a_key = !recovery.is_empty() || !recipients.is_empty();
        let changing =
            document.walk().map(|(node, _)| node).filter(|node| node.is_clear() || names_a_key);
        let mut unchecked = BTreeSet::from_iter(
            changing.filter_map(Node::word).filter(|word| words.contains(word)),
        );
        for &(line, block) in encrypted.iter().filter(|(_, block)| unchecked.remove(block.word)) {
            let mismatch = |cause: ErrorCause, what| {
                let word = block.word;
                let error = cause.because(format_args!(
                    "this block of {word:?} has {what}, and a word's blocks open together. \
                     Decrypt it first"
                ));
                error.at_line(line)
            };
            let recovery =
                self.reused_escrows.get(block.word).map_or(&recovery, |escrow| &escrow.keys);
            if listed_keys(block.fields, "recovery") != *recovery
                || listed_keys(block.fields, "recipients") != recipients
            {
                return Err(mismatch(
                    ErrorCause::Invalid,
                    "other recovery keys or another recipient",
                ));
            }
            if let Some(password) = self.options.passwords.get(block.word) {
                let ciphertext = || document.ciphertext(block, store);
                let opened = Envelope::parse(block.fields).and_then(|envelope| {
                    envelope.open(&ciphertext, Some(password), None, &mut self.keyring)
                });
                match opened {
                    Err(error) if error.cause == ErrorCause::NotOpened => {
                        return Err(mismatch(error.cause, "another password"));
                    }
                    opened => drop(opened.map_err(|error| error.at_line(line))?),
                }
            }
        }
        Ok(())
    }

    /// Encrypts the body of a block of `word` in place, and returns its header fields.
    pub(super) fn seal(&mut self, word: &str, text: &mut Vec<u8>) -> Result<String> {
        let escrow = self.reused_escrows.get(word);
        let key_source = match (&self.options.recipient, self.options.passwords.get(word)) {
            (Some(key), _) => KeySource::Recipient(key),
            (None, Some(password)) if let Some(escrow) = escrow => {
                KeySource::Reused(password, &self.kdf, escrow)
            }
            (None, Some(password)) => {
                KeySource::Password(password, &self.kdf, &self.options.recovery_keys)
            }
            (None, None) => return Err(invalid("it has no password")),
        };
        let cipher = escrow.map_or(self.cipher, |escrow| escrow.cipher);
        seal(text, cipher, key_source, &mut self.keyring, self.random)
    }
}
