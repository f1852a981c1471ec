//! Which policy is in force: the file in the home, or failing that the last one in the ledger.
//!
//! Where several homes share a database, a home's file counts only when it changes. Otherwise each
//! server would put its own copy back.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ep_core::ledger::EventKind;
use ep_core::policy::{Policy, PolicyChanges};
use ep_core::{ActionName, Code, Digest, InputError, object};

use crate::base::files;
use crate::store::PolicyVersion;
use crate::txn::Txn;
use crate::{Error, Unavailable};

/// The policy that governs `action`. Administration falls back on the last good one, so that a
/// typo cannot keep people from unfreezing or enrolling.
pub(crate) fn policy_for(
    txn: &mut Txn<'_>,
    action: &ActionName,
) -> Result<Result<Arc<Policy>, InputError>, Unavailable> {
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

/// The policy in force, or why it cannot be read. A changed file is logged before it is used.
pub(crate) fn current_policy(
    txn: &mut Txn<'_>,
) -> Result<Result<Arc<Policy>, InputError>, Unavailable> {
    let source = &txn.shared.policy;
    let (text, member) = (source.read(), txn.shared.member.as_deref());
    let policy = match &text {
        Ok(None) => return recorded_policy(txn),
        Ok(Some(text)) => {
            match member.map(|home| txn.store.policy_file(home)).transpose()?.flatten() {
                Some(seen) if seen == Digest::of(text) => return recorded_policy(txn),
                _ => source.parse(text),
            }
        }
        Err(error) => Err(InputError::new(error)),
    };
    match policy.and_then(|policy| refuse_if_emptied(txn, &policy).map(|()| policy)) {
        Ok(policy) => {
            member
                .map(|home| txn.store.put_policy_file(home, Digest::of(policy.text())))
                .transpose()?;
            record_policy(txn, &policy).map(|()| Ok(policy))
        }
        Err(error) => Ok(Err(error.within(source.path.display()))),
    }
}

/// On a shared store, lets the home's file count for nothing until it next changes.
pub(crate) fn ignore_policy_file(txn: &mut Txn<'_>) -> Result<(), Unavailable> {
    match (&txn.shared.member, txn.shared.policy.read()) {
        (Some(home), Ok(Some(text))) => txn.store.put_policy_file(home, Digest::of(text)),
        _ => Ok(()),
    }
}

/// How `policy` differs from the one in force or, if that cannot be read, from the last that could.
pub(crate) fn policy_changes(txn: &mut Txn<'_>, policy: &Policy) -> Result<PolicyChanges, Error> {
    // Reading also logs a hand edit, which would otherwise be replaced without a trace.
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

/// Puts `policy` in force and, unless the store is shared, in the file. Returns whether it is there.
pub(crate) fn replace_policy(txn: &mut Txn<'_>, policy: &Policy) -> Result<bool, Error> {
    record_policy(txn, policy)?;
    if txn.shared.member.is_some() {
        return Ok(ignore_policy_file(txn).map(|()| false)?);
    }
    let source = &txn.shared.policy;
    files::write_private(&source.path, policy.text().as_bytes())
        .map_err(Unavailable::io("write policy.toml"))?;
    Ok(source.parse(policy.text()).map(|_| true)?)
}

/// A failed save or a broken pipe leaves an empty text, which would drop every deny and secret.
fn refuse_if_emptied(txn: &Txn<'_>, policy: &Policy) -> Result<(), InputError> {
    match txn.settings.policy {
        Some(recorded) if recorded.hash != policy.hash() && policy.text().trim().is_empty() => {
            Err(InputError::new("the policy is empty; to drop every rule, write just `[default]`"))
        }
        _ => Ok(()),
    }
}

/// Makes `policy` the newest version in the ledger.
fn record_policy(txn: &mut Txn<'_>, policy: &Policy) -> Result<(), Unavailable> {
    let hash = policy.hash();
    if txn.settings.policy.is_some_and(|recorded| recorded.hash == hash) {
        return Ok(());
    }
    let entry =
        txn.record(EventKind::Policy, object! { "policy_hash": &hash, "text": policy.text() })?;
    txn.change_settings(|settings| settings.policy = Some(PolicyVersion { hash, entry }))
}

fn recorded_policy(txn: &mut Txn<'_>) -> Result<Result<Arc<Policy>, InputError>, Unavailable> {
    let Some(recorded) = txn.settings.policy else { return Ok(Ok(Arc::default())) };
    let parsed = Arc::clone(&txn.shared.policy.parsed.lock());
    if parsed.hash() == recorded.hash {
        return Ok(Ok(parsed));
    }
    let entry = txn.ledger().content(recorded.entry)?;
    let text = entry.as_ref().and_then(|entry| entry.get("text").as_str());
    let text = text.ok_or_else(|| Unavailable::corrupt("the policy's entry has no text"))?;
    Ok(txn.shared.policy.parse(text))
}

/// For [`Policy::decide`]: true a second from now. Other processes wait while a decision is made.
pub fn time_limit() -> impl Fn() -> bool + Send + Sync {
    let started = Instant::now();
    move || started.elapsed() > Duration::from_secs(1)
}
