//! Detection of misspelt words and malformed markers that were probably meant for a selected word.
//!
//! The parser treats these as other words or as plain text, so encryption would silently skip them.

use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization as _;

use super::WordSet;
use crate::Separators;
use crate::markup::{BEGIN_KEYWORDS, Document, Node};

/// Keywords other than `BEGIN` whose presence shows that a block's text is unencrypted.
const OTHER_KEYWORDS: &[&str] = &["END", "UNCLASSIFY", "STORED"];
/// The part of the left separator that follows the comment sign in every supported language.
const OPENER: &str = "<(";
/// The minimum length of a word that is checked for typos. Shorter words resemble too many others.
const MIN_TYPO_CHECK_LENGTH: usize = 3;

pub(super) struct NearMisses<'s> {
    /// The selected words, normalized by [`fold`].
    selected: HashSet<String>,
    /// Maps each normalized selected word that has a block to its [`stem`]. A selected word with no
    /// block is left out, because that word is more likely to be the typo.
    stems: HashMap<String, String>,
    /// Words that already have an encrypted block, and so are taken to be deliberate.
    in_use: HashSet<&'s str>,
    separators: &'s Separators,
}

impl<'s> NearMisses<'s> {
    pub(super) fn new(words: &WordSet, document: &'s Document<'_>) -> Self {
        let present =
            HashSet::<&str>::from_iter(document.walk().filter_map(|(node, _)| node.word()));
        let present = words.iter().filter(|word| present.contains(word));
        Self {
            selected: words.iter().map(fold).collect(),
            stems: present.map(|word| (fold(word), stem(word))).collect(),
            in_use: document.walk().filter_map(|(node, _)| Some(node.encrypted()?.word)).collect(),
            separators: document.separators,
        }
    }

    /// Whether `word`, or a part of it between commas or colons, is a selected word or a near miss
    /// of one.
    pub(super) fn has_word(&self, word: &str) -> bool {
        word.split([',', ':']).any(|part| {
            let folded = fold(part);
            let is_mistyped = |(selected, its_stem): (&String, &String)| {
                selected.chars().count() >= MIN_TYPO_CHECK_LENGTH
                    && is_one_typo_from(&folded, selected)
                    && stem(part) != *its_stem
            };
            self.selected.contains(&folded)
                || !self.in_use.contains(part) && self.stems.iter().any(is_mistyped)
        })
    }

    /// Returns the number of the first line in `plain` that contains a marker for a selected word.
    pub(super) fn marker_in(&self, plain: &Node<'_>) -> Option<usize> {
        let (left, right) = self.separators.innermost();
        let mut openers = vec![OPENER];
        if left != OPENER {
            openers.push(left);
        }
        let has_marker = |text: &str| {
            let mut rests = openers.iter().flat_map(|opener| text.split(opener).skip(1));
            rests.any(|rest| self.is_marker(rest.split(right).next().unwrap_or(rest)))
                || self.has_loose_marker(text)
        };
        (plain.line..)
            .zip(plain.raw.lines())
            .find(|(_, text)| has_marker(text))
            .map(|(line, _)| line)
    }

    /// Whether `inside`, the text after an opener such as `<(`, is a marker for a selected word.
    /// The closing separator may be missing.
    fn is_marker(&self, inside: &str) -> bool {
        let inside = inside.split(")>").next().unwrap_or(inside);
        let mut tokens = inside.split_whitespace();
        let first = tokens.next().map(fold).unwrap_or_default();
        let mut keywords = BEGIN_KEYWORDS.iter().chain(OTHER_KEYWORDS);
        let starts_with_keyword =
            keywords.clone().any(|known| *known == first) || is_one_typo_from(&first, "BEGIN");
        (starts_with_keyword && tokens.any(|word| self.has_word(word)))
            || keywords.any(|keyword| self.is_keyword_and_word(inside, keyword))
    }

    /// Whether `line` has `BEGIN` and a selected word between angle brackets, or alone in a
    /// comment. Other keywords are not checked here, because they are too common in ordinary code.
    fn has_loose_marker(&self, line: &str) -> bool {
        if !["BEGIN", "Begin", "begin"].iter().any(|keyword| line.contains(keyword)) {
            return false;
        }
        let is_pem = line.contains("-----");
        let is_a_comment = !line.trim_start().starts_with(char::is_alphanumeric) && !is_pem;
        let whole = (is_a_comment && line.contains("BEGIN")).then_some(line);
        let bracketed = line.split('<').skip(1).filter_map(|rest| Some(rest.split_once('>')?.0));
        // Requiring capitals or a space avoids matching a generic type such as `Vec<BeginPay>`.
        let bracketed = bracketed.filter(|inside| inside.contains("BEGIN") || inside.contains(' '));
        bracketed.chain(whole).any(|text| self.is_keyword_and_word(text, "BEGIN"))
    }

    /// Whether `text` is just `keyword` and a selected word, in either order and with any
    /// punctuation.
    fn is_keyword_and_word(&self, text: &str, keyword: &str) -> bool {
        let is_punctuation = |each: char| !each.is_alphanumeric();
        let text = text.trim_matches(is_punctuation).to_uppercase();
        let word = text.strip_prefix(keyword).or_else(|| text.strip_suffix(keyword));
        word.is_some_and(|word| self.has_word(word.trim_matches(is_punctuation)))
    }
}

fn is_one_typo_from(word: &str, other: &str) -> bool {
    word.chars().count().abs_diff(other.chars().count()) <= 1
        && strsim::osa_distance(word, other) == 1
}

/// Returns `word` without its digits and single-letter parts. Words in a series, such as `KEY1` and
/// `KEY2` or `KEY_A` and `KEY_B`, share a stem and are not treated as typos of each other.
fn stem(word: &str) -> String {
    let parts = word.split(|each: char| !each.is_alphanumeric());
    let long = String::from_iter(parts.filter(|part| part.chars().count() > 1));
    fold(&long).replace(char::is_numeric, "")
}

/// Normalizes `word` to its letters and digits, ignoring case, accents and character width. A word
/// with no letters or digits is returned unchanged.
fn fold(word: &str) -> String {
    let letters = word.nfkd().filter(|each| each.is_alphanumeric());
    let folded = String::from_iter(letters.flat_map(char::to_uppercase));
    if folded.is_empty() { word.to_owned() } else { folded }
}
