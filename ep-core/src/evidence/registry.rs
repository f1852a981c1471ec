//! The documents that a trust registry signs. Each is a [`Notice`], so it authorizes nothing.
//!
//! An `ep-behaviour-v1` is a behavioural receipt's ledger entry, with its path to a signed
//! checkpoint. An `ep-trust-claim-v1` is the registry's statement that a claim about an entity held
//! at one time.

use super::notice::Notice;
use super::receipt::{self, IssuerCheck};
use super::{FormatVerdict, Pins, Statement};
use crate::base::json::Object;
use crate::base::keys::SigningKey;
use crate::ledger::merkle::{self, Path};
use crate::ledger::{Checkpoint, Inclusion};
use crate::{Json, object};

/// Issues the proof of a behavioural receipt whose ledger entry is `entry`.
pub fn prove(entry: Object, inclusion: &Inclusion, issuer: &SigningKey) -> Json {
    let envelope = Notice::Behaviour.issue(entry, issuer).as_object().cloned().unwrap_or_default();
    let proof =
        object! { "checkpoint": inclusion.checkpoint.to_json(), "path": inclusion.path.to_json() };
    envelope.with("log_proof", proof).into()
}

pub(super) fn examine(
    notice: Notice,
    document: &Json,
    pins: &Pins,
    issuers: &mut impl IssuerCheck,
) -> FormatVerdict<Statement> {
    FormatVerdict::of(&["number_profile", "signature"], |checks| {
        let document = checks.record("number_profile", document.in_profile())?;
        let signature = checks.record("signature", receipt::signature_of(&document))?;
        let payload = document.get("payload");
        checks.record("signature", issuers.check(notice.message(payload), signature))?;
        if notice == Notice::Behaviour {
            checks.record("inclusion", included(payload, document.get("log_proof"), pins))?;
        }
        Some(Statement {
            id: payload.get("id").as_parsed(),
            at: payload.get("at").as_parsed(),
            expires_at: payload.get("expires_at").as_parsed(),
            facts: ["entity_id", "submitted_by", "claim"]
                .into_iter()
                .filter_map(|name| Some((name, payload.member(name)?.clone())))
                .collect(),
            payload: Some(payload.clone()),
            ..Statement::default()
        })
    })
}

fn included(entry: &Json, proof: &Json, pins: &Pins) -> Result<(), String> {
    let checkpoint = Checkpoint::verify(proof.get("checkpoint"), &pins.log_keys())
        .map_err(|error| error.to_string())?;
    let path = Path::from_json(proof.get("path"))
        .ok_or("`log_proof.path` is not a path of at most 20 steps")?;
    let root = path.fold(merkle::leaf(&entry.canonical()));
    super::verdict::require(
        root == checkpoint.head().root,
        "the path does not lead to the checkpoint's root",
    )
}
