//! Upstream's published vectors, for the formats that the gate issues. `EP_SHARED` names a folder
//! that holds them in `vectors/ep`.

use ep_core::evidence::signoff::Signature;
use ep_core::evidence::{Evidence, Pins};
use ep_core::webauthn::RelyingParty;
use ep_core::{Digest, Json, object};

use crate::json;

fn check(file: &str, verdict: impl Fn(&Json) -> Option<bool>) -> usize {
    let path = format!("{}/vectors/ep/{file}.json", std::env::var("EP_SHARED").unwrap());
    let suite = json(&std::fs::read_to_string(path).unwrap());
    let judged = suite
        .get("vectors")
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|vector| Some((vector, verdict(vector)?)));
    judged
        .map(|(vector, valid)| {
            assert_eq!(
                &Json::from(valid),
                vector.get("expect").get("valid"),
                "{}",
                vector.get("id")
            )
        })
        .count()
}

fn verifies(document: &Json, pins: &Pins) -> bool {
    Evidence::from_json(document.clone()).is_ok_and(|evidence| evidence.verify(pins).valid())
}

#[test]
#[ignore = "needs EP_SHARED"]
fn canonical_form() {
    let count =
        check("canonicalization.v1", |vector| {
            let case = vector.get("canonicalization");
            let value = Json::parse(case.get("input_json").as_str()?).and_then(Json::into_profile);
            let expected = case.get("expected_digest").as_parsed::<Digest>();
            Some(value.is_ok_and(|value| {
                expected.is_none_or(|expected| expected == Digest::of_json(&value))
            }))
        });
    assert_eq!(count, 35);
}

#[test]
#[ignore = "needs EP_SHARED"]
fn receipts() {
    let verdict = |vector: &Json| {
        Some(verifies(vector.get("document"), &Pins::issuer(vector.get("public_key").as_parsed()?)))
    };
    assert_eq!(check("receipts.v1", verdict) + check("boundary.v1", verdict), 19);
}

#[test]
#[ignore = "needs EP_SHARED"]
fn signoffs() {
    let count = check("signoffs.v1", |vector| {
        let site = RelyingParty {
            rp_id: vector.get("rp_id").as_parsed()?,
            allowed_origins: vector.get("allowed_origins").to_typed().ok()?,
        };
        let (signoff, key) =
            (vector.get("signoff"), vector.get("approver_public_key").as_parsed()?);
        let signature = Signature::Passkey(signoff.get("webauthn").to_typed().ok()?);
        Some(signature.verify(signoff.get("context"), &key, &[site]).is_ok())
    });
    assert_eq!(count, 13);
}

/// Two of the 23 need options that the verifier does not take: a clock, and legacy trees.
#[test]
#[ignore = "needs EP_SHARED"]
fn trust_receipts() {
    let verdict = |vector: &Json| {
        let options = vector.get("verify_opts");
        if options.member("now").or(options.member("allowLegacyMerkle")).is_some() {
            return None;
        }
        let given = vector.get("verification").as_object()?.iter();
        let site =
            object! { "rp_id": "rp", "allowed_origins": Json::from_iter(["https://test.emilia"]) };
        let pins = given.fold(site, |pins, (name, value)| pins.with(name, value.clone()));
        // Pins with a malformed time are refused whole.
        Some(
            Pins::parse(&pins.to_string())
                .is_ok_and(|pins| verifies(vector.get("trust_receipt"), &pins)),
        )
    };
    assert_eq!(
        check("trust-receipt.exec.v1", verdict)
            + check("trust-receipt.timestamp-forms.v2", verdict),
        21
    );
}
