//! Submitting behavioural receipts, singly or in batches.

use ep_core::api::{
    AutoSubmit, BatchItem, BatchOutcome, EntityScore, Problem, SubmitBatch, SubmitReceipt,
    Submitted,
};
use ep_core::base::json::Exact;
use ep_core::ledger::{Event, EventKind};
use ep_core::reputation::registry::{BehaviorReceipt, Entity, Submission, forbidden, invalid};
use ep_core::reputation::{Neighbourhood, Tier, TrackRecord};
use ep_core::{AgentName, Json, ReceiptId};

use super::score::{compute_profile, rescore};
use crate::base::random;
use crate::caller::Permitted;
use crate::entities::load_entity;
use crate::store::PairHistory;
use crate::txn::Txn;
use crate::{Error, Perform, Unavailable};

impl Perform for SubmitReceipt {
    fn perform(self, caller: &Permitted) -> Result<Submitted, Error> {
        let submission = Submission::of(self)?;
        let name = caller.entity()?.clone();
        caller.write(move |txn, _| submit_receipt(txn, &submission, &name))
    }
}

impl Perform for SubmitBatch {
    fn perform(self, caller: &Permitted) -> Result<BatchOutcome, Error> {
        if !(1..=Self::MAX).contains(&self.receipts.len()) {
            return Err(invalid(
                "receipts",
                format!("a batch has 1 to {}; none was taken", Self::MAX),
            )
            .into());
        }
        let results = self.receipts.iter().map(|Exact(item)| submit_batch_item(caller, item));
        let results = results.collect::<Result<Vec<_>, _>>()?;
        let receipt_ids = Vec::from_iter(results.iter().filter_map(|item| item.receipt_id.clone()));
        Ok(BatchOutcome {
            accepted: receipt_ids.len(),
            rejected: results.len() - receipt_ids.len(),
            receipt_ids,
            results,
        })
    }
}

impl Perform for AutoSubmit {
    fn perform(self, caller: &Permitted) -> Result<BatchOutcome, Error> {
        let receipts =
            self.receipts.iter().map(|Exact(item)| Exact(SubmitReceipt::from_automatic(item)));
        SubmitBatch::new(receipts.collect()).perform(caller)
    }
}

/// Submits one item of a batch. A refused item is reported in the result. Only a failure of the
/// store ends the batch, which is then safe to send again.
fn submit_batch_item(caller: &Permitted, item: &Json) -> Result<BatchItem, Unavailable> {
    let submitted = item
        .to_members::<SubmitReceipt>()
        .map_err(Error::from)
        .and_then(|asked| asked.perform(caller));
    let (receipt_id, problem) = match submitted {
        Ok(submitted) => (Some(submitted.receipt.receipt_id), None),
        Err(Error::Unavailable(cause)) => return Err(cause),
        Err(error) => (None, Some(Problem::from(error))),
    };
    let (code, error) = problem.map(|problem| (problem.code, problem.detail)).unzip();
    Ok(BatchItem {
        success: receipt_id.is_some(),
        entity_id: item.get("entity_id").as_parsed(),
        receipt_id,
        code,
        error,
    })
}

/// Logs and stores a receipt, and rescores its subject. A repeat gets the earlier receipt back.
fn submit_receipt(
    txn: &mut Txn<'_>,
    submission: &Submission,
    submitter: &AgentName,
) -> Result<Submitted, Error> {
    let asked = submission.request();
    let mut subject = load_entity(txn, &asked.entity_id)?;
    let mut submitter = load_entity(txn, submitter)?;
    if subject.name == submitter.name {
        return Err(forbidden("an entity cannot submit a receipt about itself").into());
    }
    let reference =
        ["receipt", subject.name.as_str(), submitter.name.as_str(), asked.transaction_ref.as_str()];
    let reference = txn.shared.key.token(&reference);
    if let Some(earlier) = txn.store.receipt_by_reference(reference)? {
        submission.require_same_as(&earlier)?;
        return Ok(Submitted {
            receipt: earlier.stub(),
            deduplicated: true,
            entity_score: None,
            warnings: Vec::new(),
        });
    }
    if submitter.is_suspended() {
        return Err(
            forbidden("this entity is suspended. Anyone can contest that, by a report").into()
        );
    }
    submitter.count_submission(txn.now)?;
    let principals = delegating_principals(txn, asked, &subject.name)?;

    let earned = Entity::earned_status(&compute_profile(txn, &submitter.name)?);
    let mut observation = submission.observe(&submitter, earned, txn.now)?;
    let dealings = txn.store.pair_history(&subject.name, &submitter.name)?;
    let neighbourhood = neighbourhood_of(txn, &subject, &submitter.name, &dealings)?;
    let discount = neighbourhood.discount(observation.is_favourable());
    observation.graph_weight = discount.weight;

    let id = ReceiptId::new(random::bytes()?);
    let entry = txn.append(Event::new(
        EventKind::Behaviour,
        submission.to_entry(&id, &subject, &observation)?,
    ))?;
    let receipt =
        submission.stored(id, subject.name.clone(), observation, entry, txn.ledger().leaf(entry)?);
    txn.store.add_receipt(&receipt, reference, &submitter)?;
    for principal in &principals {
        txn.store.add_delegated_receipt(principal, &receipt)?;
    }

    subject.tally.receipts += 1;
    subject.tally.submitters += u64::from(dealings.count == 0);
    subject.tally.newest = Some((receipt.id.clone(), receipt.hash));
    add_to_dealings(txn, dealings, &receipt, &submitter, &neighbourhood)?;
    txn.store.put_entity(&submitter)?;
    let score = rescore(txn, &mut subject)?.score;

    let mut warnings = Vec::new();
    if !submitter.is_anchor {
        warnings.extend(discount.flags.iter().map(ToString::to_string));
    }
    if asked.provenance_tier > Some(Tier::IdentifiedSigned) {
        let tier = receipt.observation.tier;
        warnings.push(format!("provenance_tier: the registry assigns it, and gave {tier}"));
    }
    Ok(Submitted {
        receipt: receipt.stub(),
        deduplicated: false,
        entity_score: Some(EntityScore {
            emilia_score: score,
            total_receipts: subject.tally.receipts,
        }),
        warnings,
    })
}

/// The principals who gave `subject` the delegation that the receipt names. Empty if it names none.
fn delegating_principals(
    txn: &mut Txn<'_>,
    asked: &SubmitReceipt,
    subject: &AgentName,
) -> Result<Vec<AgentName>, Error> {
    let Some(id) = &asked.delegation_id else { return Ok(Vec::new()) };
    let held = txn.store.delegation(id)?.filter(|delegation| delegation.agent() == subject);
    let principals = held.map(|delegation| delegation.delegators());
    let named =
        asked.context.as_ref().and_then(|context| context.json().get("principal_id").as_str());
    let fits = |principals: &Vec<AgentName>| {
        named.is_none_or(|named| principals.iter().any(|each| each.as_str() == named))
    };
    Ok(principals.filter(fits).ok_or_else(|| {
        invalid("delegation_id", "the entity holds no such delegation from that principal")
    })?)
}

/// Loads who has rated whom around `subject`, for discounting receipts that look collusive.
fn neighbourhood_of(
    txn: &mut Txn<'_>,
    subject: &Entity,
    submitter: &AgentName,
    dealings: &PairHistory,
) -> Result<Neighbourhood, Unavailable> {
    let mut neighbourhood = Neighbourhood {
        receipts: subject.tally.receipts,
        submitters: subject.tally.submitters,
        is_repeat_submitter: dealings.count > 0,
        is_rated_back: txn.store.pair_history(submitter, &subject.name)?.count > 0,
        among_themselves: 0,
    };
    if neighbourhood.could_be_a_cluster() {
        let members = txn.store.submitters_about(&subject.name)?;
        for about in &members {
            for from in members.iter().chain([&subject.name]) {
                neighbourhood.among_themselves += txn.store.pair_history(about, from)?.count;
            }
        }
    }
    Ok(neighbourhood)
}

/// Adds `receipt` to its submitter's recent receipts about the subject.
///
/// The oldest may drop out of the scoring window. If the graph of ratings discounts this submitter,
/// the discount applies to its earlier receipts too.
fn add_to_dealings(
    txn: &mut Txn<'_>,
    mut dealings: PairHistory,
    receipt: &BehaviorReceipt,
    submitter: &Entity,
    neighbourhood: &Neighbourhood,
) -> Result<(), Unavailable> {
    let earlier = dealings.recent.clone();
    dealings.count += 1;
    dealings.recent.push(receipt.entry);
    dealings
        .recent
        .drain(..dealings.recent.len().saturating_sub(TrackRecord::WINDOW_PER_SUBMITTER));
    let is_discounted = !neighbourhood.discount(true).flags.is_empty();
    for entry in earlier {
        let has_left = !dealings.recent.contains(&entry);
        if has_left || is_discounted {
            let mut old = txn.store.receipt_at(entry)?;
            let weight = old.observation.graph_weight;
            let ceiling = neighbourhood.discount(old.observation.is_favourable()).weight;
            old.observation.graph_weight = weight.min(ceiling);
            if has_left || ceiling < weight {
                txn.store.put_receipt(&old, submitter, &dealings)?;
            }
        }
    }
    txn.store.put_pair_history(&receipt.subject, &submitter.name, &dealings)
}
