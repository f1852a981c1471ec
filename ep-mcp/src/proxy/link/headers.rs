//! The parts of a request that revision 2026-07-28 repeats in its headers.

use base64::Engine as _;
use ep_core::Json;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use crate::message::Message;

/// `schema` marks the arguments that are repeated too. One that gives no header's name is passed over.
pub(super) fn mirrored(message: &Message, schema: Option<&Json>) -> HeaderMap {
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
    schema.into_iter().for_each(|schema| add_marked(schema, params.get("arguments"), &mut all));
    let headers = all
        .into_iter()
        .filter_map(|(name, value)| Some((HeaderName::try_from(name).ok()?, encoded(value)?)));
    headers.collect()
}

fn add_marked<'a>(schema: &Json, value: &'a Json, all: &mut Vec<(String, &'a Json)>) {
    for (name, property) in schema.get("properties").members() {
        let mark = property.get("x-mcp-header").as_str();
        all.extend(mark.map(|mark| (format!("mcp-param-{mark}"), value.get(name))));
        add_marked(property, value.get(name), all);
    }
}

fn encoded(value: &Json) -> Option<HeaderValue> {
    let text = match value {
        Json::String(text) => text.to_string(),
        Json::Bool(_) | Json::Number(_) => value.to_string(),
        _ => return None,
    };
    let is_plain = text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && text.trim() == text
        && !(text.starts_with("=?base64?") && text.ends_with("?="));
    let safe = match is_plain {
        true => text,
        false => format!("=?base64?{}?=", base64::engine::general_purpose::STANDARD.encode(text)),
    };
    safe.try_into().ok()
}
