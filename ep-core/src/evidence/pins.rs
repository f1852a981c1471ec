use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::keys::{KeyClass, PublicKey};
use crate::webauthn::RelyingParty;
use crate::{InputError, Json, Timestamp};

/// The public keys that a verifier trusts. They must reach it by another way than the evidence.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Pins {
    #[serde(rename = "@version")]
    version: Version,
    /// Signs receipts and refusals.
    pub issuer_public_key: Option<PublicKey>,
    /// Signs checkpoints.
    pub log_public_key: Option<PublicKey>,
    /// Approvers' keys by key id, revoked ones included.
    pub approver_keys: BTreeMap<String, ApproverPin>,
    /// The domain of the approvers' passkeys.
    pub rp_id: Option<String>,
    /// The origins at which they sign.
    pub allowed_origins: Vec<String>,
    /// What was in use before, and still verifies the evidence of its time.
    pub earlier: EarlierPins,
}

impl Pins {
    /// Reads what `ep pins` prints, or upstream's verification file.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        // The strict reader goes first: serde would keep the last of two keys with one id.
        if Json::parse(text)?.as_object().is_none() {
            return Err(InputError::new("pins are a JSON object, as `ep pins` prints"));
        }
        serde_json::from_str(text).map_err(InputError::new)
    }

    /// Pins that trust one issuer and nobody else.
    pub fn issuer(key: PublicKey) -> Self {
        Self { issuer_public_key: Some(key), ..Self::default() }
    }

    pub(crate) fn issuer_keys(&self) -> impl Iterator<Item = &PublicKey> {
        self.issuer_public_key.iter().chain(&self.earlier.issuer_public_keys)
    }

    pub(crate) fn log_keys(&self) -> impl Iterator<Item = &PublicKey> {
        self.log_public_key.iter().chain(&self.earlier.log_public_keys)
    }

    pub(crate) fn sites(&self) -> Vec<RelyingParty> {
        let current = self
            .rp_id
            .clone()
            .map(|rp_id| RelyingParty { rp_id, allowed_origins: self.allowed_origins.clone() });
        current.into_iter().chain(self.earlier.relying_parties.iter().cloned()).collect()
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
enum Version {
    #[default]
    #[serde(rename = "ep-pins-v1", alias = "EP-AUTHORIZATION-RECEIPT-VERIFICATION-v1")]
    V1,
}

/// Keys and sites that a gate no longer uses.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EarlierPins {
    /// Earlier issuer keys.
    pub issuer_public_keys: Vec<PublicKey>,
    /// Earlier log keys.
    pub log_public_keys: Vec<PublicKey>,
    /// Earlier domains, each with its origins.
    pub relying_parties: Vec<RelyingParty>,
}

/// One key of one approver.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ApproverPin {
    /// Whose it is.
    pub approver_id: String,
    /// P-256 for a passkey, otherwise Ed25519.
    pub public_key: PublicKey,
    /// This, and never a document's own claim, chooses how a signature is checked.
    pub key_class: Option<KeyClass>,
    /// When it was enrolled.
    pub valid_from: Option<Timestamp>,
    /// When it was revoked. What it signed before stays valid.
    pub valid_to: Option<Timestamp>,
    /// If set, nothing that it ever signed is valid.
    pub compromised_at: Option<Timestamp>,
}
