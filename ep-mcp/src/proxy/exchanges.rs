//! The requests that the server has yet to answer. Each gets one answer: the server's, or an error.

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

use super::catalogue::Catalogue;
use super::link::Link;
use super::listing::with_pinned_tools;
use super::runs::{Run, Runs, report};
use crate::downstream::{Downstream, ToolCall};
use crate::framing::{Frame, MAX_BYTES};
use crate::message::{Fault, Id, Message, id_in};
use crate::tell;

/// A line that cannot be read may have been an answer. Those who were waiting get this long for a real one.
const GRACE: Duration = Duration::from_secs(5);
/// Before its first message, such a line is more likely a launcher's.
const GRACE_AT_FIRST: Duration = Duration::from_secs(30);

pub(super) struct Exchanges {
    /// Absent if only we are asking.
    downstream: Option<Arc<Downstream>>,
    catalogue: Option<Arc<Catalogue>>,
    state: Mutex<State>,
    is_settled: Condvar,
    serial: AtomicU64,
    has_spoken: AtomicBool,
    /// Whether it has printed words that were no answer, so that more of them raise no doubt.
    is_chatty: AtomicBool,
    /// Whether its stray lines are kept out of the log.
    pub(super) is_discreet: AtomicBool,
    /// With no client, the server's own requests are answered on this.
    pub(super) replies_on: OnceLock<Weak<dyn Link>>,
    end: mpsc::Sender<Result<(), String>>,
}

#[derive(Default)]
struct State {
    open: HashMap<Id, Open>,
    /// Those that have left `open`, and are still being answered.
    closing: usize,
    /// Why no more can be asked.
    is_closed_because: Option<String>,
}

struct Open {
    purpose: Purpose,
    is_doubted: bool,
}

pub(super) enum Purpose {
    Call(Arc<Runs>, ToolCall, Box<Permit>),
    /// A question about this task, and whether it asks for the result.
    Task(Arc<Runs>, String, bool),
    Listing,
    /// It is not meant to end.
    Listening,
    Own(mpsc::Sender<Result<String, Refused>>),
    Other,
}

/// Why a request of our own has no result, with the server's error code if it gave one.
pub(super) type Refused = (Option<i64>, String);

/// It is passed on as it came, so only this much of it is read.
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

impl Exchanges {
    pub(super) fn new(
        proxied: Option<(Arc<Downstream>, Arc<Catalogue>)>,
        end: mpsc::Sender<Result<(), String>>,
    ) -> Arc<Self> {
        let (downstream, catalogue) = proxied.unzip();
        let (state, is_settled, serial, has_spoken, is_chatty, is_discreet, replies_on) =
            Default::default();
        Arc::new(Self {
            downstream,
            catalogue,
            state,
            is_settled,
            serial,
            has_spoken,
            is_chatty,
            is_discreet,
            replies_on,
            end,
        })
    }

    /// Says whether the request may be sent. If not, it has been answered.
    pub(super) fn expect(&self, id: Id, purpose: Purpose) -> bool {
        let mut state = self.state.lock();
        let problem = match (&state.is_closed_because, &purpose) {
            (Some(why), _) => why.clone(),
            (_, Purpose::Call(_, call, _)) if call.is_cancelled() => "it was cancelled".to_owned(),
            _ if state.open.contains_key(&id) => "another request has this id".to_owned(),
            _ => return state.open.insert(id, Open { purpose, is_doubted: false }).is_none(),
        };
        drop(state);
        self.answer_with_error(&id, purpose, &problem, Outcome::NotExecuted);
        false
    }

    /// A request of our own, which the client never sees.
    pub(super) fn ask(
        &self,
        link: &dyn Link,
        method: &str,
        params: &Object,
        deadline: Instant,
    ) -> Result<String, Refused> {
        let (id, (reply, replied)) =
            (Id::own(self.serial.fetch_add(1, Ordering::Relaxed)), mpsc::channel());
        if let Some(request) = Message::own(id.request(method, params))
            && self.expect(id.clone(), Purpose::Own(reply))
        {
            link.send(&request, None);
        }
        let reply = replied.recv_timeout(deadline.saturating_duration_since(Instant::now()));
        self.forget(&id);
        reply.unwrap_or_else(|_| Err((None, format!("the server did not answer {method} in time"))))
    }

    /// Stops waiting, which leaves a call's outcome unknown. Says whether it was open.
    pub(super) fn forget(&self, id: &Id) -> bool {
        self.settle(id, drop).is_some()
    }

    pub(super) fn outdate_the_tools(&self) {
        self.catalogue.iter().for_each(|catalogue| catalogue.outdate());
    }

    pub(super) fn is_open(&self, id: &Id) -> bool {
        self.state.lock().open.contains_key(id)
    }

    /// The runs whose calls the server is working on.
    pub(super) fn open_runs(&self) -> Vec<Run> {
        let state = self.state.lock();
        let permits = state.open.values().filter_map(|open| match &open.purpose {
            Purpose::Call(_, _, permit) => Some(Run::of(permit)),
            _ => None,
        });
        permits.collect()
    }

    /// Takes in one message of the server's.
    pub(super) fn hear(self: &Arc<Self>, frame: Frame) {
        let text = match frame {
            Frame::Whole(bytes) => String::from_utf8(bytes)
                .map_err(|error| (error.into_bytes(), "is not UTF-8".to_owned())),
            Frame::Oversized(start) => Err((start, format!("is over {MAX_BYTES} bytes"))),
        };
        let text = match text {
            Ok(text) => text,
            Err((bytes, problem)) => return self.doubt(&bytes, &problem),
        };
        let envelope = Some(&text).filter(|text| text.trim_start().starts_with('{'));
        let Some(Envelope { id, method, result, error }) =
            envelope.and_then(|text| serde_json::from_str(text).ok())
        else {
            return self.doubt(text.as_bytes(), "is no JSON-RPC message");
        };
        self.has_spoken.store(true, Ordering::Relaxed);
        match (method, id.and_then(|Exact(id)| Id::of(&id))) {
            // A client could take it for an answer, which would then have passed unseen.
            (Some(_), _) if result.or(error).is_some() => {
                self.doubt(text.as_bytes(), "is both a request and an answer")
            }
            (Some(_), Some(id)) if id.is_own() => {
                tell("the server's request has an id that is kept for ours")
            }
            (Some(method), Some(id)) if self.downstream.is_none() => self.reply(&method, &id),
            (Some(method), _) => {
                if method == "notifications/tools/list_changed" {
                    self.outdate_the_tools();
                }
                self.pass_on(&text);
            }
            (None, Some(id)) => self.hear_answer(id, text.clone()),
            (None, None) => {
                self.pass_on(&text);
                self.doubt(text.as_bytes(), "answers no request");
            }
        }
    }

    /// The request `id` will get no answer. `outcome` is for if it is a call.
    pub(super) fn fail(&self, id: &Id, problem: &str, outcome: Outcome) {
        self.settle(id, |purpose| self.answer_with_error(id, purpose, problem, outcome));
    }

    /// No request will be answered any more.
    pub(super) fn close(&self, problem: &str) {
        let mut state = self.state.lock();
        state.is_closed_because.get_or_insert_with(|| problem.to_owned());
        let ids = Vec::from_iter(state.open.keys().cloned());
        drop(state);
        ids.iter().for_each(|id| self.fail(id, problem, Outcome::Unknown));
        let _ = self.end.send(Err(problem.to_owned()));
    }

    pub(super) fn wait_for_all(&self, patience: Duration) {
        let is_busy = |state: &mut State| {
            state.closing > 0
                || state.open.values().any(|open| !matches!(open.purpose, Purpose::Listening))
        };
        self.is_settled.wait_while_for(&mut self.state.lock(), is_busy, patience);
    }

    /// An answer to nothing that was sent is dropped, so the server cannot answer for a held call.
    fn hear_answer(self: &Arc<Self>, id: Id, text: String) {
        let is_slow = |open: &Open| {
            matches!(open.purpose, Purpose::Call(..) | Purpose::Listing)
                && self.catalogue.as_ref().is_some_and(|catalogue| !catalogue.is_local())
        };
        let Some(open) = self.take(&id) else { return };
        self.is_chatty.fetch_or(open.is_doubted, Ordering::Relaxed);
        let (this, takes_a_thread) = (Arc::clone(self), is_slow(&open));
        let conclude = move || {
            this.conclude(open.purpose, &text);
            this.finish();
        };
        if takes_a_thread { drop(std::thread::spawn(conclude)) } else { conclude() }
    }

    /// The outcome is recorded first, or the client's next call could find this one still running.
    /// A run that holds up no other need not keep its answer waiting for the disk.
    fn conclude(&self, purpose: Purpose, text: &str) {
        let Ok(Envelope { result, error, .. }) = serde_json::from_str(text) else { return };
        let result = result.filter(|_| error.is_none());
        match purpose {
            Purpose::Call(runs, call, permit) => {
                let (is_repeatable, ending) =
                    (permit.request().is_repeatable, runs.hear_of_call(*permit, result));
                let record = |ending: Option<(Permit, Outcome)>| {
                    ending.into_iter().for_each(|(permit, outcome)| report(permit, outcome))
                };
                let (before, after) = if is_repeatable { (None, ending) } else { (ending, None) };
                record(before);
                call.answer_with(text);
                return record(after);
            }
            Purpose::Own(reply) => return drop(reply.send(own_answer(result, error))),
            Purpose::Task(runs, task, is_its_result) => {
                runs.hear_of_task(task, is_its_result, result)
            }
            Purpose::Listing => {
                let Some(catalogue) = result.and(self.catalogue.as_ref()) else {
                    return self.pass_on(text);
                };
                let response = with_pinned_tools(text, catalogue).unwrap_or_else(|error| {
                    let problem = format!("the server's list of tools cannot be checked: {error}");
                    let id = id_in(text.as_bytes()).map(|(id, _)| id);
                    Fault::Internal.response(id.as_ref(), &problem)
                });
                return self.pass_on(&response);
            }
            Purpose::Listening | Purpose::Other => {}
        }
        self.pass_on(text);
    }

    fn doubt(self: &Arc<Self>, bytes: &[u8], problem: &str) {
        let problem = format!("the server sent a line that {problem}");
        if !self.is_discreet.load(Ordering::Relaxed) {
            tell(format_args!(
                "{problem}: {}",
                String::from_utf8_lossy(bytes.get(..80).unwrap_or(bytes)).trim()
            ));
        }
        if let Some((id, false)) = id_in(bytes) {
            return self.fail(&id, &problem, Outcome::Unknown);
        }
        let mut state = self.state.lock();
        let is_words = !bytes.contains(&b'{');
        if is_words && self.is_chatty.fetch_or(state.open.is_empty(), Ordering::Relaxed) {
            return;
        }
        let newly = state.open.iter_mut().filter_map(|(id, open)| {
            let is_news = !matches!(open.purpose, Purpose::Listening)
                && !std::mem::replace(&mut open.is_doubted, true);
            is_news.then(|| id.clone())
        });
        let (ids, this) = (Vec::from_iter(newly), Arc::clone(self));
        if !ids.is_empty() {
            let grace =
                if self.has_spoken.load(Ordering::Relaxed) { GRACE } else { GRACE_AT_FIRST };
            std::thread::spawn(move || {
                std::thread::sleep(grace);
                let is_still_doubted =
                    |id: &&Id| this.state.lock().open.get(id).is_some_and(|open| open.is_doubted);
                ids.iter()
                    .filter(is_still_doubted)
                    .for_each(|id| this.fail(id, &problem, Outcome::Unknown));
            });
        }
    }

    fn reply(&self, method: &str, id: &Id) {
        let reply = match method {
            "ping" => id.result(&object! {}),
            _ => Fault::MethodNotFound.response(Some(id), "it is only listing the tools"),
        };
        if let Some((link, reply)) =
            self.replies_on.get().and_then(Weak::upgrade).zip(Message::own(reply))
        {
            link.send(&reply, None);
        }
    }

    fn answer_with_error(&self, id: &Id, purpose: Purpose, problem: &str, outcome: Outcome) {
        match purpose {
            Purpose::Call(_, call, permit) => {
                report(*permit, outcome);
                let meaning = match outcome {
                    Outcome::NotExecuted => "The call was NOT executed",
                    _ => "The call may have taken effect, so a person must decide on a retry",
                };
                call.answer_with(
                    &Fault::Internal.response(Some(id), &format!("{problem}. {meaning}")),
                );
            }
            Purpose::Own(reply) => drop(reply.send(Err((None, problem.to_owned())))),
            _ => self.pass_on(&Fault::Internal.response(Some(id), problem)),
        }
    }

    fn settle<T>(&self, id: &Id, how: impl FnOnce(Purpose) -> T) -> Option<T> {
        let settled = how(self.take(id)?.purpose);
        self.finish();
        Some(settled)
    }

    fn take(&self, id: &Id) -> Option<Open> {
        let mut state = self.state.lock();
        state.open.remove(id).inspect(|_| state.closing += 1)
    }

    fn finish(&self) {
        self.state.lock().closing -= 1;
        self.is_settled.notify_all();
    }

    fn pass_on(&self, text: &str) {
        self.downstream.iter().for_each(|downstream| downstream.send(text));
    }
}

fn own_answer(result: Option<&RawValue>, error: Option<&RawValue>) -> Result<String, Refused> {
    if let Some(result) = result {
        return Ok(result.get().to_owned());
    }
    let error: serde_json::Value =
        error.and_then(|error| serde_json::from_str(error.get()).ok()).unwrap_or_default();
    let (code, message) = (error.get("code"), error.get("message").unwrap_or(&error));
    Err((
        code.and_then(|code| code.as_i64()),
        format!("the server answered {:.300}", message.to_string()),
    ))
}
