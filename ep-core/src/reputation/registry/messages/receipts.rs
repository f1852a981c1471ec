//! Requests and replies for behavioural receipts, in which one entity rates another.

use super::{Attachment, Rating, Text};
use crate::base::json::Exact;
use crate::base::macros::{reply_types, request_types, string_enum};
use crate::reputation::{Behavior, Tier};
use crate::{AgentName, DelegationId, Json, ReceiptId, Timestamp};

string_enum! {
    /// The kind of transaction that a receipt is about.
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

    /// The subject's answer to a receipt that asked for confirmation.
    BilateralStatus {
        /// The subject has 48 hours to answer.
        PendingConfirmation,
        Confirmed,
        /// The subject disagrees. This changes no weight, and opens no dispute.
        Disputed,
        Expired,
    }
}

request_types! {
    /// Records how a transaction with another entity went. It needs a behaviour, a rating or a
    /// claim.
    SubmitReceipt {
        /// The other entity.
        pub entity_id: AgentName,
        pub transaction_type: TransactionType,
        /// The caller's own reference for the transaction. Repeating it returns the same receipt,
        /// or a conflict if the content differs.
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
        /// The kind of transaction, such as `task_type`, `category` and `geo`.
        pub context: Option<Attachment<2048>>,
        /// The registry assigns the tier. With `identified_signed`, a missing signature is an error.
        pub provenance_tier: Option<Tier>,
        /// Asks the other entity to confirm it, which gives it more weight.
        pub request_bilateral: Option<bool>,
        /// A delegation that the other entity acted under. The receipt then counts towards the
        /// judgment score of that delegation's principal.
        pub delegation_id: Option<DelegationId>,
    }

    /// Submits up to 50 receipts, each of which succeeds or fails alone.
    SubmitBatch {
        /// Each has the members of `SubmitReceipt`.
        pub receipts: Vec<Exact>,
    }

    /// Like `SubmitBatch`, for records that a tool generates. An item's `outcome` gives its
    /// behaviour.
    AutoSubmit {
        pub receipts: Vec<Exact>,
    }

    /// Confirms or disputes a receipt that asked for confirmation. The caller must be its subject.
    ConfirmReceipt {
        pub receipt_id: ReceiptId,
        pub confirm: bool,
    }

    /// Checks a behavioural receipt against the ledger, and says whether it still counts.
    VerifyReceipt {
        pub receipt_id: ReceiptId,
    }

    /// Lists the receipts about an entity, newest first. Only that entity and the operator may call
    /// it.
    ListReceipts {
        pub entity_id: AgentName,
        [optional]
        /// The `next` value of the previous page.
        pub before: Option<u64>,
    }
}

reply_types! {
    /// The answer to `SubmitReceipt`.
    Submitted {
        pub receipt: ReceiptStub,
        /// Whether the receipt had been submitted before.
        #[serde(default)]
        pub deduplicated: bool,
        pub entity_score: Option<EntityScore>,
        /// Reasons that the receipt's weight is reduced.
        #[serde(default)]
        pub warnings: Vec<String>,
    }

    /// A short summary of a stored receipt.
    ReceiptStub {
        pub receipt_id: ReceiptId,
        /// The hash of its ledger entry.
        pub receipt_hash: String,
        pub composite_score: Option<f64>,
        pub provenance_tier: Option<Tier>,
        pub created_at: Timestamp,
    }

    /// The score of a receipt's subject, with that receipt included.
    EntityScore {
        /// The score in the subject's profile.
        pub emilia_score: f64,
        pub total_receipts: u64,
    }

    /// The answer to `SubmitBatch` and `AutoSubmit`.
    #[derive(Default)]
    BatchOutcome {
        pub accepted: usize,
        pub rejected: usize,
        /// The ids of the accepted receipts.
        #[serde(default)]
        pub receipt_ids: Vec<ReceiptId>,
        /// One for each item, in order.
        #[serde(default)]
        pub results: Vec<BatchItem>,
    }

    /// The result for one item of a batch.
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
        /// Whether the entry has an inclusion proof under a signed head of the ledger.
        pub anchored: Option<bool>,
        /// Whether the hash, the chain and the inclusion proof are all valid. It does not say
        /// whether the receipt is true.
        pub verified: Option<bool>,
        /// Whether a ruling has reversed the receipt, so that it does not count.
        pub reversed: Option<bool>,
        pub provenance_tier: Option<Tier>,
        pub bilateral_status: Option<BilateralStatus>,
        /// What was submitted. Shown only to the two parties and the operator.
        pub data: Option<Exact>,
        /// The submitted data as an `ep-behaviour-v1` document, which can be verified offline.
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

    /// A receipt in the list that its subject sees.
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
    /// The most receipts in one batch.
    pub const MAX: usize = 50;
}

impl ReceiptCheck {
    /// Whether the receipt verified. A reply from the EMILIA Protocol's server has no `verified`
    /// field, so the hash and the chain decide.
    pub fn is_verified(&self) -> bool {
        self.verified.unwrap_or(self.hash_valid && self.chain.chain_intact)
    }
}
