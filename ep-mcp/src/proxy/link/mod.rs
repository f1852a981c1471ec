//! The two ways to reach a server.

mod child;
mod headers;
mod http;

use std::ffi::OsString;
use std::sync::Arc;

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
            Self::Command(argv) => Arc::new(child::Child::start(&argv, exchanges)?),
            Self::Url(address, headers) => Arc::new(http::Http::new(address, &headers, exchanges)?),
        })
    }
}
