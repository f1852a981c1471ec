//! Finds a project's agents and tools, for its [`Map`](ep_core::consequence::Map).
//!
//! It parses source, MCP configurations, tool listings and OpenAPI files. It runs nothing, opens
//! no connection, follows no symlink, and keeps no value of an argument, a header or a variable.

mod configs;
mod files;
mod found;
mod listings;
mod manifests;
mod merging;
mod openapi;
mod report;
mod source;

use std::path::{Path, PathBuf};

use ep_core::InputError;
use pariter::IteratorExt as _;

pub use self::configs::{Launch, Server};
use self::files::{File, Kind};
pub use self::found::{Discovery, Skipped};
pub use self::merging::{Purpose, example};
pub use self::report::{Baseline, Report};
use self::source::Source;

/// Where to look besides the project's own files.
#[derive(Debug, Default)]
pub struct Options {
    /// More MCP configurations.
    pub configs: Vec<PathBuf>,
    /// A home folder, whose clients' configurations are read too.
    pub home: Option<PathBuf>,
}

/// What one file holds.
enum Content {
    Source(Box<Source>),
    Other(Box<Discovery>),
}

/// Reads the project at `root`. `progress` is told how many files are done, and of how many.
pub fn discover(
    root: &Path,
    options: &Options,
    mut progress: impl FnMut(usize, usize),
) -> Result<Discovery, InputError> {
    let mut found = Discovery::default();
    let files = files::under(root, &mut found.skipped)?;
    read_all(files, &mut found, &mut progress);
    for path in &options.configs {
        found.absorb(configs::read_given(path).map_err(|error| error.within(path.display()))?);
    }
    options
        .home
        .iter()
        .flat_map(|home| files::configs_of_user(home))
        .for_each(|file| read_all(vec![file], &mut found, &mut |_, _| {}));
    found.skipped.sort();
    Ok(found)
}

fn read_all(files: Vec<File>, found: &mut Discovery, progress: &mut impl FnMut(usize, usize)) {
    let (total, mut sources) = (files.len(), Vec::new());
    for (done, content) in (1..).zip(files.into_iter().parallel_map(|file| read(&file))) {
        match content {
            Content::Source(source) => sources.push(*source),
            Content::Other(more) => found.absorb(*more),
        }
        progress(done, total);
    }
    source::resolve(&sources, found);
}

fn read(file: &File) -> Content {
    let text = file.text();
    let is_openapi =
        matches!(file.kind, Kind::Data) && text.as_ref().is_ok_and(|text| openapi::may_be_in(text));
    let other = |read: Result<Discovery, String>| {
        let may_hide_tools = is_openapi || matches!(file.kind, Kind::Source(_) | Kind::Config(_));
        let skipped = |reason| Skipped { may_hide_tools, ..Skipped::new(&file.name, reason) };
        Content::Other(read.unwrap_or_else(|reason| Discovery::skipping(skipped(reason))).into())
    };
    match (text, file.kind) {
        (Err(reason), _) => other(Err(reason)),
        (Ok(text), Kind::Source(language)) => {
            Content::Source(Source::parse(&file.name, &text, language).into())
        }
        (Ok(text), Kind::Config(client)) => other(configs::read(&file.name, &text, client)),
        (Ok(text), Kind::Manifest) => other(manifests::read(&file.name, &text)),
        (Ok(text), Kind::Data) if is_openapi => other(openapi::read(&file.name, &text)),
        (Ok(text), Kind::Data) => other(Ok(listings::functions_in(&file.name, &text))),
    }
}
