//! Escapes untrusted text for display, so that it cannot hide, reorder or forge the text around it.

use std::fmt::{self, Write as _};

use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory as _};

/// Whether `character` is invisible, looks like a space, or changes how its neighbours are shown.
pub fn is_hidden(character: char) -> bool {
    match character {
        ' '..='~' => false,
        // Unicode classes these as letters, marks or symbols, but they are rendered blank.
        '\u{034F}' | '\u{115F}' | '\u{1160}' | '\u{17B4}' | '\u{17B5}' => true,
        '\u{180B}'..='\u{180F}' | '\u{2800}' | '\u{3164}' | '\u{FE00}'..='\u{FE0F}' => true,
        '\u{FFA0}' | '\u{FFFC}' | '\u{1D159}' | '\u{E0100}'..='\u{E01EF}' => true,
        _ => matches!(
            character.general_category_group(),
            GeneralCategoryGroup::Other | GeneralCategoryGroup::Separator
        ),
    }
}

/// Whether `text` can be shown unambiguously without quotes.
pub fn is_plain_word(text: &str) -> bool {
    !text.is_empty()
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-./:@%+,".contains(&byte))
}

/// Displays text on one line, with each hidden character escaped, as in `\n` or `\u{202E}`.
pub struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| escape(character, f))
    }
}

/// Displays [`Escaped`] text in double quotes, with quotes and backslashes escaped too. Different
/// texts never give the same output.
pub struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for character in self.0.chars() {
            if matches!(character, '"' | '\\') {
                f.write_char('\\')?;
            }
            escape(character, f)?;
        }
        f.write_char('"')
    }
}

fn escape(character: char, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    match character {
        '\n' | '\r' | '\t' => write!(f, "{}", character.escape_default()),
        _ if is_hidden(character) => write!(f, "\\u{{{:04X}}}", u32::from(character)),
        _ => f.write_char(character),
    }
}

/// Rewrites the hidden characters in JSON text as `\u` escapes. The value does not change.
pub fn escape_hidden_in_json(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for character in json.chars() {
        if character > '~' && is_hidden(character) {
            for unit in character.encode_utf16(&mut [0; 2]) {
                let _ = write!(safe, "\\u{unit:04x}");
            }
        } else {
            safe.push(character);
        }
    }
    safe
}
