//! Queues a request's events for the receivers that want them.

mod messages;

use std::time::Duration;

use ep_core::Timestamp;
use ep_core::api::ReceiverKind;
use ep_core::gate::{Request, RequestEvent, RequestView};

use self::messages::Message;
use crate::Unavailable;
use crate::base::random;
use crate::store::{Notification, Store, Subscription};

/// How long the gate tries to deliver an event that asks for no signature.
const DELIVERY_PERIOD: Duration = Duration::from_hours(72);

/// Queues `event` for each of the `receivers` that wants it. `view` is that of `request`.
pub(crate) fn enqueue(
    store: &mut Store,
    receivers: &[Subscription],
    event: RequestEvent,
    request: &Request,
    view: &RequestView,
    now: Timestamp,
) -> Result<(), Unavailable> {
    let asks_to_sign = matches!(event, RequestEvent::Pending | RequestEvent::Escalated);
    for receiver in receivers {
        let is_for_people = receiver.kind.is_for_people();
        // Nothing waits for a person to resolve a repeatable run.
        if !receiver.wants(event, request) || is_for_people && view.is_repeatable {
            continue;
        }
        let Message { body, headers } = match receiver.kind {
            ReceiverKind::Webhook => messages::webhook(event, view, now),
            ReceiverKind::Slack => messages::slack(event, view),
            ReceiverKind::Ntfy => messages::ntfy(event, view),
        };
        let until = if asks_to_sign { view.expires_at } else { now + DELIVERY_PERIOD };
        let notification =
            Notification { id: random::id("msg_")?, body, headers, attempts: 0, until };
        // People get one message a second, so an agent's failures must not delay its own requests either.
        let lane = format!("{} {}", u8::from(is_for_people && !asks_to_sign), view.agent);
        store.add_notification(&receiver.id, &lane, &view.id, &notification, now)?;
    }
    Ok(())
}
