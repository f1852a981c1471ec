//! Resolves declarations to actions and agents, once every file's constants are known.

use std::cell::Cell;
use std::collections::{BTreeSet, HashMap};

use ep_core::consequence::Annotations;
use serde_json::{Map, Value, json};

use super::Source;
use super::declarations::{Declaration, Kind, in_list, schema_in};
use super::expr::Expr;
use crate::discovery::{Action, Agent, Discovery, Skipped, stem, to_id};

/// The maximum number of steps spent on one declaration, since constants can refer to each other in
/// a cycle.
const MAX_STEPS: u32 = 3000;
const MAX_DEPTH: u32 = 24;
/// Types that cannot hold free text.
const NON_TEXT_TYPES: &str = "bool boolean enum float int integer Literal literal nativeEnum number f32 f64 i32 i64 u32 \
     u64 usize";
/// Keys of a declaration that configure the tool, and are not its inputs.
const SETTING_KEYS: &str = "annotations args_schema argsShape coroutine description execute func handler input_schema \
     inputSchema meta _meta name output_schema outputSchema parameters paramsSchema schema";

/// The value of each constant across the project. `None` if more than one file defines the name.
type ProjectConstants<'a> = HashMap<&'a str, Option<&'a Expr>>;
/// Maps a variable's name to each file that defines it, and the tool or agent that it holds there.
type Bindings<'a, T> = HashMap<&'a str, Vec<(&'a str, T)>>;

/// The context in which the names of one declaration are resolved.
struct Scope<'a> {
    source: &'a Source,
    shared: &'a ProjectConstants<'a>,
    /// The declaration's byte offset in its file.
    offset: usize,
    steps: Cell<u32>,
}

/// Adds the tools and agents that `sources` declare to `found`. Tools are added first, so that
/// agents can refer to them.
pub(crate) fn resolve(sources: &[Source], found: &mut Discovery) {
    let mut shared = ProjectConstants::new();
    for (name, values) in sources.iter().flat_map(|source| &source.constants) {
        let value = values.last().map(|(_, value)| value);
        shared.entry(name).and_modify(|known| *known = None).or_insert(value);
    }
    let declarations_of = |kinds: &'static [Kind]| {
        let all = sources
            .iter()
            .flat_map(|source| source.declarations.iter().map(move |declared| (source, declared)));
        all.filter(|(_, declared)| kinds.contains(&declared.kind)).map(|(source, declared)| {
            let offset = declared.offset;
            let scope = Scope { source, shared: &shared, offset, steps: Cell::new(0) };
            (scope, declared)
        })
    };
    let mut tools = Bindings::new();
    let mut agents = Bindings::new();
    // The actions declared through a variable, as in `@agent.tool`, by file and variable.
    let mut owned = HashMap::<_, BTreeSet<_>>::new();
    for (scope, declared) in declarations_of(&[Kind::Tool, Kind::MaybeTool]) {
        let Some(added) = scope.add_tool(declared, found) else { continue };
        let file = &*scope.source.file;
        owned.entry((file, declared.owner.as_deref())).or_default().insert(added.clone());
        if let Some(binding) = declared.binding.as_deref() {
            tools.entry(binding).or_default().push((file, added));
        }
    }
    for (scope, declared) in declarations_of(&[Kind::Toolset]) {
        scope.agent(declared, &tools, &agents, found);
    }
    // Name every agent before building any, since one may delegate to another declared later.
    let mut named = Vec::new();
    for (scope, declared) in declarations_of(&[Kind::Agent]) {
        let file = &*scope.source.file;
        let binding = declared.binding.as_deref();
        let own_actions = binding.and_then(|_| owned.remove(&(file, binding)));
        let fallback_name = if own_actions.is_some() { binding } else { None };
        let name = declared.names.iter().find_map(|name| scope.text(name));
        let Some(name) = name.or(fallback_name) else { continue };
        if let Some(binding) = binding {
            agents.entry(binding).or_default().push((file, to_id(name)));
        }
        named.push((name, own_actions, scope, declared));
    }
    for (name, own_actions, scope, declared) in named {
        let mut agent = scope.agent(declared, &tools, &agents, found);
        agent.actions.extend(own_actions.into_iter().flatten());
        found.add_agent(name, agent);
    }
    found.skipped.extend(sources.iter().filter_map(|source| source.parse_failure.clone()));
}

impl<'a> Scope<'a> {
    /// Adds a declared tool function to `found`, and returns its `(action, tool)` ids. Returns
    /// `None` if the declaration turns out not to be a tool.
    fn add_tool(
        &self,
        declared: &'a Declaration,
        found: &mut Discovery,
    ) -> Option<(String, String)> {
        let name = declared
            .names
            .iter()
            .find_map(|name| self.text(name).or_else(|| self.function_name(name)));
        let is_certain = declared.kind == Kind::Tool;
        let name = name
            .filter(|name| !name.is_empty() && (is_certain || !name.contains(char::is_whitespace)));
        if name.is_none() && !is_certain {
            return None;
        }
        let tool = self.tool(found);
        if name.is_none() {
            found.skipped.push(Skipped::possibly_with_tools(
                &self.source.file,
                format!("the name of the tool at line {} is computed", declared.line),
            ));
        }
        let name = name.map_or_else(|| format!("{tool}.*"), str::to_owned);
        let action = self.action(&name, &declared.parts, declared.line);
        Some((found.add_action(&tool, &name, action), tool))
    }

    /// Returns the id of the tool that groups this file's actions, creating it if necessary.
    fn tool(&self, found: &mut Discovery) -> String {
        found.tool_for_file(
            &self.source.file,
            &format!("{}-tools", stem(&self.source.file)),
            "local",
        )
    }

    /// Builds an action from a declaration's parts, by assembling and classifying an MCP-style
    /// definition.
    fn action(&self, name: &str, parts: &'a [Expr], line: usize) -> Action {
        let mut description = String::new();
        let mut is_gated = false;
        let mut inputs = Map::new();
        let mut outputs = Map::new();
        let mut hints = Map::new();
        for part in parts.iter().map(|part| self.value(part)) {
            match part {
                Expr::Text(text) | Expr::Template(text) => {
                    description = format!("{description} {text}")
                }
                // A tool's settings and its inputs can look alike, so every key that is not a known
                // setting counts as an input.
                Expr::Record(members) if !self.is_json_schema(part) => {
                    for (key, value) in
                        members.iter().filter(|(key, _)| !in_list(key, SETTING_KEYS))
                    {
                        if matches!(
                            self.value(value),
                            Expr::Call(_) | Expr::Name(_) | Expr::Record(_)
                        ) {
                            self.add_input(key, value, &mut inputs);
                            self.add_inputs(value, 0, &mut inputs);
                        }
                    }
                    if let Some(schema) = schema_in(part) {
                        self.add_inputs(schema, 0, &mut inputs);
                    }
                }
                _ => self.add_inputs(part, 0, &mut inputs),
            }
            if let Some(text) = part.get("description") {
                self.collect_text(self.value(text), &mut description);
            }
            if let Some(schema) = part.get("outputSchema").or(part.get("output_schema")) {
                self.add_inputs(schema, 0, &mut outputs);
            }
            for (hint, spelling) in
                [("destructiveHint", "destructive_hint"), ("readOnlyHint", "read_only_hint")]
            {
                let holder = part.get("annotations").map_or(part, |given| self.value(given));
                if let Some(Expr::Bool(value)) = holder.get(hint).or(holder.get(spelling)) {
                    hints.insert(hint.to_owned(), json!(value));
                }
            }
            let guards = |each: &Expr| {
                matches!(each, Expr::Function { is_guarded: true })
                    || matches!(each, Expr::Call(call) if call.name == "guard")
            };
            is_gated |= guards(part) || part.parts().any(guards);
        }
        let tool = json!({
            "name": name,
            "description": description,
            "inputSchema": { "properties": inputs },
            "outputSchema": { "properties": outputs },
            "annotations": hints,
        });
        Action {
            source: to_id(&format!("{}:{line}", self.source.file)),
            annotations: Annotations::of_tool(&tool),
            is_gated,
        }
    }

    /// Adds every key under `schema` as a possible input. The schema may be JSON Schema, zod, a
    /// class or a function signature.
    fn add_inputs(&self, schema: &'a Expr, depth: u32, inputs: &mut Map<String, Value>) {
        if !self.take_step() || depth > MAX_DEPTH {
            return;
        }
        let schema = match schema {
            Expr::Name(path) => {
                path.split('.').rev().find_map(|name| self.lookup(name)).unwrap_or(&Expr::Other)
            }
            other => other,
        };
        if let Expr::Record(members) = schema
            && !self.is_json_schema(schema)
        {
            members.iter().for_each(|(name, value)| self.add_input(name, value, inputs));
        }
        schema.parts().for_each(|part| self.add_inputs(part, depth + 1, inputs));
    }

    fn add_input(&self, name: &str, value: &Expr, inputs: &mut Map<String, Value>) {
        let mut words = String::new();
        let mut choices = Vec::new();
        self.collect_text(value, &mut words);
        self.add_choices(value, &mut choices);
        let schema = match non_text_type(value) {
            Some("bool" | "boolean") => json!({ "type": "boolean", "description": words }),
            Some(_) => json!({ "enum": choices, "description": words }),
            None => json!({ "anyOf": [{ "enum": choices }, {}], "description": words }),
        };
        if !name.is_empty() {
            inputs.insert(name.to_owned(), schema);
        }
    }

    /// Collects the string values that an input's type allows, from `Literal[…]`, `z.enum([…])`, an
    /// `enum` key or an enum class.
    fn add_choices(&self, input: &Expr, choices: &mut Vec<String>) {
        if !self.take_step() {
            return;
        }
        let offered = match input {
            Expr::Record(_) => input.get("enum").or(input.get("const")),
            Expr::Call(call) if in_list(&call.name, "enum literal nativeEnum") => call.args.first(),
            Expr::Member(written, _) if written.contains("Literal[") => {
                let quoted = written.split(['"', '\'']).skip(1).step_by(2);
                return choices.extend(quoted.map(str::to_owned));
            }
            Expr::Name(_) => Some(input),
            _ => None,
        };
        let Some(offered) = offered else {
            return input.parts().for_each(|part| self.add_choices(part, choices));
        };
        let offered = match offered {
            Expr::Name(name) => self.lookup(name).unwrap_or(offered),
            other => other,
        };
        let is_an_enum = |class: &Expr| {
            class
                .parts()
                .all(|member| matches!(member, Expr::Member(written, _) if written.is_empty()))
        };
        let values = match offered {
            Expr::Text(_) if !matches!(input, Expr::Name(_)) => vec![offered],
            Expr::List(items) => items.iter().collect(),
            Expr::Record(_) if is_an_enum(offered) => {
                offered.parts().map(Expr::member_value).collect()
            }
            _ => Vec::new(),
        };
        for value in values {
            if let Expr::Text(text) = value {
                choices.push(text.clone());
            }
        }
    }

    /// Whether `schema` is a JSON Schema object, as opposed to a map of inputs, one of which may
    /// happen to be called `properties` or `type`.
    fn is_json_schema(&self, schema: &'a Expr) -> bool {
        let is_a_table = |properties: &'a Expr| {
            matches!(self.value(properties), Expr::Record(_) | Expr::Name(_))
                && !matches!(properties.get("type"), Some(Expr::Text(_)))
        };
        schema.get("properties").is_some_and(is_a_table)
            || (matches!(schema.get("type"), Some(Expr::Text(_))) && schema_in(schema).is_none())
    }

    /// Appends the strings and type annotations in `expr` to `words`, one on each line.
    fn collect_text(&self, expr: &Expr, words: &mut String) {
        match expr {
            Expr::Text(text) | Expr::Template(text) | Expr::Member(text, _) => {
                *words += &format!("\n{text}");
                expr.parts().take(1).for_each(|value| self.collect_text(value, words));
            }
            _ if self.take_step() => expr.parts().for_each(|part| self.collect_text(part, words)),
            _ => {}
        }
    }

    /// Builds an agent from its declaration. A plain function in its list of tools is added to
    /// `found` as an action.
    fn agent(
        &self,
        declared: &'a Declaration,
        tools: &Bindings<'_, (String, String)>,
        agents: &Bindings<'_, String>,
        found: &mut Discovery,
    ) -> Agent {
        let given = |keys: &'static [&'static str]| {
            declared
                .parts
                .iter()
                .flat_map(|part| keys.iter().filter_map(|key| self.value(part).get(key)))
                .map(|list| self.value(list))
        };
        let mut agent = Agent {
            source: to_id(&format!("{}:{}", self.source.file, declared.line)),
            ..Agent::default()
        };
        agent.may_reach_all = given(&["tools"]).next().is_none()
            || given(&["mcp_servers", "mcpServers", "toolsets"]).next().is_some();
        for list in given(&["tools"]) {
            agent.may_reach_all |= !matches!(list, Expr::List(_) | Expr::Record(_));
            for item in self.items(list, 0) {
                let bound = self.resolve_binding(item, tools);
                let delegate = self.resolve_binding(item, agents);
                let mut plain = None;
                if bound.is_empty()
                    && let Some(name) = self.function_name(item)
                {
                    let tool = self.tool(found);
                    let action = self.action(name, std::slice::from_ref(item), declared.line);
                    plain = Some((found.add_action(&tool, name, action), tool));
                }
                agent.may_reach_all |= bound.is_empty() && delegate.is_empty() && plain.is_none();
                agent.actions.extend(bound.into_iter().chain(plain));
                agent.delegates_to.extend(delegate);
            }
        }
        for item in given(&["handoffs", "sub_agents"]).flat_map(Expr::parts) {
            let delegates = Vec::from_iter(
                [item]
                    .into_iter()
                    .chain(item.parts())
                    .flat_map(|part| self.resolve_binding(part, agents)),
            );
            agent.may_reach_all |= delegates.is_empty();
            agent.delegates_to.extend(delegates);
        }
        agent
    }

    /// Returns the items of `list`, flattening any lists that are spread or concatenated into it.
    fn items(&self, list: &'a Expr, depth: u32) -> Vec<&'a Expr> {
        let within = |item| match self.value(item) {
            inner @ Expr::List(_) if depth < MAX_DEPTH && self.take_step() => {
                self.items(inner, depth + 1)
            }
            _ => vec![item],
        };
        list.parts().flat_map(within).collect()
    }

    /// Returns the tools or agents that `item` refers to: the one in this file or, if there is
    /// none, those of that name in any file.
    fn resolve_binding<T: Clone>(&self, item: &Expr, bindings: &Bindings<'_, T>) -> Vec<T> {
        let name = match item {
            Expr::Name(path) => path.rsplit('.').next(),
            Expr::Call(call) if let Expr::Name(receiver) = &call.receiver => Some(&**receiver),
            Expr::Call(call) => Some(&*call.name),
            _ => None,
        };
        let all = name.and_then(|name| bindings.get(name)).map_or(&[][..], Vec::as_slice);
        let here = all
            .binary_search_by_key(&&*self.source.file, |(file, _)| file)
            .ok()
            .and_then(|index| all.get(index..=index));
        here.unwrap_or(all).iter().take(100).map(|(_, value)| value.clone()).collect()
    }

    fn text(&self, expr: &'a Expr) -> Option<&'a str> {
        if let Expr::Text(text) = self.value(expr) { Some(text) } else { None }
    }

    /// Returns the function's name, if `expr` refers to a known function.
    fn function_name(&self, expr: &'a Expr) -> Option<&'a str> {
        let Expr::Name(path) = expr else { return None };
        let is_a_function =
            self.value(expr).get("parameters").is_some() && self.value(expr).get("name").is_none();
        if is_a_function { path.rsplit('.').next() } else { None }
    }

    /// Resolves `expr` through constants and their members, as far as possible.
    fn value(&self, mut expr: &'a Expr) -> &'a Expr {
        for _ in 0..8 {
            let Expr::Name(path) = expr else { break };
            let path = path.strip_suffix(".value").unwrap_or(path);
            let mut names = path.rsplit('.');
            let last = names.next().unwrap_or_default();
            let owner = names.next();
            let next = match owner.and_then(|owner| self.lookup(owner)) {
                Some(known_owner) => known_owner.get(last).map(Expr::member_value),
                // `unknown.name` is an object's attribute, not a constant called `name`.
                None if owner.is_some() && last == "name" => None,
                None => self.lookup(last),
            };
            let Some(next) = next else { break };
            expr = next;
        }
        expr
    }

    /// Returns the last value assigned to `name` before the declaration or, if there is none, the
    /// first one after it. A name that this file never assigns is looked up in the rest of the
    /// project.
    fn lookup(&self, name: &str) -> Option<&'a Expr> {
        let Some(values) = self.source.constants.get(name) else {
            // A plain lowercase word such as `name` is usually a parameter, so it is taken from
            // another file only if this file imports it.
            let may_be_external = self.source.imports.contains(name)
                || name.contains(|each: char| each.is_uppercase() || each == '_');
            return if may_be_external { self.shared.get(name).copied().flatten() } else { None };
        };
        let assigned_before = values.partition_point(|(offset, _)| *offset <= self.offset);
        values.get(assigned_before.saturating_sub(1)).map(|(_, value)| value)
    }

    /// Counts one step, and returns whether the declaration is still within [`MAX_STEPS`].
    fn take_step(&self) -> bool {
        self.steps.replace(self.steps.get().saturating_add(1)) < MAX_STEPS
    }
}

/// Returns the type of `input` if it is one that cannot hold free text, such as a number or an
/// enum.
fn non_text_type(input: &Expr) -> Option<&str> {
    let is_one = |word: &&str| in_list(word, NON_TEXT_TYPES);
    match input {
        Expr::Record(_) if input.get("enum").is_some() => Some("enum"),
        Expr::Record(_) => match input.get("type")? {
            Expr::Text(kind) => Some(kind.as_str()).filter(is_one),
            _ => None,
        },
        Expr::Call(call) => {
            Some(call.name.as_str()).filter(is_one).or_else(|| non_text_type(&call.receiver))
        }
        Expr::Member(written, _) if !written.contains("| str") => {
            let mut words = written.split(|each: char| !each.is_alphanumeric());
            words
                .find(|word| !["", "Annotated", "Option", "Optional"].contains(word))
                .filter(is_one)
        }
        _ => None,
    }
}
