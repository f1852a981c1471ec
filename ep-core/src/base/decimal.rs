//! Exact comparison of decimal numbers that are given as text.

use std::cmp::Ordering;

/// A decimal string, `-?(0|[1-9][0-9]*)(\.[0-9]+)?`, compared exactly at any length.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Decimal<'a> {
    negative: bool,
    whole: &'a str,
    /// The digits after the point, without trailing zeros.
    fraction: &'a str,
}

impl<'a> Decimal<'a> {
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        let magnitude = text.strip_prefix('-').unwrap_or(text);
        let (whole, fraction) = magnitude.split_once('.').unwrap_or((magnitude, "0"));
        let digits = |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit());
        if !digits(whole) || !digits(fraction) || whole.len() > 1 && whole.starts_with('0') {
            return None;
        }
        let fraction = fraction.trim_end_matches('0');
        let negative = text.starts_with('-') && (whole, fraction) != ("0", "");
        Some(Self { negative, whole, fraction })
    }

    /// Parses a decimal that has no minus sign.
    pub(crate) fn unsigned(text: &'a str) -> Option<Self> {
        if text.starts_with('-') { None } else { Self::parse(text) }
    }

    /// The absolute value times 10^`places`, if that is an integer that fits in a `u128`.
    pub(crate) fn scaled(self, places: usize) -> Option<u128> {
        let Self { whole, fraction, .. } = self;
        if fraction.len() > places {
            return None;
        }
        format!("{whole:.40}{fraction:0<places$}").parse().ok()
    }
}

impl Ord for Decimal<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        let size = |number: &Self| (number.whole.len(), number.whole, number.fraction);
        match (self.negative, other.negative) {
            (false, false) => size(self).cmp(&size(other)),
            (true, true) => size(other).cmp(&size(self)),
            (negative, other_negative) => other_negative.cmp(&negative),
        }
    }
}

impl PartialOrd for Decimal<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
