//! The approvers' pages: enrolment, the inbox, a page for each request, and the delegations.
//!
//! There are no accounts or cookies, which every port of `localhost` would share. Each address
//! holds a secret that opens just that page.

mod delegations;
mod enrol;
mod host;
mod inbox;
mod layout;
mod protection;
mod request;
mod routes;
mod similar;
mod values;

pub use host::Host;
pub(crate) use host::choose_port;
#[cfg(feature = "server")]
pub(crate) use routes::router;
