use ep_core::evidence::signature::Signature;
use ep_core::gate::{ApproverKey, Challenge, Draft, Remark, Request, RequestView};
use ep_core::keys::KeyClass;
use ep_core::{AgentName, Digest, SignoffId, Timestamp};
use serde::Deserialize;

use crate::administration::Change;
use crate::pages::Site;
use crate::store::Lookup;
use crate::work::Work;
use crate::{Authority, Error};

/// What the holder of a link can do. The link lets one read and reject; only a key approves.
#[derive(Debug, Clone)]
pub struct Approvers(pub(crate) Authority);

/// All that an approver is shown.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Sheet {
    /// The secret part of the page's address.
    pub link: SignoffId,
    /// The request.
    pub request: RequestView,
    /// The digest that a [`Draft`] must quote.
    pub shown: Digest,
    /// The earlier runs that it follows or would settle. Other agents' arguments are left out.
    pub earlier: Vec<RequestView>,
    /// The keys that could sign now.
    pub signers: Vec<ApproverKey>,
    /// When this was drawn up.
    pub now: Timestamp,
}

/// The answer to a [`Challenge`].
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signed {
    /// As given for the challenge.
    pub draft: Draft,
    /// As the challenge gave it.
    pub issued_at: Timestamp,
    /// The key that signed.
    pub key_id: String,
    /// Its signature.
    pub signature: Signature,
}

impl Authority {
    /// The operations behind the approvers' pages.
    pub fn approvers(&self) -> Approvers {
        Approvers(self.clone())
    }
}

impl Approvers {
    /// Where the pages are, and so where passkeys must sign.
    pub fn site(&self) -> Result<Site, Error> {
        self.0.read(|work| Ok(work.site()))
    }

    /// The request behind `link`, decided again so that its terms are today's.
    pub fn sheet(&self, link: &SignoffId) -> Result<Sheet, Error> {
        self.0.write(|work| {
            let mut request = work.load(Lookup::Link(link))?;
            work.review(&mut request)?;
            work.sheet(link, &request)
        })
    }

    /// What the person in `draft` must sign with a key of `class`.
    pub fn challenge(
        &self,
        link: &SignoffId,
        draft: &Draft,
        class: KeyClass,
    ) -> Result<Challenge, Error> {
        self.0.write(|work| {
            let mut request = work.load(Lookup::Link(link))?;
            let facts = work.facts(&request)?;
            let situation = work.situation(&facts);
            work.apply(&mut request, |request, _| request.challenge(draft, class, &situation))
        })
    }

    /// Adds one person's signature. The last one on an administrative request carries it out.
    pub fn approve(&self, link: &SignoffId, signed: Signed) -> Result<Sheet, Error> {
        let Signed { draft, issued_at, key_id, signature } = signed;
        self.0.write(|work| {
            let mut request = work.load(Lookup::Link(link))?;
            let facts = work.facts(&request)?;
            let (situation, site) = (work.situation(&facts), work.site().relying_party());
            let key = work.apply(&mut request, |request, _| {
                request.sign(&draft, issued_at, (&key_id, signature), site, &situation)
            })?;
            work.store.put_key(&key)?;
            work.carry_out_if_approved(&mut request)?;
            work.sheet(link, &request)
        })
    }

    /// Says no, with words for the agent.
    pub fn reject(&self, link: &SignoffId, comment: Option<Remark>) -> Result<Sheet, Error> {
        self.0.write(|work| {
            let mut request = work.load(Lookup::Link(link))?;
            work.apply(&mut request, |request, now| request.reject(comment, now))?;
            work.sheet(link, &request)
        })
    }
}

impl Work<'_> {
    pub(crate) fn sheet(&mut self, link: &SignoffId, request: &Request) -> Result<Sheet, Error> {
        let agent = &request.action().agent;
        let subject = Change::of(request).and_then(Change::subject);
        let mut earlier = Vec::new();
        for id in request.doubts().chain(&subject) {
            let run = self.load(Lookup::Id(id))?;
            let mut view = self.view(&run)?;
            view.url = None;
            if view.agent != *agent && *agent != AgentName::operator() {
                (view.parameters, view.command) = (None, None);
            }
            earlier.push(view);
        }
        Ok(Sheet {
            link: link.clone(),
            request: self.view(request)?,
            shown: request.shown(),
            earlier,
            signers: request.signers(&self.store.roster()?).cloned().collect(),
            now: self.now,
        })
    }
}
