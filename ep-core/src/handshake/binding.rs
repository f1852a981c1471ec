//! The hashes that tie a handshake to its action, its parties and its time.

use serde::{Deserialize, Serialize};

use super::Role;
use crate::base::json::canonical_order;
use crate::{ActionName, AgentName, Digest, InputError, Json, Timestamp, object};

/// What a handshake is about.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[schemars(rename = "Subject")]
pub struct HandshakeSubject {
    /// The name of its policy.
    pub policy_id: String,
    /// The action that it can be spent on.
    pub action_type: Option<ActionName>,
    /// The resource that the action applies to.
    pub resource_ref: Option<String>,
    /// The caller's own name for its purpose.
    pub intent_ref: Option<String>,
    /// The caller's own name for the exchange.
    pub interaction_id: Option<String>,
}

/// A handshake's hashes, as bare hexadecimal. An issuer signs `binding_hash`, which covers the rest.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Binding {
    /// The hash of the payload.
    pub payload_hash: String,
    /// 32 random bytes.
    pub nonce: String,
    /// When the handshake expires.
    pub expires_at: Timestamp,
    /// The hash of the parties and their roles.
    pub party_set_hash: String,
    /// The hash of the subject.
    pub context_hash: String,
    /// The hash of all the above, and of the policy.
    pub binding_hash: String,
}

impl HandshakeSubject {
    /// The hash of the action, its resource and its intent.
    pub fn action_hash(&self) -> String {
        Digest::of(self.action().to_string()).bare()
    }

    fn action(&self) -> crate::base::json::Object {
        object! {
            "action_type": self.action_type.as_ref(),
            "intent_ref": self.intent_ref.as_ref(),
            "resource_ref": self.resource_ref.as_ref(),
        }
    }
}

impl Binding {
    /// Computes each hash as the protocol does.
    pub fn new<'a>(
        subject: &HandshakeSubject,
        parties: impl IntoIterator<Item = (Role, &'a AgentName)>,
        payload: &Json,
        policy_hash: Digest,
        nonce: Digest,
        expires_at: Timestamp,
    ) -> Result<Self, InputError> {
        let mut parties =
            Vec::from_iter(parties.into_iter().map(|(role, name)| format!("{role}:{name}")));
        parties.sort_by(|a, b| canonical_order(a, b));
        let party_set_hash = Digest::of_json(&Json::from_iter(parties)).bare();
        let payload_hash = hash(payload).map_err(|error| error.within("payload"))?;
        let context = (subject.action())
            .with("interaction_id", subject.interaction_id.as_ref())
            .with("policy_id", &subject.policy_id)
            .with("policy_version", Json::Null);
        let context_hash = hash(&context.clone().into())?;
        let nonce = nonce.bare();
        let material = (context.without("intent_ref"))
            .with("binding_material_version", 1_u64)
            .with("context_hash", &context_hash)
            .with("expires_at", &expires_at)
            .with("nonce", &nonce)
            .with("party_set_hash", &party_set_hash)
            .with("payload_hash", &payload_hash)
            .with("policy_hash", policy_hash.bare());
        let binding_hash = hash(&material.into())?;
        Ok(Self { payload_hash, nonce, expires_at, party_set_hash, context_hash, binding_hash })
    }
}

pub(super) fn hash(value: &Json) -> Result<String, InputError> {
    value.already_normal_text().map(|text| Digest::of(text).bare())
}
