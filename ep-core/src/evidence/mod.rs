//! Evidence that can be checked offline, under keys that the caller pins.
//!
//! [`Evidence::verify`] checks whether a document is authentic. A [`Verifier`] does the same with
//! the current time and the caller's [`Expectations`], and in bulk.
//! [`VerificationReport::authorizes`] then checks whether the document authorizes the caller's own
//! action.
//!
//! Each format also has a module with a typed `verify`, which takes just what that format needs.
//! It returns a [`FormatVerdict`], whose content converts to the common [`Statement`].
//!
//! Most formats come from the EMILIA Protocol, which these modules call "the protocol".

pub mod authority;
pub mod chain;
pub mod commit;
pub mod consumption;
pub mod currency;
mod delegated;
mod demands;
pub mod display;
mod document;
pub mod execution;
mod format;
pub mod graph;
pub mod initiator;
pub mod jws;
pub mod notice;
pub mod outcome;
mod pins;
pub mod provenance;
pub mod quorum;
pub mod receipt;
pub mod record;
pub mod registry;
mod report;
mod requirement;
pub mod resolution;
pub mod revocation;
mod shape;
pub mod signature;
pub mod signoff;
mod statement;
pub mod time_attestation;
pub mod timestamp;
#[cfg(feature = "tool-call")]
pub mod tool_call;
pub mod trust_receipt;
mod verdict;
mod verifier;
pub mod webauthn;
pub mod witness;

pub use delegated::Delegated;
pub use demands::{Demands, NotAuthorized};
pub use document::{Evidence, decode_text};
pub use format::Format;
pub use pins::{ApproverPin, EarlierPins, KeyPin, KeyPins, Pins, WitnessPin};
pub use report::VerificationReport;
pub use statement::{Statement, VerifiedApprover};
pub use verdict::{Check, FormatVerdict};
pub use verifier::{Expectations, PreparedPins, Verifier};

/// The most contexts or signoffs in one trust receipt, and the most members of one quorum.
pub(crate) const MAX_SIGNOFFS: usize = 256;
