//! One guarded call.
//!
//! [`Client::guard`] makes a [`Call`]. The call drives an [`Attempt`] until the gate grants a
//! [`Permit`], runs the tool, and reports the outcome. The gate is reached through `client.gate`,
//! which for ep's own gates is `OwnGate` in `backend/connection.rs`.

mod attempt;
mod permit;
mod span;

use std::marker::PhantomData;
use std::time::Duration;

use ep_core::gate::RequestView;
use ep_core::{Action, DelegationId, HandshakeId, InputError, InputKind, Json};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tracing::Instrument as _;

pub use self::attempt::Attempt;
pub(crate) use self::attempt::{consume, consume_if_approved};
pub use self::permit::{Ending, Permit};
use crate::backend::Tags;
use crate::executor::block_on;
use crate::{Client, DiscardResult, Error, Keep, KeepResult, ToolError};

impl Client {
    /// Runs `tool` if the gate allows the action `name` with `args`, and records the outcome.
    ///
    /// The tool receives `args` exactly as they were hashed. If it returns an error or panics, it may
    /// still have had its effect, so a retry of the same action needs a person's signature. A tool
    /// that is certain that it had no effect returns [`NotExecuted`](crate::NotExecuted).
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

    /// [`Client::guard`] for an async tool. It works on any executor, and does not block it.
    ///
    /// If the future is dropped before the tool starts, a run that the gate has granted is recorded as not
    /// executed. If it is dropped while the tool runs, the outcome is recorded as unknown. Both happen in the
    /// background: see [`Client::flush`].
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
            context: None,
            timeout: Duration::ZERO,
            observer: Box::new(|_| {}),
            keep: PhantomData,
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
pub struct Call<'a, K = DiscardResult> {
    client: &'a Client,
    pub(crate) tags: Tags,
    context: Option<Result<Json, InputError>>,
    timeout: Duration,
    observer: Box<dyn FnMut(&RequestView) + Send + 'a>,
    keep: PhantomData<K>,
}

impl<'a, K> Call<'a, K> {
    /// [`Client::guard`], with these options.
    pub fn guard<A, T>(
        self,
        name: &str,
        args: A,
        tool: impl FnOnce(A) -> Result<T, ToolError>,
    ) -> Result<T, Error>
    where
        A: Serialize + DeserializeOwned,
        K: Keep<T>,
    {
        let (action, args) = bind(name, &args)?;
        let mut permit = block_on(self.acquire(action))?;
        let result = permit.span.in_scope(|| permit.run().enter(|| tool(args)));
        let result = permit.set_result(result).inspect(|result| K::keep(&mut permit, result));
        block_on(permit.conclude());
        result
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
        K: Keep<T>,
        F: Future<Output = Result<T, ToolError>>,
    {
        let (action, args) = bind(name, &args)?;
        let mut permit = self.acquire(action).await?;
        let running = permit.run().enter_async(async { tool(args).await });
        let result = running.instrument(permit.span.clone()).await;
        let result = permit.set_result(result).inspect(|result| K::keep(&mut permit, result));
        permit.conclude().await;
        result
    }

    /// Requests, waits and consumes. The caller then runs the action and reports the outcome.
    pub fn permit(self, action: &Action) -> Result<Permit, Error> {
        block_on(self.permit_async(action))
    }

    /// [`Call::permit`], without blocking.
    pub async fn permit_async(self, action: &Action) -> Result<Permit, Error> {
        self.acquire(action.clone()).await
    }

    /// [`Client::request`], with this call's id, context, delegation and handshake.
    pub fn request(self, action: &Action) -> Result<RequestView, Error> {
        block_on(self.request_async(action))
    }

    /// [`Call::request`], without blocking.
    pub async fn request_async(self, action: &Action) -> Result<RequestView, Error> {
        let action = self.in_context(action.clone())?;
        Ok(self.client.pinned().gate.ask(&action, &self.client.with_defaults(self.tags)).await?)
    }

    /// Names the call, usually with a framework's tool-call id. A replay with the same id and
    /// arguments finds the same request, and so never runs twice.
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.tags.call_id = Some(id.into());
        self
    }

    /// Gives the action facts that the program knows, apart from the arguments. `context` must
    /// serialise to an object. See [`Action::with_context`].
    pub fn context(self, context: &(impl Serialize + ?Sized)) -> Self {
        Self { context: Some(Json::from_serialize(context)), ..self }
    }

    /// Gives the gate the tool's result, which must implement `Serialize`. A replay of a call that has an
    /// [id](Call::id) then finds it in [`Error::AlreadyDone`]. See [`Permit::keep_result`].
    pub fn keep_result(self) -> Call<'a, KeepResult> {
        let Self { client, tags, context, timeout, observer, .. } = self;
        Call { client, tags, context, timeout, observer, keep: PhantomData }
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

    fn in_context(&self, action: Action) -> Result<Action, InputError> {
        match self.context.clone() {
            Some(context) => action.with_context(context.map_err(|error| error.within("context"))?),
            None => Ok(action),
        }
    }

    async fn acquire(self, action: Action) -> Result<Permit, Error> {
        let action = self.in_context(action)?;
        let span = span::open(&action);
        let answer = self.attempt(action).instrument(span.clone()).await;
        span::record_answer(span, answer)
    }

    async fn attempt(mut self, action: Action) -> Result<Permit, Error> {
        let mut attempt = Attempt::new(self.client, action, self.tags, self.timeout);
        loop {
            attempt.step_async(Duration::MAX).await?;
            if let Some(permit) = attempt.observe(&mut *self.observer) {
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
