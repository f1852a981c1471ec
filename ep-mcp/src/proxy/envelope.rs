//! Tells a server's JSON-RPC messages from the log lines and banners among them.

use std::borrow::Cow;

use ep_client::Exact;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::message::{INITIALIZE, INITIALIZED, Id, Outline};

/// How many times the search of a line may begin at a `{` that turns out to open no JSON.
const MAX_FALSE_STARTS: usize = 16;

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

/// Whether only a client sends `method`. From a server, such a message is a log of its input.
pub(super) fn is_only_for_servers(method: &str) -> bool {
    const FAMILIES: [&str; 7] =
        ["completion", "logging", "prompts", "resources", "server", "subscriptions", "tools"];
    [INITIALIZE, INITIALIZED].contains(&method)
        || method.split_once('/').is_some_and(|(family, _)| FAMILIES.contains(&family))
}

/// The id of a whole response that begins or ends `line`, and has other text beside it.
pub(super) fn response_beside_text(line: &[u8]) -> Option<Id> {
    let line = line.trim_ascii();
    let mut rest = line;
    let mut false_starts = 0;
    while false_starts < MAX_FALSE_STARTS {
        let start = rest.windows(2).position(|pair| pair == b"{\"")?;
        rest = rest.get(start..)?;
        let mut values = serde_json::Deserializer::from_slice(rest).into_iter::<IgnoredAny>();
        if values.next()?.is_err() {
            false_starts += 1;
            rest = rest.get(1..)?;
            continue;
        }
        let is_first = rest.len() == line.len();
        let (object, after) = rest.split_at_checked(values.byte_offset())?;
        let outline = Outline::of(object);
        if is_first != after.is_empty() && outline.has_version && outline.is_response() {
            return outline.id;
        }
        rest = after;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_response_is_found_only_at_an_end_of_a_line_that_has_more() {
        let found = |line: &str| {
            let line = line.replace('@', r#"{"result":{"a":{}},"jsonrpc":"2.0","id":2}"#);
            response_beside_text(line.as_bytes()).map(|id| id.to_string())
        };
        for line in ["Paying...@\r\n", "@Paid", r#"{"level":30}@"#, r#"{"cut {"short @"#] {
            assert_eq!(found(line).as_deref(), Some("2"), "{line}");
        }
        let request = r#"Got {"jsonrpc":"2.0","id":2,"method":"tools/call"}"#;
        for line in ["@", "Sent @ to it", r#"Got {"reply":@}"#, r#"x{"id":2,"result":1}"#, request]
        {
            assert_eq!(found(line), None, "{line}");
        }
    }
}
