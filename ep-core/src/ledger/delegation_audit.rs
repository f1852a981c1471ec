//! Audits delegations: checks that no use exceeded a cap, budget, use count or expiry.
//!
//! The totals come from the `delegated`, `drawn`, `returned` and `delegation_revoked` entries,
//! which are never erased and name no person.

use std::collections::HashMap;

use super::EventKind;
use crate::base::action::Parameters;
use crate::base::grant::{Amount, Grant, Limits, MAX_DEPTH};
use crate::base::json::Object;
use crate::{DelegationId, Json, Timestamp, object};

/// The limits that the audit enforces, in the form that a `delegated` entry holds them.
pub(crate) fn terms_of(limits: &Limits) -> Object {
    object! {
        "budget": limits.budget(),
        "cap": limits.cap(),
        "expires_at": &limits.expires_at,
        "uses": limits.uses.map(u64::from),
    }
}

/// The running totals of every delegation seen so far.
#[derive(Debug, Default)]
pub(super) struct DelegationAudit {
    accounts: HashMap<DelegationId, Account>,
    /// The request and the usage of the last `drawn` entry. The next `consumed` entry must match.
    awaited: Option<(Json, Json)>,
    /// The runs that are not known to have succeeded, by request id.
    unsettled: HashMap<String, UnsettledRun>,
}

/// A run whose use of a delegation may still be returned, or counted again.
#[derive(Debug)]
struct UnsettledRun {
    /// The `delegation` member of the run's `drawn` entry: an id and, optionally, an amount.
    usage: Json,
    is_returned: bool,
}

/// One delegation's limits, and how much of them has been used.
#[derive(Debug)]
struct Account {
    terms: AuditedLimits,
    used: u64,
    spent: Amount,
    is_revoked: bool,
}

#[derive(Debug, PartialEq, Eq, serde::Deserialize)]
struct AuditedLimits {
    parent: Option<DelegationId>,
    expires_at: Timestamp,
    uses: Option<u64>,
    cap: Option<Amount>,
    budget: Option<Amount>,
}

impl DelegationAudit {
    pub(super) fn entry(&mut self, entry: &Json) -> Result<(), String> {
        let Some(kind) = EventKind::of(entry) else { return Ok(()) };
        match kind {
            EventKind::Delegated => self.open(id_in(entry.get("delegation"))?, entry),
            EventKind::Drawn => self.draw(entry),
            EventKind::Returned => {
                self.set_returned(entry, true)?;
                self.each_account(entry, |account, amount| {
                    account.used = account.used.saturating_sub(1);
                    account.spent = account.spent.minus(amount);
                    Ok(())
                })
            }
            EventKind::DelegationRevoked => {
                self.account(&id_in(entry.get("delegation"))?)?.is_revoked = true;
                Ok(())
            }
            EventKind::Consumed => self.consumed(entry),
            EventKind::Outcome if entry.get("outcome").is("succeeded") => {
                // Keep a run whose use was returned, because a `late` draw may still follow for it.
                let run = entry.get("request").as_str().unwrap_or_default();
                if self.unsettled.get(run).is_some_and(|run| !run.is_returned) {
                    self.unsettled.remove(run);
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    pub(super) fn delegations(&self) -> u64 {
        self.accounts.len() as u64
    }

    /// The delegations that ended over a limit, because a run whose use had been returned did take
    /// effect.
    pub(super) fn overdrawn(&self) -> Vec<DelegationId> {
        let overdrawn = self.accounts.iter().filter(|(_, account)| account.is_overdrawn());
        let mut ids = Vec::from_iter(overdrawn.map(|(id, _)| id.clone()));
        ids.sort();
        ids
    }

    fn open(&mut self, id: DelegationId, terms: &Json) -> Result<(), String> {
        let terms: AuditedLimits =
            terms.to_typed().map_err(|_| "a delegation's limits are unreadable")?;
        if let Some(parent) = &terms.parent {
            self.account(parent)?;
        }
        match self.accounts.get(&id) {
            Some(known) if known.terms != terms => {
                return Err(format!("the limits of {id} are not those that were first given"));
            }
            Some(_) => {}
            None => {
                let account =
                    Account { terms, used: 0, spent: Amount::default(), is_revoked: false };
                self.accounts.insert(id, account);
            }
        }
        Ok(())
    }

    /// Counts a `drawn` entry against the delegation and its ancestors.
    ///
    /// A `late` entry records a run that turned out to have taken effect. The gate could not refuse
    /// it, so it is not checked against the limits.
    fn draw(&mut self, entry: &Json) -> Result<(), String> {
        let is_late = entry.get("late").is_true();
        let at: Timestamp = entry.get("at").as_parsed().ok_or("it has no time")?;
        let has_amount = !entry.get("delegation").get("amount").is_null();
        if is_late {
            self.set_returned(entry, false)?;
            self.awaited = None;
        } else {
            let run = entry.get("request").as_parsed().unwrap_or_default();
            let usage = entry.get("delegation");
            self.unsettled.insert(run, UnsettledRun { usage: usage.clone(), is_returned: false });
            self.awaited = Some((entry.get("request").clone(), usage.clone()));
        }
        self.each_account(entry, |account, amount| {
            account.used += 1;
            account.spent = account.spent.plus(amount);
            let AuditedLimits { expires_at, cap, budget, .. } = account.terms;
            if is_late {
                Ok(())
            } else if account.is_revoked || expires_at <= at {
                Err("was used after it ended")
            } else if cap.or(budget).is_some() && !has_amount {
                Err("was used with no amount")
            } else if cap.is_some_and(|cap| amount > cap) {
                Err("was used above its cap")
            } else if account.is_overdrawn() {
                Err("was used beyond its budget or its uses")
            } else {
                Ok(())
            }
        })
    }

    /// Marks a run's use as returned, or as counted again. Only a use that was drawn can be
    /// returned, and only a returned one can be drawn `late`.
    fn set_returned(&mut self, entry: &Json, is_returned: bool) -> Result<(), String> {
        match self.unsettled.get_mut(entry.get("request").as_str().unwrap_or_default()) {
            Some(run)
                if run.usage == *entry.get("delegation") && run.is_returned != is_returned =>
            {
                run.is_returned = is_returned;
                Ok(())
            }
            _ => Err("it corrects a booking that no run has in that state".to_owned()),
        }
    }

    /// Handles a `consumed` entry. A signed grant opens an account, and a run under a delegation
    /// must match the `drawn` entry before it.
    fn consumed(&mut self, entry: &Json) -> Result<(), String> {
        let action = entry.get("action");
        let awaited = self.awaited.take();
        if action.get("action_type").is(Grant::ACTION) {
            let grant = Grant::asked_by(Grant::ACTION, Parameters::of_receipt(action).as_ref());
            let (grant, request) =
                grant.zip(entry.get("request").as_parsed()).ok_or("a grant is unreadable")?;
            return self.open(DelegationId::granted_by(&request), &terms_of(&grant.limits).into());
        }
        let named = entry.member("ep_delegation").or(entry.get("claim").member("ep_delegation"));
        let booked =
            named.map(|named| (entry.get("request").clone(), named.without(&["grant", "links"])));
        if booked.is_some() && booked != awaited {
            return Err("a run under a delegation was not booked as its receipt says".to_owned());
        }
        Ok(())
    }

    /// Calls `visit` with the entry's amount, for its delegation and then for each ancestor.
    fn each_account(
        &mut self,
        entry: &Json,
        visit: impl Fn(&mut Account, Amount) -> Result<(), &'static str>,
    ) -> Result<(), String> {
        let usage = entry.get("delegation");
        let amount = usage.member("amount").map(Amount::try_from).transpose();
        let amount = amount.map_err(|error| error.to_string())?.unwrap_or_default();
        let mut next = Some(id_in(usage.get("id"))?);
        for _ in 0..MAX_DEPTH {
            let Some(id) = next else { break };
            let account = self.account(&id)?;
            visit(account, amount).map_err(|fault| format!("{id} {fault}"))?;
            next = account.terms.parent.clone();
        }
        if next.is_some() {
            return Err(format!("a chain is more than {MAX_DEPTH} delegations long"));
        }
        Ok(())
    }

    fn account(&mut self, id: &DelegationId) -> Result<&mut Account, String> {
        self.accounts.get_mut(id).ok_or_else(|| format!("no earlier entry made {id}"))
    }
}

impl Account {
    fn is_overdrawn(&self) -> bool {
        self.terms.uses.is_some_and(|uses| self.used > uses)
            || self.terms.budget.is_some_and(|budget| self.spent > budget)
    }
}

fn id_in(json: &Json) -> Result<DelegationId, String> {
    Ok(json.as_parsed().ok_or("it names no delegation")?)
}
