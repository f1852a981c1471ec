//! An approver's Ed25519 key file, encrypted with Argon2id and XChaCha20-Poly1305.

use std::fs;
use std::path::{Path, PathBuf};

use argon2::{Algorithm, Argon2, Params, Version};
use chacha20poly1305::aead::Aead as _;
use chacha20poly1305::{KeyInit as _, XChaCha20Poly1305, XNonce};
use ep_authority::{files, random_secret};
use ep_core::base::base64url;
use ep_core::base::keys::{PublicKey, Secret, SigningKey};
use ep_core::{InputError, Json};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::input;
use crate::output::Failure;

pub(crate) const MIN_PASSPHRASE_CHARS: usize = 8;

/// Argon2id costs: RFC 9106's second recommended option. Changing them needs a new [`Format`].
const MEMORY_KIB: u32 = 64 << 10;
const PASSES: u32 = 3;
const LANES: u32 = 4;

#[derive(Serialize, Deserialize)]
struct TerminalKeyFile {
    #[serde(rename = "@version")]
    format: Format,
    /// Random for each file, so each cipher key is used once and the nonce can be fixed.
    salt: String,
    locked_seed: String,
}

#[derive(Serialize, Deserialize)]
enum Format {
    #[serde(rename = "ep-terminal-key-v1")]
    V1,
}

pub(crate) fn path(home: &Path, key_id: &str) -> PathBuf {
    home.join("terminal-keys").join(format!("{key_id}.json"))
}

/// Generates a key and stores it in `home`, encrypted with `passphrase`.
pub(crate) fn create(home: &Path, passphrase: &str) -> Result<PublicKey, Failure> {
    let seed = random_secret()?;
    let salt = base64url::encode(random_secret()?.expose());
    let locked = cipher(passphrase, &salt)?.encrypt(&XNonce::default(), seed.expose().as_slice());
    let file = TerminalKeyFile {
        format: Format::V1,
        salt,
        locked_seed: base64url::encode(locked.map_err(Failure::usage)?),
    };

    let public_key = SigningKey::new(&seed).public_key();
    let path = path(home, &public_key.id());
    let text = Json::from_serialize(&file)?.to_string();
    let written = path
        .parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| files::write_private(&path, text.as_bytes()));
    written.map_err(|error| InputError::new(error).within(path.display()))?;
    Ok(public_key)
}

pub(crate) fn unlock(home: &Path, key_id: &str, passphrase: &str) -> Result<SigningKey, Failure> {
    let file: TerminalKeyFile =
        input::parse(&path(home, key_id), |text| Json::parse(text)?.to_typed())?;
    let locked = base64url::decode(&file.locked_seed).unwrap_or_default();
    let seed = cipher(passphrase, &file.salt)?
        .decrypt(&XNonce::default(), locked.as_slice())
        .map(Zeroizing::new);
    let seed = seed.ok().and_then(|seed| seed.as_slice().try_into().ok());
    let seed = seed.ok_or_else(|| {
        Failure::usage("that passphrase does not unlock the key, so nothing was signed")
    })?;
    Ok(SigningKey::new(&Secret::new(seed)))
}

fn cipher(passphrase: &str, salt: &str) -> Result<XChaCha20Poly1305, Failure> {
    let params = Params::new(MEMORY_KIB, PASSES, LANES, None).map_err(Failure::usage)?;
    let mut key = Zeroizing::new([0; 32]);
    Argon2::new(Algorithm::Argon2id, Version::V0x13, params)
        .hash_password_into(passphrase.as_bytes(), salt.as_bytes(), key.as_mut_slice())
        .map_err(Failure::usage)?;
    Ok(XChaCha20Poly1305::new((&*key).into()))
}
