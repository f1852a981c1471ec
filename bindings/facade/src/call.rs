//! One guarded call. The logic is `ep-client`'s [`Attempt`], which this makes safe to share between
//! threads and to inherit in a fork.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use ep_client::internal::{Attempt, Ending, Tags, shared_request};
use ep_client::{
    Command, DelegationId, Digest, Exact, HandshakeId, InputError, Json, Outcome, Permit, Remark,
    RequestId, Status,
};
use ep_verifier::parse_action;
use parking_lot::Mutex;
use serde::Deserialize;

use crate::fault::catch_panic;
use crate::process::ProcessLocal;
use crate::wait::MAX_POLL;
use crate::{Fault, Gate, write};

/// The options of one call.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CallOptions {
    /// The same id with the same action always finds the same request.
    pub call_id: Option<String>,
    /// The delegation to act under.
    pub delegation: Option<DelegationId>,
    /// The handshake to spend.
    pub handshake: Option<HandshakeId>,
    /// Facts that the program supplies, apart from the arguments.
    pub context: Option<Exact>,
    /// The command that performs the action.
    pub command: Option<Command>,
    /// An existing request to consume, instead of making one.
    pub request: Option<RequestId>,
    /// How long to wait for signatures.
    pub wait_ms: u64,
    /// The paths of the arguments that are secret by their type.
    pub secrets: Vec<Vec<String>>,
    /// If some arguments were generated, the JSON text of what the call was made from. A replay has the
    /// same text, and [`Call::args`] then gives the first call's arguments.
    pub origin: Option<String>,
}

/// One call through the gate. Call [`Call::step`] until it returns true, then [`Call::start`], then
/// the tool, and then [`Call::report`].
///
/// If it is dropped before `start`, a granted run is reported as not executed. If it is dropped after
/// `start`, the outcome is unknown.
#[derive(Debug)]
pub struct Call {
    held: ProcessLocal<Mutex<Held>>,
    is_cancelled: AtomicBool,
}

/// The attempt until the tool starts, and then the permit until it is reported.
#[derive(Debug, Default)]
struct Held {
    attempt: Option<Attempt>,
    permit: Option<Permit>,
}

/// A request that the caller should be shown.
#[derive(Debug, Clone)]
pub struct Update {
    /// The request, as JSON.
    pub request: String,
    /// While it is pending, who must sign and where.
    pub waiting_for: Option<String>,
}

impl Call {
    /// Prepares a call of the action `name` with the JSON text `args`. Nothing is sent yet.
    pub fn new(gate: &Gate, name: &str, args: &str, options: CallOptions) -> Result<Self, Fault> {
        catch_panic(|| {
            let CallOptions {
                call_id,
                delegation,
                handshake,
                context,
                command,
                request,
                wait_ms,
                secrets,
                origin,
            } = options;
            let action = parse_action(name, args, context, command)?.with_secrets(secrets)?;
            // A call in another context is no replay, and must not get this one's request or result.
            let origin = origin.map(|origin| Json::parse(&origin)).transpose()?.map(|origin| {
                let parts = [Json::from(name), origin].into_iter().chain(action.context().cloned());
                Digest::of_json(&parts.collect())
            });
            let tags = Tags { call_id, delegation, handshake, origin, ..Tags::default() };
            let timeout = Duration::from_millis(wait_ms);
            let mut attempt = Attempt::new(gate.client.get()?, action, tags, timeout);
            if let Some(id) = request {
                attempt = attempt.for_request(id);
            }
            let held = Held { attempt: Some(attempt), permit: None };
            Ok(Self { held: ProcessLocal::new(Mutex::new(held)), is_cancelled: false.into() })
        })
    }

    /// See [`Attempt::step`]. A step that waits takes at most a second.
    pub fn step(&self) -> Result<bool, Fault> {
        let is_granted = self.with(|held| {
            // A call that was cancelled before this step must not spend its approval.
            if self.is_cancelled.load(Ordering::SeqCst) {
                return Err(ended().into());
            }
            Ok(held.attempt.as_mut().ok_or_else(ended)?.step(MAX_POLL)?)
        });
        if self.is_cancelled.load(Ordering::SeqCst) {
            self.abandon();
        }
        is_granted
    }

    /// See [`Attempt::ask`]. This ends the call.
    pub fn ask(&self) -> Result<Update, Fault> {
        self.with(|held| {
            let request = held.attempt.take().ok_or_else(ended)?.ask()?;
            Ok(Update { request: write(&request)?, waiting_for: request.waiting_for() })
        })
    }

    /// See [`Attempt::take_update`].
    pub fn take_update(&self) -> Result<Option<Update>, Fault> {
        self.with(|held| {
            let Some(request) = held.attempt.as_mut().and_then(Attempt::take_update) else {
                return Ok(None);
            };
            Ok(Some(Update { request: write(request)?, waiting_for: request.waiting_for() }))
        })
    }

    /// Call this just before the tool. From here on, the tool may have had its effect.
    pub fn start(&self) -> Result<Running, Fault> {
        self.with(|held| {
            let permit = held.attempt.take().and_then(|mut attempt| attempt.take_permit());
            let permit = held.permit.insert(permit.ok_or_else(ended)?);
            Ok(Running(permit.run().clone(), shared_request(permit)))
        })
    }

    /// The arguments as they were hashed, once the call has started.
    pub fn args(&self) -> Result<String, Fault> {
        self.with(|held| Ok(held.permit.as_ref().ok_or_else(ended)?.action().args().canonical()))
    }

    /// See [`Permit::keep_json`].
    pub fn keep_result(&self, json: String) -> Result<(), Fault> {
        self.with(|held| {
            held.permit.as_mut().ok_or_else(ended)?.keep_json(json);
            Ok(())
        })
    }

    /// Reports the outcome: `succeeded`, `failed`, `unknown` or `not_executed`.
    pub fn report(&self, outcome: &str, note: Option<String>) -> Result<(), Fault> {
        let outcome =
            Json::from(outcome).to_typed::<Outcome>().map_err(|error| error.within("outcome"))?;
        let note = note.map(Remark::try_from).transpose()?;
        self.with(|held| Ok(held.permit.take().ok_or_else(ended)?.report(outcome, note)?))
    }

    /// Makes a step that is in progress on another thread [abandon](Call::abandon) the call when it
    /// ends. Unlike `abandon`, this never blocks.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::SeqCst);
    }

    /// Gives up the call, from any thread. It blocks if there is a permit to report.
    pub fn abandon(&self) {
        self.cancel();
        let _ = catch_panic(|| {
            // If a step holds the lock, that step sees the flag and calls this again.
            if let Some(mut held) = self.held.get()?.try_lock() {
                *held = Held::default();
            }
            Ok(())
        });
    }

    fn with<T>(&self, work: impl FnOnce(&mut Held) -> Result<T, Fault>) -> Result<T, Fault> {
        catch_panic(|| work(&mut self.held.get()?.lock()))
    }
}

fn ended() -> InputError {
    InputError::new("this permit has already been reported, or given up")
}

/// What a tool can read about its own run.
#[derive(Debug)]
pub struct Running(ep_client::Run, Arc<ep_client::RequestView>);

impl Running {
    /// See [`ep_client::Run::request_id`].
    pub fn request_id(&self) -> String {
        self.0.request_id().to_string()
    }

    /// See [`ep_client::Run::idempotency_key`].
    pub fn idempotency_key(&self) -> String {
        self.0.idempotency_key().to_owned()
    }

    /// See [`ep_client::Run::decision`].
    pub fn decision(&self) -> String {
        self.0.decision().to_owned()
    }

    /// The request that was consumed, as JSON. It has the arguments, so it is written only on demand.
    pub fn request(&self) -> Result<String, Fault> {
        write(&self.1)
    }

    /// The message of [`ep_client::Run::lost`].
    pub fn lost(&self) -> Option<String> {
        self.0.lost().map(|why| why.to_string())
    }
}

/// The outcome of a run whose tool returned or `threw`.
///
/// A `NotExecuted` is true only of the run that first threw it. It may then pass through outer guards,
/// or be thrown again by a cached future, in tools that have acted. So a binding marks each one that it
/// sees, and gives the earlier mark as `is_spent`. For any other exception that is `None`.
pub fn outcome_of(threw: bool, is_spent: Option<bool>) -> Outcome {
    let ending = match is_spent {
        Some(is_spent) => Ending::NotExecuted { is_spent },
        None if threw => Ending::Threw,
        None => Ending::Returned,
    };
    ending.outcome()
}

/// The name of `outcome` that [`Call::report`] takes, which is also that of the resulting status.
pub fn outcome_name(outcome: Outcome) -> String {
    Status::from(outcome).to_string()
}
