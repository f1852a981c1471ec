//! Asking, running, and reading what happened.

use crate::base::keys::Secret;
use crate::base::macros::{reply_types, request_types};
use crate::gate::{Outcome, RequestView};
use crate::{Action, DelegationId, HandshakeId, Refusal, Remark, RequestId};

request_types! {
    /// Asks for an action without running it. A denial is an ordinary answer.
    Ask {
        /// What is asked for.
        pub action: Action,
        [optional]
        /// With the same action, this always finds the same request. At most 512 bytes.
        pub call_id: Option<String>,
        /// A delegation that the agent holds, and is then held to.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub delegation: Option<DelegationId>,
        /// An accepted handshake for this action, which consumption spends.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub handshake: Option<HandshakeId>,
        /// Words for the approvers. They do not sign them, and other words make no other action.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub note: Option<Remark>,
    }

    /// Asks for an action and, if that leaves it approved, consumes it, in one commit.
    Begin {
        /// What is asked for.
        pub action: Action,
        /// New and random. It is the run's lease, and the key by which a lost reply is recovered.
        pub lease: Secret,
        [optional]
        /// With the same action, this always finds the same request. At most 512 bytes.
        pub call_id: Option<String>,
        /// A delegation that the agent holds, and is then held to.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub delegation: Option<DelegationId>,
        /// An accepted handshake for this action, which consumption spends.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub handshake: Option<HandshakeId>,
    }

    /// Decides again and spends a request. Of all who try, with different leases, one succeeds.
    Consume {
        /// The request.
        pub id: RequestId,
        /// It must be the action that was asked for.
        pub action: Action,
        /// New and random. It is the run's lease, and the key by which a lost reply is recovered.
        pub lease: Secret,
    }

    /// Says that these runs go on. After ten seconds without this, a run's outcome is unknown, until
    /// this is sent again.
    Renew {
        /// At most 1,000.
        pub leases: Vec<Lease>,
    }

    /// The right to renew and report one run.
    Lease {
        /// The request that was consumed.
        pub id: RequestId,
        /// What it was consumed with.
        pub lease: Secret,
    }

    /// Says how a run ended.
    Report {
        /// The request that was consumed.
        pub id: RequestId,
        /// What it was consumed with.
        pub lease: Secret,
        /// How it ended.
        pub outcome: Outcome,
        [optional]
        /// For approvers and the ledger.
        pub note: Option<Remark>,
    }

    /// Passes on what a model says of a run that it carried out itself. That never counts as
    /// `not_executed`, and settles no doubt: neither this run's nor an earlier one's.
    ReportClaim {
        /// The request that was consumed.
        pub id: RequestId,
        /// What it was consumed with.
        pub lease: Secret,
        /// How it is said to have ended.
        pub outcome: Outcome,
        [optional]
        /// For approvers and the ledger.
        pub note: Option<Remark>,
    }

    /// Reads a request as it stands.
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

    /// Gives the receipt of a consumed request, or the signed refusal of a refused one. A run that was
    /// given back has only its outcome notice; one whose receipt was fetched cannot be given back.
    GetReceipt {
        /// The request.
        pub id: RequestId,
    }

    /// Gives the signed account of how a run ended.
    GetAttestation {
        /// The request.
        pub id: RequestId,
    }

    /// Gives the public keys that verify everything that the gate has issued.
    GetPins {}

    /// Lists requests, oldest first, a page at a time.
    ListRequests {
        [optional]
        /// The `next` of the page before.
        #[serde(default)]
        pub from: u64,
        /// Only those that wait for people.
        #[serde(default)]
        pub pending: bool,
    }

    /// Gives the ledger as JSON Lines, a page at a time. The last line of all is the signed head.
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
    /// The code of a watch that a server has no room to hold.
    pub const TOO_MANY: &str = "too_many_waits";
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
        /// If not, it says why.
        pub request: RequestView,
    }

    /// The answer to `Renew`.
    Renewed {
        /// How many of the runs are running.
        pub count: usize,
        /// The runs that were settled or retried while their holder was silent.
        #[serde(default)]
        pub lost: Vec<LostLease>,
    }

    /// A run that no longer holds its action.
    LostLease {
        /// The request that was consumed.
        pub id: RequestId,
        /// What happened meanwhile.
        pub refusal: Refusal,
    }

    /// How many things an operation touched.
    Count {
        /// The number.
        pub count: usize,
    }

    /// Some requests.
    RequestPage {
        /// They may be none, though more follow.
        pub requests: Vec<RequestView>,
        /// Where the next page begins, if there is one.
        pub next: Option<u64>,
    }

    /// Some lines of an export.
    LedgerPage {
        /// Each is JSON text.
        pub lines: Vec<String>,
        /// Where the next page begins, if there is one.
        pub next: Option<u64>,
    }
}
