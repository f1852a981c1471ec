//! A request's page: everything that a signature covers, and the buttons to approve or reject.

use std::collections::BTreeSet;

use ep_core::Remark;
use ep_core::api::{ApprovalPage, PolicyProposal};
use ep_core::base::action::Arg;
use ep_core::base::grant::{Commands, Grant};
use ep_core::base::keys::KeyClass;
use ep_core::base::visible::Escaped;
use ep_core::consequence::Severity;
use ep_core::gate::{RecentSuccess, RequestView, Status};
use ep_core::policy::LimitUse;
use ep_core::policy::assessment::Assessment;
use maud::{Markup, html};

use super::{delegations, drafts, layout, policy, values};

pub(super) fn page(approval_page: &ApprovalPage, inbox: Option<&str>) -> layout::Document {
    let request = &approval_page.request;
    let (tone, label) = badge(request.status);
    let grant = Grant::asked_by(request.action.as_str(), request.parameters.as_ref());
    let new_policy = PolicyProposal::asked_by(request.action.as_str(), request.parameters.as_ref());
    let content = html! {
        p #status class={ "status " (tone) } data-status=(request.status) { (label) }
        @match &grant {
            Some(grant) => h1 tabindex="-1" { "Standing approval for " bdi { (grant.agent) } },
            None if new_policy.is_some() => h1 tabindex="-1" { "A change to the policy" },
            None => h1.name tabindex="-1" { bdi { (request.action) } },
        }
        p.quiet {
            "Asked by " strong { bdi { (request.agent) } } ", " (layout::instant(request.requested_at))
            @if is_open(request) { " · " strong.together { (layout::time_left(request.expires_at.since(approval_page.now))) " left" } }
        }
        @match (&approval_page.granted, &grant) {
            (Some(granted), _) => { p #error .error.sentence role="alert" {} (delegations::card(granted, approval_page.now)) },
            (None, Some(grant)) => { (drafts::withdrawal(approval_page).unwrap_or_else(|| status_advice(request))) (drafts::proposal(approval_page, grant, inbox)) },
            (None, None) => (status_advice(request)),
        }
        @if request.status == Status::Pending {
            @for miss in &request.outside_delegations { p.notice.sentence.outside { (miss) "." } }
        }
        @if let Some(success) = &request.recent_success { (recent_success(success)) }
        @for run in &approval_page.earlier { (earlier_run(request, run)) }
        @if let Some(proposal) = &new_policy { (policy::proposal(proposal)) }
        @else if grant.is_none() { (action(request, ["Arguments", "Context", "Command"].map(|title| html! { h2 { (title) } }))) }
        @if let Some(Commands::Only(command)) = grant.as_ref().map(|grant| &grant.limits.commands) && !command.files.is_empty() {
            section { h2 { "The command that it covers" } div.card { (values::command(command)) } }
        }
        @if is_open(request) && !request.limits.is_empty() { (limits_section(&request.limits)) }
        @if let Some(assessment) = &request.assessment { (assessment_section(assessment)) }
        @if request.note.is_some() {
            section { h2 { "The agent's note" } div.card { (comment(request.note.as_ref())) p.quiet { "Nobody has checked this, and you do not sign it." } } }
        }
        (signatures(request))
        (drafts::related(approval_page, inbox))
        @if is_open(request) { (decision_form(approval_page, inbox)) }
        (signed_fields(request))
    };
    layout::page(request.action.as_str(), Some(request.revision), inbox, content)
}

fn is_open(request: &RequestView) -> bool {
    matches!(request.status, Status::Pending | Status::Approved)
}

/// The CSS class and the label for a status.
fn badge(status: Status) -> (&'static str, &'static str) {
    match status {
        Status::Pending => ("waiting", "Waiting for a signature"),
        Status::Approved => ("good", "Approved"),
        Status::Running => ("good", "Running"),
        Status::Succeeded => ("good", "Done"),
        Status::Failed => ("bad", "Failed"),
        Status::Unknown => ("bad", "Outcome unknown"),
        Status::NotExecuted => ("plain", "Not executed"),
        Status::Denied => ("bad", "Denied"),
        Status::Rejected => ("bad", "Rejected"),
        Status::Expired => ("plain", "Expired"),
        Status::Cancelled => ("plain", "Cancelled"),
    }
}

/// What the status means for the reader, and what to do about it.
fn status_advice(request: &RequestView) -> Markup {
    let text = match (request.status, request.action.as_str()) {
        (Status::Pending, "ep.admin.enrol") => {
            "Signing lets this key approve actions in that person's name. \
             Ask them for their key id, and compare it."
        }
        (Status::Pending, "ep.admin.resolve") => {
            "Signing settles the run below. Check what really happened first."
        }
        (Status::Pending, "ep.admin.unfreeze") => {
            "Signing ends the freeze, so that actions can run again."
        }
        (Status::Pending, "ep.admin.erase") => {
            "Signing removes that content from the ledger, for good."
        }
        (Status::Pending, "ep.admin.accept_tool") => {
            "This tool has changed what it tells a model about itself. Read `now` for instructions that \
             do not belong. Signing shows it to models, and releases any calls that were held."
        }
        (Status::Pending, PolicyProposal::ACTION) => {
            "Signing puts the new version in force for every agent. Until then, the present one stays."
        }
        (Status::Succeeded, PolicyProposal::ACTION) => "This version was put in force.",
        (_, PolicyProposal::ACTION) => {
            "This request did not change the policy. `ep policy apply FILE` asks again."
        }
        (Status::Pending, Grant::ACTION) => {
            "Signing lets every action within these limits run in your name, with nobody asked. \
             You can revoke it at any time."
        }
        (Status::Pending, _) => return html! {},
        _ => &request.advice(),
    };
    html! {
        div.card #standing {
            @if let Some(refusal) = request.refusal.as_ref().filter(|_| request.status == Status::Denied) {
                p.sentence { (refusal.reason) "." }
            }
            p { (layout::prose(text)) }
            (comment(request.comment.as_ref()))
        }
    }
}

fn recent_success(success: &RecentSuccess) -> Markup {
    html! {
        section.notice.doubt #repeat {
            h2 { "The same action has just succeeded" }
            p {
                "It ran as " code { (success.request) } ", " (layout::instant(success.at))
                ". If you approve this request, it happens a second time."
            }
        }
    }
}

/// A warning about an earlier `run` that this request may repeat, or that it resolves.
fn earlier_run(request: &RequestView, run: &RequestView) -> Markup {
    let doubt = request.doubts.iter().find(|doubt| doubt.request == run.id);
    html! {
        section.notice.doubt {
            h2 {
                @match doubt {
                    Some(doubt) if doubt.same_action && run.command.as_ref().is_some_and(|ran| Some(ran) != request.command.as_ref()) => {
                        "This command may already have taken effect, before its files were changed"
                    },
                    Some(doubt) if doubt.same_action => "This exact action may already have taken effect",
                    Some(doubt) if doubt.near_value => "An action with nearly the same once-only value has already begun or run",
                    Some(_) => "An action with the same once-only value may already have taken effect",
                    None => "The run in question",
                }
            }
            p {
                bdi { (run.agent) } " ran " bdi { (run.action) } " as " code { (run.id) }
                @if let Some(time) = run.consumed_at { ", " (layout::instant(time)) } ". Its status: "
                strong { (badge(run.status).1) } "."
                @if run.is_receipt_issued { " Its receipt was handed out, and may have been used." }
                @if doubt.is_some() && is_open(request) { " Check before you approve, or it could happen twice." }
            }
            (comment(run.comment.as_ref()))
            @if doubt.is_none_or(|doubt| !doubt.same_action) || run.command != request.command {
                (action(run, ["Its arguments", "Its context", "Its command"].map(|title| html! { h3 { (title) } })))
            }
        }
    }
}

/// The arguments, the context and the command, each under one of `headings`.
fn action(request: &RequestView, headings: [Markup; 3]) -> Markup {
    let [of_arguments, of_context, of_command] = headings;
    html! {
        @if let Some(parameters) = &request.parameters {
            section {
                (of_arguments)
                div.card {
                    @match parameters.root() {
                        Arg::Map(map) if map.is_empty() => span.quiet { "None" },
                        arguments => (values::argument(arguments)),
                    }
                }
            }
        }
        @if let Some(context) = &request.context {
            section.context {
                (of_context)
                div.card { (values::argument(context.root())) p.quiet { "The program that runs the agent supplied this, apart from the arguments." } }
            }
        }
        @if let Some(command) = &request.command {
            section { (of_command) div.card { (values::command(command)) } }
        }
    }
}

/// The total of each limit so far, and with this request.
fn limits_section(limits: &[LimitUse]) -> Markup {
    html! {
        section #limits {
            h2 { @if limits.iter().any(LimitUse::is_passed) { "It is past a limit" } @else { "Limits" } }
            ul.card.rows {
                @for limit in limits { li { @if limit.is_passed() { strong { (limit) } } @else { (limit) } } }
            }
        }
    }
}

/// The assessment of the action's consequences and of the agent's trust.
fn assessment_section(assessment: &Assessment) -> Markup {
    let is_severe =
        assessment.consequence.as_ref().is_some_and(|impact| impact.severity >= Severity::High);
    html! {
        section #preview {
            h2 { @if assessment.consequence.is_some() { "What it can cause, and who asks" } @else { "Who asks" } }
            div.card { dl.tree {
                @for (label, text) in assessment.describe() {
                    div { dt { (label) } dd { @if is_severe && label == "Effect" { strong { (text) } } @else { bdi { (Escaped(&text)) } } } }
                }
            } }
        }
    }
}

fn signatures(request: &RequestView) -> Markup {
    html! {
        section {
            h2 { "Who must sign" }
            ul.card.rows {
                @if let Some(id) = request.delegation.as_ref().filter(|_| request.requirements.is_empty()) {
                    li { "Nobody: it is within the delegation " code { (id) } "." }
                }
                @for requirement in &request.requirements {
                    @let signed = request.approvals.iter().filter(|each| requirement.admits(&each.approver, each.key_class));
                    li {
                        (requirement) span.count { (signed.count()) " of " (requirement.quorum) " signed" }
                        br; span.quiet { "Rule: " (values::text(&requirement.rule)) }
                    }
                }
                @for finding in request.rules.iter().filter(|finding| finding.problem.is_some()) {
                    li.quiet.sentence { (finding) "." }
                }
                @for approval in &request.approvals {
                    li.signed {
                        strong { (approval.approver) } " signed with a " (approval.key_class) ", "
                        (layout::instant(approval.signed_at))
                        (comment(approval.comment.as_ref()))
                    }
                }
            }
        }
    }
}

/// The form for approving or rejecting.
fn decision_form(approval_page: &ApprovalPage, inbox: Option<&str>) -> Markup {
    let holders = |class| {
        approval_page
            .signers
            .iter()
            .filter(move |key| key.class() == class)
            .map(|key| &key.approver)
    };
    let people = BTreeSet::from_iter(holders(KeyClass::Passkey));
    html! {
        form #decide .card data-shown=(approval_page.shown) {
            @if !people.is_empty() {
                fieldset {
                    legend { "Sign as" }
                    @for person in &people {
                        label.choice { input type="radio" name="approver" value=(person) checked[people.len() == 1] required; (person) }
                    }
                }
            }
            @if holders(KeyClass::Terminal).next().is_some() {
                p.quiet { "To sign with a terminal key, run " code { "ep approve " (approval_page.request.id) } "." }
            }
            @if let Some(advice) = approval_page.request.enrolment_advice() {
                p { (layout::prose(advice)) }
            }
            label for="comment" { "Comment for the agent " span.quiet { "(optional)" } }
            textarea #comment name="comment" rows="2" maxlength=(Remark::MAX_CHARS) {}
            p #error .error.sentence role="alert" {}
            div.buttons {
                @if !people.is_empty() { button.primary value="approve" { "Approve with passkey" } }
                button.danger value="reject" formnovalidate { "Reject" }
            }
            @if approval_page.is_delegable {
                p { a href={ "/signoff/" (approval_page.link) "/similar" @if let Some(token) = inbox { "?inbox=" (token) } } { "Approve this and others like it…" } }
            }
        }
    }
}

/// The remaining fields that a signature covers, such as ids and hashes.
fn signed_fields(request: &RequestView) -> Markup {
    let rules = request.rules.iter().filter(|finding| finding.matches);
    html! {
        section.record {
            h2 { "A signature also covers" }
            dl.tree {
                div { dt { "Request" } dd { code { (request.id) } } }
                div { dt { "Valid until" } dd { (layout::instant(request.expires_at)) } }
                @for finding in rules { div { dt { "Rule" } dd { (values::text(&finding.rule)) } } }
                @if request.action.as_str() == Grant::ACTION && let Some(parameters) = &request.parameters {
                    div { dt { "As JSON" } dd { code { bdi { (parameters) } } } }
                }
                div { dt { "Action hash" } dd { code { (request.action_hash) } } }
                @if let Some(hash) = request.policy_hash { div { dt { "Policy hash" } dd { code { (hash) } } } }
                @for (label, hash) in request.assessment.iter().flat_map(|found| found.digests()) { div { dt { (label) } dd { code { (hash) } } } }
            }
        }
    }
}

fn comment(remark: Option<&Remark>) -> Markup {
    html! { @if let Some(remark) = remark { blockquote { (values::text(remark.as_str())) } } }
}
