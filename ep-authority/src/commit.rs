//! Commits: issuing, verifying, spending, revoking and fulfilling them.

use ep_core::api::{
    BindReceipt, CommitKey, CommitKeys, CommitVerdict, FoundCommit, FulfilledCommit, GetCommit,
    GetCommitKeys, IssueCommit, IssuedCommit, Permission, Problem, RevokeCommit, RevokedCommit,
    TrustDecision, VerifyCommit,
};
use ep_core::base::action::Parameters;
use ep_core::base::keys::PublicKey;
use ep_core::commit::{Commit, CommitStatus};
use ep_core::delegation::{DelegationChain, DelegationStatus};
use ep_core::evidence::commit;
use ep_core::gate::{Outcome, Request, RequestOptions, Status};
use ep_core::ledger::EventKind;
use ep_core::reputation::registry::missing;
use ep_core::{AgentName, Code, CommitId, DelegationId, Digest, InputError, Remark, object};

use crate::base::random;
use crate::base::signing_keys::KeyFor;
use crate::caller::Permitted;
use crate::delegation::lookup::load_held_chain;
use crate::gate::decide::{Decided, ask_as_agent, consume};
use crate::gate::prepare::prepare_request;
use crate::gate::run::settle;
use crate::offload::KeyedAction;
use crate::pins::commit_keys;
use crate::policy::current::current_policy;
use crate::registry::score::first_failing_party;
use crate::store::Lookup;
use crate::txn::Txn;
use crate::{Error, Perform, Unavailable};

/// Runs in one transaction, so a `gate_ref` or a budget is spent only if the commit is issued.
impl Perform for IssueCommit {
    fn perform(self, caller: &Permitted) -> Result<IssuedCommit, Error> {
        let action = self.to_action().map_err(Problem::into_error)?;
        let commit_id = CommitId::new(random::bytes()?);
        let nonce = Digest(random::bytes()?);
        let named = RequestOptions {
            delegation: self.delegation_id.clone(),
            handshake: self.handshake_id.clone(),
            ..RequestOptions::default()
        };
        let (mut write, action) = prepare_request(caller, action, None, &named)?;
        write.run(move |txn, caller| {
            let agent = caller.agent()?;
            let chain = match &self.delegation_id {
                Some(id) => Some(load_named_chain(txn, id, agent)?),
                None => None,
            };
            self.require_own_names(agent, chain.as_ref())?;
            let earlier = match &self.gate_ref {
                Some(id) => Some(spend_gate_ref(txn, id, agent, &self)?),
                None => None,
            };
            let trust = first_failing_party(txn, agent, &self)?;
            let request = match earlier.as_ref().and_then(|earlier| earlier.request_id.as_ref()) {
                Some(decided) => txn.load(Lookup::Id(decided))?,
                None => decide(caller, txn, &action, named, trust.as_ref())?,
            };
            let request = caller.view(txn, &request)?;
            let is_signed = request.approvals.iter().any(|each| !each.approver.is_guest());
            if trust.is_some() && earlier.is_some() && !is_signed {
                let detail = "gate_ref: nobody signed it, and a party falls short in the registry. \
                              Ask without it";
                return Err(Problem::new(403, "invalid_gate_ref", detail)
                    .with("field", "gate_ref")
                    .into());
            }
            if request.parameters.as_ref().is_some_and(Parameters::has_secrets) {
                return Err(InputError::new(
                    "the policy makes a part of this secret, and a commit shows all of it",
                )
                .into());
            }
            let delegation = match &request.delegation {
                Some(id) => txn.store.delegation(id)?,
                None => None,
            };
            let deadline = earlier
                .map(|earlier| earlier.expires_at)
                .or(delegation.map(|delegation| delegation.limits().expires_at));
            let commit = Commit::issue(
                self,
                &request,
                commit_id,
                nonce,
                &txn.signing_key(KeyFor::Commit),
                txn.now,
                deadline,
            )?;
            save_commit(txn, EventKind::CommitIssued, &commit)?;
            Ok(IssuedCommit { decision: commit.decision, commit, request: Some(request), trust })
        })
    }
}

/// Loads the delegation that a commit names. A refusal becomes the error `delegation_invalid`.
fn load_named_chain(
    txn: &mut Txn<'_>,
    id: &DelegationId,
    agent: &AgentName,
) -> Result<DelegationChain, Error> {
    load_held_chain(txn, id, agent).map_err(|error| match error {
        Error::Refused(refusal) => Problem::new(403, "delegation_invalid", refusal.reason).into(),
        error => error,
    })
}

/// Asks the gate about the commit's action. An approved request is consumed and reported at once,
/// because issuing the commit is the whole run.
///
/// If a party failed its check in the registry, the policy's default approvers must sign too.
fn decide(
    caller: &Permitted,
    txn: &mut Txn<'_>,
    action: &KeyedAction,
    mut options: RequestOptions,
    failed_check: Option<&TrustDecision>,
) -> Result<Request, Error> {
    // Others act on a commit, so it must never be the result of observing.
    options.is_enforced = true;
    if let Ok(policy) = current_policy(txn)?
        && let Some(failed) = failed_check
    {
        let reason = format!("{} falls short in the registry", failed.entity_id);
        options.requirements.push(policy.default_approvers(&reason));
    }
    let Decided { mut request, inputs, .. } = ask_as_agent(caller, txn, action, None, options)?;
    // An action outside the named delegation is refused outright. The commit may be in the
    // delegator's name, and no approver can widen what that agent delegated.
    if request.options().delegation.is_some()
        && inputs.delegation_match.checked_use.is_none()
        && let Some(miss) = inputs.delegation_match.misses.first()
    {
        return Err(Problem::new(403, "delegation_scope_denied", miss).into());
    }
    if request.status() == Status::Approved {
        let key = request.action_key();
        let lease = random::secret()?;
        consume(txn, &mut request, key, &lease, &inputs)?;
        settle(txn, &mut request, |request, now| {
            request.report(&lease, Outcome::Succeeded, None, now)
        })?;
    }
    txn.save(&mut request)?;
    Ok(request)
}

impl Perform for VerifyCommit {
    fn perform(self, caller: &Permitted) -> Result<CommitVerdict, Error> {
        if self.spend && self.action_type.is_none() {
            return Err(InputError::new("action_type: to spend a commit, say on what").into());
        }
        if !self.spend {
            return caller.read(|txn| Ok(verify_commit(txn, &self)?.1));
        }
        caller.write(move |txn, caller| {
            let (commit, verdict) = verify_commit(txn, &self)?;
            if verdict.valid
                && let Some(commit) = commit
            {
                let may_spend =
                    |agent| commit.counterparty_entity_id.as_ref().is_none_or(|only| only == agent);
                if !caller.agent().is_ok_and(may_spend) {
                    return Err(Problem::new(
                        403,
                        "not_authorized",
                        "only an agent, and the counterparty if there is one, can spend a commit",
                    )
                    .into());
                }
                save_commit(txn, EventKind::CommitSpent, &commit.spent(txn.now))?;
            }
            Ok(verdict)
        })
    }
}

/// The commit that `query` names, if there is one, and the verdict on it.
fn verify_commit(
    txn: &mut Txn<'_>,
    query: &VerifyCommit,
) -> Result<(Option<Commit>, CommitVerdict), Unavailable> {
    if let Ok(id) = query.commit_id.parse()
        && let Some(commit) = load_commit(txn, &id)?
    {
        let verdict = commit.judge(query, revocation_reason(txn, &commit)?);
        return Ok((Some(commit), verdict));
    }
    let not_found = CommitVerdict {
        valid: false,
        status: CommitStatus::NotFound,
        decision: None,
        expires_at: None,
        reasons: vec!["not_found".to_owned()],
    };
    Ok((None, not_found))
}

impl Perform for GetCommit {
    fn perform(self, caller: &Permitted) -> Result<FoundCommit, Error> {
        caller.read(|txn| {
            let commit =
                load_accessible_commit(caller, Some(Permission::Audit), txn, &self.commit_id)?;
            Ok(FoundCommit {
                revocation: commit.revocation(&txn.signing_key(KeyFor::Revoker)),
                commit,
            })
        })
    }
}

impl Perform for RevokeCommit {
    const IS_URGENT: bool = true;

    fn perform(self, caller: &Permitted) -> Result<RevokedCommit, Error> {
        caller.write(move |txn, caller| {
            let mut commit =
                load_accessible_commit(caller, Some(Permission::Admin), txn, &self.commit_id)?;
            commit.revoke(self.reason, txn.now)?;
            save_commit(txn, EventKind::CommitRevoked, &commit)?;
            let revocation = commit.revocation(&txn.signing_key(KeyFor::Revoker));
            Ok(RevokedCommit {
                commit_id: self.commit_id,
                status: commit.status,
                revoked_at: txn.now,
                revocation,
            })
        })
    }
}

impl Perform for BindReceipt {
    fn perform(self, caller: &Permitted) -> Result<FulfilledCommit, Error> {
        caller.write(move |txn, caller| {
            let mut commit = load_accessible_commit(caller, None, txn, &self.commit_id)?;
            commit.require_unfulfilled()?;
            // The id is either a request's or a behavioural receipt's.
            let run = match self.receipt_id.parse() {
                Ok(id) => txn.store.request_state(Lookup::Id(&id))?,
                Err(_) => None,
            };
            let receipt = match self.receipt_id.parse() {
                Ok(id) => txn.store.receipt(&id)?,
                Err(_) => None,
            };
            match (run.filter(|run| commit.belongs_to(&run.action().agent)), receipt) {
                (Some(mut run), _) => {
                    txn.attach_action(&mut run)?;
                    commit.fulfil(&txn.view(&run)?, txn.now)?
                }
                (_, Some(receipt)) => commit.fulfil_with_behavioural_receipt(&receipt, txn.now)?,
                _ => return Err(missing("receipt").with("field", "receipt_id").into()),
            }
            let receipt_id = commit.receipt_id.clone().unwrap_or_default();
            if txn.store.fulfils_a_commit(&receipt_id)? {
                return Err(Problem::new(
                    409,
                    "receipt_already_bound",
                    "that receipt fulfils another commit",
                )
                .into());
            }
            save_commit(txn, EventKind::CommitFulfilled, &commit)?;
            Ok(FulfilledCommit { commit_id: self.commit_id, status: commit.status, receipt_id })
        })
    }
}

impl Perform for GetCommitKeys {
    fn perform(self, caller: &Permitted) -> Result<CommitKeys, Error> {
        let listed = |(key, status): (PublicKey, &str)| CommitKey {
            kid: key.id(),
            algorithm: "Ed25519".to_owned(),
            public_key_base64: key.to_raw_base64().unwrap_or_default(),
            status: status.to_owned(),
        };
        caller.read(|txn| Ok(CommitKeys { keys: commit_keys(txn).map(listed).collect() }))
    }
}

/// Loads a commit that belongs to the caller, or any commit if the caller has `permission`.
fn load_accessible_commit(
    caller: &Permitted,
    permission: Option<Permission>,
    txn: &mut Txn<'_>,
    id: &CommitId,
) -> Result<Commit, Error> {
    let commit = load_commit(txn, id)?
        .ok_or_else(|| Problem::new(404, "commit_not_found", "there is no such commit"))?;
    let may_access = permission.is_some_and(|permission| caller.holds(permission))
        || caller.agent().is_ok_and(|agent| commit.belongs_to(agent));
    if !may_access {
        return Err(Problem::new(403, "not_authorized", "the commit is not this caller's").into());
    }
    if commit.is_erased() {
        return Err(Code::Erased.because(format!("{id} was erased")).into());
    }
    Ok(commit)
}

fn load_commit(txn: &mut Txn<'_>, id: &CommitId) -> Result<Option<Commit>, Unavailable> {
    Ok(txn.store.issued_commit(id)?.map(|commit| commit.as_of(txn.now)))
}

/// Revokes every commit that could still be spent.
pub(crate) fn revoke_all_commits(txn: &mut Txn<'_>, reason: &Remark) -> Result<(), Unavailable> {
    for mut commit in txn.store.unexpired_commits(txn.now)? {
        if !commit.is_erased() && commit.revoke(reason.clone(), txn.now).is_ok() {
            save_commit(txn, EventKind::CommitRevoked, &commit)?;
        }
    }
    Ok(())
}

/// Stores `commit`, with a ledger entry of `kind`.
fn save_commit(txn: &mut Txn<'_>, kind: EventKind, commit: &Commit) -> Result<(), Unavailable> {
    let details = object! {
        "commit": &commit.commit_id,
        "commit_hash": &commit.digest(),
        "decided_by": commit.request_id.as_ref(),
        "decision": commit.decision.to_string(),
    };
    txn.record(kind, details.with_some("receipt", commit.receipt_id.as_ref()))?;
    txn.store.put_commit(commit)
}

/// The code for why the gate's current state invalidates `commit`, if it does.
fn revocation_reason(
    txn: &mut Txn<'_>,
    commit: &Commit,
) -> Result<Option<&'static str>, Unavailable> {
    let chain = match &commit.delegation_id {
        Some(id) => txn.store.chain(id)?,
        None => None,
    };
    if commit.is_erased() {
        return Ok(Some("erased"));
    }
    let Some((key, key_status)) = commit_keys(txn).find(|(key, _)| key.id() == commit.kid) else {
        return Ok(Some("unknown_kid"));
    };
    Ok(if key_status == "revoked" {
        Some("kid_revoked")
    } else if !commit::is_signed_by(&commit.to_json(), &key) {
        Some("invalid_signature")
    } else if txn.settings.frozen_at.is_some() {
        Some("frozen")
    } else if chain.is_some_and(|chain| chain.status(txn.now) == DelegationStatus::Revoked) {
        Some("delegation_revoked")
    } else {
        None
    })
}

/// Spends the commit that `gate_ref` names, so that the new commit can reuse its decision.
fn spend_gate_ref(
    txn: &mut Txn<'_>,
    id: &CommitId,
    agent: &AgentName,
    asked: &IssueCommit,
) -> Result<Commit, Error> {
    let refuse = |code, why: &str| {
        Problem::new(403, code, format!("gate_ref: {why}")).with("field", "gate_ref")
    };
    let earlier = load_commit(txn, id)?.filter(|commit| commit.issued_by.as_ref() == Some(agent));
    let earlier =
        earlier.ok_or_else(|| refuse("invalid_gate_ref", "this caller has no such commit"))?;
    let verdict = earlier.judge(&VerifyCommit::default(), revocation_reason(txn, &earlier)?);
    if earlier.spent_at.is_some() {
        Err(refuse("gate_already_consumed", "it has been spent").into())
    } else if !verdict.valid {
        Err(refuse("invalid_gate_ref", &verdict.reasons.join(", ")).into())
    } else if !earlier.is_for(asked) {
        Err(refuse("gate_action_mismatch", "it is for another action").into())
    } else {
        let spent = earlier.spent(txn.now);
        save_commit(txn, EventKind::CommitSpent, &spent)?;
        Ok(spent)
    }
}
