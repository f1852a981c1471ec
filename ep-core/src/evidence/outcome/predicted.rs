//! Parses the effects that an action predicts.
//!
//! The messages here are hashed into results, so the protocol fixes their wording.

use std::collections::BTreeSet;

use super::{MAX_VALUES, bounded, name, unknown_members};
use crate::Json;
use crate::base::decimal::Decimal;

pub(super) const MAX_PREDICTIONS: usize = 64;
const MEMBERS: &[&str] =
    &["effect_type", "target", "predicate", "required_source_role", "required_source_class"];
const ROLES: [&str; 3] = ["executor", "system_of_record", "independent_observer"];
const NUMBER: &str = "number; comparison values MUST be strings (canonicalization malleability)";

#[derive(Debug)]
pub(super) struct Prediction<'a> {
    pub(super) effect_type: &'a str,
    pub(super) target: &'a str,
    pub(super) op: &'a str,
    pub(super) predicate: Predicate<'a>,
    /// Whether the effect must be observed by a source other than the executor.
    pub(super) needs_other_source: bool,
}

#[derive(Debug)]
pub(super) enum Predicate<'a> {
    Equal(&'a str),
    AtMost(&'a str),
    AtLeast(&'a str),
    Between(&'a str, &'a str),
    SameSet(BTreeSet<&'a str>),
    CountAtMost(&'a str),
    Absent,
}

/// Parses the predictions. On failure, returns the first fault of each malformed one.
pub(super) fn read(list: &Json) -> Result<Vec<Prediction<'_>>, Vec<String>> {
    match list.items().len() {
        0 => return Err(vec!["predicted_effects must be a non-empty array".to_owned()]),
        1..=MAX_PREDICTIONS => {}
        _ => return Err(vec!["predicted_effects exceeds the 64-entry limit".to_owned()]),
    }
    let mut predictions = Vec::new();
    let mut faults = Vec::new();
    for (index, entry) in list.items().iter().enumerate() {
        match read_entry(entry) {
            Ok(prediction) => predictions.push(prediction),
            Err(suffixes) => faults.extend(
                suffixes.iter().map(|suffix| format!("predicted_effects[{index}]{suffix}")),
            ),
        }
    }
    if faults.is_empty() { Ok(predictions) } else { Err(faults) }
}

/// The faults of one entry, each to be appended to the entry's path. There is one, or two for a
/// range with two bad ends.
type Faults = Vec<String>;

fn fault<T>(suffix: impl Into<String>) -> Result<T, Faults> {
    Err(vec![suffix.into()])
}

fn read_entry(entry: &Json) -> Result<Prediction<'_>, Faults> {
    let Some(members) = entry.as_object() else { return fault(" is not an object") };
    if let Some(unknown) = unknown_members(members, MEMBERS).first() {
        return fault(format!(" has unknown member \"{unknown}\""));
    }
    let named = |member| {
        name(entry.get(member)).map_or_else(
            || fault(format!(".{member} must be a non-empty string of at most 512 characters")),
            Ok,
        )
    };
    let effect_type = named("effect_type")?;
    let target = named("target")?;
    if target.contains('*') {
        return fault(
            ".target contains \"*\"; EP-OUTCOME-BINDING-v1 targets are literal identifiers, not patterns",
        );
    }
    let role = entry.member("required_source_role");
    let class = entry.member("required_source_class");
    if role.is_some_and(|role| !ROLES.iter().any(|known| role.is(known))) {
        return fault(".required_source_role is not a known outcome source role");
    }
    if class.is_some_and(|class| name(class).is_none()) {
        return fault(".required_source_class must be a non-empty bounded string");
    }
    let (op, predicate) = read_predicate(entry.get("predicate"))?;
    let needs_other_source = class.is_some() || role.is_some_and(|role| !role.is("executor"));
    Ok(Prediction { effect_type, target, op, predicate, needs_other_source })
}

fn read_predicate(predicate: &Json) -> Result<(&str, Predicate<'_>), Faults> {
    let Some(members) = predicate.as_object() else { return fault(".predicate is not an object") };
    let op = predicate.get("op").as_str().unwrap_or_default();
    let known: &[&str] = match op {
        "eq" | "lte" | "gte" | "count_lte" => &["op", "value"],
        "range" => &["op", "min", "max"],
        "set_eq" => &["op", "values"],
        "absent" => &["op"],
        _ => {
            let op = predicate.member("op").map_or_else(|| "undefined".to_owned(), javascript_text);
            return fault(format!(".predicate.op \"{op}\" is not a known op"));
        }
    };
    if let Some(unknown) = unknown_members(members, known).first() {
        return fault(format!(".predicate (op {op}) has unknown member \"{unknown}\""));
    }
    let operand = |member, kind, fits: fn(&str) -> bool| match predicate.get(member) {
        Json::Number(_) => fault(format!(".predicate.{member} is a {NUMBER}")),
        value => bounded(value)
            .filter(|text| fits(text))
            .map_or_else(|| fault(format!(".predicate.{member} must be a bounded {kind}")), Ok),
    };
    let decimal = |member| operand(member, "decimal string", |text| Decimal::parse(text).is_some());
    let is_count = |text: &str| Decimal::unsigned(text).is_some() && !text.contains('.');
    let predicate = match op {
        "eq" => Predicate::Equal(operand("value", "string", |_| true)?),
        "lte" => Predicate::AtMost(decimal("value")?),
        "gte" => Predicate::AtLeast(decimal("value")?),
        "count_lte" => {
            Predicate::CountAtMost(operand("value", "non-negative integer string", is_count)?)
        }
        "range" => match (decimal("min"), decimal("max")) {
            (Ok(min), Ok(max)) if Decimal::parse(min) <= Decimal::parse(max) => {
                Predicate::Between(min, max)
            }
            (Ok(_), Ok(_)) => return fault(".predicate range has min > max"),
            (min, max) => {
                return Err([min, max].into_iter().filter_map(Result::err).flatten().collect());
            }
        },
        "set_eq" => Predicate::SameSet(read_set(predicate.get("values"))?),
        _ => Predicate::Absent,
    };
    Ok((op, predicate))
}

fn read_set(values: &Json) -> Result<BTreeSet<&str>, Faults> {
    let Some(values) = values.as_array().filter(|values| values.len() <= MAX_VALUES) else {
        return fault(".predicate.values must be a bounded array of strings");
    };
    let element = |value| match (value, bounded(value)) {
        (_, Some(text)) => Ok(text),
        (&Json::Number(_), _) => fault(format!(".predicate.values contains a {NUMBER}")),
        _ => fault(".predicate.values must contain only bounded strings"),
    };
    values.iter().map(element).collect()
}

/// What JavaScript's `String(value)` gives, which the protocol's messages include.
fn javascript_text(value: &Json) -> String {
    let item = |item: &Json| if item.is_null() { String::new() } else { javascript_text(item) };
    match value {
        Json::String(text) => text.to_string(),
        Json::Array(items) => Vec::from_iter(items.iter().map(item)).join(","),
        Json::Object(_) => "[object Object]".to_owned(),
        scalar => scalar.to_string(),
    }
}
