//! Sending the notifications that the store holds. Each is sent at least once, and no request waits for it.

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

const LOOK_INTERVAL: Duration = Duration::from_millis(250);
const SENDING_LIMIT: Duration = Duration::from_secs(10);
/// While one server tries, the others leave a notification alone for this long.
const CLAIM: Duration = Duration::from_secs(30);
const LONGEST_PAUSE: Duration = Duration::from_mins(5);

/// Each receiver has a task of its own, so that a dead one delays no other.
pub(super) async fn deliver(gate: AsyncGate) {
    let mut busy = HashMap::<String, JoinHandle<()>>::new();
    loop {
        tokio::time::sleep(LOOK_INTERVAL).await;
        busy.retain(|_, task| !task.is_finished());
        // If the store is down, the calls that fail say so.
        for receiver in gate.call(with_something_due).await.unwrap_or_default() {
            busy.entry(receiver.id.clone()).or_insert_with(|| {
                let emptying = empty_queue(gate.clone(), receiver);
                tokio::spawn(async {
                    emptying.await.unwrap_or_else(
                        |error| tracing::warn!(%error, "cannot deliver notifications"),
                    )
                })
            });
        }
    }
}

fn with_something_due(authority: &Authority) -> Result<Vec<Subscription>, Error> {
    authority.read(|txn| {
        let mut due = Vec::new();
        for receiver in &txn.settings.receivers {
            due.extend(
                txn.store
                    .notifications_due(&receiver.id, txn.now)?
                    .first()
                    .map(|_| receiver.clone()),
            );
        }
        Ok(due)
    })
}

/// Stops at the first batch with a failure.
async fn empty_queue(gate: AsyncGate, receiver: Subscription) -> Result<(), Error> {
    let http = ep_http::client(&receiver.url)?;
    loop {
        let subscription = receiver.clone();
        let (claimed, secret, now) =
            gate.call(move |authority| claim(authority, &subscription)).await?;
        let sending = claimed.into_iter().map(|notification| {
            let request = signed(&http, &receiver.url, &notification, secret.as_ref(), now).send();
            async { (notification, request.await.map(|reply| reply.status())) }
        });
        let tried = JoinSet::from_iter(sending).join_all().await;
        let mut results = Vec::new();
        for (notification, result) in tried {
            let is_delivered = result.as_ref().is_ok_and(reqwest::StatusCode::is_success);
            let result = result
                .map_or_else(|error| error.without_url().to_string(), |status| status.to_string());
            tracing::info!(
                receiver = receiver.id,
                notification = notification.id,
                is_delivered,
                result,
                "tried to notify"
            );
            results.push((notification, is_delivered));
        }
        let may_go_on =
            !results.is_empty() && results.iter().all(|(_, is_delivered)| *is_delivered);
        gate.call(|authority| record(authority, results)).await?;
        if !may_go_on {
            return Ok(());
        }
    }
}

fn claim(
    authority: &Authority,
    receiver: &Subscription,
) -> Result<(Vec<Notification>, Option<Secret>, Timestamp), Error> {
    let receiver = receiver.clone();
    authority.write(move |txn| {
        let mut due = txn.store.notifications_due(&receiver.id, txn.now)?;
        for notification in &due {
            txn.store.schedule(
                notification,
                (txn.now < notification.until).then_some(txn.now + CLAIM),
            )?;
        }
        due.retain(|notification| txn.now < notification.until);
        Ok((due, receiver.secret(&txn.shared.key), txn.now))
    })
}

fn record(authority: &Authority, results: Vec<(Notification, bool)>) -> Result<(), Error> {
    authority.write(move |txn| {
        for (mut notification, is_delivered) in results {
            let pause =
                Duration::from_secs(2_u64.saturating_pow(notification.attempts)).min(LONGEST_PAUSE);
            notification.attempts += 1;
            txn.store.schedule(&notification, (!is_delivered).then_some(txn.now + pause))?;
        }
        Ok(())
    })
}

/// With a secret, it has the three headers of Standard Webhooks.
fn signed(
    http: &reqwest::Client,
    url: &Address,
    notification: &Notification,
    secret: Option<&Secret>,
    now: Timestamp,
) -> reqwest::RequestBuilder {
    let Notification { id, body, .. } = notification;
    let request = http
        .post(url.url().clone())
        .timeout(SENDING_LIMIT)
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
