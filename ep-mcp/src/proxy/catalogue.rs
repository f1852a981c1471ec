//! What the server says of its tools, against what the gate remembers.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use ep_client::api::{ProposeTool, SeeTools};
use ep_client::{Client, Error, Exact, RequestView};
use ep_core::base::json::Object;
use ep_core::{ActionName, Json, object};
use parking_lot::Mutex;

use super::ServerName;
use super::exchanges::Exchanges;
use super::link::Link;
use super::listing::{definition_of, is_a_stand_in, list};
use crate::message::Message;
use crate::tell;

const LISTED_WITHIN: Duration = Duration::from_secs(20);
/// So that a call to the gate stays within its limit on a body.
const SEEN_AT_ONCE: usize = 12;

pub(super) struct Catalogue {
    server: ServerName,
    ep: Client,
    tools: Mutex<HashMap<String, Tool>>,
    /// Whether the whole list has been read since it last changed.
    is_whole: AtomicBool,
    loading: Mutex<()>,
    /// People have accepted a definition that the client was not given.
    has_news: AtomicBool,
}

#[derive(Default)]
struct Tool {
    schema: Option<Arc<Json>>,
    /// The definitions that hold its calls, or have yet to be checked. Changing back removes none.
    unaccepted: Vec<Json>,
    accepted: Vec<Json>,
    /// The last change that the log was told of.
    reported: Option<&'static str>,
}

/// How a listed definition compares with those that the gate has accepted.
#[derive(Clone)]
pub(super) enum Comparison {
    Accepted,
    /// Only its wording differs from this pinned definition, so its calls go on.
    Reworded(Json),
    /// Its calls are held. The pinned definition is absent if a client cannot be given it.
    Changed(Option<Json>),
    /// Its name makes no action, so it has no pin and cannot be called.
    Unnamed,
}

impl Catalogue {
    pub(super) fn new(server: ServerName, ep: Client) -> Self {
        Self {
            server,
            ep,
            tools: Mutex::default(),
            is_whole: AtomicBool::new(false),
            loading: Mutex::default(),
            has_news: AtomicBool::new(false),
        }
    }

    pub(super) fn server(&self) -> &ServerName {
        &self.server
    }

    pub(super) fn outdate(&self) {
        self.is_whole.store(false, Ordering::SeqCst);
    }

    pub(super) fn is_loaded(&self) -> bool {
        self.is_whole.load(Ordering::SeqCst) && !self.loading.is_locked()
    }

    pub(super) fn is_local(&self) -> bool {
        self.ep.home().is_some()
    }

    /// Whether the client should list the tools again. It says so once.
    pub(super) fn take_news(&self) -> bool {
        self.has_news.swap(false, Ordering::SeqCst)
    }

    /// [`Catalogue::check`], which also logs each tool's change once.
    pub(super) fn note(&self, listed: &[Json]) -> Result<Vec<Comparison>, Error> {
        const REWORDED: &str = "has changed its wording, and the client is given the pinned one. \
            To accept the new one, run this command with --review";
        const HELD: &str =
            "has changed since it was first seen. Its calls wait until a person accepts that";
        let comparisons = self.check(listed)?;
        for (tool, comparison) in listed.iter().zip(&comparisons) {
            let (name, change) = match comparison {
                Comparison::Reworded(_) => (name_of(tool), REWORDED),
                Comparison::Changed(_) => (name_of(tool), HELD),
                Comparison::Accepted | Comparison::Unnamed => continue,
            };
            let before = self.tools.lock().get_mut(name).and_then(|it| it.reported.replace(change));
            if before != Some(change) {
                tell(format_args!("{}.{name} {change}", self.server));
            }
        }
        Ok(comparisons)
    }

    /// A client may call from a list that it kept, so the proxy reads the list for itself.
    pub(super) fn load(
        &self,
        exchanges: &Exchanges,
        link: &dyn Link,
        call: &Message,
    ) -> Result<(), Error> {
        let _turn = self.loading.lock();
        if self.is_whole.swap(true, Ordering::SeqCst) {
            return Ok(());
        }
        let reserved = ["protocolVersion", "clientCapabilities", "clientInfo"]
            .into_iter()
            .filter_map(|name| {
                Some(call.meta(name))
                    .filter(|value| !value.is_null())
                    .map(|value| (format!("io.modelcontextprotocol/{name}"), value.clone()))
            });
        let params =
            object! {}.with_some("_meta", call.is_stateless().then(|| Object::from_iter(reserved)));
        let tools = list(exchanges, link, &params, Instant::now() + LISTED_WITHIN);
        tools.and_then(|tools| self.note(&tools)).map(drop).inspect_err(|_| self.outdate())
    }

    /// A definition of `tool` that holds its calls until people accept it.
    pub(super) fn change_of(&self, tool: &str) -> Result<Option<Json>, Error> {
        let unaccepted = self.tools.lock().get(tool).map(|known| known.unaccepted.clone());
        for definition in unaccepted.into_iter().flatten() {
            if let [Comparison::Changed(_)] = self.compare(&[(tool, definition.clone())])?[..] {
                return Ok(Some(definition));
            }
        }
        Ok(None)
    }

    /// Opens, or finds again, the request that accepts `definition`.
    pub(super) fn propose(
        &self,
        action: ActionName,
        definition: Json,
    ) -> Result<RequestView, Error> {
        self.ep.send(ProposeTool::new(action, Exact(definition)))
    }

    pub(super) fn schema_of(&self, tool: &str) -> Option<Arc<Json>> {
        self.tools.lock().get(tool)?.schema.clone()
    }

    /// Takes in `listed` tools, and gives one comparison for each. The gate pins those that are new to it.
    pub(super) fn check(&self, listed: &[Json]) -> Result<Vec<Comparison>, Error> {
        let definitions = Vec::from_iter(listed.iter().map(|it| (name_of(it), definition_of(it))));
        let mut tools = self.tools.lock();
        for (name, definition) in &definitions {
            let known = tools.entry((*name).to_owned()).or_default();
            known.schema = definition.member("inputSchema").cloned().map(Arc::new);
            if !known.accepted.contains(definition) && !known.unaccepted.contains(definition) {
                known.unaccepted.push(definition.clone());
            }
        }
        drop(tools);
        self.compare(&definitions)
    }

    /// Asks the gate about each definition that this process does not know to be accepted.
    fn compare(&self, definitions: &[(&str, Json)]) -> Result<Vec<Comparison>, Error> {
        let (mut found, mut batch) = (BTreeMap::new(), BTreeMap::new());
        for (place, (name, definition)) in definitions.iter().enumerate() {
            let is_accepted = |known: &Tool| known.accepted.contains(definition);
            let Ok(action) = self.server.action(name) else { continue };
            if self.tools.lock().get(*name).is_some_and(is_accepted) {
                found.insert(place, Comparison::Accepted);
                continue;
            }
            // A server can list one name twice.
            if batch.len() == SEEN_AT_ONCE || batch.contains_key(&action) {
                found.extend(self.ask_the_gate(std::mem::take(&mut batch))?);
            }
            batch.insert(action, Listed { place, name, definition });
        }
        if !batch.is_empty() {
            found.extend(self.ask_the_gate(batch)?);
        }
        let in_order = |place| found.remove(&place).unwrap_or(Comparison::Unnamed);
        Ok((0..definitions.len()).map(in_order).collect())
    }

    fn ask_the_gate(
        &self,
        batch: BTreeMap<ActionName, Listed<'_>>,
    ) -> Result<Vec<(usize, Comparison)>, Error> {
        let tools = batch.iter().map(|(action, it)| (action.clone(), Exact(it.definition.clone())));
        let mut reply = self.ep.send(SeeTools::new(tools.collect()))?;
        let compare = |(action, listed): (ActionName, Listed<'_>)| {
            let pinned = reply.pinned.remove(&action).map(|Exact(pinned)| pinned);
            let is_reworded = reply.reworded.contains(&action) && !is_a_stand_in(listed.definition);
            let comparison = match pinned.filter(|pinned| !is_a_stand_in(pinned)) {
                _ if !reply.changed.contains(&action) => Comparison::Accepted,
                Some(pinned) if is_reworded => Comparison::Reworded(pinned),
                pinned => Comparison::Changed(pinned),
            };
            self.remember(&listed, &comparison);
            (listed.place, comparison)
        };
        Ok(batch.into_iter().map(compare).collect())
    }

    fn remember(&self, Listed { name, definition, .. }: &Listed<'_>, comparison: &Comparison) {
        let mut tools = self.tools.lock();
        let Some(known) = tools.get_mut(*name) else { return };
        if !matches!(comparison, Comparison::Changed(_)) {
            known.unaccepted.retain(|each| each != *definition);
        }
        if matches!(comparison, Comparison::Accepted) {
            known.accepted.push((*definition).clone());
            self.has_news.fetch_or(known.reported.take().is_some(), Ordering::SeqCst);
        }
    }
}

/// A definition on its way to the gate, with its place in the list.
struct Listed<'a> {
    place: usize,
    name: &'a str,
    definition: &'a Json,
}

pub(super) fn name_of(tool: &Json) -> &str {
    tool.get("name").as_str().unwrap_or_default()
}
