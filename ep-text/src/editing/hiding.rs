//! Encrypting blocks, and moving them to the store.

use std::collections::{BTreeMap, BTreeSet};

use super::buffer::too_large;
use super::exposure::Exposure;
use super::{Blobs, Buffer, Edit, Store, Words};
use crate::crypto::{Envelope, Keyring, Lock, TAG_BYTES, seal, to_base64};
use crate::error::invalid;
use crate::markup::{Block, DATA_PER_LINE, Directive, Document, Fields, Kind, Node, Payload, walk};
use crate::{
    Cause, Cipher, Kdf, MAX_BYTES, Profile, PublicKey, Random, Result, Secret, SecretBytes,
};

const MAX_RECOVERY_KEYS: usize = 16;

/// How to encrypt.
#[derive(Clone, Default)]
pub struct Encryption {
    /// One for each word, unless there is a recipient.
    pub passwords: BTreeMap<String, Secret>,
    /// By default `aes-256-gcm-siv-det` or, with any key or under `nist`, `aes-256-gcm`.
    pub cipher: Option<Cipher>,
    /// By default Argon2id or, under `nist`, PBKDF2.
    pub kdf: Option<Kdf>,
    /// Each can open the blocks too.
    pub recovery_keys: Vec<PublicKey>,
    /// Only this key opens them, and no password does.
    pub recipient: Option<PublicKey>,
    /// Whether ciphertext goes to the store, that of blocks which are already encrypted too.
    pub store: bool,
    /// Whose defaults apply.
    pub defaults: Profile,
    /// Whose restrictions apply.
    pub policy: Profile,
}

struct Hiding<'s, 'a> {
    document: &'s Document<'a>,
    words: &'s Words,
    edit: Edit,
    /// Absent if blocks go to the store as they are.
    sealing: Option<Sealing<'s>>,
    to_store: bool,
}

struct Sealing<'s> {
    how: &'s Encryption,
    cipher: Cipher,
    kdf: Kdf,
    keyring: Keyring<'s>,
    random: Random,
}

impl Document<'_> {
    /// Encrypts every block of `words`, the inner ones first. It fails if any would stay in clear.
    pub fn encrypt(
        &self,
        words: &Words,
        how: &Encryption,
        blobs: &dyn Blobs,
        random: Random,
    ) -> Result<Edit> {
        let store = Store::new(blobs);
        Exposure::rule_out(self, words, &store)?;
        words
            .require_among(&BTreeSet::from_iter(self.walk().filter_map(|(node, _)| node.word())))?;
        if !how.store && projected(&self.nodes, words) > MAX_BYTES {
            return Err(too_large());
        }
        let mut sealing = Sealing::new(self, words, how, random)?;
        sealing.match_passwords(self, words, &store)?;
        Hiding {
            document: self,
            words,
            edit: Edit::default(),
            sealing: Some(sealing),
            to_store: how.store,
        }
        .run()
    }

    /// Moves every block of `words` to the store. One that is clear stays unencrypted there.
    pub fn store(&self, words: &Words) -> Result<Edit> {
        words.require_among(&BTreeSet::from_iter(
            walk(&self.nodes, Node::is_clear).filter_map(|(node, _)| node.word()),
        ))?;
        Hiding { document: self, words, edit: Edit::default(), sealing: None, to_store: true }.run()
    }
}

impl Hiding<'_, '_> {
    fn run(mut self) -> Result<Edit> {
        let mut text = Buffer::default();
        text.push([self.document.bom])?;
        self.write(&self.document.nodes, &mut text)?;
        let derivations = self.sealing.map_or(0, |sealing| sealing.keyring.derivations());
        Ok(Edit { text, derivations, ..self.edit })
    }

    fn write(&mut self, nodes: &[Node<'_>], out: &mut Buffer) -> Result<()> {
        for node in nodes {
            match &node.kind {
                Kind::Clear(block) if self.words.contains(block.word) => {
                    self.hide(block, out).map_err(|error| error.at(node.line))?
                }
                Kind::Clear(block) => {
                    out.push(node.raw.split_inclusive('\n').next())?;
                    self.write(&block.nodes, out)?;
                    out.push(node.raw.split_inclusive('\n').next_back())?;
                }
                Kind::Encrypted(block)
                    if let (Payload::Inline(lines), Some(close)) = (block.payload, block.close)
                        && self.to_store
                        && self.words.contains(block.word) =>
                {
                    let (name, fields) = (
                        self.edit.keep(self.document.data(lines)?.into()),
                        Fields::written(block.fields.iter()),
                    );
                    out.say(
                        as_one(block.open, close),
                        "ENCRYPTED",
                        &format!("{} {name}{fields}", block.word),
                    )?;
                    self.edit.changed += 1;
                }
                _ => out.push([node.raw])?,
            }
        }
        Ok(())
    }

    /// Its body is taken as it is written, so that it comes back byte for byte.
    fn hide(
        &mut self,
        Block { word, open, nodes, close }: &Block<'_>,
        out: &mut Buffer,
    ) -> Result<()> {
        let mut body = {
            let mut body = Buffer::default();
            self.write(nodes, &mut body)?;
            SecretBytes::new(std::mem::take(&mut *body.joined(TAG_BYTES)).into_bytes())
        };
        self.edit.changed += 1;
        let Some(sealing) = &mut self.sealing else {
            return out.say(
                as_one(*open, *close),
                "STORED",
                &format!("{word} {}", self.edit.keep(body)),
            );
        };
        let fields = sealing.seal(word, &mut body)?;
        if self.to_store {
            return out.say(
                as_one(*open, *close),
                "ENCRYPTED",
                &format!("{word} {}{fields}", self.edit.keep(body)),
            );
        }
        out.say(*open, "ENCRYPTED", &format!("{word}{fields}"))?;
        write_data(&body, *open, out)?;
        out.say(*close, "END", word)
    }
}

impl<'s> Sealing<'s> {
    fn new(
        document: &Document<'_>,
        words: &Words,
        how: &'s Encryption,
        random: Random,
    ) -> Result<Self> {
        let recovery = BTreeSet::from_iter(how.recovery_keys.iter().map(PublicKey::fingerprint));
        if recovery.len() != how.recovery_keys.len() || recovery.len() > MAX_RECOVERY_KEYS {
            return Err(invalid(format_args!(
                "name at most {MAX_RECOVERY_KEYS} recovery keys, each once"
            )));
        }
        if how.recipient.is_some() && !(how.passwords.is_empty() && recovery.is_empty()) {
            return Err(invalid("a block for a recipient has no password and no recovery key"));
        }
        let mut clear = walk(&document.nodes, Node::is_clear)
            .filter(|(node, _)| node.is_clear())
            .filter_map(|(node, _)| node.word());
        let is_unprotected = |word: &&str| {
            words.contains(word)
                && how.passwords.get(*word).is_none_or(|password| password.is_empty())
        };
        if let Some(word) = clear.find(is_unprotected).filter(|_| how.recipient.is_none()) {
            return Err(invalid(format_args!("{word:?} needs a password that is not empty")));
        }

        let defaults = if how.policy == Profile::Nist { Profile::Nist } else { how.defaults };
        let is_plain =
            defaults == Profile::Default && how.recipient.is_none() && recovery.is_empty();
        let used = Vec::from_iter(document.walk().filter_map(|(node, _)| match &node.kind {
            Kind::Encrypted(block) => Kdf::of_field(block.fields.get("pbkdf")).ok(),
            _ => None,
        }));
        Ok(Self {
            how,
            cipher: how.cipher.unwrap_or(if is_plain { Cipher::GcmSivDet } else { Cipher::Gcm }),
            kdf: how
                .kdf
                .clone()
                .map_or_else(|| Kdf::default_of(defaults), Ok)?
                .salted(&used, defaults, random)?,
            keyring: Keyring::new(how.policy),
            random,
        })
    }

    /// A word's blocks are decrypted together, so with two passwords none could be.
    fn match_passwords(
        &mut self,
        document: &Document<'_>,
        words: &Words,
        store: &Store<'_>,
    ) -> Result<()> {
        let nodes = || walk(&document.nodes, Node::is_clear).map(|(node, _)| node);
        let mut unchecked = BTreeSet::from_iter(
            nodes()
                .filter(|node| node.is_clear())
                .filter_map(Node::word)
                .filter(|word| words.contains(word)),
        );
        for node in nodes() {
            if let Kind::Encrypted(block) = &node.kind
                && let Some(password) = self.how.passwords.get(block.word)
                && let Some(envelope) =
                    Envelope::of(block.fields).ok().filter(Envelope::takes_a_password)
                && unchecked.remove(block.word)
            {
                let opened = envelope.open(
                    &|| document.ciphertext(block, store),
                    (Some(password), None),
                    &mut self.keyring,
                );
                opened.map_err(|error| match error.cause {
                    Cause::NotOpened => error.cause.because(format_args!("the password does not open this block of {:?}, and a word has only one", block.word)),
                    _ => error,
                }.at(node.line))?;
            }
        }
        Ok(())
    }

    fn seal(&mut self, word: &str, text: &mut Vec<u8>) -> Result<String> {
        let lock = match (&self.how.recipient, self.how.passwords.get(word)) {
            (Some(key), _) => Lock::Recipient(key),
            (None, Some(password)) => Lock::Password(password, &self.kdf, &self.how.recovery_keys),
            (None, None) => return Err(invalid("it has no password")),
        };
        seal(text, self.cipher, lock, &mut self.keyring, self.random)
    }
}

pub(super) fn write_data(bytes: &[u8], like: Directive<'_>, out: &mut Buffer) -> Result<()> {
    bytes.chunks(DATA_PER_LINE).try_for_each(|chunk| out.say(like, "DATA", &to_base64(chunk)))
}

/// The layout of the one line that stands for a block.
fn as_one<'a>(open: Directive<'a>, close: Directive<'_>) -> Directive<'a> {
    if close.is_ended() { open } else { open.unended() }
}

/// The least that `nodes` come to. Each level of nesting multiplies it.
fn projected(nodes: &[Node<'_>], words: &Words) -> usize {
    let size = |node: &Node<'_>| match &node.kind {
        Kind::Clear(block) if words.contains(block.word) => {
            (projected(&block.nodes, words) / DATA_PER_LINE + 2)
                .saturating_mul(block.open.overhead() + 68)
        }
        Kind::Clear(block) => projected(&block.nodes, words),
        _ => node.raw.len(),
    };
    nodes.iter().map(size).fold(0, usize::saturating_add)
}
