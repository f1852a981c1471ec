//! `ep replay`, `ep explain` and `ep observe`: show and record the events of a run.

use std::path::PathBuf;

use ep_authority::framework_events::Observation;
use ep_core::api::{Exact, Get, GetHistory, GetReplay, Observe, UnverifiedEntry};
use ep_core::evidence::Pins;
use ep_core::gate::RequestView;
use ep_core::gate::replay::{Framework, Replay, RunEvent};
use ep_core::ledger::{Audit, EventKind};
use ep_core::{AgentName, Code, InputError, Json, RequestId};
use ep_display::explain::{self, Explanation};
use serde::Serialize;
use serde_json::json;

use crate::gate::Gate;
use crate::output::{CommandResult, Exit, Failure, Output};
use crate::{describe, input};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A request's id, or the name of an observed run [default: the newest request]
    run: Option<AgentName>,
    /// Show where this other run first differs, and whether it had the same outcome
    #[arg(long, value_name = "RUN", conflicts_with = "fork")]
    compare: Option<AgentName>,
    /// Print a copy of the run that ends with this event. Nothing is stored or run
    #[arg(long, value_name = "EVENT")]
    fork: Option<String>,
    #[command(flatten)]
    source: LedgerSource,
}

#[derive(clap::Args)]
pub(crate) struct ExplainArgs {
    /// A request's id, or an event of --run: e3, or a kind such as EXECUTION_DENIED [default: the last]
    #[arg(value_name = "ID_OR_EVENT")]
    what: Option<String>,
    /// A request's id, or the name of an observed run [default: the newest request]
    #[arg(long)]
    run: Option<AgentName>,
    #[command(flatten)]
    source: LedgerSource,
}

#[derive(clap::Args)]
pub(crate) struct ObserveArgs {
    /// mcp, openai-agents, autogen, claude-agents, langgraph, crewai, semantic-kernel or generic
    framework: Framework,
    /// The framework's events, as JSON Lines
    #[arg(default_value = "-")]
    file: PathBuf,
    /// A name for the run, or the id of one of this agent's requests
    #[arg(long)]
    run: AgentName,
    /// The reporting agent's name [default: EP_AGENT, or "local"]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
}

#[derive(clap::Args)]
struct LedgerSource {
    /// Read the output of `ep log export` instead of the gate. The whole file is audited
    #[arg(long, value_name = "FILE", requires = "pins")]
    log: Option<PathBuf>,
    /// The output of `ep pins`
    #[arg(long, value_name = "FILE", requires = "log")]
    pins: Option<PathBuf>,
}

#[derive(Serialize)]
struct RequestExplanation<'a> {
    #[serde(flatten)]
    request: &'a RequestView,
    #[serde(flatten)]
    explanation: &'a Explanation,
    history: &'a [UnverifiedEntry],
    next: &'a str,
}

pub(crate) fn run(args: Args, out: Output) -> CommandResult {
    let mut replay = args.source.read(args.run)?;
    if let Some(other) = args.compare {
        let found = explain::compare(&replay, &args.source.read(Some(other))?);
        let difference = match &found.first_difference {
            Some(sides) => {
                let lines = sides
                    .iter()
                    .map(|side| side.as_ref().map_or("  (it has ended)\n".to_owned(), event_line));
                format!("They first differ here:\n{}", String::from_iter(lines))
            }
            None => "Their events are the same.\n".to_owned(),
        };
        return out
            .result(&found, format_args!("{difference}Outcomes: {}", found.outcomes.join(", and ")))
            .map(|()| Exit::yes_if(found.same_outcome));
    }
    if let Some(last) = &args.fork {
        replay = replay.fork(last)?;
    }
    let events = String::from_iter(replay.events.iter().map(event_line));
    out.result(
        &replay,
        format_args!(
            "{}  {}\n{events}",
            replay.run_id,
            replay.objective.as_deref().unwrap_or_default()
        ),
    )
    .map(|()| Exit::Yes)
}

pub(crate) fn explain(args: ExplainArgs, out: Output) -> CommandResult {
    let (run, event) = match args.what {
        Some(id) if id.starts_with("tr_") => {
            (Some(id.parse::<RequestId>()?.as_str().parse()?), None)
        }
        event => (args.run, event),
    };
    let replay = args.source.read(run)?;
    if let (Ok(id), None, None) = (replay.run_id.parse(), &event, &args.source.log) {
        return explain_request(id, out);
    }
    let found = explain::explain(&replay, event.as_deref());
    let causes = String::from_iter(found.because.iter().map(event_line));
    let causes = if causes.is_empty() { causes } else { format!("\nBecause\n{causes}") };
    out.result(&found, format_args!("{}\n{causes}{}", found.answer, remedies(&found)))
        .map(|()| Exit::yes_if(found.found))
}

/// Explains one request. It is fetched before its replay, because fetching makes the gate decide it
/// again and so brings the replay up to date.
fn explain_request(id: RequestId, out: Output) -> CommandResult {
    let gate = Gate::open()?;
    let request = gate.call(Get::new(id.clone()))?;
    let history = gate.call(GetHistory::new(id.clone()))?;
    let explanation =
        explain::explain(&gate.call(GetReplay::new().run(Some(id.as_str().parse()?)))?, None);
    let next = describe::next_step(&request);
    let facts = describe::request(&request);
    let steps = String::from_iter(history.iter().map(entry_line));
    let text =
        format!("The request\n{facts}\nWhat happened\n{steps}{}\n{next}", remedies(&explanation));
    out.result(
        &RequestExplanation {
            request: &request,
            explanation: &explanation,
            history: &history,
            next: &next,
        },
        text,
    )
    .map(|()| Exit::Yes)
}

/// Records a framework's events. Each is sent as soon as it is read, so that the ledger has it in
/// time order among the gate's decisions.
pub(crate) fn observe(
    ObserveArgs { framework, file, run, agent }: ObserveArgs,
    out: Output,
) -> CommandResult {
    let ep = crate::gate::client(agent)?;
    let mut count = 0;
    for line in input::lines(&file)? {
        let (number, text) = line?;
        let at_line =
            |error: InputError| error.within(format_args!("{}, line {number}", file.display()));
        let event = Json::parse(&text).map_err(at_line)?;
        if Observation::read(framework, &event).map_err(at_line)?.is_some() {
            count += ep.send(Observe::new(run.clone(), framework, vec![Exact(event)]))?.count;
        }
    }
    out.result(
        &json!({ "run": run, "count": count }),
        format_args!("Recorded {}, as observed.", describe::count(count, "event")),
    )
    .map(|()| Exit::Yes)
}

impl LedgerSource {
    fn read(&self, run: Option<AgentName>) -> Result<Replay, Failure> {
        let Some((log, pins)) = self.log.as_ref().zip(self.pins.as_ref()) else {
            return Ok(Gate::open()?.call(GetReplay::new().run(run))?);
        };
        let pins = input::parse(pins, Pins::parse)?;
        let broken = |error| Failure::new("not_intact", format_args!("{}: {error}", log.display()));
        let mut audit = Audit::new(pins.log_keys(), None);
        let mut id = run.as_ref().map(ToString::to_string).unwrap_or_default();
        let mut entries = Vec::new();
        for line in input::lines(log)? {
            let (_, text) = line?;
            audit.line(&text).map_err(broken)?;
            let entry = Json::parse(&text)?.get("entry").clone();
            if run.is_none() && EventKind::of(&entry) == Some(EventKind::Requested) {
                id = entry.get("request").as_str().unwrap_or_default().to_owned();
                entries.clear();
            }
            if Replay::includes(&id, &entry) {
                entries.push(entry);
            }
            if entries.len() > Replay::MAX_ENTRIES {
                return Err(InputError::new(format!(
                    "the run has more than {} entries",
                    Replay::MAX_ENTRIES
                ))
                .into());
            }
        }
        audit.finish().map_err(broken)?;
        if entries.is_empty() {
            return Err(Code::NotFound.because("the log has no such run").into());
        }
        Ok(Replay::of(&id, &entries))
    }
}

fn event_line(event: &RunEvent) -> String {
    let observed = if event.observed {
        format!("OBSERVED {}, ", describe::quote_if_needed(&event.subject))
    } else {
        String::new()
    };
    format!(
        "  {:<4} {}  {:<21} {observed}{}\n",
        event.id,
        event.at,
        event.event.to_string(),
        event.summary
    )
}

fn remedies(found: &Explanation) -> String {
    let each = String::from_iter(found.would_clear.iter().map(|remedy| format!("  {remedy}\n")));
    if each.is_empty() { each } else { format!("\nWhat would clear it\n{each}") }
}

/// Formats one of a request's ledger entries as a line.
fn entry_line(entry: &UnverifiedEntry) -> String {
    let text = |json: &'_ Json| json.as_str().unwrap_or_default().to_owned();
    let at = text(entry.get("at"));
    let kind = text(entry.get("kind"));
    let detail = match EventKind::of(entry) {
        Some(EventKind::Signed) => format!("by {}", text(entry.get("context").get("approver"))),
        Some(EventKind::ApprovalRevoked) => {
            format!("the key of {} was revoked", text(entry.get("approver")))
        }
        Some(EventKind::Revised) if entry.get("required_approvals").as_u64() == Some(0) => {
            "it no longer needs a signature".to_owned()
        }
        Some(EventKind::Revised) => {
            "the terms changed, so earlier signatures no longer count".to_owned()
        }
        Some(EventKind::Shortened) => {
            format!("the deadline is now {}", text(entry.get("expires_at")))
        }
        Some(EventKind::Escalated) => {
            let people =
                entry.get("escalations").items().iter().flat_map(|it| it.get("to").items());
            format!("to {}", Vec::from_iter(people.map(text)).join(", "))
        }
        Some(EventKind::Outcome) => {
            format!("{} (source: {})", text(entry.get("outcome")), text(entry.get("source")))
        }
        Some(EventKind::Drawn | EventKind::Returned) => {
            let usage = entry.get("delegation");
            format!("{} {}", text(usage.get("id")), text(usage.get("amount")))
        }
        Some(EventKind::Retried) => format!("succeeded as {}", text(entry.get("succeeded_as"))),
        _ => text(entry.get("reason")),
    };
    format!("{}\n", format!("  {at}  {kind:<16}  {detail}").trim_end())
}
