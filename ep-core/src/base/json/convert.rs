//! Conversions between [`Json`] and Rust values.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::value::RawValue;

use super::object::Member;
use super::{Json, Object};
use crate::base::visible::Quoted;
use crate::{InputError, InputKind};

impl Json {
    /// The JSON that `value` serialises to.
    pub fn from_serialize(value: &(impl Serialize + ?Sized)) -> Result<Self, InputError> {
        let text = serde_json::to_string(value).map_err(not_json)?;
        // serde_json writes NaN and the infinities as null. CBOR's value tree keeps them.
        if text.contains("null") {
            refuse_non_finite(&ciborium::Value::serialized(value).map_err(not_json)?)?;
        }
        Self::parse(&text)
    }

    /// Deserializes this value as a `T`.
    pub fn to_typed<T: de::DeserializeOwned>(&self) -> Result<T, InputError> {
        let text = self.canonical();
        // `serde_json::Value` would treat a member with such a name as an internal marker, not as
        // data.
        if text.contains(r#"{"$serde_json::private::"#) {
            return Err(InputError::new(
                "serde_json reserves names that begin `$serde_json::private::`",
            ));
        }
        serde_json::from_str(&text).map_err(not_json)
    }

    /// Deserializes an object that a caller supplied as a `T`. An error names the member at fault.
    pub fn to_members<T: de::DeserializeOwned>(&self) -> Result<T, InputError> {
        let text = Exact::readable(self);
        let mut reader = serde_json::Deserializer::from_str(&text);
        serde_path_to_error::deserialize(&mut reader).map_err(|error| {
            // Drop the line and column: they refer to our serialization, not to the caller's text.
            let message = error.inner().to_string();
            let message =
                message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
            let escaped = |text| crate::base::visible::Escaped(text).to_string();
            let problem = InputError::new(format!("{:.500}", escaped(message)));
            let path = error.path().to_string();
            if path == "." { problem } else { problem.within(format!("{:.200}", escaped(&path))) }
        })
    }
}

/// Reads a JSON object of settings. A member that `T` does not know is an error, at any depth.
pub(crate) fn parse_settings<T: de::DeserializeOwned>(text: &str) -> Result<T, InputError> {
    // Run the strict parser first, because serde would accept duplicate names and keep the last.
    if Json::parse(text)?.as_object().is_none() {
        return Err(InputError::new("expected a JSON object"));
    }
    let mut unknown = None;
    let settings =
        serde_ignored::deserialize(&mut serde_json::Deserializer::from_str(text), |path| {
            unknown.get_or_insert_with(|| path.to_string().replace(".?", ""));
        });
    match unknown {
        Some(path) => Err(InputError::new(format!("{} is not a known setting", Quoted(&path)))),
        None => settings.map_err(not_json),
    }
}

fn refuse_non_finite(value: &ciborium::Value) -> Result<(), InputError> {
    use ciborium::Value;
    match value {
        Value::Float(float) if !float.is_finite() => {
            Err(InputError::new(format!("{float} has no JSON form")).with_kind(InputKind::Json))
        }
        Value::Array(items) => items.iter().enumerate().try_for_each(|(index, item)| {
            refuse_non_finite(item).map_err(|error| error.within(index))
        }),
        Value::Map(members) => members.iter().try_for_each(|(name, item)| {
            let name = name.as_text().unwrap_or_default();
            refuse_non_finite(item).map_err(|error| error.within(Quoted(name)))
        }),
        _ => Ok(()),
    }
}

/// Works only with `serde_json`, whose `RawValue` writes a number's digits unchanged.
impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(truth) => serializer.serialize_bool(*truth),
            Self::String(text) => serializer.serialize_str(text),
            Self::Array(items) => serializer.collect_seq(items),
            Self::Object(members) => serializer.collect_map(members.iter()),
            Self::Number(number) => match number.as_safe_integer() {
                Some(integer) => serializer.serialize_i64(integer),
                None => RawValue::from_string(number.to_string())
                    .map_err(ser::Error::custom)?
                    .serialize(serializer),
            },
        }
    }
}

/// Accepts only integers, which is enough for all stored and signed values. Serde may already have
/// rounded any other number, so it is rejected: use [`Json::parse`] for such text.
impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ProfileVisitor)
    }
}

crate::base::macros::schema_as!(Json, serde_json::Value);

/// Any JSON value, read through serde with no number rounded. It works with `serde_json` only, and
/// not inside a flattened or tagged type.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Exact(pub Json);

impl Exact {
    /// The start of an object that serde_json reserves, and rejects inside a raw value.
    const RESERVED: &str = r#"{"$serde_json::private::"#;
    /// What `RESERVED` is replaced with while serde_json reads the text. Our parser rejects lone
    /// surrogates, so no real input contains this, and the replacement can be undone.
    const ESCAPED: &str = r#"{"\ud800":0,"$serde_json::private::"#;

    /// Rejects JSON `text` that serde_json could not read back from a stored record.
    #[cfg(feature = "api")]
    pub(crate) fn require_storable(text: &str) -> Result<(), InputError> {
        if text.contains(Self::RESERVED.trim_start_matches('{')) {
            return Err(InputError::new("nothing in it may begin `$serde_json::private::`"));
        }
        Ok(())
    }

    /// Serializes `json` so that serde_json can read any `Exact` in it, even one with reserved
    /// member names.
    pub fn readable(json: &Json) -> String {
        json.canonical().replace(Self::RESERVED, Self::ESCAPED)
    }
}

impl<'de> Deserialize<'de> for Exact {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Json::parse(
            &Box::<RawValue>::deserialize(deserializer)?
                .get()
                .replace(Self::ESCAPED, Self::RESERVED),
        )
        .map(Self)
        .map_err(de::Error::custom)
    }
}

crate::base::macros::schema_as!(Exact, serde_json::Value);

struct ProfileVisitor;

impl<'de> de::Visitor<'de> for ProfileVisitor {
    type Value = Json;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("JSON whose numbers are integers")
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Json, E> {
        Ok(truth.into())
    }

    fn visit_u64<E>(self, count: u64) -> Result<Json, E> {
        Ok(count.into())
    }

    fn visit_i64<E>(self, integer: i64) -> Result<Json, E> {
        Ok(Json::Number(integer.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Json, E> {
        Ok(text.into())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<Json, A::Error> {
        std::iter::from_fn(|| items.next_element::<Json>().transpose()).collect()
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut members: A) -> Result<Json, A::Error> {
        let members = std::iter::from_fn(|| members.next_entry::<String, Json>().transpose());
        let members = members.map(|member| member.map(|(name, value)| Member::new(name, value)));
        Object::from_distinct(members.collect::<Result<_, _>>()?)
            .map(Json::Object)
            .map_err(|_| de::Error::custom("a name appears twice"))
    }
}

impl From<bool> for Json {
    fn from(truth: bool) -> Self {
        Self::Bool(truth)
    }
}

impl From<u64> for Json {
    fn from(count: u64) -> Self {
        Self::Number(count.into())
    }
}

impl From<&str> for Json {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<&String> for Json {
    fn from(text: &String) -> Self {
        Self::String(text.into())
    }
}

impl From<String> for Json {
    fn from(text: String) -> Self {
        Self::String(text.into())
    }
}

impl<T: Into<Json>> From<Option<T>> for Json {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl From<Object> for Json {
    fn from(members: Object) -> Self {
        Self::Object(members)
    }
}

impl<T: Into<Json>> FromIterator<T> for Json {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::Array(items.into_iter().map(Into::into).collect())
    }
}

fn not_json(error: impl std::error::Error + Send + Sync + 'static) -> InputError {
    InputError::caused_by(error).with_kind(InputKind::Json)
}
