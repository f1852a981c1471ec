//! Reading a server's list of tools.

use std::time::Instant;

use ep_client::Error;
use ep_client::api::{Problem, SeeTools};
use ep_core::json::Object;
use ep_core::{Digest, Json, object};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::exchanges::Exchanges;
use super::link::Link;

const METHOD_NOT_FOUND: i64 = -32601;
const MAX_TOOLS: usize = 10_000;
/// A definition must still fit among an action's arguments.
const MAX_DEPTH: usize = 40;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Page {
    #[serde(default)]
    tools: Vec<Box<RawValue>>,
    next_cursor: Option<String>,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

impl Page {
    pub(super) fn parse(result: &str) -> Result<Self, String> {
        serde_json::from_str(result).map_err(|error| error.to_string())
    }

    /// One that the gate could not hold stands as its text, so that it hinders no other.
    pub(super) fn tools(&self) -> Result<Vec<Json>, String> {
        let read = |text: &str| {
            let fits =
                |tool: &Json| tool.depth() <= MAX_DEPTH && text.len() <= SeeTools::MAX_BYTES / 2;
            Json::parse(text).ok().filter(fits).map(Ok).unwrap_or_else(|| {
                let Named { name } =
                    serde_json::from_str(text).map_err(|error| error.to_string())?;
                let stand_in = format!(
                    "Its JSON has the hash {}, and begins: {text:.20000}",
                    Digest::of(text)
                );
                Ok(object! { "description": stand_in, "name": name }.into())
            })
        };
        self.tools.iter().map(|tool| read(tool.get())).collect()
    }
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
