//! Normalizes a tool's definition, to tell a change of wording from a change of behaviour.

use ep_core::Json;
use ep_core::base::json::Object;

/// Keywords of JSON Schema that constrain no value.
const PROSE: [&str; 4] = ["$comment", "description", "examples", "title"];
/// Keywords that hold a schema, or a list of them.
const SCHEMAS: &str = "additionalItems additionalProperties allOf anyOf contains contentSchema else if \
    items not oneOf prefixItems propertyNames then unevaluatedItems unevaluatedProperties";
/// Keywords that hold schemas by name. A property can itself be called `description`.
const NAMED_SCHEMAS: &str =
    "$defs definitions dependencies dependentSchemas patternProperties properties";

/// Keywords that hold an unordered list.
const SETS: &str = "allOf anyOf enum oneOf required type";
/// Keywords that can hold unordered lists by name.
const NAMED_SETS: &str = "dependencies dependentRequired";

/// `definition` without its titles and descriptions, and with its unordered lists sorted. Two
/// definitions with the same result differ only in wording.
pub(super) fn normalize_definition(definition: &Json) -> Object {
    let kept = definition.members().filter_map(|(name, value)| match name {
        "description" | "title" => None,
        "annotations" => {
            let hints = value.without(&["title"]);
            let is_empty = hints.as_object().is_some_and(|hints| hints.is_empty());
            if is_empty { None } else { Some((name, hints)) }
        }
        "inputSchema" | "outputSchema" => Some((name, normalize_schema(value))),
        _ => Some((name, value.clone())),
    });
    kept.collect()
}

/// A JSON Schema, or a list of them, with prose removed and unordered lists sorted at every depth.
fn normalize_schema(schema: &Json) -> Json {
    let is_in = |list: &str, keyword: &str| list.split_whitespace().any(|each| each == keyword);
    let members = match schema {
        Json::Array(schemas) => return schemas.iter().map(normalize_schema).collect(),
        Json::Object(members) => members.iter().filter(|(keyword, _)| !PROSE.contains(keyword)),
        other => return other.clone(),
    };
    let normalize_nested = |keyword: &str, value: &Json| match value {
        Json::Object(named) if is_in(NAMED_SCHEMAS, keyword) => {
            Json::Object(named.iter().map(|(name, each)| (name, normalize_schema(each))).collect())
        }
        _ if is_in(SCHEMAS, keyword) => normalize_schema(value),
        _ => value.clone(),
    };
    let normalize_value = |keyword: &str, value: &Json| match normalize_nested(keyword, value) {
        Json::Object(named) if is_in(NAMED_SETS, keyword) => {
            Json::Object(named.iter().map(|(name, each)| (name, sorted(each))).collect())
        }
        set if is_in(SETS, keyword) => sorted(&set),
        other => other,
    };
    Json::Object(
        members.map(|(keyword, value)| (keyword, normalize_value(keyword, value))).collect(),
    )
}

fn sorted(set: &Json) -> Json {
    let Json::Array(items) = set else { return set.clone() };
    let mut items = Vec::from_iter(items.iter().cloned());
    items.sort_by_cached_key(Json::to_string);
    items.into_iter().collect()
}
