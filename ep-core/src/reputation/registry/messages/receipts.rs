//! Behavioural receipts: one entity's account of a dealing with another.

use super::{Attachment, Rating, Text};
use crate::base::json::Exact;
use crate::base::macros::{reply_types, request_types, string_enum};
use crate::reputation::{Behavior, Tier};
use crate::{AgentName, DelegationId, Json, ReceiptId, Timestamp};

string_enum! {
    /// What kind of dealing a receipt is about.
    TransactionType {
        Purchase,
        Service,
        TaskCompletion,
        Delivery,
        Return,
        Install,
        Uninstall,
        PermissionGrant,
        PermissionEscalation,
        Execution,
        Incident,
        ListingReview,
        ProvenanceCheck,
    }

    /// What a receipt's subject has said of it.
    BilateralStatus {
        /// It has 48 hours to answer.
        PendingConfirmation,
        Confirmed,
        /// It disagrees. That changes no weight, and opens no dispute.
        Disputed,
        Expired,
    }
}

request_types! {
    /// Records how a dealing with another entity went. It needs a behaviour, a rating or a claim.
    SubmitReceipt {
        /// The other entity.
        pub entity_id: AgentName,
        pub transaction_type: TransactionType,
        /// The caller's own name for the dealing. The same again is the same receipt, or a conflict.
        pub transaction_ref: Text<500>,
        [optional]
        pub agent_behavior: Option<Behavior>,
        pub delivery_accuracy: Option<Rating>,
        pub product_accuracy: Option<Rating>,
        pub price_integrity: Option<Rating>,
        pub return_processing: Option<Rating>,
        pub agent_satisfaction: Option<Rating>,
        /// Facts that replace ratings: `delivered`, `on_time`, `as_described`, `price_honored`, `return_accepted`.
        pub claims: Option<Attachment<2048>>,
        /// References, which only the two parties and the operator can read. It may hold a `signature`.
        pub evidence: Option<Attachment>,
        /// Such as `task_type`, `category` and `geo`.
        pub context: Option<Attachment<2048>>,
        /// The registry assigns the tier. With `identified_signed`, a missing signature is an error.
        pub provenance_tier: Option<Tier>,
        /// Asks the other entity to confirm it, which gives it more weight.
        pub request_bilateral: Option<bool>,
        /// A delegation that the other entity acted under. It then counts towards its principal's judgment.
        pub delegation_id: Option<DelegationId>,
    }

    /// Submits up to 50 receipts, each of which succeeds or fails alone.
    SubmitBatch {
        /// Each has the members of `SubmitReceipt`.
        pub receipts: Vec<Exact>,
    }

    /// `SubmitBatch`, for a tool's own records: an item's `outcome` stands for its behaviour.
    AutoSubmit {
        pub receipts: Vec<Exact>,
    }

    /// Answers, as its subject, a receipt that asked for confirmation.
    ConfirmReceipt {
        pub receipt_id: ReceiptId,
        pub confirm: bool,
    }

    /// Checks a behavioural receipt against the ledger, and says whether it still counts.
    VerifyReceipt {
        pub receipt_id: ReceiptId,
    }

    /// Lists the receipts about an entity, newest first. Only it and the operator may.
    ListReceipts {
        pub entity_id: AgentName,
        [optional]
        /// The `next` of the page before.
        pub before: Option<u64>,
    }
}

reply_types! {
    /// The answer to `SubmitReceipt`.
    Submitted {
        pub receipt: ReceiptStub,
        /// Whether it had been submitted before.
        #[serde(default)]
        pub deduplicated: bool,
        pub entity_score: Option<EntityScore>,
        /// Why it counts for less than it might.
        #[serde(default)]
        pub warnings: Vec<String>,
    }

    /// A stored receipt, in brief.
    ReceiptStub {
        pub receipt_id: ReceiptId,
        /// The hash of its ledger entry.
        pub receipt_hash: String,
        pub composite_score: Option<f64>,
        pub provenance_tier: Option<Tier>,
        pub created_at: Timestamp,
    }

    /// A receipt's subject, with that receipt counted.
    EntityScore {
        /// Its profile's score.
        pub emilia_score: f64,
        pub total_receipts: u64,
    }

    /// The answer to `SubmitBatch` and `AutoSubmit`.
    #[derive(Default)]
    BatchOutcome {
        pub accepted: usize,
        pub rejected: usize,
        /// Those that were accepted.
        #[serde(default)]
        pub receipt_ids: Vec<ReceiptId>,
        /// One for each item, in order.
        #[serde(default)]
        pub results: Vec<BatchItem>,
    }

    /// What became of one item.
    BatchItem {
        pub success: bool,
        pub entity_id: Option<AgentName>,
        pub receipt_id: Option<ReceiptId>,
        pub code: Option<String>,
        pub error: Option<String>,
    }

    /// The answer to `ConfirmReceipt`.
    Confirmation {
        pub receipt_id: ReceiptId,
        pub bilateral_status: BilateralStatus,
        pub provenance_tier: Tier,
    }

    /// The answer to `VerifyReceipt`.
    ReceiptCheck {
        pub receipt_id: ReceiptId,
        pub receipt_hash: String,
        pub created_at: Timestamp,
        /// Whether the ledger's entry has that hash.
        pub hash_valid: bool,
        pub chain: ReceiptChain,
        /// Whether it has a path to a signed head of the ledger.
        pub anchored: Option<bool>,
        /// Whether all three hold. It says nothing of whether the receipt is true.
        pub verified: Option<bool>,
        /// Whether a ruling has taken its weight away.
        pub reversed: Option<bool>,
        pub provenance_tier: Option<Tier>,
        pub bilateral_status: Option<BilateralStatus>,
        /// What was submitted, for the two parties and the operator.
        pub data: Option<Exact>,
        /// The same as an `ep-behaviour-v1`, which verifies offline.
        pub proof: Option<Json>,
    }

    /// A receipt's link to the one before it about the same entity.
    ReceiptChain {
        pub previous_hash: Option<String>,
        pub chain_intact: bool,
    }

    /// A page of receipts.
    ReceiptPage {
        pub receipts: Vec<ListedReceipt>,
        pub next: Option<u64>,
    }

    /// A receipt, as its subject sees it listed.
    ListedReceipt {
        pub receipt_id: ReceiptId,
        pub submitted_by: AgentName,
        pub created_at: Timestamp,
        pub agent_behavior: Option<Behavior>,
        pub composite_score: f64,
        pub provenance_tier: Tier,
        pub bilateral_status: Option<BilateralStatus>,
        pub reversed: bool,
    }
}

impl SubmitBatch {
    /// The most in one.
    pub const MAX: usize = 50;
}

impl ReceiptCheck {
    /// Upstream's reply does not say so in one word.
    pub fn is_verified(&self) -> bool {
        self.verified.unwrap_or(self.hash_valid && self.chain.chain_intact)
    }
}
