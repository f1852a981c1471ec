//! Binds an action to a request, and hides the arguments that the policy or the action marks as secret.

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::GateKey;
use crate::base::action::{Action, BoundAction, Command, Parameters, as_json_text};
use crate::policy::Policy;
use crate::{AgentName, InputError, Json, RequestId, Timestamp};

/// Shorter secrets are not searched for in commands, since they would match by chance.
const SHORTEST_RECOGNISED_SECRET: usize = 4;

impl GateKey {
    /// Binds `action` to the request `id`, and replaces its secret arguments with keyed hashes.
    ///
    /// If the policy is unreadable (`None`), any argument could be secret, so none is kept.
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
            context: None,
            command: None,
            agent: agent.clone(),
            requested_at: now,
        };
        let Some(policy) = policy else { return Ok(bare) };

        let key = self.secret_key(&bare.id);
        let (parameters, mut hidden) = policy.secrets(action.name()).hide(action.args(), &key);
        let parameters =
            parameters.hide_declared(action.args(), action.secrets(), &key, &mut hidden);
        if let Some(command) = action.command() {
            refuse_secret_in_command(hidden, command)?;
        }
        Ok(BoundAction {
            parameters: Some(parameters),
            context: action.context().map(Parameters::plain),
            command: action.command().cloned(),
            ..bare
        })
    }
}

/// Refuses a command that contains a secret, since commands are stored and shown in full.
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

/// Collects each string and number in `secret`, including those in embedded JSON text.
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
