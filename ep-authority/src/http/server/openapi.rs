//! The OpenAPI document, generated from the table of operations.

#[allow(clippy::wildcard_imports, reason = "the table names every type of the module")]
use ep_core::api::*;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema as _, Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

type SchemaOf = fn(&mut SchemaGenerator) -> Schema;

pub(super) fn document() -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut generator = settings.into_generator();
    let mut paths = Map::new();
    macro_rules! schemas {
        ($($request:ident => $reply:ty, $columns:tt;)+) => {
            &[$(($request::ROUTE, $request::json_schema, SchemaGenerator::subschema_for::<<$request as Operation>::Reply>)),+]
        };
    }
    const OPERATIONS: &[(Route, SchemaOf, SchemaOf)] = ep_core::operations!(schemas);
    for (route, request, reply) in OPERATIONS {
        let operation = describe(route, request(&mut generator), reply(&mut generator));
        if let Value::Object(methods) = paths.entry(route.path).or_insert(json!({})) {
            methods.insert(route.method.to_lowercase(), operation);
        }
    }
    let problem = json!({
        "type": "object",
        "required": ["code", "detail", "status"],
        "properties": {
            "code": { "type": "string", "description": "A stable name for the cause." },
            "detail": { "type": "string", "description": "The cause in words, and what to do." },
            "field": { "type": "string", "description": "The member at fault, if it is one." },
            "status": { "type": "integer" },
        },
    });
    json!({
        "openapi": "3.1.0",
        "info": { "title": "ep", "version": env!("CARGO_PKG_VERSION") },
        "paths": paths,
        "components": {
            "schemas": generator.take_definitions(true),
            "responses": { "Problem": { "description": "A refusal or an error.", "content": { "application/problem+json": { "schema": problem } } } },
            "securitySchemes": { "key": { "type": "http", "scheme": "bearer" } },
        },
    })
}

/// The OpenAPI operation object of a route. Members that the path gives are moved out of the body's
/// schema.
fn describe(route: &Route, request: Schema, reply: Schema) -> Value {
    let Value::Object(mut body) = request.to_value() else { return Value::Null };
    let description = body.remove("description").unwrap_or_default();
    let mut parameters = Vec::new();
    for name in route.parameters() {
        let schema = body
            .get_mut("properties")
            .and_then(Value::as_object_mut)
            .and_then(|members| members.remove(name));
        if let Some(Value::Array(required)) = body.get_mut("required") {
            required.retain(|member| member != name);
        }
        parameters.push(json!({ "name": name, "in": "path", "required": true, "schema": schema }));
    }
    if let (Some(Value::Object(members)), "GET") = (body.get("properties"), route.method) {
        parameters.extend(
            members
                .iter()
                .map(|(name, schema)| json!({ "name": name, "in": "query", "schema": schema })),
        );
    }
    let security = match route.access {
        Access::Open => json!([]),
        Access::Lookup | Access::Keyed => json!([{ "key": [] }]),
        Access::Needs(permission) => json!([{ "key": [permission] }]),
    };
    let success =
        json!({ "description": "Done.", "content": { "application/json": { "schema": reply } } });
    let mut operation = json!({
        "operationId": route.name,
        "description": description,
        "parameters": parameters,
        "security": security,
        "responses": { route.status.to_string(): success, "default": { "$ref": "#/components/responses/Problem" } },
    });
    if let (Value::Object(operation), "POST") = (&mut operation, route.method) {
        operation.insert(
            "requestBody".to_owned(),
            json!({ "content": { "application/json": { "schema": body } } }),
        );
    }
    operation
}
