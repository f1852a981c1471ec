//! The types whose form in Kotlin and Swift is not that of their JSON Schema.

use std::fmt;
use std::time::{Duration, SystemTime};

use ep_core::base::json::Exact;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

/// Any JSON value as text, which keeps every number exact.
#[derive(Default)]
pub(crate) struct Json(pub(crate) String);
uniffi::custom_newtype!(
    /// Any JSON value as text, which keeps every number exact.
    Json,
    String
);

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        ep_core::Json::parse(&self.0).map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Exact::deserialize(deserializer).map(|Exact(json)| Self(json.canonical()))
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Pins(Json);
uniffi::custom_type!(
    /// The public keys that verify a gate's evidence, as the JSON text that `ep pins` prints.
    Pins, String, {
    lower: |pins| pins.0.0,
    try_lift: |text| Ok(Pins(Json(text))),
});

/// Text, since a double would round it. `uniffi.toml` makes it a `BigDecimal` in Kotlin.
#[derive(Serialize)]
pub(crate) struct Amount(String);
uniffi::custom_newtype!(
    /// An exact decimal from 0 to below 10^20, with at most 18 places.
    Amount,
    String
);

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        ep_core::base::grant::Amount::deserialize(deserializer)
            .map(|amount| Self(amount.to_string()))
    }
}

pub(crate) struct Timestamp(SystemTime);
uniffi::custom_newtype!(
    /// An instant. The gate keeps whole milliseconds.
    Timestamp,
    SystemTime
);

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // Round, because Swift's `Date` is a double, which may fall just short of its millisecond.
        let rounded = self.0.checked_add(Duration::from_micros(500)).unwrap_or(self.0);
        ep_core::Timestamp::from(rounded).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let millis = ep_core::Timestamp::deserialize(deserializer)?.millis();
        let distance = Duration::from_millis(millis.unsigned_abs());
        let time = if millis < 0 {
            SystemTime::UNIX_EPOCH.checked_sub(distance)
        } else {
            SystemTime::UNIX_EPOCH.checked_add(distance)
        };
        time.map(Self).ok_or_else(|| de::Error::custom("this system has no such time"))
    }
}

/// A key, a lease or another secret. Printing it, or a record that holds it, does not show it.
#[derive(uniffi::Record, Serialize, Deserialize)]
#[uniffi::export(Debug, Display)]
#[serde(transparent)]
pub(crate) struct Secret {
    /// The secret itself.
    text: String,
}

impl fmt::Display for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Declares an id or a name, which is a string in Kotlin and Swift. The gate checks its spelling.
macro_rules! text {
    ($(#[doc = $doc:literal])* $name:ident) => {
        #[derive(Serialize, Deserialize)]
        pub(crate) struct $name(String);
        uniffi::custom_newtype!($(#[doc = $doc])* $name, String);
    };
}
pub(crate) use text;

/// Declares the record for an [`Unverified`](ep_core::api::Unverified) document.
macro_rules! document {
    ($name:ident, $content:ident) => {
        /// A document exactly as the gate sent it. Nobody has checked it.
        #[derive(uniffi::Record)]
        pub(crate) struct $name {
            /// The whole document, to verify or to store.
            json: Json,
            /// What it says, for display or search. Anyone could have written it. It is absent if the
            /// document has a form that this version does not know.
            unverified_content: Option<$content>,
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let json = Json::deserialize(deserializer)?;
                Ok(Self { unverified_content: ep_facade::read(&json.0).ok(), json })
            }
        }
    };
}
pub(crate) use document;

/// Makes a record keep the text that it was read from, in its field `json`.
macro_rules! signed {
    ($name:ident) => {
        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                #[derive(Deserialize)]
                struct Fields(#[serde(deserialize_with = "read_fields")] $name);

                fn read_fields<'de, D: serde::Deserializer<'de>>(
                    from: D,
                ) -> Result<$name, D::Error> {
                    $name::deserialize(from)
                }

                let json = Json::deserialize(deserializer)?;
                let Fields(record) = ep_facade::read(&json.0)
                    .map_err(|fault| serde::de::Error::custom(fault.message))?;
                Ok(Self { json, ..record })
            }
        }
    };
}
pub(crate) use signed;
