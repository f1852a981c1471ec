//! Posts one message and reads what comes back. It decides whether the server can have acted on a
//! message that got no answer.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use reqwest::header::HeaderMap;
use reqwest::{Method, StatusCode};
use tokio::task::block_in_place;

use super::reply::{BodyError, Rejection, Reply};
use super::resumption::{Resumption, backoff};
use super::session::Session;
use super::{CallContext, Failure, SessionNumber, Transport, headers};
use crate::frame::Frame;
use crate::message::{INITIALIZE, Id, Message};
use crate::proxy::envelope::Source;

/// The statuses about credentials and rate limits, which a server checks before it reads a message.
const TURNED_AWAY: [StatusCode; 3] =
    [StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN, StatusCode::TOO_MANY_REQUESTS];

const SSE_ONLY: &str = "the server speaks only HTTP+SSE, the older transport of MCP 2024-11-05, \
    and ep needs Streamable HTTP. Give the server's Streamable HTTP URL, which often ends in /mcp, \
    or run it by its command";

/// A message that is ready to post.
pub(super) struct Outgoing {
    /// `None` unless the message is a request.
    pub(super) id: Option<Id>,
    method: Option<String>,
    is_stateless: bool,
    /// For a tool call, the session in which the tools were checked.
    checked_in: Option<SessionNumber>,
    headers: HeaderMap,
    body: Bytes,
}

impl Outgoing {
    pub(super) fn new(message: &Message, call: Option<&CallContext>) -> Self {
        let is_stateless = message.is_stateless();
        Self {
            // A response has an id too, but nothing answers it.
            id: message.method().and(message.id()),
            method: message.method().map(str::to_owned),
            is_stateless,
            checked_in: call.map(|call| call.checked_in),
            headers: if is_stateless {
                headers::for_message(message, call.and_then(|call| call.schema.as_deref()))
            } else {
                HeaderMap::new()
            },
            body: message.text().to_owned().into(),
        }
    }

    pub(super) fn is(&self, method: &str) -> bool {
        self.method.as_deref() == Some(method)
    }
}

impl Transport {
    /// Posts `message`, and passes what comes back to `InFlight`.
    ///
    /// A request that meets an expired session is sent again in a new one, unless it is a tool
    /// call: the server may have restarted with other tools, which must be checked first.
    pub(super) async fn exchange(self: &Arc<Self>, message: &Outgoing) -> Result<(), Failure> {
        let id = message.id.as_ref();
        let mut may_resend = id.is_some() && message.checked_in.is_none();
        loop {
            let session = match (id, message.checked_in) {
                _ if message.is_stateless => Session::default(),
                (_, Some(number)) => self.checked_session(number)?,
                (Some(_), None) => self.renewed_session().await?,
                // A notification or a response means nothing in another session.
                (None, None) => match self.live_session() {
                    Some(session) => session,
                    None => return Ok(()),
                },
            };
            let mut headers = session.headers();
            headers.extend(message.headers.clone());
            let is_unbegun = || id.is_none_or(|id| self.in_flight.is_open_and_unbegun(id));
            let reply = self.endpoint.post(headers, message.body.clone(), is_unbegun).await?;
            if reply.status().is_success() {
                return self.read_answer(reply, message, session).await;
            }

            let rejection = reply.into_rejection().await;
            if rejection.answers(id) && rejection.has_result() {
                self.deliver(rejection.body);
                return Ok(());
            }
            if !self.is_unknown_session(&session, &rejection, id).await {
                return self.handle_rejection(rejection, message).await;
            }
            self.expire_session(&session);
            if !std::mem::take(&mut may_resend) {
                let next = "Its session had ended, and the next request starts a new one";
                return Err(Failure::unread(format!("{rejection}. {next}")));
            }
        }
    }

    /// Handles a rejection that has no result, and is not about the session.
    async fn handle_rejection(
        &self,
        rejection: Rejection,
        message: &Outgoing,
    ) -> Result<(), Failure> {
        // A client begins with one of these, whether or not it uses sessions.
        let may_be_first =
            message.is(INITIALIZE) || (message.is_stateless && message.is("tools/list"));
        match rejection.status {
            status if TURNED_AWAY.contains(&status) => {
                Err(Failure::unread(self.describe(&rejection)))
            }
            _ if rejection.answers(message.id.as_ref()) => {
                self.deliver(rejection.body);
                // This does nothing, unless the body turned out not to be a valid response.
                self.require_answered(message, rejection.status)
            }
            status
                if status.is_client_error()
                    && may_be_first
                    && self.endpoint.is_sse_only().await =>
            {
                Err(Failure::unread(SSE_ONLY))
            }
            _ => Err(Failure::unknown(rejection.to_string())),
        }
    }

    pub(super) fn describe(&self, rejection: &Rejection) -> String {
        match self.endpoint.sign_in_advice(rejection) {
            Some(advice) => format!("{rejection}. {advice}"),
            None => rejection.to_string(),
        }
    }

    /// Reads a successful response until `message` is answered, and resumes its event stream if
    /// that breaks. The server has accepted the message, so no failure here is `NotExecuted`.
    async fn read_answer(
        &self,
        mut reply: Reply,
        message: &Outgoing,
        mut session: Session,
    ) -> Result<(), Failure> {
        let status = reply.status();
        if message.is(INITIALIZE) {
            session = Session::started_by(&reply);
            self.set_session(session.clone());
        }
        let mut resumption = Resumption::default();
        loop {
            let read = self.relay(&mut reply, Some(message)).await;
            resumption.note_stream(reply.last_event_id(), reply.retry);
            let can_resume = !message.is_stateless && resumption.last_event_id().is_some();
            match read {
                Err(BodyError::Broken(_)) if can_resume => {}
                Err(error) => return Err(Failure::unknown(error.to_string())),
                Ok(()) => {}
            }
            let (Some(id), true) = (&message.id, can_resume) else {
                return self.require_answered(message, status);
            };
            self.in_flight.mark_begun(id);
            match self.resume(id, &session, &mut resumption).await? {
                Some(resumed) => reply = resumed,
                None => return Ok(()),
            }
        }
    }

    /// Opens the event stream of the request `id` again. `None` once nobody waits for its answer.
    async fn resume(
        &self,
        id: &Id,
        session: &Session,
        resumption: &mut Resumption,
    ) -> Result<Option<Reply>, Failure> {
        let broke_off =
            |why: &str| Failure::unknown(format!("the server's stream broke off: {why}"));
        let mut why = "it was resumed many times, and brought nothing new".to_owned();
        while self.in_flight.is_open(id) {
            tokio::time::sleep(resumption.next_try().ok_or_else(|| broke_off(&why))?).await;
            why = match self.open_stream(session, resumption).await {
                Ok(reply) if reply.is_event_stream() => return Ok(Some(reply)),
                Ok(reply) => {
                    let why = format!("the server answered {} when it was resumed", reply.status());
                    if !may_pass(reply.status()) {
                        return Err(broke_off(&why));
                    }
                    why
                }
                Err(failure) => failure.problem,
            };
            resumption.note_failure();
        }
        Ok(None)
    }

    fn require_answered(&self, message: &Outgoing, status: StatusCode) -> Result<(), Failure> {
        if message.id.as_ref().is_some_and(|id| self.in_flight.is_open(id)) {
            return Err(Failure::unknown(format!("the server answered {status}, with no result")));
        }
        Ok(())
    }

    /// Reads the GET stream on which the server sends its own requests and notifications. It
    /// reconnects, with backoff, for as long as the server offers that stream.
    pub(super) async fn listen(self: Arc<Self>, session: Session) {
        let mut resumption = Resumption::default();
        let mut delay = Duration::ZERO;
        let mut was_offered = false;
        loop {
            delay = match self.open_stream(&session, &resumption).await {
                Ok(mut reply) if reply.is_event_stream() => {
                    was_offered = true;
                    let read = self.relay(&mut reply, None).await;
                    resumption.note_stream(reply.last_event_id(), reply.retry);
                    if read.is_ok() { resumption.delay() } else { backoff(delay) }
                }
                // A new sign-in, or time, ends such a refusal.
                Ok(reply) if was_offered && TURNED_AWAY.contains(&reply.status()) => backoff(delay),
                Ok(reply) if was_offered && may_pass(reply.status()) => backoff(delay),
                Ok(reply) if !reply.status().is_server_error() => return,
                _ => backoff(delay),
            };
            // A `tools/list_changed` notification may have been missed while the stream was down.
            self.in_flight.invalidate_tools();
            tokio::time::sleep(delay).await;
        }
    }

    async fn open_stream(&self, session: &Session, from: &Resumption) -> Result<Reply, Failure> {
        let mut headers = session.headers();
        if let Some(id) = from.last_event_id() {
            headers.insert("last-event-id", id.clone());
        }
        self.endpoint.send(Method::GET, headers).await
    }

    /// Passes on each message in `reply`, until it ends or `request` has been answered.
    async fn relay(&self, reply: &mut Reply, request: Option<&Outgoing>) -> Result<(), BodyError> {
        let id = request.and_then(|request| request.id.as_ref());
        while id.is_none_or(|id| self.in_flight.is_open(id))
            && let Some(bytes) = reply.next_message().await?
        {
            if request.is_some_and(|request| request.is(INITIALIZE)) {
                self.note_version(&bytes);
            }
            self.deliver(bytes);
        }
        Ok(())
    }

    fn deliver(&self, bytes: Vec<u8>) {
        block_in_place(|| self.in_flight.receive(Frame::Whole(bytes), Source::Http));
    }
}

/// Whether a stream that is refused with `status` may be opened by a later try. A server answers
/// 409 until it has noticed that the earlier connection is closed.
fn may_pass(status: StatusCode) -> bool {
    status.is_server_error()
        || matches!(status, StatusCode::CONFLICT | StatusCode::TOO_MANY_REQUESTS)
}
