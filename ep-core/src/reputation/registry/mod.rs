//! The registry's records, and the rules by which they change.
//!
//! Scoring is in [`reputation`](crate::reputation).

mod continuity;
mod decision;
pub mod display;
mod dispute;
mod entity;
pub mod history;
pub(crate) mod messages;
mod receipt;
pub mod search;

pub use dispute::Dispute;
pub use entity::{Entity, EntityCounts, Snapshot, StatusRecord};
pub use receipt::{BehaviorReceipt, Submission};

use crate::base::Problem;
use crate::base::action::Parameters;
use crate::base::json::Object;
use crate::{InputError, Json};

/// Converts `value` to an object for a ledger entry. Null fields are dropped, and fractions become
/// strings.
pub fn to_entry(value: &impl serde::Serialize) -> Result<Object, InputError> {
    let json = Json::from_serialize(value)?;
    let members = json.members();
    let given = members.filter(|(_, member)| !member.is_null());
    Ok(given.map(|(name, member)| (name, Parameters::plain(member).into_json())).collect())
}

/// A 400 error for an invalid request field.
pub fn invalid(field: &str, rule: impl std::fmt::Display) -> Problem {
    Problem::new(400, format!("invalid_{field}"), format!("{field}: {rule}")).with("field", field)
}

/// A 403 error: the caller may not do this.
pub fn forbidden(rule: &str) -> Problem {
    Problem::new(403, "not_authorized", rule)
}

/// A 404 error: there is no such `thing`.
pub fn missing(thing: &str) -> Problem {
    Problem::new(404, format!("{thing}_not_found"), format!("there is no such {thing}"))
}

fn wrong_state(what: &str, status: impl std::fmt::Display) -> Problem {
    Problem::new(409, "invalid_state", format!("the status of this {what} is {status}"))
}
