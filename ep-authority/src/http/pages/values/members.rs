//! Orders the members of a map for reading, and pairs each old text with its new one.

use std::collections::{HashMap, HashSet};

use ep_core::base::action::Arg;
use heck::ToSnakeCase as _;

/// The most bytes of a short value.
const SHORT: usize = 80;
/// The longest name that is searched for words.
const MAX_NAME_BYTES: usize = 64;
/// What a row adds to the size of a list or a map, since it takes a line however short it is.
const ROW_SIZE: usize = 40;
/// The word by which an old text's name differs from a new text's. `from` and `to` are not here,
/// because they are more often two parties.
const OLD_AND_NEW: [(&str, &str); 11] = [
    ("old", "new"),
    ("before", "after"),
    ("was", "now"),
    ("search", "replace"),
    ("search", "replacement"),
    ("find", "replace"),
    ("find", "replacement"),
    ("original", "new"),
    ("original", "modified"),
    ("original", "updated"),
    ("previous", "new"),
];

/// The name and the text of the old, and then of the new.
pub(super) type Sides<'a> = [(&'a str, &'a str); 2];

/// One row of a map.
pub(super) enum Entry<'a> {
    Member(&'a str, Arg<'a>),
    /// An old and a new text, in place of their two members.
    Pair(Sides<'a>),
    /// A text that differs between an old and a new map, by its name. Both maps have rows too.
    Changed(&'a str, Sides<'a>),
}

/// The rows of `map`: short values in the order of their names, then the others by size.
pub(super) fn entries(map: Arg<'_>) -> Vec<Entry<'_>> {
    let mut entries = Vec::new();
    let mut paired = HashSet::new();
    for [(old_name, old), (new_name, new)] in old_and_new(map) {
        if let (Arg::Text(old), Arg::Text(new)) = (old, new)
            && !is_period(old_name, old, new)
        {
            paired.extend([old_name, new_name]);
            entries.push(Entry::Pair([(old_name, old), (new_name, new)]));
        }
        let new_members: HashMap<_, _> = new.members().collect();
        for (name, old) in old.members() {
            if let (Arg::Text(old), Some(&Arg::Text(new))) = (old, new_members.get(name))
                && old != new
            {
                entries.push(Entry::Changed(name, [(old_name, old), (new_name, new)]));
            }
        }
    }
    let others = map.members().filter(|(name, _)| !paired.contains(name));
    entries.extend(others.map(|(name, value)| Entry::Member(name, value)));
    entries.sort_by_cached_key(|entry| match entry {
        Entry::Member(name, value) => rank(name, *value),
        Entry::Pair([(_, old), (_, new)]) => 2 * ROW_SIZE + old.len() + new.len(),
        // This puts it before its two maps, each of which is larger.
        Entry::Changed(_, [(_, old), (_, new)]) => ROW_SIZE + old.len().min(new.len()),
    });
    entries
}

/// The members of `map` whose names make them an old and a new value. None is in two pairs.
fn old_and_new(map: Arg<'_>) -> Vec<[(&str, Arg<'_>); 2]> {
    let candidates = map.members().filter(|(_, value)| matches!(value, Arg::Text(_) | Arg::Map(_)));
    let candidates = Vec::from_iter(candidates.map(|member| (words(member.0), member)));
    let mut unpaired: HashMap<_, _> =
        candidates.iter().map(|(words, member)| (words, *member)).collect();
    let mut pairs = Vec::new();
    for (old_words, _) in &candidates {
        if unpaired.contains_key(old_words)
            && let Some(new) = counterparts(old_words).find_map(|words| unpaired.remove(&words))
            && let Some(old) = unpaired.remove(old_words)
        {
            pairs.push([old, new]);
        }
    }
    pairs
}

/// The members of `map` in the order of [`entries`], with none paired.
pub(super) fn shortest_first(map: Arg<'_>) -> Vec<(&str, Arg<'_>)> {
    let mut members = Vec::from_iter(map.members());
    members.sort_by_cached_key(|(name, value)| rank(name, *value));
    members
}

/// Whether `value` fits on a line or two.
pub(super) fn is_short(value: Arg<'_>) -> bool {
    match value {
        Arg::Text(text) | Arg::Number(text) => text.len() <= SHORT && !text.contains('\n'),
        Arg::List(items) => items.is_empty(),
        Arg::Map(members) => members.is_empty(),
        _ => true,
    }
}

/// The lowercase words of a name such as `oldText` or `OLD_TEXT`. A very long name has none.
pub(super) fn words(name: &str) -> Vec<String> {
    if name.len() > MAX_NAME_BYTES {
        return Vec::new();
    }
    name.to_snake_case().split('_').map(str::to_owned).collect()
}

/// The words that the new text's name could have, if `old` are those of an old text's.
fn counterparts(old: &[String]) -> impl Iterator<Item = Vec<String>> {
    OLD_AND_NEW.iter().filter_map(|(old_word, new_word)| {
        let at = old.iter().position(|word| word == old_word)?;
        let mut new = old.to_vec();
        (*new_word).clone_into(new.get_mut(at)?);
        Some(new)
    })
}

/// Whether `before` and `after` look like the ends of a period, of which neither replaces the other.
fn is_period(name: &str, before: &str, after: &str) -> bool {
    let is_time = |text: &str| is_short(Arg::Text(text)) && text.starts_with(char::is_numeric);
    words(name).iter().any(|word| word == "before") && is_time(before) && is_time(after)
}

fn rank(name: &str, value: Arg<'_>) -> usize {
    if name.len() <= SHORT && is_short(value) { 0 } else { name.len() + size(value) }
}

/// A measure of the room that `value` takes.
fn size(value: Arg<'_>) -> usize {
    match value {
        Arg::Text(text) | Arg::Number(text) => ROW_SIZE + text.len(),
        Arg::List(_) => ROW_SIZE + value.items().map(size).sum::<usize>(),
        Arg::Map(_) => {
            ROW_SIZE + value.members().map(|(name, inner)| name.len() + size(inner)).sum::<usize>()
        }
        _ => ROW_SIZE,
    }
}
