//! An entity's profile: its score, the score's components, and the confidence in it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::record::WeightedWindow;
use super::{Anomaly, Behavior, Observation, Sample, Signals, Tier, TrackRecord, rounded};
use crate::base::macros::string_enum;
use crate::{InputError, Timestamp};

const NEUTRAL: f64 = Profile::NEUTRAL;
const PROVISIONAL_EVIDENCE: f64 = 1.0;
const ESTABLISHING_EVIDENCE: f64 = Profile::FULL_EVIDENCE;
const ESTABLISHING_SUBMITTERS: usize = 3;
const CONFIDENT_EVIDENCE: f64 = 20.0;

string_enum! {
    /// How much evidence a score has, ordered from least to most. It does not say whether the score
    /// is good.
    #[derive(Default)]
    Confidence {
        /// No receipt counts.
        #[default]
        Pending,
        /// Evidence below 1.
        Insufficient,
        /// Evidence of at least 1, but not yet established.
        Provisional,
        /// Established: evidence of at least 5, and 3 submitters that are anchors or established.
        Emerging,
        /// Established, with evidence of at least 20.
        Confident,
    }
}

/// The score and the statistics computed from a track record.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Profile {
    /// The score, from 0 to 100. With little evidence it is pulled towards 50.
    pub score: f64,
    /// How much evidence the score has.
    pub confidence: Confidence,
    /// The sum of the receipts' weights, with all unestablished submitters capped as one. Decisions
    /// use this value.
    pub evidence: f64,
    /// The part of the evidence that comes from anchors and established submitters.
    pub vouched_evidence: f64,
    /// The sum of the weights without the shared cap on unestablished submitters.
    pub ungated_evidence: f64,
    /// The number of distinct submitters in the window.
    pub submitters: usize,
    /// How many of those submitters are anchors or established.
    pub trusted_submitters: usize,
    /// The number of receipts in the window.
    pub receipts: usize,
    /// The time of the newest receipt.
    pub last_receipt_at: Option<Timestamp>,
    /// The components of the score. Absent if no receipt counts.
    pub components: Option<Components>,
    /// A sudden recent change, if there is one.
    pub anomaly: Option<Anomaly>,
    /// Whether the receipts of trusted submitters alone give a score below neutral.
    pub is_poor: bool,
}

/// What a score is made of.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Components {
    /// What submitters did next.
    pub behavioral: Behavioral,
    /// The weighted mean of each rating.
    pub signals: SignalScores,
    /// 100, minus twice the standard deviation of the receipts' composite scores.
    pub consistency: f64,
    /// How well the receipts are verified.
    pub provenance: ProvenanceMix,
}

/// What submitters did after their transactions. Rates are weighted percentages.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[expect(missing_docs, reason = "each rate is that of a `Behavior`")]
pub struct Behavioral {
    pub score: f64,
    pub completion_rate: Option<f64>,
    pub retry_rate: Option<f64>,
    pub abandon_rate: Option<f64>,
    pub dispute_rate: Option<f64>,
    pub total_observed: usize,
}

/// A value for each of the four ratings that a score uses.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "each is one of `Signals`")]
pub struct SignalScores {
    pub delivery_accuracy: Option<f64>,
    pub product_accuracy: Option<f64>,
    pub price_integrity: Option<f64>,
    pub return_processing: Option<f64>,
}

/// How well an entity's receipts are verified.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ProvenanceMix {
    /// The number of receipts in each tier.
    pub breakdown: BTreeMap<String, usize>,
    /// The percentage of receipts that their subject confirmed.
    pub bilateral_rate: f64,
}

/// How much each component counts.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "each is one of `Components`")]
pub struct Weights {
    pub behavioral: f64,
    pub consistency: f64,
    pub delivery: f64,
    pub product: f64,
    pub price: f64,
    pub returns: f64,
}

impl TrackRecord<'_> {
    /// Computes the profile with the default weights.
    pub fn profile(&self) -> Profile {
        self.profile_under(&Weights::DEFAULT)
    }

    /// Computes the profile with the given weights.
    pub fn profile_under(&self, weights: &Weights) -> Profile {
        let window = self.window();
        let (score, components) = window.score(weights);
        let evidence = window.evidence();
        let trusted_score =
            || self.only(Observation::is_trusted).window().score(&Weights::DEFAULT).0;
        Profile {
            score,
            is_poor: window.trusted >= 1.0 && trusted_score() < NEUTRAL,
            confidence: window.confidence(),
            evidence: rounded(evidence, 2),
            vouched_evidence: rounded(window.trusted, 2),
            ungated_evidence: rounded(window.trusted + window.unestablished, 2),
            submitters: window.submitters,
            trusted_submitters: window.trusted_submitters,
            receipts: window.receipts.len(),
            last_receipt_at: window.receipts.first().map(|(receipt, _)| receipt.at),
            components: (!window.receipts.is_empty()).then_some(components),
            anomaly: self.anomaly(),
        }
    }
}

impl WeightedWindow<'_> {
    /// The weighted mean of the components, pulled towards neutral while evidence is low.
    fn score(&self, weights: &Weights) -> (f64, Components) {
        let behavior = self.sample(|receipt| receipt.behavior.map(Behavior::value)).mean();
        let composites = self.sample(|receipt| Some(receipt.composite));
        let deviation = if composites.0.len() >= 2 { composites.deviation() } else { None };
        let consistency = deviation.map_or(NEUTRAL, |spread| (100.0 - 2.0 * spread).max(0.0));
        let components = components(self, behavior.unwrap_or(NEUTRAL), consistency);

        let signals = components.signals.each().map(|(_, value)| value);
        let values = [behavior.or(Some(NEUTRAL)), Some(consistency)].into_iter().chain(signals);
        let parts = values.zip(weights.each()).filter_map(|(value, part)| Some((value?, part.1)));
        let raw = Sample::from_iter(parts).mean().unwrap_or(NEUTRAL);
        let evidence = self.evidence();
        let score = if evidence < ESTABLISHING_EVIDENCE {
            NEUTRAL + (raw - NEUTRAL) * (evidence / ESTABLISHING_EVIDENCE)
        } else {
            raw
        };
        (rounded(score, 1), components)
    }

    pub(super) fn confidence(&self) -> Confidence {
        match rounded(self.evidence(), 9) {
            0.0 => Confidence::Pending,
            ..PROVISIONAL_EVIDENCE => Confidence::Insufficient,
            ..ESTABLISHING_EVIDENCE => Confidence::Provisional,
            _ if self.trusted_submitters < ESTABLISHING_SUBMITTERS => Confidence::Provisional,
            ..CONFIDENT_EVIDENCE => Confidence::Emerging,
            _ => Confidence::Confident,
        }
    }

    /// The weighted share of receipts whose behaviour is one of `kinds`, among those that report a
    /// behaviour.
    pub(super) fn share_of(&self, kinds: &[Behavior]) -> Option<f64> {
        self.sample(|receipt| Some(f64::from(kinds.contains(&receipt.behavior?)))).mean()
    }
}

fn components(window: &WeightedWindow<'_>, behavior: f64, consistency: f64) -> Components {
    let receipts = || window.receipts.iter().map(|(receipt, _)| *receipt);
    let percent = |share: f64| rounded(share * 100.0, 1);
    let rate = |kinds: &[Behavior]| window.share_of(kinds).map(percent);
    let signal = |read: fn(Signals) -> Option<f64>| {
        window.sample(|receipt| read(receipt.signals)).mean().map(|mean| rounded(mean, 1))
    };
    let mut tiers = BTreeMap::<Tier, usize>::new();
    for receipt in receipts() {
        *tiers.entry(receipt.tier).or_default() += 1;
    }
    let bilateral = tiers.get(&Tier::Bilateral).copied().unwrap_or_default();
    Components {
        behavioral: Behavioral {
            score: rounded(behavior, 1),
            completion_rate: rate(&[Behavior::Completed]),
            retry_rate: rate(&[Behavior::RetriedSame, Behavior::RetriedDifferent]),
            abandon_rate: rate(&[Behavior::Abandoned]),
            dispute_rate: rate(&[Behavior::Disputed]),
            total_observed: receipts().filter(|receipt| receipt.behavior.is_some()).count(),
        },
        signals: SignalScores {
            delivery_accuracy: signal(|signals| signals.delivery_accuracy),
            product_accuracy: signal(|signals| signals.product_accuracy),
            price_integrity: signal(|signals| signals.price_integrity),
            return_processing: signal(|signals| signals.return_processing),
        },
        consistency: rounded(consistency, 1),
        provenance: ProvenanceMix {
            breakdown: tiers.into_iter().map(|(tier, count)| (tier.to_string(), count)).collect(),
            bilateral_rate: percent(bilateral as f64 / window.receipts.len() as f64),
        },
    }
}

impl Confidence {
    /// Whether there is enough evidence, from enough submitters. This is the only definition of
    /// "established".
    pub fn is_established(self) -> bool {
        self >= Self::Emerging
    }

    /// What a record with this `evidence` and this many `trusted_submitters` lacks to reach this
    /// level, as a phrase. `None` if it lacks nothing.
    pub fn shortfall(self, evidence: f64, trusted_submitters: usize) -> Option<String> {
        let needed = match self {
            Self::Pending | Self::Insufficient => 0.0,
            Self::Provisional => PROVISIONAL_EVIDENCE,
            Self::Emerging => ESTABLISHING_EVIDENCE,
            Self::Confident => CONFIDENT_EVIDENCE,
        };
        let mut needs = Vec::new();
        if self.is_established() && trusted_submitters < ESTABLISHING_SUBMITTERS {
            needs.push(format!(
                "receipts from {ESTABLISHING_SUBMITTERS} submitters that are anchors or established (it has {trusted_submitters})"
            ));
        }
        if evidence < needed {
            needs.push(format!("evidence of {needed} (it has {evidence})"));
        }
        (!needs.is_empty()).then(|| needs.join(" and "))
    }
}

impl Profile {
    /// The score of an entity of which nothing is known.
    pub const NEUTRAL: f64 = 50.0;
    /// The evidence below which a score is pulled towards neutral.
    pub const FULL_EVIDENCE: f64 = 5.0;

    pub(super) fn behavioral(&self) -> Option<&Behavioral> {
        self.components.as_ref().map(|components| &components.behavioral)
    }
}

impl SignalScores {
    /// Each rating, with its name.
    pub fn each(&self) -> [(&'static str, Option<f64>); 4] {
        [
            ("delivery_accuracy", self.delivery_accuracy),
            ("product_accuracy", self.product_accuracy),
            ("price_integrity", self.price_integrity),
            ("return_processing", self.return_processing),
        ]
    }
}

impl Weights {
    /// The weights that the protocol specifies.
    pub const DEFAULT: Self = Self {
        behavioral: 0.40,
        consistency: 0.25,
        delivery: 0.12,
        product: 0.10,
        price: 0.08,
        returns: 0.05,
    };

    /// Parses weights from JSON. Each must be within a range, so that no component can be switched
    /// off.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        const RANGES: [(f64, f64); 6] =
            [(0.2, 0.5), (0.1, 0.35), (0.05, 0.25), (0.03, 0.2), (0.03, 0.2), (0.02, 0.15)];
        let weights: Self = crate::base::json::parse_settings(text)?;
        for ((name, weight), (least, most)) in weights.each().into_iter().zip(RANGES) {
            if !(least..=most).contains(&weight) {
                return Err(InputError::new(format!("{name} is from {least} to {most}")));
            }
        }
        let sum: f64 = weights.each().iter().map(|(_, weight)| weight).sum();
        if (sum - 1.0).abs() > 0.001 || weights.behavioral + weights.consistency < 0.35 {
            return Err(InputError::new("they add up to 1, and the first two to at least 0.35"));
        }
        Ok(weights)
    }

    /// Each weight, with its name.
    pub fn each(&self) -> [(&'static str, f64); 6] {
        [
            ("behavioral", self.behavioral),
            ("consistency", self.consistency),
            ("delivery", self.delivery),
            ("product", self.product),
            ("price", self.price),
            ("returns", self.returns),
        ]
    }
}
