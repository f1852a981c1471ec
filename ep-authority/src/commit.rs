//! Issuing, verifying and ending commits.

use ep_core::api::{
    BindReceipt, CommitKey, CommitKeys, CommitVerdict, FoundCommit, FulfilledCommit, GetCommit,
    GetCommitKeys, IssueCommit, IssuedCommit, Permission, Problem, RevokeCommit, RevokedCommit,
    TrustDecision, VerifyCommit,
};
use ep_core::base::action::Parameters;
use ep_core::base::keys::PublicKey;
use ep_core::commit::{Commit, CommitStatus};
use ep_core::delegation::DelegationStatus;
use ep_core::evidence::commit;
use ep_core::gate::{Outcome, Request, RequestOptions, Status};
use ep_core::ledger::EventKind;
use ep_core::reputation::registry::missing;
use ep_core::{Action, AgentName, Code, CommitId, Digest, InputError, Remark, object};

use crate::base::random;
use crate::base::signing_keys::KeyFor;
use crate::caller::Permitted;
use crate::delegation::lookup::load_held_chain;
use crate::gate::decide::{Decided, ask_as_agent, consume};
use crate::gate::run::settle;
use crate::pins::commit_keys;
use crate::policy::current::current_policy;
use crate::registry::score::objection_to_parties;
use crate::store::Lookup;
use crate::txn::Txn;
use crate::{Error, Perform, Unavailable};

/// It is one transaction, so a `gate_ref` or a budget is spent only if the commit is issued.
impl Perform for IssueCommit {
    fn perform(self, caller: &Permitted) -> Result<IssuedCommit, Error> {
        let action = self.to_action().map_err(Problem::into_error)?;
        let names = (CommitId::new(random::bytes()?), Digest(random::bytes()?));
        caller.write(move |txn, caller| {
            let agent = caller.agent()?;
            let chain =
                self.delegation_id.as_ref().map(|id| load_held_chain(txn, id, agent)).transpose();
            let chain = chain.map_err(|error| match error {
                Error::Refused(refusal) => {
                    Problem::new(403, "delegation_invalid", refusal.reason).into()
                }
                error => error,
            })?;
            self.require_standing(agent, chain.as_ref())?;
            let earlier =
                self.gate_ref.as_ref().map(|id| exchange_commit(txn, id, agent, &self)).transpose()?;
            let trust = objection_to_parties(txn, &self)?;
            let request = match earlier.as_ref().and_then(|earlier| earlier.request_id.as_ref()) {
                Some(decided) => txn.load(Lookup::Id(decided))?,
                None => decide(caller, txn, &action, &self, trust.as_ref())?,
            };
            let request = caller.view(txn, &request)?;
            if trust.is_some() && earlier.is_some() && request.approvals.is_empty() {
                let detail = "gate_ref: nobody signed it, and a party falls short in the registry. Ask without it";
                return Err(Problem::new(403, "invalid_gate_ref", detail).with("field", "gate_ref").into());
            }
            if request.parameters.as_ref().is_some_and(Parameters::has_secrets) {
                return Err(InputError::new(
                    "the policy makes a part of this secret, and a commit shows all of it",
                )
                .into());
            }
            let drawn_on = request
                .delegation
                .as_ref()
                .map(|id| txn.store.delegation(id))
                .transpose()?
                .flatten();
            let deadline = earlier
                .map(|earlier| earlier.expires_at)
                .or(drawn_on.map(|delegation| delegation.limits().expires_at));
            let commit = Commit::issue(
                self,
                &request,
                names,
                &txn.signing_key(KeyFor::Commit),
                (txn.now, deadline),
            )?;
            save_commit(txn, EventKind::CommitIssued, &commit)?;
            Ok(IssuedCommit { decision: commit.decision, commit, request: Some(request), trust })
        })
    }
}

/// Asks the one gate. What it approves is consumed at once, since issuing the commit is the whole run.
fn decide(
    caller: &Permitted,
    txn: &mut Txn<'_>,
    action: &Action,
    asked: &IssueCommit,
    objection: Option<&TrustDecision>,
) -> Result<Request, Error> {
    let why = objection.map(|found| format!("{} falls short in the registry", found.entity_id));
    let wishes = RequestOptions {
        requirements: current_policy(txn)?
            .ok()
            .zip(why)
            .map(|(policy, why)| policy.overseers(&why))
            .into_iter()
            .collect(),
        delegation: asked.delegation_id.clone(),
        handshake: asked.handshake_id.clone(),
        ..RequestOptions::default()
    };
    let Decided { mut request, inputs, .. } = ask_as_agent(caller, txn, action, None, wishes)?;
    // No approver can widen what another agent has lent its name to.
    if let Some(miss) = inputs
        .cover
        .misses
        .first()
        .filter(|_| request.wishes().delegation.is_some() && inputs.cover.draw.is_none())
    {
        return Err(Problem::new(403, "delegation_scope_denied", miss).into());
    }
    if request.status() == Status::Approved {
        let (key, lease) = (request.action_key(), random::secret()?);
        consume(txn, &mut request, key, &lease, &inputs)?;
        settle(txn, &mut request, |request, now| {
            request.report(&lease, Outcome::Succeeded, None, now)
        })?;
    }
    Ok(txn.save(&mut request).map(|()| request)?)
}

impl Perform for VerifyCommit {
    fn perform(self, caller: &Permitted) -> Result<CommitVerdict, Error> {
        if self.spend && self.action_type.is_none() {
            return Err(InputError::new("action_type: to spend a commit, say on what").into());
        }
        let spend = self.spend;
        let judge = move |txn: &mut Txn<'_>| {
            let Some(commit) =
                self.commit_id.parse().ok().map(|id| load_commit(txn, &id)).transpose()?.flatten()
            else {
                let (status, reasons) = (CommitStatus::NotFound, vec!["not_found".to_owned()]);
                return Ok((
                    None,
                    CommitVerdict {
                        valid: false,
                        status,
                        decision: None,
                        expires_at: None,
                        reasons,
                    },
                ));
            };
            let verdict = commit.judge(&self, revocation_reason(txn, &commit)?);
            Ok((Some(commit), verdict))
        };
        if !spend {
            return caller.read(judge).map(|(_, verdict)| verdict);
        }
        caller.write(move |txn, caller| {
            let (commit, verdict) = judge(txn)?;
            if let Some(commit) = commit.filter(|_| verdict.valid) {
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

impl Perform for GetCommit {
    fn perform(self, caller: &Permitted) -> Result<FoundCommit, Error> {
        caller.read(|txn| {
            let commit = own_or(caller, Some(Permission::Audit), txn, &self.commit_id)?;
            Ok(FoundCommit {
                revocation: commit.revocation(&txn.signing_key(KeyFor::Revoker)),
                commit,
            })
        })
    }
}

impl Perform for RevokeCommit {
    fn perform(self, caller: &Permitted) -> Result<RevokedCommit, Error> {
        caller.write(move |txn, caller| {
            let mut commit = own_or(caller, Some(Permission::Admin), txn, &self.commit_id)?;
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
            let mut commit = own_or(caller, None, txn, &self.commit_id)?;
            commit.require_unfulfilled()?;
            let run = self
                .receipt_id
                .parse()
                .ok()
                .map(|id| txn.store.request(Lookup::Id(&id)))
                .transpose()?
                .flatten();
            let account = self
                .receipt_id
                .parse()
                .ok()
                .map(|id| txn.store.behaviour(&id))
                .transpose()?
                .flatten();
            match (run.filter(|run| commit.is_of(&run.action().agent)), account) {
                (Some(run), _) => commit.fulfil(&txn.view(&run)?, txn.now)?,
                (_, Some(account)) => commit.fulfil_by_account(&account, txn.now)?,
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

/// A commit of the caller's or, with `permission`, any.
fn own_or(
    caller: &Permitted,
    permission: Option<Permission>,
    txn: &mut Txn<'_>,
    id: &CommitId,
) -> Result<Commit, Error> {
    let commit = load_commit(txn, id)?
        .ok_or_else(|| Problem::new(404, "commit_not_found", "there is no such commit"))?;
    if permission.is_some_and(|permission| caller.holds(permission))
        || caller.agent().is_ok_and(|agent| commit.is_of(agent))
    {
        if commit.is_erased() {
            return Err(Code::Erased.because(format!("{id} was erased")).into());
        }
        return Ok(commit);
    }
    Err(Problem::new(403, "not_authorized", "the commit is not this caller's").into())
}

fn load_commit(txn: &mut Txn<'_>, id: &CommitId) -> Result<Option<Commit>, Unavailable> {
    Ok(txn.store.issued_commit(id)?.map(|commit| commit.as_of(txn.now)))
}

/// Revokes every commit that could yet be spent.
pub(crate) fn revoke_all_commits(txn: &mut Txn<'_>, reason: &Remark) -> Result<(), Unavailable> {
    for mut commit in txn.store.unexpired_commits(txn.now)? {
        if !commit.is_erased() && commit.revoke(reason.clone(), txn.now).is_ok() {
            save_commit(txn, EventKind::CommitRevoked, &commit)?;
        }
    }
    Ok(())
}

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

/// What has happened at the gate, since `commit` was issued, that undoes it.
fn revocation_reason(
    txn: &mut Txn<'_>,
    commit: &Commit,
) -> Result<Option<&'static str>, Unavailable> {
    let chain = commit.delegation_id.as_ref().map(|id| txn.store.chain(id)).transpose()?.flatten();
    Ok(match commit_keys(txn).find(|(key, _)| key.id() == commit.kid) {
        _ if commit.is_erased() => Some("erased"),
        None => Some("unknown_kid"),
        Some((_, "revoked")) => Some("kid_revoked"),
        Some((key, _)) if !commit::is_signed_by(&commit.to_json(), &key) => {
            Some("invalid_signature")
        }
        _ if txn.settings.frozen_at.is_some() => Some("frozen"),
        _ => chain
            .filter(|chain| chain.status(txn.now) == DelegationStatus::Revoked)
            .map(|_| "delegation_revoked"),
    })
}

/// Spends the commit `id`, which `agent` gives up for a new one with the same decision.
fn exchange_commit(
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
        Ok(save_commit(txn, EventKind::CommitSpent, &spent).map(|()| spent)?)
    }
}
