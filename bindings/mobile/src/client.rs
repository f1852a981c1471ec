//! The client, and the steps that `Guard.kt` and `Guard.swift` combine into a guarded call.

use std::sync::{Arc, OnceLock};

use ep_core::api::Confidential;
use ep_facade::{Call, Fault, Gate, Settings, read};
use serde::de::DeserializeOwned;

use crate::error::{Result, parsed};
use crate::members::Members;
use crate::pool::unblock;
use crate::types::{Outcome, RequestView};
use crate::values::Json;

/// One agent's client for a gate. It has a method for each operation that an agent can call.
#[derive(uniffi::Object)]
pub(crate) struct Client(Arc<Gate>);

/// The options of one call.
#[derive(uniffi::Record)]
pub(crate) struct CallOptions {
    /// With the same action, this always finds the same request.
    #[uniffi(default)]
    call_id: Option<String>,
    /// The delegation to act under.
    #[uniffi(default)]
    delegation: Option<String>,
    /// The handshake to spend.
    #[uniffi(default)]
    handshake: Option<String>,
    /// An existing request to consume, instead of making one.
    #[uniffi(default)]
    request_id: Option<String>,
    /// How long to wait for people.
    #[uniffi(default)]
    wait_seconds: u32,
    /// Facts from the program, as a JSON object. They are signed with the arguments.
    #[uniffi(default)]
    context: Option<String>,
}

#[uniffi::export]
impl Client {
    /// A gate in the folder `home`, or behind `base_url` with `api_key`. With neither, the environment names the gate.
    #[uniffi::constructor(default(home = None, base_url = None, api_key = None, agent = None, approver = None, delegation = None))]
    fn new(
        home: Option<String>,
        base_url: Option<String>,
        api_key: Option<String>,
        agent: Option<String>,
        approver: Option<String>,
        delegation: Option<String>,
    ) -> Result<Self> {
        let settings = Settings {
            home: home.map(Into::into),
            base_url,
            api_key: api_key.map(Confidential),
            agent,
            approver,
            delegation,
        };
        Ok(Self(Arc::new(Gate::open(settings)?)))
    }

    /// Prepares a call that you take through the gate in steps. `guard` does all the steps.
    fn prepare(&self, action: &str, args: &str, options: CallOptions) -> Result<Run> {
        let options = ep_facade::CallOptions {
            call_id: options.call_id,
            delegation: parsed("delegation", options.delegation)?,
            handshake: parsed("handshake", options.handshake)?,
            request: parsed("request_id", options.request_id)?,
            context: options.context.as_deref().map(read).transpose()?,
            wait_ms: u64::from(options.wait_seconds) * 1000,
            ..ep_facade::CallOptions::default()
        };
        Ok(Run(Arc::new(Call::new(&self.0, action, args, options)?), OnceLock::new()))
    }

    /// The request, once it is no longer pending or about a second has passed.
    async fn poll(&self, id: String) -> Result<RequestView> {
        let gate = Arc::clone(&self.0);
        unblock(move || read(&gate.poll(&id)?)).await
    }

    /// Calls an operation that has no method here, such as `GetInbox` with an admin key. `members` is a
    /// JSON object, and the reply is JSON too.
    #[uniffi::method(default(members = "{}"))]
    async fn call(&self, operation: String, members: String) -> Result<String> {
        let gate = Arc::clone(&self.0);
        unblock(move || gate.call(&operation, &members)).await
    }
}

impl Client {
    /// Calls an operation for one of the generated methods.
    pub(crate) async fn send<T: DeserializeOwned>(
        &self,
        name: &str,
        members: Members,
    ) -> Result<T> {
        Ok(read(&self.call(name.to_owned(), members.into_text()).await?)?)
    }
}

/// One call through the gate: `step` until it is true, then `start`, the tool, and `report`.
#[derive(uniffi::Object)]
pub(crate) struct Run(Arc<Call>, OnceLock<Arc<Running>>);

/// One run of a guarded action.
#[derive(uniffi::Object)]
pub(crate) struct Running(ep_facade::Running);

#[uniffi::export]
impl Running {
    /// The id of the request that was consumed for this run. A retry has a different one.
    fn request_id(&self) -> String {
        self.0.request_id()
    }

    /// A key for the service that the tool calls. Retries of a failed or unknown run share it.
    fn idempotency_key(&self) -> String {
        self.0.idempotency_key()
    }

    /// Why the lease was lost, if it expired and the run was then resolved or retried.
    fn lost(&self) -> Option<String> {
        self.0.lost()
    }
}

#[uniffi::export]
impl Run {
    /// Asks, or waits for up to a second. True once the action may run.
    async fn step(&self) -> Result<bool> {
        let call = Arc::clone(&self.0);
        unblock(move || call.step()).await
    }

    /// The request, if it has changed.
    fn news(&self) -> Result<Option<RequestView>> {
        Ok(self.0.take_update()?.map(|update| read(&update.request)).transpose()?)
    }

    /// Returns the arguments as they were hashed. From here on the tool may have had its effect.
    fn start(&self) -> Result<Json> {
        let running = self.0.start()?;
        self.1.get_or_init(|| Arc::new(Running(running)));
        Ok(Json(self.0.args()?))
    }

    /// What the tool may read of its run, once that has started.
    fn running(&self) -> Option<Arc<Running>> {
        self.1.get().cloned()
    }

    /// Reports how the run ended.
    #[uniffi::method(default(note = None))]
    async fn report(&self, outcome: Outcome, note: Option<String>) -> Result<()> {
        let outcome = ep_core::Json::from_serialize(&outcome).map_err(Fault::from)?;
        let call = Arc::clone(&self.0);
        unblock(move || call.report(outcome.as_str().unwrap_or_default(), note)).await
    }

    /// For `guard`: reports the outcome of a tool that returned or `threw`. `is_spent` is given for a
    /// thrown `NotExecuted`, and says whether it has already ended another run.
    async fn finish(&self, threw: bool, is_spent: Option<bool>) -> Result<()> {
        let outcome = ep_facade::outcome_name(ep_facade::outcome_of(threw, is_spent));
        let call = Arc::clone(&self.0);
        unblock(move || call.report(&outcome, None)).await
    }

    /// Gives up the call. Before `start`, a granted run is reported as not executed.
    async fn abandon(&self) {
        self.0.cancel();
        let call = Arc::clone(&self.0);
        let _ = unblock(move || {
            call.abandon();
            Ok(())
        })
        .await;
    }
}
