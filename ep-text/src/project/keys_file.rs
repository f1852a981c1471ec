//! The sidecar file `FILE.ep-keys`, which holds a file's [`FormerKeys`] while it is decrypted.
//!
//! The keys are kept outside the file so that decrypting a block restores exactly its original
//! bytes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::TextFile;
use super::files::Location;
use crate::error::invalid;
use crate::{Document, Encryption, Error, FormerKeys, Result, WordSet};

const EXTENSION: &str = "ep-keys";

pub(super) fn name(file: &TextFile) -> String {
    format!("{}.{EXTENSION}", file.name())
}

pub(super) fn read(file: &TextFile) -> Result<FormerKeys> {
    read_at(&file.sibling(EXTENSION)?)
}

/// Applies `change` to the keys file under a lock, and deletes the keys file if no keys remain.
pub(super) fn update(file: &TextFile, change: impl FnOnce(&mut FormerKeys)) -> Result<()> {
    let location = file.sibling(EXTENSION)?;
    let _lock = file.lock()?;
    let before = read_at(&location)?;
    let mut keys = before.clone();
    change(&mut keys);
    if keys == before {
        Ok(())
    } else if !keys.has_keys() {
        location
            .dir
            .remove_file(&location.path)
            .map_err(|error| Error::from(error).context(&location.name))
    } else {
        location.write([keys.to_string().as_bytes()], Some(&file.permissions))
    }
}

/// Fails if encrypting `words` might lose keys because a word or the file was renamed after
/// decryption.
///
/// Returns the words whose entries can be removed from the keys file once encryption succeeds.
pub(super) fn check_no_key_loss(
    file: &TextFile,
    document: &Document<'_>,
    words: &WordSet,
    options: &Encryption,
) -> Result<Vec<String>> {
    let own = &options.former_keys;
    let (named, others): (Vec<_>, Vec<_>) =
        document.clear_words().into_iter().partition(|word| words.contains(word));
    if named.is_empty() {
        return Ok(Vec::new());
    }
    let present = BTreeSet::from_iter(document.walk().filter_map(|(node, _)| node.word()));
    let mut missing_words = Vec::from_iter(own.words().filter(|word| !present.contains(word)));
    if !options.drop_keys {
        let orphans = orphans_beside(file)?;
        let lost = |word: &str, why: String| {
            invalid(format_args!(
                "{word:?} may lose a key: {why}, or name each of its keys again. \
                 To do without them, a person runs `ep text encrypt --drop-keys`"
            ))
        };
        for word in &named {
            if let Some(old) =
                missing_words.iter().find(|old| !own.would_keep(word, options, own.keys_of(old)))
            {
                let list = name(file);
                return Err(lost(
                    word,
                    format!(
                        "{list} has the keys of {old:?}, which is no longer in the file. If that word was renamed, rename it there too"
                    ),
                ));
            }
            let is_lost =
                |(_, list): &&(_, FormerKeys)| !own.would_keep(word, options, list.keys_of(word));
            if let Some((list, _)) = orphans.iter().find(is_lost) {
                let new = name(file);
                return Err(lost(
                    word,
                    format!(
                        "{list:?} has keys for it, and that list's file is gone. If this is that file, rename the list to {new}"
                    ),
                ));
            }
        }
        // Keep the entries of missing words while another word is still unencrypted, because that
        // word may be one of them under a new name.
        if !others.is_empty() {
            missing_words.clear();
        }
    }
    Ok(named.into_iter().chain(missing_words).map(str::to_owned).collect())
}

/// Returns the name and content of each keys file in `file`'s folder whose text file is missing.
fn orphans_beside(file: &TextFile) -> Result<Vec<(String, FormerKeys)>> {
    let own = file.sibling(EXTENSION)?;
    let folder = own.dir.open_dir(Path::new(".").join(own.path.with_file_name("")))?;
    let mut orphans = Vec::new();
    for entry in folder.entries()? {
        let path = PathBuf::from(entry?.file_name());
        if path.extension().is_some_and(|it| it == EXTENSION)
            && !folder.exists(path.with_extension(""))
        {
            let given = Path::new(&own.name).with_file_name(&path);
            let location = Location {
                dir: folder.try_clone()?,
                path,
                name: given.display().to_string(),
                given,
            };
            // A keys file that cannot be read is skipped, since no key could be restored from it.
            orphans.extend(read_at(&location).ok().map(|list| (location.name, list)));
        }
    }
    Ok(orphans)
}

fn read_at(location: &Location) -> Result<FormerKeys> {
    let keys = match location.dir.symlink_metadata(&location.path) {
        Err(error) if is_absent(&error) => Ok(FormerKeys::default()),
        Err(error) => Err(error.into()),
        Ok(found) if found.is_symlink() => Err(invalid("it is a symlink")),
        Ok(_) => String::from_utf8_lossy(&location.bytes()?).parse(),
    };
    keys.map_err(|error: Error| error.context(&location.name))
}

/// Whether `error` means that there is no keys file. That includes a file name that is too long
/// once the extension is added.
fn is_absent(error: &std::io::Error) -> bool {
    matches!(error.kind(), std::io::ErrorKind::NotFound | std::io::ErrorKind::InvalidFilename)
}
