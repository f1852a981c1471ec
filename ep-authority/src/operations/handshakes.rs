//! Opening a handshake, presenting to it, and judging it.

use ep_core::api::{
    GetHandshake, HandshakePolicies, HandshakeResult, HandshakeView, Handshakes,
    ListHandshakePolicies, ListHandshakes, ListedHandshakePolicy, OpenHandshake, Present,
    Presentation, Problem, RevokeHandshake, RevokedHandshake, VerifyHandshake,
};
use ep_core::base::json::Object;
use ep_core::handshake::{Handshake, HandshakePolicy, Mode, Role};
use ep_core::ledger::EventKind;
use ep_core::{Digest, HandshakeId, object};

use crate::caller::Permitted;
use crate::work::Work;
use crate::{Error, Perform, Unavailable, random};

const LISTED: usize = 100;
const SEARCHED: u64 = 1000;

impl Perform for ListHandshakePolicies {
    fn perform(self, caller: &Permitted<'_>) -> Result<HandshakePolicies, Error> {
        let named = |(name, rules): (&String, &HandshakePolicy)| ListedHandshakePolicy {
            policy_id: name.clone(),
            policy_key: name.clone(),
            mode: if rules.0.contains_key(&Role::Responder) { Mode::Mutual } else { Mode::Basic },
            rules: rules.clone(),
        };
        let policy = caller.write(|work| work.readable_policy())?;
        Ok(HandshakePolicies { policies: policy.handshakes().policies().map(named).collect() })
    }
}

impl Perform for OpenHandshake {
    fn perform(self, caller: &Permitted<'_>) -> Result<HandshakeView, Error> {
        let (agent, names) =
            (caller.agent()?, (HandshakeId::new(random::bytes()?), Digest(random::bytes()?)));
        caller.write(|work| {
            let key = &work.shared.key;
            let opening = self
                .idempotency_key
                .as_ref()
                .map(|given| key.token(&["opening", agent.as_str(), given]));
            if let Some(earlier) = opening
                .map(|opening| work.store.handshake_opened_with(opening))
                .transpose()?
                .flatten()
            {
                if !earlier.was_opened_by(&self, key) {
                    let detail = "idempotency_key: it was used for another request";
                    return Err(Problem::new(409, "idempotency_conflict", detail)
                        .with("field", "idempotency_key")
                        .into());
                }
                return Ok(HandshakeView { idempotent: true, ..earlier.view(work.now) });
            }
            let named = self.party(Role::Delegate).and_then(|party| party.delegation_id.as_ref());
            let (chain, policy) = (
                named.map(|id| work.store.chain(id)).transpose()?.flatten(),
                work.readable_policy()?,
            );
            let handshake = Handshake::open(
                &self,
                (agent, chain.as_ref()),
                (policy.handshakes(), key),
                names,
                work.now,
            )?;
            let seq = work.record(EventKind::Handshake, handshake.to_entry())?;
            work.store.add_handshake(seq, opening, &handshake)?;
            Ok(handshake.view(work.now))
        })
    }
}

impl Perform for GetHandshake {
    fn perform(self, caller: &Permitted<'_>) -> Result<HandshakeView, Error> {
        caller.read(|work| Ok(as_party(caller, work, &self.handshake_id)?.view(work.now)))
    }
}

impl Perform for ListHandshakes {
    fn perform(self, caller: &Permitted<'_>) -> Result<Handshakes, Error> {
        caller.read(|work| {
            let mut handshakes = Vec::new();
            for id in work.store.handshakes_of(caller.agent()?, SEARCHED)? {
                let view = as_party(caller, work, &id)?.view(work.now);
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
    fn perform(self, caller: &Permitted<'_>) -> Result<Presentation, Error> {
        let salt = Digest(random::bytes()?);
        caller.write(|work| {
            let (mut handshake, policy) =
                (as_party(caller, work, &self.handshake_id)?, work.readable_policy()?);
            let presentation =
                handshake.present(self, caller.agent()?, policy.handshakes(), salt, work.now)?;
            work.save_handshake(&handshake, object! {})?;
            Ok(presentation)
        })
    }
}

impl Perform for VerifyHandshake {
    fn perform(self, caller: &Permitted<'_>) -> Result<HandshakeResult, Error> {
        caller.write(|work| {
            let (mut handshake, policy) =
                (as_party(caller, work, &self.handshake_id)?, work.readable_policy()?);
            let chain =
                handshake.delegation().map(|id| work.store.chain(id)).transpose()?.flatten();
            let before = handshake.status(work.now);
            let result = handshake.verify(&self, policy.handshakes(), chain.as_ref(), work.now);
            if handshake.status(work.now) != before {
                work.save_handshake(&handshake, object! {})?;
            }
            Ok(result)
        })
    }
}

impl Perform for RevokeHandshake {
    fn perform(self, caller: &Permitted<'_>) -> Result<RevokedHandshake, Error> {
        caller.write(|work| {
            let mut handshake = as_party(caller, work, &self.handshake_id)?;
            handshake.revoke(work.now)?;
            work.save_handshake(
                &handshake,
                object! { "by": caller.agent()?, "reason": self.reason.as_str() },
            )?;
            Ok(RevokedHandshake {
                handshake_id: self.handshake_id,
                status: handshake.status(work.now),
                reason: self.reason,
            })
        })
    }
}

/// An unknown id gets the same answer as a stranger.
fn as_party(
    caller: &Permitted<'_>,
    work: &mut Work<'_>,
    id: &HandshakeId,
) -> Result<Handshake, Error> {
    let agent = caller.agent()?;
    let handshake = work
        .store
        .handshake(id)?
        .filter(|handshake| handshake.parties().any(|party| party == agent));
    Ok(handshake.ok_or_else(|| {
        Problem::new(403, "not_party", "this caller is party to no such handshake")
    })?)
}

impl Work<'_> {
    pub(crate) fn save_handshake(
        &mut self,
        handshake: &Handshake,
        details: Object,
    ) -> Result<(), Unavailable> {
        self.record(EventKind::Handshake, handshake.to_entry().with_all(&details))?;
        self.store.put_handshake(handshake)
    }
}
