//! Lists a server's tools without proxying it, to draft a policy or to review changed tools.

use std::collections::BTreeMap;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use ep_client::{Client, Error, InputError};
use ep_core::base::visible::Escaped;
use ep_core::consequence::{Annotations, classify};
use ep_core::{ActionName, Json, RequestId, object};
use ep_display::draft;

use super::catalogue::{Catalogue, Comparison, name_of};
use super::connection::Connection;
use super::in_flight::InFlight;
use super::{ServerName, Target, tool_list};
use crate::message::{INITIALIZE, INITIALIZED, Message, notification};

/// The time limit for listing the tools. It is long because a launcher such as `npx` may first have
/// to download the server.
const LIST_TIMEOUT: Duration = Duration::from_mins(2);

/// Lists the tools of `target`, and returns a policy for them as commented TOML. The gate pins
/// their definitions, so that a change after the review is noticed.
pub fn draft(ep: Client, name: ServerName, target: Target) -> Result<String, Error> {
    let tools = list_tools(target)?;
    let catalogue = Catalogue::new(name.clone(), ep);
    if tools.is_empty() {
        return Err(InputError::new("the server lists no tools").into());
    }

    let mut rules = BTreeMap::new();
    for (tool, comparison) in tools.iter().zip(catalogue.check(&tools)?) {
        let tool_name = name_of(tool);
        let warning = match comparison {
            _ if rules.contains_key(tool_name) => Some("The server lists it twice"),
            Comparison::Changed(_) => Some("It has changed since it was first seen"),
            _ if tool_list::is_placeholder(tool) => Some("Its definition cannot be read"),
            _ => None,
        };
        rules.insert(tool_name, rule(&name, tool, warning));
    }
    Ok(format!(
        "# A draft for `ep proxy --name {name}`.\n{}{}",
        draft::PREAMBLE,
        String::from_iter(rules.into_values())
    ))
}

/// Lists the tools of `target`, and opens a request to accept each one that differs from its pin.
pub fn propose_changes(
    ep: Client,
    name: ServerName,
    target: Target,
) -> Result<Vec<(ActionName, RequestId)>, Error> {
    let tools = list_tools(target)?;
    let catalogue = Catalogue::new(name, ep);
    let mut opened = Vec::new();
    for (tool, comparison) in tools.iter().zip(catalogue.check(&tools)?) {
        if matches!(comparison, Comparison::Reworded(_) | Comparison::Changed(_)) {
            let action = catalogue.server().action(name_of(tool))?;
            let request = catalogue.propose(action.clone(), tool_list::definition_of(tool))?;
            opened.push((action, request.id));
        }
    }
    Ok(opened)
}

/// Connects to `target`, lists its tools and disconnects, with a time limit of two minutes. It
/// calls no tool, and does not use a gate.
pub fn list_tools(target: Target) -> Result<Vec<Json>, Error> {
    let in_flight = InFlight::new(None, None, mpsc::channel().0);
    let connection = target.open(Arc::clone(&in_flight))?;
    in_flight.reply_connection.get_or_init(|| Arc::downgrade(&connection));
    let tools = initialize_and_list(&in_flight, &*connection, Instant::now() + LIST_TIMEOUT);
    connection.close();
    tools
}

/// Initialises a session and lists the tools. If `initialize` fails, the tools are requested in the
/// stateless form of MCP 2026-07-28.
fn initialize_and_list(
    in_flight: &InFlight,
    connection: &dyn Connection,
    deadline: Instant,
) -> Result<Vec<Json>, Error> {
    let client_info = object! { "name": "ep", "version": env!("CARGO_PKG_VERSION") };
    let initialize = object! {
        "capabilities": object! {},
        "clientInfo": client_info.clone(),
        "protocolVersion": "2025-11-25",
    };
    let Err(refused) = in_flight.request(connection, INITIALIZE, &initialize, deadline) else {
        if let Some(ready) = Message::internal(notification(INITIALIZED, object! {})) {
            connection.send(&ready, None);
        }
        return tool_list::list(in_flight, connection, &object! {}, deadline);
    };
    let meta = object! {
        "io.modelcontextprotocol/clientCapabilities": object! {},
        "io.modelcontextprotocol/clientInfo": client_info,
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    };
    // Either error may be the one that gives the cause.
    match tool_list::list(in_flight, connection, &object! { "_meta": meta }, deadline) {
        Err(Error::Api(mut problem)) if !problem.detail.contains(&refused.problem) => {
            problem.detail = format!("{}. To initialize, {}", problem.detail, refused.problem);
            Err(problem.into())
        }
        listed => listed,
    }
}

/// Drafts the rule for one tool. `warning` is a reason not to trust its definition.
///
/// Text from the server is escaped, so that it cannot break out of its TOML comment. A name with a
/// `*` gets no rule, because the rule would match other tools too.
fn rule(server: &ServerName, tool: &Json, warning: Option<&str>) -> String {
    let tool_name = name_of(tool);
    let description = tool.get("description").as_str();
    let action = match server.action(tool_name) {
        Ok(action) if !tool_name.contains('*') => action,
        _ => {
            return format!(
                "\n# No rule can name the tool {:.100}\n",
                Escaped(tool_name).to_string()
            );
        }
    };
    let description = Escaped(description.unwrap_or("nothing").trim()).to_string();
    let annotations = Annotations::of_tool(&serde_json::json!(tool));
    let rule =
        draft::rule(&action, &classify(action.as_str(), &annotations), &annotations, warning);
    format!("\n# The server says: {description:.2000}\n{rule}")
}
