//! Detects verbs in a description that are not known to be read-only.
//!
//! No list can hold every verb that changes something. So a word is recognised as a verb by its
//! position in the sentence, and is harmless only if it is listed here.

use super::keywords::is_a_form_of;
use super::lexicon::usage_of_form;

/// Verbs that describe a read-only tool, or what its caller should do.
const HARMLESS: &str = "accept aggregate allow analyse analyze answer ask assume browse calculate check choose \
    categorise categorize cite combine compare compute contain convert count cover decode decompress default describe detect determine \
    discover display echo enumerate estimate examine exclude expand expect explain explore expose extract \
    fail fetch filter find follow format gather get give group handle help highlight identify ignore \
    include indicate inspect keep leave let limit list load locate look map match mean measure need note obtain \
    offer omit output paginate parse pass perform ping present preview print provide pull query raise rank read \
    render report represent require resolve respect retrieve return review scan search see select show \
    skip sort specify suggest summarise summarize supply support take tell throw trace track translate \
    simplify solve subtract traverse try use validate verify view visualise visualize walk work yield \
    appear audit avoid become classify come confirm consider correlate depend diagnose differ download ensure equal exist demonstrate deduplicate rerank \
    improve reconstruct populate request investigate know learn narrow prefer reduce refer reflect separate reject rely remain restrict scope understand vary wait want wrap";
/// Nouns that often start a sentence about a tool's output.
const SUBJECTS: &str = "field item response result row value";
/// Words that can come before an object without being verbs of action.
const FUNCTION_WORDS: &str = "about above across after against all along also always among and are around as at \
    be because before behind below between both but by can could did do does during each either else etc except \
    for from given has have how i.e e.g if in inside instead into is it its just like may must near of on once only onto or otherwise over per \
    perhaps plus should since so such than that the their then these this those through thus to towards under unless until upon \
    versus via vs was were what when whenever where whereas whether which while who whose why will with within would you";
/// Words that start a verb's object, and seldom follow a noun.
const OBJECTS: &str = "a all an any each every it its the their them whatever";

/// Where a clause starts within its sentence.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ClauseStart {
    /// At the start of the sentence.
    Sentence,
    /// After a comma or similar punctuation.
    AfterPunctuation,
    /// After a linking word such as `and`.
    AfterLink,
}

/// Whether `word`, which starts a clause, is a verb that may change something.
///
/// A verb's base form counts only if the tool is the subject. Otherwise it is an instruction to the
/// caller. A word such as `locks` may as well be a noun, so unless a determiner follows, it counts
/// only if it is a known verb and the sentence `expects_a_verb`.
pub(super) fn may_act(
    word: &str,
    next: &str,
    position: ClauseStart,
    is_the_subject: bool,
    expects_a_verb: bool,
) -> bool {
    let is_a_word = word.len() > 1 && word.bytes().all(|each| each.is_ascii_lowercase());
    if !is_a_word || is_among(FUNCTION_WORDS, word) || word.ends_with("ed") || is_an_adverb(word) {
        return false;
    }
    let is_third_person = word.ends_with('s') && !word.ends_with("ss") && !word.ends_with("us");
    let is_known = || usage_of_form(word).is_some();
    let is_a_verb = match is_among(OBJECTS, next) {
        true if position == ClauseStart::AfterPunctuation && !is_known() => false,
        true if position != ClauseStart::Sentence && !is_the_subject && !is_known() => false,
        true => {
            is_third_person
                || is_the_subject
                || word.ends_with("ing") && position != ClauseStart::Sentence && is_known()
        }
        false => is_third_person && expects_a_verb && may_be_an_object(next) && is_known(),
    };
    is_a_verb && !is_harmless(word)
}

/// Whether `word` is a form of a verb that is known to change nothing, or of a noun for output.
pub(super) fn is_harmless(word: &str) -> bool {
    (HARMLESS.split_whitespace().chain(SUBJECTS.split_whitespace()))
        .any(|verb| is_a_form_of(verb, word) || is_gerund_of(verb, word))
}

/// Whether `next` can be the object of a verb, as in "prunes images" but not "changes since May".
pub(super) fn may_be_an_object(next: &str) -> bool {
    !next.is_empty()
        && !is_among(FUNCTION_WORDS, next)
        && !is_among("contain include made", next)
        && !next.ends_with("ed")
        && !is_among("belonging containing matching using", next)
}

pub(super) fn is_an_adverb(word: &str) -> bool {
    word.ends_with("ly") && !is_among("apply reply supply", word)
}

/// Whether `word` is the -ing form of `verb`, as `creating` is of `create` and `getting` of `get`.
pub(super) fn is_gerund_of(verb: &str, word: &str) -> bool {
    word.strip_suffix("ing").is_some_and(|stem| {
        let is_doubled = |last: &str| last.is_empty() || last.len() == 1 && verb.ends_with(last);
        verb.strip_suffix('e') == Some(stem) || stem.strip_prefix(verb).is_some_and(is_doubled)
    })
}

pub(super) fn is_among(list: &str, token: &str) -> bool {
    list.split_whitespace().any(|word| word == token)
}
