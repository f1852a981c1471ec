//! Tests of which signatures count towards a request's approval.

use ep_authority::random_secret;
use ep_core::api::{RevokeApprover, SignedChallenge};
use ep_core::base::keys::{KeyClass, SigningKey};
use ep_core::evidence::signature::Signature;
use ep_core::evidence::{Demands, NotAuthorized};
use ep_core::gate::{CHALLENGE_LIFE, Draft, Outcome, Status};
use ep_core::{Code, RequestId};

use crate::world::{ONE_PERSON, Person, TWO_PEOPLE, World, assert_mentions, code, refund};

fn revoke(world: &World, person: &Person, compromised: bool) {
    let key_id = Some(person.device.public_key().id());
    world
        .operator
        .revoke(&RevokeApprover::new(person.id.clone()).key_id(key_id).compromised(compromised))
        .unwrap();
}

#[test]
fn one_person_counts_once_however_many_keys_they_hold() {
    let world = World::new(TWO_PEOPLE);
    let (phone, laptop) = (world.enrol("dana"), world.enrol("DANA"));
    let request = world.ask(&refund(1, 40));
    assert!(request.needs_enrolment);
    assert_eq!(world.sign(&phone, &request.id).unwrap(), Status::Pending);
    assert_eq!(
        [code(world.sign(&phone, &request.id)), code(world.sign(&laptop, &request.id))],
        [Code::NotEligible; 2]
    );
    assert_eq!(world.sign(&world.enrol("lee"), &request.id).unwrap(), Status::Approved);
}

#[test]
fn the_initiator_never_signs() {
    let world = World::new(ONE_PERSON);
    let dana = world.enrol("dana");
    let request = world.agent("Dana").request(&refund(1, 40), None).unwrap();
    assert_mentions(world.sign(&dana, &request.id).unwrap_err(), "made this request");
}

#[test]
fn every_matching_rule_must_be_met_and_the_context_says_how_many_that_takes() {
    let rule =
        |people| format!("[[rule]]\naction = '*'\ndecision = 'signoff'\napprovers = {people}\n");
    let world = World::new(&(rule("['dana', 'lee']") + &rule("['sam']")));
    let [dana, lee, sam] = ["dana", "lee", "sam"].map(|name| world.enrol(name));
    let id = world.ask(&refund(1, 40)).id;
    assert_eq!(world.sign(&dana, &id).unwrap(), Status::Pending);
    assert_eq!(code(world.sign(&lee, &id)), Code::NotEligible);
    assert_eq!(world.sign(&sam, &id).unwrap(), Status::Approved);
    world.run(&refund(1, 40), Outcome::Succeeded);
    assert!(world.verify(&id).valid());
    assert_mentions(world.operator.receipt(&id).unwrap(), "\"required_approvals\":2");
}

#[test]
fn a_signature_counts_only_for_what_was_signed_by_whom_and_in_time() {
    let world = World::new(ONE_PERSON);
    let (dana, lee, approvers) = (world.enrol("dana"), world.enrol("lee"), &world.approvers);
    let [page, other] =
        [40, 400].map(|amount| world.operator.page(&world.ask(&refund(1, amount)).id).unwrap());
    let signed = world.prepare(&dana, &page).unwrap();
    let with =
        |draft, signature| SignedChallenge::new(draft, signed.issued_at, &signed.key_id, signature);
    let with_draft = |draft| with(draft, signed.signature.clone());
    let impostor = Person { id: dana.id.clone(), device: world.person("dana").device };
    let mut under_another_key = world.prepare(&impostor, &page).unwrap();
    under_another_key.key_id = signed.key_id.clone();

    let forgeries = [
        (&other, signed.clone(), Code::TermsChanged),
        (
            &other,
            with_draft(Draft { shown: other.shown, ..signed.draft.clone() }),
            Code::SignatureInvalid,
        ),
        (
            &page,
            with_draft(Draft { comment: "forged".parse().ok(), ..signed.draft.clone() }),
            Code::SignatureInvalid,
        ),
        (&page, with_draft(Draft { approver: lee.id, ..signed.draft.clone() }), Code::NotEligible),
        (&page, world.prepare(&impostor, &page).unwrap(), Code::NotEligible),
        (&page, under_another_key, Code::SignatureInvalid),
        (
            &page,
            with(signed.draft.clone(), Signature::Software("AAAA".to_owned())),
            Code::SignatureInvalid,
        ),
    ];
    for (target, forgery, expected) in forgeries {
        assert_eq!(code(approvers.approve(&target.link, forgery)), expected);
    }
    world.pass(CHALLENGE_LIFE.as_secs() as i64 + 1);
    assert_eq!(code(approvers.approve(&page.link, signed)), Code::ChallengeExpired);
    assert_eq!(world.sign(&dana, &page.request.id).unwrap(), Status::Approved);
}

#[test]
fn a_page_that_is_out_of_date_cannot_be_signed() {
    let world = World::new(&format!(
        "{ONE_PERSON}[[rule]]\naction = '*'\ndecision = 'signoff'\nonce = 'args.id'"
    ));
    let dana = world.enrol("dana");
    let stale = world.operator.page(&world.ask(&refund(1, 41)).id).unwrap();
    world.approved(&refund(1, 40), &[&dana]);
    world.run(&refund(1, 40), Outcome::Unknown);
    assert_eq!(code(world.prepare(&dana, &stale)), Code::TermsChanged);
}

#[test]
fn a_counter_that_does_not_advance_is_refused() {
    let world = World::new(ONE_PERSON);
    let dana = world.enrol("dana");
    world.tamper(
        r#"UPDATE approver_keys SET record = replace(record, '"counter":0', '"counter":7')"#,
    );
    assert_mentions(
        world.sign(&dana, &world.ask(&refund(1, 40)).id).unwrap_err(),
        "may have been copied",
    );
}

#[test]
fn a_terminal_key_shows_as_weaker_and_a_rule_can_exclude_it() {
    let world = World::new(
        "[[rule]]\naction = '*'\nwhen = 'args.amount > 100'\ndecision = 'signoff'\npasskey_only = true",
    );
    let key = SigningKey::new(&random_secret().unwrap());
    let _ = world
        .operator
        .admin
        .call(ep_core::api::AddTerminalKey::new("dana".parse().unwrap(), key.public_key()))
        .unwrap();
    let sign = |id: &RequestId| {
        let (page, approvers) = (world.operator.page(id)?, &world.approvers);
        let draft = Draft { approver: "dana".parse()?, comment: None, shown: page.shown };
        let challenge = approvers.challenge(&page.link, &draft, KeyClass::Terminal)?;
        let signature = Signature::Software(key.sign(&challenge.digest.0));
        approvers.approve(
            &page.link,
            SignedChallenge::new(draft, challenge.issued_at, key.public_key().id(), signature),
        )
    };
    assert_mentions(
        sign(&world.ask(&refund(1, 400)).id).unwrap_err(),
        "takes a passkey, not a terminal key",
    );

    sign(&world.ask(&refund(1, 40)).id).unwrap();
    let report = world.verify(&world.run(&refund(1, 40), Outcome::Succeeded));
    assert_eq!(report.statement().unwrap().approvals[0].key_class, KeyClass::Terminal);
    let passkeys = Demands { passkey_only: true, ..Demands::at_any_time() };
    assert_eq!(
        report.authorizes(&refund(1, 40), &passkeys),
        Err(NotAuthorized::TooFewApprovals { needed: 1, found: 0 })
    );
}

#[test]
fn revoking_voids_unspent_approvals_and_only_compromise_voids_receipts() {
    let world = World::new(ONE_PERSON);
    let (phone, laptop) = (world.enrol("dana"), world.enrol("dana"));
    let (spent, unspent) =
        (world.approved(&refund(1, 40), &[&phone]), world.approved(&refund(2, 40), &[&phone]));
    world.run(&refund(1, 40), Outcome::Succeeded);
    world.pass(1);
    revoke(&world, &phone, false);

    assert_eq!(world.operator.pending().unwrap()[0].id, unspent);
    assert_eq!(code(world.sign(&phone, &unspent)), Code::NotEligible);
    assert_eq!(world.sign(&laptop, &unspent).unwrap(), Status::Approved);
    assert!(world.verify(&spent).valid());
    revoke(&world, &phone, true);
    assert!(!world.verify(&spent).valid());
}

#[test]
fn a_clock_that_steps_back_still_yields_a_receipt_that_verifies() {
    let world = World::new(ONE_PERSON);
    let id = world.approved(&refund(1, 40), &[&world.enrol("dana")]);
    world.pass(-60);
    world.run(&refund(1, 40), Outcome::Succeeded);
    assert!(world.verify(&id).valid());
}

#[test]
fn an_approvers_own_client_refuses_a_context_that_differs_in_any_member() {
    let world = World::new(ONE_PERSON);
    let (dana, request) = (world.enrol("dana"), world.ask(&refund(1, 40)));
    let page = world.operator.page(&request.id).unwrap();
    let draft = Draft { approver: dana.id, comment: None, shown: page.shown };
    let honest = world.approvers.challenge(&page.link, &draft, KeyClass::Passkey).unwrap();
    page.require_signs_what_it_shows(&draft, &honest).unwrap();

    let members = honest.context.as_object().unwrap();
    let names = members.iter().map(|(name, _)| name).chain(["outside_delegation", "other"]);
    for name in names {
        let mut forged = honest.clone();
        forged.context = members.clone().with(name, true).into();
        forged.digest = ep_core::Digest::of_json(&forged.context);
        assert!(page.require_signs_what_it_shows(&draft, &forged).is_err(), "{name}");
    }
}
