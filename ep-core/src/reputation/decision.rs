//! Applies a trust policy to an entity, and decides to allow, review or deny.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::record::ExcludedSubmitter;
use super::{
    Confidence, Criterion, NamedPolicy, Profile, SoftwareFacts, SoftwareRequirements, TrackRecord,
    TrustPolicy,
};
use crate::Json;
use crate::base::macros::string_enum;

string_enum! {
    /// A trust policy's decision, ordered from most lenient to strictest.
    Advice {
        /// The entity meets the policy.
        Allow,
        /// A person should review the entity.
        Review,
        /// The entity does not meet the policy.
        Deny,
    }
}

/// Everything about an entity that a trust decision depends on.
#[derive(Debug)]
pub struct RatedEntity<'a> {
    /// Whether the operator has suspended the entity.
    pub is_suspended: bool,
    /// The software facts that the operator attests.
    pub attested: SoftwareFacts,
    /// The software facts that the entity declares. They can count against it, but never in its
    /// favour.
    pub declared: SoftwareFacts,
    /// The number of undecided disputes that trust anchors filed.
    pub disputes_by_anchors: u64,
    record: TrackRecord<'a>,
    profile: Profile,
    /// The cache of [`Self::leave_one_out`].
    leave_one_out: OnceCell<Vec<(ExcludedSubmitter<'a>, Profile)>>,
    /// The cache of [`Self::without_disputed`].
    without_disputed: OnceCell<Vec<RatedEntity<'a>>>,
}

/// What an entity is being assessed for.
#[derive(Debug, Clone, Copy)]
pub enum Purpose<'a> {
    /// A general evaluation. If a context is given, the entity must also pass within that context.
    Evaluation(Option<&'a Json>),
    /// The trust gate's check before an action, which needs more evidence.
    Gate,
    /// An install that would grant these permissions.
    Install(SoftwareFacts),
}

/// The result of applying a trust policy: a decision, and its reasons.
#[derive(Debug, Clone)]
pub struct PolicyResult {
    /// The decision.
    pub advice: Advice,
    /// The checks on the entity's track record.
    pub record: Vec<Criterion>,
    /// The checks on the entity's software facts.
    pub software: Vec<Criterion>,
    /// Notes for the reader that did not affect the decision.
    pub warnings: Vec<String>,
}

/// An entity's reputation, as a condition in the gate's policy sees it under the name `trust`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Standing {
    /// Whether the entity is registered.
    pub known: bool,
    /// Whether the operator has suspended the entity.
    pub suspended: bool,
    /// The entity's score, from 0 to 100.
    pub score: f64,
    /// The total weight of the receipts behind the score.
    pub evidence: f64,
    /// The confidence level of the score.
    pub confidence: Confidence,
    /// Whether the confidence is `emerging` or higher.
    pub established: bool,
    /// For each built-in policy, whether the entity passes it.
    pub passes: BTreeMap<String, bool>,
    /// While a dispute is open, the standing as it would be if none had been filed. A condition
    /// cannot read it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) undisputed: Option<Box<Standing>>,
    /// The standings that rulings on the open disputes could leave. A condition cannot read them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) without_disputed: Vec<Standing>,
}

#[cfg(feature = "gate")]
impl Standing {
    /// The members that a condition can read.
    pub(crate) fn for_conditions(&self) -> Self {
        let passes = self.passes.clone();
        Self { passes, undisputed: None, without_disputed: Vec::new(), ..*self }
    }
}

impl<'a> RatedEntity<'a> {
    /// An entity of which nothing is known except its track record.
    pub fn new(record: TrackRecord<'a>) -> Self {
        Self {
            is_suspended: false,
            attested: SoftwareFacts::default(),
            declared: SoftwareFacts::default(),
            disputes_by_anchors: 0,
            profile: record.profile(),
            record,
            leave_one_out: OnceCell::new(),
            without_disputed: OnceCell::new(),
        }
    }

    /// The profile computed from the track record.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// Applies `policy` to the entity. A decision that depends on a disputed receipt is a review.
    pub fn assess(&self, policy: &TrustPolicy, purpose: Purpose<'_>) -> PolicyResult {
        let mut result = self.assess_ignoring_disputes(policy, purpose);
        let mut others = self
            .without_disputed()
            .iter()
            .map(|other| other.assess_ignoring_disputes(policy, purpose).advice);
        if let Some(other) = others.find(|other| *other != result.advice) {
            let detail = format!(
                "a dispute is open: the decision is {} if the disputed receipts stand, and could \
                 be {other} without them",
                result.advice
            );
            result.record.push(Criterion::new("disputed_receipt", false, detail));
            result.advice = Advice::Review;
        }
        result
    }

    fn assess_ignoring_disputes(&self, policy: &TrustPolicy, purpose: Purpose<'_>) -> PolicyResult {
        let mut result = self.check_record(policy, matches!(purpose, Purpose::Gate));
        match purpose {
            Purpose::Install(granted) => {
                result.advice = result.advice.min(Advice::Review);
                self.check_software(policy, &granted, &mut result);
            }
            _ if policy.software_requirements.is_some() => {
                self.check_software(policy, &SoftwareFacts::default(), &mut result);
                if result.advice == Advice::Review {
                    result.advice = Advice::Deny;
                }
            }
            _ => {}
        }
        if let (Purpose::Install(granted), None) = (purpose, &policy.software_requirements) {
            self.check_baseline(&granted, &mut result);
        }
        if let Purpose::Evaluation(Some(context)) = purpose {
            self.check_context(policy, context, &mut result);
        }
        if self.is_suspended {
            // It comes first, because no better record would change the decision.
            let detail = "the registry's operator has suspended it";
            result.record.insert(0, Criterion::new("suspended", false, detail));
            result.advice = Advice::Deny;
        }
        result
    }

    /// Whether the record is worse than neutral, and stays so without any single submitter.
    pub fn is_poor(&self) -> bool {
        self.profile.is_poor && self.leave_one_out().iter().all(|(_, rest)| rest.is_poor)
    }

    /// Whether rulings on the open disputes could leave a record that [is poor](Self::is_poor).
    pub fn is_poor_without_disputed(&self) -> bool {
        self.without_disputed().iter().any(Self::is_poor)
    }

    /// The entity as the gate's policy sees it. `known` is whether it is registered.
    pub fn standing(&self, known: bool) -> Standing {
        let mut standing = self.standing_ignoring_disputes(known);
        if !self.without_disputed().is_empty() {
            standing.undisputed = Some(Box::new(standing.clone()));
        }
        for other in self.without_disputed() {
            let other = other.standing_ignoring_disputes(known);
            // A difference makes the decision a review, which does not pass.
            for (passes, would_pass) in standing.passes.values_mut().zip(other.passes.values()) {
                *passes &= *would_pass;
            }
            standing.without_disputed.push(other);
        }
        standing
    }

    fn standing_ignoring_disputes(&self, known: bool) -> Standing {
        let passes = NamedPolicy::ALL.map(|name| {
            let policy = name.policy();
            let purpose = match policy.software_requirements {
                Some(_) => Purpose::Install(SoftwareFacts::default()),
                None => Purpose::Evaluation(None),
            };
            (
                name.to_string(),
                self.assess_ignoring_disputes(&policy, purpose).advice == Advice::Allow,
            )
        });
        let Profile { score, evidence, confidence, .. } = self.profile;
        Standing {
            known,
            suspended: self.is_suspended,
            score,
            evidence,
            confidence,
            established: confidence.is_established(),
            passes: passes.into(),
            undisputed: None,
            without_disputed: Vec::new(),
        }
    }

    /// The entity with each record of [`TrackRecord::without_disputed`]. They are computed once.
    fn without_disputed(&self) -> &[Self] {
        self.without_disputed.get_or_init(|| {
            let with_record = |record| Self {
                is_suspended: self.is_suspended,
                attested: self.attested,
                declared: self.declared,
                disputes_by_anchors: self.disputes_by_anchors,
                ..Self::new(record)
            };
            self.record.without_disputed().into_iter().map(with_record).collect()
        })
    }

    /// Checks the track record against `policy`.
    ///
    /// A single submitter cannot turn an allow into a denial. If the record is established and
    /// passes without that submitter, it passes, and the dissent is reported as a warning. At the
    /// trust gate, a policy can ask for a review instead.
    fn check_record(&self, policy: &TrustPolicy, is_at_the_gate: bool) -> PolicyResult {
        let floor = if is_at_the_gate { policy.min_gate_evidence } else { None };
        let check = |profile| policy.criteria(profile, floor, self.record.now);
        let unrated =
            policy.unrated(&self.profile).map(|name| format!("{name}: nobody has rated it"));
        let record = check(&self.profile);
        let warnings = unrated.collect();
        let mut result =
            PolicyResult { advice: Advice::Allow, record, software: Vec::new(), warnings };
        let failed = Vec::from_iter(result.failures().map(|criterion| criterion.detail.as_str()));
        if failed.is_empty() {
            return result;
        }
        let mut others =
            self.leave_one_out().iter().map(|(excluded, rest)| (excluded, check(rest)));
        match others.find(|(_, criteria)| criteria.iter().all(|criterion| criterion.passed)) {
            Some((excluded, criteria)) => {
                let who =
                    excluded.map_or("submitters that are not established", |_| "one submitter");
                let dissent =
                    format!("with the receipts of {who}, it would fail. {}", failed.join(". "));
                result.record = criteria;
                if excluded.is_some() && is_at_the_gate && policy.gate_reviews_dissent {
                    result.add_failure(Advice::Review, "lone_dissent", &dissent);
                } else {
                    result.warnings.push(format!("lone_dissent: {dissent}"));
                }
            }
            None => result.advice = Advice::Deny,
        }
        result
    }

    /// The profiles of [`TrackRecord::leave_one_out`] that are established. They are computed once.
    fn leave_one_out(&self) -> &[(ExcludedSubmitter<'a>, Profile)] {
        self.leave_one_out.get_or_init(|| {
            let profiles =
                self.record.leave_one_out().map(|(excluded, rest)| (excluded, rest.profile()));
            profiles.filter(|(_, rest)| rest.confidence.is_established()).collect()
        })
    }

    /// Checks an install under a policy with no software requirements. Known bad facts still lead
    /// to a review.
    fn check_baseline(&self, granted: &SoftwareFacts, result: &mut PolicyResult) {
        let baseline = SoftwareRequirements::baseline();
        let checked =
            [&self.attested, &self.declared, granted].map(|facts| baseline.criteria(facts));
        for (criterion, is_known) in checked.into_iter().flatten() {
            if is_known && !criterion.passed {
                result.advice = result.advice.max(Advice::Review);
                result.software.push(criterion);
            }
        }
        result
            .warnings
            .push("no_software_policy: this policy requires no attested fact".to_owned());
    }

    /// Checks the policy's software requirements.
    ///
    /// A failing fact about the software leads to a denial. An unknown fact, or a permission that
    /// the caller plans to grant, leads to a review.
    fn check_software(
        &self,
        policy: &TrustPolicy,
        granted: &SoftwareFacts,
        result: &mut PolicyResult,
    ) {
        let Some(required) = &policy.software_requirements else { return };
        let mut note = |criterion: Criterion, advice| {
            if !criterion.passed {
                result.advice = result.advice.max(advice);
                result.software.retain(|earlier| earlier.code != criterion.code);
            }
            result.software.push(criterion);
        };
        for (criterion, is_known) in required.criteria(&self.attested) {
            note(criterion, if is_known { Advice::Deny } else { Advice::Review });
        }
        // The declared permission class matters only while the operator has attested none.
        let mut declared = SoftwareFacts::default();
        if self.attested.permission_class.is_none() {
            declared.permission_class = self.declared.permission_class;
        }
        for (facts, source, advice) in [
            (granted, "in this install", Advice::Review),
            (&declared, "by its own account", Advice::Deny),
        ] {
            let failing = required
                .criteria(facts)
                .into_iter()
                .filter(|(each, is_known)| *is_known && !each.passed);
            for (criterion, _) in failing {
                note(
                    Criterion { detail: format!("{source}, {}", criterion.detail), ..criterion },
                    advice,
                );
            }
        }
        if let Some(limit) =
            required.max_active_disputes.filter(|limit| self.disputes_by_anchors > *limit)
        {
            let detail = format!(
                "trust anchors have {} undecided disputes; at most {limit} are allowed",
                self.disputes_by_anchors
            );
            note(Criterion::new("active_disputes", false, detail), Advice::Review);
        }
    }

    /// Applies `policy` again, to the receipts in `context`. This can only add failures: the entity
    /// must pass both overall and in the context.
    fn check_context(&self, policy: &TrustPolicy, context: &Json, result: &mut PolicyResult) {
        let part = Self::new(self.record.only(|receipt| receipt.is_in(context)));
        let within = part.check_record(policy, false);
        if within.advice != Advice::Allow && !part.profile.confidence.is_established() {
            // Give no details, since they would reveal the contents of a single receipt.
            let detail = "in this context, too few receipts count for it to pass";
            return result.add_failure(Advice::Review, "context_no_data", detail);
        }
        for failure in within.failures() {
            let code = format!("context_{}", failure.code);
            result.add_failure(
                Advice::Deny,
                &code,
                &format!("in this context, {}", failure.detail),
            );
        }
    }
}

impl PolicyResult {
    /// The checks that failed.
    pub fn failures(&self) -> impl Iterator<Item = &Criterion> {
        self.software.iter().chain(&self.record).filter(|criterion| !criterion.passed)
    }

    /// Adds a failed check, and makes the decision at least as strict as `advice`.
    pub fn add_failure(&mut self, advice: Advice, code: &str, detail: &str) {
        self.advice = self.advice.max(advice);
        self.record.push(Criterion::new(code, false, detail));
    }
}
