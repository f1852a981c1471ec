//! What a server's answer says of a run: that it has ended, and how, or that it goes on.

use ep_client::api::ContinueRun;
use ep_client::{Action, Client, Code, Error, Exact, Json, Outcome, Permit, RequestId};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::downstream::ToolCall;
use crate::parked::Parked;
use crate::tell;

pub(super) struct Runs {
    ep: Client,
    parked: Parked<Awaited>,
}

/// A run that is going on, as the gate knows it.
pub(super) struct Run {
    id: RequestId,
    action: Action,
}

#[derive(PartialEq)]
enum Awaited {
    /// The retry that answers an `input_required` with this state.
    Answer(Option<String>),
    /// The end of the task with this id.
    Task(String),
}

/// All that bears on a run, in the result of a call or of a question about a task.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    is_error: Option<bool>,
    result_type: Option<String>,
    request_state: Option<String>,
    /// Where revision 2025-11-25 puts a new task.
    task: Option<Box<RawValue>>,
    task_id: Option<String>,
    status: Option<serde_json::Value>,
    /// Where the tasks extension puts a finished one's result.
    result: Option<Box<RawValue>>,
}

impl Runs {
    pub(super) fn new(ep: &Client) -> Self {
        Self { ep: ep.clone(), parked: Parked::new() }
    }

    /// The run whose `input_required` this call answers. It must be the same action, with the same state.
    /// A run that the gate stops ends as unknown. If the gate cannot decide, the run goes on waiting.
    pub(super) fn continued_by(
        &self,
        call: &ToolCall,
        action: &Action,
        is_unchanged: impl FnOnce() -> bool,
    ) -> Result<Option<Permit>, Error> {
        let params = call.message.params();
        let answer = match (params.member("requestState"), params.member("inputResponses")) {
            (None, None) => return Ok(None),
            (None | Some(Json::Null), _) => Awaited::Answer(None),
            (Some(Json::String(state)), _) => Awaited::Answer(Some(state.to_string())),
            (Some(_), _) => return Ok(None),
        };
        if !is_unchanged() {
            return Ok(None);
        }
        let permit =
            self.parked.take(|awaited, permit| *awaited == answer && permit.action() == action);
        let Some(permit) = permit else { return Ok(None) };
        match self.require_consent(Run::of(&permit), &responses_in(params)) {
            Ok(()) => Ok(Some(permit)),
            Err(Error::Denied { refusal, .. }) if refusal.code != Code::PolicyUnreadable => {
                Err(Error::Denied { refusal, request: Some(permit.request().id.clone()) })
            }
            Err(error) => {
                self.parked.park(answer, permit);
                Err(error)
            }
        }
    }

    /// Asks the gate whether `run` may be given the client's `responses` to the server's questions.
    pub(super) fn require_consent(&self, run: Run, responses: &[&Json]) -> Result<(), Error> {
        // Only an elicitation's result has an `action`, and its `content` is the form as it was filled in.
        let elicited = responses.iter().filter(|response| response.member("action").is_some());
        let forms = elicited.map(|response| response.get("content")).filter(|form| !form.is_null());
        let answers = forms.cloned().map(Exact).collect();
        self.ep.send(ContinueRun::new(run.id, run.action).answers(answers)).map(drop)
    }

    /// The runs that go on as tasks whose ids are `wanted`.
    pub(super) fn of_tasks(&self, wanted: impl Fn(&str) -> bool) -> Vec<Run> {
        self.parked.collect(|awaited, permit| {
            matches!(awaited, Awaited::Task(id) if wanted(id)).then(|| Run::of(permit))
        })
    }

    /// Ends, as unknown, a run of `action` that waits for the client. Says whether there was one.
    pub(super) fn abandon_question(&self, action: &Action) -> bool {
        let waits = |awaited: &Awaited, permit: &Permit| {
            matches!(awaited, Awaited::Answer(_)) && permit.action() == action
        };
        self.parked.take(waits).is_some()
    }

    pub(super) fn abandon_all(&self) {
        self.parked.abandon_all();
    }

    /// `result` is absent if the server answered with an error, which does not prove that nothing happened.
    /// Gives the run and its outcome, if it has ended.
    pub(super) fn hear_of_call(
        &self,
        permit: Permit,
        result: Option<&RawValue>,
    ) -> Option<(Permit, Outcome)> {
        let Some(summary) = result.and_then(Summary::of) else {
            return Some((
                permit,
                if result.is_some() { Outcome::Unknown } else { Outcome::Failed },
            ));
        };
        let begun =
            summary.task.as_deref().and_then(Summary::of).filter(|task| task.task_id.is_some());
        let task =
            begun.as_ref().or((summary.result_type.as_deref() == Some("task")).then_some(&summary));
        let awaited = match (task, summary.result_type.as_deref()) {
            (Some(task), _) => match (task.outcome_of_task(), &task.task_id) {
                (None, Some(id)) => Awaited::Task(id.clone()),
                (outcome, _) => return Some((permit, outcome.unwrap_or(Outcome::Unknown))),
            },
            (None, Some("input_required")) => Awaited::Answer(summary.request_state),
            (None, None | Some("complete")) => return Some((permit, summary.outcome_of_call())),
            (None, Some(_)) => return Some((permit, Outcome::Unknown)),
        };
        self.parked.park(awaited, permit);
        None
    }

    /// If `is_its_result`, this is what the call itself would have answered.
    pub(super) fn hear_of_task(
        &self,
        task: String,
        is_its_result: bool,
        result: Option<&RawValue>,
    ) {
        let outcome = match (result.and_then(Summary::of), is_its_result) {
            (Some(summary), true) => Some(summary.outcome_of_call()),
            (Some(summary), false) => summary.outcome_of_task(),
            (None, _) => is_its_result.then_some(Outcome::Failed),
        };
        let awaited = Awaited::Task(task);
        if let Some(outcome) = outcome
            && let Some(permit) = self.parked.take(|each, _| *each == awaited)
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

impl Summary {
    fn of(result: &RawValue) -> Option<Self> {
        Some(result.get())
            .filter(|text| text.starts_with('{'))
            .and_then(|text| serde_json::from_str(text).ok())
    }

    fn outcome_of_call(&self) -> Outcome {
        if self.is_error == Some(true) { Outcome::Failed } else { Outcome::Succeeded }
    }

    /// Absent while it goes on.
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

/// The client's responses among the `params` of a retry, or of a task's update.
pub(super) fn responses_in(params: &Json) -> Vec<&Json> {
    params.get("inputResponses").members().map(|(_, response)| response).collect()
}

/// A report that fails must not take the tool's result from the client.
pub(super) fn report(permit: Permit, outcome: Outcome) {
    let id = permit.request().id.clone();
    if let Err(error) = permit.report(outcome, None) {
        tell(format_args!(
            "the outcome of {id} was not recorded, and will count as unknown: {error}"
        ));
    }
}
