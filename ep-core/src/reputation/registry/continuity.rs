//! The life cycles of continuity claims and identity bindings.

use std::time::Duration;

use super::{Entity, forbidden, invalid, wrong_state};
use crate::base::Problem;
use crate::base::json::Exact;
use crate::reputation::registry::messages::{
    BindIdentity, BindingStatus, ClaimContinuity, Continuity, ContinuityReason, ContinuityRuling,
    ContinuityStatus, IdentityBinding, LineageLink, Objection,
};
use crate::{AgentName, BindingId, ContinuityId, Timestamp};

const CHALLENGE_WITHIN: Duration = Duration::from_hours(7 * 24);
const DECIDE_WITHIN: Duration = Duration::from_hours(30 * 24);
const MAX_PROOFS: usize = 8;
const MAX_KEPT_CHALLENGES: usize = 100;
/// An unestablished entity's challenge is kept only while the claim has fewer than this many.
const MAX_UNESTABLISHED_CHALLENGES: usize = 20;

impl Continuity {
    /// Opens a claim that `new` continues `old`. The operator may open one on a principal's behalf,
    /// even if the principal does not control both entities or disputes are pending.
    pub fn claim(
        id: ContinuityId,
        request: ClaimContinuity,
        [old, new]: [&Entity; 2],
        is_by_the_operator: bool,
        now: Timestamp,
    ) -> Result<Self, Problem> {
        let proofs = request.proofs.unwrap_or_default();
        if old.name == new.name {
            return Err(invalid("new_entity_id", "an entity cannot continue itself"));
        }
        if proofs.len() > MAX_PROOFS {
            return Err(invalid("proofs", format!("there are at most {MAX_PROOFS}")));
        }
        if !is_by_the_operator {
            if ![old, new].iter().all(|entity| entity.is_controlled_by(&request.principal_id)) {
                return Err(forbidden("the principal must be, or have registered, both entities"));
            }
            if old.tally.active_disputes > 0
                && request.reason != ContinuityReason::RecoveryAfterCompromise
            {
                let detail = "the old entity has disputes that are not yet ruled on";
                return Err(Problem::new(409, "continuity_frozen", detail)
                    .with("active_disputes", old.tally.active_disputes));
            }
        }
        Ok(Self {
            continuity_id: id,
            principal_id: Some(request.principal_id),
            old_entity_id: old.name.clone(),
            new_entity_id: new.name.clone(),
            reason: request.reason,
            continuity_mode: request.continuity_mode.unwrap_or_default(),
            status: ContinuityStatus::Pending,
            created_at: now,
            decided_at: None,
            proofs: proofs.iter().map(|proof| Exact(proof.json().clone())).collect(),
            challenges: Vec::new(),
        })
    }

    /// The last moment for a challenge.
    pub fn challenge_deadline(&self) -> Timestamp {
        self.created_at + CHALLENGE_WITHIN
    }

    /// When the claim expires. `None` once it has been ruled on.
    pub fn open_until(&self) -> Option<Timestamp> {
        self.decided_at.is_none().then(|| self.created_at + DECIDE_WITHIN)
    }

    /// The claim as of `now`: marked as expired if its time is up.
    #[must_use]
    pub fn as_of(self, now: Timestamp) -> Self {
        let has_expired = self.open_until().is_some_and(|end| end <= now);
        Self { status: if has_expired { ContinuityStatus::Expired } else { self.status }, ..self }
    }

    /// The public view of the claim, without its proofs and challenges.
    #[must_use]
    pub fn public(self) -> Self {
        Self { proofs: Vec::new(), challenges: Vec::new(), ..self }
    }

    /// Records a challenge. A claim can have several, so that a friendly challenge cannot block a
    /// real one.
    pub fn challenge(
        &mut self,
        by: &Entity,
        objection: Objection,
        now: Timestamp,
    ) -> Result<(), Problem> {
        self.require_undecided()?;
        if self.principal_id.as_ref().is_some_and(|principal| by.is_controlled_by(principal)) {
            return Err(forbidden("a principal's own entities cannot challenge its claim"));
        }
        if now > self.challenge_deadline() {
            return Err(Problem::new(410, "too_late", "the 7 days for a challenge have passed"));
        }
        if self.challenges.iter().any(|earlier| earlier.challenger.as_ref() == Some(&by.name)) {
            return Err(Problem::new(
                409,
                "invalid_state",
                "this caller has already challenged it",
            ));
        }
        self.status = ContinuityStatus::UnderChallenge;
        let is_trusted = by.is_anchor || by.confidence().is_established();
        let limit = if is_trusted { MAX_KEPT_CHALLENGES } else { MAX_UNESTABLISHED_CHALLENGES };
        if self.challenges.len() < limit {
            self.challenges.push(objection);
        }
        Ok(())
    }

    /// Records the operator's ruling.
    pub fn resolve(&mut self, ruling: ContinuityRuling, now: Timestamp) -> Result<(), Problem> {
        self.require_undecided()?;
        self.decided_at = Some(now);
        self.status = match ruling {
            ContinuityRuling::ApprovedFull => ContinuityStatus::ApprovedFull,
            ContinuityRuling::ApprovedPartial => ContinuityStatus::ApprovedPartial,
            ContinuityRuling::Rejected => ContinuityStatus::Rejected,
        };
        Ok(())
    }

    /// Erases the proofs, and the text and evidence of each challenge.
    pub fn erase(&mut self) {
        self.proofs.clear();
        for challenge in &mut self.challenges {
            challenge.reason = String::new();
            challenge.evidence = None;
        }
    }

    /// The claim as a link in the lineage of `entity`.
    pub fn link_from(self, entity: &AgentName) -> LineageLink {
        let transfer = match self.status {
            ContinuityStatus::ApprovedFull => Some("full"),
            ContinuityStatus::ApprovedPartial => Some("partial"),
            ContinuityStatus::Rejected => Some("none"),
            _ => None,
        };
        LineageLink {
            from: Some(self.old_entity_id).filter(|old| old != entity),
            to: Some(self.new_entity_id).filter(|new| new != entity),
            reason: self.reason,
            status: self.status,
            transfer_policy: transfer.map(str::to_owned),
            decided_at: self.decided_at,
        }
    }

    fn require_undecided(&self) -> Result<(), Problem> {
        match self.status {
            ContinuityStatus::Pending | ContinuityStatus::UnderChallenge => Ok(()),
            status => Err(wrong_state("claim", status)),
        }
    }
}

impl IdentityBinding {
    /// Creates a binding. It is pending and self-attested until the operator rules on it.
    pub fn claim(id: BindingId, request: BindIdentity) -> Self {
        Self {
            binding_id: id,
            principal_id: Some(request.principal_id),
            binding_type: request.binding_type,
            binding_target: request.binding_target.as_str().to_owned(),
            status: BindingStatus::Pending,
            provenance: "self_attested".to_owned(),
            verified_at: None,
            proof_type: request.proof_type.map(|kind| kind.as_str().to_owned()),
            proof_payload: request.proof_payload.map(|proof| Exact(proof.json().clone())),
        }
    }

    /// Erases the identity and its proof. A pending binding is rejected, since nothing is left to
    /// verify.
    pub fn erase(&mut self) {
        self.binding_target = String::new();
        self.proof_type = None;
        self.proof_payload = None;
        if self.status == BindingStatus::Pending {
            self.status = BindingStatus::Rejected;
        }
    }

    /// Records the operator's ruling.
    pub fn resolve(&mut self, is_verified: bool, now: Timestamp) -> Result<(), Problem> {
        match self.status {
            BindingStatus::Pending if is_verified => {
                self.status = BindingStatus::Verified;
                self.verified_at = Some(now);
                "operator_verified".clone_into(&mut self.provenance);
            }
            BindingStatus::Pending => self.status = BindingStatus::Rejected,
            status => return Err(wrong_state("binding", status)),
        }
        Ok(())
    }
}
