//! The approvers' pages: enrolment, the inbox, a page for each request, the delegations, and the registry's.
//!
//! There are no accounts or cookies, which every port of `localhost` would share. Each address
//! holds a secret that opens just that page.

mod delegations;
mod enrol;
mod host;
mod inbox;
mod layout;
mod profile;
mod protection;
mod registry_routes;
mod report;
mod request;
mod routes;
mod similar;
mod values;

pub use host::Host;
pub(crate) use host::choose_port;
#[cfg(feature = "server")]
pub(crate) use registry_routes::REPORT_PATH;
#[cfg(feature = "server")]
pub(crate) use routes::router;
