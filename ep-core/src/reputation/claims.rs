//! Results derived from a track record: domain scores, claims, and a principal's judgment score.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::record::WeightedWindow;
use super::{Behavior, TrackRecord, rounded};
use crate::base::macros::string_enum;
use crate::{InputError, object};

const RECENT_DAYS: f64 = 90.0;

string_enum! {
    /// A kind of work, which a receipt names as its `context.task_type`.
    #[expect(missing_docs, reason = "the protocol's seven")]
    Domain { Financial, CodeExecution, Communication, Delegation, Infrastructure, ContentCreation, DataAccess }

    /// The kind of statement that a claim makes.
    ClaimType {
        /// The mean behaviour score, from 0 to 1, is at least the threshold.
        ScoreAbove,
        /// The mean behaviour score in one domain is at least the threshold.
        DomainScoreAbove,
        /// The number of receipts that count is above the threshold.
        ReceiptCountAbove,
    }

    /// The grade of a judgment score.
    Grade {
        /// Below 0.5.
        Poor,
        /// From 0.5.
        Fair,
        /// From 0.7.
        Good,
        /// From 0.85.
        Excellent,
    }
}

/// An entity's results in one domain over the last 90 days.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct DomainScore {
    /// The confidence level, as in a profile.
    pub confidence: String,
    /// How many receipts count.
    pub evidence_count: usize,
    /// The total weight of those receipts.
    pub effective_evidence: f64,
    /// The weighted share of completed tasks, as a whole percentage.
    pub completion_rate: f64,
    /// The weighted share of disputed tasks, as a whole percentage.
    pub dispute_rate: f64,
}

/// A statement about an entity's receipts of the last 90 days.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    /// The kind of statement.
    #[serde(rename = "type")]
    pub kind: ClaimType,
    /// From 0 to 1 for a score, and a whole number for a count.
    pub threshold: f64,
    /// The domain. It is required for `domain_score_above`, and not allowed otherwise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub domain: Option<Domain>,
}

/// How well the agents to which a principal delegated have performed.
#[derive(Debug, Clone, Copy)]
pub struct Judgment {
    /// The weighted share of favourable receipts. Absent until trusted submitters have contributed
    /// a weight of 1.
    pub score: Option<f64>,
    /// The grade of that score.
    pub grade: Option<Grade>,
    /// The unweighted share of favourable receipts.
    pub good_outcome_rate: Option<f64>,
    /// The number of favourable receipts.
    pub positive: usize,
    /// The number of unfavourable receipts.
    pub negative: usize,
}

impl Domain {
    /// All the domains.
    pub const ALL: [Self; 7] = [
        Self::Financial,
        Self::CodeExecution,
        Self::Communication,
        Self::Delegation,
        Self::Infrastructure,
        Self::ContentCreation,
        Self::DataAccess,
    ];
}

impl Claim {
    /// Checks that the threshold and the domain suit the kind of claim.
    pub fn validate(&self) -> Result<(), InputError> {
        let is_count = self.kind == ClaimType::ReceiptCountAbove;
        let problem = match self.threshold {
            _ if self.domain.is_some() != (self.kind == ClaimType::DomainScoreAbove) => {
                "`domain` goes with `domain_score_above`, and only with that"
            }
            count if is_count && !(count >= 1.0 && count.fract() == 0.0) => {
                "the threshold of a count is a whole number, from 1"
            }
            score if !is_count && !(0.0..=1.0).contains(&score) => {
                "the threshold of a score is from 0 to 1"
            }
            _ => return Ok(()),
        };
        Err(InputError::new(problem))
    }
}

impl TrackRecord<'_> {
    /// The results in `domain`. `None` if no recent receipt in that domain reports a behaviour.
    pub fn domain_score(&self, domain: Domain) -> Option<DomainScore> {
        let window = self.recent(Some(domain)).only(|receipt| receipt.behavior.is_some()).window();
        let rate = |kind| Some(rounded(window.share_of(&[kind])? * 100.0, 0));
        Some(DomainScore {
            confidence: window.confidence().to_string(),
            evidence_count: window.receipts.len(),
            effective_evidence: rounded(window.evidence(), 2),
            completion_rate: rate(Behavior::Completed)?,
            dispute_rate: rate(Behavior::Disputed)?,
        })
    }

    /// Returns the number of receipts that support `claim`, or the reason that it does not hold.
    /// Only an established record can support a claim.
    pub fn support_for(&self, claim: &Claim) -> Result<usize, String> {
        let window = self.window_for(claim);
        let measured = self.measure(claim);
        match claim.kind {
            _ if !window.confidence().is_established() => {
                Err("the receipts of the last 90 days are too little to establish anything"
                    .to_owned())
            }
            ClaimType::ReceiptCountAbove if measured <= claim.threshold => {
                Err(format!("{measured} receipts count"))
            }
            _ if measured < claim.threshold => {
                Err(format!("the score is {}", rounded(measured, 3)))
            }
            _ => Ok(window.receipts.len()),
        }
    }

    /// The value that the threshold of `claim` is compared with.
    pub fn measure(&self, claim: &Claim) -> f64 {
        let window = self.window_for(claim);
        let behavior =
            window.sample(|receipt| Some(receipt.behavior.map_or(50.0, Behavior::value)));
        match claim.kind {
            ClaimType::ReceiptCountAbove => window.receipts.len() as f64,
            _ => rounded(behavior.mean().unwrap_or_default() / 100.0, 9),
        }
    }

    /// Computes a principal's judgment score. This record must hold the receipts about its
    /// delegates.
    pub fn judgment(&self) -> Judgment {
        let window = self.window();
        let share = window.sample(|receipt| Some(receipt.is_favourable().into())).mean();
        let score = if window.trusted >= 1.0 { share.map(|share| rounded(share, 2)) } else { None };
        let total = window.receipts.len();
        let positive =
            window.receipts.iter().filter(|(receipt, _)| receipt.is_favourable()).count();
        let grade = |score| match score {
            0.85.. => Grade::Excellent,
            0.7.. => Grade::Good,
            0.5.. => Grade::Fair,
            _ => Grade::Poor,
        };
        Judgment {
            score,
            grade: score.map(grade),
            good_outcome_rate: score.map(|_| rounded(positive as f64 / total as f64, 3)),
            positive,
            negative: total - positive,
        }
    }

    /// The receipts that `claim` is checked against. A count leaves out unestablished submitters,
    /// because their receipts cost nothing to make.
    fn window_for(&self, claim: &Claim) -> WeightedWindow<'_> {
        let is_count = claim.kind == ClaimType::ReceiptCountAbove;
        self.recent(claim.domain).only(|receipt| !is_count || receipt.is_trusted()).window()
    }

    fn recent(&self, domain: Option<Domain>) -> Self {
        let context = domain.map(|domain| object! { "task_type": domain.to_string() }.into());
        self.only(|receipt| {
            receipt.age_in_days(self.now) <= RECENT_DAYS
                && context.as_ref().is_none_or(|context| receipt.is_in(context))
        })
    }
}
