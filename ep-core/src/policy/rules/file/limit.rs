//! Reads a `[[limit]]` table.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use toml::Spanned;

use super::{Approvers, Compile, Reader, SignerKeys, lazy};
use crate::InputError;
use crate::base::grant::Amount;
use crate::policy::rules::limits::Limit;
use crate::policy::rules::{Fallback, RulePattern};
use crate::policy::{Decision, LimitTerms};

const WINDOWS: RangeInclusive<Duration> = Duration::from_secs(1)..=Duration::from_hours(366 * 24);
pub(super) const MAX_LIMITS: usize = 200;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LimitTable {
    name: Option<String>,
    action: Spanned<String>,
    when: Option<Spanned<String>>,
    per: Option<Spanned<String>>,
    sum: Option<Spanned<String>>,
    max: Spanned<toml::Value>,
    window: Spanned<String>,
    decision: Spanned<Decision>,
    approvers: Option<Spanned<Approvers>>,
    quorum: Option<Spanned<usize>>,
    passkey_only: Option<bool>,
}

impl Reader<'_> {
    pub(super) fn limit(
        &self,
        table: Spanned<LimitTable>,
        fallback: &Fallback,
    ) -> Result<Limit, InputError> {
        let span = table.span();
        let table = table.into_inner();
        let label = table.name.clone().unwrap_or_else(|| {
            format!("limit on {}, line {}", table.action.get_ref(), self.line_of(&span))
        });
        let action = self.parse::<RulePattern>(&table.action)?;
        if action.is_administration() {
            return Err(self.error(table.action.span(), "the gate's own actions have no limits"));
        }
        let [when, per, sum] = [table.when, table.per, table.sum].map(lazy);
        if self.compile == Compile::Now {
            for value in [&per, &sum] {
                self.check_expressions(&span, when.as_ref(), None, value.as_ref())?;
            }
        }
        let [when, per, sum] = [when, per, sum].map(|it| it.map(Spanned::into_inner));
        let problem = "`window` is a time from \"1s\" to \"366d\", such as \"24h\" or \"7d\"";
        let window = self.duration(&table.window, &WINDOWS, problem)?;
        if *table.decision.get_ref() == Decision::Allow {
            let problem = "a limit's decision is \"signoff\" or \"deny\"";
            return Err(self.error(table.decision.span(), problem));
        }
        let LimitTable { approvers, quorum, passkey_only, .. } = table;
        let people = SignerKeys { table: span, approvers, quorum, passkey_only };
        let terms = LimitTerms {
            id: Limit::id_of(&action, [&when, &per, &sum].map(Option::as_ref), window),
            max: self.max(&table.max, sum.is_none())?,
            window,
            is_per_value: per.is_some(),
            requirement: self.signers(&table.decision, people, fallback, &label)?,
            label,
        };
        Ok(Limit { terms: Arc::new(terms), name: table.name, action, when, per, sum })
    }

    /// Reads a maximum as it is written, since TOML would round a long fraction.
    fn max(&self, max: &Spanned<toml::Value>, counts_runs: bool) -> Result<Amount, InputError> {
        let written = self.text.get(max.span()).unwrap_or_default().replace('_', "");
        let amount: Amount = (max.get_ref().as_str().unwrap_or(&written).parse())
            .map_err(|error| self.error(max.span(), format_args!("`max`: {error}")))?;
        if counts_runs && amount.to_string().contains('.') {
            return Err(self.error(max.span(), "without `sum`, `max` is a whole number of runs"));
        }
        Ok(amount)
    }
}
