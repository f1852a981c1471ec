//! Macros that declare the serde form of enums, text types, requests and replies.

/// Declares enums that are written as their variants' names, in JSON and on a command line.
///
/// Names are in snake case, unless the first argument gives another serde case.
macro_rules! string_enum {
    ($($(#[$doc:meta])* $name:ident { $($variants:tt)* })+) => {
        $crate::base::macros::string_enum! { "snake_case"; $($(#[$doc])* $name { $($variants)* })+ }
    };
    ($case:literal; $($(#[$doc:meta])* $name:ident { $($variants:tt)* })+) => {$(
        #[derive(
            Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
        )]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(rename_all = $case)]
        $(#[$doc])*
        pub enum $name { $($variants)* }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, f)
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::InputError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                let text = serde::de::value::StrDeserializer::<serde::de::value::Error>::new(text);
                serde::Deserialize::deserialize(text).map_err($crate::InputError::new)
            }
        }
    )+};
}
pub(crate) use string_enum;

/// Makes a type's `Display` and `FromStr` text its serde and [`Json`] form.
macro_rules! serde_as_text {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        $crate::base::macros::schema_as!($type, String);

        impl From<&$type> for $crate::Json {
            fn from(value: &$type) -> Self {
                Self::String(compact_str::ToCompactString::to_compact_string(value))
            }
        }
    };
}
pub(crate) use serde_as_text;

/// Gives `$type` the JSON Schema of `$form`. It is for types with a custom serde form.
macro_rules! schema_as {
    ($type:ty, $form:ty) => {
        #[cfg(feature = "schema")]
        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                <$form as schemars::JsonSchema>::json_schema(generator)
            }
        }
    };
}
pub(crate) use schema_as;

/// Declares request types.
///
/// Each is `#[non_exhaustive]`, so that it can gain a field without breaking callers. `new` takes the
/// required fields. The fields after `[optional]` start at their default, and each has a setter.
///
/// A request refuses unknown members, so that a misspelt one is never ignored. A block that begins
/// with `lenient;` accepts them, as the reference implementation does on the same routes.
#[cfg(feature = "api")]
macro_rules! request_types {
    (lenient; $($(#[$meta:meta])* $name:ident {
        $($(#[$($required_meta:tt)*])* pub $required:ident: $required_type:ty,)*
        $([optional] $($(#[$($optional_meta:tt)*])* pub $optional:ident: $optional_type:ty,)+)?
    })+) => {$(
        #[derive(
            Debug, Clone, serde::Serialize, serde::Deserialize, schemars::JsonSchema, derive_new::new,
        )]
        #[non_exhaustive]
        $(#[$meta])*
        pub struct $name {
            $($(#[$($required_meta)*])* pub $required: $required_type,)*
            $($($(#[$($optional_meta)*])* #[new(default)] pub $optional: $optional_type,)+)?
        }

        $(impl $name {$(
            #[doc = concat!("Sets `", stringify!($optional), "`.")]
            #[must_use]
            #[allow(clippy::should_implement_trait, reason = "a field may be called `add`")]
            pub fn $optional(mut self, $optional: $optional_type) -> Self {
                self.$optional = $optional;
                self
            }
        )+})?
    )+};
    ($($(#[$meta:meta])* $name:ident { $($fields:tt)* })+) => {
        $crate::base::macros::request_types! {
            lenient; $($(#[$meta])* #[serde(deny_unknown_fields)] $name { $($fields)* })+
        }
    };
}
#[cfg(feature = "api")]
pub(crate) use request_types;

/// Declares reply types. They ignore unknown members, so that a client can read a newer server's replies.
#[cfg(feature = "api")]
macro_rules! reply_types {
    ($($(#[$meta:meta])* $name:ident { $($fields:tt)* })+) => {$(
        #[derive(Debug, Clone, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        $(#[$meta])*
        pub struct $name { $($fields)* }
    )+};
}
#[cfg(feature = "api")]
pub(crate) use reply_types;
