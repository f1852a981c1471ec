//! RE2's named sets of characters.

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

/// The characters from `first` to `last`, less the surrogates, which no text holds.
pub(super) fn range(first: u32, last: u32) -> ClassUnicode {
    let halves = [(first, last.min(0xD7FF)), (first.max(0xE000), last)];
    let ranges =
        halves.into_iter().filter(|(first, last)| first <= last).filter_map(|(first, last)| {
            Some(ClassUnicodeRange::new(char::from_u32(first)?, char::from_u32(last)?))
        });
    ClassUnicode::new(ranges)
}

pub(super) fn any() -> ClassUnicode {
    range(0, char::MAX.into())
}

/// `\d`, `\s` or `\w`, by its letter in either case. All three are ASCII only.
pub(super) fn perl(letter: char) -> Option<ClassUnicode> {
    match letter.to_ascii_lowercase() {
        'd' => posix("digit"),
        's' => Some(ascii(u8::is_ascii_whitespace)),
        'w' => posix("word"),
        _ => None,
    }
}

/// The class `[:name:]`.
pub(super) fn posix(name: &str) -> Option<ClassUnicode> {
    Some(ascii(match name {
        "alnum" => u8::is_ascii_alphanumeric,
        "alpha" => u8::is_ascii_alphabetic,
        "ascii" => u8::is_ascii,
        "blank" => |byte| matches!(byte, b'\t' | b' '),
        "cntrl" => u8::is_ascii_control,
        "digit" => u8::is_ascii_digit,
        "graph" => u8::is_ascii_graphic,
        "lower" => u8::is_ascii_lowercase,
        "print" => |byte| matches!(byte, b' '..=b'~'),
        "punct" => u8::is_ascii_punctuation,
        "space" => |byte| matches!(byte, b'\t'..=b'\r' | b' '),
        "upper" => u8::is_ascii_uppercase,
        "word" => |byte| byte.is_ascii_alphanumeric() || *byte == b'_',
        "xdigit" => u8::is_ascii_hexdigit,
        _ => return None,
    }))
}

/// The class `\p{name}`: a general category by its short name, a script, or `Any`.
pub(super) fn unicode(name: &str) -> Option<ClassUnicode> {
    let is_capitalised = |word: &str| {
        word.starts_with(|first: char| first.is_ascii_uppercase())
            && word.chars().all(|letter| letter.is_ascii_alphabetic())
            && (word.len() == 1 || word.ends_with(|last: char| last.is_ascii_lowercase()))
    };
    let source = match name {
        "Any" => return Some(any()),
        "Cs" => return Some(ClassUnicode::empty()),
        // RE2 has no class for unassigned code points, and leaves them out of this one.
        "C" => r"[\p{gc=Cc}\p{gc=Cf}\p{gc=Co}]".to_owned(),
        "Cn" | "Lc" => return None,
        _ if !name.split('_').all(is_capitalised) => return None,
        _ if name.len() <= 2 && name != "Yi" => format!(r"\p{{gc={name}}}"),
        _ => format!(r"\p{{sc={name}}}"),
    };
    match regex_syntax::parse(&source).ok()?.into_kind() {
        HirKind::Class(Class::Unicode(class)) => Some(class),
        // A class of one character is read as that character.
        HirKind::Literal(literal) => {
            let only = str::from_utf8(&literal.0).ok()?.chars().next()?;
            Some(range(only.into(), only.into()))
        }
        _ => None,
    }
}

fn ascii(is_member: fn(&u8) -> bool) -> ClassUnicode {
    let members = (0..=0x7F).filter(is_member).map(char::from);
    ClassUnicode::new(members.map(|member| ClassUnicodeRange::new(member, member)))
}
