//! Which file a path really names, and whether it may be touched.

use std::fmt;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use cap_std::fs::Dir;

use super::files::Place;
use super::tool_policy::PathRules;
use crate::{Cause, Error, Result};

/// What is wanted of a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// To look at it.
    Read,
    /// To change it.
    Write,
}

pub(super) struct Paths {
    pub(super) root: PathBuf,
    /// What is opened through this cannot be outside it, even if a link changes meanwhile.
    dir: Dir,
    /// Absent for a person.
    rules: Option<PathRules>,
}

impl Paths {
    pub(super) fn new(root: &Path, rules: Option<PathRules>) -> Result<Self> {
        let root =
            root.canonicalize().map_err(|error| Error::from(error).within(root.display()))?;
        Ok(Self { dir: Dir::open_ambient_dir(&root, cap_std::ambient_authority())?, root, rules })
    }

    /// The rules must allow both the path as it is spelt and the file that it leads to.
    pub(super) fn resolve(&self, given: &Path, access: Access) -> Result<Place> {
        // After a symlink, `..` is not where it seems, and a person means what their shell would.
        let spelt = self
            .spelt(given)
            .filter(|_| given.components().all(|part| part != Component::ParentDir));
        match (&self.rules, spelt) {
            (None, None) => Place::anywhere(&self.root.join(given), given),
            (rules, _) => self.inside(given, access, |name| {
                rules.as_ref().map_or(Ok(()), |rules| rules.allow(name, access))
            }),
        }
    }

    /// A blob needs no leave of its own, but is subject to `deny`.
    pub(super) fn resolve_in_store(&self, given: &Path, access: Access) -> Result<Place> {
        self.inside(given, access, |name| {
            self.rules.as_ref().map_or(Ok(()), |rules| rules.do_not_deny(name, access))
        })
    }

    fn inside(
        &self,
        given: &Path,
        access: Access,
        allow: impl Fn(&str) -> std::result::Result<(), &'static str>,
    ) -> Result<Place> {
        let denied = |why: &str| {
            Cause::Denied
                .because(format_args!("policy denied {access} of {}: {why}", given.display()))
        };
        let spelt = self.spelt(given).ok_or_else(|| denied("it is outside the project"))?;
        allow(&name_of(&spelt)).map_err(denied)?;
        let real =
            followed(&self.root.join(&spelt)).map_err(|error| error.within(given.display()))?;
        let real = real
            .strip_prefix(&self.root)
            .map_err(|_| denied("a symlink leads it out of the project"))?;
        allow(&name_of(real))
            .map_err(|why| denied(&format!("it is a symlink, and for its target {why}")))?;
        Ok(Place {
            dir: self.dir.try_clone()?,
            path: real.to_owned(),
            name: name_of(real),
            given: given.to_owned(),
        })
    }

    /// From the root, with no `.` or `..`. Nothing if it is spelt as being outside.
    fn spelt(&self, given: &Path) -> Option<PathBuf> {
        let mut path = PathBuf::new();
        for part in given.strip_prefix(&self.root).unwrap_or(given).components() {
            match part {
                Component::Normal(name) => path.push(name),
                Component::CurDir => {}
                Component::ParentDir => path.pop().then_some(())?,
                Component::RootDir | Component::Prefix(_) => return None,
            }
        }
        Some(path)
    }
}

/// With every symlink followed. Its last parts need not exist.
pub(super) fn followed(path: &Path) -> Result<PathBuf> {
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

fn name_of(path: &Path) -> String {
    Vec::from_iter(path.iter().map(|part| part.to_string_lossy())).join("/")
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::Read { "read" } else { "write" })
    }
}
