//! Walks a JSON Schema, and replaces its references with the schemas that they name.

use ep_core::base::json::Object;
use ep_core::{Json, object};

/// Keywords that hold a schema, or a list of them.
const SCHEMAS: &str = "additionalItems additionalProperties allOf anyOf contains contentSchema else if \
    items not oneOf prefixItems propertyNames then unevaluatedItems unevaluatedProperties";
/// Keywords that hold schemas by name. A property can itself be called `description`.
const NAMED_SCHEMAS: &str =
    "$defs definitions dependencies dependentSchemas patternProperties properties";
/// Keywords that change what a reference names, or refer by other means than a path.
const SCOPES: &str = "$anchor $dynamicAnchor $dynamicRef $id $recursiveAnchor $recursiveRef";

/// How many times longer than its text a schema may become. References can nest so that a short
/// schema expands to a huge one.
const MAX_GROWTH: usize = 16;
const MAX_DEPTH: usize = 100;

pub(super) fn is_in(list: &str, keyword: &str) -> bool {
    list.split_whitespace().any(|each| each == keyword)
}

/// Removes `keyword` from `schema` if it holds a list, and returns that list.
pub(super) fn take_list(schema: &mut Object, keyword: &str) -> Option<Vec<Json>> {
    schema.get(keyword)?.as_array()?;
    let Json::Array(list) = schema.take(keyword)? else { return None };
    Some(list)
}

/// The `value` of `keyword`, with `change` applied to each schema that is directly in it.
pub(super) fn map_subschemas(
    keyword: &str,
    value: &Json,
    change: &mut impl FnMut(&Json) -> Json,
) -> Json {
    match value {
        Json::Object(named) if is_in(NAMED_SCHEMAS, keyword) => {
            Json::Object(named.iter().map(|(name, each)| (name, change(each))).collect())
        }
        Json::Array(list) if is_in(SCHEMAS, keyword) => list.iter().map(change).collect(),
        _ if is_in(SCHEMAS, keyword) => change(value),
        _ => value.clone(),
    }
}

/// `root` without `$defs`, and with each `$ref` replaced by an `allOf` of its target. A reference
/// back to a schema that is being expanded becomes a number, with which that schema is marked, so
/// the names of definitions play no part.
///
/// Returns `None` if a reference is not a plain path within `root`, or the result is too large.
pub(super) fn inline_references(root: &Json) -> Option<Json> {
    let mut inliner = Inliner {
        root,
        expanding: vec![Expansion { reference: "#".to_owned(), is_recursive: false }],
        bytes_left: MAX_GROWTH * root.to_string().len(),
        has_failed: false,
    };
    let inlined = inliner.inline(root, 0);
    if inliner.has_failed { None } else { Some(inlined) }
}

struct Inliner<'a> {
    root: &'a Json,
    /// The references that are being expanded, outermost first.
    expanding: Vec<Expansion>,
    bytes_left: usize,
    has_failed: bool,
}

struct Expansion {
    reference: String,
    /// Whether its target refers back to it.
    is_recursive: bool,
}

impl Inliner<'_> {
    fn inline(&mut self, schema: &Json, depth: usize) -> Json {
        let Json::Object(members) = schema else { return schema.clone() };
        self.has_failed |= depth > MAX_DEPTH || members.iter().any(|(name, _)| is_in(SCOPES, name));
        if self.has_failed {
            return Json::Null;
        }
        let kept = members.iter().filter(|(name, _)| !is_in("$defs $ref definitions", name));
        let mut inlined = Object::from_iter(kept.map(|(keyword, value)| {
            (keyword, map_subschemas(keyword, value, &mut |each| self.inline(each, depth + 1)))
        }));
        let Some(reference) = members.get("$ref") else { return inlined.into() };
        let Some(target) = self.expand(reference, depth) else {
            self.has_failed = true;
            return Json::Null;
        };
        let mut all = take_list(&mut inlined, "allOf").unwrap_or_default();
        all.push(target);
        inlined.with("allOf", Json::Array(all)).into()
    }

    fn expand(&mut self, reference: &Json, depth: usize) -> Option<Json> {
        if self.has_failed {
            return None;
        }
        let reference = reference.as_str()?;
        let mut open = self.expanding.iter_mut().zip(0_u64..);
        if let Some((expansion, level)) = open.find(|(each, _)| each.reference == reference) {
            expansion.is_recursive = true;
            return Some(object! { "$ref": level }.into());
        }
        let path = reference.strip_prefix("#/").filter(|path| !path.contains('%'))?;
        let target = path.split('/').try_fold(self.root, |parent, step| match parent {
            Json::Array(items) => items.get(step.parse::<usize>().ok()?),
            _ => parent.member(&step.replace("~1", "/").replace("~0", "~")),
        })?;
        self.bytes_left = self.bytes_left.checked_sub(target.to_string().len())?;
        self.expanding.push(Expansion { reference: reference.to_owned(), is_recursive: false });
        let inlined = self.inline(target, depth + 1);
        if !self.expanding.pop()?.is_recursive {
            return Some(inlined);
        }
        let level = self.expanding.len() as u64;
        Some(object! { "$anchor": level, "allOf": Json::from_iter([inlined]) }.into())
    }
}
