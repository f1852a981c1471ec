//! One approver's signature over one context.

use serde::{Deserialize, Serialize};

use crate::base::json::Object;
use crate::base::keys::{KeyClass, PublicKey};
use crate::evidence::webauthn::{Assertion, Sites, WebAuthnError};
use crate::{Digest, Json, Timestamp, object};

/// A signature that has not been checked.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "api", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Signature {
    /// A WebAuthn assertion whose challenge is the context's digest.
    Passkey(Assertion),
    /// Ed25519 over the 32 bytes of the context's digest, in base64url.
    Software(String),
}

impl Signature {
    /// Checks that `key` signed `context`. This is the only way to obtain a [`VerifiedSignoff`].
    pub fn verify(
        self,
        context: &Json,
        key: &PublicKey,
        sites: &Sites,
    ) -> Result<VerifiedSignoff, SignoffError> {
        self.verify_digest(Digest::of_json(context), key, sites)
    }

    pub(super) fn verify_digest(
        self,
        context_hash: Digest,
        key: &PublicKey,
        sites: &Sites,
    ) -> Result<VerifiedSignoff, SignoffError> {
        let counter = match &self {
            Self::Passkey(assertion) => assertion.verify(&context_hash, key, sites)?.sign_count,
            Self::Software(signature) if key.verifies_ed25519(&context_hash.0, signature) => 0,
            Self::Software(_) => return Err(SignoffError::Software),
        };
        Ok(VerifiedSignoff { context_hash, key_id: key.id(), signature: self, counter })
    }

    /// Reads the kind of signature that a key of `class` makes.
    pub(super) fn from_json(signoff: &Json, class: KeyClass) -> Option<Self> {
        match class {
            KeyClass::Passkey => Assertion::from_json(signoff.get("webauthn")).map(Self::Passkey),
            _ => signoff.get("signature").as_parsed().map(Self::Software),
        }
    }
}

/// A signature that verified under a known key. It is neither `Clone` nor `Deserialize`, so only
/// verification can produce one.
#[derive(Debug)]
pub struct VerifiedSignoff {
    context_hash: Digest,
    key_id: String,
    signature: Signature,
    counter: u32,
}

impl VerifiedSignoff {
    /// The authenticator's counter. Zero if it keeps none.
    pub fn counter(&self) -> u32 {
        self.counter
    }

    /// The signoff as an item of a trust receipt's `signoffs`.
    pub fn to_json(&self, signed_at: Timestamp) -> Object {
        let (class, signature, webauthn) = match &self.signature {
            Signature::Passkey(assertion) => {
                (KeyClass::Passkey, &assertion.signature, Some(assertion.to_json()))
            }
            Signature::Software(signature) => (KeyClass::Terminal, signature, None),
        };
        let signoff = object! {
            "approver_key_id": &self.key_id,
            "context_hash": &self.context_hash,
            "key_class": class.letter(),
            "signature": signature,
            "signed_at": &signed_at,
        };
        signoff.with_some("webauthn", webauthn)
    }
}

/// Why a signature was not accepted.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each message is the documentation")]
pub enum SignoffError {
    #[error(transparent)]
    Passkey(#[from] WebAuthnError),
    #[error("the signature does not verify under the approver's Ed25519 key")]
    Software,
}
