//! Handles the server's output that is not a message: logs, echoes and garbled answers.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use ep_client::Outcome;
use ep_core::Json;

use super::{InFlight, Purpose, State};
use crate::frame::MAX_BYTES;
use crate::log;
use crate::message::{Id, Message, Outline};
use crate::proxy::envelope::{SharedLine, is_damaged, response_beside_text};

/// The most stray lines that are logged. A client may not read standard error, and a full pipe would
/// block the thread that reads the server.
const MAX_STRAY_LINES: u64 = 100;
/// How long a request waits for its answer after a line that may have been that answer.
const AMBIGUOUS_ANSWER_TIMEOUT: Duration = Duration::from_secs(15);

impl InFlight {
    /// Handles a line that cannot be parsed. If it is recognisably the response to one request,
    /// that request fails.
    pub(super) fn receive_unreadable(self: &Arc<Self>, bytes: &[u8], problem: &str) {
        let beside = "has an answer beside other text, as when a log has no line break";
        match response_beside_text(bytes) {
            Some(SharedLine::Answer(id)) => self.receive_ambiguous(id, bytes, beside),
            Some(SharedLine::Quote) => self.log_stray_line(bytes, beside),
            None => {
                let outline = Outline::of(bytes);
                let id = if outline.is_response() && (outline.has_version || is_damaged(bytes)) {
                    outline.id
                } else {
                    None
                };
                self.fail_garbled(id, bytes, problem);
            }
        }
    }

    /// Handles a line that most likely has the answer to the request `id`, behind other text.
    ///
    /// It is never taken for the answer. But if it was, no other will come, so the request fails
    /// unless the server soon answers it or reports progress on it.
    fn receive_ambiguous(self: &Arc<Self>, id: Id, bytes: &[u8], problem: &'static str) {
        self.log_stray_line(bytes, problem);
        let now = Instant::now();
        match self.state.lock().open.get_mut(&id) {
            Some(open) if open.ambiguous_answer_at.is_none() => {
                open.ambiguous_answer_at = Some(now)
            }
            _ => return,
        }
        let this = Arc::clone(self);
        std::thread::spawn(move || {
            let is_unsettled = |state: &mut State| {
                state.open.get(&id).is_some_and(|open| open.ambiguous_answer_at == Some(now))
            };
            let timeout = AMBIGUOUS_ANSWER_TIMEOUT;
            let waited = this.changed.wait_while_for(&mut this.state.lock(), is_unsettled, timeout);
            if waited.timed_out() {
                let problem = format!(
                    "the server sent a line that {problem}, and no other answer followed. It must \
                     write its logs to standard error"
                );
                this.fail(&id, &problem, Outcome::Unknown);
            }
        });
    }

    /// Records a `response` of the client's that is about to be sent. Each side numbers its own
    /// requests, so a server that logs its input would seem to answer the call that has that id.
    pub(in crate::proxy) fn expect_echo(&self, response: &Message) {
        let Some(id) = response.id() else { return };
        if let Some(open) = self.state.lock().open.get_mut(&id)
            && matches!(open.purpose, Purpose::Call { .. })
        {
            open.echo = Some(response.json().clone());
        }
    }

    /// Whether `text`, a response to `id`, repeats one that the server was sent.
    pub(super) fn is_echo(&self, id: &Id, text: &str) -> bool {
        let echo = self.state.lock().open.get(id).and_then(|open| open.echo.clone());
        echo.is_some_and(|echo| Json::parse(text).is_ok_and(|json| json == echo))
    }

    /// Handles the `start` of a line that is too long. Many servers write a response's id last, so
    /// a response with none is taken for that of the only open request, if there is just one.
    pub(super) fn receive_oversized(&self, start: &[u8]) {
        let only_open_request = || {
            let state = self.state.lock();
            let mut waiting = state
                .open
                .iter()
                .filter(|(_, open)| !matches!(open.purpose, Purpose::Subscription));
            match (waiting.next(), waiting.next()) {
                (Some((id, _)), None) => Some(id.clone()),
                _ => None,
            }
        };
        let outline = Outline::of(start);
        let id = if outline.is_response() { outline.id.or_else(only_open_request) } else { None };
        self.fail_garbled(id, start, &format!("is over {MAX_BYTES} bytes"));
    }

    /// Logs a line, and fails the request `id` that it was meant to answer, if any.
    fn fail_garbled(&self, id: Option<Id>, bytes: &[u8], problem: &str) {
        self.log_stray_line(bytes, problem);
        if let Some(id) = id {
            self.fail(&id, &format!("the server sent a line that {problem}"), Outcome::Unknown);
        }
    }

    pub(super) fn log_stray_line(&self, bytes: &[u8], problem: &str) {
        if self.hides_stray_output.load(Ordering::Relaxed) {
            return;
        }
        match self.stray_lines.fetch_add(1, Ordering::Relaxed) {
            ..MAX_STRAY_LINES => {
                let start = String::from_utf8_lossy(bytes.get(..80).unwrap_or(bytes));
                log(format_args!("the server sent a line that {problem}: {}", start.trim()));
            }
            MAX_STRAY_LINES => log("the server's further stray lines are not logged"),
            _ => {}
        }
    }
}
