//! Reading files within size limits, and replacing them atomically.

use std::fs::File;
use std::io::{self, Read, Write as _};
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;
use cap_tempfile::TempFile;
use serde::de::DeserializeOwned;

use super::FileAccess;
use super::paths::resolve_symlinks;
use super::permissions::FilePermissions;
use crate::error::invalid;
use crate::{Edit, Error, ErrorCause, MAX_BYTES, Result, SecretBytes, SecretString};

/// The maximum size of a key, password, settings or policy file.
const MAX_SMALL_BYTES: usize = 1 << 20;

/// A file's content at the time it was read. The text is zeroed when it is dropped.
pub struct TextFile {
    location: Location,
    text: SecretString,
    pub(super) permissions: FilePermissions,
    access: FileAccess,
}

/// A resolved path that the caller is allowed to access. The file need not exist.
pub(super) struct Location {
    pub(super) dir: Dir,
    /// The path relative to `dir`, with all symlinks resolved.
    pub(super) path: PathBuf,
    /// The name used in reports: relative to the project's root if the file is inside it.
    pub(super) name: String,
    /// The path as the caller wrote it.
    pub(super) given: PathBuf,
}

/// Reads a password from a file with at most one non-blank line. The line ending is removed.
pub fn read_password(path: &Path) -> Result<SecretString> {
    parse_small(File::open(path).map_err(Error::from), |text| {
        let mut lines = text.lines().filter(|line| !line.trim().is_empty());
        match (lines.next(), lines.next()) {
            (only, None) => Ok(only.unwrap_or_default().to_owned().into()),
            _ => Err(invalid("a password's file has one line")),
        }
    })
    .map_err(|error| error.context(path.display()))
}

impl TextFile {
    /// Returns the file's path relative to the project's root, with symlinks resolved.
    pub fn name(&self) -> &str {
        &self.location.name
    }

    /// Returns the file's content.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Returns the path that [`Project::snapshot`](super::Project::snapshot) writes to.
    pub fn snapshot_path(&self) -> PathBuf {
        self.location.given.with_added_extension("snapshot")
    }

    pub(super) fn read(location: Location, access: FileAccess) -> Result<Self> {
        let read = || {
            let file = location.open()?;
            let permissions = FilePermissions::of(&file)?;
            let mut bytes = read_all(file, MAX_BYTES)?;
            let has_utf16_bom = encoding_rs::Encoding::for_bom(&bytes)
                .is_some_and(|(found, _)| found != encoding_rs::UTF_8);
            if has_utf16_bom || bytes.iter().take(2).any(|byte| *byte == 0) {
                return Err(invalid("it is UTF-16; save it as UTF-8"));
            }
            if let Err(error) = str::from_utf8(&bytes) {
                let valid = bytes.iter().take(error.valid_up_to());
                let line = valid.filter(|byte| **byte == b'\n').count() + 1;
                return Err(invalid("it is not UTF-8; save it as that").at_line(line));
            }
            if bytes.contains(&b'\r') && !bytes.contains(&b'\n') {
                return Err(invalid("its lines end in a bare CR; save it with LF or CRLF"));
            }
            if access == FileAccess::Write {
                permissions.require_replaceable()?;
            }
            let text = SecretString::new(
                String::from_utf8(std::mem::take(&mut bytes)).unwrap_or_default(),
            );
            Ok((permissions, text))
        };
        let (permissions, text) =
            read().map_err(|error| error.context(location.given.display()))?;
        Ok(Self { location, text, permissions, access })
    }

    /// Returns the location of the sibling file `FILE.extension`.
    pub(super) fn sibling(&self, extension: &str) -> Result<Location> {
        let name = format!("{}.{extension}", self.name());
        Ok(Location {
            dir: self.location.dir.try_clone()?,
            path: self.location.path.with_added_extension(extension),
            given: name.clone().into(),
            name,
        })
    }

    /// Takes an advisory lock on the file, which is held until the result is dropped.
    pub(super) fn lock(&self) -> Result<File> {
        let locked = self.location.open().and_then(|file| Ok(file.lock().map(|()| file)?));
        locked.map_err(|error| error.context(self.name()))
    }

    /// Atomically replaces the file with the edit's text, unless it has changed since it was read.
    ///
    /// A lock serializes writers that use this crate. A change by any other program is detected by
    /// comparing the content just before the rename.
    pub(super) fn replace(&self, edit: &Edit) -> Result<()> {
        if self.access != FileAccess::Write {
            return Err(invalid("it was opened only to be read").context(self.name()));
        }
        let _lock = self.lock()?;
        self.location.write_if(
            edit.text.pages().map(str::as_bytes),
            Some(&self.permissions),
            || {
                let mut file = self.location.open()?;
                let mut page = SecretBytes::new(vec![0; 1 << 16]);
                let is_same = file.metadata()?.len() == self.text.len() as u64
                    && self.text.as_bytes().chunks(page.len()).all(|expected| {
                        page.truncate(expected.len());
                        file.read_exact(&mut page).is_ok() && *page == expected
                    });
                if !is_same {
                    return Err(ErrorCause::FileChanged
                        .because("it changed meanwhile, and was left as it now is"));
                }
                Ok(())
            },
        )
    }
}

impl Location {
    /// Resolves `path` without confining it to the project. `given` is the path shown in errors.
    pub(super) fn unconfined(path: &Path, given: &Path) -> Result<Self> {
        let location = resolve_symlinks(path).and_then(|real| {
            let base = real
                .ancestors()
                .skip(1)
                .find(|folder| folder.is_dir())
                .ok_or_else(|| invalid("it is not a file"))?;
            let dir = Dir::open_ambient_dir(base, cap_std::ambient_authority())?;
            let path = real.strip_prefix(base).unwrap_or(&real);
            Ok(Self {
                dir,
                path: path.to_owned(),
                name: real.display().to_string(),
                given: given.to_owned(),
            })
        });
        location.map_err(|error| error.context(given.display()))
    }

    pub(super) fn exists(&self) -> bool {
        self.dir.exists(&self.path)
    }

    pub(super) fn bytes(&self) -> Result<SecretBytes> {
        self.open()
            .and_then(|file| read_all(file, MAX_BYTES))
            .map_err(|error| error.context(self.given.display()))
    }

    pub(super) fn parse<T>(&self, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        parse_small(self.open(), parse).map_err(|error| error.context(self.given.display()))
    }

    pub(super) fn write<'p>(
        &self,
        pages: impl IntoIterator<Item = &'p [u8]>,
        permissions: Option<&FilePermissions>,
    ) -> Result<()> {
        self.write_if(pages, permissions, || Ok(()))
    }

    /// Writes `pages` to a temporary file with the given permissions, and renames it into place if
    /// `last_check` passes.
    ///
    /// On Linux the temporary file has no name until it is complete, so a crash leaves no partial
    /// file.
    fn write_if<'p>(
        &self,
        pages: impl IntoIterator<Item = &'p [u8]>,
        permissions: Option<&FilePermissions>,
        last_check: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let write = || {
            let (parent, name) = self
                .path
                .parent()
                .zip(self.path.file_name())
                .ok_or_else(|| invalid("it is not a file"))?;
            let parent = Path::new(".").join(parent);
            self.dir.create_dir_all(&parent)?;
            let folder = self.dir.open_dir(&parent)?;
            let temp_file = TempFile::new(&folder)?;
            let mut file = temp_file.as_file().try_clone()?.into_std();
            if let Some(permissions) = permissions {
                permissions.apply_to(&file)?;
            }
            pages.into_iter().try_for_each(|page| file.write_all(page))?;
            file.sync_all()?;
            last_check()?;
            temp_file.replace(name)?;
            // Some file systems cannot sync a folder. The file is already in place, so that is not
            // an error.
            let _ = folder.open(".").and_then(|folder| folder.sync_all());
            Ok(())
        };
        write().map_err(|error: Error| error.context(&self.name))
    }

    /// Opens the file for reading. Only regular files are accepted, since opening a pipe could
    /// block forever.
    fn open(&self) -> Result<File> {
        if !self.dir.metadata(Path::new(".").join(&self.path))?.is_file() {
            return Err(invalid("it is not a plain file"));
        }
        Ok(self.dir.open(&self.path)?.into_std())
    }
}

/// Reads a TOML file, or returns `None` if it does not exist. An error gives the line number but
/// does not quote the line.
pub(super) fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let file = match path.symlink_metadata() {
        Err(error)
            if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            return Ok(None);
        }
        _ => Location::unconfined(path, path)?.open(),
    };
    let parse = |text: &str| {
        toml::from_str(text).map_err(|error| {
            let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
            // Remove the offending value from the message, because it may be a misplaced password.
            let wanted = error
                .message()
                .strip_prefix("invalid ")
                .and_then(|rest| rest.rsplit_once(", expected "));
            let problem = wanted
                .map_or(error.message().to_owned(), |(_, wanted)| format!("expected {wanted}"));
            invalid(problem).at_line(before.matches('\n').count() + 1)
        })
    };
    parse_small(file, parse).map(Some).map_err(|error| error.context(path.display()))
}

/// Reads a small file and parses its text. It is decoded as UTF-8, or as UTF-16 if it has that
/// byte-order mark.
fn parse_small<T>(file: Result<File>, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    let bytes = read_all(file?, MAX_SMALL_BYTES)?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    let text = SecretString::new(text.into_owned());
    if is_malformed || text.contains('\0') {
        Err(invalid("it is neither UTF-8, nor UTF-16 with a byte-order mark"))
    } else {
        parse(&text)
    }
}

fn read_all(file: File, limit: usize) -> Result<SecretBytes> {
    let too_large = || invalid(format_args!("it is larger than the limit of {} MiB", limit >> 20));
    let length = usize::try_from(file.metadata()?.len())
        .ok()
        .filter(|length| *length <= limit)
        .ok_or_else(too_large)?;
    let mut bytes = SecretBytes::new(Vec::with_capacity(length.max(4096) + 1));
    if file.take(limit as u64 + 1).read_to_end(&mut bytes)? > limit {
        Err(too_large())
    } else {
        Ok(bytes)
    }
}
