//! Which files are read.

use std::io::Read as _;
use std::path::{Path, PathBuf};

use ep_core::InputError;
use ignore::{DirEntry, WalkBuilder};

use crate::Skipped;
use crate::source::Language;

const MAX_FILES: usize = 200_000;
const MAX_SOURCE_BYTES: u64 = 512 << 10;
const MAX_DATA_BYTES: u64 = 16 << 20;

const PASSED_OVER: &str = "node_modules site-packages vendor venv __pycache__ target coverage test tests __tests__ __mocks__";

/// Each client's configuration, from a project's folder. They count even if they are hidden or ignored.
const CONFIGS: [(&str, &str); 8] = [
    (".mcp.json", "claude-code"),
    (".claude/settings.json", "claude-code"),
    ("claude_desktop_config.json", "claude-desktop"),
    ("mcp.json", "mcp-client"),
    (".cursor/mcp.json", "cursor"),
    (".vscode/mcp.json", "vscode"),
    (".gemini/settings.json", "gemini"),
    (".codex/config.toml", "codex"),
];
/// Those that are only in a home folder.
const OF_THE_USER: [(&str, &str); 5] = [
    (".claude.json", "claude-code"),
    (".config/Claude/claude_desktop_config.json", "claude-desktop"),
    (".config/Code/User/mcp.json", "vscode"),
    ("AppData/Roaming/Claude/claude_desktop_config.json", "claude-desktop"),
    ("Library/Application Support/Claude/claude_desktop_config.json", "claude-desktop"),
];

pub(crate) struct File {
    pub(crate) path: PathBuf,
    /// Its path from the root, which is all of it that any output has.
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) is_linked: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Source(Language),
    /// With the client that reads it.
    Config(&'static str),
    Manifest,
    /// JSON or YAML, which may describe tools.
    Data,
}

/// In the order of their names.
pub(crate) fn under(root: &Path, skipped: &mut Vec<Skipped>) -> Result<Vec<File>, InputError> {
    if !root.is_dir() {
        return Err(InputError::new("it is not a folder").within(root.display()));
    }
    let name_of =
        |path: &Path| path.strip_prefix(root).unwrap_or(path).to_string_lossy().replace('\\', "/");
    let mut walk = WalkBuilder::new(root);
    walk.require_git(false)
        .parents(false)
        .git_global(false)
        .git_exclude(false)
        .ignore(false)
        .filter_entry(is_wanted);
    let mut files = Vec::new();
    for entry in walk.build() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                let place = if let ignore::Error::WithPath { path, .. } = &error {
                    name_of(path)
                } else {
                    ".".to_owned()
                };
                skipped.push(Skipped::unseen(&place, "it cannot be read"));
                continue;
            }
        };
        let (path, name) = (entry.path(), name_of(entry.path()));
        match entry.file_type() {
            Some(kind) if kind.is_dir() || entry.depth() == 0 => {
                files.extend(configs_in(path, &CONFIGS, &name_of))
            }
            Some(kind) if kind.is_file() => files.extend(kind_of(&entry).map(|kind| File {
                path: path.to_owned(),
                name,
                kind,
                is_linked: false,
            })),
            Some(kind) if kind.is_symlink() => {
                let may_hide_tools = matches!(kind_of(&entry), Some(Kind::Source(_)));
                skipped.push(Skipped { may_hide_tools, ..Skipped::new(&name, "it is a symlink") });
            }
            _ => {}
        }
        if files.len() > MAX_FILES {
            return Err(InputError::new(format!(
                "there are more than {MAX_FILES} files to read; scan a part"
            )));
        }
    }
    files.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(files)
}

pub(crate) fn configs_of_user(home: &Path) -> Vec<File> {
    let name_of = |path: &Path| format!("~/{}", path.strip_prefix(home).unwrap_or(path).display());
    [&CONFIGS[..], &OF_THE_USER]
        .into_iter()
        .flat_map(|known| configs_in(home, known, &name_of))
        .collect()
}

fn configs_in(
    folder: &Path,
    known: &[(&str, &'static str)],
    name_of: &impl Fn(&Path) -> String,
) -> Vec<File> {
    let found = known.iter().map(|(place, client)| (folder.join(place), client));
    found
        .filter(|(path, _)| path.is_file())
        .map(|(path, client)| File {
            name: name_of(&path),
            is_linked: path.ancestors().take_while(|part| *part != folder).any(Path::is_symlink),
            path,
            kind: Kind::Config(client),
        })
        .collect()
}

fn is_wanted(entry: &DirEntry) -> bool {
    let is_a_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
    entry.depth() == 0
        || !is_a_folder
        || !PASSED_OVER.split(' ').any(|name| entry.file_name() == name)
}

fn kind_of(entry: &DirEntry) -> Option<Kind> {
    let name = entry.file_name().to_string_lossy();
    let (stem, extension) = name.rsplit_once('.')?;
    let is_among_tools = entry.path().parent().is_some_and(|folder| folder.ends_with("tools"));
    let is_no_tool = stem.starts_with("test_") && !is_among_tools
        || stem == "conftest"
        || ["_test", ".test", ".spec", ".d", ".min"].iter().any(|end| stem.ends_with(end));
    Some(match extension {
        _ if ["package.json", "requirements.txt", "pyproject.toml", "Cargo.toml"]
            .contains(&&*name) =>
        {
            Kind::Manifest
        }
        _ if name == "pctr.json"
            || stem.ends_with("-lock")
            || CONFIGS.iter().any(|(config, _)| *config == name) =>
        {
            return None;
        }
        "json" | "yaml" | "yml" => Kind::Data,
        _ if is_no_tool => return None,
        "py" => Kind::Source(Language::Python),
        "ts" | "mts" | "cts" => Kind::Source(Language::TypeScript),
        "js" | "mjs" | "cjs" | "jsx" | "tsx" => Kind::Source(Language::Tsx),
        "rs" => Kind::Source(Language::Rust),
        _ => return None,
    })
}

impl File {
    /// A byte that is not text cannot be part of a name, so it does not stop the reading.
    pub(crate) fn text(&self) -> Result<String, String> {
        if self.is_linked {
            return Err("it is behind a symlink; name it with --config".to_owned());
        }
        let (limit, mut bytes) = (
            if matches!(self.kind, Kind::Source(_)) { MAX_SOURCE_BYTES } else { MAX_DATA_BYTES },
            Vec::new(),
        );
        let read = std::fs::File::open(&self.path)
            .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
        match read.map_err(|error| format!("it cannot be read: {}", error.kind()))? {
            length if length as u64 > limit => Err(format!("it is over {} KiB", limit >> 10)),
            _ => Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned()),
        }
    }
}
