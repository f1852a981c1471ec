use crate::error::invalid;
use crate::markup::Directive;
use crate::{MAX_BYTES, Result, Secret};

const LARGEST_PAGE: usize = 1 << 20;

/// Text that grows by pages. A `String` would leave a copy behind each time that it grew.
#[derive(Default)]
pub(crate) struct Buffer {
    pages: Vec<Secret>,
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
                self.pages.push(
                    String::with_capacity(self.length.min(LARGEST_PAGE).max(piece.len())).into(),
                );
            }
            self.pages.last_mut().into_iter().for_each(|page| page.push_str(piece));
        }
        Ok(())
    }

    /// Adds a line in the layout of `like`.
    pub(super) fn say(&mut self, like: Directive<'_>, keyword: &str, args: &str) -> Result<()> {
        self.push(like.saying(keyword, args))
    }

    /// Ends the last line, unless it has an end or there is none.
    pub(crate) fn end_line(&mut self, newline: &str) -> Result<()> {
        let last = self.pages().rfind(|page| !page.is_empty());
        self.push(last.is_some_and(|page| !page.ends_with('\n')).then_some(newline))
    }

    pub(crate) fn pages(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.pages.iter().map(|page| page.as_str())
    }

    /// With room for `spare` more bytes.
    pub(crate) fn joined(&self, spare: usize) -> Secret {
        let mut text = Secret::new(String::with_capacity(self.length + spare));
        text.extend(self.pages());
        text
    }
}

pub(super) fn too_large() -> crate::Error {
    invalid(format_args!("the file would be larger than the limit of {} MiB", MAX_BYTES >> 20))
}
