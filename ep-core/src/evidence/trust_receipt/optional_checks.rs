//! The optional checks of a trust receipt. The protocol calls them gates.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{ReceiptCheck, ReceiptSignoff};
use crate::base::decimal::Decimal;
use crate::base::keys::KeyClass;
use crate::evidence::currency::CurrencyQuery;
use crate::evidence::receipt::Trees;
use crate::evidence::revocation::{Dependency, Target};
use crate::evidence::signoff::{Counter, CounterPolicy};
use crate::evidence::verdict::{Checks, require};
use crate::evidence::{ApproverPin, consumption, initiator, shape, timestamp, witness};
use crate::ledger::merkle::Head;
use crate::{Digest, Json, Sha2Digest};

/// The optional checks of a trust receipt. Each one that is set must pass. They take their keys
/// from the pins.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct OptionalChecks {
    /// Accept a proof in the legacy Merkle construction.
    pub allow_legacy_merkle: bool,
    /// Whether the approvers' keys must still be valid now.
    pub verification_mode: Mode,
    /// Require every pin, both dates on every key, `expected_policy_hash` and every signed field.
    pub strict: bool,
    /// The policy that the approvers must have signed under.
    pub expected_policy_hash: Option<Digest>,
    /// An earlier head that the receipt's checkpoint must extend.
    pub prior_checkpoint: Option<PriorCheckpoint>,
    /// Revocations that the caller knows of. The receipt is rejected if any of them names it.
    pub revocation_statements: Vec<Json>,
    /// The last counter seen from each passkey, by key id.
    pub webauthn_sign_counts: BTreeMap<String, u32>,
    /// What to do about a counter that has not gone up.
    pub webauthn_counter_policy: CounterPolicy,
    /// The approvers' keys as they were pinned earlier, to detect an expiry that was moved into the
    /// past.
    pub previous_approver_keys: Option<BTreeMap<String, ApproverPin>>,
    /// Accept such a backdated expiry even though the key is not marked as compromised.
    pub allow_retroactive_expiry_without_compromise: bool,
    /// Witnesses that must have cosigned the receipt's checkpoint.
    pub witness_quorum: Option<WitnessCheck>,
    /// An RFC 3161 token that must verify.
    pub timestamp_proof: Option<TimestampCheck>,
    /// Refuse if there is no `timestamp_proof`.
    pub require_timestamp_proof: bool,
    /// A recent head of the log, which must show the receipt as fresh.
    pub currency: Option<CurrencyCheck>,
    /// A consumption proof for the receipt's own nonce. It is no protection against replay.
    pub consumption_proof: Option<Json>,
    /// The action's `initiator_software` must be a well-formed initiator attestation.
    pub require_initiator_attestation: bool,
}

/// The time at which the approvers' keys must be valid.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// At the time of signing.
    #[default]
    Historical,
    /// At the time of signing, and also now. A payment of 100,000 US dollars or more then needs a
    /// `timestamp_proof`, if its amount is a decimal string.
    Current,
}

/// A head of the log that the caller saw earlier.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct PriorCheckpoint {
    /// The number of leaves at that head.
    pub tree_size: u64,
    /// The root hash at that head.
    pub root_hash: Digest,
    /// The consistency proof from that head to the receipt's checkpoint.
    pub consistency_proof: Vec<Digest>,
}

/// Cosignatures, and how many pinned witnesses must be among them.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[expect(missing_docs, reason = "the type's own line says it")]
pub struct WitnessCheck {
    pub cosignatures: Vec<Json>,
    pub k: usize,
}

/// A token in base64, and the digest that the caller wants it to cover.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[expect(missing_docs, reason = "the type's own line says it")]
pub struct TimestampCheck {
    pub token: String,
    pub expected_digest: Sha2Digest,
}

/// A head that the caller has authenticated, and how old it may be.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[expect(missing_docs, reason = "the type's own line says it")]
pub struct CurrencyCheck {
    pub fresh_head: Json,
    pub max_staleness_seconds: f64,
}

impl OptionalChecks {
    pub(in crate::evidence) fn need_current_time(&self) -> bool {
        self.verification_mode == Mode::Current
            || !self.revocation_statements.is_empty()
            || self.previous_approver_keys.is_some()
            || self.currency.is_some()
    }

    pub(in crate::evidence) fn trees(&self) -> Trees {
        if self.allow_legacy_merkle { Trees::AlsoLegacy } else { Trees::Current }
    }

    pub(super) fn counter(&self, key_id: &str) -> Counter {
        Counter {
            previous: self.webauthn_sign_counts.get(key_id).copied(),
            policy: self.webauthn_counter_policy,
        }
    }
}

impl ReceiptCheck<'_> {
    /// Runs each optional check that the caller has set.
    pub(super) fn run_optional_checks(
        &self,
        checks: &mut Checks,
        action_hash: Digest,
        signoffs: &[ReceiptSignoff],
    ) {
        let optional = self.optional;
        let pins = self.pins;
        let action = self.document.get("action");
        if optional.strict {
            self.strict(checks, signoffs);
        }
        if optional.strict || optional.expected_policy_hash.is_some() {
            let expected = optional.expected_policy_hash;
            let same = self
                .contexts()
                .iter()
                .all(|context| shape::digest(context.get("policy_hash")) == expected);
            checks.require(
                "policy_hash",
                expected.is_some() && same,
                "it was not signed under `expected_policy_hash`",
            );
        }
        if let Some(prior) = &optional.prior_checkpoint {
            let old = Head { size: prior.tree_size, root: prior.root_hash };
            let extends = Head::of_checkpoint(self.checkpoint())
                .is_some_and(|new| new.extends(&old, &prior.consistency_proof));
            checks.require("consistency", extends, "the checkpoint does not extend the prior one");
        }
        if !optional.revocation_statements.is_empty() {
            let target = Target::receipt(
                self.document.get("receipt_id").as_str().unwrap_or_default(),
                action_hash,
            );
            checks.record(
                "revocation",
                Dependency::Target(target).check_not_revoked(
                    &optional.revocation_statements,
                    pins,
                    self.now,
                ),
            );
        }
        if let Some(previous) = &optional.previous_approver_keys {
            checks.record("key_directory_transition", self.check_no_backdated_expiry(previous));
        }
        if let Some(WitnessCheck { cosignatures, k }) = &optional.witness_quorum {
            checks.record(
                "witness_quorum",
                witness::verify(self.checkpoint(), cosignatures, pins, *k).into_result(),
            );
        }
        if let Some(TimestampCheck { token, expected_digest }) = &optional.timestamp_proof {
            checks.record(
                "timestamp_proof",
                timestamp::verify(token, expected_digest, pins).into_result(),
            );
        } else if optional.require_timestamp_proof
            || optional.verification_mode == Mode::Current && is_high_value(action)
        {
            checks.require(
                "timestamp_proof",
                false,
                "a time-stamp token is required, and none was given",
            );
        }
        if let Some(currency) = &optional.currency {
            let query = CurrencyQuery {
                action_hash: Some(action_hash),
                now: self.now,
                max_staleness_seconds: Some(currency.max_staleness_seconds),
                fresh_head_required: true,
                fresh_head: &currency.fresh_head,
            };
            checks.record("currency", query.evaluate().require_fresh());
        }
        if let Some(proof) = &optional.consumption_proof {
            let nonce = self.document.get("consumption").get("nonce");
            checks.record(
                "consumption",
                consumption::check_structure_for(proof, nonce).into_result(),
            );
        }
        if optional.require_initiator_attestation {
            checks.record(
                "initiator_attestation",
                initiator::validate(action.get("initiator_software")).into_result(),
            );
        }
    }

    /// Runs the checks of strict mode.
    ///
    /// A passkey's signoff verifies only if its site, user presence and user verification are
    /// right. So this checks only that every signoff verified, and that the site was pinned.
    fn strict(&self, checks: &mut Checks, signoffs: &[ReceiptSignoff]) {
        let all_verify = signoffs.len() == self.signoffs().len();
        let pinned = |signoff: &Json| {
            signoff
                .get("approver_key_id")
                .as_str()
                .is_some_and(|id| self.pins.approver_key(id).is_ok())
        };
        let all_pinned = !self.pins.log_keys().is_empty() && self.signoffs().iter().all(pinned);
        let no_passkey = signoffs.iter().all(|signed| signed.pin.class() != KeyClass::Passkey);
        let bounded = |signed: &ReceiptSignoff| {
            shape::instant(signed.context.get("issued_at"))
                .is_some_and(|at| signed.pin.is_bounded_around(at))
        };
        let filled =
            |signed: &ReceiptSignoff| shape::name(signed.signoff.get("key_class")).is_some();
        for (name, holds, problem) in [
            ("strict.pinned_keys", all_pinned, "a key is not pinned"),
            ("strict.rp_id", no_passkey || self.sites.pins_rp_id(), "no `rp_id` is pinned"),
            ("strict.origin", no_passkey || self.sites.pins_origins(), "no origin is pinned"),
            ("strict.user_presence", all_verify, "a signoff does not verify"),
            ("strict.user_verification", all_verify, "a signoff does not verify"),
            (
                "strict.key_windows",
                signoffs.iter().all(bounded),
                "a key lacks `valid_from` or `valid_to`",
            ),
            ("strict.no_unsigned", signoffs.iter().all(filled), "a signoff states no `key_class`"),
        ] {
            checks.require(name, holds, problem);
        }
    }

    fn check_no_backdated_expiry(
        &self,
        previous: &BTreeMap<String, ApproverPin>,
    ) -> Result<(), String> {
        let now = self.now.ok_or("this needs the present time")?;
        let moved_back = |(id, pin): (&String, &ApproverPin)| {
            let (Some(before), Some(end)) = (previous.get(id), pin.valid_to) else { return false };
            end < now && before.valid_to.is_none_or(|was| end < was) && pin.compromised_at.is_none()
        };
        let allowed = self.optional.allow_retroactive_expiry_without_compromise;
        require(
            allowed || !self.pins.personal_keys().any(moved_back),
            "a key's `valid_to` was moved into the past without `compromised_at`",
        )
    }
}

/// Whether the action is a payment of at least 100,000 US dollars.
fn is_high_value(action: &Json) -> bool {
    const MONEY: [&str; 7] =
        ["wire", "payment", "transfer", "disbursement", "purchase", "refund", "financial"];
    let name = action.get("action_type").as_str().unwrap_or_default().to_lowercase();
    let parameters = action.get("parameters");
    let amount = parameters.get("amount").as_str().unwrap_or_default();
    name.split(['.', '_', '-']).any(|part| MONEY.contains(&part))
        && parameters.get("currency").is("USD")
        && amount.split_once('.').is_none_or(|(_, cents)| cents.len() <= 2)
        && Decimal::parse(amount) >= Decimal::parse("100000")
}
