//! Tests of the Merkle tree and its proofs, against known answers and `rs_merkle`.

use std::cell::Cell;
use std::convert::Infallible;

use ep_core::Digest;
use ep_core::ledger::merkle::{self, Frontier, Head, Path, Tree};

use crate::json;

/// An independent implementation of the v2 tree hash, for `rs_merkle`.
#[derive(Clone)]
struct Oracle;

impl rs_merkle::Hasher for Oracle {
    type Hash = [u8; 32];

    fn hash(data: &[u8]) -> [u8; 32] {
        Digest::of(data).0
    }

    fn concat_and_hash(left: &[u8; 32], right: Option<&[u8; 32]>) -> [u8; 32] {
        right.map_or(*left, |right| {
            Self::hash(
                format!("\u{1}{}{}", const_hex::encode(left), const_hex::encode(right)).as_bytes(),
            )
        })
    }
}

#[derive(Default)]
struct Log {
    stored: Vec<Vec<Digest>>,
    reads: Cell<usize>,
}

impl Log {
    fn of(size: u64) -> Self {
        let mut log = Self::default();
        for index in 0..size {
            let Ok(hashes) = log.tree(index).append(leaf(index));
            log.stored.push(hashes);
        }
        log
    }

    fn tree(&self, size: u64) -> Tree<impl FnMut(u64, usize) -> Result<Digest, Infallible>> {
        Tree::new(size, |index, height| {
            self.reads.update(|reads| reads + 1);
            Ok(self.stored[index as usize][height])
        })
    }

    fn head(&self, size: u64) -> Head {
        Head { size, root: self.tree(size).root().unwrap() }
    }
}

fn leaf(index: u64) -> Digest {
    merkle::leaf(&format!(r#"{{"i":{index}}}"#))
}

#[test]
fn the_known_answer() {
    let log = Log::of(3);
    assert_eq!(
        log.head(3).root.bare(),
        "72ab24b95a0b401b9566ad1db2c0e82b200f77324d44e6f747487ef97b943588"
    );
    assert_eq!(
        log.tree(3).inclusion(2).unwrap().to_json().as_array().unwrap()[0].get("position"),
        &json("\"left\"")
    );
}

#[test]
fn roots_and_paths_match_rs_merkle() {
    let (log, mut frontier) = (Log::of(40), Frontier::default());
    for size in 1..=40 {
        let oracle = rs_merkle::MerkleTree::<Oracle>::from_leaves(&Vec::from_iter(
            (0..size).map(|index| leaf(index).0),
        ));
        frontier.push(leaf(size - 1));
        assert_eq!(Some(log.head(size).root.0), oracle.root());
        assert_eq!(frontier.head(), log.head(size));
        for index in 0..size {
            let path = log.tree(size).inclusion(index).unwrap();
            let steps = path.to_json();
            let hashes = Vec::from_iter(
                steps.as_array().unwrap().iter().map(|step| step.get("hash").as_str().unwrap()),
            );
            assert_eq!(hashes, oracle.proof(&[index as usize]).proof_hashes_hex());
            assert_eq!(path.fold(leaf(index)), log.head(size).root);
            assert_eq!(Vec::from_iter((0..=size).filter(|other| path.fits(*other, size))), [index]);
            assert_eq!(Path::from_json(&steps), Some(path));
        }
    }
}

#[test]
fn a_consistency_proof_holds_for_its_own_heads_only() {
    let (log, forged) = (Log::of(24), Digest::of("forged"));
    for (old, new) in (1..=24).flat_map(|new| (1..=new).map(move |old| (old, new))) {
        let (proof, old, new) =
            (log.tree(new).consistency(old).unwrap(), log.head(old), log.head(new));
        assert!(new.extends(&old, &proof));
        assert!(!new.extends(&Head { root: forged, ..old }, &proof));
        assert!(!Head { root: forged, ..new }.extends(&old, &proof));
        assert!(!new.extends(&old, &[&proof[..], &[forged]].concat()));
        for spoiled in 0..proof.len() {
            let mut proof = proof.clone();
            proof[spoiled] = forged;
            assert!(!new.extends(&old, &proof));
            assert!(!old.extends(&new, &proof));
        }
    }
}

/// The example in RFC 9162, section 2.1.5: proofs from three, four and six leaves to a tree of
/// seven.
#[test]
fn consistency_proofs_are_those_of_the_rfc() {
    let log = Log::of(7);
    let pair = |first| merkle::branch(&leaf(first), &leaf(first + 1));
    let (left, right) = (merkle::branch(&pair(0), &pair(2)), merkle::branch(&pair(4), &leaf(6)));
    assert_eq!(log.tree(7).consistency(3), Ok(vec![leaf(2), leaf(3), pair(0), right]));
    assert_eq!(log.tree(7).consistency(4), Ok(vec![right]));
    assert_eq!(log.tree(7).consistency(6), Ok(vec![pair(4), leaf(6), left]));
}

#[test]
fn an_append_reads_one_hash_on_average() {
    assert_eq!(Log::of(4096).reads.get(), 4095);
}

#[test]
fn a_path_has_at_most_twenty_well_formed_steps() {
    let path =
        |step: String, count| Path::from_json(&json(&format!("[{}]", vec![step; count].join(","))));
    let step = |hash: String, position| format!(r#"{{"hash":"{hash}","position":"{position}"}}"#);
    assert!(path(step(leaf(0).bare(), "left"), 20).is_some());
    assert!(path(step(leaf(0).bare(), "left"), 21).is_none());
    assert!(path(step(leaf(0).bare(), "up"), 1).is_none());
    assert!(path(step(leaf(0).to_string(), "left"), 1).is_none());
}
