//! Upstream's routes for the health check and the gate's public keys.

use ep_core::api::{GetPublicKeys, Health, Readiness};
use ep_core::base::keys::PublicKey;
use ep_core::{Json, object};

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
    fn perform(self, caller: &Permitted) -> Result<Json, Error> {
        let pins = caller.read(|txn| Ok(pins(txn)?))?;
        let by_id = |keys: &[PublicKey]| {
            keys.iter().fold(object! {}, |listed, key| {
                let entry = object! {
                    "algorithm": "Ed25519",
                    "key_class": "C",
                    "key_id": key.id(),
                    "public_key": key,
                };
                listed.with(&key.id(), entry)
            })
        };
        Ok(Json::from(object! {
            "historical_keys": by_id(&pins.earlier.issuer_public_keys),
            "issuer_public_key": pins.issuer_public_key.as_ref(),
            "log_public_key": pins.log_public_key.as_ref(),
            "operator_signing_keys": by_id(pins.issuer_public_key.as_slice()),
            "protocol_version": "EP-CORE-v1.0",
            "version": "1.1",
        }))
    }
}
