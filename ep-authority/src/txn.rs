//! One operation's transaction: loading requests, and saving them with their ledger entries.

use std::sync::Arc;

use ep_core::base::json::Object;
use ep_core::base::keys::SigningKey;
use ep_core::consequence::ProbeResult;
use ep_core::gate::{Measurement, Request, RequestView, Roster, Status};
use ep_core::ledger::{Event, EventKind};
use ep_core::{ApproverId, Code, Refusal, RequestId, Timestamp};

use crate::authority::Shared;
use crate::base::signing_keys::KeyFor;
use crate::offload::Offload;
use crate::store::{Key, Ledger, Lookup, Settings, Store, StoredAction, TxnMode, attach};
use crate::{Authority, Error, Site, Unavailable, notifications};

/// One operation's transaction: the store, with the settings and the time at its start.
pub(crate) struct Txn<'a> {
    pub(crate) store: &'a mut Store,
    pub(crate) settings: Arc<Settings>,
    pub(crate) now: Timestamp,
    pub(crate) shared: &'a Shared,
    /// The id of the caller's API key, for the ledger.
    pub(crate) by_key: Option<String>,
    /// The person who is signed in to the page that asked, for the ledger.
    pub(crate) by_person: Option<ApproverId>,
    /// The result of the probe that was run for this operation's action, if it has one.
    pub(crate) probed: Option<ProbeResult>,
    pub(crate) offload: &'a mut Offload,
    /// What the operation adds to the metrics, if it is committed.
    pub(crate) measurements: Vec<Measurement>,
    authority: &'a Authority,
    mode: TxnMode,
}

impl<'a> Txn<'a> {
    /// Starts an operation on `store`, at the store's time.
    pub(crate) fn new(
        authority: &'a Authority,
        store: &'a mut Store,
        mode: TxnMode,
        offload: &'a mut Offload,
    ) -> Result<Self, Unavailable> {
        let settings = store.usable_settings()?;
        let now = store.now;
        let shared = &authority.shared;
        Ok(Self {
            store,
            settings,
            now,
            shared,
            by_key: None,
            by_person: None,
            probed: None,
            offload,
            measurements: Vec::new(),
            authority,
            mode,
        })
    }

    /// Loads a request with its action, and first records any expiry or lost lease that has come due.
    pub(crate) fn load(&mut self, lookup: Lookup<'_>) -> Result<Request, Error> {
        let mut request = self.load_state(lookup)?;
        self.attach_action(&mut request)?;
        Ok(request)
    }

    /// [`Txn::load`], without the action. That is enough to end a request, or to change its run.
    pub(crate) fn load_state(&mut self, lookup: Lookup<'_>) -> Result<Request, Error> {
        let request = self.store.request_state(lookup)?.ok_or_else(no_such_request)?;
        Ok(self.advance_and_save(request)?)
    }

    /// Gives a stored request its action, unless it was erased. A writer postpones reading a large one.
    pub(crate) fn attach_action(&mut self, request: &mut Request) -> Result<(), Error> {
        let Some(first_entry) = request.first_entry() else { return Ok(()) };
        if request.is_erased() || request.hashed_action().is_ok() {
            return Ok(());
        }
        let action = match self.store.small_action(request.id())? {
            StoredAction::Small(action) => action,
            StoredAction::Large if self.mode == TxnMode::Read => self.store.action(first_entry)?,
            StoredAction::Large => {
                let authority = self.authority.clone();
                let load =
                    move || authority.shared.database.begin(TxnMode::Read)?.action(first_entry);
                self.offload.large_action(
                    request.action_hash(),
                    &request.action().agent,
                    load,
                )??
            }
        };
        Ok(attach(request, action)?)
    }

    /// Brings `request` up to the current time, and saves any change.
    pub(crate) fn advance_and_save(
        &mut self,
        mut request: Request,
    ) -> Result<Request, Unavailable> {
        request.advance(self.now);
        self.save(&mut request)?;
        Ok(request)
    }

    /// Applies a state transition to `request`, and saves the changes even if the transition
    /// refuses.
    pub(crate) fn apply<T>(
        &mut self,
        request: &mut Request,
        transition: impl FnOnce(&mut Request, Timestamp) -> Result<T, Refusal>,
    ) -> Result<T, Error> {
        let result = transition(request, self.now);
        self.save(request)?;
        Ok(result?)
    }

    /// Stores a request together with its new ledger entries, if it has any, and queues the events that
    /// they amount to.
    pub(crate) fn save(&mut self, request: &mut Request) -> Result<(), Unavailable> {
        let has_receivers = !self.settings.receivers.is_empty();
        let events = if has_receivers { request.new_events() } else { Vec::new() };
        if self.authority.on_measurement.is_some() {
            self.measurements.extend(request.new_measurements());
        }
        let now = self.now;
        if request.log(|event, first_entry| self.ledger().append_after(first_entry, event, now))? {
            self.store.put_request(request)?;
        }
        for event in events {
            let view = self.view(request)?;
            notifications::enqueue(
                self.store,
                &self.settings.receivers,
                event,
                request,
                &view,
                now,
            )?;
        }
        Ok(())
    }

    /// Calls `visit` on each open or running request, oldest first, and saves the changes.
    pub(crate) fn update_live_requests(
        &mut self,
        visit: impl FnMut(&mut Request),
    ) -> Result<(), Error> {
        let ids = self.store.request_ids_due(self.now, Timestamp::from_millis(i64::MAX))?;
        self.update_requests(&ids, visit)
    }

    /// Loads each of the requests `ids` without its action, calls `visit` on it, and saves the changes.
    ///
    /// A damaged record is skipped. It can never be consumed, and must not block a freeze, a
    /// revocation or an export.
    pub(crate) fn update_requests(
        &mut self,
        ids: &[RequestId],
        mut visit: impl FnMut(&mut Request),
    ) -> Result<(), Error> {
        self.store.prefetch(ids.iter().map(Key::request))?;
        for id in ids {
            let mut request = match self.store.request_state(Lookup::Id(id)) {
                Err(Unavailable::Corrupt(problem)) => {
                    tracing::warn!(request = %id, problem, "passing over a damaged request");
                    continue;
                }
                loaded => loaded?.ok_or_else(no_such_request)?,
            };
            request.advance(self.now);
            visit(&mut request);
            self.save(&mut request)?;
        }
        Ok(())
    }

    /// The full view of `request`. `Permitted::view` removes what a given caller may not see.
    pub(crate) fn view(&mut self, request: &Request) -> Result<RequestView, Unavailable> {
        let url = request.link().map(|link| self.settings.site.request_url(link));
        if request.status() != Status::Pending {
            return Ok(request.view(url, &Roster::default()));
        }
        let mut view = request.view(url, &self.store.roster_for(request)?);
        view.recent_success = self.store.recent_success(request.hold_key(), view.requested_at)?;
        Ok(view)
    }

    /// Appends a ledger entry that is not part of a request's history, and returns its sequence
    /// number. The entry names the caller's API key or the signed-in person, if any.
    pub(crate) fn record(&mut self, kind: EventKind, details: Object) -> Result<u64, Unavailable> {
        let details = details.with_some("by_key", self.by_key.as_ref());
        self.append(Event::new(kind, details.with_some("by_person", self.by_person.as_ref())))
    }

    /// Appends `event` to the ledger as it is, and returns its sequence number.
    pub(crate) fn append(&mut self, event: Event) -> Result<u64, Unavailable> {
        let now = self.now;
        self.ledger().append(event, now)
    }

    pub(crate) fn ledger(&mut self) -> Ledger<'_> {
        self.store.ledger(self.settings.segment_entries)
    }

    /// The gate's current key for `role`.
    pub(crate) fn signing_key(&self, role: KeyFor) -> SigningKey {
        self.settings.signing.key(&self.shared.key, role)
    }

    /// Changes the settings, both in this transaction's copy and in the store.
    pub(crate) fn change_settings(
        &mut self,
        change: impl FnOnce(&mut Settings),
    ) -> Result<(), Unavailable> {
        change(Arc::make_mut(&mut self.settings));
        self.store.put_settings(&self.settings)
    }
}

/// The refusal for an unknown request. Another agent's request gets it too, so that a caller cannot
/// test which ids exist.
pub(crate) fn no_such_request() -> Refusal {
    Code::NotFound.because("there is no such request")
}

impl Authority {
    /// The origin of the gate's pages, which is also where passkeys must sign.
    pub fn site(&self) -> Result<Site, Error> {
        self.read(|txn| Ok(txn.settings.site.clone()))
    }

    /// Runs `operation` on a snapshot of the store. It takes no write lock.
    pub(crate) fn read<T>(
        &self,
        operation: impl FnOnce(&mut Txn<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.read_with([], operation)
    }

    /// [`Authority::read`], which first fetches `keys` in the same round trip as the settings.
    pub(crate) fn read_with<T>(
        &self,
        keys: impl IntoIterator<Item = Key>,
        operation: impl FnOnce(&mut Txn<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut store = self.shared.database.begin(TxnMode::Read)?;
        store.now = self.now();
        store.prefetch_with_settings(keys)?;
        operation(&mut Txn::new(self, &mut store, TxnMode::Read, &mut Offload::default())?)
    }
}
