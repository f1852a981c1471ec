//! The parts of a tool's definition that are only prose, or only an order.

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

/// Keywords that hold a list whose order means nothing.
const SETS: &str = "allOf anyOf enum oneOf required type";
/// Keywords that can hold such lists by name.
const NAMED_SETS: &str = "dependencies dependentRequired";

/// `definition` less its titles and descriptions, and with its sets in order. Two that give the same
/// differ only in wording.
pub(super) fn without_wording(definition: &Json) -> Object {
    let kept = definition.members().filter_map(|(name, value)| match name {
        "description" | "title" => None,
        "annotations" => {
            let hints = value.without(&["title"]);
            hints.as_object().is_none_or(|hints| !hints.is_empty()).then_some((name, hints))
        }
        "inputSchema" | "outputSchema" => Some((name, constraints(value))),
        _ => Some((name, value.clone())),
    });
    kept.collect()
}

fn constraints(schema: &Json) -> Json {
    let is_in = |list: &str, keyword: &str| list.split_whitespace().any(|each| each == keyword);
    let members = match schema {
        Json::Array(schemas) => return schemas.iter().map(constraints).collect(),
        Json::Object(members) => members.iter().filter(|(keyword, _)| !PROSE.contains(keyword)),
        other => return other.clone(),
    };
    let inner = |(keyword, value): (&str, &Json)| match value {
        Json::Object(named) if is_in(NAMED_SCHEMAS, keyword) => {
            Json::Object(named.iter().map(|(name, each)| (name, constraints(each))).collect())
        }
        _ if is_in(SCHEMAS, keyword) => constraints(value),
        _ => value.clone(),
    };
    let ordered = |(keyword, value): (&str, &Json)| match inner((keyword, value)) {
        Json::Object(named) if is_in(NAMED_SETS, keyword) => {
            Json::Object(named.iter().map(|(name, each)| (name, sorted(each))).collect())
        }
        set if is_in(SETS, keyword) => sorted(&set),
        other => other,
    };
    Json::Object(members.map(|member| (member.0, ordered(member))).collect())
}

fn sorted(set: &Json) -> Json {
    let Json::Array(items) = set else { return set.clone() };
    let mut items = Vec::from_iter(items.iter().cloned());
    items.sort_by_cached_key(Json::to_string);
    items.into_iter().collect()
}
