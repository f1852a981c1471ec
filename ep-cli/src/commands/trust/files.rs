//! `ep trust check` and `eval`, with the output and error codes of the Trust Transfer Protocol.

use std::io::{self, IsTerminal as _};
use std::path::{Path, PathBuf};

use ep_authority::files;
use ep_core::trust::{
    Attestations, FileSummary, RuntimeDecision, TrustError, TrustErrorCode as Code, TrustFile,
    TrustQuery,
};
use serde::Serialize;

use crate::input;
use crate::output::{CommandResult, Exit, Output};

#[derive(clap::Args)]
pub(crate) struct EvalArgs {
    file: PathBuf,
    /// The subject, as the file names it
    #[arg(long)]
    subject: String,
    /// The time at which to evaluate, with a time zone
    #[arg(long, value_name = "TIME", default_value = "now")]
    at: String,
    /// The issue time to assume for a claim that has none
    #[arg(long, value_name = "TIME")]
    issued_at: Option<String>,
    /// Evaluate this action, also applying scopes, contexts and delegations, as the gate does
    #[arg(long)]
    action: Option<String>,
    /// The action's target
    #[arg(long, requires = "action")]
    resource: Option<String>,
}

#[derive(Serialize)]
struct CheckOutput {
    ok: bool,
    file: String,
    #[serde(flatten)]
    summary: FileSummary,
}

/// A trust error as JSON, with a top-level `code` like every other command's errors.
#[derive(Serialize)]
struct ErrorOutput<'a> {
    code: Code,
    #[serde(flatten)]
    error: &'a TrustError,
}

pub(super) fn check(file: &Path, out: Output) -> CommandResult {
    match read(file) {
        Ok(read) => out
            .document(&CheckOutput {
                ok: true,
                file: file.display().to_string(),
                summary: read.summary(),
            })
            .map(|()| Exit::Yes),
        Err(error) => Ok(fail(&error, out)),
    }
}

pub(super) fn eval(args: &EvalArgs, out: Output) -> CommandResult {
    let time = |text: &str| super::time(text).map_err(|error| Code::SyntaxError.because(error));
    let evaluated = read(&args.file).and_then(|file| {
        let at = time(&args.at)?;
        let issued_at = args.issued_at.as_deref().map(time).transpose()?;
        let question = TrustQuery {
            subject: &args.subject,
            at,
            issued_at,
            action: args.action.as_deref(),
            resource: args.resource.as_deref(),
        };
        file.evaluate(&question, &Attestations::new())
    });
    match evaluated {
        Ok(evaluation) => out
            .document(&evaluation)
            .map(|()| Exit::yes_if(evaluation.decision <= RuntimeDecision::Throttle)),
        Err(error) => Ok(fail(&error, out)),
    }
}

/// Prints `error` on stderr: as text on a terminal, otherwise as JSON. Under `--json`, also prints
/// it on stdout.
pub(crate) fn fail(error: &TrustError, out: Output) -> Exit {
    let failed = ErrorOutput { code: error.code, error };
    Output { json: !io::stderr().is_terminal() }
        .result_on_stderr(&failed, format_args!("ep: {error}"));
    if out.json {
        let _ = out.document(&failed);
    }
    Exit::BadInput
}

fn read(file: &Path) -> Result<TrustFile, TrustError> {
    let text = input::open(file)
        .and_then(|source| files::read_text(source, TrustFile::MAX_BYTES))
        .map_err(|error| {
            let code = if error.kind() == io::ErrorKind::Other {
                Code::SyntaxError
            } else {
                Code::FileNotFound
            };
            code.because(format_args!("{}: {error}", file.display()))
        });
    TrustFile::parse(&text?)
}
