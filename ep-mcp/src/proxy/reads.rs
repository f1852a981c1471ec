//! Guessing, for a draft, whether a tool only reads. A server's own annotations count only against it.

use ep_core::Json;
use ep_core::json::Object;

const READS: &str = "browse count describe diff find get head inspect list lookup ls read search show stat tree view";
const WRITES: &str = "add append apply approve buy call cancel charge clear close commit copy create delete deploy \
    destroy disable download drop edit enable eval evaluate exec execute fetch grant insert install invoke kill mark \
    merge modify move open patch pay pop post publish purge push put refund remove rename replace reset restart revoke \
    rotate run save sell send set start stop submit sync transfer trigger truncate update upload upsert wipe write";
/// A word that joins two verbs: the other may be any.
const JOINS: &str = "and or then";
const SECRETS: &str = "credential credentials env environment key keys password passwords secret secrets token tokens";
/// What an argument that is run is called.
const PROGRAMS: &str = "argv cmd code command commands expr expression method pipeline program script shell statement \
    source statements stmt where";
const LANGUAGES: &str =
    "bash cql cypher gql graphql javascript js kql powershell python shell sparql sql";

/// Why `tool` is not taken for a read, if it is not.
pub(super) fn doubt_about(tool: &Json) -> Option<&'static str> {
    let (name, hints) = (words(tool.get("name")), tool.get("annotations"));
    let about = words(tool.get("description"));
    let runs = has_any(&name, LANGUAGES)
        || has_any(&about, LANGUAGES)
        || has_any(&about, "execute executes");
    let doubts = [
        (
            runs || takes_a_program(tool.get("inputSchema"), has_any(&name, "search find")),
            "It may take SQL or code, which can do anything",
        ),
        (has_any(&name, WRITES) || has_any(&name, JOINS), "Its name says that it may act"),
        (has_any(&name, SECRETS), "It may give out secrets"),
        (
            *hints.get("readOnlyHint") == Json::Bool(false)
                || hints.get("destructiveHint").is_true(),
            "The server says that it acts",
        ),
        (
            !has_any(name.get(..1).unwrap_or_default(), READS),
            "Its name does not say that it only reads",
        ),
    ];
    doubts.into_iter().find_map(|(holds, why)| holds.then_some(why))
}

/// It looks through the whole schema, so that no `$ref` or `anyOf` hides an argument.
fn takes_a_program(schema: &Json, is_a_search: bool) -> bool {
    let members = |json| Json::as_object(json).into_iter().flat_map(Object::iter);
    let is_run = |(name, property): (&str, &Json)| {
        let name = words(&name.into());
        let is_bounded = property.member("enum").or(property.member("const")).is_some()
            || ["boolean", "integer", "number"].iter().any(|kind| property.get("type").is(kind));
        let is_named_so = has_any(&name, PROGRAMS)
            || has_any(&name, LANGUAGES)
            || name.iter().any(|word| word.contains("sql"))
            || !is_a_search && has_any(&name, "q query queries");
        !is_bounded && (is_named_so || has_any(&words(property.get("description")), LANGUAGES))
    };
    let mut parts = schema.items().iter().chain(members(schema).map(|(_, part)| part));
    members(schema.get("properties")).any(is_run)
        || parts.any(|part| takes_a_program(part, is_a_search))
}

/// In lower case, from `snake_case`, `camelCase` or prose.
fn words(text: &Json) -> Vec<String> {
    let text = text.as_str().unwrap_or_default();
    let mut spaced = String::new();
    for (before, letter) in [' '].into_iter().chain(text.chars()).zip(text.chars()) {
        spaced.extend((before.is_lowercase() && letter.is_uppercase()).then_some(' '));
        spaced.push(letter);
    }
    // Both, since `JavaScript` is one word and `runScript` is two.
    let both =
        [&spaced, text].into_iter().flat_map(|text| text.split(|each: char| !each.is_alphabetic()));
    both.map(str::to_lowercase).collect()
}

fn has_any(words: &[String], list: &str) -> bool {
    list.split_whitespace().any(|listed| words.iter().any(|word| word == listed))
}
