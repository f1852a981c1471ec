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

use super::running::ask;
use crate::caller::Permitted;
use crate::deciding::Asked;
use crate::evidence::KeyFor;
use crate::store::Lookup;
use crate::work::Work;
use crate::{Error, Perform, Unavailable, random};

/// It is one transaction, so a `gate_ref` or a budget is spent only if the commit is issued.
impl Perform for IssueCommit {
    fn perform(self, caller: &Permitted<'_>) -> Result<IssuedCommit, Error> {
        let (action, agent) = (self.to_action().map_err(Problem::into_error)?, caller.agent()?);
        let names = (CommitId::new(random::bytes()?), Digest(random::bytes()?));
        caller.write(|work| {
            let chain =
                self.delegation_id.as_ref().map(|id| work.held_chain(id, agent)).transpose();
            let chain = chain.map_err(|error| match error {
                Error::Refused(refusal) => {
                    Problem::new(403, "delegation_invalid", refusal.reason).into()
                }
                error => error,
            })?;
            self.require_standing(agent, chain.as_ref())?;
            let earlier =
                self.gate_ref.as_ref().map(|id| work.exchange(id, agent, &self)).transpose()?;
            let trust = work.objection_to_parties(&self)?;
            let request = match earlier.as_ref().and_then(|earlier| earlier.request_id.as_ref()) {
                Some(decided) => work.load(Lookup::Id(decided))?,
                None => decide(caller, work, &action, &self, trust.as_ref())?,
            };
            let request = caller.view(work, &request)?;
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
                .map(|id| work.store.delegation(id))
                .transpose()?
                .flatten();
            let deadline = earlier
                .map(|earlier| earlier.expires_at)
                .or(drawn_on.map(|delegation| delegation.limits().expires_at));
            let commit = Commit::issue(
                self,
                &request,
                names,
                &work.signing_key(KeyFor::Commit),
                (work.now, deadline),
            )?;
            work.save_commit(EventKind::CommitIssued, &commit)?;
            Ok(IssuedCommit { decision: commit.decision, commit, request: Some(request), trust })
        })
    }
}

/// Asks the one gate. What it approves is consumed at once, since issuing the commit is the whole run.
fn decide(
    caller: &Permitted<'_>,
    work: &mut Work<'_>,
    action: &Action,
    asked: &IssueCommit,
    objection: Option<&TrustDecision>,
) -> Result<Request, Error> {
    let why = objection.map(|found| format!("{} falls short in the registry", found.entity_id));
    let wishes = RequestOptions {
        requirements: work
            .policy()?
            .ok()
            .zip(why)
            .map(|(policy, why)| policy.overseers(&why))
            .into_iter()
            .collect(),
        delegation: asked.delegation_id.clone(),
        handshake: asked.handshake_id.clone(),
        ..RequestOptions::default()
    };
    let Asked { mut request, facts, .. } = ask(caller, work, action, None, wishes)?;
    // No approver can widen what another agent has lent its name to.
    if let Some(miss) = facts
        .cover
        .misses
        .first()
        .filter(|_| request.wishes().delegation.is_some() && facts.cover.draw.is_none())
    {
        return Err(Problem::new(403, "delegation_scope_denied", miss).into());
    }
    if request.status() == Status::Approved {
        let (key, lease) = (request.action_key(), random::secret()?);
        work.consume(&mut request, key, &lease, &facts)?;
        work.settle(&mut request, |request, now| {
            request.report(&lease, Outcome::Succeeded, None, now)
        })?;
    }
    Ok(work.save(&mut request).map(|()| request)?)
}

impl Perform for VerifyCommit {
    fn perform(self, caller: &Permitted<'_>) -> Result<CommitVerdict, Error> {
        let judge = |work: &mut Work<'_>| {
            let Some(commit) =
                self.commit_id.parse().ok().map(|id| work.commit(&id)).transpose()?.flatten()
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
            let verdict = commit.judge(&self, work.objection_to(&commit)?);
            Ok((Some(commit), verdict))
        };
        if !self.spend {
            return caller.read(judge).map(|(_, verdict)| verdict);
        }
        if self.action_type.is_none() {
            return Err(InputError::new("action_type: to spend a commit, say on what").into());
        }
        caller.write(|work| {
            let (commit, verdict) = judge(work)?;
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
                work.save_commit(EventKind::CommitSpent, &commit.spent(work.now))?;
            }
            Ok(verdict)
        })
    }
}

impl Perform for GetCommit {
    fn perform(self, caller: &Permitted<'_>) -> Result<FoundCommit, Error> {
        caller.read(|work| {
            let commit = own_or(caller, Some(Permission::Audit), work, &self.commit_id)?;
            Ok(FoundCommit {
                revocation: commit.revocation(&work.signing_key(KeyFor::Revoker)),
                commit,
            })
        })
    }
}

impl Perform for RevokeCommit {
    fn perform(self, caller: &Permitted<'_>) -> Result<RevokedCommit, Error> {
        caller.write(|work| {
            let mut commit = own_or(caller, Some(Permission::Admin), work, &self.commit_id)?;
            commit.revoke(self.reason, work.now)?;
            work.save_commit(EventKind::CommitRevoked, &commit)?;
            let revocation = commit.revocation(&work.signing_key(KeyFor::Revoker));
            Ok(RevokedCommit {
                commit_id: self.commit_id,
                status: commit.status,
                revoked_at: work.now,
                revocation,
            })
        })
    }
}

impl Perform for BindReceipt {
    fn perform(self, caller: &Permitted<'_>) -> Result<FulfilledCommit, Error> {
        caller.write(|work| {
            let mut commit = own_or(caller, None, work, &self.commit_id)?;
            commit.require_unfulfilled()?;
            let run = self
                .receipt_id
                .parse()
                .ok()
                .map(|id| work.store.request(Lookup::Id(&id)))
                .transpose()?
                .flatten();
            let account = self
                .receipt_id
                .parse()
                .ok()
                .map(|id| work.store.behaviour(&id))
                .transpose()?
                .flatten();
            match (run.filter(|run| commit.is_of(&run.action().agent)), account) {
                (Some(run), _) => commit.fulfil(&work.view(&run)?, work.now)?,
                (_, Some(account)) => commit.fulfil_by_account(&account, work.now)?,
                _ => return Err(missing("receipt").with("field", "receipt_id").into()),
            }
            let receipt_id = commit.receipt_id.clone().unwrap_or_default();
            if work.store.fulfils_a_commit(&receipt_id)? {
                return Err(Problem::new(
                    409,
                    "receipt_already_bound",
                    "that receipt fulfils another commit",
                )
                .into());
            }
            work.save_commit(EventKind::CommitFulfilled, &commit)?;
            Ok(FulfilledCommit { commit_id: self.commit_id, status: commit.status, receipt_id })
        })
    }
}

impl Perform for GetCommitKeys {
    fn perform(self, caller: &Permitted<'_>) -> Result<CommitKeys, Error> {
        let listed = |(key, status): (PublicKey, &str)| CommitKey {
            kid: key.id(),
            algorithm: "Ed25519".to_owned(),
            public_key_base64: key.to_raw_base64().unwrap_or_default(),
            status: status.to_owned(),
        };
        caller.read(|work| Ok(CommitKeys { keys: work.commit_keys().map(listed).collect() }))
    }
}

/// A commit of the caller's or, with `permission`, any.
fn own_or(
    caller: &Permitted<'_>,
    permission: Option<Permission>,
    work: &mut Work<'_>,
    id: &CommitId,
) -> Result<Commit, Error> {
    let commit = work
        .commit(id)?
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

impl Work<'_> {
    fn commit(&mut self, id: &CommitId) -> Result<Option<Commit>, Unavailable> {
        Ok(self.store.issued_commit(id)?.map(|commit| commit.as_of(self.now)))
    }

    /// Revokes every commit that could yet be spent.
    pub(crate) fn revoke_all_commits(&mut self, reason: &Remark) -> Result<(), Unavailable> {
        for mut commit in self.store.unexpired_commits(self.now)? {
            if !commit.is_erased() && commit.revoke(reason.clone(), self.now).is_ok() {
                self.save_commit(EventKind::CommitRevoked, &commit)?;
            }
        }
        Ok(())
    }

    fn save_commit(&mut self, kind: EventKind, commit: &Commit) -> Result<(), Unavailable> {
        let details = object! {
            "commit": &commit.commit_id,
            "commit_hash": &commit.digest(),
            "decided_by": commit.request_id.as_ref(),
            "decision": commit.decision.to_string(),
        };
        self.record(kind, details.with_some("receipt", commit.receipt_id.as_ref()))?;
        self.store.put_commit(commit)
    }

    /// What has happened at the gate, since `commit` was issued, that undoes it.
    fn objection_to(&mut self, commit: &Commit) -> Result<Option<&'static str>, Unavailable> {
        let chain =
            commit.delegation_id.as_ref().map(|id| self.store.chain(id)).transpose()?.flatten();
        Ok(match self.commit_keys().find(|(key, _)| key.id() == commit.kid) {
            _ if commit.is_erased() => Some("erased"),
            None => Some("unknown_kid"),
            Some((_, "revoked")) => Some("kid_revoked"),
            Some((key, _)) if !commit::is_signed_by(&commit.to_json(), &key) => {
                Some("invalid_signature")
            }
            _ if self.settings.frozen_at.is_some() => Some("frozen"),
            _ => chain
                .filter(|chain| chain.status(self.now) == DelegationStatus::Revoked)
                .map(|_| "delegation_revoked"),
        })
    }

    /// Spends the commit `id`, which `agent` gives up for a new one with the same decision.
    fn exchange(
        &mut self,
        id: &CommitId,
        agent: &AgentName,
        asked: &IssueCommit,
    ) -> Result<Commit, Error> {
        let refuse = |code, why: &str| {
            Problem::new(403, code, format!("gate_ref: {why}")).with("field", "gate_ref")
        };
        let earlier = self.commit(id)?.filter(|commit| commit.issued_by.as_ref() == Some(agent));
        let earlier =
            earlier.ok_or_else(|| refuse("invalid_gate_ref", "this caller has no such commit"))?;
        let verdict = earlier.judge(&VerifyCommit::default(), self.objection_to(&earlier)?);
        if earlier.spent_at.is_some() {
            Err(refuse("gate_already_consumed", "it has been spent").into())
        } else if !verdict.valid {
            Err(refuse("invalid_gate_ref", &verdict.reasons.join(", ")).into())
        } else if !earlier.is_for(asked) {
            Err(refuse("gate_action_mismatch", "it is for another action").into())
        } else {
            let spent = earlier.spent(self.now);
            Ok(self.save_commit(EventKind::CommitSpent, &spent).map(|()| spent)?)
        }
    }
}
