//! The queue of notifications that have not been delivered yet.

use ep_core::api::{Address, ReceiverKind};
use ep_core::base::keys::Secret;
use ep_core::gate::GateKey;
use ep_core::{RequestId, Timestamp};
use serde::{Deserialize, Serialize};

use super::transaction::WriteKind;
use super::{Result, Store, Value};

/// A message that has yet to reach its receiver.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Notification {
    pub(crate) id: String,
    pub(crate) body: String,
    pub(crate) attempts: u32,
    /// When its request expires. It is not delivered after that.
    pub(crate) until: Timestamp,
}

impl Store {
    pub(crate) fn add_notification(
        &mut self,
        receiver: &str,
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
        ];
        self.write(
            WriteKind::Insert,
            "INSERT INTO outbox VALUES (?1, ?2, ?3, ?4, ?5)",
            columns.into(),
        )
    }

    pub(crate) fn count_undelivered(&mut self, receiver: &str) -> Result<u64> {
        self.count("SELECT COUNT(*) FROM outbox WHERE receiver = ?1", &[receiver.into()])
    }

    /// Removes the notifications that are queued for `receiver`.
    pub(crate) fn remove_notifications_to(&mut self, receiver: &str) -> Result<()> {
        self.execute("DELETE FROM outbox WHERE receiver = ?1", &[receiver.into()])
    }

    /// Removes the notifications about `request`.
    pub(crate) fn remove_notifications_of(&mut self, request: &RequestId) -> Result<()> {
        self.execute("DELETE FROM outbox WHERE request = ?1", &[request.as_str().into()])
    }
}

#[cfg(feature = "server")]
impl Store {
    /// The next batch of notifications that are due for `receiver`, the longest overdue first.
    pub(crate) fn notifications_due(
        &mut self,
        receiver: &str,
        now: Timestamp,
    ) -> Result<Vec<Notification>> {
        let sql = "SELECT record FROM outbox WHERE receiver = ?1 AND due_at <= ?2 ORDER BY due_at LIMIT 8";
        self.records(sql, &[receiver.into(), now.into()])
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
}

/// A receiver of notifications, as the settings store it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Subscription {
    pub(crate) id: String,
    pub(crate) kind: ReceiverKind,
    pub(crate) url: Address,
}

impl Subscription {
    /// The secret that signs its webhooks, if it is a webhook receiver.
    pub(crate) fn secret(&self, key: &GateKey) -> Option<Secret> {
        (self.kind == ReceiverKind::Webhook).then(|| key.secret(&["webhook", &self.id]))
    }
}
