//! Tests of the trust registry, and their shared fixtures.
//!
//! A prefix such as `g1_` or `r1_` in a test's name identifies a weakness of upstream's that the
//! test shows this registry avoids.

mod at_the_gate;
mod disputes;
mod entities;
mod open_disputes;
mod principals;
mod quick_start;
mod receipts;
mod scores;
mod simulations;

use std::sync::atomic::{AtomicU64, Ordering};

use ep_authority::Error;
use ep_client::{Callable, Connection};
use ep_core::Json;
use ep_core::api::{
    ConfirmReceipt, Evaluate, FileDispute, GetProfile, RegisterEntity, ResolveDispute,
    RespondToDispute, SetAnchor, SubmitReceipt,
};
use serde_json::{Value, json};

use crate::world::{ALLOW, World};

const DAY: i64 = 86_400;

/// A gate with a registry, its operator, and three entities that the operator has made anchors.
struct Market {
    world: World,
    operator: Party,
    anchors: Vec<Party>,
}

struct Party {
    name: String,
    connection: Connection,
}

fn merged(mut base: Value, more: Value) -> Value {
    let Value::Object(more) = more else { panic!("{more}") };
    base.as_object_mut().unwrap().extend(more);
    base
}

fn praise() -> Value {
    json!({ "agent_behavior": "completed", "delivery_accuracy": 95, "price_integrity": 97 })
}

fn blame() -> Value {
    json!({ "agent_behavior": "disputed", "delivery_accuracy": 0, "price_integrity": 0 })
}

/// The codes of the checks that a decision failed.
fn failed(decision: &Value) -> Vec<&str> {
    let checks = decision["checks"].as_array().unwrap().iter();
    checks.filter(|check| check["passed"] == false).map(|c| c["code"].as_str().unwrap()).collect()
}

#[track_caller]
fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

impl Market {
    fn new() -> Self {
        let world = World::new(ALLOW);
        let operator = Party { name: "admin".to_owned(), connection: world.stage.admin() };
        let mut market = Self { world, operator, anchors: Vec::new() };
        market.anchors = market.crowd("anchor", 3);
        market.anchors.iter().for_each(|anchor| market.set_anchor(anchor, true));
        market
    }

    fn set_anchor(&self, party: &Party, is_anchor: bool) {
        self.operator.ask::<SetAnchor>(json!({ "entity_id": party.name, "is_anchor": is_anchor }));
    }

    fn register(&self, name: &str) -> Party {
        self.register_by(&self.operator, name, json!({}))
    }

    fn register_by(&self, registrant: &Party, name: &str, more: Value) -> Party {
        let registered = registrant.ask::<RegisterEntity>(merged(registration(name), more));
        self.holder_of(name, &registered["api_key"]).unwrap()
    }

    fn holder_of(&self, name: &str, key: &Value) -> Result<Party, Error> {
        let connection = self.world.stage.bearer_of(key.as_str().unwrap())?;
        Ok(Party { name: name.to_owned(), connection })
    }

    /// A party that is one of the gate's agents, and so can also run actions.
    fn agent(&self, name: &str) -> Party {
        Party { name: name.to_owned(), connection: self.world.stage.agent(name) }
    }

    fn anyone(&self) -> Party {
        Party { name: String::new(), connection: self.world.stage.anyone() }
    }

    fn crowd(&self, name: &str, count: usize) -> Vec<Party> {
        (0..count).map(|number| self.register(&format!("{name}-{number}"))).collect()
    }

    /// Registers an entity, and establishes it with an evidence weight of 6 from the anchors'
    /// receipts.
    fn established(&self, name: &str) -> Party {
        let party = self.register(name);
        party.serve(&self.anchors, 3, &praise());
        party
    }

    /// Registers an entity with enough receipts for a confident score. Also returns the 12
    /// established entities that submitted them.
    fn confident(&self, name: &str) -> (Party, Vec<Party>) {
        let customers = Vec::from_iter((0..12).map(|n| self.established(&format!("customer-{n}"))));
        let party = self.register(name);
        party.serve(&customers, 3, &praise());
        (party, customers)
    }

    fn profile(&self, party: &Party) -> Value {
        self.operator.ask::<GetProfile>(json!({ "entity_id": party.name }))
    }

    fn score(&self, party: &Party) -> f64 {
        number(&self.profile(party)["score"])
    }

    fn evidence(&self, party: &Party) -> f64 {
        number(&self.profile(party)["effective_evidence_current"])
    }

    fn evaluate(&self, party: &Party, policy: &str) -> Value {
        self.operator.ask::<Evaluate>(json!({ "entity_id": party.name, "policy": policy }))
    }

    /// Has `submitter` answer the dispute, and the operator rule on it.
    fn rule(&self, dispute: &Value, submitter: &Party, ruling: &str) {
        submitter
            .ask::<RespondToDispute>(json!({ "dispute_id": dispute, "response": "It is so." }));
        let ruling =
            json!({ "dispute_id": dispute, "resolution": ruling, "rationale": "Checked." });
        self.operator.ask::<ResolveDispute>(ruling);
    }
}

fn registration(name: &str) -> Value {
    json!({ "entity_id": name, "display_name": name, "entity_type": "merchant", "description": "A firm" })
}

impl Party {
    fn attempt<O: Callable>(&self, members: Value) -> Result<Value, Error> {
        let asked: O = Json::from_serialize(&members)?.to_members()?;
        let reply = Json::from_serialize(&self.connection.call(asked)?)?;
        Ok(serde_json::from_str(&reply.to_string()).unwrap())
    }

    #[track_caller]
    fn ask<O: Callable>(&self, members: Value) -> Value {
        self.attempt::<O>(members).unwrap()
    }

    /// Makes a call that must be refused, and returns the HTTP status and the problem code.
    #[track_caller]
    fn refused<O: Callable>(&self, members: Value) -> String {
        let problem = ep_core::api::Problem::from(self.attempt::<O>(members).unwrap_err());
        format!("{} {}", problem.status, problem.code)
    }

    /// The body of a receipt submission about this entity, with a new transaction reference.
    fn dealing(&self, account: &Value) -> Value {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let reference = format!("order-{}", SERIAL.fetch_add(1, Ordering::Relaxed));
        let base = json!({ "entity_id": self.name, "transaction_ref": reference, "transaction_type": "service" });
        merged(base, account.clone())
    }

    /// Submits a receipt about `subject`, and returns its id.
    #[track_caller]
    fn rate(&self, subject: &Self, account: &Value) -> Value {
        self.ask::<SubmitReceipt>(subject.dealing(account))["receipt"]["receipt_id"].clone()
    }

    /// Has each customer submit `rounds` receipts about this entity with the fields in `account`,
    /// and confirms each receipt.
    fn serve(&self, customers: &[Self], rounds: usize, account: &Value) {
        let account = merged(json!({ "request_bilateral": true }), account.clone());
        for customer in customers.iter().cycle().take(customers.len() * rounds) {
            let id = customer.rate(self, &account);
            self.ask::<ConfirmReceipt>(json!({ "receipt_id": id, "confirm": true }));
        }
    }

    /// Files a dispute against `receipt`, and returns the dispute's id.
    #[track_caller]
    fn dispute(&self, receipt: &Value) -> Value {
        self.ask::<FileDispute>(json!({ "receipt_id": receipt, "reason": "fraudulent_receipt" }))
            ["dispute_id"]
            .clone()
    }
}
