//! An entity's score over time, as a plot and as a table of dates and values.
//!
//! The labels are HTML around the drawing, so that they keep their size on a phone.

use std::time::Duration;

use ep_core::Timestamp;
use ep_core::api::ScorePoint;
use ep_core::reputation::registry::history;
use maud::{Markup, html};

use super::layout;

/// The size of the plot's view box. A score of 100 is at the top.
const WIDTH: f64 = 600.0;
const HEIGHT: f64 = 200.0;
const SCALE: [f64; 5] = [100.0, 75.0, 50.0, 25.0, 0.0];
/// The table has a row at each end of this many equal periods.
const PERIODS: u32 = 6;
const DAY: Duration = Duration::from_hours(24);

/// The time that a history covers.
#[derive(Clone, Copy)]
struct TimeAxis {
    start: Timestamp,
    length: Duration,
}

/// The plot and the table of `points`, which are oldest first. Empty for an entity never rated.
pub(super) fn figure(points: &[ScorePoint]) -> Markup {
    let [first, .., last] = points else { return html! {} };
    let axis = TimeAxis { start: first.at, length: last.at.since(first.at) };
    let interval = history::interval(axis.length);
    let runs = Vec::from_iter(points.chunk_by(|a, b| b.at.since(a.at) <= interval));
    let gaps = runs.iter().zip(runs.iter().skip(1)).filter_map(|(a, b)| a.last().zip(b.first()));
    let scores = || points.iter().map(|point| point.score);
    let summary = format!(
        "A plot of the score from {} to {}. Its highest was {}, its lowest {}, and it is now {}. The table that follows has dates and values.",
        date(first.at),
        date(last.at),
        scores().fold(0.0, f64::max),
        scores().fold(100.0, f64::min),
        last.score,
    );
    html! {
        figure.score-plot {
            div.score-scale aria-hidden="true" { @for score in SCALE { span { (score) } } }
            svg viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } preserveAspectRatio="none" role="img" aria-label=(summary) {
                @for height in SCALE.map(y) { line x1="0" x2=(WIDTH) y1=(height) y2=(height) {} }
                @for x in [0.0, WIDTH / 2.0, WIDTH] { line x1=(x) x2=(x) y1="0" y2=(HEIGHT) {} }
                @for (from, to) in gaps { line.gap x1=(axis.x(from.at)) y1=(y(from.score)) x2=(axis.x(to.at)) y2=(y(to.score)) {} }
                @for run in &runs { polyline points=(corners(run, axis)) {} }
            }
            div.score-dates aria-hidden="true" {
                span { (axis.label(first.at)) }
                @if axis.is_long() { span { (date(first.at + axis.length / 2)) } }
                span { (axis.label(last.at)) }
            }
            @if runs.len() > 1 {
                figcaption.quiet { "The score along a dashed line is not known, because the receipts of that time have since been reversed, reweighed or replaced." }
            }
        }
        table #score-history .parts {
            caption { "The score over time" }
            thead { tr { th scope="col" { @if axis.is_long() { "Date (UTC)" } @else { "Time" } } th.number scope="col" { "Score" } th.number scope="col" { "Evidence" } } }
            tbody {
                @for point in rows(points, axis) {
                    tr { th scope="row" { (axis.label(point.at)) } td.number { (format!("{:.1}", point.score)) } td.number { (format!("{:.2}", point.evidence)) } }
                }
            }
        }
    }
}

/// The corners of the line through `run`. Within a day, only a receipt moves the score by much, so
/// there the line goes in steps.
fn corners(run: &[ScorePoint], axis: TimeAxis) -> String {
    let corner = |at, score| format!("{},{}", axis.x(at), y(score));
    let mut corners = Vec::new();
    for (before, point) in run.first().into_iter().chain(run).zip(run) {
        if point.at.since(before.at) < DAY {
            corners.push(corner(point.at, before.score));
        }
        corners.push(corner(point.at, point.score));
    }
    corners.join(" ")
}

/// Points at about equal distances, for the table. Each is the last of its day, or of its minute.
fn rows(points: &[ScorePoint], axis: TimeAxis) -> Vec<&ScorePoint> {
    let unit = if axis.is_long() { DAY } else { Duration::from_mins(1) };
    let unit_of = |point: &ScorePoint| point.at.millis() / unit.as_millis() as i64;
    let closing = || points.chunk_by(|a, b| unit_of(a) == unit_of(b)).filter_map(<[_]>::last);
    let nearest = |period| {
        let wanted = axis.start + axis.length * period / PERIODS;
        closing().min_by_key(|point| point.at.millis().abs_diff(wanted.millis()))
    };
    let mut rows = Vec::from_iter(closing().take(1).chain((1..=PERIODS).filter_map(nearest)));
    rows.dedup_by_key(|point| point.at);
    rows
}

impl TimeAxis {
    /// Whether dates alone tell its times apart.
    fn is_long(self) -> bool {
        self.length >= DAY * PERIODS
    }

    fn x(self, at: Timestamp) -> String {
        let share = at.since(self.start).as_secs_f64() / self.length.as_secs_f64().max(0.001);
        format!("{:.1}", share * WIDTH)
    }

    fn label(self, at: Timestamp) -> Markup {
        html! { @if self.is_long() { (date(at)) } @else { (layout::instant(at)) } }
    }
}

fn y(score: f64) -> String {
    format!("{:.1}", (1.0 - score / 100.0) * HEIGHT)
}

/// The date in UTC, such as `2027-01-04`.
fn date(at: Timestamp) -> String {
    format!("{:.10}", at.to_string())
}
