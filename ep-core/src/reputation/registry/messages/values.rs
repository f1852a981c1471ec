//! Types for untrusted input, which are validated as they are parsed.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::base::json::Exact;
use crate::base::visible::Escaped;
use crate::{InputError, Json};

/// Trimmed text of 1 to `MAX` characters. `Display` escapes line breaks and invisible characters.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Text<const MAX: usize>(String);

/// A number from 0 to 100.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(inline)]
pub struct Rating(#[schemars(range(min = 0, max = 100))] f64);

/// A JSON object with any fields that the caller chooses, of at most `MAX` bytes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Exact")]
pub struct Attachment<const MAX: usize = 16384>(Json);

impl<const MAX: usize> Text<MAX> {
    /// The text, without escaping.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl<const MAX: usize> FromStr for Text<MAX> {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        match text.trim() {
            text if text.is_empty() || text.chars().nth(MAX).is_some() => {
                let length = text.chars().count();
                Err(InputError::new(format!("it must be 1 to {MAX} characters, and has {length}")))
            }
            text => Ok(Self(text.to_owned())),
        }
    }
}

impl<const MAX: usize> TryFrom<String> for Text<MAX> {
    type Error = InputError;

    fn try_from(text: String) -> Result<Self, InputError> {
        text.parse()
    }
}

impl<const MAX: usize> fmt::Display for Text<MAX> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Escaped(&self.0).fmt(f)
    }
}

impl<const MAX: usize> JsonSchema for Text<MAX> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Text{MAX}").into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "minLength": 1, "maxLength": MAX })
    }
}

impl TryFrom<f64> for Rating {
    type Error = InputError;

    fn try_from(value: f64) -> Result<Self, InputError> {
        let rating = (0.0..=100.0).contains(&value).then_some(Self(value));
        rating.ok_or_else(|| InputError::new("a rating is from 0 to 100"))
    }
}

impl FromStr for Rating {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        text.parse::<f64>().map_err(InputError::caused_by)?.try_into()
    }
}

impl From<Rating> for f64 {
    fn from(rating: Rating) -> Self {
        rating.0
    }
}

impl<const MAX: usize> Attachment<MAX> {
    const MAX_DEPTH: usize = 16;

    /// The object.
    pub fn json(&self) -> &Json {
        &self.0
    }
}

impl<const MAX: usize> TryFrom<Exact> for Attachment<MAX> {
    type Error = InputError;

    fn try_from(Exact(json): Exact) -> Result<Self, InputError> {
        let text = json.canonical();
        if json.as_object().is_none() || text.len() > MAX || json.depth() > Self::MAX_DEPTH {
            let depth = Self::MAX_DEPTH;
            return Err(InputError::new(format!(
                "it is an object of at most {MAX} bytes, {depth} deep"
            )));
        }
        Exact::require_storable(&text).map(|()| Self(json))
    }
}

impl<const MAX: usize> FromStr for Attachment<MAX> {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        Exact(text.parse()?).try_into()
    }
}

impl<const MAX: usize> JsonSchema for Attachment<MAX> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Attachment".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "object", "additionalProperties": true })
    }
}

/// Deserializes a number or a boolean that may arrive as text, as it does in a URL's query.
pub(super) fn from_query_text<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err: fmt::Display>,
{
    let text = |Exact(json): Exact| json.as_str().map_or_else(|| json.to_string(), str::to_owned);
    let given = Option::<Exact>::deserialize(deserializer)?;
    given.map(|given| text(given).parse().map_err(de::Error::custom)).transpose()
}
