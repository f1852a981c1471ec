//! Searches a tool's description and schemas for signs that it does more than its name says.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Consequence::{self, AccessGranted, DataDeleted, DataWritten, SecretExposed};
use super::classes::READ_VERBS;
use super::code::runs_a_filter;
use super::keywords::WordList;
use super::languages;
use super::lexicon::{AMBIGUOUS_VERBS, CHANGE_VERBS, OPERATIONS, usage_of_form};
use super::prose::{self, Subject};
use super::reads::{HINTED_VERBS, LIKELY_VERBS, draws_a_chart, runs_a_query, suggests_a_read};
use super::schema::Field;
use super::secrets::{holder_of_secrets, secret_in, secret_named, secret_offered_in};
use super::sentences::first_sentence;
use super::verbs::is_harmless;
use crate::base::visible::Quoted;

/// Names of inputs that select one of a tool's operations.
const SELECTORS: &str = "action cmd command op operation subcommand then verb";
/// Words for read-only operations, in addition to [`READ_VERBS`].
const OTHER_READS: &str = "check compare detail diff download find head help history info inspect log lookup ls \
    metadata retrieve stat summary";
/// Verbs with which only a read's description starts, in addition to those of reads' names.
const DESCRIBING_VERBS: &str =
    "browse calculate compare compute display enumerate find inspect look lookup retrieve";
/// Names of inputs that hold content to be stored or passed on.
const CONTENTS: &str = "body content payload template";
/// Names of inputs that say where to write.
const TARGETS: &str = "dest dest_path destination_path download_dir download_path local_path out_dir out_file \
    out_path outfile output_dir output_directory output_file output_path save_as save_dir save_path save_to";
/// Names of inputs whose choices are field names.
const FIELD_LISTS: &str = "attribute column expand field order property sort";
/// Final words that mark a name, such as `create_time`, as a value and not an operation.
const VALUES: &str = "after at before by count date from since time timestamp to until";
/// Final words that mark a choice, such as `delete_pending`, as a state and not an operation.
const STATES: &str = "completed failed pending progress requested scheduled succeeded";
/// Names of flags that only make sense on a tool that changes something.
const SAFEGUARDS: &str = "auto_approve auto_create auto_fix autocommit autofix confirm dry_run \
    force read_only readonly repair";
/// Verbs that count in a flag's description even if the server says that the tool only reads.
const LASTING_VERBS: &str =
    "cancel create delete destroy erase kill mark purge revoke rotate send wipe";
/// Names of flags that reveal data that is otherwise hidden.
const REVEALS: &str =
    "decrypt decrypted decryption plaintext reveal sensitive unmask unmasked unredacted";

/// Phrases which show that a tool leaves something behind, whatever its verb.
const OUTCOMES: &str = "convert_fund downloadable_file get_a_new in_place into_a_directory into_a_folder to_a_directory \
    to_a_file to_a_folder to_a_local to_disk to_s3";
/// Words which show that "check" means to find something out.
const CHECKED: &str = "availability current for health how if status that usage what whether which";
/// Words for places from which a message is taken by reading it.
const QUEUES: &str = "consumer pub_sub pubsub queue subscription";

/// Verbs that create a credential, when used with one of [`KEYS`].
const CREATE_VERBS: &str = "add create generate import issue make mint new provision regenerate register \
    renew reset roll rotate upload";
const KEYS: &str = "cert certificate key keypair passkey service_account";
/// Verbs that change access, when used with one of [`ACCESS_RULES`].
const EDIT_VERBS: &str = "add assign attach change configure create edit manage modify patch put replace \
    set update upsert write";
const ACCESS_RULES: &str = "access ace acl admin allow_list allowlist authorization block_list blocklist \
    branch_protection collaborator cors entitlement firewall iam member membership owner ownership \
    permission policy privilege protection_rule rbac rls role ruleset security_group security_rule \
    sharing visibility whitelist";

/// A consequence that a tool's definition shows it can have.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Evidence")]
pub struct RiskEvidence {
    /// What the tool can cause.
    pub consequence: Consequence,
    /// The part of the definition that shows it.
    pub reason: String,
}

/// A tool's definition, split into the parts that are searched.
pub(super) struct ToolDefinition<'a> {
    pub(super) name: WordList,
    /// The tool's description, followed by its titles.
    pub(super) description: String,
    pub(super) inputs: Vec<Field<'a>>,
    pub(super) outputs: Vec<Field<'a>>,
}

impl ToolDefinition<'_> {
    /// Moves each line of the description that documents an input, as a docstring's `Args` do, to
    /// that input.
    pub(super) fn with_inputs_documented(mut self) -> Self {
        let positions = BTreeMap::from_iter(self.inputs.iter().map(|input| input.name).zip(0..));
        let mut rest = String::new();
        let mut is_under_returns = false;
        for (number, line) in self.description.lines().enumerate() {
            is_under_returns |= line.trim() == "Returns:";
            let (label, text) = line.split_once(':').filter(|_| number > 0).unwrap_or_default();
            let name = label
                .split('(')
                .next()
                .unwrap_or_default()
                .trim_matches([' ', '\t', '-', '*', '`']);
            let position: Option<&usize> =
                positions.get(name).filter(|_| !name.is_empty() && !is_under_returns);
            match position.and_then(|position| self.inputs.get_mut(*position)) {
                Some(input) => input.prose.extend([text, "\n"]),
                None => rest.extend([line, "\n"]),
            }
        }
        Self { description: rest, ..self }
    }

    /// Whether the description starts with a verb that reads, if it starts with a verb at all.
    ///
    /// Any tool "returns" or "checks" something, so such a verb counts only if the name suggests a
    /// read too, or the server `claims_to_read`.
    pub(super) fn described_as_read(&self, claims_to_read: bool) -> Option<bool> {
        if runs_a_query(&self.name) {
            return Some(runs_a_filter(&self.description));
        }
        let summary = prose::summary(&self.description);
        let first = summary.first();
        let is_expected = claims_to_read || suggests_a_read(&self.name);
        let sentence = first_sentence(&self.description);
        let verb = first.words().next().unwrap_or_default();
        // As in "Domains on a server". A participle, as in "Deprecated", says nothing of the tool.
        let is_no_known_verb = !verb.is_empty()
            && verb.is_ascii()
            && !verb.ends_with("ed")
            && usage_of_form(verb).is_none();
        let is_only_harmless = is_harmless(verb) && usage_of_form(verb).is_none();
        let reads = first.has(READ_VERBS)
            || first.has(DESCRIBING_VERBS)
            || is_expected && (first.has(LIKELY_VERBS) || first.has("return") || is_only_harmless)
            || claims_to_read && first.has(HINTED_VERBS)
            || claims_to_read && is_no_known_verb
            || first.has("convert") && self.name.has(LIKELY_VERBS)
            || claims_to_read && first.has("generate") && draws_a_chart(&self.name)
            || summary.has("check_if check_whether")
            || runs_a_filter(&self.description)
            || languages::reads(sentence);
        // As in "Performs a web search" or "Semantic search".
        let is_a_search = self.name.has("search")
            && (first.has("perform") || usage_of_form(verb).is_none())
            && WordList::of(sentence).has("search");
        // "Check a box" changes it, and "Check whether it is ticked" does not.
        let may_tick =
            first.has("check") && !claims_to_read && !WordList::of(sentence).has(CHECKED);
        if (reads || is_a_search)
            && !may_tick
            && !summary.has("check_in check_off check_out return_to")
        {
            return Some(true);
        }
        first.has(self.name.words().next()?).then_some(false)
    }

    /// The most severe consequence that the definition clearly shows.
    pub(super) fn evidence(&self) -> Option<RiskEvidence> {
        let summary = first_sentence(&self.description);
        let described = secret_in(summary).map(|word| (SecretExposed, word));
        let described = described.into_iter().chain(privilege_in(&WordList::of(summary), false));
        let described = described.map(|(class, word)| {
            RiskEvidence::new(class, format!("its description has {}", backticked(word)))
        });
        let all = (self.inputs.iter().flat_map(evidence_of_input))
            .chain(self.outputs.iter().filter_map(evidence_of_output))
            .chain(described);
        all.reduce(RiskEvidence::worse)
    }

    /// A reason to doubt that the tool only reads. Unlike evidence, it names no consequence.
    ///
    /// If the tool `is_described` as a read and the server `claims_to_read` too, weak signs do not
    /// count.
    pub(super) fn doubt(&self, is_described: bool, claims_to_read: bool) -> Option<String> {
        let is_consistent = is_described && claims_to_read;
        let sentence = first_sentence(&self.description);
        let summary = WordList::of(sentence);
        if !is_consistent
            && self.name.last().has("message")
            && summary.has(QUEUES)
            && (!summary.has("peek") || self.inputs.iter().any(|it| it.name.starts_with("ack")))
        {
            return Some("reading from a queue may remove the messages".to_owned());
        }
        let subject = if is_consistent { Subject::ReadOnlyTool } else { Subject::Tool };
        let opening = prose::summary(&self.description);
        let known_read = opening
            .words()
            .next()
            .filter(|_| is_described && opening.first().has("execute export generate run"));
        let word = prose::change_in(&self.description, subject, known_read)
            .or_else(|| summary.find(OUTCOMES).map(str::to_owned))
            .or_else(|| languages::change_or_secret_in(&self.description).map(str::to_owned))
            .or_else(|| prose::alternative_in(&self.description))
            .or_else(|| secret_in(&self.description).map(str::to_owned));
        let of_output = |field: &Field<'_>| {
            let word = secret_in(&field.prose).filter(|word| *word != "token");
            word.map(|word| format!("its output is described with {}", backticked(word)))
        };
        (word.map(|word| format!("its description has {}", backticked(&word))))
            .or_else(|| self.inputs.iter().find_map(|it| doubt_of_input(it, is_consistent)))
            .or_else(|| self.outputs.iter().find_map(of_output))
            .or_else(|| {
                let holder = holder_of_secrets(&self.name, &self.description)?;
                Some(format!("its name has {}, so it may return a secret", backticked(holder)))
            })
    }
}

impl RiskEvidence {
    fn new(consequence: Consequence, reason: String) -> Self {
        Self { consequence, reason }
    }

    /// Returns the more severe of the two, or `self` if they are equally severe.
    pub(super) fn worse(self, other: Self) -> Self {
        if other.consequence.severity() > self.consequence.severity() { other } else { self }
    }
}

/// Detects words about creating a key or changing access rules, and returns the consequence with
/// the keyword that matched.
///
/// In a name, the verb may be anywhere. In a sentence, it must come first.
pub(super) fn privilege_in(
    words: &WordList,
    is_a_name: bool,
) -> Option<(Consequence, &'static str)> {
    let has_verb = |verbs| if is_a_name { words.has(verbs) } else { words.first().has(verbs) };
    let is_data_key =
        words.has("foreign_key issue_key primary_key project_key space_key key_value");
    if let Some(word) = words.find(KEYS)
        && has_verb(CREATE_VERBS)
        && !is_data_key
    {
        return Some((SecretExposed, word));
    }
    if let Some(word) = words.find(ACCESS_RULES)
        && has_verb(EDIT_VERBS)
    {
        return Some((AccessGranted, word));
    }
    None
}

/// The consequences that an input's choices or flags show.
fn evidence_of_input(field: &Field<'_>) -> Vec<RiskEvidence> {
    let name = WordList::of(field.name);
    let quoted_name = quoted(field.name);
    if name.has(FIELD_LISTS) {
        return Vec::new();
    }
    // If the input is named like `action`, or also offers `list`, then even an ambiguous choice
    // such as `close` is an operation.
    let offers = |verbs| field.choices.iter().any(|choice| WordList::of(choice).first().has(verbs));
    let selects = name.last().has(SELECTORS)
        || offers("get list read")
        || (offers(READ_VERBS) || offers("check info inspect peek"))
            && !name.has("category include kind type");
    let of_choice = |choice: &&str| {
        let words = WordList::of(choice);
        let changes = words.first().has(CHANGE_VERBS)
            || words.first().has("drop exec execute update")
            || ["PATCH", "POST", "PUT"].contains(choice)
            || selects && words.has(CHANGE_VERBS)
            || selects && (words.first().has(AMBIGUOUS_VERBS) || words.first().has(OPERATIONS));
        let class = match privilege_in(&words, true) {
            _ if !changes || words.last().has(VALUES) || !selects && words.last().has(STATES) => {
                return None;
            }
            _ if words.has(DataDeleted.keywords()) => DataDeleted,
            privilege => privilege.map_or(DataWritten, |(class, _)| class),
        };
        Some(RiskEvidence::new(class, format!("its input {quoted_name} can be {}", quoted(choice))))
    };
    let reveals = field.is_flag
        && !name.has("accept case_sensitive has use")
        && (name.has(REVEALS) || secret_named(&name).is_some());
    let mut found = Vec::from_iter(field.choices.iter().filter_map(of_choice));
    if reveals {
        found.push(RiskEvidence::new(
            SecretExposed,
            format!("its input {quoted_name} shows secrets"),
        ));
    }
    found
}

/// Evidence that an output field holds a secret.
fn evidence_of_output(field: &Field<'_>) -> Option<RiskEvidence> {
    let name = WordList::of(field.name);
    let is_metadata =
        name.last().has("enabled id length name required type used") || name.last().has(VALUES);
    if secret_named(&name).is_none() || !field.is_free_text || is_metadata {
        return None;
    }
    Some(RiskEvidence::new(SecretExposed, format!("its output has {}", quoted(field.name))))
}

/// A reason, from one input, to doubt that the tool only reads.
fn doubt_of_input(field: &Field<'_>, is_consistent: bool) -> Option<String> {
    let name = WordList::of(field.name);
    let quoted_name = quoted(field.name);
    let is_a_read = |choice: &str| {
        let words = WordList::of(choice);
        words.has(READ_VERBS) || words.has(OTHER_READS)
    };
    let names_a_secret =
        |words: &WordList| secret_named(words).is_some() && !words.last().has("id name");
    let is_a_verb = match field.is_flag {
        true => {
            let verb = name.first();
            let is_a_filter = name.last().has("isnull");
            (verb.has(CHANGE_VERBS)
                || verb.has(AMBIGUOUS_VERBS) && (!is_consistent || name.words().count() > 1))
                && !is_a_filter
                && !verb.has("enable disable")
                || name.has(SAFEGUARDS)
                || name.words().count() == 1 && (name.has(OPERATIONS) || name.has("fix"))
        }
        false => name.first().has(CHANGE_VERBS) && !name.last().has(VALUES),
    };
    let selects = name.last().has(SELECTORS);
    let suspect_choice = field
        .choices
        .iter()
        .find(|choice| selects && !is_a_read(choice) || names_a_secret(&WordList::of(choice)));
    Some(match (suspect_choice, warning_in_input(field, is_consistent)) {
        _ if field.is_incomplete => {
            format!("the schema of its input {quoted_name} cannot be read whole")
        }
        _ if is_a_verb => format!("it has an input {quoted_name}"),
        _ if name.has(TARGETS) && field.is_free_text => {
            format!("its input {quoted_name} says where to write")
        }
        _ if field.is_free_text
            && !is_consistent
            && !prose::summary(&field.prose).first().has("filter search")
            && (name.last().has(CONTENTS) || name.first().has("new")) =>
        {
            format!("its input {quoted_name} may be stored or run")
        }
        _ if selects && field.is_free_text => {
            format!("its input {quoted_name} can name any operation")
        }
        (Some(choice), _) => format!("its input {quoted_name} can be {}", quoted(choice)),
        (None, word) => format!("its input {quoted_name} is described with {}", backticked(&word?)),
    })
}

/// A word for a change or a secret in what is said about an input.
fn warning_in_input(field: &Field<'_>, is_consistent: bool) -> Option<String> {
    let change_in = |text| prose::change_in(text, Subject::Input, None);
    let change = change_in(&field.prose)
        .or_else(|| change_in(&field.hints).filter(|_| field.is_free_text))
        .filter(|verb| !is_consistent || field.is_flag && WordList::of(verb).has(LASTING_VERBS));
    let other = match field.is_flag {
        true => secret_in(&field.prose).or_else(|| languages::change_or_secret_in(&field.prose)),
        false if WordList::of(field.name).has(FIELD_LISTS) => secret_in(&field.prose),
        false => secret_offered_in(&field.prose),
    };
    change.or(other.map(str::to_owned))
}

fn quoted(text: &str) -> String {
    Quoted(&format!("{text:.100}")).to_string()
}

fn backticked(keyword: &str) -> String {
    format!("`{}`", keyword.replace('_', " "))
}
