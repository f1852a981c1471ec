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

pub use host::Host;
pub(crate) use host::choose_port;
#[cfg(feature = "server")]
pub(crate) use routes::router;
