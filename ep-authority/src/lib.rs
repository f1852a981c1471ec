//! The state behind the gate: one store, one ledger, and every operation as one transaction.
//!
//! The rules are `ep-core`'s; this crate loads what they need and stores what they decide. What a
//! caller may do depends on the handle that it holds:
//!
//! | Handle | Held by | Can |
//! |---|---|---|
//! | [`Agent`] | a program that wants to act | ask, consume, report, and read its own requests |
//! | [`Approvers`] | whoever has a page's link | read that request, sign it with a key, reject it |
//! | [`Operator`] | the `ep` command | read everything, stop things, and propose the rest |
//!
//! Most programs want `ep-client`, which wraps an [`Agent`].

mod administration;
mod agent;
mod approvers;
mod authority;
mod deciding;
mod enrolment;
mod error;
mod evidence;
pub mod files;
mod home;
mod operator;
pub mod pages;
mod policy_source;
mod random;
mod store;
mod work;

pub use administration::{Administered, Sanction};
pub use agent::{Admission, Agent, Grant, Lease};
pub use approvers::{Approvers, Sheet, Signed};
pub use authority::{Authority, Clock};
pub use enrolment::{Enrolment, Invite, Redeemed};
pub use error::{Error, Unavailable};
pub use operator::{Operator, Revocation};
pub use policy_source::time_limit;
pub use random::secret as random_secret;
