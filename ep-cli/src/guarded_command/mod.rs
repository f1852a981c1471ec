//! Captures what is signed for a command: its arguments, its directory and its files.

mod programs;
mod scripts;
mod shell_text;

use std::fs::File;
use std::io::{self, Read as _};
use std::path::{Path, PathBuf};

use ep_authority::files;
use ep_core::base::action::{BoundFile, Command};
use ep_core::{Digest, InputError};
use sha2::{Digest as _, Sha256};

use self::scripts::Script;

/// The most file text that approvers are shown for one command. Further files are only hashed.
const MAX_SHOWN_BYTES: usize = 128 << 10;
const MAX_FILES: usize = 256;

/// Binds `argv` to the current directory, and to the current content of its scripts and of the
/// files in `also`.
pub(crate) fn bind(argv: Vec<String>, also: &[PathBuf]) -> Result<Command, InputError> {
    let cwd = std::env::current_dir()
        .map_err(|error| InputError::new(format_args!("the current directory: {error}")))?;
    let cwd = text_of(&cwd).map_err(|error| error.within("the current directory"))?;

    let named = also.iter().map(|path| Script { path: path.clone(), is_shown: true });
    let mut files = Vec::<BoundFile>::new();
    let mut remaining_bytes = MAX_SHOWN_BYTES;
    // Shown entries sort first, so a file that is found twice is shown if either entry says so.
    let mut found = Vec::from_iter(scripts::find(&argv).into_iter().chain(named));
    found.sort_by_key(|script| !script.is_shown);
    for Script { path, is_shown } in found {
        if files.iter().any(|earlier| is_same_path(Path::new(&earlier.path), &path)) {
            continue;
        }
        let file = read(&path, if is_shown { remaining_bytes } else { 0 })?;
        remaining_bytes -= file.text.as_ref().map_or(0, String::len);
        files.push(file);
        if files.len() > MAX_FILES {
            return Err(InputError::new(format!("a command binds at most {MAX_FILES} files")));
        }
    }
    Ok(Command { argv, cwd, files })
}

/// Hashes the file at `path`. Its text is included if it is at most `max_text_bytes` long.
pub(crate) fn read(path: &Path, max_text_bytes: usize) -> Result<BoundFile, InputError> {
    let bound = || {
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("only a regular file's content can be signed"));
        }
        // The hash and the text come from a single read, so that they cannot differ.
        let mut file = File::open(path)?;
        let mut start = Vec::new();
        file.by_ref().take(2 * max_text_bytes as u64 + 1).read_to_end(&mut start)?;
        let mut hasher = digest_io::IoWrapper(Sha256::new_with_prefix(&start));
        let is_whole = io::copy(&mut file, &mut hasher)? == 0;

        let mut decoded = Vec::new();
        files::decoded(start.as_slice()).read_to_end(&mut decoded)?;
        let text = String::from_utf8_lossy(&decoded);
        let is_shown =
            is_whole && max_text_bytes > 0 && text.len() <= max_text_bytes && !text.contains('\0');
        let shown_text = if is_shown { Some(text.into_owned()) } else { None };
        Ok((Digest(hasher.0.finalize().into()), shown_text))
    };
    let within = |error: InputError| error.within(path.display());
    let (digest, text) = bound().map_err(InputError::new).map_err(within)?;
    Ok(BoundFile { path: text_of(path).map_err(within)?, digest, text })
}

fn is_same_path(one: &Path, other: &Path) -> bool {
    one.strip_prefix(".").unwrap_or(one) == other.strip_prefix(".").unwrap_or(other)
}

fn text_of(path: &Path) -> Result<String, InputError> {
    path.to_str().map(str::to_owned).ok_or_else(|| InputError::new("its name is not UTF-8"))
}
