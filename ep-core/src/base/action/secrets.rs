//! Finding the secrets among an action's arguments.
//!
//! It errs towards hiding, since a value that reaches the ledger in clear cannot be taken back.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use super::Parameters;
use super::parameters::{escaped, tagged_secret};
use crate::base::json::Object;
use crate::base::keys::Secret;
use crate::{InputError, Json};

/// Any shorter name is one typo away from too many others.
const SHORTEST_NAME_WITH_TYPOS: usize = 3;
/// Beside the name itself, a shorter one's neighbour is another word, as `path` is beside `pat`.
const SHORTEST_NAME_WITH_A_TYPO_BESIDE_IT: usize = 6;
/// A name and its value, and perhaps a type.
const MAX_MEMBERS_OF_A_PAIR: usize = 3;

/// Where a secret is among the arguments: names joined by dots, such as `card.number`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SecretPath {
    text: String,
    /// The [`skeleton`] of each name.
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
        Ok(Self { text: text.to_owned(), steps: text.split('.').map(skeleton).collect() })
    }
}

impl fmt::Display for SecretPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// What a policy says of one action's secrets.
#[derive(Debug, Default)]
pub struct Secrets<'a> {
    /// Where they are.
    pub paths: Vec<&'a SecretPath>,
    /// Names that the policy reads as other arguments, and that are therefore not typos.
    pub other_names: BTreeSet<&'a str>,
}

impl Secrets<'_> {
    /// Writes `args` with each secret replaced by its hash under `key`. Also returns the values
    /// that it hid.
    pub fn hide<'j>(&self, args: &'j Json, key: &Secret) -> (Parameters, Vec<&'j Json>) {
        let cursors =
            self.paths.iter().map(|path| Cursor { steps: &path.steps, taken: 0, is_guess: false });
        let mut hidden = Vec::new();
        let encoded = self.encode(args, &Vec::from_iter(cursors), &mut |secret| {
            hidden.push(secret);
            tagged_secret(secret, key)
        });
        (Parameters(encoded), hidden)
    }

    fn encode<'j>(
        &self,
        value: &'j Json,
        cursors: &[Cursor<'_>],
        hide: &mut dyn FnMut(&'j Json) -> Json,
    ) -> Json {
        match value {
            _ if cursors.is_empty() => Parameters::plain(value).0,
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
            _ => Parameters::plain(value).0,
        }
    }

    /// For each member, in order, the paths that lead into it.
    fn cursors_of_members<'c>(
        &self,
        members: &Object,
        cursors: &[Cursor<'c>],
    ) -> Vec<Vec<Cursor<'c>>> {
        let names = Vec::from_iter(members.iter().map(|(name, _)| (name, skeleton(name))));
        let mut inner = vec![Vec::new(); names.len()];
        for cursor in cursors {
            let has_exact = names.iter().any(|(_, name)| cursor.rest().first() == Some(name));
            for ((name, skeleton), inner) in names.iter().zip(&mut inner) {
                inner.extend(self.steps_into(*cursor, name, skeleton, has_exact));
                // The same path may also begin, or go on, one level further down.
                inner.push(Cursor { is_guess: true, ..*cursor });
            }
        }
        inner.iter_mut().for_each(Cursor::deduplicate);
        inner
    }

    /// Where `cursor` is inside the member `name`, if it leads there. A name may stand for several
    /// steps at once, as `card_number` does for `card.number`, also inside `card`.
    fn steps_into<'c>(
        &self,
        cursor: Cursor<'c>,
        name: &str,
        skeleton: &str,
        has_exact: bool,
    ) -> Vec<Cursor<'c>> {
        let shortest =
            if has_exact { SHORTEST_NAME_WITH_A_TYPO_BESIDE_IT } else { SHORTEST_NAME_WITH_TYPOS };
        let mut found = Vec::new();
        for (last, step) in cursor.steps.iter().enumerate().skip(cursor.taken) {
            let may_be_a_typo =
                step.chars().count() >= shortest && !self.other_names.contains(name);
            let mut spellings =
                (0..=cursor.taken).filter_map(|first| cursor.steps.get(first..=last));
            if spellings.any(|steps| is_spelling_of(skeleton, steps, may_be_a_typo)) {
                found.push(Cursor { taken: last + 1, is_guess: false, ..cursor });
            }
        }
        found
    }

    /// Whether `item` spells a member as `["number", "4000…"]` or `{"name": "number", "value": …}`.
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
            let skeleton = skeleton(name);
            cursors.iter().any(|cursor| !self.steps_into(*cursor, name, &skeleton, true).is_empty())
        })
    }

    /// Text that only looks like JSON, such as a Python dictionary, counts if it has a path's names.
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
        let words = BTreeSet::from_iter(text.split(|each| !is_in_a_name(each)).map(skeleton));
        cursors.iter().any(|cursor| cursor.rest().iter().all(|step| words.contains(step)))
    }
}

/// The object, list or string that `text` spells in JSON.
pub(crate) fn as_json_text(text: &str) -> Option<Json> {
    text.trim_start().starts_with(['{', '[', '"']).then(|| Json::parse(text).ok())?
}

/// How far one path has been followed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cursor<'a> {
    steps: &'a [String],
    /// How many of the steps lie behind it. All do at the secret itself.
    taken: usize,
    /// It came here by a member that the path does not name, in search of one that it does.
    is_guess: bool,
}

impl<'a> Cursor<'a> {
    fn rest(&self) -> &'a [String] {
        self.steps.get(self.taken..).unwrap_or_default()
    }

    /// A path reaches into every item of a list, unless its next step is one item's index.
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

/// A name's letters and digits in one case, so that `apiKey`, `API_KEY` and `api-key` are equal.
fn skeleton(name: &str) -> String {
    let mut skeleton = name.to_lowercase();
    skeleton.retain(char::is_alphanumeric);
    skeleton
}

/// Whether `name` is `steps` run together or, if `may_be_a_typo`, is one added, dropped, changed or
/// swapped letter away from that.
fn is_spelling_of(name: &str, steps: &[String], may_be_a_typo: bool) -> bool {
    let expected = || steps.iter().flat_map(|step| step.chars());
    // One typo leaves the first letter or the last in place, which rules out most names cheaply.
    let shares_an_end = name.chars().next() == expected().next()
        || name.chars().next_back() == expected().next_back();
    let length: usize = steps.iter().map(String::len).sum();
    shares_an_end
        && name.len().abs_diff(length) <= char::MAX_LEN_UTF8
        && strsim::osa_distance(name, &steps.concat()) <= usize::from(may_be_a_typo)
}
