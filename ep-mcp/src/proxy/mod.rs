//! The gate before another MCP server, whose tool `T` is the action `NAME.T`.
//!
//! One thread reads the client and passes on all but its tool calls. Those go, in order, through
//! the gate (`calls`). Whatever the server says comes back by way of `exchanges`, which ends each run.

mod answers;
mod calls;
mod catalogue;
mod draft;
mod exchanges;
mod link;
mod listing;
mod runs;

use std::fmt::{self, Display};
use std::str::FromStr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use ep_client::{Client, InputError};
use ep_core::ActionName;

use self::catalogue::Catalogue;
pub use self::draft::{draft, list_tools, propose_changes};
use self::exchanges::{Exchanges, Purpose};
use self::link::Link;
pub use self::link::Target;
use self::runs::Runs;
use crate::downstream::{Downstream, Inbound};
use crate::message::{CANCELLED, Fault, Id, Message, folded};
use crate::signals::on_termination;

/// How long a client that has left still waits for what it had sent.
const LAST_ANSWERS: Duration = Duration::from_secs(20);

/// What a server is called in the policy: ASCII letters, digits, `_` and `-`.
#[derive(Debug, Clone)]
pub struct ServerName(String);

struct Proxy {
    ep: Client,
    downstream: Arc<Downstream>,
    exchanges: Arc<Exchanges>,
    link: Arc<dyn Link>,
    catalogue: Arc<Catalogue>,
    runs: Arc<Runs>,
    longest_wait: Option<Duration>,
    end: mpsc::Sender<Result<(), String>>,
}

/// Relays between standard input and output and `target`, until the client leaves. If the server
/// goes first, the error says how. A call waits up to `longest_wait` for people.
pub fn run(
    ep: Client,
    name: ServerName,
    target: Target,
    longest_wait: Option<Duration>,
) -> Result<Result<(), String>, InputError> {
    let (downstream, (end, ended)) = (Arc::<Downstream>::default(), mpsc::channel());
    let (catalogue, runs) = (Arc::new(Catalogue::new(name, ep.clone())), Arc::new(Runs::new(&ep)));
    let exchanges =
        Exchanges::new(Some((Arc::clone(&downstream), Arc::clone(&catalogue))), end.clone());
    let link = target.open(Arc::clone(&exchanges))?;
    let proxy =
        Arc::new(Proxy { ep, downstream, exchanges, link, catalogue, runs, longest_wait, end });

    let (relay, stopper) = (Arc::clone(&proxy), Arc::clone(&proxy));
    on_termination(move || stopper.stop());
    std::thread::spawn(move || {
        relay.relay_the_client();
        let _ = relay.end.send(Ok(()));
    });
    let how = ended.recv().unwrap_or(Ok(()));
    proxy.exchanges.wait_for_all(LAST_ANSWERS);
    proxy.stop();
    proxy.runs.abandon_all();
    proxy.downstream.turn_away_all("the proxy has stopped. The call was NOT executed");
    proxy.link.close();
    Ok(how)
}

impl Proxy {
    fn stop(&self) {
        let _ = self.end.send(Ok(()));
        self.exchanges.close("the proxy has stopped");
        self.exchanges.wait_for_all(LAST_ANSWERS);
    }

    fn relay_the_client(self: &Arc<Self>) {
        let ((queue, calls), queued) = (mpsc::channel(), AtomicUsize::new(0));
        // The client must be heard while the network or the server is waited for.
        let is_quick = || {
            self.catalogue.is_local()
                && self.catalogue.is_loaded()
                && queued.load(Ordering::SeqCst) == 0
        };
        std::thread::scope(|scope| {
            scope.spawn(|| {
                for call in calls {
                    self.take_call(call, scope);
                    queued.fetch_sub(1, Ordering::SeqCst);
                }
            });
            for inbound in Arc::clone(&self.downstream).messages() {
                match inbound {
                    Inbound::Call(call) if is_quick() => self.take_call(call, scope),
                    Inbound::Call(call) => {
                        queued.fetch_add(1, Ordering::SeqCst);
                        drop(queue.send(call));
                    }
                    Inbound::Other(message) => self.pass_on(&message),
                    Inbound::Garbled(id, problem) => {
                        let error = Message::own(Fault::Parse.response(Some(&id), &problem));
                        error.iter().for_each(|error| self.link.send(error, None));
                    }
                }
            }
            drop(queue);
            let this = Arc::clone(self);
            std::thread::spawn(move || {
                std::thread::sleep(LAST_ANSWERS);
                this.stop();
            });
        });
    }

    fn pass_on(&self, message: &Message) {
        match (message.method(), message.id()) {
            (None, _) => return self.pass_on_response(message),
            (Some(method), id)
                if folded(method) == "tasks/update"
                    && let Err(error) = self.require_consent_to_update(message) =>
            {
                let problem = format!("the answer was withheld: {error}");
                return self.downstream.send(&Fault::Internal.response(id.as_ref(), &problem));
            }
            (Some(method), Some(id)) => {
                let purpose = match (method, message.params().get("taskId").as_str()) {
                    ("tools/list", _) => Purpose::Listing,
                    ("subscriptions/listen", _) => Purpose::Listening,
                    ("tasks/get" | "tasks/result" | "tasks/cancel", Some(task)) => Purpose::Task(
                        Arc::clone(&self.runs),
                        task.to_owned(),
                        method == "tasks/result",
                    ),
                    _ => Purpose::Other,
                };
                if !self.exchanges.expect(id, purpose) {
                    return;
                }
            }
            (Some(CANCELLED), _) => {
                // The server has not heard of a call that the gate still holds.
                let id = Id::of(message.params().get("requestId"));
                if !id.is_some_and(|id| !id.is_own() && self.exchanges.forget(&id)) {
                    return;
                }
            }
            _ => {}
        }
        self.link.send(message, None);
    }
}

impl ServerName {
    fn action(&self, tool: &str) -> Result<ActionName, InputError> {
        format!("{self}.{tool}").parse()
    }
}

/// With a dot, two servers' tools could share an action.
impl FromStr for ServerName {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let is_allowed = |each: char| each.is_ascii_alphanumeric() || "_-".contains(each);
        let is_a_name =
            (1..=64).contains(&text.len()) && text.chars().all(is_allowed) && text != "ep";
        let rule = "a name is 1 to 64 ASCII letters, digits, `_` and `-`, and is not `ep`";
        is_a_name.then(|| Self(text.to_owned())).ok_or_else(|| InputError::new(rule))
    }
}

impl Display for ServerName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
