//! Walks a project, decides which files to scan, and reads them within size limits.

use std::io::Read as _;
use std::path::{Path, PathBuf};

use ep_core::InputError;
use ignore::{DirEntry, WalkBuilder};

use crate::Skipped;
use crate::source::Language;

const MAX_FILES: usize = 200_000;
const MAX_FILE_BYTES: u64 = 16 << 20;

/// The names of folders that are never entered, separated by spaces.
const SKIPPED_FOLDERS: &str = "node_modules site-packages vendor venv __pycache__ target coverage test tests __tests__ \
     __mocks__";

/// The path of each MCP configuration relative to a project folder, and the client that uses it.
/// These files are read even if they are hidden or ignored by Git.
const CONFIGS: [(&str, &str); 15] = [
    (".mcp.json", "claude-code"),
    (".claude/settings.json", "claude-code"),
    ("claude_desktop_config.json", "claude-desktop"),
    ("mcp.json", "mcp-client"),
    (".cursor/mcp.json", "cursor"),
    (".vscode/mcp.json", "vscode"),
    (".vscode/settings.json", "vscode"),
    (".zed/settings.json", "zed"),
    (".roo/mcp.json", "roo-code"),
    (".kiro/settings/mcp.json", "kiro"),
    (".amazonq/mcp.json", "amazon-q"),
    ("opencode.json", "opencode"),
    ("opencode.jsonc", "opencode"),
    (".gemini/settings.json", "gemini"),
    (".codex/config.toml", "codex"),
];
/// Further configurations that are looked for only in the user's home folder.
const USER_CONFIGS: [(&str, &str); 10] = [
    (".claude.json", "claude-code"),
    (".config/Claude/claude_desktop_config.json", "claude-desktop"),
    (".config/Code/User/mcp.json", "vscode"),
    (".config/zed/settings.json", "zed"),
    (".config/opencode/opencode.json", "opencode"),
    (".codeium/windsurf/mcp_config.json", "windsurf"),
    ("AppData/Roaming/Code/User/mcp.json", "vscode"),
    ("Library/Application Support/Code/User/mcp.json", "vscode"),
    ("AppData/Roaming/Claude/claude_desktop_config.json", "claude-desktop"),
    ("Library/Application Support/Claude/claude_desktop_config.json", "claude-desktop"),
];

/// A file selected for scanning.
pub(crate) struct File {
    pub(crate) path: PathBuf,
    /// The path relative to the project's root. Output shows this, never the absolute path.
    pub(crate) name: String,
    pub(crate) kind: Kind,
    /// Whether the path goes through a symlink, in which case the file is not read.
    pub(crate) is_linked: bool,
}

pub(crate) enum Kind {
    Source(Language),
    /// An MCP configuration, with the name of the client that uses it and its project's folder.
    Config(&'static str, PathBuf),
    /// A package manifest, such as `package.json`.
    Manifest,
    /// JSON or YAML, which may describe tools.
    Data,
}

/// Lists the files to scan under `root`, sorted by name. Symlinks and unreadable entries are added
/// to `skipped`.
pub(crate) fn list_files(root: &Path, skipped: &mut Vec<Skipped>) -> Result<Vec<File>, InputError> {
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
                let relative_path = if let ignore::Error::WithPath { path, .. } = &error {
                    name_of(path)
                } else {
                    ".".to_owned()
                };
                skipped.push(Skipped::possibly_with_tools(&relative_path, "it cannot be read"));
                continue;
            }
        };
        let path = entry.path();
        let name = name_of(path);
        match entry.file_type() {
            Some(kind) if kind.is_dir() || entry.depth() == 0 => {
                files.extend(configs_in(path, path, &CONFIGS, &name_of))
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

pub(crate) fn user_configs(home: &Path, project: &Path) -> Vec<File> {
    let name_of = |path: &Path| format!("~/{}", path.strip_prefix(home).unwrap_or(path).display());
    [&CONFIGS[..], &USER_CONFIGS]
        .into_iter()
        .flat_map(|known| configs_in(home, project, known, &name_of))
        .collect()
}

/// Whether `folder` is one such as `.vscode`, in which a client keeps a project's configuration.
pub(crate) fn is_a_clients_folder(folder: &Path) -> bool {
    CONFIGS
        .iter()
        .filter_map(|(path, _)| path.split_once('/'))
        .any(|(name, _)| folder.ends_with(name))
}

fn configs_in(
    folder: &Path,
    project: &Path,
    known: &[(&str, &'static str)],
    name_of: &impl Fn(&Path) -> String,
) -> Vec<File> {
    let found = known.iter().map(|(relative_path, client)| (folder.join(relative_path), client));
    found
        .filter(|(path, _)| path.is_file())
        .map(|(path, client)| File {
            name: name_of(&path),
            is_linked: path.ancestors().take_while(|part| *part != folder).any(Path::is_symlink),
            path,
            kind: Kind::Config(client, project.to_owned()),
        })
        .collect()
}

fn is_wanted(entry: &DirEntry) -> bool {
    let is_a_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
    entry.depth() == 0
        || !is_a_folder
        || !SKIPPED_FOLDERS.split(' ').any(|name| entry.file_name() == name)
}

fn kind_of(entry: &DirEntry) -> Option<Kind> {
    let name = entry.file_name().to_string_lossy();
    let (stem, extension) = name.rsplit_once('.')?;
    let is_in_tools_folder = entry.path().parent().is_some_and(|folder| folder.ends_with("tools"));
    let is_test_or_generated = (stem.starts_with("test_") && !is_in_tools_folder)
        || stem == "conftest"
        || ["_test", ".test", ".spec", ".d"].iter().any(|end| stem.ends_with(end));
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
        _ if is_test_or_generated => return None,
        "py" => Kind::Source(Language::Python),
        "ts" | "mts" | "cts" => Kind::Source(Language::TypeScript),
        "js" | "mjs" | "cjs" | "jsx" | "tsx" => Kind::Source(Language::Tsx),
        "rs" => Kind::Source(Language::Rust),
        _ => return None,
    })
}

impl File {
    pub(crate) fn text(&self) -> Result<String, String> {
        if self.is_linked {
            return Err("it is behind a symlink; name it with --config".to_owned());
        }
        read_text(&self.path)
    }
}

/// Reads a file as text. Invalid UTF-8 is replaced rather than rejected, since it cannot be part of
/// a tool's name.
pub(crate) fn read_text(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    let length = read.map_err(|error| format!("it cannot be read: {}", error.kind()))?;
    if length as u64 > MAX_FILE_BYTES {
        return Err(format!("it is over {} MiB", MAX_FILE_BYTES >> 20));
    }
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    Ok(text.into_owned())
}
