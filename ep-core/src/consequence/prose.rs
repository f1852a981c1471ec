//! Heuristics that find changes and secrets in a tool's English description.

use super::keywords::{WordList, is_a_form_of};
use super::verbs::{
    ClauseStart, is_among, is_an_adverb, is_gerund_of, is_harmless, may_act, may_be_an_object,
};

/// Verbs that change something, and are seldom nouns.
pub(super) const CHANGE_VERBS: &str = "activate add append approve assign cancel create deactivate del \
    delete dequeue destroy disable discard enable erase flush insert kill modify overwrite purge reboot \
    regenerate remove rename reset restart restore revoke rm rotate send shutdown submit terminate \
    truncate uninstall unlink upsert wipe write";
/// Verbs that change something, and are often nouns or adjectives too.
pub(super) const AMBIGUOUS_VERBS: &str = "acknowledge alter apply archive change charge clear close commit \
    consume deploy drop edit evaluate evict execute expire grant install invalidate invite invoke issue launch mark \
    merge mint move mutate patch pay pop post prune publish push put refund replace run save set share \
    start stop store transfer trigger update upload";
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
const NEGATIONS: &str = "cannot no never neither nor not nothing without";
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

/// Words for credentials and other secrets.
const SECRETS: &str = "access_key api_key apikey bearer ci_variable connection_setting client_key config_var \
    connection_string connection_uri cookie credential dsn encryption_key env_var environment_variable \
    jwt kubeconfig license_key master_key mnemonic otp passcode passphrase passwd password \
    pipeline_variable private_key recovery_code role_key secret seed_phrase session_key signing_key \
    ssh_key account_key auth_header authorization_header connection_url database_uri database_url db_url \
    dotenv env_file jdbc_url mongodb_uri postgres_url pre_authenticated presigned process_environment pwd redis_url \
    secure_string signed_url backup_code card_number cvc cvv login_link magic_link pem pre_shared_key psk \
    reset_link auth_code authorization_code epp_code login_url sign_in_link sign_on_link and_key \
    global_var variable_group sas_url shared_key totp hmac_key pin recovery_key recovery_phrase webhook_key";
/// Secrets that a description often names because the server needs them.
const SETUP_SECRETS: &str =
    "access_token api_key api_token credential env_var environment_variable token";
/// Words which show that a nearby "token" is a page cursor, a unit of text or a coin.
const OTHER_TOKENS: &str = "budget contains context continuation count crypto cursor limit max next page \
    pagination price symbol sync total usage consume efficiency efficient fewer reduce saving";
/// Words that introduce a secret which the tool needs or withholds, and so does not return.
const CAVEAT_WORDS: &str =
    "accessible based excluding hides masks need omits redacts require using";
/// Words after which a sentence is again about what the tool returns.
const OUTPUT_WORDS: &str = "along contain containing display fetch get give include included including list \
    output plus print provide read retrieve return returned returning reveal show together";
/// The most words in an item of a list, as in "no passwords, tokens, or API keys".
const LONGEST_ITEM: usize = 3;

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
/// delete".
pub(super) fn change_in(text: &str, subject: Subject) -> Option<String> {
    let is_of_an_input = subject == Subject::Input;
    sentences(&unwrapped(text)).enumerate().find_map(|(number, sentence)| {
        if WordList::of(sentence).has("be_undone") {
            return Some("undone".to_owned());
        }
        let tokens = tokens(&sentence.to_lowercase());
        if is_about_another_tool(&tokens) && !is_of_an_input {
            return None;
        }
        let at = |index: Option<usize>| index.and_then(|index| tokens.get(index));
        // As in "Files over the limit are skipped".
        let has_plural_subject = tokens
            .iter()
            .take_while(|it| !it.is_empty() && !is_among("and that which", it))
            .any(|it| it == "are");
        let speaks_of_the_tool =
            tokens.first().is_some_and(|first| is_among(SELF_REFERENCES, first))
                || tokens
                    .windows(2)
                    .any(|pair| is_among("it_can it_will tool_can tool_will", &pair.join("_")));
        // `Some` while the next word would be the first of a clause.
        let mut clause = Some(ClauseStart::Sentence);
        let mut is_conditional = false;
        let mut negation: Option<Negation<'_>> = None;
        for (index, token) in tokens.iter().enumerate() {
            let previous = at(index.checked_sub(1));
            let next = at(Some(index + 1));
            if is_a_negation(token) {
                negation = Some(Negation { word: token, has_only_verbs: true });
                continue;
            }
            if let Some(open) = &mut negation {
                if open.covers(previous, token, next) {
                    continue;
                }
                negation = None;
                clause = Some(ClauseStart::AfterLink);
            }
            let follows = |list| previous.is_some_and(|it| is_among(list, it));
            let next = next.map_or("", String::as_str);
            let is_advice = (is_of_an_input || number > 0)
                && is_among(INSTRUCTIONS, token)
                && !follows("also automatically it to tool will")
                || is_of_an_input
                    && is_among("disable enable", token)
                    && !is_among(DETERMINERS, next)
                || is_of_an_input && token == "adds" && index == 0
                || token == "enables" && is_among("agents ai you", next);
            let expects_a_verb = |position| match position {
                ClauseStart::Sentence => number == 0 || !has_plural_subject,
                ClauseStart::AfterLink => {
                    follows("also automatically but it permanently then tool")
                        || tokens.first().is_some_and(|verb| verb.ends_with('s'))
                }
                ClauseStart::AfterPunctuation => false,
            };
            // As in "Get the volume or set volume".
            let is_offered = number == 0
                && (follows("and or then")
                    || previous.is_some_and(String::is_empty) && may_be_an_object(next))
                && (is_among(AMBIGUOUS_VERBS, token) || is_among("switch toggle", token))
                && !is_among(MODIFIERS, token)
                && !is_among("id ids name", next);
            // After the first sentence, "Save the id" and "you can create one" are said to the caller.
            let is_said_to_the_caller =
                number > 0 && !is_of_an_input && !token.ends_with('s') && !speaks_of_the_tool;
            let is_too_weak = number > 0
                && subject == Subject::ReadOnlyTool
                && form_in(CHANGE_VERBS, token).is_none()
                && !is_third_person(token);
            let is_a_verb = |position| match is_of_an_input {
                _ if is_advice || is_said_to_the_caller || is_too_weak => false,
                true => is_a_change(token, next),
                false => {
                    is_offered
                        || is_a_change(token, next)
                        || is_a_change_at(position, token, next)
                        || may_act(
                            token,
                            next,
                            position,
                            number == 0 || follows("also can may will"),
                            expects_a_verb(position),
                        )
                }
            };
            // A passive in a condition, as in "those that are deleted", only selects items.
            is_conditional = !token.is_empty() && is_conditional
                || is_among("if that when whether which", token);
            let is_possible = at(index.checked_sub(2)).is_some_and(|modal| modal == "can");
            // As in "Scripts are removed from the output".
            let is_of_the_output = next == "from"
                && tokens.iter().any(|it| is_among("output response result results", it));
            let is_passive = !is_of_the_output
                && !is_conditional
                && !is_possible
                && follows("are be get gets is");
            if clause.is_some_and(is_a_verb)
                || form_in(WARNINGS, token).is_some()
                || is_passive && is_among(PARTICIPLES, token)
            {
                return Some(format!("{token:.40}"));
            }
            let links = is_among(LINKS, token)
                || is_among("it tool this", token)
                || number == 0 && is_among("after by while", token) && next.ends_with("ing")
                || token == "you" && follows("let lets")
                || token == "to" && (is_of_an_input || follows(PURPOSES));
            clause = match token.is_empty() {
                true if index == 0 => clause,
                true => Some(ClauseStart::AfterPunctuation),
                false if links => Some(ClauseStart::AfterLink),
                false if is_an_adverb(token) => clause,
                false => None,
            };
        }
        None
    })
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
    /// Whether `token` is still within the negation's scope.
    fn covers(&mut self, previous: Option<&String>, token: &str, next: Option<&String>) -> bool {
        let is_of_a_noun = is_among("no nothing without", self.word);
        let precedes = |list| next.is_some_and(|it| is_among(list, it));
        let continues = previous.is_some_and(|it| is_a_negation(it) || it == "or");
        let starts_new_clause = is_third_person(token)
            && !continues
            && match self.has_only_verbs {
                true => self.word != "never",
                false => precedes(DETERMINERS),
            };
        let ends = match token {
            "" => !self.has_only_verbs && !precedes("nor or"),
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

/// Finds a secret that `text` mentions, ignoring those that the tool needs or withholds.
pub(super) fn secret_in(text: &str) -> Option<&'static str> {
    sentences(text).enumerate().find_map(|(number, sentence)| {
        if number > 0 && sentence.trim_start().starts_with("Requires") && !sentence.contains(',') {
            return None;
        }
        let tokens = without_withheld(tokens(&sentence.replace(".env", " dotenv")));
        // Keep only the words outside caveats such as "requires an API key".
        let mut kept = Vec::new();
        let mut is_a_caveat = false;
        let mut continues = false;
        for clause in tokens.split(String::is_empty) {
            is_a_caveat &= clause.len() <= LONGEST_ITEM;
            for token in clause {
                let word = token.to_lowercase();
                let opens = is_a_negation(&word) || form_in(CAVEAT_WORDS, &word).is_some();
                let closes =
                    !continues && (word == "but" || form_in(OUTPUT_WORDS, &word).is_some());
                is_a_caveat = opens || is_a_caveat && !closes;
                continues = opens || is_among("are be ever is or", &word);
                if !is_a_caveat {
                    kept.push(token.as_str());
                }
            }
        }
        // Further on, these words are usually about the server's setup or a model's tokens.
        let words = WordList::of(&kept.join(" "));
        let is_about_output = number == 0 || words.has(OUTPUT_WORDS);
        secret_named(&words)
            .filter(|word| number == 0 || *word != "token" || words.has("the_token its_token"))
            .filter(|word| is_about_output || !is_among(SETUP_SECRETS, word))
    })
}

/// Removes a clause which only says that its subject is hidden, as "passwords are always masked"
/// does. The rest of the sentence may still give out another secret.
fn without_withheld(mut tokens: Vec<String>) -> Vec<String> {
    let words = Vec::from_iter(tokens.iter().map(|token| token.to_lowercase()));
    // As in "The secret is never included".
    if let Some(position) = words.windows(3).position(|run| matches!(run, [verb, negation, participle]
        if is_among("are is", verb) && is_among("never not", negation) && is_among("exposed included returned shown", participle)))
        && !words.iter().any(|word| word.is_empty() || is_among("and but except unless", word))
    {
        return tokens.split_off(position);
    }
    let Some(verb) = words.iter().position(|word| is_among("masked omitted redacted", word)) else {
        return tokens;
    };
    let before = words.get(..verb).unwrap_or_default();
    let link = before.iter().rposition(|word| {
        word.is_empty() || is_among("although and as since though whereas while with", word)
    });
    let start = link.map_or(0, |link| link + 1);
    let clause = || before.iter().skip(start);
    let has_exception = words.iter().any(|word| {
        is_among("but default except if only otherwise unless when", word) || is_a_negation(word)
    });
    if !has_exception
        && clause().filter(|word| is_among("are is", word)).count() <= 1
        && clause().all(|word| form_in(OUTPUT_WORDS, word).is_none())
    {
        tokens.drain(start..=verb);
    }
    tokens
}

/// Finds the keyword for a secret in a name or a phrase.
pub(super) fn secret_named(words: &WordList) -> Option<&'static str> {
    const CERTAIN: &str =
        "access_token api_token auth_token oauth_token refresh_token session_token";
    let token = || if words.has(OTHER_TOKENS) { None } else { words.find("token") };
    words.find(SECRETS).or_else(|| words.find(CERTAIN)).or_else(token)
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

pub(super) fn first_sentence(text: &str) -> &str {
    sentences(text).next().unwrap_or_default()
}

/// The word of `list` that `token` is a form of.
fn form_in(list: &'static str, token: &str) -> Option<&'static str> {
    list.split_whitespace().find(|word| is_a_form_of(word, token))
}

fn is_third_person(token: &str) -> bool {
    form_in(CHANGE_VERBS, token)
        .or(form_in(AMBIGUOUS_VERBS, token))
        .is_some_and(|verb| verb != token)
}

fn is_a_negation(token: &str) -> bool {
    is_among(NEGATIONS, token) || token.ends_with("n't")
}

/// Joins the lines of a sentence that was wrapped, as in a docstring.
fn unwrapped(text: &str) -> String {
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

fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split(['\n', ';', '!', '?']).flat_map(|line| line.split(". "));
    parts.filter(|part| !part.trim().is_empty())
}

/// Splits `sentence` into words, with an empty token for each punctuation mark that can end a
/// clause. A name such as `create_issue` stays one token, so it is not taken for a verb.
fn tokens(sentence: &str) -> Vec<String> {
    let sentence = sentence.replace('’', "'");
    let clauses = sentence.split([',', ':', '(', '/', '|', '—']).map(|clause| {
        let words = clause.split_whitespace();
        let bare = words.map(|word| word.trim_matches(|each: char| !each.is_alphanumeric()));
        Vec::from_iter(bare.map(str::to_owned))
    });
    Vec::from_iter(clauses).join(&String::new())
}
