//! The stored handshake: opening, reading and ending it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::present::StoredPresentation;
use super::{Binding, Directory, HandshakeStatus, HandshakeSubject, Mode, Role};
use crate::base::json::Object;
use crate::base::{Error, Problem};
use crate::delegation::DelegationChain;
use crate::handshake::messages::{HandshakeResult, HandshakeView, OpenHandshake, Party, PartyView};
use crate::{
    Action, AgentName, Code, DelegationId, Digest, HandshakeId, InputError, Json, Refusal,
    Timestamp, object,
};

const DEFAULT_LIFE: Duration = Duration::from_mins(10);
const MAX_REFERENCE_BYTES: usize = 512;

/// One handshake. Its serde form is the stored format, and never holds the payload.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Handshake {
    pub(super) id: HandshakeId,
    pub(super) mode: Mode,
    pub(super) subject: HandshakeSubject,
    pub(super) policy_hash: Digest,
    pub(super) parties: Vec<Party>,
    pub(super) binding: Binding,
    pub(super) presentations: Vec<StoredPresentation>,
    /// The status as last stored, which does not reflect expiry.
    pub(super) status: HandshakeStatus,
    pub(super) result: Option<HandshakeResult>,
    pub(super) delegation: Option<DelegationId>,
    opened_by: AgentName,
    created_at: Timestamp,
    /// The keyed hash of the payload, if there was one.
    payload_key: Option<Digest>,
    /// The keyed hash of the whole request that opened it.
    opening_key: Digest,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    erased: bool,
}

/// What opening a handshake needs besides the request.
#[derive(Clone, Copy, Debug)]
pub struct OpenContext<'a> {
    /// The agent that opens it.
    pub caller: &'a AgentName,
    /// The delegation that the delegate names, if it exists.
    pub delegation: Option<&'a DelegationChain>,
    /// The gate's handshake policies and issuers.
    pub directory: &'a Directory,
    /// The gate's hashing key.
    pub key: &'a dyn KeyedHash,
    /// The current time.
    pub now: Timestamp,
}

/// A hash under the gate's secret key. `GateKey` implements it, from the layer that uses this one.
pub trait KeyedHash: std::fmt::Debug {
    /// The keyed hash of `parts`, the first of which names its purpose.
    fn keyed_hash(&self, parts: &[&str]) -> Digest;
}

impl Handshake {
    /// Validates `request`, and opens the handshake that it asks for.
    pub fn open(
        request: &OpenHandshake,
        id: HandshakeId,
        nonce: Digest,
        context: OpenContext<'_>,
    ) -> Result<Self, Error> {
        let OpenContext { caller, delegation, directory, key, now } = context;
        let subject = request.subject();
        let policy =
            directory.policy(&subject.policy_id).map_err(|error| error.within("policy_id"))?;
        check_references(request)?;
        check_parties(request, policy.0.keys())?;
        check_opener(request, caller, delegation, now)?;

        let life = request.binding_ttl_ms.map_or(DEFAULT_LIFE, Duration::from_millis);
        let expires_at = now + life.clamp(Duration::from_mins(1), Duration::from_mins(30));
        let payload = request.payload.as_ref().map(|payload| &payload.0);
        let policy_hash = policy.hash()?;
        let roles = request.parties.iter().map(|party| (party.role, &party.entity_ref));
        let no_payload = Json::from(object! {});
        Ok(Self {
            binding: Binding::new(
                &subject,
                roles,
                payload.unwrap_or(&no_payload),
                policy_hash,
                nonce,
                expires_at,
            )?,
            id,
            mode: request.mode,
            subject,
            policy_hash,
            parties: request.parties.clone(),
            presentations: Vec::new(),
            status: HandshakeStatus::Initiated,
            result: None,
            delegation: delegation.map(|chain| chain.leaf().id().clone()),
            opened_by: caller.clone(),
            created_at: now,
            payload_key: payload.map(|payload| payload_key(payload, key)),
            opening_key: opening_key(request, key)?,
            erased: false,
        })
    }

    /// The handshake's id.
    pub fn id(&self) -> &HandshakeId {
        &self.id
    }

    /// The names of its parties.
    pub fn parties(&self) -> impl Iterator<Item = &AgentName> {
        self.parties.iter().map(|party| &party.entity_ref)
    }

    /// The delegation that it was opened under.
    pub fn delegation(&self) -> Option<&DelegationId> {
        self.delegation.as_ref()
    }

    /// Whether `request` is identical to the one that opened the handshake.
    pub fn was_opened_by(&self, request: &OpenHandshake, key: &dyn KeyedHash) -> bool {
        opening_key(request, key).is_ok_and(|found| found == self.opening_key)
    }

    /// The status at `now`.
    pub fn status(&self, now: Timestamp) -> HandshakeStatus {
        if self.is_closed() || now < self.binding.expires_at {
            self.status
        } else {
            HandshakeStatus::Expired
        }
    }

    /// Whether it can still be spent, now or once it is accepted.
    pub fn is_open(&self, now: Timestamp) -> bool {
        !self.is_closed() && self.status(now) != HandshakeStatus::Expired
    }

    /// Refuses unless `agent` could spend the handshake on `action`, once it is accepted.
    ///
    /// The action's name must match. Its arguments must equal the payload or, if there is none,
    /// name the resource.
    pub fn require_for(
        &self,
        agent: &AgentName,
        action: &Action,
        key: &dyn KeyedHash,
    ) -> Result<(), Refusal> {
        let arguments_fit = match self.payload_key {
            Some(payload) => payload == payload_key(action.args(), key),
            None => self
                .subject
                .resource_ref
                .as_ref()
                .is_none_or(|resource| is_about(action.args(), resource) == Some(true)),
        };
        if self.opened_by != *agent {
            Err(Self::unknown())
        } else if self.subject.action_type.as_ref() != Some(action.name()) || !arguments_fit {
            Err(Code::ActionMismatch
                .because(format!("handshake {} is for another action or other arguments", self.id)))
        } else {
            Ok(())
        }
    }

    /// The refusal for an id that is unknown, or that another agent opened.
    pub fn unknown() -> Refusal {
        Code::NotFound.because("this caller opened no such handshake")
    }

    /// Revokes the handshake, at a party's request.
    pub fn revoke(&mut self, now: Timestamp) -> Result<(), Problem> {
        match self.status(now) {
            HandshakeStatus::Spent | HandshakeStatus::Expired | HandshakeStatus::Revoked => {
                Err(self.wrong_status(now))
            }
            _ => {
                self.status = HandshakeStatus::Revoked;
                Ok(())
            }
        }
    }

    /// Marks it as spent, when the gate consumes the request that names it.
    pub fn spend(&mut self) {
        self.status = HandshakeStatus::Spent;
    }

    /// Erases its claims and references, and the unkeyed hashes that could confirm a guess at them
    /// or at the payload. If it could still be spent, it is revoked.
    pub fn erase(&mut self, now: Timestamp) {
        if !self.is_closed() {
            self.status =
                if self.is_open(now) { HandshakeStatus::Revoked } else { HandshakeStatus::Expired };
        }
        let HandshakeSubject { resource_ref, intent_ref, interaction_id, .. } = &mut self.subject;
        *resource_ref = None;
        *intent_ref = None;
        *interaction_id = None;
        let Binding { payload_hash, context_hash, binding_hash, .. } = &mut self.binding;
        payload_hash.clear();
        context_hash.clear();
        binding_hash.clear();
        self.presentations = Vec::new();
        self.result = None;
        self.erased = true;
    }

    /// The ledger entry for each change to the handshake. It contains no claims.
    pub fn to_entry(&self) -> Object {
        object! {
            "binding_hash": &self.binding.binding_hash,
            "handshake": &self.id,
            "policy_id": &self.subject.policy_id,
            "presentations": Json::from_iter(self.presentations.iter().map(|stored| &stored.shown.presentation_hash)),
            "status": self.status.to_string(),
        }
    }

    /// What each party sees.
    pub fn view(&self, now: Timestamp) -> HandshakeView {
        let parties = self.parties.iter().map(|party| PartyView {
            party_role: party.role,
            entity_ref: party.entity_ref.clone(),
            assurance_level: party.assurance_level,
            presented: self.presented_as(party.role).next().is_some(),
        });
        HandshakeView {
            handshake_id: self.id.clone(),
            mode: self.mode,
            policy_id: self.subject.policy_id.clone(),
            status: self.status(now),
            action_type: self.subject.action_type.clone(),
            resource_ref: self.subject.resource_ref.clone(),
            intent_ref: self.subject.intent_ref.clone(),
            interaction_id: self.subject.interaction_id.clone(),
            delegation_id: self.delegation.clone(),
            action_hash: (!self.erased).then(|| self.subject.action_hash()),
            policy_hash: Some(self.policy_hash.bare()),
            created_at: Some(self.created_at),
            binds_arguments: self.payload_key.is_some(),
            parties: parties.collect(),
            presentations: self.presentations.iter().map(|stored| stored.shown.clone()).collect(),
            binding: (!self.erased).then(|| self.binding.clone()),
            result: self.result.clone(),
            idempotent: false,
        }
    }

    pub(super) fn party(&self, role: Role) -> Option<&Party> {
        self.parties.iter().find(|party| party.role == role)
    }

    pub(super) fn presented_as(
        &self,
        role: Role,
    ) -> impl Iterator<Item = &StoredPresentation> + Clone {
        self.presentations.iter().filter(move |stored| stored.shown.party_role == role)
    }

    pub(super) fn wrong_status(&self, now: Timestamp) -> Problem {
        Problem::new(
            409,
            "invalid_state",
            format!("the handshake's status is {}", self.status(now)),
        )
    }

    fn is_closed(&self) -> bool {
        matches!(
            self.status,
            HandshakeStatus::Spent | HandshakeStatus::Rejected | HandshakeStatus::Revoked
        )
    }
}

/// Whether every resource that `args` name is `resource`. `None` if they name none.
fn is_about(args: &Json, resource: &str) -> Option<bool> {
    let given =
        ["resource_ref", "target_resource_id"].into_iter().filter_map(|name| args.member(name));
    given.map(|value| value.is(resource)).min()
}

fn payload_key(payload: &Json, key: &dyn KeyedHash) -> Digest {
    key.keyed_hash(&["payload", &payload.canonical()])
}

fn opening_key(request: &OpenHandshake, key: &dyn KeyedHash) -> Result<Digest, InputError> {
    Json::from_serialize(request)
        .map(|request| key.keyed_hash(&["handshake", &request.canonical()]))
}

fn check_references(request: &OpenHandshake) -> Result<(), InputError> {
    let references = [
        ("resource_ref", &request.resource_ref),
        ("intent_ref", &request.intent_ref),
        ("interaction_id", &request.interaction_id),
        ("idempotency_key", &request.idempotency_key),
    ];
    if request
        .payload
        .as_ref()
        .zip(request.resource_ref.as_ref())
        .is_some_and(|(payload, resource)| is_about(&payload.0, resource) == Some(false))
    {
        return Err(InputError::new("resource_ref: the payload names another resource"));
    }
    let is_long = |text: &String| !(1..=MAX_REFERENCE_BYTES).contains(&text.len());
    match references.into_iter().find(|(_, text)| text.as_ref().is_some_and(is_long)) {
        Some((name, _)) => {
            Err(InputError::new(format!("{name}: it must be 1 to {MAX_REFERENCE_BYTES} bytes")))
        }
        None => Ok(()),
    }
}

fn check_parties<'a>(
    request: &OpenHandshake,
    of_policy: impl Iterator<Item = &'a Role>,
) -> Result<(), InputError> {
    let parties = &request.parties;
    let of_mode = match request.mode {
        Mode::Mutual => Some(Role::Responder),
        Mode::Delegated => Some(Role::Delegate),
        Mode::Basic | Mode::Selective => None,
    };
    let mut needed = [Role::Initiator].into_iter().chain(of_mode).chain(of_policy.copied());
    let is_duplicate = |party: &Party| {
        parties
            .iter()
            .filter(|other| other.role == party.role || other.entity_ref == party.entity_ref)
            .count()
            > 1
    };
    let problem = if !(2..=4).contains(&parties.len()) || parties.iter().any(is_duplicate) {
        "there are 2 to 4, with different names and different roles".to_owned()
    } else if let Some(role) = needed.find(|role| request.party(*role).is_none()) {
        format!("this mode and policy need a party whose role is {role}")
    } else if request.mode != Mode::Delegated
        && parties.iter().any(|party| party.role == Role::Delegate)
    {
        "only a delegated handshake has a delegate".to_owned()
    } else if parties
        .iter()
        .any(|party| party.role != Role::Delegate && party.delegation_id.is_some())
    {
        "only a delegate has a `delegation_id`".to_owned()
    } else {
        return Ok(());
    };
    Err(InputError::new(problem).within("parties"))
}

/// Checks that the caller is the initiator, or a delegate with a live delegation from the initiator
/// for this action.
fn check_opener(
    request: &OpenHandshake,
    caller: &AgentName,
    delegation: Option<&DelegationChain>,
    now: Timestamp,
) -> Result<(), Error> {
    let role = if request.mode == Mode::Delegated { Role::Delegate } else { Role::Initiator };
    if request.party(role).is_none_or(|party| party.entity_ref != *caller) {
        return Err(
            Problem::new(403, "not_authorized", format!("the caller must be the {role}")).into()
        );
    }
    if role == Role::Initiator {
        return Ok(());
    }
    let action = request.action_type.as_ref();
    let action =
        action.ok_or_else(|| InputError::new("action_type: a delegated handshake needs one"))?;
    let refuse = |code, why: &str| Problem::new(403, code, why);
    let is_theirs = |chain: &&DelegationChain| {
        let initiator = request.party(Role::Initiator);
        chain.require_holder(caller).is_ok()
            && initiator.is_some_and(|party| chain.comes_from(&party.entity_ref))
    };
    let chain = delegation.filter(is_theirs).ok_or_else(|| {
        refuse(
            "delegation_invalid",
            "the delegate's `delegation_id` must name a delegation from the initiator to it",
        )
    })?;
    chain
        .require_live(now)
        .map_err(|why| refuse("delegation_invalid", &format!("the delegation has ended: {why}")))?;
    if !chain.leaf().limits().covers(action) {
        return Err(refuse(
            "delegation_scope_denied",
            &format!("{action} is not in the delegation's scope"),
        )
        .into());
    }
    Ok(())
}
