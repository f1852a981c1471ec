//! Encryption and decryption of one block, and the header fields that describe it.
//!
//! A block is encrypted in one of three modes:
//!
//! - Password: the key is derived from a password.
//! - Escrow: a random content key is wrapped once for the password and once for each recovery key.
//! - Recipient: the key is derived from an ML-KEM shared secret, and there is no password.
//!
//! A *capsule* is an ML-KEM ciphertext, from which the private key recovers the shared secret.

use std::collections::BTreeSet;

use hmac::{Hmac, KeyInit as _, Mac as _};

use super::cipher::Direction::{Open, Seal};
use super::cipher::NONCE_BYTES;
use super::{
    Cipher, Kdf, Keyring, PrivateKey, PublicKey, Random, decode_base64, hkdf, random_bytes,
    to_base64,
};
use crate::error::invalid;
use crate::markup::Fields;
use crate::{ErrorCause, Result, SecretBytes};

pub(crate) const TAG_BYTES: usize = 16;
const WRAPPING_KEY_BYTES: usize = 32;
/// The maximum number of a block's capsules to try when none is labelled with the key's
/// fingerprint.
const MAX_ENTRIES_TRIED: usize = 16;

// Prefixes of field names. Each is followed by a key's fingerprint.
const RECIPIENT_KEM: &str = "recipient-mlkem-";
const RECOVERY_KEM: &str = "recovery-kem-mlkem-";
const RECOVERY_WRAP: &str = "recovery-wrap-mlkem-";

/// The secrets and keys that will be able to decrypt a new block.
#[derive(Clone, Copy)]
pub(crate) enum KeySource<'a, 'k> {
    /// A password, and any recovery keys.
    Password(&'a str, &'k Kdf, &'k [PublicKey]),
    /// A password, and the recovery keys of an earlier block, whose content key is reused.
    Reused(&'a str, &'k Kdf, &'k Escrow),
    /// One recipient's key, and no password.
    Recipient(&'k PublicKey),
}

/// A block's content key, with the fields that wrap it for its recovery keys.
pub(crate) struct Escrow {
    pub(crate) cipher: Cipher,
    /// The recovery keys, each as `mlkem:FINGERPRINT`.
    pub(crate) keys: BTreeSet<String>,
    content_key: SecretBytes,
    fields: Vec<(String, String)>,
}

/// The parsed header fields of an encrypted block.
pub(crate) struct Envelope<'f> {
    fields: Fields<'f>,
    cipher: Cipher,
    nonce: Option<Vec<u8>>,
    mode: Mode,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Password,
    Escrow,
    Recipient,
}

/// Encrypts `text` in place, and returns the block's header fields in canonical form.
pub(crate) fn seal<'a>(
    text: &mut Vec<u8>,
    cipher: Cipher,
    key_source: KeySource<'a, '_>,
    keyring: &mut Keyring<'a>,
    random: Random,
) -> Result<String> {
    require_allowed(cipher, keyring)?;
    let length = cipher.key_bytes();
    let mut fields = Vec::<(String, String)>::new();
    let mut add = |key: &str, value| fields.push((key.to_owned(), value));
    let listed = |keys: &[PublicKey]| {
        Vec::from_iter(keys.iter().map(|key| format!("mlkem:{}", key.fingerprint()))).join(",")
    };
    let key = match key_source {
        KeySource::Password(password, kdf, []) => {
            add("pbkdf", kdf.to_string());
            keyring.key(password, kdf, length)?
        }
        KeySource::Password(..) if cipher.derives_nonce() => {
            return Err(invalid("a -det cipher cannot be used with recovery keys"));
        }
        KeySource::Password(password, kdf, recovery) => {
            let content_key = random_bytes(length, random)?;
            add("pbkdf", kdf.to_string());
            add(
                "pw-wrap",
                wrap_key(&keyring.key(password, kdf, WRAPPING_KEY_BYTES)?, &content_key, random)?,
            );
            add("recovery", listed(recovery));
            for key in recovery {
                let (capsule, shared) = key.encapsulate(random)?;
                add(&format!("{RECOVERY_KEM}{}", key.fingerprint()), to_base64(&capsule));
                add(
                    &format!("{RECOVERY_WRAP}{}", key.fingerprint()),
                    wrap_key(&recovery_key(&shared)?, &content_key, random)?,
                );
            }
            content_key
        }
        KeySource::Reused(password, kdf, escrow) => {
            let wrapping_key = keyring.key(password, kdf, WRAPPING_KEY_BYTES)?;
            add("pbkdf", kdf.to_string());
            add("pw-wrap", wrap_key(&wrapping_key, &escrow.content_key, random)?);
            for (name, value) in &escrow.fields {
                add(name, value.clone());
            }
            escrow.content_key.clone()
        }
        KeySource::Recipient(key) => {
            let (capsule, shared) = key.encapsulate(random)?;
            add("recipients", listed(std::slice::from_ref(key)));
            add(&format!("{RECIPIENT_KEM}{}", key.fingerprint()), to_base64(&capsule));
            recipient_key(&shared, cipher)?
        }
    };
    let (key, nonce) = match (key_source, cipher) {
        (KeySource::Password(..), Cipher::Siv) => (key, None),
        (KeySource::Password(..), _) if cipher.derives_nonce() => {
            let mac = Hmac::<sha2::Sha256>::new_from_slice(&hkdf(&key, "enprot-iv", 32)?)
                .map_err(invalid)?;
            let digest = mac.chain_update(&text).finalize().into_bytes();
            (aead_key(key, cipher)?, Some(digest.into_iter().take(NONCE_BYTES).collect()))
        }
        _ => (key, Some(random_bytes(NONCE_BYTES, random)?.to_vec())),
    };
    cipher
        .apply(Seal, &key, nonce.as_deref(), text)
        .ok_or_else(|| invalid("it cannot be encrypted"))?;
    if let Some(nonce) = nonce {
        add("cipher", format!("{cipher}$iv={}", to_base64(&nonce)));
    }
    Ok(Fields::canonical(fields))
}

impl<'f> Envelope<'f> {
    pub(crate) fn parse(fields: Fields<'f>) -> Result<Self> {
        let field = fields.get("cipher").unwrap_or("aes-256-siv");
        let cipher = field.split('$').next().unwrap_or_default().parse()?;
        let nonce = parse_nonce(field)?;
        if cipher != Cipher::Siv && nonce.as_ref().is_none_or(|nonce| nonce.len() != NONCE_BYTES) {
            return Err(invalid(format_args!("its cipher needs a nonce of {NONCE_BYTES} bytes")));
        }
        let mode = match (fields.get("recipients"), fields.get("recovery")) {
            (Some(_), _) => Mode::Recipient,
            (None, Some(_)) => Mode::Escrow,
            (None, None) => Mode::Password,
        };
        Ok(Self { fields, cipher, nonce, mode })
    }

    pub(crate) fn accepts_password(&self) -> bool {
        self.mode != Mode::Recipient
    }

    /// Charges this block's key derivation to the keyring's budget, without running it.
    pub(crate) fn reserve<'a>(&self, password: &'a str, keyring: &mut Keyring<'a>) -> Result<()> {
        let (kdf, length) = self.derivation()?;
        keyring.reserve(password, &kdf, length)?;
        Ok(())
    }

    /// Decrypts the block with `password` or `key`.
    ///
    /// If both apply to the block, only the password is tried: a wrong one does not fall back to
    /// the key.
    pub(crate) fn open<'a>(
        &self,
        ciphertext: &dyn Fn() -> Result<Vec<u8>>,
        password: Option<&'a str>,
        key: Option<&PrivateKey>,
        keyring: &mut Keyring<'a>,
    ) -> Result<SecretBytes> {
        require_allowed(self.cipher, keyring)?;
        let attempt = |key: Option<SecretBytes>| {
            let Some(key) = key else { return Ok(None) };
            let key = if self.mode == Mode::Recipient { key } else { aead_key(key, self.cipher)? };
            let mut text = SecretBytes::new(ciphertext()?);
            Result::Ok(
                self.cipher.apply(Open, &key, self.nonce.as_deref(), &mut text).map(|()| text),
            )
        };
        let secret = match (self.mode, password, key) {
            (Mode::Password | Mode::Escrow, Some(password), _) => {
                let (own, length) = self.derivation()?;
                let fallback = keyring.first_with_same_costs(password, &own, length);
                for kdf in std::iter::once(own).chain(fallback) {
                    let derived = keyring.key(password, &kdf, length)?;
                    let key = if self.mode == Mode::Escrow {
                        self.unwrap_key("pw-wrap", &derived)?
                    } else {
                        Some(derived)
                    };
                    if let Some(text) = attempt(key)? {
                        return Ok(text);
                    }
                }
                "password"
            }
            (Mode::Escrow | Mode::Recipient, _, Some(key)) => {
                for (fingerprint, capsule) in self.entries_for(key) {
                    let shared = key.decapsulate(&decode_base64(capsule)?)?;
                    let key = match self.mode {
                        Mode::Escrow => self.unwrap_key(
                            &format!("{RECOVERY_WRAP}{fingerprint}"),
                            &recovery_key(&shared)?,
                        )?,
                        _ => Some(recipient_key(&shared, self.cipher)?),
                    };
                    if let Some(text) = attempt(key)? {
                        return Ok(text);
                    }
                }
                if self.entries_for(key).iter().all(|(name, _)| *name != key.public().fingerprint())
                {
                    return Err(ErrorCause::NotOpened
                        .because("the key is wrong: it is not one of this block's"));
                }
                "key"
            }
            (Mode::Password, _, Some(_)) => {
                return Err(invalid(
                    "the key is wrong: it is not one of this block's, which was encrypted with no recovery key",
                ));
            }
            (Mode::Password, ..) => return Err(invalid("it needs its password")),
            (Mode::Escrow, ..) => return Err(invalid("it needs its password, or a recovery key")),
            (Mode::Recipient, ..) => return Err(invalid("it needs its recipient's private key")),
        };
        Err(ErrorCause::NotOpened
            .because(format_args!("the {secret} is wrong, or the block is damaged")))
    }

    /// Unwraps the content key with `password`, for reuse. Returns `None` if the password is wrong.
    pub(crate) fn escrow<'a>(
        &self,
        password: &'a str,
        keyring: &mut Keyring<'a>,
    ) -> Result<Option<Escrow>> {
        let (kdf, length) = self.derivation()?;
        let content_key = self.unwrap_key("pw-wrap", &keyring.key(password, &kdf, length)?)?;
        let fields = self.fields.iter().filter(|(name, _)| {
            *name == "recovery" || name.starts_with(RECOVERY_KEM) || name.starts_with(RECOVERY_WRAP)
        });
        Ok(content_key.map(|content_key| Escrow {
            cipher: self.cipher,
            keys: listed_keys(self.fields, "recovery"),
            content_key,
            fields: fields.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
        }))
    }

    /// Returns the block's KDF, and the length of the key to derive from the password.
    fn derivation(&self) -> Result<(Kdf, usize)> {
        let length =
            if self.mode == Mode::Escrow { WRAPPING_KEY_BYTES } else { self.cipher.key_bytes() };
        Ok((Kdf::from_field(self.fields.get("pbkdf"))?, length))
    }

    /// Returns the `(fingerprint, capsule)` pairs to try with `key`.
    ///
    /// If none has the key's fingerprint, it returns up to `MAX_ENTRIES_TRIED` others, because
    /// enprot hashes the key file as it was saved and so may have recorded a different fingerprint.
    fn entries_for(&self, key: &PrivateKey) -> Vec<(&'f str, &'f str)> {
        let prefix = if self.mode == Mode::Escrow { RECOVERY_KEM } else { RECIPIENT_KEM };
        let own = key.public();
        let all = || {
            self.fields
                .iter()
                .filter_map(|(name, capsule)| Some((name.strip_prefix(prefix)?, capsule)))
        };
        let named = all().find(|(fingerprint, _)| *fingerprint == own.fingerprint());
        named.map_or_else(|| all().take(MAX_ENTRIES_TRIED).collect(), |entry| vec![entry])
    }

    /// Decrypts the wrapped content key in `field`. Returns `None` if `key` is wrong.
    fn unwrap_key(&self, field: &str, key: &[u8]) -> Result<Option<SecretBytes>> {
        let mut nonce = decode_base64(
            self.fields
                .get(field)
                .ok_or_else(|| invalid("a wrapped key is missing from its fields"))?,
        )?;
        let mut wrapped = SecretBytes::new(nonce.split_off(nonce.len().min(NONCE_BYTES)));
        Ok(Cipher::Gcm.apply(Open, key, Some(&nonce), &mut wrapped).map(|()| wrapped))
    }
}

/// The keys that the field `recovery` or `recipients` lists, each as `mlkem:FINGERPRINT`.
pub(crate) fn listed_keys(fields: Fields<'_>, field: &str) -> BTreeSet<String> {
    let listed = fields.get(field).unwrap_or_default().split(',');
    listed.filter(|key| !key.is_empty()).map(str::to_owned).collect()
}

/// Decodes the nonce in a `cipher` field, if it has one.
pub(crate) fn parse_nonce(field: &str) -> Result<Option<Vec<u8>>> {
    field
        .split('$')
        .skip(1)
        .find_map(|part| part.strip_prefix("iv="))
        .map(decode_base64)
        .transpose()
}

/// Encrypts a content key with AES-GCM, and returns the nonce and ciphertext in base64.
fn wrap_key(key: &[u8], content_key: &[u8], random: Random) -> Result<String> {
    let nonce = random_bytes(NONCE_BYTES, random)?;
    let mut wrapped = Vec::with_capacity(content_key.len() + TAG_BYTES);
    wrapped.extend(content_key);
    Cipher::Gcm
        .apply(Seal, key, Some(&nonce), &mut wrapped)
        .ok_or_else(|| invalid("its key cannot be wrapped"))?;
    Ok(to_base64(&[&nonce[..], &wrapped].concat()))
}

fn aead_key(key: SecretBytes, cipher: Cipher) -> Result<SecretBytes> {
    if cipher.derives_nonce() { hkdf(&key, "enprot-enc", 32) } else { Ok(key) }
}

fn recovery_key(shared: &[u8]) -> Result<SecretBytes> {
    hkdf(shared, "enprot-recovery-wrap", WRAPPING_KEY_BYTES)
}

fn recipient_key(shared: &[u8], cipher: Cipher) -> Result<SecretBytes> {
    hkdf(shared, "enprot-kemenc", cipher.key_bytes())
}

fn require_allowed(cipher: Cipher, keyring: &Keyring<'_>) -> Result<()> {
    keyring
        .profile
        .require(matches!(cipher, Cipher::Gcm | Cipher::GcmDet), "aes-256-gcm and aes-256-gcm-det")
}
