//! Tests of what a receipt, and a ledger audit, can prove about a delegation offline.

use ep_core::api::{Erasable, Pins};
use ep_core::base::keys::{Secret, SigningKey};
use ep_core::evidence::{
    Demands, Evidence, Expectations, NotAuthorized, VerificationReport, Verifier, receipt,
};
use ep_core::ledger::{AuditError, Event};
use ep_core::{Code, DelegationId, Digest, Json, RequestId, Timestamp};
use serde_json::json;

use crate::callers::AdminApproval;
use crate::grants::{dollars, pay};
use crate::world::{ONE_PERSON, World, assert_mentions, code};

/// Sets up a delegation chain with one payment. Dana grants the bot 20 per payment and 50 in total,
/// the bot delegates 15 per payment to a helper, and the helper pays 15.
fn scene() -> (World, [DelegationId; 2], RequestId) {
    let world = World::new(ONE_PERSON);
    let root = world.grant(&[&world.enrol("dana")], dollars(json!({ "cap": 20, "budget": 50 })));
    let part = world
        .bot
        .delegate("helper", Some(&root), json!({ "cap": 15, "scope": ["pay.card"] }))
        .unwrap();
    world.pass(60);
    let run = world.agent("helper").attempt(&pay(1, 15), Some(&part)).unwrap();
    (world, [root, part], run)
}

fn problems(report: &VerificationReport) -> String {
    let failed = report.checks().iter().filter(|check| !check.advisory);
    failed.flat_map(|check| check.problem.clone()).collect()
}

#[test]
fn a_receipt_carries_its_grant_and_leaves_the_total_to_the_audit() {
    let (world, chain, run) = scene();
    let (report, now) = (world.verify(&run), world.stage.authority.now());
    let delegated = report.statement().unwrap().delegated.as_ref().unwrap();
    assert_eq!(
        (&delegated.chain[..], delegated.granted_by[0].approver.as_str()),
        (&chain[..], "dana")
    );
    assert_eq!(report.authorizes(&pay(1, 15), &Demands::at(now)), Ok(()));
    let personally = report.authorizes(&pay(1, 15), &Demands { approvals: 1, ..Demands::at(now) });
    assert_eq!(personally, Err(NotAuthorized::TooFewApprovals { needed: 1, found: 0 }));
    let total = report.checks().iter().find(|check| check.advisory).unwrap();
    assert_mentions(total.problem.as_ref().unwrap(), "only an audit of the ledger");

    let (pins, receipt) =
        (world.pins(), Evidence::from_json(world.operator.receipt(&run).unwrap()).unwrap());
    let revocation = world.end(&chain[0]).revocation.unwrap();
    let verifier = Verifier::new(&pins).at(now);
    assert!(verifier.verify(&Evidence::from_json(revocation.clone()).unwrap()).valid());
    let expected = Expectations { revocations: vec![revocation], ..Expectations::default() };
    assert_mentions(
        problems(&verifier.expecting(&expected).unwrap().verify(&receipt)),
        "revoked at",
    );
}

#[test]
fn an_issuer_cannot_stretch_what_people_signed() {
    let (world, _, run) = scene();
    let (receipt, issuer) =
        (world.operator.receipt(&run).unwrap(), SigningKey::new(&Secret::new([7; 32])));
    let mut pins: Pins = world.pins();
    pins.issuer_public_key = Some(issuer.public_key());
    let reissued = |edits: &[(&str, &str)], grant: &Json| {
        let edited =
            edits.iter().fold(receipt.without(&["grant"]).to_string(), |text, (from, to)| {
                assert!(text.contains(from), "{from}");
                text.replace(from, to)
            });
        let edited = Json::parse(&edited).unwrap();
        let [old, new] =
            [&receipt, &edited].map(|each| Digest::of_json(&each.get("links").items()[0]).bare());
        let payload = Json::parse(&edited.get("payload").to_string().replace(&old, &new)).unwrap();
        let forged = receipt::issue(payload, None, &issuer).unwrap().as_object().unwrap().clone();
        let forged = forged.with("grant", grant.clone()).with("links", edited.get("links").clone());
        let forged = Evidence::from_json(forged).unwrap();
        let (verifier, report) = (Verifier::new(&pins), forged.verify(&pins));
        assert_eq!(verifier.failures(&[forged])[0].is_none(), report.valid());
        problems(&report)
    };
    let grant = receipt.get("grant");
    assert_eq!(reissued(&[], grant), "");
    let (above, booked) =
        ((r#""amount":15"#, r#""amount":25"#), (r#""amount":"15""#, r#""amount":"25""#));
    for (edits, words) in [
        (&[above, booked][..], "above its cap of 15"),
        (&[above, booked, (r#""cap":"15""#, r#""cap":"25""#)], "the `cap` of"),
        (&[(r#""amount":"15""#, r#""amount":"1""#)], "booked is not the action's"),
        (&[(r#""action_type":"pay.card""#, r#""action_type":"pay.wire""#)], "not in its scope"),
        (&[("pay.card", "deploy")], "the `scope` of"),
        (&[(r#""initiator":"helper""#, r#""initiator":"other""#)], "not its holder's"),
        (&[(r#""by":"bot""#, r#""by":"other""#)], "not made by the holder"),
        (&[(r#""consumed_at":"2027"#, r#""consumed_at":"2028"#)], "it expired"),
        (&[(r#""consumed_at":"2027"#, r#""consumed_at":"2026"#)], "before the grant"),
        (&[(r#""required_approvals":1"#, r#""required_approvals":2"#)], "needed 2 people"),
    ] {
        assert_mentions(reissued(edits, grant), words);
    }
    let widened =
        Json::parse(&grant.to_string().replace(r#""cap":"20""#, r#""cap":"99""#)).unwrap();
    assert_mentions(reissued(&[], &widened), "not authentic");
    assert_mentions(reissued(&[], &Json::Null), "is not with it");
    let relinked =
        Evidence::parse(&receipt.to_string().replace(r#""cap":"15""#, r#""cap":"16""#)).unwrap();
    assert_mentions(problems(&relinked.verify(&world.pins())), "links that it names");
    let another = world.grant(&[&world.enrol("lee")], json!({ "scope": ["*"] }));
    let another = world.operator.receipt(&world.delegation(&another).grant.unwrap()).unwrap();
    let swapped = Json::from(receipt.as_object().unwrap().clone().with("grant", another));
    assert_mentions(
        problems(&Evidence::from_json(swapped).unwrap().verify(&world.pins())),
        "not the grant that",
    );
}

#[test]
fn an_audit_catches_a_gate_that_let_a_delegation_go_too_far() {
    let (world, [root, part], _) = scene();
    for id in 2..=3 {
        world.agent("helper").attempt(&pay(id, 15), Some(&part)).unwrap();
    }
    world.end(&root);
    let export = world.export();
    assert_eq!(world.audit(&export, None).unwrap().delegations, 2);
    let entries = Vec::from_iter(
        export.iter().filter_map(|line| Json::parse(line).unwrap().member("entry").cloned()),
    );
    // The rewritten export needs no signed head: the audit checks the head last, and finds each of
    // these faults earlier.
    let fault = |rewrite: &dyn Fn(&mut Vec<String>)| {
        let mut texts = Vec::from_iter(entries.iter().map(Json::to_string));
        rewrite(&mut texts);
        let sealed = (0..).zip(texts).map(|(seq, text)| {
            let entry = Json::parse(&text).unwrap();
            let (kind, at): (_, Timestamp) =
                (entry.get("kind").as_parsed().unwrap(), entry.get("at").as_parsed().unwrap());
            Event::new(kind, entry.as_object().unwrap().clone()).seal(seq, at, [0; 16]).to_line()
        });
        world.audit(&Vec::from_iter(sealed), None).unwrap_err()
    };
    let at = |kind| entries.iter().rposition(|entry| entry.get("kind").is(kind)).unwrap();
    let (drawn, revoked) = (at("drawn"), at("delegation_revoked"));
    assert_eq!(fault(&|_| {}), AuditError::NoHead);
    assert_mentions(fault(&|log| log.insert(drawn, log[drawn].clone())), "beyond its budget");
    assert_mentions(
        fault(&|log| log[drawn] = log[drawn].replace(r#""15""#, r#""16""#)),
        "above its cap",
    );
    assert_mentions(
        fault(&|log| log[drawn] = log[drawn].replace(r#""15""#, r#""1""#)),
        "not booked as its receipt says",
    );
    assert_mentions(fault(&|log| drop(log.remove(drawn))), "not booked as its receipt says");
    assert_mentions(fault(&|log| log.insert(drawn, log[revoked].clone())), "after it ended");
    let refund = entries[drawn].to_string().replace("drawn", "returned");
    assert_mentions(fault(&|log| log.push(refund.clone())), "corrects a booking");
    assert_mentions(
        fault(&|log| log.push(log[drawn].replacen('{', r#"{"late":true,"#, 1))),
        "corrects a booking",
    );
    let opened = entries.iter().position(|entry| entry.get("kind").is("delegated")).unwrap();
    assert_mentions(
        fault(&|log| log[opened] = log[opened].replace(r#""50""#, r#""500""#)),
        "not those that were first given",
    );
}

#[test]
fn erasing_keeps_the_totals_and_waits_for_a_grant_to_end() {
    let (world, [root, part], run) = scene();
    let erase =
        |id: &RequestId| world.operator.erase(Erasable::Request(id.clone()), AdminApproval::Admin);
    let (later, grant) = (
        world.agent("helper").attempt(&pay(2, 15), Some(&part)).unwrap(),
        world.delegation(&root).grant.unwrap(),
    );
    drop(erase(&run).unwrap());
    assert_eq!(code(erase(&grant)), Code::WrongStatus);
    world.end(&root);
    drop(erase(&grant).unwrap());

    let export = world.export();
    world.audit(&export, None).unwrap();
    assert_eq!(export.iter().filter(|line| line.contains(r#""kind":"drawn""#)).count(), 2);
    assert_eq!(
        (world.delegation(&root).spent, world.delegation(&root).signed_by),
        (30.into(), vec![])
    );
    assert_eq!(
        (code(world.operator.receipt(&later)), world.delegation(&part).erased),
        (Code::Erased, true)
    );
}
