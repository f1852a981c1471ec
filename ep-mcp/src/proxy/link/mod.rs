//! The two ways to reach a server.

mod child;
mod headers;
mod http;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use ep_client::InputError;
use ep_client::api::{Address, Confidential};
use ep_core::Json;

use super::exchanges::Exchanges;
use crate::message::Message;

/// Where a server is.
#[derive(Debug)]
pub enum Target {
    /// A program and its arguments, to be spoken to on standard input and output.
    Command(Vec<OsString>),
    /// The same, as a client's configuration gives it. What it prints may hold its secrets, and is dropped.
    Configured {
        /// The program and its arguments.
        argv: Vec<OsString>,
        /// Variables to add.
        env: Vec<(String, Confidential)>,
        /// Where it runs.
        folder: PathBuf,
    },
    /// A Streamable HTTP endpoint, and headers to send it.
    Url(Address, Vec<(String, Confidential)>),
}

/// Whatever comes back, and any failure, goes to the [`Exchanges`] that it was opened with.
pub(super) trait Link: Send + Sync {
    /// `schema` is that of the tool that `message` calls.
    fn send(&self, message: &Message, schema: Option<&Json>);

    fn close(&self);
}

impl Target {
    pub(super) fn open(self, exchanges: Arc<Exchanges>) -> Result<Arc<dyn Link>, InputError> {
        Ok(match self {
            Self::Command(argv) => {
                Arc::new(child::Child::start(child::command(&argv)?, exchanges)?)
            }
            Self::Configured { argv, env, folder } => {
                let mut command = child::command(&argv)?;
                command.envs(env.into_iter().map(|(name, Confidential(value))| (name, value)));
                command.current_dir(folder).stderr(Stdio::null());
                exchanges.is_discreet.store(true, Ordering::Relaxed);
                Arc::new(child::Child::start(command, exchanges)?)
            }
            Self::Url(address, headers) => Arc::new(http::Http::new(address, &headers, exchanges)?),
        })
    }
}
