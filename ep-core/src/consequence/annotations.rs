//! Annotations: what a tool's own definition reveals about an action.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::code::{CodeSigns, Holds};
use super::definition::{RiskEvidence, ToolDefinition};
use super::keywords::WordList;
use super::schema::fields;
use super::sentences::without_product;

/// Evidence about an action, from its definition.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Annotations {
    /// The `destructiveHint` that the MCP server gives.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub destructive_hint: Option<bool>,
    /// The `readOnlyHint` that the MCP server gives. It lowers a classification only if the
    /// operator trusts that server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read_only_hint: Option<bool>,
    /// Whether the description starts with a verb that reads. It is `false` if it starts with the
    /// name's first word instead, which is then probably another verb.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub described_as_read: Option<bool>,
    /// The HTTP method, if the action is an HTTP operation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub http_method: Option<String>,
    /// The name of an input that takes SQL or code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code_input: Option<String>,
    /// The name of an input that may take SQL or code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub query_input: Option<String>,
    /// The most severe consequence that the description and schemas show.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<RiskEvidence>,
    /// A reason to doubt that the action only reads, whatever its name says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doubt: Option<String>,
}

impl Annotations {
    /// Reads a tool as MCP lists it: its name, description and titles, both its schemas, and `annotations`.
    pub fn of_tool(tool: &Value) -> Self {
        let text = |pointer| tool.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
        let schema = |name| fields(tool.get(name).unwrap_or(&Value::Null));
        let definition = ToolDefinition {
            name: WordList::of(text("/name")),
            description: ["/description", "/title", "/annotations/title"]
                .map(text)
                .map(without_product)
                .join("\n"),
            inputs: schema("inputSchema"),
            outputs: schema("outputSchema"),
        }
        .with_inputs_documented();
        let hint = |name| tool.get("annotations")?.get(name)?.as_bool();
        let claims_to_read = hint("readOnlyHint") == Some(true);
        let described_as_read = definition.described_as_read(claims_to_read);
        let code = CodeSigns::of(&definition, claims_to_read);
        let code_input = code.first_input(Holds::Code);
        Self {
            destructive_hint: hint("destructiveHint"),
            read_only_hint: hint("readOnlyHint"),
            described_as_read,
            http_method: None,
            query_input: code.first_input(Holds::MaybeCode).filter(|_| code_input.is_none()),
            code_input,
            evidence: definition.evidence(),
            doubt: definition
                .doubt(described_as_read == Some(true), claims_to_read)
                .or_else(|| code.doubt()),
        }
    }

    /// Merges the annotations of an action that is defined twice, keeping the more dangerous value
    /// of each.
    #[must_use]
    pub fn merge(self, other: Self) -> Self {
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
            described_as_read: match (self.described_as_read, other.described_as_read) {
                (Some(ours), Some(theirs)) => Some(ours && theirs),
                (ours, theirs) => ours.or(theirs),
            },
            http_method: if takes_theirs {
                other.http_method.or(self.http_method)
            } else {
                self.http_method
            },
            code_input: self.code_input.or(other.code_input),
            query_input: self.query_input.or(other.query_input),
            evidence: self.evidence.into_iter().chain(other.evidence).reduce(RiskEvidence::worse),
            doubt: self.doubt.or(other.doubt),
        }
    }
}
