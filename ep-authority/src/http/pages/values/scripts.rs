//! Finds the words that mix scripts, such as "paypal" with a Cyrillic letter in it.

use std::ops::Range;

use ep_core::base::visible::is_hidden;
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory as _};
use unicode_script::{Script, UnicodeScript as _};

/// Scripts in which a Latin word is ordinarily written with no space before or after it.
const SCRIPTS_THAT_ADJOIN_LATIN: [Script; 15] = [
    Script::Arabic,
    Script::Bengali,
    Script::Bopomofo,
    Script::Devanagari,
    Script::Han,
    Script::Hangul,
    Script::Hebrew,
    Script::Hiragana,
    Script::Katakana,
    Script::Khmer,
    Script::Lao,
    Script::Myanmar,
    Script::Tamil,
    Script::Thai,
    Script::Tibetan,
];
/// Greek letters that resemble no Latin one, and that units and formulas use: μs, kΩ, Δt.
const GREEK_SYMBOLS: &str = "μΩ\u{2126}Δπλθφ";
const MAX_LETTERS_OF_A_UNIT: usize = 4;

/// Adjacent letters of another script than most of their word.
pub(super) struct Foreign {
    pub(super) range: Range<usize>,
    pub(super) script: Script,
    /// The script of most of the word.
    pub(super) among: Script,
}

/// Adjacent letters of one script.
struct Run {
    range: Range<usize>,
    script: Script,
    letters: usize,
}

/// The foreign letters of `text`, in order.
pub(super) fn foreign_letters(text: &str) -> Vec<Foreign> {
    let mut found = Vec::new();
    if text.is_ascii() {
        return found;
    }
    let mut word: Vec<Run> = Vec::new();
    let mut previous = ' ';
    for (at, character) in text.char_indices().chain([(text.len(), ' ')]) {
        // In source code, the `n` of `\n` is not part of the word that follows it.
        let is_escape = previous == '\\' && matches!(character, 'n' | 'r' | 't');
        previous = character;
        if is_escape || !is_in_a_word(character) {
            if word.len() > 1 {
                examine(text, &word, &mut found);
            }
            word.clear();
            continue;
        }
        let script =
            if character.is_ascii_alphabetic() { Script::Latin } else { character.script() };
        let end = at + character.len_utf8();
        match (script, word.last_mut()) {
            (Script::Common | Script::Inherited | Script::Unknown, _) => {}
            (_, Some(run)) if run.script == script => {
                run.range.end = end;
                run.letters += 1;
            }
            _ => word.push(Run { range: at..end, script, letters: 1 }),
        }
    }
    found
}

fn is_in_a_word(character: char) -> bool {
    if character.is_ascii() {
        return character.is_ascii_alphanumeric();
    }
    let is_mark = || character.general_category_group() == GeneralCategoryGroup::Mark;
    (character.is_alphanumeric() || is_mark()) && !is_hidden(character)
}

/// Examines letters with no space between them. A script that adjoins Latin divides them into
/// words, unless its letters look Latin and stand between Latin ones.
fn examine(text: &str, runs: &[Run], found: &mut Vec<Foreign>) {
    let is_latin = |index| runs.get(index).is_some_and(|run: &Run| run.script == Script::Latin);
    let mut word = Vec::new();
    for (index, run) in runs.iter().enumerate() {
        let imitates_latin = || {
            let mut looks = unicode_security::skeleton(run.text_in(text));
            index.checked_sub(1).is_some_and(is_latin)
                && is_latin(index + 1)
                && looks.all(|each| each.is_ascii_alphanumeric())
        };
        if SCRIPTS_THAT_ADJOIN_LATIN.contains(&run.script) && !imitates_latin() {
            examine_word(text, &word, found);
            word.clear();
        } else {
            word.push(run);
        }
    }
    examine_word(text, &word, found);
}

fn examine_word(text: &str, word: &[&Run], found: &mut Vec<Foreign>) {
    let is_latin_or_symbol = |run: &&Run| {
        run.script == Script::Latin
            || run.text_in(text).chars().all(|each| GREEK_SYMBOLS.contains(each))
    };
    let letters: usize = word.iter().map(|run| run.letters).sum();
    if word.len() < 2 || (letters <= MAX_LETTERS_OF_A_UNIT && word.iter().all(is_latin_or_symbol)) {
        return;
    }
    let mut totals: Vec<(Script, usize)> = Vec::new();
    for run in word {
        match totals.iter_mut().find(|(script, _)| *script == run.script) {
            Some((_, total)) => *total += run.letters,
            None => totals.push((run.script, run.letters)),
        }
    }
    let most = totals.into_iter().max_by_key(|(script, total)| (*total, *script == Script::Latin));
    let Some((among, _)) = most else { return };
    let others = word.iter().filter(|run| run.script != among);
    found.extend(others.map(|run| Foreign { range: run.range.clone(), script: run.script, among }));
}

impl Run {
    fn text_in<'a>(&self, text: &'a str) -> &'a str {
        text.get(self.range.clone()).unwrap_or_default()
    }
}
