//! Writing a file that the user named. It appears whole, or not at all.

use std::io::{self, Write as _};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::output::Failure;

pub(crate) const PRIVATE: u32 = 0o600;
pub(crate) const ORDINARY: u32 = 0o666;

/// It fails if there is anything at `path`.
pub(crate) fn create(path: &Path, text: &str, mode: u32) -> Result<(), Failure> {
    let created = beside(path, text, mode).and_then(|file| Ok(file.persist_noclobber(path)?));
    created.map(drop).map_err(|error| failure(path, &error))
}

/// The old file's mode is kept, and a symlink is replaced and not followed.
pub(crate) fn replace(path: &Path, text: &str) -> Result<(), Failure> {
    let write = || {
        let file = beside(path, text, ORDINARY)?;
        if let Ok(old) = path.metadata() {
            file.as_file().set_permissions(old.permissions())?;
        }
        Ok(file.persist(path).map(drop)?)
    };
    write().map_err(|error| failure(path, &error))
}

/// Tried before work that must not be wasted.
pub(crate) fn require_creatable(path: &Path) -> Result<(), Failure> {
    match path.symlink_metadata() {
        Ok(_) => Err(failure(path, &io::Error::other("it exists, and would not be replaced"))),
        Err(_) => beside(path, "", PRIVATE).map(drop).map_err(|error| failure(path, &error)),
    }
}

fn beside(
    path: &Path,
    text: &str,
    #[cfg_attr(not(unix), expect(unused, reason = "there are no modes"))] mode: u32,
) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    let mut file = builder.tempfile_in(std::path::absolute(path)?.parent().unwrap_or(path))?;
    file.write_all(text.as_bytes()).and_then(|()| file.as_file().sync_all()).map(|()| file)
}

fn failure(path: &Path, error: &io::Error) -> Failure {
    Failure::usage(format_args!("{}: {error}", path.display()))
}
