//! Reads input files and parses argument values. Each error names the file or argument.

use std::fs::File;
use std::io::{self, BufRead as _, BufReader, Read};
use std::path::Path;
use std::time::{Duration, SystemTime};

use ep_authority::files;
use ep_core::evidence::Evidence;
use ep_core::{Action, InputError, Json, Timestamp};

/// The most bytes in one document, or one line of JSON Lines.
const MAX_DOCUMENT_BYTES: usize = Evidence::MAX_BYTES;

/// Reads the file at `path`, or standard input for `-`, and parses its text with `reader`.
pub(crate) fn parse<T>(
    path: &Path,
    reader: impl FnOnce(&str) -> Result<T, InputError>,
) -> Result<T, InputError> {
    parse_up_to(path, MAX_DOCUMENT_BYTES, reader)
}

/// Like [`parse`], with a size limit of `limit` bytes.
pub(crate) fn parse_up_to<T>(
    path: &Path,
    limit: usize,
    reader: impl FnOnce(&str) -> Result<T, InputError>,
) -> Result<T, InputError> {
    let text = open(path).and_then(|source| files::read_text(source, limit));
    text.map_err(InputError::new)
        .and_then(|text| reader(&text))
        .map_err(|error| error.within(path.display()))
}

/// Streams the non-blank lines of `path`, each with its line number.
pub(crate) fn lines(
    path: &Path,
) -> Result<impl Iterator<Item = Result<(usize, String), InputError>>, InputError> {
    let source = open(path).map_err(|error| InputError::new(error).within(path.display()))?;
    let mut reader = BufReader::new(files::decoded(source));
    let next_line = move |number| {
        let mut line = String::new();
        let problem = match reader.by_ref().take(MAX_DOCUMENT_BYTES as u64 + 1).read_line(&mut line)
        {
            Ok(0) => return None,
            Ok(..=MAX_DOCUMENT_BYTES) => return Some(Ok((number, line))),
            Ok(_) => {
                InputError::new(format!("longer than the limit of {MAX_DOCUMENT_BYTES} bytes"))
            }
            Err(error) => InputError::new(error),
        };
        Some(Err(problem.within(format_args!("{}, line {number}", path.display()))))
    };
    Ok((1..)
        .map_while(next_line)
        .filter(|line| !matches!(line, Ok((_, text)) if text.trim().is_empty())))
}

/// Parses `--params` with [`json`]. The default is an empty object.
pub(crate) fn params(given: Option<&str>) -> Result<Json, InputError> {
    json("--params", given.unwrap_or("{}"))
}

/// The action `name`, with the values of `--params` and `--context`.
pub(crate) fn action(
    name: &str,
    given_params: Option<&str>,
    context: Option<&str>,
) -> Result<Action, InputError> {
    let action = Action::from_json(name, params(given_params)?)?;
    match context {
        Some(context) => action.with_context(json("--context", context)?),
        None => Ok(action),
    }
}

/// Parses the value of the argument `name`, which is JSON or `@FILE`.
pub(crate) fn json(name: &str, given: &str) -> Result<Json, InputError> {
    match given.strip_prefix('@') {
        Some(path) => parse(Path::new(path), Json::parse),
        None => Json::parse(given).map_err(|error| error.within(name)),
    }
}

/// Parses a duration such as `7d` or `10m`. A day counts as 24 hours.
pub(crate) fn duration(text: &str) -> Result<Duration, &'static str> {
    let days_are_24_hours = jiff::SpanRelativeTo::days_are_24_hours();
    let parsed = text.parse::<jiff::Span>().and_then(|span| span.to_duration(days_are_24_hours));
    parsed
        .and_then(Duration::try_from)
        .or(Err("a duration is in days, hours, minutes or seconds, such as 7d or 10m"))
}

/// Parses the time at which a period starts: an instant, a date in UTC, or a duration before now.
pub(crate) fn start_time(text: &str) -> Result<Timestamp, &'static str> {
    time(text, Duration::ZERO)
}

/// Like [`start_time`], for the time at which a period ends. A date includes that whole day.
pub(crate) fn end_time(text: &str) -> Result<Timestamp, &'static str> {
    time(text, Duration::from_hours(24))
}

fn time(text: &str, into_the_day: Duration) -> Result<Timestamp, &'static str> {
    let convert = |time: jiff::Timestamp| Timestamp::from_millis(time.as_millisecond());
    let range = (Timestamp::from_millis(0), convert(jiff::Timestamp::MAX));
    let date = || Some(format!("{text}T00:00:00Z").parse::<Timestamp>().ok()? + into_the_day);
    let instant = || text.parse::<jiff::Timestamp>().ok().map(convert);
    let ago = || SystemTime::now().checked_sub(duration(text).ok()?).map(Timestamp::from);
    date().or_else(instant).or_else(ago).map(|time| time.clamp(range.0, range.1)).ok_or(
        "a time is a date such as 2026-01-31, an instant such as 2026-01-31T09:30:00Z, \
         or a time ago such as 7d or 10m",
    )
}

pub(crate) fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}
