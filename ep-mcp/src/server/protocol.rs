//! Delegations, commits and handshakes.

use std::fmt::{self, Display, Formatter};

use ep_client::api::{
    BindReceipt, CommitVerdict, CreateDelegation, DelegationRecord, GetCommit, GetHandshake,
    HandshakeResult, HandshakeView, IssueCommit, OpenHandshake, Present, Presentation,
    RevokeCommit, RevokeHandshake, VerifyCommit, VerifyDelegation, VerifyHandshake,
};
use ep_client::commit::{Commit, CommitDecision};
use ep_client::reputation::Advice;
use ep_client::{Error, Status};
use ep_core::base::visible::Quoted;
use ep_display::registry::{line, section, verdict};

use super::{Session, Tool};
use crate::downstream::ToolCall;
use crate::serving::Effect::{Adds, Ends, Reads};
use crate::serving::{Answer, Schema};

pub(super) fn tools() -> Vec<Tool> {
    vec![
        Tool::telling::<CreateDelegation>(
            ("ep_create_delegation", Adds, "Lets another agent act for you, within a scope and limits. It only narrows: it stands in for no person's signature."),
            delegation,
        )
        .with_schema(|schema| schema.typing(&[("max_value_usd", "number")])),
        Tool::new(("ep_verify_delegation", Reads, "Says whether a delegation is in force and, if an action is given, whether it covers that."), verify_delegation)
            .with_schema(|schema| schema.typing(&[("value_usd", "number")])),
        Tool::new(
            ("ep_issue_commit", Adds, "Asks the gate about an install, connect, delegate or transact, and gives its signed decision to show a counterparty. Only ALLOW is leave to act."),
            issue_commit,
        )
        .with_schema(|schema| schema.typing(&[("scope", "array"), ("context", "object"), ("max_value_usd", "number")]).listing("scope", Schema::of::<String>())),
        Tool::telling::<VerifyCommit>(("ep_verify_commit", Reads, "Says whether a commit is leave to act now. Whatever else is given must agree with it."), commit_verdict)
            .with_schema(|schema| schema.hiding(&["spend", "scope", "context"]).typing(&[("value_usd", "number")])),
        Tool::telling::<GetCommit>(("ep_get_commit_status", Reads, "Reads one of your commits."), |found, f| commit(&found.commit, f)),
        Tool::telling::<RevokeCommit>(("ep_revoke_commit", Ends, "Withdraws an active commit."), |done, f| {
            writeln!(f, "Commit: {}\nStatus: {}", done.commit_id, done.status)
        }),
        Tool::telling::<BindReceipt>(("ep_bind_receipt_to_commit", Adds, "Fulfils a commit with the receipt of what was done under it."), |done, f| {
            writeln!(f, "Commit: {}\nStatus: {}", done.commit_id, done.status)?;
            line(f, "Receipt", Some(&done.receipt_id))
        }),
        Tool::telling::<OpenHandshake>(
            ("ep_initiate_handshake", Adds, "Opens a handshake, in which parties prove claims before an action. You are its initiator. ep_list_policies names the policies."),
            handshake,
        )
        .with_schema(|schema| schema.typing(&[("binding", "object"), ("payload", "object")])),
        Tool::telling::<Present>(("ep_add_presentation", Adds, "Presents claims for your role in a handshake. They count as verified only with an issuer's proof."), presentation)
            .with_schema(|schema| schema.typing(&[("claims", "object")])),
        Tool::telling::<VerifyHandshake>(
            ("ep_verify_handshake", Adds, "Judges a handshake against its policy, and closes it unless something is still to be presented."),
            result,
        )
        .with_schema(|schema| schema.typing(&[("payload", "object")])),
        Tool::telling::<GetHandshake>(("ep_get_handshake", Reads, "Reads a handshake that you are a party to."), handshake),
        Tool::telling::<RevokeHandshake>(("ep_revoke_handshake", Ends, "Withdraws a handshake that has not been spent."), |done, f| {
            writeln!(f, "Handshake: {}\nStatus: {}\nReason: {}", done.handshake_id, done.status, done.reason)
        }),
    ]
}

fn listed<T: Display>(items: impl IntoIterator<Item = T>) -> Option<String> {
    items.into_iter().map(|item| item.to_string()).reduce(|all, item| format!("{all}, {item}"))
}

fn delegation(made: &DelegationRecord, f: &mut Formatter<'_>) -> fmt::Result {
    writeln!(f, "Delegation created.")?;
    line(f, "ID", Some(&made.delegation_id))?;
    line(f, "Principal", made.principal_id.as_ref())?;
    line(f, "Agent", made.agent_entity_id.as_ref())?;
    line(f, "Scope", listed(made.scope.iter().flatten()))?;
    line(f, "Most for one action, in USD", made.max_value_usd.as_ref().map(|cap| &cap.0))?;
    line(f, "Expires", made.expires_at)?;
    line(f, "Status", Some(&made.status))
}

fn verify_delegation(
    session: &Session,
    _: &ToolCall,
    asked: VerifyDelegation,
) -> Result<Answer, Error> {
    let (action, found) = (asked.action_type.clone(), session.ep()?.send(asked)?);
    let words = fmt::from_fn(|f| {
        line(f, "Delegation", Some(&found.delegation_id))?;
        line(
            f,
            "Status",
            Some(if found.valid {
                "✓ VALID".to_owned()
            } else {
                match found.status.as_str() {
                    "active" => "✗ NOT VALID for this".to_owned(),
                    status => format!("✗ NOT VALID ({status})"),
                }
            }),
        )?;
        line(f, "Principal", found.principal_id.as_ref())?;
        line(f, "Agent", found.agent_entity_id.as_ref())?;
        line(f, "Scope", listed(found.scope.iter().flatten()))?;
        line(f, "Expires", found.expires_at)?;
        if let Some(action) = &action {
            writeln!(
                f,
                "Action {}: {}",
                Quoted(action.as_str()),
                if found.valid { "✓ Permitted" } else { "✗ Not permitted" }
            )?;
        }
        line(f, "Reason", found.reason.as_ref())
    });
    Answer::new(words, &found)
}

fn issue_commit(session: &Session, _: &ToolCall, asked: IssueCommit) -> Result<Answer, Error> {
    let (ep, mut issued) = (session.ep()?, session.ep()?.send(asked)?);
    if let Some(request) =
        issued.request.as_mut().filter(|request| request.status == Status::Pending)
    {
        // Reading it again has the pages served.
        *request = ep.get(&request.id)?;
    }
    let words = fmt::from_fn(|f| {
        commit(&issued.commit, f)?;
        line(
            f,
            "Reason",
            issued.request.as_ref().filter(|_| issued.decision != CommitDecision::Allow),
        )?;
        section(f, "The registry says", issued.trust.iter().flat_map(|trust| &trust.reasons))?;
        line(f, "Appeal", issued.trust.as_ref().and_then(|trust| trust.appeal_path.as_ref()))
    });
    Answer::new(words, &issued)
}

fn decided(decision: CommitDecision) -> &'static str {
    verdict(match decision {
        CommitDecision::Allow => Advice::Allow,
        CommitDecision::Review => Advice::Review,
        CommitDecision::Deny => Advice::Deny,
    })
}

fn commit(commit: &Commit, f: &mut Formatter<'_>) -> fmt::Result {
    writeln!(
        f,
        "Commit: {}\nDecision: {}\nStatus: {}",
        commit.commit_id,
        decided(commit.decision),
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

fn commit_verdict(found: &CommitVerdict, f: &mut Formatter<'_>) -> fmt::Result {
    writeln!(f, "Valid: {}\nStatus: {}", if found.valid { "YES" } else { "NO" }, found.status)?;
    line(f, "Decision", found.decision.map(decided))?;
    line(f, "Expires", found.expires_at)?;
    section(f, "Reasons", &found.reasons)
}

fn handshake(view: &HandshakeView, f: &mut Formatter<'_>) -> fmt::Result {
    writeln!(f, "Handshake: {}\nMode: {}\nStatus: {}", view.handshake_id, view.mode, view.status)?;
    line(f, "Policy", Some(&view.policy_id))?;
    line(f, "Result", view.result.as_ref().map(|result| result.outcome))?;
    line(f, "Reasons", listed(view.result.iter().flat_map(|result| &result.reason_codes)))?;
    let parties = view.parties.iter().map(|party| {
        format!(
            "{} ({}): {}",
            party.entity_ref,
            party.party_role,
            if party.presented { "presented" } else { "awaiting" }
        )
    });
    section(f, "Parties", parties)?;
    let shown = view.presentations.iter().map(|each| {
        format!(
            "{}: {}, {}, {}",
            each.party_role, each.presentation_type, each.disclosure_mode, each.issuer_status
        )
    });
    section(f, "Presentations", shown)
}

fn presentation(shown: &Presentation, f: &mut Formatter<'_>) -> fmt::Result {
    line(f, "Presentation", Some(&shown.id))?;
    writeln!(
        f,
        "Handshake: {}\nRole: {}\nType: {}",
        shown.handshake_id, shown.party_role, shown.presentation_type
    )?;
    line(f, "Issuer", Some(&shown.issuer_status))
}

fn result(found: &HandshakeResult, f: &mut Formatter<'_>) -> fmt::Result {
    writeln!(
        f,
        "Handshake: {}\nResult: {}",
        found.handshake_id,
        found.outcome.to_string().to_uppercase()
    )?;
    line(f, "Evaluated", found.evaluated_at)?;
    section(f, "Reasons", &found.reason_codes)
}
