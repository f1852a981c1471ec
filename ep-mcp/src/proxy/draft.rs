//! A first policy for a server, for a person to review.

use std::collections::BTreeMap;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use ep_client::{Client, Error, InputError};
use ep_core::visible::Escaped;
use ep_core::{Json, object};

use super::catalogue::Catalogue;
use super::exchanges::Exchanges;
use super::link::Link;
use super::{ServerName, Target, listing, reads};
use crate::message::{Message, notification};

/// A launcher may first have to download the server.
const ANSWERS_WITHIN: Duration = Duration::from_mins(2);

/// Lists the tools of `target`, and gives a policy for them as commented TOML. The gate keeps their
/// definitions, so that what is reviewed is what later runs.
pub fn draft(ep: Client, name: ServerName, target: Target) -> Result<String, Error> {
    let catalogue = Arc::new(Catalogue::new(name.clone(), ep));
    let exchanges = Exchanges::new(None, Arc::clone(&catalogue), mpsc::channel().0);
    let link = target.open(Arc::clone(&exchanges))?;
    exchanges.replies_on.get_or_init(|| Arc::downgrade(&link));
    let tools = list(&exchanges, &*link);
    link.close();
    let tools = tools?;
    if tools.is_empty() {
        return Err(InputError::new("the server lists no tools").into());
    }
    let changed = catalogue.compare(catalogue.remember(&tools))?;

    let mut rules = BTreeMap::new();
    for tool in &tools {
        let called = tool.get("name").as_str().unwrap_or_default();
        let doubt = match called {
            _ if rules.contains_key(called) => Some("The server lists it twice"),
            _ if changed.iter().any(|each| each == called) => {
                Some("It has changed since it was first seen")
            }
            _ => reads::doubt_about(tool),
        };
        rules.insert(called, rule(&name, tool, doubt));
    }
    let heading = format!(
        "# A draft for `ep proxy --name {name}`. Read every rule: names and schemas were all there was to go by.\n\
         # An allowed tool needs nobody, whatever its arguments. `when` can narrow that.\n\
         # A tool with no rule falls to [default], which asks a person unless it says otherwise.\n"
    );
    Ok(heading + &String::from_iter(rules.into_values()))
}

/// A server that refuses `initialize` is asked as revision 2026-07-28 would.
fn list(exchanges: &Exchanges, link: &dyn Link) -> Result<Vec<Json>, Error> {
    let deadline = Instant::now() + ANSWERS_WITHIN;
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
    let (called, description) =
        (tool.get("name").as_str().unwrap_or_default(), tool.get("description").as_str());
    let Some(action) = server.action(called).ok().filter(|_| !called.contains('*')) else {
        return format!("\n# No rule can name the tool {:.100}\n", Escaped(called).to_string());
    };
    let description = Escaped(description.unwrap_or("nothing").trim()).to_string();
    let (why, decision) = match doubt {
        Some(why) => (why, "\"signoff\""),
        None => ("Its name says that it only reads", "\"allow\"\nrepeatable = true"),
    };
    let action = Json::from(action.as_str());
    format!(
        "\n# The server says: {description:.2000}\n# {why}.\n[[rule]]\naction = {action}\ndecision = {decision}\n"
    )
}
