//! The parameters of a statement, and the rows of its result.

use std::str::FromStr;

use ep_core::{Digest, InputError, Timestamp};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Result, compact};
use crate::Unavailable;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Value {
    Null,
    Integer(i64),
    Text(String),
    Bytes(Vec<u8>),
}

/// The JSON text of `record`. The buffer starts large enough for a request, since growing it is slow.
pub(super) fn json_text(record: &impl Serialize) -> Result<String> {
    let mut bytes = Vec::with_capacity(1024);
    serde_json::to_writer(&mut bytes, record).map_err(Unavailable::corrupt)?;
    String::from_utf8(bytes).map_err(Unavailable::corrupt)
}

impl Value {
    pub(super) fn record(record: &impl Serialize) -> Result<Self> {
        json_text(record).map(Self::Text)
    }

    /// About how much memory it takes, in bytes.
    pub(super) fn size(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Null | Self::Integer(_) => 0,
                Self::Text(text) => text.len(),
                Self::Bytes(bytes) => bytes.len(),
            }
    }
}

impl From<u64> for Value {
    fn from(count: u64) -> Self {
        Self::Integer(count.try_into().unwrap_or(i64::MAX))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<Digest> for Value {
    fn from(digest: Digest) -> Self {
        Self::Bytes(digest.0.to_vec())
    }
}

impl From<Timestamp> for Value {
    fn from(instant: Timestamp) -> Self {
        Self::Integer(instant.millis())
    }
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

#[derive(Debug, Clone)]
pub(super) struct Row(pub(super) Vec<Value>);

impl Row {
    pub(super) fn count(&self, column: usize) -> Result<u64> {
        match self.0.get(column) {
            Some(Value::Integer(count @ 0..)) => Ok(count.cast_unsigned()),
            _ => Err(Unavailable::corrupt("a column does not hold a count")),
        }
    }

    pub(super) fn text(&self, column: usize) -> Result<&str> {
        match self.0.get(column) {
            Some(Value::Text(text)) => Ok(text),
            _ => Err(Unavailable::corrupt("a column does not hold text")),
        }
    }

    pub(super) fn parsed<T: FromStr<Err = InputError>>(&self, column: usize) -> Result<T> {
        self.text(column)?.parse().map_err(Unavailable::corrupt)
    }

    /// A column that holds a time or null.
    pub(super) fn time(&self, column: usize) -> Option<Timestamp> {
        match self.0.get(column) {
            Some(Value::Integer(millis)) => Some(Timestamp::from_millis(*millis)),
            _ => None,
        }
    }

    pub(super) fn is_null(&self, column: usize) -> bool {
        matches!(self.0.get(column), Some(Value::Null))
    }

    pub(super) fn bytes(&self, column: usize) -> Result<&[u8]> {
        match self.0.get(column) {
            Some(Value::Bytes(bytes)) => Ok(bytes),
            _ => Err(Unavailable::corrupt("a column does not hold bytes")),
        }
    }

    /// Deserializes a column of JSON. The parser's message is left out of the error, because it
    /// could quote an argument.
    pub(super) fn record<T: DeserializeOwned>(&self, column: usize) -> Result<T> {
        serde_json::from_str(&compact::expand(self.text(column)?)?)
            .map_err(|_| Unavailable::corrupt("a record is unreadable"))
    }
}

/// Rewrites `sql`, whose last parameters are in the form `IN (?2)` or `VALUES (?1, ?2)`, to take those
/// parameters `times` times over.
pub(super) fn repeat_parameters(sql: &str, times: usize) -> String {
    let parts =
        sql.rsplit_once("(?").and_then(|(before, rest)| Some((before, rest.split_once(')')?)));
    let Some((before, (group, after))) = parts else { return sql.to_owned() };
    let width = group.split(',').count();
    let first: usize = group.split(',').next().and_then(|number| number.parse().ok()).unwrap_or(1);
    let between_groups = if before.ends_with("VALUES ") { "), (" } else { ", " };

    let mut repeated = format!("{before}(?{first}");
    for index in 1..times * width {
        repeated += if index % width == 0 { between_groups } else { ", " };
        repeated.push('?');
        repeated += &(first + index).to_string();
    }
    format!("{repeated}){after}")
}

#[cfg(test)]
mod tests {
    use super::repeat_parameters;

    #[test]
    fn a_list_grows_in_place_and_a_row_is_repeated() {
        assert_eq!(
            repeat_parameters("a > ?1 AND b IN (?2) GROUP BY b", 3),
            "a > ?1 AND b IN (?2, ?3, ?4) GROUP BY b"
        );
        assert_eq!(
            repeat_parameters("VALUES (?1, ?2) ON CONFLICT (a)", 2),
            "VALUES (?1, ?2), (?3, ?4) ON CONFLICT (a)"
        );
    }
}
