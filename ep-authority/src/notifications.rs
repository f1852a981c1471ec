//! What receivers are told when a request comes to need people.

use ep_core::api::ReceiverKind;
use ep_core::gate::RequestView;
use ep_core::{Json, Timestamp, object};

use crate::Unavailable;
use crate::base::random;
use crate::store::{Notification, Store, Subscription};

/// Stores a notification for each receiver. They hold the link, and no argument.
pub(crate) fn enqueue(
    store: &mut Store,
    receivers: &[Subscription],
    view: &RequestView,
    now: Timestamp,
) -> Result<(), Unavailable> {
    for receiver in receivers {
        let body = match receiver.kind {
            ReceiverKind::Webhook => event(view, now),
            ReceiverKind::Slack => message(view),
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

fn event(request: &RequestView, now: Timestamp) -> Json {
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

/// Names go in code spans, where Slack and its imitators make no link and no mention of them.
fn message(request: &RequestView) -> Json {
    let plain = |text: &str| {
        format!(
            "`{}`",
            text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('`', "'")
        )
    };
    let people =
        Vec::from_iter(request.requirements.iter().map(|people| plain(&people.to_string())))
            .join(" and by ");
    let (agent, action) = (plain(request.agent.as_str()), plain(request.action.as_str()));
    let text = format!(
        "{agent} asks for {action}. It must be signed by {people}.\n{}",
        request.url.as_deref().unwrap_or_default()
    );
    object! { "text": text, "unfurl_links": false, "unfurl_media": false }.into()
}
