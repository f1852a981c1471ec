//! Builds the grant that approves one pending request and others like it.

use std::time::Duration;

use super::{Bounds, Similar};
use crate::base::action::BoundAction;
use crate::base::grant::{Commands, Currency, FixedArguments, Grant, Limits, ScopeToken};
use crate::base::visible::Quoted;
use crate::{InputError, Timestamp};

impl Similar {
    /// Builds the grant for `action` and others like it. Fails if the limits would exclude `action`
    /// itself.
    pub fn to_grant(self, action: &BoundAction, now: Timestamp) -> Result<Grant, InputError> {
        let Self { minutes, uses, mut varying, amount_arg, cap, budget, currency } = self;
        if action.context.is_some() {
            return Err(InputError::new(
                "the request has a context, which a grant for others like it would leave free to \
                 differ. `ep delegate --when` can test it",
            ));
        }
        let args = action.parameters.as_ref().map(|parameters| parameters.root());
        let args = args.ok_or_else(|| InputError::new("the request has no arguments to go by"))?;
        let has = |wanted: &str| args.members().any(|(name, _)| name == wanted);
        if !varying.iter().all(|name| has(name)) {
            return Err(InputError::new("varying: the request has no such argument"));
        }
        if amount_arg.as_ref().is_some_and(|path| path.to_string().contains('.')) {
            return Err(InputError::new("amount_arg: it must be a top-level argument"));
        }
        let has_money = cap.or(budget).is_some();
        if has_money && amount_arg.is_none() && !has("amount") {
            return Err(InputError::new(
                "choose which argument is the amount: a cap or a budget needs one",
            ));
        }
        // Without a cap or a budget, drop a currency that the request's fixed arguments already
        // enforce.
        let is_fixed = |currency: &Currency| {
            let mut holders = args.members().filter(|(_, value)| currency.is(*value)).peekable();
            holders.peek().is_some()
                && holders.all(|(name, _)| !varying.iter().any(|free| free == name))
        };
        let currency = currency.filter(|currency| has_money || !is_fixed(currency));
        let currency_arg = match &currency {
            Some(currency) if !has("currency") => currency.only_path_in(args),
            _ => None,
        };
        let bounds = Bounds {
            scope: Vec::from_iter(ScopeToken::only(&action.name)),
            expires_at: Some(now + Duration::from_mins(minutes.into())),
            uses: Some(uses),
            assume_currency: Some(has_money && !has("currency") && currency_arg.is_none()),
            currency_arg,
            commands: Some(action.command.clone().map_or(Commands::None, Commands::Only)),
            cap,
            budget,
            currency,
            amount_arg,
            ..Bounds::default()
        };
        let limits = bounds.for_grant(now)?;
        varying.extend(limits.money.as_ref().map(|money| money.amount_arg.to_string()));
        varying.sort();
        varying.dedup();
        let same = FixedArguments::rest_of(args, &varying).ok_or_else(|| {
            let is_fixed = |name: &str| !varying.iter().any(|free| free == name);
            let secret = args.members().find(|(name, value)| is_fixed(name) && value.to_json().is_none());
            InputError::new(format!(
                "varying: {} holds a secret, which cannot be compared, so it must be free to differ",
                secret.map_or("the request".to_owned(), |(name, _)| Quoted(name).to_string())
            ))
        })?;
        let limits =
            Limits { like: Some(FixedArguments { varying, same }), ..limits }.validated(now)?;

        let outside = |why| InputError::new(format!("these limits leave out this request: {why}"));
        let amount = limits.admit(action, now).map_err(outside)?;
        if amount.zip(budget).is_some_and(|(amount, budget)| amount > budget) {
            return Err(outside("it is above the budget".to_owned()));
        }
        Ok(Grant { agent: action.agent.clone(), limits })
    }
}
