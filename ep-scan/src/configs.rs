//! Reads the configuration files of MCP clients. Each client becomes an agent, and each of its
//! servers becomes a tool.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use ep_core::InputError;
use serde_json::{Map, Value};

use crate::discovery::{Action, Agent, Discovery, Tool, stem, to_id};
use crate::files::{File, Kind};

/// How to reach a configured MCP server. It may hold secrets, so it never appears in any output.
#[derive(Clone)]
pub struct McpServer {
    /// The server's command or URL.
    pub launch: Launch,
    /// The environment variables for a command, or the HTTP headers for a URL.
    pub settings: BTreeMap<String, String>,
}

/// How an MCP server is started or contacted.
#[derive(Clone)]
pub enum Launch {
    /// A program and its arguments.
    Command(Vec<String>),
    /// A Streamable HTTP endpoint.
    Url(String),
}

/// Reads a configuration that the user named. The file's stem is used as the client's name.
pub(crate) fn read_path(path: &Path) -> Result<Discovery, InputError> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let file = File { path: path.to_owned(), name, kind: Kind::Data, is_linked: false };
    file.text().and_then(|text| read(&file.name, &text, stem(&file.name))).map_err(InputError::new)
}

/// Parses one client's configuration. Parse errors give no detail, because the parser's message
/// could quote a secret.
pub(crate) fn read(file: &str, text: &str, client: &str) -> Result<Discovery, String> {
    let config: Option<Value> = if file.ends_with(".toml") {
        toml::from_str(text).ok()
    } else {
        jsonc_parser::parse_to_serde_value(text, &jsonc_parser::ParseOptions::default()).ok()
    };
    let config = config.ok_or("it does not parse")?;
    let projects =
        config.get("projects").and_then(Value::as_object).into_iter().flat_map(Map::values);
    let tables = [&config].into_iter().chain(projects).flat_map(|config| {
        let pointers = ["/mcpServers", "/servers", "/mcp_servers", "/mcp/servers"];
        pointers.into_iter().filter_map(|pointer| config.pointer(pointer)?.as_object())
    });

    let mut found = Discovery::default();
    let source = to_id(file);
    for (name, entry) in tables.flatten() {
        let tool = || Tool { protocol: "mcp", source: source.clone(), ..Tool::default() };
        found
            .tools
            .entry(to_id(name))
            .or_insert_with(tool)
            .servers
            .push(McpServer::from_config(entry));
        found.add_action(
            &to_id(name),
            &format!("{}.*", to_id(name)),
            Action { source: source.clone(), ..Action::default() },
        );
        found.add_agent(
            client,
            Agent {
                source: source.clone(),
                framework: Some("mcp".to_owned()),
                tools: [to_id(name)].into(),
                ..Agent::default()
            },
        );
    }
    Ok(found)
}

impl McpServer {
    fn from_config(entry: &Value) -> Self {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let table = |names: &[&str]| {
            let tables = names.iter().filter_map(|name| entry.get(name)?.as_object());
            tables.flatten().map(|(name, value)| (name.clone(), text(value))).collect()
        };
        match ["url", "httpUrl", "serverUrl"].into_iter().find_map(|name| entry.get(name)) {
            Some(url) => Self {
                launch: Launch::Url(text(url)),
                settings: table(&["headers", "http_headers"]),
            },
            None => {
                let args = entry.get("args").and_then(Value::as_array).into_iter().flatten();
                let command = entry.get("command").into_iter().chain(args).map(text).collect();
                Self { launch: Launch::Command(command), settings: table(&["env"]) }
            }
        }
    }

    /// Whether the server's command is `ep proxy`, run directly or through a launcher.
    pub(crate) fn is_gated(&self) -> bool {
        let Launch::Command(argv) = &self.launch else { return false };
        let is_ours = |word: &str| matches!(stem(&word.replace('\\', "/")), "ep" | "ep-sdk");
        argv.windows(2).take(5).any(
            |pair| matches!(pair, [program, command] if is_ours(program) && command == "proxy"),
        )
    }
}

impl fmt::Debug for McpServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").finish_non_exhaustive()
    }
}
