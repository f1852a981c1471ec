//! An entity's track record: which receipts count, and how much each weighs.

use std::collections::{BTreeSet, HashMap};

use super::{Observation, Sample};
use crate::{AgentName, Timestamp};

/// The cap on the total weight of one submitter. All unestablished submitters together have the
/// same cap.
const MAX_SUBMITTER_WEIGHT: f64 = 2.0;
/// How many disputed receipts are also left out one at a time. Each costs another evaluation, and
/// anyone can file disputes.
const MAX_DISPUTES_TRIED_ALONE: usize = 8;

/// The receipts about one entity, as of one time.
#[derive(Debug, Clone)]
pub struct TrackRecord<'a> {
    /// The receipts, newest first, each with its weight before any cap.
    receipts: Vec<(&'a Observation, f64)>,
    pub(super) now: Timestamp,
}

/// The trusted submitter that is left out of a record. `None` leaves out only the unestablished
/// submitters.
pub(super) type ExcludedSubmitter<'a> = Option<&'a AgentName>;

/// The receipts that count towards a score, with the caps applied to their weights.
pub(super) struct WeightedWindow<'a> {
    pub(super) receipts: Vec<(&'a Observation, f64)>,
    /// The total weight from anchors and established submitters.
    pub(super) trusted: f64,
    /// The total weight from unestablished submitters, before their shared cap.
    pub(super) unestablished: f64,
    pub(super) submitters: usize,
    /// The number of distinct submitters that are anchors or established.
    pub(super) trusted_submitters: usize,
}

/// How much of the window one submitter, or one pool of submitters, has used.
#[derive(Default)]
struct Usage {
    receipts: usize,
    weight: f64,
}

impl<'a> TrackRecord<'a> {
    /// How many of the newest receipts from trusted submitters count. Receipts from unestablished
    /// submitters have a separate window of the same size.
    pub const WINDOW: usize = 200;
    /// The most receipts of one submitter in the window, so that nobody can push the others out.
    pub const WINDOW_PER_SUBMITTER: usize = 20;

    /// Builds a record from `observations`, which must be ordered newest first.
    pub fn new(observations: impl IntoIterator<Item = &'a Observation>, now: Timestamp) -> Self {
        let counted = observations.into_iter().filter(|receipt| receipt.graph_weight > 0.0);
        Self { receipts: counted.map(|receipt| (receipt, receipt.weight(now))).collect(), now }
    }

    /// A record of only the receipts that pass `test`.
    #[must_use]
    pub fn only(&self, test: impl Fn(&Observation) -> bool) -> Self {
        let kept = self.receipts.iter().filter(|(receipt, _)| test(receipt));
        Self { receipts: kept.copied().collect(), now: self.now }
    }

    /// The receipts, newest first.
    pub fn receipts(&self) -> impl Iterator<Item = &'a Observation> {
        self.receipts.iter().map(|(receipt, _)| *receipt)
    }

    /// An upper bound on the receipts that one decision weighs. It may score the record without each
    /// trusted submitter, and do all that again for each possible ruling on the open disputes.
    pub fn cost_of_decision(&self) -> usize {
        let trusted = self.receipts().filter(|each| each.is_trusted());
        let submitters = BTreeSet::from_iter(trusted.map(|each| &each.submitter)).len();
        self.receipts.len() * (submitters + 2) * (self.without_disputed().len() + 1)
    }

    /// Removes the decay with age, so that every receipt weighs as if it were new.
    pub(super) fn without_decay(mut self) -> Self {
        for (receipt, weight) in &mut self.receipts {
            *weight /= receipt.freshness(self.now);
        }
        self
    }

    /// Yields the record of trusted submitters, and then that record without each of them in turn.
    ///
    /// Unestablished submitters are always left out, because either side could add such accounts at
    /// no cost.
    pub(super) fn leave_one_out(&self) -> impl Iterator<Item = (ExcludedSubmitter<'a>, Self)> {
        let trusted = self.only(Observation::is_trusted);
        let names = BTreeSet::from_iter(trusted.receipts().map(|each| &each.submitter));
        let exclusions = [None].into_iter().chain(names.into_iter().map(Some));
        exclusions
            .map(move |excluded| (excluded, trusted.only(|each| Some(&each.submitter) != excluded)))
    }

    /// The records that rulings on the open disputes could leave. Empty if no dispute is open.
    ///
    /// There are too many combinations to try each. These leave out all the disputed receipts, only
    /// the favourable ones, only the others, and each of the newest alone. So a dispute of a good
    /// receipt cannot cancel out a dispute of a bad one.
    pub(super) fn without_disputed(&self) -> Vec<Self> {
        let numbered = self.receipts().enumerate();
        let disputed = Vec::from_iter(numbered.filter(|(_, each)| each.open_disputes > 0));
        let places = |test: fn(&Observation) -> bool| {
            let chosen = disputed.iter().filter(|(_, each)| test(each));
            BTreeSet::from_iter(chosen.map(|(place, _)| *place))
        };
        let mut reversals = BTreeSet::from([
            places(|_| true),
            places(Observation::is_favourable),
            places(|each| !each.is_favourable()),
        ]);
        let newest = disputed.iter().take(MAX_DISPUTES_TRIED_ALONE);
        reversals.extend(newest.map(|(place, _)| BTreeSet::from([*place])));
        let without = |reversed: &BTreeSet<usize>| {
            let numbered = self.receipts.iter().enumerate();
            let kept = numbered.filter(|(place, _)| !reversed.contains(place));
            Self { receipts: kept.map(|(_, each)| *each).collect(), now: self.now }
        };
        reversals.iter().filter(|reversed| !reversed.is_empty()).map(without).collect()
    }

    /// Selects the receipts in the window, and caps their weights. A receipt that its submitter's
    /// cap leaves with no weight takes no room in the window.
    pub(super) fn window(&self) -> WeightedWindow<'a> {
        let mut used = HashMap::<&AgentName, Usage>::new();
        let mut receipts = Vec::new();
        let mut trusted = Usage::default();
        let mut unestablished = Usage::default();
        for &(receipt, weight) in &self.receipts {
            let pool = if receipt.is_trusted() { &mut trusted } else { &mut unestablished };
            if pool.receipts == Self::WINDOW {
                continue;
            }
            let submitter = used.entry(&receipt.submitter).or_default();
            if submitter.receipts < Self::WINDOW_PER_SUBMITTER {
                let weight = weight.min((MAX_SUBMITTER_WEIGHT - submitter.weight).max(0.0));
                submitter.receipts += 1;
                submitter.weight += weight;
                pool.receipts += usize::from(weight > 0.0);
                pool.weight += weight;
                receipts.push((receipt, weight));
            }
        }
        // Scale the unestablished submitters' weights down to their shared cap.
        let share = (MAX_SUBMITTER_WEIGHT / unestablished.weight).min(1.0);
        for (_, weight) in receipts.iter_mut().filter(|(receipt, _)| !receipt.is_trusted()) {
            *weight *= share;
        }
        let trusted_submitters = receipts.iter().filter(|(receipt, _)| receipt.is_trusted());
        let trusted_submitters =
            BTreeSet::from_iter(trusted_submitters.map(|(receipt, _)| &receipt.submitter)).len();
        WeightedWindow {
            receipts,
            trusted: trusted.weight,
            unestablished: unestablished.weight,
            submitters: used.len(),
            trusted_submitters,
        }
    }
}

impl WeightedWindow<'_> {
    /// The total weight, with all unestablished submitters capped as one.
    pub(super) fn evidence(&self) -> f64 {
        self.trusted + self.unestablished.min(MAX_SUBMITTER_WEIGHT)
    }

    /// A weighted sample of `value`, over the receipts for which it returns one.
    pub(super) fn sample(&self, value: impl Fn(&Observation) -> Option<f64>) -> Sample {
        self.receipts
            .iter()
            .filter_map(|(receipt, weight)| Some((value(receipt)?, *weight)))
            .collect()
    }
}
