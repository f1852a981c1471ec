//! A client's JSON-RPC message, read so that no other reader could take it for another one.

use std::collections::{BTreeMap, HashSet};
use std::fmt::{self, Display};

use ep_core::base::json::Object;
use ep_core::base::visible::Quoted;
use ep_core::{Json, object};
use serde::de::{Deserializer as _, IgnoredAny, MapAccess, Visitor};
use serde_json::value::{RawValue, to_raw_value};

use crate::framing::{Frame, MAX_BYTES};

pub(crate) const CALL: &str = "tools/call";
pub(crate) const CANCELLED: &str = "notifications/cancelled";

const ENVELOPE: [&str; 5] = ["error", "id", "method", "params", "result"];
const CALL_PARAMS: [&str; 4] = ["arguments", "inputResponses", "name", "requestState"];

/// A request's id, as canonical JSON.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Id(String);

/// JSON-RPC's error codes.
#[derive(Clone, Copy)]
pub(crate) enum Fault {
    Parse = -32700,
    InvalidRequest = -32600,
    MethodNotFound = -32601,
    InvalidParams = -32602,
    Internal = -32603,
}

/// Only [`Message::read`] makes one from outside bytes.
#[derive(Clone)]
pub(crate) struct Message {
    text: String,
    json: Json,
}

/// A line that is no message, with the ids that could be made out in it.
pub(crate) struct Unreadable {
    pub(crate) fault: Fault,
    pub(crate) problem: String,
    /// Each with whether it is a request's, as opposed to a response's.
    pub(crate) ids: Vec<(Id, bool)>,
}

impl Id {
    pub(crate) fn of(json: &Json) -> Option<Self> {
        matches!(json, Json::String(_) | Json::Number(_)).then(|| Self(json.to_string()))
    }

    /// For a request of our own.
    pub(crate) fn own(name: impl Display) -> Self {
        Self(Json::from(format!("ep:{name}")).to_string())
    }

    pub(crate) fn is_own(&self) -> bool {
        self.0.starts_with("\"ep:")
    }

    pub(crate) fn request(&self, method: &str, params: &Object) -> String {
        format!(r#"{{"jsonrpc":"2.0","id":{self},"method":"{method}","params":{params}}}"#)
    }

    pub(crate) fn result(&self, result: &Object) -> String {
        format!(r#"{{"jsonrpc":"2.0","id":{self},"result":{result}}}"#)
    }
}

impl Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Fault {
    pub(crate) fn response(self, id: Option<&Id>, problem: &str) -> String {
        let (id, message) = (id.map_or("null", |id| &id.0), Json::from(format!("ep: {problem}")));
        format!(
            r#"{{"jsonrpc":"2.0","id":{id},"error":{{"code":{},"message":{message}}}}}"#,
            self as i32
        )
    }
}

pub(crate) fn notification(method: &str, params: Object) -> String {
    object! { "jsonrpc": "2.0", "method": method, "params": params }.to_string()
}

impl Message {
    pub(crate) fn read(frame: Frame) -> Result<Self, Unreadable> {
        let unreadable = |bytes: &[u8], fault, problem| Unreadable {
            fault,
            problem,
            ids: Vec::from_iter(id_in(bytes)),
        };
        let text = match frame {
            Frame::Whole(bytes) => String::from_utf8(bytes).map_err(|error| {
                unreadable(error.as_bytes(), Fault::Parse, "a message must be UTF-8".to_owned())
            })?,
            Frame::Oversized(start) => {
                let problem = format!("a message is at most {MAX_BYTES} bytes");
                return Err(unreadable(&start, Fault::InvalidRequest, problem));
            }
        };
        let text = text.strip_prefix('\u{FEFF}').map(str::to_owned).unwrap_or(text);
        let json = Json::parse(&text)
            .map_err(|error| unreadable(text.as_bytes(), Fault::Parse, error.to_string()))?;
        if let Json::Array(items) = &json {
            let requests = items.iter().filter(|item| item.member("method").is_some());
            let ids = requests.filter_map(|item| Some((Id::of(item.get("id"))?, true))).collect();
            let problem = "MCP has no batches: send each message on a line of its own".to_owned();
            return Err(Unreadable { fault: Fault::InvalidRequest, problem, ids });
        }
        let message = Self { text, json };
        match message.require_one_reading() {
            Ok(()) => Ok(message),
            Err((fault, problem)) => Err(unreadable(message.text.as_bytes(), fault, problem)),
        }
    }

    pub(crate) fn own(text: String) -> Option<Self> {
        Some(Self { json: Json::parse(&text).ok()?, text })
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn id(&self) -> Option<Id> {
        Id::of(self.json.get("id"))
    }

    /// Absent from a response.
    pub(crate) fn method(&self) -> Option<&str> {
        self.json.get("method").as_str()
    }

    pub(crate) fn params(&self) -> &Json {
        self.json.get("params")
    }

    pub(crate) fn result(&self) -> &Json {
        self.json.get("result")
    }

    /// A member of `_meta` that the protocol reserves.
    pub(crate) fn meta(&self, name: &str) -> &Json {
        self.params().get("_meta").get(&format!("io.modelcontextprotocol/{name}"))
    }

    /// Whether it is of revision 2026-07-28 or later, where each request stands alone.
    pub(crate) fn is_stateless(&self) -> bool {
        self.meta("protocolVersion").as_str() >= Some("2026-07-28")
    }

    /// The same, less these members of its `params`. The other values keep their spelling.
    pub(crate) fn without_params(&self, names: &[&str]) -> Self {
        type Members = BTreeMap<String, Box<RawValue>>;
        let respelt = || {
            let mut members: Members = serde_json::from_str(&self.text).ok()?;
            let params = members.get_mut("params")?;
            let mut kept: Members = serde_json::from_str(params.get()).ok()?;
            kept.retain(|name, _| !names.contains(&name.as_str()));
            *params = to_raw_value(&kept).ok()?;
            serde_json::to_string(&members).ok()
        };
        let members = self.json.as_object().cloned().unwrap_or_default();
        let json = Json::from(members.with("params", self.params().without(names)));
        Self { text: respelt().unwrap_or_else(|| json.to_string()), json }
    }

    /// Some servers match names in any case, so `Method` could override `method`.
    fn require_one_reading(&self) -> Result<(), (Fault, String)> {
        let invalid = |problem: &str| Err((Fault::InvalidRequest, problem.to_owned()));
        require_exact_names(&self.json, &ENVELOPE)?;
        let is_response = ["result", "error"].iter().any(|name| self.json.member(name).is_some());
        let method = match self.json.member("method") {
            None if is_response => return Ok(()),
            Some(Json::String(method)) if !is_response => method,
            _ => return invalid("a message is an object with a method, a result or an error"),
        };
        if self.json.member("id").is_some() && self.id().is_none_or(|id| id.is_own()) {
            return invalid("an id is a number, or a string that does not begin `ep:`");
        }
        let letters = |text: &str| folded(text).replace(|each: char| !each.is_alphanumeric(), "");
        if method != CALL {
            return if letters(method) == letters(CALL) {
                invalid("the method is spelt tools/call")
            } else {
                Ok(())
            };
        }
        let (params, arguments) = (self.params(), self.params().get("arguments"));
        require_exact_names(params, &CALL_PARAMS)?;
        let problem = match twin_in(arguments) {
            _ if self.id().is_none() => return invalid("a tool call needs an id"),
            _ if params.get("name").as_str().is_none() => "a tool call needs a name".to_owned(),
            _ if !matches!(arguments, Json::Null | Json::Object(_)) => {
                "`arguments` must be an object".to_owned()
            }
            Some(name) => format!(
                "the argument {:.100} differs from another only in case",
                Quoted(name).to_string()
            ),
            None => return Ok(()),
        };
        Err((Fault::InvalidParams, problem))
    }
}

/// A name, at any depth, that differs from another in its object only in case.
fn twin_in(json: &Json) -> Option<&str> {
    let mut seen = HashSet::new();
    let mut inner = json.members().map(|(_, value)| value).chain(json.items());
    names(json).find(|name| !seen.insert(folded(name))).or_else(|| inner.find_map(twin_in))
}

fn names(json: &Json) -> impl Iterator<Item = &str> {
    json.members().map(|(name, _)| name)
}

/// Going by way of the upper case also catches `ſ` and the kelvin sign. A C string ends at a NUL.
pub(crate) fn folded(name: &str) -> String {
    name.split('\0').next().unwrap_or_default().to_uppercase().to_lowercase()
}

fn require_exact_names(json: &Json, known: &[&str]) -> Result<(), (Fault, String)> {
    let imitated = names(json).filter(|name| !known.contains(name)).find_map(|name| {
        let name = folded(name);
        known.iter().find(|known| known.eq_ignore_ascii_case(&name))
    });
    imitated.map_or(Ok(()), |name| {
        Err((Fault::InvalidRequest, format!("a member is a misspelling of `{name}`")))
    })
}

/// The id of an object, as far as it can be read, and whether it is a request's.
pub(crate) fn id_in(bytes: &[u8]) -> Option<(Id, bool)> {
    #[derive(Default)]
    struct Envelope {
        id: Option<Id>,
        asks: bool,
        answers: bool,
    }

    impl<'de> Visitor<'de> for &mut Envelope {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
            while let Some(name) = members.next_key::<String>()? {
                self.asks |= name == "method";
                self.answers |= name == "result" || name == "error";
                match name.as_str() {
                    "id" => {
                        self.id = Id::of(&members.next_value::<ep_core::base::json::Exact>()?.0)
                    }
                    _ => members.next_value::<IgnoredAny>().map(drop)?,
                }
            }
            Ok(())
        }
    }

    let mut found = Envelope::default();
    let _ = serde_json::Deserializer::from_slice(bytes).deserialize_map(&mut found);
    Some((found.id?, found.asks || !found.answers))
}
