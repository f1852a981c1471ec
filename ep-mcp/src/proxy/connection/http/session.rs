//! Keeps the HTTP session, notices when the server has ended it, and starts a new one.

use std::sync::Arc;
use std::time::Duration;

use ep_core::base::json::Object;
use ep_core::{Json, object};
use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{Method, StatusCode};
use serde_json::Value;
use tokio::task::AbortHandle;
use tokio::time::timeout;

use super::reply::{Rejection, Reply};
use super::{Failure, SessionNumber, Transport};
use crate::log;
use crate::message::{INITIALIZE, INITIALIZED, Id, notification};

const SESSION_HEADER: &str = "mcp-session-id";
const VERSION_HEADER: &str = "mcp-protocol-version";
/// The time limit for starting a new session, and for checking an old one.
const TIMEOUT: Duration = Duration::from_secs(15);

/// What `initialize` settled. A server that keeps no sessions gives no id.
#[derive(Clone, Default)]
pub(super) struct Session {
    id: Option<HeaderValue>,
    version: Option<HeaderValue>,
}

#[derive(Default)]
pub(super) struct SessionState {
    current: Session,
    pub(super) number: SessionNumber,
    has_expired: bool,
    /// The `params` of the client's `initialize`, with which each new session is started.
    client_params: Object,
    /// The task that reads the session's GET stream.
    listener: Option<AbortHandle>,
}

impl Session {
    /// The session that the response to `initialize` starts. Its version is in the body.
    pub(super) fn started_by(reply: &Reply) -> Self {
        Self { id: reply.header(SESSION_HEADER).cloned(), version: None }
    }

    pub(super) fn headers(&self) -> HeaderMap {
        let mut headers = HeaderMap::new();
        for (name, value) in [(SESSION_HEADER, &self.id), (VERSION_HEADER, &self.version)] {
            if let Some(value) = value {
                headers.insert(name, value.clone());
            }
        }
        headers
    }
}

impl SessionState {
    fn replace_listener(&mut self, listener: Option<AbortHandle>) {
        if let Some(old) = std::mem::replace(&mut self.listener, listener) {
            old.abort();
        }
    }
}

impl Transport {
    pub(super) fn has_session(&self) -> bool {
        self.session.lock().current.id.is_some()
    }

    /// The current session, unless it has expired.
    pub(super) fn live_session(&self) -> Option<Session> {
        let state = self.session.lock();
        if state.has_expired { None } else { Some(state.current.clone()) }
    }

    /// The session `number`, for a tool call that was checked in it. No new session is started for
    /// such a call, since the server may have restarted with other tools.
    pub(super) fn checked_session(&self, number: SessionNumber) -> Result<Session, Failure> {
        let state = self.session.lock();
        if state.has_expired || state.number != number {
            return Err(Failure::unread(
                "the session ended before the call was sent. Send it again, for the new session",
            ));
        }
        Ok(state.current.clone())
    }

    /// Forgets the session, because the client is sending `initialize` with these `params`.
    pub(super) fn reset_session(&self, params: &Json) {
        self.set_session(Session::default());
        self.session.lock().client_params = params.as_object().cloned().unwrap_or_default();
    }

    pub(super) fn set_session(&self, session: Session) {
        let mut state = self.session.lock();
        self.in_flight.invalidate_tools();
        state.current = session;
        state.number.0 += 1;
        state.has_expired = false;
        state.replace_listener(None);
    }

    /// Takes the protocol version from `message`, if it is the result of `initialize`.
    pub(super) fn note_version(&self, message: &[u8]) {
        if let Some(version) = version_in(&serde_json::from_slice(message).unwrap_or_default()) {
            self.session.lock().current.version = Some(version);
        }
    }

    pub(super) fn start_listening(self: &Arc<Self>) {
        let mut state = self.session.lock();
        let listener = tokio::spawn(Arc::clone(self).listen(state.current.clone()));
        state.replace_listener(Some(listener.abort_handle()));
    }

    /// Whether `rejection`, the response to the message `id`, says that the server does not know
    /// `session`, and so has not read the message.
    ///
    /// MCP specifies a 404, but many servers answer 400. A tool that has run can fail with either
    /// status too. So unless the response is plainly about the session, a harmless request must get
    /// the same one.
    pub(super) async fn is_unknown_session(
        &self,
        session: &Session,
        rejection: &Rejection,
        id: Option<&Id>,
    ) -> bool {
        let names_session =
            rejection.reason().is_some_and(|text| text.to_lowercase().contains("session"));
        let is_json_rpc = rejection.json.get("jsonrpc").is_some();
        let answers_no_request = rejection.json.get("id").is_some_and(Value::is_null);
        match rejection.status {
            _ if session.id.is_none() => false,
            StatusCode::NOT_FOUND if is_json_rpc && !rejection.answers(id) && names_session => true,
            StatusCode::BAD_REQUEST if answers_no_request && names_session => true,
            StatusCode::NOT_FOUND | StatusCode::BAD_REQUEST => {
                let probed = timeout(TIMEOUT, self.probe(session)).await.ok().flatten();
                probed.is_some_and(|other| {
                    other.status == rejection.status && other.reason() == rejection.reason()
                })
            }
            _ => false,
        }
    }

    /// Lists the tools in `session`, and returns the server's rejection of that, if any.
    async fn probe(&self, session: &Session) -> Option<Rejection> {
        let request = self.in_flight.next_id().request("tools/list", &object! {});
        let reply = self.endpoint.post(session.headers(), request.into(), || true).await.ok()?;
        if reply.status().is_success() { None } else { Some(reply.into_rejection().await) }
    }

    /// Marks `session` as expired, unless it has already been replaced.
    pub(super) fn expire_session(&self, session: &Session) {
        let mut state = self.session.lock();
        if state.current.id == session.id {
            // The server may have restarted with other tools.
            self.in_flight.invalidate_tools();
            state.has_expired = true;
            state.replace_listener(None);
        }
    }

    /// The current session. If that has expired, a new one is started first.
    pub(super) async fn renewed_session(self: &Arc<Self>) -> Result<Session, Failure> {
        let _renewing = self.renewing.lock().await;
        if let Some(session) = self.live_session() {
            return Ok(session);
        }
        let started = timeout(TIMEOUT, self.start_session()).await;
        let session = started
            .unwrap_or_else(|_| Err("the server did not answer in time".to_owned()))
            .map_err(|problem| {
                Failure::unread(format!("the session has ended, and no new one began: {problem}"))
            })?;
        log("the server ended its session, and a new one has begun");
        self.set_session(session.clone());
        self.start_listening();
        Ok(session)
    }

    /// Repeats the client's handshake. The client sees none of it.
    async fn start_session(&self) -> Result<Session, String> {
        let params = self.session.lock().client_params.clone();
        let request = self.in_flight.next_id().request(INITIALIZE, &params);
        let mut reply = self.post_handshake(&Session::default(), request).await?;
        let mut session = Session::started_by(&reply);
        while session.version.is_none() {
            let message = reply.next_message().await.map_err(|error| error.to_string())?;
            let message = message.ok_or("the server's answer to initialize has no result")?;
            session.version = version_in(&serde_json::from_slice(&message).unwrap_or_default());
        }
        self.post_handshake(&session, notification(INITIALIZED, object! {})).await?;
        Ok(session)
    }

    async fn post_handshake(&self, session: &Session, message: String) -> Result<Reply, String> {
        let posted = self.endpoint.post(session.headers(), message.into(), || true).await;
        let reply = posted.map_err(|failure| failure.problem)?;
        if !reply.status().is_success() {
            return Err(self.describe(&reply.into_rejection().await));
        }
        Ok(reply)
    }

    /// Tells the server that the session is over.
    pub(super) async fn end_session(&self) {
        if let Some(session @ Session { id: Some(_), .. }) = self.live_session() {
            let _ = self.endpoint.send(Method::DELETE, session.headers()).await;
        }
    }
}

fn version_in(response: &Value) -> Option<HeaderValue> {
    response.pointer("/result/protocolVersion")?.as_str()?.try_into().ok()
}
