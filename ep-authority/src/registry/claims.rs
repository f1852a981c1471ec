//! Signed claims, on upstream's "zk" routes.

use std::time::Duration;

use ep_core::api::{ClaimVerdict, Problem, ProveClaim, SignedClaim, VerifyClaim};
use ep_core::evidence::notice::Notice;
use ep_core::ledger::EventKind;
use ep_core::reputation::registry::{Entity, forbidden, invalid, to_entry};
use ep_core::reputation::{Claim, Record};
use ep_core::{ProofId, object};

use super::cases::{load_case, save_case};
use crate::base::random;
use crate::base::signing_keys::KeyFor;
use crate::caller::Permitted;
use crate::entities::load_entity;
use crate::txn::Txn;
use crate::{Error, Perform};

const LIFE: Duration = Duration::from_hours(30 * 24);

impl Perform for ProveClaim {
    fn perform(self, caller: &Permitted) -> Result<SignedClaim, Error> {
        self.claim.require_sense().map_err(|error| invalid("claim", error))?;
        caller.write(move |txn, caller| {
            let entity = load_entity(txn, &self.entity_id)?;
            if entity.name != *caller.entity()? || entity.is_suspended() {
                return Err(forbidden(
                    "only an active entity can have a claim signed, and only about itself",
                )
                .into());
            }
            let receipt_count = support_for(txn, &entity, &self.claim)?.map_err(|why| {
                Problem::new(422, "CLAIM_NOT_PROVABLE", format!("the claim does not hold: {why}"))
            })?;
            let (proof_id, expires_at) = (ProofId::new(random::bytes()?), txn.now + LIFE);
            let said = object! {
                "at": &txn.now,
                "claim": to_entry(&self.claim)?,
                "entity_id": &entity.name,
                "expires_at": &expires_at,
                "id": &proof_id,
                "receipt_count": receipt_count as u64,
            };
            let signed = SignedClaim {
                proof_id,
                entity_id: entity.name,
                claim: self.claim,
                receipt_count,
                generated_at: txn.now,
                expires_at,
                statement: Some(
                    Notice::TrustClaim.issue(said.clone(), &txn.signing_key(KeyFor::Issuer)),
                ),
            };
            save_case(txn, &signed, EventKind::TrustClaimSigned, said).map(|()| signed)
        })
    }
}

impl Perform for VerifyClaim {
    fn perform(self, caller: &Permitted) -> Result<ClaimVerdict, Error> {
        caller.read(|txn| {
            let SignedClaim { proof_id, entity_id, claim, expires_at, .. } =
                load_case(txn, self.proof_id.as_str())?;
            let entity = load_entity(txn, &entity_id)?;
            let support = match support_for(txn, &entity, &claim)? {
                _ if expires_at <= txn.now => Err("proof_expired"),
                _ if entity.is_suspended() => Err("entity_inactive_or_not_found"),
                support => support.or(Err("claim_no_longer_met")),
            };
            Ok(ClaimVerdict {
                proof_id,
                valid: support.is_ok(),
                entity_id,
                claim,
                verified_at: txn.now,
                expires_at: Some(expires_at),
                receipt_count: support.ok(),
                reason: support.err().map(str::to_owned),
            })
        })
    }
}

fn support_for(
    txn: &mut Txn<'_>,
    entity: &Entity,
    claim: &Claim,
) -> Result<Result<usize, String>, Error> {
    Ok(Record::new(&txn.store.observations(&entity.name)?, txn.now).support_for(claim))
}
