//! Getting a permit: making the request, waiting for signatures, and consuming.

use std::sync::Arc;
use std::time::Duration;

use ep_core::api::{self, Admission, Lease, Unavailable};
use ep_core::base::keys::Secret;
use ep_core::gate::{RequestView, Status};
use ep_core::{Action, Code, InputError, RequestId};

use super::Permit;
use crate::backend::Tags;
use crate::executor::block_on;
use crate::wait::{Deadline, Wait};
use crate::{Client, Error, KeptResult};

/// The state machine that gets a permit for one action. [`Call`](crate::Call) and every binding drive it.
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
            client: client.pinned(),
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
            State::New(tags) => Ok(block_on(self.client.gate.ask(&self.action, tags))?),
            _ => Err(InputError::new("this call has already made its request").into()),
        }
    }

    /// Asks, polls or consumes, and returns whether the permit has been granted. A poll blocks for at
    /// most `max_poll` plus a tenth of a second. After the timeout, the error is [`Error::Pending`].
    pub fn step(&mut self, max_poll: Duration) -> Result<bool, Error> {
        block_on(self.step_async(max_poll))
    }

    /// If this future is dropped, the attempt has ended.
    pub(super) async fn step_async(&mut self, max_poll: Duration) -> Result<bool, Error> {
        let answer = match std::mem::replace(&mut self.state, State::Finished) {
            State::New(tags) => begin(&self.client, &mut self.action, tags).await,
            State::Requested(id) => consume(&self.client, &self.action, &id).await,
            State::Waiting(mut wait) => {
                wait.poll_async(&self.client, max_poll).await?;
                self.state = match wait.is_over() {
                    true => State::Waited(Box::new(wait.into_request())),
                    false => State::Waiting(wait),
                };
                return Ok(false);
            }
            State::Waited(request) => {
                consume_if_approved(&self.client, &self.action, *request).await
            }
            State::Granted(permit) => Ok(*permit),
            State::Finished => return Err(InputError::new("this call has already ended").into()),
        };
        self.state = match answer {
            Ok(permit) => State::Granted(Box::new(permit)),
            Err(Error::Pending(request)) if !self.deadline.has_passed() => {
                State::Waiting(Box::new(Wait::until(*request, self.deadline)))
            }
            Err(Error::AlreadyDone { refusal, request: Some(id), .. }) => {
                let result = self.kept_result(&id).await;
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
            State::Granted(permit) => Some(permit.for_call(self.call_id.take()).hand_over()),
            other => {
                self.state = other;
                None
            }
        }
    }

    /// Shows `observer` any update, and then takes the permit if it has been granted.
    pub(super) fn observe(&mut self, mut observer: impl FnMut(&RequestView)) -> Option<Permit> {
        if let Some(request) = self.take_update() {
            observer(request);
        }
        self.take_permit()
    }

    /// A failure is only logged, because the caller must still hear that the call has already run.
    async fn kept_result(&self, id: &RequestId) -> Option<KeptResult> {
        match self.client.gate.result(id, self.call_id.as_deref()?).await {
            Ok(json) => json.map(KeptResult),
            Err(error) => {
                tracing::warn!(request = %id, %error, "cannot read the result of the earlier run");
                None
            }
        }
    }
}

/// Makes the request. If the policy allows the action, the gate consumes it in the same operation.
async fn begin(client: &Client, action: &mut Arc<Action>, tags: Tags) -> Result<Permit, Error> {
    client.background.flush_action(action).await;
    let has_origin = tags.origin.is_some();
    let step = Box::pin(send_begin(client.clone(), Arc::clone(action), tags));
    let request = match client.background.shield(action, step).await? {
        Begun::Granted(permit) => return Ok(permit.received()),
        Begun::NotGranted(request) => *request,
    };
    let is_open = matches!(request.status, Status::Pending | Status::Approved);
    if has_origin && is_open && !request.is_for(action) {
        *action = Arc::new(with_first_values(action, &request)?);
    }
    consume_if_approved(client, action, request).await
}

enum Begun {
    Granted(Box<Permit>),
    NotGranted(Box<RequestView>),
}

/// A grant becomes a permit in the same step, so that it is given back if nobody takes it.
async fn send_begin(client: Client, action: Arc<Action>, tags: Tags) -> Result<Begun, Error> {
    let lease = new_lease_secret()?;
    let Admission { granted, request } = client.gate.begin(&action, &tags, &lease).await?;
    if !granted {
        return Ok(Begun::NotGranted(Box::new(request)));
    }
    let lease = Lease::new(request.id.clone(), lease);
    Ok(Begun::Granted(Box::new(Permit::new(client, action, lease, request)?)))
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
pub(crate) async fn consume_if_approved(
    client: &Client,
    action: &Arc<Action>,
    request: RequestView,
) -> Result<Permit, Error> {
    match request.obstacle() {
        None => consume(client, action, &request.id).await,
        Some(_) if request.status == Status::Pending => Err(Error::Pending(Box::new(request))),
        Some(refusal) => Err(Error::refused(refusal, Some(request.id))),
    }
}

pub(crate) async fn consume(
    client: &Client,
    action: &Arc<Action>,
    id: &RequestId,
) -> Result<Permit, Error> {
    let step = Box::pin(send_consume(client.clone(), Arc::clone(action), id.clone()));
    client.background.shield(action, step).await.map(Permit::received)
}

async fn send_consume(client: Client, action: Arc<Action>, id: RequestId) -> Result<Permit, Error> {
    let lease = new_lease_secret()?;
    match client.gate.consume(&id, &action, &lease).await {
        Ok(request) => Permit::new(client, action, Lease::new(id, lease), request),
        Err(api::Error::Refused(refusal)) if refusal.code == Code::Pending => {
            Err(Error::Pending(Box::new(client.get_async(&id).await?)))
        }
        Err(api::Error::Refused(refusal)) => Err(Error::refused(refusal, Some(id))),
        Err(error) => Err(error.into()),
    }
}

fn new_lease_secret() -> Result<Secret, Unavailable> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| Unavailable::failed("get random bytes", error))?;
    Ok(Secret::new(bytes))
}
