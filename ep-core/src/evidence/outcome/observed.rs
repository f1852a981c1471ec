//! Validates the list of effects that an executor reports.
//!
//! The messages here are hashed into results, so the protocol fixes their wording.

use super::{MAX_VALUES, bounded, name, unknown_members};
use crate::Json;

const MAX_OBSERVATIONS: usize = 256;
const MEMBERS: &[&str] = &["effect_type", "target", "value", "values"];

/// Which of the protocol's two sets of messages to use: the one for comparing effects, or the one
/// for checking an attestation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Wording {
    Comparison,
    Attestation,
}

impl Wording {
    fn pick(self, comparison: &str, attestation: &str) -> String {
        match self {
            Self::Comparison => comparison.to_owned(),
            Self::Attestation => attestation.to_owned(),
        }
    }
}

/// Every fault of a list of observations.
pub(super) fn faults(list: &Json, wording: Wording) -> Vec<String> {
    let Some(entries) = list.as_array() else {
        let comparison = "observed_effects is missing or not an array (refusal, never a pass)";
        return vec![wording.pick(comparison, "observed_effects must be an array")];
    };
    if entries.len() > MAX_OBSERVATIONS {
        return vec!["observed_effects exceeds the 256-entry limit".to_owned()];
    }
    let placed = |(index, entry)| {
        entry_faults(entry, wording)
            .into_iter()
            .map(move |suffix| format!("observed_effects[{index}]{suffix}"))
    };
    entries.iter().enumerate().flat_map(placed).collect()
}

fn entry_faults(entry: &Json, wording: Wording) -> Vec<String> {
    const INEXACT: &str = " is not an exact observed-effect object";
    const BAD_VALUE: &str = ".value must be a bounded string";
    const BAD_VALUES: &str = ".values must be a bounded array of bounded strings";
    let Some(members) = entry.as_object() else {
        return vec![wording.pick(" is not an object", INEXACT)];
    };
    let unknown = unknown_members(members, MEMBERS);
    if !unknown.is_empty() && wording == Wording::Attestation {
        return vec![INEXACT.to_owned()];
    }
    let mut faults =
        Vec::from_iter(unknown.iter().map(|name| format!(" has unknown member \"{name}\"")));
    if name(entry.get("effect_type")).is_none() {
        faults.push(
            wording
                .pick(".effect_type must be a non-empty bounded string", ".effect_type is invalid"),
        );
    }
    if name(entry.get("target")).is_none_or(|target| target.contains('*')) {
        faults.push(".target must be a bounded literal identifier".to_owned());
    }
    let value = entry.member("value");
    let values = entry.member("values");
    if value.is_some() == values.is_some() {
        faults.push(" must carry exactly one of value or values".to_owned());
    }
    match value {
        Some(Json::Number(_)) => faults
            .push(wording.pick(".value is a number; observed values MUST be strings", BAD_VALUE)),
        Some(value) if bounded(value).is_none() => faults.push(BAD_VALUE.to_owned()),
        _ => {}
    }
    match values.map(Json::as_array) {
        Some(Some(items)) if items.len() <= MAX_VALUES => {
            let bad = items.iter().filter(|item| bounded(item).is_none());
            let reported = bad.take(if wording == Wording::Comparison { MAX_VALUES } else { 1 });
            faults
                .extend(reported.map(|_| {
                    wording.pick(".values MUST be strings of bounded length", BAD_VALUES)
                }));
        }
        Some(_) => faults.push(wording.pick(".values must be a bounded array", BAD_VALUES)),
        None => {}
    }
    faults
}
