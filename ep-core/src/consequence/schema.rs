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
    pub(super) is_free: bool,
    /// Whether the field can be a boolean.
    pub(super) is_flag: bool,
    /// Whether part of the field was not read, because a `$ref` does not resolve within the schema
    /// or the budget ran out.
    pub(super) is_unread: bool,
}

pub(super) fn fields(root: &Value) -> Vec<Field<'_>> {
    let mut budget = BUDGET;
    let whole = Field { is_free: false, ..Field::read("", root, root, &mut budget) };
    let (mut found, mut to_see) = (vec![whole], vec![root]);
    while let Some(part) = to_see.pop() {
        for keyword in ["properties", "patternProperties"] {
            let properties = part.get(keyword).and_then(Value::as_object).into_iter().flatten();
            found.extend(
                properties.map(|(name, schema)| Field::read(name, schema, root, &mut budget)),
            );
        }
        for (keyword, inner) in part.as_object().into_iter().flatten() {
            match inner.as_object().filter(|_| keyword == "properties") {
                Some(properties) => to_see.extend(properties.values()),
                None => to_see.push(inner),
            }
        }
        to_see.extend(part.as_array().into_iter().flatten());
    }
    found
}

impl<'a> Field<'a> {
    fn read(name: &'a str, schema: &'a Value, root: &'a Value, budget: &mut usize) -> Self {
        let mut field = Self { name, is_free: *schema == true, ..Self::default() };
        let (mut to_see, mut seen) = (vec![schema], HashSet::new());
        while let Some(part) = to_see.pop() {
            if *budget == 0 {
                return Self { is_unread: true, ..field };
            }
            if !seen.insert(std::ptr::from_ref(part)) {
                continue;
            }
            let (before, size) = (to_see.len(), field.size());
            to_see.extend(part.as_array().into_iter().flatten());
            let inner = SAME_FIELD.split_whitespace().filter_map(|keyword| part.get(keyword));
            to_see.extend(inner.filter(|inner| !inner.is_boolean()));
            if let Some(reference) = part.get("$ref").and_then(Value::as_str) {
                let target = reference.strip_prefix('#').and_then(|path| root.pointer(path));
                field.is_unread |= target.is_none();
                to_see.extend(target);
            }
            if part.is_object() {
                field.add(part, to_see.len() == before);
            }
            *budget = budget.saturating_sub(1 + to_see.len() - before + field.size() - size);
        }
        field
    }

    fn size(&self) -> usize {
        self.prose.len() + self.hints.len() + self.choices.len()
    }

    /// Adds one subschema to the field. `is_leaf` is whether it refers to no further subschemas. A
    /// leaf with no `type` can hold free text.
    fn add(&mut self, part: &'a Value, stands_alone: bool) {
        let texts = |keywords: &'static str| {
            let values = keywords.split(' ').filter_map(|keyword| part.get(keyword));
            let items = |value: &'a Value| match value {
                Value::Array(items) => items.as_slice(),
                one => std::slice::from_ref(one),
            };
            values.flat_map(items).filter_map(Value::as_str)
        };
        self.prose.extend(texts("description").flat_map(|text| [text, "\n"]));
        let hints = texts("title format pattern contentMediaType default example examples");
        self.hints.extend(hints.flat_map(|text| [text, "\n"]));
        self.choices.extend(texts("enum const"));
        let is_bounded = part.get("enum").or(part.get("const")).is_some();
        let is_scalar = |kind| matches!(kind, "boolean" | "integer" | "null" | "number");
        let has_no_type = texts("type").next().is_none();
        self.is_free |=
            !is_bounded && stands_alone && (has_no_type || !texts("type").all(is_scalar));
        self.is_flag |= texts("type").any(|kind| kind == "boolean");
    }
}
