//! Decides whether an action's name says that it only reads.
//!
//! The verb need not come first: large servers write `jira_get_issue` or `boards_list`. But in
//! `archive_list` the same word is a noun, so an unclear name needs the definition to agree.

use super::Annotations;
use super::Consequence::{self, DataDeleted, DataRead, DataWritten};
use super::classes::READ_VERBS;
use super::keywords::WordList;
use super::lexicon::{CHANGE_VERBS, Usage, usage_of};
use super::verbs::is_among;

/// Read verbs that are never nouns, and so count wherever they stand.
const PLAIN_VERBS: &str = "browse describe fetch find get inspect lookup read retrieve show whoami";
/// Verbs that usually only read.
pub(super) const LIKELY_VERBS: &str = "aggregate analyse analyze calculate check compare compute detect diagnose diff discover estimate \
    explain explore geocode grep ls parse predict recommend suggest summarise summarize trace";
/// Verbs that act as often as they read, and so count only if the server says that the tool reads.
pub(super) const HINTED_VERBS: &str = "convert download export extract open ping poll render resolve \
    simulate validate verify";
/// Nouns that name information, and are often a read's whole name, as in `git_log`.
const INFORMATION: &str = "balance blame changelog content contents context coverage diagnostics fulltext detail details docs documentation health help history \
    info information insights log logs metadata metrics overview results schema statistics stats status summary tree usage version";
/// Nouns after which a word such as `order` is a noun too.
const ATTRIBUTES: &str = "count detail details history info information logs metadata metrics overview results statistics \
    stats status summary";
/// Words that act wherever they stand in a name, besides [`CHANGE_VERBS`].
const ACTING: &str = "exec execute replace";
/// Nouns for code. `get_script_version` reads, but `get_shell` may not.
const CODE_NOUNS: &str = "bash command script shell";
/// Things that can be marked as read.
const MARKABLE: &str = "alert channel chat conversation email flag inbox item mail message notification room thread topic";
/// Phrases whose verb reads in other names.
const WRITING_PHRASES: &str = "analyse_table analyze_table check_in check_off check_out \
    convert_account convert_fund convert_lead extract_archive extract_tar extract_zip";
/// Things that are closed by resolving them.
const RESOLVABLE: &str =
    "alert comment conflict conversation discussion incident issue thread ticket";
/// Endings of words that are reads' whole names, such as `hget` and `dbsize`.
const READ_ENDINGS: [&str; 7] = ["count", "exists", "get", "getall", "len", "range", "size"];

/// Whether `name` only says that it runs a query, as `execute_range_query` does. Whether that is a
/// read depends on the query's language.
pub(super) fn runs_a_query(name: &WordList) -> bool {
    let mut verbs = name.words().filter(|word| usage_of(word) == Some(Usage::Verb));
    name.last().has("query")
        && verbs.next().is_some_and(|verb| is_among("execute run", verb))
        && verbs.next().is_none()
        && !name.has("get list describe")
}

/// Whether `name` has any word that reads' names have.
pub(super) fn suggests_a_read(name: &WordList) -> bool {
    [READ_VERBS, PLAIN_VERBS, LIKELY_VERBS, INFORMATION].iter().any(|words| name.has(words))
}

/// Whether `name` is like `generate_pie_chart`.
pub(super) fn draws_a_chart(name: &WordList) -> bool {
    name.first().has("generate") && name.last().has("chart diagram graph plot")
}

/// Returns the reason to think that `name` only reads, if there is one.
pub(super) fn reason_to_read(name: &WordList, annotations: &Annotations) -> Option<String> {
    let name = Name {
        list: name,
        words: Vec::from_iter(name.words()),
        described_as_read: annotations.described_as_read,
        is_hinted: annotations.read_only_hint == Some(true),
    };
    if runs_a_query(name.list) {
        return name.is_described().then(|| "its query language cannot write".to_owned());
    }
    let resolves = name.words.contains(&"resolve") && name.list.last().has(RESOLVABLE);
    if resolves
        || name.list.has(WRITING_PHRASES)
        || name.words.iter().any(|word| is_among(ACTING, word))
    {
        return None;
    }
    match name.read_verb() {
        Some(position) => name.reading_verb(position).map(|verb| format!("its name has `{verb}`")),
        None => name.is_a_noun_phrase().then(|| "it is described as a read".to_owned()),
    }
}

/// An action's name, with what its definition says.
struct Name<'n> {
    list: &'n WordList,
    words: Vec<&'n str>,
    described_as_read: Option<bool>,
    is_hinted: bool,
}

impl Name<'_> {
    fn is_described(&self) -> bool {
        self.described_as_read == Some(true)
    }

    fn starts_with_a_read(&self) -> bool {
        let first = self.list.first();
        // `select_account` may change which one is used.
        first.has(READ_VERBS)
            || first.has(DataRead.keywords()) && (!first.has("select") || self.is_described())
    }

    /// The position of the word that is most likely to be a read's verb.
    fn read_verb(&self) -> Option<usize> {
        if self.is_hinted && draws_a_chart(self.list) {
            return Some(0);
        }
        let position_in = |list| self.words.iter().position(|word| is_among(list, word));
        (self.starts_with_a_read().then_some(0))
            .or_else(|| [PLAIN_VERBS, READ_VERBS, LIKELY_VERBS].into_iter().find_map(position_in))
            .or_else(|| position_in("has is").filter(|_| self.is_described()))
            .or_else(|| position_in(HINTED_VERBS).filter(|_| self.is_hinted && self.is_described()))
    }

    /// Whether a name without a read verb only says what is returned, as `team_roster` does.
    ///
    /// The description cannot show that alone, because "Get the next task" describes `claim_task`
    /// too. So no word may be a verb.
    fn is_a_noun_phrase(&self) -> bool {
        let is_known = self.list.has(INFORMATION);
        let ends_as_a_read = |word: &&str| READ_ENDINGS.iter().any(|it| word.ends_with(it));
        let is_plain = self.words.len() > 1
            || is_known
            || is_plural(self.words.last())
            || self.words.last().is_some_and(ends_as_a_read);
        // `new_address` and `next_ticket` may make one, or take one.
        let may_take = self.list.first().has("new next");
        let is_vouched_for = self.is_described() && (self.is_hinted || is_plain && !may_take);
        let ends_with_attribute = self.words.last().is_some_and(|last| is_among(ATTRIBUTES, last));
        let is_a_noun = |(position, word): (usize, &&str)| match usage_of(word) {
            None => true,
            // As in `run_details`.
            Some(Usage::Verb) => {
                self.words.get(position + 1).is_some_and(|it| is_among("details info", it))
            }
            Some(Usage::VerbOrNoun) => {
                ends_with_attribute
                    || is_among(INFORMATION, word) && position + 1 == self.words.len()
                    || self.is_hinted
            }
        };
        let is_about_harm = Consequence::ABOVE_READ.iter().any(|it| self.list.has(it.keywords()));
        is_vouched_for
            && self.words.iter().enumerate().all(is_a_noun)
            && (!is_about_harm || is_known || self.is_hinted)
    }

    /// Returns the word at `position`, if it is the name's only verb.
    fn reading_verb(&self, position: usize) -> Option<&str> {
        let (before, [word, after @ ..]) = self.words.split_at_checked(position)? else {
            return None;
        };
        let leads = self.starts_with_a_read();
        let (is_described, is_hinted) = (self.is_described(), self.is_hinted);
        let may_act = |word: &&str| usage_of(word).is_some();
        let writes = |word: &&str| {
            is_among(DataWritten.keywords(), word) || is_among(DataDeleted.keywords(), word)
        };

        // What follows a conjunction may be a second verb: `get_and_forget`, `get_seat_and_book`.
        let has_second_verb = self.words.windows(2).any(|pair| match pair {
            [link, next] if is_among("and or then", link) && !is_among(READ_VERBS, next) => {
                !is_described || link == after.first().unwrap_or(&"") || may_act(next)
            }
            _ => false,
        });
        // In `get_create_fields`, the verb of change is an adjective.
        let is_an_adjective = |index| {
            is_hinted
                && is_described
                && index == position + 1
                && is_plural(after.get(1..).and_then(<[_]>::last))
        };
        let has_verb_of_change = (self.words.iter().enumerate())
            .any(|(index, word)| is_among(CHANGE_VERBS, word) && !is_an_adjective(index));
        // As in `sync_status`, or in `trash_get_profile`, whose first word names a product.
        let is_a_noun_before = is_described
            && (is_hinted || *word == "status" || before.len() == 1 && !after.is_empty());
        let starts_with_a_verb = before.iter().any(|it| {
            *it == "as"
                || *it == "new"
                || writes(it)
                || usage_of(it) == Some(Usage::Verb) && !is_a_noun_before
        });
        let evaluates = after.contains(&"eval") && !(is_described && is_hinted);
        if evaluates || has_second_verb || has_verb_of_change || starts_with_a_verb {
            return None;
        }

        // `message_read` may mark a message as read, and `check_item` may tick one.
        let needs_hint = match *word {
            "read" => !leads && after.iter().all(|word| *word == "all") && self.list.has(MARKABLE),
            "check" => !is_described && !self.list.has(INFORMATION),
            "show" => !leads,
            _ => false,
        };
        let needs_description = after.iter().any(writes)
            || after.last().is_some_and(|last| is_among(CODE_NOUNS, last))
            || before.iter().any(|word| {
                is_among(CODE_NOUNS, word)
                    || may_act(word) && !is_among("commit email issue order", word)
            });
        // An unknown word before the read verb may be the real verb, as in `winnow_list_contacts`.
        let is_a_verb = leads
            || before.is_empty() && is_among(PLAIN_VERBS, word)
            || self.described_as_read != Some(false)
                && (*word == "get" && !after.is_empty()
                    || is_among("get list search", word)
                        && before.len() == 1
                        && is_plural(before.last()));
        // In `list_archive` the first word may be the noun.
        let may_end_with_verb = !is_among(PLAIN_VERBS, word) && after.last().is_some_and(may_act);
        let is_clear = is_a_verb && !may_end_with_verb;
        let has_support = (is_described || !needs_description) && (is_hinted || !needs_hint);
        (has_support && (is_clear || is_described || is_hinted)).then_some(*word)
    }
}

fn is_plural(word: Option<&&str>) -> bool {
    word.is_some_and(|it| it.ends_with('s') && !it.ends_with("ss"))
}
