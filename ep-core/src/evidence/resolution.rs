//! `EP-RESOLUTION-v1`: a person's signed answer to one question about one action.
//!
//! The person can approve, decline, ask for a change, or reject the question. A valid resolution is
//! only an authentic answer, so check [`Resolution::authorizes_action`] before acting.

use serde::Deserialize;

use super::shape::{self, is_closed};
use super::signoff::{self, Counter};
use super::{ApproverPin, FormatVerdict, Pins, Statement, VerifiedApprover};
use crate::{Digest, Json, Timestamp, object};

pub(super) const PROFILE: &str = "EP-RESOLUTION-v1";
const CHECKS: &[&str] = &[
    "structure",
    "canonical_profile",
    "binding_moment_shape",
    "outcome_shape",
    "envelope_binding",
    "action_binding",
    "selected_option_binding",
    "principal_pin",
    "initiator_binding",
    "nonce_binding",
    "time_window",
    "evaluation_time",
    "rp_id",
    "origin",
    "webauthn",
    "authorization_context",
];

/// The relying party's own copy of what was asked. An approval authorizes the action only if every
/// field is set.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct ResolutionExpectations {
    /// The question that was shown.
    pub binding_moment: Json,
    /// The option that means "go ahead".
    pub selected_option: Option<u64>,
    /// The nonce that was issued for the question.
    pub nonce: Option<String>,
    /// The agent that asked.
    pub initiator: Option<String>,
}

/// An authentic answer.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Resolution {
    /// Whether the answer approves the expected option, matches the expected nonce and initiator,
    /// is within its time window, and comes from someone other than the initiator.
    pub authorizes_action: bool,
    /// The person's answer.
    pub answer: ResolutionAnswer,
    /// The context that they signed.
    pub context: Json,
    /// The key that they signed with.
    pub pin: ApproverPin,
}

/// The possible answers in a resolution.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ResolutionAnswer {
    /// The person approved the option at this index.
    Approved(u64),
    /// The person declined.
    Declined,
    /// The person wants the action changed and proposed again.
    Amended,
    /// The person rejected the question itself, and wants a different one.
    Rejected,
}

/// Checks a resolution about `action_hash`. The principal's key must be among the pinned
/// `approver_keys`.
pub fn verify(
    receipt: &Json,
    action_hash: Digest,
    expected: &ResolutionExpectations,
    pins: &Pins,
    now: Option<Timestamp>,
) -> FormatVerdict<Resolution> {
    const OUT_OF_TIME: &str = "resolution_outside_validity_window";
    FormatVerdict::of(CHECKS, |checks| {
        checks.require("structure", is_well_formed(receipt), "malformed_resolution_receipt")?;
        let both = receipt
            .get("signoff")
            .get("context")
            .in_profile()
            .ok()
            .zip(expected.binding_moment.in_profile().ok());
        let (context, moment) = checks.record(
            "canonical_profile",
            both.ok_or("resolution_outside_canonicalization_profile"),
        )?;
        let options = checks.record(
            "binding_moment_shape",
            count_options(&moment).ok_or("malformed_binding_moment"),
        )?;
        let answer = checks.record(
            "outcome_shape",
            read_answer(&context, options).ok_or("invalid_outcome_shape"),
        )?;
        let same_question = shape::strict_digest(context.get("envelope_hash")) == moment.digest();
        checks.require("envelope_binding", same_question, "envelope_binding_mismatch")?;
        let same_action = shape::strict_digest(context.get("action_hash")) == Some(action_hash);
        checks.require("action_binding", same_action, "action_binding_mismatch")?;
        let other_option = matches!(answer, ResolutionAnswer::Approved(option) if Some(option) != expected.selected_option);
        let chosen = checks.advise(
            "selected_option_binding",
            !other_option,
            "the option is not the expected one",
        );

        let time = |name| context.get(name).as_str().and_then(Timestamp::parse_any_precision);
        let pin =
            context.get("principal_key_id").as_str().and_then(|id| pins.approver_key(id).ok());
        let signed_at = time("issued_at").unwrap_or(Timestamp::from_millis(0));
        let pin =
            pin.filter(|pin| pin.check_valid_for(context.get("principal"), signed_at).is_ok());
        let pin = checks.record("principal_pin", pin.ok_or("principal_key_not_pinned_for_role"))?;
        let agrees = |name, expected: &Option<String>| {
            expected.as_ref().is_none_or(|text| context.get(name).is(text))
        };
        checks.require(
            "initiator_binding",
            agrees("initiator", &expected.initiator),
            "initiator_binding_mismatch",
        )?;
        checks.require(
            "nonce_binding",
            agrees("nonce", &expected.nonce),
            "nonce_binding_mismatch",
        )?;
        let window = time("issued_at").zip(time("expires_at")).filter(|(from, to)| from < to);
        let (from, to) = checks.record("time_window", window.ok_or(OUT_OF_TIME))?;
        let timely = match now {
            Some(now) => {
                checks.require("evaluation_time", (from..=to).contains(&now), OUT_OF_TIME)?;
                true
            }
            None => checks.advise("evaluation_time", false, "no time was given"),
        };

        let sites = pins.sites();
        checks.require("rp_id", sites.pins_rp_id(), "rp_id_required")?;
        let signoff =
            signoff::verify(receipt.get("signoff"), &pin.public_key, &sites, Counter::default());
        checks.require(
            "origin",
            sites.pins_origins() && signoff.passed("origin"),
            "webauthn_origin_not_allowed",
        )?;
        checks.require("webauthn", signoff.valid(), "webauthn_verification_failed")?;
        let complete = chosen && timely && expected.nonce.is_some() && expected.initiator.is_some();
        checks.advise(
            "authorization_context",
            complete,
            "the option, the time, the nonce and the initiator are not all confirmed",
        );

        let by_another = context.get("principal") != context.get("initiator");
        let authorizes_action =
            matches!(answer, ResolutionAnswer::Approved(_)) && complete && by_another;
        Some(Resolution {
            authorizes_action,
            answer,
            context: context.into_owned(),
            pin: pin.clone(),
        })
    })
}

fn is_well_formed(receipt: &Json) -> bool {
    const NAMES: [&str; 4] = ["principal", "principal_key_id", "initiator", "nonce"];
    const HASHES: [&str; 2] = ["envelope_hash", "action_hash"];
    const OTHERS: [&str; 5] =
        ["ep_version", "context_type", "issued_at", "expires_at", "resolution"];
    let signoff = receipt.get("signoff");
    let context = signoff.get("context");
    is_closed(receipt, &["profile", "signoff"], &[])
        && is_closed(signoff, &["@type", "context", "webauthn"], &[])
        && is_closed(
            signoff.get("webauthn"),
            &["authenticator_data", "client_data_json", "signature"],
            &[],
        )
        && is_closed(context, &[&NAMES[..], &HASHES, &OTHERS].concat(), &[])
        && receipt.get("profile").is(PROFILE)
        && signoff.get("@type").is("ep.signoff")
        && context.get("ep_version").is("1.0")
        && context.get("context_type").is("ep.resolution.v1")
        && NAMES.iter().all(|name| shape::name(context.get(name)).is_some())
        && HASHES.iter().all(|name| shape::strict_digest(context.get(name)).is_some())
}

/// How many options the question has, if the binding moment is well formed.
fn count_options(moment: &Json) -> Option<u64> {
    let is_text = |json: &Json| json.as_str().is_some();
    let all_text = |json: &Json| {
        json.as_object().is_some_and(|members| members.iter().all(|(_, value)| is_text(value)))
    };
    let is_list = |name| moment.get(name).as_array().is_some_and(|items| items.iter().all(is_text));
    let question = moment.get("question");
    let options = question.get("options").items();
    let hatches = question.get("hatches");
    let count = options.len() as u64;
    let required = ["synopsis", "offer", "findings", "recommendations", "question"];
    let texts = [moment.get("synopsis"), moment.get("offer"), question.get("stem")];
    let well_formed = is_closed(moment, &required, &["meta"])
        && texts.into_iter().all(is_text)
        && is_list("findings")
        && is_list("recommendations")
        && moment.member("meta").is_none_or(|meta| {
            is_closed(meta, &[], &["decision_class", "calibration_note"]) && all_text(meta)
        })
        && is_closed(question, &["stem", "options", "recommended_idx", "hatches"], &[])
        && (2..=4).contains(&count)
        && options
            .iter()
            .all(|option| is_closed(option, &["label", "reasoning"], &[]) && all_text(option))
        && question.get("recommended_idx").as_u64().is_some_and(|index| index < count)
        && is_closed(hatches, &["free_text", "dialogue"], &[])
        && ["free_text", "dialogue"].iter().all(|name| matches!(hatches.get(name), Json::Bool(_)));
    well_formed.then_some(count)
}

fn read_answer(context: &Json, options: u64) -> Option<ResolutionAnswer> {
    const SUCCESSOR: &str = "successor_envelope_hash";
    let resolution = context.get("resolution");
    let outcome = resolution.get("outcome").as_str()?;
    let (answer, required, optional): (_, &[&str], &[&str]) = match outcome {
        "approved" => {
            let option =
                resolution.get("selected_option").as_u64().filter(|option| *option < options)?;
            (ResolutionAnswer::Approved(option), &["outcome", "selected_option"], &[])
        }
        "declined" => (ResolutionAnswer::Declined, &["outcome"], &[]),
        "amended" => (ResolutionAnswer::Amended, &["outcome", "response_hash"], &[SUCCESSOR]),
        "rejected" => (ResolutionAnswer::Rejected, &["outcome"], &["objection_hash", SUCCESSOR]),
        _ => return None,
    };
    let mut hashes = resolution.as_object()?.iter().filter(|(name, _)| name.ends_with("_hash"));
    let well_formed = is_closed(resolution, required, optional)
        && hashes.all(|(_, hash)| shape::strict_digest(hash).is_some())
        && resolution.get(SUCCESSOR) != context.get("envelope_hash");
    well_formed.then_some(answer)
}

impl From<Resolution> for Statement {
    fn from(Resolution { authorizes_action, context, pin, .. }: Resolution) -> Self {
        let time = |name| context.get(name).as_str().and_then(Timestamp::parse_any_precision);
        let key_id = pin.public_key.id();
        let key_class = pin.class();
        let signer = VerifiedApprover {
            approver: pin.approver_id,
            key_id,
            key_class,
            signed_at: time("issued_at"),
            comment: None,
        };
        let (approvals, signed_by) = if authorizes_action {
            (vec![signer], Vec::new())
        } else {
            (Vec::new(), vec![signer.approver])
        };
        Self {
            grants: authorizes_action,
            action_hash: shape::digest(context.get("action_hash")),
            agent: context.get("initiator").as_parsed(),
            signed_by,
            approvals,
            at: time("issued_at"),
            expires_at: time("expires_at"),
            facts: object! { "answer": context.get("resolution").clone() },
            ..Self::default()
        }
        .revocable()
    }
}
