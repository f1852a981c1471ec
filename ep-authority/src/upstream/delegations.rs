//! Upstream's two routes for delegations.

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

const CONSTRAINTS: [&str; 7] =
    ["amount_arg", "assume_currency", "budget", "commands", "currency_arg", "uses", "when"];

impl Perform for CreateDelegation {
    fn perform(self, caller: &Permitted) -> Result<DelegationRecord, Error> {
        let fault = |status, code, field, why: &str| {
            Problem::new(status, code, format!("{field}: {why}")).with("field", field)
        };
        if self
            .principal_id
            .as_ref()
            .is_some_and(|principal| caller.agent().ok() != Some(principal))
        {
            return Err(fault(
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
            return Err(fault(400, "invalid_scope", "scope", "it needs at least one name").into());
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
            return Err(fault(400, "invalid_constraints", "constraints", &why).into());
        }
        // Each is read alone first, so that an error can name it.
        for (name, value) in constraints.iter() {
            let read = Json::from(Object::default().with(name, value.clone())).to_typed::<Bounds>();
            read.map_err(|error| {
                fault(400, "invalid_constraints", "constraints", &format!("{name}: {error}"))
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
        let made =
            Delegate::new(self.agent_entity_id, bounds).parent(self.parent_id).perform(caller)?;
        Ok(record(made))
    }
}

impl Perform for VerifyDelegation {
    fn perform(self, caller: &Permitted) -> Result<DelegationVerdict, Error> {
        let unknown = DelegationVerdict {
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
            let Some(chain) = self
                .delegation_id
                .parse()
                .ok()
                .map(|id| txn.store.chain(&id))
                .transpose()?
                .flatten()
            else {
                return Ok(unknown);
            };
            let is_concerned = caller.reaches(Permission::Audit, &chain);
            let finding = judge(&self, &chain, is_concerned, txn.now);
            let verdict = DelegationVerdict {
                valid: finding.is_ok(),
                status: chain.status(txn.now).to_string(),
                action_permitted: self.action_type.as_ref().map(|_| finding.is_ok()),
                reason: finding.err(),
                ..unknown
            };
            let DelegationRecord {
                principal_id,
                agent_entity_id,
                scope,
                max_value_usd,
                expires_at,
                ..
            } = record(delegation_view(txn, &chain));
            Ok(match is_concerned {
                true => DelegationVerdict {
                    principal_id,
                    agent_entity_id,
                    scope,
                    max_value_usd,
                    expires_at,
                    ..verdict
                },
                false => verdict,
            })
        })
    }
}

/// A stranger is told what does not fit, but not what the limit is.
fn judge(
    asked: &VerifyDelegation,
    chain: &DelegationChain,
    is_concerned: bool,
    now: Timestamp,
) -> Result<(), String> {
    let told =
        |general: &'static str| move |why| if is_concerned { why } else { general.to_owned() };
    match &asked.agent_entity_id {
        None if !is_concerned => return Err("say who presents it, as agent_entity_id".to_owned()),
        Some(agent) if chain.require_holder(agent).is_err() => {
            return Err("another agent holds it".to_owned());
        }
        _ => {}
    }
    chain.require_live(now).map_err(told("it has ended"))?;
    let limits = chain.leaf().limits();
    if let Some(action) = asked.action_type.as_ref().filter(|action| !limits.covers(action)) {
        return Err(format!("{action} is not in its scope"));
    }
    match (asked.value_usd, &limits.money) {
        (Some(_), Some(money)) if money.currency != Currency::usd() => {
            Err("its limits are not in USD".to_owned())
        }
        (Some(amount), _) => {
            chain.require_room(amount).map_err(told("the amount is beyond its limits"))
        }
        (None, _) => Ok(()),
    }
}

fn record(view: DelegationView) -> DelegationRecord {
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
