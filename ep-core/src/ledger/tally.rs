//! The audit of delegations: that no cap, budget, count or deadline was passed.
//!
//! It goes by four kinds of entry, which are never erased and name no person.

use std::collections::HashMap;

use super::EventKind;
use crate::base::action::Parameters;
use crate::base::grant::{Amount, Grant, Limits, MAX_DEPTH};
use crate::base::json::Object;
use crate::{DelegationId, Json, Timestamp, object};

/// The limits that an audit holds a delegation to, as its opening entry gives them.
pub(crate) fn terms_of(limits: &Limits) -> Object {
    object! {
        "budget": limits.budget(),
        "cap": limits.cap(),
        "expires_at": &limits.expires_at,
        "uses": limits.uses.map(u64::from),
    }
}

#[derive(Debug, Default)]
pub(super) struct Tally {
    accounts: HashMap<DelegationId, Account>,
    /// The request and the booking of a `drawn` entry whose `consumed` entry comes next.
    awaited: Option<(Json, Json)>,
    /// Each run that is not known to have succeeded, with its booking and whether that was given back.
    unsettled: HashMap<String, (Json, bool)>,
}

#[derive(Debug)]
struct Account {
    terms: Terms,
    used: u64,
    spent: Amount,
    is_revoked: bool,
}

#[derive(Debug, PartialEq, Eq, serde::Deserialize)]
struct Terms {
    parent: Option<DelegationId>,
    expires_at: Timestamp,
    uses: Option<u64>,
    cap: Option<Amount>,
    budget: Option<Amount>,
}

impl Tally {
    pub(super) fn entry(&mut self, entry: &Json) -> Result<(), String> {
        let Some(kind) = EventKind::of(entry) else { return Ok(()) };
        match kind {
            EventKind::Delegated => self.open(id_in(entry.get("delegation"))?, entry),
            EventKind::Drawn => self.draw(entry),
            EventKind::Returned => self.turn(entry, true).and_then(|()| {
                self.each_account(entry, |account, amount| {
                    (account.used, account.spent) =
                        (account.used.saturating_sub(1), account.spent.minus(amount));
                    Ok(())
                })
            }),
            EventKind::DelegationRevoked => self
                .account(&id_in(entry.get("delegation"))?)
                .map(|account| account.is_revoked = true),
            EventKind::Consumed => self.consumed(entry),
            EventKind::Outcome if entry.get("outcome").is("succeeded") => {
                // A `late` entry may yet follow for one that had been given back.
                let run = entry.get("request").as_str().unwrap_or_default();
                if let Some((_, false)) = self.unsettled.get(run) {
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

    /// Those that ended past a limit, because a run that had been given back did take effect.
    pub(super) fn overdrawn(&self) -> Vec<DelegationId> {
        let overdrawn = self.accounts.iter().filter(|(_, account)| account.is_overdrawn());
        let mut ids = Vec::from_iter(overdrawn.map(|(id, _)| id.clone()));
        ids.sort();
        ids
    }

    fn open(&mut self, id: DelegationId, terms: &Json) -> Result<(), String> {
        let terms: Terms = terms.to_typed().map_err(|_| "a delegation's limits are unreadable")?;
        terms.parent.as_ref().map(|parent| self.account(parent)).transpose()?;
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

    /// A `late` one corrects the record, and was nobody's to refuse.
    fn draw(&mut self, entry: &Json) -> Result<(), String> {
        let is_late = entry.get("late").is_true();
        let at: Timestamp = entry.get("at").as_parsed().ok_or("it has no time")?;
        let has_amount = !entry.get("delegation").get("amount").is_null();
        if is_late {
            self.turn(entry, false)?;
        } else {
            let run = entry.get("request").as_parsed().unwrap_or_default();
            self.unsettled.insert(run, (entry.get("delegation").clone(), false));
        }
        self.awaited =
            (!is_late).then(|| (entry.get("request").clone(), entry.get("delegation").clone()));
        self.each_account(entry, |account, amount| {
            (account.used, account.spent) = (account.used + 1, account.spent.plus(amount));
            let Terms { expires_at, cap, budget, .. } = account.terms;
            match () {
                () if is_late => Ok(()),
                () if account.is_revoked || expires_at <= at => Err("was used after it ended"),
                () if cap.or(budget).is_some() && !has_amount => Err("was used with no amount"),
                () if cap.is_some_and(|cap| amount > cap) => Err("was used above its cap"),
                () if account.is_overdrawn() => Err("was used beyond its budget or its uses"),
                () => Ok(()),
            }
        })
    }

    /// Only what a run drew can be given back, and only what was given back can be drawn `late`.
    fn turn(&mut self, entry: &Json, gives_back: bool) -> Result<(), String> {
        match self.unsettled.get_mut(entry.get("request").as_str().unwrap_or_default()) {
            Some((booking, is_back))
                if booking == entry.get("delegation") && *is_back != gives_back =>
            {
                *is_back = gives_back;
                Ok(())
            }
            _ => Err("it corrects a booking that no run has in that state".to_owned()),
        }
    }

    /// What people signed opens the account, and a receipt that names a delegation was counted.
    fn consumed(&mut self, entry: &Json) -> Result<(), String> {
        let (action, awaited) = (entry.get("action"), self.awaited.take());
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

    fn each_account(
        &mut self,
        entry: &Json,
        visit: impl Fn(&mut Account, Amount) -> Result<(), &'static str>,
    ) -> Result<(), String> {
        let booking = entry.get("delegation");
        let amount = booking.member("amount").map(Amount::try_from).transpose();
        let amount = amount.map_err(|error| error.to_string())?.unwrap_or_default();
        let mut next = Some(id_in(booking.get("id"))?);
        for _ in 0..MAX_DEPTH {
            let Some(id) = next else { break };
            let account = self.account(&id)?;
            visit(account, amount).map_err(|fault| format!("{id} {fault}"))?;
            next = account.terms.parent.clone();
        }
        next.map_or(Ok(()), |_| Err(format!("a chain is more than {MAX_DEPTH} delegations long")))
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
