//! Parties present claims about one action, and the gate judges them against a named policy.
//!
//! ```text
//! initiated ─▶ pending_verification ─▶ verified ─▶ spent
//!      └───────────────┴──────────────────┴─▶ rejected, revoked or expired
//! ```
//!
//! A claim counts on a registered issuer's signature over it and this handshake's [`Binding`].

mod binding;
mod claims;
mod judging;
pub(crate) mod messages;
mod policy;
mod presenting;
mod record;
mod vocabulary;

pub use binding::{Binding, Subject};
pub use claims::{Attestation, IssuerProof};
pub use judging::Accepted;
pub use policy::{Directory, HandshakePolicy, Issuer, RoleRule};
pub use record::Handshake;
pub use vocabulary::{
    Assurance, Disclosure, HandshakeOutcome, HandshakeStatus, Mode, PresentationType, Role,
};
