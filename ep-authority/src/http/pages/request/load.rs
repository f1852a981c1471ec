//! Loads what a request's page shows.

use ep_core::api::{ApprovalPage, Get, GetSheet};
use ep_core::gate::{RequestView, Roster};
use ep_core::{ApproverId, Digest, Json, RequestId};
use serde::Deserialize;

use super::target::Found;
use crate::delegation::drafts::{related, related_state};
use crate::delegation::lifecycle::delegation_granted_by;
use crate::gate::correct::waiting_correction;
use crate::gate::evidence::history_of;
use crate::gate::resolutions::resolutions_of;
use crate::http::pages::inbox::Filter;
use crate::http::pages::reader::Reader;
use crate::store::Lookup;
use crate::txn::Txn;
use crate::{Authority, Error};

/// The most ledger entries on a timeline. They are the newest.
pub(super) const MAX_STEPS: usize = 100;

/// What a page's URL carries from one page to the next.
#[derive(Clone, Default, Deserialize)]
pub(super) struct Carried {
    /// Set if the reader came from the inbox, and so goes on to its next request.
    pub(super) next: Option<String>,
    /// Who last signed in this browser tab, if nobody is signed in. It only presets a choice.
    #[serde(rename = "as")]
    pub(super) signer: Option<ApproverId>,
    #[serde(flatten)]
    pub(super) filter: Filter,
}

/// Everything on a request's page.
pub(super) struct RequestPage<'a> {
    pub(super) reader: &'a Reader,
    pub(super) found: &'a Found,
    pub(super) carried: &'a Carried,
    pub(super) request: RequestView,
    /// Absent if the request never needed a person.
    pub(super) approval: Option<ApprovalPage>,
    /// Its ledger entries, once it is no longer open.
    pub(super) steps: Vec<Json>,
    /// The open requests to settle it, if the reader may see those.
    pub(super) resolutions: Vec<RequestView>,
    /// A correction of it that waits for its author's signature, and who that is.
    pub(super) correction: Option<(RequestId, ApproverId)>,
}

impl<'a> RequestPage<'a> {
    /// Decides again on the request, and loads it.
    pub(super) fn load(
        authority: &Authority,
        reader: &'a Reader,
        found: &'a Found,
        carried: &'a Carried,
    ) -> Result<Self, Error> {
        let id = found.state.id();
        let approval =
            found.state.link().map(|link| authority.anyone().call(GetSheet::new(link.clone())));
        let approval = approval.transpose()?;
        let request = match &approval {
            Some(approval) => approval.request.clone(),
            None => authority.operator().call(Get::new(id.clone()))?,
        };
        let mut page = Self {
            reader,
            found,
            carried,
            request,
            approval,
            steps: Vec::new(),
            resolutions: Vec::new(),
            correction: None,
        };
        if page.is_open() {
            let waiting = authority.read(|txn| Ok(waiting_correction(txn, id)?))?;
            page.correction = waiting.and_then(|it| {
                Some((it.id().clone(), it.options().correction.as_ref()?.by.clone()))
            });
        } else {
            authority.read(|txn| page.load_past(txn))?;
        }
        Ok(page)
    }

    fn load_past(&mut self, txn: &mut Txn<'_>) -> Result<(), Error> {
        if let Some(state) = txn.store.request_state(Lookup::Id(&self.request.id))? {
            self.steps = history_of(txn, &state, MAX_STEPS)?;
        }
        if self.request.is_in_doubt && self.reader.sees_whole_inbox() {
            for resolution in resolutions_of(txn, &self.request.id)? {
                let url = resolution.link().map(|link| txn.settings.site.request_url(link));
                self.resolutions.push(resolution.view(url, &Roster::default()));
            }
        }
        Ok(())
    }

    pub(super) fn is_open(&self) -> bool {
        self.request.status.is_live() && self.request.consumed_at.is_none()
    }

    /// The URL of this page, or of `step` under it.
    pub(super) fn url(&self, step: &str) -> String {
        self.carried.url(self.reader, &format!("{}{step}", self.found.path))
    }
}

impl Carried {
    pub(super) fn url(&self, reader: &Reader, path: &str) -> String {
        let [agent, search] = self.filter.query();
        let signer = self.signer.as_ref().map(ApproverId::as_str);
        reader.url(path, &[("next", self.next.as_deref()), ("as", signer), agent, search])
    }
}

/// A hash that changes whenever the page of `found` would, or `None` if it never will. It is quick, and only reads.
pub(super) fn state_of(txn: &mut Txn<'_>, found: &Found) -> Result<Option<Digest>, Error> {
    let request = &found.state;
    let is_unsettled = request.require_in_doubt().is_ok();
    let granted = delegation_granted_by(txn, request.id())?;
    let has_draft = related(txn, request)?.draft.is_some();
    if !request.status().is_live() && !is_unsettled && granted.is_none() && !has_draft {
        return Ok(None);
    }
    let is_due =
        request.due_at().into_iter().chain(request.escalates_at()).any(|due| due <= txn.now);
    let mut revisions = vec![request.revision()];
    revisions.extend(waiting_correction(txn, request.id())?.map(|it| it.revision()));
    if is_unsettled {
        revisions.extend(resolutions_of(txn, request.id())?.iter().map(|each| each.revision()));
    }
    Ok(Some(Digest::of(format!("{revisions:?} {is_due} {}", related_state(txn, request)?))))
}
