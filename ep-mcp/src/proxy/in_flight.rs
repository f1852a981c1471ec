//! Tracks the requests that the server has not answered, and handles the server's messages.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak, mpsc};
use std::time::{Duration, Instant};

use ep_client::{Exact, Outcome, Permit};
use ep_core::base::json::Object;
use ep_core::object;
use parking_lot::{Condvar, Mutex};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::StopReason;
use super::catalogue::Catalogue;
use super::connection::Connection;
use super::runs::{EndedRun, Run, Runs, report};
use super::tool_list::with_pinned_tools;
use crate::downstream::{Downstream, ToolCall};
use crate::frame::{Frame, MAX_BYTES};
use crate::log;
use crate::message::{ErrorCode, FoundId, Id, Message, find_id};

/// How long open requests still wait for a response after the server sends an unreadable line,
/// which may have been a garbled response to one of them.
const GRACE: Duration = Duration::from_secs(5);
/// Replaces [`GRACE`] until the server's first valid message. An unreadable line is then more
/// likely to be output from a launcher such as `npx`.
const STARTUP_GRACE: Duration = Duration::from_secs(30);

/// The requests in flight to the server.
///
/// Unless it is abandoned, each gets exactly one answer: the server's response, or an error from
/// the proxy.
pub(super) struct InFlight {
    /// This and `catalogue` are `None` when there is no client, and ep is only listing the tools.
    downstream: Option<Arc<Downstream>>,
    catalogue: Option<Arc<Catalogue>>,
    state: Mutex<State>,
    /// Notified each time that a request has been fully answered.
    request_closed: Condvar,
    /// Numbers ep's own requests.
    next_id: AtomicU64,
    has_sent_message: AtomicBool,
    /// Whether the server is known to print lines that are not responses. If so, a line with no `{`
    /// does not start the grace period.
    prints_noise: AtomicBool,
    /// Whether to keep the server's unreadable lines out of the log, since they may hold secrets.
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
    /// Whether an unreadable line has started the grace period for this request.
    is_in_grace_period: bool,
}

/// The kind of a request, with what is needed to handle its response.
pub(super) enum Purpose {
    /// A tool call that the gate has permitted.
    Call { runs: Arc<Runs>, call: ToolCall, permit: Box<Permit> },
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

/// The members of a server's message that are needed to route it. The rest is not parsed, since the
/// original text is what is forwarded.
#[derive(Deserialize)]
struct Envelope<'a> {
    id: Option<Exact>,
    #[serde(borrow)]
    method: Option<Cow<'a, str>>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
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
            request_closed: Condvar::new(),
            next_id: AtomicU64::new(0),
            has_sent_message: AtomicBool::new(false),
            prints_noise: AtomicBool::new(false),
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
                state.open.insert(id, OpenRequest { purpose, is_in_grace_period: false });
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
        let id = Id::internal(self.next_id.fetch_add(1, Ordering::Relaxed));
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

    /// The runs whose calls the server is working on.
    pub(super) fn open_runs(&self) -> Vec<Run> {
        let state = self.state.lock();
        let permits = state.open.values().filter_map(|open| match &open.purpose {
            Purpose::Call { permit, .. } => Some(Run::of(permit)),
            _ => None,
        });
        permits.collect()
    }

    /// Handles one line from the server.
    pub(super) fn receive(self: &Arc<Self>, frame: Frame) {
        let text = match frame {
            Frame::Whole(bytes) => match String::from_utf8(bytes) {
                Ok(text) => text,
                Err(error) => return self.receive_unreadable(error.as_bytes(), "is not UTF-8"),
            },
            Frame::Oversized(start) => {
                return self.receive_unreadable(&start, &format!("is over {MAX_BYTES} bytes"));
            }
        };
        let is_object = text.trim_start().starts_with('{');
        let envelope = if is_object { serde_json::from_str(&text).ok() } else { None };
        let Some(Envelope { id, method, result, error }) = envelope else {
            return self.receive_unreadable(text.as_bytes(), "is no JSON-RPC message");
        };
        self.has_sent_message.store(true, Ordering::Relaxed);
        match (method, id.and_then(|Exact(id)| Id::of(&id))) {
            // Not forwarded: the client could read it as a response that the proxy has not checked.
            (Some(_), _) if result.or(error).is_some() => {
                self.receive_unreadable(text.as_bytes(), "is both a request and an answer")
            }
            (Some(_), Some(id)) if id.is_internal() => {
                log("the server's request has an id that is kept for ours")
            }
            (Some(method), Some(id)) if self.downstream.is_none() => {
                self.answer_without_client(&method, &id)
            }
            (Some(method), _) => {
                if method == "notifications/tools/list_changed" {
                    self.invalidate_tools();
                }
                self.send_to_client(&text);
            }
            (None, Some(id)) => self.receive_response(id, text.clone()),
            (None, None) => {
                self.send_to_client(&text);
                self.receive_unreadable(text.as_bytes(), "answers no request");
            }
        }
    }

    /// Answers the request `id` with an error. If it is a tool call, `outcome` is reported for its
    /// run.
    pub(super) fn fail(&self, id: &Id, problem: &str, outcome: Outcome) {
        self.resolve(id, |purpose| self.answer_with_error(id, purpose, problem, outcome));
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
        self.request_closed.wait_while_for(&mut self.state.lock(), is_busy, timeout);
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
        // If a response arrives during the grace period, the unreadable line was only noise.
        self.prints_noise.fetch_or(open.is_in_grace_period, Ordering::Relaxed);
        let this = Arc::clone(self);
        let needs_thread = is_slow(&open);
        let deliver = move || {
            this.deliver_response(open.purpose, &text);
            this.end_closing();
        };
        if needs_thread {
            std::thread::spawn(deliver);
        } else {
            deliver();
        }
    }

    /// Delivers the response `text` to whoever is waiting for it, and records any outcome.
    fn deliver_response(&self, purpose: Purpose, text: &str) {
        let Ok(Envelope { result, error, .. }) = serde_json::from_str(text) else { return };
        let result = if error.is_none() { result } else { None };
        match purpose {
            Purpose::Call { runs, call, permit } => {
                let is_repeatable = permit.request().is_repeatable;
                match runs.on_call_response(*permit, result) {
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

    /// Handles a line from the server that is not a valid message.
    ///
    /// If the line is recognisably the response to one request, that request fails at once.
    /// Otherwise it could have been the response to any open request, so each fails unless its
    /// response arrives within the grace period.
    fn receive_unreadable(self: &Arc<Self>, bytes: &[u8], problem: &str) {
        let problem = format!("the server sent a line that {problem}");
        if !self.hides_stray_output.load(Ordering::Relaxed) {
            log(format_args!(
                "{problem}: {}",
                String::from_utf8_lossy(bytes.get(..80).unwrap_or(bytes)).trim()
            ));
        }
        if let Some(FoundId { id, is_request: false }) = find_id(bytes) {
            return self.fail(&id, &problem, Outcome::Unknown);
        }
        let mut state = self.state.lock();
        // Plain text that arrives while no request is open shows that the server prints noise.
        let is_plain_text = !bytes.contains(&b'{');
        if is_plain_text && self.prints_noise.fetch_or(state.open.is_empty(), Ordering::Relaxed) {
            return;
        }
        let mut ids = Vec::new();
        for (id, open) in &mut state.open {
            if !matches!(open.purpose, Purpose::Subscription) && !open.is_in_grace_period {
                open.is_in_grace_period = true;
                ids.push(id.clone());
            }
        }
        if ids.is_empty() {
            return;
        }
        let grace =
            if self.has_sent_message.load(Ordering::Relaxed) { GRACE } else { STARTUP_GRACE };
        let this = Arc::clone(self);
        std::thread::spawn(move || {
            std::thread::sleep(grace);
            for id in &ids {
                let is_overdue =
                    this.state.lock().open.get(id).is_some_and(|open| open.is_in_grace_period);
                if is_overdue {
                    this.fail(id, &problem, Outcome::Unknown);
                }
            }
        });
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
            Purpose::Call { call, permit, .. } => {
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
    fn resolve<T>(&self, id: &Id, handle: impl FnOnce(Purpose) -> T) -> Option<T> {
        let handled = handle(self.begin_closing(id)?.purpose);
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
        self.request_closed.notify_all();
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
