//! Normalizes a tool's definition, to tell a change of wording from a change of behaviour.
//!
//! A server's schemas are usually generated, and a new version of the generator spells the same
//! constraints differently. Each rewrite here keeps the set of values that a schema accepts. Pins
//! are stored as they were listed and normalized only to compare, so a new rewrite changes no pin.
//!
//! A rewrite moves subschemas, and never copies or prints one. That would cost the schema's size
//! at each level of its depth.

use std::cmp::Ordering;

use ep_core::base::json::Object;
use ep_core::{Json, object};

use super::references::{inline_references, is_in, map_subschemas, take_list};

/// Keywords of JSON Schema that constrain no value.
const PROSE: &str = "$comment $schema description examples title";
/// Keywords that describe a value, and have no effect on the keywords beside them.
const METADATA: &str = "default deprecated readOnly writeOnly";
/// Keywords that hold an unordered list, in which a repeated item adds nothing.
const SETS: &str = "allOf anyOf enum required type";
/// Keywords that can hold such lists by name.
const NAMED_SETS: &str = "dependencies dependentRequired";

/// `definition` without its titles and descriptions, and with its schemas in a normal form. Two
/// definitions with the same result differ only in wording.
pub(super) fn normalize_definition(definition: &Json) -> Object {
    let kept = definition.members().filter_map(|(name, value)| match name {
        _ if value.is_null() => None,
        "description" | "title" => None,
        "annotations" if value.as_object().is_some() => {
            let hints = value.members().filter(|(name, hint)| *name != "title" && !hint.is_null());
            let hints = Object::from_iter(hints.map(|(name, hint)| (name, hint.clone())));
            if hints.is_empty() { None } else { Some((name, hints.into())) }
        }
        "inputSchema" | "outputSchema" => Some((name, normalize_root(value))),
        _ => Some((name, value.clone())),
    });
    kept.collect()
}

fn normalize_root(schema: &Json) -> Json {
    let inlined = inline_references(schema);
    // `unevaluatedProperties` depends on keywords that otherwise do nothing, and a reference that
    // is left in place depends on where its target is.
    let may_rewrite = inlined.is_some() && !schema.to_string().contains("\"unevaluated");
    normalize_schema(inlined.as_ref().unwrap_or(schema), may_rewrite)
}

/// `schema` with prose removed and unordered lists sorted, at every depth. If `may_rewrite`, other
/// spellings of one constraint are made the same too.
fn normalize_schema(schema: &Json, may_rewrite: bool) -> Json {
    let members = match schema {
        Json::Object(members) => members.iter().filter(|(keyword, _)| !is_in(PROSE, keyword)),
        Json::Bool(true) => return object! {}.into(),
        other => return other.clone(),
    };
    let mut schema = Object::from_iter(members.map(|(keyword, value)| {
        let value = map_subschemas(keyword, value, &mut |each| normalize_schema(each, may_rewrite));
        (keyword, sort_lists(keyword, value))
    }));
    if may_rewrite {
        schema = without_defaults(schema);
        schema = const_as_enum(schema);
        schema = merge_alternatives(schema);
        schema = unwrap_only_branch(schema);
        schema = without_implied_type(schema);
    }
    schema.into()
}

fn sort_lists(keyword: &str, value: Json) -> Json {
    match value {
        Json::String(_) if keyword == "type" => Json::from_iter([value]),
        Json::Array(items) if is_in(SETS, keyword) => set_of(items),
        // A repeated branch matters here, since a value must match exactly one.
        Json::Array(mut items) if keyword == "oneOf" => {
            items.sort_by(compare);
            Json::Array(items)
        }
        Json::Object(named) if is_in(NAMED_SETS, keyword) => {
            let sort = |each: &Json| each.as_array().map_or(each.clone(), |it| set_of(it.to_vec()));
            Json::Object(named.iter().map(|(name, each)| (name, sort(each))).collect())
        }
        other => other,
    }
}

fn set_of(mut items: Vec<Json>) -> Json {
    items.sort_by(compare);
    items.dedup();
    Json::Array(items)
}

/// A total order of values, which reads them only up to their first difference.
fn compare(one: &Json, other: &Json) -> Ordering {
    let rank = |value: &Json| match value {
        Json::Null => 0,
        Json::Bool(false) => 1,
        Json::Bool(true) => 2,
        Json::Number(_) => 3,
        Json::String(_) => 4,
        Json::Array(_) => 5,
        Json::Object(_) => 6,
    };
    let difference = match (one, other) {
        (Json::Number(_), Json::Number(_)) => Some(one.to_string().cmp(&other.to_string())),
        (Json::String(one), Json::String(other)) => Some(one.cmp(other)),
        (Json::Array(one), Json::Array(other)) => {
            let items = one.iter().zip(other).map(|(one, other)| compare(one, other));
            items.chain([one.len().cmp(&other.len())]).find(|order| order.is_ne())
        }
        (Json::Object(one), Json::Object(other)) => {
            let members = one.iter().zip(other.iter());
            let members = members.map(|(a, b)| a.0.cmp(b.0).then_with(|| compare(a.1, b.1)));
            members.chain([one.iter().len().cmp(&other.iter().len())]).find(|order| order.is_ne())
        }
        _ => Some(rank(one).cmp(&rank(other))),
    };
    difference.unwrap_or(Ordering::Equal)
}

/// Removes each keyword whose value means what its absence does.
fn without_defaults(schema: Object) -> Object {
    let is_default = |keyword: &str, value: &Json| match keyword {
        "additionalItems"
        | "additionalProperties"
        | "items"
        | "patternProperties"
        | "properties" => value.as_object().is_some_and(Object::is_empty),
        "required" => value.as_array().is_some_and(<[Json]>::is_empty),
        "minItems" | "minLength" | "minProperties" => value.as_u64() == Some(0),
        "deprecated" | "readOnly" | "uniqueItems" | "writeOnly" => *value == Json::Bool(false),
        "propertyNames" => *value == object! { "type": Json::from_iter(["string"]) }.into(),
        _ => false,
    };
    let defaults = schema.iter().filter(|(keyword, value)| is_default(keyword, value));
    let defaults = Vec::from_iter(defaults.map(|(keyword, _)| keyword.to_owned()));
    defaults.iter().fold(schema, |schema, keyword| schema.without(keyword))
}

fn const_as_enum(schema: Object) -> Object {
    let Some(only) = schema.get("const") else { return schema };
    let values = Json::from_iter([only.clone()]);
    if schema.get("enum").is_some_and(|listed| *listed != values) {
        return schema;
    }
    schema.without("const").with("enum", values)
}

/// Flattens an `anyOf` within an `anyOf`, and joins the branches that only list types, and those
/// that only list values.
fn merge_alternatives(mut schema: Object) -> Object {
    let Some(listed) = take_list(&mut schema, "anyOf") else { return schema };
    let mut branches = Vec::new();
    for mut branch in listed {
        match take_only_list(&mut branch, "anyOf") {
            Some(nested) => branches.extend(nested),
            None => branches.push(branch),
        }
    }
    for keyword in ["enum", "type"] {
        let mut joined = None::<Vec<Json>>;
        branches.retain_mut(|branch| {
            let Some(list) = take_only_list(branch, keyword) else { return true };
            joined.get_or_insert_default().extend(list);
            false
        });
        branches.extend(joined.map(|list| Object::default().with(keyword, set_of(list)).into()));
    }
    schema.with("anyOf", set_of(branches))
}

/// Takes the list under `keyword` out of `schema`, if it has no other keyword.
fn take_only_list(schema: &mut Json, keyword: &str) -> Option<Vec<Json>> {
    match schema {
        Json::Object(members) if members.iter().len() == 1 => take_list(members, keyword),
        _ => None,
    }
}

/// Replaces an `allOf`, `anyOf` or `oneOf` that has one branch with that branch's keywords, if
/// there is only metadata beside it.
fn unwrap_only_branch(mut schema: Object) -> Object {
    let constraints = Vec::from_iter(schema.iter().filter(|(name, _)| !is_in(METADATA, name)));
    let [(keyword @ ("allOf" | "anyOf" | "oneOf"), branches)] = constraints[..] else {
        return schema;
    };
    let [Json::Object(branch)] = branches.items() else { return schema };
    let differs = |name, value| branch.get(name).is_some_and(|other| other != value);
    if schema.iter().any(|(name, value)| name != keyword && differs(name, value)) {
        return schema;
    }
    let keyword = keyword.to_owned();
    match take_list(&mut schema, &keyword).and_then(|mut branches| branches.pop()) {
        Some(Json::Object(branch)) => branch.with_all(&schema),
        _ => schema,
    }
}

/// Removes a `type` that every value of the `enum` beside it has.
fn without_implied_type(schema: Object) -> Object {
    let (Some(Json::Array(values)), Some(Json::Array(types))) =
        (schema.get("enum"), schema.get("type"))
    else {
        return schema;
    };
    // The list has been sorted.
    let allows = |name: &str| types.binary_search_by(|each| compare(each, &name.into())).is_ok();
    let is_implied = values.iter().all(|value| match value {
        Json::Null => allows("null"),
        Json::Bool(_) => allows("boolean"),
        Json::Number(_) => allows("number") || (allows("integer") && value.as_u64().is_some()),
        Json::String(_) => allows("string"),
        Json::Array(_) => allows("array"),
        Json::Object(_) => allows("object"),
    });
    if is_implied { schema.without("type") } else { schema }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether two input schemas, written with `'` for `"`, count as the same.
    fn same(one: &str, other: &str) -> bool {
        let normal = |text: &str| normalize_root(&Json::parse(&text.replace('\'', "\"")).unwrap());
        normal(one) == normal(other)
    }

    #[test]
    fn other_spellings_of_one_schema_are_the_same() {
        for (one, other) in [
            ("{'$schema':'http://json-schema.org/draft-07/schema#'}", "{}"),
            ("{'required':[],'properties':{},'additionalProperties':true}", "{}"),
            ("{'propertyNames':{'type':'string'},'additionalProperties':{}}", "{}"),
            ("{'type':['null','string']}", "{'anyOf':[{'type':'string'},{'type':'null'}]}"),
            ("{'const':'a','type':'string'}", "{'enum':['a']}"),
            ("{'enum':['a','b']}", "{'anyOf':[{'const':'b','type':'string'},{'const':'a'}]}"),
            ("{'maximum':1.0,'default':1}", "{'allOf':[{'maximum':1}],'default':1}"),
            (
                "{'items':{'minimum':1}}",
                "{'items':{'$ref':'#/$defs/A'},'$defs':{'A':{'minimum':1}}}",
            ),
            (
                "{'properties':{'a':{'minimum':1},'b':{'minimum':1}}}",
                "{'properties':{'a':{'minimum':1},'b':{'$ref':'#/properties/a'}}}",
            ),
            (
                "{'$ref':'#/$defs/A','$defs':{'A':{'items':{'$ref':'#/$defs/A'}}}}",
                "{'$ref':'#/definitions/B','definitions':{'B':{'items':{'$ref':'#/definitions/B'}}}}",
            ),
        ] {
            assert!(same(one, other), "{one} and {other}");
        }
    }

    #[test]
    fn schemas_that_accept_other_values_or_have_other_defaults_differ() {
        for (one, other) in [
            ("{'additionalProperties':false}", "{}"),
            ("{'default':1}", "{'default':2}"),
            ("{'default':{'title':'a'}}", "{'default':{'title':'b'}}"),
            ("{'properties':{'a':{}}}", "{}"),
            ("{'enum':['a',1],'type':'string'}", "{'enum':['a',1]}"),
            ("{'enum':['a','b'],'const':'a'}", "{'enum':['a','b']}"),
            ("{'oneOf':[{'minimum':1},{'minimum':1}]}", "{'minimum':1}"),
            (
                "{'prefixItems':[{'const':1},{'const':2}]}",
                "{'prefixItems':[{'const':2},{'const':1}]}",
            ),
            (
                "{'allOf':[{'properties':{'a':{}}}],'additionalProperties':false}",
                "{'properties':{'a':{}},'additionalProperties':false}",
            ),
            (
                "{'additionalProperties':true,'unevaluatedProperties':false}",
                "{'unevaluatedProperties':false}",
            ),
            (
                "{'$ref':'#/$defs/A','$defs':{'A':{'maximum':1}}}",
                "{'$ref':'#/$defs/A','$defs':{'A':{'maximum':2}}}",
            ),
            (
                "{'$ref':'#/$defs/A','$defs':{'A':{'not':{'items':{'$ref':'#/$defs/A'}}}}}",
                "{'not':{'$ref':'#/$defs/A'},'$defs':{'A':{'items':{'$ref':'#/$defs/A'}}}}",
            ),
            (
                "{'$ref':'#a','$defs':{'A':{'$anchor':'a','maximum':1}}}",
                "{'$ref':'#a','$defs':{'A':{'$anchor':'a','maximum':2}}}",
            ),
        ] {
            assert!(!same(one, other), "{one} and {other}");
        }
    }

    #[test]
    fn a_large_schema_behind_a_long_chain_of_references_is_compared_to_its_last_value() {
        let schema = |keyword: &str, values: &[u32]| {
            let level = |n: u32| format!("'{n}':{{'{keyword}':[{{'$ref':'#/$defs/{}'}}]}},", n + 1);
            let levels = String::from_iter((0..45).map(level));
            format!("{{'$ref':'#/$defs/0','$defs':{{{levels}'45':{{'enum':{values:?}}}}}}}")
        };
        let values = Vec::from_iter(0..30_000);
        let reversed = Vec::from_iter(values.iter().rev().copied());
        assert!(same(&schema("allOf", &values), &schema("anyOf", &reversed)));
        assert!(!same(&schema("allOf", &values), &schema("allOf", &reversed[1..])));
    }

    #[test]
    fn references_that_double_at_each_level_are_compared_unexpanded() {
        let schema = |limit: u32| {
            let level = |n: u32| {
                let next = format!("{{'$ref':'#/$defs/{}'}}", n + 1);
                format!("'{n}':{{'prefixItems':[{next},{next}]}},")
            };
            let levels = String::from_iter((0..40).map(level));
            format!("{{'$ref':'#/$defs/0','$defs':{{{levels}'40':{{'maximum':{limit}}}}}}}")
        };
        assert!(same(&schema(1), &schema(1)) && !same(&schema(1), &schema(2)));
    }
}
