//! Splits English text into sentences and words.

use super::keywords::is_a_form_of;
use super::lexicon::usage_of_form;
use super::verbs::{is_among, is_harmless};

const NEGATIONS: &str = "cannot no never neither nor not nothing without";

pub(super) fn first_sentence(text: &str) -> &str {
    sentences(text).next().unwrap_or_default()
}

/// `text` without a product's name before it, as in "Notion | Retrieve a page".
pub(super) fn without_product(text: &str) -> &str {
    match text.split_once(" | ") {
        Some((name, rest))
            if !name.contains(' ')
                && usage_of_form(&name.to_lowercase()).is_none()
                && !is_harmless(&name.to_lowercase()) =>
        {
            rest
        }
        _ => text,
    }
}

/// The word of `list` that `token` is a form of.
pub(super) fn form_in(list: &'static str, token: &str) -> Option<&'static str> {
    list.split_whitespace().find(|word| is_a_form_of(word, token))
}

pub(super) fn is_a_negation(token: &str) -> bool {
    is_among(NEGATIONS, token) || token.ends_with("n't")
}

/// Joins the lines of a sentence that was wrapped, as in a docstring.
pub(super) fn unwrapped(text: &str) -> String {
    let mut joined = String::new();
    for line in text.lines().map(str::trim) {
        let continues = line.starts_with(char::is_lowercase)
            && joined.ends_with(|last: char| last.is_alphabetic() || last == ',')
            && !line.split(' ').next().is_some_and(|first| first.ends_with(':'));
        joined.push(if continues { ' ' } else { '\n' });
        joined += line;
    }
    joined
}

pub(super) fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split(['\n', ';', '!', '?']).flat_map(|line| line.split(". "));
    parts.filter(|part| !part.trim().is_empty())
}

/// Splits `sentence` into words, with an empty token for each punctuation mark that can end a
/// clause. A name such as `create_issue` stays one token, so it is not taken for a verb.
pub(super) fn tokens(sentence: &str) -> Vec<String> {
    let sentence = sentence.replace('’', "'");
    let clauses = sentence.split([',', ':', '(', '/', '|', '—']).map(|clause| {
        let words = clause.split_whitespace();
        let bare = words.map(|word| word.trim_matches(|each: char| !each.is_alphanumeric()));
        Vec::from_iter(bare.map(str::to_owned))
    });
    Vec::from_iter(clauses).join(&String::new())
}
