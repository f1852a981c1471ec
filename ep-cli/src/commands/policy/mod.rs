//! `ep policy`: the subcommands, and showing and testing a policy.

mod change;
mod draft;
mod history;
mod limits;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ep_authority::{random_secret, time_limit};
use ep_core::api::{GetPolicy, GetStanding};
use ep_core::base::visible::Quoted;
use ep_core::gate::GateKey;
use ep_core::policy::{Decision, LoadedTally, Policy, Standings, Tally, Verdict};
use ep_core::{Action, AgentName, InputError, Json, RequestId, Timestamp, object};
use serde::Deserialize;
use serde_json::json;

use crate::describe::{self, FactList};
use crate::gate::Gate;
use crate::output::{CommandResult, Exit, Failure, Output};
use crate::{files, input};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Draft a policy for you to review, from an MCP server's tools or from the gate's history
    Draft(Box<draft::Args>),
    /// Print the policy in force, and say if a new version waits for signatures
    Show,
    /// Run the checks of `apply` on a policy, without changing anything
    Check {
        /// The policy file [default: the policy in force]
        file: Option<PathBuf>,
        /// Allow the policy to drop deny and signoff rules, or to loosen the default
        #[arg(long, requires = "file")]
        replace: bool,
    },
    /// Show a policy's decision for an action, run a file of test cases, or replay the gate's history. No request is made
    Test(TestArgs),
    /// Show what is left of each limit
    Limits(limits::Args),
    /// Append a file's rules, such as a draft's, to the policy in force
    Add(change::Args),
    /// Replace the whole policy, and say what changes
    Apply(change::Args),
}

#[derive(clap::Args)]
pub(crate) struct TestArgs {
    /// The action's name. The exit status is 0 for allow, 1 for deny and 3 for signoff
    #[arg(required_unless_present_any = ["cases", "history", "since"])]
    action: Option<String>,
    /// The action's arguments: JSON, or @FILE
    #[arg(long, value_name = "JSON", allow_hyphen_values = true)]
    params: Option<String>,
    /// The action's context: a JSON object, or @FILE
    #[arg(long, value_name = "JSON")]
    context: Option<String>,
    /// The agent's name. --history ignores it, and replays every agent's requests
    #[arg(long, value_name = "NAME", env = "EP_AGENT", default_value = "local", value_parser = agent_or_local)]
    agent: AgentName,
    /// JSON Lines of {"action", "params", "context", "agent", "expect"}. The exit status is 1 if any differs
    #[arg(long, value_name = "FILE", conflicts_with_all = ["action", "params", "context", "command"])]
    cases: Option<PathBuf>,
    /// Replay the gate's requests, and list each whose decision would change. The exit status is 1 if any would
    #[arg(long, conflicts_with_all = ["action", "params", "context", "command", "cases", "at"])]
    history: bool,
    /// With --history, judge only requests from this time on: a date, an instant, or a time ago such as 7d
    #[arg(long, value_name = "TIME", requires = "history", conflicts_with_all = ["action", "cases"], value_parser = input::start_time)]
    since: Option<Timestamp>,
    /// The policy file [default: the policy in force]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// The time that conditions see as `now`, such as 2030-01-31T09:30:00Z [default: the present]
    #[arg(long, value_name = "TIME")]
    at: Option<Timestamp>,
    /// A file to bind, as `ep protect` would
    #[arg(long, value_name = "FILE", requires = "command")]
    bind: Vec<PathBuf>,
    /// The command, as `ep protect` would be given it
    #[arg(last = true, value_name = "CMD")]
    command: Vec<String>,
}

/// One line of the `--cases` file.
struct TestCase {
    action: Action,
    agent: Option<AgentName>,
    expect: Decision,
}

impl TestCase {
    /// Parses a line. `params` and `context` bypass serde, which would round their numbers.
    fn parse(line: &str) -> Result<Self, InputError> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Rest {
            action: String,
            agent: Option<AgentName>,
            expect: Decision,
        }
        let Json::Object(case) = Json::parse(line)? else {
            return Err(InputError::new("a case is a JSON object"));
        };
        let params = case.get("params").cloned().unwrap_or(object! {}.into());
        let context = case.get("context").cloned().unwrap_or(object! {}.into());
        let rest = Json::from(case.without("params").without("context"));
        let Rest { action, agent, expect } = rest.to_typed()?;
        Ok(Self {
            action: Action::from_json(&action, params)?.with_context(context)?,
            agent,
            expect,
        })
    }
}

pub(crate) fn run(command: Command, out: Output) -> CommandResult {
    match command {
        Command::Limits(args) => limits::run(args, out),
        Command::Draft(args) => draft::run(*args, out),
        Command::Show => show(out),
        Command::Check { file: Some(file), replace } => change::check(&file, replace, out),
        Command::Check { file: None, .. } => change::check_in_force(out),
        Command::Test(test) if test.history => {
            history::run(&load(test.policy.as_deref())?, test.since, out)
        }
        Command::Test(test) => match &test.cases {
            Some(cases) => {
                run_cases(&load(test.policy.as_deref())?, cases, &test.agent, test.at, out)
            }
            None => test_action(test, out),
        },
        Command::Add(args) => change::add(&args, out),
        Command::Apply(args) => change::apply(&args, out),
    }
}

fn show(out: Output) -> CommandResult {
    let policy = Gate::open()?.call(GetPolicy::new())?;
    if out.json {
        out.document(&policy)?;
    } else if policy.text.is_empty() {
        out.note("There is no policy yet, so every action needs one approver.");
    } else {
        out.file(&policy.text)?;
    }
    if let Some(request) = &policy.pending {
        let page = request.url.as_ref().map(|url| format!(", at {url}")).unwrap_or_default();
        out.note(format_args!(
            "A new version is not in force yet. It waits for signatures as {}{page}",
            request.id
        ));
    }
    if let Some(notice) = &policy.notice {
        out.note(notice);
    }
    Ok(Exit::Yes)
}

/// Writes the policy that `draft` returns to a new file. `draft` is not called if `path` exists.
pub(super) fn write_draft(
    path: &Path,
    draft: impl FnOnce() -> Result<String, Failure>,
    out: Output,
) -> CommandResult {
    files::require_creatable(path)?;
    let text = draft()?;
    let rules = Policy::parse(&text)?.rule_count();
    files::create(path, &text, files::ORDINARY)?;
    let file = path.display();
    let count = describe::count(rules, "rule");
    let message =
        format_args!("Wrote {count} to {file}. Read them. Then run `ep policy add {file}`.");
    out.result(&json!({ "file": file.to_string(), "rules": rules }), message).map(|()| Exit::Yes)
}

/// Parses `--agent`. An empty `EP_AGENT` counts as unset.
fn agent_or_local(name: &str) -> Result<AgentName, ep_core::InputError> {
    if name.is_empty() { "local" } else { name }.parse()
}

fn load(file: Option<&Path>) -> Result<Policy, Failure> {
    match file {
        Some(file) => Ok(input::parse(file, Policy::parse)?),
        None => Ok(Policy::parse(&Gate::open()?.call(GetPolicy::new())?.text)?),
    }
}

fn test_action(test: TestArgs, out: Output) -> CommandResult {
    let mut action = input::action(
        &test.action.unwrap_or_default(),
        test.params.as_deref(),
        test.context.as_deref(),
    )?;
    if !test.command.is_empty() {
        action = action.run_as(crate::guarded_command::bind(test.command, &test.bind)?)?;
    }
    let verdict = decide(&load(test.policy.as_deref())?, &action, &test.agent, test.at)?;
    let Verdict { decision, findings, requirements, expires, repeatable, once, .. } = &verdict;

    let mut facts = FactList::default();
    facts.add_each("Policy", findings);
    facts.add_each("Must sign", requirements);
    if *decision == Decision::Signoff {
        facts.add("Within", describe::duration(*expires));
    }
    facts.add_each("Once per", once.iter().map(|value| Quoted(value)));
    let summary = json!({
        "decision": decision,
        "rules": findings,
        "requirements": requirements,
        "once": once,
        "repeatable": repeatable,
    });
    out.result(&summary, format_args!("{decision}\n{facts}"))?;
    Ok(match decision {
        Decision::Allow => Exit::Yes,
        Decision::Signoff => Exit::Waiting,
        Decision::Deny => Exit::No,
    })
}

fn run_cases(
    policy: &Policy,
    file: &Path,
    default_agent: &AgentName,
    at: Option<Timestamp>,
    out: Output,
) -> CommandResult {
    let mut total = 0;
    let mut failed = 0;
    for line in input::lines(file)? {
        let (number, text) = line?;
        let at_line =
            |error: InputError| error.within(format_args!("{}, line {number}", file.display()));
        let TestCase { action, agent, expect } = TestCase::parse(&text).map_err(at_line)?;
        let decision =
            decide(policy, &action, agent.as_ref().unwrap_or(default_agent), at)?.decision;
        total += 1;
        failed += usize::from(decision != expect);

        let summary = json!({ "line": number, "action": action.name(), "decision": decision, "passed": decision == expect });
        let result =
            if decision == expect { "ok".to_owned() } else { format!("FAILED, expected {expect}") };
        out.result(
            &summary,
            format_args!("line {number}: {} gets {decision}: {result}", action.name()),
        )?;
    }
    if total == 0 {
        return Err(InputError::new("there are no cases").within(file.display()).into());
    }
    out.text(format_args!(
        "{} of {} as expected.",
        total - failed,
        describe::count(total, "case")
    ))?;
    Ok(Exit::yes_if(failed == 0))
}

/// Decides `action` under `policy`. It is first bound as the gate would bind it, with secret
/// arguments hidden, using a temporary key and request id. Its limits are taken to be unused.
fn decide(
    policy: &Policy,
    action: &Action,
    agent: &AgentName,
    at: Option<Timestamp>,
) -> Result<Verdict, Failure> {
    let time = at.unwrap_or_else(|| SystemTime::now().into());
    let bound = GateKey::new(random_secret()?).bind(
        action,
        agent,
        Some(policy),
        RequestId::new(time, [0; 10]),
        time,
    )?;
    let mut standings = Standings::new();
    for name in policy.counterparties(&bound, time, &time_limit()) {
        standings.insert(name.clone(), Gate::open()?.call(GetStanding::new(name))?);
    }
    let verdict = policy.decide(&bound, &standings, time, &time_limit());
    let unused = verdict.limits.iter().map(|claim| Tally::new(claim.limit.window, time));
    let uses = verdict.check_limits(&Vec::from_iter(unused.map(LoadedTally::Found)), time);
    Ok(verdict.past_limits(&uses).unwrap_or(verdict))
}
