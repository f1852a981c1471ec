//! Parses a client's JSON-RPC messages, and rejects any that two parsers could read differently.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use ep_core::base::json::Object;
use ep_core::{Json, object};
use serde::de::{Deserializer as _, IgnoredAny, MapAccess, Visitor};
use serde_json::value::{RawValue, to_raw_value};

use crate::frame::{Frame, MAX_BYTES};

pub(crate) const CALL: &str = "tools/call";
pub(crate) const CANCELLED: &str = "notifications/cancelled";
pub(crate) const INITIALIZE: &str = "initialize";
pub(crate) const INITIALIZED: &str = "notifications/initialized";

const ENVELOPE_MEMBERS: [&str; 5] = ["error", "id", "method", "params", "result"];
const CALL_PARAMS: [&str; 4] = ["arguments", "inputResponses", "name", "requestState"];

/// A request's id, as canonical JSON.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Id(String);

/// JSON-RPC's error codes.
#[derive(Clone, Copy)]
pub(crate) enum ErrorCode {
    Parse = -32700,
    InvalidRequest = -32600,
    MethodNotFound = -32601,
    InvalidParams = -32602,
    Internal = -32603,
}

/// A JSON-RPC message, as text and parsed. Untrusted bytes become one only through
/// [`Message::read`].
#[derive(Clone)]
pub(crate) struct Message {
    text: String,
    json: Json,
}

/// A line that is not a valid message.
pub(crate) struct Unreadable {
    pub(crate) code: ErrorCode,
    pub(crate) problem: String,
    /// The ids that could still be found in the line, so that their senders can be answered.
    pub(crate) ids: Vec<FoundId>,
}

/// An id that was found in a line without validating the rest.
pub(crate) struct FoundId {
    pub(crate) id: Id,
    /// False if the line is a response.
    pub(crate) is_request: bool,
}

impl Id {
    pub(crate) fn of(json: &Json) -> Option<Self> {
        match json {
            Json::String(_) | Json::Number(_) => Some(Self(json.to_string())),
            _ => None,
        }
    }

    /// An id for a request that ep itself sends. Clients and servers may not use its `ep:` prefix.
    pub(crate) fn internal(name: impl Display) -> Self {
        Self(Json::from(format!("ep:{name}")).to_string())
    }

    pub(crate) fn is_internal(&self) -> bool {
        self.0.starts_with("\"ep:")
    }

    /// The text of a request with this id.
    pub(crate) fn request(&self, method: &str, params: &Object) -> String {
        format!(r#"{{"jsonrpc":"2.0","id":{self},"method":"{method}","params":{params}}}"#)
    }

    /// The text of a successful response with this id.
    pub(crate) fn result(&self, result: &Object) -> String {
        format!(r#"{{"jsonrpc":"2.0","id":{self},"result":{result}}}"#)
    }
}

impl Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl ErrorCode {
    /// The text of an error response with this code.
    pub(crate) fn response(self, id: Option<&Id>, problem: &str) -> String {
        let id = id.map_or("null", |id| &id.0);
        let message = Json::from(format!("ep: {problem}"));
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
    /// Parses and validates a line from the client.
    pub(crate) fn read(frame: Frame) -> Result<Self, Unreadable> {
        let unreadable = |bytes: &[u8], code, problem| Unreadable {
            code,
            problem,
            ids: Vec::from_iter(find_id(bytes)),
        };
        let text = match frame {
            Frame::Whole(bytes) => String::from_utf8(bytes).map_err(|error| {
                unreadable(error.as_bytes(), ErrorCode::Parse, "a message must be UTF-8".to_owned())
            })?,
            Frame::Oversized(start) => {
                let problem = format!("a message is at most {MAX_BYTES} bytes");
                return Err(unreadable(&start, ErrorCode::InvalidRequest, problem));
            }
        };
        let text = text.strip_prefix('\u{FEFF}').map(str::to_owned).unwrap_or(text);
        let json = Json::parse(&text)
            .map_err(|error| unreadable(text.as_bytes(), ErrorCode::Parse, error.to_string()))?;
        if let Json::Array(items) = &json {
            let requests = items.iter().filter(|item| item.member("method").is_some());
            let ids = requests.filter_map(|item| Id::of(item.get("id")));
            let ids = ids.map(|id| FoundId { id, is_request: true }).collect();
            let problem = "MCP has no batches: send each message on a line of its own".to_owned();
            return Err(Unreadable { code: ErrorCode::InvalidRequest, problem, ids });
        }
        let message = Self { text, json };
        match message.require_unambiguous() {
            Ok(()) => Ok(message),
            Err((code, problem)) => Err(unreadable(message.text.as_bytes(), code, problem)),
        }
    }

    /// Parses a message that ep itself wrote, without validating it.
    pub(crate) fn internal(text: String) -> Option<Self> {
        Some(Self { json: Json::parse(&text).ok()?, text })
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn json(&self) -> &Json {
        &self.json
    }

    pub(crate) fn id(&self) -> Option<Id> {
        Id::of(self.json.get("id"))
    }

    /// `None` if the message is a response.
    pub(crate) fn method(&self) -> Option<&str> {
        self.json.get("method").as_str()
    }

    pub(crate) fn params(&self) -> &Json {
        self.json.get("params")
    }

    pub(crate) fn result(&self) -> &Json {
        self.json.get("result")
    }

    /// The member `io.modelcontextprotocol/NAME` of `params._meta`.
    pub(crate) fn meta(&self, name: &str) -> &Json {
        self.params().get("_meta").get(&format!("io.modelcontextprotocol/{name}"))
    }

    /// Whether the message uses MCP 2026-07-28 or later. Those revisions have no session: each
    /// request carries its own version and capabilities.
    pub(crate) fn is_stateless(&self) -> bool {
        self.meta("protocolVersion").as_str() >= Some("2026-07-28")
    }

    /// A copy without these members of `params`. The other values keep their exact text.
    pub(crate) fn without_params(&self, names: &[&str]) -> Self {
        type Members = BTreeMap<String, Box<RawValue>>;
        let edit_raw_text = || {
            let mut members: Members = serde_json::from_str(&self.text).ok()?;
            let params = members.get_mut("params")?;
            let mut kept: Members = serde_json::from_str(params.get()).ok()?;
            kept.retain(|name, _| !names.contains(&name.as_str()));
            *params = to_raw_value(&kept).ok()?;
            serde_json::to_string(&members).ok()
        };
        let members = self.json.as_object().cloned().unwrap_or_default();
        let json = Json::from(members.with("params", self.params().without(names)));
        Self { text: edit_raw_text().unwrap_or_else(|| json.to_string()), json }
    }

    /// Rejects a message that is malformed, or that a server could read differently from ep. For
    /// example, some servers ignore case in member names, so `Method` could override `method`.
    fn require_unambiguous(&self) -> Result<(), (ErrorCode, String)> {
        let invalid = |problem: &str| Err((ErrorCode::InvalidRequest, problem.to_owned()));
        require_exact_names(&self.json, &ENVELOPE_MEMBERS)?;
        let is_response = ["result", "error"].iter().any(|name| self.json.member(name).is_some());
        let method = match self.json.member("method") {
            None if is_response => return Ok(()),
            Some(Json::String(method)) if !is_response => method,
            _ => return invalid("a message is an object with a method, a result or an error"),
        };
        if self.json.member("id").is_some() && self.id().is_none_or(|id| id.is_internal()) {
            return invalid("an id is a number, or a string that does not begin `ep:`");
        }
        let alphanumerics =
            |text: &str| fold_case(text).replace(|each: char| !each.is_alphanumeric(), "");
        if method != CALL {
            return if alphanumerics(method) == alphanumerics(CALL) {
                invalid("the method is spelt tools/call")
            } else {
                Ok(())
            };
        }
        let params = self.params();
        let arguments = params.get("arguments");
        require_exact_names(params, &CALL_PARAMS)?;
        if self.id().is_none() {
            return invalid("a tool call needs an id");
        }
        let problem = if params.get("name").as_str().is_none() {
            "a tool call needs a name"
        } else if !matches!(arguments, Json::Null | Json::Object(_)) {
            "`arguments` must be an object"
        } else {
            return Ok(());
        };
        Err((ErrorCode::InvalidParams, problem.to_owned()))
    }
}

fn names(json: &Json) -> impl Iterator<Item = &str> {
    json.members().map(|(name, _)| name)
}

/// Normalises `name` as the most lenient parser might.
///
/// It is cut at the first NUL, as a C string would be. It is converted to upper case before lower
/// case, so that `ſ` becomes `s`, as the kelvin sign becomes `k`.
pub(crate) fn fold_case(name: &str) -> String {
    name.split('\0').next().unwrap_or_default().to_uppercase().to_lowercase()
}

/// Rejects a member whose name is not in `known`, but matches one of them after [`fold_case`].
fn require_exact_names(json: &Json, known: &[&str]) -> Result<(), (ErrorCode, String)> {
    let imitated = names(json).filter(|name| !known.contains(name)).find_map(|name| {
        let name = fold_case(name);
        known.iter().find(|known| known.eq_ignore_ascii_case(&name))
    });
    match imitated {
        Some(name) => {
            Err((ErrorCode::InvalidRequest, format!("a member is a misspelling of `{name}`")))
        }
        None => Ok(()),
    }
}

/// Finds the id of a message that may be truncated or malformed.
pub(crate) fn find_id(bytes: &[u8]) -> Option<FoundId> {
    let found = Outline::of(bytes);
    Some(FoundId { id: found.id?, is_request: found.has_method || !found.has_result_or_error })
}

/// The top-level members of a line that may be truncated or malformed, up to its first error.
#[derive(Default)]
pub(crate) struct Outline {
    pub(crate) id: Option<Id>,
    pub(crate) has_version: bool,
    has_method: bool,
    pub(crate) has_result_or_error: bool,
    /// Whether it has a member that JSON-RPC does not define.
    pub(crate) has_other_members: bool,
}

impl Outline {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        let mut outline = Self::default();
        let _ = serde_json::Deserializer::from_slice(bytes).deserialize_map(&mut outline);
        outline
    }

    /// Whether the line begins as a response does, and not as a line of a JSON log.
    pub(crate) fn is_response(&self) -> bool {
        self.has_result_or_error
            && !self.has_method
            && (self.has_version || !self.has_other_members)
    }
}

impl<'de> Visitor<'de> for &mut Outline {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        while let Some(name) = members.next_key::<String>()? {
            match name.as_str() {
                "id" => {
                    self.id = Id::of(&members.next_value::<ep_core::base::json::Exact>()?.0);
                    continue;
                }
                "jsonrpc" => self.has_version = true,
                "method" => self.has_method = true,
                "result" | "error" => self.has_result_or_error = true,
                "params" => {}
                _ => self.has_other_members = true,
            }
            members.next_value::<IgnoredAny>()?;
        }
        Ok(())
    }
}
