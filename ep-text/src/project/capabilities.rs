//! The capability policy, `.enprot/policy.toml`, which says which words may be operated on.

use std::path::Path;
use std::str::FromStr;

use serde::de::{IntoDeserializer as _, value};
use serde::{Deserialize, Serialize};

use super::files::read_toml;
use super::reports::Schema;
use crate::error::invalid;
use crate::{ChainRules, Error, ErrorCause, PublicKey, Result};

/// An operation that the capability policy can be asked about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "each is the operation of that name")]
pub enum TextOperation {
    Encrypt,
    Decrypt,
    Store,
    Fetch,
    Verify,
}

/// Whether the capability policy allows an operation on a word, and why.
#[derive(Debug, Clone, Serialize)]
pub struct CapabilityCheck {
    #[serde(flatten)]
    schema: Schema,
    /// The operation that was checked.
    pub op: TextOperation,
    /// The word that was checked.
    pub word: String,
    /// Whether both `held` and `policy_ok` are true.
    pub allowed: bool,
    /// The capability that the operation requires.
    pub required: String,
    /// Whether the caller has that capability.
    pub held: bool,
    /// Whether the policy allows the word.
    pub policy_ok: bool,
    /// The reason, if the policy denies the word.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// The contents of `.enprot/policy.toml`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Capabilities {
    pub(super) chain: ChainRules,
    word: Vec<Word>,
    rule: Vec<Rule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Word {
    name: String,
    required_capability: Capability,
    #[serde(default)]
    accepted_recipients: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    condition: Condition,
    action: Action,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
enum Condition {
    Word { word: String },
    Always {},
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
enum Action {
    Allow {},
    Deny { reason: String },
    Require { capability: Capability },
}

/// A capability named in the policy. Every caller holds `viewer` and `reader`, and no caller holds
/// `signer` or `verifier`.
#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Capability {
    name: String,
    is_held: bool,
}

impl Capabilities {
    pub(super) fn read(root: &Path) -> Result<Self> {
        read_toml(&root.join(".enprot/policy.toml")).map(Option::unwrap_or_default)
    }

    pub(super) fn check(&self, word: &str, op: TextOperation, has_secret: bool) -> CapabilityCheck {
        let (required, held) = match op {
            TextOperation::Encrypt | TextOperation::Decrypt => {
                (format!("decryptor({word})"), has_secret)
            }
            TextOperation::Store | TextOperation::Fetch => ("reader".to_owned(), true),
            TextOperation::Verify => ("viewer".to_owned(), true),
        };
        let reason = self.denial_reason(word);
        let policy_ok = reason.is_none();
        CapabilityCheck {
            schema: Schema::default(),
            op,
            word: word.to_owned(),
            allowed: held && policy_ok,
            required,
            held,
            policy_ok,
            reason,
        }
    }

    pub(super) fn require(&self, word: &str) -> Result<()> {
        self.denial_reason(word).map_or(Ok(()), |why| Err(denied(word, &why)))
    }

    /// Fails if `word` has a list of `accepted_recipients` that does not include `recipient`.
    pub(super) fn require_accepted(&self, word: &str, recipient: &PublicKey) -> Result<()> {
        let accepted = self
            .word
            .iter()
            .find(|entry| entry.name == word)
            .map_or(&[][..], |entry| &entry.accepted_recipients);
        // enprot writes `ml-kem` in this file and `mlkem` everywhere else, so both are accepted.
        let names = ["mlkem", "ml-kem"].map(|kind| format!("{kind}:{}", recipient.fingerprint()));
        let [name, _] = &names;
        let is_named = |each: &String| names.contains(&each.to_ascii_lowercase());
        if accepted.is_empty() || accepted.iter().any(is_named) {
            return Ok(());
        }
        Err(denied(word, &format!("{name} is not among its accepted_recipients")))
    }

    /// Returns why the policy denies `word`, or `None` if it is allowed. The first matching
    /// `[[word]]` entry decides or, if there is none, the first matching `[[rule]]`.
    fn denial_reason(&self, word: &str) -> Option<String> {
        let lacking = |needed: &Capability| {
            (!needed.is_held).then(|| format!("it needs the capability {}", needed.name))
        };
        if let Some(entry) = self.word.iter().find(|entry| entry.name == word) {
            return lacking(&entry.required_capability);
        }
        let applies = |rule: &&Rule| match &rule.condition {
            Condition::Word { word: named } => named == word,
            Condition::Always {} => true,
        };
        match &self.rule.iter().find(applies)?.action {
            Action::Allow {} => None,
            Action::Deny { reason } => Some(format!("{reason:?}")),
            Action::Require { capability } => lacking(capability),
        }
    }
}

fn denied(word: &str, why: &str) -> Error {
    ErrorCause::Denied.because(format_args!(".enprot/policy.toml denies {word:?}: {why}"))
}

impl TryFrom<String> for Capability {
    type Error = &'static str;

    fn try_from(name: String) -> std::result::Result<Self, Self::Error> {
        match name.to_ascii_lowercase().as_str() {
            "viewer" | "reader" => Ok(Self { name, is_held: true }),
            "signer" | "verifier" => Ok(Self { name, is_held: false }),
            _ => Err("a capability is viewer, reader, signer or verifier"),
        }
    }
}

impl FromStr for TextOperation {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::deserialize(name.into_deserializer()).map_err(|error: value::Error| invalid(error))
    }
}
