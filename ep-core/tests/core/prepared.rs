//! Tests that prepared-key verification agrees with `verify_strict`, on valid signatures and on
//! edge cases.

use curve25519_dalek::constants::EIGHT_TORSION;
use curve25519_dalek::{EdwardsPoint, Scalar};
use ed25519_dalek::{Signature, VerifyingKey};
use ep_core::base::keys::{PreparedKey, PublicKey};
use sha2::{Digest as _, Sha512};

use crate::webauthn::authenticator;

/// The order of the group, least significant byte first.
const ORDER: [u8; 32] = *b"\xed\xd3\xf5\x5c\x1a\x63\x12\x58\xd6\x9c\xf7\xa2\xde\xf9\xde\x14\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x10";

type Case = (Vec<u8>, Signature);

fn random_scalar(random: &mut fastrand::Rng) -> Scalar {
    Scalar::from_bytes_mod_order(std::array::from_fn(|_| random.u8(..)))
}

/// Signs `message` with `secret` and `nonce`, using the given encodings of R and A even if they are
/// not the right ones.
fn sign(secret: Scalar, key: [u8; 32], nonce: Scalar, r: [u8; 32], message: &[u8]) -> Case {
    let hash = Sha512::new().chain_update(r).chain_update(key).chain_update(message).finalize();
    let s = nonce + Scalar::from_bytes_mod_order_wide(&hash.into()) * secret;
    (message.to_vec(), Signature::from_components(r, s.to_bytes()))
}

/// Asserts that the prepared key and `verify_strict` agree on each case, and returns how many they
/// accept.
fn accepted(key: [u8; 32], cases: &[Case]) -> usize {
    let key = VerifyingKey::from_bytes(&key).unwrap();
    let strict = Vec::from_iter(
        cases.iter().map(|(message, signature)| key.verify_strict(message, signature).is_ok()),
    );
    let signed =
        Vec::from_iter(cases.iter().map(|(message, signature)| (message.as_slice(), signature)));
    let fast = PreparedKey::new(&PublicKey::Ed25519(key))
        .map_or(vec![false; cases.len()], |key| key.verify_each(&signed));
    assert_eq!(fast, strict);
    strict.iter().filter(|verdict| **verdict).count()
}

/// Returns every non-canonical 32-byte encoding of a curve point.
fn non_canonical_points() -> Vec<[u8; 32]> {
    let beyond_the_prime =
        (0xed..=0xff).map(|low| std::array::from_fn(|i| if i == 0 { low } else { 0xff }));
    let spellings = beyond_the_prime.chain(EIGHT_TORSION.map(|point| point.compress().0)).flat_map(
        |mut bytes: [u8; 32]| {
            [0, 0x80].map(|sign| {
                bytes[31] = bytes[31] & 0x7f | sign;
                bytes
            })
        },
    );
    spellings
        .filter(|bytes| {
            VerifyingKey::from_bytes(bytes).is_ok_and(|key| key.to_edwards().compress().0 != *bytes)
        })
        .collect()
}

#[test]
fn random_signatures_and_their_damaged_copies() {
    let random = &mut fastrand::Rng::with_seed(1);
    for _ in 0..3 {
        let secret = random_scalar(random);
        let key = EdwardsPoint::mul_base(&secret).compress().0;
        let mut cases = Vec::new();
        for length in 0..400 {
            let (nonce, message) =
                (random_scalar(random), Vec::from_iter((0..length).map(|_| random.u8(..))));
            let (message, signature) =
                sign(secret, key, nonce, EdwardsPoint::mul_base(&nonce).compress().0, &message);
            let mut damaged = signature.to_bytes();
            damaged[random.usize(..64)] ^= 1 << random.u8(..8);
            cases.extend([
                ([&message[..], b"."].concat(), signature),
                (message.clone(), damaged.into()),
                (message, signature),
            ]);
        }
        assert_eq!(accepted(key, &cases), 400);
    }
}

/// With torsion in the key, in R or in both, the equation holds for about one message in eight.
#[test]
fn points_of_mixed_order() {
    let random = &mut fastrand::Rng::with_seed(2);
    for key_torsion in EIGHT_TORSION {
        let secret = random_scalar(random);
        let key = (EdwardsPoint::mul_base(&secret) + key_torsion).compress().0;
        let cases = Vec::from_iter((0..160_u8).map(|n| {
            let nonce = random_scalar(random);
            let r = EdwardsPoint::mul_base(&nonce) + EIGHT_TORSION[usize::from(n % 8)];
            sign(secret, key, nonce, r.compress().0, &[n])
        }));
        assert!((5..60).contains(&accepted(key, &cases)));
    }
}

/// With a nonce of zero the equation holds, so only the check of R's order or encoding can reject
/// the signature.
#[test]
fn small_order_and_non_canonical_r() {
    let secret = random_scalar(&mut fastrand::Rng::with_seed(3));
    let spellings =
        [non_canonical_points(), EIGHT_TORSION.map(|point| point.compress().0).to_vec()].concat();
    for key_torsion in &EIGHT_TORSION[..2] {
        let key = (EdwardsPoint::mul_base(&secret) + key_torsion).compress().0;
        let cases = spellings
            .iter()
            .flat_map(|r| (0..40).map(|n| sign(secret, key, Scalar::ZERO, *r, &[n])));
        assert_eq!(accepted(key, &Vec::from_iter(cases)), 0);
    }
}

/// Under a key of small order, anyone can make the equation hold.
#[test]
fn small_order_and_non_canonical_keys() {
    let random = &mut fastrand::Rng::with_seed(4);
    assert_eq!(non_canonical_points().len(), 26);
    for key in
        EIGHT_TORSION.map(|point| point.compress().0).into_iter().chain(non_canonical_points())
    {
        let cases = Vec::from_iter((0..24).map(|n| {
            let nonce = random_scalar(random);
            sign(Scalar::ZERO, key, nonce, EdwardsPoint::mul_base(&nonce).compress().0, &[n])
        }));
        assert_eq!(accepted(key, &cases), 0);
    }
    assert!(PreparedKey::new(&authenticator(1).public_key()).is_none());
}

#[test]
fn s_at_or_above_the_order() {
    let random = &mut fastrand::Rng::with_seed(5);
    let (secret, nonce) = (random_scalar(random), random_scalar(random));
    let key = EdwardsPoint::mul_base(&secret).compress().0;
    let (message, signature) =
        sign(secret, key, nonce, EdwardsPoint::mul_base(&nonce).compress().0, b"pay");
    let plus_order = |s: &[u8; 32]| {
        let mut carry = 0;
        let sum = std::array::from_fn(|i| {
            let [low, high] = (u16::from(s[i]) + u16::from(ORDER[i]) + carry).to_le_bytes();
            carry = high.into();
            low
        });
        (carry == 0).then_some(sum)
    };
    let values = std::iter::successors(Some(*signature.s_bytes()), plus_order).chain([
        [0; 32],
        (-Scalar::ONE).to_bytes(),
        ORDER,
        [0xff; 32],
    ]);
    let cases = Vec::from_iter(
        values.map(|s| (message.clone(), Signature::from_components(*signature.r_bytes(), s))),
    );
    assert!(cases.len() >= 19);
    assert_eq!((accepted(key, &cases), accepted(key, &[])), (1, 0));
}
