//! `check` and `eval`, whose output and codes are the protocol's own.

use std::io::{self, IsTerminal as _};
use std::path::{Path, PathBuf};

use ep_authority::files;
use ep_core::trust::{
    Attestations, FileSummary, Question, RuntimeDecision, TrustError, TrustErrorCode as Code,
    TrustFile,
};
use serde::Serialize;

use crate::input;
use crate::output::{Answer, Exit, Output};

#[derive(clap::Args)]
pub(crate) struct Eval {
    file: PathBuf,
    /// As the file names it
    #[arg(long)]
    subject: String,
    /// A time with a zone
    #[arg(long, value_name = "TIME", default_value = "now")]
    at: String,
    /// The time of issue of a claim that has none
    #[arg(long, value_name = "TIME")]
    issued_at: Option<String>,
    /// Judge this action, by scopes, contexts and delegations too, as the gate does
    #[arg(long)]
    action: Option<String>,
    /// What it is done to
    #[arg(long, requires = "action")]
    resource: Option<String>,
}

#[derive(Serialize)]
struct Checked {
    ok: bool,
    file: String,
    #[serde(flatten)]
    summary: FileSummary,
}

/// `code` is where every other command has it.
#[derive(Serialize)]
struct Failed<'a> {
    code: Code,
    #[serde(flatten)]
    error: &'a TrustError,
}

pub(super) fn check(file: &Path, out: Output) -> Answer {
    match read(file) {
        Ok(read) => out
            .document(&Checked {
                ok: true,
                file: file.display().to_string(),
                summary: read.summary(),
            })
            .map(|()| Exit::Yes),
        Err(error) => Ok(fail(&error, out)),
    }
}

pub(super) fn eval(args: &Eval, out: Output) -> Answer {
    let time = |text: &str| super::time(text).map_err(|error| Code::SyntaxError.because(error));
    let evaluated = read(&args.file).and_then(|file| {
        let (at, issued_at) = (time(&args.at)?, args.issued_at.as_deref().map(time).transpose()?);
        let question = Question {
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

/// On stderr, in words for a terminal and otherwise as JSON. Under `--json`, on stdout too.
pub(crate) fn fail(error: &TrustError, out: Output) -> Exit {
    let failed = Failed { code: error.code, error };
    Output { json: !io::stderr().is_terminal() }.aside(&failed, format_args!("ep: {error}"));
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
