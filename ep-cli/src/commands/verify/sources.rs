//! From paths to jobs, reading only as far ahead as the workers are.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::iter::once;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ep_authority::files;
use ep_core::evidence::{Evidence, Format};
use ep_core::{InputError, Json};
use walkdir::WalkDir;

use super::progress::Progress;
use crate::input;

/// In a folder, only files that end so are taken for evidence.
const EXTENSIONS: [&str; 6] = ["json", "jsonl", "ndjson", "jws", "tsr", "tst"];
/// Enough lines to share the cost of a batch, and few enough to stay in the processor's cache.
const BATCH_LINES: usize = 64;
const BATCH_BYTES: usize = 1 << 20;
const READ_LIMIT: u64 = Evidence::MAX_BYTES as u64 + 1;

pub(super) enum Job {
    Document(Arc<Path>, Evidence),
    Lines(Lines),
    EndOfLines(Arc<Path>),
    Skipped(Arc<Path>),
    Unreadable(InputError),
}

/// Some lines of one file, less the blank ones.
pub(super) struct Lines {
    pub(super) file: Arc<Path>,
    bytes: Vec<u8>,
    numbered: Vec<(usize, Range<usize>)>,
}

impl Lines {
    pub(super) fn len(&self) -> usize {
        self.numbered.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (usize, &[u8])> {
        self.numbered.iter().map(|(number, range)| {
            (*number, self.bytes.get(range.clone()).unwrap_or_default().trim_ascii_end())
        })
    }
}

type Jobs<'a> = Box<dyn Iterator<Item = Job> + 'a>;

/// The jobs for `paths`. The files in `own` are passed over in folders.
pub(super) fn jobs<'a>(
    paths: &'a [PathBuf],
    own: &[&Path],
    progress: &'a Progress,
) -> impl Iterator<Item = Job> + use<'a> {
    let own = Vec::from_iter(own.iter().filter_map(|path| path.canonicalize().ok()));
    paths.iter().flat_map(move |path| {
        if path.is_dir() { folder(path, own.clone(), progress) } else { file(path, progress) }
    })
}

fn folder<'a>(root: &'a Path, own: Vec<PathBuf>, progress: &'a Progress) -> Jobs<'a> {
    let is_hidden = |entry: &walkdir::DirEntry| {
        entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let is_own = move |path: &Path| path.canonicalize().is_ok_and(|path| own.contains(&path));
    let walk = WalkDir::new(root)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(move |entry| !is_hidden(entry));
    let mut jobs = walk.flat_map(move |entry| -> Jobs<'a> {
        match entry {
            Err(error) => Box::new(once(Job::Unreadable(InputError::new(error)))),
            Ok(entry) if entry.file_type().is_dir() || is_own(entry.path()) => {
                Box::new(std::iter::empty())
            }
            Ok(entry)
                if entry.file_type().is_file() && has_extension(entry.path(), &EXTENSIONS) =>
            {
                file(entry.path(), progress)
            }
            Ok(entry) => Box::new(once(Job::Skipped(entry.path().into()))),
        }
    });
    let mut found = false;
    Box::new(std::iter::from_fn(move || {
        let none = || {
            InputError::new(format!("no file in it ends in .{}", EXTENSIONS.join(", .")))
                .within(root.display())
        };
        let job = jobs.next().or_else(|| (!found).then(|| Job::Unreadable(none())))?;
        found |= !matches!(job, Job::Skipped(_));
        Some(job)
    }))
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let own = path.extension().and_then(OsStr::to_str).unwrap_or_default();
    extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension))
}

fn file<'a>(path: &Path, progress: &Progress) -> Jobs<'a> {
    let file = Arc::<Path>::from(path);
    match open(path, progress) {
        Ok(Content::Lines(reader)) => {
            progress.show();
            Box::new(Batches { file, reader: Some(reader), line: 0 })
        }
        Ok(Content::Document(evidence)) => Box::new(once(Job::Document(file, evidence))),
        Err(error) => Box::new(once(Job::Unreadable(error.within(path.display())))),
    }
}

enum Content {
    Document(Evidence),
    Lines(Box<dyn BufRead>),
}

/// A file is JSON Lines if it has two lines or more, and its first is a whole document. If that
/// one is damaged, the second tells.
fn open(path: &Path, progress: &Progress) -> Result<Content, InputError> {
    let length = path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len());
    let source = progress.follow(input::open(path).map_err(InputError::new)?, length);
    let mut reader = BufReader::with_capacity(1 << 16, files::decoded(source));
    let mut head = Vec::new();
    let mut is_next_whole = || {
        let line = next_line(&mut reader, &mut head).map_err(InputError::new)?;
        Ok::<_, InputError>(line.and_then(|line| head.get(line)).map(is_whole))
    };
    let (first, second) = (is_next_whole()?, is_next_whole()?);
    if first != Some(true) || second.is_none() {
        let room = READ_LIMIT.saturating_sub(head.len() as u64);
        reader.by_ref().take(room).read_to_end(&mut head).map_err(InputError::new)?;
        match Evidence::read(&head) {
            Err(_)
                if second.is_some()
                    && !head.trim_ascii_start().starts_with(b"[")
                    && (second == Some(true) || has_extension(path, &["jsonl", "ndjson"])) => {}
            document => return document.map(Content::Document),
        }
    }
    Ok(Content::Lines(Box::new(Cursor::new(head).chain(reader))))
}

/// The first line of a token in base64 looks like a token too.
fn is_whole(line: &[u8]) -> bool {
    let is_object = |text| Json::parse(text).is_ok_and(|json| json.as_object().is_some());
    str::from_utf8(line).is_ok_and(is_object)
        || Evidence::read(line).is_ok_and(|evidence| evidence.format() == Format::Jws)
}

/// Appends to `head` as far as the end of the next line that is not blank, and says where that is.
fn next_line(reader: &mut impl BufRead, head: &mut Vec<u8>) -> io::Result<Option<Range<usize>>> {
    loop {
        let start = head.len();
        if reader.take(READ_LIMIT.saturating_sub(start as u64)).read_until(b'\n', head)? == 0 {
            return Ok(None);
        }
        if !is_blank(head, start) {
            return Ok(Some(start..head.len()));
        }
    }
}

fn is_blank(bytes: &[u8], from: usize) -> bool {
    bytes.iter().skip(from).all(u8::is_ascii_whitespace)
}

struct Batches {
    file: Arc<Path>,
    /// `None` once the end is told.
    reader: Option<Box<dyn BufRead>>,
    line: usize,
}

impl Iterator for Batches {
    type Item = Job;

    fn next(&mut self) -> Option<Job> {
        let mut reader = self.reader.take()?;
        let mut lines = Lines {
            file: Arc::clone(&self.file),
            bytes: Vec::with_capacity(1 << 16),
            numbered: Vec::new(),
        };
        while lines.len() < BATCH_LINES && lines.bytes.len() < BATCH_BYTES {
            let start = lines.bytes.len();
            self.line += 1;
            match read_line(&mut reader, &mut lines.bytes) {
                Ok(0) if lines.len() == 0 => return Some(Job::EndOfLines(lines.file)),
                Ok(0) => break,
                Ok(_) if is_blank(&lines.bytes, start) => lines.bytes.truncate(start),
                Ok(_) => lines.numbered.push((self.line, start..lines.bytes.len())),
                Err(error) => {
                    return Some(Job::Unreadable(
                        InputError::new(error).within(self.file.display()),
                    ));
                }
            }
        }
        self.reader = Some(reader);
        Some(Job::Lines(lines))
    }
}

/// Keeps enough of an overlong line for it to be refused as such, and drops the rest.
fn read_line(reader: &mut impl BufRead, bytes: &mut Vec<u8>) -> io::Result<usize> {
    let length = reader.take(READ_LIMIT).read_until(b'\n', bytes)?;
    if length as u64 == READ_LIMIT && !bytes.ends_with(b"\n") {
        reader.skip_until(b'\n')?;
        // It must not pass for a shorter line, or a blank one, once its end is trimmed.
        bytes.push(b'.');
    }
    Ok(length)
}
