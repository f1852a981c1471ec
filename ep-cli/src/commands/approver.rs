//! `ep approver`: enrols approvers, and lists and revokes their keys.

use std::io::{self, IsTerminal as _};

use ep_core::ApproverId;
use ep_core::api::{
    AddTerminalKey, Enrolment, GetRedemption, Invite, ListApprovers, RevokeApprover,
};
use ep_core::gate::{ApproverKey, Status};
use serde_json::json;

use super::print_change;
use crate::gate::{Gate, POLL_INTERVAL};
use crate::output::{CommandResult, Exit, Failure, Output};
use crate::terminal::{self, RecoverArgs};
use crate::{describe, terminal_key};

const RS256_NOTE: &str = "`ep verify` accepts the receipts that an RS256 passkey signs, but other \
                          verifiers may take only ES256. Most phones and security keys make ES256 passkeys.";

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Print a one-time link at which a person creates a passkey
    Invite {
        /// Usually an e-mail address. For a guest, guest/ID
        approver: ApproverId,
        /// Serve the link until it is used [default: when the output is a terminal]
        #[arg(long)]
        wait: bool,
        #[command(flatten)]
        recover: RecoverArgs,
    },
    /// Create a passphrase-protected terminal key, for a machine with no browser. Weaker than a
    /// passkey
    Add {
        /// Usually an e-mail address
        approver: ApproverId,
        #[command(flatten)]
        recover: RecoverArgs,
    },
    /// List every key, revoked ones included. `ep pins --guests` has guests' keys
    List,
    /// Revoke a person's keys and their unused approvals
    Revoke {
        /// The approver whose keys to revoke. For a guest, guest/ID
        approver: ApproverId,
        /// Revoke only this key
        #[arg(long, value_name = "KEY_ID")]
        key: Option<String>,
        /// Also invalidate every receipt that the keys signed, for verifiers with up-to-date pins
        #[arg(long)]
        compromised: bool,
    },
}

pub(crate) fn run(command: Command, out: Output) -> CommandResult {
    match command {
        Command::Invite { approver, wait, recover } => {
            invite(approver, wait || io::stdout().is_terminal(), &recover, out)
        }
        Command::Add { approver, recover } => add(approver, &recover, out),
        Command::List => list(&Gate::open()?.call(ListApprovers::new())?, out),
        Command::Revoke { approver, key, compromised } => list(
            &Gate::open()?
                .call(RevokeApprover::new(approver).key_id(key).compromised(compromised))?,
            out,
        ),
    }
}

fn invite(approver: ApproverId, wait: bool, recover: &RecoverArgs, out: Output) -> CommandResult {
    let recover = recover.confirmed()?;
    let gate = Gate::open()?;
    let _pages = gate.serve_pages()?;
    let enrolment = gate.call(Invite::new(approver).recover(recover))?;
    let Enrolment { url, approver, expires_at, needs_signoff, .. } = &enrolment;

    out.note(format_args!(
        "To make a passkey for {approver}, open this link within the hour. It works once."
    ));
    let summary = json!({ "approver": approver, "url": url, "expires_at": expires_at, "needs_signoff": needs_signoff });
    out.result(&summary, url)?;
    if *needs_signoff {
        out.note("The passkey will count once an existing approver has signed for it.");
    }
    if !wait {
        if gate.needs_host()? {
            out.note("If the link does not load, `ep approve` serves it.");
        }
        return Ok(Exit::Yes);
    }
    let key_id = await_enrolment(&gate, &enrolment, out)?;
    let summary = json!({ "approver": approver, "key_id": key_id, "status": "done" });
    out.result(&summary, format_args!("Enrolled a passkey for {approver}: {key_id}"))
        .map(|()| Exit::Yes)
}

/// Waits until the invitation is used and any required signoff is given. Returns the new key's id.
pub(super) fn await_enrolment(
    gate: &Gate,
    enrolment: &Enrolment,
    out: Output,
) -> Result<String, Failure> {
    let redeemed = loop {
        match gate.call(GetRedemption::new(enrolment.token.clone()))? {
            Some(redeemed) => break redeemed,
            None => std::thread::sleep(POLL_INTERVAL),
        }
    };
    if redeemed.is_rs256 {
        out.note(RS256_NOTE);
    }
    if let Some(request) = redeemed.request {
        if request.status == Status::Pending {
            out.note(describe::waiting(&request));
        }
        let request = gate.wait_for_decision(request)?;
        if request.status != Status::Succeeded
            && let Some(refusal) = request.obstacle()
        {
            return Err(refusal.into());
        }
    }
    Ok(redeemed.key_id)
}

fn add(approver: ApproverId, recover: &RecoverArgs, out: Output) -> CommandResult {
    terminal::require("`ep approver add`")?;
    let recover = recover.confirmed()?;
    let gate = Gate::open()?;
    let passphrase = terminal::passphrase(&format!("New passphrase for {approver}: "))?;
    if passphrase.chars().count() < terminal_key::MIN_PASSPHRASE_CHARS {
        return Err(Failure::usage(format_args!(
            "a passphrase is at least {} characters",
            terminal_key::MIN_PASSPHRASE_CHARS
        )));
    }
    if terminal::passphrase("The same passphrase again: ")? != passphrase {
        return Err(Failure::usage("the two passphrases differ, so no key was made"));
    }
    let key = terminal_key::create(&ep_client::internal::home_from_environment()?, &passphrase)?;
    out.note(format_args!("Made the terminal key {}.", key.id()));
    let done = format!("{approver} is enrolled. `ep approve ID` signs a request.");
    print_change(gate.call(AddTerminalKey::new(approver, key).recover(recover))?, &done, out)
}

fn list(keys: &[ApproverKey], out: Output) -> CommandResult {
    if keys.is_empty() {
        out.note("Nobody is enrolled. `ep approver invite EMAIL` enrols a person.");
    }
    let width = keys.iter().map(|key| key.approver.as_str().len()).max().unwrap_or_default();
    for key in keys {
        let (status, since) = match (key.compromised_at, key.revoked_at) {
            (Some(time), _) => ("compromised", time),
            (None, Some(time)) => ("revoked", time),
            (None, None) => ("active", key.enrolled_at),
        };
        let approver = &key.approver;
        let id = &key.id;
        let class = key.class();
        let algorithm = key.public_key.algorithm();
        let summary = json!({ "approver": approver, "key_id": id, "key_class": class, "algorithm": algorithm, "status": status, "since": since });
        let mark = if key.public_key.is_rs256() { "  (RS256)" } else { "" };
        out.result(
            &summary,
            format_args!("{approver:width$}  {id}  {class:12}  {status} since {since}{mark}"),
        )?;
    }
    if keys.iter().any(|key| key.public_key.is_rs256()) {
        out.note(RS256_NOTE);
    }
    Ok(Exit::Yes)
}
