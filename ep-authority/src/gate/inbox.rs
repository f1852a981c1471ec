//! Reading the inbox: the most urgent requests of each agent, one agent's, or those that match a search.

use ep_core::api::ListRequests;
use ep_core::gate::{RequestView, Roster};
use ep_core::{AgentName, RequestId};

use super::read::PAGE_BYTES;
use crate::store::{InboxScope, Key, Lookup, Place, StoredAction, any_text_of, attach};
use crate::txn::Txn;
use crate::{Authority, Error, Unavailable};

/// The most requests on one page.
pub(crate) const PAGE_ROWS: usize = 30;
/// The most agents on one page.
pub(crate) const PAGE_AGENTS: usize = 10;
/// The most requests that one search reads, of those that the index cannot rule out.
const MAX_SEARCHED: usize = 1000;

/// One agent's most urgent requests.
pub(crate) struct Group {
    pub(crate) agent: AgentName,
    pub(crate) count: Count,
    pub(crate) requests: Vec<RequestView>,
}

/// A number of requests. Counting takes time, so it stops at a limit.
#[derive(Clone, Copy)]
pub(crate) struct Count {
    pub(crate) at_least: u64,
    pub(crate) is_exact: bool,
}

/// Which requests of a scope to list.
#[derive(Default)]
pub(crate) struct Selection {
    pub(crate) agent: Option<AgentName>,
    /// Whole words that must all be in the action's name, the agent's, the id or the arguments, in any letter case.
    pub(crate) search: String,
    pub(crate) after: Place,
}

/// Some requests in order of urgency.
pub(crate) struct Listing {
    pub(crate) requests: Vec<RequestView>,
    /// The place after which more may follow.
    pub(crate) next: Option<Place>,
}

/// Records the expiries and lost leases that are due, and notes that someone is reading the inbox.
pub(crate) fn refresh(authority: &Authority) -> Result<(), Error> {
    authority.shared.inbox_read.notify_one();
    authority.operator().permit::<ListRequests>()?.record_expiries()
}

/// The agents that have anything in `scope`, the most urgent first.
pub(crate) fn agents_in(txn: &mut Txn<'_>, scope: &InboxScope) -> Result<Vec<AgentName>, Error> {
    let mut agents = txn.store.inbox_agents(scope)?;
    if let InboxScope::SignableBy(person) = scope {
        agents.retain(|agent| !person.is(agent));
    }
    Ok(agents)
}

/// A group for each of `agents`. They share `rows` equally, so that no agent can hide another.
pub(crate) fn groups(
    txn: &mut Txn<'_>,
    scope: &InboxScope,
    agents: &[AgentName],
    rows: usize,
) -> Result<Vec<Group>, Error> {
    let share = (rows / agents.len().max(1)).max(1);
    let group = |agent: &AgentName| {
        let entries = txn.store.inbox_entries(scope, agent, Place::default(), share)?;
        let count = match entries.len() {
            all if all < share => Count { at_least: all as u64, is_exact: true },
            _ => count(txn, scope, agent, 100)?,
        };
        let requests = load(txn, &Vec::from_iter(entries.iter().map(|entry| &entry.id)), &[])?;
        Ok(Group {
            agent: agent.clone(),
            count,
            requests: requests.into_iter().flatten().collect(),
        })
    };
    agents.iter().map(group).collect()
}

/// How many requests `agent` has in `scope`. It is exact up to `limit`.
pub(crate) fn count(
    txn: &mut Txn<'_>,
    scope: &InboxScope,
    agent: &AgentName,
    limit: u64,
) -> Result<Count, Error> {
    let found = txn.store.count_inbox_entries(scope, agent, limit + 1)?;
    Ok(Count { at_least: found.min(limit), is_exact: found <= limit })
}

/// The first `rows` requests of `selection`, which must have an agent or a search. A search gives the
/// oldest first.
pub(crate) fn list(
    txn: &mut Txn<'_>,
    scope: &InboxScope,
    selection: &Selection,
    rows: usize,
) -> Result<Listing, Error> {
    let Selection { agent, search, after } = selection;
    let search = search.to_lowercase();
    let words = Vec::from_iter(search.split_whitespace());
    let batch = rows.max(if words.is_empty() { 1 } else { PAGE_ROWS });
    let mut listing = Listing { requests: Vec::new(), next: Some(*after) };
    for _ in 0..MAX_SEARCHED / batch {
        let Some(after) = listing.next else { break };
        // One more shows whether any follow.
        let mut entries = match agent {
            Some(agent) if words.is_empty() => {
                txn.store.inbox_entries(scope, agent, after, batch + 1)?
            }
            _ => txn.store.inbox_candidates(scope, agent.as_ref(), &search, after, batch + 1)?,
        };
        let mut left = entries.len();
        entries.truncate(batch);
        listing.next = None;
        let requests = load(txn, &Vec::from_iter(entries.iter().map(|entry| &entry.id)), &words)?;
        for (entry, request) in entries.iter().zip(requests) {
            left -= 1;
            listing.next = (left > 0).then_some(entry.place);
            listing.requests.extend(request);
            if listing.requests.len() == rows {
                return Ok(listing);
            }
        }
    }
    Ok(listing)
}

/// The most urgent request of `selection`.
pub(crate) fn most_urgent(
    txn: &mut Txn<'_>,
    scope: &InboxScope,
    mut selection: Selection,
) -> Result<Option<RequestView>, Error> {
    if selection.agent.is_none() && selection.search.is_empty() {
        let Some(agent) = agents_in(txn, scope)?.into_iter().next() else { return Ok(None) };
        selection.agent = Some(agent);
    }
    Ok(list(txn, scope, &selection, 1)?.requests.pop())
}

/// The requests `ids` as they are stored. `None` stands for one that lacks any of `words`, or is damaged and
/// so can never be signed. Once large arguments have filled a page, further ones are left out.
fn load(
    txn: &mut Txn<'_>,
    ids: &[&RequestId],
    words: &[&str],
) -> Result<Vec<Option<RequestView>>, Error> {
    txn.store.prefetch(ids.iter().flat_map(|id| Key::whole_request(Lookup::Id(id))))?;
    let mut large_bytes = 0;
    let mut view = |id: &RequestId| -> Result<_, Unavailable> {
        let Some(mut request) = txn.store.request_state(Lookup::Id(id))? else { return Ok(None) };
        match (txn.store.small_action(id)?, request.first_entry()) {
            (StoredAction::Small(action), _) => attach(&mut request, action)?,
            (_, Some(entry)) if large_bytes < PAGE_BYTES && !request.is_erased() => {
                let action = txn.store.action(entry)?;
                large_bytes += action.size();
                attach(&mut request, action)?;
            }
            _ => {}
        }
        let has =
            |word| any_text_of(request.action(), &mut |text| text.to_lowercase().contains(word));
        if !words.iter().copied().all(has) {
            return Ok(None);
        }
        let url = request.link().map(|link| txn.settings.site.request_url(link));
        let mut view = request.view(url, &Roster::default());
        view.recent_success = txn.store.recent_success(request.hold_key(), view.requested_at)?;
        Ok(Some(view))
    };
    let views = ids.iter().map(|id| match view(id) {
        Err(Unavailable::Corrupt(_)) => Ok(None),
        view => Ok(view?),
    });
    views.collect()
}
