//! Classifies an action by its name and its tool's definition.
//!
//! A definition can settle whether an unclear name, such as `board_list`, is a read's. Beyond that
//! it can only raise a classification, and only the operator can lower one.

use schemars::JsonSchema;
use serde::Serialize;

use super::code::{DATABASES, LANGUAGES};
use super::definition::privilege_in;
use super::keywords::WordList;
use super::reads::reason_to_read;
use super::secrets::secret_named;
use super::{Annotations, Consequence, MappedAction, Severity};
use crate::base::visible::{Escaped, Quoted};

/// What an action can cause, and how that was decided.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Classification {
    /// The class of consequence.
    pub consequence: Consequence,
    /// How much harm the action can do.
    pub severity: Severity,
    /// Whether the action can be undone.
    pub reversible: bool,
    /// The reasons for the classification, in the order in which they applied.
    pub rule: String,
}

/// Classifies an action by its name and annotations alone, ignoring anything that a map declares.
pub fn classify(id: &str, annotations: &Annotations) -> Classification {
    by_name(id, annotations).raised_by(annotations)
}

impl MappedAction {
    /// Classifies the action, applying the map's declarations and any override.
    ///
    /// `trusts_annotations` is whether the operator trusts the `readOnlyHint` of the action's
    /// servers.
    pub(super) fn classify(&self, trusts_annotations: bool) -> Classification {
        let mut found = by_name(self.id.as_str(), &self.annotations);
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

        let Some(manual) = &self.r#override else { return found };
        let base = manual.consequence.map_or(found, |class| Classification::new(class, ""));
        Classification {
            severity: manual.severity.unwrap_or(base.severity),
            reversible: manual.reversible.unwrap_or(base.reversible),
            rule: format!("overridden: {}", Quoted(&manual.reason)),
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

    /// Raises the classification to whatever `annotations` show.
    fn raised_by(mut self, annotations: &Annotations) -> Self {
        let of_a_query = |name: &String| format!("its input {} may hold SQL or code", Quoted(name));
        let doubt = annotations.query_input.as_ref().map(of_a_query);
        if self.consequence == Consequence::DataRead
            && let Some(doubt) = doubt.or(annotations.doubt.as_deref().map(escaped))
        {
            self = Self::new(Consequence::Unknown, &doubt);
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
        let by_evidence =
            annotations.evidence.as_ref().map(|it| (it.consequence, escaped(&it.reason)));
        for (class, why) in by_method.into_iter().chain(by_input).chain(by_evidence) {
            if class.severity() > self.severity {
                self.replace(class, &why);
            }
        }
        if annotations.destructive_hint == Some(true) {
            self.raise(Severity::High, false, "its server says that it is destructive");
        }
        self
    }

    /// Changes the class. An irreversible action stays irreversible.
    fn replace(&mut self, class: Consequence, why: &str) {
        *self =
            Self { reversible: self.reversible && class.is_reversible(), ..Self::new(class, why) };
    }

    /// Raises the severity and removes reversibility, if those given are worse. Adds `why` to the
    /// reasons if anything changed.
    pub(super) fn raise(&mut self, severity: Severity, reversible: bool, why: &str) {
        if severity > self.severity || self.reversible && !reversible {
            self.rule = format!("{}; {why}", self.rule);
        }
        self.severity = self.severity.max(severity);
        self.reversible = self.reversible && reversible;
    }
}

/// Escapes a reason from a map, which may contain any text.
fn escaped(reason: &str) -> String {
    Escaped(reason).to_string()
}

fn from_keyword(class: Consequence, keyword: &str) -> Classification {
    Classification::new(class, &format!("its name has `{}`", keyword.replace('_', " ")))
}

/// Classifies an action by the words in its id. Secrets are checked first, then read verbs, and
/// then the most severe keyword wins.
fn by_name(id: &str, annotations: &Annotations) -> Classification {
    use Consequence::{DataRead, SecretExposed, Unknown};
    if id.ends_with(".*") {
        return Classification::new(Unknown, "its tools have not been listed");
    }
    let all = WordList::of(id);
    let name = WordList::of(id.rsplit(['.', '/', ':']).next().unwrap_or(id));
    let found =
        |class: Consequence| all.find(class.keywords()).map(|word| from_keyword(class, word));
    let only_reads = || {
        let reason = reason_to_read(&name, annotations)?;
        let may_take_sql = name.last().has(LANGUAGES)
            || name.has("query") && (name.has(DATABASES) || name.has(LANGUAGES));
        if may_take_sql {
            return Some(Classification::new(
                Unknown,
                "its name says that it may take SQL or code",
            ));
        }
        Some(Classification::new(DataRead, &reason))
    };
    let worst = || {
        // Search the whole id, because in `keys.create` the noun comes before the dot.
        let privilege = privilege_in(&all, true).map(|(class, word)| from_keyword(class, word));
        let by_keyword = Consequence::ABOVE_READ.into_iter().rev().filter_map(found);
        privilege.into_iter().chain(by_keyword).max_by_key(|each| each.severity)
    };
    found(SecretExposed)
        .or_else(|| secret_named(&name).map(|word| from_keyword(SecretExposed, word)))
        .or_else(only_reads)
        .or_else(worst)
        .unwrap_or_else(|| Classification::new(Unknown, "its name says nothing that is known"))
}
