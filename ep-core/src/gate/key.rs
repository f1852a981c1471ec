use aho_corasick::AhoCorasick;

use crate::action::{Action, BoundAction, Command, Parameters};
use crate::keys::Secret;
use crate::policy::{Policy, Verdict};
use crate::{ActionName, AgentName, Digest, InputError, Json, RequestId, SignoffId, Timestamp};

/// A shorter secret would turn up in commands by chance.
const SHORTEST_RECOGNISED_SECRET: usize = 4;

/// The members of a mint that do not describe its action.
const ABOUT_THE_REQUEST: &[&str] = &[
    "display_summary",
    "enforcement_mode",
    "expires_in_sec",
    "mode",
    "policy_id",
    "quorum_policy",
    "risk_flags",
];

/// The key behind every hash that the gate looks things up by. Keyed, they confirm no guess at a
/// secret argument. It never changes: `once` values are remembered only as these hashes.
#[derive(Debug, Clone)]
pub struct GateKey(Secret);

impl GateKey {
    /// Wraps a home's secret.
    pub fn new(secret: Secret) -> Self {
        Self(secret)
    }

    /// Ties `action` to a request, hiding its secrets. With no readable `policy`, nothing says
    /// which arguments those are, so none is kept.
    pub fn bind(
        &self,
        action: &Action,
        agent: &AgentName,
        policy: Option<&Policy>,
        id: RequestId,
        now: Timestamp,
    ) -> Result<BoundAction, InputError> {
        let (name, agent) = (action.name().clone(), agent.clone());
        let bare =
            BoundAction { id, name, parameters: None, command: None, agent, requested_at: now };
        let Some(policy) = policy else { return Ok(bare) };

        let secrets = policy.secrets(action.name());
        let (parameters, hidden) =
            Parameters::encode(action.args(), &secrets, &self.secret_key(&bare.id));
        if let Some(command) = action.command() {
            refuse_if_shown(hidden, command)?;
        }
        Ok(BoundAction { parameters: Some(parameters), command: action.command().cloned(), ..bare })
    }

    /// Equal for "the same action", whoever asks and whenever.
    pub fn action(&self, action: &Action) -> Digest {
        if action.is_minted() { self.as_minted(action) } else { self.exactly(action) }
    }

    /// The key that `action` would have by the other set of routes, if it could come by both.
    pub fn twin(&self, action: &Action) -> Option<Digest> {
        if action.is_minted() {
            return Some(self.exactly(action));
        }
        let could_be_minted =
            action.command().is_none() && !action.args().get("target_resource_id").is_null();
        could_be_minted.then(|| self.as_minted(action))
    }

    fn exactly(&self, action: &Action) -> Digest {
        let command = action.command().map(|command| command.to_json().to_string());
        let (name, args) = (action.name().as_str(), action.args().canonical());
        self.0.hash(&["action", name, &args, &command.unwrap_or_default()])
    }

    fn as_minted(&self, action: &Action) -> Digest {
        self.0.hash(&[
            "mint",
            action.name().as_str(),
            &action.args().without(ABOUT_THE_REQUEST).canonical(),
        ])
    }

    /// Equal for one agent's replays of one call of the same action.
    pub fn call(&self, agent: &AgentName, call_id: &str, action: &Digest) -> Digest {
        self.0.hash(&["call", agent.as_str(), call_id, &action.bare()])
    }

    /// One key for each `once` value in the verdict on an action called `name`.
    pub fn once_values(&self, name: &ActionName, verdict: &Verdict) -> Vec<Digest> {
        verdict.once.iter().map(|value| self.0.hash(&["once", name.as_str(), value])).collect()
    }

    /// A value that only this gate can make, for the purpose that `parts` spell.
    pub fn token(&self, parts: &[&str]) -> Digest {
        self.0.hash(&[&["token"], parts].concat())
    }

    /// A secret that only this gate can make, for the purpose that `parts` spell.
    pub fn secret(&self, parts: &[&str]) -> Secret {
        Secret::new(self.0.hash(&[&["secret"], parts].concat()).0)
    }

    /// The key under which one request's secrets are hashed.
    pub(super) fn secret_key(&self, request: &RequestId) -> Secret {
        Secret::new(self.0.hash(&["secrets", request.as_str()]).0)
    }

    pub(super) fn link(&self, request: &RequestId) -> SignoffId {
        SignoffId::new(self.nonce(&["link", request.as_str()]))
    }

    pub(super) fn nonce(&self, parts: &[&str]) -> [u8; 16] {
        self.token(parts).0.first_chunk().copied().unwrap_or_default()
    }
}

/// A command is stored and shown in full, so one that holds a secret cannot be taken.
fn refuse_if_shown(mut secrets: Vec<&Json>, command: &Command) -> Result<(), InputError> {
    let mut texts = Vec::new();
    while let Some(secret) = secrets.pop() {
        match secret {
            Json::Array(items) => secrets.extend(items),
            Json::Object(members) => secrets.extend(members.iter().map(|(_, member)| member)),
            Json::Number(number) => texts.push(number.to_string()),
            Json::String(text) => texts.push(text.to_string()),
            Json::Null | Json::Bool(_) => {}
        }
    }
    texts.retain(|text| text.len() >= SHORTEST_RECOGNISED_SECRET);
    let finder = AhoCorasick::builder()
        .kind(Some(aho_corasick::AhoCorasickKind::NoncontiguousNFA))
        .build(texts);
    let finder = finder.map_err(InputError::new)?;
    if command.argv.iter().chain([&command.cwd]).any(|word| finder.is_match(word)) {
        return Err(InputError::new(
            "a secret argument is also in the command or its directory, which are stored and \
             shown in full; let the command read it from EP_PARAMS",
        ));
    }
    Ok(())
}
