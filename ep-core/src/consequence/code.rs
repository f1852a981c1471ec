//! Finds the inputs of a tool that take SQL or code.

use super::definition::ToolDefinition;
use super::keywords::WordList;
use super::languages::spaced;
use super::prose::summary;
use super::schema::Field;
use super::sentences::first_sentence;

/// Names of inputs that hold code to run.
const CODE_INPUTS: &str = "argv cmd command eval evaluate js script shell sql stmt";
/// Names of inputs that may hold code. The description of the input or the tool decides.
const POSSIBLE_CODE_INPUTS: &str = "code expr expression filter function input pipeline program q query queries snippet source statement text where";
/// Names of inputs that are enough, with no other sign, to doubt that a tool only reads.
const SUSPECT_INPUTS: &str = "args arguments cli code expr expression flags formula method pipeline program source statement where";
pub(super) const LANGUAGES: &str = "aql bash cql cypher ddl dml gql graphql gremlin java_script javascript \
    lua n1ql plsql power_shell powershell python shell sparql spl sql tsql";
/// Names of databases. A query to one of these can usually change it too.
pub(super) const DATABASES: &str = "athena big_query bigquery cassandra clickhouse database db duckdb kusto mongo mongodb mssql my_sql mysql neo4j oracle postgres postgresql presto redis redshift snowflake sqlite trino warehouse";
/// Names that contain a word such as `code`, but are only labels.
const LABELS: &str = "airport_code area_code country_code currency_code data_source error_code language_code payment_method postal_code region_code shipping_method state_code status_code zip_code";
/// Final words of inputs that identify something, as in `script_version`.
const IDENTIFIERS: &str = "branch cursor date gid iid key number offset slug token uuid version";
/// Words with which an input `query` is described as text to look for.
const SEARCH_WORDS: &str = "keyword natural_language question search";
/// Query languages that cannot change anything.
const FILTER_LANGUAGES: &str = "jmes_path jql json_path log_ql logql logs_insight lucene nrql \
    o_data odata prom_ql promql soql sosl trace_ql xpath";
/// Kinds of data whose query languages only filter.
const TELEMETRY: &str = "log metric span timeseries trace";
/// Words that make an input such as `user_code` a program.
const CODE_KINDS: &str = "custom inline raw setup source test user";
/// Words with which an input is described as something to run, whatever else is said of it.
const RUN_WORDS: &str = "clause evaluate evaluated execute executed raw run statement";
/// Words which say that a tool runs what it is given.
const RUNNERS: &str = "cli command_line eval evaluate exec execute numpy ssh sympy";
/// Words which show that an input `code` is a label.
const CODE_SYSTEMS: &str = "airport country coupon currency discount iata icao iso postal";
/// Word pairs that mark an example of SQL.
const STATEMENTS: &str = "any_statement delete_from drop_table insert_into select_from";
/// Programs whose options can write a file or run a command.
const PROGRAMS: &str = "awk curl git grep ls rg ripgrep sed";
/// The most words before "query" in an opening such as "Execute an instant PromQL query".
const LONGEST_OPENING: usize = 7;

/// What an input holds, if it is more than data.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holds {
    Code,
    MaybeCode,
}

/// Whether a description starts by saying that the tool runs a query in a language that cannot
/// write, as "Execute a PromQL query" does.
pub(super) fn runs_a_filter(description: &str) -> bool {
    let sentence = WordList::of(first_sentence(description));
    let object = sentence.words().take_while(|word| !matches!(*word, "queries" | "query"));
    let object = Vec::from_iter(object.take(LONGEST_OPENING + 1));
    summary(description).first().has("execute run")
        && sentence.has("query")
        && object.len() <= LONGEST_OPENING
        && WordList::of(&object.join(" ")).has(FILTER_LANGUAGES)
        && !sentence.has(LANGUAGES)
}

/// What a tool's name, description and hint say about the code that it may run.
pub(super) struct CodeSigns<'d> {
    name: &'d WordList,
    inputs: &'d [Field<'d>],
    /// The first sentence. It counts for more, since a long description mentions other tools.
    summary: WordList,
    claims_to_read: bool,
    /// Whether there may be a database behind the tool.
    has_database: bool,
    mention: Mention,
}

/// Where a tool mentions code, from the weakest sign to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mention {
    Nowhere,
    /// A later sentence has a word for running something.
    LaterRunner,
    /// A later sentence names a language.
    LaterLanguage,
    /// The name or the first sentence names a language.
    Language,
    /// The first sentence has a word for running something.
    Runner,
}

impl<'d> CodeSigns<'d> {
    pub(super) fn of(definition: &'d ToolDefinition<'d>, claims_to_read: bool) -> Self {
        let ToolDefinition { name, inputs, description: text, .. } = definition;
        let text = spaced(text);
        let description = WordList::of(&text);
        let mut signs = Self {
            name,
            inputs,
            summary: WordList::of(first_sentence(&text)),
            claims_to_read,
            has_database: description.has("arbitrary_query raw_query")
                || name.has(DATABASES)
                || name.has("explain_query")
                || name.words().eq(["query"])
                || description.has(DATABASES),
            mention: Mention::Nowhere,
        };
        if signs.summary.has(RUNNERS) && !runs_a_filter(&text) {
            signs.mention = Mention::Runner;
        } else if signs.names_code(name) || signs.names_code(&signs.summary) {
            signs.mention = Mention::Language;
        } else if signs.names_code(&description) || description.has("run_a_query") {
            signs.mention = Mention::LaterLanguage;
        } else if description.has(RUNNERS) && !runs_a_filter(&text) {
            signs.mention = Mention::LaterRunner;
        }
        signs
    }

    /// The name of the first input that `holds` this.
    pub(super) fn first_input(&self, holds: Holds) -> Option<String> {
        let input = self.inputs.iter().find(|input| self.held_by(input) == Some(holds))?;
        Some(format!("{:.100}", input.name))
    }

    /// A doubt about a tool whose inputs are unknown, because the schema omits them or the scan
    /// missed them.
    pub(super) fn doubt(&self) -> Option<String> {
        let are_unknown = self.inputs.iter().all(|input| input.name.is_empty());
        (are_unknown && self.mention >= Mention::LaterLanguage)
            .then(|| "it may run SQL or code, and its inputs are not known".to_owned())
    }

    fn held_by(&self, input: &Field<'_>) -> Option<Holds> {
        let name = WordList::of(input.name);
        // `mysql_id` names a language, and is still only an id.
        if !input.is_free_text || name.last().has("id uid uuid") {
            return None;
        }
        let about = WordList::of(&spaced(&format!("{} {}", input.prose, input.hints)));
        // An input that chooses a language, as in a search for examples, holds no code itself.
        let mentions_code = self.names_code(&about) && !name.has("language tag");
        let is_only_a_name = name.has("id name path type")
            || name.last().has(IDENTIFIERS)
            || name.has(LABELS)
            || input.name == "code" && about.has(CODE_SYSTEMS);
        let is_code = name.has(CODE_INPUTS)
            || self.names_a_language(&name)
            || name.has(POSSIBLE_CODE_INPUTS)
                && (self.mention >= Mention::Language || mentions_code);
        if is_code && !is_only_a_name {
            return Some(Holds::Code);
        }
        // "List MySQL databases" names a language, and takes no code.
        let takes_code = self.mention == Mention::Runner
            || self.mention == Mention::Language && !self.claims_to_read;
        // The server's hint settles an input such as `query`, unless there is a database behind it.
        let is_vouched_for = self.claims_to_read && !self.has_database;
        let is_suspect = takes_code || !is_vouched_for && self.is_suspect(&name, &about);
        (mentions_code
            || input.name.to_lowercase().contains("sql")
            || is_suspect && !input.is_a_group && !is_only_a_name)
            .then_some(Holds::MaybeCode)
    }

    /// Whether an input's name, and what is said `about` it, are enough to doubt that it is data.
    fn is_suspect(&self, name: &WordList, about: &WordList) -> bool {
        let only_filters = about.has(FILTER_LANGUAGES) || self.summary.has(FILTER_LANGUAGES);
        // As in `city_code`.
        let is_a_label =
            name.last().has("code") && name.words().count() > 1 && !name.has(CODE_KINDS);
        let is_a_query = self.has_database || !only_filters && !self.is_a_search_term(name, about);
        name.last().has(SUSPECT_INPUTS) && !only_filters && !is_a_label
            || name.has("options opts")
                && (about.words().all(str::is_empty)
                    || about.has("flag")
                    || self.name.has(PROGRAMS))
            || name.has(POSSIBLE_CODE_INPUTS)
                && self.mention > Mention::Nowhere
                && !self.is_a_search()
            || name.has("q query") && is_a_query
    }

    fn is_a_search_term(&self, name: &WordList, about: &WordList) -> bool {
        let is_said_to_be = name.words().eq(["q"]) || name.has("search") || about.has(SEARCH_WORDS);
        !about.has(RUN_WORDS)
            && (self.is_a_search()
                || self.summary.has("search")
                || self.summary.has(TELEMETRY)
                || is_said_to_be && !self.name.has("query"))
    }

    fn is_a_search(&self) -> bool {
        !self.has_database && self.name.has("search find")
    }

    fn names_code(&self, words: &WordList) -> bool {
        self.names_a_language(words) || words.has(STATEMENTS)
    }

    /// In a search, CQL is Confluence's keyword language, and not Cassandra's.
    fn names_a_language(&self, words: &WordList) -> bool {
        let is_a_search = self.is_a_search();
        LANGUAGES.split_whitespace().any(|it| !(is_a_search && it == "cql") && words.has(it))
    }
}
