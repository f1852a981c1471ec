//! The parameters of a statement, and the rows of its result.

use std::str::FromStr;

use ep_core::InputError;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Result;
use crate::Unavailable;

#[derive(Debug, Clone)]
pub(super) enum Value {
    Null,
    Integer(i64),
    Text(String),
    Bytes(Vec<u8>),
}

impl Value {
    pub(super) fn record(record: &impl Serialize) -> Result<Self> {
        serde_json::to_string(record).map(Self::Text).map_err(Unavailable::corrupt)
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

impl From<ep_core::Digest> for Value {
    fn from(digest: ep_core::Digest) -> Self {
        Self::Bytes(digest.0.to_vec())
    }
}

impl From<ep_core::Timestamp> for Value {
    fn from(instant: ep_core::Timestamp) -> Self {
        Self::Integer(instant.millis())
    }
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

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
        serde_json::from_str(self.text(column)?)
            .map_err(|_| Unavailable::corrupt("a record is unreadable"))
    }
}
