//! Detects a sudden change in an entity's receipts: the last 7 days against the 23 before them.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{TrackRecord, rounded};
use crate::base::macros::string_enum;

string_enum! {
    /// The direction of an anomaly.
    Trend {
        /// Scores are falling.
        Declining,
        /// Scores are rising.
        Improving,
    }

    /// How large and how certain an anomaly is.
    Alert {
        /// A change of at least 10 points and 2 standard errors.
        Moderate,
        /// A change of at least 20 points and 3 standard errors, with at least 10 receipts in each
        /// period.
        Severe,
    }
}

/// A change in composite scores, between the last 7 days and the 23 before.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[expect(missing_docs, reason = "statistics of the two periods")]
pub struct Anomaly {
    #[serde(rename = "type")]
    pub trend: Trend,
    pub alert: Alert,
    pub delta: f64,
    pub period: String,
    pub recent_avg: f64,
    pub older_avg: f64,
    pub recent_n: usize,
    pub older_n: usize,
    pub recent_stddev: f64,
    /// The size of the change in standard errors. Absent if neither period varies, in which case
    /// the change is certain.
    pub significance: Option<f64>,
}

struct Period {
    count: usize,
    mean: f64,
    deviation: f64,
}

impl Anomaly {
    pub(super) fn is_severe_decline(&self) -> bool {
        (self.trend, self.alert) == (Trend::Declining, Alert::Severe)
    }
}

impl TrackRecord<'_> {
    pub(super) fn anomaly(&self) -> Option<Anomaly> {
        let recent = self.period(0.0..7.0)?;
        let older = self.period(7.0..30.0)?;
        let delta = rounded(recent.mean - older.mean, 1);
        let standard_error = |period: &Period| period.deviation / (period.count as f64).sqrt();
        let significance = delta.abs() / standard_error(&recent).hypot(standard_error(&older));
        let is_severe =
            delta.abs() >= 20.0 && significance >= 3.0 && recent.count.min(older.count) >= 10;
        let is_anomaly = delta.abs() >= 10.0 && significance >= 2.0;
        if !is_anomaly {
            return None;
        }
        Some(Anomaly {
            trend: if delta < 0.0 { Trend::Declining } else { Trend::Improving },
            alert: if is_severe { Alert::Severe } else { Alert::Moderate },
            delta,
            period: "7d vs 30d".to_owned(),
            recent_avg: rounded(recent.mean, 1),
            older_avg: rounded(older.mean, 1),
            recent_n: recent.count,
            older_n: older.count,
            recent_stddev: rounded(recent.deviation, 1),
            significance: (significance < 1e6).then(|| rounded(significance, 1)),
        })
    }

    /// The statistics of one period. `None` unless it has 5 receipts, 2 submitters, and a weight of
    /// 1 from trusted submitters.
    fn period(&self, days_ago: Range<f64>) -> Option<Period> {
        let part = self.only(|receipt| days_ago.contains(&receipt.age_in_days(self.now)));
        let window = part.without_decay().window();
        let composites = window.sample(|receipt| Some(receipt.composite));
        let count = window.receipts.len();
        let period = Period { count, mean: composites.mean()?, deviation: composites.deviation()? };
        let has_enough_data = count >= 5 && window.submitters >= 2 && window.trusted >= 1.0;
        has_enough_data.then_some(period)
    }
}
