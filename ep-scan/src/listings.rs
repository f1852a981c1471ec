//! Lists of tools: an MCP server's, and a file of function tools.

use ep_core::base::visible::Quoted;
use ep_core::consequence::Annotations;
use ep_core::{Digest, InputError};
use serde_json::{Value, json};

use crate::Server;
use crate::found::{Action, Discovery, Tool, id, stem};

impl Discovery {
    /// How the configuration that names the server `name` reaches it.
    pub fn server(&self, name: &str) -> Result<&Server, InputError> {
        let server = self.tools.get(name).and_then(|tool| tool.servers.first());
        server.ok_or_else(|| {
            InputError::new(format!(
                "no MCP configuration that was read has a server {}",
                Quoted(name)
            ))
        })
    }

    /// Takes in what `tools/list` gave for `server`: the response, its result, or the array of tools.
    pub fn list(&mut self, server: &str, listing: &Value) -> Result<(), InputError> {
        let page = listing.get("result").unwrap_or(listing);
        if page.get("nextCursor").is_some_and(Value::is_string) {
            return Err(InputError::new(
                "it has a nextCursor, so it is only one page of the server's tools",
            ));
        }
        let named = |tool| Some((Value::get(tool, "name")?.as_str()?, tool));
        let tools = page
            .get("tools")
            .unwrap_or(page)
            .as_array()
            .and_then(|tools| tools.iter().map(named).collect::<Option<Vec<_>>>());
        let mut tools =
            tools.ok_or_else(|| InputError::new("it is not a list of tools, each with a name"))?;
        tools.sort_by_key(|(name, _)| *name);

        let (server, members) = (
            id(server),
            ["name", "description", "inputSchema", "outputSchema", "annotations", "title"],
        );
        let definitions = Value::from_iter(
            tools
                .iter()
                .map(|(_, tool)| Value::from_iter(members.map(|name| json!(tool.get(name))))),
        );
        let tool = self.tools.entry(server.clone()).or_insert_with(|| Tool {
            protocol: "mcp",
            source: "a listing".to_owned(),
            ..Tool::default()
        });
        let (unlisted, source) = (format!("{server}.*"), tool.source.clone());
        tool.digest = Some(Digest::of(definitions.to_string()));
        tool.actions.remove(&unlisted);
        self.actions.remove(&unlisted);
        for (name, tool) in tools {
            let action = Action {
                source: source.clone(),
                annotations: Annotations::of_tool(tool),
                is_gated: false,
            };
            self.add_action(&server, &format!("{server}.{name}"), action);
        }
        Ok(())
    }
}

/// Most JSON holds no tools, and that is no fault.
pub(crate) fn functions_in(file: &str, text: &str) -> Discovery {
    let mut found = Discovery::default();
    let may_have_any = text.contains("\"parameters\"") || text.contains("\"input_schema\"");
    let document: Value =
        may_have_any.then(|| serde_json::from_str(text).ok()).flatten().unwrap_or_default();
    for item in document.get("tools").unwrap_or(&document).as_array().into_iter().flatten() {
        let function = item.get("function").unwrap_or(item);
        let schema = function
            .get("parameters")
            .or(function.get("input_schema"))
            .filter(|schema| schema.is_object());
        if let Some((name, schema)) = function.get("name").and_then(Value::as_str).zip(schema) {
            let annotations = Annotations::of_tool(
                &json!({ "name": name, "description": function.get("description"), "inputSchema": schema }),
            );
            let tool = found.tool_of(file, &format!("{}-tools", stem(file)), "local");
            found.add_action(
                &tool,
                name,
                Action { source: id(file), annotations, is_gated: false },
            );
        }
    }
    found
}
