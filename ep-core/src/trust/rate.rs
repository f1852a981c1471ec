//! The rate limit of a throttled action.

use std::fmt::{self, Display};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A rate limit: the most runs of one action by one agent within a sliding window.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Rate {
    /// The number of runs allowed, from 1 to 10,000.
    pub count: u32,
    /// The length of the window, in milliseconds.
    pub millis: u64,
}

impl Rate {
    /// The highest `count` allowed.
    pub const MAX_COUNT: u32 = 10_000;
    /// The limit used when a decision to throttle does not specify one.
    pub const DEFAULT: Self = Self { count: 10, millis: 60_000 };

    pub(crate) fn new(count: u32, window: Duration) -> Option<Self> {
        let millis = window.as_millis().try_into().ok().filter(|millis| *millis > 0)?;
        (1..=Self::MAX_COUNT).contains(&count).then_some(Self { count, millis })
    }
}

impl Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {} s", self.count, self.millis as f64 / 1e3)
    }
}
