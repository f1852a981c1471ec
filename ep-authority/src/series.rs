//! Numbered lists of the requests that were proposed from another, which is their *origin*.
//!
//! Each is stored under a call key made of the kind of list, the origin's id and its number, from 0.

use ep_core::gate::Request;
use ep_core::{Digest, RequestId};

use crate::Unavailable;
use crate::txn::Txn;

/// One origin's proposals of one kind.
#[derive(Clone, Copy)]
pub(crate) struct Series<'a> {
    /// It is part of each stored key.
    kind: &'static str,
    origin: &'a RequestId,
}

impl<'a> Series<'a> {
    /// The grants that were proposed from the page of `origin`.
    pub(crate) fn drafts(origin: &'a RequestId) -> Self {
        Self { kind: "similar", origin }
    }

    pub(crate) fn corrections(origin: &'a RequestId) -> Self {
        Self { kind: "correction", origin }
    }

    pub(crate) fn push(self, txn: &mut Txn<'_>, id: &RequestId) -> Result<(), Unavailable> {
        let number = self.count(txn)?;
        txn.store.put_call(self.key(txn, number), id)
    }

    /// The request as it is stored, without its action.
    pub(crate) fn get(
        self,
        txn: &mut Txn<'_>,
        number: u64,
    ) -> Result<Option<Request>, Unavailable> {
        txn.store.request_of_call(self.key(txn, number))
    }

    /// The newest request. It is advanced to the present, but not saved.
    pub(crate) fn newest(self, txn: &mut Txn<'_>) -> Result<Option<Request>, Unavailable> {
        let Some(number) = self.count(txn)?.checked_sub(1) else { return Ok(None) };
        let mut newest = self.get(txn, number)?;
        if let Some(newest) = &mut newest {
            newest.advance(txn.now);
        }
        Ok(newest)
    }

    /// Oldest first.
    pub(crate) fn ids(self, txn: &mut Txn<'_>) -> Result<Vec<RequestId>, Unavailable> {
        let mut ids = Vec::new();
        while let Some(request) = self.get(txn, ids.len() as u64)? {
            ids.push(request.id().clone());
        }
        Ok(ids)
    }

    /// It doubles a bound and then halves the range, so it reads few requests.
    pub(crate) fn count(self, txn: &mut Txn<'_>) -> Result<u64, Unavailable> {
        let (mut least, mut most) = (0, 0);
        while self.get(txn, most)?.is_some() {
            least = most + 1;
            most = 2 * most + 1;
        }
        while least < most {
            let middle = least.midpoint(most);
            match self.get(txn, middle)? {
                Some(_) => least = middle + 1,
                None => most = middle,
            }
        }
        Ok(least)
    }

    fn key(self, txn: &Txn<'_>, number: u64) -> Digest {
        txn.shared.key.token(&[self.kind, self.origin.as_str(), &number.to_string()])
    }
}
