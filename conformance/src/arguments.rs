//! From a vector's plain JSON, which may be malformed in any way, to the library's types.

use std::collections::BTreeMap;
use std::time::SystemTime;

use ep_core::base::keys::KeyClass;
use ep_core::evidence::webauthn::{RelyingParty, Sites};
use ep_core::evidence::{ApproverPin, KeyPin, KeyPins, Pins};
use ep_core::{Json, Timestamp};
use serde::de::DeserializeOwned;

/// An option: `Some(None)` if it is not supplied, and `None` if it is but `read` refuses it.
pub(crate) fn option<'a, T>(
    vector: &'a Json,
    name: &str,
    read: impl FnOnce(&'a Json) -> Option<T>,
) -> Option<Option<T>> {
    vector.member(name).map_or(Some(None), |value| read(value).map(Some))
}

pub(crate) fn typed<T: DeserializeOwned>(json: &Json) -> Option<T> {
    json.to_typed().ok()
}

pub(crate) fn time_or_clock(vector: &Json, name: &str) -> Option<Timestamp> {
    vector.member(name).map_or_else(|| Some(SystemTime::now().into()), Timestamp::from_json)
}

/// The entries of a map that `read` accepts.
pub(crate) fn usable<T>(map: &Json, read: impl Fn(&Json) -> Option<T>) -> BTreeMap<String, T> {
    map.members().filter_map(|(id, entry)| Some((id.to_owned(), read(entry)?))).collect()
}

/// A class that is none of the three is no class.
pub(crate) fn with_known_class(entry: &Json) -> Json {
    let known = typed::<KeyClass>(entry.get("key_class")).is_some();
    entry.without(if known { &[] } else { &["key_class"] })
}

pub(crate) fn key_pins(map: &Json) -> KeyPins {
    KeyPins(usable(map, |pin| {
        let public_key =
            pin.get("public_key").as_parsed().filter(|key: &String| !key.is_empty())?;
        let key_id = pin
            .member("key_id")
            .filter(|id| !id.is_null())
            .map(|id| id.as_parsed().unwrap_or_else(|| id.to_string()));
        Some(KeyPin { public_key, key_id })
    }))
}

/// Pins that hold what `fill` puts in them.
pub(crate) fn pins(fill: impl FnOnce(&mut Pins)) -> Pins {
    let mut pins = Pins::default();
    fill(&mut pins);
    pins
}

pub(crate) fn receipt_pins(approver_keys: &Json, log_key: &Json) -> Pins {
    pins(|pins| {
        pins.approver_keys =
            usable(approver_keys, |entry| typed::<ApproverPin>(&with_known_class(entry)));
        pins.log_public_key = log_key.as_parsed();
    })
}

/// The protocol checks each of the two only if it is supplied.
pub(crate) fn sites_if_supplied(options: &Json, rp_id: &str, origins: &str) -> Sites {
    let list = |origins: &Json| origins.items().iter().filter_map(Json::as_parsed).collect();
    Sites::unpinned(options.get(rp_id).as_parsed(), options.member(origins).map(list))
}

pub(crate) fn pinned_site(profile: &Json) -> Sites {
    Sites::pinned(typed::<RelyingParty>(profile))
}
