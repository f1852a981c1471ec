//! Parses third-party formats, allowing unknown keys but catching likely typos.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::base::visible::Escaped;
use crate::{InputError, Json};

/// Parses `text` as a `T`, and also returns the paths of the keys that `T` does not know.
///
/// An unknown key that is close to a known one is an error, because a typo would otherwise silently
/// disable a control.
pub(crate) fn read<T: DeserializeOwned + JsonSchema>(
    text: &str,
) -> Result<(T, Vec<String>), InputError> {
    // Run the strict parser first, because serde would accept duplicate keys and keep the last.
    Json::parse(text)?;
    let mut reader = serde_json::Deserializer::from_str(text);
    let mut unknown = Vec::new();
    // A closure's own type would differ for each `T`, and so would the code that reads the types in `T`.
    let mut note: &mut dyn FnMut(serde_ignored::Path<'_>) = &mut |path| {
        if let serde_ignored::Path::Map { key, .. } = &path {
            unknown.push((key.clone(), Escaped(&path.to_string().replace(".?", "")).to_string()));
        }
    };
    let value =
        serde_path_to_error::deserialize(serde_ignored::Deserializer::new(&mut reader, &mut note));
    let value = value.map_err(|error| {
        InputError::new(format!("{:.600}", Escaped(&error.to_string()).to_string()))
    })?;
    if !unknown.is_empty() {
        refuse_typos(text, &unknown, schemars::schema_for!(T).as_value())?;
    }
    Ok((value, unknown.into_iter().map(|(_, path)| path).collect()))
}

/// Fails if one of the `unknown` keys, each given with its path, is close to a key of `schema`.
fn refuse_typos(
    text: &str,
    unknown: &[(String, String)],
    schema: &Value,
) -> Result<(), InputError> {
    let mut known = BTreeSet::new();
    add_keys(schema, &mut known);
    for (key, path) in unknown.iter().filter(|(key, _)| !known.contains(key)) {
        if let Some(meant) = known.iter().find(|known| is_typo_of(key, known)) {
            let place = text.find(&Json::from(key).to_string()).unwrap_or_default();
            return Err(InputError::at(text, place, format_args!("{path}: is `{meant}` meant?")));
        }
    }
    Ok(())
}

fn is_typo_of(key: &str, known: &str) -> bool {
    let folded = |key: &str| key.replace('_', "").to_lowercase();
    let slack = (known.len() / 4).min(2);
    key.len() < 2 * known.len() && strsim::osa_distance(&folded(key), &folded(known)) <= slack
}

/// Collects the name of every property in a JSON Schema, at any depth.
fn add_keys(schema: &Value, keys: &mut BTreeSet<String>) {
    let Some(members) = schema.as_object() else { return };
    if let Some(properties) = members.get("properties").and_then(Value::as_object) {
        keys.extend(properties.keys().cloned());
    }
    for part in members.values() {
        add_keys(part, keys);
    }
}
