//! Taking a behavioural receipt in.

use ep_core::api::{
    AutoSubmit, BatchItem, BatchOutcome, EntityScore, Problem, SubmitBatch, SubmitReceipt,
    Submitted,
};
use ep_core::base::json::Exact;
use ep_core::ledger::{Event, EventKind};
use ep_core::reputation::registry::{Entity, Receipt, Submission, forbidden, invalid};
use ep_core::reputation::{Neighbourhood, Record, Tier};
use ep_core::{AgentName, Json, ReceiptId};

use super::score::{compute_profile, rescore};
use crate::base::random;
use crate::caller::Permitted;
use crate::entities::load_entity;
use crate::store::Dealings;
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
        let results = self.receipts.iter().map(|Exact(item)| one_of_a_batch(caller, item));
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

/// Only a failure of the store ends the batch, which can then be sent again.
fn one_of_a_batch(caller: &Permitted, item: &Json) -> Result<BatchItem, Unavailable> {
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

fn submit_receipt(
    txn: &mut Txn<'_>,
    submission: &Submission,
    submitter: &AgentName,
) -> Result<Submitted, Error> {
    let asked = submission.asked();
    let (mut subject, mut submitter) =
        (load_entity(txn, &asked.entity_id)?, load_entity(txn, submitter)?);
    if subject.name == submitter.name {
        return Err(forbidden("an entity cannot submit a receipt about itself").into());
    }
    let reference =
        ["receipt", subject.name.as_str(), submitter.name.as_str(), asked.transaction_ref.as_str()];
    let reference = txn.shared.key.token(&reference);
    if let Some(earlier) = txn.store.behaviour_by_reference(reference)? {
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
    let principals = principals_behind(txn, asked, &subject.name)?;

    let earned = Entity::earned(&compute_profile(txn, &submitter.name)?);
    let mut observation = submission.observe(&submitter, earned, txn.now)?;
    let dealings = txn.store.dealings(&subject.name, &submitter.name)?;
    let around = neighbourhood_of(txn, &subject, &submitter.name, &dealings)?;
    let graph = around.judge(observation.is_favourable());
    observation.graph_weight = graph.weight;

    let id = ReceiptId::new(random::bytes()?);
    let entry = txn.append(Event::new(
        EventKind::Behaviour,
        submission.to_entry(&id, &subject, &observation)?,
    ))?;
    let receipt = submission.stored(
        id,
        subject.name.clone(),
        observation,
        (entry, txn.ledger().leaf(entry)?),
    );
    txn.store.add_behaviour(&receipt, reference, &submitter)?;
    principals.iter().try_for_each(|principal| txn.store.add_delegated(principal, &receipt))?;

    subject.tally.receipts += 1;
    subject.tally.submitters += u64::from(dealings.count == 0);
    subject.tally.newest = Some((receipt.id.clone(), receipt.hash));
    add_to_dealings(txn, dealings, &receipt, &submitter, &around)?;
    txn.store.put_entity(&submitter)?;
    let score = rescore(txn, &mut subject)?.score;

    let flags = graph.flags.iter().filter(|_| !submitter.is_anchor).map(ToString::to_string);
    let is_overclaimed = asked.provenance_tier > Some(Tier::IdentifiedSigned);
    let tier = is_overclaimed.then(|| {
        format!("provenance_tier: the registry assigns it, and gave {}", receipt.observation.tier)
    });
    Ok(Submitted {
        receipt: receipt.stub(),
        deduplicated: false,
        entity_score: Some(EntityScore {
            emilia_score: score,
            total_receipts: subject.tally.receipts,
        }),
        warnings: flags.chain(tier).collect(),
    })
}

/// Those who gave `subject` the delegation that the receipt names.
fn principals_behind(
    txn: &mut Txn<'_>,
    asked: &SubmitReceipt,
    subject: &AgentName,
) -> Result<Vec<AgentName>, Error> {
    let Some(id) = &asked.delegation_id else { return Ok(Vec::new()) };
    let held = txn.store.delegation(id)?.filter(|delegation| delegation.agent() == subject);
    let principals = held.map(|delegation| delegation.givers());
    let named =
        asked.context.as_ref().and_then(|context| context.json().get("principal_id").as_str());
    let fits = |principals: &Vec<AgentName>| {
        named.is_none_or(|named| principals.iter().any(|each| each.as_str() == named))
    };
    Ok(principals.filter(fits).ok_or_else(|| {
        invalid("delegation_id", "the entity holds no such delegation from that principal")
    })?)
}

fn neighbourhood_of(
    txn: &mut Txn<'_>,
    subject: &Entity,
    submitter: &AgentName,
    dealings: &Dealings,
) -> Result<Neighbourhood, Unavailable> {
    let mut around = Neighbourhood {
        receipts: subject.tally.receipts,
        submitters: subject.tally.submitters,
        is_regular: dealings.count > 0,
        is_rated_back: txn.store.dealings(submitter, &subject.name)?.count > 0,
        among_themselves: 0,
    };
    if around.could_be_a_cluster() {
        let members = txn.store.submitters_about(&subject.name)?;
        for about in &members {
            for from in members.iter().chain([&subject.name]) {
                around.among_themselves += txn.store.dealings(about, from)?.count;
            }
        }
    }
    Ok(around)
}

/// The oldest may leave the window, and what the graph now says holds for the rest too.
fn add_to_dealings(
    txn: &mut Txn<'_>,
    mut dealings: Dealings,
    receipt: &Receipt,
    submitter: &Entity,
    around: &Neighbourhood,
) -> Result<(), Unavailable> {
    let earlier = dealings.recent.clone();
    dealings.count += 1;
    dealings.recent.push(receipt.entry);
    dealings.recent.drain(..dealings.recent.len().saturating_sub(Record::WINDOW_OF_ONE));
    let is_discounted = !around.judge(true).flags.is_empty();
    for entry in earlier {
        let has_left = !dealings.recent.contains(&entry);
        if has_left || is_discounted {
            let mut old = txn.store.behaviour_at(entry)?;
            let (weight, ceiling) = (
                old.observation.graph_weight,
                around.judge(old.observation.is_favourable()).weight,
            );
            old.observation.graph_weight = weight.min(ceiling);
            if has_left || ceiling < weight {
                txn.store.put_behaviour(&old, submitter, &dealings)?;
            }
        }
    }
    txn.store.put_dealings(&receipt.subject, &submitter.name, &dealings)
}
