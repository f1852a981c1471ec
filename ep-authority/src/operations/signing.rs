//! What the holder of a link can do.

use ep_core::api::{ApprovalPage, Approve, GetChallenge, GetSheet, RejectByLink, Signed};
use ep_core::base::action::BoundAction;
use ep_core::base::grant::ScopeToken;
use ep_core::gate::{Challenge, Rejecter, Request, RequestView};
use ep_core::{AgentName, SignoffId};

use crate::administration::Change;
use crate::caller::Permitted;
use crate::store::Lookup;
use crate::work::Work;
use crate::{Error, Perform};

impl Perform for GetSheet {
    fn perform(self, caller: &Permitted<'_>) -> Result<ApprovalPage, Error> {
        caller.write(|work| {
            let mut request = work.load(Lookup::Link(&self.link))?;
            work.review(&mut request)?;
            work.sheet(self.link, &request)
        })
    }
}

impl Perform for GetChallenge {
    fn perform(self, caller: &Permitted<'_>) -> Result<Challenge, Error> {
        caller.write(|work| {
            let mut request = work.load(Lookup::Link(&self.link))?;
            let facts = work.facts(&request)?;
            let situation = work.situation(&facts);
            work.apply(&mut request, |request, _| {
                request.challenge(&self.draft, self.class, &situation)
            })
        })
    }
}

impl Perform for Approve {
    fn perform(self, caller: &Permitted<'_>) -> Result<ApprovalPage, Error> {
        caller.write(|work| {
            let mut request = work.load(Lookup::Link(&self.link))?;
            work.sign(&mut request, self.signed)?;
            work.sheet(self.link, &request)
        })
    }
}

impl Perform for RejectByLink {
    fn perform(self, caller: &Permitted<'_>) -> Result<ApprovalPage, Error> {
        caller.write(|work| {
            let mut request = work.load(Lookup::Link(&self.link))?;
            work.apply(&mut request, |request, now| {
                request.reject(Rejecter::Link, self.comment, now)
            })?;
            work.sheet(self.link, &request)
        })
    }
}

impl Work<'_> {
    pub(super) fn sign(&mut self, request: &mut Request, signed: Signed) -> Result<(), Error> {
        let (Signed { draft, issued_at, key_id, signature, .. }, facts) =
            (signed, self.facts(request)?);
        let (situation, site) = (self.situation(&facts), self.settings.site.relying_party());
        let key = self.apply(request, |request, _| {
            request.sign(&draft, issued_at, (&key_id, signature), site, &situation)
        })?;
        self.store.put_key(&key)?;
        self.carry_out_if_approved(request)
    }

    pub(super) fn sheet(
        &mut self,
        link: SignoffId,
        request: &Request,
    ) -> Result<ApprovalPage, Error> {
        let agent = &request.action().agent;
        let subject = Change::of(request).and_then(Change::subject);
        let mut earlier = Vec::new();
        for id in request.doubts().chain(&subject) {
            let run = self.load(Lookup::Id(id))?;
            let mut view = self.view(&run)?;
            view.url = None;
            // The agent has this link too.
            if view.agent != *agent && *agent != AgentName::operator() {
                let bare = BoundAction { parameters: None, command: None, ..view.bound() };
                let consumed_at = view.consumed_at;
                view = RequestView::outline(bare, view.action_hash, view.status, view.expires_at);
                view.consumed_at = consumed_at;
            }
            earlier.push(view);
        }
        Ok(ApprovalPage {
            link,
            request: self.view(request)?,
            shown: request.shown(),
            earlier,
            signers: request.signers(&self.store.roster()?).cloned().collect(),
            is_delegable: request.delegable_by().is_some()
                && ScopeToken::only(&request.action().name).is_some(),
            granted: self.granted_by(request.id())?.map(|chain| self.delegation_view(&chain)),
            rp_id: self.settings.site.rp_id().to_owned(),
            now: self.now,
        })
    }
}
