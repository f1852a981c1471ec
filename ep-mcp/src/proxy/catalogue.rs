//! Tracks the server's tool definitions, and compares them with those that the gate has pinned.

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
use super::connection::{Connection, SessionNumber};
use super::in_flight::InFlight;
use super::tool_list::{definition_of, is_placeholder, list, list_error};
use crate::log;
use crate::message::Message;

/// The time limit for reading the whole tool list.
const LIST_TIMEOUT: Duration = Duration::from_secs(20);
/// How many times the list is read, if a new session begins each time.
const MAX_READINGS: usize = 3;
/// The most definitions in one request to the gate, which keeps it within the gate's body size
/// limit.
const BATCH_SIZE: usize = 12;

/// The tools that the server has listed during this session.
pub(super) struct Catalogue {
    server: ServerName,
    ep: Client,
    tools: Mutex<HashMap<String, KnownTool>>,
    /// Whether the whole list has been read, or is being read, since it last changed.
    is_current: AtomicBool,
    /// The session in which the list was last read. It is locked while the list is read, so that
    /// other calls wait for the result.
    checked_in: Mutex<SessionNumber>,
    /// Set when a changed definition has been accepted, since the client still has the old one.
    client_list_is_stale: AtomicBool,
}

/// What this process knows about one tool.
#[derive(Default)]
struct KnownTool {
    /// The `inputSchema` that the server listed last.
    schema: Option<Arc<Json>>,
    /// Definitions that are not checked yet, or that block the tool's calls until they are
    /// accepted. One stays here even if the server goes back to an accepted definition.
    unaccepted: Vec<Json>,
    /// Definitions that the gate has accepted.
    accepted: Vec<Json>,
    /// The last change message that was logged for this tool, so that it is not repeated.
    logged_change: Option<&'static str>,
}

/// How a listed definition compares with those that the gate has accepted.
#[derive(Clone)]
pub(super) enum Comparison {
    Accepted,
    /// Only the wording differs, so calls continue. The value is the pinned definition.
    Reworded(Json),
    /// More than the wording differs, so calls wait until a person accepts the change. The value is
    /// the pinned definition, or `None` if there is none that a client could use.
    Changed(Option<Json>),
    /// The tool's name is not valid in an action name, so it is not pinned and cannot be called.
    Unnamed,
}

impl Catalogue {
    pub(super) fn new(server: ServerName, ep: Client) -> Self {
        Self {
            server,
            ep,
            tools: Mutex::default(),
            is_current: AtomicBool::new(false),
            checked_in: Mutex::default(),
            client_list_is_stale: AtomicBool::new(false),
        }
    }

    pub(super) fn server(&self) -> &ServerName {
        &self.server
    }

    /// Marks the list as out of date, so that the next call reads it again.
    pub(super) fn invalidate(&self) {
        self.is_current.store(false, Ordering::SeqCst);
    }

    pub(super) fn is_loaded(&self) -> bool {
        self.is_current.load(Ordering::SeqCst) && !self.checked_in.is_locked()
    }

    /// Whether the gate is embedded, so that calling it does not use the network.
    pub(super) fn has_embedded_gate(&self) -> bool {
        self.ep.home().is_some()
    }

    /// Returns whether the client should list the tools again, and clears that flag.
    pub(super) fn take_client_list_stale(&self) -> bool {
        self.client_list_is_stale.swap(false, Ordering::SeqCst)
    }

    /// Like [`Catalogue::check`], and also logs each tool's change once.
    pub(super) fn check_and_log(&self, listed: &[Json]) -> Result<Vec<Comparison>, Error> {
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
            let previous =
                self.tools.lock().get_mut(name).and_then(|it| it.logged_change.replace(change));
            if previous != Some(change) {
                log(format_args!("{}.{name} {change}", self.server));
            }
        }
        Ok(comparisons)
    }

    /// Reads and checks the server's tool list, unless it is up to date. Returns the session whose
    /// tools have been checked.
    ///
    /// The proxy cannot rely on seeing the client's `tools/list`, because a client may use a cached
    /// list. If `call` is stateless, its protocol metadata is copied into the request.
    pub(super) fn load(
        &self,
        in_flight: &InFlight,
        connection: &dyn Connection,
        call: &Message,
    ) -> Result<SessionNumber, Error> {
        let mut checked_in = self.checked_in.lock();
        if self.is_current.load(Ordering::SeqCst) && *checked_in == connection.session_number() {
            return Ok(*checked_in);
        }
        let mut params = object! {};
        if call.is_stateless() {
            let meta = ["protocolVersion", "clientCapabilities", "clientInfo"]
                .into_iter()
                .filter(|name| !call.meta(name).is_null())
                .map(|name| (format!("io.modelcontextprotocol/{name}"), call.meta(name).clone()));
            params = params.with("_meta", Object::from_iter(meta));
        }
        let deadline = Instant::now() + LIST_TIMEOUT;
        for _ in 0..MAX_READINGS {
            let session = connection.session_number();
            self.is_current.store(true, Ordering::SeqCst);
            let tools = list(in_flight, connection, &params, deadline);
            tools
                .and_then(|tools| self.check_and_log(&tools))
                .inspect_err(|_| self.invalidate())?;
            // If a new session has begun, some pages may be the old one's.
            if connection.session_number() == session {
                *checked_in = session;
                return Ok(session);
            }
        }
        Err(list_error("it keeps ending its sessions").into())
    }

    /// Returns a changed definition of `tool` that a person must accept before the tool is called.
    pub(super) fn unaccepted_change(&self, tool: &str) -> Result<Option<Json>, Error> {
        let unaccepted = self.tools.lock().get(tool).map(|known| known.unaccepted.clone());
        for definition in unaccepted.into_iter().flatten() {
            if let [Comparison::Changed(_)] = self.compare(&[(tool, definition.clone())])?[..] {
                return Ok(Some(definition));
            }
        }
        Ok(None)
    }

    /// Opens a request to accept `definition`, or returns the one that is already open.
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

    /// Records the `listed` tools, and returns one comparison for each, in order. The gate pins any
    /// tool that it has not seen before.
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

    /// Compares each tool name and definition with its pin. Only those that are not already known
    /// to be accepted are sent to the gate.
    fn compare(&self, definitions: &[(&str, Json)]) -> Result<Vec<Comparison>, Error> {
        let mut found = BTreeMap::new();
        let mut batch = BTreeMap::new();
        for (index, (name, definition)) in definitions.iter().enumerate() {
            let is_accepted = |known: &KnownTool| known.accepted.contains(definition);
            let Ok(action) = self.server.action(name) else { continue };
            if self.tools.lock().get(*name).is_some_and(is_accepted) {
                found.insert(index, Comparison::Accepted);
                continue;
            }
            // A batch is keyed by action, so a name that the server lists twice starts a new batch.
            if batch.len() == BATCH_SIZE || batch.contains_key(&action) {
                found.extend(self.compare_batch(std::mem::take(&mut batch))?);
            }
            batch.insert(action, ListedTool { index, name, definition });
        }
        if !batch.is_empty() {
            found.extend(self.compare_batch(batch)?);
        }
        let in_order = |index| found.remove(&index).unwrap_or(Comparison::Unnamed);
        Ok((0..definitions.len()).map(in_order).collect())
    }

    /// Sends one batch to the gate. Returns each comparison with its tool's index in the list.
    fn compare_batch(
        &self,
        batch: BTreeMap<ActionName, ListedTool<'_>>,
    ) -> Result<Vec<(usize, Comparison)>, Error> {
        let tools = batch.iter().map(|(action, it)| (action.clone(), Exact(it.definition.clone())));
        let mut reply = self.ep.send(SeeTools::new(tools.collect()))?;
        let compare = |(action, listed): (ActionName, ListedTool<'_>)| {
            let pinned = reply.pinned.remove(&action).map(|Exact(pinned)| pinned);
            let is_reworded =
                reply.reworded.contains(&action) && !is_placeholder(listed.definition);
            let comparison = match pinned.filter(|pinned| !is_placeholder(pinned)) {
                _ if !reply.changed.contains(&action) => Comparison::Accepted,
                Some(pinned) if is_reworded => Comparison::Reworded(pinned),
                pinned => Comparison::Changed(pinned),
            };
            self.remember(&listed, &comparison);
            (listed.index, comparison)
        };
        Ok(batch.into_iter().map(compare).collect())
    }

    /// Caches the gate's answer about one definition.
    fn remember(&self, listed: &ListedTool<'_>, comparison: &Comparison) {
        let ListedTool { name, definition, .. } = listed;
        let mut tools = self.tools.lock();
        let Some(known) = tools.get_mut(*name) else { return };
        if !matches!(comparison, Comparison::Changed(_)) {
            known.unaccepted.retain(|each| each != *definition);
        }
        if matches!(comparison, Comparison::Accepted) {
            known.accepted.push((*definition).clone());
            self.client_list_is_stale
                .fetch_or(known.logged_change.take().is_some(), Ordering::SeqCst);
        }
    }
}

/// A definition to send to the gate, with its index in the server's list.
struct ListedTool<'a> {
    index: usize,
    name: &'a str,
    definition: &'a Json,
}

pub(super) fn name_of(tool: &Json) -> &str {
    tool.get("name").as_str().unwrap_or_default()
}
