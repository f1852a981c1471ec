//! A time-stamping authority's public key.

use der::asn1::ObjectIdentifier as Oid;
use p256::ecdsa::signature::hazmat::PrehashVerifier as _;
use p256::pkcs8::DecodePublicKey as _;
use rsa::traits::PublicKeyParts as _;
use sha2::{Sha256, Sha384, Sha512};

use super::any_base64;
use super::token::SignedMessage;
use crate::Digest;
use crate::base::digest::Sha2;

const MIN_RSA_BITS: u32 = 2048;
const RSA: [Oid; 4] = [
    Oid::new_unwrap("1.2.840.113549.1.1.1"),
    Oid::new_unwrap("1.2.840.113549.1.1.11"),
    Oid::new_unwrap("1.2.840.113549.1.1.12"),
    Oid::new_unwrap("1.2.840.113549.1.1.13"),
];
const ECDSA: [(Oid, Sha2); 3] = [
    (Oid::new_unwrap("1.2.840.10045.4.3.2"), Sha2::S256),
    (Oid::new_unwrap("1.2.840.10045.4.3.3"), Sha2::S384),
    (Oid::new_unwrap("1.2.840.10045.4.3.4"), Sha2::S512),
];

pub(super) struct TsaKey {
    pub(super) id: Digest,
    key: Key,
}

enum Key {
    Rsa(rsa::PublicKey),
    P256(p256::ecdsa::VerifyingKey),
    P384(p384::ecdsa::VerifyingKey),
    P521(p521::ecdsa::VerifyingKey),
}

impl TsaKey {
    /// Parses an SPKI in base64, with or without the PEM header and footer.
    pub(super) fn load(text: &str) -> Option<Self> {
        let spki = any_base64(
            &text.replace("-----BEGIN PUBLIC KEY-----", "").replace("-----END PUBLIC KEY-----", ""),
        )?;
        let key = (rsa::PublicKey::from_public_key_der(&spki).map(Key::Rsa))
            .or_else(|_| p256::ecdsa::VerifyingKey::from_public_key_der(&spki).map(Key::P256))
            .or_else(|_| p384::ecdsa::VerifyingKey::from_public_key_der(&spki).map(Key::P384))
            .or_else(|_| p521::ecdsa::VerifyingKey::from_public_key_der(&spki).map(Key::P521));
        Some(Self { key: key.ok()?, id: Digest::of(spki) })
    }

    /// Whether this key made the signature. RSA uses the signer's digest algorithm as its hash, and
    /// ECDSA the one that the signature algorithm names.
    pub(super) fn verifies(&self, signed: &SignedMessage<'_>) -> bool {
        let SignedMessage { message, function, algorithm, signature } = *signed;
        let hash = ECDSA
            .iter()
            .find(|(oid, _)| *oid == algorithm)
            .map(|(_, function)| function.hash(message));
        let verified = match (&self.key, hash) {
            (Key::Rsa(key), _)
                if RSA.contains(&algorithm) && key.n().bit_width() >= MIN_RSA_BITS =>
            {
                match function {
                    Sha2::S256 => key.pkcs1v15_verify::<Sha256>(message, signature).ok(),
                    Sha2::S384 => key.pkcs1v15_verify::<Sha384>(message, signature).ok(),
                    Sha2::S512 => key.pkcs1v15_verify::<Sha512>(message, signature).ok(),
                }
            }
            (Key::P256(key), Some(hash)) => p256::ecdsa::Signature::from_der(signature)
                .and_then(|der| key.verify_prehash(&hash, &der))
                .ok(),
            (Key::P384(key), Some(hash)) => p384::ecdsa::Signature::from_der(signature)
                .and_then(|der| key.verify_prehash(&hash, &der))
                .ok(),
            (Key::P521(key), Some(hash)) => p521::ecdsa::Signature::from_der(signature)
                .and_then(|der| key.verify_prehash(&hash, &der))
                .ok(),
            _ => None,
        };
        verified.is_some()
    }
}
