//! The gate, step by step, for an action that the model carries out itself.

use std::fmt::Write as _;

use ep_client::internal::{Tags, report_claim, tagged_call};
use ep_client::{
    Action, Code, DelegationId, Error, Exact, HandshakeId, InputError, Json, Outcome, Remark,
    RequestId, RequestView, Status,
};
use ep_core::base::json::Object;
use ep_core::base::visible::Escaped;
use ep_core::{ActionName, object};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Session, Tool};
use crate::downstream::ToolCall;
use crate::serving::Answer;
use crate::serving::Effect::{Adds, Ends, Reads};
use crate::waiting::Waited;

/// The members of a call that are about its request, and so are no part of its action.
const ABOUT_THE_REQUEST: [&str; 7] = [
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
struct Guard {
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
struct Consume {
    receipt_id: RequestId,
    /// As it was given to `ep_guard_action`.
    action_type: ActionName,
    /// Its `arguments` there, with those beside them such as `amount`, but not `summary` or `risk_flags`.
    arguments: Option<Exact>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Check {
    receipt_id: RequestId,
    /// Waits a little for a decision. If it is still PENDING, ask again.
    wait: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Claim {
    receipt_id: RequestId,
    /// After any but `succeeded`, a retry needs a person.
    outcome: Outcome,
    /// What happened, for the ledger.
    note: Option<String>,
}

pub(super) fn tools() -> Vec<Tool> {
    let guard_about = "Call this BEFORE any action that cannot be undone. It answers APPROVED_PENDING_CONSUME, PENDING \
        with a link for a person to sign at, or a refusal. It runs nothing. Asking again with the same arguments finds the same request.";
    let consume_about = "Spends an approval, on exactly the action that was approved. Only after this may you perform it, once.";
    vec![
        Tool::new(("ep_guard_action", Adds, guard_about), guard)
            .with_schema(|schema| schema.typing(&[("arguments", "object"), ("amount", "number")])),
        Tool::new(
            ("ep_check_signoff", Reads, "Says where a request from ep_guard_action stands."),
            check,
        ),
        Tool::new(("ep_consume_approval", Ends, consume_about), consume)
            .with_schema(|schema| schema.typing(&[("arguments", "object")])),
        Tool::new(
            (
                "ep_report_outcome",
                Adds,
                "Says how a consumed action ended. It is recorded as your claim.",
            ),
            claim,
        ),
    ]
}

fn guard(session: &Session, call: &ToolCall, asked: Guard) -> Result<Answer, Error> {
    if call.arguments().get("receipt_id").is_some_and(|id| !id.is_null()) {
        return Err(InputError::new(
            "receipt_id: if it is one of the action's, put it in `arguments`",
        )
        .into());
    }
    let flags = asked
        .risk_flags
        .filter(|flags| !flags.is_empty())
        .map(|flags| format!("Risks: {}", flags.join(", ")));
    let note = asked
        .summary
        .into_iter()
        .chain(flags)
        .reduce(|summary, flags| format!("{summary} ({flags})"));
    let note = note.map(Remark::try_from).transpose().map_err(|error| error.within("summary"))?;
    let tags = Tags {
        call_id: None,
        delegation: asked.delegation_id,
        handshake: asked.handshake_id,
        note: note.clone(),
    };
    let request =
        tagged_call(session.ep()?, tags).request(&action_of(&asked.action_type, call)?)?;
    let is_unseen = note.is_some() && request.status == Status::Pending && request.note != note;
    Ok(match after_waiting(session, call, request, false)? {
        Answer::Done(words, facts) if facts.get("is_refused").is_true() => Answer::Failed(words, facts),
        answer if is_unseen => answer.and("The approver sees only your first summary and risk_flags. Tell the user of any that are new."),
        answer => answer,
    })
}

fn check(session: &Session, call: &ToolCall, asked: Check) -> Result<Answer, Error> {
    let request = session.ep()?.get(&asked.receipt_id)?;
    if asked.wait == Some(true) {
        after_waiting(session, call, request, true)
    } else {
        Ok(standing(&request))
    }
}

fn consume(session: &Session, call: &ToolCall, asked: Consume) -> Result<Answer, Error> {
    let permit = session.ep()?.consume(&asked.receipt_id, &action_of(&asked.action_type, call)?)?;
    let (id, request) = (asked.receipt_id, permit.request().clone());
    if call.is_cancelled() {
        permit.report(Outcome::NotExecuted, None)?;
        return Err(Code::Cancelled.because("the client cancelled the call").into());
    }
    session.runs.park(id.clone(), permit);
    let comments =
        Vec::from_iter(request.approvals.iter().filter_map(|each| each.comment.as_ref()));
    let words = format!(
        "PROCEED\nreceipt_id: {id}\n{}Perform exactly this action now, once. Then call ep_report_outcome.",
        String::from_iter(comments.iter().map(|comment| format!("comment: {comment}\n")))
    );
    let comments = Json::from_iter(comments.iter().map(|comment| comment.as_str()));
    Ok(Answer::Done(words, facts(&request).with("comments", comments).with("may_act", true).into()))
}

fn claim(
    session: &Session,
    _: &ToolCall,
    Claim { receipt_id, outcome, note }: Claim,
) -> Result<Answer, Error> {
    let note =
        note.map_or("the model's claim".to_owned(), |note| format!("the model's claim: {note}"));
    let note = Remark::try_from(note).map_err(|error| error.within("note"))?;
    let mut permit = session.runs.take(|id, _| *id == receipt_id).ok_or_else(|| {
        Code::NotLeaseHolder
            .because(format!("{receipt_id} was not consumed here, or has been reported"))
    })?;
    if let Err(error) = report_claim(&mut permit, outcome, Some(note)) {
        session.runs.park(receipt_id, permit);
        return Err(error);
    }
    let request = session.ep()?.get(&receipt_id)?;
    let next = match request.status {
        Status::Succeeded => "ep_get_receipt gives the proof of its approval.",
        _ => "It may have taken effect, so the same action now needs a person.",
    };
    let words = format!(
        "RECORDED, as your claim\nreceipt_id: {receipt_id}\nstatus: {}\n{next}",
        request.status
    );
    Ok(Answer::Done(words, facts(&request).into()))
}

/// Its arguments are the members of `arguments`, and any other of the call that is not about the request.
fn action_of(name: &ActionName, call: &ToolCall) -> Result<Action, InputError> {
    let all = call.arguments();
    let beside =
        all.iter().filter(|(name, value)| !ABOUT_THE_REQUEST.contains(name) && !value.is_null());
    let beside = Object::from_iter(beside.map(|(name, value)| (name, value.clone())));
    let args = match all.get("arguments").filter(|given| !given.is_null()) {
        None => beside.into(),
        Some(Json::String(_)) => {
            return Err(InputError::new("arguments: give an object, and not JSON inside a string"));
        }
        Some(given) if beside.is_empty() => given.clone(),
        Some(Json::Object(given))
            if beside
                .iter()
                .all(|(name, value)| given.get(name).is_none_or(|inner| inner == value)) =>
        {
            beside.with_all(given).into()
        }
        Some(_) => {
            return Err(InputError::new(
                "arguments: it must be an object that agrees with the members beside it",
            ));
        }
    };
    Action::from_json(name.as_str(), args)
}

fn after_waiting(
    session: &Session,
    call: &ToolCall,
    request: RequestView,
    was_asked_to: bool,
) -> Result<Answer, Error> {
    Ok(
        match call.wait_for_people(
            session.ep()?,
            request,
            session.options.longest_wait,
            was_asked_to,
        )? {
            Waited::Until(request) => standing(&request),
            Waited::ForRetry(asking) => Answer::ForRetry(asking),
        },
    )
}

fn standing(request: &RequestView) -> Answer {
    let RequestView { id, status, action_hash, .. } = request;
    let (word, advice) = match status {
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
        | Status::NotExecuted => ("CONSUMED", "This approval is spent."),
    };
    let mut words =
        format!("{word}\nreceipt_id: {id}\nstatus: {status}\naction_hash: {action_hash}\n");
    if let Some(url) = request.url.as_ref().filter(|_| *status == Status::Pending) {
        let _ = writeln!(words, "url: {}", Escaped(url));
    }
    if request.obstacle().is_some() {
        let _ = writeln!(words, "reason: {}", Escaped(&request.to_string()));
    }
    Answer::Done(words + advice, facts(request).into())
}

/// Not the whole request, which holds the key to its secrets.
fn facts(request: &RequestView) -> Object {
    let facts = object! {
        "action_hash": &request.action_hash,
        "action_type": &request.action,
        "expires_at": &request.expires_at,
        "is_refused": request.status != Status::Pending && request.refusal.is_some(),
        "may_act": false,
        "receipt_id": &request.id,
        "status": request.status.to_string(),
    };
    let refusal = request.refusal.as_ref();
    (facts.with_some("url", request.url.as_ref()))
        .with_some("code", refusal.map(|refusal| refusal.code.to_string()))
        .with_some("reason", refusal.map(|refusal| &refusal.reason))
}
