//! Signing in to the pages with a passkey.
//!
//! A session says who is reading. It approves nothing: that takes a new signature of the request itself.

use std::time::Duration;

use ep_core::base::base64url;
use ep_core::evidence::webauthn::Assertion;
use ep_core::gate::{ApproverKey, CHALLENGE_LIFE};
use ep_core::{ApproverId, Code, Digest, Refusal, Timestamp};
use serde::{Deserialize, Serialize};

use crate::base::random;
use crate::txn::Txn;
use crate::{Authority, Error, Unavailable};

const SESSION_LIFE: Duration = Duration::from_hours(12);

/// What a sign-in's challenge is derived from. It is not stored, so a stranger cannot fill the store.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Attempt {
    nonce: Digest,
    issued_at: Timestamp,
}

/// A passkey's answer to the challenge of an [`Attempt`].
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SignIn {
    attempt: Attempt,
    credential_id: String,
    passkey: Assertion,
}

impl Attempt {
    pub(crate) fn new(now: Timestamp) -> Result<Self, Unavailable> {
        Ok(Self { nonce: Digest(random::bytes()?), issued_at: now })
    }

    /// The challenge. It is a keyed hash, so nobody can make it that of a request.
    pub(crate) fn challenge(&self, txn: &Txn<'_>) -> Digest {
        self.derive(txn, "sign-in")
    }

    fn derive(&self, txn: &Txn<'_>, purpose: &str) -> Digest {
        txn.shared.key.token(&[purpose, &self.nonce.bare(), &self.issued_at.to_string()])
    }
}

/// The credential ids of the passkeys of `person`, for an authenticator that cannot list its own.
///
/// Someone who has none gets one that is made up, so that the answer does not say who is enrolled.
pub(crate) fn credentials_of(txn: &mut Txn<'_>, person: &ApproverId) -> Result<Vec<String>, Error> {
    let keys = txn.store.keys_of(person)?.into_iter().filter(|key| key.revoked_at.is_none());
    let mut ids = Vec::from_iter(keys.filter_map(|key| key.credential_id));
    if ids.is_empty() {
        ids.push(base64url::encode(txn.shared.key.token(&["credential", person.as_str()]).0));
    }
    Ok(ids)
}

/// Begins a session, and returns its token.
pub(crate) fn sign_in(authority: &Authority, answer: SignIn) -> Result<String, Error> {
    // Anyone can send an answer, so a bad one must not take the write lock.
    authority.read(|txn| verify(txn, &answer))?;
    authority.write(move |txn| {
        let key = verify(txn, &answer)?;
        // An attempt has one token, so its answer cannot be used again.
        let token = answer.attempt.derive(txn, "session").bare();
        let token_hash = hash_of(txn, &token);
        if txn.store.session(token_hash)?.is_some() {
            return Err(Code::ChallengeExpired.because("that sign-in has been used").into());
        }
        txn.store.put_approver_key(&key)?;
        txn.store.add_session(token_hash, &key.id, txn.now + SESSION_LIFE)?;
        Ok(token)
    })
}

/// The key that made `answer`, with its new counter.
fn verify(txn: &mut Txn<'_>, answer: &SignIn) -> Result<ApproverKey, Error> {
    let issued_at = answer.attempt.issued_at;
    if !(issued_at..=issued_at + CHALLENGE_LIFE).contains(&txn.now) {
        return Err(Code::ChallengeExpired.because("signing in took too long").into());
    }
    let challenge = answer.attempt.challenge(txn);
    let sites = txn.settings.site.relying_party().into();
    let mut refusal: Refusal = Code::SignatureInvalid
        .because("this passkey is not enrolled here, has not been signed for yet, or was revoked");
    for key in txn.store.passkeys_with(&answer.credential_id)? {
        match answer.passkey.verify(&challenge, &key.public_key, &sites) {
            _ if key.revoked_at.is_some() => {}
            Ok(authenticator) => return Ok(key.with_counter(authenticator.sign_count)?),
            Err(error) => refusal = Code::SignatureInvalid.because(error),
        }
    }
    Err(refusal.into())
}

/// Whose session `token` is, unless it has ended or its key has been revoked.
pub(crate) fn signed_in(txn: &mut Txn<'_>, token: &str) -> Result<Option<ApproverId>, Unavailable> {
    let session = txn.store.session(hash_of(txn, token))?;
    let Some((key_id, _)) = session.filter(|(_, ends_at)| txn.now < *ends_at) else {
        return Ok(None);
    };
    let key = txn.store.approver_key(&key_id)?;
    Ok(key.filter(|key| key.revoked_at.is_none()).map(|key| key.approver))
}

pub(crate) fn sign_out(authority: &Authority, token: String) -> Result<(), Error> {
    if authority.read(|txn| Ok(signed_in(txn, &token)?))?.is_none() {
        return Ok(());
    }
    authority.write(move |txn| Ok(txn.store.end_session(hash_of(txn, &token))?))
}

/// The name under which a session is stored. Like the inbox's token, it changes with the site and with
/// the signing keys, so moving or rotating those ends every session.
fn hash_of(txn: &Txn<'_>, token: &str) -> Digest {
    let salt = txn.settings.signing.salt.bare();
    txn.shared.key.token(&["session name", txn.settings.site.origin(), &salt, token])
}
