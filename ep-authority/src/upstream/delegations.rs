//! Upstream's routes for creating and verifying a delegation.

use ep_core::api::{
    CreateDelegation, Delegate, DelegationRecord, DelegationVerdict, Permission, Problem,
    VerifyDelegation,
};
use ep_core::base::grant::Currency;
use ep_core::base::json::{Exact, Object};
use ep_core::base::visible::Quoted;
use ep_core::delegation::{Bounds, DelegationChain, DelegationView};
use ep_core::{Json, Timestamp};

use crate::caller::Permitted;
use crate::delegation::lifecycle::delegation_view;
use crate::{Error, Perform};

/// The members of `constraints` that the gate can enforce. Any other is refused.
const CONSTRAINTS: [&str; 7] =
    ["amount_arg", "assume_currency", "budget", "commands", "currency_arg", "uses", "when"];

impl Perform for CreateDelegation {
    fn perform(self, caller: &Permitted) -> Result<DelegationRecord, Error> {
        let field_error = |status, code, field, why: &str| {
            Problem::new(status, code, format!("{field}: {why}")).with("field", field)
        };
        if let Some(principal) = &self.principal_id
            && caller.agent().ok() != Some(principal)
        {
            return Err(field_error(
                403,
                "not_authorized",
                "principal_id",
                &format!(
                    "it must be the caller, {}, or left out. A person delegates by signing a grant",
                    caller.agent()?
                ),
            )
            .into());
        }
        if self.scope.is_empty() {
            return Err(
                field_error(400, "invalid_scope", "scope", "it needs at least one name").into()
            );
        }
        let constraints = Object::from_iter(
            self.constraints.into_iter().flatten().map(|(name, value)| (name, value.0)),
        );
        if let Some((name, _)) = constraints.iter().find(|(name, _)| !CONSTRAINTS.contains(name)) {
            let why = format!(
                "{:.100} cannot be enforced; these can: {}",
                Quoted(name).to_string(),
                CONSTRAINTS.join(", ")
            );
            return Err(field_error(400, "invalid_constraints", "constraints", &why).into());
        }
        // Parse each constraint alone first, so that an error can name it.
        for (name, value) in constraints.iter() {
            let read = Json::from(Object::default().with(name, value.clone())).to_typed::<Bounds>();
            read.map_err(|error| {
                field_error(400, "invalid_constraints", "constraints", &format!("{name}: {error}"))
            })?;
        }
        let bounds: Bounds = Json::from(constraints).to_typed()?;
        let has_money = self.max_value_usd.or(bounds.budget).is_some();
        let bounds = Bounds {
            scope: self.scope,
            expires_at: self.expires_at,
            cap: self.max_value_usd,
            currency: has_money.then(Currency::usd),
            // Upstream's amounts are dollars unless they say otherwise.
            assume_currency: bounds
                .assume_currency
                .or((has_money && self.parent_id.is_none()).then_some(true)),
            ..bounds
        };
        let created =
            Delegate::new(self.agent_entity_id, bounds).parent(self.parent_id).perform(caller)?;
        Ok(to_record(created))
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
            let Some(chain) = txn.store.chain(&id)? else { return Ok(not_found) };
            let may_see_limits = caller.may_access_delegation(Permission::Audit, &chain);
            let checked = check_delegation(&self, &chain, may_see_limits, txn.now);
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
            let record = to_record(delegation_view(txn, &chain));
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

/// A delegation in upstream's shape.
fn to_record(view: DelegationView) -> DelegationRecord {
    let in_dollars = view.limits.money.as_ref().filter(|money| money.currency == Currency::usd());
    DelegationRecord {
        delegation_id: view.id.to_string(),
        status: view.status.to_string(),
        principal_id: view
            .made_by
            .map(|agent| agent.to_string())
            .or(view.signed_by.first().map(ToString::to_string)),
        agent_entity_id: Some(view.agent),
        max_value_usd: in_dollars.and_then(|money| money.cap).map(|cap| Exact(cap.to_number())),
        expires_at: Some(view.limits.expires_at),
        constraints: Json::from_serialize(&view.limits)
            .ok()
            .map(|limits| Exact(limits.without(&["scope", "expires_at"]))),
        scope: Some(view.limits.scope),
        revoked_at: view.revoked_at,
        created_at: Some(view.created_at),
    }
}
