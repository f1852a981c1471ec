//! The tools that create, propose and verify delegations.

use std::fmt;

use ep_client::api::{
    CreateDelegation, DelegationRecord, GetDelegation, ProposeDelegation, VerifyDelegation,
};
use ep_client::{AgentName, DelegationId, Error, InputError, Json, Problem, Status};
use ep_core::base::visible::Quoted;
use ep_display::registry::line;

use super::gate::{fail_if_refused, status_answer};
use super::protocol::comma_list;
use super::{GateSession, GateTool};
use crate::downstream::ToolCall;
use crate::server_common::Answer;
use crate::server_common::Effect::{Adds, Reads};
use crate::signoff::WaitResult;

pub(super) fn tools() -> Vec<GateTool> {
    vec![
        GateTool::new(
            "ep_create_delegation",
            Adds,
            "Lets an agent act within a scope and limits. For any principal_id but your own, it is \
             a proposal: it answers PENDING with a link, and grants nothing until a person signs. \
             In your own name it only narrows, and stands in for no person's signature.",
            create,
        )
        .with_schema(|schema| schema.with_types(&[("max_value_usd", "number")])),
        GateTool::new(
            "ep_verify_delegation",
            Reads,
            "Says whether a delegation is in force and, if an action is given, whether it covers \
             that.",
            verify,
        )
        .with_schema(|schema| schema.with_types(&[("value_usd", "number")])),
    ]
}

/// Only a remote gate knows the caller's name, so the gate is left to say whether the principal is
/// someone else.
fn create(session: &GateSession, call: &ToolCall, args: CreateDelegation) -> Result<Answer, Error> {
    match (session.ep()?.send(args.clone()), &args.principal_id) {
        (Err(Error::Api(problem)), Some(principal)) if is_for_another_principal(&problem) => {
            propose(session, call, principal, &args)
        }
        (created, _) => created_answer(&created?),
    }
}

fn is_for_another_principal(problem: &Problem) -> bool {
    problem.code == "not_authorized"
        && problem.extras.get("field").is_some_and(|field| field.is("principal_id"))
}

fn propose(
    session: &GateSession,
    call: &ToolCall,
    principal: &AgentName,
    args: &CreateDelegation,
) -> Result<Answer, Error> {
    if args.parent_id.is_some() {
        let problem = "parent_id: only its holder passes on a part, so leave out principal_id";
        return Err(InputError::new(problem).into());
    }
    let ep = session.ep()?;
    let agent = &args.agent_entity_id;
    let proposed =
        ep.send(ProposeDelegation::new(principal.clone(), agent.clone(), args.bounds()?))?;
    // Reading a pending request makes an embedded gate start serving its approval page.
    let request = ep.get(&proposed.id)?;
    let request = match call.wait_for_signoff(ep, request, session.options.longest_wait, false)? {
        WaitResult::Request(request) => request,
        WaitResult::InputRequired(result) => return Ok(Answer::InputRequired(result)),
    };
    if request.status == Status::Succeeded {
        let granted = ep.send(GetDelegation::new(DelegationId::granted_by(&request.id)))?;
        return created_answer(&granted.into());
    }
    let answer = fail_if_refused(status_answer(session, &request))
        .with_member("principal_id", principal)
        .with_member("agent_entity_id", agent)
        .with_member("scope", Json::from_iter(&args.scope));
    if request.status != Status::Pending {
        return Ok(answer);
    }
    Ok(answer.with_note(format_args!(
        "This is a proposal. It delegates nothing to {agent} until it is signed, and is then in the \
         name of whoever signed."
    )))
}

fn created_answer(record: &DelegationRecord) -> Result<Answer, Error> {
    let text = fmt::from_fn(|f| {
        writeln!(f, "Delegation created.")?;
        line(f, "ID", Some(&record.delegation_id))?;
        line(f, "Principal", record.principal_id.as_ref())?;
        line(f, "Agent", record.agent_entity_id.as_ref())?;
        line(f, "Scope", comma_list(record.scope.iter().flatten()))?;
        line(f, "Most for one action, in USD", record.max_value_usd.as_ref().map(|cap| &cap.0))?;
        line(f, "Expires", record.expires_at)?;
        line(f, "Status", Some(&record.status))
    });
    Ok(Answer::new(text, record)?.with_next_step(
        "Its agent gives this id to ep_guard_action as delegation_id. Each action must have the \
         arguments that the limits read, such as `amount` for a cap.",
    ))
}

fn verify(session: &GateSession, _: &ToolCall, args: VerifyDelegation) -> Result<Answer, Error> {
    let action = args.action_type.clone();
    let reply = session.ep()?.send(args)?;
    let status = match reply.status.as_str() {
        _ if reply.valid => "✓ VALID".to_owned(),
        "active" => "✗ NOT VALID for this".to_owned(),
        status => format!("✗ NOT VALID ({status})"),
    };
    let text = fmt::from_fn(|f| {
        line(f, "Delegation", Some(&reply.delegation_id))?;
        line(f, "Status", Some(&status))?;
        line(f, "Principal", reply.principal_id.as_ref())?;
        line(f, "Agent", reply.agent_entity_id.as_ref())?;
        line(f, "Scope", comma_list(reply.scope.iter().flatten()))?;
        line(f, "Expires", reply.expires_at)?;
        if let Some(action) = &action {
            writeln!(
                f,
                "Action {}: {}",
                Quoted(action.as_str()),
                if reply.valid { "✓ Permitted" } else { "✗ Not permitted" }
            )?;
        }
        line(f, "Reason", reply.reason.as_ref())
    });
    let next_step = match reply.status.as_str() {
        _ if reply.valid => {
            "This checked no arguments. Its agent must still call ep_guard_action for each action."
        }
        "pending" => "Do not rely on it yet. A person must first sign it, at the proposal's link.",
        _ => "Do not rely on this delegation. If the action is needed, ask a person.",
    };
    Ok(Answer::new(text, &reply)?.with_next_step(next_step))
}
