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
use super::syntax::{self, KeyValue, Value, ValueKind};
use crate::base::Score;
use crate::trust::parse_time;
use crate::{InputError, Timestamp};

/// The stages of validation, in order. An error of an earlier stage is reported in preference to
/// one of a later stage.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    /// A block name or a key is repeated.
    Repeats,
    /// A key is unknown.
    Keys,
    /// A required kind of block is missing.
    Presence,
    /// A required key is missing, or a reference does not resolve.
    Structure,
    /// A time or a duration is malformed.
    Format,
    /// A value has the wrong type, or is out of range.
    Values,
}

/// A validation error, and its byte offset.
pub(super) struct ValidationError {
    stage: Stage,
    pub(super) code: Code,
    pub(super) offset: usize,
    pub(super) problem: String,
}

/// Keeps the first error of the earliest stage.
#[derive(Default)]
pub(super) struct ErrorCollector(RefCell<Option<ValidationError>>);

/// The entries of a block, of a nested `decay` block, or of a call.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a> {
    pub(super) offset: usize,
    entries: &'a [KeyValue<'a>],
    errors: &'a ErrorCollector,
}

impl ErrorCollector {
    pub(super) fn record(&self, stage: Stage, code: Code, offset: usize, problem: impl Display) {
        let mut first = self.0.borrow_mut();
        if first.as_ref().is_none_or(|first| stage < first.stage) {
            *first = Some(ValidationError { stage, code, offset, problem: problem.to_string() });
        }
    }

    pub(super) fn first(self) -> Option<ValidationError> {
        self.0.into_inner()
    }

    /// Checks `entries` for repeated and unknown keys. `keys` lists the allowed keys, separated by
    /// spaces. Keys that start with `x_` are always allowed.
    pub(super) fn fields<'a>(
        &'a self,
        offset: usize,
        entries: &'a [KeyValue<'a>],
        keys: &str,
    ) -> Fields<'a> {
        let mut seen = HashSet::new();
        for KeyValue { key, offset, .. } in entries {
            if !seen.insert(key) {
                self.record(
                    Stage::Repeats,
                    Code::Duplicate,
                    *offset,
                    format_args!("`{key}` is given twice"),
                );
            }
            if !key.starts_with("x_") && !keys.split(' ').any(|known| known == *key) {
                let known = keys.replace(' ', ", ");
                self.record(
                    Stage::Keys,
                    Code::UnknownField,
                    *offset,
                    format_args!("there is no key `{key}` here; there are {known}"),
                );
            }
        }
        Fields { offset, entries, errors: self }
    }
}

impl<'a> Fields<'a> {
    pub(super) fn get(&self, key: &str) -> Option<&'a Value<'a>> {
        self.entries.iter().find(|entry| entry.key == key).map(|entry| &entry.value)
    }

    /// Records an error for each of the space-separated `keys` that is missing or empty.
    pub(super) fn require(&self, keys: &str) {
        for key in keys.split(' ') {
            if self
                .get(key)
                .is_none_or(|value| matches!(&value.form, ValueKind::Text(text) if text.is_empty()))
            {
                self.errors.record(
                    Stage::Structure,
                    Code::SyntaxError,
                    self.offset,
                    format_args!("this needs `{key}`"),
                );
            }
        }
    }

    /// Records an error for the value of `key` unless `holds` is true.
    pub(super) fn check(&self, key: &str, holds: bool, rule: impl Display) {
        if !holds {
            self.errors.record(
                Stage::Values,
                Code::InvalidValue,
                self.offset_of(key),
                format_args!("`{key}` {rule}"),
            );
        }
    }

    /// The byte offset of the value of `key`, or of the block if the key is missing.
    pub(super) fn offset_of(&self, key: &str) -> usize {
        self.get(key).map_or(self.offset, |value| value.offset)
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
                ValueKind::List(items) => items.iter().map(as_text).collect::<Option<Vec<_>>>(),
                _ => None,
            });
        texts?.into_iter().map(|text| self.parse(key, text)).collect()
    }

    pub(super) fn flag(&self, key: &str) -> Option<bool> {
        self.typed(key, "must be true or false", |value| match value.form {
            ValueKind::Bool(truth) => Some(truth),
            _ => None,
        })
    }

    pub(super) fn score(&self, key: &str) -> Option<f64> {
        self.typed(key, "must be a number from 0 to 1", |value| match value.form {
            ValueKind::Number(number) => Score::try_from(number).ok().map(Score::get),
            _ => None,
        })
    }

    pub(super) fn timestamp(&self, key: &str) -> Option<Timestamp> {
        self.check_format(
            key,
            "a time with a zone, such as \"2026-07-01T10:00:00Z\"",
            parse_time(self.text(key)?),
        )
    }

    pub(super) fn duration(&self, key: &str) -> Option<Duration> {
        const WANTED: &str = "a duration, such as 90s, 15m, 6h or 2d";
        let text = self.typed(key, &format!("must be {WANTED}"), |value| match value.form {
            ValueKind::Duration(text) => Some(text),
            _ => as_text(value),
        });
        self.check_format(key, WANTED, syntax::duration(text?))
    }

    fn parse<T: FromStr<Err: Display>>(&self, key: &str, text: &str) -> Option<T> {
        text.parse().map_err(|error| self.check(key, false, format_args!("is wrong: {error}"))).ok()
    }

    /// Reads the value of `key`, if it is present. Records `rule` as an error if `read` rejects it.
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

    /// Returns `read`, and records a format error if it is `None`.
    fn check_format<T>(&self, key: &str, wanted: &str, read: Option<T>) -> Option<T> {
        if read.is_none() {
            self.errors.record(
                Stage::Format,
                Code::SyntaxError,
                self.offset_of(key),
                format_args!("`{key}` must be {wanted}"),
            );
        }
        read
    }
}

fn as_text<'a>(value: &'a Value<'a>) -> Option<&'a str> {
    if let ValueKind::Text(text) = &value.form { Some(text) } else { None }
}
