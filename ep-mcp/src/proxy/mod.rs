//! A proxy that sends another MCP server's tool calls through the gate.
//!
//! The tool `T` of a server named `NAME` is the action `NAME.T`. One thread reads the client, and
//! forwards every message except tool calls. Tool calls go through the gate in the order in which
//! they arrived (`calls.rs`). Every message from the server goes through `in_flight`, which
//! matches responses to requests and records how each run ended.

mod answers;
mod calls;
mod catalogue;
mod connection;
mod draft;
mod envelope;
mod in_flight;
mod runs;
mod tool_list;

use std::fmt::{self, Display};
use std::str::FromStr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use ep_client::{Client, InputError};
use ep_core::ActionName;

use self::catalogue::Catalogue;
use self::connection::Connection;
pub use self::connection::{LoginOptions, Target, login, logout};
pub use self::draft::{draft, list_tools, propose_changes};
use self::in_flight::{InFlight, Purpose};
use self::runs::Runs;
use crate::downstream::{Downstream, Inbound};
use crate::message::{CANCELLED, ErrorCode, Id, Message, fold_case};
use crate::signals::on_termination;

/// How long the proxy waits for the server's outstanding responses when it shuts down.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(20);

/// The name of a server in the policy: 1 to 64 ASCII letters, digits, `_` and `-`.
#[derive(Debug, Clone)]
pub struct ServerName(String);

/// Why the proxy stopped.
#[derive(Debug)]
pub enum StopReason {
    /// The client disconnected, or the process got a termination signal.
    Requested,
    /// The server stopped first. The text says how.
    ServerStopped(String),
}

/// The state that the proxy's threads share.
struct Proxy {
    ep: Client,
    downstream: Arc<Downstream>,
    in_flight: Arc<InFlight>,
    connection: Arc<dyn Connection>,
    catalogue: Arc<Catalogue>,
    runs: Arc<Runs>,
    longest_wait: Option<Duration>,
    /// Wakes [`run`] to shut down. Only the first reason that is sent counts.
    shutdown: mpsc::Sender<StopReason>,
}

/// Relays messages between standard input and output and `target`, until the client or the server
/// stops. A call that needs a signature waits for it up to `longest_wait`.
pub fn run(
    ep: Client,
    name: ServerName,
    target: Target,
    longest_wait: Option<Duration>,
) -> Result<StopReason, InputError> {
    let downstream = Arc::<Downstream>::default();
    let (shutdown, stop_reasons) = mpsc::channel();
    let catalogue = Arc::new(Catalogue::new(name, ep.clone()));
    let runs = Arc::new(Runs::new(&ep));
    let in_flight = InFlight::new(
        Some(Arc::clone(&downstream)),
        Some(Arc::clone(&catalogue)),
        shutdown.clone(),
    );
    let connection = target.open(Arc::clone(&in_flight))?;
    let proxy = Arc::new(Proxy {
        ep,
        downstream,
        in_flight,
        connection,
        catalogue,
        runs,
        longest_wait,
        shutdown,
    });

    let on_signal = Arc::clone(&proxy);
    on_termination(move || on_signal.stop());
    let relay = Arc::clone(&proxy);
    std::thread::spawn(move || {
        relay.relay_client();
        let _ = relay.shutdown.send(StopReason::Requested);
    });
    let reason = stop_reasons.recv().unwrap_or(StopReason::Requested);
    proxy.in_flight.wait_for_all(DRAIN_TIMEOUT);
    proxy.stop();
    proxy.runs.abandon_all();
    proxy.downstream.reject_all("the proxy has stopped. The call was NOT executed");
    proxy.connection.close();
    Ok(reason)
}

impl Proxy {
    /// Starts the shutdown, fails every request that is in flight, and waits until they are
    /// answered.
    fn stop(&self) {
        let _ = self.shutdown.send(StopReason::Requested);
        self.in_flight.close("the proxy has stopped");
        self.in_flight.wait_for_all(DRAIN_TIMEOUT);
    }

    /// Handles the client's messages until it disconnects and every call has left the gate.
    fn relay_client(self: &Arc<Self>) {
        let (queue, calls) = mpsc::channel();
        let queued = AtomicUsize::new(0);
        // This thread must keep reading the client, so it handles a call itself only if that needs
        // neither the network nor the server, and no earlier call is queued. A worker thread takes
        // the other calls, in order.
        let can_handle_inline = || {
            self.catalogue.has_embedded_gate()
                && self.catalogue.is_loaded()
                && queued.load(Ordering::SeqCst) == 0
        };
        std::thread::scope(|scope| {
            scope.spawn(|| {
                for call in calls {
                    self.handle_call(call, scope);
                    queued.fetch_sub(1, Ordering::SeqCst);
                }
            });
            for inbound in Arc::clone(&self.downstream).messages() {
                match inbound {
                    Inbound::Call(call) if can_handle_inline() => self.handle_call(call, scope),
                    Inbound::Call(call) => {
                        queued.fetch_add(1, Ordering::SeqCst);
                        drop(queue.send(call));
                    }
                    Inbound::Other(message) => self.forward_message(&message),
                    Inbound::UnreadableResponse(id, problem) => {
                        self.send_error(ErrorCode::Parse, Some(&id), &problem);
                    }
                }
            }
            drop(queue);
            // The scope waits for the remaining calls, which may be blocked on the server. Stop the
            // proxy if they take too long.
            let this = Arc::clone(self);
            std::thread::spawn(move || {
                std::thread::sleep(DRAIN_TIMEOUT);
                this.stop();
            });
        });
    }

    /// Forwards any message other than a tool call.
    fn forward_message(&self, message: &Message) {
        match (message.method(), message.id()) {
            (None, _) => return self.forward_response(message),
            (Some(method), id)
                if fold_case(method) == "tasks/update"
                    && let Err(error) = self.check_task_update(message) =>
            {
                let problem = format!("the answer was withheld: {error}");
                return self.downstream.send(&ErrorCode::Internal.response(id.as_ref(), &problem));
            }
            (Some(method), Some(id)) => {
                let purpose = match (method, message.params().get("taskId").as_str()) {
                    ("tools/list", _) => Purpose::ToolList,
                    ("subscriptions/listen", _) => Purpose::Subscription,
                    ("tasks/get" | "tasks/result" | "tasks/cancel", Some(task)) => Purpose::Task {
                        runs: Arc::clone(&self.runs),
                        task_id: task.to_owned(),
                        asks_for_result: method == "tasks/result",
                    },
                    _ => Purpose::Other,
                };
                if !self.in_flight.register(id, purpose) {
                    return;
                }
            }
            (Some(CANCELLED), _) => {
                // Forward a cancellation only for a request that is in flight. The server has never
                // seen a call that is still waiting at the gate.
                let id = Id::of(message.params().get("requestId"));
                if !id.is_some_and(|id| !id.is_internal() && self.in_flight.abandon(&id)) {
                    return;
                }
            }
            _ => {}
        }
        self.connection.send(message, None);
    }
}

impl ServerName {
    fn action(&self, tool: &str) -> Result<ActionName, InputError> {
        format!("{self}.{tool}").parse()
    }
}

/// A dot is not allowed, because tools of two servers could then have the same action name.
impl FromStr for ServerName {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let is_allowed = |each: char| each.is_ascii_alphanumeric() || "_-".contains(each);
        let is_valid =
            (1..=64).contains(&text.len()) && text.chars().all(is_allowed) && text != "ep";
        let rule = "a name is 1 to 64 ASCII letters, digits, `_` and `-`, and is not `ep`";
        if is_valid { Ok(Self(text.to_owned())) } else { Err(InputError::new(rule)) }
    }
}

impl Display for ServerName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
