//! The approvers' pages: enrolment, the inbox, and a page for each request.
//!
//! There are no accounts or cookies, which every port of `localhost` would share. Each address
//! holds a secret that opens just that page.

mod enrol;
mod host;
mod inbox;
mod layout;
mod protection;
mod request;
mod routes;
mod values;

use std::io::{Read as _, Write as _};
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

use ep_core::SignoffId;
use ep_core::gate::GateKey;
use ep_core::webauthn::RelyingParty;

pub use host::Host;
pub(crate) use host::choose_port;

/// Where the pages of a home are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Site {
    port: u16,
}

impl Site {
    /// The domain of the passkeys.
    pub const RP_ID: &str = "localhost";

    pub(crate) fn at(port: u16) -> Self {
        Self { port }
    }

    /// The origin of the pages.
    pub fn origin(self) -> String {
        format!("http://{}", self.host())
    }

    /// Whether anything answers there within two seconds. A suspended process keeps its port, and
    /// the system goes on accepting connections for it.
    pub fn answers(self) -> bool {
        let ask = || {
            let mut connection = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port))?;
            connection.set_read_timeout(Some(Duration::from_secs(2)))?;
            connection.write_all(b"HEAD / HTTP/1.0\r\n\r\n")?;
            connection.read_exact(&mut [0])
        };
        ask().is_ok()
    }

    fn host(self) -> String {
        format!("{}:{}", Self::RP_ID, self.port)
    }

    pub(crate) fn relying_party(self) -> RelyingParty {
        RelyingParty { rp_id: Self::RP_ID.to_owned(), allowed_origins: vec![self.origin()] }
    }

    pub(crate) fn request_url(self, link: &SignoffId) -> String {
        format!("{}/signoff/{link}", self.origin())
    }

    pub(crate) fn enrolment_url(self, token: &str) -> String {
        format!("{}/enrol/{token}", self.origin())
    }

    pub(crate) fn inbox_url(self, key: &GateKey) -> String {
        format!("{}/inbox/{}", self.origin(), self.inbox_token(key))
    }

    /// It changes with the port, in case whoever took the old port was sent it.
    fn inbox_token(self, key: &GateKey) -> String {
        format!("{:.32}", key.token(&["inbox", &self.origin()]).bare())
    }
}
