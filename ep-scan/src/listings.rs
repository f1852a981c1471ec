//! Reads lists of tools: an MCP server's `tools/list` result, and JSON files of function
//! definitions.

use ep_core::base::visible::Quoted;
use ep_core::consequence::Annotations;
use ep_core::{Digest, InputError};
use serde_json::{Value, json};

use crate::McpServer;
use crate::discovery::{Action, Discovery, Tool, stem, to_id};

/// Keys that hold a function's input schema.
const SCHEMA_KEYS: [&str; 3] = ["parameters", "input_schema", "inputSchema"];

impl Discovery {
    /// Returns how to reach the MCP server `name`, according to the first configuration that has
    /// it.
    pub fn server(&self, name: &str) -> Result<&McpServer, InputError> {
        let server = self.tools.get(&self.server_id(name)).and_then(|tool| tool.servers.first());
        server.ok_or_else(|| {
            InputError::new(format!(
                "no MCP configuration that was read has a server {}",
                Quoted(name)
            ))
        })
    }

    /// Adds the tools of `server` from its `tools/list` reply. `listing` may be the whole response,
    /// its `result`, or just the array of tools.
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

        let server = self.server_id(server);
        let members =
            ["name", "description", "inputSchema", "outputSchema", "annotations", "title"];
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
        let source = tool.source.clone();
        // Until a server is listed, the placeholder action `SERVER.*` represents its unknown tools.
        let unlisted = format!("{server}.*");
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

    /// Returns the id of the server whose id, or whose key in a configuration, is `name`.
    fn server_id(&self, name: &str) -> String {
        let name = to_id(name);
        let is_an_id = self.tools.get(&name).is_some_and(Tool::is_mcp_server);
        self.server_ids.get(&name).filter(|_| !is_an_id).cloned().unwrap_or(name)
    }
}

/// Finds function-calling tool definitions in a JSON file. Most JSON files have none, so an
/// unrecognized file is not an error.
pub(crate) fn read_function_tools(file: &str, text: &str) -> Discovery {
    let mut found = Discovery::default();
    let may_have_any = SCHEMA_KEYS.iter().any(|key| text.contains(&format!("\"{key}\"")));
    if !may_have_any {
        return found;
    }
    let document: Value = serde_json::from_str(text).unwrap_or_default();
    for item in document.get("tools").unwrap_or(&document).as_array().into_iter().flatten() {
        let function = item.get("function").unwrap_or(item);
        let schema = (SCHEMA_KEYS.iter().find_map(|key| function.get(key)))
            .filter(|schema| schema.is_object());
        if let Some((name, schema)) = function.get("name").and_then(Value::as_str).zip(schema) {
            let annotations = Annotations::of_tool(&json!({
                "name": name,
                "description": function.get("description"),
                "inputSchema": schema,
                "annotations": function.get("annotations"),
            }));
            let tool = found.tool_for_file(file, &format!("{}-tools", stem(file)), "local");
            found.add_action(
                &tool,
                name,
                Action { source: to_id(file), annotations, is_gated: false },
            );
        }
    }
    found
}
