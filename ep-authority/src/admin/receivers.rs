//! Adding, listing and removing the receivers of notifications.

use ep_core::api::{
    AddReceiver, AddedReceiver, Confidential, Done, ListReceivers, Receiver, ReceiverKind,
    RemoveReceiver,
};
use ep_core::ledger::EventKind;
use ep_core::{Code, InputError, object};

use crate::base::random;
use crate::caller::Permitted;
use crate::store::Subscription;
use crate::{Error, Perform};

const MAX_RECEIVERS: usize = 16;
const MAX_APPROVERS: usize = 64;

impl Perform for AddReceiver {
    fn perform(self, caller: &Permitted) -> Result<AddedReceiver, Error> {
        let receiver = subscription(self)?;
        // A deadline that passed unnoticed, before there was this receiver, is no news to it.
        caller.record_expiries()?;
        caller.write(move |txn, _| {
            if txn.settings.receivers.len() >= MAX_RECEIVERS {
                return Err(InputError::new(format!(
                    "a gate has at most {MAX_RECEIVERS} receivers"
                ))
                .into());
            }
            txn.record(
                EventKind::ReceiverAdded,
                object! { "origin": receiver.url.origin(), "receiver": &receiver.id },
            )?;
            txn.change_settings(|settings| settings.receivers.push(receiver.clone()))?;
            let secret = receiver
                .secret(&txn.shared.key)
                .map(|secret| Confidential(format!("whsec_{}", base64_of(secret.expose()))));
            Ok(AddedReceiver { id: receiver.id, secret })
        })
    }
}

/// Checks what a new receiver asks for, and fills in its events.
fn subscription(asked: AddReceiver) -> Result<Subscription, Error> {
    let AddReceiver { kind, url, events, approvers, .. } = asked;
    let possible = kind.events();
    if let Some(event) = events.difference(&possible).next() {
        let problem = format!(
            "events: {kind} gets only those that need a person, so send {event} to a webhook"
        );
        return Err(InputError::new(problem).into());
    }
    if approvers.len() > MAX_APPROVERS {
        return Err(InputError::new(format!("approvers: at most {MAX_APPROVERS}")).into());
    }
    if kind == ReceiverKind::Ntfy && !ends_in_ntfy_topic(url.url().path()) {
        let problem = "url: it must end in a topic of up to 64 letters, digits, - and _, \
                       as in https://ntfy.sh/TOPIC";
        return Err(InputError::new(problem).into());
    }
    let events = Some(if events.is_empty() { possible } else { events });
    Ok(Subscription { id: random::id("rcv_")?, kind, url, events, approvers, stopped_at: None })
}

fn ends_in_ntfy_topic(path: &str) -> bool {
    let topic = path.rsplit('/').next().unwrap_or_default();
    (1..=64).contains(&topic.len())
        && topic.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

/// Standard base64 with padding, which webhook secrets and signatures use.
pub(crate) fn base64_of(bytes: &[u8]) -> String {
    base64::Engine::encode(&base64::engine::general_purpose::STANDARD, bytes)
}

impl Perform for ListReceivers {
    fn perform(self, caller: &Permitted) -> Result<Vec<Receiver>, Error> {
        caller.read(|txn| {
            let describe = |receiver: &Subscription| {
                let state = txn.store.delivery_state(&receiver.id)?;
                let paused_until = state.pause.map(|pause| pause.until);
                let has_failed = state.last_error.is_some();
                Ok(Receiver {
                    id: receiver.id.clone(),
                    kind: receiver.kind,
                    origin: receiver.url.origin(),
                    undelivered: txn.store.count_undelivered(&receiver.id)?,
                    events: receiver.events(),
                    approvers: receiver.approvers.clone(),
                    last_error: state.last_error,
                    paused_until: paused_until.filter(|until| has_failed && txn.now < *until),
                    stopped_at: receiver.stopped_at,
                })
            };
            txn.settings.receivers.iter().map(describe).collect()
        })
    }
}

impl Perform for RemoveReceiver {
    fn perform(self, caller: &Permitted) -> Result<Done, Error> {
        caller.write(move |txn, _| {
            if !txn.settings.receivers.iter().any(|receiver| receiver.id == self.receiver) {
                return Err(Code::NotFound.because("there is no receiver with that id").into());
            }
            txn.change_settings(|settings| {
                settings.receivers.retain(|receiver| receiver.id != self.receiver)
            })?;
            txn.store.remove_notifications_to(&self.receiver)?;
            txn.record(EventKind::ReceiverRemoved, object! { "receiver": &self.receiver })?;
            Ok(Done {})
        })
    }
}
