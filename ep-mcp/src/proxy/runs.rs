//! Works out a run's outcome from the server's results, and tracks the runs that continue.

use ep_client::api::ContinueRun;
use ep_client::{Action, Client, Code, Error, Exact, Json, Outcome, Permit, RequestId};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::connection::SessionNumber;
use crate::downstream::ToolCall;
use crate::log;
use crate::permit_store::PermitStore;

const HEADER_MISMATCH: i64 = -32020;
const UNSUPPORTED_PROTOCOL_VERSION: i64 = -32022;
const URL_ELICITATION_REQUIRED: i64 = -32042;

/// The runs whose tool call has been answered, but which have not ended: the server has asked for
/// input, or has started a task.
pub(super) struct Runs {
    ep: Client,
    permits: PermitStore<Awaited>,
}

/// The request id and action by which the gate knows an open run.
pub(super) struct Run {
    id: RequestId,
    action: Action,
}

/// What a continuing run is waiting for.
#[derive(PartialEq)]
enum Awaited {
    /// The retry that answers an `input_required` result with this `requestState`.
    Retry(Option<String>),
    /// The end of the task with this id.
    Task(String),
}

/// The members that decide a run's outcome, in the result of a tool call or of a `tasks/*` request.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ResultSummary {
    is_error: Option<bool>,
    result_type: Option<String>,
    request_state: Option<String>,
    /// A newly started task, in MCP 2025-11-25.
    task: Option<Box<RawValue>>,
    task_id: Option<String>,
    status: Option<serde_json::Value>,
    /// The result of a finished task, in the tasks extension.
    result: Option<Box<RawValue>>,
}

/// A run that has ended, and whose outcome is still to be reported.
pub(super) struct EndedRun {
    pub(super) permit: Permit,
    pub(super) outcome: Outcome,
}

impl Runs {
    pub(super) fn new(ep: &Client) -> Self {
        Self { ep: ep.clone(), permits: PermitStore::new() }
    }

    /// Returns the permit of the run that `call` continues, or `None` if it is a new call.
    ///
    /// A call continues a run if it answers that run's `input_required` with the same action and
    /// `requestState`, and there is a session that the tool's definition is `unchanged_in`. The gate
    /// then decides again. If it refuses, the run ends as unknown. If it cannot decide, the run keeps
    /// waiting.
    pub(super) fn take_continued_run(
        &self,
        call: &ToolCall,
        action: &Action,
        unchanged_in: impl FnOnce() -> Option<SessionNumber>,
    ) -> Result<Option<(Permit, SessionNumber)>, Error> {
        let params = call.message.params();
        let retry = match (params.member("requestState"), params.member("inputResponses")) {
            (None, None) => return Ok(None),
            (None | Some(Json::Null), _) => Awaited::Retry(None),
            (Some(Json::String(state)), _) => Awaited::Retry(Some(state.to_string())),
            (Some(_), _) => return Ok(None),
        };
        let Some(session) = unchanged_in() else { return Ok(None) };
        let permit =
            self.permits.take(|awaited, permit| *awaited == retry && permit.action() == action);
        let Some(permit) = permit else { return Ok(None) };
        match self.check_continuation(Run::of(&permit), &responses_in(params)) {
            Ok(()) => Ok(Some((permit, session))),
            Err(Error::Denied { refusal, .. }) if refusal.code != Code::PolicyUnreadable => {
                Err(Error::Denied { refusal, request: Some(permit.request().id.clone()) })
            }
            Err(error) => {
                self.permits.insert(retry, permit);
                Err(error)
            }
        }
    }

    /// Asks the gate whether `run` may continue with the client's `responses` to the server's
    /// questions.
    pub(super) fn check_continuation(&self, run: Run, responses: &[&Json]) -> Result<(), Error> {
        // Only the response to an elicitation has an `action`. Its `content` is the filled-in form.
        let elicited = responses.iter().filter(|response| response.member("action").is_some());
        let forms = elicited.map(|response| response.get("content")).filter(|form| !form.is_null());
        let answers = forms.cloned().map(Exact).collect();
        self.ep.send(ContinueRun::new(run.id, run.action).answers(answers)).map(drop)
    }

    /// The runs that continue as tasks, selected by task id.
    pub(super) fn task_runs(&self, matches: impl Fn(&str) -> bool) -> Vec<Run> {
        self.permits.filter_map(|awaited, permit| match awaited {
            Awaited::Task(id) if matches(id) => Some(Run::of(permit)),
            _ => None,
        })
    }

    /// Ends, as unknown, a run of `action` that is waiting for the client's input. Returns whether
    /// there was one.
    pub(super) fn abandon_run_awaiting_input(&self, action: &Action) -> bool {
        let waits = |awaited: &Awaited, permit: &Permit| {
            matches!(awaited, Awaited::Retry(_)) && permit.action() == action
        };
        self.permits.take(waits).is_some()
    }

    pub(super) fn abandon_all(&self) {
        self.permits.abandon_all();
    }

    /// Interprets the server's response to a tool call. Returns the run if it has ended, and
    /// otherwise keeps its permit.
    ///
    /// `result` is `None` if the server sent a JSON-RPC error. The outcome is then `Failed` rather
    /// than `NotExecuted`, because the tool may already have had an effect.
    pub(super) fn on_call_response(
        &self,
        permit: Permit,
        result: Option<&RawValue>,
    ) -> Option<EndedRun> {
        let Some(summary) = result.and_then(ResultSummary::of) else {
            let outcome = if result.is_some() { Outcome::Unknown } else { Outcome::Failed };
            return Some(EndedRun { permit, outcome });
        };
        let result_type = summary.result_type.as_deref();
        let nested = summary.task.as_deref().and_then(ResultSummary::of);
        let task = match &nested {
            Some(task) if task.task_id.is_some() => Some(task),
            _ if result_type == Some("task") => Some(&summary),
            _ => None,
        };
        let ended = |permit, outcome| Some(EndedRun { permit, outcome });
        let awaited = match (task, result_type) {
            (Some(task), _) => match (task.outcome_of_task(), &task.task_id) {
                (None, Some(id)) => Awaited::Task(id.clone()),
                (outcome, _) => return ended(permit, outcome.unwrap_or(Outcome::Unknown)),
            },
            (None, Some("input_required")) => Awaited::Retry(summary.request_state),
            (None, None | Some("complete")) => return ended(permit, summary.outcome_of_call()),
            (None, Some(_)) => return ended(permit, Outcome::Unknown),
        };
        self.permits.insert(awaited, permit);
        None
    }

    /// Interprets the server's response to a `tasks/*` request, and reports the run's outcome if
    /// the task has ended.
    ///
    /// `asks_for_result` is true for `tasks/result`, whose response has the form of a tool call's.
    pub(super) fn on_task_response(
        &self,
        task: String,
        asks_for_result: bool,
        result: Option<&RawValue>,
    ) {
        let outcome = match (result.and_then(ResultSummary::of), asks_for_result) {
            (Some(summary), true) => Some(summary.outcome_of_call()),
            (Some(summary), false) => summary.outcome_of_task(),
            (None, true) => Some(Outcome::Failed),
            (None, false) => None,
        };
        let awaited = Awaited::Task(task);
        if let Some(outcome) = outcome
            && let Some(permit) = self.permits.take(|each, _| *each == awaited)
        {
            report(permit, outcome);
        }
    }
}

impl Run {
    pub(super) fn of(permit: &Permit) -> Self {
        Self { id: permit.request().id.clone(), action: permit.action().clone() }
    }
}

impl ResultSummary {
    fn of(result: &RawValue) -> Option<Self> {
        let text = result.get();
        if text.starts_with('{') { serde_json::from_str(text).ok() } else { None }
    }

    fn outcome_of_call(&self) -> Outcome {
        if self.is_error == Some(true) { Outcome::Failed } else { Outcome::Succeeded }
    }

    /// `None` while the task is still running.
    fn outcome_of_task(&self) -> Option<Outcome> {
        let of_call =
            |result| Self::of(result).map_or(Outcome::Unknown, |read| read.outcome_of_call());
        match self.status.as_ref()?.as_str()? {
            "completed" => Some(self.result.as_deref().map_or(Outcome::Succeeded, of_call)),
            "failed" => Some(Outcome::Failed),
            "cancelled" => Some(Outcome::Unknown),
            _ => None,
        }
    }
}

/// Whether `error` is one with which MCP has a server turn `call` away, for the client to send again.
///
/// Before MCP gave these codes a meaning, a server could use them for failures of its own. So each
/// counts only with the data that MCP gives it, or under a revision that defines it.
pub(super) fn asks_for_retry(error: &RawValue, call: &ToolCall) -> bool {
    let error: serde_json::Value = serde_json::from_str(error.get()).unwrap_or_default();
    let has_list = |place| error.pointer(place).is_some_and(serde_json::Value::is_array);
    match error.get("code").and_then(serde_json::Value::as_i64) {
        Some(HEADER_MISMATCH) => call.message.is_stateless(),
        Some(UNSUPPORTED_PROTOCOL_VERSION) => {
            call.message.is_stateless() || has_list("/data/supported")
        }
        Some(URL_ELICITATION_REQUIRED) => has_list("/data/elicitations"),
        _ => false,
    }
}

/// The `inputResponses` in the `params` of a retried call or of `tasks/update`.
pub(super) fn responses_in(params: &Json) -> Vec<&Json> {
    params.get("inputResponses").members().map(|(_, response)| response).collect()
}

/// Reports a run's outcome to the gate. A failure is only logged, so that the client still gets the
/// tool's result.
pub(super) fn report(permit: Permit, outcome: Outcome) {
    let id = permit.request().id.clone();
    if let Err(error) = permit.report(outcome, None) {
        log(format_args!(
            "the outcome of {id} was not recorded, and will count as unknown: {error}"
        ));
    }
}
