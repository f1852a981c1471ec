//! Path resolution: following symlinks, and checking that the result may be accessed.

use std::fmt;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use cap_std::fs::Dir;

use super::files::Location;
use super::tool_policy::PathRules;
use crate::{Error, ErrorCause, Result};

/// The kind of access requested for a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileAccess {
    /// Read the file.
    Read,
    /// Read the file and replace it.
    Write,
}

pub(super) struct Paths {
    pub(super) root: PathBuf,
    /// A handle to the root. Files opened through it cannot escape it, even if a symlink changes.
    dir: Dir,
    /// The tool policy's path rules. `None` when the caller is a person rather than an agent.
    rules: Option<PathRules>,
}

impl Paths {
    pub(super) fn new(root: &Path, rules: Option<PathRules>) -> Result<Self> {
        let root =
            root.canonicalize().map_err(|error| Error::from(error).context(root.display()))?;
        Ok(Self { dir: Dir::open_ambient_dir(&root, cap_std::ambient_authority())?, root, rules })
    }

    /// Resolves `given`. The rules must allow both the path as written and its symlink target.
    pub(super) fn resolve(&self, given: &Path, access: FileAccess) -> Result<Location> {
        // A person's path that contains `..` or lies outside the root is resolved as their shell
        // would resolve it. Removing `..` textually would give a different file after a symlink.
        let has_parent_dir = given.components().any(|part| part == Component::ParentDir);
        match &self.rules {
            None if has_parent_dir || self.normalized(given).is_none() => {
                Location::unconfined(&self.root.join(given), given)
            }
            rules => self.resolve_inside(given, access, |name| {
                rules.as_ref().map_or(Ok(()), |rules| rules.allow(name, access))
            }),
        }
    }

    /// Resolves a blob's path. It needs no `allow_read` or `allow_write` match, but `deny` applies.
    pub(super) fn resolve_in_store(&self, given: &Path, access: FileAccess) -> Result<Location> {
        self.resolve_inside(given, access, |name| {
            self.rules.as_ref().map_or(Ok(()), |rules| rules.check_not_denied(name, access))
        })
    }

    /// Resolves a path that must stay inside the root, and that `allow` must accept.
    fn resolve_inside(
        &self,
        given: &Path,
        access: FileAccess,
        allow: impl Fn(&str) -> std::result::Result<(), &'static str>,
    ) -> Result<Location> {
        let denied = |why: &str| {
            ErrorCause::Denied
                .because(format_args!("policy denied {access} of {}: {why}", given.display()))
        };
        let normalized =
            self.normalized(given).ok_or_else(|| denied("it is outside the project"))?;
        allow(&name_of(&normalized)).map_err(denied)?;
        let real = resolve_symlinks(&self.root.join(&normalized))
            .map_err(|error| error.context(given.display()))?;
        let real = real
            .strip_prefix(&self.root)
            .map_err(|_| denied("a symlink leads it out of the project"))?;
        allow(&name_of(real))
            .map_err(|why| denied(&format!("it is a symlink, and for its target {why}")))?;
        Ok(Location {
            dir: self.dir.try_clone()?,
            path: real.to_owned(),
            name: name_of(real),
            given: given.to_owned(),
        })
    }

    /// Makes `given` relative to the root and removes `.` and `..`, without following symlinks.
    /// Returns `None` if the path as written leaves the root.
    fn normalized(&self, given: &Path) -> Option<PathBuf> {
        let mut path = PathBuf::new();
        for part in given.strip_prefix(&self.root).unwrap_or(given).components() {
            match part {
                Component::Normal(name) => path.push(name),
                Component::CurDir => {}
                Component::ParentDir => {
                    if !path.pop() {
                        return None;
                    }
                }
                Component::RootDir | Component::Prefix(_) => return None,
            }
        }
        Some(path)
    }
}

/// Resolves every symlink in `path`. Unlike with `canonicalize`, its last components need not
/// exist.
pub(super) fn resolve_symlinks(path: &Path) -> Result<PathBuf> {
    let mut missing = Vec::new();
    for known in path.ancestors() {
        match known.canonicalize() {
            Ok(real) => {
                return Ok(missing.into_iter().rev().fold(real, |path, name| path.join(name)));
            }
            Err(error) if error.kind() == ErrorKind::NotFound && !known.is_symlink() => {
                missing.push(known.file_name().ok_or(error)?)
            }
            Err(error) => return Err(error.into()),
        }
    }
    Err(std::io::Error::from(ErrorKind::NotFound).into())
}

/// Formats `path` with `/` separators on every platform.
fn name_of(path: &Path) -> String {
    Vec::from_iter(path.iter().map(|part| part.to_string_lossy())).join("/")
}

impl fmt::Display for FileAccess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::Read { "read" } else { "write" })
    }
}
