//! Administrative changes that loosen the gate, and how they are authorized and applied.
//!
//! Once an approver has been enrolled, each change is a request like any other. The transaction
//! that adds its last signature also applies it.

use ep_core::api::{Administered, Erasable, PolicyProposal};
use ep_core::base::Requirement;
use ep_core::base::grant::Grant;
use ep_core::base::json::Exact;
use ep_core::base::keys::PublicKey;
use ep_core::evidence::webauthn::Credential;
use ep_core::gate::{ApproverKey, Outcome, Request, RequestOptions, RequestView, Status};
use ep_core::ledger::EventKind;
use ep_core::{
    Action, ActionName, AgentName, ApproverId, Code, Digest, GuestId, InputError, Json, Remark,
    RequestId, Timestamp, object,
};
use serde::{Deserialize, Serialize};

use super::grants::activate_grant;
use crate::base::admin_approval::AdminApproval;
use crate::base::random;
use crate::erasure::{erase, plan_erasure};
use crate::gate::decide::{consume, find_or_open, load_inputs};
use crate::gate::run::settle;
use crate::gate::stop::withdraw;
use crate::offload::KeyedAction;
use crate::policy::current::{apply_proposal, recorded_policy};
use crate::store::Lookup;
use crate::txn::Txn;
use crate::{Error, Unavailable};

/// An administrative change. A variant's name gives the action's name (`ep.admin.enrol`), and its
/// fields are the arguments that people sign.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Change {
    /// Adds an approver's key.
    Enrol(Box<NewKey>),
    /// Records whether a run whose outcome is in doubt took effect.
    Resolve { request: RequestId, took_effect: bool, note: Option<Remark> },
    /// Ends a freeze. `frozen_at` binds the signature to that one freeze.
    Unfreeze {
        frozen_at: Timestamp,
        /// For the signer: what a gate that was restored from a backup may have lost.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        warning: Option<String>,
    },
    /// Removes a record's content.
    Erase { target: Erasable, reason: Option<Remark> },
    /// Accepts a tool's new definition, `now`. `was` holds the old values of the members that
    /// differ.
    AcceptTool { tool: ActionName, was: Exact, now: Exact },
    /// Replaces a policy whose changes must be signed.
    Policy(PolicyProposal),
}

/// An approver's key that is about to be enrolled.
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
    /// The change that enrols `public_key`. `passkey_credential` is `None` for a terminal key.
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

    /// The change that ends the present freeze, if there is one.
    pub(crate) fn unfreeze(txn: &Txn<'_>) -> Option<Self> {
        let warning = txn.settings.restored.map(|backup| backup.warning());
        Some(Self::Unfreeze { frozen_at: txn.settings.frozen_at?, warning })
    }

    /// The change that `request` asks for, if it is an administrative request.
    pub(crate) fn of(request: &Request) -> Option<Self> {
        let variant = request.action().name.as_str().strip_prefix(ActionName::ADMINISTRATION)?;
        let fields = request.action().parameters.as_ref()?.root().to_json()?;
        Json::from(object! {}.with(variant, fields)).to_typed().ok()
    }

    /// The run that this change resolves, if it resolves one.
    pub(crate) fn resolved_run(self) -> Option<RequestId> {
        match self {
            Self::Resolve { request, .. } => Some(request),
            _ => None,
        }
    }

    /// The action that approvers sign for this change. [`Change::of`] is the inverse.
    pub(crate) fn to_action(&self) -> Result<Action, InputError> {
        let tagged = Json::from_serialize(self)?;
        let (variant, fields) = (tagged.as_object().and_then(|tagged| tagged.iter().next()))
            .ok_or_else(|| InputError::new("a change has no fields"))?;
        Action::from_json(&format!("{}{variant}", ActionName::ADMINISTRATION), fields.clone())
    }
}

/// Applies `change` at once if `approval` is enough. Otherwise opens a request for approvers to
/// sign.
///
/// A signature is needed as soon as any approver has been enrolled, even if all have since been
/// revoked.
pub(crate) fn administer(
    txn: &mut Txn<'_>,
    change: Change,
    approval: &AdminApproval,
) -> Result<Administered, Error> {
    check_change(txn, &change)?;
    let action = change.to_action()?;
    // The note is left out. It is logged with the request that it is about, so that erasing that
    // request erases the note too.
    let details =
        object! { "action": action.name(), "parameters": action.args().without(&["note"]) };
    let has_had_approvers = !txn.store.roster()?.0.is_empty();
    let newcomer = match &change {
        Change::Enrol(new) => Some(&new.approver),
        _ => None,
    };
    let needs_signoff = match newcomer {
        Some(_) => enrolment_needs_signoff(txn, approval)?,
        None => has_had_approvers && *approval == AdminApproval::Signoff,
    };
    if needs_signoff {
        let requirements = newcomer.map(|id| signers_to_enrol(txn, id)).transpose()?;
        let options = RequestOptions {
            requirements: requirements.unwrap_or_default(),
            ..RequestOptions::default()
        };
        let pending = propose(txn, &AgentName::operator(), action, options)?;
        return Ok(Administered { pending: Some(pending), notice: None });
    }
    match approval {
        AdminApproval::AdminKey(id) => {
            txn.record(EventKind::Administered, details.with("by_key", id))?;
        }
        AdminApproval::Recovery if has_had_approvers => {
            txn.record(EventKind::Recovery, details)?;
        }
        // The gate is being set up, so there is nobody who could sign.
        AdminApproval::Recovery | AdminApproval::Signoff => {}
    }
    apply_change(txn, change, &[])?;
    Ok(Administered { pending: None, notice: None })
}

/// Opens the request for `change`, even if nobody is enrolled. A page makes no change without a signature.
pub(crate) fn propose_change(txn: &mut Txn<'_>, change: &Change) -> Result<RequestView, Error> {
    check_change(txn, change)?;
    propose(txn, &AgentName::operator(), change.to_action()?, RequestOptions::default())
}

/// Whether a key that is enrolled now under `approval` counts only once it has been signed for.
///
/// If changes to the policy must be signed, an admin key is not enough. Its holder could otherwise
/// enrol the keys that sign them.
pub(crate) fn enrolment_needs_signoff(
    txn: &mut Txn<'_>,
    approval: &AdminApproval,
) -> Result<bool, Unavailable> {
    let is_enough = match approval {
        AdminApproval::Signoff => false,
        AdminApproval::AdminKey(_) => !txn.settings.requires_signed_policy(),
        AdminApproval::Recovery => true,
    };
    Ok(!is_enough && !txn.store.roster()?.0.is_empty())
}

/// Who must sign a key for `approver`, besides those whom the rules for `ep.admin.enrol` name.
///
/// A key that could sign changes to the policy needs the same people as such a change, or any one
/// approver could enrol a quorum. That begins once there have been enough of them to sign.
fn signers_to_enrol(txn: &mut Txn<'_>, approver: &ApproverId) -> Result<Vec<Requirement>, Error> {
    if !txn.settings.requires_signed_policy() {
        return Ok(Vec::new());
    }
    let policy = recorded_policy(txn)??;
    let roster = txn.store.roster()?;
    let signers = policy.signers_of_changes().filter(|people| {
        people.ever_names(approver)
            && roster.has_had_enough_for(people)
            && **people != Requirement::anyone(&people.rule)
    });
    Ok(signers.cloned().collect())
}

/// Enrols a guest's passkey on the word of the API key `by_key`. Nobody signs for it, since a guest
/// counts only where a rule names them.
pub(crate) fn enrol_guest(
    txn: &mut Txn<'_>,
    guest: GuestId,
    passkey: Credential,
    by_key: &str,
) -> Result<(), Error> {
    let change = Change::enrol(guest.into(), passkey.public_key, Some(passkey.id));
    check_change(txn, &change)?;
    txn.by_key = Some(by_key.to_owned());
    apply_change(txn, change, &[])
}

/// Refuses a guest who has a passkey. Whoever could add a second one could sign in their name.
pub(crate) fn require_no_guest_passkey(
    txn: &mut Txn<'_>,
    person: &ApproverId,
) -> Result<(), Error> {
    if let Some(guest) = person.as_guest()
        && txn.store.guest_keys(&guest)?.iter().any(|key| key.revoked_at.is_none())
    {
        return Err(Code::AlreadyEnrolled.because(format!("{guest} already has a passkey")).into());
    }
    Ok(())
}

/// Finds or opens the request that approvers must sign for `action`. Fails if the gate refuses it.
pub(crate) fn propose(
    txn: &mut Txn<'_>,
    initiator: &AgentName,
    action: Action,
    options: RequestOptions,
) -> Result<RequestView, Error> {
    let action = KeyedAction::new(&txn.shared.key, action);
    let mut request = find_or_open(txn, initiator, &action, None, options)?.request;
    txn.save(&mut request)?;
    let view = txn.view(&request)?;
    match view.refusal {
        Some(refusal) if view.status != Status::Pending => Err(refusal.into()),
        _ => Ok(view),
    }
}

/// Carries out `request` if it is an approved administrative change or grant.
///
/// It is consumed, applied and reported in one transaction, so its outcome is never unknown.
pub(crate) fn apply_if_approved(txn: &mut Txn<'_>, request: &mut Request) -> Result<(), Error> {
    let change = Change::of(request);
    let is_grant = request.action().name.as_str() == Grant::ACTION;
    if request.status() != Status::Approved || (change.is_none() && !is_grant) {
        return Ok(());
    }
    let inputs = load_inputs(txn, request)?;
    let lease = random::secret()?;
    consume(txn, request, request.action_key(), &lease, &inputs)?;
    let result = match change {
        Some(change) => {
            let signers = Vec::from_iter(request.signed_by().cloned());
            check_change(txn, &change).and_then(|()| apply_change(txn, change, &signers))
        }
        None => activate_grant(txn, request),
    };
    let (outcome, note) = match result {
        Ok(()) => (Outcome::Succeeded, None),
        Err(Error::Refused(refusal)) => (Outcome::NotExecuted, refusal.reason.parse().ok()),
        Err(error) => return Err(error),
    };
    txn.apply(request, |request, now| request.report(&lease, outcome, note, now))
}

/// Refuses a change that does not apply to the gate's current state.
fn check_change(txn: &mut Txn<'_>, change: &Change) -> Result<(), Error> {
    match change {
        Change::Enrol(new) if txn.store.approver_key(&new.public_key.id())?.is_some() => {
            Err(Code::KeyExists.because(format!("{} has been enrolled before", new.key_id)).into())
        }
        Change::Enrol(new) => require_no_guest_passkey(txn, &new.approver),
        Change::Resolve { request, .. } => {
            Ok(txn.load_state(Lookup::Id(request))?.require_in_doubt()?)
        }
        Change::Unfreeze { frozen_at, .. } if txn.settings.frozen_at != Some(*frozen_at) => {
            Err(Code::WrongStatus.because("that freeze is already over").into())
        }
        Change::Erase { target, .. } => plan_erasure(txn, target).map(drop),
        _ => Ok(()),
    }
}

/// Makes a change that `signers` have signed, if it needed any.
fn apply_change(txn: &mut Txn<'_>, change: Change, signers: &[ApproverId]) -> Result<(), Error> {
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
            txn.store.put_approver_key(&key)?;
            let details = object! {
                "approver": &key.approver,
                "key_id": &key.id,
                "public_key": &key.public_key,
            };
            txn.record(EventKind::Enrolled, details.with("key_class", key.class().letter()))?;
        }
        Change::Resolve { request, took_effect, note } => {
            let mut request = txn.load_state(Lookup::Id(&request))?;
            settle(txn, &mut request, |request, now| {
                request.resolve(took_effect, note, signers, now)
            })?;
        }
        Change::Unfreeze { .. } => {
            if txn.settings.restored.is_some() && txn.shared.home_id.is_none() {
                txn.shared.home.adopt_backup()?;
            }
            txn.change_settings(|settings| {
                settings.frozen_at = None;
                settings.restored = None;
            })?;
            txn.record(EventKind::Unfrozen, object! {})?;
            for id in txn.store.open_changes(&"ep.admin.unfreeze".parse()?)? {
                withdraw(txn, &id, "the freeze has been ended already")?;
            }
        }
        Change::Erase { target, reason } => {
            let erasure = plan_erasure(txn, &target)?;
            erase(txn, erasure, reason.as_ref())?;
        }
        Change::AcceptTool { tool, now: Exact(now), .. } => {
            pin_tool(txn, &tool, &now.canonical(), EventKind::ToolAccepted)?;
        }
        Change::Policy(proposal) => apply_proposal(txn, &proposal)?,
    }
    Ok(())
}

/// Stores an accepted definition of a tool, given as canonical JSON, with a ledger entry of `kind`.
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
