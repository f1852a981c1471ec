//! A static scanner that finds a project's AI agents and the tools that they can call.
//!
//! The result is a [`Map`](ep_core::consequence::Map), which records what each agent can cause. It
//! is saved as `pctr.json`, in the format of Protected Consequence Trust Routing (PCTR), a separate
//! project's scheme for such maps. In a map, an *action* is one callable operation, and a *tool* is
//! a group of actions, such as an MCP server or a source file.
//!
//! A scan has three steps:
//!
//! 1. [`discover`] reads source files, MCP configurations, tool listings and OpenAPI files.
//! 2. [`Discovery::merged`] combines what it found with any existing map.
//! 3. [`ScanReport`] lists the actions by severity.
//!
//! The scanner runs no code, opens no connection and follows no symlink. Its output never includes
//! the value of an argument, a header or an environment variable.

mod configs;
mod discovery;
mod files;
mod launch;
mod listings;
mod manifests;
mod merge;
mod openapi;
mod report;
mod source;

use std::path::{Path, PathBuf};

use ep_core::InputError;
use pariter::IteratorExt as _;

pub use self::discovery::{Discovery, Skipped};
use self::files::{File, Kind};
pub use self::launch::{Launch, McpServer, Transport, Variables};
pub use self::merge::{MergePurpose, example};
pub use self::report::{Baseline, ScanReport};
use self::source::Source;

/// Places to scan in addition to the project's own files.
#[derive(Debug, Default)]
pub struct ScanOptions {
    /// The paths of additional MCP configurations.
    pub configs: Vec<PathBuf>,
    /// A home folder whose MCP configurations should also be read.
    pub home: Option<PathBuf>,
}

/// The result of reading one file.
enum Content {
    /// Parsed source code, whose names are resolved once all files have been read.
    Source(Box<Source>),
    /// Any other file, whose findings are already complete.
    Other(Box<Discovery>),
}

/// Scans the project at `root`. `progress` is called with the number of files done and the total.
pub fn discover(
    root: &Path,
    options: &ScanOptions,
    mut progress: impl FnMut(usize, usize),
) -> Result<Discovery, InputError> {
    let mut found = Discovery::default();
    let files = files::list_files(root, &mut found.skipped)?;
    read_all(files, &mut found, &mut progress);
    for path in &options.configs {
        found.merge_from(
            configs::read_path(path, root).map_err(|error| error.within(path.display()))?,
        );
    }
    if let Some(home) = &options.home {
        for file in files::user_configs(home, root) {
            read_all(vec![file], &mut found, &mut |_, _| {});
        }
    }
    found.skipped.sort();
    Ok(found)
}

fn read_all(files: Vec<File>, found: &mut Discovery, progress: &mut impl FnMut(usize, usize)) {
    let total = files.len();
    let mut sources = Vec::new();
    let contents = files.into_iter().enumerate().parallel_map(|(id, file)| read(id, &file));
    for (done, content) in (1..).zip(contents) {
        match content {
            Content::Source(source) => sources.push(*source),
            Content::Other(more) => found.merge_from(*more),
        }
        progress(done, total);
    }
    source::resolve(&sources, found);
}

fn read(id: usize, file: &File) -> Content {
    let text = file.text();
    let is_openapi = matches!(file.kind, Kind::Data)
        && text.as_ref().is_ok_and(|text| openapi::looks_like_openapi(text));
    let discovered = match (text, &file.kind) {
        (Err(reason), _) => Err(reason),
        (Ok(text), Kind::Source(language)) => {
            return Content::Source(Source::parse(id, &file.name, &text, *language).into());
        }
        (Ok(text), Kind::Config(client, project)) => {
            configs::read(&file.name, &text, client, project)
        }
        (Ok(text), Kind::Manifest) => manifests::read(&file.name, &text),
        (Ok(text), Kind::Data) if is_openapi => openapi::read(&file.name, &text),
        (Ok(text), Kind::Data) => Ok(listings::read_function_tools(&file.name, &text)),
    };
    let may_hide_tools = is_openapi || matches!(file.kind, Kind::Source(_) | Kind::Config(..));
    let discovery = discovered.unwrap_or_else(|reason| {
        Discovery::from_skipped(Skipped { may_hide_tools, ..Skipped::new(&file.name, reason) })
    });
    Content::Other(discovery.into())
}
