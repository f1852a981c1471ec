//! Merges a scan's findings into an existing `pctr.json`. Existing declarations take precedence.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use ep_core::InputError;
use ep_core::consequence::Map as CheckedMap;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use crate::discovery::{self, Agent, Discovery};

/// The maximum number of agent-to-tool or agent-to-action links to write for agents that are
/// assumed to reach every tool.
const MAX_EDGES: usize = 1_000_000;
/// JSON members that are written first, in this order. The rest follow in alphabetical order.
const LEADING_KEYS: [&str; 9] =
    ["id", "version", "example", "principal", "ttp", "policy", "frameworks", "agents", "tools"];

/// How the merged map will be used.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MergePurpose {
    /// The map will be saved, so each new agent is given authority for the actions that it can
    /// reach.
    Save,
    /// The map is only for a report, so no authority is added.
    Report,
}

/// The map's list of agents, tools or actions, with an index by id.
struct Section {
    items: Vec<Map<String, Value>>,
    positions: HashMap<String, usize>,
}

impl Discovery {
    /// Whether the scan found no agents and no tools.
    pub fn is_empty(&self) -> bool {
        self.agents.is_empty() && self.tools.is_empty()
    }

    /// Returns the JSON text of a map that combines the findings with `declared`, the existing map.
    pub fn merged(
        &self,
        declared: Option<&str>,
        purpose: MergePurpose,
    ) -> Result<String, InputError> {
        let mut document: Map<String, Value> = match declared {
            Some(text) => {
                CheckedMap::parse(text)?;
                serde_json::from_str(text)
            }
            None => serde_json::from_value(json!({
                "version": 1,
                "principal": "user:local",
                "policy": {
                    "requireApprovalAtOrAbove": "CRITICAL",
                    "approvalThresholds": { "amount": 5000 },
                },
            })),
        }
        .map_err(InputError::new)?;
        let [mut agents, mut tools, mut actions] =
            ["agents", "tools", "actions"].map(|name| Section::new(document.remove(name)));

        // Ids must be unique across agents, tools and actions. A new tool or agent whose id clashes
        // gets a prefix. Actions and agents have priority, because the gate refers to them by id.
        let is_an_action = |id: &str| self.actions.contains_key(id) || actions.has(id);
        let agent_ids = BTreeMap::from_iter(self.agents.keys().map(|id| {
            (id.as_str(), prefix_if_taken(id, "agent:", is_an_action(id) || tools.has(id)))
        }));
        let is_taken = |id: &str| {
            is_an_action(id) || agents.has(id) || (self.agents.contains_key(id) && !tools.has(id))
        };
        // Match declared tools by source file, so that a tool keeps its id when another file with
        // the same name is added.
        let text = |item: &Map<_, _>, key: &str| Some(Value::as_str(item.get(key)?)?.to_owned());
        let by_source = HashMap::<_, _>::from_iter(
            tools.items.iter().filter_map(|item| Some((text(item, "source")?, text(item, "id")?))),
        );
        let file_tool_ids = BTreeSet::from_iter(by_source.values());
        let tool_ids = BTreeMap::from_iter(self.tools.iter().map(|(id, tool)| {
            let given = match by_source.get(&tool.source) {
                _ if tool.is_mcp_server() => None,
                None if file_tool_ids.contains(id) => {
                    Some(discovery::to_id(&format!("{}:{id}", tool.source)))
                }
                declared => declared.cloned(),
            };
            (id.as_str(), given.unwrap_or_else(|| prefix_if_taken(id, "tool:", is_taken(id))))
        }));
        if let Some(id) = self.actions.keys().find(|id| agents.has(id) || tools.has(id)) {
            return Err(InputError::new(format!(
                "an action {id} was found, and the map has that id for another kind"
            )));
        }

        let replaced = self.add_tools(&tool_ids, &mut tools, &mut actions);
        let all_tools = Vec::from_iter(tools.positions.keys().cloned().collect::<BTreeSet<_>>());
        let assumed = self
            .agents_reaching_all(|id| agent_ids.get(id).is_some_and(|id| agents.has(id)))
            .count();
        let actions_per_agent = if purpose == MergePurpose::Save { actions.items.len() } else { 0 };
        if assumed * all_tools.len().max(actions_per_agent) > MAX_EDGES {
            return Err(InputError::new(format!(
                "agents that may reach every tool would make more than {MAX_EDGES} edges; scan a part"
            )));
        }
        self.narrow_authority(&replaced, &mut agents);
        let entries = self.cycle_entry_agents();
        for (name, agent) in &self.agents {
            let id = agent_ids.get(name.as_str()).unwrap_or(name);
            let is_new = !agents.has(id);
            let known = agent
                .tools
                .iter()
                .chain(agent.actions.iter().map(|(_, tool)| tool))
                .filter_map(|tool| tool_ids.get(tool.as_str()));
            let is_entry = is_new && entries.contains(name.as_str());
            let defaults = json!({
                "framework": agent.framework,
                "source": agent.source,
                "entry": is_entry.then_some(true),
            });
            let item = agents.entry(id, defaults);
            let assumed_tools =
                if is_new && agent.may_reach_all { all_tools.as_slice() } else { &[] };
            extend(item, "tools", known.chain(assumed_tools));
            extend(
                item,
                "delegatesTo",
                agent.delegates_to.iter().filter_map(|other| agent_ids.get(other.as_str())),
            );
            if is_new && purpose == MergePurpose::Save {
                let reached = self.reachable_actions(name).into_iter().filter(|id| {
                    actions.has(id) && !id.strip_suffix(".*").unwrap_or(id).contains('*')
                });
                item.insert("authority".to_owned(), reached.collect());
            }
        }

        extend(&mut document, "frameworks", self.frameworks.iter());
        for (name, section) in [("agents", agents), ("tools", tools), ("actions", actions)] {
            document
                .insert(name.to_owned(), section.items.into_iter().map(Value::Object).collect());
        }
        to_pretty_json(&Value::Object(document))
    }

    /// Returns the ids of the undeclared agents that are assumed to reach every tool.
    pub(crate) fn agents_reaching_all(
        &self,
        is_declared: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = &String> {
        self.agents
            .iter()
            .filter(move |(id, agent)| agent.may_reach_all && !is_declared(id))
            .map(|(id, _)| id)
    }

    /// Replaces each of the `SERVER.*` `placeholders` in the agents' authority with that server's
    /// listed actions.
    fn narrow_authority(&self, placeholders: &BTreeSet<String>, agents: &mut Section) {
        let narrowed = |pattern: Value| {
            let server = pattern
                .as_str()
                .filter(|id| placeholders.contains(*id))
                .and_then(|id| self.tools.get(id.strip_suffix(".*")?));
            let exact = |server: &discovery::Tool| {
                server.actions.iter().filter(|id| !id.contains('*')).map(|id| json!(id)).collect()
            };
            server.map_or_else(|| vec![pattern.clone()], exact)
        };
        for authority in
            agents.items.iter_mut().filter_map(|agent| agent.get_mut("authority")?.as_array_mut())
        {
            *authority = authority.drain(..).flat_map(narrowed).collect();
        }
    }

    /// Adds the discovered tools and their actions to the map. Returns the declared `SERVER.*`
    /// placeholders that were removed because the server has been listed.
    fn add_tools(
        &self,
        ids: &BTreeMap<&str, String>,
        tools: &mut Section,
        actions: &mut Section,
    ) -> BTreeSet<String> {
        let mut listed = BTreeSet::new();
        for (name, tool) in &self.tools {
            let is_gated =
                !tool.servers.is_empty() && tool.servers.iter().all(|server| server.is_gated());
            let item = tools.entry(
                ids.get(name.as_str()).unwrap_or(name),
                json!({ "protocol": tool.protocol, "source": tool.source }),
            );
            extend(item, "actions", tool.actions.iter());
            if !tool.is_mcp_server() {
                continue;
            }
            let unlisted = format!("{name}.*");
            let has_others =
                item.get("actions").and_then(Value::as_array).is_some_and(|all| all.len() > 1);
            let is_listed = tool.digest.is_some()
                || item.get("listed").map_or(has_others, |listed| *listed == true);
            item.insert("listed".to_owned(), json!(is_listed));
            if let Some(digest) = tool.digest {
                item.insert("digest".to_owned(), json!(digest));
            }
            set_gated(item, is_gated);
            if is_listed {
                if let Some(ids) = item.get_mut("actions").and_then(Value::as_array_mut) {
                    ids.retain(|id| *id != unlisted);
                }
                listed.insert(unlisted);
            }
        }
        let replaced = listed.iter().filter(|id| actions.has(id)).cloned().collect();
        actions.remove(&listed);
        for (id, action) in self.actions.iter().filter(|(id, _)| !listed.contains(*id)) {
            let item = actions.entry(id, json!({}));
            item.insert("source".to_owned(), json!(action.source));
            set_gated(item, action.is_gated);
            // It can lower the class, so it must not outlive the description that it came from.
            if let Some(Value::Object(declared)) = item.get_mut("annotations") {
                declared.remove("describedAsRead");
            }
            if let Value::Object(mut found) = json!(action.annotations)
                && !found.is_empty()
            {
                // New annotations override declared ones, so that an old value cannot hide a new
                // warning. A declared warning is always kept.
                let declared = item
                    .remove("annotations")
                    .and_then(|declared| serde_json::from_value::<Map<_, _>>(declared).ok());
                for (key, value) in declared.into_iter().flatten() {
                    let warns = matches!(
                        (key.as_str(), value.as_bool()),
                        ("destructiveHint", Some(true)) | ("readOnlyHint", Some(false))
                    );
                    if warns || !found.contains_key(&key) {
                        found.insert(key, value);
                    }
                }
                item.insert("annotations".to_owned(), Value::Object(found));
            }
        }
        replaced
    }

    /// Returns the agent `first` and every agent that it can delegate to, directly or indirectly.
    fn reachable_agents<'a>(&'a self, first: &'a str) -> BTreeMap<&'a str, &'a Agent> {
        let mut reached = BTreeMap::new();
        let mut pending = vec![first];
        while let Some(name) = pending.pop() {
            if let Some(agent) = self.agents.get(name)
                && reached.insert(name, agent).is_none()
            {
                pending.extend(agent.delegates_to.iter().map(String::as_str));
            }
        }
        reached
    }

    /// Returns the actions that the agent `name` can reach, itself or by delegation.
    fn reachable_actions<'a>(&'a self, name: &'a str) -> BTreeSet<&'a str> {
        let agents = self.reachable_agents(name);
        if agents.values().any(|agent| agent.may_reach_all) {
            return self.actions.keys().map(String::as_str).collect();
        }
        let whole = agents
            .values()
            .flat_map(|agent| &agent.tools)
            .filter_map(|tool| self.tools.get(tool))
            .flat_map(|tool| &tool.actions);
        whole
            .chain(agents.values().flat_map(|agent| &agent.actions).map(|(action, _)| action))
            .map(String::as_str)
            .collect()
    }

    /// Picks entry agents for delegation cycles that no other agent leads into. Without an entry,
    /// such a cycle would appear unreachable and its tools would go unreported.
    fn cycle_entry_agents(&self) -> BTreeSet<&str> {
        let delegates =
            BTreeSet::from_iter(self.agents.values().flat_map(|agent| &agent.delegates_to));
        let (delegated_to, roots): (Vec<_>, Vec<_>) =
            self.agents.keys().partition(|name| delegates.contains(name));
        let mut reached = BTreeSet::from_iter(
            roots.into_iter().flat_map(|name| self.reachable_agents(name).into_keys()),
        );
        let mut entries = BTreeSet::new();
        for name in delegated_to {
            if !reached.contains(name.as_str()) {
                reached.extend(self.reachable_agents(name).into_keys());
                entries.insert(name.as_str());
            }
        }
        entries
    }
}

impl Section {
    fn new(list: Option<Value>) -> Self {
        let items: Vec<Map<String, Value>> =
            list.and_then(|list| serde_json::from_value(list).ok()).unwrap_or_default();
        let ids = items
            .iter()
            .map(|item| item.get("id").and_then(Value::as_str).unwrap_or_default().to_owned());
        Self { positions: ids.zip(0..).collect(), items }
    }

    fn has(&self, id: &str) -> bool {
        self.positions.contains_key(id)
    }

    /// Finds or creates the item `id`, and fills in any non-null `defaults` that it lacks.
    #[expect(clippy::indexing_slicing, reason = "`positions` holds only valid indexes of `items`")]
    fn entry(&mut self, id: &str, defaults: Value) -> &mut Map<String, Value> {
        let position = *self.positions.entry(id.to_owned()).or_insert_with(|| {
            self.items.push(Map::from_iter([("id".to_owned(), json!(id))]));
            self.items.len() - 1
        });
        let item = &mut self.items[position];
        for (key, value) in
            defaults.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null())
        {
            item.entry(key).or_insert_with(|| value.clone());
        }
        item
    }

    fn remove(&mut self, ids: &BTreeSet<String>) {
        let kept = self.items.drain(..).filter(|item| {
            item.get("id").and_then(Value::as_str).is_none_or(|id| !ids.contains(id))
        });
        *self = Self::new(Some(kept.map(Value::Object).collect()));
    }
}

fn prefix_if_taken(id: &str, prefix: &str, is_taken: bool) -> String {
    format!("{}{id}", if is_taken { prefix } else { "" })
}

/// Appends `more` to the list at `key`, skipping duplicates.
fn extend<'a>(item: &mut Map<String, Value>, key: &str, more: impl Iterator<Item = &'a String>) {
    let mut list: Vec<String> =
        item.remove(key).and_then(|list| serde_json::from_value(list).ok()).unwrap_or_default();
    let mut known = BTreeSet::from_iter(list.clone());
    list.extend(more.filter(|each| known.insert((*each).clone())).cloned());
    if !list.is_empty() {
        item.insert(key.to_owned(), json!(list));
    }
}

/// Sets or clears `gated`. It describes the source code, so it overrides what the map declared.
fn set_gated(item: &mut Map<String, Value>, is_gated: bool) {
    item.remove("gated");
    if is_gated {
        item.insert("gated".to_owned(), json!(true));
    }
}

fn to_pretty_json(document: &Value) -> Result<String, InputError> {
    struct Ordered<'a>(&'a Value);

    impl Serialize for Ordered<'_> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            match self.0 {
                Value::Array(items) => serializer.collect_seq(items.iter().map(Ordered)),
                Value::Object(members) => {
                    let mut members = Vec::from_iter(members);
                    members.sort_by_key(|(key, _)| {
                        LEADING_KEYS
                            .iter()
                            .position(|first| first == key)
                            .unwrap_or(LEADING_KEYS.len())
                    });
                    serializer
                        .collect_map(members.into_iter().map(|(key, value)| (key, Ordered(value))))
                }
                plain => plain.serialize(serializer),
            }
        }
    }
    Ok(serde_json::to_string_pretty(&Ordered(document)).map_err(InputError::new)? + "\n")
}

/// Returns a fictional map, marked as an example, for trying out the commands.
pub fn example() -> &'static str {
    include_str!("example.json")
}
