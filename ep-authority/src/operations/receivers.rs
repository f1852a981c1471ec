//! Who is told when a request comes to need people, and what they are told.

use ep_core::api::{
    AddReceiver, AddedReceiver, Address, Confidential, Done, ListReceivers, Receiver, ReceiverKind,
    RemoveReceiver,
};
use ep_core::base::keys::Secret;
use ep_core::gate::{GateKey, Request, RequestView};
use ep_core::ledger::EventKind;
use ep_core::{Code, InputError, Json, Timestamp, object};
use serde::{Deserialize, Serialize};

use crate::caller::Permitted;
use crate::store::Notification;
use crate::work::Work;
use crate::{Error, Perform, Unavailable, random};

const MAX_RECEIVERS: usize = 16;

/// A receiver, as the settings hold it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Subscription {
    pub(crate) id: String,
    pub(crate) kind: ReceiverKind,
    pub(crate) url: Address,
}

impl Subscription {
    /// What its webhooks are signed with.
    pub(crate) fn secret(&self, key: &GateKey) -> Option<Secret> {
        (self.kind == ReceiverKind::Webhook).then(|| key.secret(&["webhook", &self.id]))
    }
}

impl Perform for AddReceiver {
    fn perform(self, caller: &Permitted<'_>) -> Result<AddedReceiver, Error> {
        let receiver = Subscription { id: random::id("rcv_")?, kind: self.kind, url: self.url };
        caller.write(|work| {
            if work.settings.receivers.len() >= MAX_RECEIVERS {
                return Err(InputError::new(format!(
                    "a gate has at most {MAX_RECEIVERS} receivers"
                ))
                .into());
            }
            work.record(
                EventKind::ReceiverAdded,
                object! { "origin": receiver.url.origin(), "receiver": &receiver.id },
            )?;
            work.change_settings(|settings| settings.receivers.push(receiver.clone()))?;
            let secret = receiver
                .secret(&work.shared.key)
                .map(|secret| Confidential(format!("whsec_{}", base64_of(secret.expose()))));
            Ok(AddedReceiver { id: receiver.id, secret })
        })
    }
}

pub(crate) fn base64_of(bytes: &[u8]) -> String {
    base64::Engine::encode(&base64::engine::general_purpose::STANDARD, bytes)
}

impl Perform for ListReceivers {
    fn perform(self, caller: &Permitted<'_>) -> Result<Vec<Receiver>, Error> {
        caller.read(|work| {
            let describe = |Subscription { id, kind, url }: &Subscription| {
                Ok(Receiver {
                    id: id.clone(),
                    kind: *kind,
                    origin: url.origin(),
                    undelivered: work.store.undelivered(id)?,
                })
            };
            work.settings.receivers.iter().map(describe).collect()
        })
    }
}

impl Perform for RemoveReceiver {
    fn perform(self, caller: &Permitted<'_>) -> Result<Done, Error> {
        caller.write(|work| {
            if !work.settings.receivers.iter().any(|receiver| receiver.id == self.receiver) {
                return Err(Code::NotFound.because("there is no receiver with that id").into());
            }
            work.change_settings(|settings| {
                settings.receivers.retain(|receiver| receiver.id != self.receiver)
            })?;
            work.store.remove_notifications_to(&self.receiver)?;
            work.record(EventKind::ReceiverRemoved, object! { "receiver": &self.receiver })?;
            Ok(Done {})
        })
    }
}

impl Work<'_> {
    /// Stores a notification for each receiver. They hold the link, and no argument.
    pub(crate) fn notify(&mut self, request: &Request) -> Result<(), Unavailable> {
        if self.settings.receivers.is_empty() {
            return Ok(());
        }
        let view = self.view(request)?;
        for receiver in &self.settings.receivers {
            let body = match receiver.kind {
                ReceiverKind::Webhook => event(&view, self.now),
                ReceiverKind::Slack => message(&view),
            };
            let notification = Notification {
                id: random::id("msg_")?,
                body: body.to_string(),
                attempts: 0,
                until: view.expires_at,
            };
            self.store.add_notification(&receiver.id, request.id(), &notification, self.now)?;
        }
        Ok(())
    }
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
