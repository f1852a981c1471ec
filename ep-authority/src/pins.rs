//! The public keys that verify what this gate signs, and its signed checkpoints.

use ep_core::base::keys::PublicKey;
use ep_core::evidence::{KeyPins, Pins};
use ep_core::ledger::Checkpoint;

use crate::base::signing_keys::{KeyFor, PublicKeys, Signing};
use crate::txn::Txn;
use crate::{Site, Unavailable};

pub(crate) fn public_keys(txn: &Txn<'_>) -> PublicKeys {
    txn.settings.signing.public_keys(&txn.shared.key)
}

/// Every key that has signed commits, with its status.
pub(crate) fn commit_keys(txn: &Txn<'_>) -> impl Iterator<Item = (PublicKey, &'static str)> {
    let Signing { earlier, revoked, .. } = &txn.settings.signing;
    let past = earlier
        .iter()
        .map(|keys| (keys, "retired"))
        .chain(revoked.iter().map(|keys| (keys, "revoked")));
    [(txn.signing_key(KeyFor::Commit).public_key(), "active")]
        .into_iter()
        .chain(past.map(|(keys, status)| (keys.commit.clone(), status)))
}

pub(crate) fn pins(txn: &mut Txn<'_>) -> Result<Pins, Unavailable> {
    let (keys, earlier) = (public_keys(txn), &txn.settings.signing.earlier);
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

pub(crate) fn sign_checkpoint(txn: &mut Txn<'_>) -> Result<Checkpoint, Unavailable> {
    let (key, mut ledger) = (txn.signing_key(KeyFor::Log), txn.ledger());
    let last = ledger.len()?.saturating_sub(1);
    ledger.checkpoint(last, &key)
}
