//! Renders nested arguments as indented rows, and a command with its files.

use std::mem::take;

use ep_core::base::action::{Arg, Command};
use ep_core::base::visible::is_plain_word;
use maud::{Markup, html};

use super::flow::Flow;
use super::members::{self, Entry};
use super::renderer::Renderer;
use super::{difference, lines};

/// How many levels of nesting are indented. Deeper values are written as JSON, or they would have
/// no width left on a phone.
const MAX_INDENTS: usize = 5;
/// The elements that a row needs, apart from its marks.
const ROW_ELEMENTS: usize = 4;

pub(super) fn argument(renderer: &mut Renderer<'_>, arg: Arg<'_>) -> Markup {
    nested(renderer, arg, MAX_INDENTS)
}

fn nested(renderer: &mut Renderer<'_>, arg: Arg<'_>, indents: usize) -> Markup {
    let rows = arg.items().count() + arg.members().count();
    html! {
        @match arg {
            Arg::Text(text) => (string(renderer, text)),
            _ if rows == 0 || indents == 0 => (inline(renderer, arg)),
            _ if !renderer.elements.covers(rows * ROW_ELEMENTS) => (renderer.oversized(arg)),
            _ => (rows_of(renderer, arg, rows, indents - 1)),
        }
    }
}

fn rows_of(renderer: &mut Renderer<'_>, arg: Arg<'_>, rows: usize, indents: usize) -> Markup {
    renderer.elements.spend(rows * ROW_ELEMENTS);
    html! {
        dl.tree.list[matches!(arg, Arg::List(_))] {
            @for (index, item) in arg.items().enumerate() {
                div { dt { (index) } dd { (nested(renderer, item, indents)) } }
            }
            @for entry in members::entries(arg) {
                @match entry {
                    Entry::Member(member, value) => div { (name(renderer, member)) dd { (nested(renderer, value, indents)) } },
                    Entry::Pair(sides) => div.pair { dt { "An old and a new text" } dd { (difference::texts(renderer, sides)) } },
                    // It repeats what the two maps show, so it can be left out.
                    Entry::Changed(member, sides) => @if renderer.elements.spend(3 * ROW_ELEMENTS) {
                        div.pair { dt { "What changes in " span.value { (renderer.line(member)) } } dd { (difference::texts(renderer, sides)) } }
                    },
                }
            }
        }
    }
}

pub(super) fn name(renderer: &mut Renderer<'_>, name: &str) -> Markup {
    html! { dt.string[!is_plain_word(name)] { (renderer.line(name)) } }
}

pub(super) fn string(renderer: &mut Renderer<'_>, text: &str) -> Markup {
    if lines::has_several(text) {
        lines::text(renderer, text)
    } else {
        inline(renderer, Arg::Text(text))
    }
}

/// Any value, as phrasing content.
pub(super) fn inline(renderer: &mut Renderer<'_>, arg: Arg<'_>) -> Markup {
    html! {
        @match arg {
            Arg::Text(text) => span.value.string { (renderer.line(text)) },
            Arg::Secret(hash) => span.secret { "secret, signed as the keyed hash " code { (hash) } },
            Arg::List(_) | Arg::Map(_) => (renderer.json(arg)),
            _ => span.value.literal { (arg) },
        }
    }
}

pub(super) fn command(renderer: &mut Renderer<'_>, command: &Command) -> Markup {
    html! {
        div.command { (words(renderer, &command.argv)) }
        p.quiet { "in " span.value { (renderer.line(&command.cwd)) } }
        @for file in &command.files {
            div.file {
                p { "The file " span.value { (renderer.line(&file.path)) } br; code.quiet { (file.digest) } }
                @match &file.text {
                    Some(content) => (lines::text(renderer, content)),
                    None => p.notice { "It is signed by that hash, and not shown: it is long, not text, or may be settings." },
                }
            }
        }
    }
}

fn words(renderer: &mut Renderer<'_>, argv: &[String]) -> Markup {
    let mut flow = Flow::default();
    if !renderer.elements.spend(argv.len() * ROW_ELEMENTS) {
        for word in argv {
            renderer.write_string(word, &mut flow);
            flow.push(" ");
        }
        return html! {
            span.badge { "too many words to lay out, so as JSON strings" } " " span.value { (flow.finish()) }
        };
    }
    let mut all = Vec::new();
    for word in argv {
        if lines::has_several(word) {
            all.extend([take(&mut flow).finish(), lines::text(renderer, word)]);
        } else {
            flow.push(html! { span.value.word { (renderer.line(word)) } " " });
        }
    }
    html! { @for part in all { (part) } (flow.finish()) }
}
