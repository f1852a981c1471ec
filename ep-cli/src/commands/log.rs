use std::path::{Path, PathBuf};

use ep_core::api::{Erasable, Erase, GetCheckpoint};
use ep_core::evidence::Pins;
use ep_core::ledger::{Audit, AuditError, Audited, Checkpoint};
use ep_core::{InputError, Json, Remark};
use serde_json::json;

use super::announce;
use crate::gate::Gate;
use crate::input;
use crate::output::{Answer, Exit, Output};
use crate::terminal::Recover;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print the ledger as JSON Lines, ending with its signed head
    Export,
    /// Print the signed head. Keep it elsewhere, to show later that nothing was removed
    Checkpoint,
    /// Remove personal data from the ledger and the store, for good. Hashes stay, so every proof holds
    Erase {
        /// The id of a request, commit, handshake, delegation, receipt, dispute, report, binding or
        /// claim, or the `seq` of an entry, which stands for all of its record
        #[arg(value_name = "ID_OR_SEQ", value_parser = erasable)]
        target: Erasable,
        /// Why. The ledger keeps this
        #[arg(long, value_name = "TEXT")]
        reason: Option<Remark>,
        #[command(flatten)]
        recover: Recover,
    },
    /// Audit an export, offline
    Verify {
        /// What `ep log export` printed, or - for standard input
        file: PathBuf,
        /// What `ep pins` printed
        #[arg(long, value_name = "FILE")]
        pins: PathBuf,
        /// What `ep log checkpoint` printed at some earlier time
        #[arg(long, value_name = "FILE")]
        checkpoint: Option<PathBuf>,
    },
}

fn erasable(text: &str) -> Result<Erasable, InputError> {
    text.parse().map(Erasable::Entry).or_else(|_| Json::from(text).to_typed())
}

pub(crate) fn run(args: Args, out: Output) -> Answer {
    match args.command {
        None => list(out),
        Some(Command::Export) => {
            Gate::open()?.export().try_for_each(|line| out.json_line(&line?)).map(|()| Exit::Yes)
        }
        Some(Command::Checkpoint) => {
            out.document(&Gate::open()?.call(GetCheckpoint::new())?).map(|()| Exit::Yes)
        }
        Some(Command::Erase { target, reason, recover }) => {
            let change = Gate::open()?
                .call(Erase::new(target).reason(reason).recover(recover.confirmed()?))?;
            announce(change, "Erased.", out)
        }
        Some(Command::Verify { file, pins, checkpoint }) => {
            verify(&file, &pins, checkpoint.as_deref(), out)
        }
    }
}

fn list(out: Output) -> Answer {
    let gate = Gate::open()?;
    let mut requests = gate.requests(false).peekable();
    if requests.peek().is_none() {
        out.note("There have been no requests.");
    }
    for request in requests {
        let request = request?;
        let (time, id, status) = (request.requested_at, &request.id, request.status.to_string());
        out.result(
            &request,
            format_args!("{time}  {id}  {status:12}  {}  ({})", request.action, request.agent),
        )?;
    }
    Ok(Exit::Yes)
}

fn verify(file: &Path, pins: &Path, checkpoint: Option<&Path>, out: Output) -> Answer {
    let pins = input::parse(pins, Pins::parse)?;
    let read_checkpoint =
        |path| input::parse(path, |text| Checkpoint::verify(&Json::parse(text)?, &pins.log_keys()));
    let earlier = checkpoint.map(read_checkpoint).transpose()?;
    let verdict = audit(file, Audit::new(pins.log_keys(), earlier.as_ref()))?;

    let mut text = match &verdict {
        Ok(audited) => format!(
            "Intact: {} entries, in order, under a head that the pinned log key signed.",
            audited.entries
        ),
        Err((Some(line), error)) => format!("NOT intact: line {line}: {error}."),
        Err((None, error)) => format!("NOT intact: {error}."),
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
    let (audited, fault) = (verdict.as_ref().ok(), verdict.as_ref().err());
    let summary = json!({
        "valid": audited.is_some(),
        "entries": audited.map(|audited| audited.entries),
        "erased": audited.map(|audited| audited.erased),
        "delegations": audited.map(|audited| audited.delegations),
        "overdrawn": audited.map(|audited| &audited.overdrawn),
        "completeness_checked": earlier.is_some(),
        "line": fault.map(|(line, _)| line),
        "message": text,
    });
    out.result(&summary, &text).map(|()| Exit::yes_if(verdict.is_ok()))
}

/// A fault in the log, and the line at which it showed.
type Fault = (Option<usize>, AuditError);

fn audit(file: &Path, mut audit: Audit<'_>) -> Result<Result<Audited, Fault>, InputError> {
    for line in input::lines(file)? {
        let (number, text) = line?;
        if let Err(error) = audit.line(&text) {
            return Ok(Err((Some(number), error)));
        }
    }
    Ok(audit.finish().map_err(|error| (None, error)))
}
