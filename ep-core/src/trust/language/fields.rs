//! Reads a block's entries as typed values.
//!
//! Reading continues after an error, because the error to report is that of the earliest [`Stage`],
//! wherever it is in the file.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use super::TrustErrorCode as Code;
use super::syntax::{self, Entry, Form, Value};
use crate::base::Score;
use crate::trust::instant;
use crate::{InputError, Timestamp};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    Repeats,
    Keys,
    Presence,
    Structure,
    Spelling,
    Values,
}

pub(super) struct Fault {
    stage: Stage,
    pub(super) code: Code,
    pub(super) at: usize,
    pub(super) problem: String,
}

#[derive(Default)]
pub(super) struct Faults(RefCell<Option<Fault>>);

/// The entries of a block, of a nested `decay` block, or of a call.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a> {
    pub(super) at: usize,
    entries: &'a [Entry<'a>],
    faults: &'a Faults,
}

impl Faults {
    pub(super) fn note(&self, stage: Stage, code: Code, at: usize, problem: impl Display) {
        let mut first = self.0.borrow_mut();
        if first.as_ref().is_none_or(|first| stage < first.stage) {
            *first = Some(Fault { stage, code, at, problem: problem.to_string() });
        }
    }

    pub(super) fn first(self) -> Option<Fault> {
        self.0.into_inner()
    }

    /// Checks `entries` for repeated and unknown keys. `keys` lists the allowed keys, separated by
    /// spaces. Keys that start with `x_` are always allowed.
    pub(super) fn fields<'a>(
        &'a self,
        at: usize,
        entries: &'a [Entry<'a>],
        keys: &str,
    ) -> Fields<'a> {
        let mut seen = HashSet::new();
        for Entry { key, at, .. } in entries {
            if !seen.insert(key) {
                self.note(
                    Stage::Repeats,
                    Code::Duplicate,
                    *at,
                    format_args!("`{key}` is given twice"),
                );
            }
            if !key.starts_with("x_") && !keys.split(' ').any(|known| known == *key) {
                let known = keys.replace(' ', ", ");
                self.note(
                    Stage::Keys,
                    Code::UnknownField,
                    *at,
                    format_args!("there is no key `{key}` here; there are {known}"),
                );
            }
        }
        Fields { at, entries, faults: self }
    }
}

impl<'a> Fields<'a> {
    pub(super) fn get(&self, key: &str) -> Option<&'a Value<'a>> {
        self.entries.iter().find(|entry| entry.key == key).map(|entry| &entry.value)
    }

    pub(super) fn require(&self, keys: &str) {
        for key in keys.split(' ') {
            if self
                .get(key)
                .is_none_or(|value| matches!(&value.form, Form::Text(text) if text.is_empty()))
            {
                self.faults.note(
                    Stage::Structure,
                    Code::SyntaxError,
                    self.at,
                    format_args!("this needs `{key}`"),
                );
            }
        }
    }

    /// Records an error for the value of `key` unless `holds` is true.
    pub(super) fn check(&self, key: &str, holds: bool, rule: impl Display) {
        if !holds {
            self.faults.note(
                Stage::Values,
                Code::InvalidValue,
                self.place_of(key),
                format_args!("`{key}` {rule}"),
            );
        }
    }

    pub(super) fn place_of(&self, key: &str) -> usize {
        self.get(key).map_or(self.at, |value| value.at)
    }

    pub(super) fn text(&self, key: &str) -> Option<&'a str> {
        self.typed(key, "must be a word or a string", as_text)
    }

    pub(super) fn parsed<T: FromStr<Err = InputError>>(&self, key: &str) -> Option<T> {
        self.parse(key, self.text(key)?)
    }

    pub(super) fn list<T: FromStr<Err: Display>>(&self, key: &str) -> Option<Vec<T>> {
        let texts =
            self.typed(key, "must be a list of words or strings", |value| match &value.form {
                Form::List(items) => items.iter().map(as_text).collect::<Option<Vec<_>>>(),
                _ => None,
            });
        texts?.into_iter().map(|text| self.parse(key, text)).collect()
    }

    pub(super) fn flag(&self, key: &str) -> Option<bool> {
        self.typed(key, "must be true or false", |value| match value.form {
            Form::Bool(truth) => Some(truth),
            _ => None,
        })
    }

    pub(super) fn score(&self, key: &str) -> Option<f64> {
        self.typed(key, "must be a number from 0 to 1", |value| match value.form {
            Form::Number(number) => Score::try_from(number).ok().map(Score::get),
            _ => None,
        })
    }

    pub(super) fn instant(&self, key: &str) -> Option<Timestamp> {
        self.spelt(
            key,
            "a time with a zone, such as \"2026-07-01T10:00:00Z\"",
            instant(self.text(key)?),
        )
    }

    pub(super) fn duration(&self, key: &str) -> Option<Duration> {
        const WANTED: &str = "a duration, such as 90s, 15m, 6h or 2d";
        let text = self.typed(key, &format!("must be {WANTED}"), |value| match value.form {
            Form::Duration(text) => Some(text),
            _ => as_text(value),
        });
        self.spelt(key, WANTED, syntax::duration(text?))
    }

    fn parse<T: FromStr<Err: Display>>(&self, key: &str, text: &str) -> Option<T> {
        text.parse().map_err(|error| self.check(key, false, format_args!("is wrong: {error}"))).ok()
    }

    fn typed<T>(
        &self,
        key: &str,
        rule: &str,
        read: impl FnOnce(&'a Value<'a>) -> Option<T>,
    ) -> Option<T> {
        let read = read(self.get(key)?);
        self.check(key, read.is_some(), rule);
        read
    }

    fn spelt<T>(&self, key: &str, wanted: &str, read: Option<T>) -> Option<T> {
        if read.is_none() {
            self.faults.note(
                Stage::Spelling,
                Code::SyntaxError,
                self.place_of(key),
                format_args!("`{key}` must be {wanted}"),
            );
        }
        read
    }
}

fn as_text<'a>(value: &'a Value<'a>) -> Option<&'a str> {
    if let Form::Text(text) = &value.form { Some(text) } else { None }
}
