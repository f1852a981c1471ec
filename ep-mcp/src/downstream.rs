//! The connection to the MCP client that started this process, and its open tool calls.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use ep_core::base::json::Object;
use ep_core::{Json, RequestId, object};
use parking_lot::Mutex;

use crate::frame;
use crate::message::{CALL, CANCELLED, ErrorCode, FoundId, INITIALIZE, Id, Message, Unreadable};

/// The prefix of `requestState` in an `input_required` result that ep sends to deliver a signoff
/// link. It tells ep's own state apart from a proxied server's.
pub(crate) const SIGNOFF_STATE_PREFIX: &str = "ep:signoff:";
const MAX_CALLS: usize = 1000;
const MAX_LINKS_REMEMBERED: usize = 10_000;

/// The MCP client, on standard input and output.
#[derive(Default)]
pub(crate) struct Downstream {
    /// The capabilities that the client declared in `initialize`.
    capabilities: Mutex<Option<Json>>,
    /// The tool calls that have not been answered.
    calls: Mutex<HashMap<Id, Arc<CallFlags>>>,
    /// The gate requests whose signoff links have been sent to the client.
    links_sent: Mutex<HashSet<RequestId>>,
    has_disconnected: AtomicBool,
}

/// A message from the client.
pub(crate) enum Inbound {
    Call(ToolCall),
    Other(Message),
    /// A response that could not be read: the id of the server's request, and the problem.
    UnreadableResponse(Id, String),
}

/// A `tools/call` that has not been answered.
pub(crate) struct ToolCall {
    pub(crate) id: Id,
    pub(crate) message: Message,
    pub(crate) arrived: Instant,
    pub(crate) downstream: Arc<Downstream>,
    flags: Arc<CallFlags>,
}

/// The state of an open call that is shared with the thread that reads the client.
#[derive(Default)]
struct CallFlags {
    is_cancelled: AtomicBool,
    was_sent_elicitation: AtomicBool,
    has_declined_link: AtomicBool,
}

impl Downstream {
    /// Yields the client's messages until it disconnects. An unreadable request is answered with an
    /// error here, and is not yielded.
    pub(crate) fn messages(self: Arc<Self>) -> impl Iterator<Item = Inbound> {
        let mut frames = frame::frames(std::io::stdin().lock());
        std::iter::from_fn(move || {
            let next = frames.find_map(|frame| match Message::read(frame) {
                Ok(message) => self.route(message),
                Err(unreadable) => self.reject_unreadable(unreadable),
            });
            self.has_disconnected.store(next.is_none(), Ordering::Relaxed);
            next
        })
    }

    /// Sends one message. A write error is ignored, because a client that has stopped reading will
    /// soon close our input too.
    pub(crate) fn send(&self, json: &str) {
        let _ = frame::write(&mut std::io::stdout().lock(), json);
    }

    /// Answers every open call with an error, and marks it cancelled so that it cannot run.
    pub(crate) fn reject_all(&self, problem: &str) {
        for (id, flags) in self.calls.lock().iter() {
            if !flags.is_cancelled.swap(true, Ordering::SeqCst) {
                self.send(&ErrorCode::Internal.response(Some(id), problem));
            }
        }
    }

    pub(crate) fn has_disconnected(&self) -> bool {
        self.has_disconnected.load(Ordering::Relaxed)
    }

    /// Records that the signoff link of `request` is being sent. Returns true the first time.
    pub(crate) fn mark_link_sent(&self, request: &RequestId) -> bool {
        let mut links_sent = self.links_sent.lock();
        if links_sent.len() == MAX_LINKS_REMEMBERED {
            links_sent.clear();
        }
        links_sent.insert(request.clone())
    }

    /// Updates the connection's state from `message`. Returns `None` if the message needs no
    /// further handling.
    fn route(self: &Arc<Self>, message: Message) -> Option<Inbound> {
        match (message.method(), message.id()) {
            (Some(_), Some(id)) if self.calls.lock().contains_key(&id) => {
                self.send(
                    &ErrorCode::InvalidRequest.response(Some(&id), "another request has this id"),
                );
                return None;
            }
            (Some(CALL), Some(id)) => return self.open_call(id, message).map(Inbound::Call),
            (Some(INITIALIZE), _) => {
                *self.capabilities.lock() = Some(message.params().get("capabilities").clone());
            }
            (Some(CANCELLED), _) => {
                let id = Id::of(message.params().get("requestId"));
                if let Some(flags) = id.and_then(|id| self.calls.lock().get(&id).cloned()) {
                    flags.is_cancelled.store(true, Ordering::SeqCst);
                }
            }
            // The response to an elicitation that ep sent. Its id is derived from the call's id.
            (None, Some(id)) if id.is_internal() => {
                let calls = self.calls.lock();
                if let Some((_, flags)) = calls.iter().find(|(call, _)| Id::internal(call) == id)
                    && !message.result().get("action").is("accept")
                {
                    flags.has_declined_link.store(true, Ordering::Relaxed);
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
            self.send(&ErrorCode::Internal.response(Some(&id), &problem));
            return None;
        }
        let flags = Arc::<CallFlags>::default();
        self.calls.lock().insert(id.clone(), Arc::clone(&flags));
        Some(ToolCall { id, message, arrived: Instant::now(), downstream: Arc::clone(self), flags })
    }

    /// Answers each request in an unreadable line with an error. An unreadable response is returned
    /// instead, since it is the server that waits for it.
    fn reject_unreadable(&self, unreadable: Unreadable) -> Option<Inbound> {
        let Unreadable { code, problem, ids } = unreadable;
        match ids.as_slice() {
            [FoundId { id, is_request: false }] if id.is_internal() => {}
            [FoundId { id, is_request: false }] => {
                return Some(Inbound::UnreadableResponse(id.clone(), problem));
            }
            [] => self.send(&code.response(None, &problem)),
            requests => {
                for request in requests {
                    self.send(&code.response(Some(&request.id), &problem));
                }
            }
        }
        None
    }
}

impl ToolCall {
    pub(crate) fn name(&self) -> &str {
        self.message.params().get("name").as_str().unwrap_or_default()
    }

    /// The arguments exactly as the client sent them, with no number rounded.
    pub(crate) fn arguments(&self) -> Object {
        self.message.params().get("arguments").as_object().cloned().unwrap_or_default()
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.flags.is_cancelled.load(Ordering::SeqCst)
    }

    /// Whether the client supports URL elicitation.
    pub(crate) fn can_open_links(&self) -> bool {
        let initial = self.downstream.capabilities.lock();
        let capabilities = if self.message.is_stateless() {
            Some(self.message.meta("clientCapabilities"))
        } else {
            initial.as_ref()
        };
        capabilities.is_some_and(|all| all.get("elicitation").get("url").as_object().is_some())
    }

    /// Whether this call is the retry that follows an `input_required` result with a signoff link.
    pub(crate) fn is_signoff_retry(&self) -> bool {
        let state = self.message.params().get("requestState").as_str();
        state.is_some_and(|state| state.starts_with(SIGNOFF_STATE_PREFIX))
    }

    pub(crate) fn mark_elicitation_sent(&self) {
        self.flags.was_sent_elicitation.store(true, Ordering::Relaxed);
    }

    /// Whether the client has been asked to open a signoff link for this call, by
    /// `elicitation/create` (MCP 2025-11-25) or by `input_required` (MCP 2026-07-28).
    pub(crate) fn has_elicitation(&self) -> bool {
        self.flags.was_sent_elicitation.load(Ordering::Relaxed) || self.is_signoff_retry()
    }

    pub(crate) fn has_declined_link(&self) -> bool {
        let answer = self.message.params().get("inputResponses").get("signoff").get("action");
        self.flags.has_declined_link.load(Ordering::Relaxed)
            || (self.is_signoff_retry() && !answer.is("accept"))
    }

    /// Answers the call with `result`, adding the `resultType` that a stateless client expects.
    pub(crate) fn answer(self, result: Object) {
        let mut defaults = object! {};
        if self.message.is_stateless() && result.get("resultType").is_none() {
            defaults = defaults.with("resultType", "complete");
        }
        let response = self.id.result(&defaults.with_all(&result));
        self.answer_with(&response);
    }

    /// Sends a whole JSON-RPC `response`, unless the call was cancelled.
    pub(crate) fn answer_with(self, response: &str) {
        let downstream = Arc::clone(&self.downstream);
        let is_cancelled = self.is_cancelled();
        // Free the id first, since the client may reuse it as soon as it has the response.
        drop(self);
        if !is_cancelled {
            downstream.send(response);
        }
    }
}

impl Drop for ToolCall {
    fn drop(&mut self) {
        self.downstream.calls.lock().remove(&self.id);
    }
}
