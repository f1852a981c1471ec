//! Keeping a run's result, and giving it to a replay of the same call.
//!
//! A result is encrypted under a key that is derived from the gate's secret, the agent, the request and
//! the call id. The store has only a hash of the call id, so the gate cannot read a result until the
//! agent presents that id again.

use chacha20poly1305::aead::Aead as _;
use chacha20poly1305::{KeyInit as _, XChaCha20Poly1305, XNonce};
use ep_core::api::{CallResult, Confidential, GetResult, ResultReply};
use ep_core::base::action::Parameters;
use ep_core::gate::{Request, Status};
use ep_core::{InputError, Json, RequestId};

use crate::base::random;
use crate::caller::Permitted;
use crate::store::Lookup;
use crate::txn::{Txn, no_such_request};
use crate::{Authority, Error, Perform, Unavailable};

const NONCE_BYTES: usize = 24;

impl Perform for GetResult {
    fn perform(self, caller: &Permitted) -> Result<ResultReply, Error> {
        let sealed = caller.read(|txn| match txn.store.request_state(Lookup::Id(&self.id))? {
            Some(request) if caller.is_initiator_of(&request) => Ok(txn.store.result(&self.id)?),
            _ => Err(no_such_request().into()),
        })?;
        let cipher = cipher(caller, &self.id, &self.call_id)?;
        // Under any other call id, decryption fails.
        let json = sealed.and_then(|sealed| {
            let (nonce, ciphertext) = sealed.split_first_chunk::<NONCE_BYTES>()?;
            String::from_utf8(cipher.decrypt(&XNonce::from(*nonce), ciphertext).ok()?).ok()
        });
        Ok(ResultReply { json: json.map(Confidential) })
    }
}

/// Checks and encrypts the result of the request `id`. It needs no lock.
pub(super) fn seal(
    caller: &Permitted,
    id: &RequestId,
    result: &CallResult,
) -> Result<Vec<u8>, Error> {
    let Confidential(json) = &result.json;
    if json.len() > CallResult::MAX_BYTES {
        let problem = format!("result: the limit is {} bytes", CallResult::MAX_BYTES);
        return Err(InputError::new(problem).into());
    }
    // The parser's own error is dropped, because it could quote the result.
    Json::parse(json).map_err(|_| InputError::new("result: it is not JSON text"))?;
    let nonce = random::bytes::<NONCE_BYTES>()?;
    let ciphertext = cipher(caller, id, &result.call_id)?
        .encrypt(&XNonce::from(nonce), json.as_bytes())
        .map_err(|_| Unavailable::failed("encrypt a result", "the cipher refused it"))?;
    Ok([nonce.as_slice(), ciphertext.as_slice()].concat())
}

/// Stores a sealed result if its run succeeded. An action that has a secret keeps none, because a result
/// often repeats its arguments.
pub(super) fn keep(txn: &mut Txn<'_>, request: &mut Request, sealed: Vec<u8>) -> Result<(), Error> {
    txn.attach_action(request)?;
    let may_have_secrets = request.action().parameters.as_ref().is_none_or(Parameters::has_secrets);
    if request.status() == Status::Succeeded && !may_have_secrets {
        txn.store.put_result(request.id(), sealed)?;
    }
    Ok(())
}

/// Deletes every expired result. Keeping a new result also deletes some, so this is for a quiet gate.
pub(crate) fn remove_expired_results(authority: &Authority) -> Result<(), Error> {
    while authority.read(|txn| Ok(txn.store.has_expired_results()?))? {
        authority.write(|txn| Ok(txn.store.remove_expired_results()?))?;
    }
    Ok(())
}

fn cipher(caller: &Permitted, id: &RequestId, call_id: &str) -> Result<XChaCha20Poly1305, Error> {
    let parts = ["result", caller.agent()?.as_str(), id.as_str(), call_id];
    let key = caller.authority().shared.key.secret(&parts);
    Ok(XChaCha20Poly1305::new(key.expose().into()))
}
