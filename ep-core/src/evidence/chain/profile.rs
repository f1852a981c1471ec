//! The conditions under which a trust receipt or a quorum counts in an evidence chain.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;

use crate::base::keys::{KeyClass, PublicKey};
use crate::evidence::trust_receipt::{self, OptionalChecks};
use crate::evidence::verdict::require;
use crate::evidence::webauthn::{RelyingParty, Sites};
use crate::evidence::{ApproverPin, Pins, Statement, quorum, shape};
use crate::{Digest, Json, Timestamp};

const MAX_MEMBERS: usize = 32;

/// The conditions for components of type `ep-receipt`. Only trust receipts signed entirely with
/// passkeys count.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct ReceiptProfile {
    /// The approvers' keys, by key id.
    pub approver_keys: BTreeMap<String, RegistryEntry>,
    /// The key that signs the receipt's checkpoint.
    pub log_public_key: PublicKey,
    /// The policy that the approvers must have signed under.
    pub expected_policy_hash: Digest,
    /// Where and how recently the approvers must have signed.
    pub freshness: Freshness,
}

/// The conditions for components of type `ep-quorum`.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct QuorumProfile {
    /// The approvers' keys, indexed by the text of the public key.
    pub approvers: BTreeMap<String, RegistryEntry>,
    /// The quorum's policy. It must require at least two approvals, and set `distinct_humans`.
    pub policy: Json,
    /// The `policy` that each member's context must name.
    pub context_policy: String,
    /// Where and how recently the members must have signed.
    pub freshness: Freshness,
}

/// Where approvers must have signed, and how recent their signatures and the caller's registry must
/// be.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Freshness {
    /// The passkeys' domain.
    pub rp_id: String,
    /// From 1 to 16 origins.
    pub allowed_origins: Vec<String>,
    /// The maximum age of a signed context, in seconds.
    pub max_age_sec: u64,
    /// When the caller last checked its registry of approvers.
    pub registry_checked_at: Timestamp,
    /// The maximum age of that check, in seconds.
    pub max_registry_age_sec: u64,
}

/// One approver's key in the caller's registry.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[expect(missing_docs, reason = "the fields of `ApproverPin`, with both dates required")]
pub struct RegistryEntry {
    pub approver_id: String,
    pub public_key: String,
    pub key_class: Option<KeyClass>,
    /// The quorum roles that this key may sign in.
    #[serde(default)]
    pub roles: Vec<String>,
    /// The key counts only if this is `active`.
    pub status: String,
    pub valid_from: Timestamp,
    pub valid_to: Timestamp,
    pub revoked_at: Option<Timestamp>,
    pub compromised_at: Option<Timestamp>,
}

impl ReceiptProfile {
    pub(super) fn verify(&self, evidence: &Json, now: Timestamp) -> Result<Statement, String> {
        let usable = self.approver_keys.iter().filter(|(_, entry)| {
            entry.is_active(now) && entry.key_class == Some(KeyClass::Passkey)
        });
        let mut pins = Pins::default().at(self.freshness.sites(now)?);
        pins.log_public_key = Some(self.log_public_key.clone());
        pins.approver_keys =
            usable.filter_map(|(id, entry)| Some((id.clone(), entry.pin()?))).collect();
        let gates = OptionalChecks {
            expected_policy_hash: Some(self.expected_policy_hash),
            ..OptionalChecks::default()
        };
        let receipt = trust_receipt::verify(evidence, &pins, &gates, None).into_result()?;
        receipt
            .signoffs
            .iter()
            .try_for_each(|signed| self.freshness.admits(&signed.context, now))?;
        Ok(receipt.into())
    }
}

impl QuorumProfile {
    pub(super) fn verify(&self, evidence: &Json, now: Timestamp) -> Result<Statement, String> {
        let policy = &self.policy;
        let is_strong = policy.get("required").as_u64() >= Some(2)
            && policy.get("distinct_humans").is_true()
            && (!policy.get("mode").is("ordered") || policy.get("ordered_chain").is_true());
        require(
            is_strong && !self.context_policy.is_empty(),
            "the profile's policy is too weak for a chain",
        )?;
        require(evidence.get("policy") == policy, "its policy is not the profile's")?;
        let seats = evidence.get("members").items();
        require(
            seats.len() <= MAX_MEMBERS,
            format_args!("it has more than {MAX_MEMBERS} members"),
        )?;
        for seat in seats {
            let key = seat.get("approver_public_key");
            let context = seat.get("signoff").get("context");
            let entry = key.as_str().and_then(|key| self.approvers.get(key));
            let entry = entry.filter(|entry| key.is(&entry.public_key) && entry.is_active(now));
            let entry = entry.ok_or("a member's key is not active in the registry")?;
            let entitled = context.get("approver").is(&entry.approver_id)
                && entry.roles.iter().any(|role| seat.get("role").is(role));
            require(entitled, "a member's key is registered to someone else, or for another role")?;
            require(
                context.get("policy").is(&self.context_policy),
                "a member signed under another policy",
            )?;
            self.freshness.admits(context, now)?;
        }
        let quorum =
            quorum::verify_self_consistency(evidence, &self.freshness.sites(now)?).into_result()?;
        Ok(Statement { action_hash: Digest::from_loose(&quorum.action_hash), ..quorum.into() })
    }
}

impl Freshness {
    fn sites(&self, now: Timestamp) -> Result<Sites, String> {
        require(
            is_recent(self.registry_checked_at, self.max_registry_age_sec, now),
            "the registry was not checked lately enough",
        )?;
        let rp_id = self.rp_id.clone();
        let allowed_origins = self.allowed_origins.clone();
        let within_limits = allowed_origins.len() <= 16
            && allowed_origins.iter().all(|origin| origin.encode_utf16().count() <= 2048);
        let sites = Sites::from(RelyingParty { rp_id, allowed_origins });
        require(
            within_limits && sites.pins_rp_id() && sites.pins_origins(),
            "the profile needs an rp_id and 1 to 16 origins",
        )?;
        Ok(sites)
    }

    fn admits(&self, context: &Json, now: Timestamp) -> Result<(), String> {
        let window =
            shape::instant(context.get("issued_at")).zip(shape::instant(context.get("expires_at")));
        let fresh =
            window.is_some_and(|(from, to)| now <= to && is_recent(from, self.max_age_sec, now));
        require(fresh, "a signed context has expired, or is too old")
    }
}

fn is_recent(then: Timestamp, seconds: u64, now: Timestamp) -> bool {
    (then..=then + Duration::from_secs(seconds)).contains(&now)
}

impl RegistryEntry {
    fn is_active(&self, now: Timestamp) -> bool {
        self.status == "active"
            && (self.valid_from..=self.valid_to).contains(&now)
            && self.revoked_at.is_none_or(|revoked_at| now < revoked_at)
            && self.compromised_at.is_none()
    }

    fn pin(&self) -> Option<ApproverPin> {
        Some(ApproverPin {
            approver_id: self.approver_id.clone(),
            public_key: self.public_key.parse().ok()?,
            key_class: self.key_class,
            valid_from: Some(self.valid_from),
            valid_to: Some(self.valid_to),
            compromised_at: self.compromised_at,
        })
    }
}
