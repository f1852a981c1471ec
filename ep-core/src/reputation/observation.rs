//! One receipt, as the scorer sees it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Sample, rounded};
use crate::base::json::Exact;
use crate::base::macros::string_enum;
use crate::{AgentName, Json, Timestamp};

const HALF_LIFE_DAYS: f64 = 90.0;
const LEAST_FRESHNESS: f64 = 0.05;
const STRANGER: f64 = 0.1;
const FAVOURABLE_FROM: f64 = 70.0;

string_enum! {
    /// What the submitter did next, which says more than any rating.
    Behavior {
        /// It finished the task.
        Completed,
        /// It had to try again with the same entity.
        RetriedSame,
        /// It had to turn to another.
        RetriedDifferent,
        /// It gave up.
        Abandoned,
        /// It contests what happened.
        Disputed,
    }

    /// How well a receipt is backed. The registry assigns the first three.
    Tier {
        /// The submitter's word.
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

/// What a submitter's word is worth.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Witness {
    /// It was not established.
    Stranger,
    /// It was, with this score.
    Established(f64),
    /// The operator vouches for it.
    Anchor,
}

/// One receipt. Its serde form is the stored format.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Observation {
    /// Whose word it is.
    pub submitter: AgentName,
    /// What that is worth.
    pub witness: Witness,
    /// When it was submitted.
    pub at: Timestamp,
    /// From 0, for one that counts for nothing, to 1. See [`Graph`](super::Graph).
    pub graph_weight: f64,
    /// How well it is backed.
    pub tier: Tier,
    /// What the submitter did next.
    pub behavior: Option<Behavior>,
    /// Its ratings.
    pub signals: Signals,
    /// See [`Signals::composite`].
    pub composite: f64,
    /// What kind of dealing it was.
    pub context: Option<Exact>,
}

/// Ratings, each from 0 to 100.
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
    /// Whether it speaks for its subject.
    pub fn is_favourable(&self) -> bool {
        match self.behavior {
            Some(behavior) => !matches!(behavior, Behavior::Abandoned | Behavior::Disputed),
            None => self.composite >= FAVOURABLE_FROM,
        }
    }

    /// Whether its context holds all of `wanted`.
    pub fn is_in(&self, wanted: &Json) -> bool {
        self.context.as_ref().is_some_and(|context| contains(&context.0, wanted))
    }

    pub(super) fn is_vouched(&self) -> bool {
        self.witness != Witness::Stranger
    }

    /// Its weight before any cap.
    pub(super) fn weight(&self, now: Timestamp) -> f64 {
        let (standing, graph) = match self.witness {
            Witness::Stranger => (STRANGER, self.graph_weight),
            Witness::Established(score) => (STRANGER.max(score / 100.0), self.graph_weight),
            // A young registry has few voices, and the operator chose this one.
            Witness::Anchor => (1.0, 1.0),
        };
        let backing = match self.tier {
            Tier::SelfAttested => 0.3,
            Tier::IdentifiedSigned => 0.5,
            Tier::Bilateral => 0.8,
            Tier::PlatformOriginated => 0.9,
            Tier::CarrierVerified => 0.95,
            Tier::OracleVerified => 1.0,
        };
        standing * self.freshness(now) * graph * backing
    }

    pub(super) fn freshness(&self, now: Timestamp) -> f64 {
        0.5_f64.powf(self.age_in_days(now) / HALF_LIFE_DAYS).max(LEAST_FRESHNESS)
    }

    pub(super) fn age_in_days(&self, now: Timestamp) -> f64 {
        now.since(self.at).as_secs_f64() / 86_400.0
    }
}

impl Behavior {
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
    /// These ratings, with each replaced where `behavior` or `claims` give a fact instead.
    #[must_use]
    pub fn given(self, behavior: Option<Behavior>, claims: &Json) -> Self {
        let either = |name, yes, no| match claims.get(name) {
            Json::Bool(holds) => Some(if *holds { yes } else { no }),
            _ => None,
        };
        let delivery = match claims.get("delivered") {
            Json::Bool(true) => {
                either("on_time", 100.0, 70.0).or(punctuality(claims)).or(Some(80.0))
            }
            Json::Bool(false) => Some(0.0),
            _ => None,
        };
        let price = either("price_honored", 100.0, 10.0).or(fidelity_to_quote(claims));
        Self {
            delivery_accuracy: delivery.or(self.delivery_accuracy),
            product_accuracy: either("as_described", 100.0, 20.0).or(self.product_accuracy),
            price_integrity: price.or(self.price_integrity),
            return_processing: either("return_accepted", 95.0, 15.0).or(self.return_processing),
            agent_satisfaction: behavior.map(Behavior::value).or(self.agent_satisfaction),
        }
    }

    /// Their weighted mean, if there is any.
    pub fn composite(&self) -> Option<f64> {
        let weighted = [
            (self.delivery_accuracy, 0.30),
            (self.product_accuracy, 0.25),
            (self.price_integrity, 0.15),
            (self.return_processing, 0.15),
            (self.agent_satisfaction, 0.10),
        ];
        let given = weighted.into_iter().filter_map(|(value, weight)| Some((value?, weight)));
        Sample::from_iter(given).mean().map(|mean| rounded(mean, 1))
    }
}

fn punctuality(claims: &Json) -> Option<f64> {
    let time = |name| claims.get("on_time").get(name).as_parsed::<Timestamp>();
    let hours_late = time("actual")?.since(time("promised")?).as_secs_f64() / 3600.0;
    Some(banded(hours_late, &[(0.0, 100.0), (24.0, 85.0), (72.0, 65.0)]).unwrap_or(40.0))
}

fn fidelity_to_quote(claims: &Json) -> Option<f64> {
    let price = claims.get("price_honored");
    let amount =
        |name: &str| price.get(name).as_f64().or(price.get(&format!("{name}_cents")).as_f64());
    let quoted = amount("quoted").filter(|quoted| *quoted > 0.0)?;
    let bands = [(0.0, 100.0), (0.02, 90.0), (0.05, 70.0), (0.10, 40.0)];
    Some(banded((amount("charged")? - quoted) / quoted, &bands).unwrap_or(10.0))
}

/// The value of the first band whose ceiling `measure` is within.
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
