//! Canonical JSON for the trust formats: RFC 8785, with each number rounded to six decimals first.

use std::fmt;

use serde::Serialize;

use crate::base::json::Number;
use crate::{Digest, InputError, Json};

/// The canonical text of `json`.
pub fn text(json: &Json) -> Result<String, InputError> {
    let mut text = String::new();
    let write_number = |number: &Number, out: &mut String| {
        let double = six_decimals(number.to_f64());
        if !double.is_finite() {
            return Err(fmt::Error);
        }
        out.push_str(ryu_js::Buffer::new().format(double));
        Ok(())
    };
    json.write(&mut text, &write_number).map_err(|_| InputError::new("a number is too large"))?;
    Ok(text)
}

/// The hash of the canonical text of `value`.
pub fn hash(value: &impl Serialize) -> Result<Digest, InputError> {
    text(&Json::from_serialize(value)?).map(Digest::of)
}

/// Whether `json` loses no digits to rounding, so that its hash covers all of it.
pub fn is_exact(json: &Json) -> bool {
    let members = json.members().map(|(_, value)| value);
    match json {
        Json::Number(_) => text(json).and_then(|text| Json::parse(&text)).as_ref() == Ok(json),
        _ => json.items().iter().chain(members).all(is_exact),
    }
}

/// Rounds to six decimals, with ties away from zero.
///
/// `format!` rounds ties to even, so a tie is nudged outwards first. The only doubles that tie are
/// the odd multiples of 1/128.
fn six_decimals(double: f64) -> f64 {
    let is_a_tie = (double * 64.0).fract().abs() == 0.5;
    let nudged = if is_a_tie { double + 1e-7_f64.copysign(double) } else { double };
    format!("{nudged:.6}").parse().unwrap_or(double)
}
