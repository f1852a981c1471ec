use std::fmt;
use std::str::FromStr;

use sha2::{Digest as _, Sha256};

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
        Self::of(value.to_string())
    }

    /// The digits without the prefix, as Merkle paths spell them.
    pub fn bare(&self) -> String {
        hex::encode(self.0)
    }

    /// Reads exactly 64 lowercase digits.
    pub fn from_bare(text: &str) -> Option<Self> {
        let lowercase = text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        text.parse().ok().filter(|_| lowercase)
    }
}

/// Normalises: the prefix is optional and the digits may be in either case.
impl FromStr for Digest {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text.strip_prefix("sha256:").unwrap_or(text), &mut bytes)
            .map_err(|_| InputError::new("a digest is 64 hexadecimal digits"))?;
        Ok(Self(bytes))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sha256:{}", self.bare())
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

crate::serde_as_text!(Digest);
