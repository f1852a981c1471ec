//! The public keys that verify what this gate signs, and its signed checkpoints.

use ep_core::base::keys::PublicKey;
use ep_core::evidence::{KeyPins, Pins};
use ep_core::ledger::Checkpoint;

use crate::base::signing_keys::{KeyFor, PublicKeys, SigningKeys};
use crate::txn::Txn;
use crate::{Site, Unavailable};

/// The gate's current public keys.
pub(crate) fn public_keys(txn: &Txn<'_>) -> PublicKeys {
    txn.settings.signing.public_keys(&txn.shared.key)
}

/// The current commit key and all earlier ones, each with its status.
pub(crate) fn commit_keys(txn: &Txn<'_>) -> impl Iterator<Item = (PublicKey, &'static str)> {
    let SigningKeys { earlier, revoked, .. } = &txn.settings.signing;
    let active = (txn.signing_key(KeyFor::Commit).public_key(), "active");
    let retired = earlier.iter().map(|keys| (keys.commit.clone(), "retired"));
    let revoked = revoked.iter().map(|keys| (keys.commit.clone(), "revoked"));
    [active].into_iter().chain(retired).chain(revoked)
}

/// What an offline verifier needs: the gate's current and retired keys, its current and earlier
/// sites, and the approvers' keys.
pub(crate) fn pins(txn: &mut Txn<'_>) -> Result<Pins, Unavailable> {
    let keys = public_keys(txn);
    let earlier = &txn.settings.signing.earlier;
    let mut pins = Pins::issuer(keys.issuer.clone());
    pins.log_public_key = Some(keys.log.clone());
    pins.earlier.issuer_public_keys = earlier.iter().map(|keys| keys.issuer.clone()).collect();
    pins.earlier.log_public_keys = earlier.iter().map(|keys| keys.log.clone()).collect();
    let by_id = |role: fn(&PublicKeys) -> &PublicKey| {
        KeyPins(earlier.iter().chain([&keys]).map(role).map(|key| (key.id(), key.into())).collect())
    };
    pins.executor_keys = by_id(|keys| &keys.executor);
    pins.commit_keys = by_id(|keys| &keys.commit);
    pins.revoker_keys = by_id(|keys| &keys.revoker);

    let site = &txn.settings.site;
    let (same_domain, others): (Vec<_>, Vec<_>) = [site]
        .into_iter()
        .chain(&txn.settings.earlier_sites)
        .partition(|other| other.rp_id() == site.rp_id());
    pins.rp_id = Some(site.rp_id().to_owned());
    for origin in same_domain.iter().flat_map(|site| site.relying_party().allowed_origins) {
        if !pins.allowed_origins.contains(&origin) {
            pins.allowed_origins.push(origin);
        }
    }
    pins.earlier.relying_parties = others.into_iter().map(Site::relying_party).collect();
    pins.approver_keys =
        txn.store.roster()?.0.iter().map(|key| (key.id.clone(), key.pin())).collect();
    Ok(pins)
}

/// Signs the ledger's current head.
pub(crate) fn sign_checkpoint(txn: &mut Txn<'_>) -> Result<Checkpoint, Unavailable> {
    let key = txn.signing_key(KeyFor::Log);
    let mut ledger = txn.ledger();
    let last = ledger.len()?.saturating_sub(1);
    ledger.checkpoint(last, &key)
}
