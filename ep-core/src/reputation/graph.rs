//! Discounting a receipt for who deals with whom.

use crate::base::macros::string_enum;

string_enum! {
    /// Why a receipt counts for less.
    GraphFlag {
        /// Its subject has also rated its submitter.
        ClosedLoop,
        /// One or two submitters have written all of the subject's receipts.
        ThinGraph,
        /// The submitter is one of a few who mostly rate each other.
        ClusterDetected,
    }
}

/// The counts around a subject, before the new receipt.
#[derive(Debug, Clone, Copy, Default)]
pub struct Neighbourhood {
    /// Receipts about the subject.
    pub receipts: u64,
    /// Their distinct submitters.
    pub submitters: u64,
    /// Whether the new receipt's submitter is among those.
    pub is_regular: bool,
    /// Whether the subject has submitted a receipt about it.
    pub is_rated_back: bool,
    /// Receipts about those submitters, from one of them or from the subject. It is needed only
    /// if [`Neighbourhood::could_be_a_cluster`].
    pub among_themselves: u64,
}

/// What the graph says of one receipt.
#[derive(Debug, Clone, PartialEq)]
pub struct Graph {
    /// The reasons for any discount.
    pub flags: Vec<GraphFlag>,
    /// What is left of its weight.
    pub weight: f64,
}

impl Neighbourhood {
    /// An outsider is never part of one, so a cluster cannot keep honest receipts out.
    pub fn could_be_a_cluster(&self) -> bool {
        self.is_regular && (2..=3).contains(&self.submitters) && self.receipts >= 20
    }

    /// A loop or a cluster discounts only praise, or a subject could muffle a critic by making one.
    pub fn judge(&self, is_favourable: bool) -> Graph {
        let (receipts, submitters) = (self.receipts, self.submitters);
        let is_thin = receipts >= 5 && submitters < 3 || receipts >= 3 && submitters == 1;
        let is_cluster = self.could_be_a_cluster() && self.among_themselves * 5 > receipts * 4;
        let found = [
            (GraphFlag::ClosedLoop, 0.4, self.is_rated_back && is_favourable),
            (GraphFlag::ThinGraph, if submitters == 1 { 0.3 } else { 0.5 }, is_thin),
            (GraphFlag::ClusterDetected, 0.1, is_cluster && is_favourable),
        ];
        let found = found.into_iter().filter(|(.., applies)| *applies);
        Graph {
            weight: found.clone().fold(1.0, |weight, (_, ceiling, _)| weight.min(ceiling)),
            flags: found.map(|(flag, ..)| flag).collect(),
        }
    }
}
