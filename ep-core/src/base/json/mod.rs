//! JSON that is parsed strictly, never rounded, and written in one canonical form.
//!
//! [`Json::parse`] refuses what parsers disagree on: duplicate names, lone surrogates, trailing
//! text and deep nesting. `Display` writes sorted members with no whitespace. For a value in the
//! protocol's integer-only profile ([`Json::in_profile`]) that text is RFC 8785.

mod convert;
mod normal;
mod number;
mod object;
mod profile;
mod read;
mod write;

use std::str::FromStr;

pub use convert::Exact;
pub(crate) use convert::parse_settings;
pub use number::Number;
pub use object::Object;
pub(crate) use object::canonical_order;

use crate::{InputError, InputKind};

/// The most arrays and objects that may be nested.
pub const MAX_DEPTH: usize = 64;

/// The maximum number of values in one text. It bounds memory, since a parsed value is larger than
/// its text.
pub const MAX_VALUES: usize = 2_000_000;

/// A JSON value. Two values are equal when their canonical texts are.
#[derive(Debug, Clone, PartialEq, Eq)]
#[expect(missing_docs, reason = "JSON's own six kinds")]
pub enum Json {
    Null,
    Bool(bool),
    Number(Number),
    String(compact_str::CompactString),
    Array(Vec<Json>),
    Object(Object),
}

impl Json {
    /// Reads exactly one value. An error gives the line and the column.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        read::document(text).map_err(|error| error.with_kind(InputKind::Json))
    }

    /// How many containers are nested at the deepest point.
    pub fn depth(&self) -> usize {
        match self {
            Self::Array(items) => 1 + items.iter().map(Self::depth).max().unwrap_or(0),
            Self::Object(members) => 1 + members.iter().map(|(_, v)| v.depth()).max().unwrap_or(0),
            _ => 0,
        }
    }

    /// The member `name`, or `Null` if this is not an object or has no such member.
    pub fn get(&self, name: &str) -> &Self {
        self.member(name).unwrap_or(&Self::Null)
    }

    /// The member `name`. Unlike [`Json::get`], this distinguishes an absent member from `null`.
    pub fn member(&self, name: &str) -> Option<&Self> {
        self.as_object()?.get(name)
    }

    /// A copy of this object without the members `names`. Any other value is copied whole.
    #[must_use]
    pub fn without(&self, names: &[&str]) -> Self {
        let Some(members) = self.as_object() else { return self.clone() };
        let kept = members.iter().filter(|(name, _)| !names.contains(name));
        Self::Object(kept.map(|(name, value)| (name, value.clone())).collect())
    }

    /// Whether this is `null`.
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The text, if this is a string.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// Parses a string value as a `T`. `None` if this is not a string, or does not parse.
    pub fn as_parsed<T: FromStr>(&self) -> Option<T> {
        self.as_str()?.parse().ok()
    }

    /// The value, if this is an integer from 0 to 2^53 - 1.
    pub fn as_u64(&self) -> Option<u64> {
        match self {
            Self::Number(number) => number.as_safe_integer()?.try_into().ok(),
            _ => None,
        }
    }

    /// The nearest double, if this is a number.
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(number.to_f64()),
            _ => None,
        }
    }

    /// Whether this is the string `text`.
    pub fn is(&self, text: &str) -> bool {
        self.as_str() == Some(text)
    }

    /// Whether this is the boolean `true`. Truthy values such as `1` do not count.
    pub fn is_true(&self) -> bool {
        matches!(self, Self::Bool(true))
    }

    /// The items of an array. Empty for any other kind of value.
    pub fn items(&self) -> &[Self] {
        self.as_array().unwrap_or_default()
    }

    /// The members of an object, in canonical order. Empty for any other kind of value.
    pub fn members(&self) -> impl Iterator<Item = (&str, &Self)> {
        self.as_object().into_iter().flat_map(Object::iter)
    }

    /// The items, if this is an array.
    pub fn as_array(&self) -> Option<&[Self]> {
        match self {
            Self::Array(items) => Some(items),
            _ => None,
        }
    }

    /// The members, if this is an object.
    pub fn as_object(&self) -> Option<&Object> {
        match self {
            Self::Object(members) => Some(members),
            _ => None,
        }
    }
}

impl FromStr for Json {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        Self::parse(text)
    }
}

/// The length of the longest prefix of `text` that needs no escaping in a JSON string.
#[inline]
fn plain_prefix(text: &str) -> usize {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    // Tests eight bytes at once. The lowest bit set in the result marks the first byte below
    // `limit`.
    let below =
        |word: u64, limit: u8| word.wrapping_sub(EACH * u64::from(limit)) & !word & (EACH << 7);
    let equal = |word: u64, byte: u8| below(word ^ (EACH * u64::from(byte)), 1);
    let (words, tail) = text.as_bytes().as_chunks();
    for (index, word) in words.iter().map(|word| u64::from_le_bytes(*word)).enumerate() {
        let special = below(word, b' ') | equal(word, b'"') | equal(word, b'\\');
        if special != 0 {
            return 8 * index + special.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len() + tail.iter().take_while(|byte| !matches!(byte, b'"' | b'\\' | ..b' ')).count()
}
