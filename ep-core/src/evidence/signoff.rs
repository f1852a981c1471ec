//! `EP-SIGNOFF-v1`: a passkey's signature over one context.

use serde::Deserialize;

use super::verdict::require;
use super::{FormatVerdict, Pins, Statement, shape};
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

/// A context that a passkey signed. The caller must check its decision, action and expiry: a signed
/// denial is as valid as an approval.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Signoff {
    /// What was signed.
    pub context: Json,
    /// The authenticator's counter and backup flags.
    pub authenticator: Authenticator,
    /// How the counter compares with the previous one.
    pub counter: CounterStatus,
}

/// Checks that `key` signed the context, at one of `sites`. The protocol defines this format, and
/// the quorums and resolutions that hold it, for ES256 only.
pub fn verify(
    signoff: &Json,
    key: &PublicKey,
    sites: &Sites,
    counter: Counter,
) -> FormatVerdict<Signoff> {
    FormatVerdict::of(CHECKS, |checks| {
        let context = checks.record("structure", signoff.get("context").in_profile())?.into_owned();
        checks.require(
            "structure",
            shape::has_members(&context),
            "`context` is not a non-empty object",
        )?;
        checks.require("structure", !key.is_rs256(), "this format takes only ES256 passkeys")?;
        let assertion = Assertion::from_json(signoff.get("webauthn"));
        let assertion = checks
            .record("structure", assertion.ok_or("`webauthn` lacks one of its three strings"))?;
        let ceremony = checks
            .record("structure", assertion.examine(&Digest::of_json(&context), key, sites))?;
        for (name, result) in ceremony.checks {
            checks.record(name, result);
        }
        let counter = checks.record("counter", counter.check(ceremony.authenticator.sign_count))?;
        Some(Signoff { context, authenticator: ceremony.authenticator, counter })
    })
}

/// Like [`verify`], using whichever passkey is pinned for the context's `approver`.
pub fn verify_pinned(signoff: &Json, pins: &Pins) -> FormatVerdict<Signoff> {
    let sites = pins.sites();
    let keys = pins.passkeys_for(signoff.get("context"));
    let verdicts = keys.map(|key| verify(signoff, key, &sites, Counter::default()));
    verdicts.max_by_key(|verdict| verdict.passed("signature")).unwrap_or_else(|| {
        FormatVerdict::refused(
            "key_pinned",
            "no passkey is pinned for the context's `approver` at its `issued_at`",
        )
    })
}

/// The last known value of an authenticator's signature counter, and the policy for it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Counter {
    /// The counter's value in the last signature seen.
    pub previous: Option<u32>,
    /// What to do if the counter has not increased, which may mean that the key was cloned.
    pub policy: CounterPolicy,
}

impl Counter {
    pub(super) fn check(self, count: u32) -> Result<CounterStatus, String> {
        let status = match self.previous {
            _ if count == 0 => CounterStatus::Unsupported,
            None => CounterStatus::Untracked,
            Some(previous) if count > previous => CounterStatus::Advanced,
            Some(_) => CounterStatus::NotAdvanced,
        };
        let tolerated =
            status != CounterStatus::NotAdvanced || self.policy == CounterPolicy::Observe;
        require(tolerated, "the authenticator's counter did not advance")?;
        Ok(status)
    }
}

/// What to do about a counter that has not gone up.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CounterPolicy {
    /// Report it, but accept the signature.
    #[default]
    Observe,
    /// Reject the signature.
    Enforce,
}

/// How a counter compares with the previous one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CounterStatus {
    /// The authenticator has no counter.
    Unsupported,
    /// No previous value was given.
    Untracked,
    /// The counter increased.
    Advanced,
    /// The counter did not increase.
    NotAdvanced,
}

/// A single signoff never authorizes an action: other people may have had to sign, or may have
/// declined.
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
