//! A URL that is safe to send secrets to.

use std::fmt;
use std::str::FromStr;

use url::{Host, Url};

use crate::InputError;

/// A URL that a secret may be sent to: HTTPS, or else loopback. `Debug` shows only its origin.
#[derive(Clone, PartialEq, Eq)]
pub struct Address(Url);

impl Address {
    /// The scheme, the host and any port.
    pub fn origin(&self) -> String {
        self.0.origin().ascii_serialization()
    }

    /// The host alone.
    pub fn host(&self) -> &str {
        self.0.host_str().unwrap_or_default()
    }

    /// Whether the host is `localhost` or a loopback address. No name is resolved.
    pub fn is_loopback(&self) -> bool {
        match self.0.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        }
    }

    /// The full URL.
    pub fn url(&self) -> &Url {
        &self.0
    }
}

/// The text is left out of errors, since it may hold a secret.
impl FromStr for Address {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let address =
            Self(text.parse().map_err(|error| InputError::new(format!("not a URL: {error}")))?);
        if !address.0.username().is_empty() || address.0.password().is_some() || text.len() > 2048 {
            return Err(InputError::new("a URL has at most 2,048 bytes, and no user or password"));
        }
        match address.0.scheme() {
            "https" => Ok(address),
            "http" if address.is_loopback() => Ok(address),
            _ => Err(InputError::new("a URL must begin https://, or http:// for localhost alone")),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.origin())
    }
}

crate::base::macros::serde_as_text!(Address);
