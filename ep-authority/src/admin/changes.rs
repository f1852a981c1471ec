//! Changes that loosen the gate. Once there has been an approver, each is a request like any other,
//! and the signature that approves it also carries it out.

use ep_core::api::{Administered, Erasable};
use ep_core::base::grant::Grant;
use ep_core::base::json::Exact;
use ep_core::base::keys::PublicKey;
use ep_core::gate::{ApproverKey, Outcome, Request, RequestOptions, RequestView, Status};
use ep_core::ledger::EventKind;
use ep_core::{
    Action, ActionName, AgentName, ApproverId, Code, Digest, InputError, Json, Remark, RequestId,
    Timestamp, object,
};
use serde::{Deserialize, Serialize};

use super::grants::activate_grant;
use crate::Error;
use crate::base::admin_approval::AdminApproval;
use crate::base::random;
use crate::erasure::{erase, plan_erasure};
use crate::gate::decide::{consume, find_or_open, load_inputs};
use crate::gate::run::settle;
use crate::store::Lookup;
use crate::txn::Txn;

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

/// Makes `change` now, or opens the request that will. Revoking every approver does not bring
/// back the state in which no signature was needed.
pub(crate) fn administer(
    txn: &mut Txn<'_>,
    change: Change,
    sanction: &AdminApproval,
) -> Result<Administered, Error> {
    check_change(txn, &change)?;
    let action = change.to_action()?;
    // A note goes in the entries of its own request, with which it can be erased.
    let details =
        object! { "action": action.name(), "parameters": action.args().without(&["note"]) };
    let has_had_approvers = !txn.store.roster()?.0.is_empty();
    let excuse = match sanction {
        AdminApproval::AdminKey(id) => Some((EventKind::Administered, details.with("by_key", id))),
        _ if !has_had_approvers => None,
        AdminApproval::Recovery => Some((EventKind::Recovery, details)),
        AdminApproval::Signoff => {
            return Ok(Administered {
                pending: Some(propose(
                    txn,
                    &AgentName::operator(),
                    &action,
                    RequestOptions::default(),
                )?),
                notice: None,
            });
        }
    };
    excuse.map(|(kind, details)| txn.record(kind, details)).transpose()?;
    apply_change(txn, change).map(|()| Administered { pending: None, notice: None })
}

pub(crate) fn propose(
    txn: &mut Txn<'_>,
    initiator: &AgentName,
    action: &Action,
    wishes: RequestOptions,
) -> Result<RequestView, Error> {
    let mut request = find_or_open(txn, initiator, action, None, wishes)?.request;
    txn.save(&mut request)?;
    let view = txn.view(&request)?;
    match view.refusal {
        Some(refusal) if view.status != Status::Pending => Err(refusal.into()),
        _ => Ok(view),
    }
}

/// Consumes, runs and reports in this one transaction, so there is never a doubtful outcome.
pub(crate) fn apply_if_approved(txn: &mut Txn<'_>, request: &mut Request) -> Result<(), Error> {
    let (change, is_grant) = (Change::of(request), request.action().name.as_str() == Grant::ACTION);
    if request.status() != Status::Approved || change.is_none() && !is_grant {
        return Ok(());
    }
    let (inputs, lease) = (load_inputs(txn, request)?, random::secret()?);
    consume(txn, request, request.action_key(), &lease, &inputs)?;
    let made = match change {
        Some(change) => check_change(txn, &change).and_then(|()| apply_change(txn, change)),
        None => activate_grant(txn, request),
    };
    let (outcome, note) = match made {
        Ok(()) => (Outcome::Succeeded, None),
        Err(Error::Refused(overtaken)) => (Outcome::NotExecuted, overtaken.reason.parse().ok()),
        Err(error) => return Err(error),
    };
    txn.apply(request, |request, now| request.report(&lease, outcome, note, now))
}

/// Whether `change` still makes sense.
fn check_change(txn: &mut Txn<'_>, change: &Change) -> Result<(), Error> {
    match change {
        Change::Enrol(new)
            if txn.store.roster()?.0.iter().any(|key| key.public_key == new.public_key) =>
        {
            Err(Code::KeyExists.because(format!("{} has been enrolled before", new.key_id)).into())
        }
        Change::Resolve { request, .. } => Ok(txn.load(Lookup::Id(request))?.require_in_doubt()?),
        Change::Unfreeze { frozen_at, .. } if txn.settings.frozen_at != Some(*frozen_at) => {
            Err(Code::WrongStatus.because("that freeze is already over").into())
        }
        Change::Erase { target, .. } => plan_erasure(txn, target).map(drop),
        _ => Ok(()),
    }
}

fn apply_change(txn: &mut Txn<'_>, change: Change) -> Result<(), Error> {
    match change {
        Change::Enrol(new) => {
            let NewKey { approver, public_key, passkey_credential, .. } = *new;
            let key = ApproverKey {
                id: public_key.id(),
                approver,
                public_key,
                credential_id: passkey_credential,
                counter: 0,
                enrolled_at: txn.now,
                revoked_at: None,
                compromised_at: None,
            };
            txn.store.put_key(&key)?;
            let details = object! { "approver": &key.approver, "key_id": &key.id, "public_key": &key.public_key };
            txn.record(EventKind::Enrolled, details.with("key_class", key.class().letter()))?;
        }
        Change::Resolve { request, took_effect, note } => {
            let mut request = txn.load(Lookup::Id(&request))?;
            settle(txn, &mut request, |request, now| request.resolve(took_effect, note, now))?;
        }
        Change::Unfreeze { .. } => {
            if txn.settings.restored.is_some() && txn.shared.member.is_none() {
                txn.shared.home.adopt_backup()?;
            }
            txn.change_settings(|settings| (settings.frozen_at, settings.restored) = (None, None))?;
            txn.record(EventKind::Unfrozen, object! {})?;
        }
        Change::Erase { target, reason } => {
            let erasure = plan_erasure(txn, &target)?;
            erase(txn, erasure, reason.as_ref())?;
        }
        Change::AcceptTool { tool, now: Exact(now), .. } => {
            pin_tool(txn, &tool, &now.canonical(), EventKind::ToolAccepted)?;
        }
    }
    Ok(())
}

/// `definition` is canonical JSON, and `kind` is that of its ledger entry.
pub(crate) fn pin_tool(
    txn: &mut Txn<'_>,
    action: &ActionName,
    definition: &str,
    kind: EventKind,
) -> Result<(), Error> {
    let entry =
        txn.record(kind, object! { "definition": &Digest::of(definition), "tool": action })?;
    Ok(txn.store.add_tool_definition(action, entry, definition)?)
}
