//! The part of a request's page that shows a proposed version of the policy.

use ep_core::api::PolicyProposal;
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
            (values::hunks(difference))
        }
        section.record {
            dl.tree {
                div { dt { "Old version" } dd { code { (replaces) } } }
                div { dt { "New version" } dd { code { (policy_hash) } } }
            }
        }
    }
}
