//! Requests and replies for registering, finding and administering entities.

use super::values::from_query_text;
use super::{Attachment, Text};
use crate::base::confidential::Confidential;
use crate::base::keys::PublicKey;
use crate::base::macros::{reply_types, request_types, string_enum};
use crate::reputation::{Confidence, SoftwareFacts};
use crate::{AgentName, Timestamp};

string_enum! {
    /// The kind of an entity. All but the first three are software.
    EntityType {
        Agent,
        Merchant,
        ServiceProvider,
        GithubApp,
        GithubAction,
        McpServer,
        NpmPackage,
        ChromeExtension,
        ShopifyApp,
        MarketplacePlugin,
        AgentTool,
    }

    /// Whether an entity may take part in the registry.
    EntityStatus {
        /// The entity may take part.
        Active,
        /// Every policy refuses the entity, it cannot submit receipts, and its past receipts do not
        /// count.
        Suspended,
    }

    /// The sort key of a listing. Both give the same order, since confidence rises with evidence.
    #[derive(Default)]
    RankBy {
        #[default]
        Confidence,
        Evidence,
    }
}

request_types! {
    /// Registers an entity, and returns a key that works for the registry but not for the gate. An
    /// agent that the gate already knows can describe itself this way, and gets no key.
    RegisterEntity {
        /// 3 to 128 ASCII letters, digits and `_.:@/-`, such as `npm:@scope/name`.
        pub entity_id: AgentName,
        pub entity_type: EntityType,
        pub display_name: Text<200>,
        pub description: Text<2000>,
        [optional]
        /// At most 50.
        pub capabilities: Option<Vec<Text<100>>>,
        pub category: Option<Text<100>>,
        pub website_url: Option<Text<500>>,
        /// The Ed25519 key with which it signs receipts.
        pub public_key: Option<PublicKey>,
        /// The software facts that it declares. Its `permission_class` can count against it, and
        /// nothing here counts in its favour.
        pub software_meta: Option<Attachment<2048>>,
        pub input_schema: Option<Attachment>,
        pub output_schema: Option<Attachment>,
        pub service_area: Option<Attachment<2048>>,
        pub pricing_model: Option<Text<100>>,
        pub pricing_amount_cents: Option<u32>,
        pub a2a_endpoint: Option<Text<500>>,
        pub ucp_profile_url: Option<Text<500>>,
    }

    /// Replaces the caller's own registry key. The old key stops working at once.
    RotateOwnKey {}

    /// Searches for entities. Those with the most evidence come first.
    #[derive(Default)]
    SearchEntities {
        [optional]
        /// Search words. Each must be the start of a word in the entity's name, description,
        /// category or capabilities.
        pub q: Option<String>,
        #[serde(rename = "type")]
        pub entity_type: Option<EntityType>,
        pub category: Option<Text<100>>,
        pub capability: Option<Text<100>>,
        #[serde(default, deserialize_with = "from_query_text")]
        pub min_score: Option<f64>,
        pub min_confidence: Option<Confidence>,
        pub rank_by: Option<RankBy>,
        /// 20 by default, and at most 50.
        #[serde(default, deserialize_with = "from_query_text")]
        pub limit: Option<u32>,
    }

    /// Ranks entities by their evidence, which says how well they are known, and not how good they are.
    #[derive(Default)]
    GetLeaderboard {
        [optional]
        #[serde(rename = "type")]
        pub entity_type: Option<EntityType>,
        pub category: Option<Text<100>>,
        /// Whether to include entities that are not established.
        #[serde(default, deserialize_with = "from_query_text")]
        pub include_new: Option<bool>,
        pub min_confidence: Option<Confidence>,
        pub rank_by: Option<RankBy>,
        /// 50 by default, and at most 100.
        #[serde(default, deserialize_with = "from_query_text")]
        pub limit: Option<u32>,
        /// At most 1,000.
        #[serde(default, deserialize_with = "from_query_text")]
        pub offset: Option<u32>,
    }

    /// Sets whether an entity is a trust anchor. An anchor's receipts, including past ones, count
    /// in full.
    SetAnchor {
        pub entity_id: AgentName,
        pub is_anchor: bool,
    }

    /// Suspends an entity, or reinstates it.
    SetEntityStatus {
        pub entity_id: AgentName,
        pub status: EntityStatus,
        /// The reason. It is recorded in the ledger, and shown in the entity's profile.
        pub reason: Text<2000>,
    }

    /// Records the facts that the operator has checked about a piece of software. It replaces any
    /// earlier attestation.
    AttestSoftware {
        pub entity_id: AgentName,
        pub facts: SoftwareFacts,
    }
}

reply_types! {
    /// The answer to `RegisterEntity`.
    Registered {
        pub entity: EntitySummary,
        /// The entity's registry key. It is shown only once.
        pub api_key: Option<Confidential>,
    }

    /// A short summary of an entity.
    EntitySummary {
        /// A UUID, which can be used in place of the entity's name.
        pub id: Option<String>,
        pub entity_id: AgentName,
        pub display_name: String,
        pub entity_type: EntityType,
        pub status: Option<EntityStatus>,
        pub confidence: Option<Confidence>,
        pub created_at: Timestamp,
    }

    /// The answer to `RotateOwnKey`.
    RotatedKey {
        pub new_key: Confidential,
        pub rotated_at: Timestamp,
        pub old_key_invalidated: bool,
    }

    /// An entity in a listing. Its figures are at most a day old.
    ListedEntity {
        /// The position on a leaderboard, counted from 1.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub rank: Option<u32>,
        pub entity_id: AgentName,
        pub display_name: String,
        pub entity_type: EntityType,
        pub description: Option<String>,
        pub category: Option<String>,
        #[serde(default)]
        pub capabilities: Vec<String>,
        pub score: Option<f64>,
        pub confidence: Confidence,
        pub effective_evidence: f64,
        pub established: bool,
        pub unique_submitters: Option<u64>,
        pub total_receipts: Option<u64>,
    }

    /// The answer to `SearchEntities`.
    FoundEntities {
        pub entities: Vec<ListedEntity>,
        /// How many are listed.
        pub total: usize,
        /// Whether more may match. More words or a filter will narrow it.
        #[serde(default)]
        pub truncated: bool,
    }

    /// The answer to `GetLeaderboard`.
    Leaderboard {
        pub leaderboard: Vec<ListedEntity>,
        /// The number of entities on all pages.
        pub total: u64,
        pub offset: u32,
        pub limit: u32,
    }
}
