//! The `encrypt` and `store` operations, which replace a block's text with ciphertext or a hash.

use std::collections::BTreeSet;

use super::buffer::too_large;
use super::encryptor::Encryptor;
use super::exposure::{ExposureCheck, Findings};
use super::{BlobReader, Blobs, Buffer, Edit, Encryption, MAX_BLOB_READS, WordSet};
use crate::crypto::{TAG_BYTES, to_base64};
use crate::error::invalid;
use crate::markup::{Block, DATA_PER_LINE, Directive, Document, Fields, Kind, Node, Payload, walk};
use crate::{MAX_BYTES, Random, Result, SecretBytes};

const MAX_WORDS_LISTED: usize = 100;

/// One pass over a document that encrypts or stores the blocks of the selected words.
struct EncryptPass<'s, 'a> {
    document: &'s Document<'a>,
    words: &'s WordSet,
    edit: Edit,
    /// `None` if blocks are moved to the store without being encrypted.
    encryptor: Option<Encryptor<'s>>,
    to_store: bool,
}

impl Document<'_> {
    /// Encrypts every block of `words`, innermost first. Fails if any would stay unencrypted.
    pub fn encrypt(
        &self,
        words: &WordSet,
        options: &Encryption,
        blobs: &dyn Blobs,
        random: Random,
    ) -> Result<Edit> {
        let store = BlobReader::new(blobs);
        let Findings { stored, clear_words } = ExposureCheck::run(self, words, &store)?;
        words.require_all_found(&BTreeSet::from_iter(
            self.walk().filter_map(|(node, _)| node.word()),
        ))?;
        if !options.store && min_encrypted_size(&self.nodes, words) > MAX_BYTES {
            return Err(too_large());
        }
        let stored =
            stored.iter().map(|text| self.parse_body(text, 0)).collect::<Result<Vec<_>>>()?;
        let all = [&self.nodes].into_iter().chain(&stored).flat_map(|nodes| walk(nodes, |_| true));
        let encrypted =
            Vec::from_iter(all.filter_map(|(node, _)| Some((node.line, node.encrypted()?))));
        let mut encryptor = Encryptor::new(self, &encrypted, words, options, random)?;
        encryptor.require_matching_secrets(self, &encrypted, words, &store)?;
        EncryptPass {
            document: self,
            words,
            edit: Edit {
                still_clear: clear_words.into_iter().take(MAX_WORDS_LISTED).collect(),
                ..Edit::default()
            },
            encryptor: Some(encryptor),
            to_store: options.store,
        }
        .run()
    }

    /// Moves every block of `words` to the store. A clear block is stored unencrypted.
    pub fn store(&self, words: &WordSet) -> Result<Edit> {
        words.require_all_found(&BTreeSet::from_iter(
            walk(&self.nodes, Node::is_clear).filter_map(|(node, _)| node.word()),
        ))?;
        EncryptPass {
            document: self,
            words,
            edit: Edit::default(),
            encryptor: None,
            to_store: true,
        }
        .run()
    }
}

impl EncryptPass<'_, '_> {
    fn run(mut self) -> Result<Edit> {
        let mut text = Buffer::default();
        text.push([self.document.bom])?;
        self.write(&self.document.nodes, &mut text)?;
        if self.to_store && self.edit.changed > MAX_BLOB_READS {
            return Err(invalid(format_args!(
                "more than {MAX_BLOB_READS} stored blocks could not be read back"
            )));
        }
        if let Some(encryptor) = self.encryptor {
            self.edit.derivations = encryptor.keyring.derivations();
            self.edit.keys_kept = encryptor.reused_escrows.into_keys().collect();
        }
        Ok(Edit { text, ..self.edit })
    }

    fn write(&mut self, nodes: &[Node<'_>], out: &mut Buffer) -> Result<()> {
        for node in nodes {
            match &node.kind {
                Kind::Clear(block) if self.words.contains(block.word) => {
                    self.convert_block(block, out).map_err(|error| error.at_line(node.line))?
                }
                Kind::Clear(block) => {
                    out.push(node.raw.split_inclusive('\n').next())?;
                    self.write(&block.nodes, out)?;
                    out.push(node.raw.split_inclusive('\n').next_back())?;
                }
                Kind::Encrypted(block)
                    if let Payload::Inline(lines) = block.payload
                        && let Some(close) = block.close
                        && self.to_store
                        && self.words.contains(block.word) =>
                {
                    let name = self.edit.add_blob(self.document.decode_data(lines)?.into());
                    let fields = Fields::canonical(block.fields.iter());
                    let args = format!("{} {name}{fields}", block.word);
                    out.push_directive(single_line_layout(block.open, close), "ENCRYPTED", &args)?;
                    self.edit.changed += 1;
                }
                _ => out.push([node.raw])?,
            }
        }
        Ok(())
    }

    /// Encrypts or stores one block. Its body is taken exactly as written, not in canonical form,
    /// so that it can be restored byte for byte.
    fn convert_block(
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
        let Some(encryptor) = &mut self.encryptor else {
            let name = self.edit.add_blob(body);
            return out.push_directive(
                single_line_layout(*open, *close),
                "STORED",
                &format!("{word} {name}"),
            );
        };
        let fields = encryptor.seal(word, &mut body)?;
        if self.to_store {
            let name = self.edit.add_blob(body);
            return out.push_directive(
                single_line_layout(*open, *close),
                "ENCRYPTED",
                &format!("{word} {name}{fields}"),
            );
        }
        out.push_directive(*open, "ENCRYPTED", &format!("{word}{fields}"))?;
        write_data(&body, *open, out)?;
        out.push_directive(*close, "END", word)
    }
}

/// Writes `bytes` as `DATA` lines, with the indentation and separators of `layout`.
pub(super) fn write_data(bytes: &[u8], layout: Directive<'_>, out: &mut Buffer) -> Result<()> {
    bytes
        .chunks(DATA_PER_LINE)
        .try_for_each(|chunk| out.push_directive(layout, "DATA", &to_base64(chunk)))
}

/// Returns the layout for a single line that replaces a whole block. It is the opening line's
/// layout, without a line ending if the closing line had none.
fn single_line_layout<'a>(open: Directive<'a>, close: Directive<'_>) -> Directive<'a> {
    if close.has_line_ending() { open } else { open.without_line_ending() }
}

/// Returns a lower bound on the size of `nodes` after encryption. Every level of nested encryption
/// multiplies the size, so this is checked before any work is done.
fn min_encrypted_size(nodes: &[Node<'_>], words: &WordSet) -> usize {
    let size = |node: &Node<'_>| match &node.kind {
        Kind::Clear(block) if words.contains(block.word) => {
            (min_encrypted_size(&block.nodes, words) / DATA_PER_LINE + 2)
                .saturating_mul(block.open.overhead() + 68)
        }
        Kind::Clear(block) => min_encrypted_size(&block.nodes, words),
        _ => node.raw.len(),
    };
    nodes.iter().map(size).fold(0, usize::saturating_add)
}
