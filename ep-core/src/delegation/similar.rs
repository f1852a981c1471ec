use serde::{Deserialize, Serialize};

use crate::base::grant::{Amount, ArgPath, Currency};

/// How far "others like it" goes. They have the same agent, name and command as the request.
#[derive(Debug, Clone, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Similar {
    /// For how long.
    pub minutes: u32,
    /// How many actions, this one included.
    pub uses: u32,
    /// The arguments that may differ, besides the amount.
    #[serde(default)]
    pub varying: Vec<String>,
    /// The argument that holds the amount, if there is a cap or a budget. By default, `amount`.
    pub amount_arg: Option<ArgPath>,
    /// The most for one action.
    pub cap: Option<Amount>,
    /// The most for all of them.
    pub budget: Option<Amount>,
    /// Of the cap and the budget.
    pub currency: Option<Currency>,
}
