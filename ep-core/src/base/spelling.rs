//! Comparing text as a lenient program would, so that a respelling is no way round a rule.

use unicode_normalization::UnicodeNormalization as _;

/// No name or id is longer, and full folding of some characters multiplies their length by 18.
const MAX_FOLDED_BYTES: usize = 4096;

/// `text` in one letter case and one Unicode form, so that `Straße`, `STRASSE` and `ｓtrasse` are equal.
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
