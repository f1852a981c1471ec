//! `ep map`: the subcommands, and reading and applying a map of what agents can break.

mod discover;
mod query;

use std::path::{Path, PathBuf};

use ep_core::InputError;
use ep_core::api::{ApplyGrounds, GetAppliedMap, RemoveGrounds};
use ep_core::base::visible::Quoted;
use ep_core::consequence::{Classification, Map, PreviewRequest, Probe};
use ep_core::trust::TrustFile;
use ep_display::draft;
use serde_json::json;

use super::policy;
use crate::gate::Gate;
use crate::output::{CommandResult, Exit, Failure, Output};
use crate::{describe, input};

const FILE: &str = "pctr.json";

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Find this project's agents and tools, and write them to pctr.json, a map in the format of
    /// Protected Consequence Trust Routing (PCTR)
    Init(discover::InitArgs),
    /// Find the agents and tools, and list the consequences that they can cause
    Scan(discover::ScanArgs),
    /// Show what one action would do, and how far it would reach
    Preview(query::PreviewArgs),
    /// Show which chains of agents are trusted enough to perform an action
    Route(query::RouteArgs),
    /// Draft a policy for the map's actions, for you to review
    Policy {
        #[command(flatten)]
        map: MapPathArg,
        /// The file to write, which must not exist
        #[arg(long, value_name = "FILE", default_value = "map-policy.toml")]
        output: PathBuf,
    },
    /// Put the map in force at the gate, with the trust file (.ttp) that it names
    Apply(MapPathArg),
    /// Remove the map from the gate
    Remove,
}

#[derive(clap::Args)]
pub(crate) struct MapPathArg {
    /// The map file
    #[arg(long = "map", value_name = "FILE", default_value = FILE)]
    path: PathBuf,
}

/// A map that was read from a file.
struct MapFile {
    text: String,
    map: Map,
    /// The file's folder, against which the paths in the map are resolved.
    folder: PathBuf,
}

pub(crate) fn run(command: Command, out: Output) -> CommandResult {
    match command {
        Command::Init(args) => discover::init(&args, out),
        Command::Scan(args) => discover::scan(&args, out),
        Command::Preview(args) => query::preview(&args, out),
        Command::Route(args) => query::route(&args, out),
        Command::Policy { map, output } => {
            policy::write_draft(&output, || Ok(policy_for(&MapFile::read(&map.path)?.map)), out)
        }
        Command::Apply(map) => apply(MapFile::read(&map.path)?, out),
        Command::Remove => {
            Gate::open()?.call(RemoveGrounds::new().map(true))?;
            out.result(&json!({ "removed": true }), "No map is in force.").map(|()| Exit::Yes)
        }
    }
}

fn apply(saved: MapFile, out: Output) -> CommandResult {
    let trust = saved.trust_file()?.map(|(text, _)| text);
    let MapFile { text, map, folder } = saved;
    Gate::open()?.call(
        ApplyGrounds::new().trust(trust).map(Some(text)).folder(folder.to_str().map(str::to_owned)),
    )?;
    for warning in map.warnings() {
        out.note(format_args!("warning: {warning}"));
    }
    for (id, probe) in map.actions().iter().filter_map(|it| Some((&it.id, map.probe(&it.id)?))) {
        out.note(format_args!("For {id}, the gate now runs {}", describe_probe(probe)));
    }
    let confined =
        if map.agents().is_empty() { "" } else { " An agent that is not in it is now denied." };
    let message = format_args!(
        "In force: {} and {}.{confined}",
        describe::count(map.agents().len(), "agent"),
        describe::count(map.actions().len(), "action")
    );
    out.result(&json!({ "digest": map.digest(), "warnings": map.warnings() }), message)
        .map(|()| Exit::Yes)
}

/// Formats a probe's command, and the names of the environment variables that it is given.
fn describe_probe(Probe { command, args, env, .. }: &Probe) -> String {
    let quoted =
        |words: &[String]| String::from_iter(words.iter().map(|it| format!(" {}", Quoted(it))));
    let with = if env.is_empty() { "" } else { ", with the variables" };
    format!("{}{}{with}{}", Quoted(command), quoted(args), quoted(env))
}

fn policy_for(map: &Map) -> String {
    let rules = map.actions().iter().map(|action| {
        let preview = map.preview(&PreviewRequest::of(&action.id));
        let found = Classification {
            consequence: preview.consequence,
            severity: preview.severity,
            reversible: preview.reversible,
            rule: preview.rule,
        };
        format!("\n{}", draft::rule(&action.id, &found, &action.annotations, None))
    });
    let source = if map.is_example() { "a MADE-UP example" } else { "the map" };
    format!("# A draft from {source}.\n{}{}", draft::PREAMBLE, String::from_iter(rules))
}

impl MapFile {
    fn read(path: &Path) -> Result<Self, InputError> {
        if path != Path::new("-") && !path.exists() {
            return Err(InputError::new("there is no such file; `ep map init` writes it")
                .within(path.display()));
        }
        let (text, map) = input::parse_up_to(path, Map::MAX_BYTES, |text| {
            Ok((text.to_owned(), Map::parse(text)?))
        })?;
        let folder = std::path::absolute(path)
            .map_err(InputError::new)?
            .parent()
            .map(Path::to_owned)
            .unwrap_or_default();
        Ok(Self { text, map, folder })
    }

    /// Whether the embedded gate has this exact map in force, applied from this folder. A copy in
    /// another folder would run that folder's scripts. Always false for a remote gate, which knows
    /// nothing of this machine's files.
    fn is_in_force(&self) -> Result<bool, Failure> {
        let is_embedded =
            matches!(ep_client::Location::from_environment(), Ok(ep_client::Location::Home(_)));
        let gate = if is_embedded { Gate::open_if_exists()? } else { None };
        let Some(gate) = gate else { return Ok(false) };
        let applied = gate.call(GetAppliedMap::new())?;
        let folder = applied.folder.and_then(|folder| std::fs::canonicalize(folder).ok());
        Ok(applied.digest == Some(self.map.digest())
            && folder.is_some_and(|folder| self.folder.canonicalize().is_ok_and(|it| it == folder)))
    }

    fn trust_file(&self) -> Result<Option<(String, TrustFile)>, InputError> {
        let read = |path| {
            input::parse(&self.folder.join(path), |text| {
                Ok((text.to_owned(), TrustFile::parse(text)?))
            })
        };
        self.map.trust_file().map(read).transpose()
    }
}
