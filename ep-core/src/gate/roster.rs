//! The approvers' enrolled keys.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Request;
use crate::base::Requirement;
use crate::base::keys::{KeyClass, PublicKey};
use crate::evidence::ApproverPin;
use crate::{ApproverId, Code, GuestId, Refusal, Timestamp};

/// One enrolled key of an approver. A person may have several.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct ApproverKey {
    /// The id of `public_key`.
    pub id: String,
    /// The key's owner.
    pub approver: ApproverId,
    /// P-256 or RSA for a passkey, Ed25519 for a terminal key.
    pub public_key: PublicKey,
    /// A passkey's credential id, in base64url.
    pub credential_id: Option<String>,
    /// The highest signature counter that the authenticator has reported.
    pub counter: u32,
    /// When the key was enrolled.
    pub enrolled_at: Timestamp,
    /// When the key was revoked.
    pub revoked_at: Option<Timestamp>,
    /// When the key was declared compromised, which also voids its earlier signatures.
    pub compromised_at: Option<Timestamp>,
}

impl ApproverKey {
    /// Whether this is a passkey or a terminal key.
    pub fn class(&self) -> KeyClass {
        match self.public_key {
            PublicKey::P256(_) | PublicKey::Rsa(_) => KeyClass::Passkey,
            PublicKey::Ed25519(_) => KeyClass::Terminal,
        }
    }

    /// The key after a signature in which its authenticator reported `counter`.
    pub fn with_counter(self, counter: u32) -> Result<Self, Refusal> {
        if self.counter > 0 && counter <= self.counter {
            let reason =
                "the authenticator's counter did not advance, so the key may have been copied";
            return Err(Code::SignatureInvalid.because(reason));
        }
        Ok(Self { counter, ..self })
    }

    /// The pin with which a verifier checks this key's signatures.
    pub fn pin(&self) -> ApproverPin {
        ApproverPin {
            approver_id: self.approver.to_string(),
            public_key: self.public_key.clone(),
            key_class: Some(self.class()),
            valid_from: Some(self.enrolled_at),
            valid_to: self.revoked_at,
            compromised_at: self.compromised_at,
        }
    }
}

/// Every key that was ever enrolled for staff. A request's roster also has those of its
/// [guests](Request::guests), and never another guest's.
#[derive(Debug, Clone, Default)]
pub struct Roster(pub Vec<ApproverKey>);

impl Roster {
    /// The keys that can sign now.
    pub fn active(&self) -> impl Iterator<Item = &ApproverKey> {
        self.0.iter().filter(|key| key.revoked_at.is_none())
    }

    /// Whether enough people have ever been enrolled to meet `requirement`. Revoked keys count.
    pub fn has_had_enough_for(&self, requirement: &Requirement) -> bool {
        let keys = self.0.iter().filter(|key| requirement.admits(&key.approver, key.class()));
        BTreeSet::from_iter(keys.map(|key| &key.approver)).len() >= requirement.quorum
    }

    /// The key `id`, if it can sign now.
    pub(crate) fn active_key(&self, id: &str) -> Option<&ApproverKey> {
        self.active().find(|key| key.id == id)
    }
}

impl Request {
    /// The guests whom the request's terms name. No other guest's keys matter to it.
    pub fn guests(&self) -> impl Iterator<Item = GuestId> {
        self.terms.requirements.iter().filter_map(Requirement::guest)
    }
}
