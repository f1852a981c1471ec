//! Upstream's routes for the health check and the gate's public keys.

use std::collections::BTreeMap;

use ep_core::api::{GetPublicKeys, Health, PublishedKey, PublishedKeys, Readiness};
use ep_core::base::keys::PublicKey;
use ep_core::object;

use super::members;
use crate::caller::Permitted;
use crate::pins::pins;
use crate::{Error, Perform};

impl Perform for Health {
    fn perform(self, caller: &Permitted) -> Result<Readiness, Error> {
        caller.authority().shared.database.require_writable()?;
        caller.read(|_| Ok(Readiness { status: "ready".to_owned() }))
    }
}

/// Approvers' keys are left out, since they name people.
impl Perform for GetPublicKeys {
    fn perform(self, caller: &Permitted) -> Result<PublishedKeys, Error> {
        let pins = caller.read(|txn| Ok(pins(txn)?))?;
        Ok(PublishedKeys {
            historical_keys: by_id(&pins.earlier.issuer_public_keys),
            operator_signing_keys: by_id(pins.issuer_public_key.as_slice()),
            issuer_public_key: pins.issuer_public_key,
            log_public_key: pins.log_public_key,
            protocol_version: "EP-CORE-v1.0".to_owned(),
            version: "1.1".to_owned(),
            other: BTreeMap::new(),
        })
    }
}

fn by_id(keys: &[PublicKey]) -> BTreeMap<String, PublishedKey> {
    let entry = |key: &PublicKey| {
        let other = object! { "algorithm": "Ed25519", "key_class": "C", "key_id": key.id() };
        (key.id(), PublishedKey { public_key: key.to_string(), other: members(&other) })
    };
    keys.iter().map(entry).collect()
}
