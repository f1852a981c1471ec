//! Spending limits, and the amounts, currencies and argument paths that they use.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::base::action::Arg;
use crate::base::decimal::Decimal;
use crate::base::json::Exact;
use crate::base::visible::{Quoted, is_hidden};
use crate::{InputError, Json};

/// Spending limits, and the arguments in which an action gives its amount and currency.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "api", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Money {
    /// The currency of the cap, the budget and every amount.
    pub currency: Currency,
    /// The maximum amount of one action.
    pub cap: Option<Amount>,
    /// The maximum total of all actions.
    pub budget: Option<Amount>,
    /// The argument that holds the amount.
    pub amount_arg: ArgPath,
    /// The argument that holds the currency.
    pub currency_arg: ArgPath,
    /// Whether an action without `currency_arg` is assumed to be in `currency`.
    pub assume_currency: bool,
}

impl Money {
    /// Rejects `args` if a tool might read a different amount or currency from them than the gate
    /// does.
    pub(crate) fn require_unambiguous(&self, args: Arg<'_>) -> Result<(), String> {
        let Self { currency, amount_arg, currency_arg, .. } = self;
        if let Some(path) =
            [amount_arg, currency_arg].iter().find(|path| path.has_case_variant_in(args))
        {
            return Err(format!("the action has {path:?} in another letter case"));
        }
        match currency_arg.find(args) {
            Some(_) if currency.is_contradicted_in(args) => {
                Err(format!("a second argument for the currency is not {currency}"))
            }
            None if currency.may_differ_in(args) => {
                Err(format!("an argument seems to give a currency other than {currency}"))
            }
            _ => Ok(()),
        }
    }

    /// The amount that an action spends. Fails if that is unreadable, in another currency or above
    /// the cap. Errors never quote an argument's value.
    pub(crate) fn spent_by(&self, args: Arg<'_>) -> Result<Amount, String> {
        let Self { currency, amount_arg, currency_arg, .. } = self;
        let amount = amount_arg
            .find(args)
            .ok_or_else(|| format!("the action has no argument {amount_arg:?}"))?;
        let amount = Amount::of(amount)
            .ok_or_else(|| format!("{amount_arg:?} is not a readable amount of 0 or more"))?;
        match currency_arg.find(args) {
            Some(value) if !currency.is(value) => {
                return Err(format!("{currency_arg:?} is not {currency}"));
            }
            Some(_) => {}
            None if self.assume_currency => {}
            None => {
                return Err(format!(
                    "the action has no argument {currency_arg:?} that says {currency}"
                ));
            }
        }
        match self.cap {
            Some(cap) if amount > cap => {
                Err(format!("the amount is above its cap of {cap} {currency}"))
            }
            _ => Ok(amount),
        }
    }
}

/// An exact decimal from 0 to below 10^20, with at most 18 places. JSON gives it as text or a number.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Amount(u128);

impl Amount {
    const PLACES: usize = 18;
    const ONE: u128 = 10_u128.pow(Self::PLACES as u32);
    const MAX: Self = Self(10_u128.pow(38) - 1);

    /// The amount that an argument holds, as a number or as plain decimal text.
    pub fn of(arg: Arg<'_>) -> Option<Self> {
        match arg {
            Arg::Integer(integer) => u128::try_from(integer).ok()?.checked_mul(Self::ONE).map(Self),
            Arg::Number(text) | Arg::Text(text) => text.parse().ok(),
            _ => None,
        }
    }

    /// Adds, saturating at the largest amount.
    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        Self(self.0 + other.0).min(Self::MAX)
    }

    /// Subtracts, saturating at 0.
    #[must_use]
    pub fn minus(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }

    /// The stored form of a limit's amounts: the number of 10^-18ths, big-endian.
    #[cfg(feature = "api")]
    pub(crate) fn to_bytes(self) -> [u8; 16] {
        self.0.to_be_bytes()
    }

    #[cfg(feature = "api")]
    pub(crate) fn from_bytes(bytes: [u8; 16]) -> Option<Self> {
        Some(Self(u128::from_be_bytes(bytes))).filter(|amount| *amount <= Self::MAX)
    }

    /// The amount as a JSON number, for the fields of the EMILIA Protocol's API that need one.
    pub fn to_number(self) -> Json {
        Json::parse(&self.to_string()).unwrap_or(Json::Null)
    }
}

impl From<u32> for Amount {
    fn from(whole: u32) -> Self {
        Self(u128::from(whole) * Self::ONE)
    }
}

impl FromStr for Amount {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let units = Decimal::unsigned(text).and_then(|decimal| decimal.scaled(Self::PLACES));
        units.map(Self).filter(|amount| *amount <= Self::MAX).ok_or_else(|| {
            InputError::new(
                "an amount is a decimal such as 20 or 19.99: not negative, with at most 20 digits \
                 before the point and 18 after",
            )
        })
    }
}

impl TryFrom<&Json> for Amount {
    type Error = InputError;

    fn try_from(json: &Json) -> Result<Self, InputError> {
        json.as_str().map_or_else(|| json.to_string().parse(), str::parse)
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whole = self.0 / Self::ONE;
        let fraction = self.0 % Self::ONE;
        if fraction == 0 {
            return whole.fmt(f);
        }
        let text = format!("{whole}.{fraction:0places$}", places = Self::PLACES);
        f.pad(text.trim_end_matches('0'))
    }
}

impl From<Amount> for Json {
    fn from(amount: Amount) -> Self {
        amount.to_string().into()
    }
}

impl Serialize for Amount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::try_from(&Exact::deserialize(deserializer)?.0).map_err(de::Error::custom)
    }
}

#[cfg(feature = "api")]
impl schemars::JsonSchema for Amount {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Amount".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": ["string", "number"] })
    }
}

/// A code such as `USD`: 3 to 10 letters and digits. Case does not matter.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Currency(pub(crate) String);

impl Currency {
    /// US dollars, the currency of the protocol's `max_value_usd`.
    pub fn usd() -> Self {
        Self("USD".to_owned())
    }
}

impl FromStr for Currency {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        if !(3..=10).contains(&text.len()) || !text.bytes().all(|b| b.is_ascii_alphanumeric()) {
            return Err(InputError::new("a currency is a code such as USD"));
        }
        Ok(Self(text.to_ascii_uppercase()))
    }
}

impl fmt::Display for Currency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

crate::base::macros::serde_as_text!(Currency);

/// The path to one argument: names joined by dots, such as `total.value`. `Debug` quotes it.
#[derive(Clone, PartialEq, Eq)]
pub struct ArgPath(pub(crate) String);

impl ArgPath {
    /// Looks up the argument at this path.
    pub fn find<'a>(&self, args: Arg<'a>) -> Option<Arg<'a>> {
        self.0.split('.').try_fold(args, |here, step| {
            here.members().find(|(name, _)| *name == step).map(|(_, inner)| inner)
        })
    }
}

impl FromStr for ArgPath {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let is_stray = |character| is_hidden(character) || "*[]".contains(character);
        let is_path = text.split('.').all(|name| !name.is_empty() && !name.contains(is_stray));
        if !is_path || text.len() > 256 || text.starts_with("args.") {
            return Err(InputError::new(
                "an argument is named by a path such as \"amount\" or \"total.value\", without `args.`",
            ));
        }
        Ok(Self(text.to_owned()))
    }
}

impl fmt::Display for ArgPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Debug for ArgPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Quoted(&self.0))
    }
}

crate::base::macros::serde_as_text!(ArgPath);

/// Serializes an amount as a JSON number instead of a string.
#[cfg(feature = "api")]
pub(crate) fn as_number<S: serde::Serializer>(
    amount: &Option<Amount>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    amount.map(Amount::to_number).serialize(serializer)
}
