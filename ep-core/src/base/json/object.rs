//! JSON objects, whose members are kept in canonical order.

use std::cmp::Ordering;

use compact_str::CompactString;

use super::Json;

/// Builds an [`Object`](crate::base::json::Object) from `"name": value` pairs.
#[macro_export]
macro_rules! object {
    ($($name:literal: $value:expr),* $(,)?) => {
        $crate::base::json::Object::default()$(.with($name, $value))*
    };
}

/// The members of a JSON object, with distinct names, kept in canonical order.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Object(Vec<Member>);

#[derive(Debug, Clone, Eq)]
pub(super) struct Member {
    name: CompactString,
    pub(super) value: Json,
    /// The member's position in the source text. Only error messages depend on it.
    place: usize,
}

impl Member {
    pub(super) fn new(name: impl Into<CompactString>, value: Json) -> Self {
        Self { name: name.into(), value, place: 0 }
    }
}

impl PartialEq for Member {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.value == other.value
    }
}

impl Object {
    /// Builds an object from `members`. If a name appears twice, that name is the error.
    pub(super) fn from_distinct(mut members: Vec<Member>) -> Result<Self, String> {
        members.iter_mut().enumerate().for_each(|(place, member)| member.place = place);
        members.sort_unstable_by(|a, b| canonical_order(&a.name, &b.name));
        match members.array_windows().find(|[a, b]| a.name == b.name) {
            Some([twice, _]) => Err(twice.name.to_string()),
            None => Ok(Self(members)),
        }
    }

    /// The member `name`.
    pub fn get(&self, name: &str) -> Option<&Json> {
        // A linear scan is faster for small objects, because most names already differ in length.
        let member = match self.0.len() {
            ..=16 => self.0.iter().find(|member| member.name == name),
            _ => self.0.get(self.search(name).ok()?),
        };
        member.map(|member| &member.value)
    }

    /// This object with `name` set to `value`.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<Json>) -> Self {
        if self.0.capacity() == 0 {
            // Most objects that are built this way have up to a dozen members, and growing is slow.
            self.0.reserve_exact(12);
        }
        let member = Member { place: self.0.len(), ..Member::new(name, value.into()) };
        match self.search(name) {
            Ok(found) => drop(self.0.splice(found..=found, [member])),
            Err(gap) => self.0.insert(gap, member),
        }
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

    /// This object with each member of `other` set.
    #[must_use]
    pub fn with_all(self, other: &Self) -> Self {
        other.iter().fold(self, |all, (name, value)| all.with(name, value.clone()))
    }

    /// This object without the member `name`.
    #[must_use]
    pub fn without(mut self, name: &str) -> Self {
        self.0.retain(|member| member.name != name);
        self
    }

    /// Removes the member `name`, and returns its value.
    pub fn take(&mut self, name: &str) -> Option<Json> {
        Some(self.0.remove(self.search(name).ok()?).value)
    }

    /// Whether there are no members.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The members, in canonical order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Json)> {
        self.0.iter().map(|member| (member.name.as_str(), &member.value))
    }

    /// The names, in the order in which they were read or added.
    pub(crate) fn names_as_written(&self) -> Vec<&str> {
        let mut members = Vec::from_iter(&self.0);
        members.sort_by_key(|member| member.place);
        members.into_iter().map(|member| member.name.as_str()).collect()
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = (&str, &mut Json)> {
        self.0.iter_mut().map(|member| (member.name.as_str(), &mut member.value))
    }

    fn search(&self, name: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|member| canonical_order(&member.name, name))
    }
}

/// If a name appears more than once, the first member is kept.
impl<N: AsRef<str>> FromIterator<(N, Json)> for Object {
    fn from_iter<I: IntoIterator<Item = (N, Json)>>(members: I) -> Self {
        let member = |(place, (name, value)): (usize, (N, Json))| Member {
            place,
            ..Member::new(name.as_ref(), value)
        };
        let mut members = Vec::from_iter(members.into_iter().enumerate().map(member));
        members.sort_by(|a, b| canonical_order(&a.name, &b.name));
        members.dedup_by(|a, b| a.name == b.name);
        Self(members)
    }
}

/// Orders names by UTF-16 code units, as RFC 8785 requires.
///
/// That equals the order of UTF-8 bytes, except that U+E000 to U+FFFF (lead bytes `0xEE` and
/// `0xEF`) sort after everything beyond U+FFFF.
pub(crate) fn canonical_order(a: &str, b: &str) -> Ordering {
    let rank = |byte: u8| if matches!(byte, 0xEE | 0xEF) { byte | 0xF0 } else { byte };
    match a.bytes().zip(b.bytes()).find(|(a, b)| a != b) {
        Some((a, b)) => rank(a).cmp(&rank(b)),
        None => a.len().cmp(&b.len()),
    }
}
