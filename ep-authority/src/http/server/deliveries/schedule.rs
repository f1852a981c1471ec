//! When a receiver may be posted to. That is kept in the store, so that all servers keep to one pace.

use std::time::Duration;

use ep_core::base::keys::Secret;
use ep_core::ledger::EventKind;
use ep_core::{Timestamp, object};

use super::post::{Answer, TIMEOUT};
use crate::store::{DeliveryState, Notification, Pause, Subscription};
use crate::txn::Txn;
use crate::{Authority, Error};

/// How long other servers leave a receiver to the one that is posting to it.
const CLAIM_DURATION: Duration = TIMEOUT.saturating_add(Duration::from_secs(5));
/// The time between two messages for people. Slack allows no more than that.
const MESSAGE_INTERVAL: Duration = Duration::from_secs(1);
/// The longest wait after a failure: of the notification, and of a receiver that has an outage.
const MAX_BACKOFF: Duration = Duration::from_mins(5);
const MAX_OUTAGE_BACKOFF: Duration = Duration::from_mins(1);
const MAX_RETRY_AFTER: Duration = Duration::from_hours(1);
/// A pause that begins further in the future than this is void, since the clock has been set back.
const MAX_CLOCK_SKEW: Duration = Duration::from_mins(1);

/// The receivers that have a notification due, and are not paused.
pub(super) fn receivers_due(authority: &Authority) -> Result<Vec<Subscription>, Error> {
    authority.read(|txn| {
        let mut due = Vec::new();
        for receiver in &txn.settings.receivers {
            if txn.store.has_notifications_due(&receiver.id, txn.now)?
                && !is_paused(&txn.store.delivery_state(&receiver.id)?, txn.now)
            {
                due.push(receiver.clone());
            }
        }
        Ok(due)
    })
}

fn is_paused(state: &DeliveryState, now: Timestamp) -> bool {
    state.pause.is_some_and(|pause| now < pause.until && pause.since < now + MAX_CLOCK_SKEW)
}

/// Notifications that this server may post, and what it needs to sign them.
pub(super) struct Batch {
    pub(super) notifications: Vec<Notification>,
    pub(super) secret: Option<Secret>,
    /// The pause that keeps other servers from the receiver meanwhile.
    pub(super) claim: Pause,
}

/// Reserves `receiver` for this server, if it is not paused and has notifications due, and takes up to
/// `size` of them. It drops those that it finds have expired.
pub(super) fn claim(
    authority: &Authority,
    receiver: Subscription,
    size: usize,
) -> Result<Option<Batch>, Error> {
    authority.write(move |txn| {
        let mut state = txn.store.delivery_state(&receiver.id)?;
        if is_paused(&state, txn.now) {
            return Ok(None);
        }
        let mut notifications = Vec::new();
        for (lane, due) in txn.store.notifications_due(&receiver.id, &state.last_lane, txn.now)? {
            if due.until <= txn.now {
                txn.store.reschedule_notification(&due, None)?;
            } else if notifications.len() < size {
                notifications.push(due);
                state.last_lane = lane;
            }
        }
        if notifications.is_empty() {
            return Ok(None);
        }
        let claim = Pause { since: txn.now, until: txn.now + CLAIM_DURATION };
        state.pause = Some(claim);
        txn.store.put_delivery_state(&receiver.id, &state)?;
        Ok(Some(Batch { notifications, secret: receiver.secret(&txn.shared.key), claim }))
    })
}

/// Removes the delivered notifications and reschedules the others, and replaces `claim` with the pause
/// that the answers call for.
pub(super) fn record_answers(
    authority: &Authority,
    receiver: String,
    claim: Pause,
    answers: Vec<(Notification, Answer)>,
) -> Result<(), Error> {
    authority.write(move |txn| {
        let found = txn.settings.receivers.iter().find(|each| each.id == receiver);
        let Some(&Subscription { kind, stopped_at: None, .. }) = found else { return Ok(()) };
        if answers.iter().any(|(_, answer)| answer.is_gone()) {
            return stop(txn, &receiver);
        }

        let mut state = txn.store.delivery_state(&receiver)?;
        let mut wait = if kind.is_for_people() { MESSAGE_INTERVAL } else { Duration::ZERO };
        if answers.iter().any(|(_, answer)| answer.is_outage()) {
            wait = wait.max(backoff(state.outages).min(MAX_OUTAGE_BACKOFF));
            state.outages = state.outages.saturating_add(1);
        } else {
            state.outages = 0;
        }
        state.last_error = None;
        for (mut notification, answer) in answers {
            wait = wait.max(answer.retry_after().unwrap_or_default().min(MAX_RETRY_AFTER));
            let mut due = None;
            if !answer.is_delivered() {
                due = Some(txn.now + backoff(notification.attempts).min(MAX_BACKOFF));
                notification.attempts += 1;
                state.last_error = Some(answer.to_string());
            }
            txn.store.reschedule_notification(&notification, due)?;
        }

        // If the claim ran out, another server may have set a pause since, which must not be cut short.
        let mut until = txn.now + wait;
        if let Some(other) = state.pause.filter(|pause| *pause != claim) {
            until = until.max(other.until);
        }
        state.pause = (txn.now < until).then_some(Pause { since: txn.now, until });
        Ok(txn.store.put_delivery_state(&receiver, &state)?)
    })
}

fn backoff(failures: u32) -> Duration {
    Duration::from_secs(2_u64.saturating_pow(failures))
}

/// Ends delivery to `receiver` for good. It stays in the list, so that the operator can see that.
fn stop(txn: &mut Txn<'_>, receiver: &str) -> Result<(), Error> {
    let now = txn.now;
    txn.change_settings(|settings| {
        for gone in settings.receivers.iter_mut().filter(|each| each.id == receiver) {
            gone.stopped_at = Some(now);
        }
    })?;
    txn.store.remove_notifications_to(receiver)?;
    txn.record(EventKind::ReceiverStopped, object! { "receiver": receiver })?;
    Ok(())
}

/// How many receivers have been stopped.
pub(crate) fn count_stopped(authority: &Authority) -> Result<usize, Error> {
    authority.read(|txn| {
        Ok(txn.settings.receivers.iter().filter(|each| each.stopped_at.is_some()).count())
    })
}
