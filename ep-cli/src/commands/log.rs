use std::path::{Path, PathBuf};

use ep_core::evidence::Pins;
use ep_core::ledger::{Audit, AuditError, Audited, Checkpoint};
use ep_core::{InputError, Json};
use serde_json::json;

use super::authority;
use crate::input;
use crate::output::{Answer, Exit, Output};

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

pub(crate) fn run(args: Args, out: Output) -> Answer {
    match args.command {
        None => list(out),
        Some(Command::Export) => authority()?
            .operator()
            .export()?
            .try_for_each(|line| out.json_line(&line?))
            .map(|()| Exit::Yes),
        Some(Command::Checkpoint) => {
            out.document(&authority()?.checkpoint()?.to_json()).map(|()| Exit::Yes)
        }
        Some(Command::Verify { file, pins, checkpoint }) => {
            verify(&file, &pins, checkpoint.as_deref(), out)
        }
    }
}

fn list(out: Output) -> Answer {
    let operator = authority()?.operator();
    let mut requests = operator.requests()?.peekable();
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
        |path| input::parse(path, |text| Checkpoint::verify(&Json::parse(text)?, &pins));
    let earlier = checkpoint.map(read_checkpoint).transpose()?;
    let verdict = audit(file, Audit::new(&pins, earlier.as_ref()))?;

    let mut text = match &verdict {
        Ok(audited) => format!(
            "Intact: {} entries, in order, under a head that the pinned log key signed.",
            audited.entries
        ),
        Err((Some(line), error)) => format!("NOT intact: line {line}: {error}."),
        Err((None, error)) => format!("NOT intact: {error}."),
    };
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
