//! The message for an event, in each receiver's format.
//!
//! A message holds no arguments, and no reason or comment either, since those may quote one.

use ep_core::base::visible::Quoted;
use ep_core::gate::{RequestEvent, RequestView};
use ep_core::{Json, Timestamp, object};

/// The most characters that name the signers in a message for people. It keeps the message within the
/// 4,096 bytes past which ntfy makes it an attachment.
const MAX_SIGNERS_CHARS: usize = 400;

/// What is posted to a receiver. The body is JSON, unless `headers` give another type.
pub(super) struct Message {
    pub(super) body: String,
    pub(super) headers: Vec<(String, String)>,
}

/// An event in the Standard Webhooks format.
pub(super) fn webhook(event: RequestEvent, request: &RequestView, now: Timestamp) -> Message {
    let data = object! {
        "action": &request.action,
        "agent": &request.agent,
        "expires_at": &request.expires_at,
        "id": &request.id,
        "idempotency_key": request.idempotency_key.as_ref(),
        "must_sign": Json::from_iter(request.requirements.iter().map(ToString::to_string)),
        "revision": request.revision,
        "signed_by": Json::from_iter(request.approvals.iter().map(|approval| &approval.approver)),
        "status": request.status.to_string(),
        "url": request.url.as_ref(),
    };
    let body = object! { "data": data, "timestamp": &now, "type": event.to_string() };
    Message { body: body.to_string(), headers: Vec::new() }
}

/// A Slack message. Names go in code spans, where Slack and compatible services do not turn them into
/// links or mentions.
pub(super) fn slack(event: RequestEvent, request: &RequestView) -> Message {
    let code_span = |text: &str| {
        let escaped =
            text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('`', "'");
        format!("`{escaped}`")
    };
    let text = text_for_people(event, request, code_span);
    let body = object! { "text": text, "unfurl_links": false, "unfurl_media": false };
    Message { body: body.to_string(), headers: Vec::new() }
}

/// An ntfy message. Names are only in its body, which is plain text. Its apps make a link of any URL
/// there, so one in a name is broken up.
pub(super) fn ntfy(event: RequestEvent, request: &RequestView) -> Message {
    let quoted = |text: &str| Quoted(&text.replace("://", "[:]//")).to_string();
    let title = match event {
        RequestEvent::Pending | RequestEvent::Escalated => "A request needs a signature",
        _ => "A run is in doubt",
    };
    let headers = [("content-type", "text/plain; charset=utf-8"), ("x-title", title)];
    let click = request.url.as_deref().map(|url| ("x-click", url));
    let headers = headers.into_iter().chain(click);
    Message {
        body: text_for_people(event, request, quoted),
        headers: headers.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
    }
}

/// What happened and what to do about it, and then any link. `quote` keeps a name from being read as markup.
fn text_for_people(
    event: RequestEvent,
    request: &RequestView,
    quote: impl Fn(&str) -> String,
) -> String {
    let agent = quote(request.agent.as_str());
    let action = quote(request.action.as_str());
    let signers = quote(&signers(request));
    let resolve = format!(
        "It may have taken effect. Find out, then run {} with succeeded or not-executed.",
        quote(&format!("ep resolve {}", request.id))
    );
    let text = match event {
        RequestEvent::Escalated => {
            format!("{agent} is still waiting for {action}. It can now be signed by {signers}.")
        }
        RequestEvent::Failed => format!("{agent} ran {action}, which failed. {resolve}"),
        RequestEvent::Unknown => {
            format!("{agent} ran {action}, and nobody knows how it ended. {resolve}")
        }
        _ => format!("{agent} asks for {action}. It must be signed by {signers}."),
    };
    match &request.url {
        Some(url) => format!("{text}\n{url}"),
        None => text,
    }
}

fn signers(request: &RequestView) -> String {
    let all = Vec::from_iter(request.requirements.iter().map(ToString::to_string)).join(" and by ");
    let shown = String::from_iter(all.chars().take(MAX_SIGNERS_CHARS));
    if shown.len() < all.len() { shown + "…" } else { shown }
}
