//! HTTP: the listener, the approvers' pages and, with the feature `server`, the API.

mod async_gate;
mod listener;
pub mod pages;
#[cfg(feature = "server")]
pub mod server;
mod workers;
