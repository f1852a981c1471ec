//! The five supported ciphers, built on three AEADs: AES-SIV, AES-GCM and AES-GCM-SIV.

use std::fmt;
use std::str::FromStr;

use aes_gcm::Aes256Gcm;
use aes_gcm::aead::{AeadInOut, KeyInit};
use aes_gcm_siv::Aes256GcmSiv;
use aes_siv::siv::Aes256Siv;

use crate::error::invalid;
use crate::{Error, Result};

pub(super) const NONCE_BYTES: usize = 12;

/// The cipher that encrypts a block.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cipher {
    /// `aes-256-siv`, which has no nonce.
    Siv,
    /// `aes-256-gcm`.
    Gcm,
    /// `aes-256-gcm-siv`.
    GcmSiv,
    /// `aes-256-gcm-det`, whose nonce is derived from the key and the plaintext.
    GcmDet,
    /// `aes-256-gcm-siv-det`, whose nonce is derived from the key and the plaintext.
    GcmSivDet,
}

#[derive(Clone, Copy)]
pub(super) enum Direction {
    Seal,
    Open,
}

impl Cipher {
    /// Every supported cipher.
    pub const ALL: [Self; 5] = [Self::Siv, Self::Gcm, Self::GcmSiv, Self::GcmDet, Self::GcmSivDet];

    /// Whether equal plaintexts encrypt to equal ciphertexts, given the same password and salt.
    pub fn is_deterministic(self) -> bool {
        self == Self::Siv || self.derives_nonce()
    }

    pub(super) fn derives_nonce(self) -> bool {
        matches!(self, Self::GcmDet | Self::GcmSivDet)
    }

    pub(super) fn key_bytes(self) -> usize {
        if self == Self::Siv { 64 } else { 32 }
    }

    /// Encrypts or decrypts `text` in place. `key` goes to the AEAD as it is, with no derivation.
    ///
    /// Returns `None` if authentication fails, or if the key or the nonce has the wrong length.
    pub(super) fn apply(
        self,
        direction: Direction,
        key: &[u8],
        nonce: Option<&[u8]>,
        text: &mut Vec<u8>,
    ) -> Option<()> {
        fn apply_aead<A: AeadInOut + KeyInit>(
            direction: Direction,
            key: &[u8],
            nonce: &[u8],
            text: &mut Vec<u8>,
        ) -> Option<()> {
            let aead = A::new_from_slice(key).ok()?;
            let nonce = nonce.try_into().ok()?;
            match direction {
                Direction::Seal => aead.encrypt_in_place(nonce, &[], text).ok(),
                Direction::Open => aead.decrypt_in_place(nonce, &[], text).ok(),
            }
        }
        match self {
            Self::Gcm | Self::GcmDet => apply_aead::<Aes256Gcm>(direction, key, nonce?, text),
            Self::GcmSiv | Self::GcmSivDet => {
                apply_aead::<Aes256GcmSiv>(direction, key, nonce?, text)
            }
            Self::Siv => {
                let mut siv = Aes256Siv::new_from_slice(key).ok()?;
                // The associated data is an empty string, then the nonce if there is one.
                let headers = [&[][..]].into_iter().chain(nonce);
                match direction {
                    Direction::Seal => siv.encrypt_in_place(headers, text).ok(),
                    Direction::Open => siv.decrypt_in_place(headers, text).ok(),
                }
            }
        }
    }
}

impl fmt::Display for Cipher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Siv => "aes-256-siv",
            Self::Gcm => "aes-256-gcm",
            Self::GcmSiv => "aes-256-gcm-siv",
            Self::GcmDet => "aes-256-gcm-det",
            Self::GcmSivDet => "aes-256-gcm-siv-det",
        })
    }
}

impl FromStr for Cipher {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let unknown = || {
            invalid(format_args!(
                "a cipher is one of {}",
                Self::ALL.map(|each| each.to_string()).join(", ")
            ))
        };
        Self::ALL.into_iter().find(|cipher| cipher.to_string() == name).ok_or_else(unknown)
    }
}
