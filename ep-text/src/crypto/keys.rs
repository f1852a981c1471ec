//! Key files, and what their keys do.

use std::fmt;
use std::str::FromStr;

use ed25519_dalek::Signer as _;
use ml_dsa::{Keypair as _, MlDsa65};
use ml_kem::{Decapsulate as _, DecapsulationKey768, EncapsulationKey768, KeyExport as _};

use super::{Random, from_base64, hash, random_bytes, to_base64};
use crate::error::invalid;
use crate::{Error, Result, Secret, SecretBytes};

/// What a key is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Algorithm {
    /// Signs anchors.
    Ed25519,
    /// Signs anchors, as ML-DSA-65.
    MlDsa,
    /// Signs anchors with both.
    Composite,
    /// Opens blocks, as ML-KEM-768.
    MlKem,
}

/// The public half of a key.
#[derive(Clone)]
pub struct PublicKey {
    algorithm: Algorithm,
    /// The raw key of each of its algorithm's parts.
    parts: Vec<SecretBytes>,
    fingerprint: String,
    /// That of its file as it was saved, which is what enprot goes by.
    as_saved: Option<String>,
}

/// A key's seeds, which are zeroed when it is dropped.
pub struct PrivateKey {
    seeds: Vec<SecretBytes>,
    public: PublicKey,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Ed25519,
    MlDsa,
    MlKem,
}

#[derive(Clone, Copy)]
enum Half {
    Public,
    Private,
}

impl Algorithm {
    const ALL: [Self; 4] = [Self::Ed25519, Self::MlDsa, Self::Composite, Self::MlKem];

    fn parts(self) -> &'static [Part] {
        match self {
            Self::Ed25519 => &[Part::Ed25519],
            Self::MlDsa => &[Part::MlDsa],
            Self::Composite => &[Part::Ed25519, Part::MlDsa],
            Self::MlKem => &[Part::MlKem],
        }
    }
}

impl PublicKey {
    /// Reads PEM, however its lines are cut and ended.
    pub fn parse(pem: &str) -> Result<Self> {
        let (algorithm, parts) = Half::Public.read(pem)?;
        Ok(Self { as_saved: Some(hash(pem)), ..Self::new(algorithm, parts) })
    }

    /// What it is for.
    pub fn algorithm(&self) -> Algorithm {
        self.algorithm
    }

    /// The hash of [`PublicKey::pem`].
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// Its file.
    pub fn pem(&self) -> String {
        Half::Public.write(self.algorithm, &self.parts).to_string()
    }

    fn new(algorithm: Algorithm, parts: Vec<SecretBytes>) -> Self {
        Self {
            algorithm,
            fingerprint: hash(&*Half::Public.write(algorithm, &parts)),
            parts,
            as_saved: None,
        }
    }

    /// Whether `signer`, as an anchor writes it, is this key.
    pub(crate) fn is(&self, signer: &str) -> bool {
        let mut fingerprints = [&self.fingerprint].into_iter().chain(&self.as_saved);
        fingerprints.any(|fingerprint| signer == format!("{}:{fingerprint}", self.algorithm))
    }

    pub(crate) fn verifies(&self, message: &[u8], mut signature: &[u8]) -> bool {
        let mut holds = |part: &Part, key: &[u8]| {
            let length = match self.algorithm {
                Algorithm::Composite => {
                    u32::from_be_bytes(signature.split_off(..4)?.try_into().ok()?) as usize
                }
                _ => signature.len(),
            };
            let own = signature.split_off(..length)?;
            match part {
                Part::Ed25519 => ed25519_dalek::VerifyingKey::try_from(key)
                    .ok()?
                    .verify_strict(message, &own.try_into().ok()?)
                    .ok(),
                Part::MlDsa => {
                    let key = ml_dsa::VerifyingKey::<MlDsa65>::decode(key.try_into().ok()?);
                    key.verify_with_context(message, &[], &own.try_into().ok()?).then_some(())
                }
                Part::MlKem => None,
            }
        };
        let mut parts = self.algorithm.parts().iter().zip(&self.parts);
        parts.all(|(part, key)| holds(part, key).is_some()) && signature.is_empty()
    }

    /// A capsule for its holder, and the secret in it.
    pub(super) fn encapsulate(&self, random: Random) -> Result<(Vec<u8>, SecretBytes)> {
        let key = EncapsulationKey768::new(sized(only_kem(self.algorithm, &self.parts)?)?)
            .map_err(invalid)?;
        let (capsule, shared) = key.encapsulate_deterministic(sized(&random_bytes(32, random)?)?);
        Ok((capsule.to_vec(), zeroize::Zeroizing::new(shared).to_vec().into()))
    }
}

impl PrivateKey {
    /// A new key.
    pub fn generate(algorithm: Algorithm, random: Random) -> Result<Self> {
        let seeds =
            algorithm.parts().iter().map(|part| random_bytes(part.layout(Half::Private).1, random));
        Self::new(algorithm, seeds.collect::<Result<_>>()?)
    }

    /// Reads PEM whose seeds are bare, as enprot writes them, or tagged, as other libraries do.
    pub fn parse(pem: &str) -> Result<Self> {
        Half::Private.read(pem).and_then(|(algorithm, seeds)| Self::new(algorithm, seeds))
    }

    /// Its file.
    pub fn pem(&self) -> Secret {
        Half::Private.write(self.public.algorithm, &self.seeds)
    }

    /// Its other half.
    pub fn public(&self) -> &PublicKey {
        &self.public
    }

    fn new(algorithm: Algorithm, seeds: Vec<SecretBytes>) -> Result<Self> {
        let public = |(part, seed): (&Part, &SecretBytes)| {
            Ok(SecretBytes::new(match part {
                Part::Ed25519 => ed25519_dalek::SigningKey::from_bytes(sized(seed)?)
                    .verifying_key()
                    .to_bytes()
                    .to_vec(),
                Part::MlDsa => ml_dsa::SigningKey::<MlDsa65>::from_seed(sized(seed)?)
                    .verifying_key()
                    .encode()
                    .to_vec(),
                Part::MlKem => DecapsulationKey768::from_seed(*sized(seed)?)
                    .encapsulation_key()
                    .to_bytes()
                    .to_vec(),
            }))
        };
        let parts = algorithm.parts().iter().zip(&seeds).map(public).collect::<Result<_>>()?;
        Ok(Self { seeds, public: PublicKey::new(algorithm, parts) })
    }

    pub(crate) fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        let (algorithm, mut whole) = (self.public.algorithm, Vec::new());
        for (part, seed) in algorithm.parts().iter().zip(&self.seeds) {
            let signature = match part {
                Part::Ed25519 => ed25519_dalek::SigningKey::from_bytes(sized(seed)?)
                    .sign(message)
                    .to_bytes()
                    .to_vec(),
                Part::MlDsa => ml_dsa::SigningKey::<MlDsa65>::from_seed(sized(seed)?)
                    .try_sign(message)
                    .map_err(invalid)?
                    .encode()
                    .to_vec(),
                Part::MlKem => return Err(invalid("an mlkem key cannot sign")),
            };
            whole.extend(
                (algorithm == Algorithm::Composite)
                    .then_some((signature.len() as u32).to_be_bytes())
                    .into_iter()
                    .flatten(),
            );
            whole.extend(signature);
        }
        Ok(whole)
    }

    pub(super) fn decapsulate(&self, capsule: &[u8]) -> Result<SecretBytes> {
        let key =
            DecapsulationKey768::from_seed(*sized(only_kem(self.public.algorithm, &self.seeds)?)?);
        Ok(zeroize::Zeroizing::new(key.decapsulate(sized(capsule)?)).to_vec().into())
    }
}

impl Part {
    /// What its DER can begin with, ours first, and the length of the key after that.
    fn layout(self, half: Half) -> (&'static [&'static str], usize) {
        match (self, half) {
            (Self::Ed25519, Half::Public) => (&["302a300506032b6570032100"], 32),
            (Self::Ed25519, Half::Private) => (&["302e020100300506032b657004220420"], 32),
            (Self::MlDsa, Half::Public) => {
                (&["308207b2300b0609608648016503040312038207a100"], 1952)
            }
            (Self::MlDsa, Half::Private) => (
                &[
                    "3032020100300b06096086480165030403120420",
                    "3034020100300b060960864801650304031204228020",
                ],
                32,
            ),
            (Self::MlKem, Half::Public) => {
                (&["308204b2300b0609608648016503040402038204a100"], 1184)
            }
            (Self::MlKem, Half::Private) => (
                &[
                    "3052020100300b06096086480165030404020440",
                    "3054020100300b060960864801650304040204428040",
                ],
                64,
            ),
        }
    }
}

impl Half {
    fn label(self) -> &'static str {
        match self {
            Self::Public => "PUBLIC KEY",
            Self::Private => "PRIVATE KEY",
        }
    }

    fn read(self, pem: &str) -> Result<(Algorithm, Vec<SecretBytes>)> {
        let label = self.label();
        let unknown = || {
            invalid(format_args!(
                "it is not the PEM of an Ed25519, ML-DSA-65, ML-KEM-768 or composite {label}"
            ))
        };
        let (mut parts, mut keys) = (Vec::new(), Vec::new());
        for section in pem.split(&format!("-----BEGIN {label}-----")).skip(1) {
            let (body, _) =
                section.split_once(&format!("-----END {label}-----")).ok_or_else(unknown)?;
            let (mut text, mut der) = (
                Secret::new(String::with_capacity(body.len())),
                SecretBytes::new(Vec::with_capacity(body.len())),
            );
            text.extend(body.split_whitespace());
            from_base64(&text, &mut der)?;
            let known = [Part::Ed25519, Part::MlDsa, Part::MlKem].into_iter().find_map(|part| {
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
        Ok((
            Algorithm::ALL.into_iter().find(|each| each.parts() == parts).ok_or_else(unknown)?,
            keys,
        ))
    }

    fn write(self, algorithm: Algorithm, keys: &[SecretBytes]) -> Secret {
        // With room for any key, no copy is left behind by growing.
        let (label, mut pem) = (self.label(), Secret::new(String::with_capacity(4096)));
        for (part, key) in algorithm.parts().iter().zip(keys) {
            let prefix = part
                .layout(self)
                .0
                .first()
                .and_then(|hex| const_hex::decode(hex).ok())
                .unwrap_or_default();
            pem.extend(["-----BEGIN ", label, "-----\n"]);
            for line in SecretBytes::new([&prefix[..], key].concat()).chunks(48) {
                pem.extend([Secret::new(to_base64(line)).as_str(), "\n"]);
            }
            pem.extend(["-----END ", label, "-----\n"]);
        }
        pem
    }
}

fn sized<'a, T>(bytes: &'a [u8]) -> Result<&'a T>
where
    &'a T: TryFrom<&'a [u8]>,
{
    bytes.try_into().map_err(|_| invalid("a key or a capsule has the wrong length"))
}

fn only_kem(algorithm: Algorithm, parts: &[SecretBytes]) -> Result<&[u8]> {
    let key = parts.first().filter(|_| algorithm == Algorithm::MlKem);
    key.map(|key| key.as_slice()).ok_or_else(|| {
        invalid(format_args!("blocks take an mlkem key, and this one is {algorithm}"))
    })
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

/// As an anchor names its signer.
impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.algorithm, self.fingerprint)
    }
}
