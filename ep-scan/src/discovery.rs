//! [`Discovery`]: the agents, tools and actions that a scan found, before they are merged into a
//! map.

use std::collections::{BTreeMap, BTreeSet};

use ep_core::Digest;
use ep_core::base::visible::Escaped;
use ep_core::consequence::Annotations;
use serde::{Deserialize, Serialize};

use crate::McpServer;

/// The agents, tools and actions found in a project.
#[derive(Debug, Default)]
pub struct Discovery {
    // Tools, actions and agents are each keyed by id.
    pub(crate) tools: BTreeMap<String, Tool>,
    pub(crate) actions: BTreeMap<String, Action>,
    pub(crate) agents: BTreeMap<String, Agent>,
    /// For each key of a server in a configuration, the id of its tool.
    pub(crate) server_ids: BTreeMap<String, String>,
    pub(crate) frameworks: BTreeSet<String>,
    pub(crate) skipped: Vec<Skipped>,
}

/// A file that was not read, or was only partly understood.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Skipped {
    /// The file's path, relative to the project's root.
    pub file: String,
    /// Why the file was skipped. This never quotes the file's content.
    pub reason: String,
    /// Whether the skipped part could declare tools. If so, it counts as a `HIGH` finding.
    #[serde(default)]
    pub may_hide_tools: bool,
}

/// A group of actions: an MCP server, an OpenAPI file, or the tool functions of one file.
#[derive(Debug, Default)]
pub(crate) struct Tool {
    pub(crate) protocol: &'static str,
    pub(crate) source: String,
    pub(crate) actions: BTreeSet<String>,
    /// For an MCP server, its entry in each configuration that names it.
    pub(crate) servers: Vec<McpServer>,
    /// The digest of the server's tool listing, if one has been added.
    pub(crate) digest: Option<Digest>,
}

/// One operation that an agent can call.
#[derive(Debug, Default)]
pub(crate) struct Action {
    pub(crate) source: String,
    pub(crate) annotations: Annotations,
    /// Whether the source wraps it in ep's `guard`.
    pub(crate) is_gated: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Agent {
    pub(crate) source: String,
    pub(crate) framework: Option<String>,
    /// The tools whose actions the agent can all use.
    pub(crate) tools: BTreeSet<String>,
    /// The actions that the agent lists individually, as `(action, tool)` ids.
    pub(crate) actions: BTreeSet<(String, String)>,
    pub(crate) delegates_to: BTreeSet<String>,
    /// Whether the source leaves its tools partly unknown, so it is assumed to reach every tool.
    pub(crate) may_reach_all: bool,
}

impl Discovery {
    pub(crate) fn from_skipped(skipped: Skipped) -> Self {
        Self { skipped: vec![skipped], ..Self::default() }
    }

    /// Finds or creates the tool for `file`, and returns its id. The id is `name`, or `file:name`
    /// if another file already uses that name.
    pub(crate) fn tool_for_file(
        &mut self,
        file: &str,
        name: &str,
        protocol: &'static str,
    ) -> String {
        let source = to_id(file);
        let short = to_id(name);
        let is_taken = self.tools.get(&short).is_some_and(|other| other.source != source);
        let id = if is_taken { to_id(&format!("{file}:{name}")) } else { short };
        self.tools.entry(id.clone()).or_insert_with(|| Tool {
            protocol,
            source,
            ..Tool::default()
        });
        id
    }

    /// Adds an action to `tool`, and returns the action's id.
    pub(crate) fn add_action(&mut self, tool: &str, name: &str, action: Action) -> String {
        self.tools.entry(tool.to_owned()).or_default().actions.insert(to_id(name));
        self.merge_action(to_id(name), action);
        to_id(name)
    }

    pub(crate) fn add_agent(&mut self, name: &str, agent: Agent) {
        let known = self.agents.entry(to_id(name)).or_insert_with(|| Agent {
            source: agent.source.clone(),
            framework: agent.framework.clone(),
            ..Agent::default()
        });
        known.tools.extend(agent.tools);
        known.actions.extend(agent.actions);
        known.delegates_to.extend(agent.delegates_to);
        known.may_reach_all |= agent.may_reach_all;
    }

    /// Merges in another discovery. Tools with the same id are combined, keeping the actions of
    /// both.
    pub(crate) fn merge_from(&mut self, more: Self) {
        for (name, tool) in more.tools {
            let known = self.tools.entry(name).or_insert_with(|| Tool {
                protocol: tool.protocol,
                source: tool.source,
                ..Tool::default()
            });
            known.actions.extend(tool.actions);
            known.servers.extend(tool.servers);
        }
        for (name, action) in more.actions {
            self.merge_action(name, action);
        }
        for (name, agent) in more.agents {
            self.add_agent(&name, agent);
        }
        for (key, id) in more.server_ids {
            self.server_ids.entry(key).or_insert(id);
        }
        self.frameworks.extend(more.frameworks);
        self.skipped.extend(more.skipped);
    }

    /// Records an action. If it is defined twice, it takes the more dangerous annotations of the
    /// two, and is gated only if both definitions are.
    fn merge_action(&mut self, id: String, action: Action) {
        let joined = match self.actions.remove(&id) {
            Some(known) => Action {
                annotations: known.annotations.merge(action.annotations),
                is_gated: known.is_gated && action.is_gated,
                ..known
            },
            None => action,
        };
        self.actions.insert(id, joined);
    }
}

impl Tool {
    pub(crate) fn is_mcp_server(&self) -> bool {
        self.protocol == "mcp"
    }
}

impl Skipped {
    pub(crate) fn new(file: &str, reason: impl Into<String>) -> Self {
        Self { file: Escaped(file).to_string(), reason: reason.into(), may_hide_tools: false }
    }

    pub(crate) fn possibly_with_tools(file: &str, reason: impl Into<String>) -> Self {
        Self { may_hide_tools: true, ..Self::new(file, reason) }
    }
}

/// Converts any text to an id that the gate accepts.
///
/// Text that is too long keeps its start and its end, where the verb that classifies it usually is.
/// The middle is replaced by a short digest.
pub(crate) fn to_id(text: &str) -> String {
    let name = Escaped(text.trim()).to_string();
    match name.len() {
        0 => "unnamed".to_owned(),
        1..=240 => name,
        length => {
            let start = name.get(..name.floor_char_boundary(110)).unwrap_or_default();
            let end = name.get(name.ceil_char_boundary(length - 110)..).unwrap_or_default();
            format!("{start}~{:.8}~{end}", Digest::of(&name).bare())
        }
    }
}

/// Returns a file's name without its folders or its extension.
pub(crate) fn stem(file: &str) -> &str {
    let name = file.rsplit('/').next().unwrap_or(file);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}
