//! The `Display` form of a trust decision, and the helpers that lay it out.
//!
//! `ep-display` lays out the registry's other replies with the same helpers.

use std::fmt::{self, Display, Formatter};

use super::messages::TrustDecision;
use crate::base::visible::{Escaped, Quoted};
use crate::reputation::Advice;

impl Display for TrustDecision {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let name = named(self.display_name.as_deref(), &self.entity_id);
        match (&self.action, &self.software_checks) {
            (Some(action), _) => {
                writeln!(f, "Trust Gate: {action}\n{RULE}\nEntity: {}", self.entity_id)?
            }
            (None, Some(_)) => writeln!(f, "Install Preflight: {name}\n{RULE}")?,
            (None, None) => writeln!(f, "Trust Evaluation: {name}\n{RULE}")?,
        }
        let mut lines = [("Decision", verdict(self.decision)), ("Policy", &self.policy_used)];
        if self.action.is_none() && self.software_checks.is_none() {
            lines.reverse();
        }
        for (label, value) in lines {
            line(f, label, Some(value))?;
        }
        line(f, "Confidence", Some(&self.confidence))?;
        line(f, "Context", self.context_used.as_ref().map(|context| &context.0))?;
        line(f, "Delegation verified", self.delegation_verified.map(yes_or_no))?;
        line(f, "Handshake verified", self.handshake_verified.map(yes_or_no))?;
        line(f, "Commit", self.commit_ref.as_ref())?;
        section(f, "Reasons", &self.reasons)?;
        section(f, "Warnings", &self.warnings)?;
        let software = self.software_meta.iter().flat_map(|facts| {
            [
                format!("Publisher verified: {}", or_unknown(facts.publisher_verified, "")),
                format!("Provenance verified: {}", or_unknown(facts.provenance_verified, "")),
                format!("Permission class: {}", or_unknown(facts.permission_class, "")),
            ]
        });
        section(f, "Software", software)?;
        match &self.appeal_path {
            Some(path) if self.decision != Advice::Allow => {
                line(f, "\nAppeal", Some(format!("{path}, or `ep registry report`")))
            }
            _ => Ok(()),
        }
    }
}

/// The horizontal line under a heading.
pub const RULE: &str = "━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━";

/// A decision as it is printed, such as `✓ ALLOW`.
pub fn verdict(advice: Advice) -> &'static str {
    match advice {
        Advice::Allow => "✓ ALLOW",
        Advice::Review => "⚠ REVIEW",
        Advice::Deny => "✗ DENY",
    }
}

/// Writes `label: value`, or nothing if there is no value.
pub fn line(f: &mut Formatter<'_>, label: &str, value: Option<impl Display>) -> fmt::Result {
    value.map_or(Ok(()), |value| writeln!(f, "{label}: {}", Escaped(&value.to_string())))
}

/// Writes a title and its indented items, or nothing if there are no items.
pub fn section(
    f: &mut Formatter<'_>,
    title: &str,
    items: impl IntoIterator<Item = impl Display>,
) -> fmt::Result {
    for (index, item) in items.into_iter().enumerate() {
        if index == 0 {
            writeln!(f, "\n{title}:")?;
        }
        writeln!(f, "  {}", Escaped(&item.to_string()))?;
    }
    Ok(())
}

/// `Yes` or `No`.
pub fn yes_or_no(holds: bool) -> &'static str {
    if holds { "Yes" } else { "No" }
}

/// Formats an entity's display name and id. A name that could be mistaken for our own text is
/// quoted.
pub fn named(display_name: Option<&str>, id: impl Display) -> String {
    match display_name.filter(|name| *name != id.to_string()) {
        Some(name) if is_a_plain_name(name) => format!("{} ({id})", Escaped(name)),
        Some(name) => format!("{} ({id})", Quoted(name)),
        None => id.to_string(),
    }
}

/// Whether `name` is short and simple enough not to be mistaken for our own text.
fn is_a_plain_name(name: &str) -> bool {
    name.split(' ').count() <= 3
        && name.chars().all(|each| each.is_alphanumeric() || " &-".contains(each))
}

/// A value and its unit, or `unknown`.
pub fn or_unknown(value: Option<impl Display>, unit: &str) -> String {
    value.map_or_else(|| "unknown".to_owned(), |value| format!("{value}{unit}"))
}
