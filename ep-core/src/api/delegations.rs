//! The operations that grant, pass on, read and revoke delegations.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::grant::{Amount, ScopeToken, as_number};
use crate::base::json::Exact;
use crate::base::macros::{reply_types, request_types};
use crate::delegation::{Bounds, DelegationView, Similar};
use crate::{ActionName, AgentName, DelegationId, Remark, SignoffId, Timestamp};

request_types! {
    /// Opens a request that, once signed, grants a standing approval. No API key can grant one by
    /// itself.
    ProposeGrant {
        /// The agent that will hold it.
        pub agent: AgentName,
        /// Its limits.
        pub bounds: Bounds,
        [optional]
        /// Ask this many people to sign, if that is more than the policy seems to need.
        pub quorum: Option<u8>,
    }

    /// Opens a request that, once signed, approves a pending request and others like it.
    ProposeSimilar {
        /// The last part of the pending request's `url`.
        pub link: SignoffId,
        /// The limits of the grant.
        pub similar: Similar,
    }

    /// Passes on part of a delegation that the caller holds or, with no parent, limits what another
    /// agent may do in the caller's name. It applies only to requests that name it.
    Delegate {
        /// The agent that will hold it. Its consent is not needed, since it is free not to use it.
        pub agent: AgentName,
        /// Its limits, which are never wider than its parent's.
        pub bounds: Bounds,
        [optional]
        /// The parent delegation.
        pub parent: Option<DelegationId>,
    }

    /// Reads a delegation that the caller holds or made, or that descends from one.
    GetDelegation {
        /// The delegation.
        pub delegation: DelegationId,
    }

    /// Lists the delegations that the caller holds or made or, with `audit`, all. Oldest first.
    #[derive(Default)]
    ListDelegations {
        [optional]
        /// The `next` of the page before.
        #[serde(default)]
        pub from: u64,
        /// Include those that have expired or were revoked.
        #[serde(default)]
        pub all: bool,
        /// Only those that people signed, or only those that agents made.
        pub signed: Option<bool>,
    }

    /// Ends a delegation and all its descendants, from their next use. The reply holds the signed statement.
    RevokeDelegation {
        /// One that the caller could read or, with `admin`, any.
        pub delegation: DelegationId,
        [optional]
        /// A reason, which the statement and the ledger keep.
        pub reason: Option<Remark>,
    }

    /// Revokes the delegation that a signed request granted. No signature is needed, since this can
    /// only stop actions.
    RevokeByLink {
        /// The last part of that request's `url`.
        pub link: SignoffId,
    }
}

request_types! {
    /// `Delegate`, on the reference implementation's route.
    CreateDelegation {
        /// The agent that will hold it.
        pub agent_entity_id: AgentName,
        /// Names, `prefix.*` or `*`.
        pub scope: Vec<ScopeToken>,
        [optional]
        /// The caller.
        pub principal_id: Option<AgentName>,
        /// The cap on each action's `amount`. 0 is a cap of zero, not the absence of a cap.
        #[serde(default, serialize_with = "as_number")]
        pub max_value_usd: Option<Amount>,
        /// When it expires. By default, in 24 hours.
        pub expires_at: Option<Timestamp>,
        /// Further limits, such as `budget`, `uses`, and `when`, a CEL condition. One that cannot be enforced is refused.
        pub constraints: Option<BTreeMap<String, Exact>>,
        /// The parent delegation.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub parent_id: Option<DelegationId>,
    }

    /// Checks whether a delegation can be used. With no amount, it checks only the scope.
    #[derive(Default)]
    VerifyDelegation {
        /// The delegation.
        #[new(into)]
        pub delegation_id: String,
        [optional]
        /// The action to check.
        pub action_type: Option<ActionName>,
        /// What it costs.
        pub value_usd: Option<Amount>,
        /// The agent that presents the delegation. Required if the caller neither holds nor made it
        /// or an ancestor.
        pub agent_entity_id: Option<AgentName>,
    }
}

reply_types! {
    /// One page of delegations.
    DelegationPage {
        /// The delegations. A page may be empty even though more follow.
        pub delegations: Vec<DelegationView>,
        /// Where the next page begins, if there is one.
        pub next: Option<u64>,
    }

    /// A delegation in the reference implementation's format.
    DelegationRecord {
        /// Its id.
        pub delegation_id: String,
        /// `active`, `exhausted`, `expired`, `revoked` or `not_found`.
        pub status: String,
        /// The agent that made it, or the first person who signed it.
        pub principal_id: Option<String>,
        /// Its holder.
        pub agent_entity_id: Option<AgentName>,
        /// The actions that it covers.
        pub scope: Option<Vec<ScopeToken>>,
        /// Its cap, if that is in dollars.
        pub max_value_usd: Option<Exact>,
        /// When it ends.
        pub expires_at: Option<Timestamp>,
        /// All its limits.
        pub constraints: Option<Exact>,
        /// When it was revoked.
        pub revoked_at: Option<Timestamp>,
        /// When it was made.
        pub created_at: Option<Timestamp>,
    }

    /// The answer to `VerifyDelegation`. A caller that neither holds nor made it or an ancestor
    /// gets only its status.
    #[serde(remote = "Self")]
    #[schemars(rename = "DelegationVerdict")]
    DelegationVerdict {
        /// The delegation.
        pub delegation_id: String,
        /// Whether the delegation is live, and matches everything that was given.
        pub valid: bool,
        /// As in `DelegationRecord`.
        pub status: String,
        /// If an action was named, whether it is covered.
        pub action_permitted: Option<bool>,
        /// Why it is not valid.
        pub reason: Option<String>,
        /// As in `DelegationRecord`.
        pub principal_id: Option<String>,
        /// As in `DelegationRecord`.
        pub agent_entity_id: Option<AgentName>,
        /// As in `DelegationRecord`.
        pub scope: Option<Vec<ScopeToken>>,
        /// As in `DelegationRecord`.
        pub max_value_usd: Option<Exact>,
        /// As in `DelegationRecord`.
        pub expires_at: Option<Timestamp>,
    }
}

impl Serialize for DelegationVerdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

/// The reference implementation reports a delegation as valid for an action outside its scope. This
/// corrects that.
impl<'de> Deserialize<'de> for DelegationVerdict {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let verdict = Self::deserialize(deserializer)?;
        Ok(Self { valid: verdict.valid && verdict.action_permitted != Some(false), ..verdict })
    }
}
