//! What the gate remembers of the tools behind its actions, so that none changes unseen.

use std::collections::BTreeMap;

use super::{reply_types, request_types};
use crate::ActionName;
use crate::json::Exact;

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
}

reply_types! {
    /// The answer to `SeeTools`.
    ChangedTools {
        /// Those whose definition is neither the first one, nor one that people have accepted.
        pub changed: Vec<ActionName>,
    }
}

impl SeeTools {
    /// The most in one call.
    pub const MAX_TOOLS: usize = 1000;
    /// The most in one definition, as canonical JSON.
    pub const MAX_BYTES: usize = 256 << 10;
}
