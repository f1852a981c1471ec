//! Keyword matching in names and in prose.

use heck::ToSnakeCase as _;

/// The lower-case words of a sentence, or of a name in any casing style.
#[derive(Debug)]
pub struct WordList(Vec<String>);

impl WordList {
    /// Splits `text` into words.
    pub fn of(text: &str) -> Self {
        Self(text.to_snake_case().split('_').map(str::to_owned).collect())
    }

    /// Yields the words in order.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub(super) fn first(&self) -> Self {
        Self(self.0.first().cloned().into_iter().collect())
    }

    pub(super) fn last(&self) -> Self {
        Self(self.0.last().cloned().into_iter().collect())
    }

    pub(super) fn has(&self, keywords: &str) -> bool {
        self.find(keywords).is_some()
    }

    /// Returns the first of `keywords` that occurs as whole words, in the singular or the plural.
    ///
    /// Keywords are separated by spaces. Within a keyword, `_` joins words that must be adjacent.
    pub fn find<'k>(&self, keywords: &'k str) -> Option<&'k str> {
        keywords.split_whitespace().find(|keyword| {
            let matches = |run: &[String]| {
                run.iter().zip(keyword.split('_')).all(|(word, part)| is_a_form_of(part, word))
            };
            self.0.windows(keyword.split('_').count()).any(matches)
        })
    }
}

/// Whether `word` is `base`, its plural, or its third person.
pub(super) fn is_a_form_of(base: &str, word: &str) -> bool {
    match word.strip_prefix(base) {
        Some("es") => base.ends_with(['h', 's', 'x']),
        Some(ending) => matches!(ending, "" | "s"),
        None => word.strip_suffix("ies").is_some_and(|stem| base.strip_suffix('y') == Some(stem)),
    }
}
