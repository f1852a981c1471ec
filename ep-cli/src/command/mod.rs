//! A command as the gate binds it: its words, its directory, and the content of its files.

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

/// The most text that is shown for one command. Files past it are bound by their hashes alone.
const MAX_SHOWN_BYTES: usize = 128 << 10;
const MAX_FILES: usize = 256;

/// `argv`, to be run where this process is, with its scripts and the files in `also` as they are now.
pub(crate) fn bind(argv: Vec<String>, also: &[PathBuf]) -> Result<Command, InputError> {
    let cwd = std::env::current_dir()
        .map_err(|error| InputError::new(format_args!("the current directory: {error}")))?;
    let cwd = text_of(&cwd).map_err(|error| error.within("the current directory"))?;

    let named = also.iter().map(|path| Script { path: path.clone(), is_shown: true });
    let (mut files, mut room) = (Vec::<BoundFile>::new(), MAX_SHOWN_BYTES);
    // A file that is found twice is shown if either finding would show it.
    let mut found = Vec::from_iter(scripts::find(&argv).into_iter().chain(named));
    found.sort_by_key(|script| !script.is_shown);
    for Script { path, is_shown } in found {
        if files.iter().any(|earlier| is_same_path(Path::new(&earlier.path), &path)) {
            continue;
        }
        let file = read(&path, if is_shown { room } else { 0 })?;
        room -= file.text.as_ref().map_or(0, String::len);
        files.push(file);
        if files.len() > MAX_FILES {
            return Err(InputError::new(format!("a command binds at most {MAX_FILES} files")));
        }
    }
    Ok(Command { argv, cwd, files })
}

/// The file at `path`, with its text if that takes at most `room` bytes.
pub(crate) fn read(path: &Path, room: usize) -> Result<BoundFile, InputError> {
    let bound = || {
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("only a regular file's content can be signed"));
        }
        // One reading gives both the hash and the text, so that they cannot differ.
        let (mut file, mut start) = (File::open(path)?, Vec::new());
        file.by_ref().take(2 * room as u64 + 1).read_to_end(&mut start)?;
        let mut hasher = digest_io::IoWrapper(Sha256::new_with_prefix(&start));
        let is_whole = io::copy(&mut file, &mut hasher)? == 0;

        let mut decoded = Vec::new();
        files::decoded(start.as_slice()).read_to_end(&mut decoded)?;
        let text = String::from_utf8_lossy(&decoded);
        let is_shown = is_whole && room > 0 && text.len() <= room && !text.contains('\0');
        Ok((Digest(hasher.0.finalize().into()), is_shown.then(|| text.into_owned())))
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
