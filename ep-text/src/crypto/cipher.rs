//! The five ciphers, which are three AEADs.

use std::fmt;
use std::str::FromStr;

use aes_gcm::Aes256Gcm;
use aes_gcm::aead::{AeadInOut, KeyInit};
use aes_gcm_siv::Aes256GcmSiv;
use aes_siv::siv::Aes256Siv;

use crate::error::invalid;
use crate::{Error, Result};

pub(super) const NONCE_BYTES: usize = 12;

/// How a block is encrypted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cipher {
    /// `aes-256-siv`, which has no nonce.
    Siv,
    /// `aes-256-gcm`.
    Gcm,
    /// `aes-256-gcm-siv`.
    GcmSiv,
    /// `aes-256-gcm-det`, whose nonce comes from the text.
    GcmDet,
    /// `aes-256-gcm-siv-det`, the same.
    GcmSivDet,
}

#[derive(Clone, Copy)]
pub(super) enum Direction {
    Seal,
    Open,
}

impl Cipher {
    /// All of them.
    pub const ALL: [Self; 5] = [Self::Siv, Self::Gcm, Self::GcmSiv, Self::GcmDet, Self::GcmSivDet];

    /// Whether one password and salt give equal blocks equal ciphertext.
    pub fn is_deterministic(self) -> bool {
        self == Self::Siv || self.derives_its_nonce()
    }

    pub(super) fn derives_its_nonce(self) -> bool {
        matches!(self, Self::GcmDet | Self::GcmSivDet)
    }

    pub(super) fn key_bytes(self) -> usize {
        if self == Self::Siv { 64 } else { 32 }
    }

    /// Works in place, under the AEAD's own key. It gives nothing if a tag or a length is wrong.
    pub(super) fn apply(
        self,
        direction: Direction,
        key: &[u8],
        nonce: Option<&[u8]>,
        text: &mut Vec<u8>,
    ) -> Option<()> {
        fn with<A: AeadInOut + KeyInit>(
            direction: Direction,
            key: &[u8],
            nonce: &[u8],
            text: &mut Vec<u8>,
        ) -> Option<()> {
            let (aead, nonce) = (A::new_from_slice(key).ok()?, nonce.try_into().ok()?);
            match direction {
                Direction::Seal => aead.encrypt_in_place(nonce, &[], text).ok(),
                Direction::Open => aead.decrypt_in_place(nonce, &[], text).ok(),
            }
        }
        match self {
            Self::Gcm | Self::GcmDet => with::<Aes256Gcm>(direction, key, nonce?, text),
            Self::GcmSiv | Self::GcmSivDet => with::<Aes256GcmSiv>(direction, key, nonce?, text),
            Self::Siv => {
                let (mut siv, headers) =
                    (Aes256Siv::new_from_slice(key).ok()?, [&[][..]].into_iter().chain(nonce));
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
