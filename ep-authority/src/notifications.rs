//! The messages that are queued for receivers when a request needs signatures.

use ep_core::api::ReceiverKind;
use ep_core::gate::RequestView;
use ep_core::{Json, Timestamp, object};

use crate::Unavailable;
use crate::base::random;
use crate::store::{Notification, Store, Subscription};

/// Queues a notification for each receiver. It holds the page's URL, but none of the arguments.
pub(crate) fn enqueue(
    store: &mut Store,
    receivers: &[Subscription],
    view: &RequestView,
    now: Timestamp,
) -> Result<(), Unavailable> {
    for receiver in receivers {
        let body = match receiver.kind {
            ReceiverKind::Webhook => webhook_event(view, now),
            ReceiverKind::Slack => slack_message(view),
        };
        let notification = Notification {
            id: random::id("msg_")?,
            body: body.to_string(),
            attempts: 0,
            until: view.expires_at,
        };
        store.add_notification(&receiver.id, &view.id, &notification, now)?;
    }
    Ok(())
}

/// The body of a `request.pending` webhook.
fn webhook_event(request: &RequestView, now: Timestamp) -> Json {
    let data = object! {
        "action": &request.action,
        "agent": &request.agent,
        "expires_at": &request.expires_at,
        "id": &request.id,
        "must_sign": Json::from_iter(request.requirements.iter().map(ToString::to_string)),
        "url": request.url.as_ref(),
    };
    object! { "data": data, "timestamp": &now, "type": "request.pending" }.into()
}

/// The body of a Slack message. Names go in code spans, where Slack and compatible services do not
/// turn them into links or mentions.
fn slack_message(request: &RequestView) -> Json {
    let code_span = |text: &str| {
        let escaped =
            text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('`', "'");
        format!("`{escaped}`")
    };
    let signers =
        request.requirements.iter().map(|requirement| code_span(&requirement.to_string()));
    let people = Vec::from_iter(signers).join(" and by ");
    let agent = code_span(request.agent.as_str());
    let action = code_span(request.action.as_str());
    let text = format!(
        "{agent} asks for {action}. It must be signed by {people}.\n{}",
        request.url.as_deref().unwrap_or_default()
    );
    object! { "text": text, "unfurl_links": false, "unfurl_media": false }.into()
}
