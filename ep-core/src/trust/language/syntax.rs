//! The parser of `.ttp` syntax. Each node keeps its byte offset, for error messages.

use std::time::Duration;

use crate::base::visible::Quoted;

const KINDS: [&str; 6] = ["subject", "trust", "proof", "authority_context", "delegation", "policy"];
const MAX_NESTING: usize = 8;

/// A syntax error, and its byte offset.
pub(super) struct SyntaxError {
    pub(super) offset: usize,
    pub(super) message: String,
}

impl SyntaxError {
    fn new(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into() }
    }
}

/// A top-level block: `kind "name" { key = value … }`.
pub(super) struct Block<'a> {
    pub(super) kind: &'a str,
    pub(super) name: String,
    pub(super) offset: usize,
    pub(super) entries: Vec<KeyValue<'a>>,
}

/// One `key = value` entry.
pub(super) struct KeyValue<'a> {
    pub(super) key: &'a str,
    pub(super) offset: usize,
    pub(super) value: Value<'a>,
}

pub(super) struct Value<'a> {
    pub(super) offset: usize,
    pub(super) form: ValueKind<'a>,
}

pub(super) enum ValueKind<'a> {
    /// A quoted string or a bare word.
    Text(String),
    Bool(bool),
    Number(f64),
    Duration(&'a str),
    List(Vec<Value<'a>>),
    /// A call, such as `exponential(halflife = 6h)`.
    Call(&'a str, Vec<KeyValue<'a>>),
    /// A nested block, which only `decay` may have.
    Nested(Vec<KeyValue<'a>>),
}

/// Parses a whole file into its blocks.
pub(super) fn blocks(text: &str) -> Result<Vec<Block<'_>>, SyntaxError> {
    let mut parser =
        Parser { rest: text.strip_prefix('\u{FEFF}').unwrap_or(text), length: text.len() };
    parser.version()?;
    let mut blocks = Vec::new();
    while parser.peek().is_some() {
        blocks.push(parser.block()?);
    }
    Ok(blocks)
}

/// Parses a number followed by `ms`, `s`, `m`, `h` or `d`.
pub(super) fn duration(text: &str) -> Option<Duration> {
    let units = [("ms", 1e-3), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("d", 86_400.0)];
    let (count, unit) = units
        .into_iter()
        .find_map(|(name, unit)| Some((unsigned(text.strip_suffix(name)?)?, unit)))?;
    Duration::try_from_secs_f64(count * unit).ok()
}

fn unsigned(text: &str) -> Option<f64> {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    if text.splitn(2, '.').all(is_digits) { text.parse().ok() } else { None }
}

fn is_identifier(word: &str) -> bool {
    let is_a_letter = |each: char| each.is_ascii_alphabetic() || each == '_';
    word.starts_with(is_a_letter)
        && word.chars().all(|each| is_a_letter(each) || each.is_ascii_digit())
}

/// A recursive-descent parser. It is `Copy`, so that a copy can look ahead.
#[derive(Clone, Copy)]
struct Parser<'a> {
    rest: &'a str,
    /// The length of the whole text, from which offsets are computed.
    length: usize,
}

impl<'a> Parser<'a> {
    fn version(&mut self) -> Result<(), SyntaxError> {
        let mut ahead = *self;
        if ahead.word() == "ttp_version" {
            ahead.require('=')?;
            let offset = ahead.offset();
            if ahead.string()? != "0.1" {
                return Err(SyntaxError::new(offset, "the only version is \"0.1\""));
            }
            *self = ahead;
        }
        Ok(())
    }

    fn block(&mut self) -> Result<Block<'a>, SyntaxError> {
        let start = *self;
        let offset = self.offset();
        let kind = self.word();
        if !KINDS.contains(&kind) {
            return Err(start.expected(&format!("a block: {}", KINDS.join(", "))));
        }
        let name = self.string()?;
        if name.is_empty() {
            return Err(SyntaxError::new(offset, "a block's name cannot be empty"));
        }
        Ok(Block { kind, name, offset, entries: self.braced(1)? })
    }

    fn braced(&mut self, depth: usize) -> Result<Vec<KeyValue<'a>>, SyntaxError> {
        self.check_depth(depth)?;
        self.require('{')?;
        let mut entries = Vec::new();
        while !self.take('}') {
            let mut ahead = *self;
            let offset = ahead.offset();
            if ahead.word() == "decay" && ahead.peek() == Some('{') {
                *self = ahead;
                entries.push(KeyValue {
                    key: "decay",
                    offset,
                    value: Value { offset, form: ValueKind::Nested(self.braced(depth + 1)?) },
                });
            } else {
                entries.push(self.entry(depth, "a key or `}`")?);
                self.take(',');
            }
        }
        Ok(entries)
    }

    fn entry(&mut self, depth: usize, wanted: &str) -> Result<KeyValue<'a>, SyntaxError> {
        let start = *self;
        let offset = self.offset();
        let key = self.word();
        if !is_identifier(key) {
            return Err(start.expected(wanted));
        }
        self.require('=')?;
        Ok(KeyValue { key, offset, value: self.value(depth)? })
    }

    fn value(&mut self, depth: usize) -> Result<Value<'a>, SyntaxError> {
        let start = *self;
        let offset = self.offset();
        let form = match self.peek() {
            Some('"') => ValueKind::Text(self.string()?),
            Some('[') => ValueKind::List(self.list(depth + 1)?),
            _ => match self.word() {
                "true" => ValueKind::Bool(true),
                "false" => ValueKind::Bool(false),
                name if is_identifier(name) && self.take('(') => {
                    ValueKind::Call(name, self.arguments(depth + 1)?)
                }
                word if word.get(..1).is_some_and(is_identifier) => {
                    ValueKind::Text(word.to_owned())
                }
                word if duration(word).is_some() => ValueKind::Duration(word),
                word => {
                    let number = word
                        .strip_prefix('-')
                        .map_or(unsigned(word), |rest| Some(-unsigned(rest)?));
                    ValueKind::Number(number.ok_or_else(|| {
                        start.expected("a value; times, rates and `*` are quoted")
                    })?)
                }
            },
        };
        Ok(Value { offset, form })
    }

    fn list(&mut self, depth: usize) -> Result<Vec<Value<'a>>, SyntaxError> {
        self.check_depth(depth)?;
        self.require('[')?;
        let mut items = Vec::new();
        while !self.take(']') {
            items.push(self.value(depth)?);
            if !self.take(',') && self.peek() != Some(']') {
                return Err(self.expected("`,` or `]`"));
            }
        }
        Ok(items)
    }

    fn arguments(&mut self, depth: usize) -> Result<Vec<KeyValue<'a>>, SyntaxError> {
        self.check_depth(depth)?;
        let mut entries = Vec::new();
        while !self.take(')') {
            if !entries.is_empty() && !self.take(',') {
                return Err(self.expected("`,` or `)`"));
            }
            entries.push(self.entry(depth, "a key")?);
        }
        Ok(entries)
    }

    fn string(&mut self) -> Result<String, SyntaxError> {
        let opened = self.offset();
        self.require('"')?;
        let mut text = String::new();
        let mut characters = self.rest.chars();
        loop {
            match characters.next() {
                Some('"') => break,
                Some('\\') => match characters.next() {
                    Some(escaped @ ('"' | '\\')) => text.push(escaped),
                    _ => return Err(SyntaxError::new(opened, r#"the only escapes are \" and \\"#)),
                },
                Some('\n' | '\r') | None => {
                    return Err(SyntaxError::new(opened, "this string does not end on its line"));
                }
                Some(character) => text.push(character),
            }
        }
        self.rest = characters.as_str();
        Ok(text)
    }

    /// Consumes a bare word, number or duration. Returns an empty string if none comes next.
    fn word(&mut self) -> &'a str {
        self.peek();
        let ends_word = |each: char| !each.is_ascii_alphanumeric() && !"_.:*@-".contains(each);
        let end = self.rest.find(ends_word).unwrap_or(self.rest.len());
        let (word, rest) = self.rest.split_at(end);
        self.rest = rest;
        word
    }

    /// Skips white space and comments, and returns the next character without consuming it.
    fn peek(&mut self) -> Option<char> {
        loop {
            self.rest = self.rest.trim_start();
            if !self.rest.starts_with('#') && !self.rest.starts_with("//") {
                return self.rest.chars().next();
            }
            self.rest = self.rest.trim_start_matches(|each| each != '\n' && each != '\r');
        }
    }

    /// The byte offset of the next token.
    fn offset(&mut self) -> usize {
        self.peek();
        self.length - self.rest.len()
    }

    /// Consumes `mark` if it comes next, and says whether it did.
    fn take(&mut self, mark: char) -> bool {
        self.peek();
        let Some(rest) = self.rest.strip_prefix(mark) else { return false };
        self.rest = rest;
        true
    }

    fn require(&mut self, mark: char) -> Result<(), SyntaxError> {
        if self.take(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    fn check_depth(&mut self, depth: usize) -> Result<(), SyntaxError> {
        if depth > MAX_NESTING {
            return Err(SyntaxError::new(
                self.offset(),
                format!("nesting is at most {MAX_NESTING} deep"),
            ));
        }
        Ok(())
    }

    /// An error that names what was wanted, and what comes next instead.
    fn expected(mut self, wanted: &str) -> SyntaxError {
        let offset = self.offset();
        let found = self
            .rest
            .split_whitespace()
            .next()
            .map(|word| Quoted(&format!("{word:.40}")).to_string());
        let found = found.as_deref().unwrap_or("the end of the file");
        SyntaxError::new(offset, format!("expected {wanted}, found {found}"))
    }
}
