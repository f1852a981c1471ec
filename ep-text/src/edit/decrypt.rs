//! The `decrypt` and `fetch` operations, which restore a block from ciphertext or from the store.

use std::collections::{BTreeMap, BTreeSet};

use super::encrypt::write_data;
use super::{BlobReader, Blobs, Buffer, Edit, WordSet};
use crate::crypto::{Envelope, Keyring};
use crate::error::invalid;
use crate::markup::{Directive, Document, Encrypted, Fields, Kind, Node, Payload, walk};
use crate::{CryptoProfile, PrivateKey, Result, SecretBytes, SecretString};

/// The maximum total size of all compressed blocks after decompression.
const MAX_INFLATED_BYTES: usize = 128 << 20;

/// The secrets and options for decrypting.
#[derive(Default)]
pub struct Decryption {
    /// Passwords by word. A word that has a password does not fall back to `key`.
    pub passwords: BTreeMap<String, SecretString>,
    /// The private key of a recovery key pair, or of a recipient.
    pub key: Option<PrivateKey>,
    /// The profile that restricts which algorithms are allowed.
    pub policy: CryptoProfile,
    /// Decrypt only the blocks that are visible in the file. A block found inside a decrypted one
    /// stays encrypted, because nobody could have reviewed it beforehand.
    pub visible_only: bool,
}

/// One pass over a document that decrypts or fetches the blocks of the selected words.
struct DecryptPass<'s, 'a> {
    document: &'s Document<'a>,
    words: &'s WordSet,
    store: BlobReader<'s>,
    /// The secrets and the key cache. `None` if blocks are fetched without being decrypted.
    decryption: Option<(&'s Decryption, Keyring<'s>)>,
    /// The selected words for which a block has been found.
    found: BTreeSet<String>,
    edit: Edit,
    /// The number of bytes decompressed so far.
    inflated: usize,
}

impl Document<'_> {
    /// Decrypts every block of `words`, including those found inside decrypted blocks.
    pub fn decrypt(
        &self,
        words: &WordSet,
        secrets: &Decryption,
        blobs: &dyn Blobs,
    ) -> Result<Edit> {
        DecryptPass::run(self, words, blobs, Some((secrets, Keyring::new(secrets.policy))))
    }

    /// Restores every block of `words` from the store. An encrypted block stays encrypted.
    pub fn fetch(&self, words: &WordSet, blobs: &dyn Blobs) -> Result<Edit> {
        DecryptPass::run(self, words, blobs, None)
    }

    /// Counts the encrypted blocks of `words` that are at the top level or inside clear blocks.
    /// Fails if a word has no block of any kind there.
    pub fn count_encrypted(&self, words: &WordSet) -> Result<usize> {
        words.require_all_found(&BTreeSet::from_iter(
            walk(&self.nodes, Node::is_clear).filter_map(|(node, _)| node.word()),
        ))?;
        Ok(visible_encrypted_blocks(&self.nodes, words).count())
    }
}

impl<'s, 'a> DecryptPass<'s, 'a> {
    fn run(
        document: &'s Document<'a>,
        words: &'s WordSet,
        blobs: &'s dyn Blobs,
        decryption: Option<(&'s Decryption, Keyring<'s>)>,
    ) -> Result<Edit> {
        let mut this = Self {
            document,
            words,
            store: BlobReader::new(blobs),
            decryption,
            found: BTreeSet::new(),
            edit: Edit::default(),
            inflated: 0,
        };
        let mut text = Buffer::default();
        text.push([document.bom])?;
        this.reserve_keys(&document.nodes)?;
        this.write(&document.nodes, 0, &mut text)?;
        words.require_all_found(&this.found)?;
        let derivations = this.decryption.map_or(0, |(_, keyring)| keyring.derivations());
        Ok(Edit { text, derivations, ..this.edit })
    }

    /// Charges the key derivations of all visible blocks to the budget, so that an over-expensive
    /// file fails before any key is derived.
    fn reserve_keys(&mut self, nodes: &[Node<'_>]) -> Result<()> {
        let Some((secrets, keyring)) = &mut self.decryption else { return Ok(()) };
        visible_encrypted_blocks(nodes, self.words).try_for_each(|(line, block)| {
            let reserved = Envelope::parse(block.fields).and_then(|envelope| {
                match secrets.passwords.get(block.word) {
                    Some(password) if envelope.accepts_password() => {
                        envelope.reserve(password, keyring)
                    }
                    _ => Ok(()),
                }
            });
            reserved.map_err(|error| error.at_line(line))
        })
    }

    fn write(&mut self, nodes: &[Node<'_>], depth: usize, out: &mut Buffer) -> Result<()> {
        for node in nodes {
            let named = node.word().filter(|word| self.words.contains(word));
            self.found.extend(named.map(str::to_owned));
            match (&node.kind, named) {
                (Kind::Clear(block), _) => {
                    out.push(node.raw.split_inclusive('\n').next())?;
                    self.write(&block.nodes, depth + 1, out)?;
                    out.push(node.raw.split_inclusive('\n').next_back())?;
                }
                (_, Some(_)) => self
                    .restore_block(node, depth + 1, out)
                    .map_err(|error| error.at_line(node.line))?,
                (_, None) => self.copy_unchanged(node, out)?,
            }
        }
        Ok(())
    }

    /// Copies `node` unchanged, and counts the selected blocks in it that stay encrypted.
    fn copy_unchanged(&mut self, node: &Node<'_>, out: &mut Buffer) -> Result<()> {
        let inside =
            walk(std::slice::from_ref(node), |_| true).filter_map(|(node, _)| node.encrypted());
        self.edit.still_encrypted += inside
            .filter(|block| self.decryption.is_some() && self.words.contains(block.word))
            .count();
        out.push([node.raw])
    }

    /// Decrypts or fetches one block, then processes the blocks inside it.
    fn restore_block(&mut self, node: &Node<'_>, depth: usize, out: &mut Buffer) -> Result<()> {
        let document = self.document;
        let store = &self.store;
        let (word, open, close, body) = match (&node.kind, &mut self.decryption) {
            (Kind::Encrypted(block), Some((secrets, keyring))) => {
                let password = secrets.passwords.get(block.word).map(|password| password.as_str());
                let ciphertext = || document.ciphertext(block, store);
                let envelope = Envelope::parse(block.fields)?;
                let text = envelope.open(&ciphertext, password, secrets.key.as_ref(), keyring)?;
                self.edit.former_keys.add(block.word, block.fields);
                (block.word, block.open, block.close, self.inflate(text, block.fields)?)
            }
            (Kind::Encrypted(block), None) if let Payload::Blob(name) = block.payload => {
                self.edit.changed += 1;
                return self.write_inline(block, &store.read(name)?, out);
            }
            (Kind::Stored { word, hash }, None)
                if let Some(line) = document.separators.parse_line(node.raw)? =>
            {
                (*word, line, None, store.read(hash)?.into())
            }
            _ => return out.push([node.raw]),
        };
        let nodes = document.parse_body(&body, depth)?;
        self.edit.changed += 1;
        out.push_directive(open, "BEGIN", word)?;
        out.end_line(document.newline)?;
        let visible_only =
            self.decryption.as_ref().is_some_and(|(secrets, _)| secrets.visible_only);
        let written = if visible_only {
            nodes.iter().try_for_each(|node| self.copy_unchanged(node, out))
        } else {
            self.reserve_keys(&nodes).and_then(|()| self.write(&nodes, depth, out))
        };
        written.map_err(|error| error.context("in its text"))?;
        out.end_line(document.newline)?;
        out.push_directive(close.unwrap_or(open), "END", word)
    }

    /// Writes an encrypted block with its fetched ciphertext as `DATA` lines.
    fn write_inline(
        &self,
        block: &Encrypted<'_>,
        ciphertext: &[u8],
        out: &mut Buffer,
    ) -> Result<()> {
        let Encrypted { word, open, .. } = *block;
        // The new lines need a line ending even if the original, as the file's last line, had none.
        let ended = open.with_content("ENCRYPTED", word).concat()
            + if open.has_line_ending() { "" } else { self.document.newline };
        let layout: Directive<'_> = self.document.separators.parse_line(&ended)?.unwrap_or(open);
        if ciphertext.is_empty() {
            return Err(invalid("its blob is empty"));
        }
        out.push_directive(
            layout,
            "ENCRYPTED",
            &format!("{word}{}", Fields::canonical(block.fields.iter())),
        )?;
        write_data(ciphertext, layout, out)?;
        out.push_directive(block.close.unwrap_or(open), "END", word)
    }

    /// Decompresses `text` if the block's fields say that it is compressed.
    fn inflate(&mut self, text: SecretBytes, fields: Fields<'_>) -> Result<SecretBytes> {
        if fields.get("compress") != Some("zlib") {
            return Ok(text);
        }
        let whole = miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(
            &text,
            MAX_INFLATED_BYTES - self.inflated,
        );
        let whole = whole.map_err(|error| {
            drop(SecretBytes::new(error.output));
            invalid(format_args!(
                "it does not decompress, or not within the limit of {} MiB",
                MAX_INFLATED_BYTES >> 20
            ))
        })?;
        self.inflated += whole.len();
        Ok(whole.into())
    }
}

/// Yields the line number and block of each visible encrypted block of `words`.
fn visible_encrypted_blocks<'n, 'a>(
    nodes: &'n [Node<'a>],
    words: &WordSet,
) -> impl Iterator<Item = (usize, &'n Encrypted<'a>)> {
    let all =
        walk(nodes, Node::is_clear).filter_map(|(node, _)| Some((node.line, node.encrypted()?)));
    all.filter(|(_, block)| words.contains(block.word))
}
