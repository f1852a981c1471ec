//! What a tool's own definition gives away.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::classify::Words;

/// What an input that is run is called.
const PROGRAMS: &str = "argv cmd command script shell sql stmt";
/// What one may be called. Its description or the tool's settles it.
const PERHAPS_PROGRAMS: &str = "code expr expression filter function input pipeline program q query queries source statement text where";
/// Those of them that keep a tool from being a read.
const DOUBTFUL: &str = "code expr expression method pipeline program source statement where";
const LANGUAGES: &str = "bash cql cypher gql graphql java_script javascript kql power_shell powershell python shell sparql sql";

/// Evidence about an action, from its definition.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Annotations {
    /// As its MCP server says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub destructive_hint: Option<bool>,
    /// The same. It lowers nothing unless the operator trusts that server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read_only_hint: Option<bool>,
    /// Its method, if it is an HTTP operation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub http_method: Option<String>,
    /// An input that takes SQL or code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code_input: Option<String>,
    /// One that may.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub query_input: Option<String>,
}

impl Annotations {
    /// Reads a tool as MCP lists it: `name`, `description`, `inputSchema` and `annotations`.
    pub fn of_tool(tool: &Value) -> Self {
        let (name, about) = (words(tool, "name"), words(tool, "description"));
        let runs =
            name.find(LANGUAGES).or(about.find(LANGUAGES)).or(about.find("execute")).is_some();
        let is_a_search = name.find("search find").is_some();
        let (mut code_input, mut query_input) = (None, None);
        each_free_input(tool.get("inputSchema").unwrap_or(&Value::Null), &mut |input, schema| {
            let (called, says) = (Words::of(input), words(schema, "description"));
            let (is_called, says_so) =
                (|list| called.find(list).is_some(), says.find(LANGUAGES).is_some());
            let is_only_a_name = is_called("id name path type");
            if !is_only_a_name
                && (is_called(PROGRAMS)
                    || is_called(LANGUAGES)
                    || is_called(PERHAPS_PROGRAMS) && (runs || says_so))
            {
                code_input.get_or_insert_with(|| format!("{input:.100}"));
            } else if says_so
                || input.to_lowercase().contains("sql")
                || !is_only_a_name && (runs || is_called(DOUBTFUL))
                || !is_a_search && is_called("q query queries")
            {
                query_input.get_or_insert_with(|| format!("{input:.100}"));
            }
        });
        let hint = |name| tool.get("annotations")?.get(name)?.as_bool();
        Self {
            destructive_hint: hint("destructiveHint"),
            read_only_hint: hint("readOnlyHint"),
            http_method: None,
            query_input: query_input.filter(|_| code_input.is_none()),
            code_input,
        }
    }

    /// The worse of the two, for an action that is defined twice.
    #[must_use]
    pub fn joined(self, other: Self) -> Self {
        let is_harmless = |method: &Option<String>| {
            method.as_deref().is_none_or(|method| ["GET", "HEAD"].contains(&method))
        };
        let takes_theirs =
            is_harmless(&self.http_method) || other.http_method.as_deref() == Some("DELETE");
        Self {
            destructive_hint: self.destructive_hint.max(other.destructive_hint),
            read_only_hint: match (self.read_only_hint, other.read_only_hint) {
                (Some(false), _) | (_, Some(false)) => Some(false),
                (ours, theirs) => ours.min(theirs),
            },
            http_method: if takes_theirs {
                other.http_method.or(self.http_method)
            } else {
                self.http_method
            },
            code_input: self.code_input.or(other.code_input),
            query_input: self.query_input.or(other.query_input),
        }
    }
}

/// It looks through the whole schema, so that no `$ref` or `anyOf` hides an input.
fn each_free_input(schema: &Value, visit: &mut impl FnMut(&str, &Value)) {
    for (name, input) in schema.get("properties").and_then(Value::as_object).into_iter().flatten() {
        let kind = input.get("type").and_then(Value::as_str);
        let is_bounded = input.get("enum").or(input.get("const")).is_some()
            || matches!(kind, Some("boolean" | "integer" | "number"));
        if !is_bounded {
            visit(name, input);
        }
    }
    let members = schema.as_object().into_iter().flat_map(|members| members.values());
    for part in members.chain(schema.as_array().into_iter().flatten()) {
        each_free_input(part, visit);
    }
}

fn words(of: &Value, member: &str) -> Words {
    Words::of(of.get(member).and_then(Value::as_str).unwrap_or_default())
}
