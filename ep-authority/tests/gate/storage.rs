//! Tests that a locked, damaged or too new home makes the gate refuse, without losing data.

use std::fs;

use ep_authority::{Authority, Error, Unavailable};
use ep_core::gate::{Outcome, Status};
use ep_core::{Action, Code};

use crate::callers::Agent;
use crate::world::{ALLOW, ALLOW_ONCE, DENY, World, assert_mentions, refund};

#[test]
fn a_locked_store_refuses_and_recovers() {
    let world = World::embedded(ALLOW);
    let lock = world.sql();
    lock.execute_batch("BEGIN IMMEDIATE").unwrap();
    let error = world.bot.begin(&refund(1, 40), None).unwrap_err();
    assert!(matches!(error, Error::Unavailable(Unavailable::Locked { .. })));
    if cfg!(target_os = "linux") {
        assert_mentions(error, &format!("process {} (", std::process::id()));
    }
    lock.execute_batch("ROLLBACK").unwrap();
    world.run(&refund(1, 40), Outcome::Succeeded);
    assert_eq!(world.operator.admin.requests(false).count(), 1);
}

#[test]
fn a_store_from_a_newer_version_is_refused_even_by_a_running_process() {
    let world = World::embedded(ALLOW);
    let before = world.export();
    world.sql().execute_batch("PRAGMA user_version = 3").unwrap();
    assert!(matches!(
        world.bot.begin(&refund(1, 40), None),
        Err(Error::Unavailable(Unavailable::Newer { found: 3, supported: 2 }))
    ));
    assert!(matches!(
        Authority::open(world.stage.authority.home()),
        Err(Error::Unavailable(Unavailable::Newer { .. }))
    ));
    world.sql().execute_batch("PRAGMA user_version = 2").unwrap();
    assert_eq!(world.export(), before);
}

#[test]
fn a_write_that_fails_halfway_leaves_nothing_behind() {
    let world = World::embedded(ALLOW_ONCE);
    let before = world.export();
    let fail =
        "CREATE TRIGGER fail BEFORE INSERT ON once_runs BEGIN SELECT RAISE(FAIL, 'no room'); END";
    world.sql().execute_batch(fail).unwrap();
    assert!(matches!(world.bot.begin(&refund(1, 40), None), Err(Error::Unavailable(_))));
    assert_eq!(world.export(), before);
}

#[test]
fn a_run_that_the_decision_did_not_see_still_keeps_its_once_value() {
    let world = World::embedded(ALLOW_ONCE);
    world.run(&refund(1, 40), Outcome::Succeeded);
    // The first run's row comes back only after the decision, as if its writer had missed the lock.
    world.tamper(
        "CREATE TABLE unseen AS SELECT * FROM once_runs; DELETE FROM once_runs;
         CREATE TRIGGER race BEFORE INSERT ON requests BEGIN INSERT INTO once_runs SELECT * FROM unseen; END",
    );
    assert_mentions(
        world.bot.begin(&refund(1, 41), None).unwrap_err(),
        "UNIQUE constraint failed: once_runs",
    );
    assert_eq!(world.operator.admin.requests(false).count(), 1);
}

#[test]
fn an_action_is_stored_once_and_a_changed_one_is_refused() {
    let world = World::embedded(ALLOW);
    let action = Action::parse("pay", r#"{"to": "canary"}"#).unwrap();
    world.run(&action, Outcome::Succeeded);
    let copies = "SELECT (SELECT COUNT(*) FROM ledger WHERE entry LIKE '%canary%')
                  + (SELECT COUNT(*) FROM requests WHERE record LIKE '%canary%')";
    assert_eq!(world.sql().query_row(copies, [], |row| row.get(0)), Ok(1));
    assert_eq!(world.export().concat().matches("canary").count(), 2);

    let id = world.ask(&action).id;
    world.tamper("UPDATE ledger SET entry = replace(entry, 'canary', 'parrot')");
    assert_mentions(world.bot.consume(&id, &action).unwrap_err(), "does not match its hash");
}

#[test]
fn a_damaged_home_is_never_replaced_by_a_fresh_one() {
    let other_keys = fs::read(World::embedded(ALLOW).file("keys.json")).unwrap();
    let damages: [(&str, Option<&[u8]>); 6] = [
        ("store.db", None),
        ("store.db", Some(b"")),
        ("store.db", Some(&[0x55; 8192])),
        ("keys.json", None),
        ("keys.json", Some(b"{}")),
        ("keys.json", Some(&other_keys)),
    ];
    for (name, content) in damages {
        let world = World::embedded(ALLOW_ONCE);
        world.run(&refund(1, 40), Outcome::Succeeded);
        let (path, folder) = (world.file(name), world.into_folder());
        let backup = fs::read(&path).unwrap();
        content
            .map_or_else(|| fs::remove_file(&path), |content| fs::write(&path, content))
            .unwrap();

        assert!(
            matches!(
                Authority::open(folder.path()),
                Err(Error::Unavailable(Unavailable::Corrupt(_)))
            ),
            "{name}"
        );
        assert_eq!(fs::read(&path).ok().as_deref(), content, "{name} was touched");
        fs::write(&path, backup).unwrap();
        let bot = Authority::open(folder.path()).unwrap().agent("bot".parse().unwrap()).unwrap();
        assert_eq!(
            Agent(bot.into()).request(&refund(1, 41), None).unwrap().refusal.unwrap().code,
            Code::OnceSpent
        );
    }
}

#[test]
fn one_damaged_request_holds_up_no_freeze_and_no_export() {
    let world = World::embedded(ALLOW);
    let (damaged, sound) = (world.ask(&refund(1, 40)).id, world.ask(&refund(2, 40)).id);
    world
        .sql()
        .execute("UPDATE requests SET record = '{' WHERE id = ?1", [damaged.as_str()])
        .unwrap();
    assert!(matches!(world.bot.consume(&damaged, &refund(1, 40)), Err(Error::Unavailable(_))));
    assert_eq!((world.operator.freeze(None).unwrap(), world.status(&sound)), (1, Status::Denied));
    world.pass(5 * 3600);
    assert!(world.audit(&world.export(), None).is_ok());
}

#[test]
fn a_policy_reads_the_same_however_it_was_saved() {
    let world = World::embedded(DENY);
    let windows = format!("\u{feff}\r\n# é\r\n  {}", ALLOW.replace('\n', "\r\n"));
    let utf16 = |order: fn(u16) -> [u8; 2]| Vec::from_iter(windows.encode_utf16().flat_map(order));
    for (number, saved) in
        (0..).zip([windows.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)])
    {
        world.edit_policy(saved);
        assert_eq!(world.ask(&refund(number, 40)).status, Status::Approved);
    }
    world.edit_policy(b"# caf\xe9\n");
    assert_mentions(world.ask(&refund(9, 40)), "save it as UTF-8");
}

#[cfg(unix)]
#[test]
fn the_home_and_all_in_it_are_private() {
    use std::os::unix::fs::PermissionsExt as _;

    let mode = |path: &std::path::Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let world = World::embedded(ALLOW);
    assert_eq!(mode(world.stage.authority.home()), 0o700);
    let modes = Vec::from_iter(
        fs::read_dir(world.stage.authority.home()).unwrap().map(|file| mode(&file.unwrap().path())),
    );
    assert_eq!(modes, [0o600; 6]);

    fs::set_permissions(world.stage.authority.home(), fs::Permissions::from_mode(0o777)).unwrap();
    assert_mentions(
        Authority::open(world.stage.authority.home()).unwrap_err(),
        "other users can write to it",
    );
}
