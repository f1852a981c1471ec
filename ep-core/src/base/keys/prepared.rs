//! Verifying many Ed25519 signatures under one key, with the verdicts of `verify_strict`.
//!
//! That function computes `[S]B - [k]A`, compresses it and compares the bytes with `R`. So does
//! this, for each signature on its own. Unlike batch verification, it combines no equations, so
//! points of mixed order cannot change a verdict. The saving comes from tables of multiples of `B`
//! and `-A`, which leave no doublings to do, and from one field inversion for a whole batch.
//!
//! Nothing here is secret, so nothing needs constant time.

use std::sync::LazyLock;

use curve25519_dalek::constants::{ED25519_BASEPOINT_POINT, EIGHT_TORSION};
use curve25519_dalek::edwards::CompressedEdwardsY;
use curve25519_dalek::{EdwardsPoint, Scalar};
use once_cell::race::OnceBox;
use sha2::{Digest as _, Sha512};

use super::{Ed25519Signature, PublicKey};

/// The bits of a scalar that one look-up covers. Wider means fewer additions and larger tables.
const WINDOW: usize = 11;
/// Enough digits for a scalar below 2^253, with room for the last carry.
const DIGITS: usize = 254_usize.div_ceil(WINDOW);
/// Digits are signed, so a row holds only the multiples from 1 to half the radix.
const ROW: usize = 1 << (WINDOW - 1);

/// It has no lock, which a forked child could inherit while the table is being built.
static BASE: OnceBox<Multiples> = OnceBox::new();
static SMALL_ORDER: LazyLock<[CompressedEdwardsY; 8]> =
    LazyLock::new(|| EdwardsPoint::compress_batch(&EIGHT_TORSION));

/// An Ed25519 key with its tables. They take 4 MB, and pay for themselves within about 500
/// signatures.
pub struct PreparedKey {
    encoded: [u8; 32],
    negated: Multiples,
}

impl PreparedKey {
    /// `None` for a key under which nothing verifies: one of another type, or of small order.
    pub fn new(key: &PublicKey) -> Option<Self> {
        let PublicKey::Ed25519(key) = key else { return None };
        if key.is_weak() {
            return None;
        }
        Some(Self { encoded: key.to_bytes(), negated: Multiples::of(-key.to_edwards()) })
    }

    /// For each pair, whether the signature is this key's signature of the message.
    #[must_use]
    pub fn verify_each(&self, signed: &[(&[u8], &Ed25519Signature)]) -> Vec<bool> {
        let scalars = Vec::from_iter(
            signed.iter().map(|(message, signature)| self.scalars(message, signature)),
        );
        let mut points = vec![EdwardsPoint::default(); signed.len()];
        let base = BASE.get_or_init(|| Box::new(Multiples::of(ED25519_BASEPOINT_POINT)));
        base.add_to(&mut points, scalars.iter().map(|scalars| scalars.unwrap_or_default().0));
        self.negated
            .add_to(&mut points, scalars.iter().map(|scalars| scalars.unwrap_or_default().1));
        // An `R` that equals a compressed point is canonical, so the eight canonical encodings
        // cover every point of small order.
        let holds = |found: CompressedEdwardsY, signature: &Ed25519Signature| {
            found.as_bytes() == signature.r_bytes()
                && !SMALL_ORDER.iter().any(|small| small.0 == found.0)
        };
        (EdwardsPoint::compress_batch_alloc(&points).into_iter().zip(scalars).zip(signed))
            .map(|((found, scalars), (_, signature))| scalars.is_some() && holds(found, signature))
            .collect()
    }

    /// `S` and `k`, unless `S` is at or above the group's order.
    fn scalars(&self, message: &[u8], signature: &Ed25519Signature) -> Option<(Scalar, Scalar)> {
        let s = Scalar::from_canonical_bytes(*signature.s_bytes()).into_option()?;
        let hash = Sha512::new().chain_update(signature.r_bytes()).chain_update(self.encoded);
        Some((s, Scalar::from_bytes_mod_order_wide(&hash.chain_update(message).finalize().into())))
    }
}

impl std::fmt::Debug for PreparedKey {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PreparedKey").finish_non_exhaustive()
    }
}

/// Row `i` holds `j × 2^(WINDOW × i) × P`, for `j` from 1 to [`ROW`].
struct Multiples(Vec<EdwardsPoint>);

impl Multiples {
    fn of(mut unit: EdwardsPoint) -> Self {
        let mut table = Vec::with_capacity(DIGITS * ROW);
        for _ in 0..DIGITS {
            let mut multiple = EdwardsPoint::default();
            for _ in 0..ROW {
                multiple += unit;
                table.push(multiple);
            }
            unit = multiple + multiple;
        }
        Self(table)
    }

    /// Adds `scalar × P` to each sum. Working one row at a time, with all look-ups before the
    /// additions, touches few memory pages at once and lets the cache misses overlap.
    fn add_to(&self, sums: &mut [EdwardsPoint], scalars: impl Iterator<Item = Scalar>) {
        let mut digits = Vec::from_iter(scalars.map(|scalar| signed_digits(&scalar).into_iter()));
        let mut terms = Vec::with_capacity(sums.len());
        for row in self.0.chunks_exact(ROW) {
            let term =
                |digit: isize| Some((digit < 0, *row.get(digit.unsigned_abs().checked_sub(1)?)?));
            terms.clear();
            terms.extend(digits.iter_mut().map(|digits| term(digits.next()?)));
            for (sum, term) in sums.iter_mut().zip(&terms) {
                match term {
                    Some((true, point)) => *sum -= point,
                    Some((false, point)) => *sum += point,
                    None => {}
                }
            }
        }
    }
}

/// The scalar as an integer, in digits from `1 - ROW` to `ROW`, least significant first.
fn signed_digits(scalar: &Scalar) -> [isize; DIGITS] {
    let mut bytes = scalar.as_bytes().iter();
    let mut window = 0_isize;
    let mut bits = 0;
    std::array::from_fn(|_| {
        while bits < WINDOW {
            window += isize::from(*bytes.next().unwrap_or(&0)) << bits;
            bits += 8;
        }
        let digit = (window + ROW as isize - 1) % (1 << WINDOW) - (ROW as isize - 1);
        window = (window - digit) >> WINDOW;
        bits -= WINDOW;
        digit
    })
}
