//! Verifies the enrolment of a new passkey.

use coset::{Algorithm, AsCborValue as _, CoseKey, KeyType, Label, iana};
use serde::{Deserialize, Serialize};

use super::{Ceremony, Sites, WebAuthnError, decode};
use crate::base::base64url;
use crate::base::keys::{PublicKey, RsaKey};
use crate::{Digest, InputError};

/// An authenticator's response when it creates a passkey, each part in base64url.
#[derive(Debug, Clone, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Registration {
    /// CBOR that holds the new public key.
    pub attestation_object: String,
    /// The browser's record of the challenge and the origin.
    pub client_data_json: String,
}

/// A passkey that answered an enrolment challenge.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Credential {
    /// The credential id that the authenticator chose, in base64url.
    pub id: String,
    /// A P-256 or RSA key.
    pub public_key: PublicKey,
}

impl Registration {
    /// Checks that a verified person created an ES256 or RS256 passkey for `challenge` at one of
    /// `sites`.
    ///
    /// The authenticator's model is not checked, because synced passkeys do not attest to one.
    pub fn verify(&self, challenge: &Digest, sites: &Sites) -> Result<Credential, WebAuthnError> {
        let malformed = |problem| InputError::new(problem).within("attestation_object");
        let client_data = decode("client_data_json", &self.client_data_json)?;
        let attestation = decode("attestation_object", &self.attestation_object)?;
        let data = authenticator_data(&attestation).ok_or_else(|| malformed("no authData"))?;
        Ceremony::examine("webauthn.create", challenge, &client_data, &data, sites)?.passed()?;
        let (id, key) = attested_credential(&data).ok_or_else(|| malformed("no credential"))?;
        Ok(Credential { id: base64url::encode(id), public_key: public_key(key)? })
    }
}

fn authenticator_data(attestation: &[u8]) -> Option<Vec<u8>> {
    let members = ciborium::from_reader::<ciborium::Value, _>(attestation).ok()?.into_map().ok()?;
    let (_, data) = members.into_iter().find(|(name, _)| name.as_text() == Some("authData"))?;
    data.into_bytes().ok()
}

/// Extracts the credential id and the COSE key. They follow the header, a 16-byte model id and the
/// credential id's length.
fn attested_credential(data: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = data.get(Ceremony::HEADER_BYTES + 16..)?.split_first_chunk()?;
    let length = usize::from(u16::from_be_bytes(*length));
    if !(1..=1023).contains(&length) {
        return None;
    }
    rest.split_at_checked(length)
}

/// Reads the first CBOR item only, since extensions may follow the key.
fn public_key(cbor: &[u8]) -> Result<PublicKey, InputError> {
    let item = ciborium::from_reader(cbor).ok();
    let key = item.and_then(|item| CoseKey::from_cbor_value(item).ok());
    let key = key.ok_or_else(|| InputError::new("the passkey's public key is not a COSE key"))?;
    match key.alg {
        Some(Algorithm::Assigned(iana::Algorithm::ES256)) => es256_key(&key)
            .ok_or_else(|| InputError::new("an ES256 passkey's key must be a point of P-256")),
        Some(Algorithm::Assigned(iana::Algorithm::RS256)) => rs256_key(&key),
        _ => Err(InputError::new("a passkey must be ES256 or RS256")),
    }
}

fn es256_key(key: &CoseKey) -> Option<PublicKey> {
    let point = key.to_sec1_octet_string().ok()?;
    p256::ecdsa::VerifyingKey::from_sec1_bytes(&point).ok().map(PublicKey::P256)
}

fn rs256_key(key: &CoseKey) -> Result<PublicKey, InputError> {
    let number = |name: iana::RsaKeyParameter| {
        let (_, value) = key.params.iter().find(|(label, _)| *label == Label::Int(name as i64))?;
        value.as_bytes()
    };
    match (&key.kty, number(iana::RsaKeyParameter::N), number(iana::RsaKeyParameter::E)) {
        (KeyType::Assigned(iana::KeyType::RSA), Some(modulus), Some(exponent)) => {
            RsaKey::new(modulus, exponent).map(PublicKey::Rsa)
        }
        _ => Err(InputError::new("an RS256 passkey's key must be an RSA modulus and exponent")),
    }
}
