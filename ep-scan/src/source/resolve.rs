//! Resolves declarations to actions and agents, once every file's variables are known.

use std::collections::{BTreeSet, HashMap};

use super::Source;
use super::declarations::{Declaration, Kind};
use super::expr::Expr;
use super::lookup::{Evaluator, Project};
use crate::discovery::{Action, Agent, Discovery, Skipped, stem, to_id};

/// The most turns of loops that are evaluated in one project. Each turn may declare a tool.
const MAX_TURNS: usize = 20_000;
/// The most mounts that are followed from one server.
const MAX_MOUNTS: usize = 32;

/// Maps a variable's name to each file that defines it, and the tool or agent that it holds there.
type Bindings<'a, T> = HashMap<&'a str, Vec<(&'a str, T)>>;
/// For each server, the servers that mount it and their prefixes. A server is identified by the
/// address of the expression that creates it.
type Mounts = HashMap<*const Expr, Vec<(*const Expr, String)>>;

/// The context in which one declaration is resolved.
struct Scope<'a> {
    source: &'a Source,
    values: Evaluator<'a>,
}

/// Adds the tools and agents that `sources` declare to `found`. Tools are added first, so that
/// agents can refer to them.
pub(crate) fn resolve(sources: &[Source], found: &mut Discovery) {
    let project = Project::new(sources);
    let declarations_of = |kinds: &'static [Kind]| {
        let all = sources
            .iter()
            .flat_map(|source| source.declarations.iter().map(move |declared| (source, declared)));
        all.filter(|(_, declared)| kinds.contains(&declared.kind)).map(|(source, declared)| {
            (Scope { source, values: Evaluator::new(&project) }, declared)
        })
    };
    let mounts = mounts(sources, &project);
    let mut turns_left = MAX_TURNS;
    let mut tools = Bindings::new();
    let mut agents = Bindings::new();
    // The actions declared through a variable, as in `@agent.tool`, by file and variable.
    let mut owned = HashMap::<_, BTreeSet<_>>::new();
    for (scope, declared) in declarations_of(&[Kind::Tool, Kind::MaybeTool, Kind::IfDescribed]) {
        let file = &*scope.source.file;
        for added in scope.add_tools(declared, &mounts, &mut turns_left, found) {
            if let Expr::Name(owner, _) = &declared.owner {
                owned.entry((file, &**owner)).or_default().insert(added.clone());
            }
            if let Some(binding) = declared.binding.as_deref() {
                tools.entry(binding).or_default().push((file, added));
            }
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
        let own_actions = binding.and_then(|binding| owned.remove(&(file, binding)));
        let fallback_name = if own_actions.is_some() { binding } else { None };
        let name = declared.names.iter().find_map(|name| scope.values.text(name));
        let Some(name) = name.or(fallback_name.map(str::to_owned)) else { continue };
        if let Some(binding) = binding {
            agents.entry(binding).or_default().push((file, to_id(&name)));
        }
        named.push((name, own_actions, scope, declared));
    }
    for (name, own_actions, scope, declared) in named {
        let mut agent = scope.agent(declared, &tools, &agents, found);
        agent.actions.extend(own_actions.into_iter().flatten());
        found.add_agent(&name, agent);
    }
    found.skipped.extend(sources.iter().filter_map(|source| source.parse_failure.clone()));
}

fn mounts<'a>(sources: &'a [Source], project: &'a Project<'a>) -> Mounts {
    let mut mounts = Mounts::new();
    for mount in sources.iter().flat_map(|source| &source.mounts) {
        let values = Evaluator::new(project);
        let prefix = mount.prefix.as_ref().and_then(|prefix| values.text(prefix));
        // A web framework's `mount` takes a path, and does not rename tools.
        let prefix = prefix.filter(|prefix| !prefix.is_empty() && !prefix.contains('/'));
        if let child @ Expr::Call(_) = values.result(&mount.child) {
            let parent = std::ptr::from_ref(values.result(&mount.parent));
            let prefix = prefix.map(|prefix| prefix + "_").unwrap_or_default();
            mounts.entry(std::ptr::from_ref(child)).or_default().push((parent, prefix));
        }
    }
    mounts
}

/// Returns each prefix under which the outermost servers offer the tools of `server`.
fn prefixes(server: &Expr, mounts: &Mounts) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let mut pending = vec![(std::ptr::from_ref(server), String::new())];
    let mut followed = 0;
    while let Some((server, prefix)) = pending.pop() {
        match mounts.get(&server) {
            Some(parents) if followed < MAX_MOUNTS => {
                followed += parents.len();
                let outer = parents.iter().take(MAX_MOUNTS);
                pending.extend(outer.map(|(parent, outer)| (*parent, format!("{outer}{prefix}"))));
            }
            _ => found.extend([prefix]),
        }
    }
    found
}

impl<'a> Scope<'a> {
    /// Adds the tools that `declared` stands for to `found`, and returns their `(action, tool)`
    /// ids. In a loop over a known list, it stands for one tool in each turn.
    fn add_tools(
        &self,
        declared: &'a Declaration,
        mounts: &Mounts,
        turns_left: &mut usize,
        found: &mut Discovery,
    ) -> Vec<(String, String)> {
        let name = self.tool_name(declared);
        let mut turns = Vec::new();
        if let Some(list) = self.values.loop_list.get().filter(|_| *turns_left > 0) {
            let items = self.values.items(list).into_iter();
            turns.extend(items.map(|it| Self { values: self.values.with_item(it), ..*self }));
            *turns_left = turns_left.saturating_sub(turns.len());
        }
        let mut named = Vec::from_iter(turns.iter().map(|turn| (turn, turn.tool_name(declared))));
        if named.is_empty() {
            named.push((self, name));
        }

        let mut added = Vec::new();
        let mut is_computed = false;
        for (scope, name) in named {
            let Some(name) = name else {
                is_computed = true;
                continue;
            };
            let tool = self.tool(found);
            let server = if declared.is_named_by_guard { &Expr::Other } else { &declared.owner };
            for prefix in prefixes(scope.values.result(server), mounts) {
                let action = scope.action(&name, &declared.parts, declared.line);
                let id = found.add_action(&tool, &format!("{prefix}{name}"), action);
                added.push((id, tool.clone()));
            }
        }
        if is_computed && declared.kind == Kind::Tool {
            let tool = self.tool(found);
            found.skipped.push(Skipped::possibly_with_tools(
                &self.source.file,
                format!("the name of the tool at line {} is computed", declared.line),
            ));
            let name = format!("{tool}.*");
            let action = self.action(&name, &declared.parts, declared.line);
            added.push((found.add_action(&tool, &name, action), tool));
        }
        added
    }

    /// Returns the name of the tool that `declared` declares, unless the name is computed or the
    /// declaration turns out not to be a tool.
    fn tool_name(&self, declared: &'a Declaration) -> Option<String> {
        let is_certain = declared.kind == Kind::Tool;
        let name = declared.names.iter().enumerate().find_map(|(index, name)| {
            let of_an_object = || self.values.text(self.values.member(name, "name")?);
            let name = self.values.text(name).or_else(|| self.function_name(name));
            let name = name.or_else(|| if is_certain { of_an_object() } else { None })?;
            let is_a_word = !name.contains(char::is_whitespace);
            (!name.is_empty() && (is_a_word || is_certain && index == 0)).then_some(name)
        })?;
        let is_described = || {
            name.chars().all(|each| each.is_alphanumeric() || "_-.:".contains(each))
                && self
                    .values
                    .description(&name, &declared.parts)
                    .contains(|it: char| it == ' ' || !it.is_ascii())
        };
        (declared.kind != Kind::IfDescribed || is_described()).then_some(name)
    }

    /// Returns the id of the tool that groups this file's actions, creating it if necessary.
    fn tool(&self, found: &mut Discovery) -> String {
        found.tool_for_file(
            &self.source.file,
            &format!("{}-tools", stem(&self.source.file)),
            "local",
        )
    }

    fn action(&self, name: &str, parts: &'a [Expr], line: usize) -> Action {
        Action {
            source: to_id(&format!("{}:{line}", self.source.file)),
            is_gated: self.values.is_guarded(parts),
            annotations: self.values.annotations(name, parts),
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
                .flat_map(|part| keys.iter().filter_map(|key| self.values.value(part).get(key)))
                .map(|list| self.values.value(list))
        };
        let mut agent = Agent {
            source: to_id(&format!("{}:{}", self.source.file, declared.line)),
            ..Agent::default()
        };
        agent.may_reach_all = given(&["tools"]).next().is_none()
            || given(&["mcp_servers", "mcpServers", "toolsets"]).next().is_some();
        for list in given(&["tools"]) {
            agent.may_reach_all |= !matches!(list, Expr::List(_) | Expr::Join(_) | Expr::Record(_));
            for item in self.values.items(list) {
                let bound = self.resolve_binding(item, tools);
                let delegate = self.resolve_binding(item, agents);
                let mut plain = None;
                if bound.is_empty()
                    && let Some(name) = self.function_name(item)
                {
                    let tool = self.tool(found);
                    let action = self.action(&name, std::slice::from_ref(item), declared.line);
                    plain = Some((found.add_action(&tool, &name, action), tool));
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

    /// Returns the tools or agents that `item` refers to: the one in this file or, if there is
    /// none, those of that name in any file.
    fn resolve_binding<T: Clone>(&self, item: &Expr, bindings: &Bindings<'_, T>) -> Vec<T> {
        let name = match item {
            Expr::Name(path, _) => path.rsplit('.').next(),
            Expr::Call(call) if let Expr::Name(receiver, _) = &call.receiver => Some(&**receiver),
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

    /// Returns the function's name, if `expr` refers to a known Python function.
    fn function_name(&self, expr: &'a Expr) -> Option<String> {
        self.values.text(self.values.value(expr).get("__name__")?)
    }
}
