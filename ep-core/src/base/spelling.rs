//! Comparison that ignores letter case and Unicode form, so that neither can bypass a rule.

use unicode_normalization::UnicodeNormalization as _;

/// Longer text is only lowercased, because full folding can expand a character 18 times. No name or
/// id is this long.
const MAX_FOLDED_BYTES: usize = 4096;

/// Folds `text` to one letter case and Unicode form, so that `Straße`, `STRASSE` and `ｓtrasse` are
/// equal.
pub(crate) fn caseless(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    if text.len() > MAX_FOLDED_BYTES {
        return text.to_lowercase();
    }
    folded(text).nfkc().collect()
}

/// Whether the two differ at most in letter case and Unicode form. It stops at the first difference.
#[cfg(feature = "gate")]
pub(crate) fn same_caseless(one: &str, other: &str) -> bool {
    if one.is_ascii() && other.is_ascii() {
        return one.eq_ignore_ascii_case(other);
    }
    folded(one).eq(folded(other))
}

fn folded(text: &str) -> impl Iterator<Item = char> {
    let letters = text.nfkd().flat_map(char::to_lowercase);
    letters.flat_map(char::to_uppercase).flat_map(char::to_lowercase)
}
