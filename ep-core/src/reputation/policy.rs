//! Trust policies: the built-in ones, and how a profile is checked against one.

use std::fmt::Display;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Confidence, Profile, SignalScores, SoftwareRequirements};
use crate::base::macros::string_enum;
use crate::{InputError, Json, Timestamp};

string_enum! {
    /// The built-in trust policies.
    #[derive(Default, Hash)]
    NamedPolicy {
        /// High value, and critical infrastructure.
        Strict,
        /// Ordinary transactions.
        #[default]
        Standard,
        /// Low risk.
        Permissive,
        /// Allows entities that have no receipts yet.
        Discovery,
        /// A GitHub App in a private repository.
        GithubPrivateRepoSafeV1,
        /// An npm package in a build.
        NpmBuildtimeSafeV1,
        /// A browser extension.
        BrowserExtensionSafeV1,
        /// An MCP server.
        McpServerSafeV1,
    }
}

/// The requirements of a trust policy. Rates are fractions, from 0 to 1.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[expect(missing_docs, reason = "each bounds the member of a `Profile` that it names")]
pub struct TrustPolicy {
    pub min_score: Option<f64>,
    pub min_confidence: Option<Confidence>,
    pub min_receipts: Option<usize>,
    pub max_dispute_rate: Option<f64>,
    pub min_completion_rate: Option<f64>,
    pub signal_minimums: SignalScores,
    /// Whether a severe recent decline fails the policy.
    pub reject_anomaly: bool,
    pub max_days_since_last_receipt: Option<u32>,
    /// The minimum evidence at the trust gate. An ordinary evaluation does not check it.
    pub min_gate_evidence: Option<f64>,
    /// Whether the trust gate asks for a review when one established submitter alone makes the
    /// entity fail. An ordinary evaluation only warns of that.
    pub gate_reviews_dissent: bool,
    pub software_requirements: Option<SoftwareRequirements>,
}

/// One requirement of a policy, and whether the entity meets it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Criterion {
    /// A stable name, such as `dispute_rate`.
    pub code: String,
    /// Whether the requirement is met.
    pub passed: bool,
    /// The value found, and the value required.
    pub detail: String,
}

impl Criterion {
    pub(crate) fn new(code: &str, passed: bool, detail: impl Display) -> Self {
        Self { code: code.to_owned(), passed, detail: detail.to_string() }
    }

    /// Checks a minimum. A value that was never observed fails.
    fn at_least<T: PartialOrd + Display>(
        code: &str,
        found: Option<T>,
        floor: T,
        unit: &str,
    ) -> Self {
        let passed = found.as_ref().is_some_and(|found| *found >= floor);
        Self::new(
            code,
            passed,
            format!("{}; at least {floor}{unit} is needed", describe_value(code, found, unit)),
        )
    }

    /// Checks the confidence. A failure says what is missing, which a level's name does not.
    fn confidence(profile: &Profile, floor: Confidence) -> Self {
        let mut criterion = Self::at_least("confidence", Some(profile.confidence), floor, "");
        if let Some(needs) = floor.shortfall(profile.evidence, profile.trusted_submitters) {
            criterion.detail = format!("{}, which takes {needs}", criterion.detail);
        }
        criterion
    }

    fn at_most(code: &str, found: Option<f64>, ceiling: f64, unit: &str) -> Self {
        let passed = found.is_some_and(|found| found <= ceiling);
        Self::new(
            code,
            passed,
            format!("{}; at most {ceiling}{unit} is allowed", describe_value(code, found, unit)),
        )
    }
}

fn describe_value(code: &str, found: Option<impl Display>, unit: &str) -> String {
    let found = found.map_or_else(|| "unknown".to_owned(), |found| format!("{found}{unit}"));
    format!("{}: {found}", code.replace('_', " "))
}

impl NamedPolicy {
    /// All the built-in policies: four for behaviour, then four for software.
    pub const ALL: [Self; 8] = [
        Self::Strict,
        Self::Standard,
        Self::Permissive,
        Self::Discovery,
        Self::GithubPrivateRepoSafeV1,
        Self::NpmBuildtimeSafeV1,
        Self::BrowserExtensionSafeV1,
        Self::McpServerSafeV1,
    ];

    /// What the policy is for.
    pub fn description(self) -> &'static str {
        match self {
            Self::Strict => "High value, and critical infrastructure",
            Self::Standard => "Ordinary dealings",
            Self::Permissive => "Low risk, and early relationships",
            Self::Discovery => "Admits any entity that is not suspended",
            Self::GithubPrivateRepoSafeV1 => "A GitHub App in a private repository",
            Self::NpmBuildtimeSafeV1 => "An npm package in a build",
            Self::BrowserExtensionSafeV1 => "A browser extension",
            Self::McpServerSafeV1 => "An MCP server",
        }
    }

    /// The policy's requirements.
    pub fn policy(self) -> TrustPolicy {
        let row = |score, confidence| TrustPolicy {
            min_score: Some(score),
            min_confidence: Some(confidence),
            ..TrustPolicy::default()
        };
        let commerce = |receipts, disputes, evidence, base| TrustPolicy {
            min_receipts: Some(receipts),
            max_dispute_rate: Some(disputes),
            min_gate_evidence: Some(evidence),
            ..base
        };
        let software = |score| TrustPolicy {
            software_requirements: SoftwareRequirements::of(self),
            ..row(score, Confidence::Provisional)
        };
        match self {
            Self::Strict => TrustPolicy {
                min_completion_rate: Some(0.85),
                signal_minimums: SignalScores {
                    delivery_accuracy: Some(80.0),
                    price_integrity: Some(90.0),
                    ..SignalScores::default()
                },
                reject_anomaly: true,
                gate_reviews_dissent: true,
                max_days_since_last_receipt: Some(180),
                ..commerce(20, 0.02, 40.0, row(75.0, Confidence::Confident))
            },
            Self::Standard => TrustPolicy {
                min_completion_rate: Some(0.70),
                ..commerce(5, 0.05, 15.0, row(60.0, Confidence::Emerging))
            },
            Self::Permissive => commerce(1, 0.15, 5.0, row(40.0, Confidence::Provisional)),
            Self::Discovery => row(0.0, Confidence::Pending),
            Self::GithubPrivateRepoSafeV1 => {
                TrustPolicy { max_dispute_rate: Some(0.03), ..software(70.0) }
            }
            Self::NpmBuildtimeSafeV1 | Self::McpServerSafeV1 => software(60.0),
            Self::BrowserExtensionSafeV1 => software(65.0),
        }
    }
}

impl TrustPolicy {
    /// Reads a built-in policy's name, or a custom policy as an object. Returns the name to report,
    /// and the policy.
    pub fn from_choice(choice: &Json) -> Result<(String, Self), InputError> {
        if let Json::String(name) = choice {
            let name: NamedPolicy = format!("{name:.100}").parse()?;
            return Ok((name.to_string(), name.policy()));
        }
        let policy: Self = crate::base::json::parse_settings(&choice.to_string())?;
        policy.validate()?;
        Ok(("custom".to_owned(), policy))
    }

    fn validate(&self) -> Result<(), InputError> {
        let signals = self.signal_minimums.each().map(|(name, floor)| (name, floor, 100.0));
        let bounded = [
            ("min_score", self.min_score, 100.0),
            ("max_dispute_rate", self.max_dispute_rate, 1.0),
            ("min_completion_rate", self.min_completion_rate, 1.0),
            ("min_gate_evidence", self.min_gate_evidence, 200.0),
        ];
        let mut given = bounded.into_iter().chain(signals);
        match given.find(|(_, value, maximum)| {
            value.is_some_and(|value| !(0.0..=*maximum).contains(&value))
        }) {
            Some((name, _, maximum)) => {
                Err(InputError::new(format!("{name} is from 0 to {maximum}")))
            }
            None if *self == Self::default() => Err(InputError::new("it asks for nothing")),
            None => Ok(()),
        }
    }

    /// Checks `profile` against each requirement. `gate_evidence` is an extra minimum for its
    /// evidence.
    pub(super) fn criteria(
        &self,
        profile: &Profile,
        gate_evidence: Option<f64>,
        now: Timestamp,
    ) -> Vec<Criterion> {
        if profile.confidence == Confidence::Pending
            && self.min_confidence != Some(Confidence::Pending)
        {
            return vec![Criterion::new("no_data", false, "no receipt about it counts")];
        }
        let percent = |share: f64| super::rounded(share * 100.0, 6);
        let rates = profile.behavioral();
        let at_least = Criterion::at_least::<f64>;
        let needs_trusted_evidence =
            self.min_confidence.is_none_or(|minimum| minimum >= Confidence::Provisional);
        let signals = self.signals(profile).filter(|(_, found, _)| found.is_some());
        let before_signals = [
            self.min_score.map(|floor| at_least("score", Some(profile.score), floor, "")),
            self.min_confidence.map(|floor| Criterion::confidence(profile, floor)),
            self.min_receipts
                .map(|floor| Criterion::at_least("receipts", Some(profile.receipts), floor, "")),
            (needs_trusted_evidence && profile.vouched_evidence < 1.0).then(|| {
                let found = profile.vouched_evidence;
                let detail = format!(
                    "evidence from anchors and established submitters: {found}; at least 1 is needed"
                );
                Criterion::new("unvouched", false, detail)
            }),
            gate_evidence.map(|floor| at_least("evidence", Some(profile.evidence), floor, "")),
            self.max_dispute_rate.map(|ceiling| {
                let found = rates.and_then(|rates| rates.dispute_rate);
                Criterion::at_most("dispute_rate", found, percent(ceiling), "%")
            }),
        ];
        let after_signals = [
            self.min_completion_rate.map(|floor| {
                let found = rates.and_then(|rates| rates.completion_rate);
                at_least("completion_rate", found, percent(floor), "%")
            }),
            self.severe_decline(profile),
            self.max_days_since_last_receipt.map(|ceiling| {
                let age =
                    profile.last_receipt_at.map(|last| now.since(last).as_secs_f64() / 86_400.0);
                Criterion::at_most(
                    "last_receipt",
                    age.map(|days| super::rounded(days, 1)),
                    ceiling.into(),
                    " days ago",
                )
            }),
        ];
        (before_signals.into_iter().flatten())
            .chain(signals.map(|(name, found, floor)| at_least(name, found, floor, "")))
            .chain(after_signals.into_iter().flatten())
            .collect()
    }

    /// The ratings that have a minimum in this policy, but that no receipt gave. They do not fail
    /// the policy, since not every transaction has a delivery, for example.
    pub(super) fn unrated(&self, profile: &Profile) -> impl Iterator<Item = &'static str> {
        let is_rated = profile.components.is_some();
        self.signals(profile)
            .filter(move |(_, found, _)| is_rated && found.is_none())
            .map(|(name, ..)| name)
    }

    fn signals(
        &self,
        profile: &Profile,
    ) -> impl Iterator<Item = (&'static str, Option<f64>, f64)> + use<> {
        let found = profile.components.as_ref().map(|parts| parts.signals).unwrap_or_default();
        let pairs = found.each().into_iter().zip(self.signal_minimums.each());
        pairs.filter_map(|((name, found), (_, floor))| Some((name, found, floor?)))
    }

    fn severe_decline(&self, profile: &Profile) -> Option<Criterion> {
        let for_software = self
            .software_requirements
            .as_ref()
            .is_some_and(|required| required.reject_severe_anomaly);
        let anomaly = profile.anomaly.as_ref().filter(|anomaly| anomaly.is_severe_decline())?;
        let detail = format!("its receipts fell by {} points in the last week", -anomaly.delta);
        (self.reject_anomaly || for_software).then(|| Criterion::new("severe", false, detail))
    }
}
