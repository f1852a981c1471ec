//! The tools by which a model gets approval for an action that it performs itself.
//!
//! The model requests approval, waits for it, consumes it, and then reports the outcome.

use std::fmt::Write as _;

use ep_client::internal::{Tags, report_claim, tagged_call};
use ep_client::{
    Action, Code, DelegationId, Error, Exact, HandshakeId, InputError, Json, Outcome, Remark,
    RequestId, RequestView, Status,
};
use ep_core::base::grant::Grant;
use ep_core::base::json::Object;
use ep_core::base::visible::Escaped;
use ep_core::{ActionName, object};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{GateSession, GateTool};
use crate::downstream::ToolCall;
use crate::server_common::Answer;
use crate::server_common::Effect::{Adds, Destroys, Reads};
use crate::signoff::WaitResult;

/// The tool arguments that describe the request. Any other argument is part of the action.
const REQUEST_MEMBERS: [&str; 7] = [
    "action_type",
    "arguments",
    "delegation_id",
    "handshake_id",
    "receipt_id",
    "risk_flags",
    "summary",
];

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the action's members are read from the call, exactly")]
struct GuardArgs {
    /// Any name, such as `payments.refund` or `files.delete`.
    action_type: ActionName,
    /// All that the action is done with. The members below are among them, as is any other that is given.
    arguments: Option<Exact>,
    organization_id: Option<String>,
    /// What it is done to.
    target_resource_id: Option<String>,
    amount: Option<Exact>,
    currency: Option<String>,
    /// Whom it pays.
    destination: Option<String>,
    /// Why, in a sentence, for those who sign. It is no part of the action.
    summary: Option<String>,
    /// What they should beware of.
    risk_flags: Option<Vec<String>>,
    /// A delegation to act under.
    delegation_id: Option<DelegationId>,
    /// An accepted handshake to spend.
    handshake_id: Option<HandshakeId>,
}

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the action's members are read from the call, exactly")]
struct ConsumeArgs {
    receipt_id: RequestId,
    /// As it was given to `ep_guard_action`.
    action_type: ActionName,
    /// Its `arguments` there, with those beside them such as `amount`, but not `summary` or `risk_flags`.
    arguments: Option<Exact>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CheckSignoffArgs {
    receipt_id: RequestId,
    /// Waits a little for a decision. If it is still PENDING, ask again.
    wait: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReportOutcomeArgs {
    receipt_id: RequestId,
    /// After any but `succeeded`, a retry needs a person.
    outcome: Outcome,
    /// What happened, for the ledger.
    note: Option<String>,
}

pub(super) fn tools() -> Vec<GateTool> {
    let guard_description = "Call this BEFORE any action that cannot be undone. It answers \
        APPROVED_PENDING_CONSUME, PENDING with a link for a person to sign at, or a refusal. It \
        runs nothing. Asking again with the same arguments finds the same request.";
    let consume_description = "Spends an approval, on exactly the action that was approved. Only \
        after this may you perform it, once.";
    vec![
        GateTool::new("ep_guard_action", Adds, guard_description, guard).with_schema(|schema| {
            schema.with_types(&[("arguments", "object"), ("amount", "number")])
        }),
        GateTool::new(
            "ep_check_signoff",
            Reads,
            "Says where a request from ep_guard_action stands.",
            check_signoff,
        ),
        GateTool::new("ep_consume_approval", Destroys, consume_description, consume)
            .with_schema(|schema| schema.with_types(&[("arguments", "object")])),
        GateTool::new(
            "ep_report_outcome",
            Adds,
            "Says how a consumed action ended. It is recorded as your claim.",
            report_outcome,
        ),
    ]
}

fn guard(session: &GateSession, call: &ToolCall, args: GuardArgs) -> Result<Answer, Error> {
    if call.arguments().get("receipt_id").is_some_and(|id| !id.is_null()) {
        return Err(InputError::new(
            "receipt_id: if it is one of the action's, put it in `arguments`",
        )
        .into());
    }
    let risks = args.risk_flags.filter(|flags| !flags.is_empty());
    let risks = risks.map(|flags| format!("Risks: {}", flags.join(", ")));
    let note = match (args.summary, risks) {
        (Some(summary), Some(risks)) => Some(format!("{summary} ({risks})")),
        (summary, risks) => summary.or(risks),
    };
    let note = note.map(Remark::try_from).transpose().map_err(|error| error.within("summary"))?;
    let tags = Tags {
        call_id: None,
        origin: None,
        delegation: args.delegation_id,
        handshake: args.handshake_id,
        note: note.clone(),
        signoff_reason: None,
    };
    let request = tagged_call(session.ep()?, tags).request(&action_of(&args.action_type, call)?)?;
    // A request that was already open keeps its first note.
    let is_note_ignored =
        note.is_some() && request.status == Status::Pending && request.note != note;
    Ok(match fail_if_refused(wait_and_answer(session, call, request, false)?) {
        answer @ Answer::Done(..) if is_note_ignored => answer.with_note(
            "The approver sees only your first summary and risk_flags. Tell the user of any that \
             are new.",
        ),
        answer => answer,
    })
}

/// Makes an error of a [`status_answer`] that reports a refusal.
pub(super) fn fail_if_refused(answer: Answer) -> Answer {
    match answer {
        Answer::Done(text, content) if content.get("is_refused").is_true() => {
            Answer::Failed(text, content)
        }
        answer => answer,
    }
}

fn check_signoff(
    session: &GateSession,
    call: &ToolCall,
    args: CheckSignoffArgs,
) -> Result<Answer, Error> {
    let request = session.ep()?.get(&args.receipt_id)?;
    if args.wait == Some(true) {
        wait_and_answer(session, call, request, true)
    } else {
        Ok(status_answer(session, &request))
    }
}

fn consume(session: &GateSession, call: &ToolCall, args: ConsumeArgs) -> Result<Answer, Error> {
    let permit = session.ep()?.consume(&args.receipt_id, &action_of(&args.action_type, call)?)?;
    let id = args.receipt_id;
    let request = permit.request().clone();
    if call.is_cancelled() {
        permit.report(Outcome::NotExecuted, None)?;
        return Err(Code::Cancelled.because("the client cancelled the call").into());
    }
    session.runs.insert(id.clone(), permit);
    let comments =
        Vec::from_iter(request.approvals.iter().filter_map(|each| each.comment.as_ref()));
    let text = format!(
        "PROCEED\nreceipt_id: {id}\n{}",
        String::from_iter(comments.iter().map(|comment| format!("comment: {comment}\n")))
    );
    let comments = Json::from_iter(comments.iter().map(|comment| comment.as_str()));
    let content = request_content(&request).with("comments", comments).with("may_act", true);
    Ok(Answer::Done(text, content.into())
        .with_next_step("Perform exactly this action now, once. Then call ep_report_outcome."))
}

fn report_outcome(
    session: &GateSession,
    _: &ToolCall,
    ReportOutcomeArgs { receipt_id, outcome, note }: ReportOutcomeArgs,
) -> Result<Answer, Error> {
    let note =
        note.map_or("the model's claim".to_owned(), |note| format!("the model's claim: {note}"));
    let note = Remark::try_from(note).map_err(|error| error.within("note"))?;
    let mut permit = session.runs.take(|id, _| *id == receipt_id).ok_or_else(|| {
        Code::NotLeaseHolder
            .because(format!("{receipt_id} was not consumed here, or has been reported"))
    })?;
    if let Err(error) = report_claim(&mut permit, outcome, Some(note)) {
        session.runs.insert(receipt_id, permit);
        return Err(error);
    }
    let request = session.ep()?.get(&receipt_id)?;
    let next = match request.status {
        Status::Succeeded => "ep_get_receipt gives the proof of its approval.",
        _ => "It may have taken effect, so the same action now needs a person.",
    };
    let text =
        format!("RECORDED, as your claim\nreceipt_id: {receipt_id}\nstatus: {}", request.status);
    Ok(Answer::Done(text, request_content(&request).into()).with_next_step(next))
}

/// Builds the action from the exact call. Its arguments are the members of `arguments`, plus any
/// other argument of the call that is not in [`REQUEST_MEMBERS`].
fn action_of(name: &ActionName, call: &ToolCall) -> Result<Action, InputError> {
    let all = call.arguments();
    let top_level =
        all.iter().filter(|(name, value)| !REQUEST_MEMBERS.contains(name) && !value.is_null());
    let top_level = Object::from_iter(top_level.map(|(name, value)| (name, value.clone())));
    let args = match all.get("arguments").filter(|given| !given.is_null()) {
        None => top_level.into(),
        Some(Json::String(_)) => {
            return Err(InputError::new("arguments: give an object, and not JSON inside a string"));
        }
        Some(given) if top_level.is_empty() => given.clone(),
        Some(Json::Object(given))
            if top_level
                .iter()
                .all(|(name, value)| given.get(name).is_none_or(|inner| inner == value)) =>
        {
            top_level.with_all(given).into()
        }
        Some(_) => {
            return Err(InputError::new(
                "arguments: it must be an object that agrees with the members beside it",
            ));
        }
    };
    Action::from_json(name.as_str(), args)
}

fn wait_and_answer(
    session: &GateSession,
    call: &ToolCall,
    request: RequestView,
    asked_to_wait: bool,
) -> Result<Answer, Error> {
    let longest_wait = session.options.longest_wait;
    Ok(match call.wait_for_signoff(session.ep()?, request, longest_wait, asked_to_wait)? {
        WaitResult::Request(request) => status_answer(session, &request),
        WaitResult::InputRequired(result) => Answer::InputRequired(result),
    })
}

/// Tells the model the request's status, and what to do next.
pub(super) fn status_answer(session: &GateSession, request: &RequestView) -> Answer {
    let RequestView { id, status, action_hash, .. } = request;
    let delegation =
        (request.action.as_str() == Grant::ACTION).then(|| DelegationId::granted_by(id));
    let is_granted = delegation.is_some() && *status == Status::Succeeded;
    let (label, advice) = match status {
        _ if is_granted => {
            ("GRANTED", "It is signed. ep_verify_delegation says whether it is still in force.")
        }
        Status::Approved => (
            "APPROVED_PENDING_CONSUME",
            "Do not act yet: first call ep_consume_approval with the same action.",
        ),
        Status::Pending => {
            ("PENDING", "Do not act. Show the user the link, then call ep_check_signoff.")
        }
        Status::Denied => ("DENIED", "Do not act."),
        Status::Rejected => ("REJECTED", "Do not act."),
        Status::Expired => ("EXPIRED", "Do not act."),
        Status::Cancelled => ("CANCELLED", "Do not act."),
        Status::Running
        | Status::Succeeded
        | Status::Failed
        | Status::Unknown
        | Status::NotExecuted => ("CONSUMED", "This approval is spent. Do not act on it again."),
    };
    let mut text =
        format!("{label}\nreceipt_id: {id}\nstatus: {status}\naction_hash: {action_hash}\n");
    if *status == Status::Pending
        && let Some(url) = &request.url
    {
        let _ = writeln!(text, "url: {}", Escaped(url));
    }
    if let Some(delegation) = &delegation {
        let _ = writeln!(text, "delegation_id: {delegation}");
    }
    let mut content = request_content(request).with_some("delegation_id", delegation.as_ref());
    if request.obstacle().is_some() && !is_granted {
        let _ = writeln!(text, "reason: {}", Escaped(&request.to_string()));
        content = content.with("message", request.to_string());
    }
    let answer = Answer::Done(text, content.into());
    let answer = match &request.refusal {
        Some(refusal) if *status != Status::Pending => {
            answer.with_next_step(format_args!("{advice} {}", refusal.code.next_step()))
        }
        _ => answer.with_next_step(advice),
    };
    match &session.options.demo {
        Some(demo) if request.needs_enrolment => answer.with_note(demo.how_to_enrol()),
        _ => answer,
    }
}

/// The structured content for a request. It is a selection, because the whole request includes the
/// key to its secret arguments.
fn request_content(request: &RequestView) -> Object {
    let content = object! {
        "action_hash": &request.action_hash,
        "action_type": &request.action,
        "expires_at": &request.expires_at,
        "is_refused": request.status != Status::Pending && request.refusal.is_some(),
        "may_act": false,
        "receipt_id": &request.id,
        "status": request.status.to_string(),
    };
    let refusal = request.refusal.as_ref();
    content
        .with_some("url", request.url.as_ref())
        .with_some("code", refusal.map(|refusal| refusal.code.to_string()))
        .with_some("reason", refusal.map(|refusal| &refusal.reason))
}
