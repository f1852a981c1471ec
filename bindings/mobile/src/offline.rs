use ep_facade::{DemandOptions, VerifyOptions};
use serde::de::DeserializeOwned;

use crate::error::{Result, parsed};
use crate::members::Members;

/// The result of verifying one document.
#[derive(uniffi::Object)]
pub(crate) struct Verification(ep_facade::Verification);

/// What a relying party demands beyond the action itself.
#[derive(uniffi::Record)]
pub(crate) struct Demands {
    /// For an audit: accept an authorization that has since expired.
    #[uniffi(default)]
    any_time: bool,
    #[uniffi(default)]
    max_age_seconds: Option<u32>,
    /// How many distinct people must have signed.
    #[uniffi(default)]
    approvals: u32,
    #[uniffi(default)]
    passkey_only: bool,
    #[uniffi(default)]
    agent: Option<String>,
    #[uniffi(default)]
    audience: Option<String>,
    #[uniffi(default)]
    policy_hash: Option<String>,
    /// The request's key for its secret arguments.
    #[uniffi(default)]
    secret_key: Option<String>,
    /// The command, as JSON with `argv` and `cwd`, if the action is one.
    #[uniffi(default)]
    command: Option<String>,
    /// The action's context, as a JSON object, if it has one.
    #[uniffi(default)]
    context: Option<String>,
}

/// Checks any evidence offline, under `pins` or one issuer's `key`. `expect` is JSON. A guest's
/// signature counts only with `guests`.
#[uniffi::export(default(pins = None, key = None, at = None, expect = None, guests = false))]
fn verify(
    evidence: &str,
    pins: Option<String>,
    key: Option<String>,
    at: Option<String>,
    expect: Option<String>,
    guests: bool,
) -> Result<Verification> {
    let [pins, key, at, expect] = [&pins, &key, &at, &expect].map(Option::as_deref);
    Ok(Verification(ep_facade::Verification::new(
        evidence.as_bytes(),
        &VerifyOptions { pins, key, at, expect, guests },
    )?))
}

#[uniffi::export]
impl Verification {
    /// Whether the document is authentic. A refusal can be.
    fn valid(&self) -> bool {
        self.0.valid()
    }

    /// Whether it authorizes exactly this action. It does not prevent reuse.
    #[uniffi::method(default(demands))]
    fn authorizes(&self, action: &str, args: &str, demands: Demands) -> Result<bool> {
        self.why_not(action, args, demands).map(|why| why.is_none())
    }

    /// Why it does not authorize this action, or null if it does.
    #[uniffi::method(default(demands))]
    fn why_not(&self, action: &str, args: &str, demands: Demands) -> Result<Option<String>> {
        let options = DemandOptions {
            any_time: demands.any_time,
            max_age_ms: demands.max_age_seconds.map(|seconds| u64::from(seconds) * 1000),
            approvals: demands.approvals as usize,
            passkey_only: demands.passkey_only,
            agent: demands.agent,
            audience: demands.audience,
            policy_hash: parsed("policy_hash", demands.policy_hash)?,
            secret_key: parsed("secret_key", demands.secret_key)?,
            context: demands.context.as_deref().map(ep_facade::read).transpose()?,
            command: demands.command.as_deref().map(ep_facade::read).transpose()?,
        };
        Ok(self.0.why_not(action, args, options)?)
    }

    /// `valid`, `format`, `checks` and `statement`.
    fn json(&self) -> Result<String> {
        Ok(self.0.to_json()?)
    }
}

/// Calls an offline function for one of the generated functions.
pub(crate) fn run<T: DeserializeOwned>(name: &str, members: Members) -> Result<T> {
    Ok(ep_facade::read(&ep_facade::offline::call(name, &members.into_text())?)?)
}
