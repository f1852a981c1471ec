//! Lineage: claims that one entity continues another, and flags for ties to a poorly rated one.

use ep_core::api::{
    ChallengeContinuity, ChallengedContinuity, ClaimContinuity, ClaimedContinuity, Continuity,
    ContinuityRuling, GetLineage, Lineage, LineageFlag, LineageLink, Objection, Permission,
    Principal, Problem, ResolveContinuity, ResolvedContinuity,
};
use ep_core::base::json::Exact;
use ep_core::ledger::EventKind;
use ep_core::reputation::registry::{Entity, to_entry};
use ep_core::{AgentName, ContinuityId};

use super::cases::{load_case, save_case};
use super::principals::attach_entity;
use crate::base::random;
use crate::caller::Permitted;
use crate::entities::load_entity;
use crate::store::{AttributeKey, Role};
use crate::txn::Txn;
use crate::{Error, Perform, Unavailable};

/// The most claims with one entity as predecessor, and again as successor. Further claims are
/// refused, so that new ones cannot push old ones out of the listing.
const MAX_CLAIMS: usize = 50;
const MAX_FLAGS: usize = 10;

impl Perform for ClaimContinuity {
    fn perform(self, caller: &Permitted) -> Result<ClaimedContinuity, Error> {
        caller.require_may_act_as(&self.principal_id)?;
        let is_operator = caller.holds(Permission::Admin);
        caller.write(move |txn, _| {
            load_case::<Principal>(txn, self.principal_id.as_str())?;
            let old = load_entity(txn, &self.old_entity_id)?;
            let new = load_entity(txn, &self.new_entity_id)?;
            let id = ContinuityId::new(random::bytes()?);
            let details = to_entry(&self)?;
            let claim = Continuity::claim(id, self, [&old, &new], is_operator, txn.now)?;
            for (role, name) in [(Role::PREDECESSOR, &old.name), (Role::SUCCESSOR, &new.name)] {
                if !is_operator && lineage_links(txn, role, name)?.len() >= MAX_CLAIMS {
                    return Err(Problem::new(
                        409,
                        "invalid_state",
                        format!("{name} is already in {MAX_CLAIMS} claims"),
                    )
                    .into());
                }
            }
            save_case(txn, &claim, EventKind::ContinuityClaimed, details)?;
            Ok(ClaimedContinuity {
                challenge_deadline: claim.challenge_deadline(),
                expires_at: claim.open_until().unwrap_or(txn.now),
                continuity: claim,
            })
        })
    }
}

impl Perform for ChallengeContinuity {
    fn perform(self, caller: &Permitted) -> Result<ChallengedContinuity, Error> {
        caller.write(move |txn, caller| {
            let mut claim = load_continuity(txn, &self.continuity_id)?;
            let by = load_entity(txn, caller.entity()?)?;
            let challenge = Objection {
                challenger: Some(by.name.clone()),
                challenger_type: self.challenger_type,
                reason: self.reason.as_str().to_owned(),
                evidence: self.evidence.as_ref().map(|evidence| Exact(evidence.json().clone())),
            };
            claim.challenge(&by, challenge.clone(), txn.now)?;
            save_case(txn, &claim, EventKind::ContinuityChallenged, to_entry(&challenge)?)?;
            Ok(ChallengedContinuity { challenge })
        })
    }
}

impl Perform for ResolveContinuity {
    fn perform(self, caller: &Permitted) -> Result<ResolvedContinuity, Error> {
        caller.write(move |txn, _| {
            let mut claim = load_continuity(txn, &self.continuity_id)?;
            claim.resolve(self.decision, txn.now)?;
            if self.decision != ContinuityRuling::Rejected
                && let Some(principal) = &claim.principal_id
            {
                let successor = load_entity(txn, &claim.new_entity_id)?;
                if successor.principal.is_none() {
                    attach_entity(txn, successor, principal)?;
                }
            }
            save_case(txn, &claim, EventKind::ContinuityResolved, to_entry(&self)?)?;
            Ok(ResolvedContinuity {
                continuity_id: claim.continuity_id,
                decision: self.decision,
                resolved_at: txn.now,
            })
        })
    }
}

impl Perform for GetLineage {
    fn perform(self, caller: &Permitted) -> Result<Lineage, Error> {
        caller.read(|txn| {
            let entity = load_entity(txn, &self.entity_id)?;
            Ok(Lineage {
                predecessors: lineage_links(txn, Role::SUCCESSOR, &entity.name)?,
                successors: lineage_links(txn, Role::PREDECESSOR, &entity.name)?,
                flags: lineage_flags(txn, &entity)?,
                entity_id: entity.name,
            })
        })
    }
}

/// Flags the older entities, suspended or poorly rated, to which `entity` is tied.
///
/// Only `entity`, its principal or the operator can create a tie, so a third party cannot cause a
/// flag.
pub(crate) fn lineage_flags(
    txn: &mut Txn<'_>,
    entity: &Entity,
) -> Result<Vec<LineageFlag>, Unavailable> {
    let claimed =
        lineage_links(txn, Role::SUCCESSOR, &entity.name)?.into_iter().filter_map(|link| link.from);
    let mut tied = Vec::from_iter(claimed.map(|name| ("poor_predecessor", name)));
    for (code, value) in entity.ties() {
        let tainted = txn.store.tainted_entities_with(AttributeKey::new(code, &value))?;
        tied.extend(tainted.into_iter().map(|name| (code, name)));
    }
    let mut flags = Vec::<LineageFlag>::new();
    for (code, name) in tied.into_iter().filter(|(_, name)| *name != entity.name) {
        let can_add = flags.len() < MAX_FLAGS && flags.iter().all(|flag| flag.entity_id != name);
        let is_older_and_tainted =
            |other: Entity| other.is_tainted() && other.created_at <= entity.created_at;
        if can_add && txn.store.entity(&name)?.is_some_and(is_older_and_tainted) {
            flags.push(LineageFlag { code: code.to_owned(), entity_id: name });
        }
    }
    Ok(flags)
}

fn load_continuity(txn: &mut Txn<'_>, id: &ContinuityId) -> Result<Continuity, Error> {
    Ok(load_case::<Continuity>(txn, id.as_str())?.as_of(txn.now))
}

/// The claims in which `name` has `role`.
fn lineage_links(
    txn: &mut Txn<'_>,
    role: Role,
    name: &AgentName,
) -> Result<Vec<LineageLink>, Unavailable> {
    let claims = txn.store.cases_of::<Continuity>(role, name, 2 * MAX_CLAIMS)?;
    Ok(claims.into_iter().map(|claim| claim.as_of(txn.now).link_from(name)).collect())
}
