//! The tools for commits and handshakes, and the text of their results.

use std::fmt::{self, Display, Formatter};

use ep_client::api::{
    BindReceipt, CommitVerdict, GetCommit, GetHandshake, HandshakeResult, HandshakeView,
    IssueCommit, OpenHandshake, Present, Presentation, RevokeCommit, RevokeHandshake, VerifyCommit,
    VerifyHandshake,
};
use ep_client::commit::{Commit, CommitDecision};
use ep_client::reputation::Advice;
use ep_client::{Error, Status};
use ep_display::registry::{line, section, verdict};

use super::{GateSession, GateTool};
use crate::downstream::ToolCall;
use crate::server_common::Effect::{Adds, Destroys, Reads};
use crate::server_common::{Answer, Schema};

pub(super) fn tools() -> Vec<GateTool> {
    vec![
        GateTool::new(
            "ep_issue_commit",
            Adds,
            "Asks the gate about an install, connect, delegate or transact, and gives its signed \
             decision to show a counterparty. Only ALLOW is permission to act.",
            issue_commit,
        )
        .with_schema(|schema| {
            schema
                .with_types(&[
                    ("scope", "array"),
                    ("context", "object"),
                    ("max_value_usd", "number"),
                ])
                .with_items("scope", Schema::of::<String>())
        }),
        GateTool::operation_with_text::<VerifyCommit>(
            "ep_verify_commit",
            Reads,
            "Says whether a commit is permission to act now. Whatever else is given must agree with \
             it.",
            write_commit_verdict,
        )
        .with_schema(|schema| {
            schema.without(&["spend", "scope", "context"]).with_types(&[("value_usd", "number")])
        }),
        GateTool::operation_with_text::<GetCommit>(
            "ep_get_commit_status",
            Reads,
            "Reads one of your commits.",
            |reply, f| write_commit(&reply.commit, f),
        ),
        GateTool::operation_with_text::<RevokeCommit>(
            "ep_revoke_commit",
            Destroys,
            "Withdraws an active commit.",
            |reply, f| writeln!(f, "Commit: {}\nStatus: {}", reply.commit_id, reply.status),
        ),
        GateTool::operation_with_text::<BindReceipt>(
            "ep_bind_receipt_to_commit",
            Adds,
            "Fulfils a commit with the receipt of what was done under it.",
            |reply, f| {
                writeln!(f, "Commit: {}\nStatus: {}", reply.commit_id, reply.status)?;
                line(f, "Receipt", Some(&reply.receipt_id))
            },
        ),
        GateTool::operation_with_text::<OpenHandshake>(
            "ep_initiate_handshake",
            Adds,
            "Opens a handshake, in which parties prove claims before an action. You are its \
             initiator. ep_list_policies names the policies.",
            write_handshake,
        )
        .with_schema(|schema| schema.with_types(&[("binding", "object"), ("payload", "object")])),
        GateTool::operation_with_text::<Present>(
            "ep_add_presentation",
            Adds,
            "Presents claims for your role in a handshake. They count as verified only with an \
             issuer's proof.",
            write_presentation,
        )
        .with_schema(|schema| schema.with_types(&[("claims", "object")])),
        GateTool::operation_with_text::<VerifyHandshake>(
            "ep_verify_handshake",
            Adds,
            "Judges a handshake against its policy, and closes it unless something is still to \
             be presented.",
            write_handshake_result,
        )
        .with_schema(|schema| schema.with_types(&[("payload", "object")])),
        GateTool::operation_with_text::<GetHandshake>(
            "ep_get_handshake",
            Reads,
            "Reads a handshake that you are a party to.",
            write_handshake,
        ),
        GateTool::operation_with_text::<RevokeHandshake>(
            "ep_revoke_handshake",
            Destroys,
            "Withdraws a handshake that has not been spent.",
            |reply, f| {
                writeln!(
                    f,
                    "Handshake: {}\nStatus: {}\nReason: {}",
                    reply.handshake_id, reply.status, reply.reason
                )
            },
        ),
    ]
}

/// Joins `items` with commas. `None` if there are none.
pub(super) fn comma_list<T: Display>(items: impl IntoIterator<Item = T>) -> Option<String> {
    items.into_iter().map(|item| item.to_string()).reduce(|all, item| format!("{all}, {item}"))
}

fn issue_commit(session: &GateSession, _: &ToolCall, args: IssueCommit) -> Result<Answer, Error> {
    let ep = session.ep()?;
    let mut issued = ep.send(args)?;
    if let Some(request) =
        issued.request.as_mut().filter(|request| request.status == Status::Pending)
    {
        // Reading a pending request makes an embedded gate start serving its approval page.
        *request = ep.get(&request.id)?;
    }
    let text = fmt::from_fn(|f| {
        write_commit(&issued.commit, f)?;
        if issued.decision != CommitDecision::Allow {
            line(f, "Reason", issued.request.as_ref())?;
        }
        section(f, "The registry says", issued.trust.iter().flat_map(|trust| &trust.reasons))?;
        line(f, "Appeal", issued.trust.as_ref().and_then(|trust| trust.appeal_path.as_ref()))
    });
    let next_step = match issued.decision {
        CommitDecision::Allow => "Act before the commit expires, and only within it.",
        CommitDecision::Review => {
            "Do not act. Show the user the link. Once it is signed, make the same call again."
        }
        CommitDecision::Deny => "Do not act. If it is needed, ask a person.",
    };
    Ok(Answer::new(text, &issued)?.with_next_step(next_step))
}

fn decision_label(decision: CommitDecision) -> &'static str {
    verdict(match decision {
        CommitDecision::Allow => Advice::Allow,
        CommitDecision::Review => Advice::Review,
        CommitDecision::Deny => Advice::Deny,
    })
}

fn write_commit(commit: &Commit, f: &mut Formatter<'_>) -> fmt::Result {
    writeln!(
        f,
        "Commit: {}\nDecision: {}\nStatus: {}",
        commit.commit_id,
        decision_label(commit.decision),
        commit.status
    )?;
    writeln!(
        f,
        "Action: {}\nEntity: {}\nExpires: {}",
        commit.action_type, commit.entity_id, commit.expires_at
    )?;
    line(f, "Scope", commit.scope.as_ref().map(|scope| &scope.0))?;
    line(f, "Receipt", commit.receipt_id.as_ref())
}

fn write_commit_verdict(reply: &CommitVerdict, f: &mut Formatter<'_>) -> fmt::Result {
    writeln!(f, "Valid: {}\nStatus: {}", if reply.valid { "YES" } else { "NO" }, reply.status)?;
    line(f, "Decision", reply.decision.map(decision_label))?;
    line(f, "Expires", reply.expires_at)?;
    section(f, "Reasons", &reply.reasons)
}

fn write_handshake(view: &HandshakeView, f: &mut Formatter<'_>) -> fmt::Result {
    writeln!(f, "Handshake: {}\nMode: {}\nStatus: {}", view.handshake_id, view.mode, view.status)?;
    line(f, "Policy", Some(&view.policy_id))?;
    line(f, "Result", view.result.as_ref().map(|result| result.outcome))?;
    line(f, "Reasons", comma_list(view.result.iter().flat_map(|result| &result.reason_codes)))?;
    let parties = view.parties.iter().map(|party| {
        format!(
            "{} ({}): {}",
            party.entity_ref,
            party.party_role,
            if party.presented { "presented" } else { "awaiting" }
        )
    });
    section(f, "Parties", parties)?;
    let presentations = view.presentations.iter().map(|each| {
        format!(
            "{}: {}, {}, {}",
            each.party_role, each.presentation_type, each.disclosure_mode, each.issuer_status
        )
    });
    section(f, "Presentations", presentations)
}

fn write_presentation(presentation: &Presentation, f: &mut Formatter<'_>) -> fmt::Result {
    line(f, "Presentation", Some(&presentation.id))?;
    writeln!(
        f,
        "Handshake: {}\nRole: {}\nType: {}",
        presentation.handshake_id, presentation.party_role, presentation.presentation_type
    )?;
    line(f, "Issuer", Some(&presentation.issuer_status))
}

fn write_handshake_result(reply: &HandshakeResult, f: &mut Formatter<'_>) -> fmt::Result {
    writeln!(
        f,
        "Handshake: {}\nResult: {}",
        reply.handshake_id,
        reply.outcome.to_string().to_uppercase()
    )?;
    line(f, "Evaluated", reply.evaluated_at)?;
    section(f, "Reasons", &reply.reason_codes)
}
