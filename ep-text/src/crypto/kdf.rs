//! Password-based key derivation: parsing the `pbkdf` field, choosing salts, and deriving keys.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use sha2::{Sha256, Sha512};
use sha3::{Digest as _, Sha3_512};
use zeroize::Zeroizing;

use super::{CryptoProfile, Random, decode_base64, random_bytes, to_base64};
use crate::error::invalid;
use crate::{Error, Result, SecretBytes};

const MAX_MEMORY_KIB: u128 = 512 << 10;
const SALT_BYTES: usize = 16;
/// The maximum salt length. scrypt rehashes the salt for every 32 bytes of a buffer that it fills,
/// so a long salt would multiply its cost.
const MAX_SALT_BYTES: usize = 256;

/// A key derivation function, its costs and optionally a salt: `$argon2$m=65536,p=1,t=3$SALT`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Kdf {
    pub(super) costs: Costs,
    /// The salt. Empty until one is chosen.
    salt: Vec<u8>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Costs {
    Argon2 {
        m: u32,
        p: u32,
        t: u32,
    },
    Scrypt {
        n: u32,
        p: u32,
        r: u32,
    },
    Pbkdf2Sha256(u32),
    Pbkdf2Sha512(u32),
    /// A single unsalted SHA3-512 hash. It is supported only for decrypting.
    Legacy,
}

/// The three parts of a `pbkdf` field, before the function and its parameters are validated.
struct KdfField<'a> {
    id: &'a str,
    parameters: BTreeMap<&'a str, u64>,
    salt: Vec<u8>,
}

impl Kdf {
    /// Parses a block's `pbkdf` field. A block without one uses the legacy derivation.
    pub(crate) fn from_field(field: Option<&str>) -> Result<Self> {
        let Some(field) = field else { return Ok(Self { costs: Costs::Legacy, salt: Vec::new() }) };
        let KdfField { id, parameters, salt } = KdfField::parse(field)?;
        if salt.len() > MAX_SALT_BYTES {
            return Err(invalid(format_args!("a salt has at most {MAX_SALT_BYTES} bytes")));
        }
        let cost = |value: u64| {
            u32::try_from(value)
                .ok()
                .filter(|cost| *cost > 0)
                .ok_or_else(|| invalid("a cost of its pbkdf is out of range"))
        };
        let costs = match (id, Vec::from_iter(parameters).as_slice()) {
            ("argon2", &[("m", m), ("p", p), ("t", t)]) => {
                Costs::Argon2 { m: cost(m)?, p: cost(p)?, t: cost(t)? }
            }
            ("scrypt", &[("ln", n), ("p", p), ("r", r)]) if n.is_power_of_two() => {
                Costs::Scrypt { n: cost(n)?, p: cost(p)?, r: cost(r)? }
            }
            ("pbkdf2-sha256", &[("i", rounds)]) => Costs::Pbkdf2Sha256(cost(rounds)?),
            ("pbkdf2-sha512", &[("i", rounds)]) => Costs::Pbkdf2Sha512(cost(rounds)?),
            _ => {
                return Err(invalid(
                    "its pbkdf names an unknown function, or has the wrong parameters for it",
                ));
            }
        };
        Ok(Self { costs, salt })
    }

    /// Checks the syntax of a `pbkdf` field, but not whether its function is supported.
    pub(crate) fn check_syntax(field: &str) -> Result<()> {
        KdfField::parse(field).map(drop)
    }

    pub(crate) fn default_for(profile: CryptoProfile) -> Result<Self> {
        let name = if profile == CryptoProfile::Nist { "pbkdf2-sha512" } else { "argon2" };
        name.parse()
    }

    /// Chooses a salt for new blocks in a file whose existing blocks use the KDFs in `used`.
    ///
    /// enprot can decrypt a file only if blocks with equal costs share a salt. So an existing salt
    /// for these costs is reused. If that salt is too short, or there are several, the costs are
    /// raised by one step and the search is repeated.
    pub(crate) fn with_salt(
        mut self,
        used: &[Self],
        profile: CryptoProfile,
        random: Random,
    ) -> Result<Self> {
        // Maps costs to the salt that all their blocks share, or to `None` if the salts differ.
        let mut salts = std::collections::HashMap::<Costs, Option<&[u8]>>::new();
        for Self { costs, salt } in used {
            let shared = salts.entry(*costs).or_insert(Some(salt));
            *shared = shared.filter(|shared| shared == salt);
        }
        if !self.salt.is_empty() {
            return match salts.get(&self.costs) {
                Some(theirs) if *theirs != Some(&self.salt) => Err(invalid(
                    "the file has another salt for those costs, and enprot could not open both",
                )),
                _ => Ok(self),
            };
        }
        loop {
            let salt = match salts.get(&self.costs) {
                None => {
                    let length = if profile == CryptoProfile::Nist { 32 } else { SALT_BYTES };
                    random_bytes(length, random)?.to_vec()
                }
                Some(Some(theirs)) if theirs.len() >= SALT_BYTES => theirs.to_vec(),
                Some(_) => {
                    self.costs =
                        self.costs.raised().ok_or_else(|| invalid("a cost is out of range"))?;
                    continue;
                }
            };
            return Ok(Self { salt, ..self });
        }
    }

    pub(super) fn require_allowed(&self, profile: CryptoProfile) -> Result<()> {
        let is_pbkdf2 =
            matches!(self.costs, Costs::Pbkdf2Sha256(1000..) | Costs::Pbkdf2Sha512(1000..));
        profile.require(
            is_pbkdf2 && self.salt.len() >= SALT_BYTES,
            "PBKDF2, with 1000 rounds and a salt of 16 bytes",
        )
    }

    /// Estimates the time of one derivation, in roughly microseconds. Fails if it needs too much
    /// memory.
    pub(super) fn work(&self) -> Result<u128> {
        let (kib, work) = match self.costs {
            Costs::Argon2 { m, t, .. } => (m.into(), u128::from(m) * u128::from(t)),
            Costs::Scrypt { n, p, r } => {
                let [n, p, r] = [n, p, r].map(u128::from);
                ((n + p) * r / 8, (n + 16) * p * r / 2)
            }
            Costs::Pbkdf2Sha256(rounds) | Costs::Pbkdf2Sha512(rounds) => (0, rounds.into()),
            Costs::Legacy => (0, 0),
        };
        if kib > MAX_MEMORY_KIB {
            return Err(invalid(format_args!(
                "its pbkdf needs more memory than the limit of {} MiB",
                MAX_MEMORY_KIB >> 10
            )));
        }
        Ok(work)
    }

    pub(super) fn derive(&self, password: &str, length: usize) -> Result<SecretBytes> {
        let password = password.as_bytes();
        let salt = &self.salt;
        let mut key = SecretBytes::new(vec![0; length]);
        let unusable = |problem: &dyn fmt::Display| {
            invalid(format_args!("its pbkdf cannot be used: {problem}"))
        };
        match self.costs {
            Costs::Argon2 { m, p, t } => {
                let costs = argon2::Params::new(m, t, p, None).map_err(|error| unusable(&error))?;
                let mut memory =
                    Zeroizing::new(vec![argon2::Block::default(); costs.block_count()]);
                let argon2 = argon2::Argon2::from(costs);
                argon2
                    .hash_password_into_with_memory(password, salt, &mut key, &mut *memory)
                    .map_err(|error| unusable(&error))?;
            }
            Costs::Scrypt { n, p, r } => {
                let costs =
                    scrypt::Params::new(n.ilog2() as u8, r, p).map_err(|error| unusable(&error))?;
                scrypt::scrypt(password, salt, &costs, &mut key)
                    .map_err(|error| unusable(&error))?;
            }
            Costs::Pbkdf2Sha256(rounds) => {
                pbkdf2::pbkdf2_hmac::<Sha256>(password, salt, rounds, &mut key)
            }
            Costs::Pbkdf2Sha512(rounds) => {
                pbkdf2::pbkdf2_hmac::<Sha512>(password, salt, rounds, &mut key)
            }
            Costs::Legacy => {
                let digest = Zeroizing::new(<[u8; 64]>::from(Sha3_512::digest(password)));
                key.iter_mut().zip(digest.iter()).for_each(|(byte, hashed)| *byte = *hashed);
            }
        }
        Ok(key)
    }
}

impl Costs {
    /// Returns slightly higher costs, or `None` if they cannot be raised.
    fn raised(self) -> Option<Self> {
        Some(match self {
            Self::Argon2 { m, p, t } => Self::Argon2 { m: m.checked_add(8)?, p, t },
            Self::Scrypt { n, p, r } => Self::Scrypt { n, p, r: r.checked_add(1)? },
            Self::Pbkdf2Sha256(rounds) => Self::Pbkdf2Sha256(rounds.checked_add(1)?),
            Self::Pbkdf2Sha512(rounds) => Self::Pbkdf2Sha512(rounds.checked_add(1)?),
            Self::Legacy => return None,
        })
    }
}

impl<'a> KdfField<'a> {
    fn parse(field: &'a str) -> Result<Self> {
        let read = || {
            let ["", id, listed, salt] = Vec::from_iter(field.splitn(5, '$'))[..] else {
                return None;
            };
            let mut parameters = BTreeMap::new();
            for parameter in listed.split(',') {
                let (name, value) = parameter.split_once('=')?;
                if parameters.insert(name, value.parse().ok()?).is_some() {
                    return None;
                }
            }
            Some(Self { id, parameters, salt: decode_base64(salt).ok()? })
        };
        read().ok_or_else(|| invalid("its pbkdf is not of the form $id$name=number,…$salt"))
    }
}

/// Parses a function name, which selects its fixed default costs, or `$id$costs` with an optional
/// salt.
impl FromStr for Kdf {
    type Err = Error;

    fn from_str(given: &str) -> Result<Self> {
        let field = match given {
            "argon2" => "$argon2$m=65536,p=1,t=3",
            "scrypt" => "$scrypt$ln=131072,p=1,r=8",
            "pbkdf2-sha256" => "$pbkdf2-sha256$i=600000",
            "pbkdf2-sha512" => "$pbkdf2-sha512$i=220000",
            _ if given.starts_with('$') => given,
            _ => {
                return Err(invalid(
                    "a derivation is argon2, scrypt, pbkdf2-sha256, pbkdf2-sha512, or $id$costs",
                ));
            }
        };
        let has_no_salt = field.matches('$').count() == 2;
        let empty_salt = if has_no_salt { "$" } else { "" };
        Self::from_field(Some(&format!("{field}{empty_salt}")))
    }
}

impl fmt::Display for Kdf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.costs {
            Costs::Argon2 { m, p, t } => write!(f, "$argon2$m={m},p={p},t={t}"),
            Costs::Scrypt { n, p, r } => write!(f, "$scrypt$ln={n},p={p},r={r}"),
            Costs::Pbkdf2Sha256(rounds) => write!(f, "$pbkdf2-sha256$i={rounds}"),
            Costs::Pbkdf2Sha512(rounds) => write!(f, "$pbkdf2-sha512$i={rounds}"),
            Costs::Legacy => return Ok(()),
        }?;
        write!(f, "${}", to_base64(&self.salt))
    }
}
