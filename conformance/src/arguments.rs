//! Converts a vector's JSON, which may be deliberately malformed, to `ep-core`'s argument types.

use std::collections::BTreeMap;
use std::time::SystemTime;

use ep_core::base::keys::KeyClass;
use ep_core::evidence::webauthn::{RelyingParty, Sites};
use ep_core::evidence::{ApproverPin, KeyPin, KeyPins, Pins};
use ep_core::{Json, Timestamp};
use serde::de::DeserializeOwned;

/// Reads an optional member. Returns `Some(None)` if it is absent, and `None` if `read` rejects it.
pub(crate) fn optional<'a, T>(
    vector: &'a Json,
    name: &str,
    read: impl FnOnce(&'a Json) -> Option<T>,
) -> Option<Option<T>> {
    vector.member(name).map_or(Some(None), |value| read(value).map(Some))
}

pub(crate) fn typed<T: DeserializeOwned>(json: &Json) -> Option<T> {
    json.to_typed().ok()
}

/// Reads the timestamp `name`, or uses the system clock if the vector has none.
pub(crate) fn time_or_now(vector: &Json, name: &str) -> Option<Timestamp> {
    vector.member(name).map_or_else(|| Some(SystemTime::now().into()), Timestamp::from_json)
}

/// Converts each entry of `map` with `read`, and drops the entries that it rejects.
pub(crate) fn valid_entries<T>(
    map: &Json,
    read: impl Fn(&Json) -> Option<T>,
) -> BTreeMap<String, T> {
    map.members().filter_map(|(id, entry)| Some((id.to_owned(), read(entry)?))).collect()
}

/// Removes `key_class` from a key entry if it is not one of the three known classes.
pub(crate) fn with_known_class(entry: &Json) -> Json {
    let known = typed::<KeyClass>(entry.get("key_class")).is_some();
    entry.without(if known { &[] } else { &["key_class"] })
}

pub(crate) fn key_pins(map: &Json) -> KeyPins {
    KeyPins(valid_entries(map, |pin| {
        let public_key =
            pin.get("public_key").as_parsed().filter(|key: &String| !key.is_empty())?;
        let key_id = pin
            .member("key_id")
            .filter(|id| !id.is_null())
            .map(|id| id.as_parsed().unwrap_or_else(|| id.to_string()));
        Some(KeyPin { public_key, key_id })
    }))
}

/// Creates empty pins, and lets `fill` set their fields.
pub(crate) fn pins(fill: impl FnOnce(&mut Pins)) -> Pins {
    let mut pins = Pins::default();
    fill(&mut pins);
    pins
}

pub(crate) fn receipt_pins(approver_keys: &Json, log_key: &Json) -> Pins {
    pins(|pins| {
        pins.approver_keys =
            valid_entries(approver_keys, |entry| typed::<ApproverPin>(&with_known_class(entry)));
        pins.log_public_key = log_key.as_parsed();
    })
}

/// Reads the WebAuthn relying party id and origins. The protocol checks each only if it is
/// supplied.
pub(crate) fn sites_if_supplied(options: &Json, rp_id: &str, origins: &str) -> Sites {
    let list = |origins: &Json| origins.items().iter().filter_map(Json::as_parsed).collect();
    Sites::unpinned(options.get(rp_id).as_parsed(), options.member(origins).map(list))
}

pub(crate) fn pinned_site(profile: &Json) -> Sites {
    Sites::pinned(typed::<RelyingParty>(profile))
}
