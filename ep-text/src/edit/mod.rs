//! Edits that encrypt, decrypt, store or fetch the blocks of chosen words, and change no other
//! byte.

mod buffer;
mod decrypt;
mod encrypt;
mod encryptor;
mod exposure;
mod former_keys;
mod near_misses;

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

pub(crate) use self::buffer::Buffer;
pub use self::decrypt::Decryption;
pub use self::encryptor::Encryption;
pub use self::former_keys::FormerKeys;
use crate::crypto::hash;
use crate::error::invalid;
use crate::markup::{Document, Encrypted, Kind, Payload};
use crate::{MAX_BYTES, Result, SecretString};

const MAX_WORDS: usize = 1000;
/// The maximum number of blobs that one operation reads. Blobs can refer to other blobs, so a small
/// file could otherwise cause a huge number of reads.
const MAX_BLOB_READS: usize = 200_000;

/// The non-empty set of words whose blocks an operation applies to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WordSet(BTreeSet<String>);

/// A content-addressed store.
pub trait Blobs {
    /// Returns the blob called `name` (64 hex digits), if it exists. The caller verifies its hash.
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>>;
}

/// The result of an edit: the document's new text, which is zeroed when dropped, and a summary.
#[must_use = "nothing has been written"]
#[derive(Default)]
pub struct Edit {
    pub(crate) text: Buffer,
    /// The number of blocks changed.
    pub changed: usize,
    /// The number of keys derived from passwords.
    pub derivations: usize,
    /// After decrypting, the number of blocks of the selected words that are still encrypted.
    pub still_encrypted: usize,
    /// After decrypting, the keys that the blocks had. Pass them to the next encryption.
    pub former_keys: FormerKeys,
    /// After encrypting, the words whose former recovery keys were kept.
    pub keys_kept: Vec<String>,
    /// After encrypting, up to 100 other words that still have an unencrypted block.
    pub still_clear: Vec<String>,
    /// New blobs by name. They must be written to the store before the text is saved.
    pub blobs: BTreeMap<String, zeroize::Zeroizing<Vec<u8>>>,
}

/// A reader of [`Blobs`] that verifies each blob's hash and enforces one operation's limits.
pub(crate) struct BlobReader<'s> {
    blobs: &'s dyn Blobs,
    reads: Cell<usize>,
    bytes: Cell<usize>,
}

impl WordSet {
    /// Validates a list of words. Each item of `given` may hold several, separated by commas.
    pub fn new(given: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut words = BTreeSet::new();
        for item in given {
            words.extend(item.as_ref().split(',').map(|word| word.trim().to_owned()));
        }
        let is_valid = |word: &String| {
            (1..=256).contains(&word.len())
                && !word.contains(|each: char| each.is_whitespace() || each == ':')
        };
        if !(1..=MAX_WORDS).contains(&words.len()) {
            return Err(invalid(format_args!("name from 1 to {MAX_WORDS} words")));
        }
        if !words.iter().all(is_valid) {
            return Err(invalid("a word has from 1 to 256 bytes, and no space or colon"));
        }
        Ok(Self(words))
    }

    /// Iterates over the words in sorted order.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// Whether the set contains `word`.
    pub fn contains(&self, word: &str) -> bool {
        self.0.contains(word)
    }

    /// Fails if any word is missing from `found`. That usually means that the word is misspelt, or
    /// that the file uses different separators.
    fn require_all_found(
        &self,
        found: &BTreeSet<impl std::borrow::Borrow<str> + Ord>,
    ) -> Result<()> {
        let Some(word) = self.iter().find(|word| !found.contains(*word)) else { return Ok(()) };
        Err(invalid(format_args!(
            "no block in reach has the word {word:?}. Check its spelling, and the file's language: \
             by default a block opens with `// <( BEGIN WORD )>`"
        )))
    }
}

impl fmt::Display for WordSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&Vec::from_iter(self.iter()).join(","))
    }
}

impl Edit {
    /// Returns the new text as one string.
    pub fn text(&self) -> SecretString {
        self.text.joined(0)
    }

    /// Queues `blob` to be written to the store, and returns its name.
    fn add_blob(&mut self, blob: crate::SecretBytes) -> String {
        let name = hash(&*blob);
        self.blobs.insert(name.clone(), blob);
        name
    }
}

/// An in-memory store. An empty map serves for a document that has no blobs.
impl<T: AsRef<[u8]>> Blobs for BTreeMap<String, T> {
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        Ok(BTreeMap::get(self, name).map(|bytes| bytes.as_ref().to_vec()))
    }
}

impl<'s> BlobReader<'s> {
    pub(crate) fn new(blobs: &'s dyn Blobs) -> Self {
        Self { blobs, reads: Cell::new(0), bytes: Cell::new(0) }
    }

    pub(crate) fn read(&self, name: &str) -> Result<Vec<u8>> {
        self.find(name)?.ok_or_else(|| invalid(format_args!("the blob {name} is not in the store")))
    }

    fn find(&self, name: &str) -> Result<Option<Vec<u8>>> {
        if name.len() != 64 || !name.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
        {
            return Err(invalid("a blob's name is 64 hex digits, in lower case"));
        }
        let over = || {
            invalid(format_args!(
                "one operation reads at most {MAX_BLOB_READS} blobs, and {} MiB of them",
                MAX_BYTES >> 20
            ))
        };
        if self.reads.get() >= MAX_BLOB_READS || self.bytes.get() > MAX_BYTES {
            return Err(over());
        }
        let Some(bytes) = self.blobs.get(name)? else { return Ok(None) };
        self.reads.update(|reads| reads + 1);
        self.bytes.update(|read| read + bytes.len());
        if self.bytes.get() > MAX_BYTES {
            return Err(over());
        }
        if hash(&bytes) != name {
            return Err(invalid(format_args!(
                "the blob {name} is damaged: it does not match its name"
            )));
        }
        Ok(Some(bytes))
    }
}

impl Document<'_> {
    /// Counts the anchors after the first block of `words`. Changing that block breaks them all.
    pub fn anchors_after(&self, words: &WordSet) -> usize {
        let after = self
            .walk()
            .skip_while(|(node, _)| !node.word().is_some_and(|word| words.contains(word)));
        after.filter(|(node, _)| matches!(node.kind, Kind::Chain(_))).count()
    }

    /// Returns the words of all clear blocks, at any depth.
    pub(crate) fn clear_words(&self) -> BTreeSet<&str> {
        let clear = self.walk().filter(|(node, _)| node.is_clear());
        clear.filter_map(|(node, _)| node.word()).collect()
    }

    fn ciphertext(&self, block: &Encrypted<'_>, store: &BlobReader<'_>) -> Result<Vec<u8>> {
        match block.payload {
            Payload::Inline(lines) => self.decode_data(lines),
            Payload::Blob(name) => store.read(name),
        }
    }
}
