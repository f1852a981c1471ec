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

/// Where a passkey must have signed. With no site at all, nothing verifies.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sites(Vec<Site>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Site {
    rp_id: Option<String>,
    origins: Option<Vec<String>>,
}

impl Sites {
    /// Any one of these.
    pub fn pinned(parties: impl IntoIterator<Item = RelyingParty>) -> Self {
        let site = |party: RelyingParty| Site {
            rp_id: Some(party.rp_id),
            origins: Some(party.allowed_origins),
        };
        Self(parties.into_iter().map(site).collect())
    }

    /// Checks only what is given. The rest may be anyone's: a signature that another site coaxed
    /// out of the same key then verifies too.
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
        match self.0.iter().any(|site| site.allows(client)) {
            true => Ok(()),
            false if self.0.is_empty() => Err(WebAuthnError::NoSitePinned),
            false => Err(WebAuthnError::Origin),
        }
    }

    /// The domain must be that of a site at this origin, if there is one.
    pub(super) fn check_rp_id(&self, client: &Json, hash: &[u8; 32]) -> Result<(), WebAuthnError> {
        let stray = self.check_origin(client).is_err();
        let owns = |site: &Site| site.rp_id.as_ref().is_none_or(|id| Digest::of(id).0 == *hash);
        let found = self.0.iter().any(|site| (stray || site.allows(client)) && owns(site));
        found.then_some(()).ok_or(WebAuthnError::RpId)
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
