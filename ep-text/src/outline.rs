//! A file's structure, with none of its text.

use serde::Serialize;

use crate::markup::{Document, Kind, Node};

/// Its JSON is that of enprot's `inspect`, with `nested_blocks` added.
#[derive(Debug, Clone, Serialize)]
pub struct Outline {
    /// The top level. A run of plain lines is one.
    pub blocks: Vec<Entry>,
    /// What is inside those, less plain text.
    pub nested_blocks: Vec<NestedEntry>,
    /// They are not verified.
    pub chain_anchors: Vec<AnchorEntry>,
    /// At the top level.
    pub conflict_count: usize,
}

/// One part of a file.
#[derive(Debug, Clone, Default, Serialize)]
#[expect(missing_docs, reason = "each is the part of a directive that has its name")]
pub struct Entry {
    pub kind: &'static str,
    #[serde(skip)]
    pub line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub word: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cipher: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pbkdf: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hash: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signer: Option<String>,
}

/// A part that is inside a block.
#[derive(Debug, Clone, Serialize)]
pub struct NestedEntry {
    /// From 1.
    pub line: usize,
    /// How many blocks it is inside.
    pub depth: usize,
    /// What it is.
    #[serde(flatten)]
    pub entry: Entry,
}

/// An anchor that has a place in the chain.
#[derive(Debug, Clone, Serialize)]
pub struct AnchorEntry {
    /// Its id.
    pub id: String,
    /// Whom it names as its primary signer.
    pub signer: String,
}

impl Document<'_> {
    /// Its blocks, anchors and conflicts.
    pub fn outline(&self) -> Outline {
        let blocks = Vec::from_iter(self.nodes.iter().filter_map(Entry::of));
        let nested = self.walk().filter(|(_, depth)| *depth > 0).filter_map(|(node, depth)| {
            Some(NestedEntry {
                line: node.line,
                depth,
                entry: Entry::of(node).filter(|entry| entry.kind != "plain")?,
            })
        });
        let anchors = self.graph().0.into_iter().map(|anchor| AnchorEntry {
            id: const_hex::encode(anchor.id),
            signer: anchor.primary().to_owned(),
        });
        Outline {
            conflict_count: blocks.iter().filter(|entry| entry.kind == "conflict").count(),
            blocks,
            nested_blocks: nested.collect(),
            chain_anchors: anchors.collect(),
        }
    }
}

impl Entry {
    fn of(node: &Node<'_>) -> Option<Self> {
        let owned = |text: Option<&str>| text.map(str::to_owned);
        let named =
            |kind, word| Self { kind, line: node.line, word: owned(word), ..Self::default() };
        Some(match &node.kind {
            Kind::Empty => return None,
            Kind::Plain | Kind::Declaration => named("plain", None),
            Kind::Data => named("data", None),
            Kind::Clear(block) => named("begin", Some(block.word)),
            Kind::Immutable(block, _) => named("immutable", Some(block.word)),
            Kind::Conflict(block, _) => named("conflict", Some(block.word)),
            Kind::Muted { name, .. } => named("mutable", Some(name)),
            Kind::Stored { word, hash } => {
                Self { hash: owned(Some(hash)), ..named("stored", Some(word)) }
            }
            Kind::Encrypted(block) => Self {
                cipher: owned(block.fields.get("cipher")),
                pbkdf: owned(block.fields.get("pbkdf")),
                ..named("encrypted", Some(block.word))
            },
            Kind::Chain(fields) => Self {
                index: Some(fields.get("index").and_then(|index| index.parse().ok()).unwrap_or(0)),
                signer: Some(fields.get("signer").unwrap_or_default().to_owned()),
                ..named("chain", None)
            },
        })
    }
}
