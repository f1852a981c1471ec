//! Reads the configuration files of MCP clients. Each client becomes an agent, and each of its
//! servers becomes a tool.

use std::path::Path;
use std::sync::Arc;

use ep_core::InputError;
use serde_json::{Map, Value};

use crate::discovery::{Action, Agent, Discovery, Skipped, Tool, stem, to_id};
use crate::files;
use crate::launch::{Context, McpServer};

/// Where clients keep their tables of servers, as JSON pointers.
const TABLES: [&str; 9] = [
    "/mcpServers",
    "/servers",
    "/mcp_servers",
    "/mcp/servers",
    "/mcp.servers",
    "/context_servers",
    "/amp.mcpServers",
    "/settings/mcp/servers",
    "/customizations/vscode/mcp/servers",
];
/// Tables that hold other things too, so that only an entry with a command or a URL counts.
const MIXED_TABLES: [&str; 2] = ["/mcp", "/extensions"];
const NO_SERVERS: &str = "it has no MCP servers in a known form, such as a table `mcpServers`";

/// Reads a configuration that the user named. The file's stem is used as the client's name.
pub(crate) fn read_path(path: &Path, project: &Path) -> Result<Discovery, InputError> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let text = files::read_text(path).map_err(InputError::new)?;
    let config = parse(&name, &text).map_err(InputError::new)?;
    let folder = path.parent().filter(|folder| files::is_a_clients_folder(folder));
    let workspace = folder.and_then(Path::parent).unwrap_or(project);
    let is_gemini = folder.is_some_and(|folder| folder.ends_with(".gemini"));
    match servers(&name, &config, stem(&name), workspace, is_gemini) {
        None => Err(InputError::new(NO_SERVERS)),
        Some(found) if found.is_empty() => {
            Ok(Discovery::from_skipped(Skipped::new(&name, "its table of MCP servers is empty")))
        }
        Some(found) => Ok(found),
    }
}

/// Reads a configuration that the scan found, which belongs to the project in `workspace`.
pub(crate) fn read(
    file: &str,
    text: &str,
    client: &str,
    workspace: &Path,
) -> Result<Discovery, String> {
    let config = parse(file, text)?;
    // A client's general settings need have no servers.
    let should_have_servers =
        file.ends_with("mcp.json") && config.as_object().is_some_and(|keys| !keys.is_empty());
    match servers(file, &config, client, workspace, client == "gemini") {
        None if should_have_servers => Err(NO_SERVERS.to_owned()),
        found => Ok(found.unwrap_or_default()),
    }
}

/// Parse errors give no detail, because the parser's message could quote a secret.
fn parse(file: &str, text: &str) -> Result<Value, &'static str> {
    let config = match file.rsplit('.').next() {
        Some("toml") => toml::from_str(text).ok(),
        Some("yaml" | "yml") => serde_saphyr::from_str(text).ok(),
        _ => jsonc_parser::parse_to_serde_value(text, &jsonc_parser::ParseOptions::default()).ok(),
    };
    config.ok_or("it does not parse")
}

/// Finds the servers in `config`. Returns `None` if it has no table of servers.
fn servers(
    file: &str,
    config: &Value,
    client: &str,
    workspace: &Path,
    has_bare_variables: bool,
) -> Option<Discovery> {
    let projects =
        config.get("projects").and_then(Value::as_object).into_iter().flat_map(Map::values);
    let holders = Vec::from_iter([config].into_iter().chain(projects));
    let tables_at = |pointers: &[&str]| {
        let all = holders.iter().flat_map(|it| pointers.iter().filter_map(|at| it.pointer(at)));
        Vec::from_iter(all)
    };
    let tables = tables_at(&TABLES);
    // A plugin's `.mcp.json` is itself the table.
    let mixed =
        tables_at(&MIXED_TABLES).into_iter().chain(file.ends_with("mcp.json").then_some(config));
    let mixed = mixed.flat_map(entries).filter(|(_, entry)| McpServer::is_entry(entry));
    let all = Vec::from_iter(tables.iter().copied().flat_map(entries).chain(mixed));
    if all.is_empty() && tables.is_empty() {
        return None;
    }

    let inputs =
        ["/inputs", "/mcp/inputs"].into_iter().filter_map(|at| config.pointer(at)?.as_array());
    let text = |input: &Value, key: &str| Some(input.get(key)?.as_str()?.to_owned());
    let context = Arc::new(Context {
        workspace: std::path::absolute(workspace.join("."))
            .unwrap_or_default()
            .components()
            .collect(),
        inputs: inputs.flatten().filter_map(|it| text(it, "id").zip(text(it, "default"))).collect(),
        has_bare_variables,
    });
    let mut found = Discovery::default();
    let source = to_id(file);
    for (key, entry) in all {
        let server = McpServer { entry: entry.clone(), context: Arc::clone(&context) };
        // Behind the proxy, the gate sees the proxy's name for the server, and not the client's.
        let id = to_id(server.proxy_name().as_deref().unwrap_or(key));
        found.server_ids.entry(to_id(key)).or_insert_with(|| id.clone());
        let tool = || Tool { protocol: "mcp", source: source.clone(), ..Tool::default() };
        found.tools.entry(id.clone()).or_insert_with(tool).servers.push(server);
        let placeholder = Action { source: source.clone(), ..Action::default() };
        found.add_action(&id, &format!("{id}.*"), placeholder);
        found.add_agent(
            client,
            Agent {
                source: source.clone(),
                framework: Some("mcp".to_owned()),
                tools: [id].into(),
                ..Agent::default()
            },
        );
    }
    Some(found)
}

/// Returns the named entries of a table: an object's members, or a list's items.
fn entries(table: &Value) -> Vec<(&str, &Value)> {
    match table {
        Value::Object(members) => members.iter().map(|(name, entry)| (&**name, entry)).collect(),
        Value::Array(items) => items
            .iter()
            .map(|it| (it.get("name").and_then(Value::as_str).unwrap_or_default(), it))
            .collect(),
        _ => Vec::new(),
    }
}
