use std::cmp::Ordering;

use super::Json;

/// Builds an [`Object`](crate::json::Object) from `"name": value` pairs.
#[macro_export]
macro_rules! object {
    ($($name:literal: $value:expr),* $(,)?) => {
        $crate::json::Object::default()$(.with($name, $value))*
    };
}

/// The members of a JSON object, with distinct names, kept in canonical order.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Object(Vec<(String, Json)>);

impl Object {
    /// Sorts `members`, or gives back a name that appears twice.
    pub(super) fn from_distinct(mut members: Vec<(String, Json)>) -> Result<Self, String> {
        members.sort_unstable_by(|(a, _), (b, _)| canonical_order(a, b));
        match members.array_windows().find(|[(a, _), (b, _)]| a == b) {
            Some([(name, _), _]) => Err(name.clone()),
            None => Ok(Self(members)),
        }
    }

    /// The member `name`.
    pub fn get(&self, name: &str) -> Option<&Json> {
        self.0.get(self.search(name).ok()?).map(|(_, value)| value)
    }

    /// This object with `name` set to `value`.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<Json>) -> Self {
        let place = self.search(name).map_or_else(|gap| gap..gap, |found| found..found + 1);
        self.0.splice(place, [(name.to_owned(), value.into())]);
        self
    }

    /// This object with `name` set, if there is a value for it.
    #[must_use]
    pub fn with_some(self, name: &str, value: Option<impl Into<Json>>) -> Self {
        match value {
            Some(value) => self.with(name, value),
            None => self,
        }
    }

    /// This object less the member `name`.
    #[must_use]
    pub fn without(mut self, name: &str) -> Self {
        self.0.retain(|(member, _)| member != name);
        self
    }

    /// Whether there are no members.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The members, in canonical order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Json)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = (&str, &mut Json)> {
        self.0.iter_mut().map(|(name, value)| (name.as_str(), value))
    }

    fn search(&self, name: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|(member, _)| canonical_order(member, name))
    }
}

/// Of members with one name, the first is kept.
impl FromIterator<(String, Json)> for Object {
    fn from_iter<I: IntoIterator<Item = (String, Json)>>(members: I) -> Self {
        let mut members = Vec::from_iter(members);
        members.sort_by(|(a, _), (b, _)| canonical_order(a, b));
        members.dedup_by(|(a, _), (b, _)| a == b);
        Self(members)
    }
}

/// By UTF-16 code units, which differs from `str` order beyond U+FFFF.
fn canonical_order(a: &str, b: &str) -> Ordering {
    a.encode_utf16().cmp(b.encode_utf16())
}
