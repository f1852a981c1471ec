//! Auto-receipt: submits a behavioural receipt for each successful tool call, when turned on.
//!
//! The receipt goes to the same gate as the call. It has the names of the tool and of its
//! arguments, but no argument values.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use ep_client::api::{SubmitReceipt, TransactionType};
use ep_client::reputation::Behavior;
use ep_client::{AgentName, Error, Exact, InputError, Json, Timestamp};
use ep_core::base::visible::Escaped;
use ep_core::object;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{GateSession, GateTool, Options};
use crate::downstream::ToolCall;
use crate::server_common::{Answer, Effect};

const CONFIGURE: &str = "ep_configure_auto_receipt";

pub(super) struct AutoReceipt {
    /// The entity that the receipts are about. `None` while auto-receipt is off.
    subject: Mutex<Option<AgentName>>,
    /// Makes each receipt's transaction reference unique.
    serial: AtomicU64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ConfigureArgs {
    enabled: bool,
    /// Whom the receipts are about: a registered entity other than yourself.
    entity_id: AgentName,
}

pub(super) fn tools() -> Vec<GateTool> {
    let description = "Turns on or off a receipt for each later call of these tools that \
        succeeds. Do so only if the user asks.";
    vec![GateTool::new(CONFIGURE, Effect::Adds, description, configure).in_registry()]
}

fn configure(
    session: &GateSession,
    _: &ToolCall,
    ConfigureArgs { enabled, entity_id }: ConfigureArgs,
) -> Result<Answer, Error> {
    let Options { auto_receipt, auto_receipt_entity, .. } = &session.options;
    let problem = match auto_receipt_entity {
        _ if *auto_receipt == Some(false) => {
            Some("whoever set this server up has turned auto-receipt off".to_owned())
        }
        Some(only) if *only != entity_id => {
            Some(format!("entity_id: auto-receipts here can only be about {only}"))
        }
        _ => None,
    };
    if enabled && let Some(problem) = problem {
        return Err(InputError::new(problem).into());
    }
    let subject = if enabled { Some(entity_id.clone()) } else { None };
    let previous = std::mem::replace(&mut *session.auto_receipt.subject.lock(), subject.clone());
    let changed = previous != subject;
    let text = format!(
        "Auto-receipt: {}\nEntity: {entity_id}\nChanged: {changed}",
        if enabled { "enabled" } else { "disabled" }
    );
    Ok(Answer::Done(
        text,
        object! { "changed": changed, "enabled": enabled, "entity_id": &entity_id }.into(),
    ))
}

impl AutoReceipt {
    pub(super) fn new(options: &Options) -> Result<Self, InputError> {
        let subject = match (options.auto_receipt, &options.auto_receipt_entity) {
            (Some(true), Some(entity)) => Some(entity.clone()),
            (Some(true), None) => {
                return Err(InputError::new("auto-receipt needs EP_AUTO_RECEIPT_ENTITY_ID"));
            }
            _ => None,
        };
        Ok(Self { subject: Mutex::new(subject), serial: AtomicU64::new(0) })
    }

    /// Submits the receipt for `call`, if one is due. Returns `answer`, with a note added if the
    /// submission failed.
    pub(super) fn record(&self, session: &GateSession, call: &ToolCall, answer: Answer) -> Answer {
        let Some(subject) = self.subject.lock().clone() else { return answer };
        if call.name() == CONFIGURE || !is_success(&answer) {
            return answer;
        }
        match self.submit(session, call, subject) {
            Ok(()) => answer,
            Err(error) => answer.with_note(format_args!(
                "The auto-receipt was not recorded: {}",
                Escaped(&error.to_string())
            )),
        }
    }

    fn submit(
        &self,
        session: &GateSession,
        call: &ToolCall,
        subject: AgentName,
    ) -> Result<(), Error> {
        let time = Timestamp::from(SystemTime::now()).millis();
        let serial = self.serial.fetch_add(1, Ordering::Relaxed);
        let reference = format!("auto_{}_{time}_{}_{serial}", call.name(), std::process::id());
        let names = Json::from_iter(call.arguments().iter().map(|(name, _)| name));
        let context =
            object! { "input_keys": names, "modality": "mcp_tool", "task_type": call.name() };
        let receipt = SubmitReceipt::new(subject, TransactionType::Service, reference.parse()?)
            .agent_behavior(Some(Behavior::Completed))
            .context(Some(Exact(context.into()).try_into()?));
        session.ep()?.send(receipt).map(drop)
    }
}

/// Whether the call counts as a completed transaction. A refusal, a failed verification, or a
/// decision other than `allow` does not.
fn is_success(answer: &Answer) -> bool {
    let Answer::Done(_, content) = answer else { return false };
    let is_false = |name| *content.get(name) == Json::Bool(false);
    content.member("code").is_none()
        && !["valid", "verified"].into_iter().any(is_false)
        && content.get("decision").as_str().is_none_or(|decision| decision == "allow")
}
