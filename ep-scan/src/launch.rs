//! Reads one server's entry in an MCP configuration, and expands its variables as clients do.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};
use std::sync::Arc;

use ep_core::InputError;
use ep_core::base::visible::Quoted;
use serde_json::Value;

use crate::discovery::stem;
use crate::files;

/// A server's entry in a configuration. It may hold secrets, so it never appears in any output.
#[derive(Clone)]
pub struct McpServer {
    pub(crate) entry: Value,
    pub(crate) context: Arc<Context>,
}

/// What the entries of one configuration are expanded with.
pub(crate) struct Context {
    /// The absolute path of the project that the configuration belongs to.
    pub(crate) workspace: PathBuf,
    /// The defaults of VS Code's `inputs`, by id.
    pub(crate) inputs: BTreeMap<String, String>,
    /// Whether `$NAME` is a variable too, as it is for Gemini. Other clients leave it to a shell.
    pub(crate) has_bare_variables: bool,
}

/// How to start or contact an MCP server, with its variables expanded.
pub struct Launch {
    /// The server's command or URL.
    pub transport: Transport,
    /// The environment variables for a command, or the HTTP headers for a URL.
    pub settings: BTreeMap<String, String>,
    /// The variables that the entry uses.
    pub variables: Variables,
}

/// The variables that an entry uses.
#[derive(Default)]
pub struct Variables {
    /// The names of those that are not set.
    pub unset: BTreeSet<String>,
    values: Vec<String>,
}

impl Variables {
    /// Replaces the variables' values in a message with `***`. A value of under four bytes stays,
    /// since it would match ordinary words.
    pub fn conceal(&self, message: &str) -> String {
        let mut values = Vec::from_iter(self.values.iter().filter(|value| value.len() >= 4));
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        // Parsing a URL puts its host in lower case.
        values.into_iter().fold(message.to_owned(), |message, value| {
            message.replace(value, "***").replace(&value.to_lowercase(), "***")
        })
    }
}

/// A server's command or URL.
pub enum Transport {
    /// A program to start.
    Command {
        /// The program's name for messages, with no variable's value and no argument.
        program: String,
        /// The program and its arguments.
        argv: Vec<String>,
        /// The working directory.
        folder: PathBuf,
    },
    /// A Streamable HTTP endpoint.
    Url(String),
}

impl McpServer {
    /// Whether `entry` says how to reach a server.
    pub(crate) fn is_entry(entry: &Value) -> bool {
        url_in(entry).is_some() || !command_in(entry).is_empty()
    }

    /// Expands the entry's variables from the environment, and reads its `envFile`.
    pub fn launch(&self) -> Result<Launch, InputError> {
        let mut variables = Variables::default();
        let mut expand = |text: &str| self.context.expand(text, &mut variables);
        let setting = |key: &str| self.entry.get(key).and_then(Value::as_str);
        let mut settings = BTreeMap::new();
        let transport = if let Some(url) = url_in(&self.entry) {
            // Codex names the variables that hold a header's value.
            let variable = |name: &str| format!("${{env:{name}}}");
            let named =
                table(&self.entry, &["/env_http_headers"]).map(|(key, it)| (key, variable(&it)));
            let bearer = setting("bearer_token_env_var")
                .map(|name| ("Authorization".to_owned(), format!("Bearer {}", variable(name))));
            let headers =
                table(&self.entry, &["/headers", "/http_headers"]).chain(named).chain(bearer);
            settings.extend(headers.map(|(name, value)| (name, expand(&value))));
            Transport::Url(expand(url))
        } else {
            let words = command_in(&self.entry);
            let program = words.first().map(|word| printable(word));
            let program =
                program.ok_or_else(|| InputError::new("its entry has no command or URL"))?;
            if let Some(file) = setting("envFile") {
                let text = files::read_text(&self.context.workspace.join(expand(file)));
                let text = text.map_err(|reason| InputError::new(reason).within(Quoted(file)))?;
                settings.extend(text.lines().filter_map(assignment));
            }
            let env = table(&self.entry, &["/env", "/envs", "/environment", "/command/env"]);
            settings.extend(env.map(|(name, value)| (name, expand(&value))));
            let folder = self.context.workspace.join(expand(setting("cwd").unwrap_or(".")));
            if !folder.is_dir() {
                return Err(InputError::new("its `cwd` is not a folder"));
            }
            Transport::Command {
                program,
                argv: words.iter().map(|word| expand(word)).collect(),
                folder,
            }
        };
        Ok(Launch { transport, settings, variables })
    }

    /// Whether the server's command is `ep proxy`, run directly or through a launcher.
    pub(crate) fn is_gated(&self) -> bool {
        self.proxy_options().is_some()
    }

    /// Returns the `--name` of `ep proxy`, with which the names of the server's actions start.
    /// A name with a variable is not used, because the map is saved and the value may be secret.
    pub(crate) fn proxy_name(&self) -> Option<String> {
        let mut options = self.proxy_options()?.into_iter();
        let option = options.find(|word| word == "--name" || word.starts_with("--name="))?;
        let name = option.strip_prefix("--name=").map(str::to_owned).or_else(|| options.next())?;
        (!name.contains(['$', '{'])).then_some(name)
    }

    fn proxy_options(&self) -> Option<Vec<String>> {
        let argv = if url_in(&self.entry).is_some() { Vec::new() } else { command_in(&self.entry) };
        let is_ours = |word: &str| {
            let program = word.rsplit(['/', '\\']).next().unwrap_or(word);
            matches!(stem(program.split('@').next().unwrap_or(program)), "ep" | "ep-sdk")
        };
        let start = argv.windows(2).take(5).position(
            |pair| matches!(pair, [program, command] if is_ours(program) && command == "proxy"),
        )?;
        Some(argv.into_iter().skip(start + 2).take_while(|word| word != "--").collect())
    }
}

impl Context {
    /// Replaces the variables in `text`, and a leading `~/`. A variable's value is not expanded
    /// again.
    fn expand(&self, text: &str, variables: &mut Variables) -> String {
        let (mut expanded, mut rest) = match text.strip_prefix("~/").zip(self.value("userHome")) {
            Some((rest, home)) => (home + "/", rest),
            None => (String::new(), text),
        };
        while let Some(first) = rest.chars().next() {
            let (reference, after) = match self.reference_at(rest) {
                Some((reference, after)) => (Some(reference), after),
                None => (None, rest.get(first.len_utf8()..).unwrap_or_default()),
            };
            let written = rest.get(..rest.len() - after.len()).unwrap_or_default();
            match reference.and_then(|reference| self.resolve(reference, &mut variables.unset)) {
                Some(value) => {
                    expanded += &value;
                    variables.values.push(value);
                }
                None => expanded += written,
            }
            rest = after;
        }
        expanded
    }

    /// If `text` starts with a variable, returns what is between its braces, and the text after it.
    fn reference_at<'t>(&self, text: &'t str) -> Option<(&'t str, &'t str)> {
        // OpenCode writes `{env:NAME}`.
        let braced = text.strip_prefix("${");
        if let Some(inner) = braced.or(text.strip_prefix('{').filter(|it| it.starts_with("env:"))) {
            let end = inner.find(['{', '}'])?;
            return Some((inner.get(..end)?, inner.get(end..)?.strip_prefix('}')?));
        }
        let bare = text.strip_prefix('$').filter(|_| self.has_bare_variables)?;
        let end = bare.find(|each: char| !each.is_ascii_alphanumeric() && each != '_');
        bare.split_at_checked(end.unwrap_or(bare.len())).filter(|(name, _)| !name.is_empty())
    }

    /// Returns the value of a reference, or `None` if it stays as written, as an unset `${NAME}`
    /// does in Claude Code. An unset `${env:NAME}` is empty, as in VS Code.
    fn resolve(&self, reference: &str, unset: &mut BTreeSet<String>) -> Option<String> {
        if let Some((name, default)) = reference.split_once(":-") {
            return self.value(name).or(Some(default.to_owned()));
        }
        let (name, default) = match reference.split_once(':') {
            Some(("env", name)) => (name.to_owned(), None),
            // A client asks its user for an input. A scan asks nobody, and reads a variable.
            Some(("input", id)) => {
                let id_as_name =
                    id.to_uppercase().replace(|each: char| !each.is_alphanumeric(), "_");
                (format!("EP_INPUT_{id_as_name}"), self.inputs.get(id).cloned())
            }
            _ => (reference.to_owned(), None),
        };
        let value = self.value(&name).or(default);
        if value.is_none() {
            let is_prefixed = name != reference;
            unset.insert(name);
            return is_prefixed.then(String::new);
        }
        value
    }

    fn value(&self, name: &str) -> Option<String> {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        match name.strip_prefix("env:").unwrap_or(name) {
            "workspaceFolder" | "workspaceRoot" | "cwd" | "CLAUDE_PROJECT_DIR" => {
                Some(text(&self.workspace))
            }
            "workspaceFolderBasename" => self.workspace.file_name().map(|name| text(name.as_ref())),
            "userHome" => std::env::home_dir().map(|home| text(&home)),
            "pathSeparator" | "/" => Some(MAIN_SEPARATOR_STR.to_owned()),
            name => std::env::var(name).ok(),
        }
    }
}

impl fmt::Debug for McpServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").finish_non_exhaustive()
    }
}

fn url_in(entry: &Value) -> Option<&str> {
    ["url", "httpUrl", "serverUrl", "uri"].into_iter().find_map(|key| entry.get(key)?.as_str())
}

/// Returns an entry's program and arguments, in whichever form its client writes them.
fn command_in(entry: &Value) -> Vec<String> {
    let parts = ["/command/path", "/command/args", "/command", "/cmd", "/args"];
    let parts = parts.into_iter().filter_map(|pointer| entry.pointer(pointer));
    let words = Vec::from_iter(parts.flat_map(|part| match part {
        Value::Array(words) => words.iter().map(as_text).collect(),
        Value::String(word) => vec![word.clone()],
        _ => Vec::new(),
    }));
    match words.as_slice() {
        // Cursor takes a whole command line. A path with spaces has a separator before the first.
        [line]
            if line
                .split(' ')
                .next()
                .is_some_and(|program| !program.contains(['/', '\\', '$'])) =>
        {
            line.split_whitespace().map(str::to_owned).collect()
        }
        _ => words,
    }
}

/// Cuts a command where a value or an argument may start, as in `KEY=value node` or `./run --key k`.
fn printable(command: &str) -> String {
    let end = command.find(|each: char| each == '=' || each.is_whitespace());
    match end.into_iter().chain(command.find(":-")).min().and_then(|end| command.get(..end)) {
        Some(start) => format!("{start}..."),
        None => command.to_owned(),
    }
}

/// Yields the members of the objects at `pointers`, other than null ones.
fn table(entry: &Value, pointers: &[&str]) -> impl Iterator<Item = (String, String)> {
    let members =
        pointers.iter().filter_map(|pointer| entry.pointer(pointer)?.as_object()).flatten();
    members
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| (name.clone(), as_text(value)))
}

fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Reads one `NAME=value` line of an `envFile`.
fn assignment(line: &str) -> Option<(String, String)> {
    let (name, value) = line.trim().trim_start_matches("export ").split_once('=')?;
    let value = value.trim();
    let quoted =
        ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.rsplit_once(quote));
    let value = quoted.or(value.split_once(" #")).map_or(value, |(value, _)| value);
    (!name.starts_with('#')).then(|| (name.trim().to_owned(), value.to_owned()))
}
