use serde::{Deserialize, Serialize};

use crate::Timestamp;
use crate::base::Score;
use crate::base::grant::{Amount, ArgPath, Commands, Currency, ScopeToken};

/// The limits that are asked for. A child takes whatever it leaves out from its parent.
#[derive(Debug, Clone, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Bounds {
    /// Up to 64 names, `prefix.*` or `*`.
    pub scope: Vec<ScopeToken>,
    /// Within 366 days. By default, in 24 hours.
    pub expires_at: Option<Timestamp>,
    /// The most actions.
    pub uses: Option<u32>,
    /// The most for one action. 0 means 0.
    pub cap: Option<Amount>,
    /// The most for all actions together.
    pub budget: Option<Amount>,
    /// A cap or a budget needs one.
    pub currency: Option<Currency>,
    /// The argument that holds the amount. By default, `amount`.
    pub amount_arg: Option<ArgPath>,
    /// The argument that holds the currency. By default, `currency`.
    pub currency_arg: Option<ArgPath>,
    /// Take an action that lacks that argument to be in `currency`.
    pub assume_currency: Option<bool>,
    /// A CEL condition, as in a policy.
    pub when: Option<String>,
    /// By default a signed grant covers no commands, and a delegation made with a key covers any.
    pub commands: Option<Commands>,
    /// The most trust that its holder has under it. One with none of its own is lent that much.
    pub max_score: Option<Score>,
    /// With `false`, no part can be passed on. Where chains are graded, a part counts only with `true`. It is not inherited.
    pub transferable: Option<bool>,
}
