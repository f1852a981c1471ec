//! `preview` and `route`.

use ep_authority::run_probe;
use ep_core::api::{GetOverview, GetTrust, ListRequests};
use ep_core::base::action::Parameters;
use ep_core::base::visible::Quoted;
use ep_core::consequence::{
    self, Candidate, Figure, History, Inquiry, Probed, Routing, TrustInputs,
};
use ep_core::gate::Status;
use ep_core::trust::{Attestations, TrustFile, agent_of};
use ep_core::{Action, ActionName, Timestamp};

use super::{Location, Saved, describe_probe};
use crate::commands::trust::time;
use crate::describe::Facts;
use crate::gate::Gate;
use crate::input;
use crate::output::{Answer, Exit, Failure, Output, tell};

/// How far back in the ledger a path's failures count.
const RECENT_ENTRIES: u64 = 10_000;

#[derive(clap::Args)]
pub(crate) struct Preview {
    #[command(flatten)]
    question: Question,
    /// Run the action's probe, though this map is not the one in force. It is a command, so read it first
    #[arg(long, conflicts_with = "no_probe")]
    probe: bool,
    /// Do not run the action's probe, though this map is in force
    #[arg(long)]
    no_probe: bool,
}

#[derive(clap::Args)]
pub(crate) struct Route {
    #[command(flatten)]
    question: Question,
}

#[derive(clap::Args)]
struct Question {
    action: ActionName,
    #[command(flatten)]
    map: Location,
    /// Its arguments, read as the gate would: JSON, or @FILE
    #[arg(long, value_name = "JSON")]
    params: Option<String>,
    /// The amount that it moves
    #[arg(long, allow_negative_numbers = true)]
    amount: Option<Figure>,
    /// How many records it touches
    #[arg(long, allow_negative_numbers = true)]
    records: Option<Figure>,
    /// What it is done to
    #[arg(long)]
    target: Option<String>,
    /// A time with a zone
    #[arg(long, value_name = "TIME", default_value = "now", value_parser = time)]
    at: Timestamp,
}

pub(super) fn preview(Preview { question, probe, no_probe }: &Preview, out: Output) -> Answer {
    let saved = Saved::read(&question.map.path)?;
    let wanted = saved.map.probe(&question.action).filter(|_| !no_probe);
    let runs_it = wanted.is_some() && (*probe || saved.is_in_force()?);
    if let Some(skipped) = wanted.filter(|_| !runs_it) {
        tell(format_args!(
            "Its probe was not run, since this map is not in force. --probe runs {}",
            describe_probe(skipped)
        ));
    }
    let found = question.preview(&saved, runs_it.then_some(out))?;
    let (mut facts, sources) = (Facts::default(), found.provenance);
    facts.add("Because", &found.rule);
    facts.add("Undo", if found.reversible { "possible" } else { "NOT possible" });
    facts.add("Records", format_args!("{} ({})", found.records_affected, sources.records_affected));
    facts.add("Amount", format_args!("{} ({})", found.financial_exposure, sources.amount));
    facts.add(
        "Workflows",
        format_args!("{} ({})", found.connected_workflows, sources.connected_workflows),
    );
    facts.add_each("Data", found.data_exposure.as_deref().map(Quoted));
    facts
        .add_each("Systems", Some(found.affected_systems.join(", ")).filter(|all| !all.is_empty()));
    facts.add("Identities", found.affected_identities.join(", "));
    facts.add("Paths", found.routes_that_can_reach_it);
    facts.add(
        "Blast",
        format_args!("{} of 100, {}", found.blast_radius.score, found.blast_radius.band),
    );
    if let Some(Probed::Failed(why)) = &found.probe {
        facts.add("WARNING", format_args!("its probe failed, so a gate would ask a person: {why}"));
    }
    facts.add_each(
        "WARNING",
        (!found.mapped).then_some("it is not in the map, so a gate would ask a person at least"),
    );
    facts.add_each("Advice", &found.recommendations);
    out.result(
        &found,
        format_args!(
            "{}{} is {}: it {}\n{facts}",
            label(found.example),
            found.action,
            found.severity,
            found.label
        ),
    )
    .map(|()| Exit::Yes)
}

pub(super) fn route(Route { question }: &Route, out: Output) -> Answer {
    let saved = Saved::read(&question.map.path)?;
    let (preview, file) =
        (question.preview(&saved, None)?, saved.trust_file()?.map(|(_, file)| file));
    let gate = Gate::open_if_there()?.filter(|_| !saved.map.is_example());
    let vouches = gate
        .as_ref()
        .map(|gate| vouches_for(&preview, file.as_ref(), question.at, gate))
        .transpose()?
        .unwrap_or_default();
    let footings = TrustInputs {
        now: question.at,
        mapped_at: question.at,
        file: file.as_ref(),
        vouches: &vouches,
    };
    let judge =
        |history| saved.map.route(&preview, question.target.as_deref(), &footings, &history);

    let mut routing = judge(History::new())?;
    if let (Some(gate), [best, second, ..]) = (&gate, routing.admissible.as_slice())
        && best.effective_trust == second.effective_trust
    {
        routing = judge(history_of(&question.action, gate)?)?;
    }
    out.result(&routing, in_words(&routing)).map(|()| Exit::yes_if(routing.selected.is_some()))
}

impl Question {
    /// With `probing`, its probe is run, and that is told there.
    fn preview(
        &self,
        Saved { map, folder, .. }: &Saved,
        probing: Option<Output>,
    ) -> Result<consequence::Preview, Failure> {
        let action =
            Action::from_json(self.action.as_str(), input::params(self.params.as_deref())?)?;
        let probed = probing.zip(map.probe(&self.action)).map(|(out, probe)| {
            out.note(format_args!("Running its probe, {}", Quoted(&probe.command)));
            run_probe(probe, folder, &action, self.target.as_deref())
        });
        let params = self.params.as_ref().map(|_| Parameters::plain(action.args()));
        let args = params.as_ref().map(Parameters::root);
        Ok(map.preview(&Inquiry {
            action: &self.action,
            args,
            amount: self.amount,
            records: self.records,
            probed: probed.as_ref(),
        }))
    }
}

fn vouches_for(
    preview: &consequence::Preview,
    file: Option<&TrustFile>,
    at: Timestamp,
    gate: &Gate,
) -> Result<Attestations, Failure> {
    let fetch = |agent: &String| {
        let name = file
            .and_then(|file| file.lender_to(agent, preview.action.as_str(), at))
            .unwrap_or(agent_of(agent));
        Ok((
            name.to_owned(),
            gate.call(GetTrust::new(name.parse()?).action(Some(preview.action.clone())))?
                .attestations,
        ))
    };
    preview.affected_identities.iter().skip(1).map(fetch).collect()
}

fn history_of(action: &ActionName, gate: &Gate) -> Result<History, Failure> {
    let (mut history, mut next) = (
        History::new(),
        Some(gate.call(GetOverview::new())?.entries.saturating_sub(RECENT_ENTRIES)),
    );
    while let Some(from) = next {
        let page = gate.call(ListRequests::new().from(from))?;
        let ended = page.requests.into_iter().filter(|each| {
            each.action == *action
                && matches!(each.status, Status::Succeeded | Status::Failed | Status::Unknown)
        });
        for request in ended {
            let (runs, failures) = history
                .entry(
                    request
                        .assessment
                        .map_or_else(|| vec![request.agent.to_string()], |found| found.agents),
                )
                .or_default();
            (*runs, *failures) =
                (*runs + 1, *failures + u32::from(request.status != Status::Succeeded));
        }
        next = page.next;
    }
    Ok(history)
}

fn in_words(routing: &Routing) -> String {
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
        label(routing.example),
        routing.action,
        routing.severity,
        routing.trust_required,
        String::from_iter(paths.map(line))
    )
}

fn label(is_example: bool) -> &'static str {
    if is_example { "MADE-UP EXAMPLE. " } else { "" }
}
