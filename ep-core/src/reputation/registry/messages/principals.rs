//! Requests and replies for principals: the people and organisations behind entities.

use super::{Attachment, EntitySummary, Text};
use crate::base::json::Exact;
use crate::base::macros::{reply_types, request_types, string_enum};
use crate::reputation::Grade;
use crate::{AgentName, BindingId, ContinuityId, ReceiptId, Timestamp};

string_enum! {
    /// The kind of a principal.
    PrincipalType {
        Human,
        Organization,
        Merchant,
        Seller,
        SoftwarePublisher,
        AiOperator,
        ServiceProvider,
        MarketplaceOperator,
    }

    /// The kind of an external identity.
    BindingType {
        DomainControl,
        GithubOrg,
        NpmPublisher,
        ChromeStore,
        ShopifyStore,
        McpServer,
        MarketplaceAccount,
        KeyControl,
        EnterpriseOidc,
        VerifiedEmail,
        Passkey,
    }

    /// Whether the operator has verified a binding.
    BindingStatus { Pending, Verified, Rejected }

    /// Why one entity continues another.
    ContinuityReason {
        KeyRotation,
        InfrastructureMigration,
        HostMigration,
        EntityRename,
        DomainChange,
        PublisherTransition,
        MergerOrAcquisition,
        RecoveryAfterCompromise,
        Fission,
    }

    /// Whether a claim links one entity to one, splits one into several, or merges several.
    #[derive(Default)]
    ContinuityMode {
        #[default]
        Linear,
        Fission,
        Merger,
    }

    /// The status of a continuity claim.
    ContinuityStatus { Pending, UnderChallenge, ApprovedFull, ApprovedPartial, Rejected, Expired }

    /// The operator's ruling on a continuity claim. An approval links the two entities, but
    /// transfers no trust.
    ContinuityRuling { ApprovedFull, ApprovedPartial, Rejected }

    /// The role that a challenger claims to have.
    ChallengerType { OldEntityController, PrincipalOwner, BoundHost, DisputeCounterparty, Operator, EnterpriseAdmin }
}

request_types! {
    /// Makes the caller a principal, or adds entities to it. The operator may do so for anyone.
    CreatePrincipal {
        /// The caller's own name.
        pub principal_id: AgentName,
        pub principal_type: PrincipalType,
        pub display_name: Text<200>,
        [optional]
        /// Entities that the principal registered. An entity belongs to at most one principal,
        /// permanently.
        pub entities: Option<Vec<AgentName>>,
    }

    /// Returns a principal, with its bindings, its entities and its newest continuity claims.
    GetPrincipal {
        pub principal_id: AgentName,
    }

    /// Claims an external identity for the caller's principal. The binding is pending until the
    /// operator checks it.
    BindIdentity {
        pub principal_id: AgentName,
        pub binding_type: BindingType,
        /// The identity, such as a domain name.
        pub binding_target: Text<500>,
        [optional]
        pub proof_type: Option<Text<100>>,
        /// For the operator to check.
        pub proof_payload: Option<Attachment>,
    }

    /// Rules on a pending binding.
    VerifyBinding {
        pub binding_id: BindingId,
        [optional]
        /// Rejects the binding instead of verifying it.
        pub reject: Option<bool>,
    }

    /// Claims that one entity continues another. The principal must control both.
    ClaimContinuity {
        pub principal_id: AgentName,
        pub old_entity_id: AgentName,
        pub new_entity_id: AgentName,
        pub reason: ContinuityReason,
        [optional]
        pub continuity_mode: Option<ContinuityMode>,
        /// At most 8 proofs, for the operator to check.
        pub proofs: Option<Vec<Attachment<4096>>>,
    }

    /// Objects to a continuity claim, within its first 7 days.
    ChallengeContinuity {
        pub continuity_id: ContinuityId,
        pub challenger_type: ChallengerType,
        pub reason: Text<2000>,
        [optional]
        pub evidence: Option<Attachment<4096>>,
    }

    /// Rules on a continuity claim, within its first 30 days.
    ResolveContinuity {
        pub continuity_id: ContinuityId,
        pub decision: ContinuityRuling,
        [optional]
        pub reasoning: Option<Text<5000>>,
    }

    /// Returns an entity's predecessors and successors, and any sign that it was renamed to escape
    /// a poor record.
    GetLineage {
        pub entity_id: AgentName,
    }

    /// Reports how well the agents to which a principal delegated have performed.
    GetJudgment {
        /// An agent that made delegations, or a person who signed them.
        pub principal_id: AgentName,
    }
}

reply_types! {
    /// A principal. Its serde form is the stored format.
    Principal {
        pub principal_id: AgentName,
        pub principal_type: PrincipalType,
        pub display_name: String,
        /// Whether the operator has verified one of its bindings.
        pub bootstrap_verified: bool,
        pub created_at: Timestamp,
    }

    /// The answer to `GetPrincipal`.
    PrincipalView {
        pub principal: Principal,
        pub bindings: Vec<IdentityBinding>,
        pub entities: Vec<EntitySummary>,
        pub continuity_claims: Vec<Continuity>,
    }

    /// A link between a principal and an external identity. Its serde form is the stored format.
    IdentityBinding {
        pub binding_id: BindingId,
        pub principal_id: Option<AgentName>,
        pub binding_type: BindingType,
        pub binding_target: String,
        pub status: BindingStatus,
        /// `self_attested` at first, and `operator_verified` after verification.
        pub provenance: String,
        pub verified_at: Option<Timestamp>,
        pub proof_type: Option<String>,
        /// Shown only to the principal and the operator.
        pub proof_payload: Option<Exact>,
    }

    /// The answer to `BindIdentity` and `VerifyBinding`.
    BoundIdentity {
        pub binding: IdentityBinding,
    }

    /// A claim that one entity continues another. Its serde form is the stored format.
    Continuity {
        pub continuity_id: ContinuityId,
        pub principal_id: Option<AgentName>,
        pub old_entity_id: AgentName,
        pub new_entity_id: AgentName,
        pub reason: ContinuityReason,
        pub continuity_mode: ContinuityMode,
        pub status: ContinuityStatus,
        pub created_at: Timestamp,
        pub decided_at: Option<Timestamp>,
        /// Shown only to the principal and the operator.
        #[serde(default)]
        pub proofs: Vec<Exact>,
        /// The first 20 challenges, and up to 100 counting those from anchors and established
        /// entities. Shown only to the principal and the operator. The ledger records them all.
        #[serde(default)]
        pub challenges: Vec<Objection>,
    }

    /// A challenge to a continuity claim.
    Objection {
        pub challenger: Option<AgentName>,
        pub challenger_type: ChallengerType,
        pub reason: String,
        pub evidence: Option<Exact>,
    }

    /// The answer to `ClaimContinuity`.
    ClaimedContinuity {
        pub continuity: Continuity,
        pub challenge_deadline: Timestamp,
        pub expires_at: Timestamp,
    }

    /// The answer to `ChallengeContinuity`.
    ChallengedContinuity {
        pub challenge: Objection,
    }

    /// The answer to `ResolveContinuity`.
    ResolvedContinuity {
        pub continuity_id: ContinuityId,
        pub decision: ContinuityRuling,
        pub resolved_at: Timestamp,
    }

    /// The answer to `GetLineage`.
    Lineage {
        pub entity_id: AgentName,
        pub predecessors: Vec<LineageLink>,
        pub successors: Vec<LineageLink>,
        /// Signs that it may be an old entity under a new name.
        #[serde(default)]
        pub flags: Vec<LineageFlag>,
    }

    /// A continuity claim, as seen from one of its two entities.
    LineageLink {
        #[serde(skip_serializing_if = "Option::is_none")]
        pub from: Option<AgentName>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub to: Option<AgentName>,
        pub reason: ContinuityReason,
        pub status: ContinuityStatus,
        /// `full`, `partial` or `none`, once it is ruled on.
        pub transfer_policy: Option<String>,
        pub decided_at: Option<Timestamp>,
    }

    /// A link to an older entity that is suspended or has a poor record.
    LineageFlag {
        /// `poor_predecessor`, `same_principal`, `same_registrant`, `same_key` or `same_website`.
        pub code: String,
        pub entity_id: AgentName,
    }

    /// The answer to `GetJudgment`.
    #[serde(rename_all = "camelCase")]
    DelegationJudgment {
        pub principal_id: AgentName,
        /// From 0 to 1. Absent until there are enough receipts from anchors or established
        /// submitters.
        pub judgment_score: Option<f64>,
        pub grade: Option<Grade>,
        pub agents_authorized: usize,
        pub active_agents: usize,
        pub good_outcome_rate: Option<f64>,
        /// The mean of its agents' scores, from 0 to 1.
        pub avg_agent_confidence: Option<f64>,
        /// The newest 10 receipts about its agents.
        pub recent_signals: Vec<JudgmentSignal>,
        #[serde(rename = "_meta")]
        pub counts: JudgmentCounts,
    }

    /// One receipt about a delegate.
    JudgmentSignal {
        pub agent_entity_id: AgentName,
        pub receipt_id: ReceiptId,
        pub outcome_positive: bool,
        pub created_at: Timestamp,
    }

    /// The numbers of receipts behind a judgment score.
    #[serde(rename_all = "camelCase")]
    JudgmentCounts {
        pub total_signals: usize,
        pub positive_signals: usize,
        pub negative_signals: usize,
    }
}
