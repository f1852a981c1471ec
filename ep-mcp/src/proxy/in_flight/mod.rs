//! Tracks the requests that the server has not answered, and handles the server's messages.

mod stray;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak, mpsc};
use std::time::{Duration, Instant};

use ep_client::{Exact, Outcome, Permit};
use ep_core::base::json::Object;
use ep_core::{Json, object};
use parking_lot::{Condvar, Mutex};
use serde_json::value::RawValue;

use super::StopReason;
use super::catalogue::Catalogue;
use super::connection::Connection;
use super::envelope::{Envelope, Source, is_only_for_servers};
use super::runs::{EndedRun, Run, Runs, asks_for_retry, report};
use super::tool_list::with_pinned_tools;
use crate::downstream::{Downstream, ToolCall};
use crate::frame::Frame;
use crate::log;
use crate::message::{ErrorCode, Id, Message, find_id};

/// The requests in flight to the server.
///
/// Unless it is abandoned, each gets exactly one answer: the server's response, or an error from
/// the proxy.
pub(super) struct InFlight {
    /// This and `catalogue` are `None` when there is no client, and ep is only listing the tools.
    downstream: Option<Arc<Downstream>>,
    catalogue: Option<Arc<Catalogue>>,
    state: Mutex<State>,
    /// Notified each time that a request has been fully answered, or has made progress.
    changed: Condvar,
    /// Numbers ep's own requests.
    next_id: AtomicU64,
    stray_lines: AtomicU64,
    /// Whether to keep the server's stray output out of the log, since it may hold secrets.
    pub(super) hides_stray_output: AtomicBool,
    /// The connection on which ep answers the server's requests when there is no client.
    pub(super) reply_connection: OnceLock<Weak<dyn Connection>>,
    shutdown: mpsc::Sender<StopReason>,
}

#[derive(Default)]
struct State {
    open: HashMap<Id, OpenRequest>,
    /// How many requests have been removed from `open`, and are still being answered.
    closing: usize,
    /// Why the connection is closed, if it is. No new request is then accepted.
    close_reason: Option<String>,
}

struct OpenRequest {
    purpose: Purpose,
    /// Whether the server may have begun work on it: it has sent progress or a question, or the
    /// response is on a resumed stream. No error then shows that the request was not executed.
    has_begun: bool,
    /// When the server sent a line that may have been the answer, unless it has made progress since.
    ambiguous_answer_at: Option<Instant>,
    /// The client's latest response to a request of the server's that has the same id.
    echo: Option<Json>,
}

/// The kind of a request, with what is needed to handle its response.
pub(super) enum Purpose {
    /// A tool call that the gate has permitted. If it `is_continuation`, an earlier call began its
    /// run, which can therefore never end as not executed.
    Call { runs: Arc<Runs>, call: ToolCall, permit: Box<Permit>, is_continuation: bool },
    /// `tasks/get`, `tasks/cancel` or, if `asks_for_result`, `tasks/result`.
    Task { runs: Arc<Runs>, task_id: String, asks_for_result: bool },
    /// The client's `tools/list`.
    ToolList,
    /// `subscriptions/listen`, which stays open indefinitely.
    Subscription,
    /// A request from ep itself. The text of its result goes to this channel.
    Internal(mpsc::Sender<Result<String, RequestError>>),
    /// Any other request from the client. Its response is forwarded unchanged.
    Other,
}

/// Why a request from ep itself has no result.
pub(super) struct RequestError {
    /// The server's JSON-RPC error code, if it sent one.
    pub(super) code: Option<i64>,
    pub(super) problem: String,
}

impl InFlight {
    pub(super) fn new(
        downstream: Option<Arc<Downstream>>,
        catalogue: Option<Arc<Catalogue>>,
        shutdown: mpsc::Sender<StopReason>,
    ) -> Arc<Self> {
        Arc::new(Self {
            downstream,
            catalogue,
            state: Mutex::default(),
            changed: Condvar::new(),
            next_id: AtomicU64::new(0),
            stray_lines: AtomicU64::new(0),
            hides_stray_output: AtomicBool::new(false),
            reply_connection: OnceLock::new(),
            shutdown,
        })
    }

    /// Registers a request before it is sent. Returns false if it must not be sent, in which case
    /// it has been answered with an error.
    pub(super) fn register(&self, id: Id, purpose: Purpose) -> bool {
        let mut state = self.state.lock();
        let problem = match (&state.close_reason, &purpose) {
            (Some(reason), _) => reason.clone(),
            (_, Purpose::Call { call, .. }) if call.is_cancelled() => "it was cancelled".to_owned(),
            _ if state.open.contains_key(&id) => "another request has this id".to_owned(),
            _ => {
                let open = OpenRequest {
                    purpose,
                    has_begun: false,
                    ambiguous_answer_at: None,
                    echo: None,
                };
                state.open.insert(id, open);
                return true;
            }
        };
        drop(state);
        self.answer_with_error(&id, purpose, &problem, Outcome::NotExecuted);
        false
    }

    /// Sends a request from ep itself, and waits for the text of its result. The client sees
    /// neither.
    pub(super) fn request(
        &self,
        connection: &dyn Connection,
        method: &str,
        params: &Object,
        deadline: Instant,
    ) -> Result<String, RequestError> {
        let id = self.next_id();
        let (reply, replied) = mpsc::channel();
        if let Some(request) = Message::internal(id.request(method, params))
            && self.register(id.clone(), Purpose::Internal(reply))
        {
            connection.send(&request, None);
        }
        let reply = replied.recv_timeout(deadline.saturating_duration_since(Instant::now()));
        self.abandon(&id);
        reply.unwrap_or_else(|_| {
            let problem = format!("the server did not answer {method} in time");
            Err(RequestError { code: None, problem })
        })
    }

    /// A new id for a request from ep itself.
    pub(super) fn next_id(&self) -> Id {
        Id::internal(self.next_id.fetch_add(1, Ordering::Relaxed))
    }

    /// Stops waiting for the response to `id`. If it is a tool call, its outcome becomes unknown.
    /// Returns whether the request was open.
    pub(super) fn abandon(&self, id: &Id) -> bool {
        self.resolve(id, drop).is_some()
    }

    pub(super) fn invalidate_tools(&self) {
        if let Some(catalogue) = &self.catalogue {
            catalogue.invalidate();
        }
    }

    pub(super) fn is_open(&self, id: &Id) -> bool {
        self.state.lock().open.contains_key(id)
    }

    /// Whether the request `id` is open, and the server has shown no sign of working on it.
    pub(super) fn is_open_and_unbegun(&self, id: &Id) -> bool {
        self.state.lock().open.get(id).is_some_and(|open| !open.has_begun)
    }

    /// Records that the server may have begun work on the request `id`.
    pub(super) fn mark_begun(&self, id: &Id) {
        if let Some(open) = self.state.lock().open.get_mut(id) {
            open.has_begun = true;
        }
    }

    /// The runs whose calls the server is working on.
    pub(super) fn open_runs(&self) -> Vec<Run> {
        let state = self.state.lock();
        let permits = state.open.values().filter_map(|open| match &open.purpose {
            Purpose::Call { permit, .. } => Some(Run::of(permit)),
            _ => None,
        });
        permits.collect()
    }

    /// Handles one line from the server. A line that is not a message is logged, and affects no
    /// request unless it is recognisably a garbled response.
    pub(super) fn receive(self: &Arc<Self>, frame: Frame, source: Source) {
        const NO_MESSAGE: &str = "is no JSON-RPC message";
        let bytes = match frame {
            Frame::Whole(bytes) => bytes,
            Frame::Oversized(start) => return self.receive_oversized(&start),
        };
        let bytes = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&bytes);
        let Ok(text) = str::from_utf8(bytes) else {
            return self.receive_unreadable(bytes, "is not UTF-8");
        };
        let Some(envelope) = Envelope::parse(text) else {
            return self.receive_unreadable(bytes, NO_MESSAGE);
        };
        if !envelope.is_message(text, source) {
            return self.log_stray_line(bytes, NO_MESSAGE);
        }
        let Envelope { id, method, params, result, error, .. } = envelope;
        match (method, id.and_then(|Exact(id)| Id::of(&id))) {
            // Not forwarded: the client could read it as a response that the proxy has not checked.
            (Some(_), _) if result.or(error).is_some() => {
                self.log_stray_line(bytes, "is both a request and an answer")
            }
            (Some(method), _) if is_only_for_servers(&method) => {
                self.log_stray_line(bytes, "only a client sends")
            }
            (Some(_), Some(id)) if id.is_internal() => {
                log("the server's request has an id that is kept for ours")
            }
            (Some(method), Some(id)) if self.downstream.is_none() => {
                self.answer_without_client(&method, &id)
            }
            (Some(method), id) => {
                match &*method {
                    "notifications/tools/list_changed" => self.invalidate_tools(),
                    "notifications/progress" => {
                        let params = params.and_then(|params| Json::parse(params.get()).ok());
                        self.note_progress(params.unwrap_or(Json::Null).get("progressToken"));
                    }
                    // The server's request does not say which call it belongs to.
                    _ if id.is_some() && method != "ping" => self.mark_calls_begun(),
                    _ => {}
                }
                self.send_to_client(text);
            }
            (None, Some(id)) if source == Source::Stdout && self.is_echo(&id, text) => {
                self.log_stray_line(bytes, "repeats a message that it was sent")
            }
            (None, Some(id)) => self.receive_response(id, text.to_owned()),
            (None, None) => {
                self.send_to_client(text);
                self.log_stray_line(bytes, "answers no request");
            }
        }
    }

    /// Answers the request `id` with an error. If it is a tool call, its run ends. `outcome` is
    /// `NotExecuted` only if the server certainly did not act on this request.
    pub(super) fn fail(&self, id: &Id, problem: &str, outcome: Outcome) {
        self.resolve(id, |OpenRequest { purpose, has_begun, .. }| {
            let outcome = if has_begun { Outcome::Unknown } else { outcome };
            self.answer_with_error(id, purpose, problem, outcome);
        });
    }

    /// Refuses further requests, fails all open ones, and tells the proxy to shut down.
    pub(super) fn close(&self, problem: &str) {
        let mut state = self.state.lock();
        state.close_reason.get_or_insert_with(|| problem.to_owned());
        let ids = Vec::from_iter(state.open.keys().cloned());
        drop(state);
        for id in &ids {
            self.fail(id, problem, Outcome::Unknown);
        }
        let _ = self.shutdown.send(StopReason::ServerStopped(problem.to_owned()));
    }

    /// Waits until every request except subscriptions has been answered, or `timeout` has passed.
    pub(super) fn wait_for_all(&self, timeout: Duration) {
        let is_busy = |state: &mut State| {
            state.closing > 0
                || state.open.values().any(|open| !matches!(open.purpose, Purpose::Subscription))
        };
        self.changed.wait_while_for(&mut self.state.lock(), is_busy, timeout);
    }

    /// Handles a response. One that matches no open request is dropped, so that the server cannot
    /// answer a call that is still waiting at the gate.
    fn receive_response(self: &Arc<Self>, id: Id, text: String) {
        // These responses need a call to the gate. If the gate is remote, that call must not block
        // the thread that reads the server.
        let is_slow = |open: &OpenRequest| {
            matches!(open.purpose, Purpose::Call { .. } | Purpose::ToolList)
                && self.catalogue.as_ref().is_some_and(|catalogue| !catalogue.has_embedded_gate())
        };
        let Some(open) = self.begin_closing(&id) else { return };
        let this = Arc::clone(self);
        let needs_thread = is_slow(&open);
        let deliver = move || {
            this.deliver_response(open, &text);
            this.end_closing();
        };
        if needs_thread {
            std::thread::spawn(deliver);
        } else {
            deliver();
        }
    }

    /// Delivers the response `text` to whoever is waiting for it, and records any outcome.
    fn deliver_response(&self, OpenRequest { purpose, has_begun, .. }: OpenRequest, text: &str) {
        let Some(Envelope { result, error, .. }) = Envelope::parse(text) else { return };
        let is_only_an_error = result.is_none();
        let result = if error.is_none() { result } else { None };
        match purpose {
            Purpose::Call { runs, call, permit, is_continuation } => {
                let is_repeatable = permit.request().is_repeatable;
                let was_turned_away = is_only_an_error
                    && !is_continuation
                    && !has_begun
                    && error.is_some_and(|error| asks_for_retry(error, &call));
                let ended = if was_turned_away {
                    Some(EndedRun { permit: *permit, outcome: Outcome::NotExecuted })
                } else {
                    runs.on_call_response(*permit, result)
                };
                match ended {
                    None => call.answer_with(text),
                    // No later call depends on this outcome, so the response need not wait for
                    // it to be written.
                    Some(EndedRun { permit, outcome }) if is_repeatable => {
                        call.answer_with(text);
                        report(permit, outcome);
                    }
                    // Record the outcome first, or the client's next call could find this run
                    // still in progress.
                    Some(EndedRun { permit, outcome }) => {
                        report(permit, outcome);
                        call.answer_with(text);
                    }
                }
                return;
            }
            Purpose::Internal(reply) => return drop(reply.send(internal_result(result, error))),
            Purpose::Task { runs, task_id, asks_for_result } => {
                runs.on_task_response(task_id, asks_for_result, result)
            }
            Purpose::ToolList => {
                let (Some(_), Some(catalogue)) = (result, &self.catalogue) else {
                    return self.send_to_client(text);
                };
                let response = with_pinned_tools(text, catalogue).unwrap_or_else(|error| {
                    let problem = format!("the server's list of tools cannot be checked: {error}");
                    let id = find_id(text.as_bytes()).map(|found| found.id);
                    ErrorCode::Internal.response(id.as_ref(), &problem)
                });
                return self.send_to_client(&response);
            }
            Purpose::Subscription | Purpose::Other => {}
        }
        self.send_to_client(text);
    }

    fn mark_calls_begun(&self) {
        for open in self.state.lock().open.values_mut() {
            open.has_begun |= matches!(open.purpose, Purpose::Call { .. });
        }
    }

    /// Records that the server is still working on the call that has the progress token `token`.
    fn note_progress(&self, token: &Json) {
        for open in self.state.lock().open.values_mut() {
            if let Purpose::Call { call, .. } = &open.purpose
                && call.message.params().get("_meta").get("progressToken") == token
            {
                open.has_begun = true;
                open.ambiguous_answer_at = None;
            }
        }
        self.changed.notify_all();
    }

    /// Answers a request from the server when there is no client to forward it to.
    fn answer_without_client(&self, method: &str, id: &Id) {
        let reply = match method {
            "ping" => id.result(&object! {}),
            _ => ErrorCode::MethodNotFound.response(Some(id), "it is only listing the tools"),
        };
        if let Some(connection) = self.reply_connection.get().and_then(Weak::upgrade)
            && let Some(reply) = Message::internal(reply)
        {
            connection.send(&reply, None);
        }
    }

    fn answer_with_error(&self, id: &Id, purpose: Purpose, problem: &str, outcome: Outcome) {
        match purpose {
            Purpose::Call { call, permit, is_continuation, .. } => {
                let outcome = if is_continuation { Outcome::Unknown } else { outcome };
                report(*permit, outcome);
                let meaning = match outcome {
                    Outcome::NotExecuted => "The call was NOT executed",
                    _ => "The call may have taken effect, so a person must decide on a retry",
                };
                call.answer_with(
                    &ErrorCode::Internal.response(Some(id), &format!("{problem}. {meaning}")),
                );
            }
            Purpose::Internal(reply) => {
                drop(reply.send(Err(RequestError { code: None, problem: problem.to_owned() })))
            }
            _ => self.send_to_client(&ErrorCode::Internal.response(Some(id), problem)),
        }
    }

    /// Removes the request `id`, and calls `handle` on it without holding the lock. Returns `None`
    /// if it was not open.
    fn resolve<T>(&self, id: &Id, handle: impl FnOnce(OpenRequest) -> T) -> Option<T> {
        let handled = handle(self.begin_closing(id)?);
        self.end_closing();
        Some(handled)
    }

    /// Removes the request `id`, and counts it as closing until [`Self::end_closing`] is called.
    fn begin_closing(&self, id: &Id) -> Option<OpenRequest> {
        let mut state = self.state.lock();
        let open = state.open.remove(id)?;
        state.closing += 1;
        Some(open)
    }

    fn end_closing(&self) {
        self.state.lock().closing -= 1;
        self.changed.notify_all();
    }

    fn send_to_client(&self, text: &str) {
        if let Some(downstream) = &self.downstream {
            downstream.send(text);
        }
    }
}

/// Converts the response to one of ep's own requests into the text of its result, or an error.
fn internal_result(
    result: Option<&RawValue>,
    error: Option<&RawValue>,
) -> Result<String, RequestError> {
    if let Some(result) = result {
        return Ok(result.get().to_owned());
    }
    let error: serde_json::Value =
        error.and_then(|error| serde_json::from_str(error.get()).ok()).unwrap_or_default();
    let code = error.get("code").and_then(|code| code.as_i64());
    let message = error.get("message").unwrap_or(&error);
    Err(RequestError { code, problem: format!("the server answered {:.300}", message.to_string()) })
}
