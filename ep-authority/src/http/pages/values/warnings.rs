//! The flags by a request's buttons, which say where it has hidden characters or mixed scripts.

use ep_core::api::PolicyProposal;
use ep_core::base::grant::Grant;
use ep_core::gate::RequestView;
use maud::{Markup, html};

use super::pieces::{Kind, Piece, count};
use super::places::{MAX_PLACES, Place, Places, Step};
use super::renderer::clipped;

/// How many steps of a path are shown, counted from its end.
const MAX_STEPS: usize = 4;
const NAME_WIDTH: usize = 24;
/// The characters of an excerpt that come before its mark, and its width in all.
const EXCERPT_LEAD: usize = 12;
const EXCERPT_WIDTH: usize = 36;

/// One part of a request that was searched.
struct Part<'a> {
    title: &'static str,
    places: Places<'a>,
    link: Link,
}

/// Where a warning leads.
#[derive(Clone, Copy)]
enum Link {
    Anchor,
    /// The top of the page, which has the names.
    Top,
    /// Nowhere, because the page gives that part in its own words.
    None,
}

/// The flags for `request`, or nothing if its text is all ordinary.
pub(in super::super) fn warnings(request: &RequestView) -> Markup {
    let (action, parameters) = (request.action.as_str(), request.parameters.as_ref());
    let policy = PolicyProposal::asked_by(action, parameters);
    let part = |title, places, link| Part { title, places, link };
    let mut parts = vec![
        part("The action's name", Places::in_text(action), Link::Top),
        part("The agent's name", Places::in_text(request.agent.as_str()), Link::Top),
    ];
    if let Some(policy) = &policy {
        parts.push(part("The policy's source", Places::in_text(&policy.source), Link::None));
        parts.push(part("The policy,", Places::in_hunks(&policy.difference), Link::Anchor));
    } else if let Some(parameters) = parameters {
        let link = if action == Grant::ACTION { Link::None } else { Link::Anchor };
        parts.push(part("Argument", Places::in_argument(parameters.root()), link));
    }
    if let Some(context) = &request.context {
        parts.push(part("Context", Places::in_argument(context.root()), Link::Anchor));
    }
    if let Some(command) = &request.command {
        parts.push(part("The command's", Places::in_command(command), Link::Anchor));
    }

    let has_hidden = parts.iter().any(|part| part.places.has_hidden);
    let has_foreign = parts.iter().any(|part| part.places.has_foreign);
    let heading = match (has_hidden, has_foreign) {
        (true, true) => "Hidden characters and mixed scripts",
        (true, false) => "Hidden characters",
        (false, true) => "Mixed scripts",
        (false, false) => return html! {},
    };
    let total: usize = parts.iter().map(|part| part.places.total).sum();
    let found =
        parts.iter().flat_map(|part| part.places.first.iter().map(move |place| (part, place)));
    html! {
        div #warnings .warnings role="group" aria-labelledby="warnings-title" {
            p { strong #warnings-title { (heading) } ". The text may not be what it looks like." }
            ul { @for (part, place) in found.take(MAX_PLACES) { li { (warning(part, place)) } } }
            @if total > MAX_PLACES { p { "And " (count(total - MAX_PLACES, "more place")) "." } }
        }
    }
}

fn warning(part: &Part<'_>, place: &Place<'_>) -> Markup {
    let label = html! { (part.title) (path(&place.path)) @if place.is_name { ", in its name" } };
    html! {
        @match part.link {
            Link::Anchor => a href={ "#" (place.anchor) } { (label) },
            Link::Top => a href="#top" { (label) },
            Link::None => strong { (label) },
        }
        @for piece in &place.pieces {
            span.found {
                @match piece.kind {
                    Kind::Foreign { script, among } => { (script.full_name()) " among " (among.full_name()) " letters: " },
                    _ => "Hidden: ",
                }
                span.value { (excerpt(place.text, piece)) }
            }
        }
    }
}

fn path(steps: &[Step<'_>]) -> Markup {
    let (skipped, shown) = steps.split_at(steps.len().saturating_sub(MAX_STEPS));
    html! {
        @if !steps.is_empty() { " " }
        @if !skipped.is_empty() { "…" }
        @for (index, step) in shown.iter().enumerate() {
            @match step {
                Step::Member(name) => {
                    @if index > 0 && !matches!(shown.first(), Some(Step::Part(..))) { "." }
                    span.value { (clipped(name, NAME_WIDTH)) }
                },
                Step::Item(index) => span.value { "[" (index) "]" },
                Step::Part(words, number) => { (words) @if let Some(number) = number { " " (number) } },
            }
        }
    }
}

/// The part of `text` around `piece`, which is a slice of it.
fn excerpt(text: &str, piece: &Piece<'_>) -> Markup {
    let (before, _) = text.split_at(piece.text.as_ptr().addr() - text.as_ptr().addr());
    let lead = before.char_indices().rev().take(EXCERPT_LEAD);
    let start =
        lead.take_while(|(_, each)| *each != '\n').last().map_or(before.len(), |(at, _)| at);
    html! { @if start > 0 { "…" } (clipped(text.split_at(start).1, EXCERPT_WIDTH)) }
}
