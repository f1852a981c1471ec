//! Splits a text into plain parts, and parts that a reader would miss without a mark.

use std::fmt::Write as _;

use ep_core::base::visible::is_hidden;
use maud::{Markup, Render, html};
use unicode_script::Script;

use super::{hidden, scripts};

/// White space beyond these is counted and not drawn, so that it cannot push text out of sight.
const MAX_BLANK_COLUMNS: usize = 40;
pub(super) const MAX_BLANK_LINES: usize = 3;
pub(super) const TAB_COLUMNS: usize = 4;

/// A part of a text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Piece<'a> {
    pub(super) text: &'a str,
    pub(super) kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Plain,
    /// One line break, LF or CRLF.
    Break,
    Tabs,
    /// White space that is described: a long run, or the spaces that end a line.
    Blank,
    /// Hidden characters where ordinary writing has them, as inside an emoji.
    Ordinary,
    /// Any other hidden characters.
    Hidden,
    /// Letters of another script than most of their word.
    Foreign {
        script: Script,
        among: Script,
    },
}

/// The pieces that make up `text`, in order.
pub(super) fn split(text: &str) -> Vec<Piece<'_>> {
    let mut foreign = scripts::foreign_letters(text).into_iter().peekable();
    let mut pieces = Vec::new();
    let mut push = |range, kind| {
        let text = text.get(range).filter(|text: &&str| !text.is_empty());
        pieces.extend(text.map(|text| Piece { text, kind }));
    };
    let (mut plain_from, mut at) = (0, 0);
    while let Some(byte) = text.as_bytes().get(at) {
        let (length, kind) = match foreign.next_if(|letters| letters.range.start == at) {
            Some(scripts::Foreign { range, script, among }) => {
                (range.len(), Kind::Foreign { script, among })
            }
            None if byte.is_ascii_graphic() => (1, Kind::Plain),
            None => classify(text, at),
        };
        if kind != Kind::Plain {
            push(plain_from..at, Kind::Plain);
            push(at..at + length, kind);
            plain_from = at + length;
        }
        at += length;
    }
    push(plain_from..at, Kind::Plain);
    pieces
}

/// The length and the kind of what begins at the byte `at`.
fn classify(text: &str, at: usize) -> (usize, Kind) {
    let (before, rest) = text.split_at(at);
    let run_of = |character| rest.len() - rest.trim_start_matches(character).len();
    if let Some(length) = long_blank(rest) {
        return (length, Kind::Blank);
    }
    match rest.as_bytes() {
        [b' ', ..] => return (run_of(' '), Kind::Plain),
        [b'\t', ..] => return (run_of('\t'), Kind::Tabs),
        [b'\n', ..] => return (1, Kind::Break),
        [b'\r', b'\n', ..] => return (2, Kind::Break),
        _ => {}
    }
    let end = rest.find(|each| !is_hidden(each) || matches!(each, '\t' | '\n'));
    let mut length = end.unwrap_or(rest.len());
    if length == 0 {
        return (rest.ceil_char_boundary(1), Kind::Plain);
    }
    if rest.get(length - 1..=length) == Some("\r\n") {
        length -= 1;
    }
    let (run, after) = rest.split_at(length);
    let is_ordinary = hidden::is_ordinary(before.chars().next_back(), run, after.chars().next());
    (length, if is_ordinary { Kind::Ordinary } else { Kind::Hidden })
}

/// The length of the white space that begins `text`, if it is too much to draw.
fn long_blank(text: &str) -> Option<usize> {
    let (mut columns, mut breaks, mut rest) = (0, 0, text.as_bytes());
    loop {
        (columns, breaks, rest) = match rest {
            [b' ', rest @ ..] => (columns + 1, breaks, rest),
            [b'\t', rest @ ..] => (columns + TAB_COLUMNS, breaks, rest),
            [b'\n', rest @ ..] | [b'\r', b'\n', rest @ ..] => (columns, breaks + 1, rest),
            _ => break,
        };
    }
    (columns > MAX_BLANK_COLUMNS || breaks > MAX_BLANK_LINES + 1).then(|| text.len() - rest.len())
}

impl Piece<'_> {
    /// Whether the approver is warned of it.
    pub(super) fn is_suspicious(&self) -> bool {
        matches!(self.kind, Kind::Hidden | Kind::Foreign { .. })
    }
}

impl Render for Piece<'_> {
    fn render(&self) -> Markup {
        html! {
            @match self.kind {
                Kind::Plain => (self.text),
                Kind::Break => span.badge { @if self.text == "\n" { "↵" } @else { "CR↵" } },
                Kind::Tabs => span.tabs { ("⇥".repeat(self.text.len())) },
                Kind::Blank => span.badge { (describe_blank(self.text)) },
                Kind::Ordinary => span.badge { (code_points(self.text)) },
                Kind::Hidden => mark { (code_points(self.text)) },
                Kind::Foreign { script, .. } => mark data-script=(script.full_name()) { (self.text) },
            }
        }
    }
}

/// White space as a count if it is all of one kind, and otherwise as symbols.
pub(super) fn describe_blank(blank: &str) -> String {
    for (unit, name) in
        [(" ", "space"), ("\t", "tab"), ("\n", "line break"), ("\r\n", "CRLF line break")]
    {
        if blank.trim_start_matches(unit).is_empty() {
            return count(blank.len() / unit.len(), name);
        }
    }
    let mut symbols = String::new();
    for run in blank.as_bytes().chunk_by(u8::eq) {
        let symbol = match run {
            [b' ', ..] => "·",
            [b'\t', ..] => "⇥",
            [b'\r', ..] => "CR",
            _ => "↵",
        };
        match run.len() {
            length @ ..=8 => symbols += &symbol.repeat(length),
            length => symbols += &format!("({symbol}×{length})"),
        }
    }
    symbols
}

/// A number with its noun, such as "1 line" or "2 lines".
pub(super) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Such as `U+202E U+200B×3`.
fn code_points(text: &str) -> String {
    let mut codes = String::new();
    for run in Vec::from_iter(text.chars()).chunk_by(char::eq) {
        let Some(character) = run.first() else { continue };
        let space = if codes.is_empty() { "" } else { " " };
        let _ = write!(codes, "{space}U+{:04X}", u32::from(*character));
        if run.len() > 1 {
            let _ = write!(codes, "×{}", run.len());
        }
    }
    codes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pieces_are_the_whole_text_and_no_plain_one_hides_a_character() {
        let mut random = fastrand::Rng::with_seed(1);
        let spaces = " ".repeat(30);
        let parts = [
            "a", "а", "ο", "漢", "ه", "1", "\\", "n", " ", &spaces, "\t", "\n", "\r", "\u{200d}",
            "\u{fe0f}", "\u{301}", "❤", "\u{202e}", "\u{3164}", "\u{3000}",
        ];
        for _ in 0..20_000 {
            let text =
                String::from_iter((0..random.usize(..12)).filter_map(|_| random.choice(parts)));
            let pieces = split(&text);
            assert_eq!(String::from_iter(pieces.iter().map(|piece| piece.text)), text);
            for piece in pieces {
                if matches!(piece.kind, Kind::Plain | Kind::Foreign { .. }) {
                    assert!(!piece.text.contains(is_hidden), "{text:?}");
                }
            }
        }
    }
}
