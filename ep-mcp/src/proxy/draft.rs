//! Listing a server's tools for a person to review: as a first policy, or as changes to accept.

use std::collections::BTreeMap;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use ep_client::{Client, Error, InputError};
use ep_core::base::visible::Escaped;
use ep_core::consequence::{Annotations, classify};
use ep_core::{ActionName, Json, RequestId, object};
use ep_display::draft;

use super::catalogue::{Catalogue, Comparison, name_of};
use super::exchanges::Exchanges;
use super::link::Link;
use super::{ServerName, Target, listing};
use crate::message::{Message, notification};

/// A launcher may first have to download the server.
const ANSWERS_WITHIN: Duration = Duration::from_mins(2);

/// Lists the tools of `target`, and gives a policy for them as commented TOML. The gate keeps their
/// definitions, so that what is reviewed is what later runs.
pub fn draft(ep: Client, name: ServerName, target: Target) -> Result<String, Error> {
    let (tools, catalogue) =
        (list_within(target, ANSWERS_WITHIN)?, Catalogue::new(name.clone(), ep));
    if tools.is_empty() {
        return Err(InputError::new("the server lists no tools").into());
    }

    let mut rules = BTreeMap::new();
    for (tool, comparison) in tools.iter().zip(catalogue.check(&tools)?) {
        let called = name_of(tool);
        let doubt = match comparison {
            _ if rules.contains_key(called) => Some("The server lists it twice"),
            Comparison::Changed(_) => Some("It has changed since it was first seen"),
            _ if listing::is_a_stand_in(tool) => Some("Its definition cannot be read"),
            _ => None,
        };
        rules.insert(called, rule(&name, tool, doubt));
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
    let (tools, catalogue) = (list_within(target, ANSWERS_WITHIN)?, Catalogue::new(name, ep));
    let mut opened = Vec::new();
    for (tool, comparison) in tools.iter().zip(catalogue.check(&tools)?) {
        if matches!(comparison, Comparison::Reworded(_) | Comparison::Changed(_)) {
            let action = catalogue.server().action(name_of(tool))?;
            let request = catalogue.propose(action.clone(), listing::definition_of(tool))?;
            opened.push((action, request.id));
        }
    }
    Ok(opened)
}

/// Greets `target`, lists its tools and leaves, within ten seconds. Nothing else is sent, and no gate is opened.
pub fn list_tools(target: Target) -> Result<Vec<Json>, Error> {
    list_within(target, Duration::from_secs(10))
}

fn list_within(target: Target, patience: Duration) -> Result<Vec<Json>, Error> {
    let exchanges = Exchanges::new(None, mpsc::channel().0);
    let link = target.open(Arc::clone(&exchanges))?;
    exchanges.replies_on.get_or_init(|| Arc::downgrade(&link));
    let tools = list(&exchanges, &*link, Instant::now() + patience);
    link.close();
    tools
}

/// A server that refuses `initialize` is asked as revision 2026-07-28 would.
fn list(exchanges: &Exchanges, link: &dyn Link, deadline: Instant) -> Result<Vec<Json>, Error> {
    let us = object! { "name": "ep", "version": env!("CARGO_PKG_VERSION") };
    let hello = object! { "capabilities": object! {}, "clientInfo": us.clone(), "protocolVersion": "2025-11-25" };
    let meta = exchanges.ask(link, "initialize", &hello, deadline).is_err().then(|| {
        object! {
            "io.modelcontextprotocol/clientCapabilities": object! {},
            "io.modelcontextprotocol/clientInfo": us,
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        }
    });
    if let Some(ready) = Message::own(notification("notifications/initialized", object! {}))
        .filter(|_| meta.is_none())
    {
        link.send(&ready, None);
    }
    listing::list(exchanges, link, &object! {}.with_some("_meta", meta), deadline)
}

/// The server's words stay within one comment, and a `*` in a name would reach other tools.
fn rule(server: &ServerName, tool: &Json, doubt: Option<&str>) -> String {
    let (called, description) = (name_of(tool), tool.get("description").as_str());
    let Some(action) = server.action(called).ok().filter(|_| !called.contains('*')) else {
        return format!("\n# No rule can name the tool {:.100}\n", Escaped(called).to_string());
    };
    let description = Escaped(description.unwrap_or("nothing").trim()).to_string();
    let annotations = Annotations::of_tool(&serde_json::json!(tool));
    let rule = draft::rule(&action, &classify(action.as_str(), &annotations), &annotations, doubt);
    format!("\n# The server says: {description:.2000}\n{rule}")
}
