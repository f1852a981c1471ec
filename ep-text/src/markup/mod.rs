//! The EPT syntax tree. Every node keeps its source text, so untouched parts are copied exactly.

mod canonical;
mod directive;
mod parser;

use std::ops::Range;

pub(crate) use self::canonical::DATA_PER_LINE;
pub use self::canonical::head;
pub use self::directive::Separators;
pub(crate) use self::directive::{Directive, Fields};
use crate::Result;
use crate::crypto::from_base64;

const BOM: &str = "\u{feff}";

/// A parsed EPT document.
pub struct Document<'a> {
    pub(crate) separators: &'a Separators,
    /// The byte-order mark, or an empty string if there is none.
    pub(crate) bom: &'a str,
    pub(crate) nodes: Vec<Node<'a>>,
    /// The line ending of the first line. It is used for any line ending that an edit adds.
    pub(crate) newline: &'static str,
}

/// A block, a single directive, or a run of similar lines.
pub(crate) struct Node<'a> {
    /// The number of the node's first line, starting at 1.
    pub(crate) line: usize,
    /// The node's source text, including any opening and closing directives.
    pub(crate) raw: &'a str,
    pub(crate) kind: Kind<'a>,
}

pub(crate) enum Kind<'a> {
    /// A run of lines that are not directives.
    Plain,
    /// A run of `DATA` lines.
    Data,
    /// A directive with no tokens. It is ignored.
    Empty,
    /// A `BEGIN` … `END` block, whose content is not encrypted.
    Clear(Box<Block<'a>>),
    Encrypted(Box<Encrypted<'a>>),
    /// A reference to a block whose content is in the store, unencrypted.
    Stored {
        word: &'a str,
        hash: &'a str,
    },
    /// An `IMMUTABLE` … `MUTABLE` block, and the digest of its content as `alg=hex`.
    Immutable(Box<Block<'a>>, &'a str),
    /// A reference to an immutable block whose content is in the store.
    Muted {
        name: &'a str,
        digest: &'a str,
    },
    /// A merge conflict, and the index range of the child nodes on its `THEIRS` side.
    Conflict(Box<Block<'a>>, Range<usize>),
    /// An anchor.
    Chain(Fields<'a>),
    /// `INCLUDE`, `KEY` and similar directives, which are preserved but have no effect.
    Declaration,
}

pub(crate) struct Block<'a> {
    pub(crate) word: &'a str,
    pub(crate) open: Directive<'a>,
    pub(crate) nodes: Vec<Node<'a>>,
    pub(crate) close: Directive<'a>,
}

pub(crate) struct Encrypted<'a> {
    pub(crate) word: &'a str,
    pub(crate) fields: Fields<'a>,
    pub(crate) open: Directive<'a>,
    pub(crate) payload: Payload<'a>,
    /// The `END` directive. `None` for the one-line form, which refers to a blob.
    pub(crate) close: Option<Directive<'a>>,
}

/// Where an encrypted block's ciphertext is.
#[derive(Clone, Copy)]
pub(crate) enum Payload<'a> {
    /// In the file, as these `DATA` lines.
    Inline(&'a str),
    /// In the store, as the blob with this name.
    Blob(&'a str),
}

impl<'a> Document<'a> {
    /// Parses `text`. An error includes the line number.
    pub fn parse(text: &'a str, separators: &'a Separators) -> Result<Self> {
        let (bom, rest) = text.strip_prefix(BOM).map_or(("", text), |rest| (BOM, rest));
        let is_crlf = rest.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
        let nodes = parser::parse(rest, separators, 0)?;
        Ok(Self { separators, bom, nodes, newline: if is_crlf { "\r\n" } else { "\n" } })
    }

    /// Parses the decrypted or fetched content of a block, nested `depth` levels deep.
    pub(crate) fn parse_body<'b>(&self, body: &'b [u8], depth: usize) -> Result<Vec<Node<'b>>> {
        let text =
            str::from_utf8(body).map_err(|_| crate::error::invalid("its text is not UTF-8"))?;
        parser::parse(text, self.separators, depth).map_err(|error| error.context("in its text"))
    }

    /// Iterates over all nodes in file order, including nested ones, each with its depth.
    pub(crate) fn walk(&self) -> impl Iterator<Item = (&Node<'a>, usize)> {
        walk(&self.nodes, |_| true)
    }

    /// Decodes the base64 in a run of `DATA` lines.
    pub(crate) fn decode_data(&self, lines: &str) -> Result<Vec<u8>> {
        let all =
            || lines.lines().filter_map(|line| self.separators.parse_line(line).ok().flatten());
        let mut bytes = Vec::with_capacity(lines.len() / 4 * 3);
        for token in all().flat_map(Directive::tokens) {
            from_base64(token, &mut bytes)?;
        }
        Ok(bytes)
    }
}

impl<'a> Node<'a> {
    pub(crate) fn children(&self) -> &[Node<'a>] {
        match &self.kind {
            Kind::Clear(block) | Kind::Immutable(block, _) | Kind::Conflict(block, _) => {
                &block.nodes
            }
            _ => &[],
        }
    }

    /// The word of a block that is clear, encrypted or stored.
    pub(crate) fn word(&self) -> Option<&'a str> {
        match &self.kind {
            Kind::Clear(block) => Some(block.word),
            Kind::Encrypted(block) => Some(block.word),
            Kind::Stored { word, .. } => Some(word),
            _ => None,
        }
    }

    pub(crate) fn encrypted(&self) -> Option<&Encrypted<'a>> {
        if let Kind::Encrypted(block) = &self.kind { Some(block) } else { None }
    }

    pub(crate) fn is_clear(&self) -> bool {
        matches!(self.kind, Kind::Clear(_))
    }
}

/// Iterates over `nodes` depth-first, yielding each node with its depth. A node's children are
/// visited only if `enters` returns true for it.
pub(crate) fn walk<'n, 'a>(
    nodes: &'n [Node<'a>],
    enters: impl Fn(&Node<'a>) -> bool,
) -> impl Iterator<Item = (&'n Node<'a>, usize)> {
    let mut levels = vec![nodes.iter()];
    std::iter::from_fn(move || {
        loop {
            let depth = levels.len().checked_sub(1)?;
            match levels.last_mut()?.next() {
                Some(node) => {
                    if enters(node) {
                        levels.push(node.children().iter());
                    }
                    return Some((node, depth));
                }
                None => levels.pop(),
            };
        }
    })
}

/// The `BEGIN` keyword and its aliases.
pub(crate) const BEGIN_KEYWORDS: &[&str] = &["BEGIN", "CLASSIFY", "SIGNED"];

/// Finds lines of plain text that look like directives with one of `keywords`, but whose separators
/// are not the document's. Yields the line number and the word of each.
pub(crate) fn find_foreign_directives<'a>(
    plain: &Node<'a>,
    keywords: &'static [&str],
) -> impl Iterator<Item = (usize, &'a str)> {
    (plain.line..).zip(plain.raw.lines()).filter_map(|(line, text)| {
        let (before, rest) = text.split_once("<(")?;
        if before.contains(char::is_alphanumeric) {
            return None;
        }
        let (inside, _) = rest.split_once(")>")?;
        let mut tokens = inside.split_whitespace();
        let keyword = tokens.next()?;
        let word = tokens.next()?;
        keywords.contains(&keyword).then_some((line, word))
    })
}
