//! Turns input paths into verification jobs, reading lazily to keep memory bounded.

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

/// In a folder, only files with these extensions are treated as evidence.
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

/// A batch of non-blank lines from one file.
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

/// Returns the jobs for `paths`. The files in `excluded` are skipped when found in a folder.
pub(super) fn jobs<'a>(
    paths: &'a [PathBuf],
    excluded: &[&Path],
    progress: &'a Progress,
) -> impl Iterator<Item = Job> + use<'a> {
    let excluded = Vec::from_iter(excluded.iter().filter_map(|path| path.canonicalize().ok()));
    paths.iter().flat_map(move |path| {
        if path.is_dir() { folder(path, excluded.clone(), progress) } else { file(path, progress) }
    })
}

fn folder<'a>(root: &'a Path, excluded: Vec<PathBuf>, progress: &'a Progress) -> Jobs<'a> {
    let is_hidden = |entry: &walkdir::DirEntry| {
        entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let is_excluded =
        move |path: &Path| path.canonicalize().is_ok_and(|path| excluded.contains(&path));
    let walk = WalkDir::new(root)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(move |entry| !is_hidden(entry));
    let mut jobs = walk.flat_map(move |entry| -> Jobs<'a> {
        match entry {
            Err(error) => Box::new(once(Job::Unreadable(InputError::new(error)))),
            Ok(entry) if entry.file_type().is_dir() || is_excluded(entry.path()) => {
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
        let job = match jobs.next() {
            Some(job) => job,
            None if found => return None,
            None => {
                let problem = format!("no file in it ends in .{}", EXTENSIONS.join(", ."));
                Job::Unreadable(InputError::new(problem).within(root.display()))
            }
        };
        found |= !matches!(job, Job::Skipped(_));
        Some(job)
    }))
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let actual = path.extension().and_then(OsStr::to_str).unwrap_or_default();
    extensions.iter().any(|extension| actual.eq_ignore_ascii_case(extension))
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

/// Opens a file as one document or as JSON Lines. It is JSON Lines if it has at least two lines and
/// the first is a whole document. If the first is damaged, the second line or the file's extension
/// decides.
fn open(path: &Path, progress: &Progress) -> Result<Content, InputError> {
    let length = path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len());
    let source = progress.track(input::open(path).map_err(InputError::new)?, length);
    let mut reader = BufReader::with_capacity(1 << 16, files::decoded(source));
    let mut head = Vec::new();
    let mut is_next_whole = || {
        let line = next_line(&mut reader, &mut head).map_err(InputError::new)?;
        Ok::<_, InputError>(line.and_then(|line| head.get(line)).map(is_whole))
    };
    let first = is_next_whole()?;
    let second = is_next_whole()?;
    if first != Some(true) || second.is_none() {
        let remaining = READ_LIMIT.saturating_sub(head.len() as u64);
        reader.by_ref().take(remaining).read_to_end(&mut head).map_err(InputError::new)?;
        let document = Evidence::read(&head);
        let is_damaged_json_lines = document.is_err()
            && second.is_some()
            && !head.trim_ascii_start().starts_with(b"[")
            && (second == Some(true) || has_extension(path, &["jsonl", "ndjson"]));
        if !is_damaged_json_lines {
            return document.map(Content::Document);
        }
    }
    Ok(Content::Lines(Box::new(Cursor::new(head).chain(reader))))
}

/// Whether `line` is a complete JSON object or JWS. A base64 time-stamp token does not count,
/// because the first line of a wrapped one also looks like a token.
fn is_whole(line: &[u8]) -> bool {
    let is_object = |text| Json::parse(text).is_ok_and(|json| json.as_object().is_some());
    str::from_utf8(line).is_ok_and(is_object)
        || Evidence::read(line).is_ok_and(|evidence| evidence.format() == Format::Jws)
}

/// Reads into `head` up to the end of the next non-blank line, and returns that line's range.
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
    /// `None` once the end of the file, or an error, has been reported.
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

/// Appends one line to `bytes`. An overlong line is truncated to just over the size limit, so that
/// parsing still rejects it.
fn read_line(reader: &mut impl BufRead, bytes: &mut Vec<u8>) -> io::Result<usize> {
    let length = reader.take(READ_LIMIT).read_until(b'\n', bytes)?;
    if length as u64 == READ_LIMIT && !bytes.ends_with(b"\n") {
        reader.skip_until(b'\n')?;
        // End with a non-space byte, so that trimming cannot make the line short enough or blank.
        bytes.push(b'.');
    }
    Ok(length)
}
