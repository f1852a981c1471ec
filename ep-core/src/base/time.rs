//! Timestamps, and the protocol's text format for them.

use std::fmt;
use std::ops::{Add, Range};
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use jiff::SignedDuration;
use jiff::civil::DateTime;

use crate::{InputError, Json};

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
/// The supported range: the years 1 to 9999. A time outside it could be written, but not parsed.
const MILLIS: Range<i64> = -62_135_596_800_000..253_402_300_800_000;

/// An instant, in whole milliseconds since the Unix epoch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp(i64);

impl Timestamp {
    /// The instant `millis` after the epoch.
    pub const fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    /// Parses a timestamp string, or a number of milliseconds that falls in the years 1 to 9999.
    pub fn from_json(json: &Json) -> Option<Self> {
        let millis = json.as_f64().map(|millis| millis.floor() as i64);
        millis.filter(|millis| MILLIS.contains(millis)).map(Self).or_else(|| json.as_parsed())
    }

    /// As `FromStr`, with any number of fraction digits.
    pub(crate) fn parse_any_precision(text: &str) -> Option<Self> {
        let Some((seconds, rest)) = text.split_once('.') else { return parse(text) };
        let offset = rest.trim_start_matches(|character: char| character.is_ascii_digit());
        parse(&format!("{seconds}.{:.3}{offset}", rest.strip_suffix(offset)?))
    }

    /// Milliseconds since the epoch.
    pub const fn millis(self) -> i64 {
        self.0
    }

    /// The time since `earlier`, or zero if that is in fact later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0).try_into().unwrap_or(0))
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        Self(0) + time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
    }
}

impl Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(duration.as_millis().try_into().unwrap_or(i64::MAX)))
    }
}

/// Reads the protocol's grammar, which is narrower than RFC 3339: uppercase `T` and `Z`, at most
/// nine fraction digits, a full offset, no leap second and no year 0.
impl FromStr for Timestamp {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        parse(text).ok_or_else(|| InputError::new("a time is written like 2026-01-31T09:30:00Z"))
    }
}

fn parse(text: &str) -> Option<Timestamp> {
    let (local, offset_minutes) = match text.strip_suffix('Z') {
        Some(local) => (local, 0),
        None => {
            let (local, offset) = text.split_at_checked(text.len().checked_sub(6)?)?;
            (local, parse_offset(offset)?)
        }
    };
    let (seconds, fraction) = local.split_once('.').unwrap_or((local, "0"));
    let well_shaped = has_shape(seconds, "0000-00-00T00:00:00")
        && (1..=9).contains(&fraction.len())
        && fraction.bytes().all(|byte| byte.is_ascii_digit());
    if !well_shaped || seconds.starts_with("0000") || seconds.ends_with("60") {
        return None;
    }
    let since_epoch = local.parse::<DateTime>().ok()?.duration_since(EPOCH);
    let millis = i64::try_from(since_epoch.as_nanos().div_euclid(1_000_000)).ok()?;
    let millis = millis - offset_minutes * 60_000;
    MILLIS.contains(&millis).then_some(Timestamp(millis))
}

fn parse_offset(offset: &str) -> Option<i64> {
    let (sign, clock) = offset.split_at_checked(1)?;
    if !has_shape(clock, "00:00") {
        return None;
    }
    let (hours, minutes) = clock.split_once(':')?;
    let hours = hours.parse::<i64>().ok()?;
    let minutes = minutes.parse::<i64>().ok()?;
    let sign = match sign {
        "+" => 1,
        "-" => -1,
        _ => return None,
    };
    if hours > 23 || minutes > 59 {
        return None;
    }
    Some(sign * (hours * 60 + minutes))
}

/// Whether `text` matches the template `shape`, in which `0` matches any digit.
fn has_shape(text: &str, shape: &str) -> bool {
    let fits = |(byte, wanted): (u8, u8)| byte == wanted || wanted == b'0' && byte.is_ascii_digit();
    text.len() == shape.len() && text.bytes().zip(shape.bytes()).all(fits)
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3}Z", EPOCH.saturating_add(SignedDuration::from_millis(self.0)))
    }
}

crate::base::macros::serde_as_text!(Timestamp);
