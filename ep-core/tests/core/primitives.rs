//! Tests of the base types: times, base64url, digests, keys, names and refusal codes.

use ep_core::base::base64url;
use ep_core::base::keys::{PublicKey, SigningKey};
use ep_core::base::visible::Quoted;
use ep_core::evidence::webauthn::SoftwareAuthenticator;
use ep_core::{ActionName, ApproverId, Digest, Timestamp};

use crate::secret;

#[test]
fn instants_follow_one_grammar() {
    for (text, issued) in [
        ("2026-01-31T09:30:00Z", "2026-01-31T09:30:00.000Z"),
        ("2026-01-31T11:30:00.123999999+02:00", "2026-01-31T09:30:00.123Z"),
        ("2024-02-29T00:00:00-00:00", "2024-02-29T00:00:00.000Z"),
        ("1969-12-31T23:59:59.9999Z", "1969-12-31T23:59:59.999Z"),
        ("9999-12-31T23:59:59Z", "9999-12-31T23:59:59.000Z"),
    ] {
        assert_eq!(text.parse::<Timestamp>().unwrap().to_string(), issued);
    }
    for text in [
        "2026-01-31",
        "2026-01-31T09:30:00",
        "2026-01-31 09:30:00Z",
        "2026-01-31t09:30:00z",
        "2026-02-30T09:30:00Z",
        "2026-01-31T24:00:00Z",
        "2026-01-31T23:59:60Z",
        "0000-01-31T09:30:00Z",
        "2026-01-31T09:30:00.Z",
        "2026-01-31T09:30:00.1234567890Z",
        "2026-01-31T09:30:00+0200",
        "2026-01-31T09:30:00+00:60",
        "2026-01-31T09:30:00Z ",
        "2026-01-31T09:30:00é2:00",
    ] {
        assert!(text.parse::<Timestamp>().is_err(), "{text}");
    }
}

#[test]
fn base64url_has_one_spelling() {
    assert_eq!(base64url::decode("_w"), Some(vec![0xff]));
    for text in ["", "_w==", "_x", "/w", "_w\n"] {
        assert_eq!(base64url::decode(text), None, "{text:?}");
    }
}

#[test]
fn digests_normalise_but_bare_ones_do_not() {
    let digest = Digest::of("x");
    assert_eq!(digest.bare().to_uppercase().parse(), Ok(digest));
    assert_eq!(Digest::from_bare(&digest.bare()), Some(digest));
    assert_eq!(Digest::from_bare(&digest.to_string()), None);
    assert!(format!("SHA256:{}", digest.bare()).parse::<Digest>().is_err());
}

#[test]
fn public_keys_are_exact_spki() {
    let key = SigningKey::new(&secret(1)).public_key();
    let der = base64url::decode(&key.to_string()).unwrap();
    assert_eq!(key.to_string().parse(), Ok(key));
    for wrong in [&der[12..], &[&der[..], &[0]].concat()] {
        assert!(base64url::encode(wrong).parse::<PublicKey>().is_err());
    }
}

#[test]
fn a_compressed_point_is_the_same_key() {
    let key = SoftwareAuthenticator::new(&secret(1), "", "").unwrap().public_key();
    let der = base64url::decode(&key.to_string()).unwrap();
    let compressed =
        [&[0x30, 0x39], &der[2..23], &[0x03, 0x22, 0x00, 2 + der[90] % 2], &der[27..59]].concat();
    let same: PublicKey = base64url::encode(compressed).parse().unwrap();
    assert_eq!((same.id(), &same), (key.id(), &key));
}

#[test]
fn the_identity_point_verifies_nothing() {
    let identity = [&[1][..], &[0; 31]].concat();
    let der = base64url::decode(&SigningKey::new(&secret(1)).public_key().to_string()).unwrap();
    let key: PublicKey = base64url::encode([&der[..12], &identity].concat()).parse().unwrap();
    assert!(
        !key.verifies_ed25519(b"anything", &base64url::encode([identity, vec![0; 32]].concat()))
    );
}

#[test]
fn hidden_characters_are_spelled_out_and_scripts_are_not() {
    let shown =
        Quoted("a\u{202e}\u{200b}\u{3164}\u{a0}\u{1b}\n\"\\u{202E} é नमस्ते 支払").to_string();
    assert_eq!(shown, r#""a\u{202E}\u{200B}\u{3164}\u{00A0}\u{001B}\n\"\\u{202E} é नमस्ते 支払""#);
}

#[test]
fn names_cannot_hide_or_multiply() {
    for name in ["", " pay", "pay\n", "pa\u{200b}y", &"x".repeat(257)] {
        assert!(name.parse::<ActionName>().is_err(), "{name:?}");
    }
    assert_eq!("Dana@Acme.example".parse::<ApproverId>(), "dana@acme.example".parse());
    assert!("d\u{430}na".parse::<ApproverId>().is_err());
}

#[test]
fn the_manual_lists_every_refusal() {
    let manual = include_str!("../../../docs/refusals.md");
    let missing = ep_core::Code::ALL.iter().find(|code| !manual.contains(&format!("| `{code}` |")));
    assert_eq!(missing, None);
}

#[test]
fn debug_output_holds_no_secret() {
    assert_eq!(format!("{:?}", secret(7)), "Secret(..)");
    let action = ep_core::Action::parse("pay", r#"{"card": "4111"}"#).unwrap();
    assert!(!format!("{action:?}").contains("4111"));
}
