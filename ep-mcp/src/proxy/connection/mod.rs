//! The connection to the proxied server: a child process, or Streamable HTTP.

mod child;
mod http;
mod oauth;
mod program;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use ep_client::InputError;
use ep_client::api::{Address, Confidential};
use ep_core::Json;

pub use self::oauth::{LoginOptions, login, logout};
use super::in_flight::InFlight;
use crate::message::Message;

/// How to reach an MCP server.
#[derive(Debug)]
pub enum Target {
    /// A program and its arguments. It is started as a child process, and speaks MCP on its
    /// standard input and output.
    Command(Vec<OsString>),
    /// A program from an MCP client's configuration file. Its standard error and any output that is
    /// not MCP are discarded, because they may hold its secrets.
    Configured {
        /// The program and its arguments.
        argv: Vec<OsString>,
        /// What an error calls the program, since `argv` may hold a secret.
        label: String,
        /// Environment variables to add.
        env: Vec<(String, Confidential)>,
        /// The working directory.
        folder: PathBuf,
    },
    /// A Streamable HTTP endpoint, and headers to send it. Unless they include `Authorization`,
    /// it also gets the token of any [`login`] to this URL.
    Url(Address, Vec<(String, Confidential)>),
}

/// Numbers the sessions of one connection. A child process has only one.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct SessionNumber(u64);

/// What a connection needs to know about a tool call, beside its message.
pub(super) struct CallContext {
    /// The session in which the tools were checked. The call is sent in no other.
    pub(super) checked_in: SessionNumber,
    /// The tool's input schema, which says which arguments to repeat in HTTP headers.
    pub(super) schema: Option<Arc<Json>>,
}

/// The sending side of a connection to a server. Incoming messages and failures go to the
/// [`InFlight`] that it was opened with.
pub(super) trait Connection: Send + Sync {
    /// Sends `message`. `call` is given if it is a tool call.
    fn send(&self, message: &Message, call: Option<&CallContext>);

    /// The number of the latest session.
    fn session_number(&self) -> SessionNumber {
        SessionNumber::default()
    }

    /// Whether the server can stop accepting this connection's session or token while it is idle.
    fn can_expire(&self) -> bool {
        false
    }

    /// Stops the child process, or ends the HTTP session.
    fn close(&self);
}

impl Target {
    pub(super) fn open(self, in_flight: Arc<InFlight>) -> Result<Arc<dyn Connection>, InputError> {
        Ok(match self {
            Self::Command(argv) => {
                let command = child::command(&argv, &[], None)?;
                let label = command.get_program().display().to_string();
                Arc::new(child::ChildConnection::start(command, &label, in_flight)?)
            }
            Self::Configured { argv, label, env, folder } => {
                let mut command = child::command(&argv, &env, Some(&folder))?;
                command.stderr(Stdio::null());
                in_flight.hides_stray_output.store(true, Ordering::Relaxed);
                Arc::new(child::ChildConnection::start(command, &label, in_flight)?)
            }
            Self::Url(address, headers) => {
                Arc::new(http::HttpConnection::new(address, &headers, in_flight)?)
            }
        })
    }
}
