use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ep_core::api::{Admission, Lease};
use ep_core::gate::{Outcome, RequestView, Status};
use ep_core::{Action, DelegationId, HandshakeId, Remark};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::backend::Tags;
use crate::client::{POLL_INTERVAL, new_lease};
use crate::{Client, Error, NotExecuted, Permit, ToolError};

type Observer<'a> = Box<dyn FnMut(&RequestView) + Send + 'a>;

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
    tags: Tags,
    patience: Duration,
    observer: Observer<'a>,
}

impl<'a> Call<'a> {
    pub(crate) fn new(client: &'a Client) -> Self {
        let tags = Tags { delegation: client.delegation.clone(), ..Tags::default() };
        Self { client, tags, patience: Duration::ZERO, observer: Box::new(|_| {}) }
    }

    /// Names the call, usually with a framework's tool-call id. Replayed with the same arguments,
    /// it finds the same request, and so never runs twice.
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.tags.call_id = Some(id.into());
        self
    }

    /// Acts under a delegation that this agent holds. Within its limits the action draws on it;
    /// outside them it needs a person, even if the policy would allow it.
    pub fn under(mut self, delegation: &DelegationId) -> Self {
        self.tags.delegation = Some(delegation.clone());
        self
    }

    /// Spends an accepted handshake, which must be for this action, when the action is consumed.
    pub fn handshake(mut self, handshake: &HandshakeId) -> Self {
        self.tags.handshake = Some(handshake.clone());
        self
    }

    /// [`Call::id`], [`Call::under`] and [`Call::handshake`], for whichever are given.
    pub fn tagged(
        self,
        call_id: Option<String>,
        delegation: Option<DelegationId>,
        handshake: Option<HandshakeId>,
    ) -> Self {
        let Tags { call_id: id, delegation: under, handshake: spends, note } = self.tags;
        Self {
            tags: Tags {
                call_id: call_id.or(id),
                delegation: delegation.or(under),
                handshake: handshake.or(spends),
                note,
            },
            ..self
        }
    }

    /// Waits this long for people before giving up with [`Error::Pending`].
    pub fn wait(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// Shows `observer` the request when a wait begins, with its link; after each change during
    /// the wait; and just before the tool runs, with the approvers' comments.
    pub fn on_change(self, observer: impl FnMut(&RequestView) + Send + 'a) -> Self {
        Self { observer: Box::new(observer), ..self }
    }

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
        let (action, args) = bind(name, &args)?;
        let permit = self.permit(&action)?;
        let result = permit.run().enter(|| tool(args));
        let (permit, result) = conclude(permit, result);
        drop(permit);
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
        F: Future<Output = Result<T, ToolError>>,
    {
        let (action, args) = bind(name, &args)?;
        let permit = self.permit_async(&action).await?;
        let result = permit.run().enter_async(async { tool(args).await }).await;
        let (permit, result) = conclude(permit, result);
        blocking::unblock(move || drop(permit)).await;
        result
    }

    /// [`Client::request`], with this call's id, delegation and handshake.
    pub fn request(self, action: &Action) -> Result<RequestView, Error> {
        Ok(self.client.gate.ask(action, &self.tags)?)
    }

    /// [`Call::request`], with words for the approvers, which they do not sign.
    pub fn request_with(
        mut self,
        action: &Action,
        note: Option<Remark>,
    ) -> Result<RequestView, Error> {
        self.tags.note = note;
        self.request(action)
    }

    /// Requests, waits and consumes, leaving the running and the reporting to the caller.
    pub fn permit(mut self, action: &Action) -> Result<Permit, Error> {
        let started = Instant::now();
        let mut answer = begin(self.client, action, &self.tags);
        let mut shown = None;
        loop {
            let pending = match self.take(answer, started, &mut shown) {
                Next::Break(result) => return result,
                Next::Continue(pending) => pending,
            };
            let news =
                self.client.watch(&pending, self.patience.saturating_sub(started.elapsed()))?;
            answer = resume(self.client, action, pending, news);
        }
    }

    /// [`Call::permit`], without blocking.
    pub async fn permit_async(mut self, action: &Action) -> Result<Permit, Error> {
        let (started, owned) = (Instant::now(), Arc::new((self.client.clone(), action.clone())));
        let (shared, tags) = (Arc::clone(&owned), self.tags.clone());
        let mut answer = blocking::unblock(move || begin(&shared.0, &shared.1, &tags)).await;
        let mut shown = None;
        loop {
            let pending = match self.take(answer, started, &mut shown) {
                Next::Break(result) => return result,
                Next::Continue(pending) => pending,
            };
            futures_timer::Delay::new(POLL_INTERVAL).await;
            // The watch is a step of its own, so that a caller who gives up during it consumes nothing.
            let (gate, left) =
                (Arc::clone(&self.client.gate), self.patience.saturating_sub(started.elapsed()));
            let (news, pending) =
                blocking::unblock(move || (gate.watch(&pending, left), pending)).await;
            let (news, shared) = (news?, Arc::clone(&owned));
            answer = blocking::unblock(move || resume(&shared.0, &shared.1, pending, news)).await;
        }
    }

    /// Tells the observer what is new since revision `shown`, and chooses whether to go on waiting.
    fn take(
        &mut self,
        answer: Result<Permit, Error>,
        started: Instant,
        shown: &mut Option<u64>,
    ) -> Next {
        match answer {
            Ok(permit) => {
                (self.observer)(permit.request());
                Next::Break(Ok(permit.handed_over()))
            }
            Err(Error::Pending(request)) if started.elapsed() < self.patience => {
                if shown.replace(request.revision) != Some(request.revision) {
                    (self.observer)(&request);
                }
                Next::Continue(request)
            }
            Err(error) => Next::Break(Err(error)),
        }
    }
}

type Next = ControlFlow<Result<Permit, Error>, Box<RequestView>>;

/// The action, and its arguments read back from what was hashed.
fn bind<A: Serialize + DeserializeOwned>(name: &str, args: &A) -> Result<(Action, A), Error> {
    let action = Action::new(name, args)?;
    // The reader's own message could quote a secret.
    let unreadable = |_| {
        ep_core::InputError::new("arguments: serde_json cannot read them back as their own type")
    };
    let hashed = action.args().to_typed().map_err(unreadable)?;
    Ok((action, hashed))
}

fn begin(client: &Client, action: &Action, tags: &Tags) -> Result<Permit, Error> {
    let lease = new_lease()?;
    match client.gate.begin(action, tags, &lease)? {
        Admission { granted: true, request } => {
            Permit::new(client, Lease::new(request.id.clone(), lease), request, action)
        }
        Admission { granted: false, request } => proceed(client, action, &request),
    }
}

fn resume(
    client: &Client,
    action: &Action,
    pending: Box<RequestView>,
    news: Option<RequestView>,
) -> Result<Permit, Error> {
    match news {
        Some(changed) => proceed(client, action, &changed),
        None => Err(Error::Pending(pending)),
    }
}

pub(crate) fn proceed(
    client: &Client,
    action: &Action,
    request: &RequestView,
) -> Result<Permit, Error> {
    match request.obstacle() {
        None => client.reserve(&request.id, action),
        Some(_) if request.status == Status::Pending => {
            Err(Error::Pending(Box::new(request.clone())))
        }
        Some(refusal) => Err(Error::refused(refusal, Some(request.id.clone()))),
    }
}

/// Dropping the permit then reports the outcome. The tool's message is not stored, since it could
/// hold a secret; and a report that fails does not take the tool's result from the caller.
fn conclude<T>(permit: Permit, result: Result<T, ToolError>) -> (Permit, Result<T, Error>) {
    let outcome = match &result {
        Ok(_) => Outcome::Succeeded,
        Err(error) if error.is::<NotExecuted>() => Outcome::NotExecuted,
        Err(_) => Outcome::Failed,
    };
    let request = permit.request().id.clone();
    (permit.ending_as(outcome), result.map_err(|error| Error::Tool { error, request }))
}
