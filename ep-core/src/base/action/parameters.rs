//! An action's arguments in their stored and signed form, with numbers and secrets tagged.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::json::Object;
use crate::base::keys::Secret;
use crate::base::visible::Quoted;
use crate::{Json, object};

/// Arguments encoded in the protocol's integer-only profile. Only secrets lose information.
///
/// | Argument | Written as |
/// |---|---|
/// | a fraction, or an integer beyond 2^53 - 1 | `{"@number": "12.5"}` |
/// | a secret | `{"@secret": "<keyed hash>"}` |
/// | a name that begins with `@` | the name with another `@` in front |
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "api", derive(schemars::JsonSchema))]
pub struct Parameters(
    // Shared, so that copying a request's view does not copy large arguments.
    pub(super) Arc<Json>,
);

impl Parameters {
    /// Encodes `args`, treating none of them as a secret.
    pub fn plain(args: &Json) -> Self {
        Self::from_encoded(tag_numbers(args, escaped))
    }

    /// Wraps JSON that is already encoded, as by [`Parameters::plain`].
    pub fn from_encoded(json: Json) -> Self {
        Self(Arc::new(json))
    }

    #[cfg(feature = "api")]
    pub(crate) fn into_json(self) -> Json {
        Arc::unwrap_or_clone(self.0)
    }

    /// The top-level value, for traversing the arguments.
    pub fn root(&self) -> Arg<'_> {
        Arg::read(&self.0)
    }

    /// Whether any argument is a secret.
    pub fn has_secrets(&self) -> bool {
        self.root().any(&|arg| matches!(arg, Arg::Secret(_)))
    }

    /// Whether these parameters encode exactly `args`. Without `key`, no secret matches.
    pub fn matches(&self, args: &Json, key: Option<&Secret>) -> bool {
        matches(self.root(), args, key)
    }
}

impl Arg<'_> {
    /// Whether this argument encodes exactly `value`. Without `key`, no secret matches.
    pub fn matches(self, value: &Json, key: Option<&Secret>) -> bool {
        matches(self, value, key)
    }

    /// Decodes the argument, and takes each secret from the same place in `known`.
    pub fn to_json_with_secrets(self, known: &Json) -> Json {
        match self {
            Self::List(_) => (self.items().enumerate())
                .map(|(index, item)| {
                    item.to_json_with_secrets(known.items().get(index).unwrap_or(&Json::Null))
                })
                .collect(),
            Self::Map(_) => Json::Object(
                self.members()
                    .map(|(name, value)| (name, value.to_json_with_secrets(known.get(name))))
                    .collect(),
            ),
            _ => self.to_json().unwrap_or_else(|| known.clone()),
        }
    }

    /// Decodes the argument. Returns `None` if it contains a secret.
    pub fn to_json(self) -> Option<Json> {
        match self {
            Self::Null => Some(Json::Null),
            Self::Bool(truth) => Some(truth.into()),
            Self::Integer(integer) => Some(Json::Number(integer.into())),
            Self::Number(text) => {
                Json::parse(text).ok().filter(|json| matches!(json, Json::Number(_)))
            }
            Self::Text(text) => Some(text.into()),
            Self::Secret(_) => None,
            Self::List(_) => self.items().map(Self::to_json).collect(),
            Self::Map(_) => {
                let members = self.members().map(|(name, value)| Some((name, value.to_json()?)));
                members.collect::<Option<_>>().map(Json::Object)
            }
        }
    }
}

/// Exact JSON on one line, safe for a terminal, with `<secret>` in place of each secret.
impl fmt::Display for Parameters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.root().fmt(f)
    }
}

/// One value inside [`Parameters`].
#[derive(Debug, Clone, Copy)]
pub enum Arg<'a> {
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// An integer of at most 2^53 - 1.
    Integer(i64),
    /// Any other number, as exact decimal text.
    Number(&'a str),
    /// A string.
    Text(&'a str),
    /// The keyed hash that replaces a secret.
    Secret(&'a str),
    /// An array. Read it with [`Arg::items`].
    List(&'a [Json]),
    /// An object. Read it with [`Arg::members`].
    Map(&'a Object),
}

impl<'a> Arg<'a> {
    pub(super) fn read(json: &'a Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(truth) => Self::Bool(*truth),
            Json::Number(number) => number.as_safe_integer().map_or(Self::Null, Self::Integer),
            Json::String(text) => Self::Text(text),
            Json::Array(items) => Self::List(items),
            Json::Object(members) => match (members.iter().len(), members.iter().next()) {
                (1, Some(("@number", Json::String(text)))) => Self::Number(text),
                (1, Some(("@secret", Json::String(hash)))) => Self::Secret(hash),
                _ => Self::Map(members),
            },
        }
    }

    /// The items of a list. Empty for any other kind of value.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let items = if let Self::List(items) = self { items } else { &[] };
        items.iter().map(Self::read)
    }

    /// The members of a map, with their names unescaped. Empty for any other kind of value.
    pub fn members(self) -> impl Iterator<Item = (&'a str, Self)> {
        let members = if let Self::Map(members) = self { Some(members) } else { None };
        members.into_iter().flat_map(Object::iter).map(|(name, value)| {
            let unescaped = name.strip_prefix('@').filter(|rest| rest.starts_with('@'));
            (unescaped.unwrap_or(name), Self::read(value))
        })
    }

    /// Whether `test` holds for this value or any inside it.
    pub fn any(self, test: &impl Fn(Self) -> bool) -> bool {
        test(self)
            || self.items().chain(self.members().map(|(_, arg)| arg)).any(|arg| arg.any(test))
    }
}

impl fmt::Display for Arg<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |index| if index == 0 { "" } else { ", " };
        match *self {
            Self::Null => f.write_str("null"),
            Self::Bool(truth) => write!(f, "{truth}"),
            Self::Integer(integer) => write!(f, "{integer}"),
            // Another issuer's `@number` tag may hold any text, so print it bare only if it is a
            // number.
            Self::Number(text) => match Json::parse(text) {
                Ok(Json::Number(number)) => write!(f, "{number}"),
                _ => write!(f, "{{\"@number\": {}}}", Quoted(text)),
            },
            Self::Text(text) => write!(f, "{}", Quoted(text)),
            Self::Secret(_) => f.write_str("<secret>"),
            Self::List(_) => {
                f.write_str("[")?;
                for (index, item) in self.items().enumerate() {
                    write!(f, "{}{item}", comma(index))?;
                }
                f.write_str("]")
            }
            Self::Map(_) => {
                f.write_str("{")?;
                for (index, (name, value)) in self.members().enumerate() {
                    write!(f, "{}{}: {value}", comma(index), Quoted(name))?;
                }
                f.write_str("}")
            }
        }
    }
}

/// Serde adapter for unsigned output: writes `{"@number": "12.5"}` as the plain number `12.5`.
pub(crate) mod with_plain_numbers {
    use serde::{Serialize as _, Serializer};

    use super::{Parameters, untag_numbers};

    pub(crate) fn serialize<S: Serializer>(
        parameters: &Option<Parameters>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        parameters.as_ref().map(|parameters| untag_numbers(&parameters.0)).serialize(serializer)
    }

    #[cfg(feature = "api")]
    pub(crate) fn deserialize<'de, D: serde::Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<Parameters>, D::Error> {
        let exact: Option<crate::base::json::Exact> =
            serde::Deserialize::deserialize(deserializer)?;
        Ok(exact.map(|exact| {
            Parameters::from_encoded(super::tag_numbers(&exact.0, |name| name.into()))
        }))
    }
}

/// Like [`with_plain_numbers`], for a part of a ledger entry that may hold parameters.
#[cfg(feature = "api")]
pub(crate) mod entry_with_plain_numbers {
    use serde::{Deserialize as _, Deserializer, Serialize as _, Serializer};

    use super::{tag_numbers, untag_numbers};
    use crate::Json;
    use crate::base::json::Exact;

    pub(crate) fn serialize<S: Serializer>(part: &Json, serializer: S) -> Result<S::Ok, S::Error> {
        untag_numbers(part).serialize(serializer)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Json, D::Error> {
        Ok(tag_numbers(&Exact::deserialize(deserializer)?.0, |name| name.into()))
    }
}

/// Converts `value` to the integer-only profile, and passes each member's name through `rename`.
fn tag_numbers(value: &Json, rename: fn(&str) -> Cow<'_, str>) -> Json {
    match value {
        Json::Number(number) if number.as_safe_integer().is_none() => {
            object! { "@number": number.to_string() }.into()
        }
        Json::Array(items) => items.iter().map(|item| tag_numbers(item, rename)).collect(),
        Json::Object(members) => Json::Object(Object::from_iter(
            members.iter().map(|(name, member)| (rename(name), tag_numbers(member, rename))),
        )),
        plain => plain.clone(),
    }
}

/// Turns each `@number` tag back into a plain number.
fn untag_numbers(value: &Json) -> Json {
    match Arg::read(value) {
        number @ Arg::Number(_) => number.to_json().unwrap_or_else(|| value.clone()),
        Arg::List(items) => items.iter().map(untag_numbers).collect(),
        Arg::Map(members) => Json::Object(Object::from_iter(
            members.iter().map(|(name, member)| (name, untag_numbers(member))),
        )),
        _ => value.clone(),
    }
}

/// Escapes a member's name, so that it cannot be mistaken for a tag such as `@secret`.
pub(super) fn escaped(name: &str) -> Cow<'_, str> {
    if name.starts_with('@') { format!("@{name}").into() } else { name.into() }
}

#[cfg(feature = "api")]
pub(super) fn tagged_secret(value: &Json, key: &Secret) -> Json {
    object! { "@secret": keyed_hash(value, key) }.into()
}

fn matches(stored: Arg<'_>, value: &Json, key: Option<&Secret>) -> bool {
    match (stored, value) {
        (Arg::Secret(hash), _) => key.is_some_and(|key| hash == keyed_hash(value, key)),
        (Arg::Null, Json::Null) => true,
        (Arg::Bool(stored), Json::Bool(truth)) => stored == *truth,
        (Arg::Integer(stored), Json::Number(number)) => number.as_safe_integer() == Some(stored),
        (Arg::Number(stored), Json::Number(number)) => stored == number.to_string(),
        (Arg::Text(stored), Json::String(text)) => stored == text,
        (Arg::List(list), Json::Array(items)) => {
            list.len() == items.len()
                && stored.items().zip(items).all(|(stored, item)| matches(stored, item, key))
        }
        // Escaping keeps the order of names, so the two can be walked side by side.
        (Arg::Map(map), Json::Object(members)) => {
            map.iter().len() == members.iter().len()
                && stored.members().zip(members.iter()).all(
                    |((stored_name, stored), (name, member))| {
                        stored_name == name && matches(stored, member, key)
                    },
                )
        }
        _ => false,
    }
}

fn keyed_hash(value: &Json, key: &Secret) -> String {
    key.hash(&[&value.to_string()]).bare()
}
