//! Writes output files atomically, so that a partly written file never appears.

use std::io::{self, Write as _};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::output::Failure;

pub(crate) const PRIVATE: u32 = 0o600;
pub(crate) const ORDINARY: u32 = 0o666;

/// Creates a file with the Unix `mode`. Fails if anything exists at `path`.
pub(crate) fn create(path: &Path, text: &str, mode: u32) -> Result<(), Failure> {
    let created =
        write_temporary(path, text, mode).and_then(|file| Ok(file.persist_noclobber(path)?));
    created.map(drop).map_err(|error| failure(path, &error))
}

/// Creates or replaces a file, keeping the old file's mode. A symlink is replaced, not followed.
pub(crate) fn replace(path: &Path, text: &str) -> Result<(), Failure> {
    let write = || {
        let file = write_temporary(path, text, ORDINARY)?;
        if let Ok(old) = path.metadata() {
            file.as_file().set_permissions(old.permissions())?;
        }
        Ok(file.persist(path).map(drop)?)
    };
    write().map_err(|error| failure(path, &error))
}

/// Checks that [`create`] would succeed. Call it before work that should not be wasted.
pub(crate) fn require_creatable(path: &Path) -> Result<(), Failure> {
    match path.symlink_metadata() {
        Ok(_) => Err(failure(path, &io::Error::other("it exists, and would not be replaced"))),
        Err(_) => {
            write_temporary(path, "", PRIVATE).map(drop).map_err(|error| failure(path, &error))
        }
    }
}

/// Writes `text` to a temporary file in the folder of `path`, and syncs it.
fn write_temporary(
    path: &Path,
    text: &str,
    #[cfg_attr(not(unix), expect(unused, reason = "there are no modes"))] mode: u32,
) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    let mut file = builder.tempfile_in(std::path::absolute(path)?.parent().unwrap_or(path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file)
}

fn failure(path: &Path, error: &io::Error) -> Failure {
    Failure::usage(format_args!("{}: {error}", path.display()))
}
