//! The connection to a Streamable HTTP server, with a session (MCP 2025-11-25) or stateless.

mod endpoint;
mod exchange;
mod headers;
mod reply;
mod resumption;
mod session;

use std::collections::HashMap;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use ep_client::api::{Address, Confidential};
use ep_client::{InputError, Outcome};
use parking_lot::Mutex;
use tokio::task::{AbortHandle, block_in_place};

use self::endpoint::Endpoint;
use self::exchange::Outgoing;
use self::session::SessionState;
use super::{CallContext, Connection, InFlight, SessionNumber};
use crate::log;
use crate::message::{CANCELLED, INITIALIZE, INITIALIZED, Id, Message};

/// How long `send` blocks on a message that must reach the server before later ones: `initialize`,
/// a notification or a response.
const ORDERING_TIMEOUT: Duration = Duration::from_secs(15);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) struct HttpConnection {
    transport: Arc<Transport>,
    runtime: ep_http::Runtime,
    /// The tasks that read the responses to stateless requests. Such a request is cancelled by
    /// closing its stream.
    stateless_streams: Mutex<HashMap<Id, AbortHandle>>,
}

/// The state that the connection's tasks share.
struct Transport {
    endpoint: Endpoint,
    session: Mutex<SessionState>,
    /// Held while an expired session is replaced, so that concurrent requests start only one.
    renewing: tokio::sync::Mutex<()>,
    in_flight: Arc<InFlight>,
}

/// Why a message got no answer.
struct Failure {
    problem: String,
    /// `NotExecuted` if the server certainly did not act on this message, and otherwise `Unknown`.
    outcome: Outcome,
}

impl HttpConnection {
    pub(super) fn new(
        address: Address,
        user_headers: &[(String, Confidential)],
        in_flight: Arc<InFlight>,
    ) -> Result<Self, InputError> {
        let transport = Transport {
            endpoint: Endpoint::new(address, user_headers)?,
            session: Mutex::default(),
            renewing: tokio::sync::Mutex::default(),
            in_flight,
        };
        let runtime =
            ep_http::Runtime::build(tokio::runtime::Builder::new_multi_thread().worker_threads(1));
        Ok(Self {
            transport: Arc::new(transport),
            runtime: runtime.map_err(InputError::new)?,
            stateless_streams: Mutex::default(),
        })
    }

    fn take_stream(&self, id: &Id) -> Option<AbortHandle> {
        self.stateless_streams.lock().remove(id)
    }
}

impl Connection for HttpConnection {
    fn send(&self, message: &Message, call: Option<&CallContext>) {
        if message.method() == Some(CANCELLED)
            && let Some(id) = Id::of(message.params().get("requestId"))
            && let Some(stream) = self.take_stream(&id)
        {
            return stream.abort();
        }
        let is_initialize = message.method() == Some(INITIALIZE);
        if is_initialize {
            self.transport.reset_session(message.params());
        }
        let outgoing = Outgoing::new(message, call);
        let id = outgoing.id.clone();
        let transport = Arc::clone(&self.transport);
        // Dropping `done` signals that the exchange has finished.
        let (done, is_done) = mpsc::channel::<()>();
        let exchange = self.runtime.spawn(async move {
            if let Err(Failure { problem, outcome }) = transport.exchange(&outgoing).await {
                block_in_place(|| match &outgoing.id {
                    Some(id) => transport.in_flight.fail(id, &problem, outcome),
                    None => log(problem),
                });
            }
            if outgoing.is(INITIALIZED) {
                transport.start_listening();
            }
            drop(done);
        });
        match id {
            Some(id) if message.is_stateless() => {
                let mut streams = self.stateless_streams.lock();
                streams.retain(|_, stream| !stream.is_finished());
                streams.insert(id, exchange.abort_handle());
            }
            Some(_) if !is_initialize => {}
            _ => drop(is_done.recv_timeout(ORDERING_TIMEOUT)),
        }
    }

    fn session_number(&self) -> SessionNumber {
        self.transport.session.lock().number
    }

    fn can_expire(&self) -> bool {
        self.transport.has_session() || self.transport.endpoint.is_signed_in()
    }

    fn close(&self) {
        let end = async { tokio::time::timeout(CLOSE_TIMEOUT, self.transport.end_session()).await };
        let _ = self.runtime.block_on(end);
    }
}

impl Failure {
    fn unread(problem: impl Into<String>) -> Self {
        Self { problem: problem.into(), outcome: Outcome::NotExecuted }
    }

    fn unknown(problem: impl Into<String>) -> Self {
        Self { problem: problem.into(), outcome: Outcome::Unknown }
    }
}
