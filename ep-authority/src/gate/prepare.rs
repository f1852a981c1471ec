//! What a call does before it takes the write lock: it hashes its action, runs the policy on it, names the
//! rows that its decision will read, and runs any probe.
//!
//! None of this decides anything. The job uses a result only if what it rests on still stands.

use std::path::PathBuf;

use ep_core::base::Requirement;
use ep_core::base::grant::ScopeToken;
use ep_core::consequence::Probe;
use ep_core::gate::RequestOptions;
use ep_core::policy::{Decision, Standings, Verdict};
use ep_core::{Action, AgentName, Digest};

use crate::Error;
use crate::caller::{Permitted, Write};
use crate::limits::tally_keys;
use crate::offload::KeyedAction;
use crate::policy::current::likely_policy;
use crate::store::Key;
use crate::trust::assess::rate_key;
use crate::trust::probe::{probe_for, run_probe};
use crate::txn::Txn;

/// How an agent names a call. See [`Begin`](ep_core::api::Begin).
#[derive(Clone, Copy)]
pub(crate) struct CallName<'a> {
    pub(super) id: &'a str,
    pub(super) origin: Option<Digest>,
}

/// Prepares the write of a call that asks for `action`.
pub(crate) fn prepare_request<'a>(
    caller: &'a Permitted,
    action: Action,
    call: Option<CallName<'_>>,
    options: &RequestOptions,
) -> Result<(Write<'a>, KeyedAction), Error> {
    let agent = caller.agent()?;
    let key = &caller.authority().shared.key;
    let action =
        KeyedAction { origin: call.and_then(|call| call.origin), ..KeyedAction::new(key, action) };
    let mut write = Write::new(caller);

    let mut verdict = likely_verdict(&mut write, &action, agent)?;
    if write.run_postponed()? {
        verdict = likely_verdict(&mut write, &action, agent)?;
    }
    write.prefetch(decision_keys(caller, &action, agent, verdict.as_ref()));
    write.prefetch(
        action.call_keys(key, agent, call.map(|call| call.id)).into_iter().map(Key::call),
    );
    write.prefetch(options.delegation.as_ref().map(Key::delegation));
    write.prefetch(options.handshake.as_ref().map(Key::handshake));
    write.prefetch(caller.key().map(|_| Key::live_count(agent)));
    Ok((write, action))
}

/// Adds to `write` what a new decision on a stored request for `action` will read.
pub(super) fn prepare_review(write: &mut Write<'_>, action: &KeyedAction) -> Result<(), Error> {
    // A local database answers more quickly than the policy does.
    if write.caller.authority().shared.database.is_remote() {
        let caller = write.caller;
        let agent = caller.agent()?;
        // This verdict only names the `once` values, so it is not worth any slow work.
        let verdict = likely_verdict(&mut Write::new(caller), action, agent)?;
        write.prefetch(decision_keys(caller, action, agent, verdict.as_ref()));
    }
    Ok(())
}

/// The verdict of the policy that was last in force, unless it cannot be had or was postponed.
fn likely_verdict(
    write: &mut Write<'_>,
    action: &KeyedAction,
    agent: &AgentName,
) -> Result<Option<Verdict>, Error> {
    let authority = write.caller.authority();
    let Ok(policy) = likely_policy(authority)? else { return Ok(None) };
    let key = &authority.shared.key;
    // An error is left for the job to find, under the policy that is really in force.
    let Ok(bound) =
        write.prepare(|offload| offload.bind(key, action, agent, Some(&policy), authority.now()))
    else {
        return Ok(None);
    };
    write.set_bytes(bound.size());
    Ok(write.prepare(|offload| {
        let _ = offload.counterparties(&policy, &bound, bound.requested_at);
        offload.verdict(&policy, &bound, Standings::new(), bound.requested_at).ok()
    }))
}

/// The rows that any decision on `action` reads.
fn decision_keys(
    caller: &Permitted,
    action: &KeyedAction,
    agent: &AgentName,
    verdict: Option<&Verdict>,
) -> Vec<Key> {
    let shared = &caller.authority().shared;
    let name = action.action.name();
    let mut keys = vec![Key::requests_for_action(action.keys.hold)];
    keys.extend(action.keys.twin.map(Key::requests_for_action));
    if shared.files.is_in_use() {
        keys.extend([
            Key::attestations(agent.as_str()),
            Key::run_count(rate_key(agent.as_str(), name)),
        ]);
    }
    let Some(verdict) = verdict else { return keys };
    keys.extend(shared.key.once_lookups(name, verdict).into_iter().map(Key::once_value));
    keys.extend(tally_keys(&shared.key, verdict));
    if verdict.decision == Decision::Signoff {
        keys.extend([
            Key::roster(),
            Key::recent_success(action.keys.hold),
            Key::newest_delegations(agent),
        ]);
        let guests = verdict.requirements.iter().filter_map(Requirement::guest);
        keys.extend(guests.map(|guest| Key::guest(&guest)));
        keys.extend(ScopeToken::covering(name).map(|token| Key::first_grant(agent, &token)));
    }
    keys
}

/// Runs `job` as `write`. If the map of consequences has a probe for `action`, it first runs that,
/// outside the write lock, and leaves the result in [`Txn::probed`].
pub(super) fn write_with_probe<T: Send + 'static>(
    mut write: Write<'_>,
    action: KeyedAction,
    job: impl FnOnce(&mut Txn<'_>, &Permitted, &KeyedAction) -> Result<T, Error>
    + Clone
    + Send
    + 'static,
) -> Result<T, Error> {
    enum FirstTry<T> {
        Done(T),
        NeedsProbe(Box<Probe>, PathBuf),
    }

    // Few actions have a probe, so looking for one shares the job's own transaction.
    let first_try = {
        let action = action.clone();
        let job = job.clone();
        write.run(move |txn, caller| match probe_for(txn, &action.action)? {
            None => job(txn, caller, &action).map(FirstTry::Done),
            Some((probe, folder)) => Ok(FirstTry::NeedsProbe(Box::new(probe), folder)),
        })?
    };
    let (probe, folder) = match first_try {
        FirstTry::Done(reply) => return Ok(reply),
        FirstTry::NeedsProbe(probe, folder) => (probe, folder),
    };
    let caller = write.caller;
    let place = caller.authority().shared.quotas.probes.enter(caller.lane(None))?;
    let probed = run_probe(&probe, &folder, &action.action, None);
    drop(place);
    write.run(move |txn, caller| {
        txn.probed = Some(probed);
        job(txn, caller, &action)
    })
}
