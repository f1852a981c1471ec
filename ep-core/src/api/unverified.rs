//! The reply type of a document that must keep its exact value.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::json::Exact;
use crate::evidence::Evidence;
use crate::{InputError, Json};

/// A document exactly as a gate sent it, whose content has the type `T`. Nobody has checked it.
///
/// It keeps the members that `T` does not name, so it still verifies after it is printed or stored.
/// It dereferences to its [`Json`].
pub struct Unverified<T> {
    document: Json,
    content: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> Unverified<T> {
    /// What the document says, for display or search. Anyone could have written it: to rely on a
    /// receipt, use [`Unverified::into_evidence`] and verify that.
    pub fn unverified_content(&self) -> Result<T, InputError> {
        self.document.to_members()
    }

    /// The document as evidence to verify. Fails if it has no format of [`Evidence`].
    pub fn into_evidence(self) -> Result<Evidence, InputError> {
        Evidence::from_json(self.document)
    }
}

impl<T> Deref for Unverified<T> {
    type Target = Json;

    fn deref(&self) -> &Json {
        &self.document
    }
}

impl<T> From<Json> for Unverified<T> {
    fn from(document: Json) -> Self {
        Self { document, content: PhantomData }
    }
}

impl<T> From<Unverified<T>> for Json {
    fn from(unverified: Unverified<T>) -> Self {
        unverified.document
    }
}

impl<T> Clone for Unverified<T> {
    fn clone(&self) -> Self {
        self.document.clone().into()
    }
}

impl<T> PartialEq for Unverified<T> {
    fn eq(&self, other: &Self) -> bool {
        self.document == other.document
    }
}

impl<T> Eq for Unverified<T> {}

impl<T> fmt::Debug for Unverified<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Unverified").field(&self.document).finish()
    }
}

/// The canonical JSON text.
impl<T> fmt::Display for Unverified<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.document.fmt(f)
    }
}

impl<T> Serialize for Unverified<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.document.serialize(serializer)
    }
}

impl<'de, T> Deserialize<'de> for Unverified<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Exact::deserialize(deserializer).map(|Exact(document)| document.into())
    }
}

/// The schema of `T`. `ReceiptContent` gives it the name `UnverifiedReceipt`.
impl<T: JsonSchema> JsonSchema for Unverified<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("Unverified{}", T::schema_name().trim_end_matches("Content")).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        T::json_schema(generator)
    }
}
