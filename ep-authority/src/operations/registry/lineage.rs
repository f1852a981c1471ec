//! Which entity continues which, whether or not it says so.

use ep_core::api::{
    ChallengeContinuity, ChallengedContinuity, ClaimContinuity, ClaimedContinuity, Continuity,
    ContinuityRuling, GetLineage, Lineage, LineageFlag, LineageLink, Objection, Permission,
    Principal, Problem, ResolveContinuity, ResolvedContinuity,
};
use ep_core::base::json::Exact;
use ep_core::ledger::EventKind;
use ep_core::reputation::registry::{Entity, to_entry};
use ep_core::{AgentName, ContinuityId};

use crate::caller::Permitted;
use crate::store::{Role, Tie};
use crate::work::Work;
use crate::{Error, Perform, Unavailable, random};

/// On each side of one entity. There is no claiming past it, so old claims cannot be pushed out of sight.
const MAX_CLAIMS: usize = 50;
const MAX_FLAGS: usize = 10;

impl Perform for ClaimContinuity {
    fn perform(self, caller: &Permitted<'_>) -> Result<ClaimedContinuity, Error> {
        caller.require_to_speak_for(&self.principal_id)?;
        let is_operator = caller.holds(Permission::Admin);
        caller.write(|work| {
            work.case::<Principal>(self.principal_id.as_str())?;
            let (old, new) = (work.entity(&self.old_entity_id)?, work.entity(&self.new_entity_id)?);
            let (id, details) = (ContinuityId::new(random::bytes()?), to_entry(&self)?);
            let claim = Continuity::claim(id, self, [&old, &new], is_operator, work.now)?;
            for (role, name) in [(Role::PREDECESSOR, &old.name), (Role::SUCCESSOR, &new.name)] {
                if !is_operator && work.links(role, name)?.len() >= MAX_CLAIMS {
                    return Err(Problem::new(
                        409,
                        "invalid_state",
                        format!("{name} is already in {MAX_CLAIMS} claims"),
                    )
                    .into());
                }
            }
            work.save_case(&claim, EventKind::ContinuityClaimed, details)?;
            Ok(ClaimedContinuity {
                challenge_deadline: claim.challenge_deadline(),
                expires_at: claim.open_until().unwrap_or(work.now),
                continuity: claim,
            })
        })
    }
}

impl Perform for ChallengeContinuity {
    fn perform(self, caller: &Permitted<'_>) -> Result<ChallengedContinuity, Error> {
        caller.write(|work| {
            let (mut claim, by) =
                (work.continuity(&self.continuity_id)?, work.entity(caller.entity()?)?);
            let challenge = Objection {
                challenger: Some(by.name.clone()),
                challenger_type: self.challenger_type,
                reason: self.reason.as_str().to_owned(),
                evidence: self.evidence.as_ref().map(|evidence| Exact(evidence.json().clone())),
            };
            claim.challenge(&by, challenge.clone(), work.now)?;
            work.save_case(&claim, EventKind::ContinuityChallenged, to_entry(&challenge)?)
                .map(|()| ChallengedContinuity { challenge })
        })
    }
}

impl Perform for ResolveContinuity {
    fn perform(self, caller: &Permitted<'_>) -> Result<ResolvedContinuity, Error> {
        caller.write(|work| {
            let mut claim = work.continuity(&self.continuity_id)?;
            claim.resolve(self.decision, work.now)?;
            if let Some(principal) =
                claim.principal_id.as_ref().filter(|_| self.decision != ContinuityRuling::Rejected)
            {
                let successor = work.entity(&claim.new_entity_id)?;
                if successor.principal.is_none() {
                    work.attach(successor, principal)?;
                }
            }
            work.save_case(&claim, EventKind::ContinuityResolved, to_entry(&self)?)?;
            Ok(ResolvedContinuity {
                continuity_id: claim.continuity_id,
                decision: self.decision,
                resolved_at: work.now,
            })
        })
    }
}

impl Perform for GetLineage {
    fn perform(self, caller: &Permitted<'_>) -> Result<Lineage, Error> {
        caller.read(|work| {
            let entity = work.entity(&self.entity_id)?;
            Ok(Lineage {
                predecessors: work.links(Role::SUCCESSOR, &entity.name)?,
                successors: work.links(Role::PREDECESSOR, &entity.name)?,
                flags: work.lineage_flags(&entity)?,
                entity_id: entity.name,
            })
        })
    }
}

impl Work<'_> {
    /// Every tie is one that `entity`, its principal or the operator made, so no stranger can cast one.
    pub(crate) fn lineage_flags(
        &mut self,
        entity: &Entity,
    ) -> Result<Vec<LineageFlag>, Unavailable> {
        let claimed =
            self.links(Role::SUCCESSOR, &entity.name)?.into_iter().filter_map(|link| link.from);
        let mut tied = Vec::from_iter(claimed.map(|name| ("poor_predecessor", name)));
        for (code, value) in entity.ties() {
            tied.extend(
                self.store
                    .tied_by(Tie::new(code, &value), true)?
                    .into_iter()
                    .map(|name| (code, name)),
            );
        }
        let mut flags = Vec::<LineageFlag>::new();
        for (code, name) in tied.into_iter().filter(|(_, name)| *name != entity.name) {
            let is_news =
                flags.len() < MAX_FLAGS && flags.iter().all(|flag| flag.entity_id != name);
            let is_its_past =
                |other: Entity| other.is_tainted() && other.created_at <= entity.created_at;
            if is_news && self.store.entity(&name)?.is_some_and(is_its_past) {
                flags.push(LineageFlag { code: code.to_owned(), entity_id: name });
            }
        }
        Ok(flags)
    }

    fn continuity(&mut self, id: &ContinuityId) -> Result<Continuity, Error> {
        Ok(self.case::<Continuity>(id.as_str())?.as_of(self.now))
    }

    /// The claims in which `name` has `role`.
    fn links(&mut self, role: Role, name: &AgentName) -> Result<Vec<LineageLink>, Unavailable> {
        let claims = self.store.cases_of::<Continuity>(role, name, 2 * MAX_CLAIMS)?;
        Ok(claims.into_iter().map(|claim| claim.as_of(self.now).link_from(name)).collect())
    }
}
