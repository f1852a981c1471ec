//! Tests of a policy whose changes must be signed.

use ep_client::Connection;
use ep_core::api::{self, Permission, PolicyProposal, PolicyText};
use ep_core::base::keys::SigningKey;
use ep_core::gate::{Outcome, RequestView, Status};
use ep_core::{Code, RequestId};

use crate::callers::AdminApproval;
use crate::world::{ALLOW, Person, World, assert_mentions, code, refund};

const SIGNED: &str = "[[rule]]\naction = 'ep.admin.policy'\ndecision = 'signoff'\n";

/// A signed policy that allows refunds of up to `amount`.
fn up_to(amount: u64) -> String {
    format!("{ALLOW}when = 'args.amount <= {amount}'\n{SIGNED}")
}

/// A gate under `up_to(50)`, and its one approver.
fn gate() -> (World, Person) {
    let world = World::new(&up_to(50));
    let dana = world.enrol("dana");
    (world, dana)
}

fn admin_key(world: &World) -> Connection {
    world.stage.holder_of(&world.stage.issue_key("ops", Permission::Admin)).unwrap()
}

#[track_caller]
fn propose(world: &World, text: &str) -> RequestView {
    world.operator.admin.call(api::ApplyPolicy::new(text).replace(true)).unwrap().pending.unwrap()
}

fn shown(world: &World) -> PolicyText {
    world.operator.admin.call(api::GetPolicy::new()).unwrap()
}

/// Every request for a change to the policy, oldest first. It is read from the ledger, since a
/// listing would itself look for an edit.
fn proposals(world: &World) -> Vec<RequestId> {
    let lines = world.export().into_iter();
    let opened = lines.filter(|line| {
        line.contains(r#""kind":"requested""#) && line.contains(PolicyProposal::ACTION)
    });
    let id_in = |line: &str| format!("tr_{:.32}", line.split_once("tr_").unwrap().1);
    opened.map(|line| id_in(&line).parse().unwrap()).collect()
}

#[test]
fn a_new_version_waits_for_those_whom_the_old_one_names() {
    let old = format!("{}approvers = ['dana']\n", up_to(50));
    let world = World::new(&old);
    let dana = world.enrol("dana");
    let lee = world.enrol_by("lee", AdminApproval::Recovery).0;
    let new = format!("{}approvers = ['lee']\n", up_to(500));

    let by_key = admin_key(&world).call(api::ApplyPolicy::new(&new).recover(true));
    let request = by_key.unwrap().pending.unwrap();
    assert_eq!(propose(&world, &new).id, request.id);
    assert_eq!(world.withheld(&world.bot, &refund(1, 400)), Code::Pending);
    let PolicyText { text, pending, .. } = shown(&world);
    assert_eq!((text, pending.unwrap().id), (old, request.id.clone()));
    let signed = PolicyProposal::asked_by(request.action.as_str(), request.parameters.as_ref());
    assert_mentions(signed.unwrap().loosens.concat(), "args.amount <= 500");

    assert_eq!(code(world.sign(&lee, &request.id)), Code::NotEligible);
    assert_eq!(world.sign(&dana, &request.id).unwrap(), Status::Succeeded);
    world.run(&refund(2, 400), Outcome::Succeeded);
    assert!(world.verify(&request.id).valid());
    let PolicyText { text, pending, notice } = shown(&world);
    assert_eq!((text, pending.is_none(), notice), (new, true, None));
}

#[test]
fn observing_and_raising_a_limit_are_changes_like_any_other() {
    let limited = |max| {
        format!(
            "{}[[limit]]\naction = 'refund'\nmax = {max}\nwindow = '1h'\ndecision = 'signoff'\n",
            up_to(50)
        )
    };
    let world = World::new(&limited(1));
    let dana = world.enrol("dana");
    world.run(&refund(1, 40), Outcome::Succeeded);
    let raised = propose(&world, &limited(2));
    assert_mentions(raised.parameters.unwrap(), "removed or edited: limit");
    world.sign(&dana, &raised.id).unwrap();
    world.run(&refund(2, 40), Outcome::Succeeded);

    world.edit_policy(format!("mode = 'observe'\n{}", limited(2)));
    assert_eq!(world.withheld(&world.bot, &refund(3, 40)), Code::Pending);
    let observing = shown(&world).pending.unwrap();
    assert_mentions(observing.parameters.unwrap(), "only observes");
    world.sign(&dana, &observing.id).unwrap();
    world.run(&refund(4, 400), Outcome::Succeeded);
    assert_eq!(propose(&world, ALLOW).status, Status::Pending);
}

#[test]
fn a_wildcard_does_not_turn_signing_on() {
    let world = World::new(&SIGNED.replace("admin.policy", "admin.*"));
    world.enrol("dana");
    world.apply(ALLOW);
    assert_eq!(shown(&world).text, ALLOW);
}

#[test]
fn an_edit_is_proposed_once_while_agents_go_on() {
    let (world, dana) = gate();
    world.edit_policy(up_to(500));
    world.all_at_once(8, |number| world.run(&refund(number, 40), Outcome::Succeeded));
    let [first] = proposals(&world).try_into().unwrap();

    world.operator.reject(&first, None).unwrap();
    world.pass(24 * 3600);
    assert_eq!(world.withheld(&world.bot, &refund(9, 400)), Code::Pending);
    assert!(shown(&world).pending.is_none());
    assert_eq!(proposals(&world).len(), 1);

    let [second, third] = [600, 700].map(|amount| {
        world.edit_policy(up_to(amount));
        shown(&world).pending.unwrap().id
    });
    assert_eq!(world.status(&second), Status::Cancelled);
    assert_eq!(world.sign(&dana, &third).unwrap(), Status::Succeeded);
    world.run(&refund(10, 700), Outcome::Succeeded);
    assert_eq!(proposals(&world).len(), 3);
}

#[test]
fn undoing_an_edit_withdraws_it_and_making_it_again_asks_again() {
    let (world, _) = gate();
    world.edit_policy(up_to(500));
    let first = world.operator.pending().unwrap().remove(0).id;
    world.edit_policy(up_to(50));
    assert!(world.operator.pending().unwrap().is_empty());
    assert_eq!(world.status(&first), Status::Cancelled);
    world.edit_policy(up_to(500));
    assert_ne!(shown(&world).pending.unwrap().id, first);
}

#[test]
fn a_signature_does_not_overwrite_a_newer_edit() {
    let (world, dana) = gate();
    let page = world.operator.page(&propose(&world, &up_to(500)).id).unwrap();
    let signed = world.prepare(&dana, &page).unwrap();
    world.edit_policy(up_to(60));
    let request = world.approvers.approve(&page.link, signed).unwrap().request;
    assert_eq!((request.status, shown(&world).text), (Status::NotExecuted, up_to(50)));
    world.sign(&dana, &shown(&world).pending.unwrap().id).unwrap();
    assert_eq!(shown(&world).text, up_to(60));
}

#[test]
fn a_broken_or_missing_file_changes_nothing() {
    let (world, _) = gate();
    let broken: [(&[u8], _); 3] = [(b"[[rule", "line 1"), (b"", "empty"), (b"\xff\x00", "UTF-8")];
    for (number, (text, cause)) in (0..).zip(broken) {
        world.edit_policy(text);
        world.run(&refund(number, 40), Outcome::Succeeded);
        assert_mentions(shown(&world).notice.unwrap(), cause);
    }
    std::fs::remove_file(world.file("policy.toml")).unwrap();
    assert_eq!(world.withheld(&world.bot, &refund(9, 400)), Code::Pending);
    assert_eq!((shown(&world).text, proposals(&world)), (up_to(50), Vec::new()));
}

#[test]
fn a_rejected_edit_stays_out_of_force_when_signing_is_turned_off() {
    let (world, dana) = gate();
    world.edit_policy(ALLOW);
    world.operator.reject(&shown(&world).pending.unwrap().id, None).unwrap();
    let unsigned = up_to(60).replace(SIGNED, "");
    let request = propose(&world, &unsigned);
    assert_mentions(request.parameters.as_ref().unwrap(), "later changes to the policy need no");
    world.sign(&dana, &request.id).unwrap();
    assert_eq!(world.withheld(&world.bot, &refund(1, 400)), Code::Pending);
    assert_eq!(shown(&world).text, unsigned);
}

#[test]
fn recovery_replaces_even_a_policy_that_denies_its_changes() {
    let world = World::new(&SIGNED.replace("signoff", "deny"));
    assert_eq!(code(world.operator.apply_policy(ALLOW)), Code::PolicyDenied);
    world.edit_policy(ALLOW);
    for number in 0..3 {
        assert_eq!(world.withheld(&world.bot, &refund(number, 40)), Code::Pending);
    }
    assert_eq!(proposals(&world).len(), 2);

    let recover = |amount| api::ApplyPolicy::new(up_to(amount)).replace(true).recover(true);
    let applied = world.operator.local.call(recover(50)).unwrap();
    assert_mentions(applied.notice.unwrap(), "too few are enrolled");
    assert_mentions(world.export().concat(), r#""kind":"recovery""#);

    let overtaken = propose(&world, &up_to(500));
    assert!(overtaken.needs_enrolment);
    world.operator.local.call(recover(60)).unwrap();
    assert_eq!((world.status(&overtaken.id), shown(&world).text), (Status::Cancelled, up_to(60)));
}

#[test]
fn an_admin_key_cannot_make_itself_an_approver() {
    let world = World::new(ALLOW);
    let dana = world.enrol("dana");
    let admin = admin_key(&world);
    let early = admin.call(api::Invite::new("dana".parse().unwrap())).unwrap();
    world.apply(&up_to(50));
    let late = admin.call(api::Invite::new("mallory".parse().unwrap()).recover(true)).unwrap();
    assert_eq!((early.needs_signoff, late.needs_signoff), (false, true));

    admin.call(api::RevokeApprover::new(dana.id.clone())).unwrap();
    for invitation in [early, late] {
        let registration = world.person("x").device.register(&invitation.challenge).unwrap();
        assert!(world.approvers.enrol(&invitation.token, &registration).unwrap().is_some());
    }
    let key = SigningKey::new(&ep_authority::random_secret().unwrap()).public_key();
    let added = admin.call(api::AddTerminalKey::new(dana.id, key).recover(true)).unwrap();
    assert!(added.pending.is_some());
    assert_eq!(world.operator.roster().unwrap().active().count(), 0);
}

#[test]
fn one_approver_cannot_enrol_the_rest_of_a_quorum() {
    let world = World::new(&format!("{SIGNED}approvers = ['dana', 'lee']\nquorum = 2\n"));
    let dana = world.enrol("dana");
    let enrol = |name| {
        let request = world.enrol_by(name, AdminApproval::Signoff).1.unwrap();
        world.sign(&dana, &request.id).unwrap()
    };
    assert_eq!([enrol("lee"), enrol("sam")], [Status::Succeeded; 2]);
    assert_eq!(enrol("lee"), Status::Pending);
    world.operator.revoke(&api::RevokeApprover::new("lee".parse().unwrap())).unwrap();
    assert_eq!(enrol("lee"), Status::Pending);
}

#[test]
fn the_largest_policy_can_be_changed_in_steps() {
    let padded = |letter: &str, amount| {
        let line = format!("# {}\n", letter.repeat(1000));
        format!("{}{}", line.repeat(ep_core::policy::MAX_BYTES / line.len() - 1), up_to(amount))
    };
    let world = World::new(&padded("a", 50));
    let dana = world.enrol("dana");
    let error = world.operator.apply_policy(&padded("b", 50)).unwrap_err();
    assert_mentions(error, "several steps");

    for step in [padded("a", 60), padded("a", 60).replacen(&"a".repeat(1000), "", 400)] {
        assert_eq!(world.sign(&dana, &propose(&world, &step).id).unwrap(), Status::Succeeded);
        assert!(shown(&world).text == step);
    }
    world.edit_policy(up_to(70));
    assert_eq!(world.sign(&dana, &shown(&world).pending.unwrap().id).unwrap(), Status::Succeeded);
    assert_eq!(shown(&world).text, up_to(70));
}
