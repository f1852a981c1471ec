//! What a caller verifies against, and what it asks of the result.

use ep_core::base::action::Command;
use ep_core::base::json::Exact;
use ep_core::base::keys::Secret;
use ep_core::{Action, Digest, InputError};
use serde::Deserialize;

/// What to verify against. Either `pins` or `key` is required, unless `expect` names an unsigned format.
#[derive(Debug, Default)]
pub struct VerifyOptions<'a> {
    /// What `ep pins` printed.
    pub pins: Option<&'a str>,
    /// One issuer's public key.
    pub key: Option<&'a str>,
    /// The time at which the evidence must be valid. The default is now.
    pub at: Option<&'a str>,
    /// [`Expectations`](ep_core::evidence::Expectations), as JSON.
    pub expect: Option<&'a str>,
    /// Whether guests' signatures count. See [`ep_core::evidence::Pins::counting_guests`].
    pub guests: bool,
}

/// What a relying party demands beyond the action: [`Demands`](ep_core::evidence::Demands),
/// and the action's context and command.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[expect(missing_docs, reason = "each is a member of `Demands`")]
pub struct DemandOptions {
    pub any_time: bool,
    pub max_age_ms: Option<u64>,
    pub approvals: usize,
    pub passkey_only: bool,
    pub agent: Option<String>,
    pub audience: Option<String>,
    pub policy_hash: Option<Digest>,
    pub secret_key: Option<Secret>,
    pub context: Option<Exact>,
    pub command: Option<Command>,
}

/// The action `name` with the JSON text `args`.
pub fn parse_action(
    name: &str,
    args: &str,
    context: Option<Exact>,
    command: Option<Command>,
) -> Result<Action, InputError> {
    let mut action = Action::parse(name, args)?;
    if let Some(Exact(context)) = context {
        action = action.with_context(context)?;
    }
    match command {
        Some(command) => action.run_as(command),
        None => Ok(action),
    }
}
