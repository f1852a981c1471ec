//! Upstream's routes for creating and verifying a delegation.

use ep_core::api::{
    CreateDelegation, Delegate, DelegationRecord, DelegationVerdict, Permission, Problem,
    VerifyDelegation,
};
use ep_core::base::grant::{Currency, Grant};
use ep_core::delegation::DelegationChain;
use ep_core::gate::Status;
use ep_core::{DelegationId, Timestamp};

use crate::caller::Permitted;
use crate::delegation::view::delegation_view;
use crate::store::Lookup;
use crate::txn::Txn;
use crate::{Error, Perform};

impl Perform for CreateDelegation {
    fn perform(self, caller: &Permitted) -> Result<DelegationRecord, Error> {
        let own = caller.agent()?;
        if self.principal_id.as_ref().is_some_and(|principal| principal != own) {
            let detail = format!(
                "principal_id: it must be the caller, {own}, or left out. A person delegates by \
                 signing a grant"
            );
            return Err(Problem::new(403, "not_authorized", detail)
                .with("field", "principal_id")
                .into());
        }
        let bounds = self.bounds()?;
        Ok(Delegate::new(self.agent_entity_id, bounds)
            .parent(self.parent_id)
            .perform(caller)?
            .into())
    }
}

impl Perform for VerifyDelegation {
    fn perform(self, caller: &Permitted) -> Result<DelegationVerdict, Error> {
        let not_found = DelegationVerdict {
            delegation_id: format!("{:.100}", self.delegation_id),
            valid: false,
            status: "not_found".to_owned(),
            action_permitted: self.action_type.as_ref().map(|_| false),
            reason: Some("there is no such delegation".to_owned()),
            principal_id: None,
            agent_entity_id: None,
            scope: None,
            max_value_usd: None,
            expires_at: None,
        };
        caller.read(|txn| {
            let Ok(id) = self.delegation_id.parse() else { return Ok(not_found) };
            let Some(chain) = txn.store.chain(&id)? else {
                let Some(status) = status_of_own_proposal(txn, caller, &id)? else {
                    return Ok(not_found);
                };
                let reason = Some(format!("it is only a proposal, whose status is {status}"));
                return Ok(DelegationVerdict { status: status.to_string(), reason, ..not_found });
            };
            let may_see_limits = caller.may_access_delegation(Permission::Audit, &chain);
            let view = delegation_view(txn, chain.clone())?;
            let checked =
                check_delegation(&self, &chain, may_see_limits, txn.now).and_then(|()| match view
                    .blocked_by()
                {
                    Some(obstacle) if may_see_limits => Err(obstacle.reason.clone()),
                    Some(_) => Err("it cannot be used for now".to_owned()),
                    None => Ok(()),
                });
            let verdict = DelegationVerdict {
                valid: checked.is_ok(),
                status: chain.status(txn.now).to_string(),
                action_permitted: self.action_type.as_ref().map(|_| checked.is_ok()),
                reason: checked.err(),
                ..not_found
            };
            if !may_see_limits {
                return Ok(verdict);
            }
            let record = DelegationRecord::from(view);
            Ok(DelegationVerdict {
                principal_id: record.principal_id,
                agent_entity_id: record.agent_entity_id,
                scope: record.scope,
                max_value_usd: record.max_value_usd,
                expires_at: record.expires_at,
                ..verdict
            })
        })
    }
}

/// Checks that `chain` covers what was `asked`, or says why not. Without `may_see_limits`, the
/// reason says which check failed but does not reveal the limit.
fn check_delegation(
    asked: &VerifyDelegation,
    chain: &DelegationChain,
    may_see_limits: bool,
    now: Timestamp,
) -> Result<(), String> {
    let redact_to =
        |general: &'static str| move |why| if may_see_limits { why } else { general.to_owned() };
    match &asked.agent_entity_id {
        None if !may_see_limits => return Err("say who presents it, as agent_entity_id".to_owned()),
        Some(agent) if chain.require_holder(agent).is_err() => {
            return Err("another agent holds it".to_owned());
        }
        _ => {}
    }
    chain.require_live(now).map_err(redact_to("it has ended"))?;
    let limits = chain.leaf().limits();
    if let Some(action) = asked.action_type.as_ref().filter(|action| !limits.covers(action)) {
        return Err(format!("{action} is not in its scope"));
    }
    match (asked.value_usd, &limits.money) {
        (Some(_), Some(money)) if money.currency != Currency::usd() => {
            Err("its limits are not in USD".to_owned())
        }
        (Some(amount), _) => chain
            .require_within_budget(amount)
            .map_err(redact_to("the amount is beyond its limits")),
        (None, _) => Ok(()),
    }
}

/// The status of the request that would create the delegation `id`, if the caller proposed it.
fn status_of_own_proposal(
    txn: &mut Txn<'_>,
    caller: &Permitted,
    id: &DelegationId,
) -> Result<Option<Status>, Error> {
    let Some(mut request) = txn.store.request_state(Lookup::Id(&id.proposal()))? else {
        return Ok(None);
    };
    request.advance(txn.now);
    let is_grant = request.action().name.as_str() == Grant::ACTION;
    Ok((is_grant && caller.is_initiator_of(&request)).then(|| request.status()))
}
