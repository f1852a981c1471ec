//! A type's JSON Schema, in the plain form that every client and model reads.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

pub(crate) struct Schema {
    generate: fn() -> Value,
    /// Members of the type that the tool does not take.
    pub(crate) hidden: &'static [&'static str],
    /// The JSON type to give for each member that takes any value.
    types: &'static [(&'static str, &'static str)],
    /// A member that is a list, and the schema of its items.
    list: Option<(&'static str, Box<Self>)>,
}

impl Schema {
    pub(crate) fn of<A: JsonSchema>() -> Self {
        let generate = || {
            let settings =
                SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
            settings.into_generator().into_root_schema_for::<A>().to_value()
        };
        Self { generate, hidden: &[], types: &[], list: None }
    }

    pub(crate) fn hiding(self, hidden: &'static [&'static str]) -> Self {
        Self { hidden, ..self }
    }

    pub(crate) fn typing(self, types: &'static [(&'static str, &'static str)]) -> Self {
        Self { types, ..self }
    }

    pub(crate) fn listing(self, member: &'static str, items: Self) -> Self {
        Self { list: Some((member, items.into())), ..self }
    }

    pub(crate) fn to_json(&self) -> Map<String, Value> {
        let mut whole = plain((self.generate)());
        whole.retain(|keyword, _| !["$schema", "description", "title"].contains(&keyword.as_str()));
        if let Value::Object(members) = whole.entry("properties").or_insert(json!({})) {
            members.retain(|name, _| !self.hidden.contains(&name.as_str()));
            let types = self.types.iter().map(|(name, kind)| (*name, "type", json!(kind)));
            let items =
                self.list.iter().map(|(name, items)| (*name, "items", items.to_json().into()));
            for (name, keyword, value) in types.chain(items) {
                if let Some(Value::Object(member)) = members.get_mut(name) {
                    member.insert(keyword.to_owned(), value);
                }
            }
        }
        whole
    }
}

/// With no `null` for what may be left out, and with a choice of words as one `enum`.
fn plain(schema: Value) -> Map<String, Value> {
    let Value::Object(mut schema) = schema else { return Map::new() };
    schema.retain(|keyword, value| !value.is_null() && keyword != "format");
    let choices = ["anyOf", "oneOf"].into_iter().filter_map(|keyword| schema.remove(keyword));
    let choices =
        Vec::from_iter(choices.filter_map(|choices| choices.as_array().cloned()).flatten());
    let choices = Vec::from_iter(
        choices.into_iter().filter(|choice| choice.get("type") != Some(&json!("null"))).map(plain),
    );
    let words = |choice: &Map<String, Value>| match choice.get("const") {
        Some(word) => Some(vec![word.clone()]),
        None => choice.get("enum")?.as_array().cloned(),
    };
    let merged = match (choices.as_slice(), choices.iter().map(words).collect::<Option<Vec<_>>>()) {
        ([], _) => Map::new(),
        ([only], _) => only.clone(),
        (_, Some(words)) => Map::from_iter([
            ("type".into(), json!("string")),
            ("enum".into(), json!(words.concat())),
        ]),
        (_, None) => Map::from_iter([("anyOf".into(), json!(choices))]),
    };
    for (keyword, value) in merged {
        schema.entry(keyword).or_insert(value);
    }
    for (keyword, value) in &mut schema {
        match (keyword.as_str(), &mut *value) {
            ("enum", Value::Array(words)) => words.retain(|word| !word.is_null()),
            ("type", Value::Array(kinds)) => {
                kinds.retain(|kind| kind != "null");
                if let [only] = kinds.as_slice() {
                    *value = only.clone();
                }
            }
            ("properties", Value::Object(members)) => {
                members.values_mut().for_each(|member| *member = plain(member.take()).into())
            }
            ("items", items) => *items = plain(items.take()).into(),
            _ => {}
        }
    }
    schema
}
