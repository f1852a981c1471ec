//! Delivers the queued notifications in the background. Each is sent at least once.

use std::collections::HashMap;
use std::time::Duration;

use ep_core::Timestamp;
use ep_core::api::Address;
use ep_core::base::keys::Secret;
use hmac::{Hmac, KeyInit as _, Mac as _};
use tokio::task::{JoinHandle, JoinSet};

use crate::admin::receivers::base64_of;
use crate::http::async_gate::AsyncGate;
use crate::store::{Notification, Subscription};
use crate::{Authority, Error};

const POLL_INTERVAL: Duration = Duration::from_millis(250);
const SEND_TIMEOUT: Duration = Duration::from_secs(10);
/// How long other servers skip a notification that one server is trying to send.
const CLAIM_DURATION: Duration = Duration::from_secs(30);
const MAX_BACKOFF: Duration = Duration::from_mins(5);

/// Polls for due notifications, forever. Each receiver gets its own task, so that an unreachable
/// one delays no other.
pub(super) async fn deliver(gate: AsyncGate) {
    let mut tasks = HashMap::<String, JoinHandle<()>>::new();
    loop {
        tokio::time::sleep(POLL_INTERVAL).await;
        tasks.retain(|_, task| !task.is_finished());
        // A failure of the store is ignored here. The API calls that fail log it.
        for receiver in gate.call(receivers_due).await.unwrap_or_default() {
            tasks.entry(receiver.id.clone()).or_insert_with(|| {
                let delivery = drain_queue(gate.clone(), receiver);
                tokio::spawn(async {
                    if let Err(error) = delivery.await {
                        tracing::warn!(%error, "cannot deliver notifications");
                    }
                })
            });
        }
    }
}

fn receivers_due(authority: &Authority) -> Result<Vec<Subscription>, Error> {
    authority.read(|txn| {
        let mut due = Vec::new();
        for receiver in &txn.settings.receivers {
            if !txn.store.notifications_due(&receiver.id, txn.now)?.is_empty() {
                due.push(receiver.clone());
            }
        }
        Ok(due)
    })
}

/// Sends a receiver's due notifications in batches, until none is left or a batch has a failure.
async fn drain_queue(gate: AsyncGate, receiver: Subscription) -> Result<(), Error> {
    let http = ep_http::client(&receiver.url)?;
    loop {
        let subscription = receiver.clone();
        let Batch { notifications, secret, now } =
            gate.call(move |authority| claim(authority, &subscription)).await?;
        let sends = notifications.into_iter().map(|notification| {
            let request =
                build_request(&http, &receiver.url, &notification, secret.as_ref(), now).send();
            async { (notification, request.await.map(|reply| reply.status())) }
        });
        let tried = JoinSet::from_iter(sends).join_all().await;
        let mut results = Vec::new();
        for (notification, result) in tried {
            let is_delivered = result.as_ref().is_ok_and(reqwest::StatusCode::is_success);
            let result = result.map_or_else(
                |error| ep_http::root_cause(&error.without_url()),
                |status| status.to_string(),
            );
            tracing::info!(
                receiver = receiver.id,
                notification = notification.id,
                is_delivered,
                result,
                "tried to notify"
            );
            results.push((notification, is_delivered));
        }
        let all_delivered =
            !results.is_empty() && results.iter().all(|(_, is_delivered)| *is_delivered);
        gate.call(|authority| record_attempts(authority, results)).await?;
        if !all_delivered {
            return Ok(());
        }
    }
}

/// Notifications that this server has claimed, and what it needs to sign them.
struct Batch {
    notifications: Vec<Notification>,
    secret: Option<Secret>,
    now: Timestamp,
}

/// Reserves a receiver's due notifications for this server, and drops those that have expired.
fn claim(authority: &Authority, receiver: &Subscription) -> Result<Batch, Error> {
    let receiver = receiver.clone();
    authority.write(move |txn| {
        let mut due = txn.store.notifications_due(&receiver.id, txn.now)?;
        for notification in &due {
            txn.store.reschedule_notification(
                notification,
                (txn.now < notification.until).then_some(txn.now + CLAIM_DURATION),
            )?;
        }
        due.retain(|notification| txn.now < notification.until);
        Ok(Batch { notifications: due, secret: receiver.secret(&txn.shared.key), now: txn.now })
    })
}

/// Removes the delivered notifications, and reschedules the others with exponential backoff.
fn record_attempts(authority: &Authority, results: Vec<(Notification, bool)>) -> Result<(), Error> {
    authority.write(move |txn| {
        for (mut notification, is_delivered) in results {
            let backoff =
                Duration::from_secs(2_u64.saturating_pow(notification.attempts)).min(MAX_BACKOFF);
            notification.attempts += 1;
            txn.store.reschedule_notification(
                &notification,
                (!is_delivered).then_some(txn.now + backoff),
            )?;
        }
        Ok(())
    })
}

/// Builds the POST for a notification. With a secret, it is signed as Standard Webhooks specifies.
fn build_request(
    http: &reqwest::Client,
    url: &Address,
    notification: &Notification,
    secret: Option<&Secret>,
    now: Timestamp,
) -> reqwest::RequestBuilder {
    let Notification { id, body, .. } = notification;
    let request = http
        .post(url.url().clone())
        .timeout(SEND_TIMEOUT)
        .header("content-type", "application/json")
        .body(body.clone());
    let Some(mac) =
        secret.and_then(|secret| Hmac::<sha2::Sha256>::new_from_slice(secret.expose()).ok())
    else {
        return request;
    };
    let seconds = now.millis() / 1000;
    let signature =
        base64_of(&mac.chain_update(format!("{id}.{seconds}.{body}")).finalize().into_bytes());
    request
        .header("webhook-id", id)
        .header("webhook-timestamp", seconds)
        .header("webhook-signature", format!("v1,{signature}"))
}
