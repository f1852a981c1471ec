//! A proposed version of the policy, in the form that approvers see and sign.

use serde::{Deserialize, Serialize};

use crate::base::action::Parameters;
use crate::{ActionName, Digest};

/// The arguments of the action `ep.admin.policy`.
///
/// It holds the difference and not the new text, which could be too large for an action. The gate
/// makes the new text from it, so nothing takes effect that the approvers were not shown.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PolicyProposal {
    /// The hash of the policy that was in force when this was proposed.
    pub replaces: Digest,
    /// The hash of the new policy.
    pub policy_hash: Digest,
    /// Where it came from: the file, the operator, or an API key.
    pub source: String,
    /// The ways in which the new policy may let more through.
    pub loosens: Vec<String>,
    /// The parts of the text that change, in order.
    pub difference: Vec<Hunk>,
}

/// Changed lines that are close together, with a few unchanged ones around them.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hunk {
    /// The number of its first line in the old text, from 1.
    pub line: usize,
    /// Its lines.
    pub lines: Vec<DiffLine>,
}

/// One line of a [`Hunk`], with its line break if it has one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum DiffLine {
    /// It is in both texts.
    #[serde(rename = "=")]
    Kept(String),
    /// It is only in the old text.
    #[serde(rename = "-")]
    Removed(String),
    /// It is only in the new text.
    #[serde(rename = "+")]
    Added(String),
}

impl PolicyProposal {
    /// The name of the action that replaces the policy.
    pub const ACTION: &str = ActionName::CHANGE_POLICY;

    /// The proposal that a request for the action `name` makes, if it makes one.
    pub fn asked_by(name: &str, parameters: Option<&Parameters>) -> Option<Self> {
        if name != Self::ACTION {
            return None;
        }
        parameters?.root().to_json()?.to_typed().ok()
    }

    /// The new text, or `None` if the difference does not fit `old`.
    pub fn apply_to(&self, old: &str) -> Option<String> {
        let mut old_lines = (1..).zip(old.split_inclusive('\n')).peekable();
        let mut new = String::with_capacity(old.len());
        for hunk in &self.difference {
            while let Some((_, text)) = old_lines.next_if(|(number, _)| *number < hunk.line) {
                new += text;
            }
            for line in &hunk.lines {
                if !matches!(line, DiffLine::Added(_)) && old_lines.next()?.1 != line.text() {
                    return None;
                }
                if !matches!(line, DiffLine::Removed(_)) {
                    new += line.text();
                }
            }
        }
        new.extend(old_lines.map(|(_, text)| text));
        Some(new)
    }
}

impl DiffLine {
    /// The line, with its line break if it has one.
    pub fn text(&self) -> &str {
        let (Self::Kept(text) | Self::Removed(text) | Self::Added(text)) = self;
        text
    }

    /// The character that marks such a line in a unified diff.
    pub fn sign(&self) -> char {
        match self {
            Self::Kept(_) => ' ',
            Self::Removed(_) => '-',
            Self::Added(_) => '+',
        }
    }
}
