//! Adding, listing and removing the receivers of notifications.

use ep_core::api::{
    AddReceiver, AddedReceiver, Confidential, Done, ListReceivers, Receiver, RemoveReceiver,
};
use ep_core::ledger::EventKind;
use ep_core::{Code, InputError, object};

use crate::base::random;
use crate::caller::Permitted;
use crate::store::Subscription;
use crate::{Error, Perform};

const MAX_RECEIVERS: usize = 16;

impl Perform for AddReceiver {
    fn perform(self, caller: &Permitted) -> Result<AddedReceiver, Error> {
        let receiver = Subscription { id: random::id("rcv_")?, kind: self.kind, url: self.url };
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

/// Standard base64 with padding, which webhook secrets and signatures use.
pub(crate) fn base64_of(bytes: &[u8]) -> String {
    base64::Engine::encode(&base64::engine::general_purpose::STANDARD, bytes)
}

impl Perform for ListReceivers {
    fn perform(self, caller: &Permitted) -> Result<Vec<Receiver>, Error> {
        caller.read(|txn| {
            let describe = |Subscription { id, kind, url }: &Subscription| {
                Ok(Receiver {
                    id: id.clone(),
                    kind: *kind,
                    origin: url.origin(),
                    undelivered: txn.store.count_undelivered(id)?,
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
