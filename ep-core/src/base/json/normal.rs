//! The form in which commits and handshakes are hashed: canonical JSON in Unicode NFC, as
//! JavaScript writes it.

use std::fmt::Write as _;

use unicode_normalization::UnicodeNormalization as _;

use super::{Json, Number, canonical_order};
use crate::InputError;
use crate::base::visible::Quoted;

impl Json {
    /// This value with every string and name in NFC, and the names that are array indexes first.
    /// It is an error if two names become one, or if JavaScript would write a number otherwise.
    pub fn normal_text(&self) -> Result<String, InputError> {
        let mut text = String::new();
        write(self, &mut text).map(|()| text)
    }

    /// [`Json::normal_text`], for a value that is decided on as it is. If NFC changed it, one text
    /// would be judged and another signed.
    #[cfg(feature = "api")]
    pub(crate) fn already_normal_text(&self) -> Result<String, InputError> {
        let text = self.normal_text()?;
        if Json::parse(&text)? != *self {
            return Err(InputError::new(
                "its text must be in Unicode NFC, which is the form that is signed",
            ));
        }
        super::Exact::require_storable(&text).map(|()| text)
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
        Json::Number(number) if !survives_a_double(number) => {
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

/// JavaScript's objects list these names first. Any other sorts after them all.
fn as_index(name: &str) -> u32 {
    name.parse().ok().filter(|index: &u32| index.to_string() == name).unwrap_or(u32::MAX)
}

/// In this range, Rust and JavaScript write a double alike.
fn survives_a_double(number: &Number) -> bool {
    let double = number.to_f64();
    number.as_safe_integer().is_some()
        || (1e-6..1e15).contains(&double.abs()) && double.to_string() == number.to_string()
}
