//! `EP-DISPLAY-ATTESTATION-v1`: a client's claim that it showed an action's standard rendering.
//!
//! It cannot prove what a person really saw.

use std::fmt;

use super::verdict::require;
use super::{FormatVerdict, Pins, Statement, shape};
use crate::base::base64url;
use crate::base::json::Object;
use crate::base::visible::Escaped;
use crate::{Digest, InputError, Json, object};

pub(super) const VERSION: &str = "EP-DISPLAY-ATTESTATION-v1";
const PROFILE: &str = "EP-WYSIWYS-RENDER-v1";
const NOTHING: &str = "∅";

const ALWAYS: [(&str, &str); 9] = [
    ("action_type", "Action"),
    ("target_resource_id", "Target"),
    ("organization_id", "Organization"),
    ("actor_id", "Initiator"),
    ("policy_id", "Policy"),
    ("amount", "Amount"),
    ("currency", "Currency"),
    ("requested_at", "Requested"),
    ("risk_flags", "Risk signals"),
];
const IF_PRESENT: [(&str, &str); 13] = [
    ("executing_key_id", "Executing key ID"),
    ("rollout_policy_id", "Rollout policy ID"),
    ("rollout_policy_key", "Rollout policy key"),
    ("rollout_policy_version", "Rollout policy version"),
    ("rollout_policy_rules", "Rollout policy rules"),
    ("rollout_policy_mode", "Rollout policy mode"),
    ("rollout_policy_status", "Rollout policy status"),
    ("rollout_environment", "Rollout environment"),
    ("rollout_strategy", "Rollout strategy"),
    ("rollout_canary_pct", "Rollout canary percent"),
    ("rollout_metadata", "Rollout metadata"),
    ("rollout_before_state", "Rollout before state"),
    ("rollout_after_state", "Rollout after state"),
];

/// The standard rendering of an action.
///
/// Show people the `Display` form. It escapes characters that could forge a line, and adds the
/// members that the standard rendering omits.
#[derive(Debug, Clone)]
pub struct Rendering {
    lines: Vec<(&'static str, String)>,
    omitted: Json,
    action_hash: Digest,
}

impl Rendering {
    /// Renders an action in the number profile.
    pub fn of(action: &Json) -> Result<Self, InputError> {
        let action = action.in_profile()?;
        if action.as_object().is_none() {
            return Err(InputError::new("an action is an object"));
        }
        let present = IF_PRESENT.into_iter().filter(|(name, _)| action.member(name).is_some());
        let (names, labels): (Vec<_>, Vec<_>) = ALWAYS.into_iter().chain(present).unzip();
        let value = |name: &&str| match action.get(name) {
            Json::Null => Ok(NOTHING.to_owned()),
            flags if *name == "risk_flags" => risk_signals(flags),
            value => Ok(text_of(value)),
        };
        let values = names.iter().map(value).collect::<Result<Vec<_>, _>>()?;
        let lines = labels.into_iter().zip(values).collect();
        Ok(Self { lines, omitted: action.without(&names), action_hash: Digest::of_json(&action) })
    }

    /// The `display_hash` that an attestation of this rendering must hold.
    pub fn display_hash(&self) -> Digest {
        Digest::of(self.hashed().to_string())
    }

    fn hashed(&self) -> Object {
        let lines =
            self.lines.iter().map(|(label, value)| object! { "label": *label, "value": value });
        object! { "render_profile": PROFILE, "action_hash": &self.action_hash, "lines": Json::from_iter(lines) }
    }

    /// The JSON form that is sent to an approver's client.
    pub fn to_json(&self) -> Object {
        self.hashed().with("display_hash", &self.display_hash()).with("text", self.to_string())
    }

    fn claim(&self) -> Object {
        object! {
            "@version": VERSION,
            "render_profile": PROFILE,
            "action_hash": &self.action_hash,
            "display_hash": &self.display_hash(),
        }
    }
}

impl fmt::Display for Rendering {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines
            .iter()
            .try_for_each(|(label, value)| writeln!(f, "{label}: {}", Escaped(value)))?;
        if shape::has_members(&self.omitted) {
            writeln!(f, "Also signed: {}", Escaped(&self.omitted.canonical()))
        } else {
            Ok(())
        }
    }
}

fn text_of(value: &Json) -> String {
    value.as_str().map_or_else(|| value.canonical(), str::to_owned)
}

fn risk_signals(flags: &Json) -> Result<String, InputError> {
    let flags = flags.as_array().unwrap_or(std::slice::from_ref(flags));
    if flags.iter().any(|flag| flag.depth() > 0) {
        return Err(InputError::new("`risk_flags` holds an array or an object"));
    }
    Ok(if flags.is_empty() {
        NOTHING.to_owned()
    } else {
        Vec::from_iter(flags.iter().map(text_of)).join(" · ")
    })
}

/// What the caller requires. An attestation or a signature that is present is always checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Needed {
    /// No attestation is required.
    Nothing,
    /// An attestation is required. It may be unsigned, in which case anyone could have written it.
    Attestation,
    /// An attestation signed by a pinned client is required.
    Signature,
}

/// A rendering, and who claims to have shown it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct VerifiedDisplay {
    /// The rendering, recomputed from the action.
    pub rendering: Rendering,
    /// The key id of the client, if one signed.
    pub signer: Option<String>,
}

/// Checks `attestation` against a fresh rendering of `action`.
pub fn verify(
    action: &Json,
    attestation: Option<&Json>,
    pins: &Pins,
    needed: Needed,
) -> FormatVerdict<VerifiedDisplay> {
    FormatVerdict::of(&["render_deterministic", "attestation_present"], |checks| {
        let rendering = checks.record("render_deterministic", Rendering::of(action))?;
        checks.require(
            "attestation_present",
            attestation.is_some() || needed == Needed::Nothing,
            "missing_required_attestation",
        )?;
        let Some(attestation) = attestation else {
            return Some(VerifiedDisplay { rendering, signer: None });
        };
        checks.require(
            "display_hash_match",
            attestation.get("@version").is(VERSION),
            "invalid_attestation_version",
        )?;
        let same = attestation.get("render_profile").is(PROFILE)
            && shape::digest(attestation.get("action_hash")) == Some(rendering.action_hash)
            && shape::digest(attestation.get("display_hash")) == Some(rendering.display_hash());
        checks.require("display_hash_match", same, "render_mismatch")?;
        let signer = match shape::given(attestation.get("proof")) {
            Some(proof) => Some(checks.record("proof_signed", signer_of(proof, &rendering, pins))?),
            None if needed == Needed::Signature => {
                checks.record("proof_signed", Err("missing_required_signature"))?
            }
            None => None,
        };
        Some(VerifiedDisplay { rendering, signer })
    })
}

fn signer_of(proof: &Json, rendering: &Rendering, pins: &Pins) -> Result<String, String> {
    let message = rendering.claim().to_string();
    let signer = proof.get("signer_key_id");
    require(proof.get("algorithm").is("Ed25519"), "proof_invalid: proof_algorithm")?;
    require(
        proof.get("signed_payload_b64u").is(&base64url::encode(&message)),
        "proof_invalid: proof_payload_mismatch",
    )?;
    let pin = pins.display_signer_keys.named(signer).ok_or("proof_invalid: signer_key_unpinned")?;
    require(proof.get("public_key").is(&pin.public_key), "proof_invalid: proof_key_unbound")?;
    require(
        shape::is_signed_by(&pin.public_key, message, proof.get("signature_b64u")),
        "proof_invalid: proof_signature",
    )?;
    Ok(text_of(signer))
}

impl From<VerifiedDisplay> for Statement {
    fn from(VerifiedDisplay { rendering, signer }: VerifiedDisplay) -> Self {
        Self {
            action_hash: Some(rendering.action_hash),
            signed_by: Vec::from_iter(signer),
            facts: object! { "shown": Json::from_iter(rendering.to_string().lines()) },
            ..Self::default()
        }
    }
}
