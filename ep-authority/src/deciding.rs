//! Gathering what a decision depends on, and handing it to the core.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use ep_core::base::action::{BoundAction, Parameters};
use ep_core::base::keys::Secret;
use ep_core::consequence::{Inquiry, Probed};
use ep_core::delegation::{CheckedUse, DelegationMatch};
use ep_core::gate::{ActionKeys, DecisionContext, Request, RequestOptions, Roster, Status};
use ep_core::handshake::Accepted;
use ep_core::policy::assessment::Assessment;
use ep_core::policy::{Policy, Standings, Verdict};
use ep_core::{
    Action, ActionName, AgentName, Digest, HandshakeId, InputError, Refusal, RequestId, object,
};

use crate::assessing::pace;
use crate::store::Lookup;
use crate::work::Work;
use crate::{Error, Unavailable, random};

/// A request as its agent's ask left it, not yet saved.
pub(crate) struct Asked {
    pub(crate) request: Request,
    pub(crate) facts: Facts,
    /// What keeps an open request from going ahead for now.
    pub(crate) obstacle: Option<Refusal>,
}

/// What a [`DecisionContext`] borrows.
pub(crate) struct Facts {
    verdict: Result<Verdict, InputError>,
    roster: Roster,
    earlier: Vec<Request>,
    pub(crate) cover: DelegationMatch,
    handshake: Option<Result<Accepted, String>>,
}

impl<'a> Work<'a> {
    /// The one way in for a request: finds the one that this ask continues, or opens another.
    pub(crate) fn ask(
        &mut self,
        agent: &AgentName,
        action: &Action,
        call_id: Option<&str>,
        wishes: RequestOptions,
    ) -> Result<Asked, Error> {
        let key = &self.shared.key;
        let keys = key.keys(action);
        let call_key = call_id.map(|call_id| key.call(agent, call_id, &keys.hold));
        let replayed = call_key.map(|call| self.store.request_of_call(call)).transpose()?.flatten();
        if let Some(replayed) =
            replayed.filter(|first| first.pins_its_call() && !first.is_outdated_by(keys))
        {
            return self.ask_again(replayed, wishes);
        }

        let (mut continued, mut holding) = (None, Vec::new());
        for request in self.store.holding(keys.hold, self.now)? {
            if continued.is_none()
                && request.answers(agent, keys, self.now)
                && self.is_judged_alike(&request, action)?
            {
                continued = Some(request);
            } else {
                holding.push(request);
            }
        }
        let asked = match continued {
            Some(request) => self.ask_again(request, wishes)?,
            None => self.open(agent, action, (keys, holding), wishes)?,
        };
        if let Some(call_key) = call_key.filter(|_| asked.request.pins_its_call()) {
            self.store.put_call(call_key, asked.request.id())?;
        }
        Ok(asked)
    }

    /// A repeated mint may say other things about the request. If the policy or a delegation cares, it
    /// is a new one.
    fn is_judged_alike(&mut self, request: &Request, action: &Action) -> Result<bool, Error> {
        if !action.is_minted() || request.refusal_stands() {
            return Ok(true);
        }
        let (Ok(policy), first) = (self.policy()?, request.action()) else { return Ok(true) };
        let repeat = self.shared.key.bind(
            action,
            &first.agent,
            Some(&policy),
            first.id.clone(),
            first.requested_at,
        )?;
        if repeat == *first {
            return Ok(true);
        }
        let mut judge = |action| {
            let Facts { verdict, cover, .. } =
                self.weigh(action, Some(request.wishes()), None, Ok(&policy))?;
            Ok::<_, Unavailable>((verdict, cover.draw.map(|draw| draw.booking())))
        };
        Ok(judge(&repeat)? == judge(first)?)
    }

    fn ask_again(&mut self, mut request: Request, wishes: RequestOptions) -> Result<Asked, Error> {
        request.advance(self.now);
        self.apply(&mut request, |request, now| request.wish(wishes, now))?;
        let facts = self.facts(&request)?;
        let obstacle = request.ask_again(&self.situation(&facts)).err();
        Ok(Asked { request, facts, obstacle })
    }

    fn open(
        &mut self,
        agent: &AgentName,
        action: &Action,
        (keys, holding): (ActionKeys, Vec<Request>),
        wishes: RequestOptions,
    ) -> Result<Asked, Error> {
        let policy = self.policy_for(action.name())?;
        let id = RequestId::new(self.now, random::bytes()?);
        let bound = self.shared.key.bind(action, agent, policy.as_deref().ok(), id, self.now)?;
        let mut facts = self.weigh(&bound, Some(&wishes), None, policy.as_deref())?;
        facts.earlier = self.earlier(action.name(), (holding, keys.twin), &facts.verdict, None)?;
        let request = Request::open(bound, keys, wishes, &self.situation(&facts));
        Ok(Asked { request, facts, obstacle: None })
    }

    /// Decides again on a request that is about to be shown. A passing obstacle does not hide it.
    pub(crate) fn review(&mut self, request: &mut Request) -> Result<(), Error> {
        let facts = self.facts(request)?;
        let _ = request.review(&self.situation(&facts));
        Ok(self.save(request)?)
    }

    /// Spends `request` on the action whose key is `presented`, for the holder of `lease`. What it
    /// draws on a delegation, and its handshake, are spent with it.
    pub(crate) fn consume(
        &mut self,
        request: &mut Request,
        presented: Digest,
        lease: &Secret,
        facts: &Facts,
    ) -> Result<(), Error> {
        let situation = self.situation(facts);
        self.apply(request, |request, _| request.consume(presented, lease, &situation))?;
        for doubt in request.doubts() {
            let mut earlier = self.load(Lookup::Id(doubt))?;
            earlier.note_retry_begun(request);
            self.save(&mut earlier)?;
        }
        if let Some((booking, draw)) = request.booking().zip(facts.cover.draw.as_ref()) {
            self.book(draw.chain().clone(), booking, false)?;
        }
        let assessments = facts.verdict.iter().flat_map(|verdict| &verdict.assessment);
        for agent in assessments.flat_map(|found| &found.rated) {
            self.store.add_run(pace(agent, &request.action().name), self.now)?;
        }
        let named = request.wishes().handshake.as_ref();
        if let Some(mut handshake) = named.map(|id| self.store.handshake(id)).transpose()?.flatten()
        {
            handshake.spend();
            self.save_handshake(&handshake, object! { "spent_on": request.id() })?;
        }
        Ok(())
    }

    /// Gathers what deciding again on `request` takes.
    pub(crate) fn facts(&mut self, request: &Request) -> Result<Facts, Error> {
        let action = request.action();
        let policy = self.policy_for(&action.name)?;
        let is_open = matches!(request.status(), Status::Pending | Status::Approved);
        let measured = request.assessment().and_then(Assessment::probed);
        let mut facts =
            self.weigh(action, is_open.then_some(request.wishes()), measured, policy.as_deref())?;
        let holding = self.store.holding(request.hold_key(), self.now)?;
        facts.earlier = self.earlier(
            &action.name,
            (holding, request.twin_key()),
            &facts.verdict,
            Some(request),
        )?;
        if request.link().is_some() {
            facts.roster = self.store.roster()?;
        }
        Ok(facts)
    }

    /// What the policy says of `action` and, for an open request with `wishes`, what it rests on.
    fn weigh(
        &mut self,
        action: &BoundAction,
        wishes: Option<&RequestOptions>,
        measured_before: Option<&Probed>,
        policy: Result<&Policy, &InputError>,
    ) -> Result<Facts, Unavailable> {
        let mut standings = Standings::new();
        for name in policy.iter().flat_map(|policy| policy.counterparties(action, &time_limit())) {
            standings.insert(name.clone(), self.standing(&name)?);
        }
        let mut verdict = policy
            .map(|policy| policy.decide(action, &standings, &time_limit()))
            .map_err(Clone::clone);
        let (cover, handshake) = match (wishes, policy, &verdict) {
            (Some(wishes), Ok(policy), Ok(verdict)) => (
                self.cover(action, wishes.delegation.as_ref(), verdict)?,
                wishes.handshake.as_ref().map(|id| self.accepted(id, policy)).transpose()?,
            ),
            _ => (DelegationMatch::default(), None),
        };
        if let (Some(wishes), Ok(policy), Ok(verdict)) = (wishes, policy, &mut verdict)
            && self.has_grounds()
            && !action.name.is_administration()
        {
            let named =
                wishes.delegation.as_ref().map(|id| self.store.chain(id)).transpose()?.flatten();
            let chain = named.as_ref().or(cover.draw.as_ref().map(CheckedUse::chain));
            let (args, fresh) =
                (action.parameters.as_ref().map(Parameters::root), self.probed.clone());
            let inquiry = Inquiry {
                args,
                probed: fresh.as_ref().or(measured_before),
                ..Inquiry::of(&action.name)
            };
            verdict.add(self.assess_action(&action.agent, chain, &inquiry, policy)?);
        }
        Ok(Facts { verdict, roster: Roster::default(), earlier: Vec::new(), cover, handshake })
    }

    pub(crate) fn accepted(
        &mut self,
        id: &HandshakeId,
        policy: &Policy,
    ) -> Result<Result<Accepted, String>, Unavailable> {
        let handshake = self
            .store
            .handshake(id)?
            .ok_or_else(|| Unavailable::corrupt("a handshake is missing"))?;
        let chain = handshake.delegation().map(|id| self.store.chain(id)).transpose()?.flatten();
        Ok(handshake.accepted(policy.handshakes(), chain.as_ref(), self.now))
    }

    pub(crate) fn situation<'f>(&self, facts: &'f Facts) -> DecisionContext<'f>
    where
        'a: 'f,
    {
        DecisionContext {
            now: self.now,
            key: &self.shared.key,
            frozen: self.settings.frozen_at.is_some(),
            restored: self.settings.restored,
            verdict: facts.verdict.as_ref(),
            roster: &facts.roster,
            earlier: &facts.earlier,
            cover: &facts.cover,
            handshake: facts.handshake.as_ref(),
        }
    }

    /// The other requests that bear on an action, oldest first, given those `found` to hold it.
    fn earlier(
        &mut self,
        name: &ActionName,
        (mut found, twin_key): (Vec<Request>, Option<Digest>),
        verdict: &Result<Verdict, InputError>,
        request: Option<&Request>,
    ) -> Result<Vec<Request>, Unavailable> {
        if let Some(twin_key) = twin_key {
            found.extend(self.store.holding(twin_key, self.now)?);
        }
        for once_key in
            verdict.iter().flat_map(|verdict| self.shared.key.once_lookups(name, verdict))
        {
            found.extend(self.store.took_once(once_key)?);
        }
        for doubt in request.into_iter().flat_map(Request::doubts) {
            found.extend(self.store.request(Lookup::Id(doubt))?);
        }
        let others = found
            .into_iter()
            .filter(|other| request.is_none_or(|request| request.id() != other.id()));
        let by_id = BTreeMap::from_iter(others.map(|other| (other.id().clone(), other)));
        by_id.into_values().map(|other| self.advanced(other)).collect()
    }
}

/// For [`Policy::decide`]: true a second from now. Other processes wait while a decision is made.
pub fn time_limit() -> impl Fn() -> bool + Send + Sync {
    let started = Instant::now();
    move || started.elapsed() > Duration::from_secs(1)
}
