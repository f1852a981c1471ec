//! Which receipts count, and for how much.

use std::collections::{BTreeSet, HashMap};

use super::{Observation, Sample};
use crate::{AgentName, Timestamp};

/// The most weight of one submitter, and of all strangers together.
const MOST_OF_ONE_VOICE: f64 = 2.0;

/// The receipts about one entity, as of one time.
#[derive(Debug, Clone)]
pub struct Record<'a> {
    /// Newest first, each with its weight before any cap.
    receipts: Vec<(&'a Observation, f64)>,
    pub(super) now: Timestamp,
}

/// One submitter, or all strangers together.
pub(super) type Voice<'a> = Option<&'a AgentName>;

/// The window of a record, under the caps.
pub(super) struct Weighed<'a> {
    pub(super) receipts: Vec<(&'a Observation, f64)>,
    /// From anchors and established submitters.
    pub(super) vouched: f64,
    /// From strangers, before their common cap.
    pub(super) unvouched: f64,
    pub(super) submitters: usize,
    /// Those of them that are not strangers.
    pub(super) witnesses: usize,
}

impl<'a> Record<'a> {
    /// This many of the newest receipts count from vouched submitters, and as many from strangers.
    pub const WINDOW: usize = 200;
    /// Of those, one submitter has at most this many, so that nobody can push the others out.
    pub const WINDOW_OF_ONE: usize = 20;

    /// `observations` come newest first.
    pub fn new(observations: impl IntoIterator<Item = &'a Observation>, now: Timestamp) -> Self {
        let counted = observations.into_iter().filter(|receipt| receipt.graph_weight > 0.0);
        Self { receipts: counted.map(|receipt| (receipt, receipt.weight(now))).collect(), now }
    }

    /// The part of it that passes `test`.
    #[must_use]
    pub fn only(&self, test: impl Fn(&Observation) -> bool) -> Self {
        let kept = self.receipts.iter().filter(|(receipt, _)| test(receipt));
        Self { receipts: kept.copied().collect(), now: self.now }
    }

    /// Its receipts, newest first.
    pub fn receipts(&self) -> impl Iterator<Item = &'a Observation> {
        self.receipts.iter().map(|(receipt, _)| *receipt)
    }

    /// The same, as if all were new.
    pub(super) fn ageless(mut self) -> Self {
        for (receipt, weight) in &mut self.receipts {
            *weight /= receipt.freshness(self.now);
        }
        self
    }

    /// Its vouched part, and then that less each submitter in turn. Strangers are in none of
    /// them, since an account costs nothing to add to either side.
    pub(super) fn less_each_voice(&self) -> impl Iterator<Item = (Voice<'a>, Self)> {
        let vouched = self.only(Observation::is_vouched);
        let names = BTreeSet::from_iter(vouched.receipts().map(|each| &each.submitter));
        let voices = [None].into_iter().chain(names.into_iter().map(Some));
        voices.map(move |voice| (voice, vouched.only(|each| Some(&each.submitter) != voice)))
    }

    /// A receipt that the cap leaves no weight takes no room in the window.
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
    /// How much evidence there is, with all strangers as one voice.
    pub(super) fn evidence(&self) -> f64 {
        self.vouched + self.unvouched.min(MOST_OF_ONE_VOICE)
    }

    /// Of the receipts that have such a value.
    pub(super) fn sample(&self, value: impl Fn(&Observation) -> Option<f64>) -> Sample {
        self.receipts
            .iter()
            .filter_map(|(receipt, weight)| Some((value(receipt)?, *weight)))
            .collect()
    }
}
