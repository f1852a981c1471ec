//! The limits of a delegation, in the form in which people sign them.
//!
//! They are in the base layer because the ledger's audit and the offline verifier check them too.

mod currency_args;
mod describe;
mod limits;
mod money;
mod scope;

#[cfg(feature = "api")]
pub(crate) use currency_args::words_of;
pub use limits::{Commands, FixedArguments, Grant, Limits};
#[cfg(feature = "api")]
pub(crate) use money::as_number;
pub use money::{Amount, ArgPath, Currency, Money};
pub use scope::{GrantScope, ScopeToken};

/// The most delegations in one chain, the root included.
pub const MAX_DEPTH: usize = 8;
