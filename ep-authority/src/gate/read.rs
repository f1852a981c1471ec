//! The operations that read requests, their evidence and the ledger.

use ep_core::RequestId;
use ep_core::api::{
    Export, Get, GetAttestation, GetCheckpoint, GetHistory, GetPins, GetReceipt, LedgerPage,
    Permission, Pins, UnverifiedAttestation, UnverifiedCheckpoint, UnverifiedEntry,
    UnverifiedReceipt, Watch,
};
use ep_core::gate::RequestView;

use super::decide::review_request;
use super::evidence::{evidence_for, history_of, issue_attestation, issue_proof};
use crate::caller::Permitted;
use crate::pins::{pins, sign_checkpoint};
use crate::store::Lookup;
use crate::txn::Txn;
use crate::{Error, Perform};

/// The most entries of one request's history that are returned.
pub(crate) const MAX_HISTORY: usize = 1000;
/// A page ends with the item that takes its size past this limit.
pub(crate) const PAGE_BYTES: usize = 1 << 20;

impl Perform for Get {
    fn perform(self, caller: &Permitted) -> Result<RequestView, Error> {
        caller.write_about(Lookup::Id(&self.id)).run(move |txn, caller| get(txn, caller, &self.id))
    }
}

/// The request `id`. For anyone but its own agent, it is first decided again.
pub(super) fn get(
    txn: &mut Txn<'_>,
    caller: &Permitted,
    id: &RequestId,
) -> Result<RequestView, Error> {
    let mut request = caller.load_accessible_request(Permission::Audit, txn, id)?;
    if !caller.is_initiator_of(&request) {
        review_request(txn, &mut request)?;
    }
    caller.view(txn, &request)
}

/// Returns `None`, without taking the write lock, if the request has not changed. It does not wait;
/// the server does.
impl Perform for Watch {
    fn perform(self, caller: &Permitted) -> Result<Option<RequestView>, Error> {
        if is_unchanged(caller, &self)? {
            return Ok(None);
        }
        Get::new(self.id).perform(caller).map(Some)
    }
}

/// Whether `caller` may see the watched request, and that is still as it was. This is one quick read.
pub(crate) fn is_unchanged(caller: &Permitted, watch: &Watch) -> Result<bool, Error> {
    let owner = caller.read(|txn| {
        Ok(txn.store.agent_if_unchanged(Lookup::Id(&watch.id), watch.after, txn.now)?)
    })?;
    let Some(owner) = owner else { return Ok(false) };
    Ok(caller.holds(Permission::Audit) || caller.agent()?.as_str() == owner)
}

impl Perform for GetHistory {
    fn perform(self, caller: &Permitted) -> Result<Vec<UnverifiedEntry>, Error> {
        let request = caller.write(move |txn, caller| {
            caller.load_accessible_state(Permission::Audit, txn, &self.id)
        })?;
        let history = caller.long_read(|txn| Ok(history_of(txn, &request, MAX_HISTORY)?))?;
        // With the salts, an agent could assemble a receipt that was never issued to it.
        let hidden: &[&str] = if caller.holds(Permission::Audit) { &[] } else { &["salt"] };
        Ok(history.iter().map(|entry| entry.without(hidden).into()).collect())
    }
}

/// The write only notes that the receipt is handed out. Its proof takes many queries, and needs no lock.
impl Perform for GetReceipt {
    fn perform(self, caller: &Permitted) -> Result<UnverifiedReceipt, Error> {
        let (request, proof) =
            caller.write_about(Lookup::Id(&self.id)).run(move |txn, caller| {
                let mut request =
                    caller.load_accessible_request(Permission::Audit, txn, &self.id)?;
                let proof = issue_proof(txn, &mut request)?;
                Ok((request, proof))
            })?;
        caller.long_read(|txn| evidence_for(txn, &request, proof).map(Into::into))
    }
}

impl Perform for GetAttestation {
    fn perform(self, caller: &Permitted) -> Result<UnverifiedAttestation, Error> {
        caller.write_about(Lookup::Id(&self.id)).run(move |txn, caller| {
            let request = caller.load_accessible_request(Permission::Audit, txn, &self.id)?;
            issue_attestation(txn, &request).map(Into::into)
        })
    }
}

impl Perform for GetPins {
    fn perform(self, caller: &Permitted) -> Result<Pins, Error> {
        caller.read(|txn| Ok(pins(txn)?))
    }
}

impl Perform for GetCheckpoint {
    fn perform(self, caller: &Permitted) -> Result<UnverifiedCheckpoint, Error> {
        caller.record_expiries()?;
        caller.read(|txn| Ok(sign_checkpoint(txn)?.to_json().into()))
    }
}

impl Perform for Export {
    fn perform(self, caller: &Permitted) -> Result<LedgerPage, Error> {
        if self.from == 0 {
            caller.record_expiries()?;
        }
        caller.read(|txn| {
            let mut lines = Vec::new();
            let mut next = self.from;
            let mut bytes = 0;
            while bytes < PAGE_BYTES {
                let entries = txn.ledger().entry_batch_from(next)?;
                if entries.is_empty() {
                    lines.push(sign_checkpoint(txn)?.to_json().to_string());
                    return Ok(LedgerPage { lines, next: None });
                }
                for entry in entries {
                    if bytes < PAGE_BYTES {
                        let line = entry.to_line();
                        next = entry.seq + 1;
                        bytes += line.len();
                        lines.push(line);
                    }
                }
            }
            Ok(LedgerPage { lines, next: Some(next) })
        })
    }
}
