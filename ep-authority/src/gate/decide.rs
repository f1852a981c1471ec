//! One call's way through the gate: find or open its request, decide, and consume it.
//!
//! The rules are `ep_core::gate`'s. This file loads what they read, and stores what they decide.
//! Read it from the top: [`Begin`] is what `Client::guard` sends.

use std::collections::BTreeMap;
use std::sync::Arc;

use ep_core::api::{Admission, Ask, Begin};
use ep_core::base::action::{HashedAction, Parameters};
use ep_core::base::keys::Secret;
use ep_core::consequence::{PreviewRequest, ProbeResult};
use ep_core::delegation::{CheckedUse, DelegationChain, DelegationMatch};
use ep_core::gate::{DecisionContext, Request, RequestOptions, RequestView, Roster, Status};
use ep_core::handshake::Handshake;
use ep_core::policy::assessment::Assessment;
use ep_core::policy::{LoadedTally, Policy, Verdict};
use ep_core::{Action, ActionName, AgentName, Code, Digest, InputError, Refusal, object};

use super::correct::withdraw_if_too_late;
use super::prepare::{CallName, prepare_request, write_with_probe};
use super::run::renew_if_running;
use crate::caller::Permitted;
use crate::delegation::lookup::{UsageChange, find_delegation, update_usage};
use crate::handshake::{HandshakeCheck, check_handshake, save_handshake};
use crate::limits::{book_run, load_tallies};
use crate::offload::KeyedAction;
use crate::policy::current::{LoadedPolicy, current_policy, policy_for};
use crate::registry::score::standings_in_write;
use crate::store::{Key, Lookup};
use crate::trust::assess::{assess_action, has_trust_config, rate_key};
use crate::txn::Txn;
use crate::{Error, Perform, Unavailable};

const MAX_CALL_ID_BYTES: usize = 512;
/// The most open or running requests of one agent that calls with an API key.
pub(crate) const MAX_OPEN_REQUESTS: u64 = 1000;

/// Asks and, if the answer is yes, consumes, in one transaction.
impl Perform for Begin {
    fn perform(self, caller: &Permitted) -> Result<Admission, Error> {
        let Self { action, call_id, delegation, handshake, lease, origin, signoff_reason, .. } =
            self;
        let mut options = RequestOptions { delegation, handshake, ..RequestOptions::default() };
        let call = call_id.as_deref().map(|id| CallName { id, origin });
        let (mut write, action) = prepare_request(caller, action, call, &options)?;
        let retry_key = retry_key(caller, &lease, action.keys.exact)?;
        write.prefetch(retry_key.map(Key::call));

        write_with_probe(write, action, move |txn, caller, action| {
            // A client whose reply was lost sends the same call again, and must get the same run.
            if let Some(retry_key) = retry_key
                && let Some(earlier) = txn.store.request_of_call(retry_key)?
            {
                let mut request = txn.advance_and_save(earlier)?;
                txn.attach_action(&mut request)?;
                let granted = renew_if_running(txn, &mut request, &lease)?;
                return Ok(Admission { granted, request: caller.view(txn, &request)? });
            }

            // A policy that cannot be read refuses the request anyway.
            if let Some(reason) = &signoff_reason
                && let Ok(policy) = current_policy(txn)?
            {
                let rule = format!("its agent asks for a person: {}", reason.as_str());
                options.requirements.push(policy.default_approvers(&rule));
            }
            let Decided { mut request, inputs, .. } =
                ask_as_agent(caller, txn, action, call_id.as_deref(), options)?;
            // A call that was found by its origin may have other values. The client takes them, and consumes.
            let granted =
                request.status() == Status::Approved && request.action_key() == action.keys.exact;
            if granted {
                consume(txn, &mut request, action.keys.exact, &lease, &inputs)?;
                if let Some(retry_key) = retry_key {
                    txn.store.put_call(retry_key, request.id())?;
                }
            }
            // `consume` has saved an allowed request. This saves a pending or a denied one.
            txn.save(&mut request)?;
            Ok(Admission { granted, request: caller.view(txn, &request)? })
        })
    }
}

/// Only asks. The agent consumes later, with `Consume`.
impl Perform for Ask {
    fn perform(self, caller: &Permitted) -> Result<RequestView, Error> {
        let Self { action, call_id, delegation, handshake, note, origin, .. } = self;
        let options = RequestOptions { delegation, handshake, note, ..RequestOptions::default() };
        let call = call_id.as_deref().map(|id| CallName { id, origin });
        let (write, action) = prepare_request(caller, action, call, &options)?;
        write_with_probe(write, action, move |txn, caller, action| {
            let mut decided = ask_as_agent(caller, txn, action, call_id.as_deref(), options)?;
            txn.save(&mut decided.request)?;
            caller.view(txn, &decided.request)
        })
    }
}

/// A request that has just been decided, and is not saved yet.
pub(crate) struct Decided {
    pub(crate) request: Request,
    pub(crate) inputs: DecisionInputs,
    /// What keeps an open request from going ahead for now.
    obstacle: Option<Refusal>,
}

/// What was loaded for one decision. [`context`] lends it to the core.
pub(crate) struct DecisionInputs {
    verdict: Result<Verdict, InputError>,
    roster: Roster,
    earlier: Vec<Request>,
    tallies: Vec<LoadedTally>,
    /// The delegation that covers the action, or the reasons why none does.
    pub(crate) delegation_match: DelegationMatch,
    handshake: Option<HandshakeCheck>,
}

/// [`find_or_open`], with the checks and limits that apply to an agent's own calls.
pub(crate) fn ask_as_agent(
    caller: &Permitted,
    txn: &mut Txn<'_>,
    keyed: &KeyedAction,
    call_id: Option<&str>,
    mut options: RequestOptions,
) -> Result<Decided, Error> {
    let action = &*keyed.action;
    if action.name().is_administration() {
        let problem = format!("action: {} is reserved for the gate itself", action.name());
        return Err(InputError::new(problem).into());
    }
    if call_id.is_some_and(|call_id| !(1..=MAX_CALL_ID_BYTES).contains(&call_id.len())) {
        let problem = format!("call_id: it must be 1 to {MAX_CALL_ID_BYTES} bytes");
        return Err(InputError::new(problem).into());
    }
    let agent = caller.agent()?;
    if let Some(id) = &options.handshake {
        let handshake = txn.store.handshake(id)?.ok_or_else(Handshake::unknown)?;
        handshake.require_for(agent, action, &txn.shared.key)?;
        options.delegation = options.delegation.or(handshake.delegation().cloned());
    }
    if let Some(id) = &options.delegation
        && !txn.store.is_held_by(id, agent)?
    {
        return Err(DelegationChain::unknown().into());
    }

    let mut decided = find_or_open(txn, agent, keyed, call_id, options)?;

    let is_new_and_open =
        decided.request.revision().is_none() && decided.request.due_at().is_some();
    if is_new_and_open
        && caller.key().is_some()
        && txn.store.count_live_requests(agent)? >= MAX_OPEN_REQUESTS
    {
        let reason = format!("{agent} has {MAX_OPEN_REQUESTS} open or running requests");
        return Err(Code::TooManyOpen.because(reason).into());
    }
    if let Some(obstacle) = decided.obstacle {
        txn.save(&mut decided.request)?;
        return Err(obstacle.into());
    }
    Ok(decided)
}

/// The only way in for a request: decides again on the one that this call repeats, or opens a new one.
pub(crate) fn find_or_open(
    txn: &mut Txn<'_>,
    agent: &AgentName,
    action: &KeyedAction,
    call_id: Option<&str>,
    options: RequestOptions,
) -> Result<Decided, Error> {
    let keys = action.keys;

    // A replay of a call with an id finds the request that the call first made.
    let call_keys = action.call_keys(&txn.shared.key, agent, call_id);
    for call_key in &call_keys {
        let Some(first) = txn.store.request_of_call(*call_key)? else { continue };
        let first = txn.advance_and_save(first)?;
        let has_other_values = first.hold_key() != keys.hold;
        if first.keeps_call_id() && (has_other_values || !first.is_outdated_by(keys)) {
            return ask_again(txn, first, options);
        }
    }

    // Otherwise the agent gets its own open or rejected request for the same action, if it has one.
    let mut repeated = None;
    let mut same_action = Vec::new();
    for mut request in txn.store.requests_for_action(keys.hold)? {
        if repeated.is_none()
            && request.is_reusable_for(agent, keys, txn.now)
            && is_decided_alike(txn, &mut request, &action.action)?
        {
            repeated = Some(request);
        } else {
            same_action.push(request);
        }
    }
    let decided = match repeated {
        Some(request) => ask_again(txn, request, options)?,
        None => open_request(txn, agent, action, same_action, options)?,
    };
    if decided.request.keeps_call_id() {
        for call_key in call_keys {
            txn.store.put_call(call_key, decided.request.id())?;
        }
    }
    Ok(decided)
}

/// Makes a new request and decides on it. `same_action` are the stored requests for the same action.
fn open_request(
    txn: &mut Txn<'_>,
    agent: &AgentName,
    action: &KeyedAction,
    same_action: Vec<Request>,
    options: RequestOptions,
) -> Result<Decided, Error> {
    let name = action.action.name();
    let policy = policy_for(txn, name)?;
    let bound =
        txn.offload.bind(&txn.shared.key, action, agent, policy.as_deref().ok(), txn.now)?;

    let mut inputs = evaluate(txn, &bound, &options, None, &policy)?;
    inputs.earlier =
        earlier_requests(txn, name, same_action, action.keys.twin, &inputs.verdict, None)?;

    let request = Request::open(bound, action.keys, options, &context(txn, &inputs));
    Ok(Decided { request, inputs, obstacle: None })
}

/// The verdict of `policy` on `action`. It has usually been worked out before the lock was taken.
pub(crate) fn run_policy(
    txn: &mut Txn<'_>,
    policy: &Arc<Policy>,
    action: &HashedAction,
) -> Result<Verdict, Unavailable> {
    let counterparties = txn.offload.counterparties(policy, action, txn.now)?;
    let standings = standings_in_write(txn, &action.agent, counterparties)?;
    Ok(txn.offload.verdict(policy, action, standings, txn.now)?)
}

/// Runs the policy on `action`, finds the delegation, checks the handshake and assesses trust.
fn evaluate(
    txn: &mut Txn<'_>,
    action: &HashedAction,
    options: &RequestOptions,
    probed_before: Option<&ProbeResult>,
    policy: &LoadedPolicy,
) -> Result<DecisionInputs, Unavailable> {
    let policy = match policy {
        Ok(policy) => policy,
        Err(unreadable) => return Ok(DecisionInputs::new(Err(unreadable.clone()))),
    };
    let mut verdict = run_policy(txn, policy, action)?;
    let delegation_match = find_delegation(txn, action, options.delegation.as_ref(), &verdict)?;
    txn.offload.require_none_postponed()?;
    let handshake = match &options.handshake {
        Some(id) => Some(check_handshake(txn, id, policy)?),
        None => None,
    };
    if has_trust_config(txn) && !action.name.is_administration() {
        let named = match &options.delegation {
            Some(id) => txn.store.chain(id)?,
            None => None,
        };
        let chain = named.as_ref().or(delegation_match.checked_use.as_ref().map(CheckedUse::chain));
        let probed_now = txn.probed.clone();
        let inquiry = PreviewRequest {
            args: action.parameters.as_ref().map(Parameters::root),
            probed: probed_now.as_ref().or(probed_before),
            ..PreviewRequest::of(&action.name)
        };
        verdict.add(assess_action(txn, &action.agent, chain, &inquiry, policy)?);
    }
    let tallies = load_tallies(txn, &verdict)?;
    Ok(DecisionInputs { tallies, delegation_match, handshake, ..DecisionInputs::new(Ok(verdict)) })
}

/// The other requests that a decision must take into account, oldest first. To `requests` it adds
/// those for the twin action, the runs that used one of the verdict's `once` values, and the runs
/// in doubt that `request` names.
fn earlier_requests(
    txn: &mut Txn<'_>,
    name: &ActionName,
    mut requests: Vec<Request>,
    twin_key: Option<Digest>,
    verdict: &Result<Verdict, InputError>,
    request: Option<&Request>,
) -> Result<Vec<Request>, Unavailable> {
    if let Some(twin_key) = twin_key {
        requests.extend(txn.store.requests_for_action(twin_key)?);
    }
    if let Ok(verdict) = verdict {
        for once_key in txn.shared.key.once_lookups(name, verdict) {
            requests.extend(txn.store.runs_with_once_value(once_key)?);
        }
    }
    if let Some(request) = request {
        for doubt in request.doubts() {
            requests.extend(txn.store.request_state(Lookup::Id(doubt))?);
        }
        requests.retain(|other| other.id() != request.id());
    }
    // Ids begin with the time, so this both sorts them and drops repeats.
    let by_id = BTreeMap::from_iter(requests.into_iter().map(|other| (other.id().clone(), other)));
    by_id.into_values().map(|other| txn.advance_and_save(other)).collect()
}

/// Everything outside a request that the core's decision reads.
pub(crate) fn context<'a>(txn: &Txn<'a>, inputs: &'a DecisionInputs) -> DecisionContext<'a> {
    DecisionContext {
        now: txn.now,
        key: &txn.shared.key,
        frozen: txn.settings.frozen_at.is_some(),
        restored: txn.settings.restored,
        verdict: inputs.verdict.as_ref(),
        roster: &inputs.roster,
        earlier: &inputs.earlier,
        tallies: &inputs.tallies,
        delegation_match: &inputs.delegation_match,
        handshake: inputs.handshake.as_ref(),
    }
}

/// Starts the run of `request` for the holder of `lease`, if `presented` is the key of its action.
/// It saves the request, and spends its share of a delegation and of each limit, and its handshake.
pub(crate) fn consume(
    txn: &mut Txn<'_>,
    request: &mut Request,
    presented: Digest,
    lease: &Secret,
    inputs: &DecisionInputs,
) -> Result<(), Error> {
    let context = context(txn, inputs);
    txn.apply(request, |request, _| request.consume(presented, lease, &context))?;

    for doubt in request.doubts() {
        let mut earlier = txn.load_state(Lookup::Id(doubt))?;
        earlier.note_retry_begun(request);
        txn.save(&mut earlier)?;
    }
    if let Some(usage) = request.usage()
        && let Some(checked_use) = &inputs.delegation_match.checked_use
    {
        update_usage(txn, checked_use.chain().clone(), usage, UsageChange::Add)?;
    }
    if let Ok(verdict) = &inputs.verdict {
        book_run(txn, request, verdict)?;
        for agent in verdict.assessment.iter().flat_map(|assessment| &assessment.rated) {
            txn.store.add_run(rate_key(agent, &request.action().name), txn.now)?;
        }
    }
    if let Some(id) = &request.options().handshake
        && let Some(mut handshake) = txn.store.handshake(id)?
    {
        handshake.spend();
        save_handshake(txn, &handshake, object! { "spent_on": request.id() })?;
    }
    Ok(())
}

/// Decides again on a stored request, because its agent has repeated the call.
fn ask_again(
    txn: &mut Txn<'_>,
    mut request: Request,
    options: RequestOptions,
) -> Result<Decided, Error> {
    txn.attach_action(&mut request)?;
    request.advance(txn.now);
    txn.apply(&mut request, |request, now| request.add_options(options, now))?;
    let inputs = load_inputs(txn, &request)?;
    let obstacle = request.ask_again(&context(txn, &inputs)).err();
    Ok(Decided { request, inputs, obstacle })
}

/// Decides again on a request that is about to be shown. A temporary obstacle does not hide it.
pub(crate) fn review_request(txn: &mut Txn<'_>, request: &mut Request) -> Result<(), Error> {
    withdraw_if_too_late(txn, request)?;
    let inputs = load_inputs(txn, request)?;
    let _ = request.review(&context(txn, &inputs));
    Ok(txn.save(request)?)
}

/// Loads what is needed to decide again on a stored request.
pub(crate) fn load_inputs(txn: &mut Txn<'_>, request: &Request) -> Result<DecisionInputs, Error> {
    let action = request.action();
    let policy = policy_for(txn, &action.name)?;
    if !matches!(request.status(), Status::Pending | Status::Approved) {
        // Every transition refuses such a request before it looks at the verdict.
        return Ok(DecisionInputs::new(Err(InputError::new("the request is not open"))));
    }
    let probed_before = request.assessment().and_then(Assessment::probed);
    let mut inputs =
        evaluate(txn, &request.hashed_action()?, request.options(), probed_before, &policy)?;

    let same_action = txn.store.requests_for_action(request.hold_key())?;
    let twin_key = request.twin_key();
    inputs.earlier =
        earlier_requests(txn, &action.name, same_action, twin_key, &inputs.verdict, Some(request))?;
    if request.link().is_some() {
        inputs.roster = txn.store.roster_for(request)?;
    }
    Ok(inputs)
}

/// Whether `action` may be treated as a repeat of `request`.
///
/// A repeated `Mint` can differ in members that are not part of "the same action", such as its risk
/// flags. It is a new request if that changes the policy's verdict or the delegation's use.
fn is_decided_alike(
    txn: &mut Txn<'_>,
    request: &mut Request,
    action: &Action,
) -> Result<bool, Error> {
    if !action.is_minted() || request.has_lasting_refusal() {
        return Ok(true);
    }
    let Ok(policy) = current_policy(txn)? else { return Ok(true) };
    txn.attach_action(request)?;
    let first = request.hashed_action()?;
    let id = first.id.clone();
    let repeat =
        txn.shared.key.bind(action, &first.agent, Some(&policy), id, first.requested_at)?;
    if repeat == *first {
        return Ok(true);
    }
    let policy = Ok(policy);
    let mut decide = |action| {
        let inputs = evaluate(txn, &action, request.options(), None, &policy)?;
        let usage = inputs.delegation_match.checked_use.map(|checked_use| checked_use.usage());
        Ok::<_, Unavailable>((inputs.verdict, usage))
    };
    Ok(decide(repeat.into())? == decide(first)?)
}

/// The key under which a repeated `Begin` finds its run. An embedded caller has none, since only
/// over HTTP can a reply be lost.
fn retry_key(
    caller: &Permitted,
    lease: &Secret,
    action_key: Digest,
) -> Result<Option<Digest>, Error> {
    let agent = caller.agent()?;
    if caller.key().is_none() {
        return Ok(None);
    }
    let lease_hash = Digest::of(lease.expose()).bare();
    Ok(Some(caller.authority().shared.key.token(&[
        "lease",
        agent.as_str(),
        &lease_hash,
        &action_key.bare(),
    ])))
}

impl DecisionInputs {
    fn new(verdict: Result<Verdict, InputError>) -> Self {
        Self {
            verdict,
            roster: Roster::default(),
            earlier: Vec::new(),
            tallies: Vec::new(),
            delegation_match: DelegationMatch::default(),
            handshake: None,
        }
    }
}
