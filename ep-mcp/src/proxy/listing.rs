//! Reading a server's list of tools, and passing it on with the pinned definitions.

use std::collections::BTreeMap;
use std::time::Instant;

use ep_client::api::{Problem, SeeTools};
use ep_client::{Error, ToolError};
use ep_core::base::json::Object;
use ep_core::{Digest, Json, object};
use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};

use super::catalogue::{Catalogue, Comparison};
use super::exchanges::Exchanges;
use super::link::Link;
use crate::message::folded;

/// The members of a tool that are pinned.
const DEFINITION: [&str; 5] =
    ["annotations", "description", "inputSchema", "outputSchema", "title"];
/// How the description begins that stands for a tool which the gate could not hold.
const STAND_IN: &str = "Its JSON has the hash";
const METHOD_NOT_FOUND: i64 = -32601;
const MAX_TOOLS: usize = 10_000;
/// A definition must still fit among an action's arguments.
const MAX_DEPTH: usize = 40;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    #[serde(default)]
    tools: Vec<Box<RawValue>>,
    next_cursor: Option<String>,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

impl Page {
    fn parse(result: &str) -> Result<Self, String> {
        serde_json::from_str(result).map_err(|error| error.to_string())
    }

    /// One that the gate could not hold stands as its text, so that it hinders no other.
    fn tools(&self) -> Result<Vec<Json>, String> {
        let read = |text: &str| {
            let fits =
                |tool: &Json| tool.depth() <= MAX_DEPTH && text.len() <= SeeTools::MAX_BYTES / 2;
            Json::parse(text).ok().filter(fits).map(Ok).unwrap_or_else(|| {
                let Named { name } =
                    serde_json::from_str(text).map_err(|error| error.to_string())?;
                let stand_in =
                    format!("{STAND_IN} {}, and begins: {text:.20000}", Digest::of(text));
                Ok(object! { "description": stand_in, "name": name }.into())
            })
        };
        self.tools.iter().map(|tool| read(tool.get())).collect()
    }
}

/// The pinned members of `tool`.
pub(super) fn definition_of(tool: &Json) -> Json {
    let members = tool.members().filter(|(name, _)| is_pinned(name));
    Json::Object(members.map(|(name, value)| (name, value.clone())).collect())
}

/// Some clients match names in any case.
fn is_pinned(member: &str) -> bool {
    let member = folded(member);
    DEFINITION.iter().any(|name| name.eq_ignore_ascii_case(&member))
}

pub(super) fn is_a_stand_in(definition: &Json) -> bool {
    definition.get("description").as_str().is_some_and(|text| text.starts_with(STAND_IN))
}

/// The server's `response` to `tools/list`, with the pinned definition in place of each changed one.
/// A tool that has none to give is left out. If nothing has changed, it is as it came.
pub(super) fn with_pinned_tools(
    response: &str,
    catalogue: &Catalogue,
) -> Result<String, ToolError> {
    type Members = BTreeMap<String, Box<RawValue>>;
    let mut envelope: Members = serde_json::from_str(response)?;
    let result = envelope.get_mut("result").ok_or("it has no result")?;
    let page = Page::parse(result.get())?;
    let tools = page.tools()?;
    let comparisons = catalogue.note(&tools)?;
    if comparisons.iter().all(|each| matches!(each, Comparison::Accepted)) {
        return Ok(response.to_owned());
    }
    let mut served = Vec::new();
    for ((as_it_came, tool), comparison) in page.tools.into_iter().zip(&tools).zip(comparisons) {
        match comparison {
            Comparison::Accepted => served.push(as_it_came),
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

/// Every page of the server's tools.
pub(super) fn list(
    exchanges: &Exchanges,
    link: &dyn Link,
    params: &Object,
    deadline: Instant,
) -> Result<Vec<Json>, Error> {
    let unlisted = |cause| {
        Problem::new(502, "tools_unlisted", format!("the server's tools cannot be listed: {cause}"))
    };
    let (mut tools, mut cursor) = (Vec::new(), None::<String>);
    loop {
        let params = params.clone().with_some("cursor", cursor);
        let page = match exchanges.ask(link, "tools/list", &params, deadline) {
            Err((Some(METHOD_NOT_FOUND), _)) => return Ok(tools),
            result => result
                .map_err(|(_, cause)| cause)
                .and_then(|result| Page::parse(&result))
                .map_err(unlisted)?,
        };
        tools.extend(page.tools().map_err(unlisted)?);
        cursor = page.next_cursor;
        match cursor {
            _ if tools.len() > MAX_TOOLS => {
                return Err(unlisted(format!("there are over {MAX_TOOLS}")).into());
            }
            None => return Ok(tools),
            Some(_) => {}
        }
    }
}
