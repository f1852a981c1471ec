//! Tests of the verifier on a sample of each format. The conformance runner covers the full
//! vectors.

use std::time::Duration;

use ep_core::base::keys::SigningKey;
use ep_core::evidence::display::Rendering;
use ep_core::evidence::receipt::{self, Trees};
use ep_core::evidence::{
    Demands, Evidence, Expectations, NotAuthorized, Pins, VerificationReport, Verifier, initiator,
    outcome, timestamp,
};
use ep_core::{Action, Digest, Json, Timestamp, object};

use crate::{assert_mentions, json, secret};

struct Samples(Json);

impl Samples {
    fn load() -> Self {
        Self(json(include_str!("../../../conformance/vectors/reports.v1.json")))
    }

    fn pins(&self) -> Pins {
        Pins::parse(&self.0.get("common").get("pins").canonical()).unwrap()
    }

    fn now(&self) -> Timestamp {
        self.0.get("common").get("now").as_parsed().unwrap()
    }

    fn each_format(&self) -> impl Iterator<Item = &Json> {
        self.0
            .get("vectors")
            .items()
            .iter()
            .filter(|vector| vector.get("id").as_str().unwrap().starts_with("format_"))
    }

    fn of(&self, format: &str) -> &Json {
        self.each_format()
            .find(|sample| sample.get("expectations").get("format").is(format))
            .unwrap()
            .get("evidence")
    }
}

fn payment() -> Action {
    Action::parse("payment.send", r#"{"amount": "40.00", "currency": "USD"}"#).unwrap()
}

/// Returns a copy of `value` with one random value, at any depth, replaced or removed.
fn damaged(value: &Json, random: &mut fastrand::Rng) -> Json {
    const JUNK: [&str; 9] = ["null", "true", "-1", "1.5", "1e400", "\"\"", "\"é\"", "[null]", "{}"];
    match value {
        Json::Object(members) if !members.is_empty() && random.u8(..12) > 0 => {
            let (name, member) = members.iter().nth(random.usize(..members.iter().len())).unwrap();
            let rest = members.clone().without(name);
            if random.u8(..8) == 0 {
                rest.into()
            } else {
                rest.with(name, damaged(member, random)).into()
            }
        }
        Json::Array(items) if !items.is_empty() && random.u8(..12) > 0 => {
            let chosen = random.usize(..items.len());
            items
                .iter()
                .enumerate()
                .map(
                    |(index, item)| {
                        if index == chosen { damaged(item, random) } else { item.clone() }
                    },
                )
                .collect()
        }
        _ => json(random.choice(JUNK).unwrap()),
    }
}

#[test]
fn damage_to_any_format_never_panics_nor_changes_what_is_believed() {
    let (samples, random) = (Samples::load(), &mut fastrand::Rng::with_seed(1));
    let (pins, mut refused) = (samples.pins(), 0);
    let believed = |report: &VerificationReport| {
        report.statement().map(|says| {
            (says.grants, says.action_hash, says.parameters.clone(), says.approvals.len())
        })
    };
    for sample in samples.each_format() {
        let expected = Expectations::parse(&sample.get("expectations").canonical()).unwrap();
        let verifier = Verifier::new(&pins).at(samples.now()).expecting(&expected).unwrap();
        let sound = believed(
            &verifier.verify(&Evidence::from_json(sample.get("evidence").clone()).unwrap()),
        );
        assert!(sound.is_some());
        for document in (0..60).map(|_| damaged(sample.get("evidence"), random)) {
            match Evidence::from_json(document.clone())
                .ok()
                .and_then(|evidence| believed(&verifier.verify(&evidence)))
            {
                None => refused += 1,
                found => assert_eq!(found, sound, "{document}"),
            }
        }
    }
    assert!(refused > 26 * 45, "{refused}");
}

#[test]
fn bulk_work_gives_the_reports_of_single_work() {
    let (samples, random) = (Samples::load(), &mut fastrand::Rng::with_seed(2));
    let [earlier, stranger] = [1, 2].map(|seed| SigningKey::new(&secret(seed)));
    let mut pins = samples.pins();
    pins.earlier.issuer_public_keys.push(earlier.public_key());
    let [old, forged] =
        [earlier, stranger].map(|key| receipt::issue(json(r#"{"n": 1}"#), None, &key).unwrap());
    let bundle = |second: &Json| {
        object! { "@version": "EP-BUNDLE-v1", "documents": Json::from_iter([old.clone(), second.clone()]) }.into()
    };
    let mut documents = vec![bundle(&old), bundle(&forged), old, forged];
    for format in ["receipt", "jws", "refusal", "bundle", "trust_receipt", "quorum"] {
        documents.push(samples.of(format).clone());
        documents.extend((0..20).map(|_| damaged(samples.of(format), random)));
    }
    random.shuffle(&mut documents);
    let documents = Vec::from_iter(documents.into_iter().flat_map(Evidence::from_json));

    let about = Expectations {
        about: Some(samples.of("trust_receipt").clone()),
        ..Expectations::default()
    };
    for expected in [Expectations::default(), about] {
        let verifier = Verifier::new(&pins).expecting(&expected).unwrap();
        let text = |report: &VerificationReport| serde_json::to_string(report).unwrap();
        let single = Vec::from_iter(documents.iter().map(|evidence| verifier.verify(evidence)));
        assert!(single.iter().map(text).eq(verifier.verify_each(&documents).iter().map(text)));
        let failing = single.iter().map(|report| (!report.valid()).then(|| text(report)));
        assert!(
            failing
                .eq(verifier.failures(&documents).iter().map(|report| report.as_ref().map(text)))
        );
    }
}

#[test]
fn the_second_question_takes_the_callers_own_demands() {
    let samples = Samples::load();
    let report =
        Evidence::from_json(samples.of("trust_receipt").clone()).unwrap().verify(&samples.pins());
    let (now, says) = (Demands::at(samples.now()), report.statement().unwrap());
    let (committed, deadline) = (says.at.unwrap(), says.expires_at.unwrap());
    let minutes = Duration::from_mins;
    for (demands, answer) in [
        (Demands::at(deadline), Ok(())),
        (
            Demands::at(deadline + Duration::from_millis(1)),
            Err(NotAuthorized::Expired { deadline }),
        ),
        (Demands::at(Timestamp::from_millis(committed.millis() - 60_000)), Ok(())),
        (
            Demands::at(Timestamp::from_millis(committed.millis() - 60_001)),
            Err(NotAuthorized::NotYet { from: committed }),
        ),
        (Demands { max_age: Some(minutes(10)), ..now.clone() }, Ok(())),
        (
            Demands { max_age: Some(minutes(9)), ..now.clone() },
            Err(NotAuthorized::Expired { deadline: committed + minutes(9) }),
        ),
        (
            Demands { max_age: Some(minutes(10)), ..Demands::at_any_time() },
            Err(NotAuthorized::AgeUnknown),
        ),
        (
            Demands { agent: says.agent.clone(), policy_hash: says.policy_hash, ..now.clone() },
            Ok(()),
        ),
        (
            Demands { agent: Some("other".to_owned()), ..now.clone() },
            Err(NotAuthorized::OtherAgent),
        ),
        (
            Demands { audience: Some("bank".to_owned()), ..now.clone() },
            Err(NotAuthorized::OtherAudience),
        ),
        (
            Demands { policy_hash: Some(Digest::of("other")), ..now.clone() },
            Err(NotAuthorized::OtherPolicy),
        ),
    ] {
        assert_eq!(report.authorizes(&payment(), &demands), answer);
    }
}

#[test]
fn bytes_are_read_as_people_save_them() {
    let samples = Samples::load();
    for text in [samples.of("receipt").canonical(), samples.of("jws").as_parsed().unwrap()] {
        let saved = format!("\u{FEFF}\r\n{text}\r\n");
        for bytes in [
            saved.clone().into_bytes(),
            saved.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            saved.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ] {
            assert!(Evidence::read(&bytes).unwrap().verify(&samples.pins()).valid());
        }
    }
    assert_mentions(
        Evidence::parse(&format!("[{}0]", "0,".repeat(2_000_000))).unwrap_err(),
        "more than 2000000 values",
    );
    assert_mentions(Evidence::read(b" \n").unwrap_err(), "empty");
    assert_mentions(Evidence::read(b"{\xff}").unwrap_err(), "not valid UTF-8");
    assert_mentions(Evidence::read(&vec![b' '; Evidence::MAX_BYTES + 1]).unwrap_err(), "limit");
    assert_mentions(
        Evidence::parse(r#"{"@version": "EP-REVOCATION-v2"}"#).unwrap_err(),
        "\"EP-REVOCATION-v2\" is not a known format",
    );
}

#[test]
fn a_value_that_was_never_text_is_held_to_the_depth_limit() {
    let issuer = SigningKey::new(&secret(1));
    let sound = receipt::issue(json(r#"{"n": 1}"#), None, &issuer).unwrap();
    let nested = |depth| {
        sound
            .as_object()
            .unwrap()
            .clone()
            .with("note", (1..depth).fold(Json::Null, |inner, _| Json::from_iter([inner])))
    };
    let valid = |depth| {
        receipt::verify(&nested(depth).into(), &Pins::issuer(issuer.public_key()), Trees::Current)
            .valid()
    };
    assert_eq!([valid(64), valid(65)], [true, false]);
}

#[test]
fn a_bundle_gives_each_of_its_receipts() {
    let samples = Samples::load();
    let receipts = receipt::verify_bundle(samples.of("bundle"), &samples.pins(), Trees::Current)
        .into_result()
        .unwrap();
    assert_eq!(*receipts[1].payload, json(r#"{"n": 2}"#));
}

#[test]
fn a_legacy_anchor_needs_the_callers_consent() {
    let issuer = SigningKey::new(&secret(1));
    let (leaf, sibling) = ("f".repeat(64), "0".repeat(64));
    let step = object! { "hash": &sibling, "position": "right" };
    let anchor = object! { "leaf_hash": &leaf, "merkle_proof": Json::from_iter([step]), "merkle_root": Digest::of(sibling + &leaf).bare() };
    let document = receipt::issue(json(r#"{"n": 1}"#), None, &issuer)
        .unwrap()
        .as_object()
        .unwrap()
        .clone()
        .with("anchor", anchor)
        .into();
    let valid =
        |trees| receipt::verify(&document, &Pins::issuer(issuer.public_key()), trees).valid();
    assert_eq!([valid(Trees::Current), valid(Trees::AlsoLegacy)], [false, true]);
}

#[test]
fn the_standard_rendering_has_the_protocols_hash() {
    let action = json(
        r#"{"action_type": "payment.release", "amount": 82000, "currency": "USD", "risk_flags": ["new_destination", "after_hours"]}"#,
    );
    let hash = "sha256:ab07f23a07547901eedd6eabc6317a559c4e6263ea6639b8fe215e1dae1b29d9";
    assert_eq!(Rendering::of(&action).unwrap().display_hash().to_string(), hash);
}

#[test]
fn x11_an_initiator_attestation_is_attached_only_if_it_will_validate_again() {
    let saying = |statement: String| {
        Samples::load()
            .of("initiator_attestation")
            .as_object()
            .unwrap()
            .clone()
            .with("statement", statement)
            .into()
    };
    let action = initiator::attach(object! {}, &saying("pay\u{202E}".to_owned())).unwrap();
    assert!(action.get("initiator_software").unwrap().get("statement").is("pay<U+202E>"));
    assert_mentions(
        initiator::attach(action, &saying("other".to_owned())).unwrap_err(),
        "already has another",
    );
    assert_mentions(
        initiator::attach(object! {}, &saying("\u{202E}".repeat(36))).unwrap_err(),
        "over 280",
    );
    let risky = |text: &str| {
        initiator::validate(&saying(text.to_owned())).into_result().unwrap().homoglyph_risk
    };
    assert_eq!(
        ["pay", "pаy", "payé", "支払", "pay Ⅷ"].map(risky),
        [false, true, true, false, false]
    );
}

#[test]
fn effects_are_compared_exactly_and_faults_are_told_in_the_protocols_order() {
    let compare = |predicate: &str, observed: &str| {
        let predicted = json(&format!(
            r#"[{{"effect_type": "pay", "target": "a", "predicate": {predicate}}}]"#
        ));
        outcome::evaluate(
            &predicted,
            &json(&format!(r#"[{{"effect_type": "pay", "target": "a", {observed}}}]"#)),
        )
        .reasons
    };
    let ascending = [
        "-10",
        "-9.5",
        "-0.01",
        "0",
        "0.009",
        "0.1",
        "9",
        "10",
        "100000000000000000000.000000000000000001",
    ];
    for (i, limit) in ascending.iter().enumerate() {
        for (j, value) in ascending.iter().enumerate() {
            assert_eq!(
                compare(
                    &format!(r#"{{"op": "lte", "value": "{limit}"}}"#),
                    &format!(r#""value": "{value}""#)
                )
                .is_empty(),
                j <= i
            );
        }
    }
    assert!(
        compare(r#"{"op": "range", "min": "0.0", "max": "0"}"#, r#""value": "-0.00""#).is_empty()
    );
    let unknown =
        compare(r#"{"op": "absent"}"#, r#""value": "1", "z": 0, "10": 0, "b": 0, "9": 0"#);
    assert!(
        unknown.iter().map(|reason| reason.split('"').nth(1).unwrap()).eq(["9", "10", "z", "b"])
    );
}

#[test]
fn a_request_for_a_time_stamp_is_what_openssl_writes() {
    let expected =
        format!("30360201013031300d060960864801650304020105000420{}", Digest::of("").bare());
    assert_eq!(const_hex::encode(timestamp::request(&Digest::of("").into()).unwrap()), expected);
}
