//! Takes a tool call through the gate. It is forwarded to the server only with a [`Permit`].

use std::collections::HashSet;
use std::sync::Arc;
use std::thread::Scope;

use ep_client::internal::{Tags, consume_if_approved, tagged_call};
use ep_client::{Action, Code, Error, Permit, RequestView, Status};
use ep_core::base::json::Object;
use ep_core::{Json, Remark, object};

use super::Proxy;
use super::connection::{CallContext, SessionNumber};
use super::in_flight::Purpose;
use crate::downstream::ToolCall;
use crate::message::{ErrorCode, fold_case, notification};
use crate::signoff::WaitResult;

/// The gate's current decision on a call that it has not refused.
enum Admission {
    /// The call may be sent in this session, whose tools have been checked.
    Granted(Box<Permit>, SessionNumber),
    /// The call needs signatures.
    NeedsSignature(Box<RequestView>),
    /// The tool's definition has changed, and this request to accept the change needs a signature
    /// first.
    ToolChanged(Box<RequestView>),
}

impl Proxy {
    /// Forwards or refuses a call. One that must wait for a signature gets a thread of its own, so
    /// that it delays no other call.
    pub(super) fn handle_call<'a>(&'a self, call: ToolCall, threads: &'a Scope<'a, '_>) {
        let action = self.catalogue.server().action(call.name());
        let action =
            action.and_then(|name| Action::from_json(name.as_str(), call.arguments().into()));
        let action = match action {
            Ok(action) => action,
            Err(error) => return refuse(call, &error.into()),
        };
        let unchanged_in = || {
            let session = self.load_tools(&call).ok()?;
            matches!(self.catalogue.unaccepted_change(call.name()), Ok(None)).then_some(session)
        };
        match self.runs.take_continued_run(&call, &action, unchanged_in) {
            Ok(Some((permit, session))) => return self.forward(call, permit, session, true),
            Ok(None) => {}
            Err(error) => return refuse_continuation(call, &error),
        }
        match self.admit(&call, &action) {
            Ok(Admission::Granted(permit, session)) => self.start(call, *permit, session),
            Ok(waiting) => {
                threads.spawn(move || self.wait_and_forward(call, &action, waiting));
            }
            Err(error) => refuse(call, &error),
        }
    }

    /// Checks that the tool's definition is accepted, and then asks the gate for a permit.
    fn admit(&self, call: &ToolCall, action: &Action) -> Result<Admission, Error> {
        let session = self.load_tools(call)?;
        if let Some(definition) = self.catalogue.unaccepted_change(call.name())? {
            let proposal = self.catalogue.propose(action.name().clone(), definition)?;
            // Reading a pending request makes an embedded gate start serving its approval page.
            return Ok(Admission::ToolChanged(self.ep.get(&proposal.id)?.into()));
        }
        if self.catalogue.take_client_list_stale() && !call.message.is_stateless() {
            self.downstream.send(&notification("notifications/tools/list_changed", object! {}));
        }
        if call.is_cancelled() {
            return Err(Code::Cancelled.because("the client cancelled the call").into());
        }
        let mut tags = Tags::default();
        if has_case_collision(action.args()) {
            // Some servers ignore case, and would use a value that the policy has not read.
            let reason = "two names in its arguments differ only in case";
            tags.signoff_reason = Some(Remark::try_from(reason.to_owned())?);
        }
        let ask = || tagged_call(&self.ep, tags.clone()).permit(action);
        let mut decision = ask();
        // The action may be in progress only because an earlier run of it is waiting for the
        // client's input. A client that starts the call again will never send that input, so end
        // that run and ask again.
        if matches!(&decision, Err(Error::Denied { refusal, .. }) if refusal.code == Code::InProgress)
            && self.runs.abandon_run_awaiting_input(action)
        {
            decision = ask();
        }
        to_admission(decision, session)
    }

    fn load_tools(&self, call: &ToolCall) -> Result<SessionNumber, Error> {
        self.catalogue.load(&self.in_flight, &*self.connection, &call.message)
    }

    /// Waits for signatures, and then forwards the call, refuses it, or answers that it is pending.
    /// It may wait twice: for a changed definition to be accepted, and for the call itself.
    fn wait_and_forward(&self, call: ToolCall, action: &Action, mut admission: Admission) {
        loop {
            let (request, is_tool_change) = match admission {
                Admission::Granted(permit, session) => return self.start(call, *permit, session),
                Admission::NeedsSignature(request) => (request, false),
                Admission::ToolChanged(request) => (request, true),
            };
            if self.connection.can_expire() {
                // A session can end while a person decides. Listing the tools again renews it
                // before the signature is spent on a call that the server would turn away.
                self.catalogue.invalidate();
            }
            let as_pending = request.clone();
            let waited = call.wait_for_signoff(&self.ep, *request, self.longest_wait, false);
            let next = match waited.and_then(|waited| self.reload_tools_if_decided(waited, &call)) {
                Ok(WaitResult::InputRequired(result)) => return call.answer(result),
                Ok(WaitResult::Request(request)) if request.status == Status::Pending => {
                    return answer_pending(call, &request, is_tool_change);
                }
                Ok(WaitResult::Request(_))
                    if call.is_cancelled() || self.downstream.has_disconnected() =>
                {
                    return;
                }
                // The client may have given up, so leave the decision for its next call.
                Ok(WaitResult::Request(_)) if call.is_overdue(self.longest_wait) => {
                    return answer_pending(call, &as_pending, is_tool_change);
                }
                Ok(WaitResult::Request(request))
                    if is_tool_change && request.status == Status::Succeeded =>
                {
                    self.admit(&call, action)
                }
                Ok(WaitResult::Request(request)) => self.resume(&call, *request, action),
                Err(error) => Err(error),
            };
            admission = match next {
                Ok(next) => next,
                Err(error) => return refuse(call, &error),
            };
        }
    }

    /// Brings the tool list up to date once a request is decided, since the tool may have changed
    /// during the wait. This can be slow, so it comes before the check that the call is overdue.
    fn reload_tools_if_decided(
        &self,
        waited: WaitResult,
        call: &ToolCall,
    ) -> Result<WaitResult, Error> {
        if matches!(&waited, WaitResult::Request(request) if request.status != Status::Pending) {
            self.load_tools(call)?;
        }
        Ok(waited)
    }

    /// Consumes a decided request, unless the tool's definition changed during the wait.
    fn resume(
        &self,
        call: &ToolCall,
        request: RequestView,
        action: &Action,
    ) -> Result<Admission, Error> {
        let session = self.load_tools(call)?;
        if request.status == Status::Approved
            && self.catalogue.unaccepted_change(call.name())?.is_some()
        {
            return self.admit(call, action);
        }
        to_admission(consume_if_approved(&self.ep, request, action), session)
    }

    /// Starts a new run. Any `inputResponses` and `requestState` are removed first: they belong to
    /// an earlier run, and the gate has not checked them.
    fn start(&self, mut call: ToolCall, permit: Permit, session: SessionNumber) {
        const RUN_STATE: [&str; 2] = ["inputResponses", "requestState"];
        if RUN_STATE.iter().any(|name| call.message.params().member(name).is_some()) {
            call.message = call.message.without_params(&RUN_STATE);
        }
        self.forward(call, permit, session, false);
    }

    fn forward(
        &self,
        call: ToolCall,
        permit: Permit,
        checked_in: SessionNumber,
        is_continuation: bool,
    ) {
        let context = CallContext { checked_in, schema: self.catalogue.schema_of(call.name()) };
        let message = call.message.clone();
        let id = call.id.clone();
        let runs = Arc::clone(&self.runs);
        let purpose = Purpose::Call { runs, call, permit: permit.into(), is_continuation };
        if self.in_flight.register(id, purpose) {
            self.connection.send(&message, Some(&context));
        }
    }
}

/// Whether any object in `json` has two member names that differ only in case.
fn has_case_collision(json: &Json) -> bool {
    let mut seen = HashSet::new();
    json.members().any(|(name, value)| !seen.insert(fold_case(name)) || has_case_collision(value))
        || json.items().iter().any(has_case_collision)
}

fn to_admission(
    decision: Result<Permit, Error>,
    session: SessionNumber,
) -> Result<Admission, Error> {
    match decision {
        Ok(permit) => Ok(Admission::Granted(permit.into(), session)),
        Err(Error::Pending(request)) => Ok(Admission::NeedsSignature(request)),
        Err(error) => Err(error),
    }
}

fn answer_pending(call: ToolCall, request: &RequestView, is_tool_change: bool) {
    let why = if is_tool_change {
        "This tool has changed since it was first seen, and a person must accept that \
         first. "
    } else {
        ""
    };
    let details =
        object! { "code": "pending", "request_id": &request.id, "url": request.url.as_ref() };
    answer_with_error(call, format!("PENDING, and NOT executed. {why}{request}"), details);
}

fn refuse(call: ToolCall, error: &Error) {
    let prefix =
        if matches!(error, Error::AlreadyDone { .. }) { "Not run again" } else { "NOT executed" };
    answer_with_error(call, format!("{prefix}: {error}"), error_details(error));
}

/// Refuses to continue a run. The text does not say "NOT executed", because the run has begun and
/// may have had an effect.
fn refuse_continuation(call: ToolCall, error: &Error) {
    let text = format!("NOT continued, and the server did not get this answer: {error}");
    answer_with_error(call, text, error_details(error));
}

fn error_details(error: &Error) -> Object {
    object! { "code": error.code() }.with_some("request_id", error.request_id())
}

/// Answers a call that is not forwarded with an error result.
///
/// The details go in `_meta`. As structured content, a client would validate them against the
/// tool's own output schema.
fn answer_with_error(call: ToolCall, text: String, details: Object) {
    let text = ep_core::base::visible::Escaped(&text).to_string();
    // A client that asked for a task can read only a task, or an error.
    if call.message.params().member("task").is_some() {
        let refusal = ErrorCode::Internal.response(Some(&call.id), &text);
        return call.answer_with(&refusal);
    }
    let content = Json::from_iter([object! { "text": text, "type": "text" }]);
    call.answer(
        object! { "_meta": object! { "ep/gate": details }, "content": content, "isError": true },
    );
}
