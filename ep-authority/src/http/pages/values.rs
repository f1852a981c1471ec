//! Renders the values that an agent supplied: in full, and so that they cannot imitate the page.

use ep_core::base::action::{Arg, BoundFile, Command};
use ep_core::base::visible::{is_hidden, is_plain_word};
use maud::{Markup, html};

/// How many levels of nesting are indented. Deeper values are written as JSON, or they would have
/// no width left on a phone.
const MAX_INDENTS: usize = 5;

/// Text, with a visible marker in place of each invisible character.
pub(super) fn text(text: &str) -> Markup {
    html! {
        bdi {
            @for piece in text.split_inclusive(is_hidden) {
                @let hidden = piece.chars().next_back().filter(|last| is_hidden(*last));
                (piece.strip_suffix(is_hidden).unwrap_or(piece))
                @match hidden {
                    Some('\n') => { span.break title="line break" { "↵" } "\n" }
                    Some('\t') => span.break title="tab" { "⇥" },
                    Some(other) => mark title="an invisible character" { (format!("U+{:04X}", u32::from(other))) },
                    None => {}
                }
            }
        }
    }
}

/// One argument and all that is inside it. Strings are quoted, so `40` and `"40"` look different.
pub(super) fn argument(arg: Arg<'_>) -> Markup {
    tree(arg, MAX_INDENTS)
}

fn tree(arg: Arg<'_>, indents: usize) -> Markup {
    html! {
        @match arg {
            Arg::Text(string) => span.value.string { (text(string)) },
            Arg::Secret(hash) => span.secret { "secret, signed as the keyed hash " code { (hash) } },
            Arg::Map(map) if !map.is_empty() && indents > 0 => dl.tree {
                @for (name, value) in arg.members() {
                    div { dt.string[!is_plain_word(name)] { (text(name)) } dd { (tree(value, indents - 1)) } }
                }
            },
            Arg::List(list) if !list.is_empty() && indents > 0 => dl.tree.list {
                @for (index, item) in arg.items().enumerate() {
                    div { dt { (index) } dd { (tree(item, indents - 1)) } }
                }
            },
            _ => span.value.literal { bdi { (arg) } },
        }
    }
}

/// A command, with each argument in its own box so that it is clear where each one ends.
pub(super) fn command(command: &Command) -> Markup {
    html! {
        p.command { @for word in &command.argv { span.value.word { (text(word)) } " " } }
        p.quiet { "in " span.value { (text(&command.cwd)) } }
        @for bound in &command.files { (file(bound)) }
    }
}

fn file(file: &BoundFile) -> Markup {
    html! {
        div.file {
            p { "The file " span.value { (text(&file.path)) } br; code.quiet { (file.digest) } }
            @match &file.text {
                Some(content) => pre.value { (text(content)) },
                None => p.notice { "It is signed by that hash, and not shown: it is long, not text, or may be settings." },
            }
        }
    }
}

pub(super) fn summary(request: &ep_core::gate::RequestView) -> Markup {
    html! { @if let Some(p) = &request.parameters { (p) } }
}
pub(super) fn warnings(_: &ep_core::gate::RequestView) -> Markup {
    html! {}
}
pub(super) fn change(old: Arg<'_>, new: Arg<'_>) -> Markup {
    html! { (old) " → " (new) }
}
