//! Discounts a receipt when the graph of who rates whom suggests collusion.

use crate::base::macros::string_enum;

string_enum! {
    /// Why a receipt counts for less.
    GraphFlag {
        /// The receipt's subject has also rated its submitter.
        ClosedLoop,
        /// One or two submitters have written all of the subject's receipts.
        ThinGraph,
        /// The submitter is one of a few who mostly rate each other.
        ClusterDetected,
    }
}

/// Counts from the rating graph around a subject, taken before a new receipt is added.
#[derive(Debug, Clone, Copy, Default)]
pub struct Neighbourhood {
    /// The number of receipts about the subject.
    pub receipts: u64,
    /// The number of distinct submitters of those receipts.
    pub submitters: u64,
    /// Whether the new receipt's submitter is one of them.
    pub is_repeat_submitter: bool,
    /// Whether the subject has submitted a receipt about the new receipt's submitter.
    pub is_rated_back: bool,
    /// The number of receipts about the subject's submitters, from each other or from the subject.
    /// It is needed only if [`Neighbourhood::could_be_a_cluster`] is true.
    pub among_themselves: u64,
}

/// The discount that the rating graph gives one receipt.
#[derive(Debug, Clone, PartialEq)]
pub struct GraphDiscount {
    /// The reasons for any discount.
    pub flags: Vec<GraphFlag>,
    /// The factor, at most 1, by which the receipt's weight is multiplied.
    pub weight: f64,
}

impl Neighbourhood {
    /// Whether the counts allow for a cluster. A first-time submitter is never part of one, so a
    /// cluster cannot keep honest receipts out.
    pub fn could_be_a_cluster(&self) -> bool {
        self.is_repeat_submitter && (2..=3).contains(&self.submitters) && self.receipts >= 20
    }

    /// Computes the discount for a new receipt. Loops and clusters discount only favourable
    /// receipts, since otherwise a subject could weaken a critic by rating it back.
    pub fn discount(&self, is_favourable: bool) -> GraphDiscount {
        let Self { receipts, submitters, .. } = *self;
        let is_thin = receipts >= 5 && submitters < 3 || receipts >= 3 && submitters == 1;
        let is_cluster = self.could_be_a_cluster() && self.among_themselves * 5 > receipts * 4;
        let found = [
            (GraphFlag::ClosedLoop, 0.4, self.is_rated_back && is_favourable),
            (GraphFlag::ThinGraph, if submitters == 1 { 0.3 } else { 0.5 }, is_thin),
            (GraphFlag::ClusterDetected, 0.1, is_cluster && is_favourable),
        ];
        let found = found.into_iter().filter(|(.., applies)| *applies);
        GraphDiscount {
            weight: found.clone().fold(1.0, |weight, (_, ceiling, _)| weight.min(ceiling)),
            flags: found.map(|(flag, ..)| flag).collect(),
        }
    }
}
