//! One operation's transaction: loading requests, and saving them with their ledger entries.

use std::sync::Arc;

use ep_core::base::json::Object;
use ep_core::base::keys::SigningKey;
use ep_core::consequence::Probed;
use ep_core::gate::{Request, RequestView, Roster, Status};
use ep_core::ledger::{Event, EventKind};
use ep_core::{Code, Refusal, RequestId, Timestamp};

use crate::authority::Shared;
use crate::base::signing_keys::KeyFor;
use crate::store::{Access, Ledger, Lookup, Settings, Store};
use crate::{Authority, Error, Site, Unavailable, notifications};

/// Approvers are told of a success of the same action up to an hour before it was asked for again.
const RECENT_MILLIS: i64 = 3_600_000;

pub(crate) struct Txn<'a> {
    pub(crate) store: &'a mut Store,
    pub(crate) settings: Arc<Settings>,
    pub(crate) now: Timestamp,
    pub(crate) shared: &'a Shared,
    /// The id of the caller's API key, for the ledger.
    pub(crate) by_key: Option<String>,
    /// What was just measured of the action at hand.
    pub(crate) probed: Option<Probed>,
}

impl<'a> Txn<'a> {
    /// Reads the time once the write lock is held, so that waiting for it cannot stretch a deadline.
    pub(crate) fn new(authority: &'a Authority, store: &'a mut Store) -> Result<Self, Unavailable> {
        let settings = store.usable_settings()?;
        let now = authority.now();
        Ok(Self { store, settings, now, shared: &authority.shared, by_key: None, probed: None })
    }

    /// Loads a request as it stands now, recording first whatever time has done to it.
    pub(crate) fn load(&mut self, name: Lookup<'_>) -> Result<Request, Error> {
        let request = self.store.request(name)?.ok_or_else(no_such_request)?;
        Ok(self.advanced(request)?)
    }

    pub(crate) fn advanced(&mut self, mut request: Request) -> Result<Request, Unavailable> {
        request.advance(self.now);
        self.save(&mut request).map(|()| request)
    }

    /// Applies one transition, and saves what it did even if it refused.
    pub(crate) fn apply<T>(
        &mut self,
        request: &mut Request,
        transition: impl FnOnce(&mut Request, Timestamp) -> Result<T, Refusal>,
    ) -> Result<T, Error> {
        let result = transition(request, self.now);
        self.save(request)?;
        Ok(result?)
    }

    /// Stores a request together with its new ledger entries, if it has any.
    pub(crate) fn save(&mut self, request: &mut Request) -> Result<(), Unavailable> {
        let (is_new, mut first_entry) = (request.revision().is_none(), None);
        let calls_for_people = request.has_just_called_for_people();
        let changed = request.log(|event| {
            let seq = self.append(event)?;
            first_entry.get_or_insert(seq);
            Ok::<_, Unavailable>(seq)
        })?;
        if changed {
            self.store.put_request(request, first_entry.filter(|_| is_new))?;
        }
        if calls_for_people && !self.settings.receivers.is_empty() {
            let view = self.view(request)?;
            notifications::enqueue(self.store, &self.settings.receivers, &view, self.now)?;
        }
        Ok(())
    }

    /// Calls `visit` on each open or running request, oldest first, and saves what it does.
    pub(crate) fn each_live(&mut self, visit: impl FnMut(&mut Request)) -> Result<(), Error> {
        let ids = self.store.due_within(self.now, Timestamp::from_millis(i64::MAX))?;
        self.each_of(&ids, visit)
    }

    /// A damaged record is passed over. It can never be consumed, and must not hold up a freeze,
    /// a revocation or an export.
    pub(crate) fn each_of(
        &mut self,
        ids: &[RequestId],
        mut visit: impl FnMut(&mut Request),
    ) -> Result<(), Error> {
        for id in ids {
            let mut request = match self.store.request(Lookup::Id(id)) {
                Err(Unavailable::Corrupt(problem)) => {
                    tracing::warn!(request = %id, problem, "passing over a damaged request");
                    continue;
                }
                found => found?.ok_or_else(no_such_request)?,
            };
            request.advance(self.now);
            visit(&mut request);
            self.save(&mut request)?;
        }
        Ok(())
    }

    pub(crate) fn view(&mut self, request: &Request) -> Result<RequestView, Unavailable> {
        let url = request.link().map(|link| self.settings.site.request_url(link));
        if request.status() != Status::Pending {
            return Ok(request.view(url, &Roster::default()));
        }
        let mut view = request.view(url, &self.store.roster()?);
        let since = Timestamp::from_millis(view.requested_at.millis() - RECENT_MILLIS);
        view.recent_success = self.store.recent_success(request.hold_key(), since)?;
        Ok(view)
    }

    /// Logs something that is not a step of a request.
    pub(crate) fn record(&mut self, kind: EventKind, details: Object) -> Result<u64, Unavailable> {
        self.append(Event::new(kind, details.with_some("by_key", self.by_key.as_ref())))
    }

    pub(crate) fn append(&mut self, event: Event) -> Result<u64, Unavailable> {
        let now = self.now;
        self.ledger().append(event, now)
    }

    pub(crate) fn ledger(&mut self) -> Ledger<'_> {
        self.store.ledger(self.settings.segment_entries)
    }

    /// The gate's present key for `role`.
    pub(crate) fn signing_key(&self, role: KeyFor) -> SigningKey {
        self.settings.signing.key(&self.shared.key, role)
    }

    pub(crate) fn change_settings(
        &mut self,
        change: impl FnOnce(&mut Settings),
    ) -> Result<(), Unavailable> {
        change(Arc::make_mut(&mut self.settings));
        self.store.put_settings(&self.settings)
    }
}

/// Also the answer for another agent's request, so that ids cannot be probed.
pub(crate) fn no_such_request() -> Refusal {
    Code::NotFound.because("there is no such request")
}

impl Authority {
    /// Where its pages are, and so where passkeys must sign.
    pub fn site(&self) -> Result<Site, Error> {
        self.read(|txn| Ok(txn.settings.site.clone()))
    }

    /// Runs `operation` on a snapshot of the store. It takes no write lock.
    pub(crate) fn read<T>(
        &self,
        operation: impl FnOnce(&mut Txn<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut store = self.shared.database.begin(Access::Read)?;
        operation(&mut Txn::new(self, &mut store)?)
    }
}
