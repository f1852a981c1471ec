//! An entity's track record: which receipts count, and how much each weighs.

use std::collections::{BTreeSet, HashMap};

use super::{Observation, Sample};
use crate::{AgentName, Timestamp};

/// The cap on the total weight of one submitter. All unestablished submitters together have the
/// same cap.
const MOST_OF_ONE_VOICE: f64 = 2.0;

/// The receipts about one entity, as of one time.
#[derive(Debug, Clone)]
pub struct Record<'a> {
    /// The receipts, newest first, each with its weight before any cap.
    receipts: Vec<(&'a Observation, f64)>,
    pub(super) now: Timestamp,
}

/// The trusted submitter that is left out of a record. `None` leaves out only the unestablished
/// submitters.
pub(super) type Voice<'a> = Option<&'a AgentName>;

/// The receipts that count towards a score, with the caps applied to their weights.
pub(super) struct Weighed<'a> {
    pub(super) receipts: Vec<(&'a Observation, f64)>,
    /// The total weight from anchors and established submitters.
    pub(super) vouched: f64,
    /// The total weight from unestablished submitters, before their shared cap.
    pub(super) unvouched: f64,
    pub(super) submitters: usize,
    /// The number of distinct submitters that are anchors or established.
    pub(super) witnesses: usize,
}

impl<'a> Record<'a> {
    /// How many of the newest receipts from trusted submitters count. Receipts from unestablished
    /// submitters have a separate window of the same size.
    pub const WINDOW: usize = 200;
    /// The most receipts of one submitter in the window, so that nobody can push the others out.
    pub const WINDOW_OF_ONE: usize = 20;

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

    /// Removes the decay with age, so that every receipt weighs as if it were new.
    pub(super) fn ageless(mut self) -> Self {
        for (receipt, weight) in &mut self.receipts {
            *weight /= receipt.freshness(self.now);
        }
        self
    }

    /// Yields the record of trusted submitters, and then that record without each of them in turn.
    ///
    /// Unestablished submitters are always left out, because either side could add such accounts at
    /// no cost.
    pub(super) fn less_each_voice(&self) -> impl Iterator<Item = (Voice<'a>, Self)> {
        let vouched = self.only(Observation::is_vouched);
        let names = BTreeSet::from_iter(vouched.receipts().map(|each| &each.submitter));
        let voices = [None].into_iter().chain(names.into_iter().map(Some));
        voices.map(move |voice| (voice, vouched.only(|each| Some(&each.submitter) != voice)))
    }

    /// Selects the receipts in the window, and caps their weights. A receipt that its submitter's
    /// cap leaves with no weight takes no room in the window.
    pub(super) fn weighed(&self) -> Weighed<'a> {
        let mut used = HashMap::<&AgentName, (usize, f64)>::new();
        let (mut receipts, mut vouched, mut unvouched) = (Vec::new(), (0, 0.0), (0, 0.0));
        for &(receipt, weight) in &self.receipts {
            let (in_window, sum) = if receipt.is_vouched() { &mut vouched } else { &mut unvouched };
            if *in_window == Self::WINDOW {
                continue;
            }
            let (count, spent) = used.entry(&receipt.submitter).or_default();
            if *count < Self::WINDOW_OF_ONE {
                let weight = weight.min((MOST_OF_ONE_VOICE - *spent).max(0.0));
                (*count, *spent) = (*count + 1, *spent + weight);
                (*in_window, *sum) = (*in_window + usize::from(weight > 0.0), *sum + weight);
                receipts.push((receipt, weight));
            }
        }
        let share = (MOST_OF_ONE_VOICE / unvouched.1).min(1.0);
        for (_, weight) in receipts.iter_mut().filter(|(receipt, _)| !receipt.is_vouched()) {
            *weight *= share;
        }
        let witnesses = receipts.iter().filter(|(receipt, _)| receipt.is_vouched());
        let witnesses = BTreeSet::from_iter(witnesses.map(|(receipt, _)| &receipt.submitter)).len();
        Weighed {
            receipts,
            vouched: vouched.1,
            unvouched: unvouched.1,
            submitters: used.len(),
            witnesses,
        }
    }
}

impl Weighed<'_> {
    /// The total weight, with all unestablished submitters capped as one.
    pub(super) fn evidence(&self) -> f64 {
        self.vouched + self.unvouched.min(MOST_OF_ONE_VOICE)
    }

    /// A weighted sample of `value`, over the receipts for which it returns one.
    pub(super) fn sample(&self, value: impl Fn(&Observation) -> Option<f64>) -> Sample {
        self.receipts
            .iter()
            .filter_map(|(receipt, weight)| Some((value(receipt)?, *weight)))
            .collect()
    }
}
