//! Flattens a JSON Schema into a list of fields, so that nesting or a `$ref` cannot hide one.

use std::collections::HashSet;

use serde_json::Value;

/// The limit on the work of reading one schema. Each subschema, choice and byte of text costs 1.
/// The limit is needed because many fields can refer to the same large definition.
const BUDGET: usize = 1 << 20;
/// Keywords whose schemas describe the same field, or its items.
const SAME_FIELD: &str = "additionalItems additionalProperties allOf anyOf contains else items oneOf \
    prefixItems propertyNames then unevaluatedItems";

/// A property at any depth.
#[derive(Default)]
pub(super) struct Field<'a> {
    /// The property's name, or empty for the root schema.
    pub(super) name: &'a str,
    /// The field's descriptions.
    pub(super) prose: String,
    /// The field's titles, formats, patterns, defaults and examples.
    pub(super) hints: String,
    /// The strings that `enum` and `const` allow.
    pub(super) choices: Vec<&'a str>,
    /// Whether the field can hold free text, beyond its `choices`.
    pub(super) is_free_text: bool,
    /// Whether the field is an object with known properties, which are fields of their own.
    pub(super) is_a_group: bool,
    /// Whether the field can be a boolean.
    pub(super) is_flag: bool,
    /// Whether part of the field was not read, because a `$ref` does not resolve within the schema
    /// or the budget ran out.
    pub(super) is_incomplete: bool,
}

/// Lists the root schema, and every property in it at any depth.
pub(super) fn fields(root: &Value) -> Vec<Field<'_>> {
    let mut budget = BUDGET;
    let whole = Field { is_free_text: false, ..Field::read("", root, root, &mut budget) };
    let mut found = vec![whole];
    let mut pending = vec![root];
    while let Some(subschema) = pending.pop() {
        for keyword in ["properties", "patternProperties"] {
            let properties =
                subschema.get(keyword).and_then(Value::as_object).into_iter().flatten();
            found.extend(
                properties.map(|(name, schema)| Field::read(name, schema, root, &mut budget)),
            );
        }
        for (keyword, inner) in subschema.as_object().into_iter().flatten() {
            match inner.as_object() {
                Some(properties) if keyword == "properties" => pending.extend(properties.values()),
                _ => pending.push(inner),
            }
        }
        pending.extend(subschema.as_array().into_iter().flatten());
    }
    found
}

impl<'a> Field<'a> {
    fn read(name: &'a str, schema: &'a Value, root: &'a Value, budget: &mut usize) -> Self {
        let mut field = Self { name, is_free_text: *schema == true, ..Self::default() };
        let mut pending = vec![schema];
        let mut seen = HashSet::new();
        while let Some(subschema) = pending.pop() {
            if *budget == 0 {
                return Self { is_incomplete: true, ..field };
            }
            if !seen.insert(std::ptr::from_ref(subschema)) {
                continue;
            }
            let pending_before = pending.len();
            let size = field.size();
            pending.extend(subschema.as_array().into_iter().flatten());
            let inner = SAME_FIELD.split_whitespace().filter_map(|keyword| subschema.get(keyword));
            pending.extend(inner.filter(|inner| !inner.is_boolean()));
            if let Some(reference) = subschema.get("$ref").and_then(Value::as_str) {
                let target = reference.strip_prefix('#').and_then(|path| root.pointer(path));
                field.is_incomplete |= target.is_none();
                pending.extend(target);
            }
            if subschema.is_object() {
                field.add(subschema, pending.len() == pending_before);
            }
            *budget =
                budget.saturating_sub(1 + pending.len() - pending_before + field.size() - size);
        }
        field
    }

    fn size(&self) -> usize {
        self.prose.len() + self.hints.len() + self.choices.len()
    }

    /// Adds one subschema to the field. `is_leaf` is whether it refers to no further subschemas. A
    /// leaf with no `type` can hold free text.
    fn add(&mut self, subschema: &'a Value, is_leaf: bool) {
        let texts = |keywords: &'static str| {
            let values = keywords.split(' ').filter_map(|keyword| subschema.get(keyword));
            let items = |value: &'a Value| match value {
                Value::Array(items) => items.as_slice(),
                one => std::slice::from_ref(one),
            };
            values.flat_map(items).filter_map(Value::as_str)
        };
        self.prose.extend(texts("description").flat_map(|text| [text, "\n"]));
        // Pydantic gives each field its own name as a title, which says nothing more.
        let title =
            texts("title").filter(|it| !it.replace(' ', "_").eq_ignore_ascii_case(self.name));
        let hints = title.chain(texts("format pattern contentMediaType default example examples"));
        self.hints.extend(hints.flat_map(|text| [text, "\n"]));
        self.choices.extend(texts("enum const"));
        let is_bounded = subschema.get("enum").or(subschema.get("const")).is_some();
        let is_scalar = |kind| matches!(kind, "boolean" | "integer" | "null" | "number");
        let has_no_type = texts("type").next().is_none();
        self.is_free_text |=
            !is_bounded && is_leaf && (has_no_type || !texts("type").all(is_scalar));
        let properties = subschema.get("properties").and_then(Value::as_object);
        self.is_a_group |= properties.is_some_and(|properties| !properties.is_empty())
            || subschema.get("additionalProperties") == Some(&Value::Bool(false));
        self.is_flag |= texts("type").any(|kind| kind == "boolean");
    }
}
