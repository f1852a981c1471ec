//! The gate's secret key, and the keyed hashes by which requests are looked up.

use std::collections::BTreeSet;

use crate::base::action::{Action, Command};
use crate::base::json::Object;
use crate::base::keys::Secret;
use crate::base::spelling::caseless;
use crate::handshake::KeyedHash;
use crate::policy::{Verdict, fold};
use crate::{ActionName, AgentName, Digest, RequestId, SignoffId};

/// The members of a `Mint` that configure the request, and are not part of its action.
const NON_ACTION_MEMBERS: &[&str] = &[
    "display_summary",
    "enforcement_mode",
    "expires_in_sec",
    "mode",
    "policy_id",
    "quorum_policy",
    "risk_flags",
];

/// The secret key for every hash that the gate looks things up by.
///
/// The hashes are keyed so that nobody can use them to confirm a guess at a secret argument. The
/// key never changes, because `once` values are stored only as these hashes.
#[derive(Debug, Clone)]
pub struct GateKey(Secret);

/// The hashes by which requests for one action are found.
#[derive(Debug, Clone, Copy)]
pub struct ActionKeys {
    /// The hash of the whole action ([`GateKey::action`]). An approval covers exactly this.
    pub exact: Digest,
    /// The hash without the content of a command's files, so that editing a script does not get
    /// round an earlier run that is in doubt.
    pub hold: Digest,
    /// The action's hash on the other API (ours or the reference implementation's `Mint`), if it
    /// could be requested through both.
    pub twin: Option<Digest>,
}

/// The hashes of a run's `once` values.
#[derive(Debug)]
pub(super) struct OnceKeys {
    pub(super) exact: Vec<Digest>,
    /// The hashes of the normalised values, which near spellings share. A value that is already
    /// normalised has none.
    pub(super) folded: Vec<Digest>,
}

impl GateKey {
    /// Wraps the secret that is stored in the gate's home.
    pub fn new(secret: Secret) -> Self {
        Self(secret)
    }

    /// The hash that identifies an action, whoever requests it and whenever.
    pub fn action(&self, action: &Action) -> Digest {
        if action.is_minted() { self.as_minted(action) } else { self.exactly(action) }
    }

    /// Computes all the lookup hashes of `action`.
    pub fn keys(&self, action: &Action) -> ActionKeys {
        let exact = self.action(action);
        let hold = match action.command() {
            Some(command) if !command.files.is_empty() => {
                self.with_command(action, Some(command.to_json_without_files()))
            }
            _ => exact,
        };
        ActionKeys { exact, hold, twin: self.twin(action) }
    }

    fn twin(&self, action: &Action) -> Option<Digest> {
        if action.is_minted() {
            return Some(self.exactly(action));
        }
        let could_be_minted = action.command().is_none()
            && action.context().is_none()
            && !action.args().get("target_resource_id").is_null();
        could_be_minted.then(|| self.as_minted(action))
    }

    fn exactly(&self, action: &Action) -> Digest {
        self.with_command(action, action.command().map(Command::to_json))
    }

    fn with_command(&self, action: &Action, command: Option<Object>) -> Digest {
        let command = command.map(|command| command.to_string());
        let name = action.name().as_str();
        let args = action.args().canonical();
        let command = command.unwrap_or_default();
        match action.context() {
            Some(context) => self.0.hash(&["action", name, &args, &command, &context.canonical()]),
            None => self.0.hash(&["action", name, &args, &command]),
        }
    }

    fn as_minted(&self, action: &Action) -> Digest {
        self.0.hash(&[
            "mint",
            action.name().as_str(),
            &action.args().without(NON_ACTION_MEMBERS).canonical(),
        ])
    }

    /// The hash that identifies one call: the same agent, call id and action.
    pub fn call(&self, agent: &AgentName, call_id: &str, action: &Digest) -> Digest {
        self.0.hash(&["call", agent.as_str(), call_id, &action.bare()])
    }

    /// The hashes by which to find runs that used the verdict's `once` values, or near ones.
    pub fn once_lookups(&self, name: &ActionName, verdict: &Verdict) -> BTreeSet<Digest> {
        let OnceKeys { exact, folded } = self.once_keys(name, &verdict.once);
        exact.into_iter().chain(folded).collect()
    }

    pub(super) fn once_keys(&self, name: &ActionName, values: &[String]) -> OnceKeys {
        let mut keys = OnceKeys { exact: Vec::new(), folded: Vec::new() };
        for value in values {
            let exact = self.0.hash(&["once", name.as_str(), value]);
            keys.exact.push(exact);
            let folded_name = caseless(name.as_str());
            let folded = fold(value);
            if folded_name != name.as_str() || folded != *value {
                keys.folded.push(self.0.hash(&["once", &folded_name, &folded]));
            }
        }
        keys
    }

    /// Derives a token from the key. `parts` name its purpose and its inputs.
    pub fn token(&self, parts: &[&str]) -> Digest {
        self.0.hash(&[&["token"], parts].concat())
    }

    /// Derives a secret from the key. `parts` name its purpose and its inputs.
    pub fn secret(&self, parts: &[&str]) -> Secret {
        Secret::new(self.0.hash(&[&["secret"], parts].concat()).0)
    }

    /// The key under which one request's secrets are hashed.
    pub(super) fn secret_key(&self, request: &RequestId) -> Secret {
        Secret::new(self.0.hash(&["secrets", request.as_str()]).0)
    }

    /// The secret part of a request's approval link.
    pub(super) fn link(&self, request: &RequestId) -> SignoffId {
        SignoffId::new(self.nonce(&["link", request.as_str()]))
    }

    pub(super) fn nonce(&self, parts: &[&str]) -> [u8; 16] {
        self.token(parts).0.first_chunk().copied().unwrap_or_default()
    }
}

impl KeyedHash for GateKey {
    fn keyed_hash(&self, parts: &[&str]) -> Digest {
        self.token(parts)
    }
}
