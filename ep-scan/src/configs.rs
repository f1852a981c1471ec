//! MCP clients' configurations. Each client is an agent, and each of its servers a tool.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use ep_core::InputError;
use serde_json::{Map, Value};

use crate::files::{File, Kind};
use crate::found::{Action, Agent, Discovery, Tool, id, stem};

/// How a server is reached. It holds secrets, so it is kept from every output.
#[derive(Clone)]
pub struct Server {
    /// Its command, or its URL.
    pub launch: Launch,
    /// The variables of a command, or the headers of a URL.
    pub settings: BTreeMap<String, String>,
}

/// The two kinds.
#[derive(Clone)]
pub enum Launch {
    /// A program and its arguments.
    Command(Vec<String>),
    /// A Streamable HTTP endpoint.
    Url(String),
}

pub(crate) fn read_given(path: &Path) -> Result<Discovery, InputError> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let file = File { path: path.to_owned(), name, kind: Kind::Data, is_linked: false };
    file.text().and_then(|text| read(&file.name, &text, stem(&file.name))).map_err(InputError::new)
}

/// A parser's own message could quote a secret.
pub(crate) fn read(file: &str, text: &str, client: &str) -> Result<Discovery, String> {
    let config: Option<Value> = match file.ends_with(".toml") {
        true => toml::from_str(text).ok(),
        false => {
            jsonc_parser::parse_to_serde_value(text, &jsonc_parser::ParseOptions::default()).ok()
        }
    };
    let config = config.ok_or("it does not parse")?;
    let projects =
        config.get("projects").and_then(Value::as_object).into_iter().flat_map(Map::values);
    let tables = [&config].into_iter().chain(projects).flat_map(|config| {
        let places = ["/mcpServers", "/servers", "/mcp_servers", "/mcp/servers"];
        places.into_iter().filter_map(|place| config.pointer(place)?.as_object())
    });

    let (mut found, source) = (Discovery::default(), id(file));
    for (name, entry) in tables.flatten() {
        let tool = || Tool { protocol: "mcp", source: source.clone(), ..Tool::default() };
        found.tools.entry(id(name)).or_insert_with(tool).servers.push(Server::of(entry));
        found.add_action(
            &id(name),
            &format!("{}.*", id(name)),
            Action { source: source.clone(), ..Action::default() },
        );
        found.add_agent(
            client,
            Agent {
                source: source.clone(),
                framework: Some("mcp".to_owned()),
                tools: [id(name)].into(),
                ..Agent::default()
            },
        );
    }
    Ok(found)
}

impl Server {
    fn of(entry: &Value) -> Self {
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
                Self {
                    launch: Launch::Command(
                        entry.get("command").into_iter().chain(args).map(text).collect(),
                    ),
                    settings: table(&["env"]),
                }
            }
        }
    }

    /// Whether it is `ep proxy`, started directly or by a launcher.
    pub(crate) fn is_gated(&self) -> bool {
        let Launch::Command(words) = &self.launch else { return false };
        let is_ours = |word: &str| matches!(stem(&word.replace('\\', "/")), "ep" | "ep-sdk");
        words.windows(2).take(5).any(
            |pair| matches!(pair, [program, command] if is_ours(program) && command == "proxy"),
        )
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").finish_non_exhaustive()
    }
}
