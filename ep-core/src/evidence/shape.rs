//! Helpers that several formats use to read and check the members of a document.

use super::verdict::require;
use crate::base::base64url;
use crate::base::keys::PublicKey;
use crate::{Digest, Json, Timestamp};

/// Checks that the document's `@version` is `version`.
pub(super) fn version(document: &Json, version: &str) -> Result<(), String> {
    require(document.get("@version").is(version), format_args!("`@version` is not {version}"))
}

/// Whether `json` is an object that has every `required` member, and no others except `optional`
/// ones.
pub(super) fn is_closed(json: &Json, required: &[&str], optional: &[&str]) -> bool {
    json.as_object().is_some_and(|members| {
        required.iter().all(|name| members.get(name).is_some())
            && members.iter().all(|(name, _)| required.contains(&name) || optional.contains(&name))
    })
}

/// Whether `json` is a non-empty object.
pub(super) fn has_members(json: &Json) -> bool {
    json.as_object().is_some_and(|members| !members.is_empty())
}

/// Reads a non-empty string.
pub(super) fn name(json: &Json) -> Option<&str> {
    json.as_str().filter(|text| !text.is_empty())
}

/// The value, unless it is absent or `null`.
pub(super) fn given(json: &Json) -> Option<&Json> {
    if json.is_null() { None } else { Some(json) }
}

/// Reads a timestamp string.
pub(super) fn instant(json: &Json) -> Option<Timestamp> {
    json.as_parsed()
}

/// Reads a digest with an optional `sha256:` prefix. A malformed one gives `None`, which callers
/// must not treat as equal to another `None`.
pub(super) fn digest(json: &Json) -> Option<Digest> {
    json.as_parsed()
}

/// Reads a digest with an optional prefix. The prefix and the digits may be in any case.
pub(super) fn loose_digest(json: &Json) -> Option<Digest> {
    Digest::from_loose(json.as_str()?)
}

/// Reads a digest with a required prefix. The prefix and the digits may be in any case.
pub(super) fn prefixed_digest(json: &Json) -> Option<Digest> {
    Digest::from_prefixed(json.as_str()?)
}

/// Reads `sha256:` and 64 lowercase digits.
pub(super) fn strict_digest(json: &Json) -> Option<Digest> {
    Digest::from_strict(json.as_str()?)
}

/// Lowercases `text` and strips any `sha256:` prefix. It is for formats whose hashes need not be
/// valid digests.
pub(super) fn plain_hash(text: &str) -> String {
    let text = text.to_lowercase();
    text.strip_prefix("sha256:").unwrap_or(&text).to_owned()
}

/// An object with exactly the members `names` of `document`. An absent member becomes `null`.
pub(super) fn pick(document: &Json, names: &[&str]) -> crate::base::json::Object {
    names.iter().map(|name| (name, document.get(name).clone())).collect()
}

/// Whether `signature` is a valid Ed25519 signature of `message` under the base64url SPKI `key`.
pub(super) fn is_signed_by(key: &str, message: impl AsRef<[u8]>, signature: &Json) -> bool {
    let (Ok(key), Some(signature)) = (key.parse::<PublicKey>(), signature.as_str()) else {
        return false;
    };
    key.verifies_ed25519(message.as_ref(), signature)
}

pub(super) fn is_ed25519(key: &str) -> bool {
    matches!(key.parse(), Ok(PublicKey::Ed25519(_)))
}

/// A key id: `prefix`, followed by the SHA-256 of the decoded `key`.
pub(super) fn derived_key_id(prefix: &str, key: &str) -> Option<String> {
    Some(format!("{prefix}{}", Digest::of(base64url::decode(key)?).bare()))
}

/// Whether `id` is `prefix` and 64 lowercase hexadecimal digits.
pub(super) fn is_key_id(id: &Json, prefix: &str) -> bool {
    id.as_str().and_then(|id| id.strip_prefix(prefix)).and_then(Digest::from_bare).is_some()
}

/// Limits on the size of a document.
pub(super) struct SizeLimits {
    pub(super) values: usize,
    /// The maximum total length of its strings and member names.
    pub(super) bytes: usize,
}

impl SizeLimits {
    /// Checks the size of `document`. This recurses, so the document's depth must already be
    /// checked.
    pub(super) fn check(&self, document: &Json) -> Result<(), String> {
        let (values, bytes) = measure(document);
        require(values <= self.values, format_args!("it holds more than {} values", self.values))?;
        require(
            bytes <= self.bytes,
            format_args!("it holds more than {} bytes of text", self.bytes),
        )
    }
}

/// The number of values in `json`, and the total length of its strings and member names.
fn measure(json: &Json) -> (usize, usize) {
    let members = json.members();
    let inside = json.items().iter().map(|item| ("", item)).chain(members);
    let mut values = 1;
    let mut bytes = json.as_str().map_or(0, str::len);
    for (name, value) in inside {
        let (more_values, more_bytes) = measure(value);
        values += more_values;
        bytes += name.len() + more_bytes;
    }
    (values, bytes)
}

/// Reads an optional member. Returns `Some(None)` if it is absent, and `None` if it is present,
/// even as `null`, but `read` rejects it.
pub(super) fn optional<'a, T>(
    json: &'a Json,
    name: &str,
    read: impl FnOnce(&'a Json) -> Option<T>,
) -> Option<Option<T>> {
    json.member(name).map_or(Some(None), |value| read(value).map(Some))
}
