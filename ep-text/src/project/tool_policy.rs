//! The tool policy, `.enprot/mcp-policy.toml`: the files and passwords that an agent's tools may
//! use.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glob::Pattern;
use serde::Deserialize;

use super::files::read_toml;
use super::{FileAccess, read_password, settings};
use crate::error::invalid;
use crate::{Result, SecretString};

const FILE: &str = ".enprot/mcp-policy.toml";

/// The validated tool policy. Without a policy file, tools may read the whole project and write
/// nothing.
pub struct ToolPolicy {
    pub(super) paths: PathRules,
    /// The names of the tools whose calls must go through ep's approval gate.
    pub gated: Vec<String>,
    /// The passwords that tools may use, by name.
    pub passwords: BTreeMap<String, ListedPassword>,
}

/// A password that a tool can use without its caller seeing it.
pub struct ListedPassword {
    /// The only words that it may be used for.
    pub words: Vec<String>,
    /// The password itself.
    pub password: SecretString,
}

#[derive(Clone)]
pub(super) struct PathRules {
    /// `None` if the project has no policy file.
    allowed: Option<AllowedPaths>,
    denied: Vec<Pattern>,
}

#[derive(Clone)]
struct AllowedPaths {
    read: Vec<Pattern>,
    write: Vec<Pattern>,
}

/// The policy file as it is written, before validation.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct PolicyFile {
    allow_read: Vec<String>,
    allow_write: Vec<String>,
    deny: Vec<String>,
    gated: Vec<String>,
    passwords: BTreeMap<String, Source>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with env or file, and never the password itself")]
struct Source {
    env: Option<String>,
    file: Option<PathBuf>,
    words: Option<Vec<String>>,
}

impl ToolPolicy {
    /// Reads the tool policy of the project at `root`, and loads every password that it lists.
    pub fn read(root: &Path) -> Result<Self> {
        let written = read_toml::<PolicyFile>(&root.join(FILE))?;
        let has_file = written.is_some();
        let PolicyFile { allow_read, allow_write, deny, gated, passwords } =
            written.unwrap_or_default();
        let listed = passwords.into_iter().map(|(name, source)| {
            let password = source
                .read(root)
                .map_err(|error| error.context(format_args!("{FILE}: the password {name:?}")))?;
            let words = source.words.unwrap_or_else(|| vec![name.clone()]);
            Ok((name, ListedPassword { words, password }))
        });
        let allowed = AllowedPaths { read: patterns(&allow_read)?, write: patterns(&allow_write)? };
        let paths = PathRules { allowed: has_file.then_some(allowed), denied: patterns(&deny)? };
        Ok(Self { paths, gated, passwords: listed.collect::<Result<_>>()? })
    }
}

impl Source {
    fn read(&self, root: &Path) -> Result<SecretString> {
        let password = match (&self.env, &self.file) {
            (Some(name), None) => std::env::var(name)
                .map_err(|_| invalid("its variable is not set, or is not UTF-8"))?
                .into(),
            (None, Some(path)) => {
                let path = root.join(path).canonicalize()?;
                if path.starts_with(root.canonicalize()?) {
                    return Err(invalid("its file is in the project, where the agent can read it"));
                }
                read_password(&path)?
            }
            _ => return Err(invalid("give one of env and file")),
        };
        if password.is_empty() { Err(invalid("it is empty")) } else { Ok(password) }
    }
}

impl PathRules {
    /// Checks `name`, a path relative to the project's root, against the deny and allow patterns.
    pub(super) fn allow(
        &self,
        name: &str,
        access: FileAccess,
    ) -> std::result::Result<(), &'static str> {
        self.check_not_denied(name, access)?;
        match (&self.allowed, access) {
            (None, FileAccess::Read) => Ok(()),
            (None, FileAccess::Write) => {
                Err("with no .enprot/mcp-policy.toml, nothing may be written. A person can add one")
            }
            (Some(allowed), FileAccess::Read) if matches(&allowed.read, name) => Ok(()),
            (Some(allowed), FileAccess::Write) if matches(&allowed.write, name) => Ok(()),
            (Some(_), FileAccess::Read) => Err("no pattern of allow_read matches"),
            (Some(_), FileAccess::Write) => Err("no pattern of allow_write matches"),
        }
    }

    /// Fails if `name` matches a deny pattern, or if the access would write a settings file.
    pub(super) fn check_not_denied(
        &self,
        name: &str,
        access: FileAccess,
    ) -> std::result::Result<(), &'static str> {
        let is_a_setting = name.split('/').any(|part| {
            [".enprot", settings::FILE].iter().any(|ours| part.eq_ignore_ascii_case(ours))
        });
        // Denying a folder also denies everything inside it.
        let folders = name.match_indices('/').filter_map(|(end, _)| name.get(..end));
        if folders.chain([name]).any(|name| matches(&self.denied, name)) {
            return Err("a pattern of deny matches");
        }
        if is_a_setting && access == FileAccess::Write {
            return Err("no tool writes the settings");
        }
        Ok(())
    }
}

/// Compiles glob patterns. A pattern that could never match is an error, because in `deny` it would
/// silently protect nothing.
fn patterns(written: &[String]) -> Result<Vec<Pattern>> {
    let read = |text: &String| {
        let never_matches =
            text.split('/').any(|part| ["", ".", ".."].contains(&part)) || text.contains('{');
        let pattern = if never_matches {
            Err("it is written from the project's root, with no braces and no empty, . or .. part")
        } else {
            Pattern::new(text).map_err(|error| error.msg)
        };
        pattern.map_err(|problem| invalid(format_args!("{FILE}: the pattern {text:?}: {problem}")))
    };
    written.iter().map(read).collect()
}

fn matches(patterns: &[Pattern], name: &str) -> bool {
    patterns.iter().any(|pattern| pattern.matches(name))
}
