//! Recognizes the syntax with which agent frameworks declare tools and agents.

use ep_core::consequence::WordList;
use tree_sitter::Node;

use super::Source;
use super::expr::{Call, Expr, named_children};
use super::visitor::Visitor;

// Each of these constants is a space-separated list of names.

/// Decorators and wrapper functions that turn a function into a tool.
const TOOL_DECORATORS: &str = "tool function_tool tool_plain kernel_function beta_tool register_for_llm \
     register_for_execution";
/// Functions that register a tool with a server or an agent.
const REGISTER_FUNCTIONS: &str = "registerTool registerToolTask addTool add_tool register_function";
/// Constructors and factories that take a tool's name, description and schema.
const TOOL_TYPES: &str = "Tool ToolDefinition ToolParam ToolSpec DynamicTool DynamicStructuredTool StructuredTool \
     FunctionTool createTool dynamicTool from_function";
/// Constructors of agents.
const AGENT_TYPES: &str = "Agent LlmAgent";
/// Constructors of agents whose first argument is the agent's name.
const NAMED_AGENT_TYPES: &str = "AssistantAgent ConversableAgent UserProxyAgent";
/// Calls that take a list of tools but do not create an agent.
const TOOLSET_CALLS: &str = "bind_tools bindTools ToolNode FunctionToolset";
/// Words which show that a function with `tool` in its name uses a tool, and does not declare one.
const TOOL_USES: &str = "call error execute invoke list log response result run track";
/// Words in the names of functions that take the same arguments as a tool's declaration.
const OTHER_DECLARATIONS: &str = "command option prompt resource";
/// Keys that hold a tool's name, the most specific first.
pub(super) const NAME_KEYS: &str = "toolName tool_name name";
/// Keys that hold a tool's input schema.
pub(super) const SCHEMA_KEYS: &str = "inputSchema input_schema parameters schema args_schema argsShape \
     paramsSchema parameterSchema zodSchema inputShape input_model params args input";
/// Keys that hold the function that runs a tool.
pub(super) const HANDLER_KEYS: &str =
    "execute handler handle run invoke call _call callback cb func";
/// Keys which show that an object with a name and a description, but no schema, is not a tool.
const NON_TOOL_KEYS: &str = "arguments argsSchema required uri uriTemplate mimeType version instructions type alias \
     aliases options url";

/// A tool, an agent or a list of tools as it appears in source, with its names not yet resolved.
#[derive(Default)]
pub(super) struct Declaration {
    pub(super) kind: Kind,
    /// Expressions that may give its name, the most likely first.
    pub(super) names: Vec<Expr>,
    /// The variable or function by which other code refers to it.
    pub(super) binding: Option<String>,
    /// The agent or server whose method declares it: `agent` in `@agent.tool`.
    pub(super) owner: Expr,
    /// Whether `guard` gives its name, which a mount's prefix then does not change.
    pub(super) is_named_by_guard: bool,
    /// Its description, schema, annotations and handler, in any order.
    pub(super) parts: Vec<Expr>,
    pub(super) line: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Kind {
    /// Certainly a tool, even if its name cannot be determined.
    Tool,
    /// A tool only if its name resolves to a single word.
    #[default]
    MaybeTool,
    /// A tool only if it also has a description.
    IfDescribed,
    Agent,
    /// A list of tools that is not attached to a named agent.
    Toolset,
}

/// A server whose tools another server offers, perhaps under a prefix.
pub(super) struct Mount {
    pub(super) parent: Expr,
    pub(super) child: Expr,
    pub(super) prefix: Option<Expr>,
}

/// Whether `name` is in the space-separated `list`.
pub(super) fn in_list(name: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

pub(super) fn schema_in(config: &Expr) -> Option<&Expr> {
    SCHEMA_KEYS.split(' ').find_map(|key| config.get(key))
}

/// Whether a function's name says that it declares a tool, as `defineTool` or `write_tool` does.
fn declares_a_tool(function: &str) -> bool {
    function.contains("ool") && {
        let words = WordList::of(function);
        words.find("tool").is_some() && words.find(TOOL_USES).is_none()
    }
}

impl<'a> Visitor<'a> {
    /// Records a Python function as a variable, and as a tool if a decorator makes it one.
    pub(super) fn python_function(&mut self, node: Node<'_>, ancestors: &[Node<'_>]) {
        let Some(name) = self.code.field(node, "name") else { return };
        let docstring = node
            .child_by_field_name("body")
            .and_then(|body| body.named_child(0)?.named_child(0))
            .filter(|first| first.kind() == "string");
        let definition = Expr::Record(vec![
            (
                "description".to_owned(),
                docstring.map(|text| self.code.expr(text)).unwrap_or_default(),
            ),
            ("parameters".to_owned(), self.parameters(node)),
            ("__name__".to_owned(), Expr::Text(name.to_owned())),
            (
                "return".to_owned(),
                Expr::Function { is_guarded: false, returns: self.code.returned(node, 0).into() },
            ),
        ]);

        let decorated = ancestors.last().filter(|parent| parent.kind() == "decorated_definition");
        let decorators = decorated.copied().map(named_children).unwrap_or_default();
        let calls = Vec::from_iter(decorators.into_iter().filter_map(|each| self.decorator(each)));
        let tool = calls.iter().position(|call| in_list(&call.name, TOOL_DECORATORS));
        let tool = tool.or_else(|| calls.iter().position(|call| self.is_own_decorator(call)));
        // A `guard` above the tool's decorator does not count, because the framework has already
        // captured the unguarded function.
        let guard = (calls.iter().skip(tool.unwrap_or(0)))
            .find(|call| call.name == "guard" && !call.args.is_empty());
        let tool = tool.and_then(|index| calls.get(index));
        if guard.or(tool).is_some() {
            let config = Expr::Record(tool.map(|call| call.named.clone()).unwrap_or_default());
            // Prefer the name passed to `guard`, since that is the action name that the gate sees.
            let explicit_name = (guard.and_then(|call| call.args.first()))
                .or(config.get("name").or(config.get("name_override")))
                .or(tool.and_then(|call| call.args.first()));
            let own_name = Expr::Text(name.to_owned());
            let mut names = vec![explicit_name.cloned().unwrap_or(own_name.clone())];
            // The argument of a project's own decorator need not be a name.
            if guard.is_none() && tool.is_some_and(|call| !in_list(&call.name, TOOL_DECORATORS)) {
                names.retain(|name| !matches!(name, Expr::Text(title) if title.contains(' ')));
                names.push(own_name);
            }
            let parts = vec![config, definition.clone(), Expr::handler(guard.is_some())];
            self.declare(
                node,
                Declaration {
                    binding: Some(name.to_owned()),
                    owner: tool.map(|call| call.receiver.clone()).unwrap_or_default(),
                    is_named_by_guard: guard.is_some(),
                    ..Declaration::new(Kind::Tool, names, parts)
                },
            );
        }
        self.source.variables.declare(name, node.start_byte(), Some(definition));
    }

    /// Whether a project's own decorator declares a tool, as `@write_tool` or `@tools.reader` does.
    fn is_own_decorator(&self, call: &Call) -> bool {
        declares_a_tool(&call.name)
            || matches!(&call.receiver, Expr::Name(owner, _) if declares_a_tool(owner))
            || call.name.starts_with("register") && self.source.file.contains("tool")
    }

    fn decorator(&self, node: Node<'_>) -> Option<Call> {
        if node.kind() != "decorator" {
            return None;
        }
        match self.code.expr(node.named_child(0)?) {
            Expr::Name(path, place) => {
                let (owner, name) = path.rsplit_once('.').unwrap_or(("", &path));
                Some(Call {
                    receiver: Expr::Name(owner.to_owned(), place),
                    name: name.to_owned(),
                    ..Call::default()
                })
            }
            Expr::Call(call) => Some(*call),
            _ => None,
        }
    }

    pub(super) fn parameters(&self, function: Node<'_>) -> Expr {
        let list = function.child_by_field_name("parameters");
        Expr::Record(list.map(|list| self.code.members(list)).unwrap_or_default())
    }

    /// Records a call that declares a tool or an agent, mounts a server, or appends to a known list.
    pub(super) fn call(&mut self, node: Node<'_>, ancestors: &[Node<'_>]) {
        let (name, receiver) = self.code.callee(node);
        let is_in = |lists: &[&str]| lists.iter().any(|list| in_list(name, list));
        let owner = receiver.map(|receiver| {
            let text = self.code.text(receiver);
            let tail = text.get(text.ceil_char_boundary(text.len().saturating_sub(100))..);
            tail.and_then(|tail| tail.rsplit('.').next()).unwrap_or_default()
        });
        match name {
            "append" | "extend" | "push" => return self.append(node, owner.unwrap_or_default()),
            "mount" | "import_server" => return self.mount(node),
            _ => {}
        }
        let is_an_agent = is_in(&[AGENT_TYPES, NAMED_AGENT_TYPES, TOOLSET_CALLS])
            || (name.starts_with("create") && name.to_lowercase().ends_with("agent"));
        if !is_an_agent && !is_in(&[TOOL_DECORATORS, REGISTER_FUNCTIONS, TOOL_TYPES]) {
            return self.wrapper_call(node, ancestors, name);
        }
        // Node's `http.Agent` is a connection pool, not an AI agent.
        if matches!(owner, Some("http" | "https")) {
            return;
        }
        let Expr::Call(mut call) = self.code.expr(node) else { return };
        // If the result is called at once, as in `mcp.tool(name="x")(function)`, include those
        // arguments.
        let outer =
            ancestors.last().filter(|parent| parent.child_by_field_name("function") == Some(node));
        if let Some(Expr::Call(outer)) = outer.map(|outer| self.code.expr(*outer)) {
            call.args.extend(outer.args);
        }
        if is_an_agent {
            self.agent_call(node, ancestors, *call);
        } else {
            self.tool_call(node, ancestors, &call, owner.map(str::to_lowercase));
        }
    }

    fn append(&mut self, node: Node<'_>, list: &str) {
        if let Some(Expr::List(items)) = self.source.variables.latest_mut(list)
            && let Expr::Call(call) = self.code.expr(node)
        {
            items.extend(call.args);
        }
    }

    /// Records FastMCP's `parent.mount(child, prefix)`. Its early versions take the prefix first.
    fn mount(&mut self, node: Node<'_>) {
        let Expr::Call(call) = self.code.expr(node) else { return };
        let mut args = Vec::from_iter(&call.args);
        args.sort_by_key(|arg| matches!(arg, Expr::Text(_)));
        let configs = call.configs();
        let prefix = values_at(&configs, "namespace prefix").next().or(args.get(1).copied());
        if let Some(child) = values_at(&configs, "server").next().or(args.first().copied()) {
            let (parent, child) = (call.receiver.clone(), child.clone());
            self.source.mounts.push(Mount { parent, child, prefix: prefix.cloned() });
        }
    }

    /// Records a call to a project's own function for declaring tools. It is known by `tool` in its
    /// name or, since a minifier removes that, by arguments like those of the SDK's methods.
    fn wrapper_call(&mut self, node: Node<'_>, ancestors: &[Node<'_>], name: &str) {
        let is_named_so = declares_a_tool(name);
        let args = node.child_by_field_name("arguments").map(named_children).unwrap_or_default();
        let is_shaped_so = || {
            let is_a_config = |arg: &Node<'_>| {
                let keys = self.keys(*arg);
                keys.contains(&"description") && keys.iter().any(|key| in_list(key, SCHEMA_KEYS))
            };
            match args.as_slice() {
                [_, text, _, .., last] if text.kind().ends_with("string") => {
                    matches!(last.kind(), "arrow_function" | "function_expression")
                }
                [_, config, ..] if config.kind() == "object" => is_a_config(config),
                [first, ..] if first.kind() == "keyword_argument" => {
                    node.child_by_field_name("arguments").is_some_and(|all| is_a_config(&all))
                }
                _ => false,
            }
        };
        if (is_named_so || is_shaped_so())
            && WordList::of(name).find(OTHER_DECLARATIONS).is_none()
            && let Expr::Call(call) = self.code.expr(node)
        {
            let configs = call.configs();
            // The name may follow a server or a client.
            let positional = call.args.iter().take(if is_named_so { 3 } else { 1 });
            let positional = positional.filter(|arg| !matches!(arg, Expr::Record(_)));
            let stated = values_at(configs.get(..1).unwrap_or_default(), NAME_KEYS);
            let names = Vec::from_iter(stated.chain(positional).cloned());
            let binding = self.binding(ancestors).map(str::to_owned);
            if !names.is_empty() {
                let declaration = Declaration::new(Kind::IfDescribed, names, configs);
                self.declare(node, Declaration { binding, ..declaration });
            }
        }
    }

    fn agent_call(&mut self, node: Node<'_>, ancestors: &[Node<'_>], mut call: Call) {
        let is_a_toolset = in_list(&call.name, TOOLSET_CALLS);
        // LangGraph's `create…agent` functions take the tools as their second argument.
        let index =
            if is_a_toolset { Some(0) } else { call.name.starts_with("create").then_some(1) };
        let tools = index.and_then(|index| call.args.get(index));
        let tools = tools
            .filter(|tools| matches!(tools, Expr::List(_) | Expr::Join(_) | Expr::Name(..)))
            .cloned();
        call.named.extend(tools.map(|tools| ("tools".to_owned(), tools)));

        let configs = call.configs();
        let binding = self.binding(ancestors);
        let mut names: Vec<_> = values_at(&configs, "name role").cloned().collect();
        if in_list(&call.name, NAMED_AGENT_TYPES) {
            names.extend(call.args.first().cloned());
        }
        // An agent that has tools but no name is named after its variable.
        if values_at(&configs, "tools handoffs").next().is_some() {
            names.extend(binding.map(|name| Expr::Text(name.to_owned())));
        }
        let first = named_children(node).last().and_then(|args| args.named_child(0));
        self.consumed_until =
            self.consumed_until.max(first.map_or(0, |first| first.start_byte() + 1));
        let declaration = Declaration::new(
            if is_a_toolset { Kind::Toolset } else { Kind::Agent },
            names,
            configs,
        );
        self.declare(node, Declaration { binding: binding.map(str::to_owned), ..declaration });
    }

    fn tool_call(
        &mut self,
        node: Node<'_>,
        ancestors: &[Node<'_>],
        call: &Call,
        owner: Option<String>,
    ) {
        let configs = call.configs();
        let binding = self.binding(ancestors);
        let is_server_method = (owner.as_ref())
            .is_some_and(|owner| ["server", "mcp", "app"].iter().any(|word| owner.contains(word)));
        let has_a_handler = configs.iter().any(|part| matches!(part, Expr::Function { .. }));
        if call.name == "tool"
            && owner.is_some()
            && !is_server_method
            && !has_a_handler
            && call.args.len() < 2
        {
            return self.wrapper_call(node, ancestors, &call.name);
        }
        let first = call
            .args
            .first()
            .filter(|first| !matches!(first, Expr::Record(_) | Expr::Function { .. }));
        // After a name, an object holds the tool's inputs, and one of those may be called `name`.
        let settings =
            if first.is_some() { configs.get(..1).unwrap_or_default() } else { &configs };
        let stated = values_at(settings, "name id").next();
        let is_inline = values_at(&configs, "description execute").next().is_some();
        let fallback_name = match binding {
            Some(name) if is_inline && owner.is_none() => Some(Expr::Text(name.to_owned())),
            _ => None,
        };
        let names = match stated {
            Some(name) => vec![name.clone()],
            // Python's method takes the function first, and a project's own function the server.
            None if call.name == "add_tool" => call.args.iter().take(2).rev().cloned().collect(),
            None if !is_server_method && call.name != "tool" && first.is_some() => {
                call.args.iter().take(2).cloned().chain(fallback_name).collect()
            }
            None => first.cloned().into_iter().chain(fallback_name).collect(),
        };
        // A bare `addTool(tool)` only registers a tool that is declared elsewhere, unless `tool` is
        // a loop variable or a parameter.
        let adds_detail = call.args.len() > 1
            || stated.is_some()
            || first.is_some_and(|first| self.is_local_variable(first));
        let is_registration =
            (is_server_method || in_list(&call.name, REGISTER_FUNCTIONS)) && adds_detail;
        let is_definition = is_inline
            && (in_list(&call.name, TOOL_TYPES)
                || values_at(&configs, SCHEMA_KEYS).next().is_some());
        let is_certain = is_registration || is_definition;
        if !names.is_empty() {
            if stated.is_some() || call.args.len() > 1 || first.is_none() {
                self.consumed_until = self.consumed_until.max(node.end_byte());
            }
            let declaration = Declaration::new(
                if is_certain { Kind::Tool } else { Kind::MaybeTool },
                names,
                configs,
            );
            self.declare(
                node,
                Declaration {
                    binding: binding.map(str::to_owned),
                    owner: call.receiver.clone(),
                    ..declaration
                },
            );
        }
    }

    /// Records an object or dictionary literal whose keys look like a tool's definition.
    pub(super) fn object(&mut self, node: Node<'_>, ancestors: &[Node<'_>]) {
        let keys = self.keys(node);
        let has = |wanted: &str| keys.iter().any(|key| in_list(key, wanted));
        let has_mcp_schema = has("inputSchema input_schema");
        let is_runnable = has(HANDLER_KEYS) && has(SCHEMA_KEYS);
        let is_described = has("description") && (has(SCHEMA_KEYS) || !has(NON_TOOL_KEYS));
        let is_named = has(NAME_KEYS) && (has_mcp_schema || is_described || is_runnable)
            || has("id method tool") && has("description") && (has_mcp_schema || is_runnable);
        // In `{ wipe: { description, parameters } }` the key is the name. An operation of an
        // OpenAPI document looks the same, but for its `responses`.
        let is_keyed = ancestors.last().is_some_and(|parent| parent.kind() == "pair")
            && has("description")
            && (has(SCHEMA_KEYS) || has(HANDLER_KEYS))
            && !has("responses");
        let is_a_group = has("tools") && !has(SCHEMA_KEYS);
        if is_a_group || !(is_named || is_keyed || has("execute") && has(SCHEMA_KEYS)) {
            return;
        }
        let config = self.code.expr(node);
        let binding = self.binding(ancestors).map(str::to_owned);
        // Where `name` is a title with spaces, another key holds the name.
        let configs = std::slice::from_ref(&config);
        let stated = values_at(configs, NAME_KEYS).chain(values_at(configs, "id method tool"));
        let mut names = Vec::from_iter(stated.cloned());
        let kind = match config.get("name") {
            Some(Expr::Join(_)) if has_mcp_schema => Kind::Tool,
            None if !is_named && !has("execute") => Kind::IfDescribed,
            _ => Kind::MaybeTool,
        };
        if !is_named {
            names.clear();
        }
        if !is_named || is_keyed && matches!(config.get("name"), Some(Expr::Text(_))) {
            let key = ancestors.last().and_then(|pair| pair.child_by_field_name("key"));
            names.extend(match key.filter(|key| key.kind() == "computed_property_name") {
                Some(computed) => computed.named_child(0).map(|name| self.code.expr(name)),
                None => binding.clone().map(Expr::Text),
            });
        }
        if kind != Kind::IfDescribed {
            self.consumed_until = node.end_byte();
        }
        self.declare(node, Declaration { binding, ..Declaration::new(kind, names, vec![config]) });
    }

    /// Records a row of a table of tools: a function, a name and a description, or the function
    /// last.
    pub(super) fn tuple(&mut self, node: Node<'_>, ancestors: &[Node<'_>]) {
        let is_a_row =
            ancestors.last().is_some_and(|it| matches!(it.kind(), "list" | "array" | "tuple"));
        if is_a_row
            && (3..=6).contains(&node.named_child_count())
            && let Expr::List(items) = self.code.expr(node)
            && let [Expr::Name(..), Expr::Text(name), Expr::Text(_), ..]
            | [Expr::Text(name), Expr::Text(_), Expr::Name(..) | Expr::Record(_), ..] =
                items.as_slice()
            && name.contains('_')
        {
            let names = vec![Expr::Text(name.clone())];
            self.declare(node, Declaration::new(Kind::IfDescribed, names, items));
        }
    }

    /// Records the file itself, if its variables are a tool's name, description and schema.
    pub(super) fn module(&mut self, root: Node<'_>) {
        let Source { variables, exports, .. } = &*self.source;
        let value = |key: &str| exports.get(key).or_else(|| variables.get(key, root.end_byte()));
        let first_of = |keys: &str| keys.split(' ').find_map(value).cloned();
        if let [Some(name), Some(description), Some(schema)] =
            [NAME_KEYS, "description", SCHEMA_KEYS].map(first_of)
        {
            let config = [("description".to_owned(), description), ("schema".to_owned(), schema)];
            let parts = vec![Expr::Record(config.into())];
            self.declare(root, Declaration::new(Kind::IfDescribed, vec![name], parts));
        }
    }

    /// Returns the keys of an object, or the keywords of a call's arguments.
    fn keys(&self, node: Node<'_>) -> Vec<&'a str> {
        let key_of = |entry: Node<'_>| {
            let key =
                ["key", "name"].into_iter().find_map(|field| entry.child_by_field_name(field));
            self.code.text(key.unwrap_or(entry)).trim_matches(['"', '\''])
        };
        named_children(node).into_iter().map(key_of).collect()
    }

    /// Returns the variable or key that a value is assigned to, or the Python function that returns
    /// it.
    pub(super) fn binding(&self, ancestors: &[Node<'_>]) -> Option<&'a str> {
        let holder = ancestors.iter().rev().take(3).find(|node| {
            !matches!(node.kind(), "as_expression" | "satisfies_expression" | "await_expression")
        })?;
        let (holder, field) = match holder.kind() {
            "assignment" | "assignment_expression" => (holder, "left"),
            "variable_declarator" => (holder, "name"),
            "pair" => (holder, "key"),
            "return_statement" => (
                ancestors.iter().nth_back(2).filter(|node| node.kind() == "function_definition")?,
                "name",
            ),
            _ => return None,
        };
        let name = self.code.field(*holder, field).filter(|name| name.len() <= 256)?;
        Some(name.trim_matches(['"', '\'']).trim_start_matches("exports."))
    }

    /// Whether `expr` names a loop variable or a parameter.
    fn is_local_variable(&mut self, expr: &Expr) -> bool {
        let Expr::Name(path, _) = expr else { return false };
        let value = path.split('.').next().and_then(|root| self.source.variables.latest_mut(root));
        matches!(value, Some(Expr::Other | Expr::Item(_) | Expr::Part(..)))
    }

    pub(super) fn declare(&mut self, node: Node<'_>, declaration: Declaration) {
        let line = node.start_position().row + 1;
        self.source.declarations.push(Declaration { line, ..declaration });
    }
}

impl Declaration {
    pub(super) fn new(kind: Kind, names: Vec<Expr>, parts: Vec<Expr>) -> Self {
        Self { kind, names, parts, ..Self::default() }
    }
}

impl Call {
    /// Returns the keyword arguments as one record, followed by each positional argument.
    fn configs(&self) -> Vec<Expr> {
        [Expr::Record(self.named.clone())].into_iter().chain(self.args.iter().cloned()).collect()
    }
}

/// Yields the values that `configs` have for any of the space-separated `keys`.
fn values_at<'e>(configs: &'e [Expr], keys: &'static str) -> impl Iterator<Item = &'e Expr> {
    keys.split(' ').flat_map(move |key| configs.iter().filter_map(move |config| config.get(key)))
}
