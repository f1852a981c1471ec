//! Requests and replies for profiles, trust decisions and signed claims.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Attachment, DisputeReason, DisputeStatus, EntityStatus, EntityType, Text};
use crate::base::grant::{Amount, as_number};
use crate::base::json::Exact;
use crate::base::macros::{reply_types, request_types};
use crate::reputation::{
    Advice, Anomaly, Claim, Components, Confidence, Criterion, DomainScore, NamedPolicy,
    SoftwareFacts, TrustPolicy,
};
use crate::{
    ActionName, AgentName, CommitId, DelegationId, DisputeId, HandshakeId, Json, ProofId, Timestamp,
};

request_types! {
    /// Returns an entity's trust profile.
    GetProfile {
        /// The entity's name or UUID.
        pub entity_id: AgentName,
        [optional]
        /// JSON with a weight for each of the six components. The reply then includes a second
        /// score under those weights.
        pub weights: Option<String>,
    }

    /// Returns an entity's score over time, oldest first. The last point is the present score. A
    /// period without receipts has points too, since receipts lose weight as they age.
    GetScoreHistory {
        pub entity_id: AgentName,
    }

    /// Returns an entity as a condition in the gate's policy sees it. The entity need not be
    /// registered.
    GetStanding {
        pub entity_id: AgentName,
    }

    /// Returns an entity's results over the last 90 days, for each domain in which it has receipts.
    GetDomainScores {
        pub entity_id: AgentName,
        [optional]
        /// A comma-separated subset of the seven domains.
        pub domains: Option<String>,
    }

    /// Lists the built-in trust policies.
    ListTrustPolicies {}

    /// Says whether an entity meets a trust policy. A denial is an ordinary answer.
    Evaluate {
        pub entity_id: AgentName,
        [optional]
        /// A built-in policy's name, or a custom policy as an object. The default is `standard`.
        pub policy: Option<Exact>,
        /// If given, the entity must also meet the policy on the receipts whose context contains
        /// these values.
        pub context: Option<Attachment<2048>>,
    }

    /// Says whether a piece of software may be installed.
    Preflight {
        pub entity_id: AgentName,
        [optional]
        /// A policy's name or a custom policy. The default is the policy for the entity's type of
        /// software, or else `standard`.
        pub policy: Option<Exact>,
        /// The planned install. `permission_class`, `install_scope` and `site_scope` are checked
        /// against the policy. `host`, `data_sensitivity` and `execution_mode` are only
        /// descriptive.
        pub context: Option<Attachment<2048>>,
    }

    /// Says whether an entity's record is enough for an action. It is advice, and enforces nothing.
    TrustGate {
        /// The entity to check: a counterparty, the caller, or the giver of the caller's
        /// delegation.
        pub entity_id: AgentName,
        /// Any action name. When an agent is allowed to `install`, `connect`, `delegate` or
        /// `transact`, a commit is issued too.
        pub action: ActionName,
        [optional]
        /// `strict`, `standard` or `permissive`.
        pub policy: Option<NamedPolicy>,
        /// The action's value in US dollars. Above 10,000, the `strict` policy applies.
        #[serde(default, serialize_with = "as_number")]
        pub value_usd: Option<Amount>,
        /// A delegation that the caller or the entity holds. It must cover the action and the
        /// value.
        pub delegation_id: Option<DelegationId>,
        /// An accepted handshake for this action, between the caller and the entity.
        pub handshake_id: Option<HandshakeId>,
        /// The handshake's `resource_ref`.
        pub resource_ref: Option<Text<500>>,
        /// The handshake's `intent_ref`.
        pub intent_ref: Option<Text<500>>,
        /// The commit's principal.
        pub principal_id: Option<AgentName>,
        /// The commit's counterparty. The default is the entity, unless that is the caller or its
        /// principal.
        pub counterparty_entity_id: Option<AgentName>,
        /// The commit's scope.
        pub scope: Option<Exact>,
        /// The commit's context.
        pub context: Option<Exact>,
    }

    /// Asks the registry to sign a claim about the caller's own record. This is an attestation, not
    /// a zero-knowledge proof: a reader trusts the registry, and sees no receipts.
    ProveClaim {
        pub entity_id: AgentName,
        pub claim: Claim,
    }

    /// Says whether a signed claim still holds.
    VerifyClaim {
        pub proof_id: ProofId,
    }
}

reply_types! {
    /// The answer to `GetProfile`.
    TrustProfile {
        pub entity_id: AgentName,
        pub display_name: String,
        pub entity_type: EntityType,
        pub description: Option<String>,
        pub category: Option<String>,
        #[serde(default)]
        pub capabilities: Vec<String>,
        /// The other fields of its registration, as the entity gave them.
        pub details: Option<Exact>,
        pub status: Option<EntityStatus>,
        /// The newest ten suspensions and reinstatements, newest first.
        #[serde(default)]
        pub status_changes: Vec<StatusChange>,
        #[serde(default)]
        pub is_anchor: bool,
        /// The score, from 0 to 100. With little evidence it is pulled towards 50.
        pub score: Option<f64>,
        /// What the score is made of. Absent if no receipt counts.
        pub trust_profile: Option<Components>,
        pub anomaly: Option<Anomaly>,
        pub current_confidence: Confidence,
        /// The total weight of its receipts, with all unestablished submitters capped as one.
        pub effective_evidence_current: f64,
        /// The part of that weight that comes from anchors and established submitters.
        pub vouched_evidence: Option<f64>,
        /// Whether it is established.
        pub historical_establishment: bool,
        /// The number of distinct submitters of the receipts that count.
        pub unique_submitters: Option<usize>,
        /// How many of those submitters are anchors or established.
        pub established_submitters: Option<usize>,
        /// The number of receipts that count.
        pub receipt_count: Option<usize>,
        /// The number of receipts ever submitted about it.
        pub total_receipts: Option<u64>,
        pub disputes: DisputeCounts,
        /// The software facts that the operator attests.
        pub software_meta: Option<SoftwareFacts>,
        pub policy_scoring: Option<PolicyScoring>,
        pub member_since: Timestamp,
        /// The URL of its profile page.
        pub url: Option<String>,
        /// Where anyone can report a wrong profile.
        pub appeal_path: Option<String>,
    }

    /// A suspension of an entity, or the end of one.
    StatusChange {
        /// The status from then on.
        pub status: EntityStatus,
        pub at: Timestamp,
        /// The operator's reason, unless it was erased.
        pub reason: Option<String>,
    }

    /// The disputes over receipts about an entity.
    #[derive(Default)]
    DisputeCounts {
        pub total: u64,
        /// The number not yet ruled on.
        pub active: u64,
        pub reversed: u64,
        /// The newest five disputes.
        pub recent: Vec<DisputeBrief>,
    }

    /// A short summary of a dispute.
    DisputeBrief {
        pub dispute_id: DisputeId,
        pub status: DisputeStatus,
        pub reason: DisputeReason,
    }

    /// The score under the caller's weights, and under the default weights.
    PolicyScoring {
        pub policy_score: f64,
        pub canonical_score: f64,
    }

    /// An entity's score at one time.
    ScorePoint {
        pub at: Timestamp,
        pub score: f64,
        pub evidence: f64,
    }

    /// The answer to `GetDomainScores`.
    DomainScores {
        pub entity_id: AgentName,
        pub domains: BTreeMap<String, DomainScore>,
    }

    /// The answer to `ListTrustPolicies`.
    TrustPolicies {
        pub policies: Vec<ListedPolicy>,
    }

    /// A built-in trust policy.
    ListedPolicy {
        pub name: String,
        pub description: String,
        /// `commerce` or `software`.
        pub family: String,
        /// The policy's requirements, in the form that a custom policy takes.
        pub requires: Option<TrustPolicy>,
    }

    /// A decision on an entity. Only `allow` means that it meets the policy.
    #[serde(remote = "Self")]
    #[schemars(rename = "TrustDecision")]
    TrustDecision {
        pub decision: Advice,
        pub entity_id: AgentName,
        pub display_name: Option<String>,
        pub policy_used: String,
        /// The confidence in the entity's profile, or `unknown` if there is no such entity.
        pub confidence: String,
        pub score: Option<f64>,
        /// The failed checks or, for an allow, the passed ones.
        pub reasons: Vec<String>,
        /// Every check, each with a stable code.
        #[serde(default)]
        pub checks: Vec<Criterion>,
        pub warnings: Vec<String>,
        /// Where anyone can contest the decision, without a key.
        pub appeal_path: Option<String>,
        pub context_used: Option<Exact>,
        /// For a preflight, the codes of the software checks.
        pub software_checks: Option<SoftwareChecks>,
        /// For a preflight, the software facts that the operator attests.
        pub software_meta: Option<SoftwareFacts>,
        /// For the trust gate, the action that was checked.
        pub action: Option<ActionName>,
        pub delegation_verified: Option<bool>,
        pub handshake_verified: Option<bool>,
        /// The commit, if the trust gate issued one that allows the action.
        pub commit_ref: Option<CommitId>,
    }

    /// The codes of a preflight's software checks.
    SoftwareChecks {
        pub passed: Vec<String>,
        pub failed: Vec<String>,
    }

    /// A signed claim. Its serde form is the stored format.
    SignedClaim {
        pub proof_id: ProofId,
        pub entity_id: AgentName,
        pub claim: Claim,
        pub receipt_count: usize,
        pub generated_at: Timestamp,
        pub expires_at: Timestamp,
        /// An `ep-trust-claim-v1`, which verifies offline.
        pub statement: Option<Json>,
    }

    /// The answer to `VerifyClaim`.
    ClaimVerdict {
        pub proof_id: ProofId,
        pub valid: bool,
        pub entity_id: AgentName,
        pub claim: Claim,
        pub verified_at: Timestamp,
        pub expires_at: Option<Timestamp>,
        pub receipt_count: Option<usize>,
        /// `proof_expired`, `entity_inactive_or_not_found` or `claim_no_longer_met`.
        pub reason: Option<String>,
    }
}

impl TrustProfile {
    /// What the entity lacks to be established, as a phrase. `None` if it lacks nothing, or if the
    /// server does not say.
    pub fn shortfall(&self) -> Option<String> {
        Confidence::Emerging
            .shortfall(self.effective_evidence_current, self.established_submitters?)
    }
}

impl Serialize for TrustDecision {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

/// Turns an allow with failed software checks into a denial, because the EMILIA Protocol's server
/// can send such a reply to a preflight.
impl<'de> Deserialize<'de> for TrustDecision {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut read = Self::deserialize(deserializer)?;
        let has_failed =
            read.software_checks.as_ref().is_some_and(|checks| !checks.failed.is_empty());
        if has_failed && read.decision == Advice::Allow {
            read.decision = Advice::Deny;
        }
        Ok(read)
    }
}
