//! The limits for approving a request together with others like it.

use serde::{Deserialize, Serialize};

use crate::base::grant::{Amount, ArgPath, Currency};

/// The limits of a grant for a request and others like it. Those have the same agent, action name
/// and command.
#[derive(Debug, Clone, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Similar {
    /// How long the grant lasts.
    pub minutes: u32,
    /// How many actions, this one included.
    pub uses: u32,
    /// The arguments that may differ, besides the amount.
    #[serde(default)]
    pub varying: Vec<String>,
    /// The argument that holds the amount, if there is a cap or a budget. By default, `amount`.
    pub amount_arg: Option<ArgPath>,
    /// The maximum amount for one action.
    pub cap: Option<Amount>,
    /// The maximum amount for all of them together.
    pub budget: Option<Amount>,
    /// The currency of the cap and the budget.
    pub currency: Option<Currency>,
}
