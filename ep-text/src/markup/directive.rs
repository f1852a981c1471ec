//! Parsing and formatting of one directive line: its separators, keyword, arguments and fields.

use std::str::{FromStr, SplitWhitespace};

use crate::error::invalid;
use crate::{Error, Result};

/// Each supported language's name, left separator and right separator.
const LANGUAGES: [(&str, &str, &str); 5] = [
    ("c", "// <(", ")>"),
    ("raw", "<(", ")>"),
    ("python", "# <(", ")>"),
    ("html", "<!-- <(", ")> -->"),
    ("latex", "% <(", ")>"),
];

/// The strings that open and close a directive, such as `// <(` and `)>`.
///
/// A file does not record which separators it uses, so the caller must supply them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Separators {
    pub(super) left: String,
    pub(super) right: String,
}

/// A directive line split into parts, so that it can be rewritten with the same layout.
#[derive(Clone, Copy)]
pub(crate) struct Directive<'a> {
    /// The indentation, the left separator and the space after it.
    prefix: &'a str,
    /// The keyword, with any alias replaced by its standard form. Empty in an empty directive.
    pub(crate) keyword: &'a str,
    /// The whitespace between the keyword and the arguments.
    gap: &'a str,
    pub(crate) args: &'a str,
    /// Everything after the arguments, including the right separator and the line ending.
    suffix: &'a str,
}

/// The `key:value` tokens at the end of a directive's arguments.
#[derive(Clone, Copy)]
pub(crate) struct Fields<'a>(pub(super) &'a str);

impl<'a> Fields<'a> {
    pub(crate) fn new(args: &'a str) -> Self {
        Self(args)
    }

    /// Whether other tokens come before the fields. The canonical form omits such tokens, so no
    /// signature covers them.
    pub(crate) fn has_stray_tokens(self) -> bool {
        self.0.split_whitespace().count() > self.iter().count()
    }
}

impl Separators {
    /// Creates custom separators. Each must be non-empty, on one line, and have no space at its
    /// ends.
    pub fn new(left: &str, right: &str) -> Result<Self> {
        let is_valid = |text: &str| !text.is_empty() && text.trim() == text && !text.contains('\n');
        if !is_valid(left) || !is_valid(right) {
            return Err(invalid("a separator is part of one line, with no space at either end"));
        }
        Ok(Self { left: left.to_owned(), right: right.to_owned() })
    }

    /// Returns each supported language's name and separators.
    fn known() -> [(&'static str, Self); 5] {
        LANGUAGES.map(|(name, left, right)| (name, Self { left: left.into(), right: right.into() }))
    }

    /// Returns the separators without their comment signs, such as `<(` and `)>`.
    pub(crate) fn innermost(&self) -> (&str, &str) {
        let left = self.left.split_whitespace().next_back().unwrap_or(&self.left);
        (left, self.right.split_whitespace().next().unwrap_or(&self.right))
    }

    /// Parses `line` as a directive. Returns `None` if it is plain text.
    pub(crate) fn parse_line<'a>(&self, line: &'a str) -> Result<Option<Directive<'a>>> {
        let Some(opened) = line.trim_start().strip_prefix(&self.left) else { return Ok(None) };
        let inside = opened.trim_end().strip_suffix(&self.right);
        let inside = inside
            .ok_or_else(|| invalid(format_args!("a directive must end with {}", self.right)))?;
        // The file's language would end the comment at such a line break, and run the rest as code.
        if inside.contains(['\r', '\u{2028}', '\u{2029}']) {
            return Err(invalid("a directive holds a bare CR or another line break"));
        }
        let tokens = inside.trim();
        let leading_space = inside.len() - inside.trim_start().len();
        let (prefix, rest) = line.split_at(line.len() - opened.len() + leading_space);
        let (keyword, spaced) =
            tokens.split_at(tokens.find(char::is_whitespace).unwrap_or(tokens.len()));
        let (gap, args) = spaced.split_at(spaced.len() - spaced.trim_start().len());
        let keyword = match keyword {
            "CLASSIFY" | "SIGNED" => "BEGIN",
            "UNCLASSIFY" => "END",
            "CLASSIFIED" | "SIGNATURE" => "ENCRYPTED",
            other => other,
        };
        let (_, suffix) = rest.split_at(tokens.len());
        Ok(Some(Directive { prefix, keyword, gap, args, suffix }))
    }

    /// Formats a directive in canonical form, without a line ending.
    pub(crate) fn format_line(&self, content: impl std::fmt::Display) -> String {
        format!("{} {content} {}", self.left, self.right)
    }
}

/// The default separators are those of C.
impl Default for Separators {
    fn default() -> Self {
        let [(_, separators), ..] = Self::known();
        separators
    }
}

impl std::fmt::Display for Separators {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&self.format_line("…"))
    }
}

/// Looks up separators by language name.
impl FromStr for Separators {
    type Err = Error;

    fn from_str(language: &str) -> Result<Self> {
        let found = Self::known().into_iter().find(|(name, _)| *name == language);
        found
            .map(|(_, pair)| pair)
            .ok_or_else(|| invalid("a language is c, raw, python, html or latex"))
    }
}

impl<'a> Directive<'a> {
    pub(crate) fn tokens(self) -> SplitWhitespace<'a> {
        self.args.split_whitespace()
    }

    /// Returns the pieces of a line that has this directive's layout, but `keyword` and `args`.
    pub(crate) fn with_content<'b>(self, keyword: &'b str, args: &'b str) -> [&'b str; 5]
    where
        'a: 'b,
    {
        [self.prefix, keyword, if self.gap.is_empty() { " " } else { self.gap }, args, self.suffix]
    }

    /// Whether the line has a line ending. Only a file's last line can lack one.
    pub(crate) fn has_line_ending(self) -> bool {
        self.suffix.ends_with('\n')
    }

    pub(crate) fn without_line_ending(self) -> Self {
        Self { suffix: self.suffix.lines().next().unwrap_or_default(), ..self }
    }

    /// The number of bytes in the line other than its keyword and arguments.
    pub(crate) fn overhead(self) -> usize {
        self.prefix.len() + self.gap.len() + self.suffix.len()
    }
}

impl<'a> Fields<'a> {
    /// Iterates over the fields from right to left.
    pub(crate) fn iter(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.split_whitespace().rev().map_while(|token| token.split_once(':'))
    }

    pub(crate) fn get(self, wanted: &str) -> Option<&'a str> {
        self.iter().find_map(|(key, value)| (key == wanted).then_some(value))
    }

    /// Formats `fields` in canonical form: sorted by key, each preceded by a space.
    pub(crate) fn canonical<K: AsRef<str>, V: AsRef<str>>(
        fields: impl IntoIterator<Item = (K, V)>,
    ) -> String {
        let mut sorted = Vec::from_iter(fields);
        sorted.sort_by(|(one, _), (other, _)| one.as_ref().cmp(other.as_ref()));
        sorted.iter().flat_map(|(key, value)| [" ", key.as_ref(), ":", value.as_ref()]).collect()
    }
}
