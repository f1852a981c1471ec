//! The secrets that an action declares itself, in addition to those that the policy names.

use std::collections::BTreeMap;

use super::Parameters;
use super::parameters::{Arg, escaped, tagged_secret};
use crate::Json;
use crate::base::json::Object;
use crate::base::keys::Secret;

impl Parameters {
    /// Replaces the values at `paths` with their hashes under `key`, and adds them to `hidden`. These
    /// parameters must be the encoding of `args`.
    pub(crate) fn hide_declared<'j>(
        self,
        args: &'j Json,
        paths: &[Vec<String>],
        key: &Secret,
        hidden: &mut Vec<&'j Json>,
    ) -> Self {
        if paths.is_empty() {
            return self;
        }
        let paths = Vec::from_iter(paths.iter().map(Vec::as_slice));
        Self::from_encoded(hide_at(&self.0, args, &paths, &mut |secret| {
            hidden.push(secret);
            tagged_secret(secret, key)
        }))
    }
}

fn hide_at<'j>(
    encoded: &Json,
    value: &'j Json,
    paths: &[&[String]],
    hide: &mut dyn FnMut(&'j Json) -> Json,
) -> Json {
    if paths.is_empty() || matches!(Arg::read(encoded), Arg::Secret(_)) {
        return encoded.clone();
    }
    let mut by_step = BTreeMap::<&str, Vec<&[String]>>::new();
    for path in paths {
        let Some((step, rest)) = path.split_first() else { return hide(value) };
        by_step.entry(step).or_default().push(rest);
    }
    let mut enter = |step: &str, encoded: &Json, value: &'j Json| {
        hide_at(encoded, value, by_step.get(step).map_or(&[], Vec::as_slice), hide)
    };
    match value {
        Json::Array(items) => (items.iter().zip(encoded.items()).enumerate())
            .map(|(index, (item, encoded))| enter(&index.to_string(), encoded, item))
            .collect(),
        Json::Object(members) => {
            Json::Object(Object::from_iter(members.iter().map(|(name, member)| {
                let stored_name = escaped(name);
                let member = enter(name, encoded.get(&stored_name), member);
                (stored_name, member)
            })))
        }
        _ => encoded.clone(),
    }
}
