use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::json::Object;
use crate::keys::Secret;
use crate::visible::Quoted;
use crate::{InputError, Json, object};

/// Arguments in the protocol's integer-only profile, with nothing lost but the secrets.
///
/// | Argument | Written as |
/// |---|---|
/// | a fraction, or an integer beyond 2^53 - 1 | `{"@number": "12.5"}` |
/// | a secret | `{"@secret": "<keyed hash>"}` |
/// | a name that begins with `@` | the name with another `@` in front |
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "gate", derive(schemars::JsonSchema))]
pub struct Parameters(pub(super) Json);

impl Parameters {
    /// Writes `args`, replacing whatever `secrets` point to with its hash under `key`. Also
    /// returns the values that it hid.
    pub fn encode<'a>(
        args: &'a Json,
        secrets: &[SecretPath],
        key: &Secret,
    ) -> (Self, Vec<&'a Json>) {
        let (paths, mut hidden) =
            (Vec::from_iter(secrets.iter().map(|path| path.0.as_str())), Vec::new());
        let encoded = encode(args, &paths, &mut |secret| {
            hidden.push(secret);
            keyed_hash(secret, key)
        });
        (Self(encoded), hidden)
    }

    /// Writes `args`, none of which is a secret.
    pub fn plain(args: &Json) -> Self {
        Self(encode(args, &[], &mut |_| String::new()))
    }

    /// Takes back what [`Parameters::plain`] wrote.
    pub fn from_encoded(json: Json) -> Self {
        Self(json)
    }

    #[cfg(feature = "gate")]
    pub(crate) fn into_json(self) -> Json {
        self.0
    }

    /// The arguments, ready to be walked.
    pub fn root(&self) -> Arg<'_> {
        Arg::read(&self.0)
    }

    /// Whether any argument is a secret.
    pub fn has_secrets(&self) -> bool {
        self.root().any(&|arg| matches!(arg, Arg::Secret(_)))
    }

    /// Whether these stand for exactly `args`. Without `key`, no secret matches.
    pub fn matches(&self, args: &Json, key: Option<&Secret>) -> bool {
        matches(self.root(), args, key)
    }
}

impl Arg<'_> {
    /// Whether this stands for exactly `value`. Without `key`, no secret matches.
    pub fn matches(self, value: &Json, key: Option<&Secret>) -> bool {
        matches(self, value, key)
    }

    /// The value that this stands for, unless there is a secret in it.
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
    /// Any other number, in its exact spelling.
    Number(&'a str),
    /// A string.
    Text(&'a str),
    /// The keyed hash that stands for a secret.
    Secret(&'a str),
    /// An array. Read it with [`Arg::items`].
    List(&'a [Json]),
    /// An object. Read it with [`Arg::members`].
    Map(&'a Object),
}

impl<'a> Arg<'a> {
    fn read(json: &'a Json) -> Self {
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

    /// The items of a list. Nothing else has any.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let items = if let Self::List(items) = self { items } else { &[] };
        items.iter().map(Self::read)
    }

    /// The members of a map, under the names that the caller gave. Nothing else has any.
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
            // Another issuer may have put anything under the tag.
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

/// Where a secret is among the arguments: names joined by dots, such as `card.number`.
///
/// It errs towards hiding: it reaches into every item of a list on the way, and also matches a
/// member whose own name holds the dots.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SecretPath(String);

impl FromStr for SecretPath {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        if text.split('.').any(str::is_empty)
            || text.contains(['*', '[', ']'])
            || text.trim() != text
        {
            return Err(InputError::new("a secret is named by a path such as \"card.number\""));
        }
        Ok(Self(text.to_owned()))
    }
}

impl fmt::Display for SecretPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

crate::serde_as_text!(SecretPath);

/// What is left of `path` inside the member `name`, if it leads there. Empty once it has arrived.
fn step<'a>(path: &'a str, name: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(name)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('.') }
}

/// What is left of `path` inside item `index`: all of it, or what follows that index.
fn steps_into_item(path: &str, index: usize) -> impl Iterator<Item = &str> {
    step(path, &index.to_string()).into_iter().chain([path])
}

fn encode<'a>(
    value: &'a Json,
    secrets: &[&str],
    hide: &mut impl FnMut(&'a Json) -> String,
) -> Json {
    match value {
        _ if secrets.contains(&"") => object! { "@secret": hide(value) }.into(),
        Json::Number(number) if number.as_safe_integer().is_none() => {
            object! { "@number": number.to_string() }.into()
        }
        Json::Array(items) => Json::from_iter(items.iter().enumerate().map(|(index, item)| {
            let inner = secrets.iter().flat_map(|path| steps_into_item(path, index));
            encode(item, &Vec::from_iter(inner), hide)
        })),
        Json::Object(members) => {
            Json::Object(Object::from_iter(members.iter().map(|(name, member)| {
                let inner = secrets.iter().filter_map(|path| step(path, name));
                let escape = if name.starts_with('@') { "@" } else { "" };
                (format!("{escape}{name}"), encode(member, &Vec::from_iter(inner), hide))
            })))
        }
        plain => plain.clone(),
    }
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
