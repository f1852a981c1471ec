//! What was found, added to what a `pctr.json` already declares. What is declared wins.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use ep_core::InputError;
use ep_core::consequence::Map as CheckedMap;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use crate::found::{self, Agent, Discovery};

/// How many pairs of an agent and a tool or an action may be written.
const MAX_EDGES: usize = 1_000_000;
/// Members are written in this order, and then by name.
const FIRST: [&str; 9] =
    ["id", "version", "example", "principal", "ttp", "policy", "frameworks", "agents", "tools"];

/// What the merged map is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// To be saved. A new agent is given authority for what it reaches today.
    Saving,
    /// To be reported on, which needs no authority.
    Reporting,
}

/// One of the map's three lists, by id.
struct Section {
    items: Vec<Map<String, Value>>,
    places: HashMap<String, usize>,
}

impl Discovery {
    /// Whether there is no agent and no tool.
    pub fn is_empty(&self) -> bool {
        self.agents.is_empty() && self.tools.is_empty()
    }

    /// The text of the map that has all that is `declared` and all that was found.
    pub fn merged(&self, declared: Option<&str>, purpose: Purpose) -> Result<String, InputError> {
        declared.map(CheckedMap::parse).transpose()?;
        let fresh = json!({ "version": 1, "principal": "user:local", "policy": { "requireApprovalAtOrAbove": "CRITICAL", "approvalThresholds": { "amount": 5000 } } });
        let mut document: Map<String, Value> = declared
            .map_or_else(|| serde_json::from_value(fresh), serde_json::from_str)
            .map_err(InputError::new)?;
        let [mut agents, mut tools, mut actions] =
            ["agents", "tools", "actions"].map(|name| Section::of(document.remove(name)));

        // An id belongs to one kind, and the gate knows actions and agents by theirs.
        let is_an_action = |id: &str| self.actions.contains_key(id) || actions.has(id);
        let agent_ids = BTreeMap::from_iter(
            self.agents
                .keys()
                .map(|id| (id.as_str(), renamed(id, "agent:", is_an_action(id) || tools.has(id)))),
        );
        let is_taken = |id: &str| {
            is_an_action(id) || agents.has(id) || self.agents.contains_key(id) && !tools.has(id)
        };
        // A file's tool keeps its id when another file of the same name is added.
        let text = |item: &Map<_, _>, key: &str| Some(Value::as_str(item.get(key)?)?.to_owned());
        let by_source = HashMap::<_, _>::from_iter(
            tools.items.iter().filter_map(|item| Some((text(item, "source")?, text(item, "id")?))),
        );
        let of_a_file = BTreeSet::from_iter(by_source.values());
        let tool_ids = BTreeMap::from_iter(self.tools.iter().map(|(id, tool)| {
            let given = match by_source.get(&tool.source) {
                _ if tool.is_a_server() => None,
                None if of_a_file.contains(id) => Some(found::id(&format!("{}:{id}", tool.source))),
                declared => declared.cloned(),
            };
            (id.as_str(), given.unwrap_or_else(|| renamed(id, "tool:", is_taken(id))))
        }));
        if let Some(id) = self.actions.keys().find(|id| agents.has(id) || tools.has(id)) {
            return Err(InputError::new(format!(
                "an action {id} was found, and the map has that id for another kind"
            )));
        }

        let listed = self.add_tools(&tool_ids, &mut tools, &mut actions);
        let all_tools = Vec::from_iter(tools.places.keys().cloned().collect::<BTreeSet<_>>());
        let assumed = self.assumed(|id| agent_ids.get(id).is_some_and(|id| agents.has(id))).count();
        if assumed
            * all_tools.len().max(if purpose == Purpose::Saving { actions.items.len() } else { 0 })
            > MAX_EDGES
        {
            return Err(InputError::new(format!(
                "agents that may reach every tool would make more than {MAX_EDGES} edges; scan a part"
            )));
        }
        self.narrow_authority(&listed, &mut agents);
        let entries = self.entries_of_cycles();
        for (name, agent) in &self.agents {
            let id = agent_ids.get(name.as_str()).unwrap_or(name);
            let is_new = !agents.has(id);
            let known = agent
                .tools
                .iter()
                .chain(agent.actions.iter().map(|(_, tool)| tool))
                .filter_map(|tool| tool_ids.get(tool.as_str()));
            let item = agents.entry(id, json!({ "framework": agent.framework, "source": agent.source, "entry": (is_new && entries.contains(name.as_str())).then_some(true) }));
            extend(
                item,
                "tools",
                known.chain(all_tools.iter().filter(|_| is_new && agent.may_reach_all)),
            );
            extend(
                item,
                "delegatesTo",
                agent.delegates_to.iter().filter_map(|other| agent_ids.get(other.as_str())),
            );
            if is_new && purpose == Purpose::Saving {
                let reached = self.reach_of(name).into_iter().filter(|id| {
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
        pretty(&Value::Object(document))
    }

    /// The agents, not yet declared, that are taken to reach every tool.
    pub(crate) fn assumed(
        &self,
        is_declared: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = &String> {
        self.agents
            .iter()
            .filter(move |(id, agent)| agent.may_reach_all && !is_declared(id))
            .map(|(id, _)| id)
    }

    /// Authority for `SERVER.*` stood for tools that are now known.
    fn narrow_authority(&self, placeholders: &BTreeSet<String>, agents: &mut Section) {
        let narrowed = |pattern: Value| {
            let server = pattern
                .as_str()
                .filter(|id| placeholders.contains(*id))
                .and_then(|id| self.tools.get(id.strip_suffix(".*")?));
            let exact = |server: &found::Tool| {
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

    /// Gives each declared `SERVER.*` that a listing has now replaced.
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
            if !tool.is_a_server() {
                continue;
            }
            let (unlisted, has_others) = (
                format!("{name}.*"),
                item.get("actions").and_then(Value::as_array).is_some_and(|all| all.len() > 1),
            );
            let is_listed = tool.digest.is_some()
                || item.get("listed").map_or(has_others, |listed| *listed == true);
            item.extend(
                [("listed".to_owned(), json!(is_listed))]
                    .into_iter()
                    .chain(tool.digest.map(|digest| ("digest".to_owned(), json!(digest)))),
            );
            note_gate(item, is_gated);
            if is_listed {
                item.get_mut("actions")
                    .and_then(Value::as_array_mut)
                    .into_iter()
                    .for_each(|all| all.retain(|id| *id != unlisted));
                listed.insert(unlisted);
            }
        }
        let replaced = listed.iter().filter(|id| actions.has(id)).cloned().collect();
        actions.remove(&listed);
        for (id, action) in self.actions.iter().filter(|(id, _)| !listed.contains(*id)) {
            let item = actions.entry(id, json!({}));
            item.insert("source".to_owned(), json!(action.source));
            note_gate(item, action.is_gated);
            if let Some(Value::Object(mut found)) =
                Some(json!(action.annotations)).filter(|found| *found != json!({}))
            {
                // What the operator kept from an earlier listing must not hide a new warning.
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

    /// `first`, and every agent that work can be handed on to from it.
    fn downstream_of<'a>(&'a self, first: &'a str) -> BTreeMap<&'a str, &'a Agent> {
        let (mut reached, mut to_see) = (BTreeMap::new(), vec![first]);
        while let Some(name) = to_see.pop() {
            if let Some(agent) =
                self.agents.get(name).filter(|agent| reached.insert(name, *agent).is_none())
            {
                to_see.extend(agent.delegates_to.iter().map(String::as_str));
            }
        }
        reached
    }

    fn reach_of<'a>(&'a self, name: &'a str) -> BTreeSet<&'a str> {
        let agents = self.downstream_of(name);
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

    /// Agents that only hand work to each other would have no way in, and so hide their tools.
    fn entries_of_cycles(&self) -> BTreeSet<&str> {
        let handed_to =
            BTreeSet::from_iter(self.agents.values().flat_map(|agent| &agent.delegates_to));
        let (inner, outer): (Vec<_>, Vec<_>) =
            self.agents.keys().partition(|name| handed_to.contains(name));
        let mut reached = BTreeSet::from_iter(
            outer.into_iter().flat_map(|name| self.downstream_of(name).into_keys()),
        );
        let mut entries = BTreeSet::new();
        for name in inner {
            if !reached.contains(name.as_str()) {
                reached.extend(self.downstream_of(name).into_keys());
                entries.insert(name.as_str());
            }
        }
        entries
    }
}

impl Section {
    fn of(list: Option<Value>) -> Self {
        let items: Vec<Map<String, Value>> =
            list.and_then(|list| serde_json::from_value(list).ok()).unwrap_or_default();
        let ids = items
            .iter()
            .map(|item| item.get("id").and_then(Value::as_str).unwrap_or_default().to_owned());
        Self { places: ids.zip(0..).collect(), items }
    }

    fn has(&self, id: &str) -> bool {
        self.places.contains_key(id)
    }

    /// The item `id`, with each of `defaults` that it lacks.
    #[expect(clippy::indexing_slicing, reason = "`places` holds only places in `items`")]
    fn entry(&mut self, id: &str, defaults: Value) -> &mut Map<String, Value> {
        let place = *self.places.entry(id.to_owned()).or_insert_with(|| {
            self.items.push(Map::from_iter([("id".to_owned(), json!(id))]));
            self.items.len() - 1
        });
        let item = &mut self.items[place];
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
        *self = Self::of(Some(kept.map(Value::Object).collect()));
    }
}

fn renamed(id: &str, prefix: &str, is_taken: bool) -> String {
    format!("{}{id}", if is_taken { prefix } else { "" })
}

/// Adds to the list `key` what it does not have yet.
fn extend<'a>(item: &mut Map<String, Value>, key: &str, more: impl Iterator<Item = &'a String>) {
    let mut list: Vec<String> =
        item.remove(key).and_then(|list| serde_json::from_value(list).ok()).unwrap_or_default();
    let mut known = BTreeSet::from_iter(list.clone());
    list.extend(more.filter(|each| known.insert((*each).clone())).cloned());
    if !list.is_empty() {
        item.insert(key.to_owned(), json!(list));
    }
}

/// This is a fact about the source, so it follows the source.
fn note_gate(item: &mut Map<String, Value>, is_gated: bool) {
    item.remove("gated");
    item.extend(is_gated.then(|| ("gated".to_owned(), json!(true))));
}

fn pretty(document: &Value) -> Result<String, InputError> {
    struct Ordered<'a>(&'a Value);

    impl Serialize for Ordered<'_> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            match self.0 {
                Value::Array(items) => serializer.collect_seq(items.iter().map(Ordered)),
                Value::Object(members) => {
                    let mut members = Vec::from_iter(members);
                    members.sort_by_key(|(key, _)| {
                        FIRST.iter().position(|first| first == key).unwrap_or(FIRST.len())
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

/// A made-up map, which says so, to try the commands on.
pub fn example() -> &'static str {
    include_str!("example.json")
}
