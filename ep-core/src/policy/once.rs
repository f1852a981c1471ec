//! Normalises `once` values, so that near spellings compare equal.

use crate::Json;
use crate::base::spelling::caseless;
use crate::base::visible::is_hidden;

/// Normalises a `once` value by removing the differences that a tool might ignore: letter case,
/// Unicode form, spaces and invisible characters, the spelling of a number or a UUID, and quotes or
/// a list around a single value.
pub(crate) fn fold(value: &str) -> String {
    // JSON is tried first, since folding its text would also change its escapes.
    let is_json = value.trim_start().starts_with(['[', '"']);
    if is_json && let Ok(json) = Json::parse(value) {
        return fold_json(&json);
    }
    let visible = value.replace(|each: char| is_hidden(each) && !each.is_whitespace(), "");
    let spaced = Vec::from_iter(visible.split_whitespace()).join(" ");
    let text = unwrapped(&caseless(&spaced)).to_owned();
    match uuid::Uuid::try_parse(&text) {
        Ok(uuid) => uuid.to_string(),
        Err(_) => as_number(&text).unwrap_or(text),
    }
}

/// `text` without the quotes and brackets around it, as in Python's `['p_1']` and `('p_1',)`.
fn unwrapped(mut text: &str) -> &str {
    const PAIRS: [(char, char); 5] = [('\'', '\''), ('"', '"'), ('`', '`'), ('[', ']'), ('(', ')')];
    while let Some(inner) =
        PAIRS.iter().find_map(|(open, close)| text.strip_prefix(*open)?.strip_suffix(*close))
    {
        text = inner.trim().trim_end_matches(',');
    }
    text
}

fn fold_json(json: &Json) -> String {
    match json {
        Json::String(text) => fold(text),
        Json::Array(items) => match items.as_slice() {
            [only] => fold_json(only),
            parts => Json::from_iter(parts.iter().map(fold_json)).to_string(),
        },
        other => other.to_string(),
    }
}

/// The canonical spelling of a decimal number, which may be written `+012.50`, `.5` or `12.`.
fn as_number(text: &str) -> Option<String> {
    let sign = if text.starts_with('-') { "-" } else { "" };
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (digits, exponent) = unsigned.split_once('e').unwrap_or((unsigned, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let all_digits = [whole, fraction].concat();
    if all_digits.is_empty() || !all_digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let whole = match whole.trim_start_matches('0') {
        "" => "0",
        significant => significant,
    };
    Some(Json::parse(&format!("{sign}{whole}.{fraction}0e{exponent}")).ok()?.to_string())
}
