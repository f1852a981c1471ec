//! Decides whether an action's name says that it only reads.
//!
//! The verb need not come first: large servers write `jira_get_issue` or `boards_list`. But in
//! `archive_list` the same word is a noun, so an unclear name needs the definition to agree.

use super::Annotations;
use super::Consequence::{self, DataDeleted, DataRead, DataWritten};
use super::classes::READ_VERBS;
use super::definition::OPERATIONS;
use super::keywords::WordList;
use super::prose::{AMBIGUOUS_VERBS, CHANGE_VERBS};
use super::verbs::is_among;

/// Read verbs that are never nouns, and so count wherever they stand.
const PLAIN_VERBS: &str = "browse describe fetch find get inspect lookup read retrieve show whoami";
/// Verbs that usually only read.
pub(super) const LIKELY_VERBS: &str = "analyse analyze calculate check compare diagnose diff discover estimate explain \
    explore grep ls summarize trace";
/// Verbs that act as often as they read, and so count only if the server says that the tool reads.
const HINTED_VERBS: &str = "download extract validate";
/// Nouns that name information, and are often a read's whole name, as in `git_log`.
const INFORMATION: &str = "balance blame changelog content contents context coverage diagnostics fulltext detail details docs documentation health help history \
    info information insights log logs metadata metrics overview results schema statistics stats summary tree usage version";
/// Words that start a name without being a verb. Any other first word may be one, as in `claim_task`.
const QUALIFIERS: &str = "all current my recent";
/// Words that act wherever they stand in a name, besides [`CHANGE_VERBS`].
const ACTING: &str = "eval exec execute replace";
/// Words that act when they come before a read verb, as in `empty_list`.
const LEADING_VERBS: &str = "as clean cleanup clear close duplicate empty generate make manage mark new \
    rebuild refresh reorder return revert run save start stop subscribe sync toggle unmark unsubscribe";
/// Words that are verbs in some names and nouns in others, besides [`AMBIGUOUS_VERBS`].
const EITHER: &str = "book build buy call copy email export import lock migrate notify open order purchase \
    rollback sell sign watch wire withdraw";
/// Nouns for code. `get_script_version` reads, but `get_shell` may not.
const CODE_NOUNS: &str = "bash command script shell";

/// Whether `name` has any word that reads' names have.
pub(super) fn suggests_a_read(name: &WordList) -> bool {
    [READ_VERBS, PLAIN_VERBS, LIKELY_VERBS, INFORMATION].iter().any(|words| name.has(words))
}

/// Returns the word which shows that `name` only reads, if there is one.
pub(super) fn reading_word<'n>(name: &'n WordList, annotations: &Annotations) -> Option<&'n str> {
    let words = Vec::from_iter(name.words());
    let is_described = annotations.described_as_read == Some(true);
    let is_hinted = annotations.read_only_hint == Some(true);
    let is_confirmed = is_described || is_hinted;
    let position_in = |list| words.iter().position(|word| is_among(list, word));
    let leads = name.first().has(READ_VERBS) || name.first().has(DataRead.keywords());
    let verb = if leads { Some(0) } else { position_in(PLAIN_VERBS) };
    let verb = verb.or_else(|| position_in(READ_VERBS)).or_else(|| position_in(LIKELY_VERBS));
    let verb = verb.or_else(|| position_in(HINTED_VERBS).filter(|_| is_hinted));
    let may_act = |word: &&str| is_among(AMBIGUOUS_VERBS, word) || is_among(EITHER, word);
    let is_plural =
        |word: Option<&&str>| word.is_some_and(|it| it.ends_with('s') && !it.ends_with("ss"));
    // A name without a verb must be a noun phrase, such as `git_log` or `my_issues`. A description
    // cannot show that, because "Get the next task" describes `claim_task` too.
    let noun = || {
        let is_a_phrase = words.len() > 1
            && (is_hinted || name.first().has(QUALIFIERS))
            && !words.iter().any(|word| may_act(word) || is_among(LEADING_VERBS, word))
            && !Consequence::ABOVE_READ.iter().any(|class| name.has(class.keywords()));
        let is_known = |word: &&str| {
            is_among(INFORMATION, word) || is_among(QUALIFIERS, word) || *word == "git"
        };
        let information =
            position_in(INFORMATION).filter(|_| is_hinted || words.iter().all(is_known));
        information.or(is_a_phrase.then(|| words.len() - 1))
    };
    let position = match verb {
        None if is_described && !words.first().is_some_and(may_act) => noun()?,
        verb => verb?,
    };
    let (before, [word, after @ ..]) = words.split_at_checked(position)? else { return None };

    // An unknown word before the read verb may be the real verb, as in `dedupe_list_contacts`.
    let is_a_verb = leads
        || before.is_empty() && is_among(PLAIN_VERBS, word)
        || annotations.described_as_read != Some(false)
            && (*word == "get" && !after.is_empty()
                || is_among("get list search", word)
                    && before.len() == 1
                    && is_plural(before.last()));
    // `message_read` may mark a message as read, and `check_item` may tick one.
    let needs_hint = match *word {
        "read" => !leads && after.iter().all(|word| *word == "all"),
        "check" => !name.has(INFORMATION),
        "show" => !leads,
        // A last verb may only be a suffix, as in `redis_lpop_get`.
        _ => after.is_empty() && before.len() > 1 && !is_plural(before.last()),
    };
    let writes = |word: &&str| {
        is_among(DataWritten.keywords(), word) || is_among(DataDeleted.keywords(), word)
    };
    // What follows a conjunction may be a second verb: `get_and_forget`, `get_seat_and_book`.
    let joined = words.windows(2).enumerate().filter_map(|(index, pair)| match pair {
        [link, next] if is_among("and or then", link) => Some((index, next)),
        _ => None,
    });
    let mut joined = joined.filter(|(_, next)| !is_among(READ_VERBS, next));

    let is_a_noun = |word: &&str| {
        !may_act(word) && (is_hinted || is_plural(Some(word)) || is_among(INFORMATION, word))
    };

    let acts = words.iter().any(|word| is_among(CHANGE_VERBS, word) || is_among(ACTING, word))
        || before.iter().any(|word| writes(word) || is_among(LEADING_VERBS, word))
        || *word == "check" && after.iter().any(|word| is_among("in off out", word))
        || joined.any(|(index, next)| !is_described || index <= position + 1 || !is_a_noun(next));
    let needs_description = after.iter().any(writes)
        || after.last().is_some_and(|last| is_among(CODE_NOUNS, last))
        || before.iter().any(|word| {
            is_among(CODE_NOUNS, word)
                || is_among(OPERATIONS, word)
                || may_act(word) && !is_among("commit email issue order", word)
        });
    // In `list_archive` the first word may be the noun.
    let may_end_with_verb = !is_among(PLAIN_VERBS, word) && after.last().is_some_and(may_act);
    let is_clear = is_a_verb && !may_end_with_verb;
    let has_support = (is_described || !needs_description) && (is_hinted || !needs_hint);
    (!acts && has_support && (is_clear || is_confirmed)).then_some(*word)
}
