//! Regular expressions in RE2's dialect, which is CEL's.
//!
//! Rust's own dialect accepts most of the same text with other meanings: its `\d` and `\b` know
//! Unicode, and `&&` in a class is an intersection. So the syntax is read here, and only the
//! matching is left to `regex-automata`.

mod classes;
mod parser;

use regex_automata::meta;

use crate::InputError;

const MAX_BYTES: usize = 4096;
/// The most memory for one compiled pattern. This engine needs more than RE2 for the same one.
const MAX_COMPILED_BYTES: usize = 32 << 20;

/// A compiled pattern.
#[derive(Debug, Clone)]
pub(super) struct Regex(meta::Regex);

impl Regex {
    pub(super) fn new(pattern: &str) -> Result<Self, InputError> {
        if pattern.len() > MAX_BYTES {
            return Err(InputError::new(format!("it is longer than {MAX_BYTES} bytes")));
        }
        // RE2 searches bytes, so its `\B` also holds inside a character.
        let config = meta::Config::new().utf8_empty(false).nfa_size_limit(Some(MAX_COMPILED_BYTES));
        let compiled =
            meta::Builder::new().configure(config).build_from_hir(&parser::parse(pattern)?);
        compiled.map(Self).map_err(|_| InputError::new("it is too large once compiled"))
    }

    /// Whether it matches anywhere in `text`.
    pub(super) fn is_match(&self, text: &str) -> bool {
        self.0.is_match(text)
    }
}
