//! Registering, finding and governing entities.

use super::values::in_query;
use super::{Attachment, Text};
use crate::base::confidential::Confidential;
use crate::base::keys::PublicKey;
use crate::base::macros::{reply_types, request_types, string_enum};
use crate::reputation::{Confidence, SoftwareFacts};
use crate::{AgentName, Timestamp};

string_enum! {
    /// What an entity is. All but the first three are software.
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

    /// Whether an entity takes part.
    EntityStatus {
        /// It does.
        Active,
        /// Every policy refuses it, it cannot submit, and its receipts count for nothing.
        Suspended,
    }

    /// Both give the same order, since confidence rises with evidence.
    #[derive(Default)]
    RankBy {
        #[default]
        Confidence,
        Evidence,
    }
}

request_types! {
    /// Registers an entity, and gives it a key that reaches the registry and never the gate. An agent
    /// that the gate already knows can describe itself this way, and gets no key.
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
        /// What it says of itself. Its `permission_class` can count against it, and nothing here for it.
        pub software_meta: Option<Attachment<2048>>,
        pub input_schema: Option<Attachment>,
        pub output_schema: Option<Attachment>,
        pub service_area: Option<Attachment<2048>>,
        pub pricing_model: Option<Text<100>>,
        pub pricing_amount_cents: Option<u32>,
        pub a2a_endpoint: Option<Text<500>>,
        pub ucp_profile_url: Option<Text<500>>,
    }

    /// Replaces the caller's own registry key. The old one stops at once.
    RotateOwnKey {}

    /// Finds entities, the best evidenced first.
    #[derive(Default)]
    SearchEntities {
        [optional]
        /// Each word must begin a word of its name, description, category or capabilities.
        pub q: Option<String>,
        #[serde(rename = "type")]
        pub entity_type: Option<EntityType>,
        pub category: Option<Text<100>>,
        pub capability: Option<Text<100>>,
        #[serde(default, deserialize_with = "in_query")]
        pub min_score: Option<f64>,
        pub min_confidence: Option<Confidence>,
        pub rank_by: Option<RankBy>,
        /// 20 by default, and at most 50.
        #[serde(default, deserialize_with = "in_query")]
        pub limit: Option<u32>,
    }

    /// Ranks entities by their evidence, which says how well they are known, and not how good they are.
    #[derive(Default)]
    GetLeaderboard {
        [optional]
        #[serde(rename = "type")]
        pub entity_type: Option<EntityType>,
        pub category: Option<Text<100>>,
        /// Whether to list those that are not established.
        #[serde(default, deserialize_with = "in_query")]
        pub include_new: Option<bool>,
        pub min_confidence: Option<Confidence>,
        pub rank_by: Option<RankBy>,
        /// 50 by default, and at most 100.
        #[serde(default, deserialize_with = "in_query")]
        pub limit: Option<u32>,
        /// At most 1,000.
        #[serde(default, deserialize_with = "in_query")]
        pub offset: Option<u32>,
    }

    /// Makes an entity a trust anchor, or no longer one. An anchor's receipts, past ones too, count in full.
    SetAnchor {
        pub entity_id: AgentName,
        pub is_anchor: bool,
    }

    /// Suspends an entity, or reinstates it.
    SetEntityStatus {
        pub entity_id: AgentName,
        pub status: EntityStatus,
        /// For the ledger.
        pub reason: Text<2000>,
    }

    /// States all that the operator has checked of a piece of software, in place of any earlier attestation.
    AttestSoftware {
        pub entity_id: AgentName,
        pub facts: SoftwareFacts,
    }
}

reply_types! {
    /// The answer to `RegisterEntity`.
    Registered {
        pub entity: EntitySummary,
        /// It is never shown again.
        pub api_key: Option<Confidential>,
    }

    /// An entity, in brief.
    EntitySummary {
        /// A UUID, by which it can be named too.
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

    /// An entity in a listing, as it stood at most a day ago.
    ListedEntity {
        /// From 1, on a leaderboard.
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
        /// On all pages.
        pub total: u64,
        pub offset: u32,
        pub limit: u32,
    }
}
