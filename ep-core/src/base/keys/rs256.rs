//! The RSA public key of an RS256 passkey.
//!
//! Every build reads such a key, so that pins which hold one still verify everyone else's
//! signatures. Only checking its own signatures needs the feature `rs256`.

use std::ops::RangeInclusive;

use p256::pkcs8::der::asn1::{AnyRef, BitStringRef, UintRef};
use p256::pkcs8::der::{self, Decode as _, Encode as _};
use p256::pkcs8::{AlgorithmIdentifierRef, ObjectIdentifier, SubjectPublicKeyInfoRef};

use crate::{InputError, InputKind};

const RSA_ENCRYPTION: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.1.1");
/// The upper bounds of this range and the next limit the cost of one verification.
const MODULUS_BITS: RangeInclusive<usize> = 2048..=4096;
const EXPONENTS: RangeInclusive<u32> = 65_537..=u32::MAX;

/// An RSA public key, with a modulus of 2,048 to 4,096 bits and an odd exponent from 65,537 to
/// 2^32 - 1.
///
/// It is kept as its canonical DER. So one key has one id, and loading the roster does no
/// arithmetic.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RsaKey {
    spki: Vec<u8>,
}

impl RsaKey {
    /// Takes two big-endian numbers, and refuses a key outside the limits.
    pub(crate) fn new(modulus: &[u8], exponent: &[u8]) -> Result<Self, InputError> {
        let refuse = |problem: String| Err(InputError::new(problem).with_kind(InputKind::Key));
        let is_odd = |number: &[u8]| number.last().is_some_and(|byte| byte % 2 == 1);

        let bits = bit_length(modulus);
        if !MODULUS_BITS.contains(&bits) {
            let (least, most) = MODULUS_BITS.into_inner();
            return refuse(format!(
                "an RSA key must have {least} to {most} bits, and this has {bits}"
            ));
        }
        if !is_odd(modulus) {
            return refuse("an RSA key's modulus must be odd".to_owned());
        }
        let value = exponent
            .iter()
            .try_fold(0_u32, |high, byte| Some(high.checked_mul(256)? + u32::from(*byte)));
        if !is_odd(exponent) || !value.is_some_and(|value| EXPONENTS.contains(&value)) {
            let (least, most) = EXPONENTS.into_inner();
            return refuse(format!(
                "an RSA key's exponent must be odd, and from {least} to {most}"
            ));
        }
        Ok(Self { spki: encode(modulus, exponent).map_err(InputError::new)? })
    }

    /// Reads a `SubjectPublicKeyInfo`. Returns `None` if it does not hold an RSA key.
    pub(super) fn from_spki(der: &[u8]) -> Result<Option<Self>, InputError> {
        let key = decode(der).map(|[modulus, exponent]| Self::new(modulus, exponent));
        key.transpose()
    }

    pub(super) fn spki(&self) -> &[u8] {
        &self.spki
    }

    /// Whether `signature` is this key's RSASSA-PKCS1-v1_5 signature of `message`, with SHA-256.
    #[cfg(feature = "rs256")]
    pub(crate) fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        use p256::pkcs8::DecodePublicKey as _;
        rsa::PublicKey::from_public_key_der(&self.spki)
            .is_ok_and(|key| key.pkcs1v15_verify::<sha2::Sha256>(message, signature).is_ok())
    }
}

fn bit_length(number: &[u8]) -> usize {
    let mut bytes = number.iter().skip_while(|byte| **byte == 0);
    bytes.next().map_or(0, |first| 8 - first.leading_zeros() as usize + 8 * bytes.count())
}

fn encode(modulus: &[u8], exponent: &[u8]) -> der::Result<Vec<u8>> {
    let numbers = vec![UintRef::new(modulus)?, UintRef::new(exponent)?].to_der()?;
    let algorithm = AlgorithmIdentifierRef { oid: RSA_ENCRYPTION, parameters: Some(AnyRef::NULL) };
    let subject_public_key = BitStringRef::from_bytes(&numbers)?;
    SubjectPublicKeyInfoRef { algorithm, subject_public_key }.to_der()
}

/// The modulus and the exponent.
fn decode(der: &[u8]) -> Option<[&[u8]; 2]> {
    let info = SubjectPublicKeyInfoRef::from_der(der).ok()?;
    if info.algorithm.oid != RSA_ENCRYPTION {
        return None;
    }
    let numbers = Vec::<UintRef<'_>>::from_der(info.subject_public_key.as_bytes()?).ok()?;
    let [modulus, exponent] = numbers.as_slice() else { return None };
    Some([modulus.as_bytes(), exponent.as_bytes()])
}
