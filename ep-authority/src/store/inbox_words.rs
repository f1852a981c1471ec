//! The index of the words in the inbox's requests, so that a search reads only those that may match.
//!
//! It holds a short hash of each word, for as long as the request is in the inbox. A request whose words
//! cannot all be listed is indexed under [`UNLISTED`], and every search reads it.

use std::collections::BTreeSet;

use ep_core::AgentName;
use ep_core::base::action::{Arg, BoundAction};
use ep_core::gate::Request;

use super::inbox::{InboxEntry, InboxScope, Place, rows_of_range};
use super::request_index::short_hash;
use super::transaction::WriteKind;
use super::{LARGE_ACTION_BYTES, Result, Row, Store, StoredAction, Value};

/// The most words of one request that are indexed.
const MAX_WORDS: usize = 48;
/// The most words of a search that are considered for the index.
const MAX_SEARCH_WORDS: usize = 8;
const UNLISTED: &str = "";
/// From Thai on, many scripts put no spaces between words.
const FIRST_UNSPACED: char = '\u{0E00}';

/// Whether `test` holds for any text of `action` that a search looks at.
pub(crate) fn any_text_of(action: &BoundAction, test: &mut impl FnMut(&str) -> bool) -> bool {
    fn any_in(arg: Arg<'_>, test: &mut impl FnMut(&str) -> bool) -> bool {
        match arg {
            Arg::Text(text) | Arg::Number(text) => test(text),
            Arg::Integer(integer) => test(&integer.to_string()),
            _ => arg.items().chain(arg.members().map(|(_, it)| it)).any(|it| any_in(it, test)),
        }
    }
    let names = [action.name.as_str(), action.agent.as_str(), action.id.as_str()];
    let command = action.command.iter().flat_map(|command| &command.argv).map(String::as_str);
    names.into_iter().chain(command).any(&mut *test)
        || action.parameters.iter().chain(&action.context).any(|it| any_in(it.root(), test))
}

/// The runs of letters and digits in `text`, in lower case.
fn words_in(text: &str) -> impl Iterator<Item = String> {
    text.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty()).map(str::to_lowercase)
}

/// The column `tag`. Runs in doubt have tags of their own, so that a search of them reads no others.
fn tag(word: &str, is_in_doubt: bool) -> Value {
    short_hash(&format!("{is_in_doubt} {word}"))
}

impl Store {
    /// Adds the words of `request`, which is pending or in doubt.
    pub(super) fn index_words(&mut self, request: &Request, first_entry: u64) -> Result<()> {
        let action = match request.hashed_action() {
            Ok(action) => Some(action),
            Err(_) => match self.small_action(request.id()) {
                Ok(StoredAction::Small(action)) => Some(action),
                // A damaged action must not keep its run from being recorded.
                _ => None,
            },
        };
        let mut words = BTreeSet::new();
        let mut is_too_much = |text: &str| {
            words_in(text).any(|word| {
                let is_unspaced = word.chars().any(|it| it >= FIRST_UNSPACED);
                words.insert(word);
                is_unspaced || words.len() > MAX_WORDS
            })
        };
        let small = action.filter(|action| action.size() <= LARGE_ACTION_BYTES);
        if small.is_none_or(|action| any_text_of(&action, &mut is_too_much)) {
            words = [UNLISTED.to_owned()].into();
        }
        for word in words {
            let row = vec![tag(&word, request.is_in_doubt()), first_entry.into()];
            let sql = "INSERT INTO inbox_words VALUES (?1, ?2) ON CONFLICT DO NOTHING";
            self.write(WriteKind::Insert, sql, row)?;
        }
        Ok(())
    }

    /// The oldest `limit` entries of `scope` after `after` that may have all the words of `search`.
    pub(crate) fn inbox_candidates(
        &mut self,
        scope: &InboxScope,
        agent: Option<&AgentName>,
        search: &str,
        after: Place,
        limit: usize,
    ) -> Result<Vec<InboxEntry>> {
        let is_in_doubt = *scope == InboxScope::Doubts;
        let words = words_in(search).take(MAX_SEARCH_WORDS);
        let tags = Vec::from_iter(words.map(|word| vec![tag(&word, is_in_doubt)]));
        let sql =
            "SELECT COUNT(*) FROM (SELECT 1 FROM inbox_words WHERE tag = ?1 LIMIT 100) AS found";
        let counts = self.query_each(sql, &tags)?;
        let counts = counts.iter().flatten().map(|row| row.count(0).unwrap_or_default());
        let rarest =
            counts.zip(tags).min_by_key(|(count, _)| *count).and_then(|(_, mut tag)| tag.pop());

        // One query tests all the ranges. A query for an empty range alone would read every request with the word.
        let mut parameters = vec![after.seq.into(), (limit as u64).into()];
        parameters.extend(agent.map(|agent| agent.as_str().into()));
        let of_agent = if agent.is_some() { "AND agent = ?4" } else { "" };
        let mut is_in_range = Vec::new();
        for range in scope.ranges(self.now) {
            let rows = rows_of_range(parameters.len() + 2);
            is_in_range
                .push(format!("(SELECT 1 {rows} {of_agent} AND inbox.seq = word.seq LIMIT 1)"));
            parameters.extend(range);
        }
        let sql = format!(
            "SELECT seq, (SELECT id FROM requests WHERE requests.seq = word.seq) FROM inbox_words AS word
             WHERE tag = ?1 AND seq > ?2 AND COALESCE({}, NULL) IS NOT NULL ORDER BY seq LIMIT ?3",
            is_in_range.join(", ")
        );
        let tags = rarest.into_iter().chain([tag(UNLISTED, is_in_doubt)]);
        let lists = Vec::from_iter(tags.map(|tag| [vec![tag], parameters.clone()].concat()));
        let entry = |row: &Row| {
            Ok(InboxEntry { place: Place { due_at: 0, seq: row.count(0)? }, id: row.parsed(1)? })
        };
        let rows = self.query_each(&sql, &lists)?;
        let mut entries = rows.iter().flatten().map(entry).collect::<Result<Vec<_>>>()?;
        entries.sort_by_key(|entry| entry.place);
        entries.dedup_by_key(|entry| entry.place);
        entries.truncate(limit);
        Ok(entries)
    }
}
