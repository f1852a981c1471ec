//! `ep map preview` and `ep map route`: queries about one action in a map.

use ep_authority::run_probe;
use ep_core::api::{GetOverview, GetTrust, ListRequests};
use ep_core::base::action::Parameters;
use ep_core::base::visible::Quoted;
use ep_core::consequence::{
    self, Candidate, Figure, History, PreviewRequest, ProbeResult, Routing, TrustInputs,
};
use ep_core::gate::Status;
use ep_core::trust::{Attestations, TrustFile, agent_of};
use ep_core::{Action, ActionName, Timestamp};

use super::{MapFile, MapPathArg, describe_probe};
use crate::commands::trust::time;
use crate::describe::FactList;
use crate::gate::Gate;
use crate::input;
use crate::output::{CommandResult, Exit, Failure, Output, print_stderr};

/// The number of recent ledger entries that are searched for a route's failures.
const RECENT_ENTRIES: u64 = 10_000;

#[derive(clap::Args)]
pub(crate) struct PreviewArgs {
    #[command(flatten)]
    query: ActionArgs,
    /// Run the action's probe even if this map is not in force. A probe is a command, so read it
    /// first
    #[arg(long, conflicts_with = "no_probe")]
    probe: bool,
    /// Do not run the action's probe, even if this map is in force
    #[arg(long)]
    no_probe: bool,
}

#[derive(clap::Args)]
pub(crate) struct RouteArgs {
    #[command(flatten)]
    query: ActionArgs,
}

#[derive(clap::Args)]
struct ActionArgs {
    action: ActionName,
    #[command(flatten)]
    map: MapPathArg,
    /// The action's arguments, read as the gate would read them: JSON, or @FILE
    #[arg(long, value_name = "JSON")]
    params: Option<String>,
    /// The amount of money that the action moves
    #[arg(long, allow_negative_numbers = true)]
    amount: Option<Figure>,
    /// The number of records that the action affects
    #[arg(long, allow_negative_numbers = true)]
    records: Option<Figure>,
    /// The action's target
    #[arg(long)]
    target: Option<String>,
    /// The time at which to evaluate, with a time zone
    #[arg(long, value_name = "TIME", default_value = "now", value_parser = time)]
    at: Timestamp,
}

pub(super) fn preview(
    PreviewArgs { query, probe, no_probe }: &PreviewArgs,
    out: Output,
) -> CommandResult {
    let saved = MapFile::read(&query.map.path)?;
    let wanted = if *no_probe { None } else { saved.map.probe(&query.action) };
    let runs_it = wanted.is_some() && (*probe || saved.is_in_force()?);
    if !runs_it && let Some(skipped) = wanted {
        print_stderr(format_args!(
            "Its probe was not run, since this map is not in force. --probe runs {}",
            describe_probe(skipped)
        ));
    }
    let found = query.preview(&saved, runs_it.then_some(out))?;
    let mut facts = FactList::default();
    let sources = found.provenance;
    facts.add("Because", &found.rule);
    facts.add("Undo", if found.reversible { "possible" } else { "NOT possible" });
    facts.add("Records", format_args!("{} ({})", found.records_affected, sources.records_affected));
    facts.add("Amount", format_args!("{} ({})", found.financial_exposure, sources.amount));
    facts.add(
        "Workflows",
        format_args!("{} ({})", found.connected_workflows, sources.connected_workflows),
    );
    facts.add_each("Data", found.data_exposure.as_deref().map(Quoted));
    let systems = found.affected_systems.join(", ");
    if !systems.is_empty() {
        facts.add("Systems", systems);
    }
    facts.add("Identities", found.affected_identities.join(", "));
    facts.add("Paths", found.routes_that_can_reach_it);
    facts.add(
        "Blast",
        format_args!("{} of 100, {}", found.blast_radius.score, found.blast_radius.band),
    );
    if let Some(ProbeResult::Failed(why)) = &found.probe {
        facts.add("WARNING", format_args!("its probe failed, so a gate would ask a person: {why}"));
    }
    if !found.mapped {
        facts.add("WARNING", "it is not in the map, so a gate would ask a person at least");
    }
    facts.add_each("Advice", &found.recommendations);
    out.result(
        &found,
        format_args!(
            "{}{} is {}: it {}\n{facts}",
            example_prefix(found.example),
            found.action,
            found.severity,
            found.label
        ),
    )
    .map(|()| Exit::Yes)
}

pub(super) fn route(RouteArgs { query }: &RouteArgs, out: Output) -> CommandResult {
    let saved = MapFile::read(&query.map.path)?;
    let preview = query.preview(&saved, None)?;
    let file = saved.trust_file()?.map(|(_, file)| file);
    let gate = Gate::open_if_exists()?;
    // An example map's agents are made up, so the gate's records do not apply to them.
    let gate = if saved.map.is_example() { None } else { gate };
    let attestations = match &gate {
        Some(gate) => attestations_for(&preview, file.as_ref(), query.at, gate)?,
        None => Attestations::new(),
    };
    let inputs = TrustInputs {
        now: query.at,
        mapped_at: query.at,
        file: file.as_ref(),
        attestations: &attestations,
    };
    let route_with =
        |history| saved.map.route(&preview, query.target.as_deref(), &inputs, &history);

    // The ledger's history is read only to break a tie between the two best routes.
    let mut routing = route_with(History::new())?;
    if let (Some(gate), [best, second, ..]) = (&gate, routing.admissible.as_slice())
        && best.effective_trust == second.effective_trust
    {
        routing = route_with(history_of(&query.action, gate)?)?;
    }
    out.result(&routing, describe_routing(&routing))
        .map(|()| Exit::yes_if(routing.selected.is_some()))
}

impl ActionArgs {
    /// Previews the action. If `probe_output` is given, runs the action's probe and says so there.
    fn preview(
        &self,
        MapFile { map, folder, .. }: &MapFile,
        probe_output: Option<Output>,
    ) -> Result<consequence::Preview, Failure> {
        let action =
            Action::from_json(self.action.as_str(), input::params(self.params.as_deref())?)?;
        let probed = probe_output.zip(map.probe(&self.action)).map(|(out, probe)| {
            out.note(format_args!("Running its probe, {}", Quoted(&probe.command)));
            run_probe(probe, folder, &action, self.target.as_deref())
        });
        let params = self.params.as_ref().map(|_| Parameters::plain(action.args()));
        let args = params.as_ref().map(Parameters::root);
        Ok(map.preview(&PreviewRequest {
            action: &self.action,
            args,
            amount: self.amount,
            records: self.records,
            probed: probed.as_ref(),
        }))
    }
}

fn attestations_for(
    preview: &consequence::Preview,
    file: Option<&TrustFile>,
    at: Timestamp,
    gate: &Gate,
) -> Result<Attestations, Failure> {
    let fetch = |agent: &String| {
        let name = file
            .and_then(|file| file.claim_holder(agent, preview.action.as_str(), at))
            .unwrap_or(agent_of(agent));
        let trust = gate.call(GetTrust::new(name.parse()?).action(Some(preview.action.clone())))?;
        Ok((name.to_owned(), trust.attestations))
    };
    preview.affected_identities.iter().skip(1).map(fetch).collect()
}

fn history_of(action: &ActionName, gate: &Gate) -> Result<History, Failure> {
    let mut history = History::new();
    let mut next = Some(gate.call(GetOverview::new())?.entries.saturating_sub(RECENT_ENTRIES));
    while let Some(from) = next {
        let page = gate.call(ListRequests::new().from(from))?;
        let ended = page.requests.into_iter().filter(|each| {
            each.action == *action
                && matches!(each.status, Status::Succeeded | Status::Failed | Status::Unknown)
        });
        for request in ended {
            let agents = match request.assessment {
                Some(assessment) => assessment.agents,
                None => vec![request.agent.to_string()],
            };
            let (runs, failures) = history.entry(agents).or_default();
            *runs += 1;
            *failures += u32::from(request.status != Status::Succeeded);
        }
        next = page.next;
    }
    Ok(history)
}

fn describe_routing(routing: &Routing) -> String {
    let line = |path: &Candidate| {
        let is_selected =
            routing.selected.as_ref().is_some_and(|best| best.route_id == path.route_id);
        let verdict = if is_selected {
            "SELECTED"
        } else if path.admissible {
            "admissible"
        } else {
            "rejected"
        };
        let reasons = String::from_iter(
            path.rejections.iter().map(|concern| format!("{:20}{concern}\n", "")),
        );
        format!("{verdict:<12}{:<8}{}\n{reasons}", path.effective_trust, path.route_id)
    };
    let paths =
        routing.admissible.iter().chain(routing.candidates.iter().filter(|path| !path.admissible));
    let person = if routing.requires_approval { ", and a person's signature" } else { "" };
    let none = if routing.candidates.is_empty() { "No agent in the map reaches it." } else { "" };
    format!(
        "{}{} is {}: it needs a trust of {}{person}.\n\n{}{none}",
        example_prefix(routing.example),
        routing.action,
        routing.severity,
        routing.trust_required,
        String::from_iter(paths.map(line))
    )
}

fn example_prefix(is_example: bool) -> &'static str {
    if is_example { "MADE-UP EXAMPLE. " } else { "" }
}
