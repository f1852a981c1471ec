//! The folder of blobs.

use std::path::{Path, PathBuf};

use super::files::Place;
use super::paths::Paths;
use super::{Access, TextFile};
use crate::{Blobs, Result};

const USUAL: &str = "cas";

pub(super) struct Folder<'p> {
    paths: &'p Paths,
    /// Blobs are looked for in each, and written to the first.
    places: Vec<PathBuf>,
    /// A person named it, so it may be anywhere.
    is_named: bool,
}

impl<'p> Folder<'p> {
    pub(super) fn of(
        paths: &'p Paths,
        named: Option<&Path>,
        configured: Option<&Path>,
    ) -> Result<Self> {
        let places = match named.or(configured) {
            Some(folder) => vec![folder.to_owned()],
            // enprot would stop finding the blobs that it left in the root, once there was a `cas`.
            None if !paths.root.join(USUAL).is_dir() && has_blobs(&paths.root)? => {
                vec![PathBuf::new()]
            }
            None => vec![USUAL.into(), PathBuf::new()],
        };
        Ok(Self { paths, places, is_named: named.is_some() })
    }

    /// A new blob is as private as the file that it comes from.
    pub(super) fn put(&self, name: &str, bytes: &[u8], source: &TextFile) -> Result<()> {
        let Some(folder) = self.places.first() else { return Ok(()) };
        let place = self.place(folder, name, Access::Write)?;
        if !place.path.ends_with(name) {
            return Err(crate::error::invalid(format_args!(
                "the blob {name} is a symlink to another file"
            )));
        }
        if place.bytes().is_ok_and(|there| *there == bytes) {
            Ok(())
        } else {
            place.write([bytes], Some(&source.protection))
        }
    }

    fn place(&self, folder: &Path, name: &str, access: Access) -> Result<Place> {
        match self.is_named {
            true => self.paths.resolve(&folder.join(name), access),
            false => self.paths.resolve_in_store(&folder.join(name), access),
        }
    }
}

impl Blobs for Folder<'_> {
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        for folder in
            self.places.iter().filter(|folder| self.paths.root.join(folder).join(name).exists())
        {
            let place = self.place(folder, name, Access::Read)?;
            if place.exists() {
                return place.bytes().map(|mut bytes| Some(std::mem::take(&mut *bytes)));
            }
        }
        Ok(None)
    }
}

fn has_blobs(folder: &Path) -> Result<bool> {
    let is_a_hash = |name: &[u8]| name.len() == 64 && name.iter().all(u8::is_ascii_hexdigit);
    Ok(folder.read_dir()?.flatten().any(|entry| is_a_hash(entry.file_name().as_encoded_bytes())))
}
