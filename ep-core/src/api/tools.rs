//! The tools behind actions: their pinned definitions, and their runs that stop to ask a question.

use std::collections::BTreeMap;

use crate::base::json::Exact;
use crate::base::macros::{reply_types, request_types};
use crate::{Action, ActionName, RequestId};

request_types! {
    /// Says what the tools behind some actions say of themselves. The first definition of each is kept.
    SeeTools {
        /// At most 1,000, each of at most 256 KiB.
        pub tools: BTreeMap<ActionName, Exact>,
    }

    /// Asks people to accept a tool's changed definition. The signature that approves it also does so.
    ProposeTool {
        /// The action that the tool carries out.
        pub action: ActionName,
        /// What it now says of itself.
        pub definition: Exact,
    }

    /// Asks whether a run that stopped for input may go on. It is refused after a freeze or a revocation,
    /// and if the policy asks for more than the run has, with the answers counted among its arguments.
    ContinueRun {
        /// The request that was consumed.
        pub id: RequestId,
        /// What it was consumed for.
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
        /// Those whose definition is neither the first one, nor one that people have accepted.
        pub changed: Vec<ActionName>,
        /// Those of them that differ from an accepted definition only in titles and descriptions.
        #[serde(default)]
        pub reworded: Vec<ActionName>,
        /// For each changed one, the accepted definition to show a model in its place.
        #[serde(default)]
        pub pinned: BTreeMap<ActionName, Exact>,
    }
}

impl ContinueRun {
    /// The most in one call.
    pub const MAX_ANSWERS: usize = 100;
}

impl SeeTools {
    /// The most in one call.
    pub const MAX_TOOLS: usize = 1000;
    /// The most in one definition, as canonical JSON.
    pub const MAX_BYTES: usize = 256 << 10;
}
