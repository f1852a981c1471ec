//! Requests and replies for disputes, people's reports and the operator's queue.

use super::values::from_query_text;
use super::{Attachment, Continuity, IdentityBinding, Text};
use crate::base::json::Exact;
use crate::base::macros::{reply_types, request_types, string_enum};
use crate::{AgentName, DisputeId, ReceiptId, ReportId, Timestamp};

string_enum! {
    /// What is said to be wrong with a receipt.
    DisputeReason {
        FraudulentReceipt,
        InaccurateSignals,
        IdentityDispute,
        ContextMismatch,
        DuplicateTransaction,
        CoercedReceipt,
        Other,
    }

    /// The status of a dispute.
    DisputeStatus {
        /// The receipt's submitter has 7 days to respond.
        Open,
        /// The dispute waits for the operator's ruling.
        UnderReview,
        Withdrawn,
        /// The receipt was upheld, and still counts.
        Upheld,
        /// The receipt was reversed, and does not count.
        Reversed,
        /// The dispute was dismissed, and the receipt still counts.
        Dismissed,
        /// The appeal waits for the operator. The first ruling applies meanwhile.
        Appealed,
        /// The first ruling is confirmed.
        AppealUpheld,
        /// The first ruling is overturned.
        AppealReversed,
        /// The appeal had no merit, and the first ruling applies.
        AppealDismissed,
    }

    /// The operator's ruling on a receipt.
    Ruling {
        /// The receipt still counts.
        Upheld,
        /// The receipt does not count.
        Reversed,
        /// The dispute has no merit, and the receipt still counts.
        Dismissed,
    }

    /// The operator's ruling on an appeal, which is final.
    AppealRuling {
        /// The first ruling is confirmed.
        AppealUpheld,
        /// The first ruling is overturned.
        AppealReversed,
        /// The appeal has no merit.
        AppealDismissed,
    }

    /// Who filed a dispute.
    FilerType {
        ReceiptSubject,
        /// The receipt's submitter.
        AffectedEntity,
        ThirdParty,
    }

    /// The kind of problem that a person reports.
    ReportType { WronglyDowngraded, HarmedByTrustedEntity, FraudulentEntity, InaccurateProfile, Other }
}

request_types! {
    /// Contests a receipt. Filing changes no score: only a ruling does.
    FileDispute {
        pub receipt_id: ReceiptId,
        pub reason: DisputeReason,
        [optional]
        /// Whoever can read the registry can read it.
        pub description: Option<Text<5000>>,
        /// Only the parties and the operator can read it.
        pub evidence: Option<Attachment>,
        /// The UUID of the receipt's submitter. The EMILIA Protocol's server requires it, and ep
        /// ignores it.
        pub entity_id: Option<AgentName>,
    }

    /// Answers a dispute, as the receipt's submitter.
    RespondToDispute {
        pub dispute_id: DisputeId,
        pub response: Text<5000>,
        [optional]
        pub evidence: Option<Attachment>,
    }

    /// Withdraws the caller's own dispute, before it is ruled on.
    WithdrawDispute {
        pub dispute_id: DisputeId,
    }

    /// Rules on a dispute, once its receipt's submitter has responded or 7 days have passed. A dismissal
    /// is allowed at once.
    ResolveDispute {
        pub dispute_id: DisputeId,
        pub resolution: Ruling,
        pub rationale: Text<5000>,
    }

    /// Appeals a ruling, as the filer, the receipt's subject or its submitter.
    AppealDispute {
        pub dispute_id: DisputeId,
        /// At least 10 characters.
        pub reason: Text<5000>,
        [optional]
        pub evidence: Option<Attachment>,
    }

    /// Rules on an appeal.
    ResolveAppeal {
        pub dispute_id: DisputeId,
        pub resolution: AppealRuling,
        pub rationale: Text<5000>,
    }

    /// Returns a dispute and its current status.
    GetDispute {
        pub dispute_id: DisputeId,
    }

    /// Reports a problem with an entity's trust to the operator. It needs no key, and changes no
    /// score.
    ReportIssue {
        /// The entity concerned. It need not be registered.
        pub entity_id: AgentName,
        #[serde(alias = "reason")]
        pub report_type: ReportType,
        [optional]
        #[serde(alias = "details")]
        pub description: Option<Text<5000>>,
        /// Only the operator sees it. It is not in the ledger, and is deleted when the report is
        /// closed.
        pub contact_email: Option<Text<320>>,
    }

    /// Takes a report off the queue.
    CloseReport {
        pub report_id: ReportId,
        /// What was done, for the ledger.
        pub note: Text<5000>,
    }

    /// Counts what waits for the operator, and lists up to 100 items of each kind, oldest first.
    #[derive(Default)]
    GetQueue {
        [optional]
        /// How many items of each kind to skip.
        #[serde(default, deserialize_with = "from_query_text")]
        pub skip: Option<u32>,
        /// Whether to start from the newest instead.
        #[serde(default, deserialize_with = "from_query_text")]
        pub newest: Option<bool>,
    }
}

reply_types! {
    /// A dispute.
    DisputeView {
        pub dispute_id: DisputeId,
        pub receipt_id: ReceiptId,
        pub status: DisputeStatus,
        /// The receipt's subject.
        pub entity: EntityName,
        pub filed_by: EntityName,
        pub filed_by_type: FilerType,
        pub reason: DisputeReason,
        pub description: Option<String>,
        pub created_at: Timestamp,
        pub response_deadline: Timestamp,
        pub has_response: bool,
        pub responded_at: Option<Timestamp>,
        pub resolution: Option<Ruling>,
        pub resolution_rationale: Option<String>,
        pub resolved_at: Option<Timestamp>,
        pub appeal_reason: Option<String>,
        pub appealed_at: Option<Timestamp>,
        pub appeal_resolution: Option<AppealRuling>,
        pub appeal_rationale: Option<String>,
        pub appeal_resolved_at: Option<Timestamp>,
        /// Shown only to the parties and the operator.
        pub response: Option<String>,
        /// The evidence sent with the `filing`, the `response` and the `appeal`. Shown only to the
        /// parties and the operator.
        pub evidence: Option<Exact>,
    }

    /// An entity's id and display name.
    EntityName {
        pub entity_id: AgentName,
        pub display_name: String,
    }

    /// The state of a dispute just after a step.
    DisputeStep {
        pub dispute_id: DisputeId,
        pub receipt_id: Option<ReceiptId>,
        pub status: Option<DisputeStatus>,
        pub filed_by_type: Option<FilerType>,
        pub response_deadline: Option<Timestamp>,
        /// The first ruling.
        pub resolution: Option<Ruling>,
        /// Whether the dispute reverses its receipt. Absent until there is a ruling.
        pub reverses: Option<bool>,
    }

    /// The answer to `ReportIssue`.
    ReceivedReport {
        pub report_id: ReportId,
        pub entity_id: AgentName,
    }

    /// A person's report. Its serde form is the stored format.
    IssueReport {
        pub report_id: ReportId,
        pub entity_id: AgentName,
        pub report_type: ReportType,
        pub description: Option<String>,
        pub contact_email: Option<String>,
        pub created_at: Timestamp,
        pub closed_at: Option<Timestamp>,
    }

    /// The answer to `GetQueue`.
    Queue {
        /// The disputes that are open, under review or appealed.
        pub disputes: Vec<DisputeView>,
        pub reports: Vec<IssueReport>,
        pub bindings: Vec<IdentityBinding>,
        pub continuity_claims: Vec<Continuity>,
        /// How many of each kind wait, whether or not they are listed.
        #[serde(default)]
        pub waiting: QueueCounts,
        /// The `skip` that lists the next items, if there are more.
        pub next_skip: Option<u32>,
    }

    /// The number of items of each kind that wait for the operator.
    #[derive(Default)]
    QueueCounts {
        pub disputes: u64,
        pub reports: u64,
        pub bindings: u64,
        pub continuity_claims: u64,
    }
}

impl Queue {
    /// The most items of one kind that a reply lists.
    pub const PAGE_SIZE: u32 = 100;
}

impl QueueCounts {
    /// The four counts.
    pub fn each(&self) -> [u64; 4] {
        [self.disputes, self.reports, self.bindings, self.continuity_claims]
    }
}
