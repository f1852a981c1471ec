//! One guarded call, in the order in which it happens.
//!
//! [`Client::guard`] makes a [`Call`]. The call drives an [`Attempt`] until the gate grants a
//! [`Permit`], runs the tool, and reports the outcome. The gate is reached through `client.gate`,
//! which for ep's own gates is `OwnGate` in `backend/connection.rs`.

use std::sync::Arc;
use std::time::Duration;

use ep_core::api::{self, Admission, CallResult, Confidential, Lease, Unavailable};
use ep_core::base::action::Parameters;
use ep_core::base::keys::Secret;
use ep_core::gate::{Outcome, RequestView, Status};
use ep_core::{Action, Code, DelegationId, HandshakeId, InputError, InputKind, Remark, RequestId};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::backend::Tags;
use crate::wait::{Deadline, Wait};
use crate::{Client, Error, KeptResult, NotExecuted, Run, ToolError};

impl Client {
    /// Runs `tool` if the gate allows the action `name` with `args`, and records the outcome.
    ///
    /// The tool receives `args` exactly as they were hashed. If it returns an error or panics, it may
    /// still have had its effect, so a retry of the same action needs a person's signature. A tool
    /// that is certain that it had no effect returns [`NotExecuted`].
    pub fn guard<A, T>(
        &self,
        name: &str,
        args: A,
        tool: impl FnOnce(A) -> Result<T, ToolError>,
    ) -> Result<T, Error>
    where
        A: Serialize + DeserializeOwned,
    {
        self.call().guard(name, args, tool)
    }

    /// [`Client::guard`] for an async tool. It works on any executor, and does not block it. If the
    /// future is dropped while the tool runs, the outcome is recorded as unknown.
    pub async fn guard_async<A, T, F>(
        &self,
        name: &str,
        args: A,
        tool: impl FnOnce(A) -> F,
    ) -> Result<T, Error>
    where
        A: Serialize + DeserializeOwned,
        F: Future<Output = Result<T, ToolError>>,
    {
        self.call().guard_async(name, args, tool).await
    }

    /// Starts a call with options, such as its id or how long to wait for a signature.
    pub fn call(&self) -> Call<'_> {
        Call {
            client: self,
            tags: Tags::default(),
            timeout: Duration::ZERO,
            observer: Box::new(|_| {}),
        }
    }
}

/// One call through the gate, with options.
///
/// ```no_run
/// # use std::time::Duration;
/// # let ep = ep_client::Client::new()?;
/// let dropped = ep
///     .call()
///     .id("call_7")
///     .wait(Duration::from_secs(600))
///     .on_change(|request| eprintln!("{}: {:?}", request.status, request.url))
///     .guard("db.drop_table", "orders".to_owned(), |table| Ok(table))?;
/// # Ok::<(), ep_client::Error>(())
/// ```
#[must_use]
pub struct Call<'a> {
    client: &'a Client,
    pub(crate) tags: Tags,
    timeout: Duration,
    observer: Box<dyn FnMut(&RequestView) + Send + 'a>,
}

impl<'a> Call<'a> {
    /// [`Client::guard`], with these options.
    pub fn guard<A, T>(
        self,
        name: &str,
        args: A,
        tool: impl FnOnce(A) -> Result<T, ToolError>,
    ) -> Result<T, Error>
    where
        A: Serialize + DeserializeOwned,
    {
        self.run(name, args, tool, |_, _| {})
    }

    /// [`Call::guard`], which also gives the gate the tool's result. A replay of a call that has an
    /// [id](Call::id) then finds it in [`Error::AlreadyDone`]. See [`Permit::keep_result`].
    pub fn guard_and_keep<A, T>(
        self,
        name: &str,
        args: A,
        tool: impl FnOnce(A) -> Result<T, ToolError>,
    ) -> Result<T, Error>
    where
        A: Serialize + DeserializeOwned,
        T: Serialize,
    {
        self.run(name, args, tool, Permit::keep_result)
    }

    /// [`Client::guard_async`], with these options.
    pub async fn guard_async<A, T, F>(
        self,
        name: &str,
        args: A,
        tool: impl FnOnce(A) -> F,
    ) -> Result<T, Error>
    where
        A: Serialize + DeserializeOwned,
        F: Future<Output = Result<T, ToolError>>,
    {
        self.run_async(name, args, tool, |_, _| {}).await
    }

    /// [`Call::guard_and_keep`] for an async tool.
    pub async fn guard_and_keep_async<A, T, F>(
        self,
        name: &str,
        args: A,
        tool: impl FnOnce(A) -> F,
    ) -> Result<T, Error>
    where
        A: Serialize + DeserializeOwned,
        T: Serialize,
        F: Future<Output = Result<T, ToolError>>,
    {
        self.run_async(name, args, tool, Permit::keep_result).await
    }

    /// Requests, waits and consumes. The caller then runs the action and reports the outcome.
    pub fn permit(self, action: &Action) -> Result<Permit, Error> {
        self.acquire(action.clone())
    }

    /// [`Call::permit`], without blocking.
    pub async fn permit_async(self, action: &Action) -> Result<Permit, Error> {
        self.acquire_async(action.clone()).await
    }

    /// [`Client::request`], with this call's id, delegation and handshake.
    pub fn request(self, action: &Action) -> Result<RequestView, Error> {
        Ok(self.client.gate.ask(action, &self.client.with_defaults(self.tags))?)
    }

    /// Names the call, usually with a framework's tool-call id. A replay with the same id and
    /// arguments finds the same request, and so never runs twice.
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.tags.call_id = Some(id.into());
        self
    }

    /// Acts under a delegation that this agent holds. An action within its limits counts against
    /// them. An action outside them needs a signature, even if the policy would allow it.
    pub fn under(mut self, delegation: &DelegationId) -> Self {
        self.tags.delegation = Some(delegation.clone());
        self
    }

    /// Spends an accepted handshake when the action is consumed. It must be for this action.
    pub fn handshake(mut self, handshake: &HandshakeId) -> Self {
        self.tags.handshake = Some(handshake.clone());
        self
    }

    /// Waits up to `timeout` for signatures before failing with [`Error::Pending`].
    pub fn wait(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Calls `observer` with the request when a wait begins, after each change during the wait, and
    /// just before the tool runs. The first call has the link, and the last has the approvers' comments.
    pub fn on_change(self, observer: impl FnMut(&RequestView) + Send + 'a) -> Self {
        Self { observer: Box::new(observer), ..self }
    }

    fn run<A: Serialize + DeserializeOwned, T>(
        self,
        name: &str,
        args: A,
        tool: impl FnOnce(A) -> Result<T, ToolError>,
        keep: fn(&mut Permit, &T),
    ) -> Result<T, Error> {
        let (action, args) = bind(name, &args)?;
        let mut permit = self.acquire(action)?;
        let result = permit.run.enter(|| tool(args));
        let result = permit.set_result(result).inspect(|result| keep(&mut permit, result));
        // Dropping the permit reports the outcome.
        drop(permit);
        result
    }

    async fn run_async<A: Serialize + DeserializeOwned, T, F>(
        self,
        name: &str,
        args: A,
        tool: impl FnOnce(A) -> F,
        keep: fn(&mut Permit, &T),
    ) -> Result<T, Error>
    where
        F: Future<Output = Result<T, ToolError>>,
    {
        let (action, args) = bind(name, &args)?;
        let mut permit = self.acquire_async(action).await?;
        let result = permit.run.enter_async(async { tool(args).await }).await;
        let result = permit.set_result(result).inspect(|result| keep(&mut permit, result));
        blocking::unblock(move || drop(permit)).await;
        result
    }

    fn acquire(mut self, action: Action) -> Result<Permit, Error> {
        let mut attempt = Attempt::new(self.client, action, self.tags, self.timeout);
        loop {
            attempt.step(Duration::MAX)?;
            if let Some(request) = attempt.take_update() {
                (self.observer)(request);
            }
            if let Some(permit) = attempt.take_permit() {
                return Ok(permit);
            }
        }
    }

    async fn acquire_async(mut self, action: Action) -> Result<Permit, Error> {
        let mut attempt = Attempt::new(self.client, action, self.tags, self.timeout);
        loop {
            // Pausing here, and not in the step, keeps the pool's threads free for other calls.
            if let State::Waiting(wait) = &attempt.state {
                futures_timer::Delay::new(wait.time_to_next_poll()).await;
            }
            let step = move || attempt.step(Duration::MAX).map(|_| attempt);
            attempt = blocking::unblock(step).await?;
            if let Some(request) = attempt.take_update() {
                (self.observer)(request);
            }
            if let Some(permit) = attempt.take_permit() {
                return Ok(permit);
            }
        }
    }
}

/// Builds the action, and reads the arguments back from the JSON that was hashed.
fn bind<A: Serialize + DeserializeOwned>(name: &str, args: &A) -> Result<(Action, A), Error> {
    let action = Action::new(name, args)?;
    // The parser's own error is dropped, because it could quote a secret.
    let hashed = action.args().to_typed().map_err(|_| {
        InputError::new("arguments: serde_json cannot read them back as their own type")
            .with_kind(InputKind::Json)
    })?;
    Ok((action, hashed))
}

/// The state machine that gets a permit for one action. [`Call`] and every binding drive it.
///
/// Call [`Attempt::step`] until it returns true, and then [`Attempt::take_permit`]. To give up, drop
/// it between two steps. A step that waits never consumes, so an approval that arrives during the
/// wait stays unspent. A permit that was granted but not taken is reported as not executed.
#[derive(Debug)]
pub struct Attempt {
    client: Client,
    action: Arc<Action>,
    call_id: Option<String>,
    deadline: Deadline,
    state: State,
    /// The revision of the pending request that [`Attempt::take_update`] last returned.
    shown_revision: Option<u64>,
}

#[derive(Debug)]
enum State {
    /// The next step makes the request.
    New(Tags),
    /// The next step consumes a request that was made earlier.
    Requested(RequestId),
    /// The request is pending, and the next step polls it.
    Waiting(Box<Wait>),
    /// The wait has ended. The next step consumes the request, or fails with the reason why it cannot.
    Waited(Box<RequestView>),
    Granted(Box<Permit>),
    /// A step has failed, or the permit has been taken.
    Finished,
}

impl Attempt {
    /// An attempt that waits up to `timeout` for signatures. Nothing is sent yet.
    pub fn new(client: &Client, action: Action, tags: Tags, timeout: Duration) -> Self {
        Self {
            client: client.clone(),
            action: Arc::new(action),
            call_id: tags.call_id.clone(),
            deadline: Deadline::after(timeout),
            state: State::New(client.with_defaults(tags)),
            shown_revision: None,
        }
    }

    /// Consumes the existing request `id`, instead of making one.
    #[must_use]
    pub fn for_request(self, id: RequestId) -> Self {
        Self { state: State::Requested(id), ..self }
    }

    /// Makes the request in place of the first step, and does not consume it.
    pub fn ask(self) -> Result<RequestView, Error> {
        match &self.state {
            State::New(tags) => Ok(self.client.gate.ask(&self.action, tags)?),
            _ => Err(InputError::new("this call has already made its request").into()),
        }
    }

    /// Asks, polls or consumes, and returns whether the permit has been granted. A poll blocks for at
    /// most `max_poll` plus a tenth of a second. After the timeout, the error is [`Error::Pending`].
    pub fn step(&mut self, max_poll: Duration) -> Result<bool, Error> {
        let answer = match std::mem::replace(&mut self.state, State::Finished) {
            State::New(tags) => begin(&self.client, &mut self.action, &tags),
            State::Requested(id) => consume(&self.client, &self.action, &id),
            State::Waiting(mut wait) => {
                wait.poll(&self.client, max_poll)?;
                self.state = match wait.is_over() {
                    true => State::Waited(Box::new(wait.into_request())),
                    false => State::Waiting(wait),
                };
                return Ok(false);
            }
            State::Waited(request) => consume_if_approved(&self.client, &self.action, *request),
            State::Granted(permit) => Ok(*permit),
            State::Finished => return Err(InputError::new("this call has already ended").into()),
        };
        self.state = match answer {
            Ok(permit) => State::Granted(Box::new(permit)),
            Err(Error::Pending(request)) if !self.deadline.has_passed() => {
                State::Waiting(Box::new(Wait::until(*request, self.deadline)))
            }
            Err(Error::AlreadyDone { refusal, request: Some(id), .. }) => {
                let result = self.kept_result(&id);
                return Err(Error::AlreadyDone { refusal, request: Some(id), result });
            }
            Err(error) => return Err(error),
        };
        Ok(matches!(self.state, State::Granted(_)))
    }

    /// The request, if the caller should be shown it: it is granted, or it is pending and has changed.
    pub fn take_update(&mut self) -> Option<&RequestView> {
        match &self.state {
            State::Granted(permit) => Some(permit.request()),
            State::Waiting(wait) if self.shown_revision != Some(wait.request().revision) => {
                self.shown_revision = Some(wait.request().revision);
                Some(wait.request())
            }
            _ => None,
        }
    }

    /// The permit, if it has been granted. From here on, the action may have had its effect.
    pub fn take_permit(&mut self) -> Option<Permit> {
        match std::mem::replace(&mut self.state, State::Finished) {
            State::Granted(mut permit) => {
                permit.call_id = self.call_id.take();
                Some(permit.hand_over())
            }
            other => {
                self.state = other;
                None
            }
        }
    }

    /// A failure is only logged, because the caller must still hear that the call has already run.
    fn kept_result(&self, id: &RequestId) -> Option<KeptResult> {
        match self.client.gate.result(id, self.call_id.as_deref()?) {
            Ok(json) => json.map(KeptResult),
            Err(error) => {
                tracing::warn!(request = %id, %error, "cannot read the result of the earlier run");
                None
            }
        }
    }
}

/// Makes the request. If the policy allows the action, the gate consumes it in the same operation.
fn begin(client: &Client, action: &mut Arc<Action>, tags: &Tags) -> Result<Permit, Error> {
    let lease = new_lease_secret()?;
    let Admission { granted, request } = client.gate.begin(action, tags, &lease)?;
    if granted {
        return Permit::new(client, action, Lease::new(request.id.clone(), lease), request);
    }
    let is_open = matches!(request.status, Status::Pending | Status::Approved);
    if tags.origin.is_some() && is_open && !request.is_for(action) {
        *action = Arc::new(with_first_values(action, &request)?);
    }
    consume_if_approved(client, action, request)
}

/// `action`, with the values that were generated for the first call, which made `request`.
fn with_first_values(action: &Action, request: &RequestView) -> Result<Action, InputError> {
    if let Some(parameters) = &request.parameters {
        let first =
            action.clone().with_args(parameters.root().to_json_with_secrets(action.args()))?;
        if request.is_for(&first) {
            return Ok(first);
        }
    }
    Err(InputError::new(
        "this call cannot resume: a secret argument or a script has changed since its request was made",
    ))
}

/// Consumes `request` if it was approved when last seen. Otherwise, the error says why it cannot run.
pub(crate) fn consume_if_approved(
    client: &Client,
    action: &Arc<Action>,
    request: RequestView,
) -> Result<Permit, Error> {
    match request.obstacle() {
        None => consume(client, action, &request.id),
        Some(_) if request.status == Status::Pending => Err(Error::Pending(Box::new(request))),
        Some(refusal) => Err(Error::refused(refusal, Some(request.id))),
    }
}

pub(crate) fn consume(
    client: &Client,
    action: &Arc<Action>,
    id: &RequestId,
) -> Result<Permit, Error> {
    let lease = new_lease_secret()?;
    match client.gate.consume(id, action, &lease) {
        Ok(request) => Permit::new(client, action, Lease::new(id.clone(), lease), request),
        Err(api::Error::Refused(refusal)) if refusal.code == Code::Pending => {
            Err(Error::Pending(Box::new(client.get(id)?)))
        }
        Err(api::Error::Refused(refusal)) => Err(Error::refused(refusal, Some(id.clone()))),
        Err(error) => Err(error.into()),
    }
}

fn new_lease_secret() -> Result<Secret, Unavailable> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| Unavailable::failed("get random bytes", error))?;
    Ok(Secret::new(bytes))
}

/// Permission to run one action, once. Only consuming a request makes one, and it cannot be copied.
///
/// The run's lease is renewed for as long as the permit exists. If the permit is dropped without a
/// report, as in a panic, the outcome is recorded as unknown.
#[derive(Debug)]
#[must_use = "perform the action and report the outcome, or it is recorded as unknown"]
pub struct Permit {
    pub(crate) client: Client,
    action: Arc<Action>,
    request: Box<RequestView>,
    pub(crate) lease: Lease,
    run: Run,
    /// What dropping the permit reports. `None` once an outcome has been reported.
    pub(crate) outcome_on_drop: Option<Outcome>,
    call_id: Option<String>,
    /// What a report of success gives the gate to keep.
    result: Option<CallResult>,
}

impl Permit {
    /// Until [`Permit::hand_over`], no tool can have run, so dropping it reports `NotExecuted`.
    fn new(
        client: &Client,
        action: &Arc<Action>,
        lease: Lease,
        request: RequestView,
    ) -> Result<Self, Error> {
        let permit = Self {
            client: client.clone(),
            action: Arc::clone(action),
            run: Run::new(&request),
            request: Box::new(request),
            lease,
            outcome_on_drop: Some(Outcome::NotExecuted),
            call_id: None,
            result: None,
        };
        client.heartbeat.register(&permit.lease, &permit.run)?;
        Ok(permit)
    }

    /// Marks the permit as given to the caller, who may run the action at any moment.
    pub(crate) fn hand_over(mut self) -> Self {
        self.outcome_on_drop = Some(Outcome::Unknown);
        self
    }

    /// The exact action that may be run.
    pub fn action(&self) -> &Action {
        &self.action
    }

    /// The request that was consumed, with its approvers' comments.
    pub fn request(&self) -> &RequestView {
        &self.request
    }

    /// The run, which has the idempotency key and tells whether the lease was lost.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// Gives the gate `result` with the report of a success, so that a replay of the call can get it for a day.
    ///
    /// Nothing is kept if the call has no [id](Call::id), if the action has a secret, or if the result is
    /// not JSON of at most [`CallResult::MAX_BYTES`].
    pub fn keep_result(&mut self, result: &impl Serialize) {
        if self.call_id.is_some()
            && let Ok(json) = serde_json::to_string(result)
        {
            self.keep_json(json);
        }
    }

    /// [`Permit::keep_result`], for a result that is already JSON text.
    pub fn keep_json(&mut self, json: String) {
        let has_secrets = self.request.parameters.as_ref().is_some_and(Parameters::has_secrets);
        if let Some(call_id) = &self.call_id
            && json.len() <= CallResult::MAX_BYTES
            && !has_secrets
        {
            self.result = Some(CallResult::new(call_id.clone(), Confidential(json)));
        }
    }

    /// Reports how the run ended. Approvers see `note`, and the ledger keeps it.
    ///
    /// If this fails, the run will count as unknown, which a person can resolve.
    pub fn report(mut self, outcome: Outcome, note: Option<Remark>) -> Result<(), Error> {
        self.outcome_on_drop = None;
        Ok(self.send_report(outcome, note)?)
    }

    fn send_report(&mut self, outcome: Outcome, note: Option<Remark>) -> Result<(), api::Error> {
        match self.result.take() {
            Some(result) if outcome == Outcome::Succeeded => {
                self.client.gate.report_result(&self.lease, note, result)
            }
            _ => self.client.gate.report(&self.lease, outcome, note),
        }
    }

    /// Sets the outcome that dropping the permit reports, and returns the result for the caller.
    /// The tool's error message is not reported, because it could hold a secret.
    fn set_result<T>(&mut self, result: Result<T, ToolError>) -> Result<T, Error> {
        let ending = match &result {
            Ok(_) => Ending::Returned,
            // An inner guard wraps its tool's error in `Error::Tool`, so this one is the tool's own.
            Err(error) if error.is::<NotExecuted>() => Ending::NotExecuted { is_spent: false },
            Err(_) => Ending::ReturnedError,
        };
        self.outcome_on_drop = Some(ending.outcome());
        result.map_err(|error| Error::Tool { error, request: self.request.id.clone() })
    }
}

impl Drop for Permit {
    /// A failed report is only logged, so that the caller still gets the tool's result.
    fn drop(&mut self) {
        if let Some(outcome) = self.outcome_on_drop
            && let Err(error) = self.send_report(outcome, None)
        {
            tracing::error!(request = %self.request.id, %error, "the outcome was not recorded, and will count as unknown");
        }
        self.client.heartbeat.release(&self.lease);
    }
}

/// How a guarded tool ended, in Rust or in the language of a binding.
#[derive(Debug, Clone, Copy)]
pub enum Ending {
    /// It returned a result.
    Returned,
    /// It returned an error value, as only a Rust tool does.
    ReturnedError,
    /// It threw an exception, which like a panic may have interrupted it anywhere.
    Threw,
    /// It returned or threw `NotExecuted`.
    NotExecuted {
        /// Whether that has already ended another run, and so says nothing about this one.
        is_spent: bool,
    },
}

impl Ending {
    /// The outcome to report.
    pub fn outcome(self) -> Outcome {
        match self {
            Self::Returned => Outcome::Succeeded,
            Self::ReturnedError => Outcome::Failed,
            Self::NotExecuted { is_spent: false } => Outcome::NotExecuted,
            Self::NotExecuted { is_spent: true } | Self::Threw => Outcome::Unknown,
        }
    }
}
