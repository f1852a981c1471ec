//! Checks a run again when its tool has paused to ask for input, before the tool gets the answers.

use ep_core::api::{ContinueRun, Done};
use ep_core::base::Requirement;
use ep_core::base::json::{Exact, Object};
use ep_core::base::visible::Quoted;
use ep_core::consequence::PreviewRequest;
use ep_core::delegation::DelegationChain;
use ep_core::gate::{Request, RequestOptions, RequestView, Status};
use ep_core::policy::{Decision, Mode, Verdict};
use ep_core::{Action, Code, Digest, InputError, Refusal, RequestId};

use crate::caller::Permitted;
use crate::gate::decide::run_policy;
use crate::gate::prepare::prepare_request;
use crate::offload::KeyedAction;
use crate::policy::current::readable_policy;
use crate::trust::assess::{assess_action, has_trust_config};
use crate::txn::Txn;
use crate::{Error, Perform, Unavailable};

impl Perform for ContinueRun {
    fn perform(self, caller: &Permitted) -> Result<Done, Error> {
        let Self { id, action, answers, .. } = self;
        let answers =
            Option::<Vec<_>>::from_iter(answers.iter().map(|Exact(it)| it.as_object().cloned()));
        let answers = answers.filter(|all| all.len() <= Self::MAX_ANSWERS).ok_or_else(|| {
            InputError::new(format!("answers: give at most {} objects", Self::MAX_ANSWERS))
        })?;
        // This scans the ledger from the request onwards, so it runs on a snapshot, where it blocks
        // no writer.
        let was_frozen = caller.long_read(|txn| Ok(txn.store.was_frozen_since(&id)?))?;
        let run = Run { id, action_key: caller.authority().shared.key.action(&action), was_frozen };
        let first = run.check(caller, action.clone())?;
        // Each answer has its own write, so that its slow work is done outside the lock.
        for answer in answers.iter().filter(|answer| !answer.is_empty()) {
            let answered = run.check(caller, with_answer(&action, answer, first.is_signed)?)?;
            if answered.once != first.once {
                let reason = "an answer would change the run's `once` value";
                return Err(Code::ActionMismatch.because(reason).into());
            }
        }
        Ok(Done {})
    }
}

/// The run that is to go on.
#[derive(Clone)]
struct Run {
    id: RequestId,
    /// The key of the action that the caller says it is running.
    action_key: Digest,
    was_frozen: bool,
}

/// What a check found.
struct Checked {
    /// Whether approvers signed for the run, or it is under a delegation.
    is_signed: bool,
    once: Vec<String>,
}

impl Run {
    /// Refuses unless the run may go on as `action`.
    fn check(&self, caller: &Permitted, action: Action) -> Result<Checked, Error> {
        let Self { id, action_key, was_frozen } = self.clone();
        let (mut write, action) =
            prepare_request(caller, action, None, &RequestOptions::default())?;
        write.run(move |txn, caller| {
            let request = caller.load_own_state(txn, &id)?;
            if action_key != request.action_key() {
                let reason = format!("{id} was made for another action or other arguments");
                return Err(Code::ActionMismatch.because(reason).into());
            }
            if was_frozen || txn.settings.frozen_at.is_some() {
                return Err(Code::Frozen.because("the gate was frozen during this run").into());
            }
            if request.status() != Status::Running {
                let reason = format!("the status of {id} is {}, not running", request.status());
                return Err(Code::WrongStatus.because(reason).into());
            }
            let view = txn.view(&request)?;
            require_unrevoked(txn, &request, &view)?;
            let verdict = current_verdict(txn, &request, &action)?;
            let is_observed = request.observation().is_some() && verdict.mode == Mode::Observe;
            if !is_observed {
                require_satisfied(&verdict, &request, &view)?;
                if !request.has_booked(&verdict, &txn.shared.key) {
                    let reason = format!("{id} would go on with more than its limits have counted");
                    return Err(Code::PolicyDenied.because(reason).into());
                }
            }
            let is_signed = !view.approvals.is_empty() || request.usage().is_some();
            Ok(Checked { is_signed, once: if is_observed { Vec::new() } else { verdict.once } })
        })
    }
}

/// Refuses if a key of someone who signed `request`, or its delegation, has since been revoked.
fn require_unrevoked(
    txn: &mut Txn<'_>,
    request: &Request,
    view: &RequestView,
) -> Result<(), Error> {
    let keys = txn.store.roster_for(request)?.0;
    let revoked = view.approvals.iter().find(|approval| {
        keys.iter().any(|key| {
            key.approver == approval.approver && key.revoked_at >= Some(approval.signed_at)
        })
    });
    if let Some(approval) = revoked {
        let reason = format!("a key of {} was revoked during this run", approval.approver);
        return Err(Code::PolicyDenied.because(reason).into());
    }
    if let Some(chain) = delegation_used(txn, request)?
        && chain.links().any(|link| link.is_over(txn.now))
    {
        let reason = "its delegation was revoked or expired during this run";
        return Err(Code::PolicyDenied.because(reason).into());
    }
    Ok(())
}

/// The delegation that `request` runs under, if any.
fn delegation_used(
    txn: &mut Txn<'_>,
    request: &Request,
) -> Result<Option<DelegationChain>, Unavailable> {
    match request.usage() {
        Some(usage) => txn.store.chain(&usage.delegation),
        None => Ok(None),
    }
}

/// The verdict of the current policy, trust file and map of consequences on `action`, for the agent
/// of `request`.
fn current_verdict(
    txn: &mut Txn<'_>,
    request: &Request,
    action: &KeyedAction,
) -> Result<Verdict, Error> {
    let policy = readable_policy(txn)?;
    let agent = &request.action().agent;
    let bound = txn.offload.bind(&txn.shared.key, action, agent, Some(&policy), txn.now)?;
    let mut verdict = run_policy(txn, &policy, &bound)?;
    if has_trust_config(txn) {
        let chain = delegation_used(txn, request)?;
        let inquiry = PreviewRequest {
            args: bound.parameters.as_ref().map(|parameters| parameters.root()),
            probed: request.assessment().and_then(|found| found.probed()),
            ..PreviewRequest::of(&bound.name)
        };
        verdict.add(assess_action(txn, agent, chain.as_ref(), &inquiry, &policy)?);
    }
    Ok(verdict)
}

/// Refuses if `verdict` denies, or asks for a signature that the run does not have.
fn require_satisfied(
    verdict: &Verdict,
    request: &Request,
    view: &RequestView,
) -> Result<(), Refusal> {
    let is_signed = |needed: &Requirement| {
        let signers = view.approvals.iter().filter(|by| needed.admits(&by.approver, by.key_class));
        signers.count() >= needed.quorum
    };
    let has_a_grant = request.grant().is_some() && !verdict.is_personal;
    let is_satisfied = match verdict.decision {
        Decision::Allow => true,
        Decision::Signoff => has_a_grant || verdict.requirements.iter().all(is_signed),
        Decision::Deny => false,
    };
    if is_satisfied {
        return Ok(());
    }
    let finding = verdict.findings.iter().find(|it| it.matches && it.decision == verdict.decision);
    let why = finding.map(|finding| format!(": {finding}")).unwrap_or_default();
    Err(Code::PolicyDenied.because(format!("{} may not go on{why}", view.action)))
}

/// `action`, with the members of `answer` merged into its arguments. If the run was signed for,
/// refuses an answer that changes an argument. Names are compared without regard to case.
fn with_answer(action: &Action, answer: &Object, is_signed: bool) -> Result<Action, Error> {
    let replaced = action.args().members().find(|(name, value)| {
        let mut given =
            answer.iter().filter(|(other, _)| other.to_lowercase() == name.to_lowercase());
        !value.is_null() && given.any(|(_, other)| other != *value)
    });
    if is_signed && let Some((name, _)) = replaced {
        let reason = format!("an answer would change the signed argument {}", Quoted(name));
        return Err(Code::ActionMismatch.because(reason).into());
    }
    let args = action.args().as_object().cloned().unwrap_or_default().with_all(answer);
    Ok(Action::from_json(action.name().as_str(), args.into())?)
}
