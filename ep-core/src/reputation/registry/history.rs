//! An entity's score over time.
//!
//! A point is stored only when the entity is scored again. Between two points its receipts age, so
//! the scores there are computed when the history is read.

use std::time::Duration;

use super::messages::ScorePoint;
use crate::Timestamp;
use crate::reputation::{Observation, TrackRecord};

const DAY: Duration = Duration::from_hours(24);
/// How many intervals a long history is divided into. It bounds the cost of reading one.
const MAX_INTERVALS: u32 = 60;

/// The `stored` points, oldest first, with the scores between them and the score at `now`.
/// `observations` are those that count now, newest first.
///
/// A gap is left empty if the receipts that counted then have since been reversed, reweighed or
/// replaced, because its scores can no longer be computed.
pub fn complete(
    stored: &[ScorePoint],
    observations: &[Observation],
    now: Timestamp,
) -> Vec<ScorePoint> {
    let point_at = |at: Timestamp| {
        // The present score counts every receipt, even one stamped by a clock that runs ahead.
        let known = observations.iter().filter(|receipt| at == now || receipt.at <= at);
        let profile = TrackRecord::new(known, at).profile();
        ScorePoint { at, score: profile.score, evidence: profile.evidence }
    };
    let can_recompute = |point: &ScorePoint| {
        let again = point_at(point.at);
        (again.score, again.evidence) == (point.score, point.evidence)
    };
    let step = interval(stored.first().map_or(Duration::ZERO, |first| now.since(first.at)));

    let mut points = Vec::new();
    for (index, point) in stored.iter().enumerate() {
        points.push(point.clone());
        let next = stored.get(index + 1);
        let end = next.map_or(now, |next| next.at);
        // Every change to a record stores a point, so nothing has changed since the last one.
        if end.since(point.at) <= step || (next.is_some() && !can_recompute(point)) {
            continue;
        }
        let times = (1..=MAX_INTERVALS).map(|count| point.at + step * count);
        // A gap that a receipt ends also gets the score just before that receipt.
        let last_moment = Timestamp::from_millis(end.millis() - 1);
        let times = times.take_while(|at| *at < end).chain(next.map(|_| last_moment));
        points.extend(times.map(point_at));
    }
    points.push(point_at(now));
    points
}

/// The time between computed points in a history of this `length`, in whole days. Two points that
/// are further apart have an empty gap between them.
pub fn interval(length: Duration) -> Duration {
    let days = (length / MAX_INTERVALS).as_secs().div_ceil(DAY.as_secs()).max(1);
    Duration::from_secs(days * DAY.as_secs())
}
