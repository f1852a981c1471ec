//! Erasing the content of records and of their ledger entries.
//!
//! The entries' hashes stay, so every proof remains valid.

mod upgrade;

use std::collections::BTreeSet;

use ep_core::api::Erasable;
use ep_core::gate::Request;
use ep_core::ledger::{Event, EventKind};
use ep_core::{Code, DelegationId, Json, Remark, RequestId, object};

pub(crate) use self::upgrade::upgrade_from_format_1;
use crate::Error;
use crate::delegation::lifecycle::delegation_granted_by;
use crate::gate::correct::withdraw_if_too_late;
use crate::gate::evidence::history_of;
use crate::series::Series;
use crate::store::{CaseKind, Lookup, Record};
use crate::txn::Txn;

/// The notice of what an erasure does not remove, in any store.
pub(crate) const WHAT_STAYS: &str = "Ids, names, times, statuses and scores stay. Backups and \
    earlier exports still hold what was erased.";

/// The plan of an erasure: everything that it will remove.
#[derive(Default)]
pub(crate) struct Erasure {
    records: BTreeSet<Record>,
    /// The requests, each with the sequence numbers of its erasable entries.
    requests: Vec<(Request, Vec<u64>)>,
    /// The ledger entries that belong to no request.
    entries: BTreeSet<u64>,
    /// The delegations whose revocation is among `entries`. An audit needs each revocation, so it
    /// is logged again without its reason.
    revoked: Vec<DelegationId>,
    /// Whether a delegation's limits are to be erased. They are in no ledger entry.
    has_limits: bool,
}

/// Finds all that must be erased with `target`. It refuses if the gate or an audit still needs any
/// of it.
pub(crate) fn plan_erasure(txn: &mut Txn<'_>, target: &Erasable) -> Result<Erasure, Error> {
    let case = |kind, id: &str| Record::Case(kind, id.to_owned());
    let first = match target {
        Erasable::Entry(seq) => match record_at(txn, *seq)? {
            Some(record) => record,
            None => return Ok(Erasure { entries: [*seq].into(), ..Erasure::default() }),
        },
        Erasable::Request(id) => Record::Request(id.clone()),
        Erasable::Commit(id) => Record::Commit(id.clone()),
        Erasable::Handshake(id) => Record::Handshake(id.clone()),
        Erasable::Delegation(id) => Record::Delegation(id.clone()),
        Erasable::Receipt(id) => Record::Receipt(id.clone()),
        Erasable::Dispute(id) => case(CaseKind::Dispute, id.as_str()),
        Erasable::Report(id) => case(CaseKind::Report, id.as_str()),
        Erasable::Binding(id) => case(CaseKind::Binding, id.as_str()),
        Erasable::Continuity(id) => case(CaseKind::Continuity, id.as_str()),
        Erasable::Claim(id) => case(CaseKind::Claim, id.as_str()),
    };
    if !txn.store.has_record(&first)? {
        return Err(Code::NotFound.because("there is no such record").into());
    }
    let mut erasure = Erasure::default();
    let mut to_visit = vec![first];
    while let Some(record) = to_visit.pop() {
        if erasure.records.insert(record.clone()) {
            to_visit.extend(plan_record(txn, &record, &mut erasure)?);
        }
    }
    if erasure.requests.is_empty() && erasure.entries.is_empty() && !erasure.has_limits {
        return Err(Code::Erased.because("that was erased before").into());
    }
    Ok(erasure)
}

/// Carries out `erasure`, and logs it.
pub(crate) fn erase(
    txn: &mut Txn<'_>,
    erasure: Erasure,
    reason: Option<&Remark>,
) -> Result<(), Error> {
    let Erasure { records, requests, entries, revoked, has_limits } = erasure;
    txn.store.has_erased = true;
    for record in &records {
        txn.store.erase_content(record, txn.now)?;
        txn.store.remove_entries_of(record)?;
    }
    for (mut request, entries) in requests {
        entries.iter().try_for_each(|seq| txn.ledger().erase(*seq))?;
        request.erase(&entries, reason);
        txn.save(&mut request)?;
    }
    if !entries.is_empty() || has_limits {
        let entries = Vec::from_iter(entries);
        entries.iter().try_for_each(|seq| txn.ledger().erase(*seq))?;
        txn.append(Event::erasure(&entries, reason.map(Remark::as_str)))?;
    }
    for id in revoked {
        txn.record(EventKind::DelegationRevoked, object! { "delegation": &id })?;
    }
    Ok(())
}

/// The record that entry `seq` belongs to, if any. It refuses an entry that may not be erased.
fn record_at(txn: &mut Txn<'_>, seq: u64) -> Result<Option<Record>, Error> {
    if seq >= txn.ledger().len()? {
        return Err(Code::NotFound.because(format!("the ledger has no entry {seq}")).into());
    }
    let Some(entry) = txn.ledger().content(seq)? else {
        return Err(Code::Erased.because(format!("entry {seq} was erased before")).into());
    };
    let record = entry.as_object().and_then(|entry| Record::of(seq, entry));
    let needed_for = if must_be_kept(&entry) && !matches!(record, Some(Record::Delegation(_))) {
        "audits need it"
    } else if txn.settings.policy.as_ref().is_some_and(|policy| policy.entry == seq) {
        "it is the policy in force"
    } else if txn.settings.trust.iter().chain(&txn.settings.map).any(|file| file.entry == seq) {
        "it is the trust file or the map in force"
    } else if txn.store.pins_a_tool(seq)? {
        "it pins a tool's definition, without which a changed tool would go unnoticed"
    } else {
        return Ok(record);
    };
    Err(Code::WrongStatus.because(format!("entry {seq} cannot be erased: {needed_for}")).into())
}

/// Adds the entries of `record` to `erasure`, and returns the records that must be erased with it.
fn plan_record(
    txn: &mut Txn<'_>,
    record: &Record,
    erasure: &mut Erasure,
) -> Result<Vec<Record>, Error> {
    let mut others = match record {
        Record::Request(id) => plan_request(txn, id, erasure)?,
        Record::Delegation(id) => plan_delegation(txn, id, erasure)?,
        Record::Commit(id) => {
            let request = txn.store.issued_commit(id)?.and_then(|commit| commit.request_id);
            Vec::from_iter(request.map(Record::Request))
        }
        _ => Vec::new(),
    };
    for seq in txn.store.entries_of(record)? {
        let Some(entry) = txn.ledger().content(seq)? else { continue };
        match (entry.as_object().and_then(|entry| Record::of(seq, entry)), record) {
            (Some(owner), _) if owner != *record => others.push(owner),
            (_, Record::Delegation(id)) if entry.member("reason").is_some() => {
                erasure.entries.insert(seq);
                erasure.revoked.push(id.clone());
            }
            _ if must_be_kept(&entry) => {}
            _ => _ = erasure.entries.insert(seq),
        }
    }
    Ok(others)
}

fn plan_request(
    txn: &mut Txn<'_>,
    id: &RequestId,
    erasure: &mut Erasure,
) -> Result<Vec<Record>, Error> {
    let mut request = txn.load_state(Lookup::Id(id))?;
    withdraw_if_too_late(txn, &mut request)?;
    request.require_over()?;
    let history = history_of(txn, &request, usize::MAX)?;

    let named = history.iter().filter_map(|entry| entry.get("handshake").as_parsed());
    let handshakes = named.chain(request.options().handshake.clone());
    let mut others = Vec::from_iter(handshakes.map(Record::Handshake));
    // A grant that was proposed from this request's page holds its arguments.
    others.extend(Series::drafts(id).ids(txn)?.into_iter().map(Record::Request));
    // So does a correction, and a corrected request's refusal holds the new values.
    let corrected = request.options().correction.as_ref().map(|correction| correction.of.clone());
    let corrections = Series::corrections(id).ids(txn)?;
    others.extend(corrections.into_iter().chain(corrected).map(Record::Request));
    if let Some(chain) = delegation_granted_by(txn, id)? {
        others.push(Record::Delegation(chain.leaf().id().clone()));
    }

    let erasable = history.iter().filter(|entry| !must_be_kept(entry));
    let entries = Vec::from_iter(erasable.filter_map(|entry| entry.get("seq").as_u64()));
    if !entries.is_empty() {
        erasure.requests.push((request, entries));
    }
    Ok(others)
}

fn plan_delegation(
    txn: &mut Txn<'_>,
    id: &DelegationId,
    erasure: &mut Erasure,
) -> Result<Vec<Record>, Error> {
    let Some(chain) = txn.store.chain(id)? else { return Ok(Vec::new()) };
    if !chain.links().any(|link| link.is_over(txn.now)) {
        let reason = format!("that would erase {id}, which is in force; revoke it first");
        return Err(Code::WrongStatus.because(reason).into());
    }
    erasure.has_limits |= !chain.leaf().is_erased();
    Ok(Vec::from_iter(chain.leaf().grant().cloned().map(Record::Request)))
}

/// Whether audits need `entry`, so that it is never erased.
fn must_be_kept(entry: &Json) -> bool {
    EventKind::of(entry).is_some_and(EventKind::must_be_kept)
}
