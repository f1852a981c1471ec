//! What each row of the table does.

mod api_keys;
mod commits;
mod delegations;
pub(crate) mod enrolment;
mod governing;
mod handshakes;
mod reading;
pub(crate) mod receivers;
mod registry;
mod replaying;
mod running;
mod signing;
mod stopping;
mod tools;
mod trust;
mod upstream;
