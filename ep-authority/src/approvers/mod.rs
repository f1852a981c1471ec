//! Approvers: their enrolment, their keys, and what they do on a request's page.

pub(crate) mod enrol;
pub(crate) mod keys;
pub(crate) mod session;
pub(crate) mod sign;
