//! Tells the hidden characters that ordinary writing needs from those that deserve a warning.

use unicode_properties::UnicodeEmoji as _;
use unicode_script::{Script, UnicodeScript as _};

/// The scripts whose spelling uses the zero-width joiner and non-joiner.
const SCRIPTS_WITH_JOINERS: [Script; 15] = [
    Script::Arabic,
    Script::Bengali,
    Script::Devanagari,
    Script::Gujarati,
    Script::Gurmukhi,
    Script::Kannada,
    Script::Khmer,
    Script::Malayalam,
    Script::Mongolian,
    Script::Myanmar,
    Script::Oriya,
    Script::Sinhala,
    Script::Syriac,
    Script::Tamil,
    Script::Telugu,
];

/// The tags that make the flags of England, Scotland and Wales. Other tags can spell a message.
const FLAG_TAGS: [&str; 3] = [
    "\u{E0067}\u{E0062}\u{E0065}\u{E006E}\u{E0067}\u{E007F}",
    "\u{E0067}\u{E0062}\u{E0073}\u{E0063}\u{E0074}\u{E007F}",
    "\u{E0067}\u{E0062}\u{E0077}\u{E006C}\u{E0073}\u{E007F}",
];

/// Whether a whole `run` of hidden characters is usual between `before` and `after`.
pub(super) fn is_ordinary(before: Option<char>, run: &str, after: Option<char>) -> bool {
    let [before, after] = [before, after].map(|neighbour| neighbour.unwrap_or('\n'));
    let is_emoji = |character: char| !character.is_ascii() && character.is_emoji_char();
    let joins_emoji = is_emoji(before) && is_emoji(after);
    let joins_letters = uses_joiners(before) && !after.is_ascii_alphanumeric();
    match run {
        // A presentation selector, also in a keycap.
        "\u{FE0E}" | "\u{FE0F}" => {
            is_emoji(before) || (before.is_emoji_char() && after == '\u{20E3}')
        }
        "\u{FE0F}\u{200D}" => joins_emoji,
        "\u{200D}" => joins_emoji || joins_letters,
        "\u{200C}" => joins_letters,
        // A no-break space inside a number, before its unit, or by French punctuation.
        "\u{A0}" | "\u{202F}" => {
            (before.is_ascii_digit() && !after.is_whitespace())
                || before == '«'
                || ":;!?»".contains(after)
        }
        // The wide spaces of Chinese and Japanese.
        _ if run.chars().all(|each| each == '\u{3000}') => !before.is_ascii() || !after.is_ascii(),
        _ => before == '🏴' && FLAG_TAGS.contains(&run),
    }
}

fn uses_joiners(letter: char) -> bool {
    letter.script_extension().iter().any(|script| SCRIPTS_WITH_JOINERS.contains(&script))
}
