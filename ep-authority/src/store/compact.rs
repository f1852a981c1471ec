//! The stored form of a request's JSON, in which a short code stands for each fixed phrase.
//!
//! Two thirds of a request's record and ledger entries are member names and constants. A compression
//! library would save about as much as this, but would also hide users' text from an operator who
//! searches the database to check an erasure.
//!
//! JSON has no raw control characters, so a text without codes is its own stored form.

use std::borrow::Cow;
use std::sync::LazyLock;

use super::Result;
use crate::Unavailable;

/// Begins a code. The next character is [`FIRST_CODE`] plus the phrase's index.
const ESCAPE: char = '\u{1}';
const FIRST_CODE: u8 = b'0';
/// Stands for the request's action, in a ledger entry that shares it with an earlier one.
pub(super) const ACTION: &str = "\u{2}";
/// A longer text is stored as it is. It is mostly arguments, which hold none of the phrases.
const MAX_BYTES: usize = 8 << 10;

/// This list is part of the stored format, so it must never change. It is sorted, each phrase begins
/// with a quote and has at least eight bytes, and none begins another.
const PHRASES: [&str; 50] = [
    r#"","action":""#,
    r#"","action_key":"sha256:"#,
    r#"","action_type":""#,
    r#"","agent":""#,
    r#"","authorization":{"consumed_at":"20"#,
    r#"","canonical_action":"#,
    r#"","decision":"allow","matches":false,"problem":null}"#,
    r#"","decision":"allow","matches":true,"problem":null}"#,
    r#"","decision":"deny","matches":false,"problem":null}"#,
    r#"","decision":"signoff","matches":false,"problem":null}"#,
    r#"","decision":"signoff","matches":true,"problem":null}"#,
    r#"","earlier_runs":[],"expires_at":"20"#,
    r#"","expires_at":"20"#,
    r#"","findings":[{"rule":""#,
    r#"","initiator":""#,
    r#"","kind":"consumed","previous":"#,
    r#"","kind":"outcome","outcome":"succeeded","previous":"#,
    r#"","kind":"requested","policy_hash":"sha256:"#,
    r#"","lease_until":"20"#,
    r#"","link":null,"expires_at":"20"#,
    r#"","outcome":"succeeded","settled_at":"20"#,
    r#"","outcome":null,"settled_at":null,"reported":false,"repeatable":false,"retried_as":null}},"last_entry":"#,
    r#"","parameters":"#,
    r#"","policy_id":"ep:policy","required_approvals":0,"rules":[""#,
    r#"","receipt_entry":"#,
    r#"","reported":true,"repeatable":false,"retried_as":null}},"last_entry":"#,
    r#"","reported":true,"repeatable":true,"retried_as":null}},"last_entry":"#,
    r#"","request":"tr_"#,
    r#"","requested_at":"20"#,
    r#"","required_approvals":0,"rules":[""#,
    r#"","salt":""#,
    r#"","seq":"#,
    r#"","signoff_required":false,"status":"consumed"},"claim":{"action_hash":"sha256:"#,
    r#"","terms":{"policy_hash":"sha256:"#,
    r#""],"once_folded":["sha256:"#,
    r#""],"salt":""#,
    r#""]},"created_at":"20"#,
    r#""action":{"action_type":""#,
    r#""action":{"id":"tr_"#,
    r#""at":"20"#,
    r#""earlier_runs":[],"enforcement_mode":"enforce","outcome":"allow","policy_hash":"sha256:"#,
    r#""note":null,"lease":"sha256:"#,
    r#""once":["sha256:"#,
    r#""policy_id":"ep:policy","request_id":"tr_"#,
    r#""protocol_version":"EP-CORE-v1.0","receipt_id":"tr_"#,
    r#""request":"tr_"#,
    r#""requirements":[],"doubts":[]},"approvals":[],"state":{"consumed":{"consumed_at":"20"#,
    r#""source":"holder"}"#,
    r#""},"action_hash":"sha256:"#,
    r#""},"at":"20"#,
];

/// The stored form of the JSON `text`.
pub(super) fn compact(text: String) -> String {
    if text.len() > MAX_BYTES {
        return text;
    }
    let mut stored = String::with_capacity(text.len());
    // `text` up to `done` has been stored.
    let mut done = 0;
    let mut rest = text.as_bytes();
    while let Some(quote) = memchr::memchr(b'"', rest) {
        let at = text.len() - rest.len() + quote;
        let mut next = at + 1;
        if let Some((index, phrase)) = rest.get(quote..).and_then(phrase_at) {
            stored += text.get(done..at).unwrap_or_default();
            stored.extend([ESCAPE, char::from(FIRST_CODE + index as u8)]);
            done = at + phrase.len();
            next = done;
        }
        rest = text.as_bytes().get(next..).unwrap_or_default();
    }
    stored + text.get(done..).unwrap_or_default()
}

/// The phrase that `text` begins with, and its index.
fn phrase_at(text: &[u8]) -> Option<(usize, &'static str)> {
    // Comparing the first eight bytes as one number rules out nearly every phrase.
    static STARTS: LazyLock<[Option<u64>; PHRASES.len()]> =
        LazyLock::new(|| PHRASES.map(|phrase| start_of(phrase.as_bytes())));
    fn start_of(text: &[u8]) -> Option<u64> {
        text.first_chunk().map(|start| u64::from_be_bytes(*start))
    }

    let start = start_of(text);
    let first = STARTS.partition_point(|other| *other < start);
    (first..)
        .take_while(|index| STARTS.get(*index) == Some(&start))
        .filter_map(|index| Some((index, *PHRASES.get(index)?)))
        .find(|(_, phrase)| text.starts_with(phrase.as_bytes()))
}

/// The inverse of [`compact`].
pub(super) fn expand(stored: &str) -> Result<Cow<'_, str>> {
    let Some((start, coded)) = stored.split_once(ESCAPE) else { return Ok(stored.into()) };
    let mut text = String::with_capacity(3 * stored.len()) + start;
    for part in coded.split(ESCAPE) {
        let index = part.bytes().next().and_then(|code| code.checked_sub(FIRST_CODE));
        let phrase = index.and_then(|index| PHRASES.get(usize::from(index)));
        let (phrase, rest) = phrase
            .zip(part.get(1..))
            .ok_or_else(|| Unavailable::corrupt("a record is unreadable"))?;
        text.extend([*phrase, rest]);
    }
    Ok(text.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_phrase_is_found_and_restored() {
        for phrase in PHRASES {
            let text = format!("é{phrase}x");
            let stored = compact(text.clone());
            assert_eq!(stored.chars().count(), 4, "{phrase}");
            assert_eq!(expand(&stored).unwrap(), text);
        }
    }

    #[test]
    fn any_mix_of_phrases_and_their_parts_is_restored() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let parts = (0..6).map(|_| {
                let phrase = random.choice(PHRASES).unwrap();
                phrase.get(random.usize(..3)..phrase.len() - random.usize(..2)).unwrap()
            });
            let text = String::from_iter(parts);
            assert_eq!(expand(&compact(text.clone())).unwrap(), text);
        }
    }

    #[test]
    fn an_unknown_code_is_an_error() {
        for stored in ["\u{1}", "\u{1}~", "\u{1}é", "\u{1} "] {
            assert!(expand(stored).is_err(), "{stored:?}");
        }
    }
}
