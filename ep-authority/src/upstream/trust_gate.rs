//! Upstream's trust gate: checks an entity's record, a delegation and a handshake in one call.
//!
//! If they all pass, it also asks for a commit, where the type of action has one.

use ep_core::api::{IssueCommit, Problem, TrustDecision, TrustGate, VerifyDelegation};
use ep_core::commit::CommitDecision;
use ep_core::gate::RequestOptions;
use ep_core::policy::Finding;
use ep_core::reputation::{Advice, Purpose};
use ep_core::{AgentName, DelegationId, HandshakeId};

use crate::caller::Permitted;
use crate::delegation::lookup::load_held_chain;
use crate::gate::decide::run_policy;
use crate::gate::prepare::prepare_request;
use crate::handshake::check_handshake;
use crate::policy::current::readable_policy;
use crate::registry::score::evaluate_entity;
use crate::txn::Txn;
use crate::{Error, Perform};

impl Perform for TrustGate {
    fn perform(self, caller: &Permitted) -> Result<TrustDecision, Error> {
        let policy = self.policy_used()?;
        let mut decision = caller.read(|txn| {
            Ok(evaluate_entity(
                txn,
                &self.entity_id,
                policy.to_string(),
                &policy.policy(),
                Purpose::Gate,
            )?)
        })?;
        decision.action = Some(self.action.clone());
        if policy != self.policy.unwrap_or_default() {
            decision.warnings.push("high_value: above 10,000 USD, the policy is strict".to_owned());
        }

        let agent = caller.agent().ok();
        let entity = decision.entity_id.clone();
        let mut is_delegated = false;
        if let Some(id) = &self.delegation_id {
            let checked = check_delegation(caller, id, &self, &entity)?;
            let holder = match checked {
                DelegationCheck::HeldBy(holder) => Some(holder),
                DelegationCheck::Failed(why) => {
                    let detail = format!("the delegation does not serve: {why}");
                    decision.add_failure(Advice::Deny, "delegation", &detail);
                    None
                }
            };
            is_delegated = holder.as_ref() == agent;
            decision.delegation_verified = Some(holder.is_some());
        }
        if let Some(id) = self.handshake_id.clone() {
            let asked = self.clone();
            let entity = entity.clone();
            let problem = caller.write(move |txn, caller| {
                handshake_problem(txn, &id, &asked, caller.agent().ok(), &entity)
            })?;
            decision.handshake_verified = Some(problem.is_none());
            if let Some(why) = problem {
                decision.add_failure(Advice::Deny, "handshake", &why);
            }
        }
        if let Some(agent) = agent
            && decision.decision != Advice::Deny
            && IssueCommit::is_for_type(self.action.as_str())
        {
            let asked = commit_request(caller, self, agent, &entity, is_delegated)?;
            if decision.decision == Advice::Allow {
                issue_commit(caller, asked, &mut decision)?;
            } else if let Some(rule) = denying_rule(caller, &asked)? {
                decision.add_failure(Advice::Deny, "commit", &rule.to_string());
            }
        }
        Ok(decision)
    }
}

/// The result of checking the delegation that a call names.
enum DelegationCheck {
    /// The delegation covers the action, and this agent holds it.
    HeldBy(AgentName),
    /// Why the delegation cannot be used.
    Failed(String),
}

/// Checks that the caller or else `entity` holds the delegation, and that it covers the action.
fn check_delegation(
    caller: &Permitted,
    id: &DelegationId,
    asked: &TrustGate,
    entity: &AgentName,
) -> Result<DelegationCheck, Error> {
    let Ok(agent) = caller.agent() else {
        return Ok(DelegationCheck::Failed(
            "only an agent of this gate can present one".to_owned(),
        ));
    };
    let holder =
        if caller.read(|txn| Ok(txn.store.is_held_by(id, agent)?))? { agent } else { entity };
    let query = VerifyDelegation::new(id.to_string())
        .action_type(Some(asked.action.clone()))
        .agent_entity_id(Some(holder.clone()))
        .value_usd(asked.value_usd);
    Ok(match query.perform(caller)?.reason {
        None => DelegationCheck::HeldBy(holder.clone()),
        Some(why) => DelegationCheck::Failed(why),
    })
}

/// Builds the request for a commit. It is in `entity`'s name only if the caller is that entity or
/// its delegate. Otherwise it is in the caller's name, and `entity` is the default counterparty.
fn commit_request(
    caller: &Permitted,
    asked: TrustGate,
    agent: &AgentName,
    entity: &AgentName,
    is_delegated: bool,
) -> Result<IssueCommit, Error> {
    let delegation_id = if is_delegated { asked.delegation_id } else { None };
    let chain = match &delegation_id {
        Some(id) => Some(caller.read(|txn| load_held_chain(txn, id, agent))?),
        None => None,
    };
    let is_own = entity == agent || chain.is_some_and(|chain| chain.comes_from(entity));
    let in_name_of = if is_own { entity } else { agent };
    let default_counterparty = if is_own { None } else { Some(entity.clone()) };
    Ok(IssueCommit::new(asked.action.as_str(), in_name_of.clone())
        .principal_id(asked.principal_id)
        .counterparty_entity_id(asked.counterparty_entity_id.or(default_counterparty))
        .delegation_id(delegation_id)
        .scope(asked.scope)
        .max_value_usd(asked.value_usd)
        .context(asked.context)
        .handshake_id(asked.handshake_id))
}

/// Issues the commit, and adds the result to `decision`. The gate's own policy still applies,
/// however good the entity's record is.
fn issue_commit(
    caller: &Permitted,
    asked: IssueCommit,
    decision: &mut TrustDecision,
) -> Result<(), Error> {
    let issued = match asked.perform(caller) {
        Ok(issued) => issued,
        Err(error @ (Error::Refused(_) | Error::Api(Problem { status: 403, .. }))) => {
            decision.add_failure(Advice::Deny, "commit", &format!("no commit was issued: {error}"));
            return Ok(());
        }
        Err(error) => return Err(error),
    };
    let why = issued.request.map(|request| request.to_string()).unwrap_or_default();
    match issued.decision {
        CommitDecision::Allow => decision.commit_ref = Some(issued.commit.commit_id),
        CommitDecision::Review => decision.add_failure(Advice::Review, "commit", &why),
        CommitDecision::Deny => decision.add_failure(Advice::Deny, "commit", &why),
    }
    Ok(())
}

/// The rule of the gate's policy that denies the commit, if there is one. A review asks for no
/// commit, and must not hide that the action is denied whatever the review finds.
fn denying_rule(caller: &Permitted, asked: &IssueCommit) -> Result<Option<Finding>, Error> {
    let action = asked.to_action().map_err(Problem::into_error)?;
    let (mut write, action) = prepare_request(caller, action, None, &RequestOptions::default())?;
    write.run(move |txn, caller| {
        let policy = readable_policy(txn)?;
        let agent = caller.agent()?;
        let bound = txn.offload.bind(&txn.shared.key, &action, agent, Some(&policy), txn.now)?;
        Ok(run_policy(txn, &policy, &bound)?.findings.into_iter().find(Finding::denies))
    })
}

/// Why the handshake `id` cannot be used for what was `asked`, or `None` if it can.
fn handshake_problem(
    txn: &mut Txn<'_>,
    id: &HandshakeId,
    asked: &TrustGate,
    agent: Option<&AgentName>,
    entity: &AgentName,
) -> Result<Option<String>, Error> {
    let handshake = txn.store.handshake(id)?.filter(|handshake| {
        [agent, Some(entity)]
            .into_iter()
            .all(|name| handshake.parties().any(|party| Some(party) == name))
    });
    let Some(view) = handshake.map(|handshake| handshake.view(txn.now)) else {
        return Ok(Some("the caller and the entity have no such handshake".to_owned()));
    };
    let references =
        [(&asked.resource_ref, &view.resource_ref), (&asked.intent_ref, &view.intent_ref)];
    let is_the_same = references
        .iter()
        .all(|(given, bound)| given.as_ref().map(|text| text.as_str()) == bound.as_deref());
    if view.action_type.as_ref() != Some(&asked.action) || !is_the_same {
        return Ok(Some("the handshake is for another action, resource or intent".to_owned()));
    }
    let policy = readable_policy(txn)?;
    Ok(check_handshake(txn, id, &policy)?.err())
}
