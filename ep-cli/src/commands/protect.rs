use std::path::{Path, PathBuf};
use std::process;
use std::time::Duration;

use ep_client::internal::{Tags, tagged_call};
use ep_client::{
    Action, Client, Code, DelegationId, Error, HandshakeId, Json, Outcome, Permit, RequestView,
    Status,
};
use serde::Serialize;

use crate::child::{self, Mishap};
use crate::output::{Answer, Exit, Failure, Output};
use crate::{command, describe, files, gate, input};

/// They reach the command in one environment variable, and Linux bounds that at 128 KiB.
const MAX_PARAMS_BYTES: usize = 100_000;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The name that the policy matches, such as payments.refund
    action: String,
    /// The action's arguments: JSON, or @FILE. The command gets them in EP_PARAMS
    #[arg(long, value_name = "JSON", allow_hyphen_values = true)]
    params: Option<String>,
    /// Who asks [default: EP_AGENT, or "local"]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Names this call, so that a replay of it never runs again
    #[arg(long, value_name = "ID")]
    call_id: Option<String>,
    /// Act under this delegation, and be held to it [default: EP_DELEGATION]
    #[arg(long, value_name = "ID")]
    delegation: Option<DelegationId>,
    /// Spend this accepted handshake
    #[arg(long, value_name = "ID")]
    handshake: Option<HandshakeId>,
    /// If a person must sign, wait for the decision instead of exiting with 3
    #[arg(long)]
    wait: bool,
    /// Write the key with which `ep verify` can compare this request's secret arguments
    #[arg(long, value_name = "FILE")]
    save_secret_key: Option<PathBuf>,
    /// Sign and show this file's content too, as a script's is. May be repeated
    #[arg(long, value_name = "FILE")]
    bind: Vec<PathBuf>,
    /// The command. Its words, its script and the current directory are signed too
    #[arg(last = true, required = true, value_name = "CMD")]
    command: Vec<String>,
}

/// A request, and what became of it in this process.
#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    request: RequestView,
    code: Option<&'a str>,
    message: &'a str,
}

impl<'a> Report<'a> {
    /// With its key in a log beside it, a short secret's hash could be guessed.
    fn new(request: &RequestView, code: Option<&'a str>, message: &'a str) -> Self {
        let mut request = request.clone();
        request.secret_key = None;
        Self { request, code, message }
    }
}

pub(crate) fn run(args: Args, out: Output) -> Answer {
    let action = Action::from_json(&args.action, input::params(args.params.as_deref())?)?;
    if action.args().to_string().len() > MAX_PARAMS_BYTES {
        return Err(Failure::usage(format_args!(
            "--params: a command's are at most {MAX_PARAMS_BYTES} bytes"
        )));
    }
    let action = action.run_as(command::bind(args.command, &args.bind)?)?;
    // A mistyped path must cost no approval.
    args.save_secret_key.as_deref().map(files::require_creatable).transpose()?;
    let client = gate::client(args.agent)?;

    let mut announced = None;
    let tags = Tags {
        call_id: args.call_id,
        delegation: args.delegation,
        handshake: args.handshake,
        note: None,
    };
    let mut call = tagged_call(&client, tags).on_change(|request| {
        if request.status == Status::Pending && announced != request.refusal {
            announced.clone_from(&request.refusal);
            let text = describe::waiting(request);
            out.aside(&Report::new(request, Some("pending"), &text), &text);
        }
    });
    if args.wait {
        call = call.wait(Duration::MAX);
    }
    let permit = match call.permit(&action) {
        Ok(permit) => permit,
        Err(error) => return withhold(&client, error, out),
    };
    match prepare(&permit, args.save_secret_key.as_deref(), &args.bind) {
        Ok(process) => Ok(execute(&client, permit, process, out)),
        Err(failure) => {
            permit.report(Outcome::NotExecuted, None).map_err(Failure::from).and(Err(failure))
        }
    }
}

/// Nothing ran, so stdout is free for the answer.
fn withhold(client: &Client, error: Error, out: Output) -> Answer {
    let request = error.request_id().and_then(|id| client.get(id).ok());
    let failure = Failure::from(error);
    match request {
        Some(request) if out.json => {
            out.document(&Report::new(&request, Some(&failure.code), &failure.message))?;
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
    if let Some(id) = &request.delegation {
        out.note(format_args!("ep: under the delegation {id}"));
    }
    permit.run().on_lost(move |why| {
        let failure = Failure::from(why.clone());
        out.aside(&failure, format_args!("ep: {}: {}", failure.code, failure.message));
    });
    let (outcome, note, exit) = match child::run(&mut process) {
        Ok(status) if status.success() => (Outcome::Succeeded, None, Exit::Yes),
        Ok(status) if status.code().is_some() => {
            (Outcome::Failed, Some(status.to_string()), Exit::CommandFailed)
        }
        Ok(signal) => (Outcome::Unknown, Some(signal.to_string()), Exit::CommandFailed),
        Err(Mishap::Lost(error)) => {
            (Outcome::Unknown, Some(error.to_string()), Exit::CommandFailed)
        }
        Err(Mishap::NotStarted(error)) => {
            (Outcome::NotExecuted, Some(error.to_string()), Exit::BadInput)
        }
    };

    let (id, action, why) = (request.id.clone(), &request.action, note.clone().unwrap_or_default());
    let ending = match outcome {
        Outcome::Succeeded => "the command exited with 0".to_owned(),
        Outcome::NotExecuted => format!("the command could not be started, so nothing ran: {why}"),
        Outcome::Failed | Outcome::Unknown => format!("the command ended with {why}"),
    };
    // The command has run, so its exit status stands whatever happens to the report.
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
    out.aside(&Report::new(&request, code.as_deref(), &message), format_args!("ep: {message}"));
    exit
}

/// Built from the permit, so that only what was signed can run.
fn prepare(
    permit: &Permit,
    key_file: Option<&Path>,
    bound: &[PathBuf],
) -> Result<process::Command, Failure> {
    let command = permit.action().command();
    let (program, arguments) = (command.and_then(|command| command.argv.split_first()))
        .ok_or_else(|| Failure::usage("there is no command to run"))?;
    // The files were read before the wait, which may have been long.
    let now = command::bind([std::slice::from_ref(program), arguments].concat(), bound)?;
    if command != Some(&now) {
        let problem = "the command's files have changed since it was asked for, so nothing ran. Run it again, to ask for them as they are now";
        return Err(Failure::new(&Code::ActionMismatch.to_string(), problem));
    }
    if let (Some(path), Some(key)) = (key_file, &permit.request().secret_key) {
        let text = Json::from_serialize(key)?;
        files::create(path, text.as_str().unwrap_or_default(), files::PRIVATE)?;
    }
    let mut process = process::Command::new(program);
    process.args(arguments).env("EP_PARAMS", permit.action().args().to_string());
    process.env_remove("EP_DATABASE");
    process.env("EP_REQUEST_ID", permit.run().request_id().as_str());
    process.env("EP_IDEMPOTENCY_KEY", permit.run().idempotency_key());
    Ok(process)
}
