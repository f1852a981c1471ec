//! A behavioural receipt for each call that went well, if that is asked for. It goes to the same
//! gate as every other call, and names the tool and its arguments but holds none of their values.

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

use super::{Options, Session, Tool};
use crate::downstream::ToolCall;
use crate::serving::{Answer, Effect};

const CONFIGURE: &str = "ep_configure_auto_receipt";

pub(super) struct AutoReceipt {
    /// Whom the receipts are about, while it is on.
    subject: Mutex<Option<AgentName>>,
    serial: AtomicU64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Configure {
    enabled: bool,
    /// Whom the receipts are about: a registered entity other than yourself.
    entity_id: AgentName,
}

pub(super) fn tools() -> Vec<Tool> {
    let about = "Turns on or off a receipt for each later call of these tools that succeeds. Do so only if the user asks.";
    vec![Tool::new((CONFIGURE, Effect::Adds, about), configure).in_the_registry()]
}

fn configure(
    session: &Session,
    _: &ToolCall,
    Configure { enabled, entity_id }: Configure,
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
    if let Some(problem) = problem.filter(|_| enabled) {
        return Err(InputError::new(problem).into());
    }
    let subject = enabled.then(|| entity_id.clone());
    let changed =
        std::mem::replace(&mut *session.auto_receipt.subject.lock(), subject.clone()) != subject;
    let words = format!(
        "Auto-receipt: {}\nEntity: {entity_id}\nChanged: {changed}",
        if enabled { "enabled" } else { "disabled" }
    );
    Ok(Answer::Done(
        words,
        object! { "changed": changed, "enabled": enabled, "entity_id": &entity_id }.into(),
    ))
}

impl AutoReceipt {
    pub(super) fn new(options: &Options) -> Result<Self, InputError> {
        let subject = (options.auto_receipt == Some(true)).then(|| {
            options
                .auto_receipt_entity
                .clone()
                .ok_or_else(|| InputError::new("auto-receipt needs EP_AUTO_RECEIPT_ENTITY_ID"))
        });
        Ok(Self { subject: Mutex::new(subject.transpose()?), serial: AtomicU64::new(0) })
    }

    /// Gives `answer` back, with a line more if its receipt was not taken.
    pub(super) fn record(&self, session: &Session, call: &ToolCall, answer: Answer) -> Answer {
        let subject =
            self.subject.lock().clone().filter(|_| call.name() != CONFIGURE && went_well(&answer));
        match subject.map(|subject| self.submit(session, call, subject)) {
            Some(Err(error)) => answer.and(format_args!(
                "The auto-receipt was not recorded: {}",
                Escaped(&error.to_string())
            )),
            _ => answer,
        }
    }

    fn submit(&self, session: &Session, call: &ToolCall, subject: AgentName) -> Result<(), Error> {
        let (time, serial) = (
            Timestamp::from(SystemTime::now()).millis(),
            self.serial.fetch_add(1, Ordering::Relaxed),
        );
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

/// A refusal, a failed check or a wait for people, is no completed dealing.
fn went_well(answer: &Answer) -> bool {
    let Answer::Done(_, facts) = answer else { return false };
    let is_denied = |name| *facts.get(name) == Json::Bool(false);
    facts.member("code").is_none()
        && !["valid", "verified"].into_iter().any(is_denied)
        && facts.get("decision").as_str().is_none_or(|decision| decision == "allow")
}
