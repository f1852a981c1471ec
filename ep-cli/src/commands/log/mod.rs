//! `ep log`: lists requests, and exports, audits and erases from the ledger.

mod list;

use std::path::{Path, PathBuf};

use ep_core::api::{Erasable, Erase, GetCheckpoint};
use ep_core::evidence::Pins;
use ep_core::ledger::{Audit, AuditError, Audited, Checkpoint};
use ep_core::{InputError, Json, Remark};
use serde_json::json;

use super::print_change;
use crate::gate::Gate;
use crate::input;
use crate::output::{CommandResult, Exit, Failure, Output};
use crate::terminal::RecoverArgs;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    list: list::ListArgs,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print the ledger as JSON Lines, ending with its signed head
    Export,
    /// Print the ledger's signed head. Keep it elsewhere, to show later that nothing was removed
    Checkpoint,
    /// Permanently remove personal data from the ledger and the store. Hashes are kept, so every
    /// proof stays valid
    Erase {
        /// The id of a request, commit, handshake, delegation, receipt, dispute, report, binding or
        /// claim; or the `seq` of a ledger entry, to erase the whole record that it belongs to
        #[arg(value_name = "ID_OR_SEQ", value_parser = parse_erasable)]
        target: Erasable,
        /// The reason. Recorded in the ledger
        #[arg(long, value_name = "TEXT")]
        reason: Option<Remark>,
        #[command(flatten)]
        recover: RecoverArgs,
    },
    /// Audit an export, offline
    Verify {
        /// The output of `ep log export`, or - for standard input
        file: PathBuf,
        /// The output of `ep pins`
        #[arg(long, value_name = "FILE")]
        pins: PathBuf,
        /// An earlier output of `ep log checkpoint`
        #[arg(long, value_name = "FILE")]
        checkpoint: Option<PathBuf>,
    },
}

fn parse_erasable(text: &str) -> Result<Erasable, InputError> {
    text.parse().map(Erasable::Entry).or_else(|_| Json::from(text).to_typed())
}

pub(crate) fn run(args: Args, out: Output) -> CommandResult {
    match args.command {
        None => list::run(args.list, out),
        Some(_) if args.list != list::ListArgs::default() => {
            Err(Failure::usage("the options of `ep log` do not apply to its subcommands"))
        }
        Some(Command::Export) => {
            Gate::open()?.export().try_for_each(|line| out.json_line(&line?)).map(|()| Exit::Yes)
        }
        Some(Command::Checkpoint) => {
            out.document(&Gate::open()?.call(GetCheckpoint::new())?).map(|()| Exit::Yes)
        }
        Some(Command::Erase { target, reason, recover }) => {
            let change = Gate::open()?
                .call(Erase::new(target).reason(reason).recover(recover.confirmed()?))?;
            print_change(change, "Erased.", out)
        }
        Some(Command::Verify { file, pins, checkpoint }) => {
            verify(&file, &pins, checkpoint.as_deref(), out)
        }
    }
}

fn verify(file: &Path, pins: &Path, checkpoint: Option<&Path>, out: Output) -> CommandResult {
    let pins = input::parse(pins, Pins::parse)?;
    let read_checkpoint =
        |path| input::parse(path, |text| Checkpoint::verify(&Json::parse(text)?, &pins.log_keys()));
    let earlier = checkpoint.map(read_checkpoint).transpose()?;
    let verdict = match audit(file, Audit::new(pins.log_keys(), earlier.as_ref())) {
        Ok(audited) => Ok(audited),
        Err(AuditFailure::Broken(fault)) => Err(fault),
        Err(AuditFailure::Unreadable(error)) => return Err(error.into()),
    };

    let mut text = match &verdict {
        Ok(audited) => format!(
            "Intact: {} entries, in order, under a head that the pinned log key signed.",
            audited.entries
        ),
        Err(Fault { line: Some(line), error }) => format!("NOT intact: line {line}: {error}."),
        Err(Fault { line: None, error }) => format!("NOT intact: {error}."),
    };
    if let Ok(Audited { erased: erased @ 1.., .. }) = &verdict {
        text += &format!("\nErased: the content of {erased} of them, as later entries record.");
    }
    if let Ok(Audited { delegations: count @ 1.., overdrawn, .. }) = &verdict {
        text += &format!(
            "\nDelegations: {count}, and no use went past a cap, a budget, a count or a deadline."
        );
        for id in overdrawn {
            text += &format!(
                "\nOverdrawn: {id}, since a run that had been given back took effect after all."
            );
        }
    }
    match (&earlier, &verdict) {
        (None, _) => {
            text += "\nCompleteness was not checked: to catch a shortened log, pass an earlier --checkpoint."
        }
        (Some(earlier), Ok(_)) => {
            text += &format!(
                "\nComplete: it begins with the {} entries of the checkpoint.",
                earlier.entries()
            )
        }
        (Some(_), Err(_)) => {}
    }
    let audited = verdict.as_ref().ok();
    let fault = verdict.as_ref().err();
    let summary = json!({
        "valid": audited.is_some(),
        "entries": audited.map(|audited| audited.entries),
        "erased": audited.map(|audited| audited.erased),
        "delegations": audited.map(|audited| audited.delegations),
        "overdrawn": audited.map(|audited| &audited.overdrawn),
        "completeness_checked": earlier.is_some(),
        "line": fault.map(|fault| fault.line),
        "message": text,
    });
    out.result(&summary, &text).map(|()| Exit::yes_if(verdict.is_ok()))
}

/// A defect that the audit found in an exported ledger.
struct Fault {
    /// The line at which it was found, or `None` if it was found at the end of the file.
    line: Option<usize>,
    error: AuditError,
}

enum AuditFailure {
    Unreadable(InputError),
    Broken(Fault),
}

fn audit(file: &Path, mut audit: Audit<'_>) -> Result<Audited, AuditFailure> {
    let broken = |line, error| AuditFailure::Broken(Fault { line, error });
    for line in input::lines(file).map_err(AuditFailure::Unreadable)? {
        let (number, text) = line.map_err(AuditFailure::Unreadable)?;
        audit.line(&text).map_err(|error| broken(Some(number), error))?;
    }
    audit.finish().map_err(|error| broken(None, error))
}
