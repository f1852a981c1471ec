//! Completing the erasures in a store of format 1 when it is upgraded.
//!
//! Format 1 has no index of each record's entries, and its erasures leave content in the tables
//! outside the ledger.

use std::collections::{BTreeMap, BTreeSet};

use ep_core::ledger::EventKind;
use ep_core::reputation::registry::Dispute;
use ep_core::{Json, Timestamp};

use super::{CaseKind, Record};
use crate::Unavailable;
use crate::store::Store;

/// Builds the index, and removes the content that earlier erasures left. The ledger is not changed.
pub(crate) fn upgrade_from_format_1(store: &mut Store, now: Timestamp) -> Result<(), Unavailable> {
    let Some(settings) = store.settings()? else { return Ok(()) };
    let mut survey = Survey::default();
    let mut next = 0;
    loop {
        let entries = store.ledger(settings.segment_entries).entry_batch_from(next)?;
        let Some(last) = entries.last() else { break };
        next = last.seq + 1;
        for entry in entries {
            // A damaged entry is for an audit to find, and must not keep the store from opening.
            match entry.text.as_deref().map(Json::parse) {
                None => survey.has_erasures = true,
                Some(Ok(Json::Object(content))) => {
                    store.index_entry(entry.seq, &content)?;
                    survey.add(Record::of(entry.seq, &content), &content.into());
                }
                Some(_) => {}
            }
        }
    }
    if survey.has_erasures {
        survey
            .erased_records(store)?
            .iter()
            .try_for_each(|record| store.erase_content(record, now))?;
    }
    Ok(())
}

/// A summary of the entries that are still in the ledger. An erased entry does not name its record,
/// so the erased records are inferred from what is missing.
#[derive(Default)]
struct Survey {
    has_erasures: bool,
    /// The commits and registrations whose first entry is still present.
    opened: BTreeSet<Record>,
    /// How many entries each dispute has.
    disputes: BTreeMap<String, usize>,
    erased_requests: BTreeSet<Record>,
    /// Pairs of a request and a commit or spent handshake that is erased with it.
    with_requests: Vec<(Record, Record)>,
}

impl Survey {
    fn add(&mut self, record: Option<Record>, entry: &Json) {
        let Some(record) = record else { return };
        let request = entry.member("decided_by").or(entry.member("spent_on"));
        if let Some(request) = request.and_then(Json::as_parsed) {
            self.with_requests.push((Record::Request(request), record.clone()));
        }
        match (EventKind::of(entry), record) {
            (Some(EventKind::Erased), record) => _ = self.erased_requests.insert(record),
            (Some(EventKind::CommitIssued | EventKind::EntityRegistered), record) => {
                self.opened.insert(record);
            }
            (_, Record::Case(CaseKind::Dispute, id)) => *self.disputes.entry(id).or_default() += 1,
            _ => {}
        }
    }

    fn erased_records(self, store: &mut Store) -> Result<Vec<Record>, Unavailable> {
        let mut erased = store.records_of_erased_entries()?;
        let unindexed = store.commits_and_registrations()?.into_iter();
        erased.extend(unindexed.filter(|record| !self.opened.contains(record)));
        for (request, record) in self.with_requests {
            if self.erased_requests.contains(&request) {
                erased.push(record);
            }
        }
        for (id, entries) in self.disputes {
            if store.case::<Dispute>(&id)?.is_some_and(|dispute| dispute.steps() > entries) {
                erased.push(Record::Case(CaseKind::Dispute, id));
            }
        }
        erased.extend(self.erased_requests);
        Ok(erased)
    }
}
