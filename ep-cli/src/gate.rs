//! Opens the gate that the environment selects, with the permissions of the command's user.

use std::ops::Deref;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use ep_authority::Authority;
use ep_authority::pages::Host;
use ep_client::internal::{Deadline, Wait, client_on};
use ep_client::{Client, Connection, Location};
use ep_core::api::{ApprovalPage, Get, GetOverview, GetSheet, Overview};
use ep_core::gate::{RequestView, Status};
use ep_core::{Code, RequestId};

use crate::output::{Failure, print_stderr};

pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// A connection to the gate: as the operator if it is embedded, otherwise with the API key.
pub(crate) struct Gate {
    connection: Connection,
    /// `None` if the gate is remote.
    embedded: Option<Authority>,
}

impl From<Authority> for Gate {
    fn from(authority: Authority) -> Self {
        Self { connection: authority.operator().into(), embedded: Some(authority) }
    }
}

impl Deref for Gate {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.connection
    }
}

impl Gate {
    /// Opens the gate, and prints a warning if it was restored from a backup or only observes.
    pub(crate) fn open() -> Result<Self, Failure> {
        let gate = Self::open_quietly()?;
        gate.warn_of_state()?;
        Ok(gate)
    }

    /// Prints the warnings of [`Gate::open`].
    pub(crate) fn warn_of_state(&self) -> Result<(), Failure> {
        match self.call(GetOverview::new()) {
            Ok(overview) => warn(&overview),
            Err(error) if self.embedded.is_some() => return Err(error.into()),
            // The key may not read that. Any other failure is for the command's own call to report.
            Err(_) => {}
        }
        Ok(())
    }

    /// Opens the gate without that warning, for a command whose own output includes it.
    pub(crate) fn open_quietly() -> Result<Self, Failure> {
        match Location::from_environment()? {
            Location::Home(home) => Ok(Self::from(open_home(&home)?)),
            Location::Server(base, key) => {
                Ok(Self { connection: Connection::remote(&base, &key.0)?, embedded: None })
            }
            Location::Upstream(..) => Err(Failure::usage(
                "EP_API_KEY is not a key of `ep serve`, and upstream's API has nothing for this command",
            )),
        }
    }

    /// Like [`Gate::open`], but returns `None` instead of creating a new home.
    pub(crate) fn open_if_exists() -> Result<Option<Self>, Failure> {
        match Location::from_environment() {
            Ok(Location::Home(home)) if home.exists() || database().is_some() => {
                Self::open().map(Some)
            }
            Ok(Location::Server(..)) => Self::open().map(Some),
            _ => Ok(None),
        }
    }

    /// Opens the embedded gate, for a command that needs the store itself. Fails if there is none.
    pub(crate) fn existing_authority() -> Result<Authority, Failure> {
        match Location::from_environment()? {
            Location::Home(home) if Authority::exists(&home) || database().is_some() => {
                Ok(open_home(&home)?)
            }
            Location::Home(home) => Err(Failure::usage(format_args!(
                "there is no gate in {}; check EP_HOME",
                home.display()
            ))),
            _ => Err(Failure::usage(
                "this needs the gate's own store; run it in the server's home, without EP_BASE_URL and EP_API_KEY",
            )),
        }
    }

    /// Whether this command must serve the approval pages, because `ep serve` does not.
    pub(crate) fn needs_host(&self) -> Result<bool, Failure> {
        Ok(self.embedded.as_ref().map_or(Ok(false), Host::is_needed)?)
    }

    /// Serves an embedded gate's approval pages until the result is dropped.
    pub(crate) fn serve_pages(&self) -> Result<Option<Host>, Failure> {
        let Some(authority) = &self.embedded else { return Ok(None) };
        let host = Host::start(authority)?;
        if Host::is_stuck(authority)? {
            print_stderr(
                "ep: another process has the pages but does not answer, so links will hang. \
                 If you suspended it with Ctrl-Z, resume it with `bg`, or end it.",
            );
        }
        Ok(Some(host))
    }

    /// Fetches the content of a pending request's approval page.
    pub(crate) fn approval_page(&self, id: &RequestId) -> Result<ApprovalPage, Failure> {
        let request = self.call(Get::new(id.clone()))?;
        match (request.status, request.link()) {
            (Status::Pending, Some(link)) => Ok(self.call(GetSheet::new(link))?),
            (Status::Pending, None) => Err(Failure::new(
                "insufficient_permissions",
                "this key can read the request, but not its page",
            )),
            (status, _) => Err(Code::WrongStatus
                .because(format!("the status of {id} is {status}, not pending"))
                .into()),
        }
    }

    /// Waits until `request` leaves the pending status, and returns its new state.
    pub(crate) fn wait_for_decision(&self, request: RequestView) -> Result<RequestView, Failure> {
        let client = client_on(self.connection.clone());
        Ok(Wait::until(request, Deadline::NEVER).finish(&client)?)
    }
}

/// Returns a client for the same gate, with only the permissions of `agent`.
pub(crate) fn client(agent: Option<String>) -> Result<Client, ep_client::Error> {
    if let (Some(url), Location::Home(home)) = (database(), Location::from_environment()?) {
        // This saves the database's URL in the home, where the client finds it.
        Authority::open_on(home, &url)?;
    }
    match agent {
        Some(agent) => Client::builder().agent(agent).build(),
        None => Client::builder().build(),
    }
}

/// Prints what anyone who uses the gate must know about its state, once for each command.
pub(crate) fn warn(overview: &Overview) {
    static HAS_WARNED: AtomicBool = AtomicBool::new(false);
    if HAS_WARNED.swap(true, Ordering::Relaxed) {
        return;
    }
    if let Some(backup) = overview.restored {
        print_stderr(format_args!("ep: the gate is frozen. {}", backup.warning()));
    }
    if let Some(warning) = overview.mode.warning() {
        print_stderr(format_args!("ep: {warning}"));
    }
}

fn open_home(home: &Path) -> Result<Authority, ep_authority::Error> {
    match database() {
        Some(url) => Authority::open_on(home, &url),
        None => Authority::open(home),
    }
}

/// The URL in `EP_DATABASE`.
pub(crate) fn database() -> Option<String> {
    std::env::var("EP_DATABASE").ok().filter(|url| !url.is_empty())
}
