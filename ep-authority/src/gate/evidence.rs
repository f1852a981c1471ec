//! Issuing a request's evidence. It is signed on demand, over content that was fixed earlier.

use ep_core::Json;
use ep_core::base::json::Object;
use ep_core::evidence::notice::Notice;
use ep_core::evidence::{receipt, trust_receipt};
use ep_core::gate::{Proof, Request};
use ep_core::ledger::Inclusion;

use crate::base::signing_keys::KeyFor;
use crate::store::Lookup;
use crate::txn::Txn;
use crate::{Error, Unavailable};

/// Notes that the evidence for `request` is being handed out, and says which kind it is.
pub(crate) fn issue_proof(txn: &mut Txn<'_>, request: &mut Request) -> Result<Proof, Error> {
    txn.apply(request, |request, _| request.issue_proof())
}

/// The evidence for `request`: its receipt, its signed refusal or, if it was not executed, the attestation
/// of that outcome. It only reads.
pub(crate) fn evidence_for(
    txn: &mut Txn<'_>,
    request: &Request,
    proof: Proof,
) -> Result<Json, Error> {
    Ok(match proof {
        Proof::Outcome => issue_attestation(txn, request)?,
        Proof::Refusal(payload) => Notice::Refusal.issue(payload, &txn.signing_key(KeyFor::Issuer)),
        Proof::Receipt(seq) => {
            let (payload, inclusion) = entry_with_proof(txn, seq)?;
            let receipt = receipt::issue(
                payload.into(),
                Some(&inclusion.path),
                &txn.signing_key(KeyFor::Issuer),
            )
            .map_err(Unavailable::corrupt)?;
            let mut grant_evidence = None;
            if let Some(id) = request.grant() {
                // A grant's request is over, so issuing its proof changes nothing.
                let mut grant = txn.load(Lookup::Id(id))?;
                let proof = issue_proof(txn, &mut grant)?;
                grant_evidence = Some(evidence_for(txn, &grant, proof)?);
            }
            let chain = match request.usage() {
                Some(usage) => txn.store.chain(&usage.delegation)?,
                None => None,
            };
            if let Some(chain) = &chain
                && chain.leaf().is_erased()
            {
                let reason = format!("it ran under {}, which was erased", chain.leaf().id());
                return Err(ep_core::Code::Erased.because(reason).into());
            }
            let receipt =
                receipt.as_object().cloned().unwrap_or_default().with_some("grant", grant_evidence);
            receipt.with_some("links", chain.map(|chain| chain.to_links())).into()
        }
        Proof::TrustReceipt(seq) => {
            let (content, inclusion) = entry_with_proof(txn, seq)?;
            trust_receipt::issue(content, &inclusion)
        }
    })
}

/// Issues the signed attestation of a run's outcome.
pub(crate) fn issue_attestation(txn: &Txn<'_>, request: &Request) -> Result<Json, Error> {
    Ok(request.attest(&txn.signing_key(KeyFor::Executor), &txn.signing_key(KeyFor::Issuer))?)
}

/// The newest `limit` entries of `request` that are not erased, oldest first.
pub(crate) fn history_of(
    txn: &mut Txn<'_>,
    request: &Request,
    limit: usize,
) -> Result<Vec<Json>, Unavailable> {
    let mut entries = Vec::new();
    let mut next = request.revision();
    while entries.len() < limit
        && let Some(seq) = next
        && let Some(entry) = txn.ledger().content(seq)?
    {
        next = entry.get("previous").as_u64().filter(|previous| *previous < seq);
        entries.push(entry);
    }
    entries.reverse();
    Ok(entries)
}

/// The content of ledger entry `seq`, and its inclusion proof.
fn entry_with_proof(txn: &mut Txn<'_>, seq: u64) -> Result<(Object, Inclusion), Error> {
    let log_key = &txn.signing_key(KeyFor::Log);
    match txn.ledger().content(seq)? {
        Some(Json::Object(content)) => Ok((content, txn.ledger().inclusion(seq, log_key)?)),
        None => Err(ep_core::Code::Erased.because("its receipt was erased").into()),
        _ => Err(Unavailable::corrupt(format!("ledger entry {seq} is not a receipt")).into()),
    }
}
