//! JSON with one meaning: strictly read, never rounded, written in one canonical form.
//!
//! [`Json::parse`] refuses what parsers disagree on: duplicate names, lone surrogates, trailing
//! text and deep nesting. `Display` writes sorted members with no whitespace. For a value in the
//! protocol's integer-only profile ([`Json::into_profile`]) that text is RFC 8785.

mod convert;
mod number;
mod object;
mod read;
mod write;

use std::str::FromStr;

pub use number::Number;
pub use object::Object;

use crate::InputError;
use crate::visible::Quoted;

/// The most arrays and objects that may be nested.
pub const MAX_DEPTH: usize = 64;

/// A JSON value. Two values are equal when their canonical texts are.
#[derive(Debug, Clone, PartialEq, Eq)]
#[expect(missing_docs, reason = "JSON's own six kinds")]
pub enum Json {
    Null,
    Bool(bool),
    Number(Number),
    String(String),
    Array(Vec<Json>),
    Object(Object),
}

impl Json {
    /// Reads exactly one value. An error gives the line and the column.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        read::document(text)
    }

    /// Holds every number to the profile of signed material: read as a double, it must be an
    /// integer of at most 2^53 - 1.
    pub fn into_profile(mut self) -> Result<Self, InputError> {
        self.round_to_profile()?;
        Ok(self)
    }

    fn round_to_profile(&mut self) -> Result<(), InputError> {
        match self {
            Self::Number(number) => *number = number.to_profile()?,
            Self::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    item.round_to_profile().map_err(|error| error.within(index))?;
                }
            }
            Self::Object(members) => {
                for (name, value) in members.iter_mut() {
                    value.round_to_profile().map_err(|error| error.within(Quoted(name)))?;
                }
            }
            Self::Null | Self::Bool(_) | Self::String(_) => {}
        }
        Ok(())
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

    /// The member `name`, for when absent and `null` differ.
    pub fn member(&self, name: &str) -> Option<&Self> {
        self.as_object()?.get(name)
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

    /// What the text spells, if this is a string that reads as a `T`.
    pub fn as_parsed<T: FromStr>(&self) -> Option<T> {
        self.as_str()?.parse().ok()
    }

    /// The count, if this is an integer from 0 to 2^53 - 1.
    pub fn as_u64(&self) -> Option<u64> {
        match self {
            Self::Number(number) => number.as_safe_integer()?.try_into().ok(),
            _ => None,
        }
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
