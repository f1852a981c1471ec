//! The domains and origins at which passkeys may sign.

use serde::{Deserialize, Serialize};

use super::WebAuthnError;
use crate::{Digest, Json};

/// A site at which passkeys sign.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "api", derive(schemars::JsonSchema))]
pub struct RelyingParty {
    /// The domain that the passkeys belong to.
    pub rp_id: String,
    /// The exact origins of the pages.
    pub allowed_origins: Vec<String>,
}

/// The sites at which a passkey may sign. If there are none, no signature verifies.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sites(Vec<Site>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Site {
    rp_id: Option<String>,
    origins: Option<Vec<String>>,
}

impl Sites {
    /// Accepts a signature from any of `parties`.
    pub fn pinned(parties: impl IntoIterator<Item = RelyingParty>) -> Self {
        let site = |party: RelyingParty| Site {
            rp_id: Some(party.rp_id),
            origins: Some(party.allowed_origins),
        };
        Self(parties.into_iter().map(site).collect())
    }

    /// Checks only the values that are given. With `None`, a signature that another site obtained
    /// from the same key also verifies.
    pub fn unpinned(rp_id: Option<String>, origins: Option<Vec<String>>) -> Self {
        Self(vec![Site { rp_id: rp_id.filter(|rp_id| !rp_id.is_empty()), origins }])
    }

    pub(crate) fn pins_rp_id(&self) -> bool {
        self.all(|site| site.rp_id.as_ref().is_some_and(|rp_id| !rp_id.is_empty()))
    }

    pub(crate) fn pins_origins(&self) -> bool {
        let usable =
            |origins: &Vec<String>| !origins.is_empty() && !origins.contains(&String::new());
        self.all(|site| site.origins.as_ref().is_some_and(usable))
    }

    pub(super) fn check_origin(&self, client: &Json) -> Result<(), WebAuthnError> {
        if self.0.iter().any(|site| site.allows(client)) {
            Ok(())
        } else if self.0.is_empty() {
            Err(WebAuthnError::NoSitePinned)
        } else {
            Err(WebAuthnError::Origin)
        }
    }

    /// Checks the RP id hash against the sites that allow the client's origin. If none does, it is
    /// checked against all sites, so that a wrong origin fails only the origin check.
    pub(super) fn check_rp_id(&self, client: &Json, hash: &[u8; 32]) -> Result<(), WebAuthnError> {
        let is_unknown_origin = self.check_origin(client).is_err();
        let owns = |site: &Site| site.rp_id.as_ref().is_none_or(|id| Digest::of(id).0 == *hash);
        let found =
            self.0.iter().any(|site| (is_unknown_origin || site.allows(client)) && owns(site));
        if found { Ok(()) } else { Err(WebAuthnError::RpId) }
    }

    fn all(&self, test: impl Fn(&Site) -> bool) -> bool {
        !self.0.is_empty() && self.0.iter().all(test)
    }
}

impl From<RelyingParty> for Sites {
    fn from(party: RelyingParty) -> Self {
        Self::pinned([party])
    }
}

impl Site {
    fn allows(&self, client: &Json) -> bool {
        self.origins.as_ref().is_none_or(|origins| {
            origins.iter().any(|origin| client.get("origin").is(origin))
                && !client.get("crossOrigin").is_true()
        })
    }
}
