//! Finds and hides the secrets among an action's arguments.
//!
//! When in doubt it hides a value, because a secret that reaches the ledger cannot be taken back.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use super::Parameters;
use super::parameters::{escaped, tagged_secret};
use crate::base::json::Object;
use crate::base::keys::Secret;
use crate::{InputError, Json};

/// The shortest secret name whose typos are hidden too. A shorter name is one typo away from too
/// many unrelated names.
const SHORTEST_NAME_WITH_TYPOS: usize = 3;
/// The same minimum, for when the exact name is also present. A near match of a shorter name is
/// then most likely a different word, such as `path` beside `pat`.
const SHORTEST_NAME_WITH_TYPOS_BESIDE_EXACT: usize = 6;
/// The most members in an object that counts as a name-value pair: a name, a value and a type.
const MAX_MEMBERS_OF_A_PAIR: usize = 3;

/// The path to a secret argument: names joined by dots, such as `card.number`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SecretPath {
    text: String,
    /// Each name in the path, after [`normalize_name`].
    steps: Vec<String>,
}

impl FromStr for SecretPath {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        if text.split('.').any(str::is_empty)
            || text.contains(['*', '[', ']', ','])
            || text.trim() != text
        {
            return Err(InputError::new("a secret is named by a path such as \"card.number\""));
        }
        Ok(Self { text: text.to_owned(), steps: text.split('.').map(normalize_name).collect() })
    }
}

impl fmt::Display for SecretPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// The secrets that a policy declares for one action.
#[derive(Debug, Default)]
pub struct Secrets<'a> {
    /// The paths to the secret arguments.
    pub paths: Vec<&'a SecretPath>,
    /// Other argument names that the policy uses. They are never treated as typos of a secret's
    /// name.
    pub other_names: BTreeSet<&'a str>,
}

impl Secrets<'_> {
    /// Encodes `args` with each secret replaced by its hash under `key`. Also returns the hidden
    /// values.
    pub fn hide<'j>(&self, args: &'j Json, key: &Secret) -> (Parameters, Vec<&'j Json>) {
        let cursors =
            self.paths.iter().map(|path| Cursor { steps: &path.steps, taken: 0, is_guess: false });
        let mut hidden = Vec::new();
        let encoded = self.encode(args, &Vec::from_iter(cursors), &mut |secret| {
            hidden.push(secret);
            tagged_secret(secret, key)
        });
        (Parameters::from_encoded(encoded), hidden)
    }

    fn encode<'j>(
        &self,
        value: &'j Json,
        cursors: &[Cursor<'_>],
        hide: &mut dyn FnMut(&'j Json) -> Json,
    ) -> Json {
        match value {
            _ if cursors.is_empty() => Parameters::plain(value).into_json(),
            _ if cursors.iter().any(|cursor| cursor.rest().is_empty()) => hide(value),
            Json::Array(items) => {
                let is_pairs = items.iter().any(|item| self.is_named_pair(item, cursors));
                if is_pairs {
                    return hide(value);
                }
                Json::from_iter(items.iter().enumerate().map(|(index, item)| {
                    self.encode(item, &Cursor::for_item(cursors, index), hide)
                }))
            }
            Json::Object(members) => {
                let inner = self.cursors_of_members(members, cursors);
                let encoded = members.iter().zip(inner).map(|((name, member), cursors)| {
                    (escaped(name), self.encode(member, &cursors, hide))
                });
                Json::Object(Object::from_iter(encoded))
            }
            Json::Null | Json::Bool(_) => value.clone(),
            // The path expects an object here, so any part of this may be the secret.
            _ if cursors.iter().any(|cursor| !cursor.is_guess) => hide(value),
            Json::String(text) if self.is_json_with_a_secret(text, cursors) => hide(value),
            _ => Parameters::plain(value).into_json(),
        }
    }

    /// For each member, in order, the cursors that continue into it.
    fn cursors_of_members<'c>(
        &self,
        members: &Object,
        cursors: &[Cursor<'c>],
    ) -> Vec<Vec<Cursor<'c>>> {
        let names = Vec::from_iter(members.iter().map(|(name, _)| (name, normalize_name(name))));
        let mut inner = vec![Vec::new(); names.len()];
        for cursor in cursors {
            let has_exact = names.iter().any(|(_, name)| cursor.rest().first() == Some(name));
            for ((name, normalized), inner) in names.iter().zip(&mut inner) {
                inner.extend(self.steps_into(*cursor, name, normalized, has_exact));
                // The rest of the path may also match one level further down.
                inner.push(Cursor { is_guess: true, ..*cursor });
            }
        }
        inner.iter_mut().for_each(Cursor::deduplicate);
        inner
    }

    /// The positions that `cursor` can advance to by entering the member `name`.
    ///
    /// One name can match several steps: `card_number` matches `card.number`, both at the top level
    /// and inside `card`. `has_exact` says that some member matches the next step exactly.
    fn steps_into<'c>(
        &self,
        cursor: Cursor<'c>,
        name: &str,
        normalized: &str,
        has_exact: bool,
    ) -> Vec<Cursor<'c>> {
        let shortest = if has_exact {
            SHORTEST_NAME_WITH_TYPOS_BESIDE_EXACT
        } else {
            SHORTEST_NAME_WITH_TYPOS
        };
        let mut found = Vec::new();
        for (last, step) in cursor.steps.iter().enumerate().skip(cursor.taken) {
            let may_be_a_typo =
                step.chars().count() >= shortest && !self.other_names.contains(name);
            let mut candidates =
                (0..=cursor.taken).filter_map(|first| cursor.steps.get(first..=last));
            if candidates.any(|steps| matches_steps(normalized, steps, may_be_a_typo)) {
                found.push(Cursor { taken: last + 1, is_guess: false, ..cursor });
            }
        }
        found
    }

    /// Whether `item` is a name-value pair that names a secret, as in `["number", "4000…"]` or
    /// `{"name": "number", "value": …}`.
    fn is_named_pair(&self, item: &Json, cursors: &[Cursor<'_>]) -> bool {
        let is_a_value = |(name, _): (&str, &Json)| name.eq_ignore_ascii_case("value");
        let names = match item {
            Json::Array(pair) if pair.len() == 2 => Vec::from_iter(pair.first()),
            Json::Object(pair)
                if pair.iter().len() <= MAX_MEMBERS_OF_A_PAIR && pair.iter().any(is_a_value) =>
            {
                Vec::from_iter(
                    pair.iter().filter(|member| !is_a_value(*member)).map(|(_, name)| name),
                )
            }
            _ => return false,
        };
        names.into_iter().filter_map(Json::as_str).any(|name| {
            let normalized = normalize_name(name);
            cursors
                .iter()
                .any(|cursor| !self.steps_into(*cursor, name, &normalized, true).is_empty())
        })
    }

    /// Whether `text` is embedded JSON that contains a secret.
    ///
    /// Text that only resembles JSON, such as a Python dictionary, counts if it contains all the
    /// remaining names of a path.
    fn is_json_with_a_secret(&self, text: &str, cursors: &[Cursor<'_>]) -> bool {
        if let Some(inner) = as_json_text(text) {
            let mut found = false;
            self.encode(&inner, cursors, &mut |_| {
                found = true;
                Json::Null
            });
            return found;
        }
        if !text.trim_start().starts_with(['{', '[']) {
            return false;
        }
        let is_in_a_name = |each: char| each.is_alphanumeric() || each == '_' || each == '-';
        let words = BTreeSet::from_iter(text.split(|each| !is_in_a_name(each)).map(normalize_name));
        cursors.iter().any(|cursor| cursor.rest().iter().all(|step| words.contains(step)))
    }
}

/// Parses `text` if it is a JSON object, array or string.
pub(crate) fn as_json_text(text: &str) -> Option<Json> {
    if !text.trim_start().starts_with(['{', '[', '"']) {
        return None;
    }
    Json::parse(text).ok()
}

/// A position along one secret path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cursor<'a> {
    steps: &'a [String],
    /// How many steps have matched. At the secret itself, all of them have.
    taken: usize,
    /// Whether the cursor entered a member that the path does not name, to search for a deeper
    /// match.
    is_guess: bool,
}

impl<'a> Cursor<'a> {
    fn rest(&self) -> &'a [String] {
        self.steps.get(self.taken..).unwrap_or_default()
    }

    /// The cursors for the list item at `index`. A path applies to every item, unless its next step
    /// is an index.
    fn for_item(cursors: &[Self], index: usize) -> Vec<Self> {
        let step_in = |cursor: &Self| match cursor.rest() {
            [step, ..] if step.parse() == Ok(index) => {
                Self { taken: cursor.taken + 1, is_guess: false, ..*cursor }
            }
            [step, ..] if step.parse::<usize>().is_ok() => Self { is_guess: true, ..*cursor },
            _ => *cursor,
        };
        cursors.iter().map(step_in).collect()
    }

    fn deduplicate(cursors: &mut Vec<Self>) {
        cursors.sort_unstable();
        cursors.dedup();
    }
}

/// Lowercases a name and keeps only its letters and digits, so that `apiKey`, `API_KEY` and
/// `api-key` are equal.
fn normalize_name(name: &str) -> String {
    let mut normalized = name.to_lowercase();
    normalized.retain(char::is_alphanumeric);
    normalized
}

/// Whether `name` equals `steps` joined together. With `may_be_a_typo`, one added, dropped, changed
/// or swapped letter is allowed.
fn matches_steps(name: &str, steps: &[String], may_be_a_typo: bool) -> bool {
    let expected = || steps.iter().flat_map(|step| step.chars());
    // One typo leaves the first letter or the last in place, which rules out most names cheaply.
    let shares_an_end = name.chars().next() == expected().next()
        || name.chars().next_back() == expected().next_back();
    let length: usize = steps.iter().map(String::len).sum();
    shares_an_end
        && name.len().abs_diff(length) <= char::MAX_LEN_UTF8
        && strsim::osa_distance(name, &steps.concat()) <= usize::from(may_be_a_typo)
}
