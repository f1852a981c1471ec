//! Heuristics that find changes in a tool's English description.

use super::keywords::WordList;
use super::lexicon::{AMBIGUOUS_VERBS, CHANGE_VERBS};
use super::sentences::{first_sentence, form_in, is_a_negation, sentences, tokens, unwrapped};
use super::verbs::{
    ClauseStart, is_among, is_an_adverb, is_gerund_of, is_harmless, may_act, may_be_an_object,
};

/// Participles that describe a change when they follow a form of "to be".
const PARTICIPLES: &str = "acked acknowledged dequeued evaluated executed invoked popped run \
    cleaned cleared consumed created deleted destroyed discarded dropped erased invalidated killed \
    marked overwritten pruned purged rebooted regenerated removed reset restarted revoked rotated terminated wiped";
/// Words that warn of a change.
const WARNINGS: &str =
    "destructive eval exec irreversible irreversibly self-destruct side-effect side-effects";
/// Determiners. A word from [`AMBIGUOUS_VERBS`] that is followed by one is a verb.
const DETERMINERS: &str =
    "a all an any each every it its new one that the their them these this those";
/// Words after which a verb starts a clause of its own.
const LINKS: &str = "also and automatically but can may optionally or permanently then will";
/// Conjunctions that end the scope of a negation.
const NEGATION_ENDS: &str = "and but however so then though while yet";
/// Words that start advice. If the sentence then names a tool, it is about that other tool.
const ADVICE: &str = "call for prefer see use useful";
/// Words after which `to` introduces the tool's purpose.
const PURPOSES: &str = "able call it need this tool use used useful want you";
/// Words that start a sentence about what the tool does, even if its verb is in the base form.
const SELF_REFERENCES: &str =
    "allows also can if may optionally pass set then this use useful will with";
/// Verbs with which a description tells the caller how to fill in the inputs.
const INSTRUCTIONS: &str = "add enable put run set start";
/// Words from [`AMBIGUOUS_VERBS`] that often start a compound noun, as in "and merge requests".
const MODIFIERS: &str = "commit issue merge run start";
/// Words with which a description starts before it says what the tool does.
const OPENINGS: &str =
    "a allows can function is it lets main primary purpose the this to tool use used will you";
/// Verbs that are never nouns at the start of a sentence, whatever follows them.
const RUN_VERBS: &str = "evaluate execute invoke launch run";
/// The most words from a verb to the end of a phrase such as "from the output".
const LONGEST_TRIM: usize = 8;

/// What a text describes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Subject {
    Input,
    Tool,
    /// A tool that both its server's hint and its first sentence call a read. In its later
    /// sentences, only the plainest verbs of change count.
    ReadOnlyTool,
}

/// Finds a verb in `text` which says that the tool changes something, or may.
///
/// In the description of an input, any `to` can introduce such a verb, as in "the id of the row to
/// delete". `known_read` is the description's opening verb, if that is known to read.
pub(super) fn change_in(text: &str, subject: Subject, known_read: Option<&str>) -> Option<String> {
    sentences(&unwrapped(text)).enumerate().find_map(|(number, text)| {
        if WordList::of(text).has("be_undone") {
            return Some("undone".to_owned());
        }
        let tokens = tokens(&text.to_lowercase());
        if subject != Subject::Input && is_about_another_tool(&tokens) {
            return None;
        }
        let word = Sentence::new(&tokens, subject, number == 0).change(known_read)?;
        Some(format!("{word:.40}"))
    })
}

/// A sentence of a description.
struct Sentence<'t> {
    tokens: &'t [String],
    subject: Subject,
    is_first: bool,
    /// As in "Files over the limit are skipped".
    has_plural_subject: bool,
    /// Whether a verb in the base form says what the tool does. If not, it is said to the caller,
    /// as in "Save the id".
    speaks_of_the_tool: bool,
}

/// A word of a sentence, with its neighbours. Punctuation and the sentence's ends are empty words.
#[derive(Clone, Copy)]
struct Word<'t> {
    index: usize,
    previous: &'t str,
    text: &'t str,
    next: &'t str,
}

impl Word<'_> {
    fn is(self, list: &str) -> bool {
        is_among(list, self.text)
    }

    fn follows(self, list: &str) -> bool {
        is_among(list, self.previous)
    }

    fn precedes(self, list: &str) -> bool {
        is_among(list, self.next)
    }
}

impl<'t> Sentence<'t> {
    fn new(tokens: &'t [String], subject: Subject, is_first: bool) -> Self {
        let has_plural_subject = (tokens.iter())
            .take_while(|it| !it.is_empty() && !is_among("and that which", it))
            .any(|it| it == "are");
        let speaks_of_the_tool = is_first
            || tokens.first().is_some_and(|first| is_among(SELF_REFERENCES, first))
            || (tokens.windows(2))
                .any(|pair| is_among("it_can it_will tool_can tool_will", &pair.join("_")));
        Self { tokens, subject, is_first, has_plural_subject, speaks_of_the_tool }
    }

    fn token(&self, index: Option<usize>) -> &'t str {
        index.and_then(|index| self.tokens.get(index)).map_or("", String::as_str)
    }

    fn word(&self, index: usize) -> Word<'t> {
        let [previous, text, next] =
            [index.checked_sub(1), Some(index), Some(index + 1)].map(|it| self.token(it));
        Word { index, previous, text, next }
    }

    /// Finds the first word outside a negation that shows a change.
    fn change(&self, known_read: Option<&str>) -> Option<&'t str> {
        let mut known_read = known_read.filter(|_| self.is_first);
        // `Some` while the next word would be the first of a clause.
        let mut clause = Some(ClauseStart::Sentence);
        let mut is_conditional = false;
        let mut negation: Option<Negation<'_>> = None;
        for word in (0..self.tokens.len()).map(|index| self.word(index)) {
            if is_a_negation(word.text) {
                negation = Some(Negation { word: word.text, has_only_verbs: true });
                continue;
            }
            if let Some(open) = &mut negation {
                if open.covers(word) {
                    continue;
                }
                negation = None;
                clause = Some(ClauseStart::AfterLink);
            }
            // A passive in a condition, as in "those that are deleted", only selects items.
            is_conditional =
                !word.text.is_empty() && is_conditional || word.is("if that when whether which");
            let is_excused = known_read.take_if(|verb| *verb == word.text).is_some();
            let changes = clause.is_some_and(|start| self.is_a_verb_of_change(word, start))
                || form_in(WARNINGS, word.text).is_some()
                || !is_conditional && self.is_a_passive_change(word);
            if changes && !is_excused && !self.only_trims_the_output(word) {
                return Some(word.text);
            }
            clause = match word.text {
                "" if word.index == 0 => clause,
                "" => Some(ClauseStart::AfterPunctuation),
                _ if self.starts_a_clause(word) => Some(ClauseStart::AfterLink),
                text => clause.filter(|_| is_an_adverb(text)),
            };
        }
        None
    }

    /// Whether a verb after `word` starts a clause of its own.
    fn starts_a_clause(&self, word: Word<'_>) -> bool {
        word.is(LINKS)
            || word.is("it tool this")
            || self.is_first && word.is("after by while") && word.next.ends_with("ing")
            || word.is("you") && word.follows("let lets")
            || word.is("to") && (self.subject == Subject::Input || word.follows(PURPOSES))
    }

    /// Whether `word`, which starts a clause, says that the tool changes something.
    fn is_a_verb_of_change(&self, word: Word<'_>, start: ClauseStart) -> bool {
        let Word { text, next, .. } = word;
        if self.subject == Subject::Input {
            return is_a_change(text, next) && !self.is_advice(word);
        }
        if self.is_a_further_step(word) {
            return true;
        }
        let is_said_to_the_caller = !self.speaks_of_the_tool && !text.ends_with('s');
        let is_too_weak = !self.is_first
            && self.subject == Subject::ReadOnlyTool
            && form_in(CHANGE_VERBS, text).is_none()
            && !is_third_person(text);
        if self.is_advice(word) || is_said_to_the_caller || is_too_weak {
            return false;
        }
        let expects_a_verb = match start {
            ClauseStart::Sentence => self.is_first || !self.has_plural_subject,
            ClauseStart::AfterLink => {
                word.follows("also automatically but it permanently then tool")
                    || self.token(Some(0)).ends_with('s')
            }
            ClauseStart::AfterPunctuation => false,
        };
        let is_the_subject = self.is_first || word.follows("also can may will");
        self.is_first && is_offered(word)
            || is_a_change(text, next)
            || is_a_change_at(start, text, next)
            || may_act(text, next, start, is_the_subject, expects_a_verb)
    }

    /// Whether `word` continues a description that is written as orders to the tool, as in "Get the
    /// cart. Create one if there is none."
    fn is_a_further_step(&self, word: Word<'_>) -> bool {
        word.index == 0
            && word.precedes("it one them")
            && is_a_change(word.text, word.next)
            && is_among("after afterwards if once when", self.token(Some(2)))
    }

    /// Whether `word` tells the caller how to use the tool.
    fn is_advice(&self, word: Word<'_>) -> bool {
        let is_of_an_input = self.subject == Subject::Input;
        (is_of_an_input || !self.is_first)
            && word.is(INSTRUCTIONS)
            && !word.follows("also automatically it to tool will")
            || is_of_an_input && word.is("disable enable") && !word.precedes(DETERMINERS)
            || is_of_an_input && word.is("adds") && word.index == 0
            || word.is("enables") && word.precedes("agents ai you")
    }

    /// As in "it is deleted", but not "it can be deleted".
    fn is_a_passive_change(&self, word: Word<'_>) -> bool {
        word.is(PARTICIPLES)
            && word.follows("are be get gets is")
            && self.token(word.index.checked_sub(2)) != "can"
    }

    /// As in "Scripts are removed from the output", or "Drops adult content from search results".
    fn only_trims_the_output(&self, verb: Word<'_>) -> bool {
        let mut clause = (verb.index + 1..=verb.index + LONGEST_TRIM)
            .map(|index| self.word(index))
            .take_while(|word| !word.text.is_empty() && !word.is(LINKS))
            .skip_while(|word| !word.is("from"))
            .skip(1)
            .skip_while(|word| word.is("search the"));
        verb.is("drop dropped drops remove removed removes")
            && clause.next().is_some_and(|word| {
                word.is("output response result results") && !may_be_an_object(word.next)
            })
    }
}

/// Whether `word` is a second verb that a first sentence offers, as in "Get the volume or set
/// volume".
fn is_offered(word: Word<'_>) -> bool {
    let follows_a_comma = word.index > 0 && word.previous.is_empty();
    (word.follows("and or then") || follows_a_comma && may_be_an_object(word.next))
        && (word.is(AMBIGUOUS_VERBS) || word.is("switch toggle"))
        && !word.is(MODIFIERS)
        && !word.precedes("id ids name")
}

/// Whether `word` is a known verb of change, wherever its clause starts.
fn is_a_change(word: &str, next: &str) -> bool {
    form_in(CHANGE_VERBS, word).is_some()
        || form_in(AMBIGUOUS_VERBS, word).is_some() && is_among(DETERMINERS, next)
}

/// Whether `word` is a verb of change whose object has no determiner, as in "Runs kubectl" or ",
/// discarding changes".
fn is_a_change_at(position: ClauseStart, word: &str, next: &str) -> bool {
    may_be_an_object(next)
        && match position {
            ClauseStart::Sentence => is_third_person(word) || is_among(RUN_VERBS, word),
            ClauseStart::AfterLink => is_third_person(word),
            ClauseStart::AfterPunctuation => {
                CHANGE_VERBS.split_whitespace().any(|verb| is_gerund_of(verb, word))
            }
        }
}

/// An open negation: a word such as `not` whose scope has not ended yet.
struct Negation<'t> {
    word: &'t str,
    /// Whether only verbs have followed so far. If so, a comma does not end the negation, as in
    /// "does not create, change or delete".
    has_only_verbs: bool,
}

impl Negation<'_> {
    /// Whether `word` is still within the negation's scope.
    fn covers(&mut self, word: Word<'_>) -> bool {
        let token = word.text;
        let is_of_a_noun = is_among("no nothing without", self.word);
        let continues = is_a_negation(word.previous) || word.follows("or");
        let starts_new_clause = is_third_person(token)
            && !continues
            && match self.has_only_verbs {
                true => self.word != "never",
                false => word.precedes(DETERMINERS),
            };
        let ends = match token {
            "" => !self.has_only_verbs && !word.precedes("nor or"),
            "are" | "is" => !is_of_a_noun && !continues,
            _ => is_among(NEGATION_ENDS, token) && !continues || starts_new_clause,
        };
        let is_a_verb = form_in(CHANGE_VERBS, token).or(form_in(AMBIGUOUS_VERBS, token)).is_some();
        self.has_only_verbs &= is_a_verb || token.is_empty() || token == "or";
        !ends
    }
}

/// Whether a sentence refers the reader to another tool. "Use delete_row to remove one" does, and
/// "Use to remove one" does not.
fn is_about_another_tool(tokens: &[String]) -> bool {
    let tokens = Vec::from_iter(tokens.iter().filter(|token| *token != "the"));
    let names_a_tool = |(position, token): (usize, &&String)| {
        let after = |distance: usize| tokens.get(position + distance).map_or("", |it| it.as_str());
        let is_a_name = after(1).contains(['_', '-']) && !after(1).contains('=');
        is_among(ADVICE, token)
            && (is_a_name || after(1) != "this" && is_among("instead tool", after(2)))
    };
    tokens.first().is_some_and(|first| is_among(ADVICE, first))
        && tokens.iter().enumerate().any(names_a_tool)
}

/// The first two words of a description from where it says what the tool does: after a tag such as
/// "[Beta]", a heading such as "Purpose:", or an opening such as "Use this tool to".
pub(super) fn summary(text: &str) -> WordList {
    let words =
        untagged(text).split(|each: char| !each.is_alphabetic()).filter(|word| !word.is_empty());
    let words = words
        .map(str::to_lowercase)
        .skip_while(|word| is_among(OPENINGS, word) || is_an_adverb(word));
    WordList::of(&Vec::from_iter(words.take(2)).join(" "))
}

/// `text` without a leading tag such as "[Beta]".
fn untagged(text: &str) -> &str {
    let tag = text.trim_start().strip_prefix(['[', '(']).and_then(|it| it.split_once([']', ')']));
    tag.map_or(text, |(_, rest)| rest)
}

/// Finds a verb that may act in a description that opens with several, as in "Get or set" or "List,
/// apply or pop".
pub(super) fn alternative_in(text: &str) -> Option<String> {
    let sentence = first_sentence(untagged(text)).to_lowercase().replace(['&', '+'], ",");
    let words = tokens(&sentence).into_iter().filter(|word| !is_an_adverb(word));
    let mut verbs = Vec::new();
    let mut expects_a_verb = true;
    for word in words.skip_while(|word| word.is_empty() || is_among(OPENINGS, word)) {
        let links = word.is_empty() || is_among(LINKS, &word);
        if !links && !expects_a_verb {
            break;
        }
        expects_a_verb = links;
        verbs.extend((!links).then_some(word));
    }
    let offers_a_read = verbs.iter().any(|verb| is_harmless(verb));
    let other = verbs.iter().find(|verb| offers_a_read && !is_harmless(verb))?;
    Some(format!("{other:.40}"))
}

fn is_third_person(token: &str) -> bool {
    form_in(CHANGE_VERBS, token)
        .or(form_in(AMBIGUOUS_VERBS, token))
        .is_some_and(|verb| verb != token)
}
