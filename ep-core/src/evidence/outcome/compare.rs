//! Compares observed effects with predicted ones.
//!
//! The messages here are hashed into results, so the protocol fixes their wording.

use std::collections::BTreeSet;

use super::observed::{self, Wording};
use super::predicted::{self, Predicate, Prediction};
use crate::base::decimal::Decimal;
use crate::base::json::{Object, canonical_order};
use crate::{Json, object};

/// How effects compare with their predictions, from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum EffectsOutcome {
    /// Every prediction holds. Effects that no prediction names are ignored.
    InBounds,
    /// The effects cannot be compared with the predictions.
    Incomparable,
    /// A prediction does not hold.
    Divergent,
}

impl EffectsOutcome {
    /// The protocol's name for this outcome.
    pub fn name(self) -> &'static str {
        match self {
            Self::InBounds => "in_bounds",
            Self::Incomparable => "incomparable",
            Self::Divergent => "divergent",
        }
    }
}

/// The result of comparing one list of predictions with the observed effects.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct EffectsEvaluation {
    /// The worst of the results.
    pub outcome: EffectsOutcome,
    /// Why the effects are not in bounds.
    pub reasons: Vec<String>,
    results: Vec<Object>,
}

/// Compares two lists of effects. If either is malformed, they are incomparable.
pub fn evaluate(predicted: &Json, observed: &Json) -> EffectsEvaluation {
    EffectsEvaluation::of(predicted, observed, |_| true)
}

impl EffectsEvaluation {
    /// Compares the two lists. `may_witness` says whether the source of the observations may
    /// confirm a prediction. If it may not, that prediction is incomparable.
    pub(super) fn of(
        predicted: &Json,
        observed: &Json,
        may_witness: impl Fn(&Prediction<'_>) -> bool,
    ) -> Self {
        let predictions = match predicted::read(predicted) {
            Ok(predictions) => predictions,
            Err(faults) => return Self::malformed("predicted_effects", &faults),
        };
        let faults = observed::faults(observed, Wording::Comparison);
        if !faults.is_empty() {
            return Self::malformed("observed_effects", &faults);
        }
        let mut evaluation =
            Self { outcome: EffectsOutcome::InBounds, reasons: Vec::new(), results: Vec::new() };
        for prediction in &predictions {
            let result = if may_witness(prediction) {
                prediction.check(observed.items())
            } else {
                let reason =
                    format!("{} needs a source other than the executor", prediction.place());
                Err((EffectsOutcome::Incomparable, reason))
            };
            let (outcome, reason) = match result {
                Ok(()) => (EffectsOutcome::InBounds, None),
                Err((outcome, reason)) => (outcome, Some(reason)),
            };
            evaluation.results.push(object! {
                "effect_type": prediction.effect_type,
                "target": prediction.target,
                "op": prediction.op,
                "outcome": outcome.name(),
                "reason": reason.as_ref(),
            });
            evaluation.outcome = evaluation.outcome.max(outcome);
            evaluation.reasons.extend(reason);
        }
        evaluation
    }

    fn malformed(list: &str, faults: &[String]) -> Self {
        let reasons = faults.iter().map(|fault| format!("malformed {list}: {fault}")).collect();
        Self { outcome: EffectsOutcome::Incomparable, reasons, results: Vec::new() }
    }

    pub(super) fn to_json(&self) -> Object {
        object! {
            "outcome": self.outcome.name(),
            "results": Json::from_iter(self.results.clone()),
            "reasons": Json::from_iter(&self.reasons),
        }
    }
}

/// The outcome of a prediction that does not hold, and the reason.
type Fault = (EffectsOutcome, String);

impl Prediction<'_> {
    fn place(&self) -> String {
        format!("{} on {}", self.effect_type, self.target)
    }

    fn check(&self, observations: &[Json]) -> Result<(), Fault> {
        let is_match = |seen: &&Json| {
            seen.get("effect_type").is(self.effect_type) && seen.get("target").is(self.target)
        };
        let matches = Vec::from_iter(observations.iter().filter(is_match));
        let at = self.place();
        let n = matches.len();
        let unclear = |reason: String| (EffectsOutcome::Incomparable, reason);
        let expect = |holds: bool, predicted: String, observed: String| {
            let reason = format!("predicted {predicted} for {at}, observed {observed}");
            if holds { Ok(()) } else { Err((EffectsOutcome::Divergent, reason)) }
        };
        let only = || match matches[..] {
            [only] => Ok(only),
            [] => Err(unclear(format!("no observed effect for {at}"))),
            _ => Err(unclear(format!("ambiguous: {n} observed effects match {at}"))),
        };
        let value = || {
            only()?
                .get("value")
                .as_str()
                .ok_or_else(|| unclear(format!("observed effect for {at} has no string value")))
        };
        let amount = || {
            let v = value()?;
            let not_decimal =
                || unclear(format!("observed value \"{v}\" for {at} is not a decimal string"));
            Decimal::parse(v).map(|amount| (v, Some(amount))).ok_or_else(not_decimal)
        };
        match self.predicate {
            Predicate::Absent => expect(n == 0, "absent".to_owned(), format!("{n} effect(s)")),
            Predicate::CountAtMost(most) => expect(
                Decimal::parse(&n.to_string()) <= Decimal::parse(most),
                format!("count <= {most}"),
                n.to_string(),
            ),
            Predicate::SameSet(ref want) => {
                let got = only()?.get("values").as_array();
                let got = got.ok_or_else(|| {
                    unclear(format!("observed effect for {at} has no values array"))
                })?;
                let got = BTreeSet::from_iter(got.iter().filter_map(Json::as_str));
                expect(
                    got == *want,
                    format!("set_eq [{}]", listed(want)),
                    format!("[{}]", listed(&got)),
                )
            }
            Predicate::Equal(want) => value()
                .and_then(|v| expect(v == want, format!("eq \"{want}\""), format!("\"{v}\""))),
            Predicate::AtMost(most) => amount().and_then(|(v, amount)| {
                expect(amount <= Decimal::parse(most), format!("<= {most}"), v.to_owned())
            }),
            Predicate::AtLeast(least) => amount().and_then(|(v, amount)| {
                expect(amount >= Decimal::parse(least), format!(">= {least}"), v.to_owned())
            }),
            Predicate::Between(min, max) => {
                let (v, amount) = amount()?;
                let range = format!("range [{min}, {max}]");
                expect(amount >= Decimal::parse(min), range.clone(), format!("{v} (below min)"))?;
                expect(amount <= Decimal::parse(max), range, format!("{v} (above max)"))
            }
        }
    }
}

fn listed(set: &BTreeSet<&str>) -> String {
    let mut values = Vec::from_iter(set.iter().copied());
    values.sort_by(|a, b| canonical_order(a, b));
    values.join(",")
}
