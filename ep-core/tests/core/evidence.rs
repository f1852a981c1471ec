//! Tests of evidence that is validly signed, but proves less than it appears to.

use std::convert::Infallible;

use ep_core::base::json::Object;
use ep_core::base::keys::{KeyClass, PublicKey, SigningKey};
use ep_core::evidence::notice::Notice;
use ep_core::evidence::signature::Signature;
use ep_core::evidence::webauthn::RelyingParty;
use ep_core::evidence::{
    ApproverPin, Demands, Evidence, NotAuthorized, Pins, VerificationReport, receipt, trust_receipt,
};
use ep_core::ledger::merkle::{self, Head, Tree};
use ep_core::ledger::{Checkpoint, Inclusion};
use ep_core::{Action, Digest, Json, object};

use crate::webauthn::{ORIGIN, authenticator};
use crate::{assert_mentions, json, secret};

const NOON: &str = "2026-01-31T12:00:00.000Z";
const DANA: (&str, u8) = ("dana", 11);
const LEE: (&str, u8) = ("lee", 12);

fn issuer() -> SigningKey {
    SigningKey::new(&secret(1))
}

fn pin(pins: &mut Pins, id: &str, approver: &str, public_key: PublicKey) {
    let key_class = Some(KeyClass::Passkey);
    let pin = ApproverPin {
        approver_id: approver.to_owned(),
        public_key,
        key_class,
        valid_from: None,
        valid_to: None,
        compromised_at: None,
    };
    pins.approver_keys.insert(id.to_owned(), pin);
}

fn pins() -> Pins {
    let mut pins = Pins::issuer(issuer().public_key());
    pins.log_public_key = Some(issuer().public_key());
    (pins.rp_id, pins.allowed_origins) = (Some("gate.example".to_owned()), vec![ORIGIN.to_owned()]);
    for (name, seed) in [DANA, LEE] {
        pin(&mut pins, name, name, authenticator(seed).public_key());
    }
    pins
}

fn action() -> Json {
    json(r#"{"action_type": "pay", "initiator": "bot", "parameters": {"amount": 40}}"#)
}

fn pay(amount: u64) -> Action {
    Action::new("pay", &Json::from(object! { "amount": amount })).unwrap()
}

fn two_people() -> Demands {
    Demands { approvals: 2, ..Demands::at_any_time() }
}

fn verify(document: Json, pins: &Pins) -> VerificationReport {
    Evidence::from_json(document).unwrap().verify(pins)
}

fn failed(report: &VerificationReport) -> Vec<&'static str> {
    report.checks().iter().filter(|check| check.problem.is_some()).map(|check| check.name).collect()
}

fn allowed(claim: impl FnOnce(Object) -> Object) -> Object {
    let base = object! {
        "action_hash": &Digest::of_json(&action()),
        "action_type": "pay",
        "canonical_action": action(),
        "enforcement_mode": "enforce",
        "outcome": "allow",
    };
    object! { "claim": claim(base), "authorization": object! { "status": "consumed" } }
}

/// Builds a trust receipt signed by `people`, as the second of two log entries. `edit` can change
/// each context before it is signed.
fn trust_receipt(people: &[(&str, u8)], edit: impl Fn(Object) -> Object, state: &str) -> Json {
    let (mut contexts, mut signoffs) = (Vec::new(), Vec::new());
    for (index, &(name, seed)) in people.iter().enumerate() {
        let context = Json::from(edit(object! {
            "action_hash": &Digest::of_json(&action()),
            "approver": name,
            "expires_at": NOON,
            "issued_at": "2026-01-31T11:00:00Z",
            "nonce": index as u64,
            "policy_hash": &Digest::of("policy"),
            "required_approvals": 2,
        }));
        let site = RelyingParty {
            rp_id: "gate.example".to_owned(),
            allowed_origins: vec![ORIGIN.to_owned()],
        };
        let signature = Signature::Passkey(authenticator(seed).sign(&Digest::of_json(&context)));
        let signoff =
            signature.verify(&context, &authenticator(seed).public_key(), &site.into()).unwrap();
        signoffs.push(signoff.to_json(NOON.parse().unwrap()).with("approver_key_id", name));
        contexts.push(context);
    }
    let content = object! {
        "action": action(),
        "action_hash": &Digest::of_json(&action()),
        "consumption": object! { "committed_at": NOON, "state": state },
        "contexts": Json::from_iter(contexts),
        "signoffs": Json::from_iter(signoffs),
    };
    let path = Tree::new(2, |_, _| Ok::<_, Infallible>(merkle::leaf("0"))).inclusion(1).unwrap();
    let head = Head { size: 2, root: path.fold(merkle::leaf(&content.to_string())) };
    trust_receipt::issue(
        content,
        &Inclusion { leaf_index: 1, path, checkpoint: Checkpoint::sign(0, head, &issuer()) },
    )
}

fn sound() -> Json {
    trust_receipt(&[DANA, LEE], |context| context, "COMMITTED")
}

#[test]
fn authentic_is_not_the_same_as_authorizes() {
    let report =
        verify(receipt::issue(allowed(|claim| claim).into(), None, &issuer()).unwrap(), &pins());
    assert_eq!(report.authorizes(&pay(40), &Demands::at_any_time()), Ok(()));
    assert_eq!(
        report.authorizes(&pay(400), &Demands::at_any_time()),
        Err(NotAuthorized::OtherArguments)
    );
    assert_eq!(
        report.authorizes(
            &Action::parse("send", r#"{"amount": 40}"#).unwrap(),
            &Demands::at_any_time()
        ),
        Err(NotAuthorized::OtherAction)
    );

    for payload in [
        allowed(|claim| claim.with("outcome", "deny")),
        allowed(|claim| claim.with("enforcement_mode", "observe")),
        allowed(|claim| claim.with("action_hash", &Digest::of("other"))),
        allowed(|claim| claim)
            .with("authorization", object! { "status": "approved_pending_consume" }),
    ] {
        let report = verify(receipt::issue(payload.into(), None, &issuer()).unwrap(), &pins());
        assert!(report.valid());
        assert_eq!(
            report.authorizes(&pay(40), &Demands::at_any_time()),
            Err(NotAuthorized::NoGrant)
        );
    }
}

#[test]
fn scenario_a_receipt_vouches_for_itself() {
    let fresh = SigningKey::new(&secret(99));
    let forged =
        receipt::issue(allowed(|claim| claim).with("issuer", "acme").into(), None, &fresh).unwrap();
    let signature = forged
        .get("signature")
        .as_object()
        .unwrap()
        .clone()
        .with("key_id", issuer().public_key().id());
    let forged = forged
        .as_object()
        .unwrap()
        .clone()
        .with("signature", signature)
        .with("public_key", &fresh.public_key());
    for pins in [pins(), Pins::default()] {
        let report = verify(forged.clone().into(), &pins);
        assert_eq!((failed(&report), report.statement().is_none()), (vec!["signature"], true));
        assert_eq!(
            report.authorizes(&pay(40), &Demands::at_any_time()),
            Err(NotAuthorized::NotAuthentic)
        );
    }
    assert!(verify(forged.into(), &Pins::issuer(fresh.public_key())).valid());
}

#[test]
fn scenario_claimed_approvers_are_believed() {
    let claims = allowed(|claim| claim.with("approvers", Json::from_iter(["dana", "lee"])));
    let report = verify(receipt::issue(claims.into(), None, &issuer()).unwrap(), &pins());
    assert_eq!(
        report.authorizes(&pay(40), &two_people()),
        Err(NotAuthorized::TooFewApprovals { needed: 2, found: 0 })
    );

    let one_person_twice =
        verify(trust_receipt(&[DANA, DANA], |context| context, "COMMITTED"), &pins());
    assert_eq!(failed(&one_person_twice), ["sod"]);
    assert!(one_person_twice.authorizes(&pay(40), &two_people()).is_err());
    assert_eq!(verify(sound(), &pins()).authorizes(&pay(40), &two_people()), Ok(()));
}

#[test]
fn a_refusal_is_authentic_and_cannot_be_relabelled() {
    let document =
        Notice::Refusal.issue(allowed(|claim| claim).with("action", action()), &issuer());
    let report = verify(document.clone(), &pins());
    assert_eq!(
        (report.valid(), report.authorizes(&pay(40), &Demands::at_any_time())),
        (true, Err(NotAuthorized::NoGrant))
    );
    let relabelled = document.as_object().unwrap().clone().with("@version", "EP-RECEIPT-v1");
    assert_eq!(failed(&verify(relabelled.into(), &pins())), ["signature"]);
}

#[test]
fn a_logged_trust_receipt_still_fails_the_check_that_it_breaks() {
    type Edit = fn(Object) -> Object;
    let edits: [(Edit, &str); 8] = [
        (|context| context.with("decision", "denied"), "sod"),
        (|context| context.with("required_approvals", 3), "sod"),
        (|context| context.with("required_approvals", "2"), "sod"),
        (|context| context.with("initiator", "dana"), "sod"),
        (|context| context.with("policy_hash", "any text"), "context_commitments"),
        (|context| context.with("action_hash", &Digest::of("other")), "context_commitments"),
        (|context| context.without("expires_at"), "windows"),
        (|context| context.with("expires_at", "2026-01-31T11:59:59.999Z"), "windows"),
    ];
    for (edit, check) in edits {
        assert_eq!(
            failed(&verify(trust_receipt(&[DANA, LEE], edit, "COMMITTED"), &pins())),
            [check]
        );
    }
    assert_eq!(
        failed(&verify(trust_receipt(&[DANA, LEE], |context| context, "DENIED"), &pins())),
        ["windows"]
    );

    let mut one_key = pins();
    pin(&mut one_key, "lee", "lee", authenticator(DANA.1).public_key());
    assert_eq!(
        failed(&verify(
            trust_receipt(&[DANA, ("lee", DANA.1)], |context| context, "COMMITTED"),
            &one_key
        )),
        ["sod"]
    );

    let moved = sound().to_string().replace("\"leaf_index\":1", "\"leaf_index\":999");
    assert_eq!(failed(&verify(json(&moved), &pins())), ["inclusion"]);
}

#[test]
fn the_pins_decide_whose_signature_counts() {
    type Edit = fn(&mut ApproverPin);
    let edits: [Edit; 5] = [
        |pin| pin.compromised_at = "2099-01-01T00:00:00Z".parse().ok(),
        |pin| pin.valid_to = "2026-01-31T10:00:00Z".parse().ok(),
        |pin| pin.valid_from = NOON.parse().ok(),
        |pin| pin.approver_id = "mallory".to_owned(),
        |pin| pin.key_class = None,
    ];
    for edit in edits {
        let mut pins = pins();
        edit(pins.approver_keys.get_mut("lee").unwrap());
        assert_eq!(failed(&verify(sound(), &pins)), ["signoff_signatures", "sod"]);
    }
    let mut moved = pins();
    let rp_id = moved.rp_id.replace("new.example".to_owned()).unwrap();
    assert!(!verify(sound(), &moved).valid());
    moved
        .earlier
        .relying_parties
        .push(RelyingParty { rp_id, allowed_origins: vec![ORIGIN.to_owned()] });
    assert!(verify(sound(), &moved).valid());
}

/// Replaces every member in turn with each kind of JSON value. A null `alg` or `leaf_hash` is
/// skipped, because the format allows it.
#[test]
fn no_change_to_a_trust_receipt_passes_or_panics() {
    fn variants(value: &Json, name: &str) -> Vec<Json> {
        let mut all = Vec::from_iter(["null", "true", "7", "1.5", "\"x\"", "[]", "{}"].map(json));
        all.retain(|other| {
            other != value && !(other.is_null() && ["alg", "leaf_hash"].contains(&name))
        });
        for (name, member) in value.members() {
            all.extend(
                variants(member, name)
                    .into_iter()
                    .map(|new| value.as_object().unwrap().clone().with(name, new).into()),
            );
        }
        if let Some([first, rest @ ..]) = value.as_array() {
            all.extend(
                variants(first, "")
                    .into_iter()
                    .map(|new| Json::from_iter([new].into_iter().chain(rest.to_vec()))),
            );
        }
        all
    }
    let pins = pins();
    for changed in variants(&sound(), "") {
        let text = changed.to_string();
        assert!(
            !Evidence::from_json(changed).is_ok_and(|evidence| evidence.verify(&pins).valid()),
            "{text}"
        );
    }
}

#[test]
fn malformed_pins_are_an_error_with_a_place() {
    assert_eq!(Pins::parse(&serde_json::to_string(&pins()).unwrap()), Ok(pins()));
    assert_mentions(Pins::parse("{\n\"log_public_key\": \"AA\"}").unwrap_err(), "SPKI at line 2");
    assert_mentions(Pins::parse(r#"{"@version": "ep-pins-v2"}"#).unwrap_err(), "ep-pins-v2");
    assert_mentions(
        Pins::parse(r#"{"approver_key": {}}"#).unwrap_err(),
        "\"approver_key\" is not a known setting",
    );
    assert_mentions(Pins::parse("[]").unwrap_err(), "a JSON object");
}
