//! The content of a verified document, in a form that is common to all formats.

use serde::Serialize;

use super::revocation::{Dependency, Target};
use super::{Delegated, shape};
use crate::base::action::{Command, Parameters, with_plain_numbers};
use crate::base::json::Object;
use crate::base::keys::{KeyClass, PublicKey};
use crate::{Digest, Json, Timestamp};

/// What an authentic document says, in the same terms for every format.
///
/// Its strings are untrusted, so escape them for display.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Statement {
    /// The id of the receipt that the document is, or is about.
    pub id: Option<String>,
    /// Whether the document records an authorization, as opposed to a refusal or anything else.
    pub grants: bool,
    /// The action's name.
    pub action: Option<String>,
    /// The action's arguments.
    #[serde(serialize_with = "with_plain_numbers::serialize")]
    pub parameters: Option<Parameters>,
    /// The facts that the action's program supplied, apart from the arguments.
    #[serde(
        serialize_with = "with_plain_numbers::serialize",
        skip_serializing_if = "Option::is_none"
    )]
    pub context: Option<Parameters>,
    /// The action's command.
    pub command: Option<Command>,
    /// The digest of the whole action.
    pub action_hash: Option<Digest>,
    /// The agent that requested the action.
    pub agent: Option<String>,
    /// The distinct people whose approval signatures were verified. People who are merely named are
    /// not listed.
    pub approvals: Vec<VerifiedApprover>,
    /// The delegation that the document was issued under.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delegated: Option<Box<Delegated>>,
    /// The other signers of the document, by the names that their keys are pinned under.
    pub signed_by: Vec<String>,
    /// When the authorization was given or consumed, or the statement was made.
    pub at: Option<Timestamp>,
    /// When the authorization expires. The document stays authentic after that.
    pub expires_at: Option<Timestamp>,
    /// The intended audience: each distinct value that a signer gave.
    pub audience: Vec<Json>,
    /// The hash of the policy that made the decision.
    pub policy_hash: Option<Digest>,
    /// The reason for a refusal or a revocation.
    pub reason: Option<String>,
    /// Details that are specific to the format.
    #[serde(serialize_with = "as_map")]
    pub facts: Object,
    /// A receipt's payload, as it was verified. Use this instead of parsing the text again, because
    /// another parser may read its numbers differently.
    pub payload: Option<Json>,
    /// What the document depends on. Revoking any of these invalidates it.
    #[serde(skip)]
    pub(super) depends_on: Vec<Dependency>,
}

impl Statement {
    /// Fills in the fields that describe `action`. Clears `grants` if the command cannot be parsed,
    /// or if the initiator is among the approvers.
    pub(super) fn about(self, action: &Json) -> Self {
        let command = action.member("command").map(Json::to_typed).transpose();
        let initiator = action.get("initiator");
        let is_self_approved = self.approvals.iter().any(|signer| initiator.is(&signer.approver));
        Self {
            grants: self.grants && command.is_ok() && !is_self_approved,
            action: action.get("action_type").as_parsed(),
            parameters: Parameters::of_receipt(action),
            context: Parameters::context_of_receipt(action),
            command: command.unwrap_or_default(),
            action_hash: self.action_hash.or_else(|| shape::given(action)?.digest()),
            agent: action.get("initiator").as_parsed().or(self.agent),
            ..self
        }
    }

    /// Applies the deadline and the audience of each signed context. A malformed deadline clears
    /// `grants`.
    pub(super) fn within<'a>(mut self, contexts: impl IntoIterator<Item = &'a Json>) -> Self {
        for context in contexts {
            let deadline = shape::instant(context.get("expires_at"));
            self.grants &= deadline.is_some() || context.get("expires_at").is_null();
            self.expires_at = self.expires_at.into_iter().chain(deadline).min();
            let audience = shape::given(context.get("audience"));
            self.audience.extend(audience.filter(|new| !self.audience.contains(new)).cloned());
        }
        self
    }

    /// Attaches the delegation, so that the statement expires no later than it does, and is revoked
    /// with it.
    pub(super) fn under(mut self, delegated: Option<Box<Delegated>>) -> Self {
        if let Some(delegated) = &delegated {
            self.expires_at =
                self.expires_at.into_iter().chain([delegated.limits.expires_at]).min();
            self.depends_on.extend(delegated.depends_on.iter().cloned());
        }
        Self { delegated, ..self }
    }

    /// Lets a revocation name this statement by its id or, if it has none, by its action.
    pub(super) fn revocable(mut self) -> Self {
        if let Some(action_hash) = self.action_hash {
            self.depends_on.push(match &self.id {
                Some(id) => Dependency::Target(Target::receipt(id, action_hash)),
                None => Dependency::Approvals(action_hash),
            });
        }
        self
    }
}

fn as_map<S: serde::Serializer>(facts: &Object, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(facts.iter())
}

/// A person whose approval verified under a pinned key.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct VerifiedApprover {
    /// The approver's id.
    pub approver: String,
    /// The id that this gate would give their key.
    pub key_id: String,
    /// The class that the pins give the key.
    pub key_class: KeyClass,
    /// When they signed: the time in the log if there is one, and otherwise the time in their
    /// signed context.
    pub signed_at: Option<Timestamp>,
    /// Their comment, which their signature covers.
    pub comment: Option<String>,
}

impl VerifiedApprover {
    /// The approver that a verified `context` names.
    pub(super) fn of(context: &Json, key: &PublicKey, key_class: KeyClass) -> Self {
        Self {
            approver: context.get("approver").as_parsed().unwrap_or_default(),
            key_id: key.id(),
            key_class,
            signed_at: shape::instant(context.get("issued_at")),
            comment: context.get("comment").as_parsed(),
        }
    }
}

/// Whether a signed context is an approval. Its `decision` must be absent or `approved`; `null`
/// does not count.
pub(super) fn approves(context: &Json) -> bool {
    context.member("decision").is_none_or(|decision| decision.is("approved"))
}
