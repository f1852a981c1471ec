//! The content-addressed store on disk: a folder of blobs, each named by its hash.

use std::path::{Path, PathBuf};

use super::files::Location;
use super::paths::Paths;
use super::{FileAccess, TextFile};
use crate::{Blobs, Result};

const DEFAULT_DIR: &str = "cas";

pub(super) struct BlobDir<'p> {
    paths: &'p Paths,
    /// The folders to search for blobs, in order. New blobs are written to the first.
    folders: Vec<PathBuf>,
    /// Whether the caller named the folder explicitly, in which case it may be outside the project.
    is_explicit: bool,
}

impl<'p> BlobDir<'p> {
    pub(super) fn new(
        paths: &'p Paths,
        named: Option<&Path>,
        configured: Option<&Path>,
    ) -> Result<Self> {
        let folders = match named.or(configured) {
            Some(folder) => vec![folder.to_owned()],
            // If the root already has blobs, keep using it. Once a `cas` folder existed, enprot
            // would stop finding them.
            None if !paths.root.join(DEFAULT_DIR).is_dir() && has_blobs(&paths.root)? => {
                vec![PathBuf::new()]
            }
            None => vec![DEFAULT_DIR.into(), PathBuf::new()],
        };
        Ok(Self { paths, folders, is_explicit: named.is_some() })
    }

    /// Writes a blob with the permissions of `source`, unless the store already has it intact.
    pub(super) fn put(&self, name: &str, bytes: &[u8], source: &TextFile) -> Result<()> {
        let Some(folder) = self.folders.first() else { return Ok(()) };
        let location = self.location(folder, name, FileAccess::Write)?;
        if !location.path.ends_with(name) {
            return Err(crate::error::invalid(format_args!(
                "the blob {name} is a symlink to another file"
            )));
        }
        if location.bytes().is_ok_and(|existing| *existing == bytes) {
            Ok(())
        } else {
            location.write([bytes], Some(&source.permissions))
        }
    }

    fn location(&self, folder: &Path, name: &str, access: FileAccess) -> Result<Location> {
        let path = folder.join(name);
        if self.is_explicit {
            self.paths.resolve(&path, access)
        } else {
            self.paths.resolve_in_store(&path, access)
        }
    }
}

impl Blobs for BlobDir<'_> {
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        for folder in
            self.folders.iter().filter(|folder| self.paths.root.join(folder).join(name).exists())
        {
            let location = self.location(folder, name, FileAccess::Read)?;
            if location.exists() {
                return location.bytes().map(|mut bytes| Some(std::mem::take(&mut *bytes)));
            }
        }
        Ok(None)
    }
}

fn has_blobs(folder: &Path) -> Result<bool> {
    let is_a_hash = |name: &[u8]| name.len() == 64 && name.iter().all(u8::is_ascii_hexdigit);
    Ok(folder.read_dir()?.flatten().any(|entry| is_a_hash(entry.file_name().as_encoded_bytes())))
}
