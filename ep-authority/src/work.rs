//! One operation's transaction, and the steps that all operations share.

use std::collections::BTreeMap;

use ep_core::gate::{Code, Refusal, Request, RequestView, Roster, Situation, Status};
use ep_core::json::Object;
use ep_core::ledger::Event;
use ep_core::policy::Verdict;
use ep_core::{Action, ActionName, AgentName, Digest, InputError, RequestId, Timestamp};

use crate::authority::Shared;
use crate::pages::Site;
use crate::store::{Ledger, Lookup, Settings, Store};
use crate::{Error, Unavailable, random};

pub(crate) struct Work<'a> {
    pub(crate) store: Store<'a>,
    pub(crate) settings: Settings,
    pub(crate) now: Timestamp,
    pub(crate) shared: &'a Shared,
}

/// A request as its agent's ask left it, not yet saved.
pub(crate) struct Asked {
    pub(crate) request: Request,
    pub(crate) facts: Facts,
    /// What keeps an open request from going ahead for now.
    pub(crate) obstacle: Option<Refusal>,
}

/// What a [`Situation`] borrows.
pub(crate) struct Facts {
    verdict: Result<Verdict, InputError>,
    pub(crate) roster: Roster,
    earlier: Vec<Request>,
}

impl<'a> Work<'a> {
    /// The one way in for a request: finds the one that this ask continues, or opens another.
    pub(crate) fn ask(
        &mut self,
        agent: &AgentName,
        action: &Action,
        call_id: Option<&str>,
    ) -> Result<Asked, Error> {
        let key = &self.shared.keys.gate;
        let action_key = key.action(action);
        let call_key = call_id.map(|call_id| key.call(agent, call_id, &action_key));
        if let Some(replayed) =
            call_key.map(|call| self.store.request_of_call(call)).transpose()?.flatten()
        {
            return self.ask_again(replayed);
        }

        let holding = self.store.holding(action_key, self.now)?;
        let asked = match holding
            .into_iter()
            .find(|request| request.answers(agent, action_key, self.now))
        {
            Some(request) => self.ask_again(request)?,
            None => self.open(agent, action, action_key)?,
        };
        if let Some(call_key) = call_key.filter(|_| asked.request.pins_its_call()) {
            self.store.put_call(call_key, asked.request.id())?;
        }
        Ok(asked)
    }

    fn ask_again(&mut self, mut request: Request) -> Result<Asked, Error> {
        request.advance(self.now);
        let facts = self.facts(&request)?;
        let obstacle = request.ask_again(&self.situation(&facts)).err();
        Ok(Asked { request, facts, obstacle })
    }

    fn open(
        &mut self,
        agent: &AgentName,
        action: &Action,
        action_key: Digest,
    ) -> Result<Asked, Error> {
        let policy = self.policy_for(action.name())?;
        let id = RequestId::new(self.now, random::bytes()?);
        let bound =
            self.shared.keys.gate.bind(action, agent, policy.as_deref().ok(), id, self.now)?;
        let verdict = policy.map(|policy| policy.decide(&bound));
        let earlier = self.earlier(action.name(), action_key, &verdict, None)?;
        let facts = Facts { verdict, roster: Roster::default(), earlier };
        let request = Request::open(bound, action_key, &self.situation(&facts));
        Ok(Asked { request, facts, obstacle: None })
    }

    /// Gathers what deciding again on `request` takes.
    pub(crate) fn facts(&mut self, request: &Request) -> Result<Facts, Error> {
        let action = request.action();
        let verdict = self.policy_for(&action.name)?.map(|policy| policy.decide(action));
        let earlier = self.earlier(&action.name, request.action_key(), &verdict, Some(request))?;
        let roster =
            if request.link().is_some() { self.store.roster()? } else { Roster::default() };
        Ok(Facts { verdict, roster, earlier })
    }

    pub(crate) fn situation<'f>(&self, facts: &'f Facts) -> Situation<'f>
    where
        'a: 'f,
    {
        Situation {
            now: self.now,
            key: &self.shared.keys.gate,
            frozen: self.settings.frozen_at.is_some(),
            verdict: facts.verdict.as_ref(),
            roster: &facts.roster,
            earlier: &facts.earlier,
        }
    }

    /// The other requests that bear on an action, oldest first.
    fn earlier(
        &mut self,
        name: &ActionName,
        action_key: Digest,
        verdict: &Result<Verdict, InputError>,
        request: Option<&Request>,
    ) -> Result<Vec<Request>, Unavailable> {
        let mut found = self.store.holding(action_key, self.now)?;
        for once_key in
            verdict.iter().flat_map(|verdict| self.shared.keys.gate.once_values(name, verdict))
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

    /// Loads a request as it stands now, recording first whatever time has done to it.
    pub(crate) fn load(&mut self, name: Lookup<'_>) -> Result<Request, Error> {
        let request = self.store.request(name)?.ok_or_else(no_such_request)?;
        Ok(self.advanced(request)?)
    }

    fn advanced(&mut self, mut request: Request) -> Result<Request, Unavailable> {
        request.advance(self.now);
        self.save(&mut request).map(|()| request)
    }

    /// Applies one transition, and saves what it did even if it refused.
    pub(crate) fn apply<T>(
        &mut self,
        request: &mut Request,
        transition: impl FnOnce(&mut Request) -> Result<T, Refusal>,
    ) -> Result<T, Error> {
        let result = transition(request);
        self.save(request)?;
        Ok(result?)
    }

    /// Stores a request together with its new ledger entries, if it has any.
    pub(crate) fn save(&mut self, request: &mut Request) -> Result<(), Unavailable> {
        let (is_new, mut first_entry) = (request.revision().is_none(), None);
        let changed = request.log(|event| {
            let seq = self.append(event)?;
            first_entry.get_or_insert(seq);
            Ok::<_, Unavailable>(seq)
        })?;
        if changed {
            self.store.put_request(request, first_entry.filter(|_| is_new))?;
        }
        Ok(())
    }

    /// Applies a transition that may end in success, which ends the doubts that led to the run.
    pub(crate) fn settle(
        &mut self,
        request: &mut Request,
        transition: impl FnOnce(&mut Request) -> Result<(), Refusal>,
    ) -> Result<(), Error> {
        self.apply(request, transition)?;
        for doubt in request.doubts() {
            let mut earlier = self.load(Lookup::Id(doubt))?;
            earlier.note_retry(request);
            self.save(&mut earlier)?;
        }
        Ok(())
    }

    /// Records every expiry and lapse that is due.
    pub(crate) fn catch_up(&mut self) -> Result<(), Error> {
        self.store.due_by(self.now)?.iter().try_for_each(|id| self.load(Lookup::Id(id)).map(drop))
    }

    /// Calls `visit` on each open or running request, oldest first, and saves what it does.
    pub(crate) fn each_live(
        &mut self,
        mut visit: impl FnMut(&mut Self, &mut Request) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.store.due_by(Timestamp::from_millis(i64::MAX))?.iter().try_for_each(|id| {
            let mut request = self.load(Lookup::Id(id))?;
            visit(self, &mut request)?;
            Ok(self.save(&mut request)?)
        })
    }

    pub(crate) fn view(&mut self, request: &Request) -> Result<RequestView, Unavailable> {
        let roster = if request.status() == Status::Pending {
            self.store.roster()?
        } else {
            Roster::default()
        };
        Ok(request.view(request.link().map(|link| self.site().request_url(link)), &roster))
    }

    /// Logs something that is not a step of a request.
    pub(crate) fn record(&mut self, kind: &str, details: Object) -> Result<u64, Unavailable> {
        self.append(Event::new(kind, details))
    }

    fn append(&mut self, event: Event) -> Result<u64, Unavailable> {
        let now = self.now;
        self.ledger().append(event, now)
    }

    pub(crate) fn ledger(&mut self) -> Ledger<'_, 'a> {
        self.store.ledger(self.settings.segment_entries)
    }

    pub(crate) fn change_settings(
        &mut self,
        change: impl FnOnce(&mut Settings),
    ) -> Result<(), Unavailable> {
        change(&mut self.settings);
        self.store.put_settings(&self.settings)
    }

    pub(crate) fn site(&self) -> Site {
        Site::at(self.settings.port)
    }
}

/// Also the answer for another agent's request, so that ids cannot be probed.
pub(crate) fn no_such_request() -> Refusal {
    Code::NotFound.because("there is no such request")
}
