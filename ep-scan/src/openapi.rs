//! Reads OpenAPI 3 and Swagger 2 files. Each operation becomes an action.

use std::collections::HashSet;

use ep_core::consequence::Annotations;
use serde_json::{Map, Value, json};

use crate::discovery::{Action, Discovery, Skipped, stem, to_id};

const METHODS: [&str; 8] = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];
/// The maximum number of JSON nodes to visit in an operation's input or output schemas.
const MAX_SCHEMA_NODES: usize = 2000;
/// The maximum number of `allOf`, `anyOf`, `oneOf` and `items` subschemas to read for one value.
const MAX_ALTERNATIVES: usize = 32;

/// Whether `text` looks like an OpenAPI file. This is a quick test that does not parse it.
pub(crate) fn looks_like_openapi(text: &str) -> bool {
    let has = |key: &str| {
        text.contains(&format!("\"{key}\""))
            || text.lines().any(|line| {
                line.trim_start().strip_prefix(key).is_some_and(|rest| rest.starts_with(':'))
            })
    };
    text.contains("paths") && (has("openapi") || has("swagger"))
}

pub(crate) fn read(file: &str, text: &str) -> Result<Discovery, String> {
    let document: Option<Value> = if file.ends_with(".json") {
        serde_json::from_str(text).ok()
    } else {
        serde_saphyr::from_str(text).ok()
    };
    let document = document.ok_or("it does not parse, or is too deep or too large")?;
    let mut found = Discovery::default();
    let paths = document
        .get("openapi")
        .or(document.get("swagger"))
        .and(document.get("paths"))
        .and_then(Value::as_object);
    let api = name_of(file, &document);
    for (path, item) in paths.into_iter().flatten() {
        let Some(item) = resolve_ref(item, &document) else {
            found
                .skipped
                .push(Skipped::new(file, "a path is a $ref that leads nowhere in this file"));
            let tool = found.tool_for_file(file, &api, "openapi");
            found.add_action(
                &tool,
                &format!("{api}.*"),
                Action { source: to_id(file), ..Action::default() },
            );
            continue;
        };
        for (method, operation) in
            METHODS.into_iter().filter_map(|method| Some((method, item.get(method)?)))
        {
            let words =
                path.split(|each: char| !each.is_alphanumeric()).filter(|word| !word.is_empty());
            let name = operation.get("operationId").and_then(Value::as_str).map_or_else(
                || words.fold(method.to_owned(), |name, word| name + "_" + word),
                str::to_owned,
            );
            let parts =
                [item.get("parameters"), operation.get("parameters"), operation.get("requestBody")];
            let about = ["summary", "description"].map(|key| operation.get(key)?.as_str());
            let definition = json!({
                "name": name,
                "description": Vec::from_iter(about.into_iter().flatten()).join("\n"),
                "inputSchema": fields(&parts, &document),
                "outputSchema": fields(&success_responses(operation), &document),
            });
            let annotations = Annotations {
                http_method: Some(method.to_uppercase()),
                ..Annotations::of_tool(&definition)
            };
            let tool = found.tool_for_file(file, &api, "openapi");
            found.add_action(
                &tool,
                &format!("{api}.{name}"),
                Action { source: to_id(file), annotations, is_gated: false },
            );
        }
    }
    Ok(found)
}

/// Names the API after its file or, if that is just `openapi` or `swagger`, after its title.
fn name_of(file: &str, document: &Value) -> String {
    let name = stem(file).trim_end_matches("openapi").trim_end_matches(['.', '-', '_']);
    let title =
        document.pointer("/info/title").and_then(Value::as_str).unwrap_or("api").to_lowercase();
    match name {
        "" | "swagger" => {
            let words = title.split(|each: char| !each.is_alphanumeric());
            let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
            to_id(&words.join("-"))
        }
        name => to_id(name),
    }
}

/// Follows any `$ref` in `value` within `document`. Returns `None` if it is broken or too long a
/// chain.
fn resolve_ref<'a>(value: &'a Value, document: &'a Value) -> Option<&'a Value> {
    let chain = std::iter::successors(Some(value), |value| {
        document.pointer(value.get("$ref")?.as_str()?.strip_prefix('#')?)
    });
    chain.take(16).find(|value| value.get("$ref").is_none())
}

/// Returns the responses of `operation`, with `None` in place of each that is not a 2xx.
fn success_responses(operation: &Value) -> Vec<Option<&Value>> {
    let responses = operation.get("responses").and_then(Value::as_object).into_iter().flatten();
    responses.map(|(status, response)| status.starts_with('2').then_some(response)).collect()
}

/// Builds a flat schema of every parameter and property under `roots`.
///
/// Each gets its own `allOf` entry, because names can repeat. No `$ref` is followed twice.
fn fields(roots: &[Option<&Value>], document: &Value) -> Value {
    let mut pending = Vec::from_iter(roots.iter().copied().flatten());
    let mut seen = HashSet::new();
    let mut found = Vec::new();
    let mut add_field = |name: &str, about: &Value, schema: &Value| {
        let field = json!({
            "description": about.get("description"),
            "allOf": [inline_schema(schema, document, 0)],
        });
        found.push(json!({ "properties": { name: field } }));
    };
    for _ in 0..MAX_SCHEMA_NODES {
        let Some(part) = pending.pop() else { break };
        let Some(part) = resolve_ref(part, document) else { continue };
        if !seen.insert(std::ptr::from_ref(part)) {
            continue;
        }
        // In Swagger 2, a parameter with no `schema` holds its type itself.
        let schema = part.get("schema").or(part.get("in").and(Some(part)));
        if let Some(name) = part.get("name").and_then(Value::as_str)
            && let Some(schema) = schema
        {
            add_field(name, part, schema);
        }
        for (name, schema) in
            part.get("properties").and_then(Value::as_object).into_iter().flatten()
        {
            add_field(name, schema, schema);
        }
        let members = part
            .as_object()
            .into_iter()
            .flat_map(Map::values)
            .chain(part.as_array().into_iter().flatten());
        pending.extend(members.filter(|inner| inner.is_object() || inner.is_array()));
    }
    json!({ "allOf": found })
}

/// Copies the keywords of `schema` that describe a single value, following `$ref`s. Nested
/// properties are handled by [`fields`].
fn inline_schema(schema: &Value, document: &Value, depth: usize) -> Value {
    let schema = resolve_ref(schema, document).unwrap_or(schema);
    let own = ["const", "default", "enum", "example", "format", "pattern", "type"].into_iter();
    let mut kept =
        Map::from_iter(own.filter_map(|key| Some((key.to_owned(), schema.get(key)?.clone()))));
    let lists =
        ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|key| schema.get(key)?.as_array());
    let parts = lists.flatten().chain(schema.get("items")).take(MAX_ALTERNATIVES);
    if depth < 2 {
        let parts = Vec::from_iter(parts.map(|part| inline_schema(part, document, depth + 1)));
        if !parts.is_empty() {
            kept.insert("anyOf".to_owned(), parts.into());
        }
    }
    Value::Object(kept)
}
