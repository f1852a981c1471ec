//! `ep map init` and `ep map scan`: find a project's agents and tools.

use std::io::IsTerminal as _;
use std::path::{Path, PathBuf};

use ep_core::api::{Address, Confidential};
use ep_core::base::visible::Quoted;
use ep_core::consequence::{History, Map, PreviewRequest, Severity, TrustInputs};
use ep_core::trust::Attestations;
use ep_core::{InputError, Timestamp};
use ep_mcp::proxy::{self, Target};
use ep_scan::{
    Baseline, Discovery, Launch, McpServer, MergePurpose, ScanOptions, ScanReport, Transport,
};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use super::{FILE, MapFile};
use crate::commands::trust::time;
use crate::output::{CommandResult, Exit, Failure, Output, print_stderr};
use crate::{describe, files, input};

#[derive(clap::Args)]
pub(crate) struct InitArgs {
    #[command(flatten)]
    search: DiscoveryArgs,
    /// Write a made-up example map instead, for trying out the commands
    #[arg(long, conflicts_with_all = ["configs", "user", "connect", "tools"])]
    example: bool,
}

#[derive(clap::Args)]
pub(crate) struct ScanArgs {
    #[command(flatten)]
    search: DiscoveryArgs,
    /// Also write a Markdown report with a graph, for a pull request. With -, print only that
    /// report
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "pctr-report.md")]
    share: Option<PathBuf>,
    /// Exit with 1 if a finding is at least this severe: low, medium, high or critical
    #[arg(long, value_name = "SEVERITY", value_parser = |text: &str| text.to_uppercase().parse::<Severity>())]
    fail_on: Option<Severity>,
    /// An earlier output of `ep map scan --json`. Only new or worse findings are listed, and only
    /// they fail the scan
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// The time at which routes are evaluated
    #[arg(long, value_name = "TIME", default_value = "now", value_parser = time)]
    at: Timestamp,
}

#[derive(clap::Args)]
struct DiscoveryArgs {
    /// The project's folder
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// Also read this MCP configuration. May be repeated
    #[arg(long = "config", value_name = "FILE")]
    configs: Vec<PathBuf>,
    /// Also read the MCP configurations in your home folder
    #[arg(long)]
    user: bool,
    /// Start or call this configured MCP server, to list its tools. May be repeated
    #[arg(long, value_name = "SERVER")]
    connect: Vec<String>,
    /// Read a server's tools from a saved tools/list response. May be repeated
    #[arg(long, value_name = "SERVER=FILE", value_parser = parse_tools_arg)]
    tools: Vec<(String, PathBuf)>,
}

pub(super) fn init(args: &InitArgs, out: Output) -> CommandResult {
    let path = args.search.folder.join(FILE);
    let existing_map = args.search.existing_map()?;
    let found = if args.example { Discovery::default() } else { args.search.run()? };
    let text = match &existing_map {
        Some(saved) if args.example || saved.map.is_example() => {
            return Err(Failure::usage(format_args!(
                "{}: it exists, and an example is never mixed with a real map. Remove it first",
                path.display()
            )));
        }
        None if args.example => ep_scan::example().to_owned(),
        None if found.is_empty() => {
            let report = ScanReport::new(&Map::parse("{}")?, None, &found);
            let message = "No agent or tool was found, so nothing was written. `ep map init --example` writes a made-up map.";
            out.result(
                &json!({ "file": null, "scan": report }),
                format_args!("{report}\n{message}"),
            )?;
            return Ok(Exit::Yes);
        }
        existing_map => {
            found.merged(existing_map.as_ref().map(|saved| &*saved.text), MergePurpose::Save)?
        }
    };
    let report =
        ScanReport::new(&Map::parse(&text)?, existing_map.as_ref().map(|saved| &saved.map), &found);
    files::replace(&path, &text)?;
    let next = "`ep map policy` drafts a policy from it, and `ep map apply` puts it in force.";
    out.result(
        &json!({ "file": path.display().to_string(), "scan": report }),
        format_args!("{report}\nWrote {}. {next}", path.display()),
    )
    .map(|()| Exit::Yes)
}

pub(super) fn scan(args: &ScanArgs, out: Output) -> CommandResult {
    let baseline = args
        .baseline
        .as_deref()
        .map(|file| input::parse_up_to(file, Map::MAX_BYTES, Baseline::parse))
        .transpose()?;
    let existing_map = args.search.existing_map()?;
    let threshold = args.fail_on.or(baseline.as_ref().map(|_| Severity::Medium));
    let found = match (existing_map.as_ref().is_some_and(|saved| saved.map.is_example()), threshold)
    {
        (true, Some(_)) => {
            return Err(Failure::usage(
                "pctr.json is a made-up example, so no check can rest on it",
            ));
        }
        (true, None) => Discovery::default(),
        (false, _) => args.search.run()?,
    };
    let purpose = if args.share.is_some() { MergePurpose::Save } else { MergePurpose::Report };
    let map = Map::parse(&found.merged(existing_map.as_ref().map(|saved| &*saved.text), purpose)?)?;
    let mut report = ScanReport::new(&map, existing_map.as_ref().map(|saved| &saved.map), &found);
    if let Some(baseline) = &baseline {
        report.since(baseline);
    }

    let markdown = || {
        let file = existing_map.as_ref().map(MapFile::trust_file).transpose()?.flatten();
        let inputs = TrustInputs {
            now: args.at,
            mapped_at: args.at,
            file: file.as_ref().map(|(_, file)| file),
            attestations: &Attestations::new(),
        };
        let preview = report.worst_action().map(|action| map.preview(&PreviewRequest::of(action)));
        let routing = preview
            .as_ref()
            .map(|preview| map.route(preview, None, &inputs, &History::new()))
            .transpose()?;
        Ok::<_, InputError>(report.markdown(&map, preview.as_ref().zip(routing.as_ref())))
    };
    match args.share.as_deref() {
        Some(path) if path == Path::new("-") => Output { json: false }.text(markdown()?)?,
        Some(path) => files::replace(path, &markdown()?).and_then(|()| {
            out.result(&report, format_args!("{report}\nWrote {}.", path.display()))
        })?,
        None => out.result(&report, &report)?,
    }
    Ok(Exit::yes_if(threshold.is_none() || report.worst() < threshold))
}

impl DiscoveryArgs {
    /// Reads the project's existing map, if it has one.
    fn existing_map(&self) -> Result<Option<MapFile>, InputError> {
        let path = self.folder.join(FILE);
        if path.is_symlink() {
            return Err(
                InputError::new("it is a symlink, and a scan follows none").within(path.display())
            );
        }
        if path.exists() { MapFile::read(&path).map(Some) } else { Ok(None) }
    }

    fn run(&self) -> Result<Discovery, Failure> {
        let options = ScanOptions {
            configs: self.configs.clone(),
            home: if self.user { std::env::home_dir() } else { None },
        };
        let bar = if std::io::stderr().is_terminal() {
            ProgressBar::no_length()
        } else {
            ProgressBar::hidden()
        };
        bar.set_style(
            ProgressStyle::with_template("{wide_bar} {pos} of {len} files")
                .map_err(Failure::usage)?,
        );
        let found = ep_scan::discover(&self.folder, &options, |done, all| {
            bar.set_length(all as u64);
            bar.set_position(done as u64);
        });
        bar.finish_and_clear();

        let mut found = found?;
        for (server, file) in &self.tools {
            input::parse_up_to(file, Map::MAX_BYTES, |text| {
                found.list(server, &serde_json::from_str(text).map_err(InputError::new)?)
            })?;
        }
        for name in &self.connect {
            let listing = list_tools(name, found.server(name)?)?;
            found.list(name, &listing)?;
        }
        Ok(found)
    }
}

/// Lists an MCP server's tools. First prints the program or origin that it will use, without
/// arguments or paths, which may hold secrets.
fn list_tools(name: &str, server: &McpServer) -> Result<Value, Failure> {
    let Launch { transport, settings, variables } =
        server.launch().map_err(|error| error.within(name))?;
    for variable in &variables.unset {
        print_stderr(format_args!(
            "warning: {name} uses the variable {}, which is not set",
            Quoted(variable)
        ));
    }
    let settings =
        Vec::from_iter(settings.into_iter().map(|(name, value)| (name, Confidential(value))));
    let listed = match transport {
        Transport::Url(url) => {
            let address = url.parse::<Address>().map_err(|error| Failure::from(error.within(name)));
            address.and_then(|address| {
                let origin = variables.conceal(&address.origin());
                print_stderr(format_args!("Listing {name}: calling {origin}"));
                Ok(proxy::list_tools(Target::Url(address, settings))?)
            })
        }
        Transport::Command { program, argv, folder } => {
            let label = Quoted(&program).to_string();
            print_stderr(format_args!(
                "Listing {name}: running {label}, with {}",
                describe::count(argv.len().saturating_sub(1), "argument")
            ));
            let argv = argv.iter().map(Into::into).collect();
            proxy::list_tools(Target::Configured { argv, label, env: settings, folder })
                .map_err(Failure::from)
        }
    };
    let concealed =
        |failure: Failure| Failure { message: variables.conceal(&failure.message), ..failure };
    Ok(json!(listed.map_err(concealed)?))
}

fn parse_tools_arg(given: &str) -> Result<(String, PathBuf), &'static str> {
    given
        .split_once('=')
        .map(|(server, file)| (server.to_owned(), file.into()))
        .ok_or("it is written SERVER=FILE")
}
