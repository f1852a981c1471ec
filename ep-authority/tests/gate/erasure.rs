//! Tests of erasing a request's content while keeping its proofs.

use ep_core::api::Erasable;
use ep_core::evidence::Evidence;
use ep_core::gate::{Outcome, Status};
use ep_core::ledger::AuditError;
use ep_core::{Action, Code, Json};

use crate::callers::AdminApproval;
use crate::world::{ALLOW_ONCE, ONE_PERSON, World, code, refund};

fn seq_of(world: &World, kind: &str) -> u64 {
    let line = world
        .export()
        .into_iter()
        .rfind(|line| line.contains(&format!("\"kind\":\"{kind}\"")))
        .unwrap();
    Json::parse(&line).unwrap().get("seq").as_u64().unwrap()
}

#[test]
fn an_erased_request_leaves_no_trace_but_its_proofs_and_its_once_value() {
    let world = World::new(ALLOW_ONCE);
    let personal = Action::parse("refund", r#"{"id": 1, "to": "12 Example Street"}"#).unwrap();
    let (erased, other) =
        (world.run(&personal, Outcome::Succeeded), world.run(&refund(2, 40), Outcome::Succeeded));
    let (receipt, checkpoint) =
        (world.operator.receipt(&erased).unwrap().to_string(), world.checkpoint());
    assert!(
        world
            .operator
            .erase(Erasable::Request(erased.clone()), AdminApproval::Admin)
            .unwrap()
            .pending
            .is_none()
    );

    assert!(
        !format!("{}{:?}", world.export().concat(), world.operator.get(&erased))
            .contains("Example")
    );
    for name in ["store.db", "store.db-wal"].into_iter().filter(|_| world.stage.database.is_none())
    {
        // Read the file in another process. Closing it in this one would release SQLite's locks.
        let bytes =
            std::process::Command::new("cat").arg(world.file(name)).output().unwrap().stdout;
        assert!(!String::from_utf8_lossy(&bytes).contains("Example Street"), "{name}");
    }
    assert_eq!(world.audit(&world.export(), Some(&checkpoint)).unwrap().erased, 3);
    assert!(
        Evidence::parse(&receipt).unwrap().verify(&world.pins()).valid()
            && world.verify(&other).valid()
    );
    assert_eq!(code(world.operator.receipt(&erased)), Code::Erased);
    assert_eq!(
        code(world.operator.erase(Erasable::Request(erased), AdminApproval::Admin)),
        Code::Erased
    );
    assert_eq!(world.withheld(&world.bot, &refund(1, 40)), Code::OnceSpent);
}

#[test]
fn erasing_needs_a_signoff_and_spares_what_is_still_needed() {
    let world = World::new(ONE_PERSON);
    let (dana, open) = (world.enrol("dana"), world.ask(&refund(1, 40)).id);
    let erase = |target| world.operator.erase(target, AdminApproval::Signoff);
    let request = erase(Erasable::Entry(seq_of(&world, "invited"))).unwrap().pending.unwrap();
    assert_eq!(world.audit(&world.export(), None).unwrap().erased, 0);
    assert_eq!(world.sign(&dana, &request.id).unwrap(), Status::Succeeded);
    assert_eq!(world.audit(&world.export(), None).unwrap().erased, 1);

    for needed in [
        Erasable::Request(open),
        Erasable::Entry(seq_of(&world, "policy")),
        Erasable::Entry(seq_of(&world, "erased")),
    ] {
        assert_eq!(code(erase(needed)), Code::WrongStatus);
    }
    assert_eq!(code(erase(Erasable::Entry(1 << 40))), Code::NotFound);
}

#[test]
fn an_audit_catches_content_that_went_without_a_logged_erasure() {
    let world = World::new(ALLOW_ONCE);
    world.run(&refund(1, 40), Outcome::Succeeded);
    let seq = seq_of(&world, "consumed");
    world.tamper(&format!("UPDATE ledger SET entry = NULL WHERE seq = {seq}"));
    assert_eq!(world.audit(&world.export(), None), Err(AuditError::Blanked { seq }));
}

#[test]
fn the_note_of_a_signed_resolution_goes_with_the_run() {
    let world = World::new(ALLOW_ONCE);
    let dana = world.enrol("dana");
    let id = world.run(&refund(1, 40), Outcome::Unknown);
    let note = "rang the customer".parse().ok();
    let asked = world.operator.resolve(&id, true, note, AdminApproval::Signoff).unwrap();
    world.sign(&dana, &asked.pending.unwrap().id).unwrap();
    assert!(world.export().concat().contains("rang the customer"));
    let _ = world.operator.erase(Erasable::Request(id), AdminApproval::Admin).unwrap();
    assert!(!world.export().concat().contains("rang the customer"));
}

#[test]
fn the_note_of_a_resolution_goes_with_its_request() {
    let world = World::new(ALLOW_ONCE);
    world.enrol("dana");
    let id = world.run(&refund(1, 40), Outcome::Unknown);
    let _ = world
        .operator
        .resolve(&id, true, "rang the customer".parse().ok(), AdminApproval::Admin)
        .unwrap();
    let _ = world.operator.erase(Erasable::Request(id), AdminApproval::Admin).unwrap();
    assert!(!world.export().concat().contains("rang the customer"));
}
