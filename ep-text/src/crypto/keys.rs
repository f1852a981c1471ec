//! Public and private keys: PEM files, signatures and key encapsulation.

use std::fmt;
use std::str::FromStr;

use ed25519_dalek::Signer as _;
use ml_dsa::{Keypair as _, MlDsa65};
use ml_kem::{Decapsulate as _, DecapsulationKey768, EncapsulationKey768, KeyExport as _};

use super::{Random, from_base64, hash, random_bytes, to_base64};
use crate::error::invalid;
use crate::{Error, Result, SecretBytes, SecretString};

/// The algorithm of a key pair.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Algorithm {
    /// Ed25519, for signing anchors.
    Ed25519,
    /// ML-DSA-65, for signing anchors.
    MlDsa,
    /// Ed25519 and ML-DSA-65 together, for signing anchors. Both signatures must verify.
    Composite,
    /// ML-KEM-768, for recovery keys and recipients of encrypted blocks.
    MlKem,
}

/// A public key.
#[derive(Clone)]
pub struct PublicKey {
    algorithm: Algorithm,
    /// The raw key for each primitive of the algorithm. A composite key has two.
    parts: Vec<SecretBytes>,
    fingerprint: String,
    /// The hash of the PEM text exactly as it was read, which enprot uses as the fingerprint.
    file_fingerprint: Option<String>,
}

/// A private key, held as seeds that are zeroed when it is dropped.
pub struct PrivateKey {
    seeds: Vec<SecretBytes>,
    public: PublicKey,
}

/// One primitive of an [`Algorithm`].
#[derive(Clone, Copy, PartialEq)]
enum Primitive {
    Ed25519,
    MlDsa,
    MlKem,
}

#[derive(Clone, Copy)]
enum KeyKind {
    Public,
    Private,
}

impl Algorithm {
    const ALL: [Self; 4] = [Self::Ed25519, Self::MlDsa, Self::Composite, Self::MlKem];

    fn parts(self) -> &'static [Primitive] {
        match self {
            Self::Ed25519 => &[Primitive::Ed25519],
            Self::MlDsa => &[Primitive::MlDsa],
            Self::Composite => &[Primitive::Ed25519, Primitive::MlDsa],
            Self::MlKem => &[Primitive::MlKem],
        }
    }
}

impl PublicKey {
    /// Parses a PEM public key, with any line length and line endings.
    pub fn parse(pem: &str) -> Result<Self> {
        let (algorithm, parts) = KeyKind::Public.read(pem)?;
        Ok(Self { file_fingerprint: Some(hash(pem)), ..Self::new(algorithm, parts) })
    }

    /// Returns the key's algorithm.
    pub fn algorithm(&self) -> Algorithm {
        self.algorithm
    }

    /// Returns the SHA3-256 hash of [`PublicKey::pem`], in hex.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// Encodes the key as PEM.
    pub fn pem(&self) -> String {
        KeyKind::Public.write(self.algorithm, &self.parts).to_string()
    }

    fn new(algorithm: Algorithm, parts: Vec<SecretBytes>) -> Self {
        Self {
            algorithm,
            fingerprint: hash(&*KeyKind::Public.write(algorithm, &parts)),
            parts,
            file_fingerprint: None,
        }
    }

    /// Whether `signer`, written as `ALG:FINGERPRINT`, names this key.
    pub(crate) fn has_name(&self, signer: &str) -> bool {
        let mut fingerprints = [&self.fingerprint].into_iter().chain(&self.file_fingerprint);
        fingerprints.any(|fingerprint| signer == format!("{}:{fingerprint}", self.algorithm))
    }

    /// Whether `signature` is valid for `message`. In a composite signature, each part is preceded
    /// by its length as four big-endian bytes.
    pub(crate) fn verifies(&self, message: &[u8], mut signature: &[u8]) -> bool {
        let mut verify_part = |part: &Primitive, key: &[u8]| {
            let length = match self.algorithm {
                Algorithm::Composite => {
                    u32::from_be_bytes(signature.split_off(..4)?.try_into().ok()?) as usize
                }
                _ => signature.len(),
            };
            let own = signature.split_off(..length)?;
            match part {
                Primitive::Ed25519 => ed25519_dalek::VerifyingKey::try_from(key)
                    .ok()?
                    .verify_strict(message, &own.try_into().ok()?)
                    .ok(),
                Primitive::MlDsa => {
                    let key = ml_dsa::VerifyingKey::<MlDsa65>::decode(key.try_into().ok()?);
                    key.verify_with_context(message, &[], &own.try_into().ok()?).then_some(())
                }
                Primitive::MlKem => None,
            }
        };
        let mut parts = self.algorithm.parts().iter().zip(&self.parts);
        parts.all(|(part, key)| verify_part(part, key).is_some()) && signature.is_empty()
    }

    /// Runs ML-KEM encapsulation, and returns the capsule (its ciphertext) and the shared secret.
    pub(super) fn encapsulate(&self, random: Random) -> Result<(Vec<u8>, SecretBytes)> {
        let key = EncapsulationKey768::new(as_fixed_size(kem_key(self.algorithm, &self.parts)?)?)
            .map_err(invalid)?;
        let (capsule, shared) =
            key.encapsulate_deterministic(as_fixed_size(&random_bytes(32, random)?)?);
        Ok((capsule.to_vec(), zeroize::Zeroizing::new(shared).to_vec().into()))
    }
}

impl PrivateKey {
    /// Generates a new key.
    pub fn generate(algorithm: Algorithm, random: Random) -> Result<Self> {
        let seeds = algorithm.parts().iter().map(|part| {
            let (_, length) = part.layout(KeyKind::Private);
            random_bytes(length, random)
        });
        Self::new(algorithm, seeds.collect::<Result<_>>()?)
    }

    /// Parses a PEM private key. Its seeds may be bare, as enprot writes them, or have the ASN.1
    /// tag that other libraries add.
    pub fn parse(pem: &str) -> Result<Self> {
        KeyKind::Private.read(pem).and_then(|(algorithm, seeds)| Self::new(algorithm, seeds))
    }

    /// Encodes the key as PEM.
    pub fn pem(&self) -> SecretString {
        KeyKind::Private.write(self.public.algorithm, &self.seeds)
    }

    /// Returns the matching public key.
    pub fn public(&self) -> &PublicKey {
        &self.public
    }

    fn new(algorithm: Algorithm, seeds: Vec<SecretBytes>) -> Result<Self> {
        let public = |(part, seed): (&Primitive, &SecretBytes)| {
            Ok(SecretBytes::new(match part {
                Primitive::Ed25519 => ed25519_dalek::SigningKey::from_bytes(as_fixed_size(seed)?)
                    .verifying_key()
                    .to_bytes()
                    .to_vec(),
                Primitive::MlDsa => ml_dsa::SigningKey::<MlDsa65>::from_seed(as_fixed_size(seed)?)
                    .verifying_key()
                    .encode()
                    .to_vec(),
                Primitive::MlKem => DecapsulationKey768::from_seed(*as_fixed_size(seed)?)
                    .encapsulation_key()
                    .to_bytes()
                    .to_vec(),
            }))
        };
        let parts = algorithm.parts().iter().zip(&seeds).map(public).collect::<Result<_>>()?;
        Ok(Self { seeds, public: PublicKey::new(algorithm, parts) })
    }

    pub(crate) fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        let algorithm = self.public.algorithm;
        let mut combined = Vec::new();
        for (part, seed) in algorithm.parts().iter().zip(&self.seeds) {
            let signature = match part {
                Primitive::Ed25519 => ed25519_dalek::SigningKey::from_bytes(as_fixed_size(seed)?)
                    .sign(message)
                    .to_bytes()
                    .to_vec(),
                Primitive::MlDsa => ml_dsa::SigningKey::<MlDsa65>::from_seed(as_fixed_size(seed)?)
                    .try_sign(message)
                    .map_err(invalid)?
                    .encode()
                    .to_vec(),
                Primitive::MlKem => return Err(invalid("an mlkem key cannot sign")),
            };
            if algorithm == Algorithm::Composite {
                combined.extend((signature.len() as u32).to_be_bytes());
            }
            combined.extend(signature);
        }
        Ok(combined)
    }

    pub(super) fn decapsulate(&self, capsule: &[u8]) -> Result<SecretBytes> {
        let key = DecapsulationKey768::from_seed(*as_fixed_size(kem_key(
            self.public.algorithm,
            &self.seeds,
        )?)?);
        Ok(zeroize::Zeroizing::new(key.decapsulate(as_fixed_size(capsule)?)).to_vec().into())
    }
}

impl Primitive {
    /// Returns the accepted DER prefixes in hex, and the length of the raw key that follows them.
    /// The first prefix is the one that is written.
    fn layout(self, kind: KeyKind) -> (&'static [&'static str], usize) {
        match (self, kind) {
            (Self::Ed25519, KeyKind::Public) => (&["302a300506032b6570032100"], 32),
            (Self::Ed25519, KeyKind::Private) => (&["302e020100300506032b657004220420"], 32),
            (Self::MlDsa, KeyKind::Public) => {
                (&["308207b2300b0609608648016503040312038207a100"], 1952)
            }
            (Self::MlDsa, KeyKind::Private) => (
                &[
                    "3032020100300b06096086480165030403120420",
                    "3034020100300b060960864801650304031204228020",
                ],
                32,
            ),
            (Self::MlKem, KeyKind::Public) => {
                (&["308204b2300b0609608648016503040402038204a100"], 1184)
            }
            (Self::MlKem, KeyKind::Private) => (
                &[
                    "3052020100300b06096086480165030404020440",
                    "3054020100300b060960864801650304040204428040",
                ],
                64,
            ),
        }
    }
}

impl KeyKind {
    fn label(self) -> &'static str {
        match self {
            Self::Public => "PUBLIC KEY",
            Self::Private => "PRIVATE KEY",
        }
    }

    /// Parses PEM text into its algorithm and the raw key of each primitive.
    fn read(self, pem: &str) -> Result<(Algorithm, Vec<SecretBytes>)> {
        let label = self.label();
        let unknown = || {
            invalid(format_args!(
                "it is not the PEM of an Ed25519, ML-DSA-65, ML-KEM-768 or composite {label}"
            ))
        };
        let mut parts = Vec::new();
        let mut keys = Vec::new();
        for section in pem.split(&format!("-----BEGIN {label}-----")).skip(1) {
            let (body, _) =
                section.split_once(&format!("-----END {label}-----")).ok_or_else(unknown)?;
            let mut text = SecretString::new(String::with_capacity(body.len()));
            let mut der = SecretBytes::new(Vec::with_capacity(body.len()));
            text.extend(body.split_whitespace());
            from_base64(&text, &mut der)?;
            let known = [Primitive::Ed25519, Primitive::MlDsa, Primitive::MlKem]
                .into_iter()
                .find_map(|part| {
                    let (prefixes, length) = part.layout(self);
                    let (prefix, key) = der.split_at_checked(der.len().checked_sub(length)?)?;
                    prefixes
                        .iter()
                        .any(|known| const_hex::decode(known).is_ok_and(|known| known == prefix))
                        .then_some((part, key))
                });
            let (part, key) = known.ok_or_else(unknown)?;
            parts.push(part);
            keys.push(key.to_vec().into());
        }
        let algorithm = Algorithm::ALL.into_iter().find(|each| each.parts() == parts);
        Ok((algorithm.ok_or_else(unknown)?, keys))
    }

    fn write(self, algorithm: Algorithm, keys: &[SecretBytes]) -> SecretString {
        let label = self.label();
        // The capacity fits any key, so the string never reallocates and leaves an unzeroed copy.
        let mut pem = SecretString::new(String::with_capacity(4096));
        for (part, key) in algorithm.parts().iter().zip(keys) {
            let (prefixes, _) = part.layout(self);
            let prefix =
                prefixes.first().and_then(|hex| const_hex::decode(hex).ok()).unwrap_or_default();
            pem.extend(["-----BEGIN ", label, "-----\n"]);
            for line in SecretBytes::new([&prefix[..], key].concat()).chunks(48) {
                pem.extend([SecretString::new(to_base64(line)).as_str(), "\n"]);
            }
            pem.extend(["-----END ", label, "-----\n"]);
        }
        pem
    }
}

fn as_fixed_size<'a, T>(bytes: &'a [u8]) -> Result<&'a T>
where
    &'a T: TryFrom<&'a [u8]>,
{
    bytes.try_into().map_err(|_| invalid("a key or a capsule has the wrong length"))
}

/// Returns the raw ML-KEM key or seed. Fails for a key of any other algorithm.
fn kem_key(algorithm: Algorithm, parts: &[SecretBytes]) -> Result<&[u8]> {
    match parts.first() {
        Some(key) if algorithm == Algorithm::MlKem => Ok(key.as_slice()),
        _ => Err(invalid(format_args!("blocks take an mlkem key, and this one is {algorithm}"))),
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ed25519 => "ed25519",
            Self::MlDsa => "mldsa",
            Self::Composite => "composite-ed25519-mldsa",
            Self::MlKem => "mlkem",
        })
    }
}

impl FromStr for Algorithm {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|each| each.to_string() == name);
        found.ok_or_else(|| {
            invalid("an algorithm is ed25519, mldsa, composite-ed25519-mldsa or mlkem")
        })
    }
}

/// Formats the key as `ALG:FINGERPRINT`, which is how an anchor names its signer.
impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.algorithm, self.fingerprint)
    }
}
