use std::path::{Path, PathBuf};

use ep_core::evidence::{Demands, Evidence, NotAuthorized, Pins, Report, Statement};
use ep_core::keys::{PublicKey, Secret};
use ep_core::visible::{Escaped, Quoted};
use ep_core::{Action, InputError};
use serde::Serialize;

use crate::describe::{self, Facts};
use crate::input;
use crate::output::{Answer, Exit, Failure, Output};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("trust").required(true))]
pub(crate) struct Args {
    /// Receipts or signed refusals, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The keys that you trust, as `ep pins` printed them
    #[arg(long, value_name = "FILE", group = "trust")]
    pins: Option<PathBuf>,
    /// Trust just this issuer's public key. Trust receipts need --pins
    #[arg(long, group = "trust")]
    key: Option<PublicKey>,
    /// Also ask whether each one authorizes the action of this name
    #[arg(long, value_name = "NAME")]
    action: Option<String>,
    /// That action's arguments: JSON, or @FILE [default: {}]
    #[arg(long, value_name = "JSON", requires = "action", allow_hyphen_values = true)]
    params: Option<String>,
    /// Demand the signatures of this many distinct people
    #[arg(long, value_name = "N", requires = "action", default_value_t = 0)]
    approvals: usize,
    /// Count passkeys only, and demand at least one
    #[arg(long, requires = "action")]
    passkey_only: bool,
    /// What `ep protect --save-secret-key` wrote, to compare secret arguments
    #[arg(long, value_name = "FILE", requires = "action")]
    secret_key: Option<PathBuf>,
    /// Demand that the receipt is for this command. Without it, the command is shown, not compared
    #[arg(last = true, value_name = "CMD", requires = "action")]
    command: Vec<String>,
}

/// The second question: does it authorize this?
struct Question {
    action: Action,
    argv: Vec<String>,
    demands: Demands,
}

#[derive(Serialize)]
struct Verdict<'a> {
    file: &'a str,
    #[serde(flatten)]
    report: &'a Report,
    authorizes: Option<bool>,
    not_authorized_because: Option<String>,
}

pub(crate) fn run(args: Args, out: Output) -> Answer {
    let pins = match &args.pins {
        Some(path) => input::parse(path, Pins::parse)?,
        None => args.key.map(Pins::issuer).unwrap_or_default(),
    };
    let read_secret = |path: PathBuf| input::parse(&path, |text| text.trim().parse::<Secret>());
    let secret_key = args.secret_key.map(read_secret).transpose()?;
    let demands =
        Demands { approvals: args.approvals, passkey_only: args.passkey_only, secret_key };
    let action = args
        .action
        .map(|name| Action::from_json(&name, input::params(args.params.as_deref())?))
        .transpose()?;
    let question = action.map(|action| Question { action, argv: args.command, demands });

    let each = |file: &PathBuf| {
        verify(file, &pins, question.as_ref(), out).unwrap_or_else(|failure| out.fail(&failure))
    };
    Ok(args.files.iter().map(each).max().unwrap_or(Exit::BadInput))
}

fn verify(
    file: &Path,
    pins: &Pins,
    question: Option<&Question>,
    out: Output,
) -> Result<Exit, Failure> {
    let report = input::parse(file, Evidence::parse)?.verify(pins);
    let answer = question.map(|question| question.put_to(&report)).transpose()?;

    let mut facts = report.statement().map(account).unwrap_or_default();
    for check in report.checks() {
        facts.add_each(
            "Failed",
            check.problem.as_ref().map(|problem| format!("{}: {}", check.name, Escaped(problem))),
        );
    }
    let ran_as_command = report.statement().is_some_and(|statement| statement.command.is_some());
    let conclusion = match (question, &answer) {
        (Some(Question { action, argv, .. }), Some(Ok(())))
            if argv.is_empty() && ran_as_command =>
        {
            format!(
                "It authorizes {} with these arguments, run as the command above.",
                action.name()
            )
        }
        (Some(Question { action, .. }), Some(Ok(()))) => {
            format!("It authorizes {} with these arguments.", action.name())
        }
        (Some(Question { action, .. }), Some(Err(why))) => {
            format!("It does NOT authorize {}: {why}.", action.name())
        }
        _ if report.statement().is_some_and(|statement| !statement.grants) => {
            "It authorizes nothing.".to_owned()
        }
        _ => String::new(),
    };

    let file = file.to_string_lossy();
    let authentic = if report.valid() { "an authentic" } else { "NOT an authentic" };
    let verdict = Verdict {
        file: &file,
        report: &report,
        authorizes: answer.as_ref().map(Result::is_ok),
        not_authorized_because: answer.and_then(Result::err).map(|why| why.to_string()),
    };
    out.result(
        &verdict,
        format_args!("{}: {authentic} {}\n{facts}{conclusion}", Escaped(&file), report.format()),
    )?;
    Ok(Exit::yes_if(report.valid() && verdict.authorizes != Some(false)))
}

impl Question {
    /// A verifier is seldom in the directory where the command ran, so that is never compared.
    fn put_to(&self, report: &Report) -> Result<Result<(), NotAuthorized>, InputError> {
        let action = match report.statement().and_then(|statement| statement.command.clone()) {
            Some(command) if self.argv.is_empty() || self.argv == command.argv => {
                self.action.clone().run_as(command)?
            }
            None if !self.argv.is_empty() && report.valid() => {
                return Ok(Err(NotAuthorized::OtherCommand));
            }
            _ => self.action.clone(),
        };
        Ok(report.authorizes_with(&action, &self.demands))
    }
}

/// Who signed what.
fn account(statement: &Statement) -> Facts {
    let mut facts = Facts::default();
    facts.add_each("Action", statement.action.as_deref().map(describe::word));
    facts.add_action(
        statement.parameters.as_ref().map(|parameters| parameters.root()),
        statement.command.as_ref(),
    );
    facts.add_each("Asked by", statement.agent.as_deref().map(describe::word));
    for signer in &statement.approvals {
        let comment = signer
            .comment
            .as_deref()
            .map(|comment| format!(": {}", Quoted(comment)))
            .unwrap_or_default();
        facts.add(
            "Signed by",
            format_args!(
                "{}, with a {}{comment}",
                describe::word(&signer.approver),
                signer.key_class
            ),
        );
    }
    if statement.grants && statement.approvals.is_empty() {
        facts.add("Signed by", "the issuer alone, whose policy allowed it");
    }
    facts.add_each("Reason", statement.reason.as_deref().map(Escaped));
    facts.add_each(if statement.grants { "Consumed" } else { "Dated" }, statement.at);
    facts.add_each("Request", statement.id.as_deref().map(describe::word));
    facts
}
