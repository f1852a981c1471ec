//! A file's outline: its blocks and anchors, without any of their text.

use serde::Serialize;

use crate::markup::{Document, Kind, Node};

/// A file's structure. Its JSON is that of enprot's `inspect`, with `nested_blocks` added.
#[derive(Debug, Clone, Serialize)]
pub struct Outline {
    /// The top-level entries. Consecutive plain lines count as one entry.
    pub blocks: Vec<OutlineEntry>,
    /// The entries inside those blocks, except plain text.
    pub nested_blocks: Vec<NestedEntry>,
    /// The anchors in the chain. Their signatures are not verified here.
    pub chain_anchors: Vec<AnchorEntry>,
    /// The number of top-level `CONFLICT` blocks.
    pub conflict_count: usize,
}

/// One block, directive or run of plain lines.
#[derive(Debug, Clone, Default, Serialize)]
#[expect(missing_docs, reason = "each field is the directive's part of the same name")]
pub struct OutlineEntry {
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

/// An entry that is inside a block.
#[derive(Debug, Clone, Serialize)]
pub struct NestedEntry {
    /// The line number, starting at 1.
    pub line: usize,
    /// The number of blocks that enclose it.
    pub depth: usize,
    /// The entry itself.
    #[serde(flatten)]
    pub entry: OutlineEntry,
}

/// An anchor in the file's chain.
#[derive(Debug, Clone, Serialize)]
pub struct AnchorEntry {
    /// The anchor's id, in hex.
    pub id: String,
    /// The primary signer that the anchor names.
    pub signer: String,
}

impl Document<'_> {
    /// Lists the document's blocks, anchors and conflicts.
    pub fn outline(&self) -> Outline {
        let blocks = Vec::from_iter(self.nodes.iter().filter_map(OutlineEntry::of));
        let nested = self.walk().filter(|(_, depth)| *depth > 0).filter_map(|(node, depth)| {
            Some(NestedEntry {
                line: node.line,
                depth,
                entry: OutlineEntry::of(node).filter(|entry| entry.kind != "plain")?,
            })
        });
        let (chain, _) = self.read_chain();
        let anchors = chain.into_iter().map(|anchor| AnchorEntry {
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

impl OutlineEntry {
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
