//! `EP-MERKLE-v2`: the Merkle tree of RFC 9162, with branches that hash their children's hex text.
//!
//! A [`Tree`] holds no hashes. It reads complete subtrees from wherever the caller keeps them, so
//! an append reads one hash on average and a proof a few dozen, whatever the size.

use std::ops::Range;

use sha2::{Digest as _, Sha256};

use crate::{Digest, Json, object};

/// The label of this construction in receipts and checkpoints.
pub(crate) const ALGORITHM: &str = "EP-MERKLE-v2";

/// Verifiers refuse a longer path, which bounds a tree to [`MAX_LEAVES`].
pub const MAX_PATH: usize = 20;

/// The largest tree in which every leaf can be proved.
pub const MAX_LEAVES: u64 = 1 << MAX_PATH;

/// The leaf hash of a value, given as its canonical text.
pub fn leaf(canonical: &str) -> Digest {
    Digest(Sha256::new().chain_update([0]).chain_update(canonical).finalize().into())
}

/// The hash of the parent of two nodes.
pub fn branch(left: &Digest, right: &Digest) -> Digest {
    let mut hex = const_hex::Buffer::<32>::new();
    let mut hasher = Sha256::new().chain_update([1]);
    hasher.update(hex.format(&left.0));
    hasher.update(hex.format(&right.0));
    Digest(hasher.finalize().into())
}

/// A tree of `size` leaves whose hashes are stored elsewhere.
pub struct Tree<F> {
    size: u64,
    subtree: F,
}

impl<E, F: FnMut(u64, usize) -> Result<Digest, E>> Tree<F> {
    /// A tree that reads its stored hashes through `subtree`.
    ///
    /// `subtree(index, height)` must return item `height` of the list that [`Tree::append`]
    /// returned for leaf `index`.
    pub fn new(size: u64, subtree: F) -> Self {
        Self { size, subtree }
    }

    /// The hashes to store for a new last leaf: the leaf itself, then the root of each subtree that
    /// it completes.
    pub fn append(mut self, leaf: Digest) -> Result<Vec<Digest>, E> {
        let mut node = leaf;
        let mut completed = vec![node];
        for height in 0..self.size.trailing_ones() as usize {
            node = branch(&(self.subtree)(self.size - (1 << height), height)?, &node);
            completed.push(node);
        }
        Ok(completed)
    }

    /// The root hash. The root of an empty tree is the hash of the empty string.
    pub fn root(&mut self) -> Result<Digest, E> {
        self.hash(0..self.size)
    }

    /// The path from leaf `index`, which must be below the size, to the root.
    pub fn inclusion(&mut self, index: u64) -> Result<Path, E> {
        let steps = siblings(index, self.size).into_iter();
        steps
            .map(|(side, leaves)| Ok((side, self.hash(leaves)?)))
            .collect::<Result<_, E>>()
            .map(Path)
    }

    /// The proof that this tree extends its own first `old_size` leaves (RFC 9162, 2.1.4.1).
    pub fn consistency(&mut self, old_size: u64) -> Result<Vec<Digest>, E> {
        let Some((shared, steps)) = consistency_shape(old_size, self.size) else {
            return Ok(Vec::new());
        };
        // A shared subtree that starts at leaf 0 is the old root, which the verifier already has.
        let first = (shared.start > 0).then_some(shared);
        let rest = steps.into_iter().map(|(_, leaves)| leaves);
        first.into_iter().chain(rest).map(|leaves| self.hash(leaves)).collect()
    }

    fn hash(&mut self, leaves: Range<u64>) -> Result<Digest, E> {
        match leaves.end - leaves.start {
            0 => Ok(Digest::of([])),
            count if count.is_power_of_two() => {
                (self.subtree)(leaves.end - 1, count.ilog2() as usize)
            }
            _ => {
                let (left, right) = split(&leaves);
                Ok(branch(&self.hash(left)?, &self.hash(right)?))
            }
        }
    }
}

/// The side that a sibling is on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Side {
    Left,
    Right,
}

/// An inclusion proof: a leaf's siblings, from the leaf up.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Path(Vec<(Side, Digest)>);

impl Path {
    /// Reads at most [`MAX_PATH`] steps of `{"hash", "position"}`.
    pub fn from_json(steps: &Json) -> Option<Self> {
        let step = |step: &Json| {
            let side = match step.get("position").as_str()? {
                "left" => Side::Left,
                "right" => Side::Right,
                _ => return None,
            };
            Some((side, Digest::from_bare(step.get("hash").as_str()?)?))
        };
        let steps = steps.as_array().filter(|steps| steps.len() <= MAX_PATH)?;
        steps.iter().map(step).collect::<Option<_>>().map(Self)
    }

    /// The path as JSON, in the form that receipts hold.
    pub fn to_json(&self) -> Json {
        let step = |(side, hash): &(Side, Digest)| {
            object! { "hash": hash.bare(), "position": if *side == Side::Left { "left" } else { "right" } }
        };
        self.0.iter().map(step).collect()
    }

    /// Whether there are no steps, as in a tree of one leaf.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The root that `leaf` leads to.
    pub fn fold(&self, leaf: Digest) -> Digest {
        self.0.iter().fold(leaf, |node, (side, sibling)| match side {
            Side::Left => branch(sibling, &node),
            Side::Right => branch(&node, sibling),
        })
    }

    /// The root that `leaf` leads to in a legacy tree, which sorts siblings and does not
    /// distinguish leaves from branches.
    pub(crate) fn fold_legacy(&self, leaf: Digest) -> Digest {
        self.0.iter().fold(leaf, |node, &(_, sibling)| {
            Digest::of(node.min(sibling).bare() + &node.max(sibling).bare())
        })
    }

    /// Whether the path has the right length and sides for leaf `index` in a tree of `size` leaves.
    pub fn fits(&self, index: u64, size: u64) -> bool {
        let expected = siblings(index, size).into_iter().map(|(side, _)| side);
        index < size && expected.eq(self.0.iter().map(|(side, _)| *side))
    }
}

/// A tree's size and root.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Head {
    /// The number of leaves.
    pub size: u64,
    /// The hash over all of them.
    pub root: Digest,
}

impl Head {
    /// The `tree_size` and `root_hash` that a checkpoint claims.
    pub(crate) fn of_checkpoint(json: &Json) -> Option<Self> {
        Some(Self {
            size: json.get("tree_size").as_u64()?,
            root: json.get("root_hash").as_parsed()?,
        })
    }

    /// Whether `proof` shows that this tree begins with the leaves of `old`.
    #[must_use]
    pub fn extends(&self, old: &Self, proof: &[Digest]) -> bool {
        let Some((shared, steps)) = consistency_shape(old.size, self.size) else {
            return self == old && proof.is_empty();
        };
        let (start, hashes) = match proof {
            _ if shared.start == 0 => (old.root, proof),
            [first, rest @ ..] => (*first, rest),
            [] => return false,
        };
        let to_new =
            Path(steps.iter().map(|(side, _)| *side).zip(hashes.iter().copied()).collect());
        let to_old =
            Path(to_new.0.iter().filter(|(side, _)| *side == Side::Left).copied().collect());
        hashes.len() == steps.len()
            && to_old.fold(start) == old.root
            && to_new.fold(start) == self.root
    }
}

/// Computes roots from leaves that arrive in order, keeping one hash per level.
#[derive(Debug, Default)]
pub struct Frontier {
    size: u64,
    subtrees: Vec<Digest>,
}

impl Frontier {
    /// Adds the next leaf.
    pub fn push(&mut self, leaf: Digest) {
        let kept = self.subtrees.len() - self.size.trailing_ones() as usize;
        let merged = self.subtrees.drain(kept..).rfold(leaf, |right, left| branch(&left, &right));
        self.subtrees.push(merged);
        self.size += 1;
    }

    /// The head over the leaves so far.
    pub fn head(&self) -> Head {
        let root = self.subtrees.iter().rev().copied().reduce(|right, left| branch(&left, &right));
        Head { size: self.size, root: root.unwrap_or_else(|| Digest::of([])) }
    }
}

/// For each sibling on a path, its side and the range of leaves under it.
type Siblings = Vec<(Side, Range<u64>)>;

/// The leaves under each sibling of leaf `index`, from the leaf up.
fn siblings(index: u64, size: u64) -> Siblings {
    descend(size, index, |leaves| leaves.end - leaves.start <= 1).1
}

/// The largest complete subtree at the end of the old tree, and its siblings in the new tree.
/// `None` unless the old tree is non-empty and smaller than the new one.
fn consistency_shape(old_size: u64, new_size: u64) -> Option<(Range<u64>, Siblings)> {
    if !(1..new_size).contains(&old_size) {
        return None;
    }
    Some(descend(new_size, old_size - 1, |leaves| leaves.end == old_size))
}

/// Walks from the root towards leaf `index` until `arrived` holds. Returns the subtree reached, and
/// its siblings from the bottom up.
fn descend(size: u64, index: u64, arrived: impl Fn(&Range<u64>) -> bool) -> (Range<u64>, Siblings) {
    let mut leaves = 0..size;
    let mut passed = Vec::new();
    while !arrived(&leaves) {
        let (left, right) = split(&leaves);
        let (toward, sibling) = if index < left.end {
            (left, (Side::Right, right))
        } else {
            (right, (Side::Left, left))
        };
        passed.push(sibling);
        leaves = toward;
    }
    passed.reverse();
    (leaves, passed)
}

/// Splits two or more leaves in two. The left part's size is the largest power of two below their
/// count.
fn split(leaves: &Range<u64>) -> (Range<u64>, Range<u64>) {
    let middle = leaves.start + (1 << (leaves.end - leaves.start - 1).ilog2());
    (leaves.start..middle, middle..leaves.end)
}
