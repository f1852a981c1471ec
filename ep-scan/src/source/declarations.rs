//! The ways in which frameworks declare a tool or an agent.

use tree_sitter::Node;

use super::Source;
use super::expr::{Call, Expr, Lowering, parts};

/// Decorators, and functions that wrap one.
const MAKES_A_TOOL: &str = "tool function_tool tool_plain kernel_function beta_tool";
/// Methods of a server.
const REGISTERS: &str = "registerTool registerToolTask addTool add_tool";
/// What is called with a tool's members.
const TOOL_TYPES: &str = "Tool DynamicTool DynamicStructuredTool StructuredTool FunctionTool createTool dynamicTool from_function";
const SCHEMAS: [&str; 7] = [
    "inputSchema",
    "input_schema",
    "parameters",
    "schema",
    "args_schema",
    "argsShape",
    "paramsSchema",
];
/// With one of these and no schema, a name and a description are those of something else.
const OF_OTHER_THINGS: &str = "arguments argsSchema required uri uriTemplate mimeType version instructions type alias aliases options url";

pub(super) struct Declaration {
    pub(super) is_an_agent: bool,
    /// What it may be called, the likeliest first.
    pub(super) names: Vec<Expr>,
    /// The variable or the function that stands for it in other code.
    pub(super) binding: Option<String>,
    /// Its description, schema, annotations and handler, in any order.
    pub(super) parts: Vec<Expr>,
    pub(super) line: usize,
    pub(super) offset: usize,
    /// Whether it is a tool even if its name cannot be read.
    pub(super) is_certain: bool,
}

pub(super) struct Reader<'a> {
    code: Lowering<'a>,
    source: &'a mut Source,
    /// Up to here, objects and plain calls are parts of a declaration that was taken.
    taken_until: usize,
}

fn among(name: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

pub(super) fn schema_in(config: &Expr) -> Option<&Expr> {
    SCHEMAS.into_iter().find_map(|key| config.get(key))
}

impl<'a> Reader<'a> {
    pub(super) fn new(text: &'a str, source: &'a mut Source) -> Self {
        Self { code: Lowering(text), source, taken_until: 0 }
    }

    /// `ancestors` end with the parent of `node`.
    pub(super) fn visit(&mut self, node: Node<'_>, ancestors: &[Node<'_>]) {
        if node.is_error() || node.is_missing() {
            let line = node.start_position().row + 1;
            self.source.fault.get_or_insert_with(|| format!("it does not parse, at line {line}"));
        }
        let parent = ancestors.last().copied();
        match node.kind() {
            "assignment" | "variable_declarator" | "const_item" => self.constant(node),
            "class_definition"
            | "class_declaration"
            | "abstract_class_declaration"
            | "class"
            | "enum_declaration"
            | "struct_item" => self.class(node),
            "function_definition" => self.function(node, parent),
            "impl_item" | "declaration_list" | "source_file" => self.rust_functions(node),
            "call" | "call_expression" | "new_expression"
                if parent.is_none_or(|parent| parent.kind() != "decorator") =>
            {
                self.call(node, ancestors)
            }
            "object" | "dictionary" if node.start_byte() >= self.taken_until => {
                self.object(node, ancestors)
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

    /// One that extends another, and has a name and a description, is a tool.
    fn class(&mut self, node: Node<'_>) {
        let Some(body) = node.child_by_field_name("body") else { return };
        let (name, members) =
            (self.code.field(node, "name"), Expr::Record(self.code.members(body)));
        let heading = self.code.0.get(node.start_byte()..body.start_byte()).unwrap_or_default();
        let has = |key| {
            members
                .get(key)
                .map(Expr::of_member)
                .filter(|value| !matches!(value, Expr::Other | Expr::Call(_)))
        };
        if let Some(called) = has("toolName").or(has("name")).filter(|_| {
            has("description").is_some() && heading.contains("Tool") && heading.contains(['(', 'x'])
        }) {
            let config = members
                .parts()
                .zip(keys(&members))
                .map(|(value, key)| (key.to_owned(), value.of_member().clone()));
            self.declare(
                node,
                false,
                vec![called.clone()],
                name,
                vec![Expr::Record(config.collect())],
                false,
            );
        }
        name.into_iter().for_each(|name| self.define(name, node, members.clone()));
    }

    fn function(&mut self, node: Node<'_>, parent: Option<Node<'_>>) {
        let Some(name) = self.code.field(node, "name") else { return };
        let docstring = node
            .child_by_field_name("body")
            .and_then(|body| body.named_child(0)?.named_child(0))
            .filter(|first| first.kind() == "string");
        let inputs = Expr::Record(
            node.child_by_field_name("parameters")
                .map(|list| self.code.members(list))
                .unwrap_or_default(),
        );
        let definition = Expr::Record(vec![
            (
                "description".to_owned(),
                docstring.map(|text| self.code.expr(text)).unwrap_or_default(),
            ),
            ("parameters".to_owned(), inputs),
        ]);

        let decorators = parent
            .filter(|parent| parent.kind() == "decorated_definition")
            .map(parts)
            .unwrap_or_default();
        let calls = Vec::from_iter(
            decorators.into_iter().filter(|each| each.kind() == "decorator").filter_map(|each| {
                match self.code.expr(each.named_child(0)?) {
                    Expr::Name(path) => {
                        Some(Call { name: path.rsplit('.').next()?.to_owned(), ..Call::default() })
                    }
                    Expr::Call(call) => Some(*call),
                    _ => None,
                }
            }),
        );
        let (guard, tool) = (
            calls.iter().find(|call| call.name == "guard" && !call.args.is_empty()),
            calls.iter().find(|call| among(&call.name, MAKES_A_TOOL)),
        );
        if guard.or(tool).is_some() {
            let given = |call: &Call| {
                Expr::Record(call.named.clone())
                    .get("name")
                    .or(Expr::Record(call.named.clone()).get("name_override"))
                    .or(call.args.first())
                    .cloned()
            };
            // The gate knows a guarded function by the name that `guard` gives it.
            let names = guard
                .into_iter()
                .chain(tool)
                .filter_map(given)
                .chain([Expr::Text(name.to_owned())]);
            let config = tool.map(|call| Expr::Record(call.named.clone())).unwrap_or_default();
            self.declare(
                node,
                false,
                names.collect(),
                Some(name),
                vec![definition.clone(), config, Expr::Function(guard.is_some())],
                true,
            );
        }
        self.define(name, node, definition);
    }

    /// An attribute is the sibling before its function.
    fn rust_functions(&mut self, list: Node<'_>) {
        let mut marked = None;
        for item in parts(list) {
            let attribute = item.named_child(0).filter(|_| item.kind() == "attribute_item");
            match (attribute, self.code.field(item, "name")) {
                (Some(attribute), _)
                    if attribute.named_child(0).is_some_and(|path| {
                        matches!(self.code.text(path).rsplit("::").next(), Some("tool"))
                    }) =>
                {
                    marked = Some(attribute)
                }
                (Some(_), _) => {}
                (None, name) => {
                    let Some((attribute, name)) =
                        marked.take().zip(name).filter(|_| item.kind() == "function_item")
                    else {
                        continue;
                    };
                    let config = Expr::Record(
                        attribute
                            .child_by_field_name("arguments")
                            .map(|tokens| self.rust_settings(tokens, true))
                            .unwrap_or_default(),
                    );
                    let inputs = item
                        .child_by_field_name("parameters")
                        .map(|list| self.code.members(list))
                        .unwrap_or_default();
                    let types = self
                        .code
                        .field(item, "parameters")
                        .unwrap_or_default()
                        .split(|each: char| !each.is_alphanumeric() && each != '_');
                    let schemas = types
                        .filter(|word| word.starts_with(char::is_uppercase))
                        .map(|word| Expr::Name(word.to_owned()));
                    let schema = Expr::Record(vec![(
                        "schema".to_owned(),
                        Expr::List(schemas.chain([Expr::Record(inputs)]).collect()),
                    )]);
                    let names = config
                        .get("name")
                        .cloned()
                        .into_iter()
                        .chain([Expr::Text(name.to_owned())])
                        .collect();
                    self.declare(
                        item,
                        false,
                        names,
                        Some(name),
                        vec![
                            config,
                            schema,
                            Expr::Function(self.code.text(item).contains(".guard(")),
                        ],
                        true,
                    );
                }
            }
        }
    }

    /// Each name among an attribute's tokens, with the value or the group after it.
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
        parts(tokens).windows(2).filter_map(setting).collect()
    }

    fn call(&mut self, node: Node<'_>, ancestors: &[Node<'_>]) {
        let (name, receiver) = self.code.callee(node);
        let is_an_agent = among(name, "Agent AssistantAgent LlmAgent")
            || name.starts_with("create") && name.to_lowercase().ends_with("agent");
        if !is_an_agent
            && ![MAKES_A_TOOL, REGISTERS, TOOL_TYPES].iter().any(|list| among(name, list))
        {
            return;
        }
        let Expr::Call(mut call) = self.code.expr(node) else { return };
        let parent = ancestors.last().copied();
        // As in `mcp.tool(name="x")(function)`.
        if let Some(Expr::Call(outer)) = parent
            .filter(|parent| parent.child_by_field_name("function") == Some(node))
            .map(|outer| self.code.expr(outer))
        {
            call.args.extend(outer.args);
        }
        let binding = self.binding(ancestors);
        let configs = Vec::from_iter(
            [Expr::Record(call.named.clone())].into_iter().chain(call.args.iter().cloned()),
        );
        let given = |keys: &[&str]| {
            Vec::from_iter(
                keys.iter()
                    .flat_map(|key| configs.iter().filter_map(|config| config.get(key)).cloned()),
            )
        };
        let last_resort = binding.map(|name| Expr::Text(name.to_owned()));

        if is_an_agent {
            let first = call
                .args
                .first()
                .filter(|first| name == "AssistantAgent" && matches!(first, Expr::Text(_)))
                .cloned();
            let has_tools = !given(&["tools", "handoffs"]).is_empty();
            let names = given(&["name", "role"])
                .into_iter()
                .chain(first)
                .chain(last_resort.filter(|_| has_tools))
                .collect();
            self.taken_until = self.taken_until.max(
                parts(node)
                    .last()
                    .and_then(|args| args.named_child(0))
                    .map_or(0, |first| first.start_byte() + 1),
            );
            return self.declare(node, true, names, binding, configs, false);
        }
        let owner = receiver.map(|receiver| {
            self.code.text(receiver).rsplit('.').next().unwrap_or_default().to_lowercase()
        });
        let is_a_servers = owner
            .as_ref()
            .is_some_and(|owner| ["server", "mcp", "app"].iter().any(|word| owner.contains(word)));
        let has_a_handler = configs.iter().any(|part| matches!(part, Expr::Function(_)));
        if name == "tool" && owner.is_some() && !is_a_servers && !has_a_handler {
            return;
        }
        let first =
            call.args.first().filter(|first| !matches!(first, Expr::Record(_) | Expr::Function(_)));
        let is_inline = configs.iter().any(|config| config.get("description").is_some());
        let names = Vec::from_iter(
            given(&["name", "id"])
                .into_iter()
                .chain(first.cloned())
                .chain(last_resort.filter(|_| is_inline && receiver.is_none())),
        );
        // One that only passes a tool on, as in `addTool(tool)`, declares none.
        let is_certain = (is_a_servers || among(name, REGISTERS)) && call.args.len() > 1
            || is_inline && configs.iter().any(|config| schema_in(config).is_some());
        if !names.is_empty() {
            self.taken_until = self.taken_until.max(node.end_byte());
            self.declare(node, false, names, binding, configs, is_certain);
        }
    }

    fn object(&mut self, node: Node<'_>, ancestors: &[Node<'_>]) {
        let entries = parts(node);
        let key_of = |entry: &Node<'_>| {
            self.code
                .text(entry.child_by_field_name("key").unwrap_or(*entry))
                .trim_matches(['"', '\''])
        };
        let has = |wanted: &str| entries.iter().map(key_of).any(|key| among(key, wanted));
        let has_a_schema = SCHEMAS.into_iter().any(has);
        if has("name")
            && (has("inputSchema input_schema")
                || has("description") && (has_a_schema || !has(OF_OTHER_THINGS)))
        {
            let config = self.code.expr(node);
            self.taken_until = node.end_byte();
            self.declare(
                node,
                false,
                Vec::from_iter(config.get("name").cloned()),
                self.binding(ancestors),
                vec![config],
                false,
            );
        }
    }

    /// The variable or the key that a value is given to.
    fn binding(&self, ancestors: &[Node<'_>]) -> Option<&'a str> {
        let holder = ancestors.iter().rev().take(3).find(|node| {
            !matches!(node.kind(), "as_expression" | "satisfies_expression" | "await_expression")
        })?;
        let field = match holder.kind() {
            "assignment" => "left",
            "variable_declarator" => "name",
            "pair" => "key",
            _ => return None,
        };
        self.code.field(*holder, field).map(|name| name.trim_matches(['"', '\'']))
    }

    fn declare(
        &mut self,
        node: Node<'_>,
        is_an_agent: bool,
        names: Vec<Expr>,
        binding: Option<&str>,
        parts: Vec<Expr>,
        is_certain: bool,
    ) {
        let (line, offset) = (node.start_position().row + 1, node.start_byte());
        self.source.declarations.push(Declaration {
            is_an_agent,
            names,
            binding: binding.map(str::to_owned),
            parts,
            line,
            offset,
            is_certain,
        });
    }
}

fn keys(record: &Expr) -> impl Iterator<Item = &str> {
    let members: &[_] = if let Expr::Record(members) = record { members } else { &[] };
    members.iter().map(|(key, _)| key.as_str())
}
