//! The canonical form, which every hash is of.

use sha3::{Digest as _, Sha3_256};

use super::{Block, Document, Fields, Kind, Node, Payload, Separators};
use crate::Result;
use crate::crypto::to_base64;

/// Bytes, which make 64 characters.
pub(crate) const DATA_PER_LINE: usize = 48;

type Sink<'s> = &'s mut dyn FnMut(&str);

/// The hash of a file's canonical form, which is always read with the default separators.
pub fn head(text: &str) -> Result<String> {
    let (separators, mut hash) = (Separators::default(), Sha3_256::new());
    Document::parse(text, &separators)?.write_whole(&mut |piece| hash.update(piece))?;
    Ok(const_hex::encode(hash.finalize()))
}

impl Document<'_> {
    /// With LF for every line's end, and each directive spelt in the one way.
    pub fn canonical(&self) -> Result<String> {
        let mut text = String::new();
        self.write_whole(&mut |piece| text.push_str(piece)).map(|()| text)
    }

    /// enprot takes a byte-order mark for text, and so hashes it.
    pub(crate) fn write_whole(&self, out: Sink<'_>) -> Result<()> {
        out(self.bom);
        if !self.bom.is_empty() && self.nodes.is_empty() {
            out("\n");
        }
        self.write_canon(&self.nodes, out)
    }

    pub(crate) fn write_canon(&self, nodes: &[Node<'_>], out: Sink<'_>) -> Result<()> {
        nodes.iter().try_for_each(|node| self.write_node(node, out))
    }

    fn write_node(&self, node: &Node<'_>, out: Sink<'_>) -> Result<()> {
        let say = |words: String, out: Sink<'_>| out(&(self.separators.line(words) + "\n"));
        let enclose = |open, block: &Block<'_>, close, out: Sink<'_>| {
            say(open, out);
            self.write_canon(&block.nodes, out)
                .map(|()| say(format!("{close} {}", block.word), out))
        };
        let data = |lines, out: Sink<'_>| {
            let chunks = |bytes: Vec<u8>| {
                bytes
                    .chunks(DATA_PER_LINE)
                    .for_each(|chunk| say(format!("DATA {}", to_base64(chunk)), out))
            };
            self.data(lines).map(chunks)
        };
        match &node.kind {
            Kind::Plain => {
                let lines =
                    node.raw.lines().filter(|line| matches!(self.separators.read(line), Ok(None)));
                lines.flat_map(|line| [line, "\n"]).for_each(out);
            }
            Kind::Data => data(node.raw, out)?,
            Kind::Empty => {}
            Kind::Clear(block) => enclose(format!("BEGIN {}", block.word), block, "END", out)?,
            Kind::Immutable(block, digest) => {
                enclose(format!("IMMUTABLE {} {digest}", block.word), block, "MUTABLE", out)?
            }
            Kind::Encrypted(block) => {
                let (word, fields) = (block.word, Fields::written(block.fields.iter()));
                match block.payload {
                    Payload::Blob(hash) => say(format!("ENCRYPTED {word} {hash}{fields}"), out),
                    Payload::Inline(lines) => {
                        say(format!("ENCRYPTED {word}{fields}"), out);
                        data(lines, out)?;
                        say(format!("END {word}"), out);
                    }
                }
            }
            Kind::Conflict(block, theirs) => {
                say(format!("CONFLICT {}", block.word), out);
                for (side, is_theirs) in [("OURS", false), ("THEIRS", true)] {
                    say(side.to_owned(), out);
                    let mut nodes = (0..)
                        .zip(&block.nodes)
                        .filter(|(place, _)| theirs.contains(place) == is_theirs);
                    nodes.try_for_each(|(_, node)| self.write_node(node, out))?;
                }
                say(format!("END {}", block.word), out);
            }
            Kind::Chain(fields) => say(format!("CHAIN{}", Fields::written(fields.iter())), out),
            Kind::Stored { .. } | Kind::Muted { .. } | Kind::Declaration => {
                if let Some(line) = self.separators.read(node.raw)? {
                    say(
                        line.tokens()
                            .fold(line.keyword.to_owned(), |words, token| words + " " + token),
                        out,
                    );
                }
            }
        }
        Ok(())
    }
}
