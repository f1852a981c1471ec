//! A software passkey, for demonstrations and tests.

use coset::{CborSerializable as _, CoseKeyBuilder, iana};
use p256::ecdsa::signature::Signer as _;
use p256::ecdsa::{Signature, SigningKey};

use super::{Assertion, Registration, USER_PRESENT, USER_VERIFIED};
use crate::base::base64url;
use crate::base::keys::{PublicKey, Secret};
use crate::{Digest, InputError, object};

const HAS_CREDENTIAL: u8 = 0x40;

/// Simulates a browser and its authenticator, for demonstrations and tests. It does not verify the
/// user, so never enrol one with a gate that guards real actions.
#[derive(Debug)]
pub struct SoftwareAuthenticator {
    key: SigningKey,
    rp_id: String,
    origin: String,
}

impl SoftwareAuthenticator {
    /// An authenticator with one passkey, used from pages at `origin`.
    pub fn new(seed: &Secret, rp_id: &str, origin: &str) -> Result<Self, InputError> {
        let key = SigningKey::from_slice(seed.expose()).map_err(InputError::caused_by)?;
        Ok(Self { key, rp_id: rp_id.to_owned(), origin: origin.to_owned() })
    }

    /// The passkey's public key.
    pub fn public_key(&self) -> PublicKey {
        PublicKey::P256(*self.key.verifying_key())
    }

    /// Answers `navigator.credentials.create`.
    pub fn register(&self, challenge: &Digest) -> Result<Registration, InputError> {
        let point = self.key.verifying_key().to_sec1_point(false);
        let key = CoseKeyBuilder::new_ec2_pub_key_sec1_octet_string(
            iana::EllipticCurve::P_256,
            point.as_bytes(),
        );
        let key = key.map_err(|_| InputError::new("not a curve point"))?;
        let key = key
            .algorithm(iana::Algorithm::ES256)
            .build()
            .to_vec()
            .map_err(InputError::caused_by)?;
        let model = [0; 16];
        let id = Digest::of(point).0;
        let data =
            [&self.header(HAS_CREDENTIAL), &model[..], &32_u16.to_be_bytes(), &id, &key].concat();

        let attestation = ciborium::Value::Map(vec![
            ("fmt".into(), "none".into()),
            ("attStmt".into(), ciborium::Value::Map(Vec::new())),
            ("authData".into(), data.into()),
        ]);
        let mut cbor = Vec::new();
        ciborium::into_writer(&attestation, &mut cbor).map_err(InputError::caused_by)?;
        Ok(Registration {
            attestation_object: base64url::encode(cbor),
            client_data_json: base64url::encode(self.client_data("webauthn.create", challenge)),
        })
    }

    /// Answers `navigator.credentials.get`.
    pub fn sign(&self, challenge: &Digest) -> Assertion {
        let data = self.header(0);
        let client_data = self.client_data("webauthn.get", challenge);
        let signature: Signature =
            self.key.sign(&[&data, &Digest::of(&client_data).0[..]].concat());
        Assertion {
            authenticator_data: base64url::encode(data),
            client_data_json: base64url::encode(client_data),
            signature: base64url::encode(signature.to_der()),
        }
    }

    fn header(&self, flags: u8) -> Vec<u8> {
        [&Digest::of(&self.rp_id).0[..], &[flags | USER_PRESENT | USER_VERIFIED], &[0; 4]].concat()
    }

    fn client_data(&self, kind: &str, challenge: &Digest) -> String {
        object! { "type": kind, "challenge": base64url::encode(challenge.0), "origin": &self.origin }
            .to_string()
    }
}
