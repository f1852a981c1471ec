//! A tool call's way through the gate. Only a [`Permit`] gets it to the server.

use std::sync::Arc;
use std::thread::Scope;

use ep_client::internal::consume_if_approved;
use ep_client::{Action, Code, Error, Permit, RequestView, Status};
use ep_core::{Json, object};

use super::Proxy;
use super::exchanges::Purpose;
use crate::downstream::ToolCall;
use crate::message::{Fault, notification};
use crate::waiting::Waited;

/// What the gate says of a call, for now.
enum Admission {
    Granted(Box<Permit>),
    /// People must sign the call.
    Held(Box<RequestView>),
    /// People must accept the tool's new definition first.
    Changed(Box<RequestView>),
}

impl Proxy {
    /// A held call goes to a thread of its own, and so holds up no other.
    pub(super) fn take_call<'a>(&'a self, call: ToolCall, threads: &'a Scope<'a, '_>) {
        let action = self.catalogue.server().action(call.name());
        let action =
            action.and_then(|name| Action::from_json(name.as_str(), call.arguments().into()));
        let action = match action {
            Ok(action) => action,
            Err(error) => return refuse(call, &error.into()),
        };
        let is_unchanged = || {
            let loaded = self.catalogue.load(&self.exchanges, &*self.link, &call.message);
            matches!(loaded.and_then(|()| self.catalogue.change_of(call.name())), Ok(None))
        };
        match self.runs.continued_by(&call, &action, is_unchanged) {
            Ok(Some(permit)) => return self.forward(call, permit),
            Ok(None) => {}
            Err(error) => return refuse_answer(call, &error),
        }
        match self.admit(&call, &action) {
            Ok(Admission::Granted(permit)) => self.start(call, *permit),
            Ok(held) => drop(threads.spawn(move || self.hold(call, &action, held))),
            Err(error) => refuse(call, &error),
        }
    }

    fn admit(&self, call: &ToolCall, action: &Action) -> Result<Admission, Error> {
        self.catalogue.load(&self.exchanges, &*self.link, &call.message)?;
        if let Some(definition) = self.catalogue.change_of(call.name())? {
            let proposal = self.catalogue.propose(action.name().clone(), definition)?;
            // Reading it again has the pages served.
            return Ok(Admission::Changed(self.ep.get(&proposal.id)?.into()));
        }
        if self.catalogue.take_news() && !call.message.is_stateless() {
            self.downstream.send(&notification("notifications/tools/list_changed", object! {}));
        }
        if call.is_cancelled() {
            return Err(Code::Cancelled.because("the client cancelled the call").into());
        }
        let mut asked = self.ep.call().permit(action);
        // A client that starts afresh will not answer the server's question from before.
        if matches!(&asked, Err(Error::Denied { refusal, .. }) if refusal.code == Code::InProgress)
            && self.runs.abandon_question(action)
        {
            asked = self.ep.call().permit(action);
        }
        admission(asked)
    }

    fn hold(&self, call: ToolCall, action: &Action, mut admission: Admission) {
        loop {
            let (request, is_a_change) = match admission {
                Admission::Granted(permit) => return self.start(call, *permit),
                Admission::Held(request) => (request, false),
                Admission::Changed(request) => (request, true),
            };
            let unsigned = request.clone();
            let waited = call.wait_for_people(&self.ep, *request, self.longest_wait, false);
            let next = match waited.and_then(|waited| self.reload_after(waited, &call)) {
                Ok(Waited::ForRetry(result)) => return call.answer(result),
                Ok(Waited::Until(request)) if request.status == Status::Pending => {
                    return pending(call, &request, is_a_change);
                }
                Ok(Waited::Until(_)) if call.is_cancelled() || self.downstream.has_left() => return,
                Ok(Waited::Until(_)) if call.is_overdue(self.longest_wait) => {
                    return pending(call, &unsigned, is_a_change);
                }
                Ok(Waited::Until(request))
                    if is_a_change && request.status == Status::Succeeded =>
                {
                    self.admit(&call, action)
                }
                Ok(Waited::Until(request)) => self.resume(&call, *request, action),
                Err(error) => Err(error),
            };
            admission = match next {
                Ok(next) => next,
                Err(error) => return refuse(call, &error),
            };
        }
    }

    /// The tool may have changed while people read the call, and listing it again takes time.
    fn reload_after(&self, waited: Waited, call: &ToolCall) -> Result<Waited, Error> {
        if matches!(&waited, Waited::Until(request) if request.status != Status::Pending) {
            self.catalogue.load(&self.exchanges, &*self.link, &call.message)?;
        }
        Ok(waited)
    }

    fn resume(
        &self,
        call: &ToolCall,
        request: RequestView,
        action: &Action,
    ) -> Result<Admission, Error> {
        if request.status == Status::Approved && self.catalogue.change_of(call.name())?.is_some() {
            return self.admit(call, action);
        }
        admission(consume_if_approved(&self.ep, request, action))
    }

    /// A new run takes no state from an earlier one, since nobody has signed that.
    fn start(&self, mut call: ToolCall, permit: Permit) {
        const STATE: [&str; 2] = ["inputResponses", "requestState"];
        if STATE.iter().any(|name| call.message.params().member(name).is_some()) {
            call.message = call.message.without_params(&STATE);
        }
        self.forward(call, permit);
    }

    fn forward(&self, call: ToolCall, permit: Permit) {
        let (schema, message) = (self.catalogue.schema_of(call.name()), call.message.clone());
        let id = call.id.clone();
        if self.exchanges.expect(id, Purpose::Call(Arc::clone(&self.runs), call, permit.into())) {
            self.link.send(&message, schema.as_deref());
        }
    }
}

fn admission(asked: Result<Permit, Error>) -> Result<Admission, Error> {
    match asked {
        Ok(permit) => Ok(Admission::Granted(permit.into())),
        Err(Error::Pending(request)) => Ok(Admission::Held(request)),
        Err(error) => Err(error),
    }
}

fn pending(call: ToolCall, request: &RequestView, is_a_change: bool) {
    let why = match is_a_change {
        true => {
            "This tool has changed since it was first seen, and a person must accept that first. "
        }
        false => "",
    };
    let facts =
        object! { "code": "pending", "request_id": &request.id, "url": request.url.as_ref() };
    withhold(call, format!("PENDING, and NOT executed. {why}{request}"), facts);
}

fn refuse(call: ToolCall, error: &Error) {
    let lead =
        if matches!(error, Error::AlreadyDone { .. }) { "Not run again" } else { "NOT executed" };
    withhold(call, format!("{lead}: {error}"), facts_of(error));
}

/// The run has begun, so nobody can say that it had no effect.
fn refuse_answer(call: ToolCall, error: &Error) {
    let text = format!("NOT continued, and the server did not get this answer: {error}");
    withhold(call, text, facts_of(error));
}

fn facts_of(error: &Error) -> ep_core::base::json::Object {
    object! { "code": error.code() }.with_some("request_id", error.request_id())
}

/// The facts are not structured content, which a client would check against the tool's own schema.
fn withhold(call: ToolCall, text: String, facts: ep_core::base::json::Object) {
    let text = ep_core::base::visible::Escaped(&text).to_string();
    // A client that asked for a task can read only a task, or an error.
    if call.message.params().member("task").is_some() {
        let refusal = Fault::Internal.response(Some(&call.id), &text);
        return call.answer_with(&refusal);
    }
    let content = Json::from_iter([object! { "text": text, "type": "text" }]);
    call.answer(
        object! { "_meta": object! { "ep/gate": facts }, "content": content, "isError": true },
    );
}
