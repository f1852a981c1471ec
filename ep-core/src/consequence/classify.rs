//! From an action's name to its consequence. Evidence can only raise that; only the operator lowers it.

use heck::ToSnakeCase as _;
use schemars::JsonSchema;
use serde::Serialize;

use super::classes::READ_VERBS;
use super::{Annotations, Consequence, MappedAction, Severity};
use crate::visible::Quoted;

/// What an action can cause, and how that was decided.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Classification {
    /// Its kind.
    pub consequence: Consequence,
    /// How bad it can be.
    pub severity: Severity,
    /// Whether it can be undone.
    pub reversible: bool,
    /// The reasons, in the order in which they applied.
    pub rule: String,
}

/// Classifies by the name and by what a tool says of itself, as if no operator had spoken.
pub fn classify(id: &str, annotations: &Annotations) -> Classification {
    by_name(id).raised_by(annotations)
}

impl MappedAction {
    /// `trusts_annotations` is the operator's word that its servers' `readOnlyHint` is true.
    pub(super) fn classify(&self, trusts_annotations: bool) -> Classification {
        let mut found = by_name(self.id.as_str());
        let is_unknown = found.consequence == Consequence::Unknown;
        match self.consequence.filter(|declared| *declared != Consequence::None) {
            Some(declared) if is_unknown => {
                found = Classification::new(declared, "it is declared so")
            }
            Some(declared) if declared.severity() >= found.severity => {
                found.replace(declared, "it is declared so")
            }
            None if is_unknown
                && trusts_annotations
                && self.annotations.read_only_hint == Some(true) =>
            {
                found = Classification::new(
                    Consequence::DataRead,
                    "a trusted server says that it only reads",
                );
            }
            _ => {}
        }
        found = found.raised_by(&self.annotations);
        found.raise(
            self.severity.unwrap_or(Severity::Low),
            self.reversible.unwrap_or(true),
            "it is declared worse",
        );

        let Some(ruling) = &self.r#override else { return found };
        let base = ruling.consequence.map_or(found, |class| Classification::new(class, ""));
        Classification {
            severity: ruling.severity.unwrap_or(base.severity),
            reversible: ruling.reversible.unwrap_or(base.reversible),
            rule: format!("overridden: {}", Quoted(&ruling.reason)),
            ..base
        }
    }
}

impl Classification {
    fn new(consequence: Consequence, rule: &str) -> Self {
        Self {
            consequence,
            severity: consequence.severity(),
            reversible: consequence.is_reversible(),
            rule: rule.to_owned(),
        }
    }

    fn raised_by(mut self, annotations: &Annotations) -> Self {
        if let Some(name) =
            annotations.query_input.as_ref().filter(|_| self.consequence == Consequence::DataRead)
        {
            self = Self::new(
                Consequence::Unknown,
                &format!("its input {} may hold SQL or code", Quoted(name)),
            );
        }
        let method = annotations.http_method.as_deref().map(str::to_ascii_uppercase);
        let by_method = method.and_then(|method| match method.as_str() {
            "DELETE" => Some((Consequence::DataDeleted, "it is an HTTP DELETE".to_owned())),
            "POST" | "PUT" | "PATCH" => {
                Some((Consequence::DataWritten, format!("it is an HTTP {method}")))
            }
            _ => None,
        });
        let by_input = annotations.code_input.as_ref().map(|name| {
            (Consequence::CodeExecuted, format!("its input {} takes SQL or code", Quoted(name)))
        });
        for (class, why) in by_method.into_iter().chain(by_input) {
            if class.severity() > self.severity {
                self.replace(class, &why);
            }
        }
        if annotations.destructive_hint == Some(true) {
            self.raise(Severity::High, false, "its server says that it is destructive");
        }
        self
    }

    fn replace(&mut self, class: Consequence, why: &str) {
        *self =
            Self { reversible: self.reversible && class.is_reversible(), ..Self::new(class, why) };
    }

    pub(super) fn raise(&mut self, severity: Severity, reversible: bool, why: &str) {
        if severity > self.severity || self.reversible && !reversible {
            self.rule = format!("{}; {why}", self.rule);
        }
        (self.severity, self.reversible) =
            (self.severity.max(severity), self.reversible && reversible);
    }
}

fn by_name(id: &str) -> Classification {
    use Consequence::{CodeExecuted, DataDeleted, DataRead, DataWritten, SecretExposed, Unknown};
    if id.ends_with(".*") {
        return Classification::new(Unknown, "its tools have not been listed");
    }
    let (all, name) = (Words::of(id), Words::of(id.rsplit(['.', '/', ':']).next().unwrap_or(id)));
    let found = |class: Consequence| {
        all.find(class.keywords()).map(|word| {
            Classification::new(class, &format!("its name has `{}`", word.replace('_', " ")))
        })
    };
    let only_reads = || {
        let first = Words(name.0.iter().take(1).cloned().collect());
        let verb = first.find(READ_VERBS).or_else(|| first.find(DataRead.keywords()))?;
        let mut acting = [DataDeleted, CodeExecuted, DataWritten]
            .map(Consequence::keywords)
            .into_iter()
            .chain(["and or then"]);
        acting
            .all(|list| name.find(list).is_none())
            .then(|| Classification::new(DataRead, &format!("its name begins with `{verb}`")))
    };
    let worst =
        || Consequence::ACTING.into_iter().rev().filter_map(found).max_by_key(|each| each.severity);
    found(SecretExposed)
        .or_else(only_reads)
        .or_else(worst)
        .unwrap_or_else(|| Classification::new(Unknown, "its name says nothing that is known"))
}

/// In lower case, from any style of name or from prose.
pub(super) struct Words(Vec<String>);

impl Words {
    pub(super) fn of(text: &str) -> Self {
        Self(text.to_snake_case().split('_').map(str::to_owned).collect())
    }

    /// The first of `keywords` that stands here as whole words, perhaps in the plural.
    pub(super) fn find<'k>(&self, keywords: &'k str) -> Option<&'k str> {
        keywords.split_whitespace().find(|keyword| {
            let is_it = |run: &[String]| {
                run.iter()
                    .zip(keyword.split('_'))
                    .all(|(word, part)| matches!(word.strip_prefix(part), Some("" | "s")))
            };
            self.0.windows(keyword.split('_').count()).any(is_it)
        })
    }
}
