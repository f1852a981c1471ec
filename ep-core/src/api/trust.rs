//! Decaying trust and the map of consequences at the gate, and runs read back from the ledger.

use crate::base::json::Exact;
use crate::base::macros::{reply_types, request_types};
use crate::gate::replay::Framework;
use crate::policy::assessment::Assessment;
use crate::trust::VerifiedAttestation;
use crate::{ActionName, AgentName, Digest, RequestId};

request_types! {
    /// Puts a `.ttp` file and a map in force, together or either alone.
    ApplyGrounds {
        [optional]
        /// The text of the `.ttp` file.
        pub trust: Option<String>,
        /// The text of `pctr.json`.
        pub map: Option<String>,
        /// Where its probes run. Only the gate's own operator can apply a map that has any.
        pub folder: Option<String>,
    }

    /// Takes them out of force.
    RemoveGrounds {
        [optional]
        /// The `.ttp` file.
        #[serde(default)]
        pub trust: bool,
        /// The map.
        #[serde(default)]
        pub map: bool,
    }

    /// Says which map is in force.
    GetAppliedMap {}

    /// Gives the gate an attestation, signed by one of the policy's `[attesters]`. The same one again changes nothing.
    SubmitAttestation {
        /// At most 16 KiB.
        pub attestation: Exact,
    }

    /// Makes an attestation count for nothing, from the next decision on.
    RevokeAttestation {
        /// Who made it.
        pub issuer: AgentName,
        /// Its `ref`.
        pub reference: AgentName,
    }

    /// Says what an agent's trust rests on. It issues and consumes nothing.
    GetTrust {
        /// The caller, unless it may audit.
        pub agent: AgentName,
        [optional]
        /// With this, also what the gate would make of that action now.
        pub action: Option<ActionName>,
    }

    /// A consumed request as a `TTPExecutionAuthority`.
    ExportAuthority {
        /// The request.
        pub id: RequestId,
    }

    /// A request that is over as a `PCTRExecutionReceipt`.
    ExportExecutionReceipt {
        /// The request.
        pub id: RequestId,
        [optional]
        /// The hash of the receipt that it follows.
        pub prior: Option<Digest>,
    }

    /// Gives the public key, as PEM, that seals those two.
    GetExportKey {}

    /// Records a framework's events beside the gate's decisions. They are marked as observed, and decide nothing.
    Observe {
        /// A name for the run, or the id of one of the caller's requests.
        pub run: AgentName,
        /// Whose events they are.
        pub framework: Framework,
        /// At most 100, as the framework gives them.
        pub events: Vec<Exact>,
    }

    /// Reads a request or an observed run back from the ledger, checking each entry against its head.
    GetReplay {
        [optional]
        /// By default, the newest request.
        pub run: Option<AgentName>,
    }
}

reply_types! {
    /// The answer to `GetAppliedMap`.
    AppliedMap {
        /// The hash of its text. Absent if no map is in force.
        pub digest: Option<Digest>,
        /// Where its probes run, if it has any.
        pub folder: Option<String>,
    }

    /// The answer to `GetTrust`.
    AgentTrust {
        /// Its newest attestations that count, oldest first.
        pub attestations: Vec<VerifiedAttestation>,
        /// For the action that was given, or else for each in the scope of its claims.
        pub actions: Vec<AssessedAction>,
    }

    /// What the gate would make of an action with no arguments.
    AssessedAction {
        /// The action.
        pub action: ActionName,
        /// Its assessment.
        pub assessment: Assessment,
    }
}

impl Observe {
    /// The most in one call.
    pub const MAX_EVENTS: usize = 100;
}
