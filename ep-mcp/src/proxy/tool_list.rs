//! Reads a server's tool list, and rewrites it so that the client gets the pinned definitions.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use std::time::Instant;

use ep_client::api::{Problem, SeeTools};
use ep_client::{Error, Exact, ToolError};
use ep_core::base::json::Object;
use ep_core::{Digest, Json, object};
use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};

use super::catalogue::{Catalogue, Comparison};
use super::connection::Connection;
use super::in_flight::{InFlight, RequestError};
use crate::message::fold_case;

/// The members of a tool that are pinned.
const PINNED_MEMBERS: [&str; 5] =
    ["annotations", "description", "inputSchema", "outputSchema", "title"];
/// The start of the description of a placeholder. See [`ToolPage::tools`].
const PLACEHOLDER_PREFIX: &str = "Its JSON has the hash";
const METHOD_NOT_FOUND: i64 = -32601;
const MAX_TOOLS: usize = 10_000;
/// How many pages in a row may bring no new tool before the list counts as complete. Some servers
/// give a new cursor with every page, for ever.
const MAX_PAGES_WITHOUT_NEWS: usize = 20;
/// The nesting limit of a definition. It leaves room to put the definition in the arguments of the
/// action that accepts it.
const MAX_DEPTH: usize = 40;

/// One page of a `tools/list` result.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolPage {
    /// A server written in Go sends `null` for an empty list.
    tools: Option<Vec<Box<RawValue>>>,
    next_cursor: Option<Exact>,
}

#[derive(Deserialize)]
struct ToolName {
    name: String,
}

impl ToolPage {
    fn parse(result: &str) -> Result<Self, String> {
        serde_json::from_str(result).map_err(|error| error.to_string())
    }

    /// Parses the tools.
    ///
    /// A tool that is too large, too deep or ambiguous for the gate is replaced by a placeholder,
    /// whose description has the hash and the start of its text. One such tool then does not make
    /// the whole list fail.
    fn tools(&self) -> Result<Vec<Json>, String> {
        let read = |text: &str| {
            let fits =
                |tool: &Json| tool.depth() <= MAX_DEPTH && text.len() <= SeeTools::MAX_BYTES / 2;
            if let Some(tool) = Json::parse(text).ok().filter(fits) {
                return Ok(tool);
            }
            let ToolName { name } =
                serde_json::from_str(text).map_err(|error| error.to_string())?;
            let description =
                format!("{PLACEHOLDER_PREFIX} {}, and begins: {text:.20000}", Digest::of(text));
            Ok(object! { "description": description, "name": name }.into())
        };
        self.tools.iter().flatten().map(|tool| read(tool.get())).collect()
    }
}

/// The pinned members of `tool`.
pub(super) fn definition_of(tool: &Json) -> Json {
    let members = tool.members().filter(|(name, _)| is_pinned(name));
    Json::Object(members.map(|(name, value)| (name, value.clone())).collect())
}

/// Whether `member` is part of the pinned definition. Case is ignored, as some clients ignore it.
fn is_pinned(member: &str) -> bool {
    let member = fold_case(member);
    PINNED_MEMBERS.iter().any(|name| name.eq_ignore_ascii_case(&member))
}

pub(super) fn is_placeholder(definition: &Json) -> bool {
    definition.get("description").as_str().is_some_and(|text| text.starts_with(PLACEHOLDER_PREFIX))
}

/// Rewrites the server's `response` to `tools/list`, replacing each changed definition with the
/// pinned one.
///
/// A tool with no usable pin is left out. If every tool is accepted, the text is returned
/// unchanged.
pub(super) fn with_pinned_tools(
    response: &str,
    catalogue: &Catalogue,
) -> Result<String, ToolError> {
    type Members = BTreeMap<String, Box<RawValue>>;
    let mut envelope: Members = serde_json::from_str(response)?;
    let result = envelope.get_mut("result").ok_or("it has no result")?;
    let page = ToolPage::parse(result.get())?;
    let tools = page.tools()?;
    let comparisons = catalogue.check_and_log(&tools)?;
    if comparisons.iter().all(|each| matches!(each, Comparison::Accepted)) {
        return Ok(response.to_owned());
    }
    let mut served = Vec::new();
    for ((raw, tool), comparison) in page.tools.into_iter().flatten().zip(&tools).zip(comparisons) {
        match comparison {
            Comparison::Accepted => served.push(raw),
            Comparison::Reworded(pinned) | Comparison::Changed(Some(pinned)) => {
                let members = tool.members().filter(|(name, _)| !is_pinned(name));
                let members = members.chain(pinned.members()).map(|(name, it)| (name, it.clone()));
                served.push(RawValue::from_string(Object::from_iter(members).to_string())?);
            }
            Comparison::Changed(None) | Comparison::Unnamed => {}
        }
    }
    let mut members: Members = serde_json::from_str(result.get())?;
    members.insert("tools".to_owned(), to_raw_value(&served)?);
    *result = to_raw_value(&members)?;
    Ok(serde_json::to_string(&envelope)?)
}

/// Fetches every page of the tool list, up to a cursor that is missing, empty or repeated. A server
/// that does not implement `tools/list` has no tools.
pub(super) fn list(
    in_flight: &InFlight,
    connection: &dyn Connection,
    params: &Object,
    deadline: Instant,
) -> Result<Vec<Json>, Error> {
    let mut tools = Vec::new();
    let mut cursor: Option<Json> = None;
    let mut seen_cursors = HashSet::new();
    let mut seen_tools = HashSet::new();
    let mut pages_without_news = 0;
    loop {
        let params = params.clone().with_some("cursor", cursor);
        let page = match in_flight.request(connection, "tools/list", &params, deadline) {
            Ok(result) => ToolPage::parse(&result).map_err(list_error)?,
            Err(RequestError { code: Some(METHOD_NOT_FOUND), .. }) => return Ok(tools),
            Err(error) => return Err(list_error(error.problem).into()),
        };
        // A server that ignores the cursor sends the same page again.
        let mut new = page.tools().map_err(list_error)?;
        new.retain(|tool| !seen_tools.contains(&Digest::of_json(tool)));
        seen_tools.extend(new.iter().map(Digest::of_json));
        pages_without_news = if new.is_empty() { pages_without_news + 1 } else { 0 };
        tools.extend(new);
        if tools.len() > MAX_TOOLS {
            return Err(list_error(format!("there are over {MAX_TOOLS}")).into());
        }
        cursor = page.next_cursor.map(|Exact(next)| next).filter(|next| {
            matches!(next, Json::String(_) | Json::Number(_))
                && !next.is("")
                && seen_cursors.insert(next.to_string())
        });
        if cursor.is_none() || pages_without_news == MAX_PAGES_WITHOUT_NEWS {
            return Ok(tools);
        }
    }
}

pub(super) fn list_error(cause: impl Display) -> Problem {
    Problem::new(502, "tools_unlisted", format!("the server's tools cannot be listed: {cause}"))
}
