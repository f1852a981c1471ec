//! Text as a tree, in which every node keeps the bytes that it was read from.

mod canon;
mod directive;
mod parser;

use std::ops::Range;

pub(crate) use self::canon::DATA_PER_LINE;
pub use self::canon::head;
pub use self::directive::Separators;
pub(crate) use self::directive::{Directive, Fields};
use crate::Result;
use crate::crypto::from_base64;

const BOM: &str = "\u{feff}";

/// Parsed text.
pub struct Document<'a> {
    pub(crate) separators: &'a Separators,
    /// Empty if it has none.
    pub(crate) bom: &'a str,
    pub(crate) nodes: Vec<Node<'a>>,
    /// How its first line ends.
    pub(crate) newline: &'static str,
}

pub(crate) struct Node<'a> {
    /// From 1.
    pub(crate) line: usize,
    pub(crate) raw: &'a str,
    pub(crate) kind: Kind<'a>,
}

pub(crate) enum Kind<'a> {
    Plain,
    Data,
    /// A directive with no tokens, which counts for nothing.
    Empty,
    Clear(Box<Block<'a>>),
    Encrypted(Box<Encrypted<'a>>),
    Stored {
        word: &'a str,
        hash: &'a str,
    },
    /// With its `alg=hex`.
    Immutable(Box<Block<'a>>, &'a str),
    Muted {
        name: &'a str,
        digest: &'a str,
    },
    /// With the places of the nodes that are theirs.
    Conflict(Box<Block<'a>>, Range<usize>),
    Chain(Fields<'a>),
    /// `INCLUDE`, `KEY` and the like, which are kept and never acted on.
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
    /// The form of one line has none.
    pub(crate) close: Option<Directive<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Payload<'a> {
    /// Its `DATA` lines.
    Inline(&'a str),
    /// Its name in the store.
    Blob(&'a str),
}

impl<'a> Document<'a> {
    /// Reads `text`. An error gives the line.
    pub fn parse(text: &'a str, separators: &'a Separators) -> Result<Self> {
        let (bom, rest) = text.strip_prefix(BOM).map_or(("", text), |rest| (BOM, rest));
        let is_crlf = rest.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
        let nodes = parser::nodes(rest, separators, 0)?;
        Ok(Self { separators, bom, nodes, newline: if is_crlf { "\r\n" } else { "\n" } })
    }

    /// Reads the body of one of its blocks, which is `depth` deep.
    pub(crate) fn parse_body<'b>(&self, body: &'b [u8], depth: usize) -> Result<Vec<Node<'b>>> {
        let text =
            str::from_utf8(body).map_err(|_| crate::error::invalid("its text is not UTF-8"))?;
        parser::nodes(text, self.separators, depth).map_err(|error| error.within("in its text"))
    }

    /// Every node at any depth, in the file's order, each with its depth.
    pub(crate) fn walk(&self) -> impl Iterator<Item = (&Node<'a>, usize)> {
        walk(&self.nodes, |_| true)
    }

    /// The bytes that some `DATA` lines hold.
    pub(crate) fn data(&self, lines: &str) -> Result<Vec<u8>> {
        let all = || lines.lines().filter_map(|line| self.separators.read(line).ok().flatten());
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

/// `nodes`, and what is inside each that `enters` accepts, each with its depth.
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
                    levels.extend(enters(node).then(|| node.children().iter()));
                    return Some((node, depth));
                }
                None => levels.pop(),
            };
        }
    })
}

/// `BEGIN`, and its other spellings.
pub(crate) const BEGINS: &[&str] = &["BEGIN", "CLASSIFY", "SIGNED"];

/// The line and the word of each directive in plain text that has another language's separators, or nearly ours.
pub(crate) fn look_alikes<'a>(
    plain: &Node<'a>,
    keywords: &'static [&str],
) -> impl Iterator<Item = (usize, &'a str)> {
    (plain.line..).zip(plain.raw.lines()).filter_map(|(line, text)| {
        let (_, rest) =
            text.split_once("<(").filter(|(before, _)| !before.contains(char::is_alphanumeric))?;
        let mut tokens = rest.split_once(")>")?.0.split_whitespace();
        tokens
            .next()
            .filter(|keyword| keywords.contains(keyword))
            .and(tokens.next())
            .map(|word| (line, word))
    })
}
