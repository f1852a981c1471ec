//! The web pages: enrolment, the inbox, each request, the delegations, and the registry's two.
//!
//! There are no accounts or cookies, because every port of `localhost` would share the cookies.
//! Each URL holds a secret that opens just that page.

mod delegations;
mod drafts;
mod enrol;
mod host;
mod inbox;
mod layout;
mod policy;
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
