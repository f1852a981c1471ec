//! `EP-SMT-CONSUME-v1`: three Merkle proofs that claim that a nonce was used for the first time.
//!
//! **This is no protection against replay.** Nothing in it is signed, and nothing links its sparse
//! trees to its checkpoints, so anyone can make one for any nonce, any number of times.

use super::verdict::require;
use super::{FormatVerdict, Statement, shape};
use crate::ledger::merkle::{self, Head};
use crate::{Digest, Json, object};

pub(super) const VERSION: &str = "EP-SMT-CONSUME-v1";
const DEPTH: usize = 32;

/// A consumption proof whose three parts are each self-consistent.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ConsumptionProof {
    /// The nonce that the proof is about.
    pub nonce: String,
}

/// Checks only that each of the three proofs is self-consistent.
pub fn check_structure(proof: &Json) -> FormatVerdict<ConsumptionProof> {
    FormatVerdict::of(&["nonce", "non_inclusion", "inclusion", "consistency"], |checks| {
        checks.require("nonce", proof.as_object().is_some(), "bundle_missing")?;
        let nonce =
            checks.record("nonce", shape::name(proof.get("nonce")).ok_or("nonce_missing"))?;
        let key = Digest::of(nonce);
        let before = checks.record("non_inclusion", sparse_root(proof, &key, false))?;
        let after = checks.record("inclusion", sparse_root(proof, &key, true))?;
        checks.require("consistency", before != after, "smt_root_unchanged_no_transition")?;
        checks.record("consistency", append_only(proof));
        Some(ConsumptionProof { nonce: nonce.to_owned() })
    })
}

/// Like [`check_structure`], and also checks that the proof is for a receipt's `nonce`.
pub(super) fn check_structure_for(proof: &Json, nonce: &Json) -> FormatVerdict<ConsumptionProof> {
    check_structure(proof).and("nonce", |proof| {
        require(nonce.is(&proof.nonce), "it is for another nonce than the receipt's")
    })
}

/// Checks the sparse-tree proof that `key` is `present` or absent, and returns the tree's root.
fn sparse_root(bundle: &Json, key: &Digest, present: bool) -> Result<Digest, String> {
    let (part, claim) =
        if present { ("inclusion", "present") } else { ("non_inclusion", "absent") };
    let fault = |fault: &str| format!("{part}_{fault}");
    let proof = bundle.get(&fault("proof"));
    require(proof.as_object().is_some(), fault("proof_missing"))?;
    require(
        *proof.get("present") == Json::Bool(present),
        fault(&format!("proof_must_assert_{claim}")),
    )?;
    let root = shape::loose_digest(proof.get("root")).ok_or_else(|| fault("root_malformed"))?;
    let siblings = proof.get("siblings").items();
    require(siblings.len() == DEPTH, fault("siblings_wrong_length"))?;

    let mut node = if present {
        let value = shape::loose_digest(proof.get("value"))
            .ok_or_else(|| fault("present_value_malformed"))?;
        Digest::of(format!("\x02{}{}", key.bare(), value.bare()))
    } else {
        Digest::of([3])
    };
    let [a, b, c, d, ..] = key.0;
    let sides = u32::from_be_bytes([a, b, c, d]);
    for (height, sibling) in siblings.iter().rev().enumerate() {
        let sibling = shape::loose_digest(sibling).ok_or_else(|| fault("sibling_malformed"))?;
        node = if sides >> height & 1 == 0 {
            merkle::branch(&node, &sibling)
        } else {
            merkle::branch(&sibling, &node)
        };
    }
    require(node == root, fault("does_not_reconstruct_root"))?;
    Ok(root)
}

/// Checks that the second checkpoint extends the first.
fn append_only(bundle: &Json) -> Result<(), String> {
    let checkpoints = bundle.get("checkpoints");
    require(
        !checkpoints.get("h1").is_null() && !checkpoints.get("h2").is_null(),
        "checkpoints_missing",
    )?;
    let head = |name| {
        let size = checkpoints.get(name).get("tree_size").as_u64().filter(|size| *size >= 1);
        let head = size.zip(shape::loose_digest(checkpoints.get(name).get("root_hash")));
        head.map(|(size, root)| Head { size, root })
            .ok_or_else(|| format!("checkpoint_{name}_malformed"))
    };
    let old = head("h1")?;
    let new = head("h2")?;
    require(old.size < new.size, "checkpoint_h1_not_before_h2")?;
    let hashes = bundle.get("consistency_proof").as_array().ok_or("consistency_proof_missing")?;
    let hashes = hashes.iter().map(shape::loose_digest).collect::<Option<Vec<_>>>();
    require(
        hashes.is_some_and(|hashes| new.extends(&old, &hashes)),
        "consistency_proof_not_append_only",
    )
}

impl From<ConsumptionProof> for Statement {
    fn from(ConsumptionProof { nonce }: ConsumptionProof) -> Self {
        Self { facts: object! { "nonce": nonce }, ..Self::default() }
    }
}
