//! The policy in force: the home's `policy.toml` or, if there is none, the last one in the ledger.
//!
//! Where several homes share a database, a home's file takes effect only when it changes. Otherwise
//! each server would keep restoring its own copy.

use std::sync::Arc;

use ep_core::ledger::EventKind;
use ep_core::policy::{Mode, Policy, PolicyChanges};
use ep_core::{ActionName, Code, Digest, InputError, object};

use crate::base::files;
use crate::base::policy_file::InForce;
use crate::limits::carry_over_totals;
use crate::store::PolicyVersion;
use crate::txn::Txn;
use crate::{Authority, Error, Unavailable};

const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// A policy, or the reason why its text cannot be used.
///
/// Unlike a failure of the store, an unusable policy does not abort the transaction. It is an input
/// to the decision, which refuses the request.
pub(crate) type LoadedPolicy = Result<Arc<Policy>, InputError>;

/// The policy that governs `action`. An administrative action falls back on the last valid policy,
/// so that a typo cannot keep people from unfreezing or enrolling.
pub(crate) fn policy_for(
    txn: &mut Txn<'_>,
    action: &ActionName,
) -> Result<LoadedPolicy, Unavailable> {
    match current_policy(txn)? {
        Err(_) if action.is_administration() => recorded_policy(txn),
        policy => Ok(policy),
    }
}

/// The policy in force, for an operation that cannot go on without it.
pub(crate) fn readable_policy(txn: &mut Txn<'_>) -> Result<Arc<Policy>, Error> {
    let unreadable =
        |error| Code::PolicyUnreadable.because(format!("the policy cannot be read: {error}"));
    Ok(current_policy(txn)?.map_err(unreadable)?)
}

/// The policy that the next transaction will probably find in force, for deciding outside the lock.
pub(crate) fn likely_policy(authority: &Authority) -> Result<LoadedPolicy, Error> {
    let source = &authority.shared.policy;
    if let Some(in_force) = &*source.in_force.lock() {
        return Ok(in_force.policy.clone());
    }
    // This is the process's first decision. Parsing the policy now keeps that out from under the lock.
    authority.read(|txn| Ok(peek_policy(txn)?))
}

/// The mode of the policy in force, for a reader. An unreadable policy refuses, and so enforces.
pub(crate) fn mode_in_force(txn: &mut Txn<'_>) -> Result<Mode, Unavailable> {
    Ok(peek_policy(txn)?.map_or(Mode::Enforce, |policy| policy.mode()))
}

/// [`current_policy`], as far as a reader can tell. It logs no change.
fn peek_policy(txn: &mut Txn<'_>) -> Result<LoadedPolicy, Unavailable> {
    match txn.shared.policy.read() {
        Ok(Some(text)) if txn.shared.home_id.is_none() => Ok(parse(txn, &text)),
        _ => recorded_policy(txn),
    }
}

/// The policy in force, or why it cannot be read. The file is read once in a transaction, and a changed
/// one is logged before it is used.
pub(crate) fn current_policy(txn: &mut Txn<'_>) -> Result<LoadedPolicy, Unavailable> {
    let found_at = |txn: &Txn<'_>| {
        (txn.store.serial, txn.settings.policy.as_ref().map(|recorded| recorded.hash))
    };
    let cache = &txn.shared.policy.in_force;
    if let Some(in_force) =
        cache.lock().as_ref().filter(|in_force| in_force.found_at == found_at(txn))
    {
        return Ok(in_force.policy.clone());
    }
    let policy = read_policy(txn)?;
    *cache.lock() = Some(InForce { found_at: found_at(txn), policy: policy.clone() });
    Ok(policy)
}

fn read_policy(txn: &mut Txn<'_>) -> Result<LoadedPolicy, Unavailable> {
    let source = &txn.shared.policy;
    let home_id = txn.shared.home_id.as_deref();
    let parsed = match source.read() {
        Ok(None) => return recorded_policy(txn),
        Ok(Some(text)) => {
            // In a shared store, a file that this home has already reported is ignored.
            if let Some(home_id) = home_id
                && let Some(seen) = txn.store.policy_file_hash(home_id)?
                && seen == Digest::of(&text)
            {
                return recorded_policy(txn);
            }
            parse(txn, &text)
        }
        Err(error) => Err(InputError::new(&error)),
    };
    let policy = match parsed.and_then(|policy| refuse_if_emptied(txn, &policy).map(|()| policy)) {
        Ok(policy) => policy,
        Err(error) => return Ok(Err(error.within(source.path.display()))),
    };
    if let Some(home_id) = home_id {
        txn.store.put_policy_file_hash(home_id, Digest::of(policy.text()))?;
    }
    record_policy(txn, &policy)?;
    Ok(Ok(policy))
}

/// In a shared store, marks the home's file as seen, so that it is ignored until it changes.
pub(crate) fn ignore_policy_file(txn: &mut Txn<'_>) -> Result<(), Unavailable> {
    match (&txn.shared.home_id, txn.shared.policy.read()) {
        (Some(home_id), Ok(Some(text))) => {
            txn.store.put_policy_file_hash(home_id, Digest::of(text))
        }
        _ => Ok(()),
    }
}

/// How `policy` differs from the one in force or, if that is unreadable, from the last valid one.
pub(crate) fn policy_changes(txn: &mut Txn<'_>, policy: &Policy) -> Result<PolicyChanges, Error> {
    // Reading also logs a manual edit of the file, which would otherwise be replaced without a
    // trace.
    let present = match current_policy(txn)? {
        Ok(present) => Ok(present),
        Err(_) => recorded_policy(txn)?,
    };
    refuse_if_emptied(txn, policy)?;
    Ok(match present {
        Ok(present) => present.changes_to(policy),
        Err(error) => PolicyChanges::unknown(&error),
    })
}

/// Puts `policy` in force and, unless the store is shared, writes it to `policy.toml`. Returns
/// whether it wrote the file.
pub(crate) fn replace_policy(txn: &mut Txn<'_>, policy: &Policy) -> Result<bool, Error> {
    *txn.shared.policy.in_force.lock() = None;
    record_policy(txn, policy)?;
    if txn.shared.home_id.is_some() {
        ignore_policy_file(txn)?;
        return Ok(false);
    }
    let source = &txn.shared.policy;
    files::write_private(&source.path, policy.text().as_bytes())
        .map_err(Unavailable::io("write policy.toml"))?;
    parse(txn, policy.text())?;
    Ok(true)
}

/// Refuses to replace a policy with an empty text. A failed save or a broken pipe can produce one,
/// and it would drop every deny rule and every secret argument.
fn refuse_if_emptied(txn: &Txn<'_>, policy: &Policy) -> Result<(), InputError> {
    match &txn.settings.policy {
        Some(recorded) if recorded.hash != policy.hash() && policy.text().trim().is_empty() => {
            Err(InputError::new("the policy is empty; to drop every rule, write just `[default]`"))
        }
        _ => Ok(()),
    }
}

/// Makes `policy` the newest version in the ledger.
fn record_policy(txn: &mut Txn<'_>, policy: &Policy) -> Result<(), Unavailable> {
    let hash = policy.hash();
    let entry = match txn.settings.policy.as_ref().filter(|recorded| recorded.hash == hash) {
        Some(_) if checked_hash(txn).is_some() => return Ok(()),
        Some(recorded) => recorded.entry,
        None => {
            if let Ok(old) = recorded_policy(txn)? {
                carry_over_totals(txn, &old, policy)?;
            }
            txn.record(EventKind::Policy, object! { "policy_hash": &hash, "text": policy.text() })?
        }
    };
    let checked_by = Some(RELEASE.to_owned());
    txn.change_settings(|settings| {
        settings.policy = Some(PolicyVersion { hash, entry, checked_by })
    })
}

fn parse(txn: &Txn<'_>, text: &str) -> LoadedPolicy {
    txn.shared.policy.parse(text, checked_hash(txn))
}

/// The hash of the newest policy in the ledger, if this release has found it valid. Another release may
/// accept more.
fn checked_hash(txn: &Txn<'_>) -> Option<Digest> {
    let recorded = txn.settings.policy.as_ref()?;
    (recorded.checked_by.as_deref() == Some(RELEASE)).then_some(recorded.hash)
}

/// The newest policy in the ledger, or the default policy if there is none.
fn recorded_policy(txn: &mut Txn<'_>) -> Result<LoadedPolicy, Unavailable> {
    let Some(recorded) = txn.settings.policy.clone() else { return Ok(Ok(Arc::default())) };
    let parsed = Arc::clone(&txn.shared.policy.parsed.lock());
    if parsed.hash() == recorded.hash {
        return Ok(Ok(parsed));
    }
    let entry = txn.ledger().content(recorded.entry)?;
    let text = entry.as_ref().and_then(|entry| entry.get("text").as_str());
    let text = text.ok_or_else(|| Unavailable::corrupt("the policy's entry has no text"))?;
    Ok(parse(txn, text))
}
