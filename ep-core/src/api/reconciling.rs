//! The two operations of a reconciling key, which settles runs in doubt from a provider's records.

use crate::base::action::{Command, Parameters, with_plain_numbers};
use crate::base::macros::{reply_types, request_types};
use crate::gate::{RequestView, Status};
use crate::{ActionName, AgentName, Remark, RequestId, Timestamp};

request_types! {
    /// Lists the runs in doubt that the policy lets a key settle, oldest first, a page at a time.
    ListDoubts {
        [optional]
        /// The `next` of the page before.
        #[serde(default)]
        pub from: u64,
    }

    /// Settles a failed or unknown run, if a rule for its action has `reconcile = true`. The ledger
    /// names the key as the source.
    Reconcile {
        /// The run.
        pub id: RequestId,
        /// Whether the provider's records show that the run took effect.
        pub took_effect: bool,
        [optional]
        /// What the records say, such as the provider's reference.
        pub note: Option<Remark>,
    }
}

reply_types! {
    /// One page of runs in doubt.
    DoubtPage {
        /// The runs. A page may be empty even though more follow.
        pub runs: Vec<DoubtfulRun>,
        /// Where the next page begins, if there is one.
        pub next: Option<u64>,
    }

    /// A run in doubt, with what is needed to find it at its provider.
    DoubtfulRun {
        /// The id of its request.
        pub id: RequestId,
        /// The action's name.
        pub action: ActionName,
        /// The agent that ran it.
        pub agent: AgentName,
        /// `failed` or `unknown`.
        pub status: Status,
        /// The key that it shares with all its retries.
        pub idempotency_key: String,
        /// The arguments, secrets hidden. Absent if the request was erased.
        #[serde(default, with = "with_plain_numbers")]
        #[schemars(with = "Option<Parameters>")]
        pub parameters: Option<Parameters>,
        /// The facts that the program supplied, apart from the arguments.
        #[serde(default, with = "with_plain_numbers", skip_serializing_if = "Option::is_none")]
        #[schemars(with = "Option<Parameters>")]
        pub context: Option<Parameters>,
        /// The command, if the action is one.
        pub command: Option<Command>,
        /// When it began.
        pub consumed_at: Timestamp,
        /// When it came into doubt.
        pub ended_at: Timestamp,
        /// The note on its outcome.
        pub note: Option<Remark>,
        /// Its receipt was handed out, so only a person can say that it had no effect.
        pub is_receipt_issued: bool,
    }
}

impl DoubtfulRun {
    /// The part of `view` that a reconciling key may see, or `None` if it is not of a run in doubt.
    pub fn of(view: RequestView) -> Option<Self> {
        if !matches!(view.status, Status::Failed | Status::Unknown) {
            return None;
        }
        Some(Self {
            id: view.id,
            action: view.action,
            agent: view.agent,
            status: view.status,
            idempotency_key: view.idempotency_key?,
            parameters: view.parameters,
            context: view.context,
            command: view.command,
            consumed_at: view.consumed_at?,
            ended_at: view.ended_at?,
            note: view.comment,
            is_receipt_issued: view.is_receipt_issued,
        })
    }
}
