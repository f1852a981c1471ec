//! enprot's configuration: the user's file, then the project's, then the environment.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::{IgnoredAny, IntoDeserializer as _, value};

use super::files::{Place, read_toml};
use super::paths::followed;
use crate::error::invalid;
use crate::{PrivateKey, Profile, Result, Separators};

pub(super) const FILE: &str = ".enprot.toml";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    pub(super) casdir: Option<PathBuf>,
    lang: Option<String>,
    policy: Option<Profile>,
    defaults: Option<Profile>,
    fips: Option<bool>,
    chain: Chain,
    // These have no effect on files in enprot either.
    locale: IgnoredAny,
    max_depth: IgnoredAny,
    left_separator: IgnoredAny,
    right_separator: IgnoredAny,
    encrypt: Encrypt,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Chain {
    auto_anchor: Option<bool>,
    signer: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Encrypt {
    cipher: IgnoredAny,
    pbkdf: IgnoredAny,
    pbkdf_msec: IgnoredAny,
    pbkdf_salt_len: IgnoredAny,
}

impl Settings {
    /// With `is_confined`, the project's own file, which an agent may have written, names no key outside it.
    pub(super) fn read(root: &Path, is_confined: bool) -> Result<Self> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let profile = |name| {
            let read = |text: String| {
                Profile::deserialize(text.into_deserializer())
                    .map_err(|error: value::Error| invalid(error).within(name))
            };
            variable(name).map(read).transpose()
        };
        let home = variable("XDG_CONFIG_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(std::env::home_dir()?.join(".config")));
        let of_user = home
            .map(|home| read_toml::<Self>(&home.join("enprot/config.toml")))
            .transpose()?
            .flatten()
            .unwrap_or_default();
        let own = read_toml::<Self>(&root.join(FILE))?.unwrap_or_default();
        let is_inside = |signer: &PathBuf| {
            followed(&root.join(signer)).is_ok_and(|real| real.starts_with(root))
        };
        if is_confined && !own.chain.signer.iter().all(is_inside) {
            return Err(invalid(
                "a signer outside the project can be named only in your own enprot/config.toml",
            )
            .within(FILE));
        }
        // A project can neither lift the user's restrictions, nor make the user's key sign.
        let restriction = of_user.policy.filter(|policy| *policy == Profile::Nist);
        let mut chain = own.chain;
        if chain.signer.is_none() {
            let is_wanted = of_user.chain.auto_anchor.filter(|_| chain.auto_anchor != Some(false));
            let has_no_key = of_user.chain.signer.is_none();
            chain = Chain {
                auto_anchor: is_wanted.or(chain.auto_anchor.filter(|_| has_no_key)),
                signer: of_user.chain.signer,
            };
        } else {
            chain.auto_anchor = chain.auto_anchor.or(of_user.chain.auto_anchor);
        }
        Ok(Self {
            casdir: variable("ENPROT_CASDIR").map(PathBuf::from).or(own.casdir).or(of_user.casdir),
            lang: variable("ENPROT_LANG").or(own.lang).or(of_user.lang),
            policy: profile("ENPROT_POLICY")?.or(restriction).or(own.policy).or(of_user.policy),
            defaults: profile("ENPROT_DEFAULTS")?.or(own.defaults).or(of_user.defaults),
            fips: own.fips.max(of_user.fips),
            chain,
            ..own
        })
    }

    pub(super) fn separators(&self) -> Result<Separators> {
        self.lang
            .as_deref()
            .map_or(Ok(Separators::default()), str::parse)
            .map_err(|error| error.within("lang"))
    }

    pub(super) fn policy(&self) -> Profile {
        let is_forced =
            std::fs::read("/proc/sys/crypto/fips_enabled").is_ok_and(|flag| flag.starts_with(b"1"));
        if is_forced || self.fips == Some(true) {
            Profile::Nist
        } else {
            self.policy.unwrap_or_default()
        }
    }

    pub(super) fn defaults(&self) -> Profile {
        self.defaults.unwrap_or_default()
    }

    /// The key that anchors each change, if `auto_anchor` is on.
    pub(super) fn signer(&self, root: &Path) -> Result<Option<PrivateKey>> {
        match (self.chain.auto_anchor, &self.chain.signer) {
            (Some(true), Some(path)) => {
                Place::anywhere(&root.join(path), path)?.parse(PrivateKey::parse).map(Some)
            }
            (Some(true), None) => Err(invalid("auto_anchor needs a signer")),
            _ => Ok(None),
        }
    }
}
