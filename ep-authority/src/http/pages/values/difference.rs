//! Renders the difference between two texts by lines, with the changed words marked.

use std::collections::HashMap;
use std::hash::Hash;
use std::iter::repeat_n;

use ep_core::api::{DiffLine, Hunk};
use maud::{Markup, html};
use similar::{Algorithm, ChangeTag};

use super::flow::Flow;
use super::lines::{self, Ending, Line, Row, Span};
use super::members::Sides;
use super::pieces::{Kind, Piece, count};
use super::renderer::Renderer;
use super::tree;

/// The most words that are compared at once, so that one change leaves comparisons for the others.
const MAX_WORDS: usize = 2_000;

/// An old and a new text, each with its name. All lines of both are shown. If comparing them would
/// cost too much, each is shown whole.
pub(super) fn texts(renderer: &mut Renderer<'_>, sides: Sides<'_>) -> Markup {
    let [(old_name, old), (new_name, new)] = sides;
    let [mut old, mut new] = [old, new].map(lines::split);
    let [of_old, of_new] = [&old, &new].map(|lines| lines::describe(lines));
    let usual = lines::usual_ending(old.iter().chain(&new));
    // If neither has a final line break, the captions say so and no line needs to.
    if [&old, &new].iter().all(|side| side.last().is_none_or(|last| last.ending == Ending::None)) {
        lines::end_last(&mut old, usual);
        lines::end_last(&mut new, usual);
    }
    let compared = compare_lines(renderer, &old, &new);
    let shown = compared.and_then(|rows| Some((lines::rows(renderer, &rows, usual)?, rows)));
    let Some((listing, rows)) = shown else {
        return html! {
            p.quiet { "These two are too long to compare, so each is shown whole." }
            dl.tree { @for (name, text) in sides { div { (tree::name(renderer, name)) dd { (tree::string(renderer, text)) } } } }
        };
    };
    let [removed, added] = [ChangeTag::Delete, ChangeTag::Insert]
        .map(|change| rows.iter().filter(|row| row.change == change).count());
    html! {
        div.listing.difference {
            p.caption.old { strong { (renderer.line(old_name)) } " " (of_old) }
            p.caption.new { strong { (renderer.line(new_name)) } " " (of_new) }
            // Unchanged lines may put a change far down, so say how many to look for.
            @if removed + added == 0 { p.caption { "They are the same." } }
            @else if removed + added < rows.len() { p.caption { (count(removed, "line")) " removed, " (added) " added" } }
            (listing)
        }
    }
}

/// One hunk of a proposed policy.
pub(super) fn hunk(renderer: &mut Renderer<'_>, hunk: &Hunk) -> Markup {
    let mut numbers = hunk.line..;
    let mut rows = Vec::from_iter(hunk.lines.iter().map(|line| {
        let (change, number) = match line {
            DiffLine::Kept(_) => (ChangeTag::Equal, numbers.next()),
            DiffLine::Removed(_) => (ChangeTag::Delete, numbers.next()),
            DiffLine::Added(_) => (ChangeTag::Insert, None),
        };
        Row::new(change, number, Line::new(line.text()))
    }));
    mark_words(renderer, &mut rows);
    let usual = lines::usual_ending(rows.iter().map(|row| &row.line));
    let listing = lines::rows(renderer, &rows, usual).unwrap_or_else(|| {
        let mut json = Flow::default();
        for line in &hunk.lines {
            json.push(format_args!("\n{} ", line.sign()));
            renderer.write_string(line.text(), &mut json);
        }
        html! { p.value { "From line " (hunk.line) ", as JSON strings:" (json.finish()) } }
    });
    html! { div.listing.difference { @if usual == Ending::CrLf { p.caption { "CRLF" } } (listing) } }
}

fn compare_lines<'a>(
    renderer: &mut Renderer<'_>,
    old: &[Line<'a>],
    new: &[Line<'a>],
) -> Option<Vec<Row<'a>>> {
    if !renderer.elements.covers(old.len().max(new.len())) {
        return None;
    }
    let changes = compare(renderer, old, new)?;
    let (mut old, mut new) = ((1..).zip(old), new.iter());
    let row = |change| {
        if change == ChangeTag::Insert {
            return Some(Row::new(change, None, *new.next()?));
        }
        let (number, line) = old.next()?;
        let copy = if change == ChangeTag::Equal { new.next()?.text } else { "" };
        Some(Row { copy, ..Row::new(change, Some(number), *line) })
    };
    let mut rows: Vec<_> = changes.into_iter().map(row).collect::<Option<_>>()?;
    mark_words(renderer, &mut rows);
    Some(rows)
}

/// The steps that turn `old` into `new`, one for each item. `None` if too much lies between their
/// common start and end. The limit is a size and not a time, so everyone sees the same page.
fn compare<T: Hash + Eq>(
    renderer: &mut Renderer<'_>,
    old: &[T],
    new: &[T],
) -> Option<Vec<ChangeTag>> {
    let start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let (old, new) = (old.get(start..)?, new.get(start..)?);
    let end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    let (old, new) = (old.get(..old.len() - end)?, new.get(..new.len() - end)?);
    let size = if old.is_empty() || new.is_empty() { 0 } else { old.len() + new.len() };
    if !renderer.comparisons.spend(size.saturating_mul(size)) {
        return None;
    }
    // Numbers take the place of the items, so that a comparison's cost is not a line's length.
    let mut numbers = HashMap::new();
    let mut number = |item| {
        let next = numbers.len();
        *numbers.entry(item).or_insert(next)
    };
    let [old, new] = [old, new].map(|items| Vec::from_iter(items.iter().map(&mut number)));
    let steps = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
    let middle = steps.iter().flat_map(|step| step.iter_changes(&old, &new)).map(|each| each.tag());
    let kept = |length| repeat_n(ChangeTag::Equal, length);
    Some(kept(start).chain(middle).chain(kept(end)).collect())
}

/// Marks the words that differ, wherever added lines follow removed ones.
fn mark_words(renderer: &mut Renderer<'_>, rows: &mut [Row<'_>]) {
    let is_one_change = |a: &Row<'_>, b: &Row<'_>| {
        use ChangeTag::{Delete, Insert};
        matches!((a.change, b.change), (Delete, Delete | Insert) | (Insert, Insert))
    };
    for change in rows.chunk_by_mut(is_one_change) {
        let removed = change.partition_point(|row| row.change == ChangeTag::Delete);
        let (old, new) = change.split_at_mut(removed);
        if !old.is_empty() && !new.is_empty() {
            mark_change(renderer, old, new);
        }
    }
}

fn mark_change<'a>(renderer: &mut Renderer<'_>, old: &mut [Row<'a>], new: &mut [Row<'a>]) {
    let [old_words, new_words] =
        [&*old, &*new].map(|rows| Vec::from_iter(rows.iter().flat_map(words).take(MAX_WORDS + 1)));
    if old_words.len().max(new_words.len()) > MAX_WORDS {
        return;
    }
    let Some(changes) = compare(renderer, &old_words, &new_words) else { return };
    let side = |other| changes.iter().filter(move |change| **change != other);
    // If they share no word, marks would add nothing to the lines' own.
    let mut kept = side(ChangeTag::Insert).zip(&old_words);
    if !kept.any(|(change, word)| *change == ChangeTag::Equal && !word.text.trim().is_empty()) {
        return;
    }
    for (rows, other) in [(old, ChangeTag::Insert), (new, ChangeTag::Delete)] {
        let mut changes = side(other);
        for row in rows {
            let span =
                |piece| Span { piece, is_changed: changes.next() != Some(&ChangeTag::Equal) };
            row.spans = words(row).map(span).collect();
        }
    }
}

/// The row's pieces, with plain text cut into words, runs of spaces, and single other characters.
fn words<'a>(row: &Row<'a>) -> impl Iterator<Item = Piece<'a>> {
    let is_in_a_word = |each: char| each.is_alphanumeric() || each == '_';
    row.spans.iter().flat_map(move |&Span { piece, .. }| {
        let mut rest = piece.text;
        std::iter::from_fn(move || {
            let first = rest.chars().next()?;
            let end = match first {
                _ if piece.kind != Kind::Plain => None,
                ' ' => rest.find(|each| each != ' '),
                _ if is_in_a_word(first) => rest.find(|each| !is_in_a_word(each)),
                _ => Some(first.len_utf8()),
            };
            let (text, after) = rest.split_at(end.unwrap_or(rest.len()));
            rest = after;
            Some(Piece { text, ..piece })
        })
    })
}
