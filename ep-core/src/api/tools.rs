//! The operations on tools: pinning their definitions, and continuing a run that stopped for input.

use std::collections::BTreeMap;

use crate::base::json::Exact;
use crate::base::macros::{reply_types, request_types};
use crate::{Action, ActionName, RequestId};

request_types! {
    /// Reports the current definitions of the tools behind some actions. The first definition of
    /// each is pinned.
    SeeTools {
        /// The definitions by action: at most 1,000, each of at most 256 KiB.
        pub tools: BTreeMap<ActionName, Exact>,
    }

    /// Asks approvers to accept a tool's changed definition. It is accepted as soon as the request
    /// is signed.
    ProposeTool {
        /// The action that the tool carries out.
        pub action: ActionName,
        /// The tool's new definition.
        pub definition: Exact,
    }

    /// Asks whether a run that stopped for input may continue. It is refused after a freeze or a
    /// revocation, or if, with the answers added to its arguments, the policy requires more
    /// approval than the run has.
    ContinueRun {
        /// The request that was consumed.
        pub id: RequestId,
        /// The action that the request was consumed for.
        pub action: Action,
        [optional]
        /// At most 100 objects, each the answer to one question. They are not stored.
        #[serde(default)]
        pub answers: Vec<Exact>,
    }
}

reply_types! {
    /// The answer to `SeeTools`.
    ChangedTools {
        /// The actions whose definition is neither the first one, nor one that approvers have
        /// accepted.
        pub changed: Vec<ActionName>,
        /// Those of them that differ from an accepted definition only in wording, or in how a
        /// schema spells the same constraints.
        #[serde(default)]
        pub reworded: Vec<ActionName>,
        /// For each changed one, the accepted definition to show a model in its place.
        #[serde(default)]
        pub pinned: BTreeMap<ActionName, Exact>,
    }
}

impl ContinueRun {
    /// The most answers in one call.
    pub const MAX_ANSWERS: usize = 100;
}

impl SeeTools {
    /// The most tools in one call.
    pub const MAX_TOOLS: usize = 1000;
    /// The most bytes in one definition, as canonical JSON.
    pub const MAX_BYTES: usize = 256 << 10;
}
