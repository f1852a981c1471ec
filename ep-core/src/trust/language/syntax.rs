//! The parser of `.ttp` syntax. Each node keeps its byte offset, for error messages.

use std::time::Duration;

use crate::base::visible::Quoted;

const KINDS: [&str; 6] = ["subject", "trust", "proof", "authority_context", "delegation", "policy"];
const MAX_NESTING: usize = 8;

/// A syntax error, and its byte offset.
pub(super) type Misread = (usize, String);

pub(super) struct Block<'a> {
    pub(super) kind: &'a str,
    pub(super) name: String,
    pub(super) at: usize,
    pub(super) entries: Vec<Entry<'a>>,
}

pub(super) struct Entry<'a> {
    pub(super) key: &'a str,
    pub(super) at: usize,
    pub(super) value: Value<'a>,
}

pub(super) struct Value<'a> {
    pub(super) at: usize,
    pub(super) form: Form<'a>,
}

pub(super) enum Form<'a> {
    /// A quoted string or a bare word.
    Text(String),
    Bool(bool),
    Number(f64),
    Duration(&'a str),
    List(Vec<Value<'a>>),
    Call(&'a str, Vec<Entry<'a>>),
    /// A nested block, which only `decay` may have.
    Nested(Vec<Entry<'a>>),
}

pub(super) fn blocks(text: &str) -> Result<Vec<Block<'_>>, Misread> {
    let mut reader =
        Reader { rest: text.strip_prefix('\u{FEFF}').unwrap_or(text), length: text.len() };
    reader.version()?;
    let mut blocks = Vec::new();
    while reader.peek().is_some() {
        blocks.push(reader.block()?);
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
    text.splitn(2, '.').all(is_digits).then(|| text.parse().ok())?
}

fn is_identifier(word: &str) -> bool {
    let is_a_letter = |each: char| each.is_ascii_alphabetic() || each == '_';
    word.starts_with(is_a_letter)
        && word.chars().all(|each| is_a_letter(each) || each.is_ascii_digit())
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    rest: &'a str,
    length: usize,
}

impl<'a> Reader<'a> {
    fn version(&mut self) -> Result<(), Misread> {
        let mut ahead = *self;
        if ahead.word() == "ttp_version" {
            ahead.require('=')?;
            let at = ahead.at();
            if ahead.string()? != "0.1" {
                return Err((at, "the only version is \"0.1\"".to_owned()));
            }
            *self = ahead;
        }
        Ok(())
    }

    fn block(&mut self) -> Result<Block<'a>, Misread> {
        let (start, at, kind) = (*self, self.at(), self.word());
        if !KINDS.contains(&kind) {
            return Err(start.expected(&format!("a block: {}", KINDS.join(", "))));
        }
        let name = self.string()?;
        if name.is_empty() {
            return Err((at, "a block's name cannot be empty".to_owned()));
        }
        Ok(Block { kind, name, at, entries: self.braced(1)? })
    }

    fn braced(&mut self, depth: usize) -> Result<Vec<Entry<'a>>, Misread> {
        self.require_room(depth)?;
        self.require('{')?;
        let mut entries = Vec::new();
        while !self.take('}') {
            let mut ahead = *self;
            let at = ahead.at();
            if ahead.word() == "decay" && ahead.peek() == Some('{') {
                *self = ahead;
                entries.push(Entry {
                    key: "decay",
                    at,
                    value: Value { at, form: Form::Nested(self.braced(depth + 1)?) },
                });
            } else {
                entries.push(self.entry(depth, "a key or `}`")?);
                self.take(',');
            }
        }
        Ok(entries)
    }

    fn entry(&mut self, depth: usize, wanted: &str) -> Result<Entry<'a>, Misread> {
        let (start, at, key) = (*self, self.at(), self.word());
        if !is_identifier(key) {
            return Err(start.expected(wanted));
        }
        self.require('=')?;
        Ok(Entry { key, at, value: self.value(depth)? })
    }

    fn value(&mut self, depth: usize) -> Result<Value<'a>, Misread> {
        let (start, at) = (*self, self.at());
        let form = match self.peek() {
            Some('"') => Form::Text(self.string()?),
            Some('[') => Form::List(self.list(depth + 1)?),
            _ => match self.word() {
                "true" => Form::Bool(true),
                "false" => Form::Bool(false),
                name if is_identifier(name) && self.take('(') => {
                    Form::Call(name, self.arguments(depth + 1)?)
                }
                word if word.get(..1).is_some_and(is_identifier) => Form::Text(word.to_owned()),
                word if duration(word).is_some() => Form::Duration(word),
                word => {
                    let number = word
                        .strip_prefix('-')
                        .map_or(unsigned(word), |rest| Some(-unsigned(rest)?));
                    Form::Number(number.ok_or_else(|| {
                        start.expected("a value; times, rates and `*` are quoted")
                    })?)
                }
            },
        };
        Ok(Value { at, form })
    }

    fn list(&mut self, depth: usize) -> Result<Vec<Value<'a>>, Misread> {
        self.require_room(depth)?;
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

    fn arguments(&mut self, depth: usize) -> Result<Vec<Entry<'a>>, Misread> {
        self.require_room(depth)?;
        let mut entries = Vec::new();
        while !self.take(')') {
            if !entries.is_empty() && !self.take(',') {
                return Err(self.expected("`,` or `)`"));
            }
            entries.push(self.entry(depth, "a key")?);
        }
        Ok(entries)
    }

    fn string(&mut self) -> Result<String, Misread> {
        let opened = self.at();
        self.require('"')?;
        let (mut text, mut characters) = (String::new(), self.rest.chars());
        loop {
            match characters.next() {
                Some('"') => break,
                Some('\\') => match characters.next() {
                    Some(escaped @ ('"' | '\\')) => text.push(escaped),
                    _ => return Err((opened, r#"the only escapes are \" and \\"#.to_owned())),
                },
                Some('\n' | '\r') | None => {
                    return Err((opened, "this string does not end on its line".to_owned()));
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
        let is_outside = |each: char| !each.is_ascii_alphanumeric() && !"_.:*@-".contains(each);
        let word;
        (word, self.rest) =
            self.rest.split_at(self.rest.find(is_outside).unwrap_or(self.rest.len()));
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

    fn at(&mut self) -> usize {
        self.peek();
        self.length - self.rest.len()
    }

    fn take(&mut self, mark: char) -> bool {
        self.peek();
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn require(&mut self, mark: char) -> Result<(), Misread> {
        if self.take(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    fn require_room(&mut self, depth: usize) -> Result<(), Misread> {
        if depth > MAX_NESTING {
            Err((self.at(), format!("nesting is at most {MAX_NESTING} deep")))
        } else {
            Ok(())
        }
    }

    fn expected(mut self, wanted: &str) -> Misread {
        let at = self.at();
        let found = self
            .rest
            .split_whitespace()
            .next()
            .map(|word| Quoted(&format!("{word:.40}")).to_string());
        (
            at,
            format!(
                "expected {wanted}, found {}",
                found.as_deref().unwrap_or("the end of the file")
            ),
        )
    }
}
