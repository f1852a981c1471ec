//! Tells a server's JSON-RPC messages from the log lines and banners among them.

use std::borrow::Cow;
use std::collections::HashMap;

use ep_client::Exact;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::message::{INITIALIZE, INITIALIZED, Id, Outline};

/// How many times the search of a line may begin at a `{` that turns out to open no JSON.
const MAX_FALSE_STARTS: usize = 16;
/// Members of MCP's results. A response that has none may be from another JSON-RPC service.
const RESULT_MEMBERS: [&str; 9] = [
    "content",
    "contents",
    "messages",
    "prompts",
    "protocolVersion",
    "resources",
    "structuredContent",
    "task",
    "tools",
];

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

/// A whole response that shares its line with other text.
#[derive(Debug, PartialEq)]
pub(super) enum SharedLine {
    /// A log that quotes it, as in `Got {…}`.
    Quote,
    /// It is an MCP result for this request, and follows text that lacks only its line break.
    Answer(Id),
}

/// `None` unless a whole response begins or ends `line`, and has other text beside it.
pub(super) fn response_beside_text(line: &[u8]) -> Option<SharedLine> {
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
            let before = line.get(..line.len() - rest.len())?;
            let is_answer = !is_first && !is_label(before) && has_mcp_result(object);
            return Some(
                outline.id.filter(|_| is_answer).map_or(SharedLine::Quote, SharedLine::Answer),
            );
        }
        rest = after;
    }
    None
}

/// Whether `line` is cut short or is not UTF-8. A log more often has `NaN`, or text after its JSON.
pub(super) fn is_damaged(line: &[u8]) -> bool {
    str::from_utf8(line).is_err()
        || serde_json::from_slice::<IgnoredAny>(line).is_err_and(|error| error.is_eof())
}

/// Whether `text` ends as a log does before a value that it quotes. `Paying... ` does not.
fn is_label(text: &[u8]) -> bool {
    !text.trim_ascii_end().ends_with(b".")
        && text.last().is_some_and(|last| last.is_ascii_whitespace() || b":=<>|]".contains(last))
}

fn has_mcp_result(response: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Response {
        result: HashMap<String, IgnoredAny>,
    }
    serde_json::from_slice::<Response>(response)
        .is_ok_and(|it| RESULT_MEMBERS.iter().any(|name| it.result.contains_key(*name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_response_is_found_only_at_an_end_of_a_line_that_has_more() {
        let found = |line: &str| {
            let line = line.replace('@', r#"{"result":{"content":[]},"jsonrpc":"2.0","id":2}"#);
            response_beside_text(line.as_bytes())
        };
        for line in ["Paying...@\r\n", "Paying... @", r#"{"level":30}@"#, r#"{"cut {"short@"#] {
            assert!(
                matches!(found(line), Some(SharedLine::Answer(id)) if id.to_string() == "2"),
                "{line}"
            );
        }
        let foreign = r#"Asking...{"jsonrpc":"2.0","id":2,"result":{"block":7}}"#;
        for line in ["Got @", "reply=@", "[rpc]@", "@ took 3 ms", foreign] {
            assert_eq!(found(line), Some(SharedLine::Quote), "{line}");
        }
        let request = r#"Got {"jsonrpc":"2.0","id":2,"method":"tools/call"}"#;
        for line in ["@", "Sent @ to it", r#"Got {"reply":@}"#, r#"x{"id":2,"result":1}"#, request]
        {
            assert_eq!(found(line), None, "{line}");
        }
    }
}
