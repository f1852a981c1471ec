//! Handshakes: parties present claims about one action, and the gate checks them against a named
//! policy.
//!
//! ```text
//! initiated ─▶ pending_verification ─▶ verified ─▶ spent
//!      └───────────────┴──────────────────┴─▶ rejected, revoked or expired
//! ```
//!
//! A claim is verified by a registered issuer's signature over it and this handshake's [`Binding`].

mod binding;
mod claims;
mod enums;
pub(crate) mod messages;
mod policy;
mod present;
mod record;
mod verify;

pub use binding::{Binding, HandshakeSubject};
pub use claims::{Attestation, IssuerProof};
pub use enums::{
    Assurance, Disclosure, HandshakeOutcome, HandshakeStatus, Mode, PresentationType, Role,
};
pub use policy::{Directory, HandshakePolicy, Issuer, RoleRule};
pub use record::{Handshake, KeyedHash, OpenContext};
pub use verify::Accepted;
