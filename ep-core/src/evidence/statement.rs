use serde::Serialize;

use super::revocation::{Footing, Target};
use super::{Delegated, shape};
use crate::base::action::{Command, Parameters, with_plain_numbers};
use crate::base::json::Object;
use crate::base::keys::{KeyClass, PublicKey};
use crate::{Digest, Json, Timestamp};

/// What an authentic document says, in the same terms for every format. Its texts are other
/// people's: escape them for display.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Statement {
    /// The id of the receipt that it is, or is about.
    pub id: Option<String>,
    /// Whether it records leave to act, as opposed to a refusal or anything else.
    pub grants: bool,
    /// The action's name.
    pub action: Option<String>,
    /// The action's arguments.
    #[serde(serialize_with = "with_plain_numbers::serialize")]
    pub parameters: Option<Parameters>,
    /// The action's command.
    pub command: Option<Command>,
    /// The digest of the whole action.
    pub action_hash: Option<Digest>,
    /// Who asked.
    pub agent: Option<String>,
    /// The distinct people whose own approvals were verified. Mere claims are not listed.
    pub approvals: Vec<Signer>,
    /// The delegation that it was issued under.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delegated: Option<Box<Delegated>>,
    /// Whoever else signed it, by the name that their key is pinned under.
    pub signed_by: Vec<String>,
    /// When the leave was given or spent, or the statement made.
    pub at: Option<Timestamp>,
    /// When the leave runs out. The document stays authentic.
    pub expires_at: Option<Timestamp>,
    /// Whom it is meant for: each different value that a signer gave.
    pub audience: Vec<Json>,
    /// The policy under which it was decided.
    pub policy_hash: Option<Digest>,
    /// The reason for a refusal or a revocation.
    pub reason: Option<String>,
    /// What is particular to the format.
    #[serde(serialize_with = "as_map")]
    pub facts: Object,
    /// A receipt's payload, as it was verified. Read this, and not the text: another parser may
    /// see other numbers there.
    pub payload: Option<Json>,
    /// What would undo it, if it were revoked.
    #[serde(skip)]
    pub(super) rests_on: Vec<Footing>,
}

impl Statement {
    /// The same statement, about `action`. It grants nothing if the command cannot be understood,
    /// or if the initiator is among those who approved.
    pub(super) fn about(self, action: &Json) -> Self {
        let command = action.member("command").map(Json::to_typed).transpose();
        Self {
            grants: self.grants
                && command.is_ok()
                && !self
                    .approvals
                    .iter()
                    .any(|signer| action.get("initiator").is(&signer.approver)),
            action: action.get("action_type").as_parsed(),
            parameters: Parameters::of_receipt(action),
            command: command.unwrap_or_default(),
            action_hash: self.action_hash.or_else(|| shape::given(action)?.digest()),
            agent: action.get("initiator").as_parsed().or(self.agent),
            ..self
        }
    }

    /// The same statement, bounded by the deadline and the audience of each signed `context`.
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

    /// The same statement, ending no later than its delegation and revoked with it.
    pub(super) fn under(mut self, delegated: Option<Box<Delegated>>) -> Self {
        if let Some(delegated) = &delegated {
            self.expires_at =
                self.expires_at.into_iter().chain([delegated.limits.expires_at]).min();
            self.rests_on.extend(delegated.rests_on.iter().cloned());
        }
        Self { delegated, ..self }
    }

    /// The same statement, as one that a revocation can name: by its id, or failing that by its action.
    pub(super) fn revocable(mut self) -> Self {
        let named = |action_hash| {
            self.id.as_deref().map_or(Footing::Approvals(action_hash), |id| {
                Footing::Target(Target::receipt(id, action_hash))
            })
        };
        self.rests_on.extend(self.action_hash.map(named));
        self
    }
}

fn as_map<S: serde::Serializer>(facts: &Object, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(facts.iter())
}

/// A person whose approval verified under a pinned key.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Signer {
    /// Who.
    pub approver: String,
    /// The id that this gate would give their key.
    pub key_id: String,
    /// The class that the pins give the key.
    pub key_class: KeyClass,
    /// When, by the log's account, or else by their own.
    pub signed_at: Option<Timestamp>,
    /// What they wrote, which their signature covers.
    pub comment: Option<String>,
}

impl Signer {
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

/// Whether a signed context says yes. Any `decision` but `approved`, even `null`, does not.
pub(super) fn approves(context: &Json) -> bool {
    context.member("decision").is_none_or(|decision| decision.is("approved"))
}
