//! Settings in enprot's format, merged from the user's file, the project's file and the
//! environment.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::{IgnoredAny, IntoDeserializer as _, value};

use super::files::{Location, read_toml};
use super::paths::resolve_symlinks;
use crate::error::invalid;
use crate::{CryptoProfile, PrivateKey, Result, Separators};

pub(super) const FILE: &str = ".enprot.toml";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    pub(super) casdir: Option<PathBuf>,
    lang: Option<String>,
    policy: Option<CryptoProfile>,
    defaults: Option<CryptoProfile>,
    fips: Option<bool>,
    chain: Chain,
    // These keys are accepted and ignored. They have no effect on files in enprot either.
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
    /// Reads and merges the settings. In general, the environment overrides the project's file,
    /// which overrides the user's.
    ///
    /// If `is_confined`, the project's file may not name a signing key outside the project, because
    /// an agent may have written that file.
    pub(super) fn read(root: &Path, is_confined: bool) -> Result<Self> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let profile = |name| {
            let read = |text: String| {
                CryptoProfile::deserialize(text.into_deserializer())
                    .map_err(|error: value::Error| invalid(error).context(name))
            };
            variable(name).map(read).transpose()
        };
        let home = variable("XDG_CONFIG_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(std::env::home_dir()?.join(".config")));
        let user = match home {
            Some(home) => read_toml::<Self>(&home.join("enprot/config.toml"))?.unwrap_or_default(),
            None => Self::default(),
        };
        let project = read_toml::<Self>(&root.join(FILE))?.unwrap_or_default();
        let is_inside = |signer: &PathBuf| {
            resolve_symlinks(&root.join(signer)).is_ok_and(|real| real.starts_with(root))
        };
        if is_confined && !project.chain.signer.iter().all(is_inside) {
            return Err(invalid(
                "a signer outside the project can be named only in your own enprot/config.toml",
            )
            .context(FILE));
        }
        // A project cannot lift the user's `nist` policy, or turn on signing with the user's key.
        let restriction = user.policy.filter(|policy| *policy == CryptoProfile::Nist);
        let mut chain = project.chain;
        if chain.signer.is_none() {
            let user_choice =
                if chain.auto_anchor == Some(false) { None } else { user.chain.auto_anchor };
            let project_choice = if user.chain.signer.is_some() { None } else { chain.auto_anchor };
            chain =
                Chain { auto_anchor: user_choice.or(project_choice), signer: user.chain.signer };
        } else {
            chain.auto_anchor = chain.auto_anchor.or(user.chain.auto_anchor);
        }
        Ok(Self {
            casdir: variable("ENPROT_CASDIR").map(PathBuf::from).or(project.casdir).or(user.casdir),
            lang: variable("ENPROT_LANG").or(project.lang).or(user.lang),
            policy: profile("ENPROT_POLICY")?.or(restriction).or(project.policy).or(user.policy),
            defaults: profile("ENPROT_DEFAULTS")?.or(project.defaults).or(user.defaults),
            fips: project.fips.max(user.fips),
            chain,
            ..project
        })
    }

    pub(super) fn separators(&self) -> Result<Separators> {
        self.lang
            .as_deref()
            .map_or(Ok(Separators::default()), str::parse)
            .map_err(|error| error.context("lang"))
    }

    /// Returns the profile that restricts algorithms. FIPS mode, in the kernel or the settings,
    /// forces `nist`.
    pub(super) fn policy(&self) -> CryptoProfile {
        let is_forced =
            std::fs::read("/proc/sys/crypto/fips_enabled").is_ok_and(|flag| flag.starts_with(b"1"));
        if is_forced || self.fips == Some(true) {
            CryptoProfile::Nist
        } else {
            self.policy.unwrap_or_default()
        }
    }

    pub(super) fn defaults(&self) -> CryptoProfile {
        self.defaults.unwrap_or_default()
    }

    /// Loads the key that signs an anchor after each change, if `auto_anchor` is on.
    pub(super) fn signer(&self, root: &Path) -> Result<Option<PrivateKey>> {
        match (self.chain.auto_anchor, &self.chain.signer) {
            (Some(true), Some(path)) => {
                Location::unconfined(&root.join(path), path)?.parse(PrivateKey::parse).map(Some)
            }
            (Some(true), None) => Err(invalid("auto_anchor needs a signer")),
            _ => Ok(None),
        }
    }
}
