//! Annotations: what a tool's own definition reveals about an action.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::definition::{RiskEvidence, ToolDefinition};
use super::keywords::WordList;
use super::prose::first_sentence;
use super::schema::fields;

/// Names of inputs that hold code to run.
const CODE_INPUTS: &str = "argv cmd command js script shell sql stmt";
/// Names of inputs that may hold code. The description of the input or the tool decides.
const POSSIBLE_CODE_INPUTS: &str = "code expr expression filter function input pipeline program q query queries snippet source statement text where";
/// Names of inputs that are enough, with no other sign, to doubt that a tool only reads.
const SUSPECT_INPUTS: &str = "args arguments cli code expr expression flags formula method pipeline program source statement where";
pub(super) const LANGUAGES: &str = "aql bash cql cypher ddl dml gql graphql gremlin java_script javascript lua n1ql plsql power_shell powershell python shell sparql sql tsql";
/// Names of databases. A query to one of these can usually change it too.
pub(super) const DATABASES: &str = "athena big_query bigquery cassandra clickhouse database db duckdb kusto mongo mongodb mssql my_sql mysql neo4j oracle postgres postgresql presto redis redshift snowflake sqlite trino warehouse";
/// Names that contain a word such as `code`, but are only labels.
const LABELS: &str = "airport_code area_code country_code currency_code data_source error_code language_code payment_method postal_code region_code shipping_method state_code status_code zip_code";
/// Final words of inputs that identify something, as in `script_version`.
const IDENTIFIERS: &str = "branch cursor date gid iid key number offset slug token uuid version";
/// Words with which an input `query` is described as text to look for.
const SEARCH_WORDS: &str = "keyword natural_language question search";
/// Query languages that cannot change anything.
const FILTER_LANGUAGES: &str =
    "jmes_path jql json_path log_ql logql lucene o_data odata prom_ql promql trace_ql xpath";
/// Kinds of data whose query languages only filter.
const TELEMETRY: &str = "log metric span timeseries trace";
/// Words that make an input such as `user_code` a program.
const CODE_KINDS: &str = "custom inline raw setup source test user";
/// Words with which an input is described as something to run, whatever else is said of it.
const RUN_WORDS: &str = "clause evaluate evaluated execute executed raw run statement";
/// Words which say that a tool runs what it is given.
const RUNNERS: &str = "cli command_line eval evaluate exec execute ssh";
/// Words which show that an input `code` is a label.
const CODE_SYSTEMS: &str = "airport country coupon currency discount iata icao iso postal";
/// Word pairs that mark an example of SQL.
const STATEMENTS: &str = "delete_from drop_table insert_into select_from";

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
            description: ["/description", "/title", "/annotations/title"].map(text).join("\n"),
            inputs: schema("inputSchema"),
            outputs: schema("outputSchema"),
        }
        .with_inputs_documented();
        let hint = |name| tool.get("annotations")?.get(name)?.as_bool();
        let claims_to_read = hint("readOnlyHint") == Some(true);
        let described_as_read = definition.described_as_read(claims_to_read);
        let is_consistent = claims_to_read && described_as_read == Some(true);
        let found = Self {
            destructive_hint: hint("destructiveHint"),
            read_only_hint: hint("readOnlyHint"),
            described_as_read,
            evidence: definition.evidence(),
            doubt: definition.doubt(is_consistent),
            ..Self::default()
        };
        found.with_code_inputs(&definition)
    }

    /// Records the first input that takes SQL or code or, failing that, the first that may.
    fn with_code_inputs(
        mut self,
        ToolDefinition { name, description, inputs, .. }: &ToolDefinition<'_>,
    ) -> Self {
        // A long description mentions other tools and commands, so its start counts for more.
        let summary = WordList::of(first_sentence(description));
        let description = WordList::of(description);
        let may_only_search = !description.has("arbitrary_query raw_query")
            && !name.has(DATABASES)
            && !description.has(DATABASES);
        let is_a_search = may_only_search && name.has("search find");
        // In a search, CQL is Confluence's keyword language, and not Cassandra's.
        let languages = if is_a_search { &LANGUAGES.replace(" cql", "") } else { LANGUAGES };
        let names_code = |words: &WordList| words.has(languages) || words.has(STATEMENTS);
        let runs_code = names_code(name) || names_code(&summary) || summary.has(RUNNERS);
        // "List MySQL databases" names a language, and takes no code.
        let takes_code = summary.has(RUNNERS) || runs_code && self.read_only_hint != Some(true);
        let may_run_code = names_code(&description) || description.has(RUNNERS);
        // The server's hint settles an input such as `query`, unless there is a database behind it.
        let is_vouched_for = self.read_only_hint == Some(true) && may_only_search;
        for input in inputs.iter().filter(|input| input.is_free_text) {
            let input_name = WordList::of(input.name);
            // `mysql_id` names a language, and is still only an id.
            if input_name.last().has("id uuid") {
                continue;
            }
            let about = WordList::of(&format!("{} {}", input.prose, input.hints));
            // An input that chooses a language, as in a search for examples, holds no code itself.
            let mentions_code = names_code(&about) && !input_name.has("language tag");
            let only_filters = about.has(FILTER_LANGUAGES) || summary.has(FILTER_LANGUAGES);
            let is_a_search_term = may_only_search && only_filters
                || !about.has(RUN_WORDS)
                    && (is_a_search
                        || may_only_search && (summary.has("search") || summary.has(TELEMETRY))
                        || may_only_search
                            && !name.has("query")
                            && (input.name == "q"
                                || input_name.has("search")
                                || about.has(SEARCH_WORDS)));
            let is_only_a_name = input_name.has("id name path type")
                || input_name.last().has(IDENTIFIERS)
                || input_name.has(LABELS)
                || input.name == "code" && about.has(CODE_SYSTEMS);
            let may_be_code = !is_only_a_name && input_name.has(POSSIBLE_CODE_INPUTS);
            // As in `city_code`.
            let is_a_label = input_name.last().has("code")
                && input_name.words().count() > 1
                && !input_name.has(CODE_KINDS);
            let is_suspect = input_name.last().has(SUSPECT_INPUTS) && !only_filters && !is_a_label
                || input_name.has("options opts") && (input.prose.is_empty() || about.has("flag"))
                || may_be_code && may_run_code && !is_a_search
                || !is_a_search_term && input_name.has("q query queries");
            if !is_only_a_name && (input_name.has(CODE_INPUTS) || input_name.has(languages))
                || may_be_code && (runs_code || mentions_code)
            {
                self.code_input.get_or_insert_with(|| format!("{:.100}", input.name));
            } else if mentions_code
                || input.name.to_lowercase().contains("sql")
                || !input.is_a_group
                    && !is_only_a_name
                    && (takes_code || is_suspect && !is_vouched_for)
            {
                self.query_input.get_or_insert_with(|| format!("{:.100}", input.name));
            }
        }
        if self.code_input.is_some() {
            self.query_input = None;
        }
        // The inputs may be unknown, because the schema omits them or the scan missed them.
        if inputs.iter().all(|input| input.name.is_empty())
            && (runs_code || names_code(&description) || description.has("run_a_query"))
        {
            self.doubt
                .get_or_insert("it may run SQL or code, and its inputs are not known".to_owned());
        }
        self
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
