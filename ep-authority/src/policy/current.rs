//! The policy in force: the home's `policy.toml` or, if there is none, the last one in the ledger.
//!
//! Where several homes share a database, a home's file takes effect only when it changes. Otherwise
//! each server would keep restoring its own copy.
//!
//! If the last policy in the ledger names `ep.admin.policy`, it is in force whatever the file holds.
//! An edit is then only noticed here, and `admin` proposes it.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use ep_core::api::PolicyProposal;
use ep_core::ledger::EventKind;
use ep_core::policy::{Mode, Policy, PolicyChanges};
use ep_core::{ActionName, Code, Digest, InputError, Refusal, object};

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
pub(crate) fn peek_policy(txn: &mut Txn<'_>) -> Result<LoadedPolicy, Unavailable> {
    let file_governs = txn.shared.home_id.is_none() && !txn.settings.requires_signed_policy();
    match txn.shared.policy.read() {
        Ok(Some(text)) if file_governs => Ok(parse(txn, &text)),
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
    if txn.settings.requires_signed_policy() {
        if unseen_edit(txn)?.is_some() {
            source.has_new_edit.store(true, Ordering::Relaxed);
        }
        return recorded_policy(txn);
    }
    let is_shared = txn.shared.home_id.is_some();
    let parsed = match source.read() {
        Ok(None) => return recorded_policy(txn),
        Ok(Some(text)) => {
            // In a shared store, a file that this home has already reported is ignored.
            if is_shared && !is_unseen(txn, &text)? {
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
    if is_shared || policy.requires_signed_changes() {
        mark_as_seen(txn, policy.text())?;
    }
    record_policy(txn, &policy)?;
    Ok(Ok(policy))
}

/// The text of the home's file, if it can be read and is not the text that was last marked as seen.
fn unseen_edit(txn: &mut Txn<'_>) -> Result<Option<String>, Unavailable> {
    match txn.shared.policy.read() {
        Ok(Some(text)) if is_unseen(txn, &text)? => Ok(Some(text)),
        _ => Ok(None),
    }
}

/// Whether `text` differs from what the home's file held when it was last marked as seen.
pub(crate) fn is_unseen(txn: &mut Txn<'_>, text: &str) -> Result<bool, Unavailable> {
    Ok(txn.store.policy_file_hash(txn.shared.home_name())? != Some(Digest::of(text)))
}

/// Notes that the home's file holds `text`. If the store is shared, or changes must be signed, the
/// file is then ignored until it changes.
pub(crate) fn mark_as_seen(txn: &mut Txn<'_>, text: &str) -> Result<(), Unavailable> {
    txn.store.put_policy_file_hash(txn.shared.home_name(), Digest::of(text))
}

/// [`mark_as_seen`], for whatever the home's file holds now.
pub(crate) fn ignore_policy_file(txn: &mut Txn<'_>) -> Result<(), Unavailable> {
    match txn.shared.policy.read() {
        Ok(Some(text)) => mark_as_seen(txn, &text),
        _ => Ok(()),
    }
}

/// Refuses unless `hash` is that of the newest policy in the ledger.
pub(crate) fn require_in_force(txn: &Txn<'_>, hash: Digest) -> Result<(), Refusal> {
    if txn.settings.policy.as_ref().is_some_and(|recorded| recorded.hash == hash) {
        return Ok(());
    }
    Err(Code::WrongStatus
        .because("the policy that this change was made to has since been replaced"))
}

/// Puts the signed `proposal` in force, unless the policy or its file has changed since it was made.
///
/// The file is written before the commit. If that then fails, the old policy still governs, and the
/// file is an edit like any other.
pub(crate) fn apply_proposal(txn: &mut Txn<'_>, proposal: &PolicyProposal) -> Result<(), Error> {
    require_in_force(txn, proposal.replaces)?;
    let text = proposal.apply_to(recorded_policy(txn)??.text());
    let text = text
        .filter(|text| Policy::hash_of(text) == proposal.policy_hash)
        .ok_or_else(|| Code::ActionMismatch.because("the difference does not fit the policy"))?;
    if unseen_edit(txn)?.is_some_and(|edit| edit != text) {
        return Err(Code::WrongStatus.because("policy.toml has been edited since").into());
    }
    let policy = parse(txn, &text).map_err(|error| Code::PolicyUnreadable.because(error))?;
    replace_policy(txn, &policy).map(drop)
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
/// whether the file would put it in force even if the transaction failed.
pub(crate) fn replace_policy(txn: &mut Txn<'_>, policy: &Policy) -> Result<bool, Error> {
    let source = &txn.shared.policy;
    let file_governs = !txn.settings.requires_signed_policy();
    *source.in_force.lock() = None;
    record_policy(txn, policy)?;
    if txn.shared.home_id.is_some() {
        ignore_policy_file(txn)?;
        return Ok(false);
    }
    // A signed edit is in the file already, and that may be read-only or a link.
    if file_governs || source.read().ok().flatten().as_deref() != Some(policy.text()) {
        files::write_private(&source.path, policy.text().as_bytes())
            .map_err(Unavailable::io("write policy.toml"))?;
    }
    if policy.requires_signed_changes() {
        mark_as_seen(txn, policy.text())?;
    }
    parse(txn, policy.text())?;
    Ok(file_governs)
}

/// [`refuse_if_empty`], if `policy` would replace another.
fn refuse_if_emptied(txn: &Txn<'_>, policy: &Policy) -> Result<(), InputError> {
    match &txn.settings.policy {
        Some(recorded) if recorded.hash != policy.hash() => refuse_if_empty(policy.text()),
        _ => Ok(()),
    }
}

/// Refuses an empty text. A failed save or a broken pipe can produce one, and it would drop every
/// deny rule and every secret argument.
pub(crate) fn refuse_if_empty(text: &str) -> Result<(), InputError> {
    if text.trim().is_empty() {
        return Err(InputError::new(
            "the policy is empty; to drop every rule, write just `[default]`",
        ));
    }
    Ok(())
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
    let requires_signed_changes = policy.requires_signed_changes();
    txn.change_settings(|settings| {
        settings.policy = Some(PolicyVersion { hash, entry, checked_by, requires_signed_changes })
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
pub(crate) fn recorded_policy(txn: &mut Txn<'_>) -> Result<LoadedPolicy, Unavailable> {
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
