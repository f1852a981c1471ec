//! Derives a tool's input schema from a Rust type, in a simple form that every client reads.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

/// The schema of a tool's arguments: that of a type, with adjustments.
pub(crate) struct Schema {
    generate: fn() -> Value,
    /// Members of the type that the tool does not take.
    pub(crate) hidden: &'static [&'static str],
    /// Member names, each with the JSON type to declare for it. This is for members whose Rust type
    /// accepts any JSON.
    types: &'static [(&'static str, &'static str)],
    /// The name of an array member, and the schema to declare for its items.
    array_items: Option<(&'static str, Box<Self>)>,
}

impl Schema {
    pub(crate) fn of<A: JsonSchema>() -> Self {
        let generate = || {
            let settings =
                SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
            settings.into_generator().into_root_schema_for::<A>().to_value()
        };
        Self { generate, hidden: &[], types: &[], array_items: None }
    }

    pub(crate) fn without(self, hidden: &'static [&'static str]) -> Self {
        Self { hidden, ..self }
    }

    pub(crate) fn with_types(self, types: &'static [(&'static str, &'static str)]) -> Self {
        Self { types, ..self }
    }

    pub(crate) fn with_items(self, member: &'static str, items: Self) -> Self {
        Self { array_items: Some((member, items.into())), ..self }
    }

    pub(crate) fn to_json(&self) -> Map<String, Value> {
        let mut root = simplify((self.generate)());
        root.retain(|keyword, _| !["$schema", "description", "title"].contains(&keyword.as_str()));
        if let Value::Object(members) = root.entry("properties").or_insert(json!({})) {
            members.retain(|name, _| !self.hidden.contains(&name.as_str()));
            let mut set = |name: &str, keyword: &str, value: Value| {
                if let Some(Value::Object(member)) = members.get_mut(name) {
                    member.insert(keyword.to_owned(), value);
                }
            };
            for (name, kind) in self.types {
                set(name, "type", json!(kind));
            }
            if let Some((name, items)) = &self.array_items {
                set(name, "items", items.to_json().into());
            }
        }
        root
    }
}

/// Simplifies a schema, recursively. It removes `format` and the `null` alternative of optional
/// members, and merges a choice between string constants into one `enum`.
fn simplify(schema: Value) -> Map<String, Value> {
    let Value::Object(mut schema) = schema else { return Map::new() };
    schema.retain(|keyword, value| !value.is_null() && keyword != "format");
    let choices = ["anyOf", "oneOf"].into_iter().filter_map(|keyword| schema.remove(keyword));
    let choices =
        Vec::from_iter(choices.filter_map(|choices| choices.as_array().cloned()).flatten());
    let choices = Vec::from_iter(
        choices
            .into_iter()
            .filter(|choice| choice.get("type") != Some(&json!("null")))
            .map(simplify),
    );
    let constants = |choice: &Map<String, Value>| match choice.get("const") {
        Some(constant) => Some(vec![constant.clone()]),
        None => choice.get("enum")?.as_array().cloned(),
    };
    let merged =
        match (choices.as_slice(), choices.iter().map(constants).collect::<Option<Vec<_>>>()) {
            ([], _) => Map::new(),
            ([only], _) => only.clone(),
            (_, Some(constants)) => Map::from_iter([
                ("type".into(), json!("string")),
                ("enum".into(), json!(constants.concat())),
            ]),
            (_, None) => Map::from_iter([("anyOf".into(), json!(choices))]),
        };
    for (keyword, value) in merged {
        schema.entry(keyword).or_insert(value);
    }
    for (keyword, value) in &mut schema {
        match (keyword.as_str(), &mut *value) {
            ("enum", Value::Array(constants)) => constants.retain(|constant| !constant.is_null()),
            ("type", Value::Array(kinds)) => {
                kinds.retain(|kind| kind != "null");
                if let [only] = kinds.as_slice() {
                    *value = only.clone();
                }
            }
            ("properties", Value::Object(members)) => {
                members.values_mut().for_each(|member| *member = simplify(member.take()).into())
            }
            ("items", items) => *items = simplify(items.take()).into(),
            _ => {}
        }
    }
    schema
}
