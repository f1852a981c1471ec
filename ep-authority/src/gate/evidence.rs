//! What the gate can prove. Signatures are made on reading; their content was fixed long before.

use ep_core::Json;
use ep_core::base::json::Object;
use ep_core::evidence::notice::Notice;
use ep_core::evidence::{receipt, trust_receipt};
use ep_core::gate::{Proof, Request};
use ep_core::ledger::Inclusion;

use crate::base::signing_keys::KeyFor;
use crate::delegation::lifecycle::delegation_view;
use crate::store::Lookup;
use crate::txn::Txn;
use crate::{Error, Unavailable};

/// Hands out its receipt, its signed refusal or, if it was given back, the notice of that.
pub(crate) fn issue_evidence(txn: &mut Txn<'_>, request: &mut Request) -> Result<Json, Error> {
    Ok(match txn.apply(request, |request, _| request.issue_proof())? {
        Proof::Outcome => issue_attestation(txn, request)?,
        Proof::Refusal(payload) => Notice::Refusal.issue(payload, &txn.signing_key(KeyFor::Issuer)),
        Proof::Receipt(seq) => {
            let (payload, inclusion) = proven_entry(txn, seq)?;
            let receipt = receipt::issue(
                payload.into(),
                Some(&inclusion.path),
                &txn.signing_key(KeyFor::Issuer),
            )
            .map_err(Unavailable::corrupt)?;
            let grant = request.grant().map(|id| txn.load(Lookup::Id(id))).transpose()?;
            let grant = grant.map(|mut grant| issue_evidence(txn, &mut grant)).transpose()?;
            let chain = request
                .booking()
                .map(|booking| txn.store.chain(&booking.delegation))
                .transpose()?
                .flatten();
            if let Some(chain) = chain.as_ref().filter(|chain| delegation_view(txn, chain).erased) {
                let reason = format!("it ran under {}, which was erased", chain.leaf().id());
                return Err(ep_core::Code::Erased.because(reason).into());
            }
            let receipt =
                receipt.as_object().cloned().unwrap_or_default().with_some("grant", grant);
            receipt.with_some("links", chain.map(|chain| chain.to_links())).into()
        }
        Proof::TrustReceipt(seq) => {
            let (content, inclusion) = proven_entry(txn, seq)?;
            trust_receipt::issue(content, &inclusion)
        }
    })
}

pub(crate) fn issue_attestation(txn: &Txn<'_>, request: &Request) -> Result<Json, Error> {
    Ok(request.attest(&txn.signing_key(KeyFor::Executor), &txn.signing_key(KeyFor::Issuer))?)
}

/// The newest `limit` entries of `request` that are not erased, oldest first.
pub(crate) fn history_of(
    txn: &mut Txn<'_>,
    request: &Request,
    limit: usize,
) -> Result<Vec<Json>, Unavailable> {
    let (mut next, mut entries) = (request.revision(), Vec::new());
    while let Some(seq) = next.filter(|_| entries.len() < limit)
        && let Some(entry) = txn.ledger().content(seq)?
    {
        next = entry.get("previous").as_u64().filter(|previous| *previous < seq);
        entries.push(entry);
    }
    entries.reverse();
    Ok(entries)
}

fn proven_entry(txn: &mut Txn<'_>, seq: u64) -> Result<(Object, Inclusion), Unavailable> {
    let log_key = &txn.signing_key(KeyFor::Log);
    match txn.ledger().content(seq)? {
        Some(Json::Object(content)) => Ok((content, txn.ledger().inclusion(seq, log_key)?)),
        _ => Err(Unavailable::corrupt(format!("ledger entry {seq} is not a receipt"))),
    }
}
