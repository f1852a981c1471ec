//! The attestation that an issuer signs, and how a claim's value is read.

use serde::{Deserialize, Serialize};

use super::{Role, RoleRule};
use crate::base::keys::{PublicKey, SigningKey};
use crate::{AgentName, Json, object};

/// An issuer's statement that `claims` are true of one party to one handshake.
#[derive(Debug, Clone, Copy)]
pub struct Attestation<'a> {
    /// The handshake's `binding_hash`.
    pub binding_hash: &'a str,
    /// The party's role.
    pub party_role: Role,
    /// The party's name.
    pub entity_ref: &'a AgentName,
    /// The claims, as an object.
    pub claims: &'a Json,
}

/// An issuer's signature of an [`Attestation`].
#[derive(Debug, Clone, Serialize, Deserialize, schemars::JsonSchema)]
pub struct IssuerProof {
    /// Ed25519, in base64url.
    pub signature: String,
}

impl Attestation<'_> {
    /// Signs the attestation. The issuer must first have checked the claims, and who is asking.
    pub fn sign(&self, issuer: &SigningKey) -> IssuerProof {
        IssuerProof { signature: issuer.sign(self.message().as_bytes()) }
    }

    pub(super) fn is_signed(&self, issuer: &PublicKey, proof: &IssuerProof) -> bool {
        issuer.verifies_ed25519(self.message().as_bytes(), &proof.signature)
    }

    fn message(&self) -> String {
        let members = object! {
            "binding_hash": self.binding_hash,
            "claims": self.claims.clone(),
            "entity_ref": self.entity_ref,
            "party_role": self.party_role.to_string(),
        };
        format!("ep-presentation-v1\0{members}")
    }
}

impl RoleRule {
    /// Whether `claims` affirm the required claim `name` (`Some(true)`), deny it (`Some(false)`),
    /// or do neither. Other text, such as "pending", satisfies a required detail but never a
    /// required claim.
    pub(super) fn claim_value(&self, name: &str, claims: &Json) -> Option<bool> {
        let text = match claims.get(name) {
            Json::String(text) => text.trim().to_lowercase(),
            scalar @ (Json::Bool(_) | Json::Number(_)) => scalar.to_string(),
            _ => return None,
        };
        match text.as_str() {
            "true" | "yes" | "1" => Some(true),
            "false" | "no" | "0" => Some(false),
            "" => None,
            _ => (!self.claims.contains(name)).then_some(true),
        }
    }
}
