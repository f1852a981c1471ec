//! The strict JSON parser. `serde_json` would round large numbers and accept duplicate names.

use std::borrow::Cow;
use std::fmt::Display;

use super::object::Member;
use super::{Json, MAX_DEPTH, MAX_VALUES, Number, Object, plain_prefix};
use crate::InputError;
use crate::base::digest::unhex;
use crate::base::visible::Quoted;

pub(super) fn document(text: &str) -> Result<Json, InputError> {
    let mut reader = Reader { text, rest: text, values: 0 };
    let mut value = Json::Null;
    reader.value(&mut value, 0)?;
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
    values: usize,
}

impl<'a> Reader<'a> {
    /// Parses one value into `slot`. Writing in place is faster than returning each value.
    fn value(&mut self, slot: &mut Json, depth: usize) -> Result<(), InputError> {
        self.skip_space();
        self.values += 1;
        match self.rest.as_bytes().first() {
            _ if self.values > MAX_VALUES => {
                return Err(self.error(format!("more than {MAX_VALUES} values")));
            }
            Some(b'{' | b'[') if depth == MAX_DEPTH => {
                return Err(self.error(format!("nested more than {MAX_DEPTH} deep")));
            }
            Some(b'{') => *slot = Json::Object(self.object(depth + 1)?),
            Some(b'[') => {
                let mut items = Vec::new();
                self.list("]", |reader| reader.value(items.push_mut(Json::Null), depth + 1))?;
                *slot = Json::Array(items);
            }
            Some(b'"') => *slot = Json::String(self.string()?.into()),
            Some(b'-' | b'0'..=b'9') => *slot = Json::Number(self.number()?),
            _ if self.eat("true") => *slot = Json::Bool(true),
            _ if self.eat("false") => *slot = Json::Bool(false),
            _ if self.eat("null") => *slot = Json::Null,
            _ => return Err(self.expected("a JSON value")),
        }
        Ok(())
    }

    fn object(&mut self, depth: usize) -> Result<Object, InputError> {
        let start = *self;
        let mut members = Vec::new();
        self.list("}", |reader| {
            reader.skip_space();
            let member = members.push_mut(Member::new(&*reader.string()?, Json::Null));
            reader.skip_space();
            if !reader.eat(":") {
                return Err(reader.expected("`:`"));
            }
            reader.value(&mut member.value, depth)
        })?;
        Object::from_distinct(members).map_err(|name| {
            start.error(format!("this object has two members named {}", Quoted(&name)))
        })
    }

    /// Parses comma-separated items, from the opening bracket to `close`.
    #[inline]
    fn list(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<(), InputError>,
    ) -> Result<(), InputError> {
        self.take(1);
        self.skip_space();
        let mut first = true;
        while !self.eat(close) {
            if !std::mem::take(&mut first) && !self.eat(",") {
                return Err(self.expected(format!("`,` or `{close}`")));
            }
            item(self)?;
            self.skip_space();
        }
        Ok(())
    }

    #[inline(always)]
    fn string(&mut self) -> Result<Cow<'a, str>, InputError> {
        if !self.eat("\"") {
            return Err(self.expected("a name in double quotes"));
        }
        let plain = self.take(plain_prefix(self.rest));
        if self.eat("\"") {
            Ok(Cow::Borrowed(plain))
        } else {
            self.rest_of_string(plain).map(Cow::Owned)
        }
    }

    fn rest_of_string(&mut self, start: &str) -> Result<String, InputError> {
        let mut string = start.to_owned();
        while !self.eat("\"") {
            if !self.eat("\\") {
                return Err(self.expected("a closing quote"));
            }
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
                let second = if paired { Some(self.code_unit()?) } else { None };
                let decoded = char::decode_utf16([first].into_iter().chain(second)).next();
                decoded.and_then(Result::ok).ok_or_else(|| start.error("an unpaired surrogate"))
            }
            _ => Err(start.expected("an escape such as `\\n` or `\\u00e9`")),
        }
    }

    fn code_unit(&mut self) -> Result<u16, InputError> {
        let unit = self.rest.get(..4).and_then(unhex).map(u16::from_be_bytes);
        let unit = unit.ok_or_else(|| self.expected("four hexadecimal digits"))?;
        self.take(4);
        Ok(unit)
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

    #[inline]
    fn skip_space(&mut self) {
        while let [b' ' | b'\t' | b'\r' | b'\n', ..] = self.rest.as_bytes() {
            self.take(1);
        }
    }

    /// Consumes bytes until `stop` holds. It must treat all non-ASCII bytes alike, so that no
    /// character is split.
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
