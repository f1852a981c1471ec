//! Tests of WebAuthn assertions and registrations.

use ep_core::Digest;
use ep_core::base::base64url;
use ep_core::evidence::webauthn::{
    Assertion, RelyingParty, Sites, SoftwareAuthenticator, WebAuthnError,
};

use crate::{assert_mentions, secret};

pub(crate) const ORIGIN: &str = "https://gate.example";

pub(crate) fn authenticator(seed: u8) -> SoftwareAuthenticator {
    SoftwareAuthenticator::new(&secret(seed), "gate.example", ORIGIN).unwrap()
}

fn site() -> Sites {
    RelyingParty { rp_id: "gate.example".to_owned(), allowed_origins: vec![ORIGIN.to_owned()] }
        .into()
}

fn edit(field: &str, change: impl FnOnce(&mut Vec<u8>)) -> String {
    let mut bytes = base64url::decode(field).unwrap();
    change(&mut bytes);
    base64url::encode(bytes)
}

#[test]
fn each_fault_in_an_assertion_has_its_own_error() {
    let (challenge, key) = (Digest::of("context"), authenticator(1).public_key());
    let good = authenticator(1).sign(&challenge);
    let verify = |assertion: &Assertion| {
        assertion.verify(&challenge, &key, &site()).map(|made| made.sign_count)
    };
    let with_flags = |flags| Assertion {
        authenticator_data: edit(&good.authenticator_data, |data| data[32] = flags),
        ..good.clone()
    };
    let with_client = |from: &str, to: &str| {
        let replace =
            |data: &mut Vec<u8>| *data = String::from_utf8_lossy(data).replace(from, to).into();
        Assertion { client_data_json: edit(&good.client_data_json, replace), ..good.clone() }
    };
    let made_at = |rp_id, origin| {
        SoftwareAuthenticator::new(&secret(1), rp_id, origin).unwrap().sign(&challenge)
    };

    assert_eq!(verify(&good), Ok(0));
    assert_eq!(good.verify(&challenge, &key, &Sites::pinned([])), Err(WebAuthnError::NoSitePinned));
    assert_eq!(verify(&authenticator(2).sign(&challenge)), Err(WebAuthnError::Signature));
    assert_eq!(verify(&authenticator(1).sign(&Digest::of("other"))), Err(WebAuthnError::Challenge));
    assert_eq!(
        verify(&made_at("gate.example", "https://gate.example:8443")),
        Err(WebAuthnError::Origin)
    );
    assert_eq!(verify(&made_at("evil.example", ORIGIN)), Err(WebAuthnError::RpId));
    assert_eq!(verify(&with_client("{", "{\"crossOrigin\":true,")), Err(WebAuthnError::Origin));
    assert_eq!(
        verify(&with_client(".get", ".create")),
        Err(WebAuthnError::Ceremony("webauthn.get"))
    );
    assert_eq!(verify(&with_flags(0x01)), Err(WebAuthnError::UserNotVerified));
    assert_eq!(verify(&with_flags(0x04)), Err(WebAuthnError::UserNotVerified));
    assert_mentions(verify(&with_flags(0x15)).unwrap_err(), "backed up, but not eligible");
    assert_mentions(
        verify(&with_client("{", "{\"type\":1,")).unwrap_err(),
        "client_data_json: line 1",
    );
    assert_mentions(
        verify(&Assertion { signature: "a=".to_owned(), ..good.clone() }).unwrap_err(),
        "signature: not",
    );
    assert_mentions(
        verify(&Assertion { authenticator_data: "AA".to_owned(), ..good.clone() }).unwrap_err(),
        "37 bytes",
    );
}

#[test]
fn a_registration_yields_its_key_and_no_damage_to_it_panics() {
    let challenge = Digest::of("invitation");
    let good = authenticator(1).register(&challenge).unwrap();
    assert_eq!(good.verify(&challenge, &site()).unwrap().public_key, authenticator(1).public_key());
    assert_eq!(good.verify(&Digest::of("other"), &site()).unwrap_err(), WebAuthnError::Challenge);

    let length = base64url::decode(&good.attestation_object).unwrap().len();
    let damaged = |change: &dyn Fn(&mut Vec<u8>)| {
        let mut registration = good.clone();
        registration.attestation_object = edit(&good.attestation_object, change);
        registration.verify(&challenge, &site())
    };
    for at in 0..length {
        assert!(damaged(&|cbor| cbor.truncate(at)).is_err());
        assert!(
            damaged(&|cbor| cbor[at] ^= 0xff)
                .ok()
                .is_none_or(|made| made.public_key == authenticator(1).public_key())
        );
    }
    assert!(damaged(&|cbor| *cbor = vec![0x81; 60_000]).is_err());
}
