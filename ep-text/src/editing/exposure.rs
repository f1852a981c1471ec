//! Finding text of a named block that encrypting would leave in clear.

use std::collections::HashSet;

use super::{Store, Words};
use crate::crypto::hash;
use crate::error::invalid;
use crate::markup::{Document, Kind, Node, Separators};
use crate::{Result, SecretBytes};

pub(super) struct Exposure<'s, 'a> {
    document: &'s Document<'a>,
    words: &'s Words,
    store: &'s Store<'s>,
    languages: [(&'static str, Separators); 5],
    blobs_seen: HashSet<String>,
}

/// What becomes of the nodes in hand.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    /// Named blocks among them are encrypted.
    Reached,
    /// They are inside one that is.
    Covered,
    /// Nothing changes them, for this reason.
    Beyond(&'static str),
}

impl<'s, 'a> Exposure<'s, 'a> {
    pub(super) fn rule_out(
        document: &'s Document<'a>,
        words: &'s Words,
        store: &'s Store<'s>,
    ) -> Result<()> {
        let (languages, blobs_seen) = (Separators::known(), HashSet::new());
        Self { document, words, store, languages, blobs_seen }.search(
            &document.nodes,
            Fate::Reached,
            0,
        )
    }

    fn search(&mut self, nodes: &[Node<'_>], fate: Fate, depth: usize) -> Result<()> {
        let beyond = |why| if fate == Fate::Covered { fate } else { Fate::Beyond(why) };
        for node in nodes {
            let named = node.word().filter(|word| self.words.contains(word));
            let exposed = |word, why: &str| {
                Err(invalid(format_args!("{word:?} would stay in clear: {why}")).at(node.line))
            };
            let inner = match (&node.kind, named, fate) {
                (Kind::Clear(_), Some(word), Fate::Beyond(why)) => return exposed(word, why),
                (Kind::Clear(block), Some(word), _) => match self.copy_of(&block.nodes)? {
                    Some(name) => {
                        return exposed(
                            word,
                            &format!(
                                "the blob {name} is a copy. Delete that, if no other file needs it"
                            ),
                        );
                    }
                    None => Fate::Covered,
                },
                (Kind::Stored { .. }, Some(word), _) => {
                    return exposed(word, "it is in the store, unencrypted. Fetch it first");
                }
                (Kind::Stored { hash: name, .. } | Kind::Muted { digest: name, .. }, ..) => {
                    self.search_blob(name.rsplit('=').next().unwrap_or(name), depth + 1)
                        .map_err(|error| error.at(node.line))?;
                    fate
                }
                (Kind::Plain, _, Fate::Reached | Fate::Beyond(_)) => {
                    self.search_other_languages(node).map(|()| fate)?
                }
                (Kind::Conflict(..), ..) => beyond("it is inside a CONFLICT. Resolve that first"),
                (Kind::Immutable(..), ..) => beyond("it is inside an IMMUTABLE block"),
                _ => fate,
            };
            self.search(node.children(), inner, depth + 1)?;
        }
        Ok(())
    }

    /// A block that was stored and then fetched has left its text in the store.
    fn copy_of(&self, body: &[Node<'_>]) -> Result<Option<String>> {
        let mut text =
            SecretBytes::new(Vec::with_capacity(body.iter().map(|node| node.raw.len()).sum()));
        body.iter().for_each(|node| text.extend_from_slice(node.raw.as_bytes()));
        let name = hash(&*text);
        Ok((!text.is_empty() && self.store.blobs.get(&name)?.map(SecretBytes::new).is_some())
            .then_some(name))
    }

    fn search_blob(&mut self, name: &str, depth: usize) -> Result<()> {
        let is_new = name.len() == 64 && self.blobs_seen.insert(name.to_owned());
        let Some(text) =
            is_new.then(|| self.store.find(name)).transpose()?.flatten().map(SecretBytes::new)
        else {
            return Ok(());
        };
        let nodes = self.document.parse_body(&text, depth)?;
        self.search(&nodes, Fate::Beyond("it is inside a stored block. Fetch that first"), depth)
            .map_err(|error| error.within("in its text"))
    }

    fn search_other_languages(&self, plain: &Node<'_>) -> Result<()> {
        for (line, text) in
            (plain.line..).zip(plain.raw.lines()).filter(|(_, text)| text.contains("<("))
        {
            for (language, separators) in &self.languages {
                if let Ok(Some(found)) = separators.read(text)
                    && found.keyword == "BEGIN"
                    && self.words.contains(found.args)
                {
                    let word = found.args;
                    return Err(invalid(format_args!("{word:?} would stay in clear: it has the separators of the language {language}")).at(line));
                }
            }
        }
        Ok(())
    }
}
