//! The part of a request's page that shows a proposed version of the policy.

use ep_core::api::{DiffLine, Hunk, PolicyProposal};
use maud::{Markup, html};

use super::values;

/// Everything in `proposal`, since a signature covers all of it.
pub(super) fn proposal(proposal: &PolicyProposal) -> Markup {
    let PolicyProposal { replaces, policy_hash, source, loosens, difference } = proposal;
    html! {
        @if !loosens.is_empty() {
            section.notice.loosens {
                h2 { "What may loosen" }
                ul { @for line in loosens { li.value { (values::text(line)) } } }
            }
        }
        section #difference {
            h2 { "The difference" }
            p.quiet { "From " (values::text(source)) ". Read all of it: the gate cannot find every way in which a change loosens the policy." }
            @for each in difference { (hunk(each)) }
        }
        section.record {
            dl.tree {
                div { dt { "Old version" } dd { code { (replaces) } } }
                div { dt { "New version" } dd { code { (policy_hash) } } }
            }
        }
    }
}

/// One hunk. The numbers are those of the old text, so an added line has none.
fn hunk(hunk: &Hunk) -> Markup {
    let mut numbers = hunk.line..;
    html! {
        div.card.hunk {
            @for line in &hunk.lines {
                @let is_added = matches!(line, DiffLine::Added(_));
                @let is_removed = matches!(line, DiffLine::Removed(_));
                div.added[is_added].removed[is_removed] {
                    span.number { @if !is_added && let Some(number) = numbers.next() { (number) } }
                    span.sign { (line.sign()) }
                    @if is_added { ins.value { (text(line)) } }
                    @else if is_removed { del.value { (text(line)) } }
                    @else { span.value { (text(line)) } }
                }
            }
        }
    }
}

fn text(line: &DiffLine) -> Markup {
    html! {
        @match line.text().strip_suffix('\n') {
            Some(text) => (values::text(text)),
            None => { (values::text(line.text())) " " span.break { "no line break" } },
        }
    }
}
