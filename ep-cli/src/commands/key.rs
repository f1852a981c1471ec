//! `ep key`: manages API keys and the gate's signing keys.

use std::collections::BTreeSet;

use ep_core::AgentName;
use ep_core::api::{
    ApiKey, CreateKey, IssuedKey, ListKeys, Permission, RevokeKey, RotateKey, RotateSigningKeys,
};
use serde_json::json;

use crate::gate::Gate;
use crate::output::{CommandResult, Exit, Output};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Create an API key and print it. It is never shown again
    Create {
        /// The agent's name. All keys with the same name act as one agent
        name: AgentName,
        /// Let the key also administer the gate, with no signoff. Never give such a key to an agent
        #[arg(long)]
        admin: bool,
        /// Let the key read every request, the ledger and the metrics, and do nothing else
        #[arg(long, conflicts_with = "admin")]
        audit: bool,
        /// Limit the key to the registry, like a key from `ep registry register`
        #[arg(long, conflicts_with_all = ["admin", "audit"])]
        registry: bool,
        /// Let the key list and settle runs in doubt where the policy allows it, and do nothing else
        #[arg(long, conflicts_with_all = ["admin", "audit", "registry"])]
        reconcile: bool,
        /// Let the key enrol guests, and do nothing else. It is for an application, never an agent
        #[arg(long, conflicts_with_all = ["admin", "audit", "registry", "reconcile"])]
        guests: bool,
    },
    /// List every API key, revoked ones included
    List,
    /// Replace an API key, and print the new one
    Rotate {
        /// The key's id or name
        key: String,
        /// How long the old key keeps working
        #[arg(long, value_name = "SECONDS", default_value_t = 0)]
        grace: u32,
    },
    /// Revoke an API key, or all keys with one name
    Revoke {
        /// The key's id or name
        key: String,
    },
    /// Replace the keys that sign receipts and checkpoints. `ep pins` still lists the old ones
    RotateSigning {
        /// Also remove every earlier key from the pins. Evidence must then be fetched again
        #[arg(long)]
        compromised: bool,
    },
}

pub(crate) fn run(command: Command, out: Output) -> CommandResult {
    let gate = Gate::open()?;
    match command {
        Command::Create { name, admin, audit, registry, reconcile, guests } => {
            let wanted = [
                (Permission::Rate, registry),
                (Permission::Act, !audit && !registry && !reconcile && !guests),
                (Permission::Guests, guests),
                (Permission::Reconcile, reconcile),
                (Permission::Audit, admin || audit),
                (Permission::Admin, admin),
            ];
            let permissions = BTreeSet::from_iter(
                wanted
                    .into_iter()
                    .filter_map(|(permission, is_wanted)| is_wanted.then_some(permission)),
            );
            show(&gate.call(CreateKey::new(name, permissions))?, out)
        }
        Command::List => list(&gate.call(ListKeys::new())?, out),
        Command::Rotate { key, grace } => {
            show(&gate.call(RotateKey::new(key).grace_seconds(grace))?, out)
        }
        Command::Revoke { key } => list(&gate.call(RevokeKey::new(key))?, out),
        Command::RotateSigning { compromised } => {
            gate.call(RotateSigningKeys::new().compromised(compromised))?;
            out.result(
                &json!({ "status": "done" }),
                "The signing keys are new. Give verifiers the new `ep pins`.",
            )
            .map(|()| Exit::Yes)
        }
    }
}

fn show(IssuedKey { secret, key }: &IssuedKey, out: Output) -> CommandResult {
    out.note(format_args!(
        "This is {}, for {}. Keep it now: it is never shown again.",
        key.id, key.name
    ));
    let summary =
        json!({ "key": secret, "id": key.id, "name": key.name, "permissions": key.permissions });
    out.result(&summary, &secret.0).map(|()| Exit::Yes)
}

fn list(keys: &[ApiKey], out: Output) -> CommandResult {
    if keys.is_empty() {
        out.note("There are no API keys. `ep key create NAME` makes one.");
    }
    let width = keys.iter().map(|key| key.name.as_str().len()).max().unwrap_or_default();
    for key in keys {
        let permissions = Vec::from_iter(key.permissions.iter().map(ToString::to_string)).join(",");
        let state = key.revoked_at.map_or_else(
            || format!("active since {}", key.created_at),
            |time| format!("revoked from {time}"),
        );
        out.result(
            key,
            format_args!("{:width$}  {}  {permissions:15}  {state}", key.name, key.id),
        )?;
    }
    Ok(Exit::Yes)
}
