//! Finding keywords in names and in prose.

use heck::ToSnakeCase as _;

/// In lower case, from any style of name or from prose.
#[derive(Debug)]
pub struct Words(Vec<String>);

impl Words {
    /// Splits `text` into words.
    pub fn of(text: &str) -> Self {
        Self(text.to_snake_case().split('_').map(str::to_owned).collect())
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

    /// The first of `keywords` that stands here as whole words, perhaps in the plural. The keywords have
    /// spaces between them, and a `_` joins words that must be adjacent.
    pub fn find<'k>(&self, keywords: &'k str) -> Option<&'k str> {
        keywords.split_whitespace().find(|keyword| {
            let is_it = |run: &[String]| {
                run.iter().zip(keyword.split('_')).all(|(word, part)| is_a_form_of(part, word))
            };
            self.0.windows(keyword.split('_').count()).any(is_it)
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
