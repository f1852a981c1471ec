//! The types of `ep-core` that appear in this crate's signatures and in the operations' requests and
//! replies. A program can name all of them without depending on `ep-core`.

pub use ep_core::api::{self, Problem, Unavailable, UnverifiedAttestation, UnverifiedReceipt};
pub use ep_core::base::action::{BoundFile, Command};
pub use ep_core::base::json::Exact;
pub use ep_core::evidence::{Demands, Evidence, Expectations, Pins, VerificationReport, Verifier};
pub use ep_core::gate::{Outcome, RequestView, Status};
pub use ep_core::{
    Action, ActionName, AgentName, ApproverId, BindingId, Cause, Code, CommitId, ContinuityId,
    DelegationId, Digest, DisputeId, GuestId, HandshakeId, InputError, InputKind, Json, ProofId,
    ReceiptId, Refusal, Remark, ReportId, RequestId, Sha2Digest, SignoffId, Timestamp,
};

/// Commits: short-lived, signed decisions that another party can check and spend.
pub mod commit {
    pub use ep_core::commit::{Commit, CommitDecision, CommitStatus};
}

/// What an action can cause, according to the gate's map.
pub mod consequence {
    pub use ep_core::consequence::{
        Concern, Consequence, Figure, Measurement, ProbeResult, Severity,
    };
}

/// The limits and the status of a delegation.
pub mod delegation {
    pub use ep_core::base::grant::{FixedArguments, GrantScope, Money};
    pub use ep_core::base::pattern::ActionPattern;
    pub use ep_core::delegation::{
        Amount, ArgPath, Bounds, Commands, Currency, DelegationObstacle, DelegationStatus,
        DelegationView, Limits, ObstacleKind, Reservation, ScopeToken, Similar,
    };
}

/// The parts of [`Pins`], of a [`VerificationReport`] and, by format, of [`Expectations`].
pub mod evidence {
    pub use ep_core::evidence::{
        ApproverPin, Check, Delegated, EarlierPins, Format, KeyPin, KeyPins, NotAuthorized,
        Statement, VerifiedApprover, WitnessPin,
    };

    /// What to expect of a proof of authority.
    pub mod authority {
        pub use ep_core::evidence::authority::AuthorityExpectations;
    }

    /// What to expect of a chain of evidence.
    pub mod chain {
        pub use ep_core::evidence::chain::{
            ChainRule, Freshness, QuorumProfile, ReceiptProfile, RegistryEntry,
        };
    }

    /// What to expect of a provenance chain.
    pub mod provenance {
        pub use ep_core::evidence::provenance::Options;
    }

    /// What to expect of a resolution.
    pub mod resolution {
        pub use ep_core::evidence::resolution::ResolutionExpectations;
    }

    /// What to expect of a signoff.
    pub mod signoff {
        pub use ep_core::evidence::signoff::CounterPolicy;
    }

    /// What to expect of a trust receipt.
    pub mod trust_receipt {
        pub use ep_core::evidence::trust_receipt::{
            CurrencyCheck, Mode, OptionalChecks, PriorCheckpoint, TimestampCheck, WitnessCheck,
        };
    }
}

/// Handshakes: claims that parties present about one action.
pub mod handshake {
    pub use ep_core::handshake::{
        Assurance, Attestation, Binding, Disclosure, HandshakeOutcome, HandshakePolicy,
        HandshakeStatus, IssuerProof, Mode, PresentationType, Role, RoleRule,
    };
}

/// The parts of a [`Json`] value.
pub mod json {
    pub use ep_core::base::json::{Number, Object};
}

/// Keys, and the signatures of approvers.
pub mod keys {
    pub use ep_core::base::keys::{KeyClass, PublicKey, Secret, SigningKey};
    pub use ep_core::evidence::signature::Signature;
    pub use ep_core::evidence::webauthn::{Assertion, Registration, RelyingParty};
}

/// What a policy decided about an action, and how two policies differ.
pub mod policy {
    pub use ep_core::base::Requirement;
    pub use ep_core::policy::assessment::{Assessment, Impact, TrustSummary};
    pub use ep_core::policy::{Decision, Finding, PolicyChanges};
}

/// The events of a past run, as `GetReplay` returns them.
pub mod replay {
    pub use ep_core::gate::replay::{Framework, RunEvent, RunEventKind};
}

/// The registry's scores, claims and trust policies.
pub mod reputation {
    pub use ep_core::reputation::{
        Advice, Alert, Anomaly, Behavior, Behavioral, Claim, ClaimType, Components, Confidence,
        Criterion, Domain, DomainScore, Grade, InstallScope, NamedPolicy, PermissionClass,
        ProvenanceMix, SignalScores, SiteScope, SoftwareFacts, SoftwareRequirements, Tier, Trend,
        TrustPolicy,
    };
}

/// The parts of a [`RequestView`], and the draft of an approval.
pub mod request {
    pub use ep_core::base::action::{Arg, BoundAction, Parameters};
    pub use ep_core::gate::{ApprovalView, Doubt, Draft, RecentSuccess};
}

/// Attestations of an agent's trust.
pub mod trust {
    pub use ep_core::trust::{
        Band, ChainContinuity, ChainGrade, Rate, RuntimeDecision, Score, TrustAttestation,
        TrustProvenance,
    };
}
