//! The validated map, as a graph from the principal through agents and tools to actions.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use super::document::{MapDocument, MapPolicy};
use super::{Agent, MappedAction, Probe, Severity, Tool};
use crate::base::visible::Quoted;
use crate::trust::sealed::TrustedSigner;
use crate::trust::{Rate, agent_of};
use crate::{ActionName, Digest, InputError};

const MAX_PATHS: usize = 10_000;
/// The most hand-offs to follow in total. This bounds the work on a graph whose paths reach no
/// action.
const MAX_STEPS: usize = 200_000;

/// A parsed and validated `pctr.json`.
#[derive(Debug)]
pub struct Map {
    document: MapDocument,
    digest: Digest,
    warnings: Vec<String>,
    nodes: HashMap<String, Node>,
    /// For each action, the indices of the tools that offer it.
    offered_by: Vec<Vec<usize>>,
    /// For each tool, the indices of the agents that can call it.
    called_by: Vec<Vec<usize>>,
    /// Every sequence of hand-offs that starts at an entry agent.
    walks: Vec<Walk>,
    /// For each agent, the indices of the walks that end at it.
    walks_ending_at: Vec<Vec<usize>>,
}

/// A sequence of hand-offs, stored as its last step.
#[derive(Debug)]
struct Walk {
    /// The index of the agent at which it ends.
    agent: usize,
    /// The index of the walk that it extends. `None` at an entry agent.
    previous: Option<usize>,
}

/// What an id names: an index into the map's agents, tools or actions.
#[derive(Debug, Clone, Copy)]
enum Node {
    Agent(usize),
    Tool(usize),
    Action(usize),
}

impl Map {
    /// The maximum size of a map file.
    pub const MAX_BYTES: usize = 32 << 20;

    /// Parses and validates a map. An error says where in the file the problem is.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        if text.len() > Self::MAX_BYTES {
            return Err(InputError::new(format!("a map is at most {} bytes", Self::MAX_BYTES)));
        }
        let (document, unknown) =
            crate::base::lenient::read::<MapDocument>(text.trim_start_matches('\u{FEFF}'))?;
        let warnings = unknown
            .iter()
            .map(|path| format!("{path} is not a known key, and has no effect"))
            .collect();
        let mut map = Self {
            document,
            digest: Digest::of(text),
            warnings,
            nodes: HashMap::new(),
            offered_by: Vec::new(),
            called_by: Vec::new(),
            walks: Vec::new(),
            walks_ending_at: Vec::new(),
        };
        map.build_indices()?;
        map.check_values()?;
        map.list_walks()?;
        Ok(map)
    }

    /// The hash of the map's text.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// A warning for each key in the file that is not recognised.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Whether the map is an example, and does not describe a real project.
    pub fn is_example(&self) -> bool {
        self.document.example
    }

    /// The principal on whose behalf the agents act.
    pub fn principal(&self) -> &str {
        self.document.principal.as_ref().map_or("user:local", |name| name.as_str())
    }

    /// The path of the map's `.ttp` file, relative to the map's folder.
    pub fn trust_file(&self) -> Option<&str> {
        self.document.ttp.as_deref()
    }

    /// The signers whose receipts the map trusts.
    pub fn trusted_signers(&self) -> Result<Vec<TrustedSigner>, InputError> {
        let signers = self.document.trusted_signers.iter().map(|signer| signer.parse());
        signers.collect::<Result<_, InputError>>().map_err(|error| error.within("trustedSigners"))
    }

    /// The map's agents.
    pub fn agents(&self) -> &[Agent] {
        &self.document.agents
    }

    /// The map's tools.
    pub fn tools(&self) -> &[Tool] {
        &self.document.tools
    }

    /// The map's actions.
    pub fn actions(&self) -> &[MappedAction] {
        &self.document.actions
    }

    /// Whether any action has a probe.
    pub fn has_probes(&self) -> bool {
        !self.document.probes.is_empty()
    }

    /// The probe of `action`.
    pub fn probe(&self, action: &ActionName) -> Option<&Probe> {
        self.document.probes.get(action)
    }

    /// Finds an agent by its name at the gate, with or without the `agent:` prefix.
    pub fn agent(&self, name: &str) -> Option<&Agent> {
        [name, &format!("agent:{name}"), agent_of(name)].into_iter().find_map(|name| {
            match self.nodes.get(name)? {
                Node::Agent(index) => self.agents().get(*index),
                _ => None,
            }
        })
    }

    /// The action called `id`.
    pub fn action(&self, id: &ActionName) -> Option<&MappedAction> {
        self.actions().get(self.index_of(id)?)
    }

    /// The tools that offer `action`.
    pub fn tools_of(&self, action: &ActionName) -> impl Iterator<Item = &Tool> {
        self.offering(action).filter_map(|tool| self.tools().get(tool))
    }

    /// How many paths reach `action`.
    pub fn count_paths(&self, action: &ActionName) -> usize {
        let callers = self.offering(action).flat_map(|tool| self.called_by.get(tool)).flatten();
        callers.filter_map(|agent| self.walks_ending_at.get(*agent)).map(Vec::len).sum()
    }

    /// Each path to `action`, as its agents (entry agent first) and its tool.
    pub fn paths(&self, action: &ActionName) -> impl Iterator<Item = (Vec<&Agent>, &Tool)> {
        self.last_steps(action).map(|(walk, tool)| {
            let mut agents = Vec::from_iter(
                self.back_from(walk).filter_map(|(_, agent)| self.agents().get(agent)),
            );
            agents.reverse();
            (agents, tool)
        })
    }

    /// The names of the agents, and of the tools, on any path to `action`.
    pub(crate) fn on_paths(&self, action: &ActionName) -> (BTreeSet<&str>, BTreeSet<&str>) {
        let mut agents = BTreeSet::new();
        let mut tools = BTreeSet::new();
        let mut seen = HashSet::new();
        for (walk, tool) in self.last_steps(action) {
            let new = self.back_from(walk).take_while(|(walk, _)| seen.insert(*walk));
            agents.extend(new.filter_map(|(_, agent)| Some(self.agents().get(agent)?.id.as_str())));
            tools.insert(tool.id.as_str());
        }
        (agents, tools)
    }

    pub(crate) fn policy(&self) -> &MapPolicy {
        &self.document.policy
    }

    /// The rate limit for actions of `severity`, if the map sets one.
    pub fn rate(&self, severity: Severity) -> Option<Rate> {
        let MapPolicy { max_per_window, window_seconds, .. } = self.policy();
        let count = max_per_window.get(&severity.to_string()).or(max_per_window.get("default"))?;
        Rate::new(count.get(), Duration::from_secs((*window_seconds).into()))
    }

    fn index_of(&self, action: &ActionName) -> Option<usize> {
        if let Node::Action(index) = self.nodes.get(action.as_str())? { Some(*index) } else { None }
    }

    /// The indices of the tools that offer `action`.
    fn offering(&self, action: &ActionName) -> impl Iterator<Item = usize> {
        self.index_of(action)
            .and_then(|index| self.offered_by.get(index))
            .into_iter()
            .flatten()
            .copied()
    }

    /// Each path to `action`, as the index of its walk and its tool.
    fn last_steps(&self, action: &ActionName) -> impl Iterator<Item = (usize, &Tool)> {
        self.offering(action)
            .filter_map(|tool| self.tools().get(tool).zip(self.called_by.get(tool)))
            .flat_map(|(tool, callers)| {
                callers
                    .iter()
                    .flat_map(|agent| self.walks_ending_at.get(*agent))
                    .flatten()
                    .map(move |walk| (*walk, tool))
            })
    }

    /// Follows the walk `last` back to its entry. Yields the index of each walk and of its last
    /// agent.
    fn back_from(&self, last: usize) -> impl Iterator<Item = (usize, usize)> {
        let walks = std::iter::successors(Some(last), |walk| self.walks.get(*walk)?.previous);
        walks.filter_map(|walk| Some((walk, self.walks.get(walk)?.agent)))
    }

    /// Builds the id, tool and caller indices. Fails on a repeated id or a dangling reference.
    fn build_indices(&mut self) -> Result<(), InputError> {
        let MapDocument { agents, tools, actions, .. } = &self.document;
        let all = (agents
            .iter()
            .enumerate()
            .map(|(index, agent)| (agent.id.as_str(), Node::Agent(index))))
        .chain(tools.iter().enumerate().map(|(index, tool)| (tool.id.as_str(), Node::Tool(index))))
        .chain(
            actions
                .iter()
                .enumerate()
                .map(|(index, action)| (action.id.as_str(), Node::Action(index))),
        );
        for (id, node) in all {
            if let Some(earlier) = self.nodes.insert(id.to_owned(), node) {
                return Err(InputError::new(format!(
                    "{node}: {} is also the id of {earlier}",
                    Quoted(id)
                )));
            }
        }
        self.offered_by = vec![Vec::new(); actions.len()];
        self.called_by = vec![Vec::new(); tools.len()];
        for (index, tool) in tools.iter().enumerate() {
            for id in BTreeSet::from_iter(&tool.actions) {
                let offers = self.index_of(id).and_then(|action| self.offered_by.get_mut(action));
                offers
                    .ok_or_else(|| dangling(Node::Tool(index), "actions", id.as_str()))?
                    .push(index);
            }
        }
        for (index, agent) in agents.iter().enumerate() {
            for id in BTreeSet::from_iter(&agent.tools) {
                let callers = match self.nodes.get(id.as_str()) {
                    Some(Node::Tool(tool)) => self.called_by.get_mut(*tool),
                    _ => None,
                };
                callers
                    .ok_or_else(|| dangling(Node::Agent(index), "tools", id.as_str()))?
                    .push(index);
            }
        }
        Ok(())
    }

    fn check_values(&self) -> Result<(), InputError> {
        let require = |holds: bool, problem: std::fmt::Arguments<'_>| {
            if holds { Ok(()) } else { Err(InputError::new(problem)) }
        };
        require(
            self.document.version.is_none_or(|version| version == 1),
            format_args!("version: it must be 1"),
        )?;
        require(
            self.policy().window_seconds > 0,
            format_args!("policy.windowSeconds: it cannot be zero"),
        )?;
        for (key, count) in &self.policy().max_per_window {
            let is_valid = (key == "default" || key.parse::<Severity>().is_ok())
                && count.get() <= Rate::MAX_COUNT;
            require(
                is_valid,
                format_args!(
                    "policy.maxPerWindow: {} must be a severity or \"default\", with at most {}",
                    Quoted(key),
                    Rate::MAX_COUNT
                ),
            )?;
        }
        for action in self.document.probes.keys() {
            require(
                self.action(action).is_some(),
                format_args!("probes: there is no action {action}"),
            )?;
        }
        for (index, action) in self.actions().iter().enumerate() {
            let has_a_reason =
                action.r#override.as_ref().is_none_or(|manual| !manual.reason.trim().is_empty());
            require(has_a_reason, format_args!("actions[{index}].override: it needs a reason"))?;
            let mut measures = action.measure.amount.iter().chain(&action.measure.records_affected);
            require(
                measures.all(|each| each.pointer.starts_with('/')),
                format_args!("actions[{index}].measure: a pointer begins with /"),
            )?;
        }
        self.trusted_signers().map(drop)
    }

    /// Lists every walk from an entry agent that visits no agent twice, by depth-first search.
    fn list_walks(&mut self) -> Result<(), InputError> {
        let delegate = |from, id: &str| match self.nodes.get(id) {
            Some(Node::Agent(index)) => Ok(*index),
            _ => Err(dangling(Node::Agent(from), "delegatesTo", id)),
        };
        let delegates = self.agents().iter().enumerate().map(|(index, agent)| {
            agent.delegates_to.iter().map(|id| delegate(index, id.as_str())).collect()
        });
        let delegates = delegates.collect::<Result<Vec<BTreeSet<usize>>, _>>()?;
        let handed_to = HashSet::<&usize>::from_iter(delegates.iter().flatten());
        let entries = self
            .agents()
            .iter()
            .enumerate()
            .filter(|(index, agent)| agent.entry.unwrap_or(!handed_to.contains(index)));

        let mut walks = Vec::new();
        let mut walks_ending_at = vec![Vec::new(); delegates.len()];
        let mut stack = Vec::from_iter(entries.rev().map(|(agent, _)| (agent, None, 0)));
        let mut steps = 0;
        // The agents of the current walk, in order and as a set.
        let mut trail = Vec::new();
        let mut on_trail = HashSet::new();
        while let Some((agent, previous, depth)) = stack.pop() {
            for left in trail.drain(depth..) {
                on_trail.remove(&left);
            }
            if !on_trail.insert(agent) {
                continue;
            }
            trail.push(agent);
            if let Some(ending) = walks_ending_at.get_mut(agent) {
                ending.push(walks.len());
            }
            let next = delegates.get(agent).into_iter().flatten().rev();
            stack.extend(
                next.inspect(|_| steps += 1).map(|next| (*next, Some(walks.len()), depth + 1)),
            );
            walks.push(Walk { agent, previous });
            if steps > MAX_STEPS {
                return Err(InputError::new(format!(
                    "agents: their hand-offs make more than {MAX_PATHS} paths"
                )));
            }
        }
        self.walks = walks;
        self.walks_ending_at = walks_ending_at;
        match self.actions().iter().find(|action| self.count_paths(&action.id) > MAX_PATHS) {
            Some(action) => {
                Err(InputError::new(format!("more than {MAX_PATHS} paths reach {}", action.id)))
            }
            None => Ok(()),
        }
    }
}

fn dangling(node: Node, member: &str, id: &str) -> InputError {
    InputError::new(format!("{node}.{member}: nothing of that kind has the id {}", Quoted(id)))
}

impl std::fmt::Display for Node {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Agent(index) => write!(f, "agents[{index}]"),
            Self::Tool(index) => write!(f, "tools[{index}]"),
            Self::Action(index) => write!(f, "actions[{index}]"),
        }
    }
}
