//! The text in which commits and handshakes are hashed.
//!
//! It is canonical JSON in Unicode NFC, with members ordered and numbers written as JavaScript
//! does.

use std::fmt::Write as _;

use unicode_normalization::UnicodeNormalization as _;

use super::{Json, Number, canonical_order};
use crate::InputError;
use crate::base::visible::Quoted;

impl Json {
    /// Serializes this value with every string and name in NFC, and names that are array indexes
    /// first.
    ///
    /// Fails if two names become equal, or if JavaScript would write one of the numbers
    /// differently.
    pub fn normal_text(&self) -> Result<String, InputError> {
        let mut text = String::new();
        write(self, &mut text)?;
        Ok(text)
    }

    /// Like [`Json::normal_text`], but fails unless the value is already in NFC. Otherwise the gate
    /// would decide on one text and sign another.
    #[cfg(feature = "api")]
    pub(crate) fn already_normal_text(&self) -> Result<String, InputError> {
        let text = self.normal_text()?;
        if Json::parse(&text)? != *self {
            return Err(InputError::new(
                "its text must be in Unicode NFC, which is the form that is signed",
            ));
        }
        super::Exact::require_storable(&text)?;
        Ok(text)
    }
}

fn write(value: &Json, text: &mut String) -> Result<(), InputError> {
    let comma = |index| if index == 0 { "" } else { "," };
    match value {
        Json::Array(items) => {
            text.push('[');
            for (index, item) in items.iter().enumerate() {
                text.push_str(comma(index));
                write(item, text)?;
            }
            text.push(']');
        }
        Json::Object(members) => {
            let mut members = Vec::from_iter(
                members.iter().map(|(name, value)| (String::from_iter(name.nfc()), value)),
            );
            members.sort_by(|(a, _), (b, _)| {
                as_index(a).cmp(&as_index(b)).then(canonical_order(a, b))
            });
            if let Some([(name, _), _]) = members.array_windows().find(|[(a, _), (b, _)]| a == b) {
                let name = format!("{name:.100}");
                return Err(InputError::new(format!(
                    "two names are {} in Unicode NFC",
                    Quoted(&name)
                )));
            }
            text.push('{');
            for (index, (name, value)) in members.into_iter().enumerate() {
                let _ = write!(text, "{}{}:", comma(index), Json::from(name));
                write(value, text)?;
            }
            text.push('}');
        }
        Json::Number(number) if !is_same_in_javascript(number) => {
            return Err(InputError::new(
                "a number here is 0, or from 0.000001 to 2^53 in size with at most 15 digits; give any other as text",
            ));
        }
        Json::String(string) => {
            text.push_str(&Json::from(String::from_iter(string.nfc())).to_string())
        }
        plain => text.push_str(&plain.to_string()),
    }
    Ok(())
}

/// A sort key that puts names that are array indexes first, in numeric order, as JavaScript objects
/// do.
fn as_index(name: &str) -> u32 {
    name.parse().ok().filter(|index: &u32| index.to_string() == name).unwrap_or(u32::MAX)
}

/// Whether JavaScript would write `number` with the same digits. Within the range tested here, Rust
/// and JavaScript format a double identically.
fn is_same_in_javascript(number: &Number) -> bool {
    let double = number.to_f64();
    number.as_safe_integer().is_some()
        || (1e-6..1e15).contains(&double.abs()) && double.to_string() == number.to_string()
}
