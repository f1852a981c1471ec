//! The part of a receipt that the scorer reads, and the weight that it gets.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Sample, rounded};
use crate::base::json::Exact;
use crate::base::macros::string_enum;
use crate::{AgentName, Json, Timestamp};

const HALF_LIFE_DAYS: f64 = 90.0;
/// The floor on the age factor, so that an old receipt keeps some weight.
const MIN_FRESHNESS: f64 = 0.05;
/// The factor for an unestablished submitter. It is also the floor for an established one.
const UNESTABLISHED_FACTOR: f64 = 0.1;
/// The lowest composite score at which a receipt with no behaviour is favourable.
const FAVOURABLE_FROM: f64 = 70.0;

string_enum! {
    /// What the submitter did after the transaction. It counts for more than any rating.
    Behavior {
        /// It finished the task.
        Completed,
        /// It had to try again with the same entity.
        RetriedSame,
        /// It had to switch to another entity.
        RetriedDifferent,
        /// It gave up.
        Abandoned,
        /// It contests what happened.
        Disputed,
    }

    /// How well a receipt is verified. The registry assigns only the first three tiers.
    Tier {
        /// Stated by the submitter, with no further proof.
        SelfAttested,
        /// Signed with the submitter's own key.
        IdentifiedSigned,
        /// Confirmed by its subject.
        Bilateral,
        /// From the platform on which it happened.
        PlatformOriginated,
        /// From a carrier.
        CarrierVerified,
        /// From an oracle.
        OracleVerified,
    }
}

/// A submitter's reputation, which sets the weight of its receipts.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SubmitterStatus {
    /// The submitter was not established.
    #[serde(rename = "stranger")]
    Unestablished,
    /// The submitter was established, with this score.
    Established(f64),
    /// The operator has made the submitter a trust anchor.
    Anchor,
}

/// One receipt, as the scorer reads it. Its serde form is the stored format.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Observation {
    /// The entity that submitted the receipt.
    pub submitter: AgentName,
    /// The submitter's reputation.
    #[serde(rename = "witness")]
    pub submitter_status: SubmitterStatus,
    /// When it was submitted.
    pub at: Timestamp,
    /// The factor from [`GraphDiscount`](super::GraphDiscount), from 0 to 1. At 0, the receipt is
    /// ignored.
    pub graph_weight: f64,
    /// How well the receipt is verified.
    pub tier: Tier,
    /// What the submitter did next.
    pub behavior: Option<Behavior>,
    /// The receipt's ratings.
    pub signals: Signals,
    /// The weighted mean of the ratings. See [`Signals::composite`].
    pub composite: f64,
    /// The kind of transaction, such as its `task_type`.
    pub context: Option<Exact>,
    /// The number of disputes of the receipt that await a ruling. They do not change its weight.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub open_disputes: u64,
}

/// A receipt's ratings, each from 0 to 100.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[expect(missing_docs, reason = "the protocol's five")]
pub struct Signals {
    pub delivery_accuracy: Option<f64>,
    pub product_accuracy: Option<f64>,
    pub price_integrity: Option<f64>,
    pub return_processing: Option<f64>,
    pub agent_satisfaction: Option<f64>,
}

impl Observation {
    /// Whether the receipt is in its subject's favour.
    pub fn is_favourable(&self) -> bool {
        match self.behavior {
            Some(behavior) => !matches!(behavior, Behavior::Abandoned | Behavior::Disputed),
            None => self.composite >= FAVOURABLE_FROM,
        }
    }

    /// Whether the receipt's context contains everything in `wanted`.
    pub fn is_in(&self, wanted: &Json) -> bool {
        self.context.as_ref().is_some_and(|context| contains(&context.0, wanted))
    }

    /// Whether the submitter is an anchor or was established.
    pub(super) fn is_trusted(&self) -> bool {
        self.submitter_status != SubmitterStatus::Unestablished
    }

    /// The receipt's weight at `now`, before any cap.
    pub(super) fn weight(&self, now: Timestamp) -> f64 {
        let (submitter_factor, graph_factor) = match self.submitter_status {
            SubmitterStatus::Unestablished => (UNESTABLISHED_FACTOR, self.graph_weight),
            SubmitterStatus::Established(score) => {
                (UNESTABLISHED_FACTOR.max(score / 100.0), self.graph_weight)
            }
            // No graph discount: a new registry has few submitters, and the operator chose this
            // one.
            SubmitterStatus::Anchor => (1.0, 1.0),
        };
        let tier_factor = match self.tier {
            Tier::SelfAttested => 0.3,
            Tier::IdentifiedSigned => 0.5,
            Tier::Bilateral => 0.8,
            Tier::PlatformOriginated => 0.9,
            Tier::CarrierVerified => 0.95,
            Tier::OracleVerified => 1.0,
        };
        submitter_factor * self.freshness(now) * graph_factor * tier_factor
    }

    /// The age factor, which halves every 90 days down to a floor.
    pub(super) fn freshness(&self, now: Timestamp) -> f64 {
        0.5_f64.powf(self.age_in_days(now) / HALF_LIFE_DAYS).max(MIN_FRESHNESS)
    }

    pub(super) fn age_in_days(&self, now: Timestamp) -> f64 {
        now.since(self.at).as_secs_f64() / 86_400.0
    }
}

impl Behavior {
    /// The behaviour as a rating from 0 to 100.
    pub(super) fn value(self) -> f64 {
        match self {
            Self::Completed => 95.0,
            Self::RetriedSame => 75.0,
            Self::RetriedDifferent => 40.0,
            Self::Abandoned => 15.0,
            Self::Disputed => 5.0,
        }
    }
}

impl Signals {
    /// Replaces each rating for which `behavior` or `claims` give a fact instead.
    #[must_use]
    pub fn with_facts(self, behavior: Option<Behavior>, claims: &Json) -> Self {
        let from_flag = |name, yes, no| match claims.get(name) {
            Json::Bool(holds) => Some(if *holds { yes } else { no }),
            _ => None,
        };
        let delivery = match claims.get("delivered") {
            Json::Bool(true) => {
                from_flag("on_time", 100.0, 70.0).or(delivery_rating(claims)).or(Some(80.0))
            }
            Json::Bool(false) => Some(0.0),
            _ => None,
        };
        let price = from_flag("price_honored", 100.0, 10.0).or(price_rating(claims));
        Self {
            delivery_accuracy: delivery.or(self.delivery_accuracy),
            product_accuracy: from_flag("as_described", 100.0, 20.0).or(self.product_accuracy),
            price_integrity: price.or(self.price_integrity),
            return_processing: from_flag("return_accepted", 95.0, 15.0).or(self.return_processing),
            agent_satisfaction: behavior.map(Behavior::value).or(self.agent_satisfaction),
        }
    }

    /// The weighted mean of the ratings, or `None` if there are none.
    pub fn composite(&self) -> Option<f64> {
        let weighted = [
            (self.delivery_accuracy, 0.30),
            (self.product_accuracy, 0.25),
            (self.price_integrity, 0.15),
            (self.return_processing, 0.15),
            (self.agent_satisfaction, 0.10),
        ];
        let present = weighted.into_iter().filter_map(|(value, weight)| Some((value?, weight)));
        Sample::from_iter(present).mean().map(|mean| rounded(mean, 1))
    }
}

/// The delivery rating, from the promised and the actual time in `on_time`.
fn delivery_rating(claims: &Json) -> Option<f64> {
    let time = |name| claims.get("on_time").get(name).as_parsed::<Timestamp>();
    let hours_late = time("actual")?.since(time("promised")?).as_secs_f64() / 3600.0;
    Some(banded(hours_late, &[(0.0, 100.0), (24.0, 85.0), (72.0, 65.0)]).unwrap_or(40.0))
}

/// The price rating, from how far the amount charged exceeds the quote.
fn price_rating(claims: &Json) -> Option<f64> {
    let price = claims.get("price_honored");
    let amount =
        |name: &str| price.get(name).as_f64().or(price.get(&format!("{name}_cents")).as_f64());
    let quoted = amount("quoted").filter(|quoted| *quoted > 0.0)?;
    let bands = [(0.0, 100.0), (0.02, 90.0), (0.05, 70.0), (0.10, 40.0)];
    Some(banded((amount("charged")? - quoted) / quoted, &bands).unwrap_or(10.0))
}

/// The value of the first band whose ceiling is at least `measure`. Each band is `(ceiling,
/// value)`.
fn banded(measure: f64, bands: &[(f64, f64)]) -> Option<f64> {
    bands.iter().find(|(ceiling, _)| measure <= *ceiling).map(|(_, value)| *value)
}

fn contains(held: &Json, wanted: &Json) -> bool {
    match (held, wanted) {
        (Json::Object(held), Json::Object(wanted)) => wanted
            .iter()
            .all(|(name, wanted)| held.get(name).is_some_and(|held| contains(held, wanted))),
        (Json::Array(held), Json::Array(wanted)) => {
            wanted.iter().all(|wanted| held.iter().any(|held| contains(held, wanted)))
        }
        _ => held == wanted,
    }
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}
