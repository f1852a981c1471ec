//! Validates requested bounds, and turns them into the limits of a grant or a delegation.

use std::collections::BTreeMap;
use std::time::Duration;

use super::record::{Origin, link};
use super::{Bounds, Delegation, DelegationChain};
use crate::base::grant::{ArgPath, Commands, Grant, Limits, MAX_DEPTH, Money, ScopeToken};
use crate::base::json::Exact;
use crate::base::{Error, Score};
use crate::expression::Condition;
use crate::{ActionName, AgentName, Code, DelegationId, Digest, InputError, Json, Timestamp};

/// How long a delegation lasts if its bounds give no expiry.
const DEFAULT_LIFE: Duration = Duration::from_hours(24);
const MAX_LIFE: Duration = Duration::from_hours(366 * 24);
const MAX_SCOPE_TOKENS: usize = 64;
const MAX_BOUND_ARGUMENTS: usize = 16;
const MAX_ALLOWED_VALUES: usize = 256;
const MAX_LIMITS_BYTES: usize = 64 << 10;

impl Bounds {
    /// Validates the bounds of a grant that approvers will sign.
    pub fn for_grant(self, now: Timestamp) -> Result<Limits, InputError> {
        self.condition()?;
        if self.uses == Some(0) {
            return Err(InputError::new("uses: a grant needs at least one"));
        }
        self.apply_to(Limits::defaults(Commands::None, now), now)
    }

    /// Validates the bounds of a grant that an agent proposes. Its condition must be cheap, because
    /// a signer cannot be expected to notice a slow one.
    pub fn for_proposal(self, now: Timestamp) -> Result<Limits, InputError> {
        self.require_cheap_condition()?;
        self.for_grant(now)
    }

    /// Validates the bounds of a delegation that an agent makes.
    pub(super) fn for_agent(
        self,
        parent: Option<&Limits>,
        now: Timestamp,
    ) -> Result<Limits, InputError> {
        self.require_cheap_condition()?;
        self.apply_to(parent.cloned().unwrap_or_else(|| Limits::defaults(Commands::Any, now)), now)
    }

    fn require_cheap_condition(&self) -> Result<(), InputError> {
        let Some(condition) = self.condition()? else { return Ok(()) };
        condition.require_cheap().map_err(|error| error.within("when"))
    }

    fn condition(&self) -> Result<Option<Condition>, InputError> {
        let parsed = self.when.as_deref().map(str::parse).transpose();
        parsed.map_err(|error: InputError| error.within("when"))
    }

    /// Overrides the `inherited` limits with these bounds.
    fn apply_to(self, inherited: Limits, now: Timestamp) -> Result<Limits, InputError> {
        let limits = Limits {
            money: self.money(inherited.money)?,
            one_of: self.allowed_values(inherited.one_of)?,
            scope: if self.scope.is_empty() { inherited.scope } else { self.scope },
            expires_at: self.expires_at.unwrap_or(inherited.expires_at),
            uses: self.uses.or(inherited.uses),
            conditions: inherited.conditions.into_iter().chain(self.when).collect(),
            like: inherited.like,
            commands: self.commands.unwrap_or(inherited.commands),
            max_score_bp: self.max_score.map(Score::basis_points).or(inherited.max_score_bp),
            transferable: self.transferable,
        };
        limits.validated(now)
    }

    /// Adds `one_of` to the `inherited` values. An argument that both name gets the new ones.
    fn allowed_values(
        &self,
        inherited: BTreeMap<String, Vec<String>>,
    ) -> Result<BTreeMap<String, Vec<String>>, InputError> {
        let is_scalar = |Exact(value): &Exact| {
            matches!(value, Json::String(_) | Json::Number(_) | Json::Bool(_))
        };
        let mut allowed = inherited;
        for (name, values) in &self.one_of {
            let path: ArgPath = name.parse()?;
            if !(1..=MAX_ALLOWED_VALUES).contains(&values.len()) || !values.iter().all(is_scalar) {
                return Err(InputError::new(format!(
                    "{path:?} needs a list of 1 to {MAX_ALLOWED_VALUES} strings, numbers or booleans"
                )));
            }
            allowed.insert(name.clone(), values.iter().map(|value| value.0.to_string()).collect());
            if allowed.len() > MAX_BOUND_ARGUMENTS {
                return Err(InputError::new(format!(
                    "a delegation lists the values of at most {MAX_BOUND_ARGUMENTS} arguments"
                )));
            }
        }
        Ok(allowed)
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
    fn defaults(commands: Commands, now: Timestamp) -> Self {
        Self {
            scope: Vec::new(),
            expires_at: now + DEFAULT_LIFE,
            uses: None,
            money: None,
            conditions: Vec::new(),
            like: None,
            one_of: BTreeMap::new(),
            commands,
            max_score_bp: None,
            transferable: None,
        }
    }

    pub(super) fn validated(self, now: Timestamp) -> Result<Self, InputError> {
        let is_reserved =
            |token: &ScopeToken| token.as_str().starts_with(ActionName::ADMINISTRATION);
        let problem = if !(1..=MAX_SCOPE_TOKENS).contains(&self.scope.len()) {
            format!("scope: it needs 1 to {MAX_SCOPE_TOKENS} names of actions")
        } else if self.scope.iter().any(is_reserved) {
            "scope: the gate's own administration cannot be delegated".to_owned()
        } else if self.expires_at <= now {
            format!("expires_at: {} has already passed", self.expires_at)
        } else if self.expires_at > now + MAX_LIFE {
            "expires_at: a delegation lasts at most 366 days".to_owned()
        } else if serde_json::to_vec(&self).map_err(InputError::caused_by)?.len() > MAX_LIMITS_BYTES
        {
            format!("a delegation's limits take at most {MAX_LIMITS_BYTES} bytes")
        } else {
            return Ok(self);
        };
        Err(InputError::new(problem))
    }
}

impl Delegation {
    /// Creates a delegation from the agent `by` to `agent`. With a `parent`, it passes on part of
    /// that.
    pub fn create(
        id: DelegationId,
        by: AgentName,
        agent: AgentName,
        bounds: Bounds,
        parent: Option<&DelegationChain>,
        now: Timestamp,
    ) -> Result<Self, Error> {
        if let Some(parent) = parent {
            parent.require_holder(&by)?;
            let ended = |why| Code::WrongStatus.because(format!("the parent has ended: {why}"));
            parent.require_live(now).map_err(ended)?;
            if parent.links().count() >= MAX_DEPTH {
                let problem = format!("parent: a chain is at most {MAX_DEPTH} delegations long");
                return Err(InputError::new(problem).into());
            }
        }
        let parent_limits = parent.map(|parent| &parent.leaf().limits);
        let limits = bounds.for_agent(parent_limits, now)?;
        if let Some(limit) =
            parent_limits.and_then(|parent_limits| limits.wider_than(parent_limits))
        {
            let reason = format!("its `{limit}` would go beyond its parent's");
            return Err(Code::ScopeEscalation.because(reason).into());
        }
        let digest = Digest::of_json(&link(&id, &by, &agent, &limits));
        let origin =
            Origin::Keyed { by, parent: parent.map(|parent| parent.leaf().id.clone()), digest };
        Ok(Self::new(id, Grant { agent, limits }, origin, now))
    }
}
