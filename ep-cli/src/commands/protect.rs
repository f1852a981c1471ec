use std::process;
use std::time::Duration;

use ep_client::{Action, Client, Command, Error, Outcome, Permit, RequestView, Status};
use serde::Serialize;

use crate::child::{self, Mishap};
use crate::output::{Answer, Exit, Failure, Output};
use crate::{describe, input};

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
    /// If a person must sign, wait for the decision instead of exiting with 3
    #[arg(long)]
    wait: bool,
    /// The command. Its words and the current directory are signed too
    #[arg(last = true, required = true, value_name = "CMD")]
    command: Vec<String>,
}

/// A request, and what became of it in this process.
#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    request: &'a RequestView,
    code: Option<String>,
    message: &'a str,
}

pub(crate) fn run(args: Args, out: Output) -> Answer {
    let action = Action::from_json(&args.action, input::params(args.params.as_deref())?)?;
    if action.args().to_string().len() > MAX_PARAMS_BYTES {
        return Err(Failure::usage(format_args!(
            "--params: a command's are at most {MAX_PARAMS_BYTES} bytes"
        )));
    }
    let action = action.run_as(in_this_directory(args.command)?)?;
    let client = args
        .agent
        .into_iter()
        .fold(Client::builder(), |builder, name| builder.agent(name))
        .build()?;

    let mut announced = None;
    let call = args.call_id.into_iter().fold(client.call(), |call, id| call.id(id));
    let call =
        call.wait(if args.wait { Duration::MAX } else { Duration::ZERO }).on_change(|request| {
            if request.status == Status::Pending
                && announced.replace(request.refusal.clone()) != Some(request.refusal.clone())
            {
                out.aside(request, describe::waiting(request));
            }
        });
    match call.permit(&action) {
        Ok(permit) => execute(&client, permit, out),
        Err(error) => withhold(&client, error, out),
    }
}

/// `argv`, to be run where this process is.
pub(crate) fn in_this_directory(argv: Vec<String>) -> Result<Command, Failure> {
    let cwd = std::env::current_dir()
        .map_err(|error| Failure::usage(format_args!("the current directory: {error}")))?;
    let cwd = cwd.into_os_string().into_string();
    Ok(Command {
        argv,
        cwd: cwd.map_err(|_| Failure::usage("the current directory's name is not UTF-8"))?,
    })
}

/// Nothing ran, so stdout is free for the answer.
fn withhold(client: &Client, error: Error, out: Output) -> Answer {
    let request = error.request_id().and_then(|id| client.get(id).ok());
    let failure = Failure::from(error);
    match request {
        Some(request) if out.json => {
            out.document(&Report {
                request: &request,
                code: Some(failure.code),
                message: &failure.message,
            })?;
        }
        Some(request) if failure.exit == Exit::Waiting => {
            out.note(format_args!(
                "{}Once it is signed, run this command again.",
                describe::waiting(&request)
            ));
        }
        _ => return Err(failure),
    }
    Ok(failure.exit)
}

fn execute(client: &Client, permit: Permit, out: Output) -> Answer {
    let mut request = permit.request().clone();
    for approval in &request.approvals {
        let comment = approval
            .comment
            .as_ref()
            .map(|comment| format!(", saying {comment}"))
            .unwrap_or_default();
        out.note(format_args!("ep: signed by {}{comment}", approval.approver));
    }
    let (outcome, note, exit) = match child::run(&mut to_process(&permit)?) {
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
    let mut message = match outcome {
        Outcome::Succeeded => format!("{action} succeeded; `ep receipt {id}` prints the proof"),
        Outcome::NotExecuted => format!("the command could not be started, so nothing ran: {why}"),
        Outcome::Failed | Outcome::Unknown => {
            format!(
                "the command ended with {why}. It may have taken effect; `ep explain {id}` says what to do"
            )
        }
    };
    // The command has run, so its exit status stands whatever happens to the report.
    match permit
        .report(outcome, note.and_then(|note| note.parse().ok()))
        .and_then(|()| client.get(&id))
    {
        Ok(settled) => request = settled,
        Err(error) => {
            message +=
                &format!(". That could not be recorded, so it will count as unknown: {error}")
        }
    }
    out.aside(
        &Report { request: &request, code: None, message: &message },
        format_args!("ep: {message}"),
    );
    Ok(exit)
}

/// Built from the permit, so that only what was signed can run.
fn to_process(permit: &Permit) -> Result<process::Command, Failure> {
    let command = permit.action().command().and_then(|command| command.argv.split_first());
    let (program, arguments) =
        command.ok_or_else(|| Failure::usage("there is no command to run"))?;
    let mut process = process::Command::new(program);
    process.args(arguments).env("EP_PARAMS", permit.action().args().to_string());
    process.env("EP_REQUEST_ID", permit.request().id.as_str());
    Ok(process)
}
