//! `.enprot/policy.toml`: which words may be worked on.

use std::path::Path;
use std::str::FromStr;

use serde::de::{IntoDeserializer as _, value};
use serde::{Deserialize, Serialize};

use super::files::read_toml;
use super::reports::Schema;
use crate::error::invalid;
use crate::{Cause, ChainRules, Error, PublicKey, Result};

/// What can be asked about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "each is the operation of that name")]
pub enum Operation {
    Encrypt,
    Decrypt,
    Store,
    Fetch,
    Verify,
}

/// The answer.
#[derive(Debug, Clone, Serialize)]
pub struct CapabilityCheck {
    #[serde(flatten)]
    schema: Schema,
    /// What was asked about.
    pub op: Operation,
    /// For which word.
    pub word: String,
    /// Both `held` and `policy_ok`.
    pub allowed: bool,
    /// The capability that it takes.
    pub required: String,
    /// Whether the caller has that.
    pub held: bool,
    /// Whether the policy allows the word.
    pub policy_ok: bool,
    /// Why it does not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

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

/// Every caller is a viewer and a reader, and none is a signer or a verifier.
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

    pub(super) fn check(&self, word: &str, op: Operation, has_secret: bool) -> CapabilityCheck {
        let (required, held) = match op {
            Operation::Encrypt | Operation::Decrypt => (format!("decryptor({word})"), has_secret),
            Operation::Store | Operation::Fetch => ("reader".to_owned(), true),
            Operation::Verify => ("viewer".to_owned(), true),
        };
        let reason = self.objection_to(word);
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
        self.objection_to(word).map_or(Ok(()), |why| Err(denied(word, &why)))
    }

    pub(super) fn require_accepted(&self, word: &str, recipient: &PublicKey) -> Result<()> {
        let accepted = self
            .word
            .iter()
            .find(|entry| entry.name == word)
            .map_or(&[][..], |entry| &entry.accepted_recipients);
        // enprot spells it one way in this file, and the other way everywhere else.
        let names = ["mlkem", "ml-kem"].map(|kind| format!("{kind}:{}", recipient.fingerprint()));
        let [name, _] = &names;
        let is_named = |each: &String| names.contains(&each.to_ascii_lowercase());
        match accepted.is_empty() || accepted.iter().any(is_named) {
            true => Ok(()),
            false => Err(denied(word, &format!("{name} is not among its accepted_recipients"))),
        }
    }

    /// The first entry that is about `word` decides.
    fn objection_to(&self, word: &str) -> Option<String> {
        let lacking = |needed: &Capability| {
            (!needed.is_held).then(|| format!("it needs the capability {}", needed.name))
        };
        if let Some(entry) = self.word.iter().find(|entry| entry.name == word) {
            return lacking(&entry.required_capability);
        }
        let applies = |rule: &&Rule| !matches!(&rule.condition, Condition::Word { word: named } if named != word);
        match &self.rule.iter().find(applies)?.action {
            Action::Allow {} => None,
            Action::Deny { reason } => Some(format!("{reason:?}")),
            Action::Require { capability } => lacking(capability),
        }
    }
}

fn denied(word: &str, why: &str) -> Error {
    Cause::Denied.because(format_args!(".enprot/policy.toml denies {word:?}: {why}"))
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

impl FromStr for Operation {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::deserialize(name.into_deserializer()).map_err(|error: value::Error| invalid(error))
    }
}
