//! Reading text files in UTF-8 or UTF-16, and writing private files atomically.

use std::fs::{File, OpenOptions};
use std::io;
use std::io::{Read, Write as _};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// Decodes `source` to UTF-8. A byte-order mark selects the encoding, such as UTF-16, and is
/// dropped.
pub fn decoded(source: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

/// Reads all the text of `source`. It fails if that is longer than `limit` bytes.
pub fn read_text(source: impl Read, limit: usize) -> io::Result<String> {
    let mut bytes = Vec::new();
    decoded(source).take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        return Err(io::Error::other(format!("it is longer than the limit of {limit} bytes")));
    }
    String::from_utf8(bytes).map_err(|error| io::Error::other(format!("{error}; save it as UTF-8")))
}

/// Replaces `path` with a file that only its owner can read. After a crash there is the old file
/// or the new one, whole.
pub fn write_private(path: &Path, content: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(content)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    #[cfg(unix)]
    File::open(folder)?.sync_all()?;
    Ok(())
}

/// Opens `path` for writing. If it does not exist, it is created empty and private.
pub(crate) fn touch_private(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).truncate(false).write(true).open(path)
}
