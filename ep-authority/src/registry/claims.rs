//! Claims about an entity's record that the registry checks and signs (upstream's "zk" routes).

use std::time::Duration;

use ep_core::api::{ClaimVerdict, Problem, ProveClaim, SignedClaim, VerifyClaim};
use ep_core::evidence::notice::Notice;
use ep_core::ledger::EventKind;
use ep_core::reputation::TrackRecord;
use ep_core::reputation::registry::{forbidden, invalid, to_entry};
use ep_core::{ProofId, object};

use super::cases::{load_case, save_case};
use crate::base::random;
use crate::base::signing_keys::KeyFor;
use crate::caller::Permitted;
use crate::entities::load_entity;
use crate::{Error, Perform};

const CLAIM_LIFE: Duration = Duration::from_hours(30 * 24);

impl Perform for ProveClaim {
    fn perform(self, caller: &Permitted) -> Result<SignedClaim, Error> {
        self.claim.validate().map_err(|error| invalid("claim", error))?;
        caller.write(move |txn, caller| {
            let entity = load_entity(txn, &self.entity_id)?;
            if entity.name != *caller.entity()? || entity.is_suspended() {
                return Err(forbidden(
                    "only an active entity can have a claim signed, and only about itself",
                )
                .into());
            }
            let observations = txn.store.scoring_observations(&entity.name)?;
            let record = TrackRecord::new(&observations, txn.now);
            let receipt_count = record.support_for(&self.claim).map_err(|why| {
                Problem::new(422, "CLAIM_NOT_PROVABLE", format!("the claim does not hold: {why}"))
            })?;
            let proof_id = ProofId::new(random::bytes()?);
            let expires_at = txn.now + CLAIM_LIFE;
            let payload = object! {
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
                    Notice::TrustClaim.issue(payload.clone(), &txn.signing_key(KeyFor::Issuer)),
                ),
            };
            save_case(txn, &signed, EventKind::TrustClaimSigned, payload)?;
            Ok(signed)
        })
    }
}

impl Perform for VerifyClaim {
    fn perform(self, caller: &Permitted) -> Result<ClaimVerdict, Error> {
        caller.read(|txn| {
            let SignedClaim { proof_id, entity_id, claim, expires_at, .. } =
                load_case(txn, self.proof_id.as_str())?;
            let entity = load_entity(txn, &entity_id)?;
            let observations = txn.store.scoring_observations(&entity.name)?;
            let support = if expires_at <= txn.now {
                Err("proof_expired")
            } else if entity.is_suspended() {
                Err("entity_inactive_or_not_found")
            } else {
                TrackRecord::new(&observations, txn.now)
                    .support_for(&claim)
                    .or(Err("claim_no_longer_met"))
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
