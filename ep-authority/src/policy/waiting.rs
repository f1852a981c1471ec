//! The request for the newest proposed version of the policy. At most one is open at a time.

use ep_core::gate::{Request, Status};
use ep_core::{Digest, RequestId};

use crate::txn::Txn;
use crate::{Error, Unavailable};

/// Which proposals to look among.
#[derive(Clone, Copy)]
pub(crate) enum Among {
    All,
    /// Those that an edit of this home's file made.
    OwnFile,
}

impl Among {
    /// The newest of these proposals, in any status and without its action.
    pub(crate) fn newest(self, txn: &mut Txn<'_>) -> Result<Option<Request>, Unavailable> {
        let request = txn.store.request_of_call(self.call_key(txn))?;
        request.map(|request| txn.advance_and_save(request)).transpose()
    }

    /// [`Among::newest`], if it waits for signatures.
    pub(crate) fn waiting(self, txn: &mut Txn<'_>) -> Result<Option<Request>, Unavailable> {
        Ok(self.newest(txn)?.filter(|request| request.status() == Status::Pending))
    }

    /// The id of [`Among::waiting`], for a reader. It records no expiry.
    pub(crate) fn peek_waiting(self, txn: &mut Txn<'_>) -> Result<Option<RequestId>, Unavailable> {
        let Some(mut request) = txn.store.request_of_call(self.call_key(txn))? else {
            return Ok(None);
        };
        request.advance(txn.now);
        Ok((request.status() == Status::Pending).then(|| request.id().clone()))
    }

    pub(crate) fn set_newest(self, txn: &mut Txn<'_>, id: &RequestId) -> Result<(), Unavailable> {
        txn.store.put_call(self.call_key(txn), id)
    }

    /// Cancels the proposal that waits, if there is one, and returns its id.
    pub(crate) fn withdraw(self, txn: &mut Txn<'_>) -> Result<Option<RequestId>, Error> {
        let Some(mut request) = self.waiting(txn)? else { return Ok(None) };
        txn.apply(&mut request, Request::cancel)?;
        Ok(Some(request.id().clone()))
    }

    fn call_key(self, txn: &Txn<'_>) -> Digest {
        match self {
            Self::All => txn.shared.key.token(&["proposed policy"]),
            Self::OwnFile => txn.shared.key.token(&["edited policy", txn.shared.home_name()]),
        }
    }
}
