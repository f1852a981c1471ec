//! `ep notify`: manages the receivers that are notified of requests that need approval.

use std::path::Path;

use ep_core::api::{AddReceiver, Address, ListReceivers, ReceiverKind, RemoveReceiver};
use serde_json::json;

use crate::gate::Gate;
use crate::input;
use crate::output::{CommandResult, Exit, Output};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Add a receiver, to which `ep serve` posts each request that needs approval
    Add {
        /// The format of the notifications
        kind: Kind,
        /// The receiver's URL, or - to read it from standard input
        url: String,
    },
    /// List the receivers, with the number of undelivered notifications for each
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
}

pub(crate) fn run(command: Command, out: Output) -> CommandResult {
    let gate = Gate::open()?;
    match command {
        Command::Add { kind, url } => {
            let url: Address = if url == "-" {
                input::parse(Path::new("-"), |text| text.trim().parse())?
            } else {
                url.parse()?
            };
            let kind = match kind {
                Kind::Webhook => ReceiverKind::Webhook,
                Kind::Slack => ReceiverKind::Slack,
            };
            let added = gate.call(AddReceiver::new(kind, url))?;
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
                let kind = if each.kind == ReceiverKind::Slack { "slack" } else { "webhook" };
                out.result(
                    &each,
                    format_args!(
                        "{}  {kind:7}  {}  {} undelivered",
                        each.id, each.origin, each.undelivered
                    ),
                )?;
            }
        }
        Command::Remove { receiver } => {
            gate.call(RemoveReceiver::new(receiver))?;
            out.result(&json!({ "status": "done" }), "Removed.")?;
        }
    }
    Ok(Exit::Yes)
}
