//! What the server says of its tools, against what the gate remembers.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use ep_client::api::SeeTools;
use ep_client::{Client, Error, Exact};
use ep_core::json::Object;
use ep_core::{Json, object};
use parking_lot::Mutex;

use super::ServerName;
use super::exchanges::Exchanges;
use super::link::Link;
use super::listing::list;
use crate::message::Message;
use crate::tell;

const DEFINITION: [&str; 5] =
    ["annotations", "description", "inputSchema", "outputSchema", "title"];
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
}

#[derive(Default)]
struct Tool {
    schema: Option<Arc<Json>>,
    /// A model may have read any of these, so a server gains nothing by changing back.
    unaccepted: Vec<Json>,
    accepted: Vec<Json>,
}

impl Catalogue {
    pub(super) fn new(server: ServerName, ep: Client) -> Self {
        Self {
            server,
            ep,
            tools: Mutex::default(),
            is_whole: AtomicBool::new(false),
            loading: Mutex::default(),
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

    /// Takes in listed tools. The gate hears of them at once, though no call may follow.
    pub(super) fn note(self: &Arc<Self>, tools: &[Json]) {
        let (news, this) = (self.remember(tools), Arc::clone(self));
        if self.ep.home().is_some() {
            self.report(news);
        } else {
            std::thread::spawn(move || this.report(news));
        }
    }

    fn report(&self, news: Vec<(String, Json)>) {
        const HELD: &str =
            "has changed since it was first seen. Its calls wait until a person accepts that";
        match self.compare(news) {
            Ok(changed) => {
                changed.iter().for_each(|name| tell(format_args!("{}.{name} {HELD}", self.server)))
            }
            Err(error) => tell(format_args!("the tools could not be checked yet: {error}")),
        }
    }

    /// A client may call from a list that it kept, so the proxy reads the list for itself.
    pub(super) fn load(
        self: &Arc<Self>,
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
        let tools = list(exchanges, link, &params, Instant::now() + LISTED_WITHIN)
            .inspect_err(|_| self.outdate())?;
        self.note(&tools);
        Ok(())
    }

    /// A definition of `tool` that people have yet to accept.
    pub(super) fn change_of(&self, tool: &str) -> Result<Option<Json>, Error> {
        loop {
            let next =
                self.tools.lock().get(tool).and_then(|known| known.unaccepted.first().cloned());
            let Some(definition) = next else { return Ok(None) };
            if !self.compare(vec![(tool.to_owned(), definition.clone())])?.is_empty() {
                return Ok(Some(definition));
            }
        }
    }

    pub(super) fn schema_of(&self, tool: &str) -> Option<Arc<Json>> {
        self.tools.lock().get(tool)?.schema.clone()
    }

    /// Gives the definitions that are new to this process.
    pub(super) fn remember(&self, listed: &[Json]) -> Vec<(String, Json)> {
        let (mut tools, mut news) = (self.tools.lock(), Vec::new());
        for tool in listed {
            let Some(name) = tool.get("name").as_str() else { continue };
            let members =
                DEFINITION.into_iter().filter_map(|name| Some((name, tool.member(name)?.clone())));
            let (definition, known) =
                (Json::Object(members.collect()), tools.entry(name.to_owned()).or_default());
            known.schema = tool.member("inputSchema").cloned().map(Arc::new);
            if !known.accepted.contains(&definition) && !known.unaccepted.contains(&definition) {
                known.unaccepted.push(definition.clone());
                news.push((name.to_owned(), definition));
            }
        }
        news
    }

    /// Shows the gate these definitions, and gives the names of those that it does not accept. Of
    /// two under one name, the later is left for that tool's next call.
    pub(super) fn compare(&self, definitions: Vec<(String, Json)>) -> Result<Vec<String>, Error> {
        let mut by_action = BTreeMap::new();
        for (name, definition) in definitions {
            if let Ok(action) = self.server.action(&name) {
                by_action.entry(action).or_insert((name, definition));
            }
        }
        let mut changed = Vec::new();
        for part in Vec::from_iter(by_action).chunks(SEEN_AT_ONCE) {
            let tools = part
                .iter()
                .map(|(action, (_, definition))| (action.clone(), Exact(definition.clone())));
            let refused = self.ep.send(SeeTools { tools: tools.collect() })?.changed;
            for (action, (name, definition)) in part {
                if refused.contains(action) {
                    changed.push(name.clone());
                } else if let Some(tool) = self.tools.lock().get_mut(name) {
                    tool.accepted.extend(tool.unaccepted.extract_if(.., |each| each == definition));
                }
            }
        }
        Ok(changed)
    }
}
