//! Tests of a document's shape that several formats share.

use super::verdict::require;
use crate::base::base64url;
use crate::base::keys::PublicKey;
use crate::{Digest, Json, Timestamp};

pub(super) fn version(document: &Json, version: &str) -> Result<(), String> {
    require(document.get("@version").is(version), format_args!("`@version` is not {version}"))
}

/// Whether `json` is an object with all of `required`, and nothing else but `optional`.
pub(super) fn is_closed(json: &Json, required: &[&str], optional: &[&str]) -> bool {
    json.as_object().is_some_and(|members| {
        required.iter().all(|name| members.get(name).is_some())
            && members.iter().all(|(name, _)| required.contains(&name) || optional.contains(&name))
    })
}

pub(super) fn has_members(json: &Json) -> bool {
    json.as_object().is_some_and(|members| !members.is_empty())
}

/// A string that is not empty.
pub(super) fn name(json: &Json) -> Option<&str> {
    json.as_str().filter(|text| !text.is_empty())
}

/// The value, unless it is absent or `null`.
pub(super) fn given(json: &Json) -> Option<&Json> {
    (!json.is_null()).then_some(json)
}

pub(super) fn instant(json: &Json) -> Option<Timestamp> {
    json.as_parsed()
}

/// The protocol's ordinary digest. One that is malformed equals nothing, itself included.
pub(super) fn digest(json: &Json) -> Option<Digest> {
    json.as_parsed()
}

pub(super) fn loose_digest(json: &Json) -> Option<Digest> {
    Digest::from_loose(json.as_str()?)
}

pub(super) fn prefixed_digest(json: &Json) -> Option<Digest> {
    Digest::from_prefixed(json.as_str()?)
}

pub(super) fn strict_digest(json: &Json) -> Option<Digest> {
    Digest::from_strict(json.as_str()?)
}

/// Text in lowercase, less any `sha256:`, for the formats that do not ask for it to be a digest.
pub(super) fn plain_hash(text: &str) -> String {
    let text = text.to_lowercase();
    text.strip_prefix("sha256:").unwrap_or(&text).to_owned()
}

/// An object of exactly these members of `document`. One that is absent is signed as `null`.
pub(super) fn pick(document: &Json, names: &[&str]) -> crate::base::json::Object {
    names.iter().map(|name| (name, document.get(name).clone())).collect()
}

/// Whether `signature` is that of `message` by the Ed25519 key that the text `key` spells.
pub(super) fn signs(key: &str, message: impl AsRef<[u8]>, signature: &Json) -> bool {
    let (Ok(key), Some(signature)) = (key.parse::<PublicKey>(), signature.as_str()) else {
        return false;
    };
    key.verifies_ed25519(message.as_ref(), signature)
}

pub(super) fn is_ed25519(key: &str) -> bool {
    matches!(key.parse(), Ok(PublicKey::Ed25519(_)))
}

/// `prefix` and the hash of the bytes that the text `key` spells.
pub(super) fn derived_key_id(prefix: &str, key: &str) -> Option<String> {
    Some(format!("{prefix}{}", Digest::of(base64url::decode(key)?).bare()))
}

/// Whether `id` is `prefix` and 64 lowercase hexadecimal digits.
pub(super) fn is_key_id(id: &Json, prefix: &str) -> bool {
    id.as_str().and_then(|id| id.strip_prefix(prefix)).and_then(Digest::from_bare).is_some()
}

/// How large a document may be.
pub(super) struct Bounds {
    pub(super) values: usize,
    /// Of strings and member names together.
    pub(super) bytes: usize,
}

impl Bounds {
    /// `document` must already be held to the depth limit.
    pub(super) fn check(&self, document: &Json) -> Result<(), String> {
        let (values, bytes) = measure(document);
        require(values <= self.values, format_args!("it holds more than {} values", self.values))?;
        require(
            bytes <= self.bytes,
            format_args!("it holds more than {} bytes of text", self.bytes),
        )
    }
}

fn measure(json: &Json) -> (usize, usize) {
    let members = json.members();
    let inside = json.items().iter().map(|item| ("", item)).chain(members);
    inside.fold((1, json.as_str().map_or(0, str::len)), |(values, bytes), (name, value)| {
        let (more_values, more_bytes) = measure(value);
        (values + more_values, bytes + name.len() + more_bytes)
    })
}

/// `None` if the member is there, even as `null`, and `read` refuses it.
pub(super) fn optional<'a, T>(
    json: &'a Json,
    name: &str,
    read: impl FnOnce(&'a Json) -> Option<T>,
) -> Option<Option<T>> {
    json.member(name).map_or(Some(None), |value| read(value).map(Some))
}
