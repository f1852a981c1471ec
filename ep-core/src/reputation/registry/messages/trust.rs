//! Profiles, decisions and signed claims.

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
    /// Gives an entity's trust profile.
    GetProfile {
        /// Its name, or its UUID.
        pub entity_id: AgentName,
        [optional]
        /// JSON with a weight for each of the six components, for a second score.
        pub weights: Option<String>,
    }

    /// Gives an entity's score over time, oldest first.
    GetScoreHistory {
        pub entity_id: AgentName,
    }

    /// Gives an entity as a condition in the gate's policy sees it. It need not be registered.
    GetStanding {
        pub entity_id: AgentName,
    }

    /// Gives an entity's last 90 days in each domain in which it has receipts.
    GetDomainScores {
        pub entity_id: AgentName,
        [optional]
        /// Some of the seven, with commas between.
        pub domains: Option<String>,
    }

    /// Lists the built-in trust policies.
    ListTrustPolicies {}

    /// Says whether an entity meets a trust policy. A denial is an ordinary answer.
    Evaluate {
        pub entity_id: AgentName,
        [optional]
        /// A policy's name, or one spelt out as an object. By default, `standard`.
        pub policy: Option<Exact>,
        /// It must then also meet the policy on the receipts whose context holds this.
        pub context: Option<Attachment<2048>>,
    }

    /// Says whether a piece of software may be installed.
    Preflight {
        pub entity_id: AgentName,
        [optional]
        /// As for `Evaluate`. By default, the policy for its type of software, or else `standard`.
        pub policy: Option<Exact>,
        /// The install: `permission_class`, `install_scope` and `site_scope`, which are checked too,
        /// and `host`, `data_sensitivity` and `execution_mode`.
        pub context: Option<Attachment<2048>>,
    }

    /// Says whether an entity's record is enough for an action. It is advice, and enforces nothing.
    TrustGate {
        /// A counterparty, the caller, or the one whom the caller's delegation comes from.
        pub entity_id: AgentName,
        /// Any name. For `install`, `connect`, `delegate` and `transact`, an agent's allow also takes a commit.
        pub action: ActionName,
        [optional]
        /// `strict`, `standard` or `permissive`.
        pub policy: Option<NamedPolicy>,
        /// Above 10,000, the policy is `strict`.
        #[serde(default, serialize_with = "as_number")]
        pub value_usd: Option<Amount>,
        /// One that the caller or the entity holds. It must cover the action and the value.
        pub delegation_id: Option<DelegationId>,
        /// An accepted one for this action, between the caller and the entity.
        pub handshake_id: Option<HandshakeId>,
        /// The handshake's.
        pub resource_ref: Option<Text<500>>,
        /// The handshake's.
        pub intent_ref: Option<Text<500>>,
        /// For the commit.
        pub principal_id: Option<AgentName>,
        /// For the commit. By default, the entity, if that is neither the caller nor its principal.
        pub counterparty_entity_id: Option<AgentName>,
        /// For the commit.
        pub scope: Option<Exact>,
        /// For the commit.
        pub context: Option<Exact>,
    }

    /// Has the registry sign a claim about the caller's own record. It is an attestation, and not a
    /// zero-knowledge proof: a reader trusts the registry, and sees no receipt.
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
        /// The rest of its registration, in its own words.
        pub details: Option<Exact>,
        pub status: Option<EntityStatus>,
        #[serde(default)]
        pub is_anchor: bool,
        /// From 0 to 100. With little evidence it is drawn towards 50.
        pub score: Option<f64>,
        /// What the score is made of. Absent if no receipt counts.
        pub trust_profile: Option<Components>,
        pub anomaly: Option<Anomaly>,
        pub current_confidence: Confidence,
        /// The weight of its receipts, with all submitters that are not established as one voice.
        pub effective_evidence_current: f64,
        /// The part of that from anchors and established submitters.
        pub vouched_evidence: Option<f64>,
        /// Whether it is established.
        pub historical_establishment: bool,
        /// Of the receipts that count.
        pub unique_submitters: Option<usize>,
        /// How many count.
        pub receipt_count: Option<usize>,
        /// How many there have ever been.
        pub total_receipts: Option<u64>,
        pub disputes: DisputeCounts,
        /// What the operator attests.
        pub software_meta: Option<SoftwareFacts>,
        pub policy_scoring: Option<PolicyScoring>,
        pub member_since: Timestamp,
        /// Its page.
        pub url: Option<String>,
        /// Where anyone can report a wrong profile.
        pub appeal_path: Option<String>,
    }

    /// The disputes over receipts about an entity.
    #[derive(Default)]
    DisputeCounts {
        pub total: u64,
        /// Not yet ruled on.
        pub active: u64,
        pub reversed: u64,
        /// The newest five.
        pub recent: Vec<DisputeBrief>,
    }

    /// A dispute, in brief.
    DisputeBrief {
        pub dispute_id: DisputeId,
        pub status: DisputeStatus,
        pub reason: DisputeReason,
    }

    /// The score under the caller's weights, and under the usual ones.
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
        /// What it asks, in the form that a custom policy takes.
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
        /// A profile's, or `unknown` if there is no such entity.
        pub confidence: String,
        pub score: Option<f64>,
        /// What is against it or, for an allow, what it meets.
        pub reasons: Vec<String>,
        /// Every check, by a stable code.
        #[serde(default)]
        pub checks: Vec<Criterion>,
        pub warnings: Vec<String>,
        /// Where anyone can contest it, with no key.
        pub appeal_path: Option<String>,
        pub context_used: Option<Exact>,
        /// For a preflight, the codes of the software checks.
        pub software_checks: Option<SoftwareChecks>,
        /// For a preflight, what the operator attests.
        pub software_meta: Option<SoftwareFacts>,
        /// For the trust gate.
        pub action: Option<ActionName>,
        pub delegation_verified: Option<bool>,
        pub handshake_verified: Option<bool>,
        /// The commit, if the trust gate took one and it allows.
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

impl Serialize for TrustDecision {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

/// Upstream's preflight allows software that has failed its checks.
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
