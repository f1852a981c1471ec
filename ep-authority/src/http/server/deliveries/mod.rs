//! Delivers the queued notifications in the background. Each is sent at least once.
//!
//! A server claims a receiver, posts a batch to it, and records the answers (`schedule.rs`).

mod post;
mod schedule;

use std::collections::HashMap;
use std::time::Duration;

use tokio::task::{JoinHandle, JoinSet};

use self::post::{Answer, post};
pub(super) use self::schedule::count_stopped;
use self::schedule::{claim, receivers_due, record_answers};
use crate::Error;
use crate::http::async_gate::AsyncGate;
use crate::store::Subscription;

const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// How many notifications are posted to a webhook at once, after it has taken one.
const MAX_BATCH: usize = 8;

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

/// Sends a receiver's due notifications, until none is left, one fails or the receiver is paused. The
/// first goes alone, so that a receiver that is in trouble gets one post and not a batch.
async fn drain_queue(gate: AsyncGate, receiver: Subscription) -> Result<(), Error> {
    let http = ep_http::client(&receiver.url)?;
    let mut size = 1;
    loop {
        let claimed = receiver.clone();
        let Some(batch) = gate.call(move |authority| claim(authority, claimed, size)).await? else {
            return Ok(());
        };
        let posts = batch.notifications.into_iter().map(|notification| {
            let answer =
                post(&http, &receiver.url, &notification, batch.secret.as_ref(), batch.claim.since);
            async { (notification, answer.await) }
        });
        let answers = JoinSet::from_iter(posts).join_all().await;
        for (notification, answer) in &answers {
            tracing::info!(
                receiver = receiver.id,
                notification = notification.id,
                is_delivered = answer.is_delivered(),
                result = %answer,
                "tried to notify"
            );
        }
        if answers.iter().any(|(_, answer)| answer.is_gone()) {
            tracing::warn!(
                receiver = receiver.id,
                "the receiver is gone, and will be sent nothing more"
            );
        }
        let all_delivered = answers.iter().map(|(_, answer)| answer).all(Answer::is_delivered);
        let id = receiver.id.clone();
        gate.call(move |authority| record_answers(authority, id, batch.claim, answers)).await?;
        if !all_delivered || receiver.kind.is_for_people() {
            return Ok(());
        }
        size = MAX_BATCH;
    }
}
