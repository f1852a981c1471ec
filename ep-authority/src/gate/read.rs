//! Reading requests, their evidence and the ledger.

use ep_core::api::{
    Export, Get, GetAttestation, GetCheckpoint, GetHistory, GetPins, GetReceipt, LedgerPage,
    ListRequests, Permission, Pins, RequestPage, Watch,
};
use ep_core::gate::{RequestView, Status};
use ep_core::{Json, RequestId};

use super::decide::review_request;
use super::evidence::{history_of, issue_attestation, issue_evidence};
use crate::caller::Permitted;
use crate::pins::{pins, sign_checkpoint};
use crate::store::Lookup;
use crate::{Error, Perform, Unavailable};

pub(crate) const MAX_HISTORY: usize = 1000;
const PAGE_OF_REQUESTS: usize = 100;
/// A page ends with the item that takes it past this.
const PAGE_BYTES: usize = 1 << 20;

impl Perform for Get {
    fn perform(self, caller: &Permitted) -> Result<RequestView, Error> {
        caller.write(move |txn, caller| {
            let mut request = caller.own_or(Permission::Audit, txn, &self.id)?;
            if !caller.made(&request) {
                review_request(txn, &mut request)?;
            }
            caller.view(txn, &request)
        })
    }
}

/// While nothing has changed, this takes no write lock. The server does the waiting.
impl Perform for Watch {
    fn perform(self, caller: &Permitted) -> Result<Option<RequestView>, Error> {
        let owner = caller.read(|txn| {
            Ok(txn.store.agent_if_unchanged(Lookup::Id(&self.id), self.after, txn.now)?)
        })?;
        match owner {
            Some(owner) if caller.holds(Permission::Audit) || caller.agent()?.as_str() == owner => {
                Ok(None)
            }
            _ => Get::new(self.id).perform(caller).map(Some),
        }
    }
}

impl Perform for ListRequests {
    fn perform(self, caller: &Permitted) -> Result<RequestPage, Error> {
        if self.from == 0 {
            caller.catch_up()?;
        }
        let listed = caller.read(|txn| {
            Ok(txn.store.list_requests(self.from, self.pending, PAGE_OF_REQUESTS)?)
        })?;
        let (mut page, mut bytes) = (RequestPage { requests: Vec::new(), next: None }, 0);
        for (seq, id) in listed {
            if bytes > PAGE_BYTES {
                break;
            }
            let request =
                if self.pending { if_pending(caller, id)? } else { as_stored(caller, &id)? };
            bytes += serde_json::to_vec(&request).map_or(0, |text| text.len());
            page.requests.extend(request);
            page.next = Some(seq + 1);
        }
        Ok(page)
    }
}

/// Each is decided again in a turn of its own, so that a long list holds nobody up.
fn if_pending(caller: &Permitted, id: RequestId) -> Result<Option<RequestView>, Error> {
    match Get::new(id).perform(caller) {
        // A damaged record can never be signed, and must not hide the others.
        Err(Error::Unavailable(Unavailable::Corrupt(_))) => Ok(None),
        request => Ok(Some(request?).filter(|request| request.status == Status::Pending)),
    }
}

fn as_stored(caller: &Permitted, id: &RequestId) -> Result<Option<RequestView>, Error> {
    caller.read(|txn| {
        txn.store.request(Lookup::Id(id))?.map(|request| caller.view(txn, &request)).transpose()
    })
}

impl Perform for GetHistory {
    fn perform(self, caller: &Permitted) -> Result<Vec<Json>, Error> {
        caller.write(move |txn, caller| {
            let request = caller.own_or(Permission::Audit, txn, &self.id)?;
            let history = history_of(txn, &request, MAX_HISTORY)?;
            // With the salts, an agent could put a receipt together without being handed one.
            let hidden: &[&str] = if caller.holds(Permission::Audit) { &[] } else { &["salt"] };
            Ok(history.iter().map(|entry| entry.without(hidden)).collect())
        })
    }
}

impl Perform for GetReceipt {
    fn perform(self, caller: &Permitted) -> Result<Json, Error> {
        caller.write(move |txn, caller| {
            let mut request = caller.own_or(Permission::Audit, txn, &self.id)?;
            issue_evidence(txn, &mut request)
        })
    }
}

impl Perform for GetAttestation {
    fn perform(self, caller: &Permitted) -> Result<Json, Error> {
        caller.write(move |txn, caller| {
            let request = caller.own_or(Permission::Audit, txn, &self.id)?;
            issue_attestation(txn, &request)
        })
    }
}

impl Perform for GetPins {
    fn perform(self, caller: &Permitted) -> Result<Pins, Error> {
        caller.read(|txn| Ok(pins(txn)?))
    }
}

impl Perform for GetCheckpoint {
    fn perform(self, caller: &Permitted) -> Result<Json, Error> {
        caller.catch_up()?;
        caller.read(|txn| Ok(sign_checkpoint(txn)?.to_json()))
    }
}

impl Perform for Export {
    fn perform(self, caller: &Permitted) -> Result<LedgerPage, Error> {
        if self.from == 0 {
            caller.catch_up()?;
        }
        caller.read(|txn| {
            let (mut lines, mut next, mut bytes) = (Vec::new(), self.from, 0);
            while bytes < PAGE_BYTES {
                let entries = txn.ledger().some_entries_from(next)?;
                if entries.is_empty() {
                    lines.push(sign_checkpoint(txn)?.to_json().to_string());
                    return Ok(LedgerPage { lines, next: None });
                }
                for entry in entries {
                    if bytes < PAGE_BYTES {
                        let line = entry.to_line();
                        (next, bytes) = (entry.seq + 1, bytes + line.len());
                        lines.push(line);
                    }
                }
            }
            Ok(LedgerPage { lines, next: Some(next) })
        })
    }
}
