use crate::action::{Action, BoundAction, Parameters};
use crate::keys::Secret;
use crate::policy::{Policy, Verdict};
use crate::visible::Quoted;
use crate::{ActionName, AgentName, Digest, InputError, Json, RequestId, SignoffId, Timestamp};

/// The key behind every hash that the gate looks things up by. Keyed, they confirm no guess at a
/// secret argument. It never changes: `once` values are remembered only as these hashes.
#[derive(Debug, Clone)]
pub struct GateKey(Secret);

impl GateKey {
    /// A shorter secret would turn up in commands by chance.
    const SHORTEST_RECOGNISED_SECRET: usize = 4;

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
        if let Some(path) = secrets.iter().find(|path| {
            path.find(action.args()).into_iter().any(|secret| Self::shows(action, secret))
        }) {
            return Err(InputError::new(format!(
                "the secret {} is also in the command, which is stored and shown in full; \
                 let the command read it from EP_PARAMS",
                Quoted(&path.to_string())
            )));
        }
        let parameters = Parameters::encode(action.args(), &secrets, &self.secret_key(&bare.id));
        Ok(BoundAction { parameters: Some(parameters), command: action.command().cloned(), ..bare })
    }

    fn shows(action: &Action, secret: &Json) -> bool {
        let Some(command) = action.command() else { return false };
        let text = match secret {
            Json::Array(items) => return items.iter().any(|item| Self::shows(action, item)),
            Json::Object(members) => {
                return members.iter().any(|(_, member)| Self::shows(action, member));
            }
            Json::Null | Json::Bool(_) => return false,
            Json::Number(number) => &number.to_string(),
            Json::String(text) => text,
        };
        text.len() >= Self::SHORTEST_RECOGNISED_SECRET
            && command.argv.iter().any(|word| word.contains(text))
    }

    /// Equal for "the same action", whoever asks and whenever.
    pub fn action(&self, action: &Action) -> Digest {
        let command = action.command().map(|command| command.to_json().to_string());
        let (name, args) = (action.name().as_str(), action.args().to_string());
        self.0.hash(&["action", name, &args, &command.unwrap_or_default()])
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

    /// The key under which one request's secrets are hashed.
    pub(super) fn secret_key(&self, request: &RequestId) -> Secret {
        Secret::new(self.0.hash(&["secrets", request.as_str()]).0)
    }

    pub(super) fn link(&self, request: &RequestId) -> SignoffId {
        SignoffId::new(self.nonce(&["link", request.as_str()]))
    }

    pub(super) fn nonce(&self, parts: &[&str]) -> [u8; 16] {
        let mut bytes = self.token(parts).0.into_iter();
        std::array::from_fn(|_| bytes.next().unwrap_or_default())
    }
}
