//! The operations for decaying trust, the map of consequences, and replaying runs from the ledger.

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

    /// Removes the `.ttp` file, the map, or both.
    RemoveGrounds {
        [optional]
        /// Remove the `.ttp` file.
        #[serde(default)]
        pub trust: bool,
        /// Remove the map.
        #[serde(default)]
        pub map: bool,
    }

    /// Says which map is in force.
    GetAppliedMap {}

    /// Gives the gate an attestation, signed by one of the policy's `[attesters]`. The same one again changes nothing.
    SubmitAttestation {
        /// The attestation, of at most 16 KiB.
        pub attestation: Exact,
    }

    /// Revokes an attestation, from the next decision on.
    RevokeAttestation {
        /// Who made it.
        pub issuer: AgentName,
        /// Its `ref`.
        pub reference: AgentName,
    }

    /// Gives an agent's attestations and assessments. It issues and consumes nothing.
    GetTrust {
        /// The agent. It must be the caller, unless the caller has the `audit` permission.
        pub agent: AgentName,
        [optional]
        /// An action to assess for that agent.
        pub action: Option<ActionName>,
    }

    /// Exports a consumed request as a `TTPExecutionAuthority`.
    ExportAuthority {
        /// The request.
        pub id: RequestId,
    }

    /// Exports a finished request as a `PCTRExecutionReceipt`.
    ExportExecutionReceipt {
        /// The request.
        pub id: RequestId,
        [optional]
        /// The hash of the receipt that it follows.
        pub prior: Option<Digest>,
    }

    /// Gives the public key, as PEM, that verifies exported authorities and execution receipts.
    GetExportKey {}

    /// Records a framework's events beside the gate's decisions. They are marked as observed, and decide nothing.
    Observe {
        /// A name for the run, or the id of one of the caller's requests.
        pub run: AgentName,
        /// The framework that produced the events.
        pub framework: Framework,
        /// At most 100, as the framework gives them.
        pub events: Vec<Exact>,
    }

    /// Reads a request or an observed run back from the ledger, checking each entry against its head.
    GetReplay {
        [optional]
        /// The request's id or the run's name. By default, the newest request.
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
        /// The assessment of the given action or, by default, of each in the scope of the agent's
        /// claims.
        pub actions: Vec<AssessedAction>,
    }

    /// The gate's assessment of an action with no arguments.
    AssessedAction {
        /// The action.
        pub action: ActionName,
        /// Its assessment.
        pub assessment: Assessment,
    }
}

impl Observe {
    /// The most events in one call.
    pub const MAX_EVENTS: usize = 100;
}
