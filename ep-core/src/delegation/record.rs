//! The stored delegation.

use serde::{Deserialize, Serialize};

use super::Reservation;
use crate::base::action::BoundAction;
use crate::base::grant::{Amount, Commands, Grant, Limits};
use crate::base::json::Object;
use crate::base::keys::KeyClass;
use crate::ledger::{EventKind, delegation_audit};
use crate::{
    AgentName, ApproverId, DelegationId, Digest, Json, Remark, RequestId, Timestamp, object,
};

/// One delegation, and how much of it is used. Its serde form is the stored format.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Delegation {
    pub(super) id: DelegationId,
    pub(super) agent: AgentName,
    pub(super) limits: Limits,
    pub(super) origin: Origin,
    pub(super) created_at: Timestamp,
    /// The number of actions run under it and all its descendants.
    pub(super) used: u64,
    /// The total amount of those actions.
    pub(super) spent: Amount,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) reserved: Option<Reservation>,
    pub(super) revoked: Option<Revoked>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) erased: bool,
}

/// How a delegation was created.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Origin {
    /// A grant, which approvers signed.
    Signed {
        request: RequestId,
        action_hash: Digest,
        signers: Vec<Signatory>,
        /// The agent that proposed it. Absent if the operator did.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        proposer: Option<AgentName>,
    },
    /// A delegation that the agent `by` made with its API key.
    Keyed { by: AgentName, parent: Option<DelegationId>, digest: Digest },
}

/// An approver who signed a grant.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Signatory {
    pub(crate) approver: ApproverId,
    pub(crate) key_id: String,
    pub(crate) key_class: KeyClass,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Revoked {
    pub(super) at: Timestamp,
    pub(super) reason: Option<Remark>,
}

impl Delegation {
    /// Creates the grant that `action` asks for, which `signers` signed and which was consumed at
    /// `now`. `None` if the action asks for no grant, or nobody signed.
    pub(crate) fn granted_by(
        action: &BoundAction,
        signers: Vec<Signatory>,
        now: Timestamp,
    ) -> Option<Self> {
        let grant = Grant::asked_by(action.name.as_str(), action.parameters.as_ref())?;
        if signers.is_empty() {
            return None;
        }
        let origin = Origin::Signed {
            request: action.id.clone(),
            action_hash: action.digest(),
            signers,
            proposer: (action.agent != AgentName::operator()).then(|| action.agent.clone()),
        };
        Some(Self::new(DelegationId::granted_by(&action.id), grant, origin, now))
    }

    pub(super) fn new(
        id: DelegationId,
        grant: Grant,
        origin: Origin,
        created_at: Timestamp,
    ) -> Self {
        let Grant { agent, limits } = grant;
        Self {
            id,
            agent,
            limits,
            origin,
            created_at,
            used: 0,
            spent: Amount::default(),
            reserved: None,
            revoked: None,
            erased: false,
        }
    }

    /// The delegation's id.
    pub fn id(&self) -> &DelegationId {
        &self.id
    }

    /// The agent that holds it.
    pub fn agent(&self) -> &AgentName {
        &self.agent
    }

    /// What it allows.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The agent that made it, unless people signed it.
    pub fn made_by(&self) -> Option<&AgentName> {
        match &self.origin {
            Origin::Keyed { by, .. } => Some(by),
            Origin::Signed { .. } => None,
        }
    }

    /// The agent that made it, or that proposed it for people to sign.
    pub(super) fn author(&self) -> Option<&AgentName> {
        match &self.origin {
            Origin::Keyed { by, .. } => Some(by),
            Origin::Signed { proposer, .. } => proposer.as_ref(),
        }
    }

    /// Who delegated to the holder: the agent that made it, or the approvers who signed it.
    pub fn delegators(&self) -> Vec<AgentName> {
        let signers =
            self.signers().iter().filter_map(|signer| signer.approver.as_str().parse().ok());
        self.made_by().cloned().into_iter().chain(signers).collect()
    }

    /// The parent delegation.
    pub fn parent(&self) -> Option<&DelegationId> {
        match &self.origin {
            Origin::Keyed { parent, .. } => parent.as_ref(),
            Origin::Signed { .. } => None,
        }
    }

    /// For a grant, the request that its approvers signed.
    pub fn grant(&self) -> Option<&RequestId> {
        match &self.origin {
            Origin::Signed { request, .. } => Some(request),
            Origin::Keyed { .. } => None,
        }
    }

    /// Whether the key `key_id` signed it.
    pub fn is_signed_with(&self, key_id: &str) -> bool {
        self.signers().iter().any(|signer| signer.key_id == key_id)
    }

    /// Whether it is a standing approval: a grant that is neither revoked nor used up. The gate
    /// tries these even for a request that does not name them.
    pub fn is_standing(&self) -> bool {
        self.grant().is_some() && self.revoked.is_none() && !self.is_used_up()
    }

    pub(crate) fn is_revoked(&self) -> bool {
        self.revoked.is_some()
    }

    /// Whether it has ended for good: it is revoked, erased or expired.
    pub fn is_over(&self, now: Timestamp) -> bool {
        self.revoked.is_some() || self.erased || self.limits.expires_at <= now
    }

    /// When it expires or, if that was earlier, when it was revoked.
    pub fn ends_at(&self) -> Timestamp {
        self.revoked.iter().map(|revoked| revoked.at).fold(self.limits.expires_at, Ord::min)
    }

    /// Whether it has been erased.
    pub fn is_erased(&self) -> bool {
        self.erased
    }

    /// Revokes it, and so all its descendants. Returns the event to log, unless it was already
    /// revoked.
    pub fn revoke(
        &mut self,
        reason: Option<Remark>,
        now: Timestamp,
    ) -> Option<(EventKind, Object)> {
        let details = object! { "delegation": &self.id };
        let details = details.with_some("reason", reason.as_ref().map(Remark::as_str));
        let is_first = self.revoked.is_none();
        self.revoked.get_or_insert(Revoked { at: now, reason });
        is_first.then_some((EventKind::DelegationRevoked, details))
    }

    /// Erases its signers, the reason for its revocation, and the limits that can hold personal
    /// data. The caller must check that it is over.
    pub fn erase(&mut self) {
        self.erased = true;
        self.reserved = None;
        self.limits.like = None;
        self.limits.one_of.clear();
        self.limits.conditions = Vec::new();
        self.limits.commands = Commands::None;
        if let Some(revoked) = &mut self.revoked {
            revoked.reason = None;
        }
        if let Origin::Signed { signers, .. } = &mut self.origin {
            signers.clear();
        }
    }

    /// The ledger event for its creation. That entry is never erased, so it names no person.
    pub fn created_event(&self) -> (EventKind, Object) {
        let details = delegation_audit::terms_of(&self.limits).with("delegation", &self.id);
        (EventKind::Delegated, details.with_some("parent", self.parent()))
    }

    pub(super) fn signers(&self) -> &[Signatory] {
        match &self.origin {
            Origin::Signed { signers, .. } => signers,
            Origin::Keyed { .. } => &[],
        }
    }

    pub(super) fn uses_left(&self) -> Option<u64> {
        self.limits.uses.map(|uses| u64::from(uses).saturating_sub(self.used))
    }

    pub(super) fn budget_left(&self) -> Option<Amount> {
        self.limits.budget().map(|budget| budget.minus(self.spent))
    }

    pub(super) fn is_used_up(&self) -> bool {
        let nothing = Amount::default();
        self.uses_left() == Some(0) || self.spent > nothing && self.budget_left() == Some(nothing)
    }

    /// Its form in a receipt. `None` for a grant, which has a trust receipt instead.
    pub(super) fn to_link(&self) -> Option<Json> {
        Some(link(&self.id, self.made_by()?, &self.agent, &self.limits))
    }

    /// The hash by which receipts and revocations name it.
    pub(super) fn digest(&self) -> Digest {
        let (Origin::Signed { action_hash: digest, .. } | Origin::Keyed { digest, .. }) =
            self.origin;
        digest
    }
}

pub(super) fn link(id: &DelegationId, by: &AgentName, agent: &AgentName, limits: &Limits) -> Json {
    object! { "agent": agent, "by": by, "id": id, "limits": Json::from_serialize(limits).ok() }
        .into()
}
