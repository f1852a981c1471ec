//! Renders text of several lines. Each line has a number or a sign beside it, which the agent
//! cannot write, so a wrapped line is told from a new one.

use ep_core::base::action::Arg;
use maud::{Markup, html};
use similar::ChangeTag;

use super::flow::{self, Flow};
use super::pieces::{self, Kind, MAX_BLANK_LINES, Piece, TAB_COLUMNS, count, describe_blank};
use super::renderer::Renderer;

/// The deepest indentation that a line keeps when it wraps. More would leave no room on a phone.
const MAX_KEPT_INDENT: usize = 12;

/// One line, apart from its ending.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Line<'a> {
    pub(super) text: &'a str,
    pub(super) ending: Ending,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Ending {
    Lf,
    CrLf,
    None,
}

/// A line as it is shown.
pub(super) struct Row<'a> {
    pub(super) change: ChangeTag,
    /// Its number in the old text. An added line has none.
    pub(super) number: Option<usize>,
    pub(super) line: Line<'a>,
    /// For an unchanged line, its copy in the new text, to which a warning may link.
    pub(super) copy: &'a str,
    pub(super) spans: Vec<Span<'a>>,
}

/// A piece of a row, and whether it is among the words that changed.
#[derive(Clone, Copy)]
pub(super) struct Span<'a> {
    pub(super) piece: Piece<'a>,
    pub(super) is_changed: bool,
}

impl<'a> Line<'a> {
    /// Reads a line that may have its ending.
    pub(super) fn new(line: &'a str) -> Self {
        match (line.strip_suffix("\r\n"), line.strip_suffix('\n')) {
            (Some(text), _) => Self { text, ending: Ending::CrLf },
            (None, Some(text)) => Self { text, ending: Ending::Lf },
            (None, None) => Self { text: line, ending: Ending::None },
        }
    }

    fn is_blank(self) -> bool {
        self.ending != Ending::None && self.text.bytes().all(|byte| matches!(byte, b' ' | b'\t'))
    }
}

impl<'a> Row<'a> {
    pub(super) fn new(change: ChangeTag, number: Option<usize>, line: Line<'a>) -> Self {
        let (body, spaces) = line.text.split_at(line.text.trim_end_matches(' ').len());
        let spaces = (!spaces.is_empty()).then_some(Piece { text: spaces, kind: Kind::Blank });
        let mut pieces = pieces::split(line.text);
        // The last piece holds the spaces. It is already described if they are many.
        if let Some(spaces) = spaces
            && let Some(last) = pieces.pop_if(|last| last.kind == Kind::Plain)
        {
            let rest =
                body.get(line.text.len() - last.text.len()..).filter(|rest| !rest.is_empty());
            pieces.extend(rest.map(|text| Piece { text, ..last }));
            pieces.push(spaces);
        }
        let spans = pieces.into_iter().map(|piece| Span { piece, is_changed: false }).collect();
        Self { change, number, line, copy: "", spans }
    }
}

pub(super) fn split(text: &str) -> Vec<Line<'_>> {
    text.split_inclusive('\n').map(Line::new).collect()
}

/// Whether `text` is shown as lines. A single line that ends in a line break is not.
pub(super) fn has_several(text: &str) -> bool {
    text.split_inclusive('\n').nth(1).is_some()
}

/// The ending that goes without a mark: CRLF if every line break is one, and otherwise LF.
pub(super) fn usual_ending<'a>(lines: impl Iterator<Item = &'a Line<'a>> + Clone) -> Ending {
    let has = |ending| lines.clone().any(|line| line.ending == ending);
    if has(Ending::CrLf) && !has(Ending::Lf) { Ending::CrLf } else { Ending::Lf }
}

/// What the lines do not show by themselves, such as "3 lines, CRLF, no final line break".
pub(super) fn describe(lines: &[Line<'_>]) -> String {
    let Some(last) = lines.last() else { return "empty".to_owned() };
    let crlf = if usual_ending(lines.iter()) == Ending::CrLf { ", CRLF" } else { "" };
    let end = if last.ending == Ending::None { ", no final line break" } else { "" };
    format!("{}{crlf}{end}", count(lines.len(), "line"))
}

/// A whole text, under a caption.
pub(super) fn text(renderer: &mut Renderer<'_>, text: &str) -> Markup {
    let mut lines = split(text);
    let (caption, usual) = (describe(&lines), usual_ending(lines.iter()));
    end_last(&mut lines, usual);
    let row = |(number, line)| Row::new(ChangeTag::Equal, Some(number), line);
    let is_few = renderer.elements.covers(lines.len());
    let all = is_few.then(|| Vec::from_iter((1..).zip(lines).map(row)));
    match all.and_then(|all| rows(renderer, &all, usual)) {
        Some(rows) => html! { div.listing { p.caption { (caption) } (rows) } },
        None => renderer.oversized(Arg::Text(text)),
    }
}

/// Gives the last line the `usual` ending if it has none, for when a caption already says so.
pub(super) fn end_last(lines: &mut [Line<'_>], usual: Ending) {
    if let Some(last) = lines.last_mut().filter(|last| last.ending == Ending::None) {
        last.ending = usual;
    }
}

/// The rows, with a mark on each ending but the `usual` one. `None` if they need too many elements.
pub(super) fn rows(renderer: &mut Renderer<'_>, rows: &[Row<'_>], usual: Ending) -> Option<Markup> {
    let spans = rows.iter().flat_map(|row| &row.spans);
    let marks = spans.filter(|span| span.is_changed || span.piece.kind != Kind::Plain).count();
    if !renderer.elements.spend(rows.len() + marks) {
        return None;
    }
    let digits = rows.iter().filter_map(|row| row.number?.checked_ilog10()).max().unwrap_or(0) + 1;
    let groups =
        rows.chunk_by(|a, b| a.change == b.change && a.line.is_blank() && b.line.is_blank());
    Some(html! {
        div.lines data-digits=(digits) {
            @for group in groups {
                @match group {
                    [first, ..] if group.len() > MAX_BLANK_LINES => (frame(first, blank_lines(group, usual))),
                    _ => @for row in group { (frame(row, content(renderer, row, usual))) },
                }
            }
        }
    })
}

fn frame(row: &Row<'_>, content: Markup) -> Markup {
    let widths = row.line.text.bytes().map_while(|byte| match byte {
        b' ' => Some(1),
        b'\t' => Some(TAB_COLUMNS),
        _ => None,
    });
    let indent = widths.sum::<usize>().min(MAX_KEPT_INDENT) / 2 * 2;
    let indent = (indent > 0).then_some(indent);
    html! {
        @match row.change {
            ChangeTag::Equal => div data-line=[row.number] data-indent=[indent] { (content) },
            ChangeTag::Delete => del data-line=[row.number] data-indent=[indent] { (content) },
            ChangeTag::Insert => ins data-indent=[indent] { (content) },
        }
    }
}

fn content(renderer: &Renderer<'_>, row: &Row<'_>, usual: Ending) -> Markup {
    let mut text = Flow::default();
    for span in &row.spans {
        text.set_element(span.is_changed.then_some("b"));
        flow::parts(span.piece).for_each(|part| text.push(renderer.piece(&part)));
    }
    let text = text.finish();
    html! {
        (renderer.anchors(row.copy))
        @if row.line.text.is_ascii() { (text) } @else { bdi { (text) } }
        @match row.line.ending {
            Ending::None => span.badge.ending { "no line break" },
            Ending::CrLf if usual != Ending::CrLf => span.badge.ending { "CRLF" },
            _ => {}
        }
    }
}

/// One row for many blank ones. It still says exactly what they hold.
fn blank_lines(rows: &[Row<'_>], usual: Ending) -> Markup {
    let exact = |row: &Row<'_>| {
        let is_marked = row.line.ending == Ending::CrLf && usual != Ending::CrLf;
        format!("{}{}", row.line.text, if is_marked { "\r\n" } else { "\n" })
    };
    let is_uniform = rows.array_windows().all(|[a, b]| a.line == b.line);
    let detail = match rows.first().map(exact) {
        Some(first) if is_uniform && first == "\n" => String::new(),
        Some(first) if is_uniform => format!(", each {}", describe_blank(&first)),
        _ => format!(": {}", describe_blank(&String::from_iter(rows.iter().map(exact)))),
    };
    html! { span.badge { (count(rows.len(), "blank line")) (detail) } }
}
