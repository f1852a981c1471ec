//! Renders the values that an agent supplied: in full, and so that they cannot imitate the page.
//!
//! | File | Its job |
//! |---|---|
//! | `hidden`, `scripts` | Which hidden characters are ordinary, and which words mix scripts |
//! | `pieces` | Splits a text into plain parts and parts that need a mark |
//! | `places` | Finds the texts that deserve a warning |
//! | `flow` | Cuts very long inline markup into blocks |
//! | `renderer` | Text on one line, JSON, and the limits on a rendering's cost |
//! | `lines`, `difference` | Text of several lines, and the difference between two texts |
//! | `members`, `tree` | The order of arguments, and their nesting |
//! | `summary`, `warnings` | A request in a line, and the flags by its buttons |

mod difference;
mod flow;
mod hidden;
mod lines;
mod members;
mod pieces;
mod places;
mod renderer;
mod scripts;
mod summary;
mod tree;
mod warnings;

use ep_core::api::Hunk;
use ep_core::base::action::{Arg, Command};
use maud::{Markup, html};

use places::Places;
use renderer::Renderer;
pub(super) use summary::summary;
pub(super) use warnings::warnings;

/// Text as phrasing content, with a mark on each hidden character and each mixed script.
pub(super) fn text(text: &str) -> Markup {
    Renderer::default().paragraph(text)
}

/// One argument and all that is inside it. Strings are quoted, so `40` and `"40"` look different.
pub(super) fn argument(arg: Arg<'_>) -> Markup {
    tree::argument(&mut Renderer::linking_to(Places::in_argument(arg)), arg)
}

/// A command, with each argument in its own box so that it is clear where each one ends.
pub(super) fn command(command: &Command) -> Markup {
    tree::command(&mut Renderer::linking_to(Places::in_command(command)), command)
}

/// The hunks of a proposed policy.
pub(super) fn hunks(hunks: &[Hunk]) -> Markup {
    let mut renderer = Renderer::linking_to(Places::in_hunks(hunks));
    html! { @for hunk in hunks { (difference::hunk(&mut renderer, hunk)) } }
}

/// One value before and after a correction. For long texts, it is not phrasing content.
pub(super) fn change(old: Arg<'_>, new: Arg<'_>) -> Markup {
    let renderer = &mut Renderer::default();
    if let (Arg::Text(old_text), Arg::Text(new_text)) = (old, new)
        && !(members::is_short(old) && members::is_short(new))
    {
        return difference::texts(renderer, [("Before", old_text), ("After", new_text)]);
    }
    html! {
        span.change { del { (tree::inline(renderer, old)) } " → " ins { (tree::inline(renderer, new)) } }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_change_is_one_phrase_and_a_long_one_is_a_difference() {
        let short = change(Arg::Integer(900), Arg::Text("<50>")).into_string();
        assert!(
            short.contains("900</span></del> → <ins>") && short.contains("&lt;50&gt;"),
            "{short}"
        );
        let long =
            change(Arg::Text("Dear Ann,\npay 900"), Arg::Text("Dear Ann,\npay 50")).into_string();
        assert!(
            long.contains("pay <b>900</b></del>") && long.contains("pay <b>50</b></ins>"),
            "{long}"
        );
    }
}
