//! Opening a handshake, presenting to it, and judging it.

use ep_core::api::{
    GetHandshake, HandshakePolicies, HandshakeResult, HandshakeView, Handshakes,
    ListHandshakePolicies, ListHandshakes, ListedHandshakePolicy, OpenHandshake, Present,
    Presentation, Problem, RevokeHandshake, RevokedHandshake, VerifyHandshake,
};
use ep_core::base::json::Object;
use ep_core::handshake::{Accepted, Handshake, HandshakePolicy, Mode, Role};
use ep_core::ledger::EventKind;
use ep_core::policy::Policy;
use ep_core::{Digest, HandshakeId, object};

use crate::base::random;
use crate::caller::Permitted;
use crate::policy::current::readable_policy;
use crate::txn::Txn;
use crate::{Error, Perform, Unavailable};

const LISTED: usize = 100;
const SEARCHED: u64 = 1000;

impl Perform for ListHandshakePolicies {
    fn perform(self, caller: &Permitted) -> Result<HandshakePolicies, Error> {
        let named = |(name, rules): (&String, &HandshakePolicy)| ListedHandshakePolicy {
            policy_id: name.clone(),
            policy_key: name.clone(),
            mode: if rules.0.contains_key(&Role::Responder) { Mode::Mutual } else { Mode::Basic },
            rules: rules.clone(),
        };
        let policy = caller.write(move |txn, _| readable_policy(txn))?;
        Ok(HandshakePolicies { policies: policy.handshakes().policies().map(named).collect() })
    }
}

impl Perform for OpenHandshake {
    fn perform(self, caller: &Permitted) -> Result<HandshakeView, Error> {
        let names = (HandshakeId::new(random::bytes()?), Digest(random::bytes()?));
        caller.write(move |txn, caller| {
            let agent = caller.agent()?;
            let key = &txn.shared.key;
            let opening = self
                .idempotency_key
                .as_ref()
                .map(|given| key.token(&["opening", agent.as_str(), given]));
            if let Some(earlier) = opening
                .map(|opening| txn.store.handshake_opened_with(opening))
                .transpose()?
                .flatten()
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
            let (chain, policy) =
                (named.map(|id| txn.store.chain(id)).transpose()?.flatten(), readable_policy(txn)?);
            let handshake = Handshake::open(
                &self,
                (agent, chain.as_ref()),
                (policy.handshakes(), key),
                names,
                txn.now,
            )?;
            let seq = txn.record(EventKind::Handshake, handshake.to_entry())?;
            txn.store.add_handshake(seq, opening, &handshake)?;
            Ok(handshake.view(txn.now))
        })
    }
}

impl Perform for GetHandshake {
    fn perform(self, caller: &Permitted) -> Result<HandshakeView, Error> {
        caller.read(|txn| Ok(as_party(caller, txn, &self.handshake_id)?.view(txn.now)))
    }
}

impl Perform for ListHandshakes {
    fn perform(self, caller: &Permitted) -> Result<Handshakes, Error> {
        caller.read(|txn| {
            let mut handshakes = Vec::new();
            for id in txn.store.handshakes_of(caller.agent()?, SEARCHED)? {
                let view = as_party(caller, txn, &id)?.view(txn.now);
                if self.status.is_none_or(|status| status == view.status)
                    && self.mode.is_none_or(|mode| mode == view.mode)
                {
                    handshakes.push(HandshakeView { presentations: Vec::new(), ..view });
                }
                if handshakes.len() == LISTED {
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
            let (mut handshake, policy) =
                (as_party(caller, txn, &self.handshake_id)?, readable_policy(txn)?);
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
            let (mut handshake, policy) =
                (as_party(caller, txn, &self.handshake_id)?, readable_policy(txn)?);
            let chain = handshake.delegation().map(|id| txn.store.chain(id)).transpose()?.flatten();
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
    fn perform(self, caller: &Permitted) -> Result<RevokedHandshake, Error> {
        caller.write(move |txn, caller| {
            let mut handshake = as_party(caller, txn, &self.handshake_id)?;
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

/// An unknown id gets the same answer as a stranger.
fn as_party(caller: &Permitted, txn: &mut Txn<'_>, id: &HandshakeId) -> Result<Handshake, Error> {
    let agent = caller.agent()?;
    let handshake = txn
        .store
        .handshake(id)?
        .filter(|handshake| handshake.parties().any(|party| party == agent));
    Ok(handshake.ok_or_else(|| {
        Problem::new(403, "not_party", "this caller is party to no such handshake")
    })?)
}

pub(crate) fn save_handshake(
    txn: &mut Txn<'_>,
    handshake: &Handshake,
    details: Object,
) -> Result<(), Unavailable> {
    txn.record(EventKind::Handshake, handshake.to_entry().with_all(&details))?;
    txn.store.put_handshake(handshake)
}

pub(crate) fn check_handshake(
    txn: &mut Txn<'_>,
    id: &HandshakeId,
    policy: &Policy,
) -> Result<Result<Accepted, String>, Unavailable> {
    let handshake =
        txn.store.handshake(id)?.ok_or_else(|| Unavailable::corrupt("a handshake is missing"))?;
    let chain = handshake.delegation().map(|id| txn.store.chain(id)).transpose()?.flatten();
    Ok(handshake.accepted(policy.handshakes(), chain.as_ref(), txn.now))
}
