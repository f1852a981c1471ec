//! `ListRequests`: one page of the requests that meet a filter.

use std::sync::Arc;

use ep_core::api::{ListRequests, RequestPage};
use ep_core::expression::Condition;
use ep_core::gate::{RequestView, Status};
use ep_core::{InputError, RequestId};

use super::read::{PAGE_BYTES, get};
use super::results::remove_expired_results;
use crate::caller::Permitted;
use crate::store::{Key, Lookup, RequestFilter, Unread};
use crate::{Error, Perform, Unavailable, time_limit};

/// The most requests that one call reads, if no index covers a part of its filter.
const MAX_EXAMINED: usize = 2000;
/// The most requests that are read in one transaction.
const BATCH: usize = 32;

impl Perform for ListRequests {
    fn perform(self, caller: &Permitted) -> Result<RequestPage, Error> {
        let limit = self.page_size()?;
        let condition = compile_condition(&self, caller)?;
        if self.from == 0 {
            caller.record_expiries()?;
            remove_expired_results(caller.authority())?;
            caller.authority().propose_edited_policy();
        }
        let filter = RequestFilter {
            action: self.exact_action(),
            agent: self.agent.as_ref(),
            status: self.status,
            person: self.signer.as_ref().or(self.person.as_ref()),
            since: self.since,
            until: self.until,
            live_with_page: self.pending,
            decided_on_page: self.needed_people,
            in_doubt: self.in_doubt,
        };
        let is_indexed = condition.is_none() && filter.action == self.action.as_ref();
        let to_examine = if is_indexed { limit } else { MAX_EXAMINED };
        let entries = match self.from {
            from @ 1.. if self.newest_first => 0..from,
            from => from..u64::MAX,
        };
        let mut unread = Unread { entries, newest_first: self.newest_first };
        let mut after_search = unread.clone();
        let found = caller.long_read(|txn| {
            Ok(txn.store.search_requests(&filter, &mut after_search, to_examine)?)
        })?;

        let mut page = Page::new(&self, condition, limit);
        let mut rest = found.as_slice();
        while !rest.is_empty() && !page.is_full() {
            for view in load(caller, rest, self.pending)? {
                let Some(((seq, _), later)) = rest.split_first() else { break };
                page.offer(view);
                unread.pass(*seq);
                rest = later;
                if page.is_full() {
                    break;
                }
            }
        }
        if rest.is_empty() {
            unread = after_search;
        }
        let entries = unread.entries;
        page.reply.next = if self.newest_first {
            (!entries.is_empty()).then_some(entries.end)
        } else {
            // New requests may follow the last one, so a page that found any has a `next`.
            (!entries.is_empty() || !found.is_empty()).then_some(entries.start)
        };
        Ok(page.reply)
    }
}

fn compile_condition(
    query: &ListRequests,
    caller: &Permitted,
) -> Result<Option<Arc<Condition>>, InputError> {
    let conditions = &caller.authority().shared.conditions;
    let compiled = query.condition.as_deref().map(|source| conditions.compile(source));
    compiled.transpose().map_err(|error| error.within("the condition"))
}

/// A reply that is being filled. It is filled outside any transaction, since a condition may be slow.
struct Page<'a> {
    query: &'a ListRequests,
    condition: Option<Arc<Condition>>,
    limit: usize,
    reply: RequestPage,
    bytes: usize,
    /// Whether an offer has ended after the call's time was up.
    is_late: bool,
    time_is_up: Box<dyn Fn() -> bool>,
}

impl<'a> Page<'a> {
    fn new(query: &'a ListRequests, condition: Option<Arc<Condition>>, limit: usize) -> Self {
        let reply =
            RequestPage { requests: Vec::new(), next: None, untested: 0, untested_reason: None };
        let time_is_up = Box::new(time_limit());
        Self { query, condition, limit, reply, bytes: 0, is_late: false, time_is_up }
    }

    fn is_full(&self) -> bool {
        self.reply.requests.len() >= self.limit || self.bytes > PAGE_BYTES || self.is_late
    }

    /// Adds `request` if it meets the query.
    fn offer(&mut self, request: Option<RequestView>) {
        if let Some(request) = request
            && self.query.admits(&request)
            && self.condition_holds(&request)
        {
            self.bytes += serde_json::to_vec(&request).map_or(0, |text| text.len());
            self.reply.requests.push(request);
        }
        self.is_late = (self.time_is_up)();
    }

    fn condition_holds(&mut self, request: &RequestView) -> bool {
        let Some(condition) = &self.condition else { return true };
        condition.holds_for(&request.bound(), &time_limit()).unwrap_or_else(|problem| {
            self.reply.untested += 1;
            let reason = || format!("for {}, the condition {problem}", request.id);
            self.reply.untested_reason.get_or_insert_with(reason);
            false
        })
    }
}

/// The first one or more of the requests `found`, in order. `None` stands for one that is left out.
fn load(
    caller: &Permitted,
    found: &[(u64, RequestId)],
    pending: bool,
) -> Result<Vec<Option<RequestView>>, Error> {
    let mut ids = found.iter().map(|(_, id)| id).take(BATCH);
    if pending {
        return ids.next().map(|id| review(caller, id)).into_iter().collect();
    }
    views_as_stored(caller, &Vec::from_iter(ids))
}

/// Decides again on a request. Each request has its own write, so that a long list does not block other
/// writers.
///
/// One that is slow to decide on is listed as it is stored, so that it cannot hold up the list. Its page
/// decides on it again.
fn review(caller: &Permitted, id: &RequestId) -> Result<Option<RequestView>, Error> {
    let in_job = id.clone();
    let reviewed = caller
        .write_about(Lookup::Id(id))
        .run_if_quick(move |txn, caller| get(txn, caller, &in_job));
    let as_stored = || Ok(views_as_stored(caller, &[id])?.pop().flatten());
    match reviewed.map_or_else(as_stored, |view| view.map(Some)) {
        // A damaged record can never be signed, and must not hide the others.
        Err(Error::Unavailable(Unavailable::Corrupt(_))) => Ok(None),
        request => Ok(request?.filter(|request| request.status == Status::Pending)),
    }
}

/// Reads requests without deciding on them again. It stops early once their actions fill a page.
fn views_as_stored(
    caller: &Permitted,
    ids: &[&RequestId],
) -> Result<Vec<Option<RequestView>>, Error> {
    caller.read(|txn| {
        txn.store.prefetch(ids.iter().flat_map(|id| Key::whole_request(Lookup::Id(id))))?;
        let mut views = Vec::new();
        let mut bytes = 0;
        for id in ids {
            let Some(mut request) = txn.store.request_state(Lookup::Id(id))? else {
                views.push(None);
                continue;
            };
            txn.attach_action(&mut request)?;
            views.push(Some(caller.view(txn, &request)?));
            bytes += request.hashed_action().map_or(0, |action| action.size());
            if bytes > PAGE_BYTES {
                break;
            }
        }
        Ok(views)
    })
}
