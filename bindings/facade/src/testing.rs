//! A test gate, with its methods called by name.

use std::time::Duration;

use ep_client::testing::{Gate, Review};
use ep_client::{InputError, Json, Timestamp};
use parking_lot::RwLock;
use serde::Deserialize;

use crate::fault::catch_panic;
use crate::process::ProcessLocal;
use crate::{Fault, read, write};

/// An [`ep_client::testing::Gate`] that can be closed before it is dropped.
#[derive(Debug)]
pub struct TestGate(ProcessLocal<RwLock<Option<Gate>>>);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    policy: String,
    approvers: Vec<String>,
}

/// A method of [`Gate`], with its arguments.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Method {
    SetPolicy(String),
    Approve(Answer),
    Reject(Answer),
    Now,
    AdvanceMs(u64),
    AdvanceTo(Timestamp),
    Requests,
    Pending,
    Get(String),
    Receipt(String),
    Pins,
    Approvers,
    Home,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Answer {
    request: String,
    by: Option<String>,
    comment: Option<String>,
}

impl TestGate {
    /// Opens a gate with the JSON object `settings`, which may have `policy` and `approvers`.
    pub fn open(settings: &str) -> Result<Self, Fault> {
        catch_panic(|| {
            let Settings { policy, approvers } = read(settings)?;
            let approvers = Vec::from_iter(approvers.iter().map(String::as_str));
            let gate = Gate::with_approvers(&policy, &approvers)?;
            Ok(Self(ProcessLocal::new(RwLock::new(Some(gate)))))
        })
    }

    /// Calls a method, and returns JSON. `command` is JSON too: the method's name, or an object that maps
    /// the name to its argument.
    pub fn call(&self, command: &str) -> Result<String, Fault> {
        catch_panic(|| {
            let open = self.0.get()?.read();
            let gate = open.as_ref().ok_or_else(|| {
                InputError::new("this test gate is closed, and its requests are gone")
            })?;
            match Json::parse(command)?.to_typed::<Method>()? {
                Method::SetPolicy(policy) => write(&gate.set_policy(&policy)?),
                Method::Approve(answer) => write(&answer.review(gate).approve(&*answer.request)?),
                Method::Reject(answer) => write(&answer.review(gate).reject(&*answer.request)?),
                Method::Now => write(&gate.now().millis()),
                Method::AdvanceMs(time) => write(&gate.advance(Duration::from_millis(time))?),
                Method::AdvanceTo(time) => write(&gate.advance_to(time)?),
                Method::Requests => write(&gate.requests()?),
                Method::Pending => write(&gate.pending()?),
                Method::Get(id) => write(&gate.get(&*id)?),
                Method::Receipt(id) => write(&gate.receipt(&*id)?),
                Method::Pins => write(&gate.pins()?),
                Method::Approvers => write(&gate.approvers()),
                Method::Home => write(&gate.home()),
            }
        })
    }

    /// Removes the gate. It does nothing the second time, or in a forked child.
    pub fn close(&self) {
        let _ = catch_panic(|| {
            drop(self.0.get()?.write().take());
            Ok(())
        });
    }
}

impl Answer {
    fn review<'a>(&self, gate: &'a Gate) -> Review<'a> {
        let mut review = gate.review();
        if let Some(person) = &self.by {
            review = review.by(person);
        }
        if let Some(comment) = &self.comment {
            review = review.comment(comment);
        }
        review
    }
}
