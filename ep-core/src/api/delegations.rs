//! The operations that grant, pass on, read and revoke delegations.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::Problem;
use crate::base::grant::{Amount, Currency, ScopeToken, as_number};
use crate::base::json::{Exact, Object};
use crate::base::macros::{reply_types, request_types};
use crate::base::visible::Quoted;
use crate::delegation::{Bounds, DelegationView, Similar};
use crate::{ActionName, AgentName, DelegationId, Json, Remark, SignoffId, Timestamp};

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

    /// `ProposeGrant`, for an agent. It grants nothing until people sign it. Sending it again finds
    /// the same request, while that is pending or rejected, or its grant is in force.
    ProposeDelegation {
        /// Whom the agent asks to delegate. If an approver has this id, they must be among those who
        /// sign. The grant is in the name of those who sign, whatever this says.
        pub principal: AgentName,
        /// The agent that will hold it.
        pub agent: AgentName,
        /// Its limits.
        pub bounds: Bounds,
    }

    /// Opens a request that, once signed, approves a pending request and others like it. It replaces
    /// the one that was last proposed for that request, and is refused if someone has signed that.
    ProposeSimilar {
        /// The last part of the `url` of the pending request, or of an earlier proposal for it.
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
        /// Who delegates. By default, the caller.
        pub principal_id: Option<AgentName>,
        /// The cap on each action's `amount`. 0 is a cap of zero, not the absence of a cap.
        #[serde(default, serialize_with = "as_number")]
        pub max_value_usd: Option<Amount>,
        /// When it expires. By default, in 24 hours.
        pub expires_at: Option<Timestamp>,
        /// Further limits, such as `budget`, `uses`, and `when`, a CEL condition. Any other name is an argument's, with the list of values that it may have.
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
        /// As in `DelegationRecord` or, for the caller's own proposal that is not signed, that request's status.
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

impl CreateDelegation {
    /// The members of `constraints` that are members of [`Bounds`]. Any other names an argument.
    const LIMITS: [&str; 7] =
        ["amount_arg", "assume_currency", "budget", "commands", "currency_arg", "uses", "when"];

    /// The limits that it asks for.
    pub fn bounds(&self) -> Result<Bounds, Problem> {
        let invalid = |field: &str, why: String| {
            Problem::new(400, format!("invalid_{field}"), format!("{field}: {why}"))
                .with("field", field)
        };
        if self.scope.is_empty() {
            return Err(invalid("scope", "it needs at least one name".to_owned()));
        }
        let mut limits = Object::default();
        let mut one_of = BTreeMap::new();
        for (name, Exact(value)) in self.constraints.iter().flatten() {
            let values = match value {
                _ if Self::LIMITS.contains(&name.as_str()) => {
                    limits = limits.with(name, value.clone());
                    continue;
                }
                Json::Array(values) => values.clone(),
                Json::String(_) => vec![value.clone()],
                // A bare number or flag, as in `max_per_day: 5`, is not meant as an argument's value.
                _ => {
                    let why = format!(
                        "{:.100} cannot be enforced. Give a list of the values that the argument \
                         of that name may have, or use one of {}",
                        Quoted(name).to_string(),
                        Self::LIMITS.join(", ")
                    );
                    return Err(invalid("constraints", why));
                }
            };
            one_of.insert(name.clone(), values.into_iter().map(Exact).collect());
        }
        let bounds: Bounds = Json::from(limits)
            .to_members()
            .map_err(|error| invalid("constraints", error.to_string()))?;
        let has_money = self.max_value_usd.or(bounds.budget).is_some();
        Ok(Bounds {
            scope: self.scope.clone(),
            expires_at: self.expires_at,
            cap: self.max_value_usd,
            currency: has_money.then(Currency::usd),
            // The reference implementation's amounts are dollars unless they say otherwise.
            assume_currency: bounds
                .assume_currency
                .or((has_money && self.parent_id.is_none()).then_some(true)),
            one_of,
            ..bounds
        })
    }
}

impl From<DelegationView> for DelegationRecord {
    fn from(view: DelegationView) -> Self {
        let money = view.limits.money.as_ref();
        let in_dollars = money.filter(|money| money.currency == Currency::usd());
        Self {
            delegation_id: view.id.to_string(),
            status: view.status.to_string(),
            principal_id: view
                .made_by
                .map(|agent| agent.to_string())
                .or(view.signed_by.first().map(ToString::to_string)),
            agent_entity_id: Some(view.agent),
            max_value_usd: in_dollars.and_then(|money| money.cap).map(|cap| Exact(cap.to_number())),
            expires_at: Some(view.limits.expires_at),
            constraints: Json::from_serialize(&view.limits)
                .ok()
                .map(|limits| Exact(limits.without(&["scope", "expires_at"]))),
            scope: Some(view.limits.scope),
            revoked_at: view.revoked_at,
            created_at: Some(view.created_at),
        }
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
