//! The MCP client that started this process.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use ep_core::base::json::Object;
use ep_core::{Json, RequestId, object};
use parking_lot::Mutex;

use crate::framing;
use crate::message::{CALL, CANCELLED, Fault, Id, Message, Unreadable};

/// What the `requestState` of our own `input_required` begins with.
pub(crate) const OWN_STATE: &str = "ep:signoff:";
const MAX_CALLS: usize = 1000;
const MAX_LINKS_REMEMBERED: usize = 10_000;

#[derive(Default)]
pub(crate) struct Downstream {
    /// The capabilities of its `initialize`.
    declared: Mutex<Option<Json>>,
    calls: Mutex<HashMap<Id, Arc<Signals>>>,
    /// The requests whose links it has been given.
    told: Mutex<HashSet<RequestId>>,
    has_left: AtomicBool,
}

pub(crate) enum Inbound {
    Call(ToolCall),
    Other(Message),
    /// Its answer to this request of the server's could not be read.
    Garbled(Id, String),
}

/// A `tools/call` that has not been answered.
pub(crate) struct ToolCall {
    pub(crate) id: Id,
    pub(crate) message: Message,
    pub(crate) arrived: Instant,
    pub(crate) downstream: Arc<Downstream>,
    signals: Arc<Signals>,
}

#[derive(Default)]
struct Signals {
    is_cancelled: AtomicBool,
    was_sent_an_elicitation: AtomicBool,
    has_declined_the_link: AtomicBool,
}

impl Downstream {
    /// Its messages, until it leaves. What cannot be read is answered here, and goes no further.
    pub(crate) fn messages(self: Arc<Self>) -> impl Iterator<Item = Inbound> {
        let mut frames = framing::frames(std::io::stdin().lock());
        std::iter::from_fn(move || {
            let next = frames.find_map(|frame| match Message::read(frame) {
                Ok(message) => self.take(message),
                Err(unreadable) => self.refuse(unreadable),
            });
            self.has_left.store(next.is_none(), Ordering::Relaxed);
            next
        })
    }

    /// If it has stopped reading, it will soon close our input too.
    pub(crate) fn send(&self, json: &str) {
        let _ = framing::write(&mut std::io::stdout().lock(), json);
    }

    /// Answers the calls that are still held, and lets none of them go on.
    pub(crate) fn turn_away_all(&self, problem: &str) {
        for (id, signals) in self.calls.lock().iter() {
            if !signals.is_cancelled.swap(true, Ordering::SeqCst) {
                self.send(&Fault::Internal.response(Some(id), problem));
            }
        }
    }

    pub(crate) fn has_left(&self) -> bool {
        self.has_left.load(Ordering::Relaxed)
    }

    /// Notes that it is being given the link of `request`. Says whether that is news.
    pub(crate) fn tell_of(&self, request: &RequestId) -> bool {
        let mut told = self.told.lock();
        if told.len() == MAX_LINKS_REMEMBERED {
            told.clear();
        }
        told.insert(request.clone())
    }

    fn take(self: &Arc<Self>, message: Message) -> Option<Inbound> {
        match (message.method(), message.id()) {
            (Some(_), Some(id)) if self.calls.lock().contains_key(&id) => {
                self.send(
                    &Fault::InvalidRequest.response(Some(&id), "another request has this id"),
                );
                return None;
            }
            (Some(CALL), Some(id)) => return self.open_call(id, message).map(Inbound::Call),
            (Some("initialize"), _) => {
                *self.declared.lock() = Some(message.params().get("capabilities").clone());
            }
            (Some(CANCELLED), _) => {
                let id = Id::of(message.params().get("requestId"));
                if let Some(signals) = id.and_then(|id| self.calls.lock().get(&id).cloned()) {
                    signals.is_cancelled.store(true, Ordering::SeqCst);
                }
            }
            (None, Some(id)) if id.is_own() => {
                let calls = self.calls.lock();
                let asking = calls.iter().find(|(call, _)| Id::own(call) == id);
                if let Some((_, signals)) =
                    asking.filter(|_| !message.result().get("action").is("accept"))
                {
                    signals.has_declined_the_link.store(true, Ordering::Relaxed);
                }
                return None;
            }
            _ => {}
        }
        Some(Inbound::Other(message))
    }

    fn open_call(self: &Arc<Self>, id: Id, message: Message) -> Option<ToolCall> {
        if self.calls.lock().len() >= MAX_CALLS {
            let problem = format!("{MAX_CALLS} calls are in progress. Wait for some to end");
            self.send(&Fault::Internal.response(Some(&id), &problem));
            return None;
        }
        let signals = Arc::<Signals>::default();
        self.calls.lock().insert(id.clone(), Arc::clone(&signals));
        Some(ToolCall {
            id,
            message,
            arrived: Instant::now(),
            downstream: Arc::clone(self),
            signals,
        })
    }

    fn refuse(&self, Unreadable { fault, problem, ids }: Unreadable) -> Option<Inbound> {
        match ids.as_slice() {
            [(id, false)] => return (!id.is_own()).then(|| Inbound::Garbled(id.clone(), problem)),
            [] => self.send(&fault.response(None, &problem)),
            requests => {
                requests.iter().for_each(|(id, _)| self.send(&fault.response(Some(id), &problem)))
            }
        }
        None
    }
}

impl ToolCall {
    pub(crate) fn name(&self) -> &str {
        self.message.params().get("name").as_str().unwrap_or_default()
    }

    /// Exactly as they were sent.
    pub(crate) fn arguments(&self) -> Object {
        self.message.params().get("arguments").as_object().cloned().unwrap_or_default()
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.signals.is_cancelled.load(Ordering::SeqCst)
    }

    pub(crate) fn can_open_links(&self) -> bool {
        let declared = self.downstream.declared.lock();
        let capabilities = match self.message.is_stateless() {
            true => Some(self.message.meta("clientCapabilities")),
            false => declared.as_ref(),
        };
        capabilities.is_some_and(|all| all.get("elicitation").get("url").as_object().is_some())
    }

    /// Whether it is the retry of our own `input_required`.
    pub(crate) fn answers_our_link(&self) -> bool {
        let state = self.message.params().get("requestState").as_str();
        state.is_some_and(|state| state.starts_with(OWN_STATE))
    }

    pub(crate) fn note_elicitation(&self) {
        self.signals.was_sent_an_elicitation.store(true, Ordering::Relaxed);
    }

    /// Whether the client has been asked to open a link for it, in either revision's way.
    pub(crate) fn has_an_elicitation(&self) -> bool {
        self.signals.was_sent_an_elicitation.load(Ordering::Relaxed) || self.answers_our_link()
    }

    pub(crate) fn has_declined_the_link(&self) -> bool {
        let answer = self.message.params().get("inputResponses").get("signoff").get("action");
        self.signals.has_declined_the_link.load(Ordering::Relaxed)
            || self.answers_our_link() && !answer.is("accept")
    }

    /// Once it is answered, its id is free again.
    pub(crate) fn answer(self, result: Object) {
        let kind = (self.message.is_stateless() && result.get("resultType").is_none())
            .then_some("complete");
        let response = self.id.result(&object! {}.with_some("resultType", kind).with_all(&result));
        self.answer_with(&response);
    }

    pub(crate) fn answer_with(self, response: &str) {
        let (downstream, is_wanted) = (Arc::clone(&self.downstream), !self.is_cancelled());
        drop(self);
        if is_wanted {
            downstream.send(response);
        }
    }
}

impl Drop for ToolCall {
    fn drop(&mut self) {
        self.downstream.calls.lock().remove(&self.id);
    }
}
