//! The check, before encrypting, that no text of the selected words would remain unencrypted.

use std::collections::{BTreeSet, HashSet};

use super::near_misses::NearMisses;
use super::{BlobReader, WordSet};
use crate::crypto::hash;
use crate::error::invalid;
use crate::markup::{Document, Kind, Node};
use crate::{Result, SecretBytes};

const IN_CONFLICT: &str = "it is inside a CONFLICT. Resolve that first";

/// The state of one search through a document and the blobs that it refers to.
pub(super) struct ExposureCheck<'s, 'a> {
    document: &'s Document<'a>,
    words: &'s WordSet,
    near_misses: NearMisses<'s>,
    store: &'s BlobReader<'s>,
    /// The names of the blobs already searched.
    names_seen: HashSet<String>,
    findings: Findings,
}

/// What a successful check collected for the encryption that follows.
#[derive(Default)]
pub(super) struct Findings {
    /// The content of each stored block that the check read.
    pub(super) stored: Vec<SecretBytes>,
    /// The words, other than the selected ones, that have a block which stays unencrypted.
    pub(super) clear_words: BTreeSet<String>,
}

/// What encryption will do to the nodes being searched.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    /// Blocks of the selected words among these nodes will be encrypted.
    Editable,
    /// These nodes are inside a block that will be encrypted.
    InsideEncrypted,
    /// Encryption cannot change these nodes. The string explains why, for the error message.
    Uneditable(&'static str),
}

impl<'s, 'a> ExposureCheck<'s, 'a> {
    /// Fails if encrypting `words` would leave any of their text unencrypted.
    pub(super) fn run(
        document: &'s Document<'a>,
        words: &'s WordSet,
        store: &'s BlobReader<'s>,
    ) -> Result<Findings> {
        let near_misses = NearMisses::new(words, document);
        let mut this = Self {
            document,
            words,
            near_misses,
            store,
            names_seen: HashSet::new(),
            findings: Findings::default(),
        };
        this.search(&document.nodes, Scope::Editable, 0)?;
        Ok(this.findings)
    }

    /// Checks `nodes` recursively. Returns whether any of them, at any depth, will be encrypted.
    fn search(&mut self, nodes: &[Node<'_>], scope: Scope, depth: usize) -> Result<bool> {
        let uneditable =
            |why| if scope == Scope::InsideEncrypted { scope } else { Scope::Uneditable(why) };
        let mut has_any = false;
        for node in nodes {
            let is_selected = node.word().is_some_and(|word| self.words.contains(word));
            let inner = match (&node.kind, scope) {
                (Kind::Clear(_), Scope::Uneditable(why)) if is_selected => {
                    return Err(exposed(node.line, why));
                }
                (Kind::Clear(_), _) if is_selected => Scope::InsideEncrypted,
                (Kind::Stored { .. } | Kind::Muted { .. }, _)
                    if is_selected || scope == Scope::InsideEncrypted =>
                {
                    return Err(exposed(
                        node.line,
                        "this part is in the store, unencrypted. Fetch it first",
                    ));
                }
                (Kind::Clear(_) | Kind::Stored { .. }, Scope::Editable | Scope::Uneditable(_))
                    if node.word().is_some_and(|word| self.near_misses.has_word(word)) =>
                {
                    return Err(exposed(
                        node.line,
                        "this block's word differs from a named one only in case or by a typo. \
                         Correct it, or name it too",
                    ));
                }
                (Kind::Conflict(block, _), Scope::Editable | Scope::Uneditable(_))
                    if self.near_misses.has_word(block.word) && block.nodes.iter().any(is_text) =>
                {
                    return Err(exposed(node.line, IN_CONFLICT));
                }
                (Kind::Stored { hash: name, .. } | Kind::Muted { digest: name, .. }, _) => {
                    let name = name.rsplit('=').next().unwrap_or(name);
                    self.search_blob(name, depth + 1).map_err(|error| error.at_line(node.line))?;
                    scope
                }
                (Kind::Plain, Scope::Editable | Scope::Uneditable(_)) => {
                    match self.near_misses.marker_in(node) {
                        Some(line) => {
                            return Err(exposed(
                                line,
                                "this marker is misspelt, shares its line with other text, or has other \
                                 separators than the file's language. Correct it, or reword it",
                            ));
                        }
                        None => scope,
                    }
                }
                (Kind::Conflict(..), _) => uneditable(IN_CONFLICT),
                (Kind::Immutable(..), _) => uneditable("it is inside an IMMUTABLE block"),
                _ => scope,
            };
            if inner != Scope::InsideEncrypted
                && matches!(node.kind, Kind::Clear(_) | Kind::Stored { .. })
            {
                self.findings.clear_words.extend(node.word().map(str::to_owned));
            }
            let is_secret =
                self.search(node.children(), inner, depth + 1)? || inner == Scope::InsideEncrypted;
            if is_secret
                && node.is_clear()
                && let Some(name) = self.stored_copy_of(node.children())?
            {
                return Err(exposed(
                    node.line,
                    &format!("the blob {name} is a copy. Delete that, if no other file needs it"),
                ));
            }
            has_any |= is_secret;
        }
        Ok(has_any)
    }

    /// Returns the name of the blob that holds an unencrypted copy of `body`, if there is one.
    /// Storing a block and then fetching it leaves such a copy in the store.
    fn stored_copy_of(&self, body: &[Node<'_>]) -> Result<Option<String>> {
        let mut text =
            SecretBytes::new(Vec::with_capacity(body.iter().map(|node| node.raw.len()).sum()));
        for node in body {
            text.extend_from_slice(node.raw.as_bytes());
        }
        let name = hash(&*text);
        let is_stored =
            !text.is_empty() && self.store.blobs.get(&name)?.map(SecretBytes::new).is_some();
        Ok(is_stored.then_some(name))
    }

    fn search_blob(&mut self, name: &str, depth: usize) -> Result<()> {
        let is_new = name.len() == 64 && self.names_seen.insert(name.to_owned());
        if !is_new {
            return Ok(());
        }
        let Some(text) = self.store.find(name)?.map(SecretBytes::new) else { return Ok(()) };
        let nodes = self.document.parse_body(&text, depth)?;
        let scope = Scope::Uneditable("it is inside a stored block. Fetch that first");
        self.search(&nodes, scope, depth).map_err(|error| error.context("in its text"))?;
        self.findings.stored.push(text);
        Ok(())
    }
}

fn is_text(node: &Node<'_>) -> bool {
    matches!(node.kind, Kind::Plain) && !node.raw.trim().is_empty()
}

fn exposed(line: usize, why: &str) -> crate::Error {
    invalid(format_args!("text would stay in clear: {why}")).at_line(line)
}
