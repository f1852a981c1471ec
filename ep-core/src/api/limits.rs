//! The operation that shows what is left of the policy's limits.

use crate::Timestamp;
use crate::base::grant::Amount;
use crate::base::macros::{reply_types, request_types};

request_types! {
    /// Lists the policy's limits, each with its highest totals.
    ListLimits {
        [optional]
        /// Give only the totals for this value of `per`, in any spelling.
        pub per: Option<String>,
    }
}

impl ListLimits {
    /// The most totals that are given for one limit.
    pub const MAX_TOTALS: usize = 50;
}

reply_types! {
    /// One of the policy's limits, and how much of it is used.
    LimitReport {
        /// Its name, or else its action and line.
        pub limit: String,
        /// The highest total that needs nobody.
        pub max: Amount,
        /// The length of the window.
        pub window_seconds: u64,
        /// How many totals are above 0.
        pub in_use: u64,
        /// The highest of those totals, up to 50.
        pub totals: Vec<LimitTotal>,
    }

    /// The total of a limit for one value of its `per`.
    LimitTotal {
        /// The value, as the newest run spelt it. Absent if the limit has no `per`, or that run was erased.
        pub per: Option<String>,
        /// The total over the window that ends now.
        pub total: Amount,
        /// How much more can run before the limit is passed.
        pub left: Amount,
        /// When the total next falls.
        pub next_release: Option<Timestamp>,
    }
}
