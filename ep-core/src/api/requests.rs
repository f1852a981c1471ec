//! The operations that request an action, run it, and read what happened.

use std::time::Duration;

use crate::base::confidential::Confidential;
use crate::base::keys::Secret;
use crate::base::macros::{reply_types, request_types};
use crate::gate::{Outcome, RequestView};
use crate::{Action, DelegationId, Digest, GuestId, HandshakeId, Refusal, Remark, RequestId};

request_types! {
    /// Asks for an action without running it. A denial is an ordinary answer.
    Ask {
        /// The action.
        pub action: Action,
        [optional]
        /// An id for the call, of at most 512 bytes. The same id and action always give the same
        /// request.
        pub call_id: Option<String>,
        /// A delegation that the agent holds. Its limits then apply to the request.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub delegation: Option<DelegationId>,
        /// An accepted handshake for this action, which consumption spends.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub handshake: Option<HandshakeId>,
        /// A note for the approvers. They do not sign it, and it is not part of the action.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub note: Option<Remark>,
        /// A digest of the call as it was before values such as a UUID were generated for it. With
        /// `call_id`, it finds the request of a replay whose values differ, so the reply may be one that
        /// has the first call's values.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub origin: Option<Digest>,
    }

    /// Asks for an action and, if it is approved, consumes it, in one transaction.
    Begin {
        /// The action.
        pub action: Action,
        /// A new random secret. It is the run's lease, and lets the caller recover a lost reply.
        pub lease: Secret,
        [optional]
        /// An id for the call, of at most 512 bytes. The same id and action always give the same
        /// request.
        pub call_id: Option<String>,
        /// A delegation that the agent holds. Its limits then apply to the request.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub delegation: Option<DelegationId>,
        /// An accepted handshake for this action, which consumption spends.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub handshake: Option<HandshakeId>,
        /// Why a person should see this action. The policy's default approvers must then sign it,
        /// even if a rule allows it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub signoff_reason: Option<Remark>,
        /// A digest of the call as it was before values such as a UUID were generated for it. With
        /// `call_id`, it finds the request of a replay whose values differ, so the reply may be one that
        /// has the first call's values.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub origin: Option<Digest>,
    }

    /// Decides again and spends a request. If several callers try with different leases, only one
    /// succeeds.
    Consume {
        /// The request.
        pub id: RequestId,
        /// The action, which must be the one that was asked for.
        pub action: Action,
        /// A new random secret. It is the run's lease, and lets the caller recover a lost reply.
        pub lease: Secret,
    }

    /// Renews the leases of runs. After ten seconds without a renewal, a run's outcome is unknown
    /// until the next one.
    Renew {
        /// The leases, at most 1,000.
        pub leases: Vec<Lease>,
    }

    /// The right to renew and report one run.
    Lease {
        /// The request that was consumed.
        pub id: RequestId,
        /// The lease that the request was consumed with.
        pub lease: Secret,
    }

    /// Reports how a run ended.
    Report {
        /// The request that was consumed.
        pub id: RequestId,
        /// The lease that the request was consumed with.
        pub lease: Secret,
        /// How it ended.
        pub outcome: Outcome,
        [optional]
        /// A note for approvers and the ledger.
        pub note: Option<Remark>,
        /// What the tool returned. It is kept only if the run succeeded and its action has no secret.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub result: Option<CallResult>,
    }

    /// What a tool returned, for the gate to keep for a day.
    CallResult {
        /// The id of the call that ran. Only the same id can read the result.
        pub call_id: String,
        /// The result, as JSON text of at most 256 KiB.
        pub json: Confidential,
    }

    /// Gives the kept result of one of the caller's own runs.
    GetResult {
        /// The request that was consumed.
        pub id: RequestId,
        /// The id of the call that ran.
        pub call_id: String,
    }

    /// Reports the outcome that a model claims for a run that it carried out itself. A claim never
    /// counts as `not_executed`, and clears no doubt about this run or an earlier one.
    ReportClaim {
        /// The request that was consumed.
        pub id: RequestId,
        /// The lease that the request was consumed with.
        pub lease: Secret,
        /// The claimed outcome.
        pub outcome: Outcome,
        [optional]
        /// A note for approvers and the ledger.
        pub note: Option<Remark>,
    }

    /// Reads a request's current state.
    Get {
        /// The request.
        pub id: RequestId,
    }

    /// Gives the request if it has changed, and otherwise `null`. Over HTTP it is a long poll.
    Watch {
        /// The request.
        pub id: RequestId,
        /// The `revision` that the caller has.
        pub after: u64,
        [optional]
        /// How long a server may wait for a change, up to 25 seconds.
        #[serde(default)]
        pub wait_ms: u64,
    }

    /// Withdraws an open request: one's own or, with `admin`, any. The agent may ask again at once.
    Cancel {
        /// The request.
        pub id: RequestId,
    }

    /// Gives a request's ledger entries, oldest first. At most the newest 1,000.
    GetHistory {
        /// The request.
        pub id: RequestId,
    }

    /// Gives the receipt of a consumed request, or the signed refusal of a refused one. A run that
    /// was not executed has only its outcome notice. Once the receipt is fetched, the holder cannot
    /// report `not_executed`.
    GetReceipt {
        /// The request.
        pub id: RequestId,
    }

    /// Gives the signed statement of how a run ended.
    GetAttestation {
        /// The request.
        pub id: RequestId,
    }

    /// Gives the public keys that verify everything that the gate has issued, except what guests signed.
    GetPins {}

    /// Gives the pins with guests' keys too.
    GetGuestPins {
        [optional]
        /// The one guest to include. Without it they all are, which needs the permission `audit`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub guest: Option<GuestId>,
    }

    /// Gives the ledger as JSON Lines, a page at a time. The final line is the signed head.
    Export {
        [optional]
        /// The `next` of the page before.
        #[serde(default)]
        pub from: u64,
    }

    /// Signs the head of the ledger. Kept elsewhere, it later shows that nothing was removed.
    GetCheckpoint {}
}

impl Watch {
    /// The error code when a server already holds too many watches open.
    pub const TOO_MANY: &str = "too_many_waits";
}

impl CallResult {
    /// The most bytes of JSON text in one result.
    pub const MAX_BYTES: usize = 256 << 10;
    /// How long a result is kept.
    pub const LIFE: Duration = Duration::from_hours(24);
}

impl Renew {
    /// The most leases in one call.
    pub const MAX_LEASES: usize = 1000;
}

reply_types! {
    /// The answer to `Begin`.
    #[must_use]
    Admission {
        /// Whether the request was consumed for this caller, who must now run it and report.
        pub granted: bool,
        /// The request. If it was not granted, this says why.
        pub request: RequestView,
    }

    /// The answer to `GetResult`.
    ResultReply {
        /// The result as JSON text, or `null` if none is kept for that call.
        pub json: Option<Confidential>,
    }

    /// The answer to `Renew`.
    Renewed {
        /// How many of the runs are running.
        pub count: usize,
        /// The runs that were settled or retried after their lease had lapsed.
        #[serde(default)]
        pub lost: Vec<LostLease>,
    }

    /// A run whose lease cannot be renewed.
    LostLease {
        /// The request that was consumed.
        pub id: RequestId,
        /// What happened after the lease lapsed.
        pub refusal: Refusal,
    }

    /// How many things an operation touched.
    Count {
        /// The number.
        pub count: usize,
    }

    /// One page of a ledger export.
    LedgerPage {
        /// The lines, each of which is JSON text.
        pub lines: Vec<String>,
        /// Where the next page begins, if there is one.
        pub next: Option<u64>,
    }
}
