//! Builds the HTTP headers in which MCP 2026-07-28 repeats parts of a request.

use base64::Engine as _;
use ep_core::Json;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use crate::message::Message;

/// The headers for `message`: its protocol version, method and subject, and each argument that
/// `schema` marks with `x-mcp-header`. A mark that is not a valid header name is skipped.
pub(super) fn for_message(message: &Message, schema: Option<&Json>) -> HeaderMap {
    let params = message.params();
    let subject = match message.method() {
        Some("tools/call" | "prompts/get") => params.get("name"),
        Some("resources/read") => params.get("uri"),
        Some("tasks/get" | "tasks/update" | "tasks/cancel") => params.get("taskId"),
        _ => &Json::Null,
    };
    let method = Json::from(message.method());
    let mut all = vec![
        ("mcp-protocol-version".to_owned(), message.meta("protocolVersion")),
        ("mcp-method".to_owned(), &method),
        ("mcp-name".to_owned(), subject),
    ];
    if let Some(schema) = schema {
        add_marked(schema, params.get("arguments"), &mut all);
    }
    let headers = all
        .into_iter()
        .filter_map(|(name, value)| Some((HeaderName::try_from(name).ok()?, header_value(value)?)));
    headers.collect()
}

/// Adds a header for each property, at any depth, that has an `x-mcp-header`.
fn add_marked<'a>(schema: &Json, value: &'a Json, all: &mut Vec<(String, &'a Json)>) {
    for (name, property) in schema.get("properties").members() {
        if let Some(mark) = property.get("x-mcp-header").as_str() {
            all.push((format!("mcp-param-{mark}"), value.get(name)));
        }
        add_marked(property, value.get(name), all);
    }
}

/// Encodes a string, number or boolean as a header value, in base64 if it is not safe as it is.
fn header_value(value: &Json) -> Option<HeaderValue> {
    let text = match value {
        Json::String(text) => text.to_string(),
        Json::Bool(_) | Json::Number(_) => value.to_string(),
        _ => return None,
    };
    let is_plain = text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && text.trim() == text
        && !(text.starts_with("=?base64?") && text.ends_with("?="));
    let safe = if is_plain {
        text
    } else {
        format!("=?base64?{}?=", base64::engine::general_purpose::STANDARD.encode(text))
    };
    safe.try_into().ok()
}
