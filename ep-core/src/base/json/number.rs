//! JSON numbers of any size and precision, each with one canonical text.

use std::fmt;

use crate::InputError;

/// 2^53 - 1. Above this, a double cannot represent every integer.
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

/// The largest power of ten that a number may have, positive or negative.
const MAX_SCALE: u64 = 999_999_999;

/// A number is written without an exponent unless that would take more zeros than this.
const MAX_PADDING: usize = 30;

/// A decimal number of any size and precision. `40`, `40.0` and `4e1` are the same number.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Number(Repr);

#[derive(Debug, Clone, PartialEq, Eq)]
enum Repr {
    SafeInteger(i64),
    /// The canonical text of any other number.
    Other(Box<str>),
}

impl Number {
    /// Builds a number from the parts of a valid JSON literal. `None` if its power of ten exceeds
    /// [`MAX_SCALE`].
    pub(super) fn from_parts(
        negative: bool,
        whole: &str,
        fraction: &str,
        exponent: i64,
    ) -> Option<Self> {
        if fraction.is_empty()
            && exponent == 0
            && whole.len() <= 15
            && let Ok(integer) = whole.parse::<i64>()
        {
            return Some(Self(Repr::SafeInteger(if negative { -integer } else { integer })));
        }
        let digits = [whole, fraction].concat();
        let trimmed = digits.trim_end_matches('0');
        let scale = exponent.saturating_add(whole.len() as i64 - trimmed.len() as i64);
        let significant = trimmed.trim_start_matches('0');
        if significant.is_empty() {
            return Some(Self(Repr::SafeInteger(0)));
        }
        if scale.unsigned_abs() > MAX_SCALE {
            return None;
        }
        let sign = if negative { "-" } else { "" };
        Some(Self::from_canonical(format!("{sign}{}", format_scaled(significant, scale))))
    }

    fn from_canonical(text: String) -> Self {
        match text.parse::<i64>() {
            Ok(integer) if integer.unsigned_abs() <= MAX_SAFE_INTEGER => {
                Self(Repr::SafeInteger(integer))
            }
            _ => Self(Repr::Other(text.into())),
        }
    }

    /// The value, if it is an integer that every JSON parser reads exactly.
    pub fn as_safe_integer(&self) -> Option<i64> {
        match self.0 {
            Repr::SafeInteger(integer) => Some(integer),
            Repr::Other(_) => None,
        }
    }

    /// The nearest double, which is infinite past that type's range.
    pub fn to_f64(&self) -> f64 {
        match &self.0 {
            Repr::SafeInteger(integer) => *integer as f64,
            Repr::Other(text) => text.parse().unwrap_or(f64::NAN),
        }
    }

    /// Rounds to the nearest double. Fails unless that is a safe integer, as the number profile
    /// requires.
    pub(crate) fn to_profile(&self) -> Result<Self, InputError> {
        let double = self.to_f64();
        if double.fract() == 0.0 && double.abs() <= MAX_SAFE_INTEGER as f64 {
            return Ok(Self(Repr::SafeInteger(double as i64)));
        }
        Err(InputError::new("a signed number must be an integer of at most 2^53 - 1"))
    }
}

/// Formats `digits` × 10^`scale`. `digits` must not begin or end with a zero.
fn format_scaled(digits: &str, scale: i64) -> String {
    let shift = scale.unsigned_abs() as usize;
    if scale >= 0 && shift <= MAX_PADDING {
        format!("{digits}{}", "0".repeat(shift))
    } else if scale < 0 && shift < digits.len() {
        let (whole, fraction) = digits.split_at(digits.len() - shift);
        format!("{whole}.{fraction}")
    } else if scale < 0 && shift - digits.len() <= MAX_PADDING {
        format!("0.{}{digits}", "0".repeat(shift - digits.len()))
    } else {
        format!("{digits}e{scale}")
    }
}

impl From<u64> for Number {
    fn from(count: u64) -> Self {
        Self::from_canonical(count.to_string())
    }
}

impl From<i64> for Number {
    fn from(integer: i64) -> Self {
        Self::from_canonical(integer.to_string())
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Repr::SafeInteger(integer) => integer.fmt(f),
            Repr::Other(text) => f.write_str(text),
        }
    }
}
