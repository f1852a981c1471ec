//! Changes that loosen the gate. Once there has been an approver, each is a request like any other,
//! and the signature that approves it also carries it out.

use ep_core::api::{Administered, Erasable};
use ep_core::base::grant::Grant;
use ep_core::base::json::Exact;
use ep_core::base::keys::PublicKey;
use ep_core::gate::{ApproverKey, Outcome, Request, RequestOptions, RequestView, Status};
use ep_core::ledger::EventKind;
use ep_core::{
    Action, ActionName, AgentName, ApproverId, Code, InputError, Json, Remark, RequestId,
    Timestamp, object,
};
use serde::{Deserialize, Serialize};

use crate::store::Lookup;
use crate::work::Work;
use crate::{Error, random};

/// On whose word a change is made.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Sanction {
    /// An approver's signature, unless there has never been an approver.
    Signoff,
    /// The operator's alone, for when no approver can sign.
    Recovery,
    /// That of whoever holds the admin key with this id.
    AdminKey(String),
}

/// Each variant's name is that of its action, and its fields are the arguments that people sign.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Change {
    Enrol(Box<NewKey>),
    Resolve {
        request: RequestId,
        took_effect: bool,
        note: Option<Remark>,
    },
    /// The time ties a signature to one freeze.
    Unfreeze {
        frozen_at: Timestamp,
        /// What a restored gate may have forgotten, for the signer to read.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        warning: Option<String>,
    },
    Erase {
        target: Erasable,
        reason: Option<Remark>,
    },
    /// `was` has only the members that differ.
    AcceptTool {
        tool: ActionName,
        was: Exact,
        now: Exact,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct NewKey {
    approver: ApproverId,
    /// For the signer to compare with what the new approver was shown.
    key_id: String,
    public_key: PublicKey,
    /// Absent for a terminal key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    passkey_credential: Option<String>,
}

impl Change {
    pub(crate) fn enrol(
        approver: ApproverId,
        public_key: PublicKey,
        passkey_credential: Option<String>,
    ) -> Self {
        Self::Enrol(Box::new(NewKey {
            approver,
            key_id: public_key.id(),
            public_key,
            passkey_credential,
        }))
    }

    /// The change that `request` asks for, if it is administrative.
    pub(crate) fn of(request: &Request) -> Option<Self> {
        let variant = request.action().name.as_str().strip_prefix(ActionName::ADMINISTRATION)?;
        let fields = request.action().parameters.as_ref()?.root().to_json()?;
        Json::from(object! {}.with(variant, fields)).to_typed().ok()
    }

    /// The run that it is about.
    pub(crate) fn subject(self) -> Option<RequestId> {
        match self {
            Self::Resolve { request, .. } => Some(request),
            _ => None,
        }
    }

    pub(crate) fn to_action(&self) -> Result<Action, InputError> {
        let tagged = Json::from_serialize(self)?;
        let (variant, fields) = (tagged.as_object().and_then(|tagged| tagged.iter().next()))
            .ok_or_else(|| InputError::new("a change has no fields"))?;
        Action::from_json(&format!("{}{variant}", ActionName::ADMINISTRATION), fields.clone())
    }
}

impl Work<'_> {
    /// Makes `change` now, or opens the request that will. Revoking every approver does not bring
    /// back the state in which no signature was needed.
    pub(crate) fn administer(
        &mut self,
        change: Change,
        sanction: &Sanction,
    ) -> Result<Administered, Error> {
        self.check(&change)?;
        let action = change.to_action()?;
        // A note goes in the entries of its own request, with which it can be erased.
        let details =
            object! { "action": action.name(), "parameters": action.args().without(&["note"]) };
        let has_had_approvers = !self.store.roster()?.0.is_empty();
        let excuse = match sanction {
            Sanction::AdminKey(id) => Some((EventKind::Administered, details.with("by_key", id))),
            _ if !has_had_approvers => None,
            Sanction::Recovery => Some((EventKind::Recovery, details)),
            Sanction::Signoff => {
                return Ok(Administered {
                    pending: Some(self.propose(
                        &AgentName::operator(),
                        &action,
                        RequestOptions::default(),
                    )?),
                    notice: None,
                });
            }
        };
        excuse.map(|(kind, details)| self.record(kind, details)).transpose()?;
        self.make(change).map(|()| Administered { pending: None, notice: None })
    }

    pub(crate) fn propose(
        &mut self,
        initiator: &AgentName,
        action: &Action,
        wishes: RequestOptions,
    ) -> Result<RequestView, Error> {
        let mut request = self.ask(initiator, action, None, wishes)?.request;
        self.save(&mut request)?;
        let view = self.view(&request)?;
        match view.refusal {
            Some(refusal) if view.status != Status::Pending => Err(refusal.into()),
            _ => Ok(view),
        }
    }

    /// Consumes, runs and reports in this one transaction, so there is never a doubtful outcome.
    pub(crate) fn carry_out_if_approved(&mut self, request: &mut Request) -> Result<(), Error> {
        let (change, is_grant) =
            (Change::of(request), request.action().name.as_str() == Grant::ACTION);
        if request.status() != Status::Approved || change.is_none() && !is_grant {
            return Ok(());
        }
        let (facts, lease) = (self.facts(request)?, random::secret()?);
        self.consume(request, request.action_key(), &lease, &facts)?;
        let made = match change {
            Some(change) => self.check(&change).and_then(|()| self.make(change)),
            None => self.grant(request),
        };
        let (outcome, note) = match made {
            Ok(()) => (Outcome::Succeeded, None),
            Err(Error::Refused(overtaken)) => (Outcome::NotExecuted, overtaken.reason.parse().ok()),
            Err(error) => return Err(error),
        };
        self.apply(request, |request, now| request.report(&lease, outcome, note, now))
    }

    /// Whether `change` still makes sense.
    fn check(&mut self, change: &Change) -> Result<(), Error> {
        match change {
            Change::Enrol(new)
                if self.store.roster()?.0.iter().any(|key| key.public_key == new.public_key) =>
            {
                Err(Code::KeyExists
                    .because(format!("{} has been enrolled before", new.key_id))
                    .into())
            }
            Change::Resolve { request, .. } => {
                Ok(self.load(Lookup::Id(request))?.require_in_doubt()?)
            }
            Change::Unfreeze { frozen_at, .. } if self.settings.frozen_at != Some(*frozen_at) => {
                Err(Code::WrongStatus.because("that freeze is already over").into())
            }
            Change::Erase { target, .. } => self.plan_erasure(target).map(drop),
            _ => Ok(()),
        }
    }

    fn make(&mut self, change: Change) -> Result<(), Error> {
        match change {
            Change::Enrol(new) => {
                let NewKey { approver, public_key, passkey_credential, .. } = *new;
                let key = ApproverKey {
                    id: public_key.id(),
                    approver,
                    public_key,
                    credential_id: passkey_credential,
                    counter: 0,
                    enrolled_at: self.now,
                    revoked_at: None,
                    compromised_at: None,
                };
                self.store.put_key(&key)?;
                let details = object! { "approver": &key.approver, "key_id": &key.id, "public_key": &key.public_key };
                self.record(EventKind::Enrolled, details.with("key_class", key.class().letter()))?;
            }
            Change::Resolve { request, took_effect, note } => {
                let mut request = self.load(Lookup::Id(&request))?;
                self.settle(&mut request, |request, now| request.resolve(took_effect, note, now))?;
            }
            Change::Unfreeze { .. } => {
                if self.settings.restored.is_some() && self.shared.member.is_none() {
                    self.shared.home.adopt_backup()?;
                }
                self.change_settings(|settings| {
                    (settings.frozen_at, settings.restored) = (None, None)
                })?;
                self.record(EventKind::Unfrozen, object! {})?;
            }
            Change::Erase { target, reason } => {
                let erasure = self.plan_erasure(&target)?;
                self.erase(erasure, reason.as_ref())?;
            }
            Change::AcceptTool { tool, now: Exact(now), .. } => {
                self.keep_tool(&tool, &now.canonical(), EventKind::ToolAccepted)?;
            }
        }
        Ok(())
    }
}
