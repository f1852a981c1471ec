//! The cryptography of the EPT format. All primitives come from other crates.

mod cipher;
mod envelope;
mod kdf;
mod keyring;
mod keys;

use base64::Engine as _;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use serde::Deserialize;
use sha3::{Digest as _, Sha3_256};

pub use self::cipher::Cipher;
pub(crate) use self::envelope::{
    Envelope, Escrow, KeySource, TAG_BYTES, listed_keys, parse_nonce, seal,
};
pub use self::kdf::Kdf;
pub(crate) use self::keyring::Keyring;
pub use self::keys::{Algorithm, PrivateKey, PublicKey};
use crate::error::invalid;
use crate::{ErrorCause, Result, SecretBytes};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// A source of randomness: a function that fills a buffer with random bytes.
pub type Random = fn(&mut [u8]) -> Result<()>;

/// A set of algorithms, used either to restrict what is allowed or to choose the defaults.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CryptoProfile {
    /// Every supported algorithm.
    #[default]
    Default,
    /// Only AES-GCM, PBKDF2 and SHA-3.
    Nist,
}

/// The [`Random`] source that reads from the operating system.
pub fn system_random(buffer: &mut [u8]) -> Result<()> {
    getrandom::fill(buffer).map_err(|error| ErrorCause::System.because(error))
}

impl CryptoProfile {
    /// Under the NIST profile, fails unless `is_approved`. `what` names the allowed algorithms.
    pub(crate) fn require(self, is_approved: bool, what: &str) -> Result<()> {
        if self == Self::Nist && !is_approved {
            return Err(
                ErrorCause::Denied.because(format_args!("the policy nist allows only {what}"))
            );
        }
        Ok(())
    }
}

/// Returns the SHA3-256 hash in hex, as used for blob names and key fingerprints.
pub(crate) fn hash(bytes: impl AsRef<[u8]>) -> String {
    const_hex::encode(Sha3_256::digest(bytes))
}

pub(crate) fn to_base64(bytes: &[u8]) -> String {
    BASE64.encode(bytes)
}

pub(crate) fn from_base64(text: &str, bytes: &mut Vec<u8>) -> Result<()> {
    BASE64.decode_vec(text, bytes).map_err(|_| invalid("its base64 is malformed"))
}

fn decode_base64(text: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    from_base64(text, &mut bytes)?;
    Ok(bytes)
}

fn random_bytes(length: usize, random: Random) -> Result<SecretBytes> {
    let mut bytes = SecretBytes::new(vec![0; length]);
    random(&mut bytes)?;
    Ok(bytes)
}

fn hkdf(secret: &[u8], info: &str, length: usize) -> Result<SecretBytes> {
    let mut key = SecretBytes::new(vec![0; length]);
    hkdf::Hkdf::<sha2::Sha256>::new(None, secret)
        .expand(info.as_bytes(), &mut key)
        .map_err(invalid)?;
    Ok(key)
}
