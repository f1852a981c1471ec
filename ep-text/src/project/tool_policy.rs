//! `.enprot/mcp-policy.toml`: what an agent's tools may touch, and the passwords that they may name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glob::Pattern;
use serde::Deserialize;

use super::files::read_toml;
use super::{Access, read_password, settings};
use crate::error::invalid;
use crate::{Result, Secret};

const FILE: &str = ".enprot/mcp-policy.toml";

/// The file, read and checked whole. With none, tools may read all of the project and write nothing.
pub struct ToolPolicy {
    pub(super) paths: PathRules,
    /// The names of the tools that are under the gate.
    pub gated: Vec<String>,
    /// Each under its name.
    pub passwords: BTreeMap<String, ListedPassword>,
}

/// A password that a tool can use without its caller seeing it.
pub struct ListedPassword {
    /// The only words that it may be used for.
    pub words: Vec<String>,
    /// Its value.
    pub password: Secret,
}

#[derive(Clone)]
pub(super) struct PathRules {
    /// To read, and to write. Absent with no file.
    allowed: Option<(Vec<Pattern>, Vec<Pattern>)>,
    denied: Vec<Pattern>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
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
    /// Reads that of the project at `root`, with every password that it lists.
    pub fn read(root: &Path) -> Result<Self> {
        let written = read_toml::<Written>(&root.join(FILE))?;
        let is_there = written.is_some();
        let Written { allow_read, allow_write, deny, gated, passwords } =
            written.unwrap_or_default();
        let listed = passwords.into_iter().map(|(name, source)| {
            let password = source
                .read(root)
                .map_err(|error| error.within(format_args!("{FILE}: the password {name:?}")))?;
            Ok((
                name.clone(),
                ListedPassword { words: source.words.unwrap_or(vec![name]), password },
            ))
        });
        let allowed = (patterns(&allow_read)?, patterns(&allow_write)?);
        let paths = PathRules { allowed: is_there.then_some(allowed), denied: patterns(&deny)? };
        Ok(Self { paths, gated, passwords: listed.collect::<Result<_>>()? })
    }
}

impl Source {
    fn read(&self, root: &Path) -> Result<Secret> {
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
    /// `name` is from the project's root.
    pub(super) fn allow(
        &self,
        name: &str,
        access: Access,
    ) -> std::result::Result<(), &'static str> {
        self.do_not_deny(name, access)?;
        match (&self.allowed, access) {
            (None, Access::Read) => Ok(()),
            (None, Access::Write) => {
                Err("with no .enprot/mcp-policy.toml, nothing may be written. A person can add one")
            }
            (Some((patterns, _)), Access::Read) => {
                matches(patterns, name).then_some(()).ok_or("no pattern of allow_read matches")
            }
            (Some((_, patterns)), Access::Write) => {
                matches(patterns, name).then_some(()).ok_or("no pattern of allow_write matches")
            }
        }
    }

    pub(super) fn do_not_deny(
        &self,
        name: &str,
        access: Access,
    ) -> std::result::Result<(), &'static str> {
        let is_a_setting = name.split('/').any(|part| {
            [".enprot", settings::FILE].iter().any(|ours| part.eq_ignore_ascii_case(ours))
        });
        // A folder that is denied takes what is in it along.
        let folders = name.match_indices('/').filter_map(|(end, _)| name.get(..end));
        match folders.chain([name]).any(|name| matches(&self.denied, name)) {
            true => Err("a pattern of deny matches"),
            false if is_a_setting && access == Access::Write => Err("no tool writes the settings"),
            false => Ok(()),
        }
    }
}

/// One that could never match would silently deny nothing.
fn patterns(written: &[String]) -> Result<Vec<Pattern>> {
    let read = |text: &String| {
        let pattern = match text.split('/').any(|part| ["", ".", ".."].contains(&part))
            || text.contains('{')
        {
            true => Err(
                "it is written from the project's root, with no braces and no empty, . or .. part",
            ),
            false => Pattern::new(text).map_err(|error| error.msg),
        };
        pattern.map_err(|problem| invalid(format_args!("{FILE}: the pattern {text:?}: {problem}")))
    };
    written.iter().map(read).collect()
}

fn matches(patterns: &[Pattern], name: &str) -> bool {
    patterns.iter().any(|pattern| pattern.matches(name))
}
