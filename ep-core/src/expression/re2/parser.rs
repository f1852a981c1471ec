//! Reads RE2's syntax into the tree that `regex-automata` compiles.
//!
//! Callers only ask whether a pattern matches, so captures and greediness are parsed and ignored.

use regex_syntax::hir::{Class, ClassUnicode, Dot, Hir, Look, Repetition};
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory as _};

use super::classes;
use crate::InputError;

/// RE2's limit on a count such as `{5}`, and on the product of nested ones.
const MAX_COUNT: u32 = 1000;
/// Compiling recurses once for each group and each repetition.
const MAX_NESTING: usize = 50;

type Result<T> = std::result::Result<T, InputError>;

pub(super) fn parse(pattern: &str) -> Result<Hir> {
    let mut parser = Parser { rest: pattern, flags: Flags::default(), depth: 0 };
    let whole = parser.alternation()?;
    if !parser.rest.is_empty() {
        return refuse("a `)` closes nothing");
    }
    Ok(whole.hir)
}

struct Parser<'a> {
    rest: &'a str,
    flags: Flags,
    depth: usize,
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    multi_line: bool,
    dot_matches_newline: bool,
}

/// A part of the pattern.
struct Piece {
    hir: Hir,
    /// The largest product of nested counts inside it.
    count: u32,
    /// How deep repetitions are nested inside it. They need no group for that: `a+(?i)+` is two.
    repetitions: usize,
}

impl From<Hir> for Piece {
    fn from(hir: Hir) -> Self {
        Self { hir, count: 1, repetitions: 0 }
    }
}

impl From<ClassUnicode> for Piece {
    fn from(class: ClassUnicode) -> Self {
        Hir::class(Class::Unicode(class)).into()
    }
}

impl Piece {
    fn join(pieces: Vec<Self>, join: fn(Vec<Hir>) -> Hir) -> Self {
        let count = pieces.iter().map(|piece| piece.count).max().unwrap_or(1);
        let repetitions = pieces.iter().map(|piece| piece.repetitions).max().unwrap_or(0);
        Self { hir: join(pieces.into_iter().map(|piece| piece.hir).collect()), count, repetitions }
    }

    fn repeated(self, min: u32, max: Option<u32>) -> Result<Self> {
        let count = self.count.saturating_mul(max.unwrap_or(min).max(1));
        if max.is_some_and(|max| max < min) {
            return refuse("a count's maximum is below its minimum");
        }
        if count > MAX_COUNT {
            return refuse("a count, times those around it, is at most 1000");
        }
        if self.repetitions >= MAX_NESTING {
            return refuse("repetitions are nested at most 50 deep");
        }
        let repetition = Repetition { min, max, greedy: true, sub: Box::new(self.hir) };
        Ok(Self { hir: Hir::repetition(repetition), count, repetitions: self.repetitions + 1 })
    }
}

impl<'a> Parser<'a> {
    fn alternation(&mut self) -> Result<Piece> {
        let mut branches = vec![self.sequence()?];
        while self.eat("|") {
            branches.push(self.sequence()?);
        }
        Ok(Piece::join(branches, Hir::alternation))
    }

    fn sequence(&mut self) -> Result<Piece> {
        let mut pieces = Vec::<Piece>::new();
        while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
            if let Some((min, max)) = self.repetition() {
                let Some(last) = pieces.pop() else {
                    return refuse("a repetition has nothing before it");
                };
                self.eat("?");
                if self.repetition().is_some() {
                    return refuse("one repetition follows another");
                }
                pieces.push(last.repeated(min, max)?);
            } else if self.eat(r"\Q") {
                let quoted = self.until(r"\E").unwrap_or_else(|| std::mem::take(&mut self.rest));
                pieces.extend(quoted.chars().map(|character| self.literal(character.into())));
            } else if self.eat("(") {
                pieces.extend(self.group()?);
            } else {
                pieces.push(self.atom()?);
            }
        }
        Ok(Piece::join(pieces, Hir::concat))
    }

    /// `*`, `+`, `?` or a count. Any other `{` is an ordinary character.
    fn repetition(&mut self) -> Option<(u32, Option<u32>)> {
        for (operator, bounds) in [("*", (0, None)), ("+", (1, None)), ("?", (0, Some(1)))] {
            if self.eat(operator) {
                return Some(bounds);
            }
        }
        let (count, rest) = self.rest.strip_prefix('{')?.split_once('}')?;
        let number = |digits: &str| {
            let is_plain = digits.len() <= 9 && (digits == "0" || !digits.starts_with(['0', '+']));
            is_plain.then(|| digits.parse().ok())?
        };
        let bounds = match count.split_once(',') {
            None => (number(count)?, number(count)),
            Some((min, "")) => (number(min)?, None),
            Some((min, max)) => (number(min)?, Some(number(max)?)),
        };
        self.rest = rest;
        Some(bounds)
    }

    /// What follows a `(`. `None` if it only sets flags for the rest of the enclosing group.
    fn group(&mut self) -> Result<Option<Piece>> {
        let outer = self.flags;
        if ["?=", "?!", "?<=", "?<!"].iter().any(|opening| self.rest.starts_with(opening)) {
            return refuse("RE2 has no look-ahead or look-behind");
        } else if self.eat("?P<") || self.eat("?<") {
            let is_name = |name: &str| !name.is_empty() && name.chars().all(is_in_a_name);
            if !self.until(">").is_some_and(is_name) {
                return refuse("a group's name is letters, digits and `_`, closed by `>`");
            }
        } else if self.eat("?") && self.set_flags()? == ')' {
            return Ok(None);
        }
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return refuse("groups are nested at most 50 deep");
        }
        let inner = self.alternation()?;
        if !self.eat(")") {
            return refuse("a `(` is not closed");
        }
        self.depth -= 1;
        self.flags = outer;
        Ok(Some(inner))
    }

    /// Reads flags such as `i-s`, and returns the `:` or `)` that ends them.
    fn set_flags(&mut self) -> Result<char> {
        let mut value = true;
        let mut previous = '?';
        loop {
            let flag = self.next();
            match flag {
                Some('i') => self.flags.ignore_case = value,
                Some('m') => self.flags.multi_line = value,
                Some('s') => self.flags.dot_matches_newline = value,
                Some('U') => {}
                Some('-') if value => value = false,
                Some(end @ (':' | ')')) if previous != '-' => return Ok(end),
                _ => return refuse("after `(?` come the flags `i`, `m`, `s` and `U`, or a name"),
            }
            previous = flag.unwrap_or(previous);
        }
    }

    fn atom(&mut self) -> Result<Piece> {
        let Flags { multi_line, dot_matches_newline, .. } = self.flags;
        let assertions = [
            ("^", if multi_line { Look::StartLF } else { Look::Start }),
            ("$", if multi_line { Look::EndLF } else { Look::End }),
            (r"\A", Look::Start),
            (r"\z", Look::End),
            (r"\b", Look::WordAscii),
            (r"\B", Look::WordAsciiNegate),
        ];
        if let Some((_, look)) = assertions.into_iter().find(|(text, _)| self.eat(text)) {
            return Ok(Hir::look(look).into());
        }
        Ok(if self.eat(".") {
            Hir::dot(if dot_matches_newline { Dot::AnyChar } else { Dot::AnyCharExceptLF }).into()
        } else if self.eat(r"\C") {
            Hir::dot(Dot::AnyByte).into()
        } else if self.eat("[") {
            self.bracketed_class()?.into()
        } else if let Some(class) = self.escaped_class()? {
            class.into()
        } else {
            let character = self.character()?;
            self.literal(character)
        })
    }

    /// What follows a `[`.
    fn bracketed_class(&mut self) -> Result<ClassUnicode> {
        let is_negated = self.eat("^");
        // A `]` that comes first is a member.
        let mut class = self.class_member()?;
        while !self.eat("]") {
            class.union(&self.class_member()?);
        }
        if is_negated {
            class.negate();
        }
        Ok(class)
    }

    fn class_member(&mut self) -> Result<ClassUnicode> {
        if let Some((name, rest)) = self.rest.strip_prefix("[:").and_then(|on| on.split_once(":]"))
        {
            self.rest = rest;
            return self.named_class(name, false, classes::posix);
        }
        if let Some(class) = self.escaped_class()? {
            return Ok(class);
        }
        let first = self.character()?;
        let last =
            if !self.rest.starts_with("-]") && self.eat("-") { self.character()? } else { first };
        if last < first {
            return refuse("a range ends before it begins");
        }
        Ok(self.folded(classes::range(first, last), false))
    }

    /// `\d`, `\pL`, `\p{Greek}` and their like.
    fn escaped_class(&mut self) -> Result<Option<ClassUnicode>> {
        let mut after = self.rest.chars();
        let (Some('\\'), Some(letter)) = (after.next(), after.next()) else { return Ok(None) };
        let is_negated = letter.is_ascii_uppercase();
        if let Some(class) = classes::perl(letter) {
            self.rest = after.as_str();
            return Ok(Some(self.folded(class, is_negated)));
        }
        if !matches!(letter, 'p' | 'P') {
            return Ok(None);
        }
        self.rest = after.as_str();
        let name = match self.next() {
            Some('{') => self.until("}").map(str::to_owned),
            letter => letter.map(String::from),
        };
        self.named_class(&name.unwrap_or_default(), is_negated, classes::unicode).map(Some)
    }

    /// A `^` before the name negates the class.
    fn named_class(
        &self,
        name: &str,
        is_negated: bool,
        find: fn(&str) -> Option<ClassUnicode>,
    ) -> Result<ClassUnicode> {
        match find(name.strip_prefix('^').unwrap_or(name)) {
            Some(class) => Ok(self.folded(class, is_negated != name.starts_with('^'))),
            None => refuse("it names a class that RE2 does not have"),
        }
    }

    /// One code point, as itself or as an escape.
    fn character(&mut self) -> Result<u32> {
        match self.next() {
            Some('\\') => {}
            Some(plain) => return Ok(plain.into()),
            None => return refuse("a `[` is not closed"),
        }
        let is_octal = |rest: &str| rest.starts_with(|digit: char| digit.is_digit(8));
        let escaped = match self.next() {
            Some('a') => Some(0x07),
            Some('t') => Some(0x09),
            Some('n') => Some(0x0A),
            Some('v') => Some(0x0B),
            Some('f') => Some(0x0C),
            Some('r') => Some(0x0D),
            Some('x') => self.hexadecimal(),
            Some(digit @ '0'..='7') if digit == '0' || is_octal(self.rest) => {
                let mut digits = String::from(digit);
                while digits.len() < 3 && is_octal(self.rest) {
                    digits.extend(self.next());
                }
                u32::from_str_radix(&digits, 8).ok()
            }
            Some('1'..='9') => return refuse("RE2 has no back-references"),
            Some(other) if other.is_ascii() && !other.is_ascii_alphanumeric() => Some(other.into()),
            _ => None,
        };
        escaped.ok_or_else(|| InputError::new("it has an escape that RE2 does not know"))
    }

    /// What follows a `\x`: two digits, or any number of them in braces.
    fn hexadecimal(&mut self) -> Option<u32> {
        let digits = match self.next()? {
            '{' => self.until("}")?.to_owned(),
            first => String::from_iter([first, self.next()?]),
        };
        let code = u32::from_str_radix(&digits, 16).ok()?;
        (!digits.starts_with('+') && code <= char::MAX.into()).then_some(code)
    }

    fn literal(&self, code: u32) -> Piece {
        self.folded(classes::range(code, code), false).into()
    }

    /// Case is folded before negating, so that `(?i)\W` matches no letter in any case.
    fn folded(&self, mut class: ClassUnicode, is_negated: bool) -> ClassUnicode {
        if self.flags.ignore_case {
            class.case_fold_simple();
        }
        if is_negated {
            class.negate();
        }
        class
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        let next = characters.next();
        self.rest = characters.as_str();
        next
    }

    /// The text before the next `end`, which is consumed too.
    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (before, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(before)
    }
}

fn is_in_a_name(character: char) -> bool {
    character == '_'
        || character.is_alphanumeric()
        || character.general_category_group() == GeneralCategoryGroup::Mark
}

fn refuse<T>(problem: &str) -> Result<T> {
    Err(InputError::new(problem))
}
