//! `EP-SIGNOFF-v1`: a passkey's signature over one context.

use serde::Deserialize;

use super::verdict::require;
use super::{Pins, Statement, Verdict, shape};
use crate::base::keys::PublicKey;
use crate::evidence::webauthn::{Assertion, Authenticator, Sites};
use crate::{Digest, Json, object};

const CHECKS: &[&str] = &[
    "structure",
    "client_data_type",
    "challenge_binding",
    "origin",
    "rp_id_hash",
    "user_present",
    "user_verified",
    "backup_flags",
    "signature",
    "counter",
];

/// A context that this device signed. Its decision, action and expiry are the caller's to judge:
/// a denial is as valid as an approval.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Signoff {
    /// What was signed.
    pub context: Json,
    /// What the authenticator said of itself.
    pub authenticator: Authenticator,
    /// How its counter compares with the previous one.
    pub counter: CounterStatus,
}

/// Checks that `key` signed the context, at one of `sites`.
pub fn verify(
    signoff: &Json,
    key: &PublicKey,
    sites: &Sites,
    counter: Counter,
) -> Verdict<Signoff> {
    Verdict::of(CHECKS, |checks| {
        let context = checks.note("structure", signoff.get("context").in_profile())?.into_owned();
        checks.require(
            "structure",
            shape::has_members(&context),
            "`context` is not a non-empty object",
        )?;
        let assertion = Assertion::from_json(signoff.get("webauthn"));
        let assertion = checks
            .note("structure", assertion.ok_or("`webauthn` lacks one of its three strings"))?;
        let ceremony =
            checks.note("structure", assertion.examine(&Digest::of_json(&context), key, sites))?;
        for (name, result) in ceremony.checks {
            checks.note(name, result);
        }
        let counter = checks.note("counter", counter.judge(ceremony.authenticator.sign_count))?;
        Some(Signoff { context, authenticator: ceremony.authenticator, counter })
    })
}

/// As [`verify`], under whichever passkey is pinned for the context's `approver`.
pub fn verify_pinned(signoff: &Json, pins: &Pins) -> Verdict<Signoff> {
    let sites = pins.sites();
    let keys = pins.passkeys_for(signoff.get("context"));
    let verdicts = keys.map(|key| verify(signoff, key, &sites, Counter::default()));
    verdicts.max_by_key(|verdict| verdict.passed("signature")).unwrap_or_else(|| {
        Verdict::refused(
            "key_pinned",
            "no passkey is pinned for the context's `approver` at its `issued_at`",
        )
    })
}

/// What is known of an authenticator's counter.
#[derive(Debug, Clone, Copy, Default)]
pub struct Counter {
    /// Its value in the last signature seen.
    pub previous: Option<u32>,
    /// What to do if it has not gone up, which may mean that the key was copied.
    pub policy: CounterPolicy,
}

impl Counter {
    pub(super) fn judge(self, count: u32) -> Result<CounterStatus, String> {
        let status = match self.previous {
            _ if count == 0 => CounterStatus::Unsupported,
            None => CounterStatus::Untracked,
            Some(previous) if count > previous => CounterStatus::Advanced,
            Some(_) => CounterStatus::NotAdvanced,
        };
        let tolerated =
            status != CounterStatus::NotAdvanced || self.policy == CounterPolicy::Observe;
        require(tolerated, "the authenticator's counter did not advance").map(|()| status)
    }
}

/// What to do about a counter that has not gone up.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CounterPolicy {
    /// VerificationReport it.
    #[default]
    Observe,
    /// Refuse.
    Enforce,
}

/// How a counter compares with the previous one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CounterStatus {
    /// The authenticator keeps none.
    Unsupported,
    /// No previous value was given.
    Untracked,
    /// It went up.
    Advanced,
    /// It did not.
    NotAdvanced,
}

/// A lone signature is never leave to act: others may have had to sign, or have said no.
impl From<Signoff> for Statement {
    fn from(Signoff { context, .. }: Signoff) -> Self {
        let statement = Self {
            action_hash: shape::digest(context.get("action_hash")),
            agent: context.get("initiator").as_parsed(),
            signed_by: Vec::from_iter(context.get("approver").as_parsed()),
            at: shape::instant(context.get("issued_at")),
            facts: object! { "context": context.clone() },
            ..Self::default()
        };
        statement.within([&context])
    }
}
