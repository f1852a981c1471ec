//! Reading other people's formats, where an unknown key may be theirs but may also be a slip.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::base::visible::Escaped;
use crate::{InputError, Json};

/// Gives the value, and the paths of the keys that `T` does not know. One that is nearly a known
/// key is an error, since it would otherwise drop a control unseen.
pub(crate) fn read<T: DeserializeOwned + JsonSchema>(
    text: &str,
) -> Result<(T, Vec<String>), InputError> {
    // serde would keep the last of two equal keys.
    Json::parse(text)?;
    let (mut reader, mut unknown) = (serde_json::Deserializer::from_str(text), Vec::new());
    let mut note = |path: serde_ignored::Path<'_>| {
        if let serde_ignored::Path::Map { key, .. } = &path {
            unknown.push((key.clone(), Escaped(&path.to_string().replace(".?", "")).to_string()));
        }
    };
    let value =
        serde_path_to_error::deserialize(serde_ignored::Deserializer::new(&mut reader, &mut note));
    let value = value.map_err(|error| {
        InputError::new(format!("{:.600}", Escaped(&error.to_string()).to_string()))
    })?;

    let mut known = BTreeSet::new();
    if !unknown.is_empty() {
        add_keys(schemars::schema_for!(T).as_value(), &mut known);
    }
    for (key, path) in unknown.iter().filter(|(key, _)| !known.contains(key)) {
        if let Some(meant) = known.iter().find(|known| is_a_slip_for(key, known)) {
            let place = text.find(&Json::from(key).to_string()).unwrap_or_default();
            return Err(InputError::at(text, place, format_args!("{path}: is `{meant}` meant?")));
        }
    }
    Ok((value, unknown.into_iter().map(|(_, path)| path).collect()))
}

fn is_a_slip_for(key: &str, known: &str) -> bool {
    let (folded, slack) =
        (|key: &str| key.replace('_', "").to_lowercase(), (known.len() / 4).min(2));
    key.len() < 2 * known.len() && strsim::osa_distance(&folded(key), &folded(known)) <= slack
}

fn add_keys(schema: &Value, keys: &mut BTreeSet<String>) {
    keys.extend(
        schema
            .get("properties")
            .and_then(Value::as_object)
            .into_iter()
            .flat_map(|members| members.keys().cloned()),
    );
    schema
        .as_object()
        .into_iter()
        .flat_map(|members| members.values())
        .for_each(|part| add_keys(part, keys));
}
