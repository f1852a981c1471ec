//! Checks the client's answers to a running tool's questions with the gate, and forwards them.
//!
//! An answer lets a run continue, so the gate decides again first. This file handles the answers
//! that arrive as a JSON-RPC response or as `tasks/update`. For those that arrive in a retried tool
//! call, see `Runs::take_continued_run`.

use ep_client::{Code, Error};

use super::Proxy;
use super::runs::responses_in;
use crate::message::{ErrorCode, Id, Message};

impl Proxy {
    /// Forwards the client's response to a request from the server. If the gate refuses, the server
    /// gets an error instead.
    ///
    /// The server's request does not say which run it belongs to, so every open run is checked.
    pub(super) fn forward_response(&self, response: &Message) {
        let result = response.result();
        // An error, or the empty response to a ping, gives a run no input and needs no check.
        let is_empty = result.members().next().is_none();
        let mut runs = self.in_flight.open_runs().into_iter().chain(self.runs.task_runs(|_| true));
        let checked = if is_empty {
            Ok(())
        } else {
            runs.try_for_each(|run| self.runs.check_continuation(run, &[result]))
        };
        let Err(error) = checked else { return self.send_response(response) };
        let problem = format!("the client's answer was withheld: {error}");
        crate::log(&problem);
        self.send_error(ErrorCode::Internal, response.id().as_ref(), &problem);
    }

    /// Answers the server's request `id` with an error, in the client's place.
    pub(super) fn send_error(&self, code: ErrorCode, id: Option<&Id>, problem: &str) {
        if let Some(error) = Message::internal(code.response(id, problem)) {
            self.send_response(&error);
        }
    }

    fn send_response(&self, response: &Message) {
        self.in_flight.expect_echo(response);
        self.connection.send(response, None);
    }

    /// Refuses a `tasks/update` unless its task was started through this proxy, and the gate lets
    /// that run continue.
    pub(super) fn check_task_update(&self, update: &Message) -> Result<(), Error> {
        let params = update.params();
        let run = self.runs.task_runs(|id| params.get("taskId").is(id)).pop().ok_or_else(|| {
            Code::NotFound.because("no call that is running through this proxy has that task")
        })?;
        self.runs.check_continuation(run, &responses_in(params))
    }
}
