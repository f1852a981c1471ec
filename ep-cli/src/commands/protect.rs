//! `ep protect`: runs a command if the gate permits it, and reports the outcome.

use std::path::{Path, PathBuf};
use std::process;
use std::time::Duration;

use ep_client::internal::{Tags, tagged_call};
use ep_client::{
    Client, Code, DelegationId, Error, HandshakeId, Json, Outcome, Permit, RequestView, Status,
};
use serde::Serialize;

use crate::child::{self, RunError};
use crate::output::{CommandResult, Exit, Failure, Output};
use crate::{describe, files, gate, guarded_command, input};

/// The size limit of `--params` and of `--context`. The command gets each in one environment variable, which Linux
/// limits to 128 KiB.
const MAX_PARAMS_BYTES: usize = 100_000;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The name that the policy matches, such as payments.refund
    action: String,
    /// The action's arguments: JSON, or @FILE. The command gets them in EP_PARAMS
    #[arg(long, value_name = "JSON", allow_hyphen_values = true)]
    params: Option<String>,
    /// Facts that your script knows and a model must not choose: a JSON object, or @FILE. They are
    /// signed too, and the command gets them in EP_CONTEXT
    #[arg(long, value_name = "JSON")]
    context: Option<String>,
    /// The agent's name [default: EP_AGENT, or "local"]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// An id for this call, so that repeating it never runs the command again
    #[arg(long, value_name = "ID")]
    call_id: Option<String>,
    /// Act under this delegation, and only within its limits [default: EP_DELEGATION]
    #[arg(long, value_name = "ID")]
    delegation: Option<DelegationId>,
    /// Use up this accepted handshake
    #[arg(long, value_name = "ID")]
    handshake: Option<HandshakeId>,
    /// If a person must sign, wait for the decision instead of exiting with 3
    #[arg(long)]
    wait: bool,
    /// Save the key that `ep verify` needs to compare this request's secret arguments
    #[arg(long, value_name = "FILE")]
    save_secret_key: Option<PathBuf>,
    /// Also sign this file's content and show it to the approver, like a script's. May be repeated
    #[arg(long, value_name = "FILE")]
    bind: Vec<PathBuf>,
    /// The command. Its arguments, its scripts and the current directory are signed too
    #[arg(last = true, required = true, value_name = "CMD")]
    command: Vec<String>,
}

/// The JSON output: a request, and its result in this process.
#[derive(Serialize)]
struct RunReport<'a> {
    #[serde(flatten)]
    request: RequestView,
    code: Option<&'a str>,
    message: &'a str,
}

impl<'a> RunReport<'a> {
    /// Leaves out the request's secret key. If the key were logged next to the hashes, a short
    /// secret could be guessed.
    fn new(request: &RequestView, code: Option<&'a str>, message: &'a str) -> Self {
        let mut request = request.clone();
        request.secret_key = None;
        Self { request, code, message }
    }
}

pub(crate) fn run(args: Args, out: Output) -> CommandResult {
    let action = input::action(&args.action, args.params.as_deref(), args.context.as_deref())?;
    for (option, value) in [("--params", Some(action.args())), ("--context", action.context())] {
        if value.is_some_and(|value| value.to_string().len() > MAX_PARAMS_BYTES) {
            return Err(Failure::usage(format_args!(
                "{option}: a command's are at most {MAX_PARAMS_BYTES} bytes"
            )));
        }
    }
    let action = action.run_as(guarded_command::bind(args.command, &args.bind)?)?;
    // Check the path first, so that a typo does not waste an approval.
    if let Some(path) = &args.save_secret_key {
        files::require_creatable(path)?;
    }
    let client = gate::client(args.agent)?;

    let mut announced = None;
    let tags = Tags {
        call_id: args.call_id,
        delegation: args.delegation,
        handshake: args.handshake,
        ..Tags::default()
    };
    let mut call = tagged_call(&client, tags).on_change(|request| {
        if request.status == Status::Pending && announced != request.refusal {
            announced.clone_from(&request.refusal);
            let text = describe::waiting(request);
            out.result_on_stderr(&RunReport::new(request, Some("pending"), &text), &text);
        }
    });
    if args.wait {
        call = call.wait(Duration::MAX);
    }
    let permit = match call.permit(&action) {
        Ok(permit) => permit,
        Err(error) => return print_not_permitted(&client, error, out),
    };
    match prepare(&permit, args.save_secret_key.as_deref(), &args.bind) {
        Ok(process) => Ok(execute(&client, permit, process, out)),
        Err(failure) => {
            permit.report(Outcome::NotExecuted, None)?;
            Err(failure)
        }
    }
}

/// Prints why the command was not permitted. It did not run, so stdout is free for that answer.
fn print_not_permitted(client: &Client, error: Error, out: Output) -> CommandResult {
    let request = error.request_id().and_then(|id| client.get(id).ok());
    let failure = Failure::from(error);
    match request {
        Some(request) if out.json => {
            out.document(&RunReport::new(&request, Some(&failure.code), &failure.message))?;
        }
        Some(request) if request.status == Status::Pending && failure.exit == Exit::Waiting => {
            out.note(format_args!(
                "{}Once it is signed, run this command again.",
                describe::waiting(&request)
            ));
        }
        _ => return Err(failure),
    }
    Ok(failure.exit)
}

fn execute(client: &Client, permit: Permit, mut process: process::Command, out: Output) -> Exit {
    let mut request = permit.request().clone();
    for approval in &request.approvals {
        let comment = approval
            .comment
            .as_ref()
            .map(|comment| format!(", saying {comment}"))
            .unwrap_or_default();
        out.note(format_args!("ep: signed by {}{comment}", approval.approver));
    }
    if let Some(observed) = &request.observed {
        out.note(format_args!("ep: the gate only observes, and {observed}"));
    }
    if let Some(id) = &request.delegation {
        out.note(format_args!("ep: under the delegation {id}"));
    }
    permit.run().on_lost(move |why| {
        let failure = Failure::from(why.clone());
        out.result_on_stderr(&failure, format_args!("ep: {}: {}", failure.code, failure.message));
    });
    let (outcome, note, exit) = match child::run(&mut process) {
        Ok(status) if status.success() => (Outcome::Succeeded, None, Exit::Yes),
        Ok(status) if status.code().is_some() => {
            (Outcome::Failed, Some(status.to_string()), Exit::CommandFailed)
        }
        Ok(signal) => (Outcome::Unknown, Some(signal.to_string()), Exit::CommandFailed),
        Err(RunError::WaitFailed(error)) => {
            (Outcome::Unknown, Some(error.to_string()), Exit::CommandFailed)
        }
        Err(RunError::NotStarted(error)) => {
            (Outcome::NotExecuted, Some(error.to_string()), Exit::BadInput)
        }
    };

    let id = request.id.clone();
    let action = &request.action;
    let why = note.clone().unwrap_or_default();
    let ending = match outcome {
        Outcome::Succeeded => "the command exited with 0".to_owned(),
        Outcome::NotExecuted => format!("the command could not be started, so nothing ran: {why}"),
        Outcome::Failed | Outcome::Unknown => format!("the command ended with {why}"),
    };
    // The command has run, so a failure to report the outcome does not change the exit status.
    let reported = permit.report(outcome, note.and_then(|note| note.parse().ok()));
    let mut message = match (&reported, outcome) {
        (Err(error), _) => format!(
            "the outcome was not recorded, so {id} will count as unknown ({ending}): {error}"
        ),
        (Ok(()), Outcome::Succeeded) => {
            format!("{action} succeeded; `ep receipt {id}` prints the proof")
        }
        (Ok(()), Outcome::NotExecuted) => ending,
        (Ok(()), _) => {
            format!("{ending}. It may have taken effect; `ep explain {id}` says what to do")
        }
    };
    match &reported {
        Ok(()) => request = client.get(&id).unwrap_or(request),
        Err(_) => request.status = Status::Unknown,
    }
    if let Some(retry) = &request.retried_by {
        message += &format!(
            ". While this process was silent a retry began, as {retry}, so the action may have run twice"
        );
    }
    let code = reported.err().map(|error| error.code());
    out.result_on_stderr(
        &RunReport::new(&request, code.as_deref(), &message),
        format_args!("ep: {message}"),
    );
    exit
}

/// Builds the child process from the permit, so that only what was signed can run.
fn prepare(
    permit: &Permit,
    key_file: Option<&Path>,
    bound: &[PathBuf],
) -> Result<process::Command, Failure> {
    let command = permit.action().command();
    let (program, arguments) = command
        .and_then(|command| command.argv.split_first())
        .ok_or_else(|| Failure::usage("there is no command to run"))?;
    // Read the files again, since they may have changed while the request waited for approval.
    let current =
        guarded_command::bind([std::slice::from_ref(program), arguments].concat(), bound)?;
    if command != Some(&current) {
        let problem = "the command's files have changed since it was asked for, so nothing ran. Run it again, to ask for them as they are now";
        return Err(Failure::new(&Code::ActionMismatch.to_string(), problem));
    }
    if let (Some(path), Some(key)) = (key_file, &permit.request().secret_key) {
        let text = Json::from_serialize(key)?;
        files::create(path, text.as_str().unwrap_or_default(), files::PRIVATE)?;
    }
    let mut process = process::Command::new(program);
    process.args(arguments).env("EP_PARAMS", permit.action().args().to_string());
    process.env("EP_CONTEXT", permit.action().context().map_or("{}".to_owned(), Json::to_string));
    process.env_remove("EP_DATABASE");
    process.env("EP_REQUEST_ID", permit.run().request_id().as_str());
    process.env("EP_IDEMPOTENCY_KEY", permit.run().idempotency_key());
    Ok(process)
}
