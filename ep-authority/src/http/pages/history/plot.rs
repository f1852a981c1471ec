//! The plot of decisions over time: a stacked bar for each period.

use ep_core::gate::Status;
use ep_core::{RequestId, Timestamp};
use maud::{Markup, html};

use crate::http::pages::layout;

const MAX_BARS: i64 = 30;
const MIN_BARS: i64 = 12;
const MINUTE: i64 = 60_000;
const DAY: i64 = 1440 * MINUTE;
/// The periods that a bar can cover, in milliseconds.
const PERIODS: [(i64, &str); 9] = [
    (MINUTE, "minute"),
    (5 * MINUTE, "5 minutes"),
    (15 * MINUTE, "15 minutes"),
    (60 * MINUTE, "hour"),
    (360 * MINUTE, "6 hours"),
    (DAY, "day"),
    (7 * DAY, "week"),
    (30 * DAY, "30 days"),
    (365 * DAY, "year"),
];
/// The CSS class and the label of each part of a bar, from the bottom.
const DECISIONS: [(&str, &str); 4] = [
    ("went-ahead", "went ahead"),
    ("rejected", "rejected"),
    ("denied", "denied"),
    ("lapsed", "expired or cancelled"),
];

fn class_of(status: Status) -> &'static str {
    match status {
        Status::Rejected => "rejected",
        Status::Denied => "denied",
        Status::Expired | Status::Cancelled => "lapsed",
        _ => "went-ahead",
    }
}

/// Plots `endings` by when each was asked for. It is empty if there are none.
pub(super) fn plot(endings: &[(RequestId, Status)]) -> Markup {
    let points =
        Vec::from_iter(endings.iter().map(|(id, status)| (id.time().millis(), class_of(*status))));
    let times = || points.iter().map(|(time, _)| *time);
    let Some((oldest, newest)) = times().min().zip(times().max()) else { return html! {} };
    let fits = |(length, _): &(i64, &str)| newest / length - oldest / length < MAX_BARS;
    let Some((length, period)) = PERIODS.into_iter().find(fits) else { return html! {} };
    let last = newest / length;
    let first = (oldest / length).min(last + 1 - MIN_BARS);

    let mut bars = vec![[0_usize; DECISIONS.len()]; (last + 1 - first) as usize];
    for (time, class) in &points {
        let counts = bars.get_mut((time / length - first) as usize).into_iter().flatten();
        for (count, (each, _)) in counts.zip(DECISIONS) {
            *count += usize::from(each == *class);
        }
    }
    let tallest = bars.iter().map(|bar| bar.iter().sum()).max().unwrap_or(1_usize);
    let total = |class: &str| points.iter().filter(|(_, each)| *each == class).count();
    html! {
        figure #plot .card.decisions {
            figcaption {
                strong { "The last " @if endings.len() == 1 { "decision" } @else { (endings.len()) " decisions" } }
                span.quiet { ", in bars of " @if !period.contains(' ') { "one " } (period) }
            }
            div.axis.quiet aria-hidden="true" { span { (tallest) } span { "0" } }
            svg viewBox={ "0 0 " (bars.len() * 10) " " (tallest) } preserveAspectRatio="none" role="img"
                aria-label={ "At most " (tallest) " in one bar. The totals follow." }
            {
                @for (index, bar) in bars.iter().enumerate() {
                    @for (part, ((class, label), count)) in DECISIONS.into_iter().zip(bar).enumerate().filter(|(_, (_, count))| **count > 0) {
                        @let top: usize = bar.iter().take(part + 1).sum();
                        rect class=(class) x=(index * 10 + 1) width="8" y=(tallest - top) height=(count) { title { (count) " " (label) } }
                    }
                }
            }
            div.ends.quiet {
                (layout::instant(Timestamp::from_millis(first * length)))
                (layout::instant(Timestamp::from_millis((last + 1) * length)))
            }
            ul.legend {
                @for (class, label) in DECISIONS.into_iter().filter(|(class, _)| total(class) > 0) {
                    li { span class={ "swatch " (class) } {} (total(class)) " " (label) }
                }
            }
        }
    }
}
