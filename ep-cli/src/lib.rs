//! Parses and dispatches the `ep` command. The Python and Node packages embed this library.

mod child;
mod commands;
mod describe;
mod files;
mod gate;
mod guarded_command;
mod help;
mod input;
mod output;
mod terminal;
mod terminal_key;

use std::ffi::OsString;
use std::io::IsTerminal as _;

use clap::{CommandFactory as _, FromArgMatches as _, Parser, Subcommand};
use ep_core::trust::TrustErrorCode;

use crate::commands::{
    approve, approver, backup, completions, control, delegate, demo, doctor, key, log, map, mcp,
    notify, policy, protect, registry, replay, requests, serve, text, trust, verify,
};
use crate::output::{CommandResult, Exit, Failure, Output};

/// Stands between an agent and an action that cannot be undone.
///
/// A policy decides, a named person signs the exact action, it runs at most once, and anyone can
/// verify the receipt offline. State lives in EP_HOME, or behind EP_BASE_URL with EP_API_KEY.
#[derive(Parser)]
#[command(
    name = "ep",
    version,
    after_help = "`ep help COMMAND` lists a command's options.\n\n\
                  Exit status: 0 yes, 1 no, 2 usage or input error, 3 waiting for a person, \
                  4 the guarded command ran and failed."
)]
struct Cli {
    /// Print JSON instead of text
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

// Every command must also be listed in `help::GROUPS`.
#[derive(Subcommand)]
enum Command {
    /// Run the whole flow on a real gate, with temporary data
    Demo(demo::Args),
    /// Run a command only if the gate allows it
    Protect(protect::Args),
    /// Guard an MCP server, so that each of its tool calls goes through the gate
    Proxy(Box<mcp::ProxyArgs>),
    /// Offer the gate and the registry to a model, as an MCP server
    Mcp(mcp::McpArgs),
    /// Enrol, list and revoke the people who sign
    #[command(subcommand)]
    Approver(approver::Command),
    /// List the requests that wait for a person
    Pending,
    /// Serve the approvers' pages, or sign one request
    Approve(approve::Args),
    /// Approve many actions with one signature, within limits; list and revoke delegations
    Delegate(Box<delegate::Args>),
    /// Reject a request; the agent gets that answer until the request would have expired
    Reject(control::RejectArgs),
    /// Withdraw a request; the agent may ask again
    Cancel(requests::RequestArg),
    /// Record the real outcome of a run that failed or whose outcome is unknown
    Resolve(control::ResolveArgs),
    /// With a reconciling key, list the runs in doubt, or settle one from the provider's records
    Reconcile(control::ReconcileArgs),
    /// Say whether the gate is frozen, and whether it was restored from a backup
    Status,
    /// End every open request and deny new ones
    Freeze(control::FreezeArgs),
    /// End a freeze
    Unfreeze(terminal::RecoverArgs),
    /// List every request, or export, audit and erase from the ledger
    Log(log::Args),
    /// Explain what happened to a request, why, and what to do next
    Explain(replay::ExplainArgs),
    /// List the events of a request or a run, from the ledger
    Replay(replay::Args),
    /// Record an agent framework's events alongside the gate's decisions
    Observe(replay::ObserveArgs),
    /// Print a request's receipt, or its signed refusal
    Receipt(requests::ReceiptArgs),
    /// Print the public keys that verify this gate's evidence
    Pins(requests::PinsArgs),
    /// Verify evidence offline, with public keys that you trust
    Verify(Box<verify::Args>),
    /// Draft, check, test and apply a policy
    #[command(subcommand)]
    Policy(policy::Command),
    /// Find a project's agents and tools and what they can break, and guard them
    #[command(subcommand)]
    Map(Box<map::Command>),
    /// Check, evaluate and attest agents' trust, which decays over time
    #[command(subcommand)]
    Trust(trust::Command),
    /// Encrypt, store and sign the marked parts of text files
    #[command(subcommand)]
    Text(text::Command),
    /// Check and rate counterparties and software, and settle disputes
    Registry(Box<registry::Args>),
    /// Serve the HTTP API and the approvers' pages, for a team
    Serve(serve::Args),
    /// Create, list, rotate and revoke API keys; rotate the gate's signing keys
    #[command(subcommand)]
    Key(key::Command),
    /// Manage the webhooks, Slack channels and phones that are told of requests
    #[command(subcommand)]
    Notify(notify::Command),
    /// Back up the gate to a folder while it runs. A restored gate starts frozen
    Backup(backup::Args),
    /// Move the gate in EP_HOME, with all its history, to PostgreSQL
    Migrate(serve::MigrateArgs),
    /// Check the home, policy, approvers, server and clock, and say what to do about each fault
    Doctor,
    /// Print a script that completes ep's commands and options in a shell
    Completions(completions::Args),
}

/// Runs the command with `args`, which leave out the program's name, and gives its exit status.
pub fn main(args: Vec<OsString>) -> u8 {
    let Cli { json, command } = match parse(&args) {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() && expects_trust_error_codes(&args) => {
            let error = TrustErrorCode::InvalidArgument.because(error.render());
            return trust::fail(&error, Output { json: asks_for_json(&args) }) as u8;
        }
        Err(error) if error.use_stderr() && asks_for_json(&args) => {
            return Output { json: true }.fail(&Failure::usage(error.render())) as u8;
        }
        Err(error) => {
            let exit = if error.use_stderr() { Exit::BadInput } else { Exit::Yes };
            let _ = error.print();
            return exit as u8;
        }
    };
    // These commands use stdout for MCP messages, so their errors go to stderr even under `--json`.
    let serves_mcp = matches!(
        command,
        Command::Proxy(_) | Command::Mcp(_) | Command::Text(text::Command::Mcp { .. })
    );
    let out = Output { json: json && !serves_mcp };
    run(command, out).unwrap_or_else(|failure| out.fail(&failure)) as u8
}

fn parse(args: &[OsString]) -> Result<Cli, clap::Error> {
    let mut parser = help::with_groups(Cli::command());
    let mut matches = parser.try_get_matches_from_mut(["ep".into()].iter().chain(args))?;
    Cli::from_arg_matches_mut(&mut matches).map_err(|error| error.format(&mut parser))
}

/// Whether `--json` is among the arguments. Used when the command line cannot be parsed.
fn asks_for_json(args: &[OsString]) -> bool {
    args.iter().take_while(|word| *word != "--").any(|word| word == "--json")
}

/// Whether a program, not a person, is running `ep trust`. It expects the error codes of the Trust
/// Transfer Protocol (TTP), even for a usage error.
fn expects_trust_error_codes(args: &[OsString]) -> bool {
    !std::io::stderr().is_terminal()
        && args.iter().find(|word| *word != "--json").is_some_and(|word| word == "trust")
}

fn run(command: Command, out: Output) -> CommandResult {
    match command {
        Command::Demo(args) => demo::run(&args, out),
        Command::Protect(args) => protect::run(args, out),
        Command::Proxy(args) => mcp::proxy(*args),
        Command::Mcp(args) => mcp::serve(args),
        Command::Approver(command) => approver::run(command, out),
        Command::Pending => requests::pending(out),
        Command::Approve(args) => approve::run(args, out),
        Command::Delegate(args) => delegate::run(*args, out),
        Command::Reject(args) => control::reject(args, out),
        Command::Cancel(args) => control::cancel(&args.id, out),
        Command::Resolve(args) => control::resolve(args, out),
        Command::Reconcile(args) => control::reconcile(args, out),
        Command::Status => control::status(out),
        Command::Freeze(args) => control::freeze(args, out),
        Command::Unfreeze(recover) => control::unfreeze(&recover, out),
        Command::Log(args) => log::run(args, out),
        Command::Explain(args) => replay::explain(args, out),
        Command::Replay(args) => replay::run(args, out),
        Command::Observe(args) => replay::observe(args, out),
        Command::Map(command) => map::run(*command, out),
        Command::Trust(command) => trust::run(command, out),
        Command::Text(command) => text::run(command, out),
        Command::Receipt(args) => requests::receipt(&args, out),
        Command::Pins(args) => requests::pins(args, out),
        Command::Verify(args) => verify::run(&args, out),
        Command::Policy(command) => policy::run(command, out),
        Command::Registry(args) => registry::run(*args, out),
        Command::Serve(args) => serve::run(args, out),
        Command::Key(command) => key::run(command, out),
        Command::Notify(command) => notify::run(command, out),
        Command::Backup(args) => backup::run(args, out),
        Command::Migrate(args) => serve::migrate(&args, out),
        Command::Doctor => doctor::run(out),
        Command::Completions(args) => completions::run(&args, Cli::command(), out),
    }
}
