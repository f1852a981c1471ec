//! Signing keys, public keys and secrets.
//!
//! A public key is written as the base64url of its DER `SubjectPublicKeyInfo`.

mod prepared;
mod rs256;

use std::fmt;
use std::str::FromStr;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use ed25519_dalek::Signer as _;
use hmac::{Hmac, KeyInit as _, Mac as _};
use p256::ecdsa::signature::Verifier as _;
use p256::pkcs8::DecodePublicKey as _;
pub use prepared::PreparedKey;
pub use rs256::RsaKey;
use serde::{Deserialize, Serialize};
use sha2::Sha256;
use zeroize::Zeroizing;

use crate::base::base64url;
use crate::base::digest::unhex;
use crate::{Digest, InputError, InputKind};

/// The 64 bytes of an Ed25519 signature.
pub type Ed25519Signature = ed25519_dalek::Signature;

const ED25519_SPKI_PREFIX: &[u8] = b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00";
const P256_SPKI_PREFIX: &[u8] = b"\x30\x59\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\
                                  \x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07\x03\x42\x00";

/// An Ed25519 private key: an issuer's, a log's, or an approver's terminal key.
#[derive(Debug, Clone)]
pub struct SigningKey(ed25519_dalek::SigningKey);

impl SigningKey {
    /// Derives the key from `seed`.
    pub fn new(seed: &Secret) -> Self {
        Self(ed25519_dalek::SigningKey::from_bytes(&seed.0))
    }

    /// The matching public key.
    pub fn public_key(&self) -> PublicKey {
        PublicKey::Ed25519(self.0.verifying_key())
    }

    /// The base64url signature of `message`.
    pub fn sign(&self, message: &[u8]) -> String {
        base64url::encode(self.0.sign(message).to_bytes())
    }
}

/// A public key. Two encodings of the same curve point compare equal.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PublicKey {
    /// The key of an issuer or a log, or an approver's terminal key.
    Ed25519(ed25519_dalek::VerifyingKey),
    /// An ES256 passkey.
    P256(p256::ecdsa::VerifyingKey),
    /// An RS256 passkey.
    Rsa(RsaKey),
}

impl PublicKey {
    /// Whether this is an Ed25519 key and the base64url `signature` is its signature of `message`.
    /// Small-order points and non-canonical encodings are refused.
    #[must_use]
    pub fn verifies_ed25519(&self, message: &[u8], signature: &str) -> bool {
        decode_signature(signature)
            .is_some_and(|signature| self.verifies_strictly(message, &signature))
    }

    pub(crate) fn verifies_strictly(&self, message: &[u8], signature: &Ed25519Signature) -> bool {
        matches!(self, Self::Ed25519(key) if key.verify_strict(message, signature).is_ok())
    }

    /// Whether this is a P-256 key and `der` is its signature of `message`. High-S signatures are
    /// accepted, because authenticators produce them.
    #[must_use]
    pub(crate) fn verifies_es256(&self, message: &[u8], der: &[u8]) -> bool {
        let Self::P256(key) = self else { return false };
        p256::ecdsa::Signature::from_der(der)
            .is_ok_and(|signature| key.verify(message, &signature).is_ok())
    }

    /// Whether this is an RS256 passkey's key. Other verifiers may accept only ES256.
    pub fn is_rs256(&self) -> bool {
        matches!(self, Self::Rsa(_))
    }

    /// The name of the key's signature algorithm: `Ed25519`, `ES256` or `RS256`.
    pub fn algorithm(&self) -> &'static str {
        match self {
            Self::Ed25519(_) => "Ed25519",
            Self::P256(_) => "ES256",
            Self::Rsa(_) => "RS256",
        }
    }

    /// A short name for this key, for lists and for comparing by eye.
    pub fn id(&self) -> String {
        let digest = Digest::of(self.spki()).bare();
        format!("key_{digest:.24}")
    }

    /// An Ed25519 key in the form that commits use: its 32 bytes in padded base64.
    pub fn to_raw_base64(&self) -> Option<String> {
        let Self::Ed25519(key) = self else { return None };
        Some(BASE64_STANDARD.encode(key.as_bytes()))
    }

    /// Parses the output of [`PublicKey::to_raw_base64`].
    pub fn from_raw_base64(text: &str) -> Option<Self> {
        BASE64_STANDARD.decode(text).ok()?.as_slice().try_into().ok().map(Self::Ed25519)
    }

    pub(crate) fn spki(&self) -> Vec<u8> {
        match self {
            Self::Ed25519(key) => [ED25519_SPKI_PREFIX, key.as_bytes()].concat(),
            Self::P256(key) => [P256_SPKI_PREFIX, key.to_sec1_point(false).as_bytes()].concat(),
            Self::Rsa(key) => key.spki().to_vec(),
        }
    }
}

impl FromStr for PublicKey {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let der = base64url::decode(text).unwrap_or_default();
        let key = if let Some(point) = der.strip_prefix(ED25519_SPKI_PREFIX) {
            point.try_into().ok().map(Self::Ed25519)
        } else if let Ok(key) = p256::ecdsa::VerifyingKey::from_public_key_der(&der) {
            Some(Self::P256(key))
        } else {
            RsaKey::from_spki(&der)?.map(Self::Rsa)
        };
        key.ok_or_else(|| {
            InputError::new("a public key is the base64url of an Ed25519, P-256 or RSA SPKI")
                .with_kind(InputKind::Key)
        })
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&base64url::encode(self.spki()))
    }
}

crate::base::macros::serde_as_text!(PublicKey);

/// Reads the base64url of exactly 64 bytes.
pub(crate) fn decode_signature(text: &str) -> Option<Ed25519Signature> {
    Ed25519Signature::from_slice(&base64url::decode(text)?).ok()
}

/// Where an approver's private key is stored, which determines how well it is protected.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "api", derive(schemars::JsonSchema))]
pub enum KeyClass {
    /// Class A: an authenticator holds the key, and verifies the person for each signature.
    #[serde(rename = "A")]
    Passkey,
    /// Class B: the key is in a file. This is weaker, because the file can be copied.
    #[serde(rename = "B")]
    Terminal,
    /// Class C: an operator holds the key on the person's behalf. This gate never enrols such keys.
    #[serde(rename = "C")]
    OperatorHeld,
}

impl KeyClass {
    /// The class's letter in the protocol: `A`, `B` or `C`.
    pub fn letter(self) -> &'static str {
        match self {
            Self::Passkey => "A",
            Self::Terminal => "B",
            Self::OperatorHeld => "C",
        }
    }
}

impl fmt::Display for KeyClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Passkey => "passkey",
            Self::Terminal => "terminal key",
            Self::OperatorHeld => "operator-held key",
        })
    }
}

/// 32 secret bytes, wiped when dropped and left out of `Debug`.
#[derive(Clone)]
pub struct Secret(Zeroizing<[u8; 32]>);

impl Secret {
    /// Takes bytes from a random source.
    pub fn new(random: [u8; 32]) -> Self {
        Self(Zeroizing::new(random))
    }

    /// The bytes themselves.
    pub fn expose(&self) -> &[u8; 32] {
        &self.0
    }

    /// HMAC-SHA-256 of `parts`. Each is prefixed with its length, so that their boundaries are
    /// unambiguous.
    pub fn hash(&self, parts: &[&str]) -> Digest {
        #[expect(clippy::expect_used, reason = "HMAC takes a key of any length")]
        let mut mac = Hmac::<Sha256>::new_from_slice(self.expose()).expect("any length");
        for part in parts {
            mac.update(&(part.len() as u64).to_be_bytes());
            mac.update(part.as_bytes());
        }
        Digest(mac.finalize().into_bytes().into())
    }
}

impl FromStr for Secret {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        unhex(text).map(Self::new).ok_or_else(|| {
            InputError::new("a secret key is 64 hexadecimal digits").with_kind(InputKind::Key)
        })
    }
}

impl Serialize for Secret {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Zeroizing::new(const_hex::encode(self.expose())).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Zeroizing::<String>::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

crate::base::macros::schema_as!(Secret, String);

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}
