//! The operations on handshakes, and the check of a handshake during a decision.

use ep_core::api::{
    GetHandshake, HandshakePolicies, HandshakeResult, HandshakeView, Handshakes,
    ListHandshakePolicies, ListHandshakes, ListedHandshakePolicy, OpenHandshake, Present,
    Presentation, Problem, RevokeHandshake, RevokedHandshake, VerifyHandshake,
};
use ep_core::base::json::Object;
use ep_core::delegation::DelegationChain;
use ep_core::handshake::{Accepted, Handshake, HandshakePolicy, Mode, OpenContext, Role};
use ep_core::ledger::EventKind;
use ep_core::policy::Policy;
use ep_core::{DelegationId, Digest, HandshakeId, object};

use crate::base::random;
use crate::caller::Permitted;
use crate::policy::current::readable_policy;
use crate::txn::Txn;
use crate::{Error, Perform, Unavailable};

/// The most handshakes in a list.
const MAX_LISTED: usize = 100;
/// How many of an agent's newest handshakes are searched to fill a list.
const MAX_SEARCHED: u64 = 1000;

impl Perform for ListHandshakePolicies {
    fn perform(self, caller: &Permitted) -> Result<HandshakePolicies, Error> {
        let listed = |(name, rules): (&String, &HandshakePolicy)| ListedHandshakePolicy {
            policy_id: name.clone(),
            policy_key: name.clone(),
            mode: if rules.0.contains_key(&Role::Responder) { Mode::Mutual } else { Mode::Basic },
            rules: rules.clone(),
        };
        let policy = caller.write(move |txn, _| readable_policy(txn))?;
        Ok(HandshakePolicies { policies: policy.handshakes().policies().map(listed).collect() })
    }
}

impl Perform for OpenHandshake {
    fn perform(self, caller: &Permitted) -> Result<HandshakeView, Error> {
        let id = HandshakeId::new(random::bytes()?);
        let nonce = Digest(random::bytes()?);
        caller.write(move |txn, caller| {
            let agent = caller.agent()?;
            let key = &txn.shared.key;
            let idempotency_token = self
                .idempotency_key
                .as_ref()
                .map(|given| key.token(&["opening", agent.as_str(), given]));
            if let Some(idempotency_token) = idempotency_token
                && let Some(earlier) =
                    txn.store.handshake_by_idempotency_token(idempotency_token)?
            {
                if !earlier.was_opened_by(&self, key) {
                    let detail = "idempotency_key: it was used for another request";
                    return Err(Problem::new(409, "idempotency_conflict", detail)
                        .with("field", "idempotency_key")
                        .into());
                }
                return Ok(HandshakeView { idempotent: true, ..earlier.view(txn.now) });
            }
            let named = self.party(Role::Delegate).and_then(|party| party.delegation_id.as_ref());
            let chain = load_chain(txn, named)?;
            let policy = readable_policy(txn)?;
            let handshake = Handshake::open(
                &self,
                id,
                nonce,
                OpenContext {
                    caller: agent,
                    delegation: chain.as_ref(),
                    directory: policy.handshakes(),
                    key,
                    now: txn.now,
                },
            )?;
            let seq = txn.record(EventKind::Handshake, handshake.to_entry())?;
            txn.store.add_handshake(seq, idempotency_token, &handshake)?;
            Ok(handshake.view(txn.now))
        })
    }
}

impl Perform for GetHandshake {
    fn perform(self, caller: &Permitted) -> Result<HandshakeView, Error> {
        caller.read(|txn| Ok(load_as_party(caller, txn, &self.handshake_id)?.view(txn.now)))
    }
}

impl Perform for ListHandshakes {
    fn perform(self, caller: &Permitted) -> Result<Handshakes, Error> {
        caller.read(|txn| {
            let mut handshakes = Vec::new();
            for id in txn.store.handshakes_of(caller.agent()?, MAX_SEARCHED)? {
                let view = load_as_party(caller, txn, &id)?.view(txn.now);
                if self.status.is_none_or(|status| status == view.status)
                    && self.mode.is_none_or(|mode| mode == view.mode)
                {
                    handshakes.push(HandshakeView { presentations: Vec::new(), ..view });
                }
                if handshakes.len() == MAX_LISTED {
                    break;
                }
            }
            Ok(Handshakes { handshakes })
        })
    }
}

impl Perform for Present {
    fn perform(self, caller: &Permitted) -> Result<Presentation, Error> {
        let salt = Digest(random::bytes()?);
        caller.write(move |txn, caller| {
            let mut handshake = load_as_party(caller, txn, &self.handshake_id)?;
            let policy = readable_policy(txn)?;
            let presentation =
                handshake.present(self, caller.agent()?, policy.handshakes(), salt, txn.now)?;
            save_handshake(txn, &handshake, object! {})?;
            Ok(presentation)
        })
    }
}

impl Perform for VerifyHandshake {
    fn perform(self, caller: &Permitted) -> Result<HandshakeResult, Error> {
        caller.write(move |txn, caller| {
            let mut handshake = load_as_party(caller, txn, &self.handshake_id)?;
            let policy = readable_policy(txn)?;
            let chain = load_chain(txn, handshake.delegation())?;
            let before = handshake.status(txn.now);
            let result = handshake.verify(&self, policy.handshakes(), chain.as_ref(), txn.now);
            if handshake.status(txn.now) != before {
                save_handshake(txn, &handshake, object! {})?;
            }
            Ok(result)
        })
    }
}

impl Perform for RevokeHandshake {
    const IS_URGENT: bool = true;

    fn perform(self, caller: &Permitted) -> Result<RevokedHandshake, Error> {
        caller.write(move |txn, caller| {
            let mut handshake = load_as_party(caller, txn, &self.handshake_id)?;
            handshake.revoke(txn.now)?;
            save_handshake(
                txn,
                &handshake,
                object! { "by": caller.agent()?, "reason": self.reason.as_str() },
            )?;
            Ok(RevokedHandshake {
                handshake_id: self.handshake_id,
                status: handshake.status(txn.now),
                reason: self.reason,
            })
        })
    }
}

/// Loads a handshake that the caller is a party to. An unknown id gets the same error as another
/// party's handshake.
fn load_as_party(
    caller: &Permitted,
    txn: &mut Txn<'_>,
    id: &HandshakeId,
) -> Result<Handshake, Error> {
    let agent = caller.agent()?;
    match txn.store.handshake(id)? {
        Some(handshake) if handshake.parties().any(|party| party == agent) => Ok(handshake),
        _ => {
            Err(Problem::new(403, "not_party", "this caller is party to no such handshake").into())
        }
    }
}

/// The chain of the delegation that a handshake names, if it names one and that exists.
fn load_chain(
    txn: &mut Txn<'_>,
    id: Option<&DelegationId>,
) -> Result<Option<DelegationChain>, Unavailable> {
    id.map_or(Ok(None), |id| txn.store.chain(id))
}

/// Logs the new state of `handshake`, with `details`, and stores it.
pub(crate) fn save_handshake(
    txn: &mut Txn<'_>,
    handshake: &Handshake,
    details: Object,
) -> Result<(), Unavailable> {
    txn.record(EventKind::Handshake, handshake.to_entry().with_all(&details))?;
    txn.store.put_handshake(handshake)
}

/// A handshake that the gate accepts, or the reason why it does not.
pub(crate) type HandshakeCheck = Result<Accepted, String>;

/// Checks the handshake `id` against the current policy and the state of its delegation.
pub(crate) fn check_handshake(
    txn: &mut Txn<'_>,
    id: &HandshakeId,
    policy: &Policy,
) -> Result<HandshakeCheck, Unavailable> {
    let handshake =
        txn.store.handshake(id)?.ok_or_else(|| Unavailable::corrupt("a handshake is missing"))?;
    let chain = load_chain(txn, handshake.delegation())?;
    Ok(handshake.accepted(policy.handshakes(), chain.as_ref(), txn.now))
}
