//! Validates a request for a commit, and turns it into the action that the gate decides on.

use super::messages::IssueCommit;
use crate::base::Problem;
use crate::base::grant::Amount;
use crate::base::json::Exact;
use crate::delegation::DelegationChain;
use crate::evidence::commit::{self, GATE_REF, POLICY_HASH};
use crate::reputation::registry::invalid;
use crate::{Action, AgentName, Json};

const ACTION_TYPES: [&str; 4] = ["install", "connect", "delegate", "transact"];
/// An extra argument on a commit's request, so that the request's receipt never authorizes the
/// action itself.
pub(super) const COMMIT_MARKER: (&str, &str) = ("ep_issues", "commit");
/// The size limit of each of `scope` and `context`.
const MAX_BYTES: usize = 256 << 10;

impl IssueCommit {
    /// Whether commits can be issued for `action_type`.
    pub fn is_for_type(action_type: &str) -> bool {
        ACTION_TYPES.contains(&action_type)
    }

    /// Validates the request, and builds the action that the gate decides on.
    pub fn to_action(&self) -> Result<Action, Problem> {
        if !Self::is_for_type(&self.action_type) {
            return Err(invalid(
                "action_type",
                format!("it is one of {}", ACTION_TYPES.join(", ")),
            ));
        }
        let is_reserved = |context: &Json| {
            [GATE_REF, POLICY_HASH].iter().any(|name| context.member(name).is_some())
        };
        if self
            .context
            .as_ref()
            .is_some_and(|Exact(context)| context.as_object().is_none() || is_reserved(context))
        {
            return Err(invalid(
                "context",
                format!("it is an object, without {GATE_REF} or {POLICY_HASH}"),
            ));
        }
        let amount = self.max_value_usd.map(Amount::to_number);
        let [scope, context] =
            [&self.scope, &self.context].map(|value| value.as_ref().map(|value| &value.0));
        for (field, value) in
            [("scope", scope), ("context", context), ("max_value_usd", amount.as_ref())]
        {
            let text = value
                .map(Json::already_normal_text)
                .transpose()
                .map_err(|error| invalid(field, error.to_string()))?;
            if text.is_some_and(|text| text.len() > MAX_BYTES) {
                return Err(invalid(field, format!("it takes at most {MAX_BYTES} bytes")));
            }
        }
        let action = || {
            let asked = Json::from_serialize(self)?;
            let args = commit::arguments(&asked).as_object().cloned().unwrap_or_default();
            let args = Json::from(args.with(COMMIT_MARKER.0, COMMIT_MARKER.1));
            args.already_normal_text().and_then(|_| Action::from_json(&self.action_type, args))
        };
        action().map_err(|error| Problem::new(400, Problem::INVALID, error))
    }

    /// Refuses a request in someone else's name. Each name that the commit will sign must be the
    /// caller's, or that of whoever delegated to the caller.
    pub fn require_own_names(
        &self,
        caller: &AgentName,
        delegation: Option<&DelegationChain>,
    ) -> Result<(), Problem> {
        let speaks_for = |name: &AgentName| {
            name == caller || delegation.is_some_and(|chain| chain.comes_from(name))
        };
        let is_signer = |name| delegation.is_some_and(|chain| chain.is_signed_by(name));
        let field = if !speaks_for(&self.entity_id) {
            "entity_id"
        } else if !self.principal_id.as_ref().is_none_or(|name| speaks_for(name) || is_signer(name))
        {
            "principal_id"
        } else {
            return Ok(());
        };
        let detail =
            format!("{field} must be the caller, or the one whom its delegation comes from");
        Err(Problem::new(403, "not_authorized", detail).with("field", field))
    }
}
