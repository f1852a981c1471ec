//! A request's page: how it stands, everything that a signature covers, and what can be done about it.

use ep_core::api::PolicyProposal;
use ep_core::base::action::Arg;
use ep_core::base::grant::{Commands, Grant};
use ep_core::base::visible::Escaped;
use ep_core::consequence::Severity;
use ep_core::gate::{RecentSuccess, RequestView, Status};
use ep_core::policy::LimitUse;
use ep_core::policy::assessment::Assessment;
use ep_core::{Remark, RequestId};
use ep_display::standing::{GateChange, standing};
use maud::{Markup, html};

use super::load::RequestPage;
use super::{correction, forms, timeline};
use crate::http::pages::{delegations, drafts, layout, policy, row, values};

pub(super) fn page(page: &RequestPage<'_>) -> layout::Document {
    let (request, approval) = (&page.request, page.approval.as_ref());
    let (tone, label) = row::badge(request);
    let grant = Grant::asked_by(request.action.as_str(), request.parameters.as_ref());
    let new_policy = PolicyProposal::asked_by(request.action.as_str(), request.parameters.as_ref());
    let is_guest = page.reader.person().is_some() && page.reader.staff().is_none();
    let is_proposed =
        request.correction.is_some() || approval.is_some_and(|it| it.related.origin.is_some());
    let has_signatures = !request.requirements.is_empty() || request.delegation.is_some();
    // If one signature is all that it takes, the buttons come before the list of who must sign.
    let is_simple = request.status == Status::Pending
        && request.signatures_needed() == 1
        && request.rules.iter().all(|finding| finding.problem.is_none());
    let content = html! {
        p #status class={ "status " (tone) } data-status=(request.status) { (label) }
        h1 #title tabindex="-1" { (row::title(request)) }
        p #asked .quiet {
            @if is_proposed { "For " } @else { "Asked by " }
            strong { (values::text(request.agent.as_str())) } ", " (layout::instant(request.requested_at))
            @if page.is_open() { " · " strong { (layout::time_left(request.expires_at)) } }
        }
        @match approval.zip(grant.as_ref()) {
            Some((approval, grant)) => @match &approval.granted {
                Some(granted) => (delegations::card(granted, approval.now, &page.url("/revoke"))),
                None => {
                    (drafts::withdrawal(approval).unwrap_or_else(|| standing_card(request)))
                    (drafts::proposal(approval, grant, page.reader))
                },
            },
            None => (standing_card(request)),
        }
        div #about {
            @if request.status == Status::Pending {
                @for miss in &request.outside_delegations { p.notice.sentence.outside { (miss) "." } }
            }
            @if let Some((id, author)) = &page.correction {
                p #being-corrected .notice { strong { (author) } " is correcting this request, as " (link_to(id)) ". Only one of the two can run." }
            }
            @if let Some(success) = &request.recent_success { (recent_success(success)) }
            @for earlier in approval.iter().flat_map(|approval| &approval.earlier) {
                @match request.correction.as_ref().filter(|it| it.of == earlier.id) {
                    Some(made) => (correction::changes(request, made, earlier)),
                    None => (earlier_run(page, earlier)),
                }
            }
            @if let Some(proposal) = &new_policy { (policy::proposal(proposal)) }
            @else if grant.is_none() { (action(request, ["Arguments", "Context", "Command"].map(|title| html! { h2 { (title) } }))) }
            @if let Some(Commands::Only(command)) = grant.as_ref().map(|grant| &grant.limits.commands) && !command.files.is_empty() {
                section { h2 { "The command that it covers" } div.card { (values::command(command)) } }
            }
            // The totals include other people's runs.
            @if page.is_open() && !request.limits.is_empty() && !is_guest { (limits_section(&request.limits)) }
            @if let Some(assessment) = &request.assessment { (assessment_section(assessment)) }
            @if request.note.is_some() {
                section { h2 { "The agent's note" } div.card { (comment(request.note.as_ref())) p.quiet { "Nobody has checked this, and you do not sign it." } } }
            }
        }
        @if !page.steps.is_empty() { (timeline::timeline(request, &page.steps)) }
        @if request.is_in_doubt { (forms::settle(page)) }
        @if has_signatures && !is_simple { (signatures(page)) }
        @if let Some(approval) = approval {
            (drafts::related(approval, page.reader))
            @if page.is_open() { (forms::decision(page, approval)) }
        }
        @if is_simple { (signatures(page)) }
        (forms::receipt(page))
        (signed_fields(page))
    };
    let title = GateChange::of(request).map_or(request.action.to_string(), |change| change.title);
    layout::page(&title, content)
}

/// A link to another request. Following it takes a session.
pub(super) fn link_to(id: &RequestId) -> Markup {
    html! { a href={ "/requests/" (id) } { code { (id) } } }
}

/// What the status means for the reader.
fn standing_card(request: &RequestView) -> Markup {
    if request.status == Status::Pending && !request.action.is_administration() {
        return html! {};
    }
    let has_reason = matches!(request.status, Status::Denied | Status::Cancelled);
    let successor = request.corrected_as.as_ref().or(request.retried_as.as_ref());
    html! {
        div.card #standing {
            @if let Some(refusal) = request.refusal.as_ref().filter(|_| has_reason) {
                p.sentence[!refusal.reason.starts_with(request.action.as_str()) && !refusal.reason.starts_with("tr_")] { (refusal.reason) "." }
            }
            p {
                (layout::prose(&standing(request)))
                @if let Some(id) = successor { " See " (link_to(id)) "." }
            }
            @if let Some(person) = request.rejected_by.as_ref().filter(|_| request.corrected_as.is_none()) {
                p { "Rejected by " strong { (person) } "." }
            }
            (comment(request.comment.as_ref()))
        }
    }
}

fn recent_success(success: &RecentSuccess) -> Markup {
    html! {
        section.notice.doubt #repeat {
            h2 { "The same action has just succeeded" }
            p {
                "It ran as " (link_to(&success.request)) ", " (layout::instant(success.at))
                ". If you approve this request, it happens a second time."
            }
        }
    }
}

/// A warning about an earlier `run` that this request may repeat, or that it resolves.
fn earlier_run(page: &RequestPage<'_>, run: &RequestView) -> Markup {
    let request = &page.request;
    let doubt = request.doubts.iter().find(|doubt| doubt.request == run.id);
    html! {
        section.notice.doubt[page.is_open()] {
            h2 {
                @match doubt {
                    Some(_) if run.status == Status::NotExecuted => "An earlier try has turned out not to have run",
                    Some(doubt) if !doubt.near_value && run.status == Status::Succeeded => "An earlier try has turned out to have taken effect",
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
                bdi { (run.agent) } " ran " bdi { (run.action) } " as " (link_to(&run.id))
                @if let Some(time) = run.consumed_at { ", " (layout::instant(time)) } ". Its status: "
                strong { (row::status_words(run.status).1) } "."
                @if run.is_receipt_issued { " Its receipt was handed out, and may have been used." }
                @if doubt.is_some() && page.is_open() { " Check before you approve, or it could happen twice." }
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

fn signatures(page: &RequestPage<'_>) -> Markup {
    let request = &page.request;
    html! {
        section #signatures {
            h2 { @if page.is_open() { "Who must sign" } @else { "Who had to sign" } }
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

/// The remaining fields that a signature covers, such as ids and hashes.
fn signed_fields(page: &RequestPage<'_>) -> Markup {
    let request = &page.request;
    let rules = request.rules.iter().filter(|finding| finding.matches);
    html! {
        section #record .record {
            h2 { @if page.is_open() { "A signature also covers" } @else { "On the record" } }
            dl.tree {
                @if request.action.is_administration() { div { dt { "Action" } dd { code { (request.action) } } } }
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
