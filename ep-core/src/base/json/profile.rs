//! The number profile: the subset of JSON that may be signed.
//!
//! A value is in the profile if it is at most 64 deep, and every number, read as a double, is an
//! integer of at most 2^53 - 1. Only such values have a canonical form that all verifiers agree on.

use std::borrow::Cow;

use super::{Json, MAX_DEPTH};
use crate::base::visible::Quoted;
use crate::{Digest, InputError};

impl Json {
    /// Checks that this value is in the number profile, and rounds its numbers as a double-based
    /// parser would. It copies the value only if a number needs rounding.
    pub fn in_profile(&self) -> Result<Cow<'_, Self>, InputError> {
        if !self.needs_rounding(MAX_DEPTH)? {
            return Ok(Cow::Borrowed(self));
        }
        let mut rounded = self.clone();
        rounded.round()?;
        Ok(Cow::Owned(rounded))
    }

    /// The bytes that a signature on this value covers, if it is in the profile.
    pub fn signed_text(&self) -> Option<String> {
        self.in_profile().ok().map(|value| value.canonical())
    }

    /// The digest of [`Json::signed_text`].
    pub fn digest(&self) -> Option<Digest> {
        self.signed_text().map(Digest::of)
    }

    /// Whether any number is not a safe integer. Fails if the value nests deeper than `room`.
    fn needs_rounding(&self, room: usize) -> Result<bool, InputError> {
        let inner = |any, value: &Self| Ok(any | value.needs_rounding(room - 1)?);
        match self {
            Self::Array(_) | Self::Object(_) if room == 0 => {
                Err(InputError::new(format!("nested more than {MAX_DEPTH} deep")))
            }
            Self::Array(items) => items.iter().try_fold(false, inner),
            Self::Object(members) => members.iter().try_fold(false, |any, (_, v)| inner(any, v)),
            Self::Number(number) => Ok(number.as_safe_integer().is_none()),
            Self::Null | Self::Bool(_) | Self::String(_) => Ok(false),
        }
    }

    fn round(&mut self) -> Result<(), InputError> {
        match self {
            Self::Number(number) => *number = number.to_profile()?,
            Self::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    item.round().map_err(|error| error.within(index))?;
                }
            }
            Self::Object(members) => {
                for (name, value) in members.iter_mut() {
                    value.round().map_err(|error| error.within(Quoted(name)))?;
                }
            }
            Self::Null | Self::Bool(_) | Self::String(_) => {}
        }
        Ok(())
    }
}
