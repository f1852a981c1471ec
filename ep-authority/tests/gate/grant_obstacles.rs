//! Tests of what is shown of a grant that is active, but cannot be used.

use ep_core::api::VerifyDelegation;
use ep_core::delegation::ObstacleKind::{Denied, Frozen, PolicyUnreadable, TooWeak};
use serde_json::json;

use crate::callers::AdminApproval;
use crate::grants::pay;
use crate::world::{DENY, ONE_PERSON, TWO_PEOPLE, World};

fn rule(decision: &str, more: &str) -> String {
    format!("[[rule]]\naction = 'pay.*'\ndecision = '{decision}'\n{more}\n")
}

#[test]
fn an_obstacle_is_shown_exactly_if_the_policy_stops_the_grant() {
    let world = World::new(ONE_PERSON);
    let bounds = json!({ "scope": ["pay.card"], "cap": 50, "currency": "USD" });
    let grant = world.grant(&[&world.enrol("dana")], bounds);
    let two = |when: &str| rule("signoff", &format!("quorum = 2\nwhen = '{when}'"));
    let one = |when: &str| rule("signoff", &format!("when = '{when}'"));
    let small = rule("allow", "when = 'args.amount < 10'");
    let cases = [
        (ONE_PERSON.to_owned(), None),
        (rule("allow", ""), None),
        (TWO_PEOPLE.to_owned(), Some((TooWeak, false))),
        (DENY.to_owned(), Some((Denied, false))),
        (rule("signoff", "approvers = ['lee']"), Some((TooWeak, false))),
        (rule("signoff", "signer = '\"dana\"'"), Some((TooWeak, false))),
        (rule("deny", "when = 'args.currency == \"USD\"'"), Some((Denied, false))),
        (two("args.amount > 50"), None),
        (two("args.amount > 20"), Some((TooWeak, true))),
        (format!("{TWO_PEOPLE}{small}"), Some((TooWeak, false))),
        (
            format!("{DENY}{small}{}", one("args.amount >= 10 && args.amount < 30")),
            Some((Denied, true)),
        ),
        // The grant leaves `id` open, so these rules may or may not match.
        (rule("deny", "when = '!has(args.id)'"), None),
        (format!("{DENY}{}", one("args.id > 0")), None),
        (format!("{DENY}{}", two("args.id > 0")), Some((Denied, false))),
    ];
    let mut ids = 1..;
    for (policy, expected) in cases {
        world.apply(&policy);
        let obstacle = world.delegation(&grant).obstacle;
        assert_eq!(obstacle.map(|it| (it.kind, it.is_partial)), expected, "{policy}");
        let requests = [5, 15, 50].map(|amount| world.ask(&pay(ids.next().unwrap(), amount)));
        let is_used = requests.iter().any(|request| request.delegation.is_some());
        let is_stopped = requests.iter().any(|request| request.refusal.is_some());
        assert_eq!(is_stopped.then_some(is_used), expected.map(|(_, partly)| partly), "{policy}");
    }
}

#[test]
fn a_freeze_or_a_broken_policy_suspends_a_grant() {
    let world = World::embedded(ONE_PERSON);
    let grant = world.grant(&[&world.enrol("dana")], json!({ "scope": ["*"] }));
    let state = || {
        let verdict = world.bot.0.call(VerifyDelegation::new(grant.as_str())).unwrap();
        (world.delegation(&grant).obstacle.map(|it| it.kind), verdict.valid)
    };
    world.operator.freeze(None).unwrap();
    assert_eq!(state(), (Some(Frozen), false));
    let _ = world.operator.unfreeze(AdminApproval::Admin).unwrap();
    assert_eq!(state(), (None, true));
    world.edit_policy("[[rule");
    assert_eq!(state(), (Some(PolicyUnreadable), false));
}
