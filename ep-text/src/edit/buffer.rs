//! An output buffer for text that may be secret.

use crate::error::invalid;
use crate::markup::Directive;
use crate::{MAX_BYTES, Result, SecretString};

const MAX_PAGE_BYTES: usize = 1 << 20;

/// Text stored as a list of fixed-capacity pages, each zeroed when it is dropped.
///
/// A single `String` would leave an unzeroed copy behind each time that it reallocated.
#[derive(Default)]
pub(crate) struct Buffer {
    pages: Vec<SecretString>,
    length: usize,
}

impl Buffer {
    pub(crate) fn push<'t>(&mut self, pieces: impl IntoIterator<Item = &'t str>) -> Result<()> {
        for piece in pieces {
            self.length += piece.len();
            if self.length > MAX_BYTES {
                return Err(too_large());
            }
            if self.pages.last().is_none_or(|page| page.capacity() - page.len() < piece.len()) {
                let capacity = self.length.min(MAX_PAGE_BYTES).max(piece.len());
                self.pages.push(String::with_capacity(capacity).into());
            }
            if let Some(page) = self.pages.last_mut() {
                page.push_str(piece);
            }
        }
        Ok(())
    }

    /// Appends a directive with the same indentation, separators and line ending as `layout`.
    pub(super) fn push_directive(
        &mut self,
        layout: Directive<'_>,
        keyword: &str,
        args: &str,
    ) -> Result<()> {
        self.push(layout.with_content(keyword, args))
    }

    /// Appends `newline`, unless the buffer is empty or already ends with a line ending.
    pub(crate) fn end_line(&mut self, newline: &str) -> Result<()> {
        let last = self.pages().rfind(|page| !page.is_empty());
        if last.is_some_and(|page| !page.ends_with('\n')) {
            self.push([newline])?;
        }
        Ok(())
    }

    pub(crate) fn pages(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.pages.iter().map(|page| page.as_str())
    }

    /// Copies the text into one string, with capacity for `spare` more bytes.
    pub(crate) fn joined(&self, spare: usize) -> SecretString {
        let mut text = SecretString::new(String::with_capacity(self.length + spare));
        text.extend(self.pages());
        text
    }
}

pub(super) fn too_large() -> crate::Error {
    invalid(format_args!("the file would be larger than the limit of {} MiB", MAX_BYTES >> 20))
}
