//! SHA-2 digests and their text forms.

use std::fmt;
use std::str::FromStr;

use sha2::{Digest as _, Sha256, Sha384, Sha512};

use crate::{InputError, Json};

/// A SHA-256 value, written `sha256:` and 64 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    /// Hashes bytes.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// Hashes a value's canonical text.
    pub fn of_json(value: &Json) -> Self {
        Self::of(value.canonical())
    }

    /// The hexadecimal digits without the `sha256:` prefix, as Merkle paths hold them.
    pub fn bare(&self) -> String {
        const_hex::encode(self.0)
    }

    /// Reads exactly 64 lowercase digits.
    pub fn from_bare(text: &str) -> Option<Self> {
        let digest: Self = text.parse().ok()?;
        let is_bare = const_hex::Buffer::<32>::new().format(&digest.0) == text;
        is_bare.then_some(digest)
    }

    /// Reads exactly what `Display` writes.
    pub fn from_strict(text: &str) -> Option<Self> {
        Self::from_bare(text.strip_prefix("sha256:")?)
    }

    /// Reads the prefix and the digits, both in any case.
    pub fn from_prefixed(text: &str) -> Option<Self> {
        Self::from_strict(&text.to_ascii_lowercase())
    }

    /// As [`Digest::from_prefixed`], with the prefix optional.
    pub fn from_loose(text: &str) -> Option<Self> {
        text.to_ascii_lowercase().parse().ok()
    }
}

/// Accepts an optional `sha256:` prefix, and digits in either case.
impl FromStr for Digest {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let bytes = unhex(text.strip_prefix("sha256:").unwrap_or(text));
        bytes.map(Self).ok_or_else(|| InputError::new("a digest is 64 hexadecimal digits"))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("sha256:")?;
        f.write_str(const_hex::Buffer::<32>::new().format(&self.0))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

crate::base::macros::serde_as_text!(Digest);

/// Decodes exactly `2 × N` hexadecimal digits. The length check rejects the `0x` prefix that
/// `const_hex` accepts.
pub(crate) fn unhex<const N: usize>(text: &str) -> Option<[u8; N]> {
    if text.len() != 2 * N {
        return None;
    }
    const_hex::decode_to_array(text).ok()
}

/// A digest by any of the three SHA-2 functions that time-stamps use.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sha2Digest {
    pub(crate) function: Sha2,
    pub(crate) bytes: Vec<u8>,
}

impl Sha2Digest {
    /// Like `FromStr`, except that text without a label such as `sha384:` must be SHA-256.
    pub fn labelled(text: &str) -> Option<Self> {
        text.parse().ok().filter(|hash: &Self| text.contains(':') || hash.function == Sha2::S256)
    }
}

impl From<Digest> for Sha2Digest {
    fn from(digest: Digest) -> Self {
        Self { function: Sha2::S256, bytes: digest.0.to_vec() }
    }
}

/// Accepts either case. The length selects the hash function, and a label, if present, must agree.
impl FromStr for Sha2Digest {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let (label, digits) = match text.split_once(':') {
            Some((label, digits)) => (Some(label), digits),
            None => (None, text),
        };
        let bytes = (unhex::<32>(digits).map(Vec::from))
            .or(unhex::<48>(digits).map(Vec::from))
            .or(unhex::<64>(digits).map(Vec::from))
            .unwrap_or_default();
        let function = Sha2::of_length(bytes.len()).filter(|function| {
            label.is_none_or(|label| label.eq_ignore_ascii_case(function.label()))
        });
        function.map(|function| Self { function, bytes }).ok_or_else(|| {
            InputError::new("a digest is `sha256:`, `sha384:` or `sha512:` and all its hex digits")
        })
    }
}

impl fmt::Display for Sha2Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.function.label(), const_hex::encode(&self.bytes))
    }
}

crate::base::macros::serde_as_text!(Sha2Digest);

/// A hash function of the SHA-2 family.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sha2 {
    S256,
    S384,
    S512,
}

impl Sha2 {
    pub(crate) fn of_length(bytes: usize) -> Option<Self> {
        match bytes {
            32 => Some(Self::S256),
            48 => Some(Self::S384),
            64 => Some(Self::S512),
            _ => None,
        }
    }

    pub(crate) fn hash(self, message: &[u8]) -> Vec<u8> {
        match self {
            Self::S256 => Sha256::digest(message).to_vec(),
            Self::S384 => Sha384::digest(message).to_vec(),
            Self::S512 => Sha512::digest(message).to_vec(),
        }
    }

    fn label(self) -> &'static str {
        match self {
            Self::S256 => "sha256",
            Self::S384 => "sha384",
            Self::S512 => "sha512",
        }
    }
}
