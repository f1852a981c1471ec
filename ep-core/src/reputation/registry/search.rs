//! The search index's words for an entity, and the terms for a query.

use std::collections::BTreeSet;

use unicode_normalization::UnicodeNormalization as _;

use super::{Entity, invalid};
use crate::base::Problem;
use crate::reputation::registry::messages::{EntityType, SearchEntities};

/// A term that matches every entity exactly once: the prefix of its type label.
pub const EVERYTHING: &str = "#type=";

const MAX_WORD_CHARS: usize = 24;
const MAX_QUERY_WORDS: usize = 8;

/// Normalises `text` to lower-case NFKC letters and digits, so that lookalike names compare equal.
pub fn folded(text: &str) -> String {
    words_in(text).concat()
}

/// The words and labels under which `entity` is indexed. A search term matches any that starts with
/// it.
pub fn words_of(entity: &Entity) -> BTreeSet<String> {
    let texts = [entity.name.as_str(), &entity.display_name].into_iter();
    let texts = texts.chain(entity.description.as_deref()).chain(entity.category.as_deref());
    let texts = texts.chain(entity.capabilities.iter().map(String::as_str));
    let capabilities = entity.capabilities.iter().map(|each| label("capability", each));
    (texts.flat_map(words_in).map(|word| format!("{word:.MAX_WORD_CHARS$}")))
        .chain(filters(Some(entity.entity_type), entity.category.as_deref()))
        .chain(capabilities)
        .collect()
}

/// The terms that restrict a listing to one type or one category.
pub fn filters(entity_type: Option<EntityType>, category: Option<&str>) -> Vec<String> {
    let entity_type = entity_type.map(|kind| label("type", &kind.to_string()));
    entity_type.into_iter().chain(category.map(|category| label("category", category))).collect()
}

/// The terms of a search, all of which must match.
pub fn terms_of(request: &SearchEntities) -> Result<Vec<String>, Problem> {
    let query = request.q.as_deref().unwrap_or_default();
    let words = words_in(&format!("{query:.2000}"));
    if words.len() > MAX_QUERY_WORDS || words.is_empty() && !query.trim().is_empty() {
        return Err(invalid(
            "q",
            format!("it is 1 to {MAX_QUERY_WORDS} words, of letters and digits"),
        ));
    }
    let capability = request.capability.as_ref().map(|each| label("capability", each.as_str()));
    let category = request.category.as_ref().map(|category| category.as_str());
    let words = words.iter().map(|word| format!("{word:.MAX_WORD_CHARS$}"));
    Ok(words.chain(filters(request.entity_type, category)).chain(capability).collect())
}

/// A term for an exact value. No ordinary word has a `#` or a `;`, so the term matches only itself.
fn label(kind: &str, value: &str) -> String {
    format!("#{kind}={};", folded(value))
}

fn words_in(text: &str) -> Vec<String> {
    let text = String::from_iter(text.nfkc().flat_map(char::to_lowercase));
    let words = text.split(|character: char| !character.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}
