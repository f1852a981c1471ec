//! What each row of the table does.

mod api_keys;
pub(crate) mod enrolment;
mod governing;
mod reading;
pub(crate) mod receivers;
mod running;
mod signing;
mod stopping;
mod upstream;
