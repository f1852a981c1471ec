//! `EP-WITNESS-v1`: third parties' cosignatures on a log's checkpoint.
//!
//! They make it harder for the log to show different histories to different people. The log's own
//! signature is not checked here.

use std::collections::{BTreeSet, HashSet};

use super::verdict::require;
use super::{FormatVerdict, Pins, Statement, WitnessPin, shape};
use crate::{Digest, Json, object};

pub(super) const ALGORITHM: &str = "EP-WITNESS-v1";
const MAX_COSIGNATURES: usize = 1024;

/// A checkpoint that enough witnesses cosigned.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct WitnessedCheckpoint {
    /// The checkpoint that the witnesses signed.
    pub checkpoint: Json,
    /// The ids of the witnesses. Each signed with a different key.
    pub witness_ids: BTreeSet<String>,
}

/// Checks that at least `k` different pinned keys cosigned `checkpoint`. An invalid cosignature is
/// skipped: it does not count, and does not cause a failure.
pub fn verify(
    checkpoint: &Json,
    cosignatures: &[Json],
    pins: &Pins,
    k: usize,
) -> FormatVerdict<WitnessedCheckpoint> {
    FormatVerdict::of(&["structure", "quorum"], |checks| {
        let checkpoint = checkpoint.without(&["log_signature"]);
        let text = if checkpoint.as_object().is_some() { checkpoint.signed_text() } else { None };
        let text = checks.record(
            "structure",
            text.ok_or("the checkpoint is not an object in the number profile"),
        )?;
        checks.require("structure", k >= 1, "at least one witness must be demanded")?;
        let fits = cosignatures.len() <= MAX_COSIGNATURES;
        checks.require(
            "structure",
            fits,
            format_args!("there are more than {MAX_COSIGNATURES} cosignatures"),
        )?;

        let digest = Digest::of(format!("EP-WITNESS-COSIGN-v1\0{text}"));
        let mut keys = HashSet::new();
        let mut witness_ids = BTreeSet::new();
        let mut skipped = BTreeSet::new();
        for cosignature in cosignatures {
            match signer_of(cosignature, &checkpoint, &digest, pins) {
                // The id is not signed, so one key under two ids is one witness.
                Ok(pin) => {
                    if keys.insert(&pin.public_key) {
                        witness_ids.insert(pin.witness_id.clone());
                    }
                }
                Err(code) => skipped.extend([format!("; {code}")]),
            }
        }
        let met = witness_ids.len();
        let skipped = String::from_iter(skipped);
        checks.require(
            "quorum",
            met >= k,
            format_args!("{met} of the {k} required witnesses cosigned{skipped}"),
        );
        Some(WitnessedCheckpoint { checkpoint, witness_ids })
    })
}

fn signer_of<'a>(
    cosignature: &Json,
    checkpoint: &Json,
    digest: &Digest,
    pins: &'a Pins,
) -> Result<&'a WitnessPin, String> {
    let id = shape::name(cosignature.get("witness_id"));
    // An id that is pinned twice is ambiguous, and counts as not pinned.
    let [pin] =
        Vec::from_iter(pins.witness_keys.iter().filter(|pin| id == Some(&pin.witness_id)))[..]
    else {
        return Err("unpinned_witness".to_owned());
    };
    require(cosignature.member("alg").is_none_or(|alg| alg.is(ALGORITHM)), "wrong_alg")?;
    require(shape::name(cosignature.get("signature")).is_some(), "signature_missing")?;
    let echoes =
        |name| cosignature.member(name).is_none_or(|echo| Some(echo) == checkpoint.member(name));
    let root = |json: &Json| json.get("root_hash").as_str().map(shape::plain_hash);
    let same_root = cosignature.member("root_hash").is_none()
        || root(cosignature).is_some_and(|echo| Some(echo) == root(checkpoint));
    require(echoes("tree_size") && echoes("log_key_id") && same_root, "different_head")?;
    require(
        shape::is_signed_by(&pin.public_key, digest.0, cosignature.get("signature")),
        "signature_invalid",
    )?;
    Ok(pin)
}

impl From<WitnessedCheckpoint> for Statement {
    fn from(WitnessedCheckpoint { checkpoint, witness_ids }: WitnessedCheckpoint) -> Self {
        Self {
            signed_by: Vec::from_iter(witness_ids),
            facts: object! { "checkpoint": checkpoint },
            ..Self::default()
        }
    }
}
