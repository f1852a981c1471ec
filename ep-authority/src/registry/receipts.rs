//! Confirming, verifying and listing behavioural receipts.

use ep_core::api::{
    ConfirmReceipt, Confirmation, ListReceipts, Permission, ReceiptChain, ReceiptCheck,
    ReceiptPage, VerifyReceipt,
};
use ep_core::base::action::Parameters;
use ep_core::base::json::Exact;
use ep_core::evidence::registry::prove;
use ep_core::ledger::{EventKind, merkle};
use ep_core::reputation::registry::{BehaviorReceipt, forbidden, missing, to_entry};
use ep_core::{Code, Json, ReceiptId};

use super::score::update_weight;
use crate::base::signing_keys::KeyFor;
use crate::caller::Permitted;
use crate::entities::load_entity;
use crate::txn::Txn;
use crate::{Error, Perform};

impl Perform for ConfirmReceipt {
    fn perform(self, caller: &Permitted) -> Result<Confirmation, Error> {
        caller.write(move |txn, caller| {
            let mut receipt = load_behaviour(txn, &self.receipt_id)?;
            let bilateral_status = receipt.answer(caller.entity()?, self.confirm, txn.now)?;
            txn.record(EventKind::BehaviourAnswered, to_entry(&self)?)?;
            let mut subject = load_entity(txn, &receipt.subject)?;
            update_weight(txn, &receipt, &mut subject)?;
            Ok(Confirmation {
                receipt_id: receipt.id,
                bilateral_status,
                provenance_tier: receipt.observation.tier,
            })
        })
    }
}

impl Perform for VerifyReceipt {
    fn perform(self, caller: &Permitted) -> Result<ReceiptCheck, Error> {
        caller.read(|txn| {
            let receipt = load_behaviour(txn, &self.receipt_id)?;
            let Some(Json::Object(entry)) = txn.ledger().content(receipt.entry)? else {
                return Err(Code::Erased
                    .because(format!("the content of {} was erased", receipt.id))
                    .into());
            };
            let content = Json::from(entry.clone());
            let log_key = txn.signing_key(KeyFor::Log);
            let inclusion = txn.ledger().inclusion(receipt.entry, &log_key)?;
            let hash_valid = merkle::leaf(&content.canonical()) == receipt.hash
                && content.get("id").is(receipt.id.as_str());
            let anchored = inclusion.path.fold(receipt.hash) == inclusion.checkpoint.head().root;
            let chain = check_chain_link(txn, &receipt, content.get("follows"))?;

            let may_see_content = caller.holds(Permission::Audit)
                || caller.entity().is_ok_and(|name| receipt.concerns(name));
            let data = Parameters::from_encoded(
                content.without(&["at", "follows", "id", "kind", "salt", "seq"]),
            );
            Ok(ReceiptCheck {
                receipt_hash: receipt.hash.bare(),
                created_at: receipt.observation.at,
                hash_valid,
                anchored: Some(anchored),
                verified: Some(hash_valid && anchored && chain.chain_intact),
                chain,
                reversed: Some(receipt.reversals > 0),
                provenance_tier: Some(receipt.observation.tier),
                bilateral_status: receipt.bilateral_status(txn.now),
                data: if may_see_content { data.root().to_json().map(Exact) } else { None },
                proof: may_see_content
                    .then(|| prove(entry, &inclusion, &txn.signing_key(KeyFor::Issuer))),
                receipt_id: receipt.id,
            })
        })
    }
}

impl Perform for ListReceipts {
    fn perform(self, caller: &Permitted) -> Result<ReceiptPage, Error> {
        caller.read(|txn| {
            let subject = load_entity(txn, &self.entity_id)?.name;
            if !caller.may_act_as(&subject) && !caller.holds(Permission::Audit) {
                return Err(forbidden(
                    "only an entity itself, and the operator, can list its receipts",
                )
                .into());
            }
            Ok(txn.store.list_receipts(&subject, self.before.unwrap_or(u64::MAX), txn.now)?)
        })
    }
}

/// Loads a behavioural receipt. Fails if there is none with this id.
pub(crate) fn load_behaviour(txn: &mut Txn<'_>, id: &ReceiptId) -> Result<BehaviorReceipt, Error> {
    Ok(txn.store.receipt(id)?.ok_or_else(|| missing("receipt"))?)
}

/// Checks the `link` from `receipt` to the one before it. That receipt must exist, be about the
/// same entity, and have the linked hash in the ledger.
fn check_chain_link(
    txn: &mut Txn<'_>,
    receipt: &BehaviorReceipt,
    link: &Json,
) -> Result<ReceiptChain, Error> {
    let mut found = None;
    if let Some(id) = link.get("id").as_parsed()
        && let Some(previous) = txn.store.receipt(&id)?
        && previous.subject == receipt.subject
    {
        found = Some(txn.ledger().leaf(previous.entry)?);
    }
    let previous_hash = link.get("hash").as_parsed::<String>();
    Ok(ReceiptChain { chain_intact: found.map(|leaf| leaf.bare()) == previous_hash, previous_hash })
}
