//! Recognizes the syntax with which agent frameworks declare tools and agents.

use tree_sitter::Node;

use super::Source;
use super::expr::{Call, Expr, ExprBuilder, named_children};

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
/// Keys that hold a tool's input schema.
const SCHEMA_KEYS: &str =
    "inputSchema input_schema parameters schema args_schema argsShape paramsSchema";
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
    /// The variable whose method declares it: `agent` in `@agent.tool`.
    pub(super) owner: Option<String>,
    /// Its description, schema, annotations and handler, in any order.
    pub(super) parts: Vec<Expr>,
    pub(super) line: usize,
    pub(super) offset: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Kind {
    /// Certainly a tool, even if its name cannot be determined.
    Tool,
    /// A tool only if its name resolves to a single word.
    #[default]
    MaybeTool,
    Agent,
    /// A list of tools that is not attached to a named agent.
    Toolset,
}

/// Visits the syntax nodes of one file, and records its declarations, constants and imports.
pub(super) struct DeclarationVisitor<'a> {
    code: ExprBuilder<'a>,
    source: &'a mut Source,
    /// The byte offset up to which object literals belong to a declaration that is already
    /// recorded.
    consumed_until: usize,
}

/// Whether `name` is in the space-separated `list`.
pub(super) fn in_list(name: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

pub(super) fn schema_in(config: &Expr) -> Option<&Expr> {
    SCHEMA_KEYS.split(' ').find_map(|key| config.get(key))
}

impl<'a> DeclarationVisitor<'a> {
    pub(super) fn new(text: &'a str, source: &'a mut Source) -> Self {
        Self { code: ExprBuilder(text), source, consumed_until: 0 }
    }

    /// Records whatever `node` declares. `ancestors` runs from the root to the node's parent.
    pub(super) fn visit(&mut self, node: Node<'_>, ancestors: &[Node<'_>]) {
        if node.is_error() || node.is_missing() {
            let line = node.start_position().row + 1;
            let Source { file, parse_failure, .. } = &mut *self.source;
            parse_failure.get_or_insert_with(|| {
                crate::Skipped::new(file, format!("it does not parse, at line {line}"))
            });
        }
        let parent = ancestors.last().copied();
        let is_unconsumed = node.start_byte() >= self.consumed_until;
        match node.kind() {
            "assignment" | "variable_declarator" | "const_item" => self.constant(node),
            "import_from_statement" | "import_specifier" => {
                let mut cursor = node.walk();
                let names = node.children_by_field_name("name", &mut cursor);
                self.source.imports.extend(names.map(|name| self.code.text(name).to_owned()));
            }
            "class_definition"
            | "class_declaration"
            | "abstract_class_declaration"
            | "class"
            | "enum_declaration"
            | "struct_item" => self.class(node),
            "function_definition" => self.function(node, ancestors),
            "impl_item" | "declaration_list" | "source_file" => self.rust_functions(node),
            "call" | "call_expression" | "new_expression"
                if parent.is_none_or(|parent| parent.kind() != "decorator") =>
            {
                self.call(node, ancestors)
            }
            "object" | "dictionary" if is_unconsumed => self.object(node, ancestors),
            "struct_expression" if self.code.field(node, "name") == Some("Tool") => {
                let config = self.code.expr(node);
                let names = Vec::from_iter(config.get("name").cloned());
                self.declare(
                    node,
                    ancestors,
                    Declaration::new(Kind::MaybeTool, names, vec![config]),
                );
            }
            _ => {}
        }
    }

    fn constant(&mut self, node: Node<'_>) {
        let [name, value] = [["name", "left"], ["value", "right"]]
            .map(|fields| fields.into_iter().find_map(|field| node.child_by_field_name(field)));
        if let Some((name, value)) = name.filter(|name| name.kind() == "identifier").zip(value) {
            self.define(self.code.text(name), node, self.code.expr(value));
        }
    }

    fn define(&mut self, name: &str, node: Node<'_>, value: Expr) {
        self.source.constants.entry(name.to_owned()).or_default().push((node.start_byte(), value));
    }

    /// Records a class as a constant. It is also a tool if it extends a class whose name contains
    /// `Tool`, and has a name and a description.
    fn class(&mut self, node: Node<'_>) {
        let Some(body) = node.child_by_field_name("body") else { return };
        let name = self.code.field(node, "name");
        let members = self.code.members(body);
        let heading = self.code.0.get(node.start_byte()..body.start_byte()).unwrap_or_default();
        // `(` indicates a Python base class, and `x` the keyword `extends`.
        if heading.contains("Tool") && heading.contains(['(', 'x']) {
            let values =
                members.iter().map(|(key, value)| (key.clone(), value.member_value().clone()));
            let config = Expr::Record(values.collect());
            let has = |key| config.get(key).filter(|value| !matches!(value, Expr::Other));
            if let Some(tool_name) =
                has("description").and(has("toolName").or(has("name"))).cloned()
            {
                // Without an `args_schema`, the inputs are the parameters of `_run` or `_arun`.
                let runs = |method: &Node<'_>| {
                    self.code.field(*method, "name").is_some_and(|name| in_list(name, "_run _arun"))
                };
                let inputs = named_children(body).into_iter().find(runs).map(|method| {
                    Expr::Record(vec![("parameters".to_owned(), self.parameters(method))])
                });
                let parts = [config].into_iter().chain(inputs).collect();
                let declaration = Declaration::new(Kind::Tool, vec![tool_name], parts);
                self.declare(
                    node,
                    &[],
                    Declaration { binding: name.map(str::to_owned), ..declaration },
                );
            }
        }
        if let Some(name) = name {
            self.define(name, node, Expr::Record(members));
        }
    }

    /// Records a Python function as a constant, and as a tool if a decorator makes it one.
    fn function(&mut self, node: Node<'_>, ancestors: &[Node<'_>]) {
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
        ]);

        let decorated = ancestors.last().filter(|parent| parent.kind() == "decorated_definition");
        let decorators = decorated.copied().map(named_children).unwrap_or_default();
        let calls = Vec::from_iter(decorators.into_iter().filter_map(|each| self.decorator(each)));
        let tool = calls.iter().position(|call| in_list(&call.name, TOOL_DECORATORS));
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
            let tool_name = explicit_name.cloned().unwrap_or(Expr::Text(name.to_owned()));
            let parts =
                vec![definition.clone(), config, Expr::Function { is_guarded: guard.is_some() }];
            let owner = tool.and_then(|call| match &call.receiver {
                Expr::Name(owner) => Some(owner.clone()),
                _ => None,
            });
            let declaration = Declaration::new(Kind::Tool, vec![tool_name], parts);
            self.declare(
                node,
                ancestors,
                Declaration { binding: Some(name.to_owned()), owner, ..declaration },
            );
        }
        self.define(name, node, definition);
    }

    fn decorator(&self, node: Node<'_>) -> Option<Call> {
        if node.kind() != "decorator" {
            return None;
        }
        match self.code.expr(node.named_child(0)?) {
            Expr::Name(path) => {
                let (owner, name) = path.rsplit_once('.').unwrap_or(("", &path));
                Some(Call {
                    receiver: Expr::Name(owner.to_owned()),
                    name: name.to_owned(),
                    ..Call::default()
                })
            }
            Expr::Call(call) => Some(*call),
            _ => None,
        }
    }

    fn parameters(&self, function: Node<'_>) -> Expr {
        let list = function.child_by_field_name("parameters");
        Expr::Record(list.map(|list| self.code.members(list)).unwrap_or_default())
    }

    /// Finds Rust functions marked `#[tool]`. In the syntax tree an attribute is a sibling that
    /// precedes its function, so this scans a whole list of items.
    fn rust_functions(&mut self, list: Node<'_>) {
        let mut marked = None;
        for item in named_children(list) {
            if item.kind() == "attribute_item"
                && let Some(attribute) = item.named_child(0)
            {
                let path = attribute.named_child(0).map(|path| self.code.text(path));
                if path.and_then(|path| path.rsplit("::").next()) == Some("tool") {
                    marked = Some(attribute);
                }
            } else if let Some((attribute, name)) = marked.take().zip(self.code.field(item, "name"))
                && item.kind() == "function_item"
            {
                let tokens = attribute.child_by_field_name("arguments");
                let mut config =
                    tokens.map(|tokens| self.rust_settings(tokens, true)).unwrap_or_default();
                config.push(("inputSchema".to_owned(), self.parameters(item)));
                let config = Expr::Record(config);
                let tool_name = config.get("name").cloned().unwrap_or(Expr::Text(name.to_owned()));
                let parts =
                    vec![config, Expr::Function { is_guarded: self.code.calls_guard(item) }];
                self.declare(item, &[], Declaration::new(Kind::Tool, vec![tool_name], parts));
            }
        }
    }

    /// Parses a Rust attribute's arguments, pairing each name with the value or group that follows
    /// it.
    fn rust_settings(&self, tokens: Node<'_>, is_outermost: bool) -> Vec<(String, Expr)> {
        let setting = |pair: &[Node<'_>]| {
            let [key, value] = pair else { return None };
            let value = match value.kind() {
                "token_tree" if is_outermost => Expr::Record(self.rust_settings(*value, false)),
                "boolean_literal" => Expr::Bool(self.code.text(*value) == "true"),
                _ => self.code.expr(*value),
            };
            (key.kind() == "identifier").then(|| (self.code.text(*key).to_owned(), value))
        };
        named_children(tokens).windows(2).filter_map(setting).collect()
    }

    /// Records a call that declares a tool or an agent, or that appends to a known list.
    fn call(&mut self, node: Node<'_>, ancestors: &[Node<'_>]) {
        let (name, receiver) = self.code.callee(node);
        let is_in = |lists: &[&str]| lists.iter().any(|list| in_list(name, list));
        let owner = receiver
            .map(|receiver| self.code.text(receiver).rsplit('.').next().unwrap_or_default());
        if matches!(name, "append" | "extend" | "push")
            && let Some(list) = owner
            && let Some((_, Expr::List(items))) =
                self.source.constants.get_mut(list).and_then(|all| all.last_mut())
            && let Expr::Call(call) = self.code.expr(node)
        {
            return items.extend(call.args);
        }
        let is_an_agent = is_in(&[AGENT_TYPES, NAMED_AGENT_TYPES, TOOLSET_CALLS])
            || (name.starts_with("create") && name.to_lowercase().ends_with("agent"));
        let is_relevant = is_an_agent || is_in(&[TOOL_DECORATORS, REGISTER_FUNCTIONS, TOOL_TYPES]);
        // Node's `http.Agent` is a connection pool, not an AI agent.
        if !is_relevant || matches!(owner, Some("http" | "https")) {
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

    fn agent_call(&mut self, node: Node<'_>, ancestors: &[Node<'_>], mut call: Call) {
        let is_a_toolset = in_list(&call.name, TOOLSET_CALLS);
        // LangGraph's `create…agent` functions take the tools as their second argument.
        let index =
            if is_a_toolset { Some(0) } else { call.name.starts_with("create").then_some(1) };
        let tools = index.and_then(|index| call.args.get(index));
        let tools = tools.filter(|tools| matches!(tools, Expr::List(_) | Expr::Name(_))).cloned();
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
        self.declare(
            node,
            ancestors,
            Declaration { binding: binding.map(str::to_owned), ..declaration },
        );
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
        if call.name == "tool" && owner.is_some() && !is_server_method && !has_a_handler {
            return;
        }
        let first = call
            .args
            .first()
            .filter(|first| !matches!(first, Expr::Record(_) | Expr::Function { .. }));
        let stated = values_at(&configs, "name id")
            .find(|name| !matches!((name, first), (Expr::Call(_), Some(_))));
        let is_inline = values_at(&configs, "description execute").next().is_some();
        let fallback_name = match binding {
            Some(name) if is_inline && owner.is_none() => Some(Expr::Text(name.to_owned())),
            _ => None,
        };
        let names = match stated {
            Some(name) => vec![name.clone()],
            None => first.cloned().into_iter().chain(fallback_name).collect(),
        };
        // A bare `addTool(tool)` only registers a tool that is declared elsewhere, unless `tool` is
        // a loop variable or a parameter.
        let adds_detail = call.args.len() > 1
            || stated.is_some()
            || first.is_some_and(|first| self.is_local_variable(first, ancestors));
        let is_registration =
            (is_server_method || in_list(&call.name, REGISTER_FUNCTIONS)) && adds_detail;
        let is_definition = is_inline
            && (in_list(&call.name, TOOL_TYPES)
                || values_at(&configs, SCHEMA_KEYS).next().is_some());
        let is_certain = is_registration || is_definition;
        if !names.is_empty() {
            self.consumed_until = self.consumed_until.max(node.end_byte());
            let declaration = Declaration::new(
                if is_certain { Kind::Tool } else { Kind::MaybeTool },
                names,
                configs,
            );
            self.declare(
                node,
                ancestors,
                Declaration { binding: binding.map(str::to_owned), ..declaration },
            );
        }
    }

    /// Records an object or dictionary literal whose keys look like a tool's definition.
    fn object(&mut self, node: Node<'_>, ancestors: &[Node<'_>]) {
        let key_of = |entry: Node<'_>| {
            let key =
                ["key", "name"].into_iter().find_map(|field| entry.child_by_field_name(field));
            self.code.text(key.unwrap_or(entry)).trim_matches(['"', '\''])
        };
        let keys = Vec::from_iter(named_children(node).into_iter().map(key_of));
        let has = |wanted: &str| keys.iter().any(|key| in_list(key, wanted));
        let has_mcp_schema = has("inputSchema input_schema");
        let is_described = has("description") && (has(SCHEMA_KEYS) || !has(NON_TOOL_KEYS));
        let is_named = has("name") && (has_mcp_schema || is_described);
        if is_named || (has("execute") && has(SCHEMA_KEYS)) {
            let config = self.code.expr(node);
            let binding = self.binding(ancestors).map(str::to_owned);
            let tool_name = config.get("name").cloned().or(binding.clone().map(Expr::Text));
            let kind = if has_mcp_schema && matches!(tool_name, Some(Expr::Template(_))) {
                Kind::Tool
            } else {
                Kind::MaybeTool
            };
            self.consumed_until = node.end_byte();
            let declaration = Declaration::new(kind, Vec::from_iter(tool_name), vec![config]);
            self.declare(node, ancestors, Declaration { binding, ..declaration });
        }
    }

    /// Returns the variable or key that a value is assigned to, or the Python function that returns
    /// it.
    fn binding(&self, ancestors: &[Node<'_>]) -> Option<&'a str> {
        let holder = ancestors.iter().rev().take(3).find(|node| {
            !matches!(node.kind(), "as_expression" | "satisfies_expression" | "await_expression")
        })?;
        let (holder, field) = match holder.kind() {
            "assignment" => (holder, "left"),
            "variable_declarator" => (holder, "name"),
            "pair" => (holder, "key"),
            "return_statement" => (
                ancestors.iter().nth_back(2).filter(|node| node.kind() == "function_definition")?,
                "name",
            ),
            _ => return None,
        };
        self.code.field(*holder, field).map(|name| name.trim_matches(['"', '\'']))
    }

    /// Whether `expr` names a loop variable or a parameter, which shadows any constant of that
    /// name.
    fn is_local_variable(&self, expr: &Expr, ancestors: &[Node<'_>]) -> bool {
        let Expr::Name(path) = expr else { return false };
        let root = path.split('.').next().filter(|root| *root != "self");
        let bound = ancestors.iter().rev().take(16).filter_map(|node| {
            let fields = if node.kind().starts_with("for") {
                ["left", "pattern"]
            } else {
                ["parameters", "parameter"]
            };
            fields.into_iter().find_map(|field| self.code.field(*node, field))
        });
        let mut words = bound.flat_map(|text| {
            text.split(|each: char| !each.is_alphanumeric() && each != '_').take(200)
        });
        words.any(|word| Some(word) == root)
    }

    fn declare(&mut self, node: Node<'_>, ancestors: &[Node<'_>], mut declaration: Declaration) {
        declaration.names.retain(|name| !self.is_local_variable(name, ancestors));
        let line = node.start_position().row + 1;
        let offset = node.start_byte();
        self.source.declarations.push(Declaration { line, offset, ..declaration });
    }
}

impl Declaration {
    fn new(kind: Kind, names: Vec<Expr>, parts: Vec<Expr>) -> Self {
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
