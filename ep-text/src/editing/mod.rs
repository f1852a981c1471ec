//! Changing the blocks of some words, and no other byte.

mod buffer;
mod exposure;
mod former_keys;
mod hiding;
mod near_misses;
mod revealing;
mod sealing;

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

pub(crate) use self::buffer::Buffer;
pub use self::former_keys::FormerKeys;
pub use self::revealing::Secrets;
pub use self::sealing::Encryption;
use crate::crypto::hash;
use crate::error::invalid;
use crate::markup::{Document, Encrypted, Kind, Payload};
use crate::{MAX_BYTES, Result, Secret};

const MAX_WORDS: usize = 1000;
/// How many blobs one operation reads. Blobs can name each other, many times over.
const MAX_BLOB_READS: usize = 200_000;

/// The words that an operation is about. There is at least one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Words(BTreeSet<String>);

/// A content-addressed store.
pub trait Blobs {
    /// The bytes under `name`, which is 64 hex digits. The caller checks them.
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>>;
}

/// A document's new text, which is zeroed when it is dropped.
#[must_use = "nothing has been written"]
#[derive(Default)]
pub struct Edit {
    pub(crate) text: Buffer,
    /// How many blocks it changes.
    pub changed: usize,
    /// How many keys were derived from passwords.
    pub derivations: usize,
    /// After a decrypt, how many blocks of its words are still encrypted.
    pub still_encrypted: usize,
    /// After a decrypt, the keys that its blocks had. Give them to the next encrypt.
    pub former_keys: FormerKeys,
    /// After an encrypt, the words whose former recovery keys it kept.
    pub keys_kept: Vec<String>,
    /// After an encrypt, the first hundred of the other words that have a block in clear.
    pub still_clear: Vec<String>,
    /// What must be in the store before the text is saved, each under its name.
    pub blobs: BTreeMap<String, zeroize::Zeroizing<Vec<u8>>>,
}

/// [`Blobs`], checked and within one operation's limits.
pub(crate) struct Store<'s> {
    blobs: &'s dyn Blobs,
    reads: Cell<usize>,
    bytes: Cell<usize>,
}

impl Words {
    /// Each of `given` may be several, with commas between.
    pub fn new(given: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut words = BTreeSet::new();
        given.into_iter().for_each(|each| {
            words.extend(each.as_ref().split(',').map(|word| word.trim().to_owned()))
        });
        let is_sound = |word: &String| {
            (1..=256).contains(&word.len())
                && !word.contains(|each: char| each.is_whitespace() || each == ':')
        };
        if !(1..=MAX_WORDS).contains(&words.len()) {
            return Err(invalid(format_args!("name from 1 to {MAX_WORDS} words")));
        }
        match words.iter().all(is_sound) {
            true => Ok(Self(words)),
            false => Err(invalid("a word has from 1 to 256 bytes, and no space or colon")),
        }
    }

    /// In order.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// Whether `word` is one of them.
    pub fn contains(&self, word: &str) -> bool {
        self.0.contains(word)
    }

    /// A word that names nothing is misspelt, or the file has other separators.
    fn require_among(&self, found: &BTreeSet<impl std::borrow::Borrow<str> + Ord>) -> Result<()> {
        self.iter().find(|word| !found.contains(*word)).map_or(Ok(()), |word| {
            Err(invalid(format_args!("no block in reach has the word {word:?}. Check its spelling, and the file's language: by default a block opens with `// <( BEGIN WORD )>`")))
        })
    }
}

impl fmt::Display for Words {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&Vec::from_iter(self.iter()).join(","))
    }
}

impl Edit {
    /// The new text, in one piece.
    pub fn text(&self) -> Secret {
        self.text.joined(0)
    }

    fn keep(&mut self, blob: crate::SecretBytes) -> String {
        let name = hash(&*blob);
        self.blobs.insert(name.clone(), blob);
        name
    }
}

/// For text that needs no store, or whose blobs are in memory.
impl<T: AsRef<[u8]>> Blobs for BTreeMap<String, T> {
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        Ok(BTreeMap::get(self, name).map(|bytes| bytes.as_ref().to_vec()))
    }
}

impl<'s> Store<'s> {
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
        match hash(&bytes) == name {
            true => Ok(Some(bytes)),
            false => {
                Err(invalid(format_args!("the blob {name} is damaged: it does not match its name")))
            }
        }
    }
}

impl Document<'_> {
    /// How many anchors a change to the blocks of `words` would break: all that come after the first.
    pub fn anchors_after(&self, words: &Words) -> usize {
        let after = self
            .walk()
            .skip_while(|(node, _)| !node.word().is_some_and(|word| words.contains(word)));
        after.filter(|(node, _)| matches!(node.kind, Kind::Chain(_))).count()
    }

    /// The words of its blocks that are in clear, at any depth.
    pub(crate) fn clear_words(&self) -> BTreeSet<&str> {
        let clear = self.walk().filter(|(node, _)| node.is_clear());
        clear.filter_map(|(node, _)| node.word()).collect()
    }

    fn ciphertext(&self, block: &Encrypted<'_>, store: &Store<'_>) -> Result<Vec<u8>> {
        match block.payload {
            Payload::Inline(lines) => self.data(lines),
            Payload::Blob(name) => store.read(name),
        }
    }
}
