//! What was found, before it is a map.

use std::collections::{BTreeMap, BTreeSet};

use ep_core::Digest;
use ep_core::base::visible::Escaped;
use ep_core::consequence::Annotations;
use serde::{Deserialize, Serialize};

use crate::Server;

/// A project's agents, tools and actions.
#[derive(Debug, Default)]
pub struct Discovery {
    /// Each under its id.
    pub(crate) tools: BTreeMap<String, Tool>,
    pub(crate) actions: BTreeMap<String, Action>,
    pub(crate) agents: BTreeMap<String, Agent>,
    pub(crate) frameworks: BTreeSet<String>,
    pub(crate) skipped: Vec<Skipped>,
}

/// A file that was not read, or not whole.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Skipped {
    /// From the project's root.
    pub file: String,
    /// Why. It quotes nothing of the file.
    pub reason: String,
    /// It is source or a configuration of which a part, or all, was not seen. That counts as `HIGH`.
    #[serde(default)]
    pub may_hide_tools: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Tool {
    pub(crate) protocol: &'static str,
    pub(crate) source: String,
    pub(crate) actions: BTreeSet<String>,
    /// How each configuration that names it reaches it.
    pub(crate) servers: Vec<Server>,
    /// Of its listing, once it has one.
    pub(crate) digest: Option<Digest>,
}

#[derive(Debug, Default)]
pub(crate) struct Action {
    pub(crate) source: String,
    pub(crate) annotations: Annotations,
    pub(crate) is_gated: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Agent {
    pub(crate) source: String,
    pub(crate) framework: Option<String>,
    /// Those of which it can use every action.
    pub(crate) tools: BTreeSet<String>,
    /// The actions that it names one by one, each with its tool.
    pub(crate) actions: BTreeSet<(String, String)>,
    pub(crate) delegates_to: BTreeSet<String>,
    /// Its source does not say all that it can call.
    pub(crate) may_reach_all: bool,
}

impl Discovery {
    pub(crate) fn skipping(skipped: Skipped) -> Self {
        Self { skipped: vec![skipped], ..Self::default() }
    }

    /// The tool of `file`, which is called `name` unless another file's is.
    pub(crate) fn tool_of(&mut self, file: &str, name: &str, protocol: &'static str) -> String {
        let (source, short) = (id(file), id(name));
        let is_taken = self.tools.get(&short).is_some_and(|other| other.source != source);
        let id = if is_taken { id(&format!("{file}:{name}")) } else { short };
        self.tools.entry(id.clone()).or_insert_with(|| Tool {
            protocol,
            source,
            ..Tool::default()
        });
        id
    }

    pub(crate) fn add_action(&mut self, tool: &str, name: &str, action: Action) -> String {
        self.tools.entry(tool.to_owned()).or_default().actions.insert(id(name));
        self.note_action(id(name), action);
        id(name)
    }

    pub(crate) fn add_agent(&mut self, name: &str, agent: Agent) {
        let known = self.agents.entry(id(name)).or_insert_with(|| Agent {
            source: agent.source.clone(),
            framework: agent.framework.clone(),
            ..Agent::default()
        });
        known.tools.extend(agent.tools);
        known.actions.extend(agent.actions);
        known.delegates_to.extend(agent.delegates_to);
        known.may_reach_all |= agent.may_reach_all;
    }

    /// Two files' tools of one name are one tool, with the actions of both.
    pub(crate) fn absorb(&mut self, more: Self) {
        for (name, tool) in more.tools {
            let known = self.tools.entry(name).or_insert_with(|| Tool {
                protocol: tool.protocol,
                source: tool.source,
                ..Tool::default()
            });
            known.actions.extend(tool.actions);
            known.servers.extend(tool.servers);
        }
        more.actions.into_iter().for_each(|(name, action)| self.note_action(name, action));
        more.agents.into_iter().for_each(|(name, agent)| self.add_agent(&name, agent));
        self.frameworks.extend(more.frameworks);
        self.skipped.extend(more.skipped);
    }

    /// An action that is defined twice is as bad as the worse, and gated only if both are.
    fn note_action(&mut self, id: String, action: Action) {
        let joined = match self.actions.remove(&id) {
            Some(known) => Action {
                annotations: known.annotations.joined(action.annotations),
                is_gated: known.is_gated && action.is_gated,
                ..known
            },
            None => action,
        };
        self.actions.insert(id, joined);
    }
}

impl Tool {
    pub(crate) fn is_a_server(&self) -> bool {
        self.protocol == "mcp"
    }
}

impl Skipped {
    pub(crate) fn new(file: &str, reason: impl Into<String>) -> Self {
        Self { file: Escaped(file).to_string(), reason: reason.into(), may_hide_tools: false }
    }

    pub(crate) fn unseen(file: &str, reason: impl Into<String>) -> Self {
        Self { may_hide_tools: true, ..Self::new(file, reason) }
    }
}

/// Any text as a name that the gate accepts. One that is too long keeps its ends, where its verbs are.
pub(crate) fn id(text: &str) -> String {
    let name = Escaped(text.trim()).to_string();
    match name.len() {
        0 => "unnamed".to_owned(),
        1..=240 => name,
        length => {
            let (start, end) = (
                name.get(..name.floor_char_boundary(110)),
                name.get(name.ceil_char_boundary(length - 110)..),
            );
            format!(
                "{}~{:.8}~{}",
                start.unwrap_or_default(),
                Digest::of(&name).bare(),
                end.unwrap_or_default()
            )
        }
    }
}

/// A file's name, less its folders and its extension.
pub(crate) fn stem(file: &str) -> &str {
    let name = file.rsplit('/').next().unwrap_or(file);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}
