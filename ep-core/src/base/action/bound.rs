use serde::{Deserialize, Serialize};

use super::{Command, Parameters};
use crate::{ActionName, AgentName, Digest, Json, RequestId, Timestamp, object};

/// An action tied to one request: what approvers see and sign, and what a receipt holds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BoundAction {
    /// The request. It makes each binding, and so each signature, unique.
    pub id: RequestId,
    /// The action's name.
    #[serde(rename = "action")]
    pub name: ActionName,
    /// The arguments. Absent if the policy was unreadable, since secrets could not be told apart.
    pub parameters: Option<Parameters>,
    /// The command, if the action is one.
    pub command: Option<Command>,
    /// Who asks.
    pub agent: AgentName,
    /// When.
    pub requested_at: Timestamp,
}

impl BoundAction {
    /// A gate has one policy; `policy_hash` tells its versions apart.
    pub(crate) const POLICY_ID: &str = "ep:policy";

    /// The `action` member of a receipt.
    pub fn to_json(&self) -> Json {
        let bound = object! {
            "action_type": &self.name,
            "initiator": &self.agent,
            "policy_id": Self::POLICY_ID,
            "request_id": &self.id,
            "requested_at": &self.requested_at,
        };
        bound
            .with_some(
                "parameters",
                self.parameters.as_ref().map(|parameters| parameters.0.clone()),
            )
            .with_some("command", self.command.as_ref().map(Command::to_json))
            .into()
    }

    /// Reads what [`BoundAction::to_json`] wrote, and nothing else.
    pub(crate) fn from_json(json: &Json) -> Option<Self> {
        let bound = Self {
            id: json.get("request_id").as_parsed()?,
            name: json.get("action_type").as_parsed()?,
            parameters: json.member("parameters").cloned().map(Parameters),
            command: json.member("command").map(Json::to_typed).transpose().ok()?,
            agent: json.get("initiator").as_parsed()?,
            requested_at: json.get("requested_at").as_parsed()?,
        };
        (bound.to_json() == *json).then_some(bound)
    }

    /// The `action_hash` member of a receipt.
    pub fn digest(&self) -> Digest {
        Digest::of_json(&self.to_json())
    }
}

impl Parameters {
    /// The arguments in a receipt's `action`, which is already held to the number profile.
    ///
    /// Other issuers put some of what matters beside `parameters`, or have no such member. Then
    /// everything but the bookkeeping counts, so that nothing that was signed goes uncompared.
    pub(crate) fn of_receipt(action: &Json) -> Option<Self> {
        const BOOKKEEPING: &[&str] = &[
            "action_type",
            "command",
            "ep_version",
            "initiator",
            "initiator_software",
            "policy_id",
            "predicted_effects",
            "predicted_effects_digest",
            "request_id",
            "requested_at",
        ];
        let rest = action.without(BOOKKEEPING);
        match Vec::from_iter(rest.as_object()?.iter())[..] {
            [("parameters" | "params", arguments)] => Some(Self(arguments.clone())),
            _ => Some(Self(rest)),
        }
    }
}
