//! The limits that a caller asks for when it creates a delegation.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Timestamp;
use crate::base::Score;
use crate::base::grant::{Amount, ArgPath, Commands, Currency, ScopeToken};
use crate::base::json::Exact;

/// The limits requested for a delegation. A child inherits from its parent whatever it leaves out.
#[derive(Debug, Clone, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Bounds {
    /// The actions that it covers: up to 64 names, `prefix.*` or `*`.
    pub scope: Vec<ScopeToken>,
    /// When it expires, at most 366 days from now. By default, in 24 hours.
    pub expires_at: Option<Timestamp>,
    /// The maximum number of actions.
    pub uses: Option<u32>,
    /// The maximum amount for one action. 0 is a cap of zero, not the absence of a cap.
    pub cap: Option<Amount>,
    /// The maximum amount for all actions together.
    pub budget: Option<Amount>,
    /// The currency of the cap and the budget. Required with either.
    pub currency: Option<Currency>,
    /// The argument that holds the amount. By default, `amount`.
    pub amount_arg: Option<ArgPath>,
    /// The argument that holds the currency. By default, `currency`.
    pub currency_arg: Option<ArgPath>,
    /// Treat an action without the currency argument as being in `currency`.
    pub assume_currency: Option<bool>,
    /// A CEL condition, as in a policy.
    pub when: Option<String>,
    /// For each argument that is named, the strings, numbers or booleans that it may be. An action
    /// without that argument is not covered.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub one_of: BTreeMap<String, Vec<Exact>>,
    /// The commands that it covers. By default a signed grant covers none, and a delegation made
    /// with a key covers any.
    pub commands: Option<Commands>,
    /// The highest trust score that the holder has under it. A holder with no score of its own
    /// borrows up to this much.
    pub max_score: Option<Score>,
    /// With `false`, the holder cannot delegate further. Where the gate grades chains, delegating
    /// further needs `true`. It is not inherited.
    pub transferable: Option<bool>,
}
