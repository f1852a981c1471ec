//! `ep notify`: manages the receivers that are told of requests' events.

use std::path::Path;

use ep_core::ApproverId;
use ep_core::api::{
    AddReceiver, Address, ListApprovers, ListReceivers, Receiver, ReceiverKind, RemoveReceiver,
    RequestEvent,
};
use serde_json::json;

use crate::gate::Gate;
use crate::input;
use crate::output::{CommandResult, Exit, Failure, Output};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Add a receiver, to which `ep serve` posts requests' events
    Add {
        /// The format of the notifications
        kind: Kind,
        /// The receiver's URL, or - to read it from standard input
        url: String,
        /// Send only these events: pending, escalated, approved, rejected, expired, denied, cancelled,
        /// failed or unknown
        #[arg(long = "event", value_name = "EVENT", value_delimiter = ',', value_parser = parse_event)]
        events: Vec<RequestEvent>,
        /// Send only the events of requests that one of these people may sign
        #[arg(long = "approver", value_name = "ID", value_delimiter = ',')]
        approvers: Vec<ApproverId>,
    },
    /// List the receivers, with what each gets and how delivery to it stands
    List,
    /// Remove a receiver and its undelivered notifications
    Remove {
        /// The receiver's id
        receiver: String,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Kind {
    /// Signed events in the Standard Webhooks format. The secret is printed once
    Webhook,
    /// Messages for an incoming webhook of Slack, or of a compatible service
    Slack,
    /// Messages for phones, through a topic of ntfy
    Ntfy,
}

fn parse_event(text: &str) -> Result<RequestEvent, String> {
    let name = text.strip_prefix("request.").unwrap_or(text);
    let found = RequestEvent::ALL.into_iter().find(|event| short_name(*event) == name);
    found.ok_or_else(|| format!("the events are {}", RequestEvent::ALL.map(short_name).join(", ")))
}

fn short_name(event: RequestEvent) -> String {
    event.to_string().replace("request.", "")
}

pub(crate) fn run(command: Command, out: Output) -> CommandResult {
    let gate = Gate::open()?;
    match command {
        Command::Add { kind, url, events, approvers } => {
            let url: Address = if url == "-" {
                input::parse(Path::new("-"), |text| text.trim().parse())?
            } else {
                url.parse()?
            };
            let kind = match kind {
                Kind::Webhook => ReceiverKind::Webhook,
                Kind::Slack => ReceiverKind::Slack,
                Kind::Ntfy => ReceiverKind::Ntfy,
            };
            let strangers = not_enrolled(&gate, &approvers)?;
            let receiver = AddReceiver::new(kind, url)
                .events(events.into_iter().collect())
                .approvers(approvers.into_iter().collect());
            let added = gate.call(receiver)?;
            for id in strangers {
                out.note(format_args!(
                    "{id} is not enrolled. --approver takes people, not groups."
                ));
            }
            out.note(format_args!(
                "Added {}. Notifications are sent while `ep serve` runs.",
                added.id
            ));
            out.result(&added, added.secret.as_ref().map_or(&added.id, |secret| &secret.0))?;
        }
        Command::List => {
            let receivers = gate.call(ListReceivers::new())?;
            if receivers.is_empty() {
                out.note("Nobody is notified. `ep notify add` names a receiver.");
            }
            for each in receivers {
                out.result(&each, describe(&each))?;
            }
        }
        Command::Remove { receiver } => {
            gate.call(RemoveReceiver::new(receiver))?;
            out.result(&json!({ "status": "done" }), "Removed.")?;
        }
    }
    Ok(Exit::Yes)
}

fn not_enrolled(gate: &Gate, people: &[ApproverId]) -> Result<Vec<ApproverId>, Failure> {
    let keys = if people.is_empty() { Vec::new() } else { gate.call(ListApprovers::new())? };
    let is_enrolled = |id: &ApproverId| keys.iter().any(|key| key.approver == *id);
    Ok(people.iter().filter(|id| !is_enrolled(id)).cloned().collect())
}

/// A line about `receiver`, and more for what it has chosen and for any trouble.
fn describe(receiver: &Receiver) -> String {
    let Receiver { id, origin, undelivered, events, approvers, .. } = receiver;
    let kind = receiver.kind.to_string();
    let mut lines = vec![format!("{id}  {kind:7}  {origin}  {undelivered} undelivered")];
    if *events != receiver.kind.events() {
        let names = Vec::from_iter(events.iter().copied().map(short_name));
        lines.push(format!("only these events: {}", names.join(", ")));
    }
    if !approvers.is_empty() {
        let names = Vec::from_iter(approvers.iter().map(ApproverId::as_str));
        lines.push(format!("only requests for: {}", names.join(", ")));
    }
    lines.extend(
        receiver.last_error.iter().map(|error| format!("the last attempt failed: {error}")),
    );
    lines.extend(receiver.paused_until.map(|until| format!("paused until {until}")));
    lines.extend(receiver.stopped_at.map(|at| {
        format!("STOPPED: it answered 410 Gone at {at}. Remove it, and add one that works")
    }));
    lines.join("\n  ")
}
