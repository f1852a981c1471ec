use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Amount, ArgPath, Commands, Currency, Limits, Money, ScopeToken};
use crate::policy::Condition;
use crate::trust::Score;
use crate::{ActionName, InputError, Timestamp};

const DEFAULT_LIFE: Duration = Duration::from_hours(24);
const MAX_LIFE: Duration = Duration::from_hours(366 * 24);
const MAX_TOKENS: usize = 64;
const MAX_BYTES: usize = 64 << 10;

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

impl Bounds {
    /// The limits of a grant that people will sign.
    pub fn for_grant(self, now: Timestamp) -> Result<Limits, InputError> {
        self.condition()?;
        if self.uses == Some(0) {
            return Err(InputError::new("uses: a grant needs at least one"));
        }
        self.over(Limits::unbounded(Commands::None, now), now)
    }

    /// The limits of a delegation that an agent makes.
    pub(super) fn for_key(
        self,
        parent: Option<&Limits>,
        now: Timestamp,
    ) -> Result<Limits, InputError> {
        if let Some(condition) = self.condition()? {
            condition.require_plain().map_err(|error| error.within("when"))?;
        }
        self.over(parent.cloned().unwrap_or_else(|| Limits::unbounded(Commands::Any, now)), now)
    }

    fn condition(&self) -> Result<Option<Condition>, InputError> {
        let parsed = self.when.as_deref().map(str::parse).transpose();
        parsed.map_err(|error: InputError| error.within("when"))
    }

    fn over(self, inherited: Limits, now: Timestamp) -> Result<Limits, InputError> {
        let limits = Limits {
            money: self.money(inherited.money)?,
            scope: if self.scope.is_empty() { inherited.scope } else { self.scope },
            expires_at: self.expires_at.unwrap_or(inherited.expires_at),
            uses: self.uses.or(inherited.uses),
            conditions: inherited.conditions.into_iter().chain(self.when).collect(),
            like: inherited.like,
            commands: self.commands.unwrap_or(inherited.commands),
            max_score_bp: self.max_score.map(Score::basis_points).or(inherited.max_score_bp),
            transferable: self.transferable,
        };
        limits.checked(now)
    }

    fn money(&self, inherited: Option<Money>) -> Result<Option<Money>, InputError> {
        let has_limit = self.cap.or(self.budget).is_some();
        let has_details = self.amount_arg.is_some()
            || self.currency_arg.is_some()
            || self.assume_currency == Some(true);
        let money = match (inherited, &self.currency) {
            (Some(money), _) => money,
            (None, Some(currency)) if has_limit => Money {
                currency: currency.clone(),
                cap: None,
                budget: None,
                amount_arg: ArgPath("amount".to_owned()),
                currency_arg: ArgPath("currency".to_owned()),
                assume_currency: false,
            },
            (None, None) if has_limit => {
                return Err(InputError::new("currency: a cap or a budget needs one, such as USD"));
            }
            (None, None) if !has_details => return Ok(None),
            (None, _) => {
                return Err(InputError::new(
                    "cap: a currency or an amount's argument limits nothing without a cap or a budget",
                ));
            }
        };
        Ok(Some(Money {
            currency: self.currency.clone().unwrap_or(money.currency),
            cap: self.cap.or(money.cap),
            budget: self.budget.or(money.budget),
            amount_arg: self.amount_arg.clone().unwrap_or(money.amount_arg),
            currency_arg: self.currency_arg.clone().unwrap_or(money.currency_arg),
            assume_currency: self.assume_currency.unwrap_or(money.assume_currency),
        }))
    }
}

impl Limits {
    fn unbounded(commands: Commands, now: Timestamp) -> Self {
        Self {
            scope: Vec::new(),
            expires_at: now + DEFAULT_LIFE,
            uses: None,
            money: None,
            conditions: Vec::new(),
            like: None,
            commands,
            max_score_bp: None,
            transferable: None,
        }
    }

    pub(super) fn checked(self, now: Timestamp) -> Result<Self, InputError> {
        let is_reserved =
            |token: &ScopeToken| token.as_str().starts_with(ActionName::ADMINISTRATION);
        let problem = if !(1..=MAX_TOKENS).contains(&self.scope.len()) {
            format!("scope: it needs 1 to {MAX_TOKENS} names of actions")
        } else if self.scope.iter().any(is_reserved) {
            "scope: the gate's own administration cannot be delegated".to_owned()
        } else if self.expires_at <= now {
            format!("expires_at: {} has already passed", self.expires_at)
        } else if self.expires_at > now + MAX_LIFE {
            "expires_at: a delegation lasts at most 366 days".to_owned()
        } else if serde_json::to_vec(&self).map_err(InputError::new)?.len() > MAX_BYTES {
            format!("a delegation's limits take at most {MAX_BYTES} bytes")
        } else {
            return Ok(self);
        };
        Err(InputError::new(problem))
    }
}
