//! `EP-INITIATOR-ATTESTATION-v1`: a claim about which model and tools made a request.
//!
//! It is unsigned, so it carries weight only inside an action that a person signs.

use std::fmt::Write as _;

use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory as _};

use super::{FormatVerdict, Statement, shape};
use crate::base::json::Object;
use crate::{InputError, Json, object};

pub(super) const VERSION: &str = "EP-INITIATOR-ATTESTATION-v1";
const MAX_STATEMENT_CHARS: usize = 280;
const MEMBERS: &[&str] =
    &["@version", "model_id", "model_version", "tool_chain_digest", "statement"];
const CHECKS: &[&str] =
    &["structure", "version", "model_id", "model_version", "tool_chain_digest", "statement"];

/// A well-formed attestation. The protocol escapes only some characters, and only in `statement`:
/// show every member through [`Quoted`](crate::base::visible::Quoted).
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct InitiatorAttestation {
    /// The form to put in an action.
    pub normalized: Object,
    /// The characters of the statement that were replaced, in order.
    pub escaped: Vec<char>,
    /// Whether the statement has letters that could be mistaken for those of another script.
    pub homoglyph_risk: bool,
}

/// Validates and normalises an attestation, reporting every fault that it has.
pub fn validate(json: &Json) -> FormatVerdict<InitiatorAttestation> {
    FormatVerdict::of(CHECKS, |checks| {
        checks.require("structure", json.as_object().is_some(), "not_an_object")?;
        checks.require("structure", shape::is_closed(json, &[], MEMBERS), "unknown_member");
        checks.require(
            "version",
            json.member("@version").is_none_or(|version| version.is(VERSION)),
            "wrong_version",
        );
        checks.require("model_id", shape::name(json.get("model_id")).is_some(), "model_id_missing");
        checks.require(
            "model_version",
            shape::name(json.get("model_version")).is_some(),
            "model_version_missing",
        );
        let tools = shape::loose_digest(json.get("tool_chain_digest"));
        checks.require("tool_chain_digest", tools.is_some(), "tool_chain_digest_invalid");
        let statement = json
            .get("statement")
            .as_str()
            .filter(|text| text.chars().nth(MAX_STATEMENT_CHARS).is_none());
        checks.require(
            "statement",
            statement.is_some() || json.member("statement").is_none(),
            "statement_invalid",
        );

        let normalized = shape::pick(json, &["model_id", "model_version"])
            .with("@version", VERSION)
            .with("tool_chain_digest", &tools?)
            .with_some("statement", statement.map(escape_statement));
        let text = statement.unwrap_or_default();
        let escaped = text.chars().filter(|character| is_escaped(*character)).collect();
        Some(InitiatorAttestation { normalized, escaped, homoglyph_risk: mixes_scripts(text) })
    })
}

/// Adds `attestation` to `action` as its `initiator_software`. Call this before the action is
/// hashed.
pub fn attach(action: Object, attestation: &Json) -> Result<Object, InputError> {
    let normalized =
        Json::from(validate(attestation).into_result().map_err(InputError::new)?.normalized);
    if !validate(&normalized).valid() {
        return Err(InputError::new("once escaped, the statement is over 280 characters"));
    }
    if action.get("initiator_software").is_some_and(|present| *present != normalized) {
        return Err(InputError::new("the action already has another `initiator_software`"));
    }
    Ok(action.with("initiator_software", normalized))
}

fn escape_statement(text: &str) -> String {
    text.chars().fold(String::new(), |mut safe, character| {
        if is_escaped(character) {
            let _ = write!(safe, "<U+{:04X}>", u32::from(character));
        } else {
            safe.push(character);
        }
        safe
    })
}

fn is_escaped(character: char) -> bool {
    let control = character.is_control() && !matches!(character, '\t' | '\n' | '\r');
    control
        || matches!(u32::from(character), 0x061C | 0x200B..=0x200F | 0x202A..=0x202E | 0x2060 | 0x2066..=0x2069 | 0xFEFF)
}

fn mixes_scripts(text: &str) -> bool {
    let foreign =
        |c: char| !c.is_ascii() && c.general_category_group() == GeneralCategoryGroup::Letter;
    text.contains(|c| ('\u{0370}'..='\u{04FF}').contains(&c))
        || text.contains(|c: char| c.is_ascii_alphabetic()) && text.contains(foreign)
}

impl From<InitiatorAttestation> for Statement {
    fn from(attestation: InitiatorAttestation) -> Self {
        let facts = object! { "normalized": attestation.normalized, "homoglyph_risk": attestation.homoglyph_risk };
        Self { facts, ..Self::default() }
    }
}
