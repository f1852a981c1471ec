//! Ties an action to a request, and hides the arguments that the policy calls secret.

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::GateKey;
use crate::base::action::{Action, BoundAction, Command, as_json_text};
use crate::policy::Policy;
use crate::{AgentName, InputError, Json, RequestId, Timestamp};

/// A shorter secret would turn up in commands by chance.
const SHORTEST_RECOGNISED_SECRET: usize = 4;

impl GateKey {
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
        let bare = BoundAction {
            id,
            name: action.name().clone(),
            parameters: None,
            command: None,
            agent: agent.clone(),
            requested_at: now,
        };
        let Some(policy) = policy else { return Ok(bare) };

        let (parameters, hidden) =
            policy.secrets(action.name()).hide(action.args(), &self.secret_key(&bare.id));
        if let Some(command) = action.command() {
            refuse_secret_in_command(hidden, command)?;
        }
        Ok(BoundAction { parameters: Some(parameters), command: action.command().cloned(), ..bare })
    }
}

/// A command is stored and shown in full, so one that holds a secret cannot be taken.
fn refuse_secret_in_command(secrets: Vec<&Json>, command: &Command) -> Result<(), InputError> {
    let mut texts = Vec::new();
    for secret in secrets {
        collect_texts(secret, &mut texts);
    }
    texts.retain(|text| text.len() >= SHORTEST_RECOGNISED_SECRET);
    let finder = AhoCorasick::builder()
        .kind(Some(AhoCorasickKind::NoncontiguousNFA))
        .build(texts)
        .map_err(InputError::caused_by)?;
    let files = command.files.iter().flat_map(|file| file.text.iter().chain([&file.path]));
    let mut shown = command.argv.iter().chain([&command.cwd]).chain(files);
    if shown.any(|text| finder.is_match(text)) {
        return Err(InputError::new(
            "a secret argument is also in the command, its directory or its script, which are stored \
             and shown in full; let the command read it from EP_PARAMS",
        ));
    }
    Ok(())
}

/// Each string and number inside `secret`, and inside any JSON text that it holds.
fn collect_texts(secret: &Json, texts: &mut Vec<String>) {
    match secret {
        Json::Array(items) => items.iter().for_each(|item| collect_texts(item, texts)),
        Json::Object(members) => {
            members.iter().for_each(|(_, member)| collect_texts(member, texts))
        }
        Json::Number(number) => texts.push(number.to_string()),
        Json::String(text) => match as_json_text(text) {
            Some(inner) => collect_texts(&inner, texts),
            None => texts.push(text.to_string()),
        },
        Json::Null | Json::Bool(_) => {}
    }
}
