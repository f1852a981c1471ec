//! Renders text on one line and values as JSON, and limits what one rendering may cost.

use ep_core::base::action::Arg;
use maud::{Markup, PreEscaped, html};

use super::flow::{self, Flow};
use super::members;
use super::pieces::{self, Kind, Piece};
use super::places::{Place, Places};

/// The lines, rows and marks of one rendering. A browser is slow with more, so what does not fit is
/// written as JSON, which needs none.
const MAX_ELEMENTS: usize = 40_000;
/// The steps that one rendering may spend on differences. Comparing `n` lines or words takes at
/// most `n * n`.
const MAX_COMPARISONS: usize = 8_000 * 8_000;
/// Longer white space is described even when no elements are left, as there cannot be much of it.
const MAX_ESCAPED_BLANK: usize = 40;

/// The state of one rendering: what it may still spend, and the places that warnings link to.
pub(super) struct Renderer<'a> {
    pub(super) elements: Budget,
    pub(super) comparisons: Budget,
    places: Vec<Place<'a>>,
}

/// What is left of a limit.
pub(super) struct Budget(usize);

impl Budget {
    pub(super) fn covers(&self, cost: usize) -> bool {
        cost <= self.0
    }

    /// Spends `cost` if that much is left, and returns whether it did.
    pub(super) fn spend(&mut self, cost: usize) -> bool {
        let is_covered = self.covers(cost);
        if is_covered {
            self.0 -= cost;
        }
        is_covered
    }
}

impl Default for Renderer<'_> {
    fn default() -> Self {
        Self::linking_to(Places::default())
    }
}

impl<'a> Renderer<'a> {
    pub(super) fn linking_to(places: Places<'a>) -> Self {
        Self {
            elements: Budget(MAX_ELEMENTS),
            comparisons: Budget(MAX_COMPARISONS),
            places: places.first,
        }
    }

    /// The targets of the links to `part`. They have names and not ids, because a page may show the
    /// same value twice.
    pub(super) fn anchors(&self, part: &str) -> Markup {
        html! { @for place in &self.places { @if place.is_in(part) { a name=(place.anchor) {} } } }
    }

    pub(super) fn piece(&self, piece: &Piece<'_>) -> Markup {
        html! { @if piece.is_suspicious() { (self.anchors(piece.text)) } (piece) }
    }

    /// Text in which a line break is only a symbol.
    pub(super) fn line(&mut self, text: &str) -> Markup {
        self.phrase(text, "")
    }

    /// Text in which a line break is a symbol, and also begins a new line.
    pub(super) fn paragraph(&mut self, text: &str) -> Markup {
        self.phrase(text, "\n")
    }

    fn phrase(&mut self, text: &str, after_break: &str) -> Markup {
        let pieces = pieces::split(text);
        if !self.elements.spend(pieces.iter().filter(|piece| piece.kind != Kind::Plain).count()) {
            return self.oversized(Arg::Text(text));
        }
        let mut flow = Flow::default();
        for piece in pieces.into_iter().flat_map(flow::parts) {
            flow.push(self.piece(&piece));
            if piece.kind == Kind::Break {
                flow.push(after_break);
            }
        }
        html! { bdi { (flow.finish()) } }
    }

    /// A value that has too many lines, rows or marks.
    pub(super) fn oversized(&mut self, arg: Arg<'_>) -> Markup {
        html! { span.badge { "too large to lay out, so as JSON" } " " (self.json(arg)) }
    }

    pub(super) fn json(&mut self, arg: Arg<'_>) -> Markup {
        let mut json = Flow::default();
        self.write_json(arg, &mut json);
        html! { span.value.json { (json.finish()) } }
    }

    /// Appends `arg` as JSON, with short members first.
    fn write_json(&mut self, arg: Arg<'_>, json: &mut Flow) {
        let comma = |index| if index == 0 { "" } else { ", " };
        match arg {
            Arg::Text(text) => self.write_string(text, json),
            Arg::Secret(hash) => json.push(format_args!("<secret {hash}>")),
            Arg::List(_) => {
                json.push("[");
                for (index, item) in arg.items().enumerate() {
                    json.push(comma(index));
                    self.write_json(item, json);
                }
                json.push("]");
            }
            Arg::Map(_) => {
                json.push("{");
                for (index, (name, value)) in members::shortest_first(arg).into_iter().enumerate() {
                    json.push(comma(index));
                    self.write_string(name, json);
                    json.push(": ");
                    self.write_json(value, json);
                }
                json.push("}");
            }
            _ => json.push(format_args!("{arg}")),
        }
    }

    /// Appends a JSON string. When no elements are left, escapes take the place of marks.
    pub(super) fn write_string(&mut self, text: &str, json: &mut Flow) {
        json.push(PreEscaped("\""));
        // Unless it is isolated, right-to-left text changes places with its neighbours.
        let is_isolated = !text.is_ascii() && self.elements.spend(1);
        json.set_element(is_isolated.then_some("bdi"));
        for piece in pieces::split(text).into_iter().flat_map(flow::parts) {
            let is_linked = || self.places.iter().any(|place| place.is_in(piece.text));
            let escaped = format_args!("{}", piece.text.escape_default());
            match piece.kind {
                Kind::Plain => json.push(piece.text.replace('\\', "\\\\").replace('"', "\\\"")),
                Kind::Break | Kind::Tabs => json.push(escaped),
                Kind::Blank if piece.text.len() > MAX_ESCAPED_BLANK => json.push(piece),
                _ if is_linked() || self.elements.spend(1) => json.push(self.piece(&piece)),
                Kind::Blank => json.push(escaped),
                _ => piece
                    .text
                    .encode_utf16()
                    .for_each(|unit| json.push(format_args!("\\u{unit:04x}"))),
            }
        }
        json.set_element(None);
        json.push(PreEscaped("\""));
    }
}

/// The start of `text`, in about `width` characters, with an ellipsis if more follows. Its cost
/// does not depend on the length of `text`.
pub(super) fn clipped(text: &str, width: usize) -> Markup {
    /// The width of a mark such as `U+200B`.
    const MARK_WIDTH: usize = 6;
    let mut shown = Vec::new();
    let mut left = width;
    // Reading further keeps the context that decides how the last characters are marked.
    for piece in pieces::split(first_chars(text, 2 * width)) {
        let each = if matches!(piece.kind, Kind::Hidden | Kind::Ordinary) { MARK_WIDTH } else { 1 };
        let start = first_chars(piece.text, left.div_ceil(each));
        let text = if matches!(piece.kind, Kind::Break | Kind::Blank) { piece.text } else { start };
        left = left.saturating_sub(each * text.chars().count());
        shown.push(Piece { text, ..piece });
        if left == 0 {
            break;
        }
    }
    let is_cut = shown.iter().map(|piece| piece.text.len()).sum::<usize>() < text.len();
    html! { bdi { @for piece in &shown { (piece) } } @if is_cut { "…" } }
}

fn first_chars(text: &str, count: usize) -> &str {
    text.char_indices().nth(count).and_then(|(end, _)| text.get(..end)).unwrap_or(text)
}
