//! The protocol's words.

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

    /// A party's part. Each is held by at most one party.
    Role {
        /// Whose action it is.
        Initiator,
        /// The other side.
        Responder,
        /// One who only looks on and asks for the result.
        Verifier,
        /// One who acts for the initiator.
        Delegate,
    }

    /// How well an issuer checks what it signs.
    Assurance {
        /// Also the level of a party's own word.
        Low,
        /// Above `low`.
        Medium,
        /// Above `medium`.
        Substantial,
        /// The highest.
        High,
    }

    /// What a presentation is said to be. It is a label, and changes no check.
    PresentationType {
        /// The party's own word.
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
        /// None, but a salted hash.
        #[serde(alias = "zk")]
        Commitment,
    }

    /// Where a handshake stands.
    HandshakeStatus {
        /// Nobody has presented.
        Initiated,
        /// Somebody has.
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
        /// All is in order. A handshake gives this answer once.
        Accepted,
        /// Something is still missing, and it stays open.
        Partial,
        /// No.
        Rejected,
        /// Its time is up.
        Expired,
    }
}
