//! The origin of a gate's pages, which is also the relying party of its passkeys.

use std::str::FromStr;

use ep_core::api::Address;
use ep_core::evidence::webauthn::RelyingParty;
use ep_core::{InputError, SignoffId};
use serde::{Deserialize, Serialize};

const LOCALHOST: &str = "localhost";

/// The origin of a gate's pages.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    origin: String,
    rp_id: String,
    /// The origins of approvers' apps that sign with the same passkeys.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    apps: Vec<String>,
}

impl Site {
    /// The site at `http://localhost:port`.
    pub(crate) fn local(port: u16) -> Self {
        Self {
            origin: format!("http://{LOCALHOST}:{port}"),
            rp_id: LOCALHOST.to_owned(),
            apps: Vec::new(),
        }
    }

    /// The scheme, the host and any port.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// The domain of the passkeys.
    pub fn rp_id(&self) -> &str {
        &self.rp_id
    }

    /// The same site, with `apps` as the only Android apps that may sign for it.
    #[cfg(feature = "server")]
    pub(crate) fn with_apps(self, apps: &[String]) -> Result<Self, InputError> {
        let is_app = |origin: &String| {
            origin
                .strip_prefix("android:apk-key-hash:")
                .and_then(ep_core::base::base64url::decode)
                .is_some_and(|hash| hash.len() == 32)
        };
        if !apps.iter().all(is_app) {
            return Err(InputError::new(
                "an app's origin is `android:apk-key-hash:` and its certificate's SHA-256, in base64url",
            ));
        }
        Ok(Self { apps: apps.to_vec(), ..self })
    }

    /// The port, if the origin is `http://localhost` with a port, and so has no proxy in front of
    /// it.
    pub(crate) fn local_port(&self) -> Option<u16> {
        self.origin.strip_prefix("http://localhost:")?.parse().ok()
    }

    pub(crate) fn relying_party(&self) -> RelyingParty {
        RelyingParty {
            rp_id: self.rp_id.clone(),
            allowed_origins: [&self.origin].into_iter().chain(&self.apps).cloned().collect(),
        }
    }

    pub(crate) fn page_url(&self, page: &str, query: &[(&str, &str)]) -> String {
        format!(
            "{}/{page}?{}",
            self.origin,
            form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish()
        )
    }

    /// The URL of a request's approval page.
    pub(crate) fn request_url(&self, link: &SignoffId) -> String {
        format!("{}/signoff/{link}", self.origin)
    }

    pub(crate) fn enrolment_url(&self, token: &str) -> String {
        format!("{}/enrol/{token}", self.origin)
    }
}

impl FromStr for Site {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let address: Address = text.parse()?;
        let Some(domain) = address.url().domain() else {
            return Err(InputError::new(
                "passkeys need a host name, such as localhost, and not an IP address",
            ));
        };
        if address.url().as_str().strip_suffix('/') != Some(&address.origin()) {
            return Err(InputError::new(
                "give the origin alone, such as https://gate.example.com, with no path",
            ));
        }
        Ok(Self { origin: address.origin(), rp_id: domain.to_owned(), apps: Vec::new() })
    }
}
