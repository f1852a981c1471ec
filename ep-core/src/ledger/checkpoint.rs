//! Signed heads of the ledger.

use crate::base::json::Object;
use crate::base::keys::{PublicKey, SigningKey};
use crate::ledger::merkle::{self, Head};
use crate::{Digest, InputError, Json, object};

/// A signed head of the ledger. Its signature is known to be valid, because it can only be made by
/// signing or verifying.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Checkpoint {
    segment_start: u64,
    head: Head,
    signed: Object,
}

impl Checkpoint {
    /// Signs the head of the segment that begins at entry `segment_start`.
    pub fn sign(segment_start: u64, head: Head, log_key: &SigningKey) -> Self {
        let unsigned = object! {
            "log_key_id": log_key.public_key().id(),
            "merkle_alg": merkle::ALGORITHM,
            "root_hash": &head.root,
            "segment_start": segment_start,
            "tree_size": head.size,
        };
        let signature = log_key.sign(&Digest::of(unsigned.to_string()).0);
        Self { segment_start, head, signed: unsigned.with("log_signature", signature) }
    }

    /// Parses a checkpoint, and checks that one of `log_keys` signed it.
    pub fn verify(json: &Json, log_keys: &[PublicKey]) -> Result<Self, InputError> {
        let json = json.in_profile()?;
        let (Some(signed), Some(head)) = (json.as_object(), Head::of_checkpoint(&json)) else {
            return Err(InputError::new("a checkpoint needs a tree_size and a root_hash"));
        };
        Self::check_signature(&json, log_keys)?;
        let segment_start = json.get("segment_start").as_u64().unwrap_or(0);
        Ok(Self { segment_start, head, signed: signed.clone() })
    }

    pub(crate) fn check_signature(json: &Json, log_keys: &[PublicKey]) -> Result<(), InputError> {
        let signature = json.get("log_signature").as_str().unwrap_or_default();
        let signature = signature.strip_prefix("b64u:").unwrap_or(signature);
        let signed =
            |digest: Digest| log_keys.iter().any(|key| key.verifies_ed25519(&digest.0, signature));
        if json.without(&["log_signature"]).digest().is_some_and(signed) {
            return Ok(());
        }
        Err(InputError::new("the checkpoint is not signed by a pinned log key"))
    }

    /// The size and root of the checkpoint's segment.
    pub fn head(&self) -> Head {
        self.head
    }

    /// How many entries of the whole ledger the checkpoint covers.
    pub fn entries(&self) -> u64 {
        self.segment_start + self.head.size
    }

    /// The signed document.
    pub fn to_json(&self) -> Json {
        self.signed.clone().into()
    }
}
