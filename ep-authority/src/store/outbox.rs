//! The receivers of notifications, and the queue of those that have not been delivered yet.

use std::collections::BTreeSet;

use ep_core::api::{Address, ReceiverKind};
use ep_core::base::keys::Secret;
use ep_core::gate::{GateKey, Request, RequestEvent};
use ep_core::{ApproverId, RequestId, Timestamp};
use serde::{Deserialize, Serialize};

use super::transaction::WriteKind;
use super::{Result, Store, Value};

/// A receiver of notifications, as the settings store it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Subscription {
    pub(crate) id: String,
    pub(crate) kind: ReceiverKind,
    pub(crate) url: Address,
    /// Absent in format 1. Read it with [`Subscription::events`].
    #[serde(default)]
    pub(crate) events: Option<BTreeSet<RequestEvent>>,
    /// If there are any, it is told only of requests that one of them may sign.
    #[serde(default)]
    pub(crate) approvers: BTreeSet<ApproverId>,
    /// When it answered 410 Gone.
    #[serde(default)]
    pub(crate) stopped_at: Option<Timestamp>,
}

impl Subscription {
    /// The secret that signs its webhooks, if it is a webhook receiver.
    pub(crate) fn secret(&self, key: &GateKey) -> Option<Secret> {
        (self.kind == ReceiverKind::Webhook).then(|| key.secret(&["webhook", &self.id]))
    }

    /// The events that it gets. Format 1 had one event, so a program behind one of its webhooks may take
    /// any message for that.
    pub(crate) fn events(&self) -> BTreeSet<RequestEvent> {
        match &self.events {
            Some(events) => events.clone(),
            None if self.kind.is_for_people() => self.kind.events(),
            None => BTreeSet::from([RequestEvent::Pending]),
        }
    }

    pub(crate) fn wants(&self, event: RequestEvent, request: &Request) -> bool {
        let is_concerned = self.approvers.is_empty()
            || self.approvers.iter().any(|approver| request.concerns(approver));
        self.stopped_at.is_none() && self.events().contains(&event) && is_concerned
    }
}

/// A message that has yet to reach its receiver.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Notification {
    pub(crate) id: String,
    pub(crate) body: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) attempts: u32,
    /// It is not delivered after this.
    pub(crate) until: Timestamp,
}

/// How delivery to one receiver stands. All servers share it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct DeliveryState {
    /// While it lasts, no server starts to post to the receiver.
    pub(crate) pause: Option<Pause>,
    /// How many times in a row the receiver was unreachable or overloaded.
    pub(crate) outages: u32,
    /// Why the last attempt failed, if it did.
    pub(crate) last_error: Option<String>,
    /// The lane whose turn it last was.
    pub(crate) last_lane: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Pause {
    pub(crate) since: Timestamp,
    pub(crate) until: Timestamp,
}

impl Store {
    /// Queues `notification`. The lanes of one receiver take turns, so a backlog in one delays no other.
    pub(crate) fn add_notification(
        &mut self,
        receiver: &str,
        lane: &str,
        request: &RequestId,
        notification: &Notification,
        due: Timestamp,
    ) -> Result<()> {
        let columns = [
            notification.id.as_str().into(),
            receiver.into(),
            request.as_str().into(),
            due.into(),
            Value::record(notification)?,
            lane.into(),
        ];
        self.write(
            WriteKind::Insert,
            "INSERT INTO outbox VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
            columns.into(),
        )
    }

    pub(crate) fn count_undelivered(&mut self, receiver: &str) -> Result<u64> {
        self.count("SELECT COUNT(*) FROM outbox WHERE receiver = ?1", &[receiver.into()])
    }

    pub(crate) fn delivery_state(&mut self, receiver: &str) -> Result<DeliveryState> {
        let sql = "SELECT record FROM deliveries WHERE receiver = ?1";
        Ok(self.records(sql, &[receiver.into()])?.pop().unwrap_or_default())
    }

    /// Removes the notifications that are queued for `receiver`, and the state of delivery to it.
    pub(crate) fn remove_notifications_to(&mut self, receiver: &str) -> Result<()> {
        self.execute("DELETE FROM deliveries WHERE receiver = ?1", &[receiver.into()])?;
        self.execute("DELETE FROM outbox WHERE receiver = ?1", &[receiver.into()])
    }

    /// Removes the notifications about `request`.
    pub(crate) fn remove_notifications_of(&mut self, request: &RequestId) -> Result<()> {
        self.execute("DELETE FROM outbox WHERE request = ?1", &[request.as_str().into()])
    }
}

#[cfg(feature = "server")]
impl Store {
    pub(crate) fn has_notifications_due(&mut self, receiver: &str, now: Timestamp) -> Result<bool> {
        let sql = "SELECT id FROM outbox WHERE receiver = ?1 AND due_at <= ?2 LIMIT 1";
        Ok(self.first(sql, &[receiver.into(), now.into()])?.is_some())
    }

    /// Up to 64 notifications that are due for `receiver`, each with its lane. They begin with the lane
    /// after `last_lane` and, in a lane, with the longest overdue.
    pub(crate) fn notifications_due(
        &mut self,
        receiver: &str,
        last_lane: &str,
        now: Timestamp,
    ) -> Result<Vec<(String, Notification)>> {
        let parameters = [receiver.into(), now.into(), last_lane.into()];
        let mut rows = Vec::new();
        for comparison in [">", "<="] {
            if rows.is_empty() {
                let sql = format!(
                    "SELECT lane, record FROM outbox WHERE receiver = ?1 AND due_at <= ?2
                     AND lane {comparison} ?3 ORDER BY lane, due_at LIMIT 64"
                );
                rows = self.query(&sql, &parameters)?;
            }
        }
        rows.iter().map(|row| Ok((row.text(0)?.to_owned(), row.record(1)?))).collect()
    }

    /// Sets the time of the next attempt or, if `due` is `None`, removes the notification.
    pub(crate) fn reschedule_notification(
        &mut self,
        notification: &Notification,
        due: Option<Timestamp>,
    ) -> Result<()> {
        let id = notification.id.as_str().into();
        match due {
            Some(due) => self.execute(
                "UPDATE outbox SET due_at = ?2, record = ?3 WHERE id = ?1",
                &[id, due.into(), Value::record(notification)?],
            ),
            None => self.execute("DELETE FROM outbox WHERE id = ?1", &[id]),
        }
    }

    pub(crate) fn put_delivery_state(
        &mut self,
        receiver: &str,
        state: &DeliveryState,
    ) -> Result<()> {
        self.execute(
            "INSERT INTO deliveries VALUES (?1, ?2) ON CONFLICT (receiver) DO UPDATE SET record = ?2",
            &[receiver.into(), Value::record(state)?],
        )
    }
}
