//! The canonical form of a document, over which anchors and digests are computed.

use sha3::{Digest as _, Sha3_256};

use super::{Block, Document, Fields, Kind, Node, Payload, Separators};
use crate::Result;
use crate::crypto::to_base64;

/// The number of bytes in each `DATA` line. They encode to 64 base64 characters.
pub(crate) const DATA_PER_LINE: usize = 48;

type Sink<'s> = &'s mut dyn FnMut(&str);

/// Returns a file's head: the SHA3-256 hash of its canonical form, in hex.
///
/// The text is always parsed with the default separators.
pub fn head(text: &str) -> Result<String> {
    let separators = Separators::default();
    let mut hash = Sha3_256::new();
    Document::parse(text, &separators)?
        .write_canonical_document(&mut |piece| hash.update(piece))?;
    Ok(const_hex::encode(hash.finalize()))
}

impl Document<'_> {
    /// Returns the canonical form: LF line endings, and one fixed spelling of each directive.
    pub fn canonical(&self) -> Result<String> {
        let mut text = String::new();
        self.write_canonical_document(&mut |piece| text.push_str(piece))?;
        Ok(text)
    }

    /// Writes the whole document in canonical form. That includes any byte-order mark, because
    /// enprot treats it as text and hashes it.
    pub(crate) fn write_canonical_document(&self, out: Sink<'_>) -> Result<()> {
        out(self.bom);
        if !self.bom.is_empty() && self.nodes.is_empty() {
            out("\n");
        }
        self.write_canonical(&self.nodes, out)
    }

    pub(crate) fn write_canonical(&self, nodes: &[Node<'_>], out: Sink<'_>) -> Result<()> {
        nodes.iter().try_for_each(|node| self.write_node(node, out))
    }

    fn write_node(&self, node: &Node<'_>, out: Sink<'_>) -> Result<()> {
        let write_directive =
            |words: String, out: Sink<'_>| out(&(self.separators.format_line(words) + "\n"));
        let write_block = |open, block: &Block<'_>, close, out: Sink<'_>| {
            write_directive(open, out);
            self.write_canonical(&block.nodes, out)?;
            write_directive(format!("{close} {}", block.word), out);
            Result::Ok(())
        };
        let data = |lines, out: Sink<'_>| {
            for chunk in self.decode_data(lines)?.chunks(DATA_PER_LINE) {
                write_directive(format!("DATA {}", to_base64(chunk)), out);
            }
            Result::Ok(())
        };
        match &node.kind {
            Kind::Plain => {
                let lines = node
                    .raw
                    .lines()
                    .filter(|line| matches!(self.separators.parse_line(line), Ok(None)));
                lines.flat_map(|line| [line, "\n"]).for_each(out);
            }
            Kind::Data => data(node.raw, out)?,
            Kind::Empty => {}
            Kind::Clear(block) => write_block(format!("BEGIN {}", block.word), block, "END", out)?,
            Kind::Immutable(block, digest) => {
                write_block(format!("IMMUTABLE {} {digest}", block.word), block, "MUTABLE", out)?
            }
            Kind::Encrypted(block) => {
                let word = block.word;
                let fields = Fields::canonical(block.fields.iter());
                match block.payload {
                    Payload::Blob(hash) => {
                        write_directive(format!("ENCRYPTED {word} {hash}{fields}"), out)
                    }
                    Payload::Inline(lines) => {
                        write_directive(format!("ENCRYPTED {word}{fields}"), out);
                        data(lines, out)?;
                        write_directive(format!("END {word}"), out);
                    }
                }
            }
            Kind::Conflict(block, theirs) => {
                write_directive(format!("CONFLICT {}", block.word), out);
                for (side, is_theirs) in [("OURS", false), ("THEIRS", true)] {
                    write_directive(side.to_owned(), out);
                    for (index, node) in block.nodes.iter().enumerate() {
                        if theirs.contains(&index) == is_theirs {
                            self.write_node(node, out)?;
                        }
                    }
                }
                write_directive(format!("END {}", block.word), out);
            }
            Kind::Chain(fields) => {
                write_directive(format!("CHAIN{}", Fields::canonical(fields.iter())), out)
            }
            Kind::Stored { .. } | Kind::Muted { .. } | Kind::Declaration => {
                if let Some(line) = self.separators.parse_line(node.raw)? {
                    let content = line
                        .tokens()
                        .fold(line.keyword.to_owned(), |content, token| content + " " + token);
                    write_directive(content, out);
                }
            }
        }
        Ok(())
    }
}
