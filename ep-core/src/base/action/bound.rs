//! An action bound to one request, in the form that approvers sign.

use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Action, Command, Parameters};
use crate::{ActionName, AgentName, Digest, Json, RequestId, Timestamp, object};

/// An action bound to one request. Approvers see and sign it, and the receipt holds it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BoundAction {
    /// The request's id. It makes each bound action, and so each signature, unique.
    pub id: RequestId,
    /// The action's name.
    #[serde(rename = "action")]
    pub name: ActionName,
    /// The arguments. `None` if the policy was unreadable, because only the policy says which
    /// arguments are secret.
    pub parameters: Option<Parameters>,
    /// The facts that the program supplied, encoded like the arguments.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<Parameters>,
    /// The command that carries out the action, if there is one.
    pub command: Option<Command>,
    /// The agent that made the request.
    pub agent: AgentName,
    /// When the request was made.
    pub requested_at: Timestamp,
}

impl BoundAction {
    /// The `policy_id` of every receipt. A gate has one policy, and `policy_hash` identifies its
    /// version.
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
                self.parameters.as_ref().map(|parameters| Json::clone(&parameters.0)),
            )
            .with_some("context", self.context.as_ref().map(|context| Json::clone(&context.0)))
            .with_some("command", self.command.as_ref().map(Command::to_json))
            .into()
    }

    /// Parses the output of [`BoundAction::to_json`]. Returns `None` for any other JSON.
    pub(crate) fn from_json(json: &Json) -> Option<Self> {
        let bound = Self {
            id: json.get("request_id").as_parsed()?,
            name: json.get("action_type").as_parsed()?,
            parameters: json.member("parameters").cloned().map(Parameters::from_encoded),
            context: Parameters::context_of_receipt(json),
            command: json.member("command").map(Json::to_typed).transpose().ok()?,
            agent: json.get("initiator").as_parsed()?,
            requested_at: json.get("requested_at").as_parsed()?,
        };
        if bound.to_json() == *json { Some(bound) } else { None }
    }

    /// The `action_hash` member of a receipt.
    pub fn digest(&self) -> Digest {
        Digest::of_json(&self.to_json())
    }
}

/// A bound action with its canonical text and the hash of that. Both cost as much as the arguments are
/// large, so they are computed once. Clones share their content.
#[derive(Debug, Clone)]
pub struct HashedAction {
    pub(crate) bound: Arc<BoundAction>,
    pub(crate) text: Arc<str>,
    pub(crate) hash: Digest,
}

impl HashedAction {
    /// Reads an action's canonical text. Returns `None` for any other text.
    pub fn parse(text: &str) -> Option<Self> {
        let bound = BoundAction::from_json(&Json::parse(text).ok()?)?;
        Some(Self { bound: Arc::new(bound), text: text.into(), hash: Digest::of(text) })
    }

    /// The `action_hash` member of a receipt.
    pub fn hash(&self) -> Digest {
        self.hash
    }

    /// The length of its canonical text, in bytes.
    pub fn size(&self) -> usize {
        self.text.len()
    }
}

impl From<BoundAction> for HashedAction {
    fn from(bound: BoundAction) -> Self {
        let text = bound.to_json().canonical();
        Self { bound: Arc::new(bound), hash: Digest::of(&text), text: text.into() }
    }
}

impl Deref for HashedAction {
    type Target = BoundAction;

    fn deref(&self) -> &BoundAction {
        &self.bound
    }
}

impl Parameters {
    /// Extracts the context from a receipt's `action`. In another issuer's, a member of that name is
    /// one of the arguments.
    pub(crate) fn context_of_receipt(action: &Json) -> Option<Self> {
        let is_ours = action.get("policy_id").is(BoundAction::POLICY_ID);
        action.member("context").filter(|_| is_ours).cloned().map(Self::from_encoded)
    }

    /// Whether `signed` is exactly the context of `action`, or both have none.
    pub(crate) fn is_context_of(signed: Option<&Self>, action: &Action) -> bool {
        signed == action.context().map(Self::plain).as_ref()
    }

    /// Extracts the arguments from a receipt's `action`, which must be in the number profile.
    ///
    /// Other issuers put some arguments beside `parameters`, or have no such member. In that case
    /// every member but the metadata counts as an argument, so that all signed values are compared.
    pub(crate) fn of_receipt(action: &Json) -> Option<Self> {
        const METADATA: &[&str] = &[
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
        let mut rest = action.without(METADATA);
        if Self::context_of_receipt(action).is_some() {
            rest = rest.without(&["context"]);
        }
        match Vec::from_iter(rest.as_object()?.iter())[..] {
            [("parameters" | "params", arguments)] => Some(Self::from_encoded(arguments.clone())),
            _ => Some(Self::from_encoded(rest)),
        }
    }
}
