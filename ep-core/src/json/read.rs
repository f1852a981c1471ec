//! The strict reader. `serde_json` would round large numbers and keep the last duplicate name.

use std::borrow::Cow;
use std::fmt::Display;

use super::object::Member;
use super::{Json, MAX_DEPTH, Number, Object, plain_prefix};
use crate::InputError;
use crate::visible::Quoted;

pub(super) fn document(text: &str) -> Result<Json, InputError> {
    let mut reader = Reader { text, rest: text };
    let value = reader.value(0)?;
    reader.skip_space();
    match reader.rest {
        "" => Ok(value),
        _ => Err(reader.expected("the end of the text")),
    }
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Reader<'a> {
    fn value(&mut self, depth: usize) -> Result<Json, InputError> {
        self.skip_space();
        match self.rest.as_bytes().first() {
            Some(b'{' | b'[') if depth == MAX_DEPTH => {
                Err(self.error(format!("nested more than {MAX_DEPTH} deep")))
            }
            Some(b'{') => self.object(depth + 1),
            Some(b'[') => self.list(["[", "]"], |reader| reader.value(depth + 1)).map(Json::Array),
            Some(b'"') => self.string().map(|text| Json::String(text.into_owned())),
            Some(b'-' | b'0'..=b'9') => self.number().map(Json::Number),
            _ if self.eat("true") => Ok(Json::Bool(true)),
            _ if self.eat("false") => Ok(Json::Bool(false)),
            _ if self.eat("null") => Ok(Json::Null),
            _ => Err(self.expected("a JSON value")),
        }
    }

    fn object(&mut self, depth: usize) -> Result<Json, InputError> {
        let start = *self;
        let members = self.list(["{", "}"], |reader| {
            reader.skip_space();
            let name = reader.string()?;
            reader.skip_space();
            if !reader.eat(":") {
                return Err(reader.expected("`:`"));
            }
            Ok(Member::new(name, reader.value(depth)?))
        })?;
        Object::from_distinct(members).map(Json::Object).map_err(|name| {
            start.error(format!("this object has two members named {}", Quoted(&name)))
        })
    }

    fn list<T>(
        &mut self,
        [open, close]: [&str; 2],
        mut item: impl FnMut(&mut Self) -> Result<T, InputError>,
    ) -> Result<Vec<T>, InputError> {
        let mut items = Vec::new();
        self.eat(open);
        self.skip_space();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected(format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
            self.skip_space();
        }
        Ok(items)
    }

    fn string(&mut self) -> Result<Cow<'a, str>, InputError> {
        if !self.eat("\"") {
            return Err(self.expected("a name in double quotes"));
        }
        let mut string = Cow::Borrowed(self.take(plain_prefix(self.rest)));
        while !self.eat("\"") {
            if !self.eat("\\") {
                return Err(self.expected("a closing quote"));
            }
            let string = string.to_mut();
            string.push(self.escape()?);
            string.push_str(self.take(plain_prefix(self.rest)));
        }
        Ok(string)
    }

    fn escape(&mut self) -> Result<char, InputError> {
        let start = *self;
        let mut characters = self.rest.chars();
        let letter = characters.next();
        self.rest = characters.as_str();
        match letter {
            Some(same @ ('"' | '\\' | '/')) => Ok(same),
            Some('b') => Ok('\u{8}'),
            Some('f') => Ok('\u{c}'),
            Some('n') => Ok('\n'),
            Some('r') => Ok('\r'),
            Some('t') => Ok('\t'),
            Some('u') => {
                let first = self.code_unit()?;
                let paired = (0xD800..0xDC00).contains(&first) && self.eat("\\u");
                let second = paired.then(|| self.code_unit()).transpose()?;
                let decoded = char::decode_utf16([first].into_iter().chain(second)).next();
                decoded.and_then(Result::ok).ok_or_else(|| start.error("an unpaired surrogate"))
            }
            _ => Err(start.expected("an escape such as `\\n` or `\\u00e9`")),
        }
    }

    fn code_unit(&mut self) -> Result<u16, InputError> {
        let mut bytes = [0; 2];
        match self.rest.split_at_checked(4) {
            Some((digits, rest)) if hex::decode_to_slice(digits, &mut bytes).is_ok() => {
                self.rest = rest;
                Ok(u16::from_be_bytes(bytes))
            }
            _ => Err(self.expected("four hexadecimal digits")),
        }
    }

    fn number(&mut self) -> Result<Number, InputError> {
        let start = *self;
        let negative = self.eat("-");
        let whole = self.digits()?;
        if whole.len() > 1 && whole.starts_with('0') {
            return Err(start.error("a number cannot begin with a zero"));
        }
        let fraction = if self.eat(".") { self.digits()? } else { "" };
        let mut exponent = 0;
        if self.eat("e") || self.eat("E") {
            let sign = if !self.eat("+") && self.eat("-") { -1 } else { 1 };
            exponent = sign * self.digits()?.parse().unwrap_or(i64::MAX);
        }
        Number::from_parts(negative, whole, fraction, exponent)
            .ok_or_else(|| start.error("the exponent of this number has more than nine digits"))
    }

    fn digits(&mut self) -> Result<&'a str, InputError> {
        match self.take_until(|byte| !byte.is_ascii_digit()) {
            "" => Err(self.expected("a digit")),
            digits => Ok(digits),
        }
    }

    fn skip_space(&mut self) {
        self.take_until(|byte| !matches!(byte, b' ' | b'\t' | b'\r' | b'\n'));
    }

    /// `stop` must give one answer for all bytes beyond ASCII, so that no character is split.
    fn take_until(&mut self, stop: impl Fn(u8) -> bool) -> &'a str {
        self.take(self.rest.bytes().position(stop).unwrap_or(self.rest.len()))
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    #[inline]
    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    #[cold]
    fn expected(&self, wanted: impl Display) -> InputError {
        match self.rest.chars().next() {
            Some(found) => {
                self.error(format!("expected {wanted}, found {}", Quoted(&found.to_string())))
            }
            None => self.error(format!("expected {wanted}, but the text ends")),
        }
    }

    fn error(&self, problem: impl Display) -> InputError {
        InputError::at(self.text, self.text.len() - self.rest.len(), problem)
    }
}
