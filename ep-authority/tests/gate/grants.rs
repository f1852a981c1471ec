//! Helpers shared by the tests of delegations, commits and handshakes.

use ep_authority::Error;
use ep_core::api::{Delegate, DelegationView, GetDelegation, ProposeGrant, RevokeDelegation};
use ep_core::gate::{Outcome, RequestView, Status};
use ep_core::{Action, DelegationId, RequestId};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::callers::{Admission, Agent};
use crate::world::{Person, World};

pub(crate) fn typed<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_str(&value.to_string()).unwrap()
}

/// A `pay.card` action in dollars. `amount` is inserted as raw JSON text.
pub(crate) fn pay(id: u64, amount: impl std::fmt::Display) -> Action {
    Action::parse("pay.card", &format!(r#"{{"id": {id}, "amount": {amount}, "currency": "USD"}}"#))
        .unwrap()
}

/// Completes `limits` as delegation bounds, with the scope `pay.*` and the currency USD.
pub(crate) fn dollars(mut limits: Value) -> Value {
    (limits["scope"], limits["currency"]) = (json!(["pay.*"]), json!("USD"));
    limits
}

impl World {
    pub(crate) fn propose(&self, agent: &str, bounds: Value) -> Result<RequestView, Error> {
        self.operator.admin.call(typed::<ProposeGrant>(json!({ "agent": agent, "bounds": bounds })))
    }

    /// Creates a standing approval for `bot`, signed by `people`.
    pub(crate) fn grant(&self, people: &[&Person], bounds: Value) -> DelegationId {
        let id = self.propose("bot", bounds).unwrap().id;
        let statuses = Vec::from_iter(people.iter().map(|person| self.sign(person, &id).unwrap()));
        assert_eq!(statuses.last(), Some(&Status::Succeeded));
        DelegationId::granted_by(&id)
    }

    pub(crate) fn delegation(&self, id: &DelegationId) -> DelegationView {
        self.operator.admin.call(GetDelegation::new(id.clone())).unwrap()
    }

    pub(crate) fn end(&self, id: &DelegationId) -> DelegationView {
        self.operator.admin.call(RevokeDelegation::new(id.clone())).unwrap()
    }

    /// Asserts that `action` must wait for a person, and returns the reason.
    #[track_caller]
    pub(crate) fn held(&self, action: &Action) -> String {
        self.bot.attempt(action, None).unwrap_err()
    }
}

impl Agent {
    pub(crate) fn delegate(
        &self,
        agent: &str,
        parent: Option<&DelegationId>,
        bounds: Value,
    ) -> Result<DelegationId, Error> {
        Ok(self
            .0
            .call(typed::<Delegate>(json!({ "agent": agent, "parent": parent, "bounds": bounds })))?
            .id)
    }

    /// Runs `action` and reports success, or returns the reason why it is pending.
    #[track_caller]
    pub(crate) fn attempt(
        &self,
        action: &Action,
        under: Option<&DelegationId>,
    ) -> Result<RequestId, String> {
        match self.begin_with(action, |begin| begin.delegation = under.cloned()).unwrap() {
            Admission::Granted(grant) => {
                self.report(&grant.lease, Outcome::Succeeded, None).unwrap();
                Ok(grant.lease.id)
            }
            Admission::Withheld(request) => {
                assert_eq!(request.status, Status::Pending, "{request}");
                Err(request.refusal.unwrap().reason)
            }
        }
    }
}
