//! Reputation: scores an entity from the receipts about it, and checks it against a trust policy.
//!
//! There is one scorer. A [`TrackRecord`] weighs each [`Observation`] once. The [`Profile`], the
//! domain scores, the claims and a principal's judgment score are all sums under those weights.
//!
//! A submitter is *trusted* if it is established, or if the operator has made it a trust anchor.
//! All other submitters are *unestablished*, and share one small cap on their weight.

mod anomaly;
mod claims;
mod decision;
mod graph;
mod observation;
mod policy;
mod profile;
mod record;
#[cfg(feature = "api")]
pub mod registry;
mod software;

pub use anomaly::{Alert, Anomaly, Trend};
pub use claims::{Claim, ClaimType, Domain, DomainScore, Grade, Judgment};
pub use decision::{Advice, PolicyResult, Purpose, RatedEntity, Standing};
pub use graph::{GraphDiscount, GraphFlag, Neighbourhood};
pub use observation::{Behavior, Observation, Signals, SubmitterStatus, Tier};
pub use policy::{Criterion, NamedPolicy, TrustPolicy};
pub use profile::{
    Behavioral, Components, Confidence, Profile, ProvenanceMix, SignalScores, Weights,
};
pub use record::TrackRecord;
pub use software::{InstallScope, PermissionClass, SiteScope, SoftwareFacts, SoftwareRequirements};

/// Rounds to `places` decimals, with ties going up.
fn rounded(value: f64, places: i32) -> f64 {
    let scale = 10_f64.powi(places);
    (value * scale + 0.5).floor() / scale
}

/// A weighted sample, as pairs of a value and its weight.
#[derive(Default)]
struct Sample(Vec<(f64, f64)>);

impl Sample {
    fn weight(&self) -> f64 {
        self.0.iter().fold(0.0, |sum, (_, weight)| sum + weight)
    }

    fn mean(&self) -> Option<f64> {
        let sum: f64 = self.0.iter().map(|(value, weight)| value * weight).sum();
        (self.weight() > 0.0).then(|| sum / self.weight())
    }

    fn deviation(&self) -> Option<f64> {
        let mean = self.mean()?;
        let squares = self.0.iter().map(|&(value, weight)| ((value - mean).powi(2), weight));
        Self::from_iter(squares).mean().map(f64::sqrt)
    }
}

impl FromIterator<(f64, f64)> for Sample {
    fn from_iter<I: IntoIterator<Item = (f64, f64)>>(values: I) -> Self {
        Self(values.into_iter().filter(|(_, weight)| *weight > 0.0).collect())
    }
}
