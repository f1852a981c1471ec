//! Tells a server's JSON-RPC messages from the log lines and banners among them.

use std::borrow::Cow;

use ep_client::Exact;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::message::Outline;

/// Where a line from the server came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    /// A child's standard output, which its logs often share.
    Stdout,
    /// An HTTP body, or a `message` event.
    Http,
}

/// The members of a server's message that are needed to route it. The rest is not parsed, since the
/// original text is what is forwarded.
#[derive(Deserialize)]
pub(super) struct Envelope<'a> {
    #[serde(borrow)]
    jsonrpc: Option<Cow<'a, str>>,
    pub(super) id: Option<Exact>,
    #[serde(borrow)]
    pub(super) method: Option<Cow<'a, str>>,
    #[serde(borrow)]
    pub(super) params: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(super) result: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(super) error: Option<&'a RawValue>,
}

impl<'a> Envelope<'a> {
    /// `None` unless `text` is a JSON object that can be read in only one way.
    pub(super) fn parse(text: &'a str) -> Option<Self> {
        if text.trim_start().starts_with('{') { serde_json::from_str(text).ok() } else { None }
    }

    /// Whether `text`, which this was parsed from, is a message.
    ///
    /// A line of a JSON log can have an `id`, a `method`, a `result` or an `error`, so a message
    /// must say `"jsonrpc": "2.0"`. Over HTTP that may be missing, if all else is as in a message.
    pub(super) fn is_message(&self, text: &str, source: Source) -> bool {
        let answer = self.result.or(self.error);
        let outline = || Outline::of(text.as_bytes());
        if self.jsonrpc.as_deref() == Some("2.0") {
            // The outline also finds a result that is null.
            return self.method.is_some() || answer.is_some() || outline().has_result_or_error;
        }
        source == Source::Http
            && (self.method.is_some() || answer.is_some_and(|it| it.get().starts_with('{')))
            && !outline().has_other_members
    }
}
