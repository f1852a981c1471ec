//! The web pages: signing in, the inbox, each request, the history, the delegations, enrolment, and the
//! registry's two.
//!
//! A reader is known by a secret in the URL or by a session. A session's token travels in a header that the
//! script adds, and not in a cookie, because every port of `localhost` would get the cookie.

mod assets;
mod delegations;
mod drafts;
mod enrol;
mod error;
mod history;
mod host;
mod inbox;
mod layout;
mod policy;
mod profile;
mod protection;
mod reader;
mod registry_routes;
mod report;
mod request;
mod routes;
mod row;
mod score_plot;
mod sign_in;
mod similar;
mod values;
mod visit;

#[cfg(feature = "server")]
pub(crate) use error::ErrorPage;
pub use host::Host;
pub(crate) use host::choose_port;
#[cfg(feature = "server")]
pub(crate) use inbox::review::review_while_read;
#[cfg(feature = "server")]
pub(crate) use registry_routes::REPORT_PATH;
#[cfg(feature = "server")]
pub(crate) use routes::router;
