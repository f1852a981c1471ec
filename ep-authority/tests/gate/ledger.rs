//! Tests of the ledger: its entries, segments, checkpoints and audit.

use ep_authority::{Error, Unavailable};
use ep_core::Json;
use ep_core::evidence::{Demands, Format, NotAuthorized};
use ep_core::gate::Outcome;
use ep_core::ledger::{AuditError, merkle};

use crate::world::{ALLOW, DENY, ONE_PERSON, World, assert_mentions, refund};

/// A gate whose ledger segments hold only `entries` entries, so that a test can fill them.
fn with_segments_of(entries: u64, policy: &str) -> World {
    let world = World::new(policy);
    world.tamper(&format!("UPDATE settings SET record = replace(record, '\"segment_entries\":1048576', '\"segment_entries\":{entries}')"));
    world
}

#[test]
fn receipts_verify_and_stay_the_same_across_segments() {
    let world = with_segments_of(8, ONE_PERSON);
    let dana = world.enrol("dana");
    let mut kept = Vec::new();
    for number in 0..12 {
        world.apply(if number % 2 == 0 { ALLOW } else { ONE_PERSON });
        world.approved(&refund(number, 40), &[&dana][..number as usize % 2]);
        let id = world.run(&refund(number, 40), Outcome::Succeeded);
        kept.push((world.operator.receipt(&id).unwrap(), world.checkpoint(), id));
    }
    let export = world.export();
    assert!(export.iter().filter(|line| line.contains("\"kind\":\"segment\"")).count() > 5);
    for (number, (receipt, checkpoint, id)) in (0..).zip(kept) {
        assert_eq!(world.operator.receipt(&id).unwrap(), receipt);
        assert_eq!(
            world.verify(&id).authorizes(&refund(number, 40), &Demands::at_any_time()),
            Ok(())
        );
        assert_eq!(
            world.audit(&export, Some(&checkpoint)).unwrap().complete_to,
            Some(checkpoint.entries())
        );
    }
}

#[test]
fn an_audit_catches_a_change_to_any_entry() {
    let world = with_segments_of(5, ALLOW);
    for number in 0..3 {
        world.run(&refund(number, 40), Outcome::Succeeded);
    }
    let export = world.export();
    let caught = |change: &dyn Fn(&mut Vec<String>)| {
        let mut lines = export.clone();
        change(&mut lines);
        world.audit(&lines, None).unwrap_err()
    };
    for at in 0..export.len() - 1 {
        let seq = at as u64;
        assert_eq!(
            caught(&|lines| lines[at] = lines[at].replace("\"at\":\"2", "\"at\":\"1")),
            AuditError::Altered { seq }
        );
        let rehashed = caught(&|lines| {
            let entry = Json::parse(&lines[at])
                .unwrap()
                .get("entry")
                .to_string()
                .replace("\"at\":\"2", "\"at\":\"1");
            lines[at] = format!(
                r#"{{"seq":{at},"leaf":"{}","entry":{entry}}}"#,
                merkle::leaf(&entry).bare()
            );
        });
        assert!(matches!(rehashed, AuditError::WrongRoot | AuditError::BrokenLink { .. }));
        for moved in
            [caught(&|lines| drop(lines.remove(at))), caught(&|lines| lines.swap(at, at + 1))]
        {
            assert!(
                matches!(moved, AuditError::OutOfPlace { .. } | AuditError::Count { .. }),
                "{moved}"
            );
        }
        assert_eq!(caught(&|lines| lines.truncate(at)), AuditError::NoHead);
    }
    assert_eq!(caught(&|lines| lines.push(lines[0].clone())), AuditError::AfterHead);
    assert_mentions(
        World::new(ALLOW).audit(&export, None).unwrap_err(),
        "not signed by a pinned log key",
    );
}

#[test]
fn only_a_checkpoint_catches_a_log_that_its_own_key_rolled_back() {
    let world = World::embedded(ALLOW);
    let id = world.run(&refund(1, 40), Outcome::Succeeded);
    let checkpoint = world.checkpoint();
    world
        .sql()
        .execute_batch(&format!(
            "DELETE FROM ledger WHERE seq > 1; DELETE FROM requests WHERE id = '{id}'"
        ))
        .unwrap();
    assert_eq!(world.audit(&world.export(), None).unwrap().complete_to, None);
    assert_eq!(
        world.audit(&world.export(), Some(&checkpoint)),
        Err(AuditError::Shortened { known: 5, found: 2 })
    );

    world.run(&refund(2, 40), Outcome::Succeeded);
    assert_eq!(
        world.audit(&world.export(), Some(&checkpoint)),
        Err(AuditError::Rewritten { entries: 5 })
    );
}

#[test]
fn an_entry_that_was_changed_in_the_store_is_never_signed_as_a_receipt() {
    let world = World::embedded(ALLOW);
    let id = world.run(&refund(1, 40), Outcome::Succeeded);
    world
        .sql()
        .execute_batch("UPDATE ledger SET entry = replace(entry, '\"amount\":40', '\"amount\":4')")
        .unwrap();
    assert!(matches!(
        world.operator.receipt(&id),
        Err(Error::Unavailable(Unavailable::Corrupt(_)))
    ));
    assert_eq!(world.audit(&world.export(), None), Err(AuditError::Altered { seq: 2 }));
}

#[test]
fn every_step_and_every_policy_is_an_entry() {
    let world = World::new(ONE_PERSON);
    let id = world.approved(&refund(1, 40), &[&world.enrol("dana")]);
    assert!(world.bot.consume(&id, &refund(1, 400)).is_err());
    world.run(&refund(1, 40), Outcome::Succeeded);
    let kinds = Vec::from_iter(
        world.operator.history(&id).unwrap().iter().map(|entry| entry.get("kind").to_string()),
    )
    .join(" ");
    assert_eq!(kinds.replace('"', ""), "requested signed attempt_refused consumed outcome");

    world.edit_policy(DENY);
    let denied = world.ask(&refund(1, 40));
    assert_mentions(world.export().concat(), &format!("\"text\":{}", Json::from(DENY)));
    let report = world.verify(&denied.id);
    assert_eq!((report.valid(), report.format()), (true, Format::Refusal));
    assert_eq!(
        report.authorizes(&refund(1, 40), &Demands::at_any_time()),
        Err(NotAuthorized::NoGrant)
    );
}
