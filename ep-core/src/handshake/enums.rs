//! The enums of the handshake protocol: modes, roles, assurance levels and statuses.

use crate::base::macros::string_enum;

string_enum! {
    /// The kinds of handshake.
    Mode {
        /// The initiator presents, and whoever else the policy names.
        #[serde(alias = "one_sided", alias = "one-way")]
        Basic,
        /// The responder must present too.
        Mutual,
        /// As `basic`, and no party sees more of another's claims than the policy asks for.
        Selective,
        /// A delegate opens it for the initiator, under a delegation from it.
        Delegated,
    }

    /// A party's role. At most one party has each.
    Role {
        /// The party whose action it is.
        Initiator,
        /// The other side.
        Responder,
        /// An observer, which only asks for the result.
        Verifier,
        /// An agent that acts for the initiator.
        Delegate,
    }

    /// How well an issuer checks what it signs.
    Assurance {
        /// The lowest level, which self-asserted claims also have.
        Low,
        /// Above `low`.
        Medium,
        /// Above `medium`.
        Substantial,
        /// The highest.
        High,
    }

    /// The declared kind of a presentation. It is only a label, and changes no check.
    PresentationType {
        /// Claims that the party makes about itself.
        #[serde(alias = "ep_trust_profile")]
        SelfAsserted,
        /// A credential.
        VerifiableCredential,
        /// A certificate.
        Certificate,
        /// An attestation.
        Attestation,
        /// A proof of delegation.
        DelegationProof,
    }

    /// What the parties see of a presentation's claims, from most to least. No more is stored.
    Disclosure {
        /// All of them.
        Full,
        /// Only those that the policy asks for.
        Selective,
        /// None of them, only a salted hash.
        #[serde(alias = "zk")]
        Commitment,
    }

    /// The status of a handshake.
    HandshakeStatus {
        /// Nobody has presented.
        Initiated,
        /// At least one party has presented.
        PendingVerification,
        /// It was accepted, and can be spent until it expires.
        Verified,
        /// The gate spent it on an action.
        Spent,
        /// A claim that it needs was false.
        Rejected,
        /// It was not spent in time.
        Expired,
        /// A party withdrew it.
        Revoked,
    }

    /// The answer to one verification.
    HandshakeOutcome {
        /// Every requirement is met. A handshake gives this answer only once.
        Accepted,
        /// Something is still missing, and it stays open.
        Partial,
        /// The verification failed.
        Rejected,
        /// The handshake has expired.
        Expired,
    }
}
